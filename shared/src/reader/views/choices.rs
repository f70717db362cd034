//! Finds what a list of the page's own making offers, and the fields that belong together.

use crate::probe::vocabulary::{Key, Tag};
use crate::reader::semantics::roles::Role;
use crate::reader::snapshot::Snapshot;
use crate::reader::tree::dom::{Index, ROOT};

const MOST_POPUP_GAP: u32 = 24;
const MAX_OPTION_BYTES: u32 = 200;
const MAX_BOX_WIDTH: f32 = 90.0;

impl Snapshot {
    pub(crate) fn was_not_in(&self, before: &Self, node: Index) -> bool {
        let (frame, handle) = self.page.dom.address(node);
        before
            .page
            .dom
            .find(frame, handle)
            .is_none_or(|earlier| !before.page.visibility[earlier].seen && !before.page.has_content(earlier))
    }

    /// The options that are marked as such, in the list or in one that hangs from it. Failing those, whatever has
    /// appeared over the page since `before`.
    pub(crate) fn options_of(&self, own: Index, before: Option<&Self>) -> Vec<Index> {
        let (page, dom) = (&self.page, &self.page.dom);
        let is_option = |&node: &Index| {
            node != own
                && matches!(
                    page.roles[node],
                    Role::Option
                        | Role::MenuItem
                        | Role::MenuItemCheckbox
                        | Role::MenuItemRadio
                        | Role::TreeItem
                        | Role::Radio
                )
        };
        let from = dom.rect(own);
        let distance = |node: &Index| {
            let to = dom.rect(*node);
            ((to.x - from.right()).max(from.x - to.right()).max(0.0)
                + (to.y - from.bottom()).max(from.y - to.bottom()).max(0.0)) as u32
        };
        // A pop-up list is often appended to the body, but it is drawn against its field.
        let touching = self
            .popups()
            .iter()
            .copied()
            .filter(|popup| !dom.contains(*popup, own) && distance(popup) <= MOST_POPUP_GAP);
        let is_beside = |&list: &Index| {
            page.roles[list] == Role::Listbox
                && dom.has(list, Key::Role)
                && page.visibility[list].seen
                && distance(&list) <= MOST_POPUP_GAP
                && page.roles[own].is_field()
        };
        let beside = dom.all().filter(is_beside).min_by_key(distance);
        let mut roots = [own]
            .into_iter()
            .chain(dom.references(own, Key::AriaControls))
            .chain(touching.min_by_key(distance))
            .chain(beside);
        let marked = roots.find_map(|root| {
            Some(page.controls(root).filter(is_option).collect::<Vec<_>>()).filter(|options| !options.is_empty())
        });
        marked.or_else(|| Some(self.appeared(own, before?))).unwrap_or_default()
    }

    fn appeared(&self, own: Index, before: &Self) -> Vec<Index> {
        let (page, dom) = (&self.page, &self.page.dom);
        let is_lifted = |up: Index| {
            matches!(dom.fact(up, Key::Position), Some("absolute" | "fixed")) && self.was_not_in(before, up)
        };
        // A chip that appears in the field or beside it is no option.
        let is_near = |node| {
            dom.rect(node).y >= dom.rect(own).bottom() - 2.0
                && dom
                    .ancestors(own)
                    .take(2)
                    .any(|up| dom.tag(up) != Tag::Body && dom.rect(up).height < 500.0 && dom.contains(up, node))
        };
        let item = |text: Index| {
            let small = dom.ancestors(text).take(6).take_while(|&up| {
                up != own && page.totals[up].text <= MAX_OPTION_BYTES && page.totals[up].controls <= 2
            });
            let small: Vec<Index> = small.collect();
            small
                .iter()
                .find(|&&up| page.is_control(up) && !page.roles[up].is_field())
                .or(small.iter().find(|&&up| page.is_block(up)))
                .copied()
        };
        let items = dom.all().filter(|&node| page.is_shown_text(node)).filter_map(item);
        let mut items: Vec<Index> = items
            .filter(|&item| self.was_not_in(before, item) && (dom.ancestors(item).any(is_lifted) || is_near(item)))
            .collect();
        items.dedup();
        items
    }

    /// The field that filters a list: in it, or in the pop-up that it has opened.
    pub(crate) fn filter_of(&self, own: Index, before: &Self) -> Option<Index> {
        let (page, dom) = (&self.page, &self.page.dom);
        let takes_text = |&node: &Index| {
            let is_fixed = dom.has(node, Key::Readonly) || dom.is(node, Key::AriaReadonly, "true");
            dom.tag(node) == Tag::Input
                && matches!(page.roles[node], Role::Textbox | Role::Searchbox | Role::Combobox)
                && !is_fixed
        };
        page.controls(own)
            .find(takes_text)
            .or_else(|| page.controls(ROOT).filter(takes_text).find(|&node| self.was_not_in(before, node)))
    }

    /// A row of small boxes, from this one on, that take a character each.
    pub(crate) fn boxes_from(&self, first: Index) -> Vec<Index> {
        let (page, dom, own) = (&self.page, &self.page.dom, self.page.dom.rect(first));
        let is_box = |&node: &Index| {
            let is_alike = (dom.rect(node).width - own.width).abs() < 3.0
                && dom.rect(node).is_level_with(own)
                && own.width <= MAX_BOX_WIDTH;
            let takes_one =
                dom.is(node, Key::Maxlength, "1") || dom.is(node, Key::Size, "1") || own.width <= own.height * 1.3;
            dom.tag(node) == Tag::Input && page.roles[node].is_field() && is_alike && takes_one
        };
        (first..dom.nodes.len().min(first + 200)).filter(|&node| page.is_control(node)).take_while(is_box).collect()
    }
}
