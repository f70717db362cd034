//! Works out the numbers that CSS counters show, which browsers tell nobody, as CSS Lists 3 defines them.

use rustc_hash::FxHashMap;

use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::{Dom, Index};

/// Lists count this one without being told to.
const LIST_ITEM: &str = "list-item";

struct Counter {
    /// Absent where it cannot be told, as in a list that counts down.
    value: Option<i64>,
    /// The element among whose children it was made.
    parent: Index,
    /// The element with which it ends.
    scope: Index,
}

/// The counters of each name that are in force, the innermost last.
#[derive(Default)]
struct Counters(FxHashMap<String, Vec<Counter>>);

/// An element's own box, or one that it generates among its children.
#[derive(Clone, Copy)]
struct Place {
    element: Index,
    parent: Index,
    /// The node that is being passed.
    at: Index,
    /// Boxes count in the order of the source, which is lost where they are drawn in another.
    is_in_order: bool,
}

/// Replaces each counter in generated text by what it shows.
pub fn fill_in(dom: &mut Dom) {
    let mut filled = Vec::new();
    // The probe marks the root of a frame whose counters it can tell in full.
    for root in dom.frames.iter().map(|frame| frame.host + 1).filter(|&root| root < dom.nodes.len()) {
        if dom.has(root, Key::Counts) {
            count_frame(dom, root, &mut filled);
        }
    }
    filled.into_iter().for_each(|(element, side, content)| dom.restate(element, side, &content));
}

fn count_frame(dom: &Dom, root: Index, filled: &mut Vec<(Index, Key, String)>) {
    let (mut counters, mut open, mut rearranged_until) = (Counters::default(), Vec::<Place>::new(), root);
    let mut generate = |counters: &mut Counters, around: Place, side: Key, counts: Key| {
        let (element, place) = (around.element, Place { parent: around.element, ..around });
        counters.apply(dom, place, dom.fact(element, counts).unwrap_or_default());
        // A line's number is no part of the code.
        let is_in_code = || dom.lineage(element).take(4).any(|up| matches!(dom.tag(up), Tag::Pre | Tag::Code));
        let content = dom.fact(element, side).filter(|content| content.contains("counter") && !is_in_code());
        let written = content.and_then(|content| counters.written_into(dom, place, content));
        filled.extend(written.map(|content| (element, side, set_apart(&content, side))));
    };
    let is_boxed = |&node: &Index| {
        dom.is_element(node) && !dom.is(node, Key::Display, "none") && dom.frame(node).key == dom.frame(root).key
    };
    for node in dom.subtree(root).filter(is_boxed).chain([dom.end(root)]) {
        while let Some(place) = open.pop_if(|place| dom.end(place.element) <= node) {
            generate(&mut counters, Place { at: dom.end(place.element) - 1, ..place }, Key::After, Key::AfterCounts);
        }
        if node < dom.end(root) {
            let is_in_order = node >= rearranged_until;
            let place = Place { element: node, parent: dom.parent(node), at: node, is_in_order };
            let is_reversed = dom.fact(node, Key::FlexDirection).is_some_and(|flow| flow.ends_with("reverse"));
            if is_in_order && (is_reversed || dom.children(node).any(|item| dom.has(item, Key::Order))) {
                rearranged_until = dom.end(node);
            }
            let stated = dom.fact(node, Key::Counts).unwrap_or_default();
            counters.apply(dom, place, stated);
            if !stated.contains(LIST_ITEM) {
                counters.count_list(dom, place);
            }
            generate(&mut counters, place, Key::Before, Key::BeforeCounts);
            open.push(place);
        }
    }
}

