//! Which URLs may be opened, when two are the same, and how they are shown.

use std::net::Ipv4Addr;

use url::{Host, Position, Url};

use crate::error::{ErrorCode, ToolResult};
use crate::secrets::{MASK, is_card_number, names_a_secret};
use crate::text::words::identifier_words;

pub const BLANK: &str = "about:blank";

/// Parses a URL that an agent wants opened. Whether a `file:` URL is within reach is the host's to say.
pub fn openable(text: &str) -> ToolResult<Url> {
    let url = Url::parse(&with_scheme(text.trim())).map_err(|error| {
        ErrorCode::InvalidArguments
            .because(format!("url is not valid ({error}). Give it whole, with https:// or http://."))
    })?;
    check_openable(&url).map(|()| url)
}

/// People leave out the scheme, as in `localhost:3000/x` and `example.com`.
fn with_scheme(text: &str) -> String {
    /// Schemes that digits may follow, as a port follows a host.
    const SCHEMES: &[&str] = &["about", "callto", "data", "fax", "javascript", "mailto", "sip", "sms", "tel"];
    let authority = text.split(['/', '?', '#']).next().unwrap_or_default();
    let (host, port) =
        authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).unwrap_or((authority, ""));
    let is_local = host == "localhost" || host.ends_with(".localhost") || !port.is_empty();
    match Host::parse(host) {
        Ok(Host::Domain(_)) if !is_local && host.trim_matches('.').contains('.') => format!("https://{text}"),
        Ok(Host::Domain(_)) if !is_local || SCHEMES.contains(&&*host.to_ascii_lowercase()) => text.to_owned(),
        Ok(_) => format!("{}://{text}", if port == "443" { "https" } else { "http" }),
        Err(_) => text.to_owned(),
    }
}

pub fn check_openable(url: &Url) -> ToolResult<()> {
    let refusal = match url.scheme() {
        "http" | "https" if is_link_local(url) => "Link-local addresses are never opened.",
        "http" | "https" | "file" => return Ok(()),
        _ if is_blank(url.as_str()) => return Ok(()),
        _ => "Only http://, https:// and about:blank can be opened, and file:// on the automation lane.",
    };
    Err(ErrorCode::UrlNotAllowed.because(refusal))
}

pub fn is_blank(url: &str) -> bool {
    up_to_query(url) == BLANK
}

pub fn is_web(url: &str) -> bool {
    url.starts_with("http:") || url.starts_with("https:")
}

/// Without its query and its fragment.
pub fn up_to_query(url: &str) -> &str {
    url.split(['#', '?']).next().unwrap_or_default()
}

/// The absolute form of a URL, or the URL as written if it has none.
pub fn resolved(base: Option<&Url>, written: &str) -> String {
    Url::options().base_url(base).parse(written).map_or_else(|_| written.to_owned(), String::from)
}

/// Cloud machines serve their credentials at such addresses.
pub fn is_link_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_link_local(),
        Some(Host::Ipv6(address)) => {
            address.is_unicast_link_local() || address.to_ipv4().as_ref().is_some_and(Ipv4Addr::is_link_local)
        }
        _ => false,
    }
}

/// Equal as parsed URLs. An agent only ever saw the shown form, so that is what is compared.
pub fn same(a: &str, b: &str) -> bool {
    let normal = |text: &str| Url::parse(text.trim()).map(|url| shown(url.as_str()));
    a == b || normal(a).is_ok_and(|a| normal(b) == Ok(a))
}

pub fn same_but_for_fragment(a: &str, b: &str) -> bool {
    a.split('#').zip(b.split('#')).next().is_some_and(|(a, b)| same(a, b))
}

/// Whether going from `current` to `next` only moves within the document.
pub fn is_fragment_of(next: &Url, current: &str) -> bool {
    next.fragment().is_some()
        && Url::parse(current).is_ok_and(|current| current[..Position::AfterQuery] == next[..Position::AfterQuery])
}

/// Whether an app has moved to another of its pages. Apps keep filters in the query, and many buttons link to `#`.
pub fn is_another_route(before: &str, after: &str) -> bool {
    let (Ok(before), Ok(after)) = (Url::parse(before), Url::parse(after)) else { return false };
    before.path() != after.path() || (before.fragment() != after.fragment() && after.fragment() != Some(""))
}

/// All that is told of a URL without a grant.
pub fn origin_only(url: &str) -> String {
    match Url::parse(url) {
        Ok(url) if url.origin().is_tuple() => url.origin().ascii_serialization(),
        Ok(url) => format!("{}:", url.scheme()),
        Err(_) => String::new(),
    }
}

/// The same URL on 127.0.0.1, for a `localhost` that does not resolve.
pub fn on_loopback_address(url: &Url) -> Option<Url> {
    let mut other = url.clone();
    (url.host_str() == Some("localhost") && other.set_host(Some("127.0.0.1")).is_ok()).then_some(other)
}

