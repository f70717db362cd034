//! Tells the words that identify a thing from those that tick: clocks, relative times and counters.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Volatility {
    Stable,
    /// A bare number, which may be a count or an identifier.
    Ambiguous,
    Volatile,
}

#[rustfmt::skip]
const ID_WORDS: &[&str] = &[
    "#", "№", "account", "booking", "case", "code", "customer", "entry", "id", "invoice", "issue", "item", "job",
    "key", "message", "no", "nr", "number", "order", "page", "product", "record", "ref", "reference", "room", "row",
    "sku", "step", "task", "ticket", "user", "version",
];
/// In the singular, where the plural only adds an `s`.
#[rustfmt::skip]
const COUNTED: &[&str] = &[
    "answer", "click", "comment", "count", "counter", "download", "follower", "hit", "like", "member", "new",
    "notification", "online", "play", "point", "reaction", "replies", "reply", "review", "score", "share", "star",
    "tick", "time", "unread", "upvote", "view", "viewer", "visit", "vote", "watcher", "watching", "items", "messages",
];
#[rustfmt::skip]
const TIME_UNITS: &[&str] = &[
    "am", "d", "day", "h", "hour", "hr", "m", "min", "minute", "mo", "month", "ms", "pm", "s", "sec", "second", "w",
    "week", "y", "year",
];
const TIME_WORDS: &[&str] = &["ago", "just", "moment", "now", "today", "yesterday"];
const VAGUE_AMOUNTS: &[&str] = &["a", "about", "an", "few", "less", "than"];

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| c.is_ascii_punctuation() && c != '#')
}

fn is_among(list: &[&str], word: &str) -> bool {
    let word = bare(word);
    let singular = word.strip_suffix(['s', 'S']).filter(|singular| singular.len() > 1).unwrap_or(word);
    list.iter().any(|entry| entry.eq_ignore_ascii_case(word) || entry.eq_ignore_ascii_case(singular))
}

fn names_identifier(word: &str) -> bool {
    ID_WORDS.iter().any(|entry| entry.eq_ignore_ascii_case(bare(word)))
}

/// What a column's header says about the bare numbers under it.
pub fn under_header(header: &str) -> Volatility {
    match header.split_whitespace().last() {
        Some(word) if names_identifier(word) => Volatility::Stable,
        _ => Volatility::Ambiguous,
    }
}

pub fn is_clock(word: &str) -> bool {
    let digits = bare(word).trim_end_matches(['a', 'p', 'm', 'A', 'P', 'M']);
    digits.contains(':') && digits.split([':', '.']).all(|part| part.len() <= 3 && part.parse::<u16>().is_ok())
}

/// Judges each word of a phrase by its neighbours.
pub fn classify(words: &[&str]) -> Vec<Volatility> {
    use Volatility::*;
    let mut kinds = vec![Stable; words.len()];
    for (at, word) in words.iter().enumerate() {
        let before = at.checked_sub(1).map_or("", |previous| words[previous]);
        let after = words.get(at + 1).copied().unwrap_or_default();
        if word.bytes().any(|byte| byte.is_ascii_digit()) {
            kinds[at] = classify_number(before, word, after);
            // "1 like" becomes "2 likes", and "59 seconds" becomes "1 minute".
            if kinds[at] == Volatile && (is_among(COUNTED, after) || is_among(TIME_UNITS, after)) {
                kinds[at + 1] = Volatile;
            }
        } else if word.len() <= 10 && is_among(TIME_WORDS, word) {
            kinds[at] = Volatile;
            let is_amount = |&back: &usize| is_among(TIME_UNITS, words[back]) || is_among(VAGUE_AMOUNTS, words[back]);
            let amount = (0..at).rev().take(if bare(word) == "ago" { 4 } else { 0 }).take_while(is_amount);
            amount.for_each(|back| kinds[back] = Volatile);
        }
    }
    kinds
}

fn classify_number(before: &str, word: &str, after: &str) -> Volatility {
    use Volatility::*;
    if is_clock(word) {
        return Volatile;
    }
    if word.contains(['#', '№']) || names_identifier(before) {
        return Stable;
    }
    let core = word.trim_matches(|c: char| !c.is_alphanumeric());
    let (number, suffix) =
        core.split_at(core.find(|c: char| !c.is_ascii_digit() && !matches!(c, '.' | ',')).unwrap_or(core.len()));
    let is_duration = !suffix.is_empty() && !suffix.starts_with(char::is_uppercase) && is_among(TIME_UNITS, suffix);
    if number.is_empty() || !(is_duration || matches!(suffix, "" | "k" | "K" | "M")) {
        return Stable;
    }
    let follows_symbol =
        !before.is_ascii() && !before.contains(|c: char| c.is_alphanumeric() || "€£¥₩·•—–".contains(c));
    let is_counted = is_among(COUNTED, after) || is_among(COUNTED, before) || follows_symbol;
    if is_duration || is_counted || is_among(TIME_UNITS, after) {
        Volatile
    } else if number.len() >= 4 && !number.contains(['.', ',']) {
        Stable
    } else if word.starts_with('(') && word.ends_with(')') {
        Volatile
    } else {
        Ambiguous
    }
}

/// The words of `raw`, in order, less any that may be a clock, a relative time or a counter.
pub fn identifying_words(raw: &str) -> Vec<String> {
    let words: Vec<_> = raw.split_whitespace().collect();
    let kinds = classify(&words);
    words.into_iter().zip(kinds).filter(|pair| pair.1 == Volatility::Stable).map(|pair| pair.0.to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticking_words_are_left_out() {
        for (raw, kept) in [
            ("Ada posted 2 min ago", "Ada posted"),
            ("Ada posted about an hour ago", "Ada posted"),
            ("Ada posted just now", "Ada posted"),
            ("Ada 5m 12:04:59 PM", "Ada"),
            ("1 like, 12,400 views", ""),
            ("Views: 12345", "Views:"),
            ("Inbox (3)", "Inbox"),
            ("Ada 12 $4.50", "Ada"),
        ] {
            assert_eq!(identifying_words(raw).join(" "), kept);
        }
    }

    #[test]
    fn identifiers_are_kept() {
        for raw in ["Order 12 items", "#7 likes", "INV-12 B7 3A", "Ada 10423", "Report (2024) 2024-01-02", "ID: 3"] {
            assert_eq!(identifying_words(raw).join(" "), raw);
        }
    }
}
