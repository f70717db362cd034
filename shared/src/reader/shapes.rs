//! Judges how an element is best laid out: as a row, a card or a heading, or not at all.

use rustc_hash::FxHashSet;

use super::dom::{Display, Index};
use super::page::Page;
use super::roles::Role;
use super::snapshot::Snapshot;
use super::vocabulary::{Key, Tag};

/// The most that a card, and a row, may hold and still be one line.
pub const MAX_CARD_BYTES: u32 = 400;
const MAX_CARD_CONTROLS: u32 = 12;
const MAX_ROW_BYTES: u32 = 1200;
const MAX_ROW_CONTROLS: u32 = 36;
const MAX_LINE_NODES: usize = 1000;
/// A taller block with several fields is a part of a form.
const MAX_FIELD_ROW_HEIGHT: f32 = 80.0;

/// A row of data, as opposed to one that lays a page out.
pub fn is_table_row(page: &Page, node: Index) -> bool {
    let (dom, bulk) = (&page.dom, page.bulks[node]);
    let starts_with_cell = dom.child_elements(node).next().is_some_and(|cell| dom.nodes[cell].display == Display::Cell);
    (page.roles[node] == Role::Row || starts_with_cell)
        && bulk.text <= MAX_ROW_BYTES
        && bulk.controls <= MAX_ROW_CONTROLS
        && is_flat(page, node)
}

pub fn is_card(snapshot: &Snapshot, node: Index) -> bool {
    let (page, bulk) = (&snapshot.page, snapshot.page.bulks[node]);
    let fields = || page.controls(node).filter(|&part| page.roles[part].is_field()).count();
    snapshot.records.is_record(node)
        && !page.roles[node].is_dialog()
        && !page.dom.subtree(node).take(MAX_LINE_NODES).any(|part| is_numbered_list(page, part))
        && bulk.text <= MAX_CARD_BYTES
        && bulk.controls <= MAX_CARD_CONTROLS
        && is_flat(page, node)
        && (page.dom.rect(node).height <= MAX_FIELD_ROW_HEIGHT || fields() <= 1)
}

pub fn is_numbered_list(page: &Page, node: Index) -> bool {
    page.dom.tag(node) == Tag::Ol && !page.dom.is(node, Key::ListStyle, "none")
}

/// Whether nothing inside needs lines of its own.
fn is_flat(page: &Page, node: Index) -> bool {
    let needs_lines = |inner| matches!(page.dom.tag(inner), Tag::Pre | Tag::Tr | Tag::Iframe | Tag::Dialog);
    page.dom.subtree(node).len() < MAX_LINE_NODES && !page.dom.subtree(node).skip(1).any(needs_lines)
}

pub fn heading_level(page: &Page, node: Index) -> u8 {
    let dom = &page.dom;
    let by_tag = [Tag::H1, Tag::H2, Tag::H3, Tag::H4, Tag::H5, Tag::H6].iter().position(|&tag| tag == dom.tag(node));
    let stated = dom.numbers(node, Key::AriaLevel).map(|[level]| level.clamp(1.0, 6.0) as u8);
    stated.or(by_tag.map(|position| position as u8 + 1)).unwrap_or(2)
}

/// The text nodes that would only repeat the name of the field beside them.
pub fn labels_shown_as_names(snapshot: &Snapshot) -> FxHashSet<Index> {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    let mut texts = FxHashSet::default();
    for (&field, labels) in page.labels.iter().filter(|entry| page.is_control(*entry.0)) {
        let name = snapshot.name(field);
        for &label in labels.iter().filter(|&&label| page.bulks[label].text < MAX_CARD_BYTES) {
            let own = || dom.subtree(label).filter(|&node| !dom.is_element(node) && !dom.contains(field, node));
            let is_repeated = |text: Index| {
                !page.sights[text].seen || dom.text(text).split_whitespace().all(|word| name.contains(word))
            };
            if own().all(is_repeated) {
                texts.extend(own());
            }
        }
    }
    texts
}
