//! Small operations on page text that several passes share.

use super::markers::is_unseen;

/// Icon fonts draw from the private use area, which means nothing as text.
fn is_meaningless(c: char) -> bool {
    is_unseen(c) || matches!(c, '\u{e000}'..='\u{f8ff}')
}

/// Appends text with each run of white space as one space, and none at the start.
pub fn push_collapsed(out: &mut String, text: &str) {
    let mut after_space = out.is_empty() || out.ends_with(' ');
    let mut kept_from = 0;
    for (at, c) in text.char_indices() {
        if c.is_ascii_graphic() || (c == ' ' && !after_space) {
            after_space = c == ' ';
        } else if c.is_whitespace() || is_meaningless(c) {
            out.push_str(&text[kept_from..at]);
            kept_from = at + c.len_utf8();
            if c.is_whitespace() && !std::mem::replace(&mut after_space, true) {
                out.push(' ');
            }
        } else {
            after_space = false;
        }
    }
    out.push_str(&text[kept_from..]);
}

pub fn collapsed(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    push_collapsed(&mut out, text);
    trimmed(out)
}

/// Drops the space that [`push_collapsed`] may have left at the end.
pub fn trimmed(mut text: String) -> String {
    text.truncate(text.trim_end().len());
    text
}

/// Cuts text to about `max` bytes, at a word if one is near, and marks the cut.
pub fn shortened(mut text: String, max: usize) -> String {
    if text.len() > max {
        let end = text.floor_char_boundary(max);
        text.truncate(text[..end].rfind(' ').filter(|&space| space > end / 2).unwrap_or(end));
        text.push('…');
    }
    text
}

/// Each number with its place, and with the separators inside it.
pub fn numbers_as_written(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text[from..].find(char::is_numeric)?;
        let run = text[start..].split(|c: char| !c.is_numeric() && !matches!(c, '.' | ',')).next()?;
        let number = run.trim_end_matches(['.', ',']);
        from = start + number.len();
        Some((start, number))
    })
}

/// A text with `#` for each number, and without the ending of the word after it: `1 item` is like `2 items`.
pub fn without_numbers(text: &str) -> String {
    let (mut shape, mut from) = (String::new(), 0);
    for (at, number) in numbers_as_written(text) {
        shape.extend([&text[from.min(at)..at], "#"]);
        from = at + number.len();
        if let Some(rest) = text[from..].strip_prefix(' ') {
            let word = rest.split(|c: char| !c.is_lowercase()).next().unwrap_or_default();
            shape.extend(word.chars().take(3));
            from += 1 + word.len();
        }
    }
    shape + &text[from..]
}

pub fn has_words(text: &str) -> bool {
    text.chars().any(char::is_alphanumeric)
}

/// Whether generated text only dresses the page: a separator, a bullet, a quote, or a letter of an icon font.
pub fn is_ornament(generated: &str) -> bool {
    let text = generated.trim();
    let dresses =
        |c: char| c.is_whitespace() || is_meaningless(c) || "·•‣◦▪■|/\\,.:;>›»‹«\"'“”„‘’()[]—▸▾▴◂▶❯❮⌄".contains(c);
    text.chars().all(dresses) || (text.len() == 1 && text.starts_with(char::is_alphabetic))
}

/// The text of a computed CSS `content`: its strings or, if `prefer_alternative`, those after its slash.
pub fn generated_text(content: &str, prefer_alternative: bool) -> String {
    let mut text = String::new();
    let (mut in_string, mut depth) = (false, 0);
    let mut chars = content.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '"' => in_string = !in_string,
            '\\' if chars.peek().is_some_and(char::is_ascii_hexdigit) => {
                // Computed values write only control characters this way.
                while chars.next_if(char::is_ascii_hexdigit).is_some() {}
            }
            '\\' => text.extend(chars.next().filter(|_| depth == 0)),
            _ if in_string && depth == 0 => text.push(c),
            _ if in_string => {}
            '(' => depth += 1,
            ')' => depth -= 1,
            '/' if prefer_alternative => text.clear(),
            '/' => break,
            _ => {}
        }
    }
    text
}

/// Splits `mainNav-item_2` into `main`, `Nav` and `item`.
pub fn identifier_words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = &rest[rest.bytes().position(|byte| byte.is_ascii_alphabetic())?..];
        let bytes = rest.as_bytes();
        let ends_word = |&at: &usize| {
            !bytes[at].is_ascii_alphabetic() || (bytes[at].is_ascii_uppercase() && bytes[at - 1].is_ascii_lowercase())
        };
        let word;
        (word, rest) = rest.split_at((1..bytes.len()).find(ends_word).unwrap_or(bytes.len()));
        Some(word)
    })
}

/// With one space between its words, and none around them. Unlike [`collapsed`], it drops no other character.
pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Digits count as letters.
pub fn runs_of_letters(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty())
}

/// Whether a word is in a list, in any case.
pub fn is_among(list: &[&str], word: &str) -> bool {
    list.iter().any(|entry| entry.eq_ignore_ascii_case(word))
}
