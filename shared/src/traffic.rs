//! Masks whatever could sign someone in, in a request's headers and bodies.

use serde_json::Value;

use crate::secrets::{MASK, is_card_number, names_a_secret};
use crate::text::words::identifier_words;
use crate::urls::text_without_credentials;

/// A name that holds one of these names a credential.
const STEMS: &[&str] = &[
    "token",
    "secret",
    "credential",
    "cookie",
    "session",
    "csrf",
    "xsrf",
    "jwt",
    "signature",
    "authorization",
    "apikey",
    "privatekey",
    "accesskey",
    "passw",
    "pwd",
    "assertion",
    "samlresponse",
    "nonce",
    "bearer",
];
/// These words also name harmless things, such as an error's code, so the value decides.
const DOUBTFUL: &[&str] = &["auth", "authentication", "code", "key", "sid", "sig", "ticket", "otp", "verifier", "hash"];

fn is_credential(name: &str, value: &str) -> bool {
    let words: Vec<String> = identifier_words(name).map(str::to_lowercase).collect();
    let is_opaque = (value.len() >= 6 && value.contains(|c: char| c.is_ascii_digit()))
        || (value.len() >= 16 && !value.contains(['_', ' ']));
    STEMS.iter().any(|stem| words.concat().contains(stem))
        || names_a_secret(&words.join(" "))
        || (is_opaque && words.iter().any(|word| DOUBTFUL.contains(&word.as_str())))
        || is_card_number(value)
}

pub fn header_without_credentials(name: &str, value: &str) -> String {
    let is_policy = name.to_lowercase().starts_with("access-control-");
    if !is_policy && is_credential(name, value) { MASK.to_owned() } else { in_text(value) }
}

pub fn body_without_credentials(body: &str) -> String {
    match serde_json::from_str(body) {
        Ok(mut data @ (Value::Object(_) | Value::Array(_))) => {
            in_data(&mut data);
            data.to_string()
        }
        // A body that is one opaque word is most likely a token.
        _ if is_credential("key", body.trim()) && body.trim().len() >= 16 && body.trim().chars().all(is_coded) => {
            MASK.to_owned()
        }
        _ => in_text(body),
    }
}

fn in_data(data: &mut Value) {
    match data {
        Value::String(text) => *text = in_text(text),
        Value::Array(items) => items.iter_mut().for_each(in_data),
        Value::Object(fields) => {
            // As in `{"name": "password", "value": "…"}`.
            let label =
                ["name", "key"].iter().find_map(|key| fields.get(*key)?.as_str()).unwrap_or_default().to_owned();
            for (name, field) in fields.iter_mut().filter(|(_, field)| !field.is_boolean() && !field.is_null()) {
                let plain =
                    if field.is_number() { field.to_string() } else { field.as_str().unwrap_or_default().to_owned() };
                if is_credential(if name == "value" { &label } else { name }, &plain) {
                    *field = MASK.into();
                } else {
                    in_data(field);
                }
            }
        }
        _ => {}
    }
}

fn is_coded(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.+/\"".contains(c)
}

fn in_text(text: &str) -> String {
    let in_tags: String = text.split_inclusive('>').map(in_tag).collect();
    let masked = text_without_credentials(&after_names(&in_tags));
    let is_part = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let without_jwt = |piece: &str| {
        let word = piece.trim_end_matches(|c| !is_part(c));
        let is_jwt = word.starts_with("eyJ") && word.contains('.');
        if is_jwt { [MASK, &piece[word.len()..]].concat() } else { piece.to_owned() }
    };
    masked.split_inclusive(|c| !is_part(c)).map(without_jwt).collect()
}

/// Forms keep their tokens in hidden fields and in `meta` tags, and XML in elements of that name.
fn in_tag(piece: &str) -> String {
    let Some((before, tag)) = piece.rsplit_once('<') else { return piece.to_owned() };
    let lower = tag.to_ascii_lowercase();
    if let Some(name) =
        tag.strip_prefix('/').filter(|name| !before.trim().is_empty() && is_credential(name, before) && name.len() > 6)
    {
        return format!("{MASK}</{name}");
    }
    let hides = ["input", "meta"].iter().any(|name| lower.starts_with(name))
        && (lower.contains("hidden") || is_credential(tag, ""));
    match ["value=", "content="].iter().find_map(|name| Some(lower.find(name)? + name.len())).filter(|_| hides) {
        Some(start) => format!("{before}<{}{MASK}{}", &tag[..start], &tag[start + value_length(&tag[start..])..]),
        None => piece.to_owned(),
    }
}

/// With its quotes, if it has any.
fn value_length(text: &str) -> usize {
    let mut is_escaped = false;
    match text.chars().next().filter(|first| "\"'".contains(*first)) {
        Some(quote) => {
            let closes = |c: char| !std::mem::replace(&mut is_escaped, c == '\\') && c == quote;
            text[1..].find(closes).map_or(text.len(), |at| at + 2)
        }
        None => text.find(|c: char| c.is_whitespace() || "&,;>}\"'".contains(c)).unwrap_or(text.len()),
    }
}

/// `name=value` and `"name": "value"`, in forms, scripts and JSON that was cut short.
fn after_names(mut rest: &str) -> String {
    let mut masked = String::new();
    while let Some(at) = rest.find(['=', ':']) {
        let name = rest[..at].trim_end_matches([' ', '"', '\'', '\\']);
        let name = name.rsplit(|c: char| !c.is_alphanumeric() && !"-_.[]%".contains(c)).next().unwrap_or_default();
        let start = rest.len() - rest[at + 1..].trim_start_matches([' ', '\\']).len();
        let end = start + value_length(&rest[start..rest.floor_char_boundary(start + 4096)]);
        let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
        let is_prose = rest[at..].starts_with(": ")
            && !rest[start..].starts_with(['"', '\''])
            && rest[start..end].chars().all(char::is_lowercase);
        let hides = end > start && !is_prose && is_credential(&name, rest[start..end].trim_matches(['"', '\'']));
        masked.extend([&rest[..start], if hides { MASK } else { "" }]);
        rest = &rest[if hides { end } else { start }..];
    }
    masked + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked_in_each_kind_of_body() {
        for body in [
            r#"{"user":{"accessToken":"s3cr3t99"},"id":7}"#,
            r#"{"credentials":{"a":"s3cr3t99"},"id":7}"#,
            r#"[{"name":"Kennwort","value":"s3cr3t99"},7]"#,
            r#"{"id":7,"refresh_token": "s3cr3t99", "cut"#,
            "id=7&user%5Bpassword%5D=s3cr3t99",
            r#"<p>7</p><input value="s3cr3t99" type="hidden" name="t">"#,
            r#"<meta name="csrf-token" content='s3cr3t99'>7"#,
            "<id>7</id><Password>s3cr3t99</Password>",
            r#"{"id":7,"note":"use eyJhbGc.s3cr3t99.x now","next":"/a?code=s3cr3t99"}"#,
        ] {
            let masked = body_without_credentials(body);
            assert!(!masked.contains("s3cr3t99") && masked.contains('7'), "{masked}");
        }
    }

    #[test]
    fn what_explains_a_failure_stays() {
        for body in
            [r#"{"code":"INVALID_QUANTITY","key":"name","author":"Ada 1815","status":422}"#, "Bad token: expired"]
        {
            assert_eq!(body_without_credentials(body), body);
        }
        assert_eq!(header_without_credentials("X-Api-Key", "abc"), MASK);
        assert_eq!(header_without_credentials("Content-Type", "text/html; charset=utf-8"), "text/html; charset=utf-8");
    }
}
