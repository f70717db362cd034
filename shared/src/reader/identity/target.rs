//! What an action needs to know about the node that it acts on.

use crate::geometry::Rect;
use crate::probe::{Claim, Handle};
use crate::reader::FrameKey;
use crate::reader::regions::structure::Structure;
use crate::reader::semantics::roles::Role;
use crate::reader::semantics::state;
use crate::reader::tree::dom::Index;

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub frame: FrameKey,
    pub claim: Claim,
    /// The other controls in it and in its labels.
    pub inner_controls: Vec<Handle>,
    pub is_secret: bool,
    /// It is a cell's editor, which closes when it loses the focus.
    pub is_in_grid: bool,
    pub role: String,
    pub name: String,
    pub disabled: bool,
    pub checked: Option<bool>,
    pub value: Option<String>,
    pub rect: Rect,
}

impl Structure {
    pub(crate) fn target(&self, node: Index, claim: Claim) -> Target {
        let (page, dom) = (&self.page, &self.page.dom);
        let state = state::of(page, node);
        let surfaces = [node].into_iter().chain(page.labels.get(&node).into_iter().flatten().copied());
        let inner =
            surfaces.flat_map(|surface| page.controls(surface).filter(move |&inner| inner != surface && inner != node));
        Target {
            inner_controls: inner
                .filter(|&inner| dom.address(inner).0 == dom.frame(node).key)
                .map(|inner| dom.address(inner).1)
                .collect(),
            frame: dom.frame(node).key,
            claim,
            is_secret: dom.subtree(node).take(20).any(|part| page.is_secret(part)),
            is_in_grid: dom.ancestors(node).take(6).any(|up| page.roles[up] == Role::GridCell),
            role: self.role(node).name().to_owned(),
            name: self.name(node).into_owned(),
            disabled: state.disabled,
            checked: state.checked,
            value: state.value,
            rect: dom.rect(node),
        }
    }
}