/// A page's URL as results give it: without what a GET form put there from a secret field.
pub fn shown(url: &str) -> String {
    mask(url, |_| false)
}

/// A URL for the console and network logs: without anything that could sign someone in.
pub fn without_credentials(url: &str) -> String {
    const ENDINGS: &[&str] = &["token", "secret", "key", "signature", "credential", "session", "sessionid", "auth"];
    const NAMES: &[&str] = &["code", "sig", "sid", "jwt", "authorization", "ticket", "assertion", "samlresponse"];
    mask(url, |name| NAMES.contains(&name) || ENDINGS.iter().any(|ending| name.ends_with(ending)))
}

/// Masks credentials in free text: in its URLs, and after the words that introduce one.
pub fn text_without_credentials(text: &str) -> String {
    let mut credential_follows = false;
    let mask_word = |word: &str| {
        let hide = std::mem::replace(&mut credential_follows, word.ends_with("Bearer") || word.ends_with("Basic"));
        match word {
            _ if hide && word.len() >= 8 && !word.chars().all(|letter| letter.is_lowercase()) => MASK.to_owned(),
            _ => without_credentials(word),
        }
    };
    let separators = text.matches(is_word_end).chain([""]);
    text.split(is_word_end).map(mask_word).zip(separators).map(|(word, separator)| word + separator).collect()
}

fn is_word_end(character: char) -> bool {
    character.is_whitespace() || character == '"'
}

fn is_from_a_secret_field(pair: &str) -> bool {
    url::form_urlencoded::parse(pair.as_bytes()).any(|(name, value)| {
        let words = identifier_words(&name).collect::<Vec<_>>().join(" ");
        is_card_number(&value) || names_a_secret(&name) || names_a_secret(&words)
    })
}

/// Works on the text, so that all else stays exactly as the browser spelled it.
fn mask(url: &str, is_also_secret: impl Fn(&str) -> bool) -> String {
    let (address, parameters) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    let mut masked = match address.split_once("://") {
        Some((scheme, rest)) => match rest.split('/').next().and_then(|authority| authority.rfind('@')) {
            Some(at) => format!("{scheme}://{}", &rest[at + 1..]),
            None => address.to_owned(),
        },
        None => address.to_owned(),
    };
    for piece in parameters.split_inclusive(['?', '#', '&']) {
        let pair = piece.trim_end_matches(['?', '#', '&']);
        let plain = |name: &str| name.replace(['-', '_', '.'], "").to_lowercase();
        match pair.split_once('=') {
            Some((name, value))
                if !value.is_empty() && (is_from_a_secret_field(pair) || is_also_secret(&plain(name))) =>
            {
                masked.extend([name, "=", MASK, &piece[pair.len()..]]);
            }
            _ => masked.push_str(piece),
        }
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn link_local_addresses_are_refused_in_every_spelling() {
        for host in ["169.254.1.1", "0xa9fe0101", "2851995905", "169.254.257", "[fe80::1]", "[::ffff:169.254.1.1]"] {
            assert_eq!(openable(&format!("http://{host}/")).unwrap_err().code, ErrorCode::UrlNotAllowed, "{host}");
        }
        for url in ["http://127.0.0.1:3000/", "http://[::1]/", "https://example.com", "about:blank"] {
            assert!(openable(url).is_ok(), "{url}");
        }
    }

    #[test]
    fn other_schemes_are_refused() {
        for url in ["javascript:alert(1)", "data:text/html,x", "chrome://settings", "about:config", "view-source:x"] {
            assert_eq!(openable(url).unwrap_err().code, ErrorCode::UrlNotAllowed, "{url}");
        }
    }

    #[test]
    fn urls_are_compared_as_parsed() {
        assert!(same("HTTP://Example.com:80", "http://example.com/"));
        assert!(same("http://a.test/café", "http://a.test/caf%C3%A9"));
        assert!(same("http://a.test/?password=***", "http://a.test/?password=x"));
        assert!(!same("http://a.test/#one", "http://a.test/#two"));
    }

    #[test]
    fn credentials_are_masked_and_the_rest_is_kept() {
        assert_eq!(
            without_credentials("https://me:pw@a.test/p@q?api_key=1&page=2#access_token=3"),
            "https://a.test/p@q?api_key=***&page=2#access_token=***"
        );
        assert_eq!(shown("http://a.test/?user=me&Password=x&token=1"), "http://a.test/?user=me&Password=***&token=1");
        assert_eq!(
            text_without_credentials("GET /x?token=1 failed\n{\"h\":\"Bearer abc.DEF.123\"} Basic features"),
            "GET /x?token=*** failed\n{\"h\":\"Bearer ***\"} Basic features"
        );
    }
}
