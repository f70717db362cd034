//! Estimates how many tokens a text costs a model, without a vocabulary.
//!
//! Each character costs what the one before it suggests. The tables are a least-squares fit to the o200k counts of
//! rendered pages. Each fit starts from the last, so a script that the pages lack keeps its cost.

use std::borrow::Cow;

use super::token_costs::{CLASS_COSTS, LETTER_PAIR_COSTS, SCRIPT_COSTS};

/// Costs are in hundredths of a token.
const TOKEN: usize = 100;
const REPEAT_COST: usize = 7;
/// From this length a run of letters is no word, and each letter costs more.
const LONGEST_WORD: usize = 14;
const OVERLONG_COST: usize = 80;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Space,
    Break,
    Digit,
    Lower,
    Upper,
    Sign,
    NonAscii,
}

fn class_of(c: char) -> Class {
    match c {
        'a'..='z' => Class::Lower,
        ' ' | '\t' => Class::Space,
        'A'..='Z' => Class::Upper,
        '0'..='9' => Class::Digit,
        '\n' => Class::Break,
        _ if c.is_ascii() => Class::Sign,
        _ => Class::NonAscii,
    }
}

/// A part of a character's cost.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    Fixed(usize),
    /// The class of the character before, and its own.
    Classes(usize, usize),
    /// The letter before, and its own, in eighths of a token. Tokens seldom span an unusual pair.
    Letters(usize, usize),
    /// The range of code points that it is in.
    Script(usize),
}

impl Term {
    pub fn cost(self) -> usize {
        match self {
            Self::Fixed(cost) => cost,
            Self::Classes(last, own) => CLASS_COSTS[last][own].into(),
            Self::Letters(last, own) => usize::from(LETTER_PAIR_COSTS[last][own] - b'0') * TOKEN / 8,
            Self::Script(range) => SCRIPT_COSTS[range].1.into(),
        }
    }
}

fn costs(text: &str) -> impl Iterator<Item = (usize, usize)> {
    terms(text).map(|(at, terms)| (at, terms.into_iter().map(Term::cost).sum()))
}

/// The position of each character, and what its cost is made of.
pub fn terms(text: &str) -> impl Iterator<Item = (usize, [Term; 3])> {
    const NOTHING: Term = Term::Fixed(0);
    use Class::*;
    let (mut last, mut last_class, mut run) = ('\n', Break, 0);
    text.char_indices().map(move |(at, c)| {
        let class = class_of(c);
        run = if class == last_class || (last_class, class) == (Upper, Lower) { run + 1 } else { 0 };
        let base = Term::Classes(last_class as usize, class as usize);
        let terms = match (last_class, class) {
            (Lower | Upper, Lower | Upper) => {
                let position = |letter: char| (letter as usize | 0x20) - usize::from(b'a');
                [
                    base,
                    Term::Letters(position(last), position(c)),
                    Term::Fixed(OVERLONG_COST * usize::from(run >= LONGEST_WORD)),
                ]
            }
            (Digit, Digit) => [Term::Fixed(TOKEN * usize::from(run % 3 == 0)), NOTHING, NOTHING],
            (_, NonAscii) => {
                [base, Term::Script(SCRIPT_COSTS.partition_point(|range| range.0 <= c as u32) - 1), NOTHING]
            }
            _ if c == last => [Term::Fixed(REPEAT_COST), NOTHING, NOTHING],
            _ if (last, c) == (']', '(') => [NOTHING; 3],
            _ => [base, NOTHING, NOTHING],
        };
        (last, last_class) = (c, class);
        (at, terms)
    })
}

pub fn estimate_tokens(text: &str) -> usize {
    let cost: u64 = costs(text).map(|(_, cost)| cost as u64).sum();
    cost.div_ceil(TOKEN as u64) as usize
}

/// The length in bytes of the longest start of `text` that fits in `max` tokens.
pub(crate) fn fitting_length(text: &str, max: usize) -> usize {
    let mut left = max.saturating_mul(TOKEN);
    let overflows = |&(_, cost): &(usize, usize)| left.checked_sub(cost).map(|rest| left = rest).is_none();
    costs(text).find(overflows).map_or(text.len(), |(at, _)| at)
}

/// Cuts text to at most `max` tokens, ending in `…` if anything was cut.
pub fn clip_to_tokens(text: &str, max: usize) -> Cow<'_, str> {
    if fitting_length(text, max) == text.len() {
        return text.into();
    }
    max.checked_sub(2).map_or("".into(), |room| format!("{}…", text[..fitting_length(text, room)].trim_end()).into())
}
