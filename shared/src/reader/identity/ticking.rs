//! Finds the words that change with time alone. Any other number matters.

use std::ops::Range;
use std::sync::LazyLock;

use crate::text::fold::{fold, is_word_character};

/// From Unicode CLDR, Day.js and date-fns, by `cargo xtask tables`.
const RELATIVE_TIMES: &str = include_str!("relative-times.txt");
const MAX_TOKENS: usize = 24;
/// Longer text is prose, in which a time is written for good.
const MAX_LINE_BYTES: usize = 600;
/// What a clock may be ahead or behind by, in seconds.
const CLOCK_SLACK: u32 = 3;

/// Each phrase's tokens, joined and sorted, so that those with one beginning lie together.
static PHRASES: LazyLock<Vec<&str>> = LazyLock::new(|| RELATIVE_TIMES.lines().collect());

/// Words, numbers as `#`, and single characters of the scripts that have no spaces.
fn tokens(text: &str) -> Vec<(Range<usize>, String)> {
    let mut spans: Vec<(Range<usize>, bool)> = Vec::new();
    let mut previous = ' ';
    for (at, c) in text.char_indices() {
        let goes_on = is_word_character(previous) && is_word_character(c) && previous.is_numeric() == c.is_numeric();
        match spans.last_mut() {
            Some((span, _)) if goes_on => span.end = at + c.len_utf8(),
            _ if c.is_whitespace() || c == '.' => {}
            _ => spans.push((at..at + c.len_utf8(), c.is_numeric())),
        }
        previous = c;
    }
    spans
        .into_iter()
        .map(|(span, is_number)| (span.clone(), if is_number { "#".into() } else { fold(&text[span]) }))
        .collect()
}

/// Where a line says how long ago something was, in any language.
pub fn relative_times(line: &str) -> Vec<Range<usize>> {
    let tokens = if line.len() <= MAX_LINE_BYTES { tokens(line) } else { Vec::new() };
    let (mut found, mut first) = (Vec::new(), 0);
    while first < tokens.len() {
        let (mut key, mut last) = (String::new(), None);
        for (at, (_, token)) in tokens.iter().enumerate().skip(first).take(MAX_TOKENS) {
            key.push_str(token);
            let next = PHRASES.get(PHRASES.partition_point(|phrase| **phrase < *key));
            let Some(phrase) = next.filter(|phrase| phrase.starts_with(&key)) else { break };
            last = (*phrase == key).then_some(at).or(last);
        }
        found.extend(last.map(|last| tokens[first].0.start..tokens[last].0.end));
        first = last.unwrap_or(first) + 1;
    }
    found
}

/// Where a line has the digits of a clock, with its reading in the smallest unit.
pub fn clocks(line: &str) -> Vec<(Range<usize>, u32)> {
    let reading = |word: &str| {
        let parts: Vec<&str> = word.split(':').collect();
        let is_clock =
            (2..=3).contains(&parts.len()) && parts[0].len() <= 2 && parts[1..].iter().all(|part| part.len() == 2);
        parts.iter().try_fold(0, |sum, part| Some(sum * 60 + part.parse::<u32>().ok().filter(|_| is_clock)?))
    };
    let mut start = 0;
    let words = line.split_inclusive(|c: char| !c.is_ascii_digit() && c != ':').filter_map(|piece| {
        let (at, word) = (start, piece.trim_end_matches(|c: char| !c.is_ascii_digit()));
        start += piece.len();
        Some((at..at + word.len(), reading(word)?))
    });
    words.collect()
}

/// Whether two texts differ only by clocks that have run for that long. Round times are appointments.
pub fn has_run_on(before: &str, after: &str, seconds: u32) -> bool {
    let (old, new) = (clocks(before), clocks(after));
    let runs = |((span, old), (_, new)): (&(Range<usize>, u32), &(_, u32))| {
        let is_round = span.len() <= 5 && old % 5 == 0 && new % 5 == 0;
        old == new || (!is_round && old.abs_diff(*new) <= seconds.saturating_add(CLOCK_SLACK))
    };
    let rest = |text, clocks: &[(Range<usize>, u32)]| around(text, clocks.iter().map(|clock| clock.0.clone()));
    !old.is_empty() && rest(before, &old) == rest(after, &new) && old.iter().zip(&new).all(runs)
}

/// The pieces of a text before, between and after spans that are in order.
pub fn around(text: &str, spans: impl IntoIterator<Item = Range<usize>>) -> Vec<&str> {
    let mut from = 0;
    let mut pieces: Vec<&str> = Vec::new();
    for span in spans {
        pieces.push(&text[from..span.start.max(from)]);
        from = from.max(span.end);
    }
    pieces.push(&text[from..]);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Folding the phrases as the extension starts would take 45 ms.
    #[test]
    fn the_table_is_folded_and_sorted() {
        let key = |phrase| tokens(phrase).into_iter().map(|(_, token)| token).chain(["\n".into()]).collect();
        let keys: std::collections::BTreeSet<String> = RELATIVE_TIMES.lines().map(key).collect();
        let table: String = keys.into_iter().collect();
        if std::env::var_os("UPDATE_DOCS").is_some() {
            let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/reader/identity/relative-times.txt");
            return std::fs::write(path, table).unwrap();
        }
        assert!(table == RELATIVE_TIMES, "Run `UPDATE_DOCS=1 cargo test -p tablane-shared the_table_is_folded`.");
    }

    fn lasting(line: &str) -> String {
        around(line, relative_times(line)).join("_")
    }

    #[test]
    fn relative_times_are_found_in_any_language() {
        for time in [
            "2 min ago",
            "about an hour ago",
            "just now",
            "5m ago",
            "5秒前",
            "3 分钟前",
            "10분 전",
            "vor 5 Sekunden",
            "vor einer Minute",
            "il y a 3 heures",
            "hace unos segundos",
            "há 2 dias",
            "5 минут назад",
            "قبل ٥ دقائق",
            "5 मिनट पहले",
            "2 godziny temu",
            "5 dakika önce",
            "5 นาทีที่ผ่านมา",
            "3 phút trước",
            "in 20 seconds",
        ] {
            assert_eq!(lasting(&format!("Ada 417 · {time} · $4")), "Ada 417 · _ · $4", "{time}");
        }
    }

    #[test]
    fn other_numbers_do_not_tick() {
        for line in ["Delete 2 items", "Cable 5m", "Extend by 3 days", "Arrives in 3 days", "12 likes", "5秒", "Jana"]
        {
            assert_eq!(lasting(line), line);
        }
    }

    #[test]
    fn a_clock_runs_as_fast_as_time() {
        assert!(has_run_on("At 09:59:58", "At 10:00:01", 1) && has_run_on("4:59 left", "4:31 left", 30));
        assert!(!has_run_on("At 09:59:58", "At 11:00:01", 60) && !has_run_on("10:00", "10:30", 60));
        assert!(!has_run_on("Ada 10:01", "Bob 10:02", 60));
    }
}
