//! Finds the sums of money that a page shows, and what each is: the price, a former one, or something else.

use super::mentions;
use crate::probe::vocabulary::Key;
use crate::reader::semantics::page::Page;
use crate::reader::tree::dom::Index;
use crate::text::money::{self, Sum};
use crate::text::words::push_collapsed;

const CONTEXT_BYTES: usize = 24;
#[rustfmt::skip]
const BEFORE_FORMER: &[&str] = &[
    "was", "list", "list price", "rrp", "msrp", "original price", "originally", "compare at", "typical", "typical price", "previous price",
    "reg", "statt", "uvp", "prix barré", "antes", "정가", "原价",
];
#[rustfmt::skip]
const BEFORE_OTHER: &[&str] = &[
    "save", "save up to", "savings", "you save", "over", "above", "under", "spend", "orders of", "shipping", "delivery", "payments of",
    "installments of", "instalments of", "approximately", "+", "-", "−", "spare", "sie sparen",
];
const AFTER_OTHER: &[&str] =
    &["off", "shipping", "delivery", "or more", "coupon", "savings", "versand", "million", "billion", "bn", "+"];
const UNIT_PRICES: &[&str] =
    &["/mo", "/ mo", "per month", "/count", "/ count", "/oz", "/ounce", "/ ounce", "/kg", "/ kg", "/100", "/fl"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Price,
    Former,
    /// A saving, a fee, a threshold or an instalment.
    Other,
}

pub struct Sighting {
    /// The text node in which it starts.
    pub node: Index,
    pub sum: Sum,
    pub written: String,
    pub meaning: Meaning,
    pub font_size: f32,
    /// Its element, or one close around it, is named as a price.
    pub is_labelled: bool,
    /// It is most of its line, not a sum in a sentence.
    pub stands_alone: bool,
}

pub fn find(page: &Page) -> Vec<Sighting> {
    let (text, starts) = visible_lines(page);
    let dom = &page.dom;
    let sighting = |sum: Sum| {
        let node_at = |offset: usize| starts[starts.partition_point(|(start, _)| *start <= offset) - 1].1;
        let digit = text[sum.span.clone()].find(|c: char| c.is_ascii_digit()).unwrap_or(0);
        let (node, number) = (node_at(sum.span.start), node_at(sum.span.start + digit));
        let around = || dom.ancestors(number).take(4).take_while(|&up| page.totals[up].text <= 80);
        let before =
            text[text.floor_char_boundary(sum.span.start.saturating_sub(CONTEXT_BYTES))..sum.span.start].to_lowercase();
        let after = text[sum.span.end..text.ceil_char_boundary(sum.span.end + CONTEXT_BYTES)].to_lowercase();
        let is_named_former = |up: Index| {
            page.totals[up].text <= 30
                && dom.hinted(up, &["was", "old", "compare", "strike", "strikethrough", "crossed", "msrp", "rrp"])
        };
        let meaning = if page.struck[number] || around().any(is_named_former) || ends_with_any(&before, BEFORE_FORMER) {
            Meaning::Former
        } else if ends_with_any(before.rsplit('\n').next().unwrap_or_default(), BEFORE_OTHER) || is_qualified(&after) {
            Meaning::Other
        } else {
            Meaning::Price
        };
        let words_beside =
            before.rsplit('\n').next().unwrap_or_default().len() + after.lines().next().unwrap_or_default().len();
        Sighting {
            node,
            written: text[sum.span.clone()].replace('\n', ""),
            meaning,
            font_size: page.dom.font_size(number),
            is_labelled: around()
                .any(|up| dom.hinted(up, &["price", "amount", "money"]) || dom.is(up, Key::Itemprop, "price")),
            stands_alone: words_beside < CONTEXT_BYTES,
            sum,
        }
    };
    money::sums_in(&text).into_iter().filter(|sum| sum.amount > 0.0).map(sighting).collect()
}

fn ends_with_any(before: &str, phrases: &[&str]) -> bool {
    let before = before.trim_end_matches([' ', '\n', ':', '.']);
    let starts_a_word = |front: &str| !front.ends_with(char::is_alphanumeric);
    phrases.iter().any(|phrase| before.strip_suffix(phrase).is_some_and(starts_a_word))
}

fn is_qualified(after: &str) -> bool {
    let after = after.trim_start_matches(' ');
    let ends_a_word = |rest: &str| !rest.starts_with(char::is_alphabetic);
    AFTER_OTHER.iter().any(|phrase| after.strip_prefix(phrase).is_some_and(ends_a_word))
        || mentions(&after[..after.floor_char_boundary(9)], UNIT_PRICES)
}

/// The page's visible text with a line for each block, and where each text node starts in it.
fn visible_lines(page: &Page) -> (String, Vec<(usize, Index)>) {
    let dom = &page.dom;
    let (mut text, mut starts) = (String::new(), Vec::<(usize, Index)>::new());
    let mut block_ends = Vec::new();
    let mut at_edge = false;
    for node in dom.all() {
        while block_ends.pop_if(|end| *end <= node).is_some() {
            at_edge = true;
        }
        let words = if dom.is_element(node) {
            if page.separates_words(node) {
                at_edge = true;
                block_ends.push(dom.end(node));
            }
            page.generated(node, Key::Before).unwrap_or_default().into()
        } else if page.visibility[node].seen {
            std::borrow::Cow::Borrowed(dom.text(node))
        } else {
            continue;
        };
        let bare = words.trim();
        let front = text.trim_end_matches(' ');
        let follows_digit = front.ends_with(|c: char| c.is_ascii_digit());
        if bare.is_empty() {
            push_collapsed(&mut text, &words);
            continue;
        } else if at_edge || (follows_digit && bare.starts_with(|c: char| c.is_ascii_digit())) {
            text.truncate(front.len());
            text.push('\n');
        }
        at_edge = false;
        starts.push((text.len(), node));
        let starts_line = text.ends_with('\n');
        push_collapsed(&mut text, if starts_line { words.trim_start() } else { &words });
    }
    (text, starts)
}
