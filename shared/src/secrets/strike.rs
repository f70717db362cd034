//! Strikes what secret fields held from outgoing text, however it is encoded there.

use std::borrow::Cow;
use std::ops::Range;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::text::fold::is_word_character;

pub const MASK: &str = "***";
/// A shorter value is in every text by chance. It is struck only as the parameter that its field sends.
const LEAST_LENGTH: usize = 3;
/// From this length a value is struck within other words too, unless it is a number or a plain word.
const DISTINCT_LENGTH: usize = 7;
/// This much of a value's start gives it away.
const LEAST_START: usize = 4;
/// The fields of a result that hold our own words or ids.
const OWN_FIELDS: &[&str] = &[
    "barrier",
    "base64",
    "change",
    "clientId",
    "code",
    "cursor",
    "documentId",
    "effect",
    "jpeg",
    "lane",
    "level",
    "method",
    "mode",
    "nodeId",
    "ref",
    "role",
    "state",
    "tool",
    "type",
];

/// What a secret field holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Held {
    pub value: String,
    /// The name under which a form sends it.
    pub parameter: Option<String>,
    /// Tells the field from others of its page.
    pub field: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Secret {
    pub held: Held,
    /// The page showed these characters before an agent typed them as a secret, as with a password `admin`. Striking
    /// them there would garble the page and tell the secret.
    pub is_commonplace: bool,
    characters: Vec<char>,
    is_number: bool,
    /// Its base64 at each alignment, and its hex.
    codings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Thoroughness {
    Page,
    /// A log may hold each beginning of a value as it was typed.
    Log,
}

impl Secret {
    pub fn new(held: Held, is_commonplace: bool) -> Self {
        let value = &held.value;
        let is_number = value.chars().all(|c| c.is_ascii_digit() || matches!(c, ' ' | '-'));
        let characters: Vec<char> = value.trim().chars().filter(|c| !is_number || c.is_ascii_digit()).collect();
        let mut codings = vec![value.bytes().map(|byte| format!("{byte:02x}")).collect::<String>()];
        codings.push(codings[0].to_uppercase());
        for engine in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
            // The first and last characters depend on what stands around the value.
            codings.extend((0..3).map(|shift: usize| {
                let coded = engine.encode([&[0, 0][..shift], value.as_bytes()].concat());
                coded[(shift * 4).div_ceil(3).min(coded.len())
                    ..((shift + value.len()) * 4 / 3).max((shift * 4).div_ceil(3)).min(coded.len())]
                    .to_owned()
            }));
        }
        codings.retain(|coding| coding.len() >= 7);
        codings.sort();
        codings.dedup();
        Self { held, is_commonplace, characters, is_number, codings }
    }

    fn find_in(&self, text: &str, thoroughness: Thoroughness, found: &mut Vec<Range<usize>>) {
        for coding in &self.codings {
            let is_coded = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=' | '%' | '-' | '_');
            let reach = |rest: &str| rest.len() - rest.trim_start_matches(is_coded).len();
            found.extend(text.match_indices(coding).map(|(at, _)| at.saturating_sub(1)..at + reach(&text[at..])));
        }
        // A page in a legacy encoding sends other bytes.
        let needs_its_name = self.characters.len() < LEAST_LENGTH || !self.held.value.is_ascii();
        for name in self.held.parameter.iter().filter(|_| needs_its_name) {
            for spelling in [name.clone(), utf8_percent_encode(name, NON_ALPHANUMERIC).to_string()] {
                let starts = text
                    .match_indices(&format!("{spelling}="))
                    .map(|(at, name)| (at, at + name.len()))
                    .collect::<Vec<_>>();
                let values =
                    starts.into_iter().filter(|(at, _)| text[..*at].ends_with(['?', '&'])).map(|(_, start)| start);
                found.extend(values.map(|start| {
                    start..text[start..].find(['&', '#', ' ', '"', '>', '\n']).map_or(text.len(), |end| start + end)
                }));
            }
        }
        let Some(&first) = self.characters.first().filter(|_| self.characters.len() >= LEAST_LENGTH) else { return };
        let may_start = |c: char| c.eq_ignore_ascii_case(&first) || matches!(c, '%' | '\\' | '&');
        let starts = text.match_indices(may_start).map(|(at, _)| at);
        found.extend(starts.filter_map(|at| self.matched_at(text, at, thoroughness).map(|end| at..end)));
    }

    fn matched_at(&self, text: &str, start: usize, thoroughness: Thoroughness) -> Option<usize> {
        let is_plain_word = self.characters.iter().all(|c| c.is_alphabetic());
        let is_distinct =
            self.characters.len() >= DISTINCT_LENGTH + if self.is_number || is_plain_word { 5 } else { 0 };
        let (mut end, mut count) = (start, 0);
        for &wanted in &self.characters {
            // A number may be grouped, or logged digit by digit.
            let groups = if self.is_number && count > 0 && self.characters.len() > 4 { 3 } else { 0 };
            let separator = |&at: &usize| {
                [' ', '-', ',', '"', '.'].iter().find_map(|&c| spelled(&text[at..], c, false)).map(|length| at + length)
            };
            let mut places = std::iter::successors(Some(end), separator).take(groups + 1);
            let Some(next) = places.find_map(|at| Some(at + spelled(&text[at..], wanted, is_distinct)?)) else { break };
            (end, count) = (next, count + 1);
        }
        let (before, after) = (&text[..start], &text[end..]);
        let is_escape = |before: &str| before.rfind(['%', '\\']).is_some_and(|at| before.len() - at <= 3);
        let starts_word = !before.ends_with(is_word_character) || is_escape(before);
        let ends_word = !after.starts_with(is_word_character);
        let is_parameter = (before.ends_with('=') || before.ends_with("%3D")) && ends_word;
        let is_log = thoroughness == Thoroughness::Log;
        let is_struck = if count < self.characters.len() {
            let is_cut = after.starts_with('…') || (is_log && ends_word && !self.is_number && !is_plain_word);
            count >= LEAST_START && starts_word && is_cut && !self.is_commonplace
        } else if self.is_commonplace {
            is_parameter || (is_log && starts_word && ends_word && !before.ends_with('/'))
        } else {
            // Neither a node's id nor a house number.
            let is_ours = before.ends_with("](");
            let is_address = count == LEAST_LENGTH
                && !is_log
                && after.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_uppercase));
            is_distinct || (starts_word && ends_word && !is_ours && !is_address)
        };
        is_struck.then_some(end)
    }
}

