//! Writes out what the looks of text say: cents, exponents, and lines through it.

use super::visibility::Visibility;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::{Display, Dom, Index};
use crate::text::money;

/// Rewrites numbers that are set in parts, so that every later pass reads `$19⁹⁹` as `$19.99` and `10³` as `10^3`.
pub fn join_numbers(dom: &mut Dom, visibility: &[Visibility]) {
    let is_words =
        |&node: &Index| dom.tag(node) == Tag::Text && visibility[node].seen && !dom.text(node).trim_ascii().is_empty();
    let texts: Vec<Index> = dom.all().filter(is_words).collect();
    let mut rewritten = Vec::new();
    for (at, pair) in texts.windows(2).enumerate() {
        let (whole, part) = (pair[0], pair[1]);
        let (front, back) = (dom.text(whole).trim_ascii_end(), dom.text(part).trim_ascii_start());
        if !back.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | '-' | '−'))
            || dom.parent(whole) == dom.parent(part)
            || !stand_side_by_side(dom, whole, part)
        {
            continue;
        }
        let text_at = |at: Option<usize>| at.and_then(|at| texts.get(at)).map_or("", |&text| dom.text(text).trim());
        let (before, after) = (text_at(at.checked_sub(1)), text_at(Some(at + 2)));
        if let Some(point) = decimal_point(dom, (whole, front), (part, back), (before, after)) {
            rewritten.extend([(whole, format!("{front}{point}{back}")), (part, String::new())]);
        } else if let Some(sign) = script_sign(dom, front, part, after) {
            rewritten.push((part, format!("{sign}{back}")));
        }
    }
    rewritten.into_iter().for_each(|(text, words)| dom.rewrite(text, &words));
}

fn stand_side_by_side(dom: &Dom, first: Index, second: Index) -> bool {
    let (a, b) = (dom.rect(first), dom.rect(second));
    let is_cell = |node: Index| dom.nodes[node].display == Display::Cell;
    second - first <= 5
        && b.y < a.bottom()
        && a.y < b.bottom()
        && b.x - a.right() < 8.0
        && !(first..second).any(is_cell)
}

/// What joins a sum to its cents, if that is what the two are.
fn decimal_point(
    dom: &Dom,
    (whole, front): (Index, &str),
    (part, back): (Index, &str),
    (before, after): (&str, &str),
) -> Option<&'static str> {
    let is_point = |c: char| matches!(c, '.' | ',');
    let (units, cents) = (front.trim_end_matches(is_point), back.trim_start_matches(is_point));
    let has_point = units.len() + cents.len() < front.len() + back.len();
    if !units.ends_with(|c: char| c.is_ascii_digit()) || cents.bytes().take_while(u8::is_ascii_digit).count() != 2 {
        return None;
    }
    let holder = dom.parent(part);
    let is_set_apart = dom.font_size(part) < dom.font_size(whole) * 0.9
        || dom.tag(holder) == Tag::Sup
        || dom.hinted(holder, &["cents", "fraction", "decimal", "decimals"]);
    // In `1.299`, the point is taken.
    let point = match units.rfind(|c: char| !c.is_ascii_digit()).map(|at| &units[at..]) {
        _ if has_point => "",
        Some(group) if group.starts_with('.') && group.len() == 4 => ",",
        _ => ".",
    };
    let lead = format!("{} {front}", &before[before.floor_char_boundary(before.len().saturating_sub(8))..]);
    let line = format!("{lead}{point}{back} {}", &after[..after.floor_char_boundary(8)]);
    let is_money = || money::sums_in(&line).iter().any(|sum| sum.span.contains(&lead.len()));
    let is_called_price = || dom.ancestors(part).take(3).any(|up| dom.hinted(up, &["price", "cents"]));
    ((has_point || is_set_apart) && cents.len() <= 8 && (is_money() || is_called_price())).then_some(point)
}

/// What keeps a raised or lowered number from running into the one before it.
fn script_sign(dom: &Dom, front: &str, part: Index, after: &str) -> Option<&'static str> {
    let follows_digit = front.ends_with(|c: char| c.is_ascii_digit());
    match dom.tag(dom.parent(part)) {
        Tag::Sup if follows_digit && after.starts_with(['/', '⁄']) => Some(" "),
        Tag::Sup if front.ends_with(char::is_alphanumeric) => Some("^"),
        Tag::Sub if follows_digit => Some("_"),
        _ => None,
    }
}

/// Whether a line runs through each node.
pub fn struck(dom: &Dom) -> Vec<bool> {
    let mut struck = vec![false; dom.nodes.len()];
    for node in dom.all() {
        let escapes =
            || dom.tag(node) == Tag::Html || matches!(dom.fact(node, Key::Position), Some("absolute" | "fixed"));
        struck[node] = dom.has(node, Key::Struck)
            || matches!(dom.tag(node), Tag::Del | Tag::S)
            || (struck[dom.parent(node)] && !escapes());
    }
    struck
}
