//! Pickers that a page builds of several elements, which a person sees as one field.

use rustc_hash::FxHashMap;

use super::roles::Role;
use super::visibility::Visibility;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::{Dom, Index};

/// A field's own box is at most this high, and this many elements above its input.
const MAX_BOX_HEIGHT: f32 = 64.0;
const MAX_BOX_DEPTH: usize = 4;

/// Whether it is the input of a picker, which may be hidden in the box that stands for it.
pub fn is_boxed_input(dom: &Dom, visibility: &[Visibility], roles: &[Role], node: Index) -> bool {
    dom.tag(node) == Tag::Input
        && matches!(roles[node], Role::Combobox | Role::Slider)
        && visibility[node].rendered
        && dom.ancestors(node).take(3).any(|up| visibility[up].seen && dom.rect(up).height <= MAX_BOX_HEIGHT)
}

/// Leaves each picker one control.
pub fn merge(dom: &Dom, visibility: &[Visibility], roles: &mut [Role]) {
    for node in dom.all() {
        if !matches!(roles[node], Role::Combobox | Role::Slider) || dom.tag(node) == Tag::Select {
            continue;
        }
        for part in dom.subtree(node).skip(1).take(12) {
            if roles[part] == Role::Textbox && dom.is(part, Key::AriaReadonly, "true") && dom.tag(part) != Tag::Input {
                roles[part] = Role::Generic;
            }
        }
        if roles[node] == Role::Slider || is_boxed_input(dom, visibility, roles, node) {
            let is_its_box = |&up: &Index| {
                let is_other =
                    |other: Index| other != node && (roles[other].is_field() || dom.has(other, Key::Control));
                dom.rect(up).height <= MAX_BOX_HEIGHT && !dom.subtree(up).take(200).any(is_other)
            };
            let boxes: Vec<Index> = dom.ancestors(node).take(MAX_BOX_DEPTH).take_while(is_its_box).collect();
            for up in boxes.into_iter().filter(|&up| !dom.has(up, Key::OnClick)) {
                if roles[up] == Role::Clickable {
                    roles[up] = Role::Generic;
                }
            }
        }
    }
}

/// The label of each hidden `select`, by the widget that follows it and stands for it.
pub fn lent_labels(
    dom: &Dom,
    visibility: &[Visibility],
    roles: &[Role],
    labels: &FxHashMap<Index, Vec<Index>>,
) -> FxHashMap<Index, Index> {
    let is_replaced = |select: Index| dom.tag(select) == Tag::Select && !visibility[select].seen;
    let widget_after = |select: Index| {
        let holder = dom.child_elements(dom.parent(select)).find(|&sibling| sibling > select)?;
        dom.subtree(holder).take(8).find(|&part| roles[part].is_control() && visibility[part].seen)
    };
    let replaced = labels.iter().filter(|(select, _)| is_replaced(**select));
    replaced.filter_map(|(&select, labels)| Some((widget_after(select)?, *labels.first()?))).collect()
}
