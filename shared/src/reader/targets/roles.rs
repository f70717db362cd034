//! Which elements have a role, and which suit a step.

use crate::probe::vocabulary::{Key, Tag};
use crate::reader::regions::structure::Structure;
use crate::reader::semantics::role_words::roles_called;
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::Index;
use crate::target::Purpose;

impl Structure {
    /// Tells whether a node has the role that a word stands for.
    pub(super) fn role_test(&self, word: &str) -> impl Fn(Index) -> bool {
        let (roles, wants_editor) = (roles_called(word), word == "editor");
        move |node| {
            let page = &self.page;
            let is_text = roles == [Role::Text] && !page.is_control(node);
            let is_popup = roles == [Role::Menu] && self.popups().contains(&node) && !page.roles[node].is_dialog();
            let has_it = roles.contains(&page.roles[node])
                || self.layout.region(node).is_some_and(|region| roles.contains(&region));
            is_text
                || is_popup
                || (has_it && (!wants_editor || page.is_editor(node) || page.dom.tag(node) == Tag::Textarea))
        }
    }

    /// The fields in a box or a frame that suit a step best, if the box itself does not suit it.
    pub(super) fn fields_meant_by(&self, holder: Index, purpose: Purpose) -> Vec<Index> {
        let rank = |node| self.suitability(node, purpose).filter(|rank| *rank <= 1);
        let sets = matches!(purpose, Purpose::Fill | Purpose::Select | Purpose::Check) && rank(holder).is_none();
        let inner = || self.page.controls(holder).filter(|_| sets);
        match inner().filter_map(rank).min() {
            Some(best) => inner().filter(|&field| rank(field) == Some(best)).collect(),
            None => vec![holder],
        }
    }

    /// How well a node suits a step: the lower the better, and `None` if not at all.
    pub(super) fn suitability(&self, node: Index, purpose: Purpose) -> Option<u8> {
        let (page, dom, role) = (&self.page, &self.page.dom, self.page.roles[node]);
        let opens_a_list =
            page.is_control(node) && (dom.has(node, Key::AriaHasPopup) || dom.has(node, Key::AriaExpanded));
        let is_typed = matches!(role, Role::Textbox | Role::Searchbox | Role::Spinbutton);
        let is_cell = || {
            dom.lineage(node).take(4).any(|up| {
                page.roles[up] == Role::GridCell
                    || dom.is(up, Key::Role, "gridcell")
                    || (page.roles[up].is_cell() && dom.has(up, Key::Tabindex))
            })
        };
        match purpose {
            Purpose::Fill | Purpose::Select if role == Role::File => None,
            Purpose::Fill
                if is_typed || (role == Role::Combobox && matches!(dom.tag(node), Tag::Input | Tag::Textarea)) =>
            {
                Some(0)
            }
            Purpose::Fill if role.is_field() => Some(1),
            Purpose::Fill => (role.is_checkable() || is_cell()).then_some(2),
            Purpose::Select if matches!(role, Role::Combobox | Role::Listbox | Role::RadioGroup) => Some(0),
            Purpose::Select if opens_a_list || role.is_field() => Some(1),
            Purpose::Select => (matches!(role, Role::Button | Role::Clickable)
                || (role == Role::Link && !page.leads_to_a_page(node)))
            .then_some(2),
            Purpose::Check if role.is_checkable() => Some(0),
            Purpose::Check => dom.has(node, Key::AriaPressed).then_some(1),
            Purpose::Upload => Some(u8::from(role != Role::File)),
            Purpose::Click if role == Role::File && !page.visibility[node].seen => None,
            _ => Some(0),
        }
    }
}
