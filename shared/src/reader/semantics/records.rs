//! Finds the records of a page: rows, list items, repeated cards and dialogs.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::page::Page;
use super::roles::Role;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::{Display, Index, ROOT};

/// A repeated block with more text than this is a section.
const MAX_CARD_BYTES: u32 = 2000;
const MAX_NESTING: usize = 6;

pub fn hash_of(value: impl Hash) -> u64 {
    // The hasher is only as wide as a pointer, so two of them make sure of 64 bits.
    let (low, high) = (FxBuildHasher.hash_one((1u8, &value)), FxBuildHasher.hash_one((&value, 0x9e37_79b9u32, &value)));
    low ^ high.rotate_left(32)
}

pub struct Records {
    /// The nearest record at or above each node, or [`ROOT`].
    nearest: Vec<u32>,
    /// How many children of each node are records.
    counts: FxHashMap<Index, u32>,
}

impl Records {
    pub fn find(page: &Page) -> Self {
        let dom = &page.dom;
        let mut nearest = vec![ROOT as u32; dom.nodes.len()];
        for node in dom.all() {
            let role = page.roles[node];
            let is_marked = role.is_dialog()
                || matches!(role, Role::Row | Role::ListItem | Role::Article | Role::TreeItem | Role::Option)
                || matches!(dom.tag(node), Tag::Tr | Tag::Li);
            if is_marked {
                nearest[node] = node as u32;
            } else if nearest[node] == ROOT as u32 && dom.tag(node) != Tag::Html {
                nearest[node] = nearest[dom.parent(node)];
            }
            if dom.end(node) > node + 4 && page.has_content(node) && role != Role::Row {
                cards_in(page, node).into_iter().for_each(|card| nearest[card] = card as u32);
            }
        }
        let mut counts = FxHashMap::default();
        for record in dom.all().filter(|&node| nearest[node] as Index == node) {
            *counts.entry(dom.parent(record)).or_default() += 1;
        }
        Self { nearest, counts }
    }

    /// The nearest record around a node, or [`ROOT`].
    pub fn around(&self, node: Index) -> Index {
        self.nearest[node] as Index
    }

    /// Whether a node is one of many records, as opposed to a line of one thing's details: `Name | Alice`.
    pub fn is_listed(&self, page: &Page, node: Index) -> bool {
        let dom = &page.dom;
        let is_a_pair = || {
            let texts = dom.subtree(node).filter(|&text| page.is_shown_text(text));
            page.totals[node].controls == 0 && texts.take(3).count() <= 2 && dom.tag(node) != Tag::Li
        };
        self.is_record(node) && self.counts[&dom.parent(node)] >= 3 && !is_a_pair()
    }

    pub fn is_record(&self, node: Index) -> bool {
        node != ROOT && self.nearest[node] as Index == node
    }

    /// The record that says what an element is about.
    pub fn of(&self, page: &Page, node: Index) -> Option<Index> {
        let dom = &page.dom;
        let above = |&inner: &Index| Some(self.nearest[dom.parent(inner)] as Index).filter(|&outer| outer != ROOT);
        let start = if self.is_record(node) && !page.is_control(node) { Some(node) } else { above(&node) };
        let own_text = if page.is_control(node) { page.totals[node].text } else { 0 };
        let has_field = |record| page.controls(record).take(12).any(|other| page.roles[other].is_field());
        let has_picture = |record| {
            dom.subtree(record).take(40).any(|part| dom.filled(part, Key::Alt).is_some() && !dom.contains(node, part))
        };
        let has_text = |&record: &Index| match page.totals[record].text > own_text {
            true => !is_button_bar(page, record),
            false => (page.totals[record].controls > 1 && has_field(record)) || has_picture(record),
        };
        let around = || std::iter::successors(start, above).take(MAX_NESTING);
        let mut record = around().find(has_text).or_else(|| around().find(|&up| page.totals[up].text > own_text))?;
        // Cells and columns repeat too, but stand side by side in the real record.
        let is_column_of = |inner, outer| {
            let (inner_box, outer_box) = (dom.rect(inner), dom.rect(outer));
            page.totals[outer].text <= MAX_CARD_BYTES
                && !page.roles[outer].is_dialog()
                && inner_box.width < outer_box.width * 0.8
                && inner_box.height > outer_box.height * 0.3
        };
        while let Some(outer) = above(&record).filter(|&outer| is_column_of(record, outer)) {
            record = outer;
        }
        Some(record)
    }
}

