//! Estimates how many tokens a text costs a model, without a vocabulary.
//!
//! Each character costs what the one before it suggests. The tables are a least-squares fit to the o200k counts of
//! rendered pages and of text in 34 languages; rare scripts are set near their cost in bytes.

use std::borrow::Cow;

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

/// By the [`Class`] of the character before, then by its own.
const CLASS_COSTS: [[u8; 7]; 7] = [
    [0, 117, 202, 33, 0, 37, 25],
    [10, 0, 41, 59, 8, 0, 32],
    [0, 131, 0, 60, 15, 49, 118],
    [37, 176, 140, 0, 42, 54, 18],
    [59, 183, 118, 35, 16, 80, 0],
    [72, 95, 170, 73, 64, 32, 104],
    [0, 177, 103, 0, 86, 89, 0],
];

/// In eighths of a token, by the letter before, then by its own. Tokens seldom span an unusual pair.
const LETTER_PAIR_COSTS: [&[u8; 26]; 26] = [
    b"70002100110000500110003013", // a
    b"27000049403009195100096932", // b
    b"20000970090070090000265109", // c
    b"10000619103040105308000809", // d
    b"10000006363100532000001009", // e
    b"39970089285265017060092417", // f
    b"31900921060690085153299851", // g
    b"21202290253000007280590930", // h
    b"30001023941030020020919370", // i
    b"09961228279999293849377990", // j
    b"60042080277600726906386495", // k
    b"25230189196290000201354405", // l
    b"02790988133029007519220935", // m
    b"07002000015012213300920263", // n
    b"21034309501000115013000000", // o
    b"00602370299002019001494219", // p
    b"76798579593799990317058890", // q
    b"24011027390204000300300903", // r
    b"36241002184525140300062908", // s
    b"20060070020100205001152400", // t
    b"00000326072002919001405020", // u
    b"39140849129904055389918698", // v
    b"13381263220562139102072974", // w
    b"32273995398807000960198749", // x
    b"20481619109606228000099913", // y
    b"27090499499290092991092939", // z
];

/// The first code point of each range, and the cost of a character in it.
#[rustfmt::skip]
const SCRIPT_COSTS: [(u32, u16); 34] = [
    (0x80, 90), (0x250, 200), (0x370, 34), (0x400, 20), (0x430, 22), (0x450, 118), (0x530, 33),
    (0x590, 29), (0x700, 250), (0x900, 34), (0xe00, 34), (0xe80, 213), (0x10a0, 31), (0x1100, 150),
    (0x1e00, 10), (0x1f00, 250), (0x2000, 55), (0x2070, 110), (0x2500, 60), (0x2600, 150), (0x3000, 20),
    (0x3040, 60), (0x3100, 250), (0x4e00, 80), (0xa000, 250), (0xac00, 50), (0xd7b0, 250), (0xfe00, 50),
    (0xfe10, 200), (0xff00, 20), (0xff20, 150), (0x10000, 370), (0x1f300, 190), (0x1fb00, 250),
];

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

/// The position and the cost of each character.
fn costs(text: &str) -> impl Iterator<Item = (usize, usize)> {
    use Class::*;
    let (mut last, mut last_class, mut run) = ('\n', Break, 0);
    text.char_indices().map(move |(at, c)| {
        let class = class_of(c);
        run = if class == last_class || (last_class, class) == (Upper, Lower) { run + 1 } else { 0 };
        let base = usize::from(CLASS_COSTS[last_class as usize][class as usize]);
        let cost = match (last_class, class) {
            (Lower | Upper, Lower | Upper) => {
                let position = |letter: char| (letter as usize | 0x20) - usize::from(b'a');
                let eighths = usize::from(LETTER_PAIR_COSTS[position(last)][position(c)] - b'0');
                base + eighths * TOKEN / 8 + if run >= LONGEST_WORD { OVERLONG_COST } else { 0 }
            }
            (Digit, Digit) => TOKEN * usize::from(run % 3 == 0),
            (_, NonAscii) => {
                let range = SCRIPT_COSTS.partition_point(|range| range.0 <= c as u32) - 1;
                base + usize::from(SCRIPT_COSTS[range].1)
            }
            _ if c == last => REPEAT_COST,
            _ if (last, c) == (']', '(') => 0,
            _ => base,
        };
        (last, last_class) = (c, class);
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
    max.checked_sub(2).map_or("".into(), |room| format!("{}…", text[..fitting_length(text, room)].trim_end()).into())
}