/// How many bytes at the start of `text` spell the character: as itself, or escaped for a URL, JSON or HTML.
fn spelled(text: &str, wanted: char, in_any_case: bool) -> Option<usize> {
    let first = text.chars().next()?;
    let starts_with = |form: &String| text.get(..form.len()).is_some_and(|start| start.eq_ignore_ascii_case(form));
    let escaped = || {
        let bytes =
            |prefix: &str| wanted.to_string().bytes().map(|byte| format!("{prefix}{byte:02x}")).collect::<String>();
        let units = wanted.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect::<String>();
        let entity = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")]
            .into_iter()
            .find(|entity| entity.0 == wanted);
        let code = wanted as u32;
        let forms = [
            bytes("%25"),
            bytes("%"),
            format!("%{code:02x}"),
            units,
            format!("\\x{code:02x}"),
            format!("&#{code};"),
            format!("&#x{code:x};"),
        ];
        let quoted = wanted.is_ascii_punctuation().then(|| [format!("\\\\\\{wanted}"), format!("\\{wanted}")]);
        forms
            .into_iter()
            .chain(entity.map(|entity| entity.1.to_owned()))
            .chain(quoted.into_iter().flatten())
            .find(starts_with)
    };
    let is_itself = first == wanted
        || (in_any_case && first.eq_ignore_ascii_case(&wanted))
        || (wanted.is_whitespace() && (first == '+' || first.is_whitespace()));
    matches!(first, '%' | '\\' | '&')
        .then(escaped)
        .flatten()
        .map(|form| form.len())
        .or(is_itself.then(|| first.len_utf8()))
}

