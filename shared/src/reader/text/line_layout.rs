//! Judges how an element is best laid out: as a row, a card or a heading, or not at all.

use rustc_hash::FxHashSet;

use crate::probe::vocabulary::{Key, Tag};
use crate::reader::regions::structure::Structure;
use crate::reader::semantics::page::Page;
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::{Display, Index};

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
    let (dom, total) = (&page.dom, page.totals[node]);
    let starts_with_cell = dom.child_elements(node).next().is_some_and(|cell| dom.nodes[cell].display == Display::Cell);
    (page.roles[node] == Role::Row || starts_with_cell)
        && total.text <= MAX_ROW_BYTES
        && total.controls <= MAX_ROW_CONTROLS
        && is_flat(page, node)
}

pub fn is_card(structure: &Structure, node: Index) -> bool {
    let (page, total) = (&structure.page, structure.page.totals[node]);
    let fields = || page.controls(node).filter(|&part| page.roles[part].is_field()).count();
    structure.records.is_record(node)
        && !page.roles[node].is_dialog()
        && !page.dom.subtree(node).take(MAX_LINE_NODES).any(|part| is_numbered_list(page, part))
        && total.text <= MAX_CARD_BYTES
        && total.controls <= MAX_CARD_CONTROLS
        && is_flat(page, node)
        && (page.dom.rect(node).height <= MAX_FIELD_ROW_HEIGHT || fields() <= 1)
}

/// A toolbar, a menu bar, or any strip of controls that stand side by side.
pub fn is_bar(page: &Page, node: Index) -> bool {
    const MAX_HEIGHT: f32 = 70.0;
    let (dom, total) = (&page.dom, page.totals[node]);
    let is_strip = || {
        total.text - total.control_text <= total.controls * 2 && dom.rect(node).height <= MAX_HEIGHT && {
            let mut controls = page.controls(node).filter(|&control| page.visibility[control].seen);
            controls.next().is_some_and(|first| controls.all(|other| dom.rect(other).is_level_with(dom.rect(first))))
        }
    };
    (2..=MAX_ROW_CONTROLS).contains(&total.controls)
        && total.text <= MAX_ROW_BYTES
        && (matches!(page.roles[node], Role::Toolbar | Role::Menubar | Role::TabList) || is_strip())
        && is_flat(page, node)
}

/// Links are part of an editor's text. Any other control in it must be shown.
pub fn holds_only_text(page: &Page, editor: Index) -> bool {
    page.drawn_editors.contains_key(&editor)
        || page
            .controls(editor)
            .skip(1)
            .all(|inner| matches!(page.roles[inner], Role::Link | Role::Clickable) && page.totals[inner].text > 0)
}

pub fn is_numbered_list(page: &Page, node: Index) -> bool {
    page.dom.tag(node) == Tag::Ol && !page.dom.is(node, Key::ListStyle, "none")
}

/// Whether nothing inside needs lines of its own.
fn is_flat(page: &Page, node: Index) -> bool {
    let needs_lines = |inner| matches!(page.dom.tag(inner), Tag::Pre | Tag::Tr | Tag::Iframe | Tag::Dialog);
    page.dom.subtree(node).len() < MAX_LINE_NODES && !page.dom.subtree(node).skip(1).any(needs_lines)
}

/// The text nodes that would only repeat the name of the field beside them.
pub fn labels_shown_as_names(structure: &Structure) -> FxHashSet<Index> {
    let (page, dom) = (&structure.page, &structure.page.dom);
    let mut texts = FxHashSet::default();
    for (&field, labels) in page.labels.iter().filter(|entry| page.is_control(*entry.0)) {
        let name = structure.name(field);
        for &label in labels.iter().filter(|&&label| page.totals[label].text < MAX_CARD_BYTES) {
            let own = || dom.subtree(label).filter(|&node| !dom.is_element(node) && !dom.contains(field, node));
            let is_repeated = |text: Index| {
                !page.visibility[text].seen || dom.text(text).split_whitespace().all(|word| name.contains(word))
            };
            if own().all(is_repeated) {
                texts.extend(own());
            }
        }
    }
    texts
}
