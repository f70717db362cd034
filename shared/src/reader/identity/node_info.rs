//! What an action needs to know about the node that it acts on.

use std::ops::RangeInclusive;

use crate::geometry::Rect;
use crate::ids::NodeId;
use crate::probe::vocabulary::{Key, Tag};
use crate::probe::{Claim, Handle};
use crate::reader::FrameKey;
use crate::reader::regions::structure::Structure;
use crate::reader::semantics::roles::Role;
use crate::reader::semantics::state;
use crate::reader::tree::dom::Index;

#[derive(Clone, Debug, PartialEq)]
pub struct NodeInfo {
    pub frame: FrameKey,
    pub claim: Claim,
    /// The other controls in it and in its labels.
    pub inner_controls: Vec<Handle>,
    /// The editor that draws it, if its text is not the browser's to select.
    pub drawn_editor: Option<NodeId>,
    /// The cell of a grid that it is, or is in.
    pub cell: Option<Handle>,
    /// It says that it opens a list, a menu or a dialog.
    pub has_popup: bool,
    pub sends_form: bool,
    pub is_secret: bool,
    /// It is a cell's editor, which closes when it loses the focus.
    pub is_in_grid: bool,
    pub role: String,
    pub name: String,
    pub disabled: bool,
    pub checked: Option<bool>,
    pub value: Option<String>,
    /// Where a slider or a spin button stands.
    pub number: Option<f32>,
    pub range: RangeInclusive<f32>,
    pub rect: Rect,
}

impl Structure {
    pub(crate) fn node_info(&self, node: Index, claim: Claim) -> NodeInfo {
        let (page, dom) = (&self.page, &self.page.dom);
        let state = state::of(page, node);
        let surfaces = [node].into_iter().chain(page.labels.get(&node).into_iter().flatten().copied());
        let inner =
            surfaces.flat_map(|surface| page.controls(surface).filter(move |&inner| inner != surface && inner != node));
        let around = || dom.lineage(node);
        let keyboard = page.drawn_editors.get(&node).map(|editor| dom.nodes[editor.keyboard].handle);
        NodeInfo {
            drawn_editor: around().find(|up| page.drawn_editors.contains_key(up)).and_then(|editor| self.id(editor)),
            cell: around()
                .take(4)
                .find(|&up| page.roles[up].is_cell() || dom.is(up, Key::Role, "gridcell") || dom.tag(up) == Tag::Td)
                .map(|cell| dom.nodes[cell].handle),
            inner_controls: inner
                .filter(|&inner| dom.address(inner).0 == dom.frame(node).key)
                .map(|inner| dom.address(inner).1)
                .collect(),
            frame: dom.frame(node).key,
            claim: Claim { keyboard, ..claim },
            has_popup: state.expanded.is_some() || dom.has(node, Key::AriaHasPopup) || dom.has(node, Key::AriaControls),
            sends_form: dom.sends_form(node),
            is_secret: dom.subtree(node).take(20).any(|part| page.is_secret(part)),
            is_in_grid: dom
                .ancestors(node)
                .take(6)
                .any(|up| page.roles[up] == Role::GridCell || dom.is(up, Key::Role, "gridcell")),
            role: self.role(node).name().to_owned(),
            name: self.name(node).into_owned(),
            disabled: state.disabled,
            checked: state.checked,
            number: dom.numbers(node, Key::AriaValueNow).map(|[number]| number),
            range: dom.numbers(node, Key::AriaValueMin).map_or(f32::MIN, |[least]| least)
                ..=dom.numbers(node, Key::AriaValueMax).map_or(f32::MAX, |[most]| most),
            value: state.value,
            rect: dom.rect(node),
        }
    }
}