pub fn strike<'a>(text: &'a str, secrets: &[Secret], thoroughness: Thoroughness) -> Cow<'a, str> {
    let mut found = Vec::new();
    secrets.iter().for_each(|secret| secret.find_in(text, thoroughness, &mut found));
    found.retain(|span| !span.is_empty());
    if found.is_empty() {
        return text.into();
    }
    found.sort_unstable_by_key(|span| span.start);
    let (mut struck, mut kept_from) = (String::new(), 0);
    for (at, span) in found.into_iter().enumerate() {
        let start = text.ceil_char_boundary(span.start);
        if start > kept_from || at == 0 {
            struck.extend([&text[kept_from..start], MASK]);
        }
        kept_from = kept_from.max(span.end);
    }
    (struck + &text[kept_from..]).into()
}

/// Strikes from every string of a result or an error.
pub fn strike_data(data: &mut Value, secrets: &[Secret], thoroughness: Thoroughness) {
    match data {
        Value::String(text) => {
            if let Cow::Owned(struck) = strike(text, secrets, thoroughness) {
                *text = struck;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| strike_data(item, secrets, thoroughness)),
        Value::Object(fields) => {
            let is_log = ["messages", "requests"].iter().any(|log| fields.get(*log).is_some_and(Value::is_array));
            for (name, field) in
                fields.iter_mut().filter(|(name, field)| !(field.is_string() && OWN_FIELDS.contains(&name.as_str())))
            {
                let thoroughness = if is_log && !["url", "title"].contains(&name.as_str()) || name == "problems" {
                    Thoroughness::Log
                } else {
                    thoroughness
                };
                strike_data(field, secrets, thoroughness);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn struck(secret: &str, text: &str, thoroughness: Thoroughness) -> String {
        let held = Held { value: secret.to_owned(), parameter: Some("kw".to_owned()), field: None };
        strike(text, &[Secret::new(held, false)], thoroughness).into_owned()
    }

    #[test]
    fn a_secret_is_struck_in_every_encoding() {
        let secret = "pä&ss w\"0rd%";
        for text in [
            secret,
            "p%C3%A4%26ss+w%220rd%25",
            "p%25C3%25A4%2526ss%2520w%25220rd%2525",
            "p%e4%26ss%20w%220rd%25",
            "p\\u00e4&ss w\\\"0rd%",
            "p&#228;&amp;ss w&quot;0rd%",
            "70c3a42673732077223072642500",
        ] {
            assert_eq!(struck(secret, &format!("a {text} b"), Thoroughness::Page).replace(' ', ""), "a***b", "{text}");
        }
        for user in ["", "a:", "ab:", "abc:"] {
            let coded = BASE64_STANDARD_NO_PAD.encode(format!("{user}{secret}"));
            assert!(struck(secret, &coded, Thoroughness::Log).len() <= 9, "{user}");
        }
    }

    #[test]
    fn a_number_is_struck_however_it_is_grouped() {
        for text in ["4111111111111111", "4111-1111-1111-1111", "4111+1111+1111+1111", "4111%201111%201111%201111"] {
            assert_eq!(struck("4111 1111 1111 1111", text, Thoroughness::Page), "***");
        }
        assert_eq!(struck("482913", r#"["4","8","2","9","1","3"]"#, Thoroughness::Log), r#"["***"]"#);
    }

    #[test]
    fn a_short_secret_garbles_nothing() {
        let line = "Order 1041 failed with 401 [Retry](104 button) at 104 Main Street";
        for secret in ["1", "41", "104"] {
            assert_eq!(struck(secret, line, Thoroughness::Page), line);
        }
        assert_eq!(struck("7", "/next?kw=7&page=7", Thoroughness::Page), "/next?kw=***&page=7");
        assert_eq!(struck("737", "cvc=737, code 737", Thoroughness::Page), "cvc=***, code ***");
    }

    #[test]
    fn a_beginning_is_struck_where_text_was_cut_or_typing_was_logged() {
        assert_eq!(struck("hunter22", "Your key: hunte…", Thoroughness::Page), "Your key: ***…");
        assert_eq!(struck("hunter22", "typed hunter2", Thoroughness::Log), "typed ***");
        assert_eq!(struck("hunter22", "a hunter", Thoroughness::Page), "a hunter");
    }
}