fn is_button_bar(page: &Page, record: Index) -> bool {
    let total = page.totals[record];
    total.text == total.control_text
        && total.controls <= 8
        && page.controls(record).all(|node| page.roles[node] == Role::Button)
}

/// The children that are of one kind, where at least two of that kind are built alike or end in the same button.
fn cards_in(page: &Page, parent: Index) -> Vec<Index> {
    let dom = &page.dom;
    let may_be_card = |&child: &Index| {
        let total = page.totals[child];
        let is_prose = matches!(dom.tag(child), Tag::P | Tag::Pre | Tag::Dd | Tag::Blockquote)
            || page.roles[child] == Role::Heading;
        (total.text > 0 || total.controls > 1)
            && total.text <= MAX_CARD_BYTES
            && dom.end(child) > child + 2
            && matches!(dom.nodes[child].display, Display::Block | Display::InlineBlock | Display::Contents)
            && (!is_prose || last_button(page, child).is_some())
            && !is_pane_of_an_app(page, child)
    };
    if dom.child_elements(parent).filter(may_be_card).nth(1).is_none() {
        return Vec::new();
    }
    let kind =
        |child| (dom.tag(child), dom.fact(child, Key::Class).and_then(|class| class.split_ascii_whitespace().next()));
    let candidates: Vec<_> = dom.child_elements(parent).filter(may_be_card).collect();
    let mut first_with_likeness = FxHashMap::default();
    let mut repeated_kinds = Vec::new();
    for &child in &candidates {
        let parts = dom.subtree(child).take(24).filter(|&part| dom.tag(part) != Tag::Text);
        let shape = parts.fold(0, |shape, part| FxBuildHasher.hash_one((shape, dom.tag(part))));
        let by_shape = dom.child_elements(child).next().map(|_| hash_of((kind(child), shape)));
        let by_button = last_button(page, child).map(|button| hash_of(page.visible_text(button, 40)));
        for likeness in by_shape.into_iter().chain(by_button) {
            let first = *first_with_likeness.entry(likeness).or_insert(child);
            for kind in [kind(first), kind(child)] {
                if first != child && repeated_kinds.len() < 16 && !repeated_kinds.contains(&kind) {
                    repeated_kinds.push(kind);
                }
            }
        }
    }
    candidates.into_iter().filter(|&child| repeated_kinds.contains(&kind(child))).collect()
}

/// The panes of a split window are built alike too.
fn is_pane_of_an_app(page: &Page, node: Index) -> bool {
    let dom = &page.dom;
    let is_furniture = |part| matches!(page.roles[part], Role::Main | Role::TabList | Role::Tree | Role::Menubar);
    dom.rect(node).height > dom.frames[0].viewport.height * 0.6
        && (matches!(dom.fact(node, Key::Position), Some("absolute" | "fixed"))
            || dom.subtree(node).take(400).any(is_furniture))
}

fn last_button(page: &Page, root: Index) -> Option<Index> {
    let is_button = |&node: &Index| {
        let goes_nowhere =
            || page.dom.fact(node, Key::Href).is_none_or(|href| href == "#" || href.starts_with("javascript:"));
        page.is_control(node) && goes_nowhere()
    };
    page.dom.subtree(root).rev().take(if page.totals[root].controls > 0 { 40 } else { 0 }).find(is_button)
}
