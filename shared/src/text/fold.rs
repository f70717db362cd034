//! Text as it is compared with what someone typed: without case, accents or the width of its characters.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

use super::markers::is_unseen;

/// The first code point of each script's ten digits.
const ZEROS: [u32; 8] = [0x660, 0x6f0, 0x966, 0x9e6, 0xbe6, 0xe50, 0xed0, 0x1040];

/// Marks that people leave out when they type. Those of Japanese and Indic scripts make other letters.
fn is_accent(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{64b}'..='\u{655}' | '\u{670}' | '\u{640}')
}

/// What Unicode does not decompose.
fn plain(c: char) -> char {
    match c {
        'ø' => 'o',
        'ł' => 'l',
        'đ' => 'd',
        'ı' => 'i',
        '‘' | '’' | 'ʼ' => '\'',
        '“' | '”' | '„' => '"',
        '‐' | '–' | '—' | '−' => '-',
        _ => {
            let digit = ZEROS.iter().find_map(|zero| char::from_digit((c as u32).checked_sub(*zero)?, 10));
            digit.unwrap_or(c)
        }
    }
}

pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let stays = |c: &char| !is_accent(*c) && (c.is_whitespace() || !is_unseen(*c));
    text.nfkd().default_case_fold().nfd().filter(stays).map(plain).nfc().collect()
}

/// Whether a folded text holds each word of a folded query, if only within another.
pub fn holds_each(text: &str, query: &str) -> bool {
    query.split_whitespace().all(|word| text.contains(word))
}

/// Folded, and with only its letters and digits.
pub fn letters_of(text: &str) -> String {
    fold(text).replace(|c: char| !c.is_alphanumeric(), "")
}

/// Scripts that are written without spaces have no word edges to look for.
pub fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() && c < '\u{2e80}' && !('\u{e00}'..='\u{eff}').contains(&c)
}

/// Whether `text` holds `part` as whole words. Both are folded.
pub fn holds_words(text: &str, part: &str) -> bool {
    let joins =
        |a: Option<char>, b: Option<char>| a.zip(b).is_some_and(|(a, b)| is_word_character(a) && is_word_character(b));
    let is_whole = |(at, _): (usize, &str)| {
        !joins(text[..at].chars().next_back(), part.chars().next())
            && !joins(part.chars().next_back(), text[at + part.len()..].chars().next())
    };
    !part.is_empty() && text.match_indices(part).any(is_whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_that_people_take_for_one_are_folded_alike() {
        for (shown, typed) in [
            ("Envío", "envio"),
            ("Straße", "STRASSE"),
            ("１２３４", "1234"),
            ("٤٢", "42"),
            ("Łódź", "lodz"),
            ("İstanbul", "istanbul"),
            ("ΟΔΌΣ", "οδος"),
            ("ｶｰﾄﾞ", "カード"),
            ("Don’t", "don't"),
            ("Ver\u{ad}sand", "versand"),
        ] {
            assert_eq!(fold(shown), fold(typed));
        }
        assert_ne!(fold("カード"), fold("カート"));
    }

    #[test]
    fn words_end_at_their_edges() {
        assert!(holds_words("save all", "save") && holds_words("カード番号を入力", "番号"));
        assert!(!holds_words("unsaved", "save") && !holds_words("order 420", "42"));
    }
}
