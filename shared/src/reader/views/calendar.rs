//! Reads an open calendar by its shape: a run of days under a heading, with buttons to its sides.

use crate::probe::vocabulary::Key;
use crate::reader::semantics::state;
use crate::reader::snapshot::Snapshot;
use crate::reader::tree::dom::Index;
use crate::text::words::{has_words, identifier_words};

const LEAST_DAYS: usize = 28;

/// `N` names its elements.
pub struct Calendar<N> {
    /// From the first of the month.
    pub days: Vec<N>,
    pub heading: String,
    pub language: String,
    pub back: Option<N>,
    pub forward: Option<N>,
}

impl Snapshot {
    /// The last calendar that has come since `before`.
    pub(crate) fn calendar(&self, before: &Self) -> Option<Calendar<Index>> {
        let (page, dom) = (&self.page, &self.page.dom);
        let mut days = Vec::new();
        for text in dom.all().filter(|&node| page.is_shown_text(node) && self.was_not_in(before, dom.parent(node))) {
            match dom.text(text).trim().parse::<usize>() {
                Ok(day) if day == days.len() + 1 => days.push(text),
                Ok(1) if days.len() >= LEAST_DAYS => break,
                Ok(1) => days = vec![text],
                _ => {}
            }
        }
        let (first, last) = (*days.first()?, *days.get(LEAST_DAYS - 1)?);
        let heading_of = |root: Index| {
            let words = (root..first).filter_map(|node| {
                if page.is_control(node) {
                    state::value(page, node)
                } else {
                    (page.totals[node].text > 0).then(|| dom.text(node).to_owned())
                }
            });
            words.collect::<Vec<_>>().join(" ")
        };
        let has_year = |heading: &str| heading.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() == 4);
        let root = dom.ancestors(first).find(|&up| dom.contains(up, last) && has_year(&heading_of(up)))?;
        let middle = dom.rect(root).centre().0;
        let turner = |words: [&str; 2], side: f32| {
            let says = |node: Index, words: &[&str]| {
                dom.hinted(node, words)
                    || identifier_words(&self.name(node)).any(|word| words.contains(&&*word.to_lowercase()))
            };
            let is_arrow = |&node: &Index| {
                page.is_control(node)
                    && !page.roles[node].is_field()
                    && !dom.has(node, Key::AriaExpanded)
                    && (!has_words(&page.visible_text(node, 40)) || says(node, &words))
            };
            let offset = |node: Index| (dom.rect(node).centre().0 - middle) * side;
            let arrows = (root..first).filter(is_arrow).filter(|&node| says(node, &words) || offset(node) > 0.0);
            // The arrows for years stand further out.
            arrows.min_by_key(|&node| (says(node, &["year", "super"]), !says(node, &words), offset(node) as i32))
        };
        let cell = |text| dom.ancestors(text).take(3).find(|&up| page.is_control(up)).unwrap_or(dom.parent(text));
        Some(Calendar {
            days: days.into_iter().map(cell).collect(),
            heading: heading_of(root),
            language: dom.language(root).to_owned(),
            back: turner(["prev", "previous"], -1.0),
            forward: turner(["next", "following"], 1.0),
        })
    }
}