/// Pages mostly part a number from its element's text by a margin, without which step 1 of "2 eggs" would read as 12.
fn set_apart(content: &str, side: Key) -> String {
    let (drawn, rest) = content.split_at(split_unquoted(content, "/").map_or(content.len(), |(drawn, _)| drawn.len()));
    if side == Key::Before { format!(r#"{drawn} " " {rest}"#) } else { format!(r#"" " {content}"#) }
}

/// The names in a computed `counter-reset` or its like, each with its number if it has one.
fn named_numbers(list: &str) -> impl Iterator<Item = (&str, Option<i64>)> {
    let mut words = list.split_whitespace().filter(|word| *word != "none").peekable();
    std::iter::from_fn(move || {
        let name = words.next()?;
        let number = words.next_if(|word| word.parse::<i64>().is_ok()).and_then(|word| word.parse().ok());
        let reversed = name.strip_prefix("reversed(").map(|name| name.trim_end_matches(')'));
        Some((reversed.unwrap_or(name), number.filter(|_| reversed.is_none())))
    })
}

impl Counters {
    fn in_force(&mut self, dom: &Dom, place: Place, name: &str) -> &mut Vec<Counter> {
        let counters = self.0.entry(name.to_owned()).or_default();
        // What follows an element's last child is outside that child.
        let has_ended = |counter: &mut Counter| {
            !dom.contains(counter.scope, place.at) || !dom.contains(counter.scope, place.element)
        };
        while counters.pop_if(has_ended).is_some() {}
        counters
    }

    fn reset(&mut self, dom: &Dom, place: Place, name: &str, value: Option<i64>) {
        let counters = self.in_force(dom, place, name);
        counters.pop_if(|counter| counter.parent == place.parent);
        // Later siblings take it over, unless their parent has one of its name.
        let scope = if counters.is_empty() { place.parent } else { place.element };
        counters.push(Counter { value, parent: place.parent, scope });
    }

    fn innermost(&mut self, dom: &Dom, place: Place, name: &str) -> &mut Option<i64> {
        if self.in_force(dom, place, name).is_empty() {
            self.reset(dom, place, name, Some(0));
        }
        &mut self.in_force(dom, place, name).last_mut().expect("there is one now").value
    }

    fn add(&mut self, dom: &Dom, place: Place, name: &str, amount: Option<i64>) {
        let value = self.innermost(dom, place, name);
        *value = value.zip(amount).filter(|_| place.is_in_order).map(|(value, amount)| value.saturating_add(amount));
    }

    /// `counts` is the box's `counter-reset`, `counter-increment` and `counter-set`, parted by semicolons.
    fn apply(&mut self, dom: &Dom, place: Place, counts: &str) {
        for (property, list) in counts.split(';').enumerate() {
            for (name, number) in named_numbers(list) {
                match property {
                    0 => self.reset(dom, place, name, number),
                    1 => self.add(dom, place, name, number),
                    _ => *self.innermost(dom, place, name) = number,
                }
            }
        }
    }

    fn count_list(&mut self, dom: &Dom, place: Place) {
        let stated = |key| dom.numbers(place.element, key).map(|[number]| number as i64);
        if matches!(dom.tag(place.element), Tag::Ol | Tag::Ul | Tag::Menu) {
            let start = stated(Key::Start).map_or(0, |start| start.saturating_sub(1));
            self.reset(dom, place, LIST_ITEM, (!dom.has(place.element, Key::Reversed)).then_some(start));
        } else if dom.is(place.element, Key::Display, LIST_ITEM) && dom.tag(place.element) != Tag::Summary {
            match stated(Key::Value) {
                Some(value) => *self.innermost(dom, place, LIST_ITEM) = Some(value),
                None => self.add(dom, place, LIST_ITEM, Some(1)),
            }
        }
    }

    /// A computed `content` with strings in place of its counters. `None` if one of them cannot be told.
    fn written_into(&mut self, dom: &Dom, place: Place, mut content: &str) -> Option<String> {
        let mut written = String::new();
        while let Some((before, call)) = split_unquoted(content, "counter") {
            let (function, rest) = call.split_once('(')?;
            let arguments;
            (arguments, content) = split_unquoted(rest, ")")?;
            let (name, options) = arguments.split_once(", ").unwrap_or((arguments, ""));
            let (separator, style) = match options.rsplit_once('"').filter(|_| function == "s") {
                Some((quoted, style)) => (Some(quoted.strip_prefix('"')?), style.trim_start_matches([',', ' '])),
                None => (None, options),
            };
            self.innermost(dom, place, name);
            let counters = self.in_force(dom, place, name);
            let shown = &counters[if separator.is_some() { 0 } else { counters.len() - 1 }..];
            let numerals: Option<Vec<_>> = shown.iter().map(|counter| numeral(style, counter.value?)).collect();
            written.extend([before, "\"", &numerals?.join(separator.unwrap_or_default()), "\""]);
        }
        Some(written + content)
    }
}

/// Splits CSS at the first `word` that is not in a string.
fn split_unquoted<'a>(css: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let (mut in_string, mut is_escaped) = (false, false);
    let (at, _) = css.char_indices().find(|&(at, c)| {
        in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        !in_string && css[at..].starts_with(word)
    })?;
    Some((&css[..at], &css[at + word.len()..]))
}

/// A number in a CSS counter style, if that is one of the common ones.
pub fn numeral(style: &str, number: i64) -> Option<String> {
    const ROMAN: [(i64, &str); 9] =
        [(100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")];
    let numeral = match (style.rsplit('-').next(), number) {
        (Some("" | "decimal"), _) => number.to_string(),
        (Some("zero"), _) => format!("{number:02}"),
        (Some("alpha" | "latin"), 1..=26) => char::from(b'a' + number as u8 - 1).to_string(),
        (Some("roman"), 1..400) => {
            let step = |rest: &mut i64, (worth, letters): (i64, &str)| {
                Some(letters.repeat((std::mem::replace(rest, *rest % worth) / worth) as usize))
            };
            ROMAN.into_iter().scan(number, step).collect()
        }
        _ => return None,
    };
    Some(if style.starts_with("upper") { numeral.to_uppercase() } else { numeral })
}
