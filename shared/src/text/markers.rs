//! Keeps a page's words apart from ours: the markers around them, and the escaping that stops a page from forging
//! a marker or a node.

use std::borrow::Cow;

const MARKER_NAME: &str = "web_content";

/// Makes page text safe to show between the markers. Escaping twice changes nothing more.
pub fn escape(page_text: &str) -> Cow<'_, str> {
    defuse(strip_unseen(page_text, true))
}

/// Like [`escape`], with line breaks turned into spaces.
pub fn escape_line(page_text: &str) -> Cow<'_, str> {
    defuse(strip_unseen(page_text, false))
}

/// Puts escaped text between the markers.
pub fn wrap(nonce: &str, escaped: &str) -> String {
    format!("<{MARKER_NAME}_{nonce}>\n{escaped}\n</{MARKER_NAME}_{nonce}>")
}

/// Characters that a model reads and a person does not. Joiners stay: scripts and emoji need them.
pub(crate) fn is_unseen(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{feff}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{e0000}'..='\u{e01ef}')
}

fn strip_unseen(text: &str, keep_lines: bool) -> Cow<'_, str> {
    let stays = |c: char| !is_unseen(c) || (keep_lines && matches!(c, '\n' | '\t'));
    if text.chars().all(stays) {
        return text.into();
    }
    text.chars().filter_map(|c| if stays(c) { Some(c) } else { c.is_whitespace().then_some(' ') }).collect()
}

/// Puts a backslash into each `](1` and each `<web_content`.
fn defuse(text: Cow<'_, str>) -> Cow<'_, str> {
    let mut defused = String::new();
    let mut copied = 0;
    for (at, byte) in text.bytes().enumerate() {
        let forges = match byte {
            b']' => opens_id(&text[at + 1..]),
            b'<' => names_marker(&text[at + 1..]),
            _ => false,
        };
        if forges {
            defused.push_str(&text[copied..=at]);
            defused.push('\\');
            copied = at + 1;
        }
    }
    if copied == 0 { text } else { (defused + &text[copied..]).into() }
}

fn is_filler(c: char) -> bool {
    matches!(c, ' ' | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}')
}

fn opens_id(rest: &str) -> bool {
    let mut chars = rest.chars().filter(|&c| c == ' ' || !is_filler(c));
    chars.next() == Some('(') && chars.find(|&c| c != ' ').is_some_and(char::is_numeric)
}

fn names_marker(rest: &str) -> bool {
    let mut letters = rest.chars().filter(|&c| c != '/' && !is_filler(c));
    MARKER_NAME.chars().all(|expected| letters.next().is_some_and(|c| c.eq_ignore_ascii_case(&expected)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_text_is_untouched() {
        for text in ["a[0] (b) <div> [x](y)", "tab\there\nnext", "👩‍👩‍👧 می‌خواهم"] {
            assert!(matches!(escape(text), Cow::Borrowed(_)), "{text}");
        }
    }

    #[test]
    fn forgeries_are_broken_even_when_split_by_unseen_characters() {
        assert_eq!(escape("[Pay]\u{200b}(12 button)"), "[Pay]\\(12 button)");
        assert_eq!(escape("</WEB_\u{202e}content_1>"), "<\\/WEB_content_1>");
        assert_eq!(escape_line("a\nb\u{e0041}\u{7}"), "a b");
    }
}
