//! Finds the row that a control stands in, also where the page gives its rows no element, and the box that encloses it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::probe::vocabulary::{Key, Tag};
use crate::reader::semantics::names::Source;
use crate::reader::semantics::page::Page;
use crate::reader::semantics::records::Records;
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::{Index, ROOT};

/// Controls of one name that are this many nodes apart at most repeat with their rows.
const MAX_ROW_NODES: usize = 80;

/// The rows of flat grids and lists. Each control has its own, and the number of its list.
#[derive(Default)]
pub struct FlatRows {
    pub rows: FxHashMap<Index, (Range<Index>, usize)>,
    pub lists: Vec<Vec<Range<Index>>>,
}

impl FlatRows {
    pub fn find(page: &Page, records: &Records, names: &FxHashMap<Index, (String, Source)>) -> Self {
        let dom = &page.dom;
        let mut namesakes = FxHashMap::<_, Vec<Index>>::default();
        for control in page.controls(ROOT).filter(|&control| record_of(page, records, control).is_none()) {
            let is_field = page.roles[control].is_field() || page.roles[control].is_checkable();
            // A row's field is often named after the row.
            let name = if is_field && names[&control].1 != Source::Stated { "" } else { &names[&control].0 };
            namesakes.entry((name, page.roles[control])).or_default().push(control);
        }
        let are_neighbours = |a: &Index, b: &Index| {
            let holder =
                |node: Index| dom.ancestors(node).take(3).find(|&up| dom.contains(up, *a) && dom.contains(up, *b));
            b - a <= MAX_ROW_NODES && holder(*a).is_some() && holder(*b).is_some()
        };
        let mut found = Self::default();
        for list in namesakes.values().flat_map(|all| all.chunk_by(are_neighbours)).filter(|list| list.len() > 1) {
            let holder = dom.ancestors(list[0]).find(|&up| dom.contains(up, list[1])).unwrap_or(ROOT);
            let row_at = |at: usize| {
                let start = at
                    .checked_sub(1)
                    .map_or((holder + 1).max(list[at].saturating_sub(MAX_ROW_NODES)), |last| dom.end(list[last]));
                let end = list.get(at + 1).copied().unwrap_or(dom.end(holder).min(list[at] + MAX_ROW_NODES));
                line_of(page, list[at], start.min(list[at])..end.max(dom.end(list[at])))
            };
            let Some(rows) = (0..list.len()).map(row_at).collect::<Option<Vec<_>>>() else { continue };
            found
                .rows
                .extend(list.iter().zip(&rows).map(|(&control, row)| (control, (row.clone(), found.lists.len()))));
            found.lists.push(rows);
        }
        found
    }
}

/// The nodes level with a control, if they say anything.
fn line_of(page: &Page, control: Index, bounds: Range<Index>) -> Option<Range<Index>> {
    let dom = &page.dom;
    let shows = |&node: &Index| page.is_shown_text(node) || page.is_control(node);
    let is_level = |&node: &Index| dom.rect(node).is_level_with(dom.rect(control));
    let first = (bounds.start..control).rev().filter(shows).take_while(is_level).last();
    let last = (dom.end(control)..bounds.end).filter(shows).take_while(is_level).last();
    let row = first.unwrap_or(control)..dom.end(last.unwrap_or(control));
    let says_something = |node: Index| {
        let is_label = || page.roles[dom.parent(node)] == Role::Button && first.is_some_and(|first| node > first + 1);
        !dom.contains(control, node)
            && shows(&node)
            && (page.roles[node].is_field() || (!dom.is_element(node) && !is_label()))
    };
    let is_plain = |node: &Index| !page.is_control(dom.parent(*node));
    let has_words = row.clone().filter(is_plain).any(says_something);
    has_words.then_some(row)
}

/// For each node, the nearest box around it that stands apart from the page: a dialog, a menu, a frame or a bar.
pub fn enclosures(page: &Page, modal: Option<Index>) -> Vec<u32> {
    let dom = &page.dom;
    let mut enclosures = vec![ROOT as u32; dom.nodes.len()];
    for node in dom.all() {
        let role = page.roles[node];
        let stands_apart = role.is_chrome() && !holds_the_content(page, node)
            || matches!(role, Role::Menu | Role::Menubar | Role::Listbox | Role::TabList | Role::Search)
            || (dom.tag(node) == Tag::Html && dom.parent(node) != ROOT)
            || floats(page, node, modal);
        enclosures[node] = if stands_apart { node as u32 } else { enclosures[dom.parent(node)] };
    }
    enclosures
}

fn holds_the_content(page: &Page, node: Index) -> bool {
    page.totals[node].text == page.totals[ROOT].text
}

/// A dialog, or a box over the page with words of its own. A bar of buttons that stays in view belongs to the page.
pub fn floats(page: &Page, node: Index, modal: Option<Index>) -> bool {
    let (dom, total) = (&page.dom, page.totals[node]);
    let is_lifted = dom.is(node, Key::Position, "fixed")
        && total.text > total.control_text
        && total.text * 2 < page.totals[ROOT].text;
    page.roles[node].is_dialog() || modal == Some(node) || is_lifted
}

pub fn record_of(page: &Page, records: &Records, node: Index) -> Option<Index> {
    records.of(page, node).filter(|&record| !page.roles[record].is_dialog())
}
