//! Estimates how many tokens a text costs a model, without a vocabulary.

use std::borrow::Cow;

/// Costs are counted in hundredths of a token.
const TOKEN: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Space,
    Break,
    Digit,
    Lower,
    Upper,
    Sign,
    Foreign,
}

/// The cost of each character in turn, given those before it.
fn costs(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let (mut previous, mut run) = (Class::Break, 0);
    text.char_indices().map(move |(at, c)| {
        let class = match c {
            ' ' | '\t' => Class::Space,
            '\n' => Class::Break,
            '0'..='9' => Class::Digit,
            'a'..='z' => Class::Lower,
            'A'..='Z' => Class::Upper,
            _ if c.is_ascii() => Class::Sign,
            _ => Class::Foreign,
        };
        run = if class == previous { run + 1 } else { 0 };
        let cost = match (previous, class) {
            (_, Class::Space) => 2,
            (Class::Sign | Class::Break, Class::Break) => 10,
            (Class::Space, Class::Digit) => 200,
            (Class::Digit, Class::Digit) => TOKEN * usize::from(run % 3 == 0),
            (Class::Lower | Class::Upper | Class::Foreign, Class::Lower) => 4 + 20 * usize::from(run > 5),
            (Class::Upper, Class::Upper) | (Class::Sign, Class::Sign) => 35,
            (_, Class::Foreign) if c < '\u{800}' => 35,
            (_, Class::Foreign) if c <= '\u{ffff}' => 80,
            (_, Class::Foreign) => 200,
            _ => TOKEN,
        };
        previous = class;
        (at, cost)
    })
}

pub fn estimate_tokens(text: &str) -> usize {
    let cost: u64 = costs(text).map(|(_, cost)| cost as u64).sum();
    cost.div_ceil(TOKEN as u64) as usize
}

/// The length in bytes of the longest start of `text` that fits in `max` tokens.
pub(super) fn fitting_length(text: &str, max: usize) -> usize {
    let mut left = max.saturating_mul(TOKEN);
    let overflows = |&(_, cost): &(usize, usize)| left.checked_sub(cost).map(|rest| left = rest).is_none();
    costs(text).find(overflows).map_or(text.len(), |(at, _)| at)
}

/// Cuts text to at most `max` tokens, ending in `…` if anything was cut.
pub fn clip_to_tokens(text: &str, max: usize) -> Cow<'_, str> {
    if fitting_length(text, max) == text.len() {
        return text.into();
    }
    max.checked_sub(1).map_or("".into(), |room| format!("{}…", text[..fitting_length(text, room)].trim_end()).into())
}
