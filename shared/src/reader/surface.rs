//! What screenshots and actions ask of a snapshot beyond one node: what lies in an area, what a list offers, and how
//! much has changed.

use super::changes::{Difference, Extent};
use super::dom::{Index, ROOT};
use super::geometry::Rect;
use super::phrases::Address;
use super::roles::Role;
use super::snapshot::{Element, Snapshot};
use super::vocabulary::Key;
use super::words::collapsed;
use super::{editors, state};
use crate::fold::{fold, holds_words};
use crate::ids::NodeId;
use crate::values::Traces;

impl Snapshot {
    /// Inside the viewport, clipping is known. Beyond it, what lies outside a scroll pane around it is not drawn.
    fn is_drawn_in(&self, node: Index, area: Rect) -> bool {
        let (page, rect) = (&self.page, self.page.dom.rect(node));
        let is_clipped_by = |outer: Index| super::layout::is_pane(page, outer) && !page.dom.rect(outer).overlaps(rect);
        let is_drawn = || match rect.overlaps(page.dom.rect(ROOT)) {
            true => page.sights[node].in_view,
            false => !page.dom.ancestors(node).any(is_clipped_by),
        };
        page.sights[node].seen && rect.overlaps(area) && is_drawn()
    }

    /// The controls that a picture of `area` shows, each cut to the area. Those behind a modal are left out.
    pub fn controls_in(&self, area: Rect) -> Vec<Element> {
        let page = &self.page;
        let element = |node: Index| {
            let part = page.dom.subtree(node).find(|&part| self.is_drawn_in(part, area))?;
            let Rect { x, y, width, height } = page.dom.rect(part).intersection(area);
            let [x, y, width, height] = [x, y, width, height].map(|length| length.round() as i32);
            let (role, name) = (page.roles[node].name().to_owned(), self.name(node).into_owned());
            Some(Element { node_id: self.id(node)?, role, name, x, y, width, height })
        };
        page.controls(self.layout.modal.unwrap_or(ROOT)).filter_map(element).collect()
    }

    pub fn controls_in_view(&self) -> Vec<Element> {
        self.controls_in(self.page.dom.rect(ROOT))
    }

    pub fn text_boxes_in(&self, area: Rect) -> Vec<Rect> {
        let dom = &self.page.dom;
        dom.all()
            .filter(|&node| !dom.is_element(node) && self.is_drawn_in(node, area))
            .map(|node| dom.rect(node))
            .collect()
    }

    /// The options that a list of the page's own making shows: those inside it, or else those of the nearest list.
    pub fn options_of(&self, list: Address) -> Vec<(NodeId, String)> {
        let (page, Some(own)) = (&self.page, self.page.dom.find(list.0, list.1)) else { return Vec::new() };
        let is_option = |node: &Index| page.roles[*node] == Role::Option;
        let from = page.dom.rect(own);
        let distance = |node: &Index| {
            let to = page.dom.rect(*node);
            ((to.x - from.right()).max(from.x - to.right()).max(0.0)
                + (to.y - from.bottom()).max(from.y - to.bottom()).max(0.0)) as u32
        };
        // A pop-up list is often appended to the body, but it is drawn against its field.
        let lists = page.dom.all().filter(|&node| page.roles[node] == Role::Listbox && page.sights[node].seen);
        let touching = lists.filter(|node| distance(node) <= MOST_POPUP_GAP).min_by_key(distance);
        let root = if page.controls(own).any(|node| is_option(&node)) { Some(own) } else { touching };
        let options = root.into_iter().flat_map(|root| page.controls(root)).filter(is_option);
        options.filter_map(|node| Some((self.id(node)?, self.name(node).into_owned()))).collect()
    }

    /// What the page shows of a choice from a list of its own making.
    pub fn traces_of_choice(&self, list: Address, label: &str) -> Option<Traces> {
        const MAX_WIDGET_BYTES: u32 = 400;
        let (page, dom) = (&self.page, &self.page.dom);
        let own = dom.find(list.0, list.1).filter(|&own| page.sights[own].rendered)?;
        let is_in_option = |node: Index| dom.ancestors(node).take(6).any(|up| page.roles[up] == Role::Option);
        let holds_no_other = |&up: &Index| {
            let others = page.controls(up).filter(|&other| !dom.contains(own, other) && !dom.contains(other, own));
            page.bulks[up].text - page.bulks[up].control_text <= MAX_WIDGET_BYTES
                && others.into_iter().all(|other| !page.roles[other].is_field() || page.roles[other] == Role::Listbox)
        };
        let widget = dom.ancestors(own).take(4).take_while(holds_no_other).last().unwrap_or(own);
        let texts = |root| {
            let shown = dom
                .subtree(root)
                .filter(|&node| page.bulks[node].text > 0 && !dom.is_element(node) && !is_in_option(node));
            shown.map(|text| fold(&collapsed(dom.text(text))))
        };
        let wanted = fold(label);
        let options =
            || page.controls(ROOT).filter(|&node| page.roles[node] == Role::Option && fold(&self.name(node)) == wanted);
        let typed = dom.subtree(own).find_map(|part| dom.filled(part, Key::Value)).unwrap_or_default();
        Some(Traces {
            value: state::value(page, own).unwrap_or_else(|| {
                if page.roles[own].is_field() { String::new() } else { page.visible_text(own, 200) }
            }),
            typed: typed.to_owned(),
            words: texts(widget).collect(),
            mentions: texts(ROOT).filter(|text| holds_words(text, &wanted)).count(),
            is_offered: options().next().is_some(),
            is_selected: options()
                .any(|option| state::of(page, option).selected || dom.is(option, Key::AriaChecked, "true")),
        })
    }

    /// The one field with this role and name, which the page may have drawn in place of another.
    pub fn field_called(&self, role: &str, name: &str) -> Option<Address> {
        let mut fields =
            self.page.controls(ROOT).filter(|&node| self.role(node).name() == role && self.name(node) == name);
        fields.next().filter(|_| fields.next().is_none()).map(|field| self.page.dom.address(field))
    }

    /// An editor's text, unless it draws only a part.
    pub fn editor_text(&self, editor: Address) -> Option<String> {
        let node = self.page.dom.find(editor.0, editor.1)?;
        (!editors::is_partial(&self.page, node)).then(|| editors::text_of(&self.page, node))
    }

    /// Focus and scroll position are no change.
    pub fn change_from(&self, before: &Self) -> Extent {
        Difference::between(before, self).extent()
    }
}

const MOST_POPUP_GAP: u32 = 24;
