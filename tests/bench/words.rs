//! Counting tokens and comparing texts by their words.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::LazyLock;

use regex::Regex;
use tiktoken_rs::o200k_base_singleton;

use crate::measure::Share;

pub fn tokens(text: &str) -> usize {
    o200k_base_singleton().encode_ordinary(text).len()
}

fn first_tokens(text: &str, count: usize) -> String {
    let mut tokens = o200k_base_singleton().encode_ordinary(text);
    tokens.truncate(count);
    String::from_utf8_lossy_owned(o200k_base_singleton().decode_bytes(&tokens).unwrap())
}

/// Runs of `\w`, in lower case.
pub fn words(text: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+").unwrap());
    split(&WORD, text)
}

/// The same, but where a script has no spaces each character is a word. There a run of `\w` is a whole clause, and
/// where it ends depends on the markup.
pub fn short_words(text: &str) -> Vec<String> {
    const UNSPACED: &str = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]";
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!(r"{UNSPACED}|[\w--{UNSPACED}]+")).unwrap());
    split(&WORD, text)
}

fn split(word: &Regex, text: &str) -> Vec<String> {
    word.find_iter(&text.to_lowercase()).map(|found| found.as_str().to_owned()).collect()
}

/// The wanted items that are not among those found, as multisets.
pub fn missing<'a, T: Eq + Hash>(wanted: &'a [T], found: &[T]) -> Vec<&'a T> {
    let mut stock = HashMap::<&T, isize>::new();
    found.iter().for_each(|item| *stock.entry(item).or_default() += 1);
    wanted.iter().filter(|item| *stock.entry(item).and_modify(|left| *left -= 1).or_insert(-1) < 0).collect()
}

/// How many of the wanted items are among those found, as multisets.
pub fn held<T: Eq + Hash>(wanted: &[T], found: &[T]) -> Share {
    Share { part: wanted.len() - missing(wanted, found).len(), whole: wanted.len() }
}

/// The share of the words in the main content's first 1,000 tokens that are in a read's first 2,000.
pub fn first_glance_recall(main_content: &str, read: &str) -> f64 {
    held(&words(&first_tokens(main_content, 1000)), &words(&first_tokens(read, 2000))).fraction()
}

/// The first group of a pattern's first match.
#[track_caller]
pub fn capture(pattern: &str, text: &str) -> Option<String> {
    Some(Regex::new(pattern).unwrap().captures(text)?[1].to_owned())
}
