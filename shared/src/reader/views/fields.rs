//! What a look shows of the fields that an action sets: their options, and what they have taken.

use crate::probe::vocabulary::Key;
use crate::reader::Snapshot;
use crate::reader::semantics::roles::Role;
use crate::reader::semantics::{editors, state};
use crate::reader::tree::dom::{Index, ROOT};
use crate::reader::tree::facts::Address;
use crate::text::fold::{fold, holds_words};
use crate::text::words::collapsed;
use crate::values::Traces;

impl Snapshot {
    /// What the page shows of a choice from a list of its own making.
    pub fn traces_of_choice(&self, list: Address, label: &str) -> Option<Traces> {
        const MAX_WIDGET_BYTES: u32 = 400;
        let (page, dom) = (&self.page, &self.page.dom);
        let own = dom.find(list.0, list.1).filter(|&own| page.visibility[own].rendered)?;
        let is_in_list =
            |node| self.popups().iter().any(|&popup| dom.contains(popup, node) && !dom.contains(popup, own));
        let is_item =
            |node: Index| page.roles[node] == Role::Option || page.roles[node].is_checkable() || is_in_list(node);
        let is_in_option =
            |node: Index| is_in_list(node) || dom.ancestors(node).take(6).any(|up| page.roles[up] == Role::Option);
        let holds_no_other = |&up: &Index| {
            let others = page.controls(up).filter(|&other| !dom.contains(own, other) && !dom.contains(other, own));
            page.totals[up].text - page.totals[up].control_text <= MAX_WIDGET_BYTES
                && others.into_iter().all(|other| !page.roles[other].is_field() || page.roles[other] == Role::Listbox)
        };
        let widget = dom.ancestors(own).take(4).take_while(holds_no_other).last().unwrap_or(own);
        let texts = |root| {
            let shown = dom
                .subtree(root)
                .filter(|&node| page.totals[node].text > 0 && !dom.is_element(node) && !is_in_option(node));
            shown.map(|text| fold(&collapsed(dom.text(text))))
        };
        let wanted = fold(label);
        let options = || page.controls(ROOT).filter(|&node| is_item(node) && fold(&self.name(node)) == wanted);
        let typed = dom.subtree(own).find_map(|part| dom.filled(part, Key::Value)).unwrap_or_default();
        Some(Traces {
            value: state::value(page, own).unwrap_or_else(|| {
                if page.roles[own].is_field() { String::new() } else { page.visible_text(own, 200) }
            }),
            typed: typed.to_owned(),
            words: texts(widget).collect(),
            mentions: texts(ROOT).filter(|text| holds_words(text, &wanted)).count(),
            is_offered: options().next().is_some() && !dom.is(own, Key::AriaExpanded, "false"),
            is_selected: options().any(|option| {
                state::of(page, option).selected
                    || state::of(page, option).checked == Some(true)
                    || dom.is(option, Key::AriaChecked, "true")
            }),
        })
    }

    /// The one field with this role and name, which the page may have drawn in place of another.
    pub fn field_called(&self, role: &str, name: &str) -> Option<Address> {
        let mut fields =
            self.page.controls(ROOT).filter(|&node| self.role(node).name() == role && self.name(node) == name);
        fields.next().filter(|_| fields.next().is_none()).map(|field| self.page.dom.address(field))
    }

    /// An editor's text, and whether it draws only a part.
    pub fn editor_text(&self, editor: Address) -> Option<(String, bool)> {
        let node = self.page.dom.find(editor.0, editor.1)?;
        Some((editors::text_of(&self.page, node), editors::is_partial(&self.page, node)))
    }
}
