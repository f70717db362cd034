//! Finds elements for a step in the latest look, and gives them ids.

use std::rc::Rc;

use super::identity::context::Contexts;
use super::memory::{ReadOptions, Reader};
use super::semantics::state;
use super::snapshot::Snapshot;
use super::targets::{Resolver, Selected, Wordings};
use super::text::writer::{self, Style};
use super::tree::dom::Index;
use super::tree::facts::Address;
use super::views::calendar::Calendar;
use crate::ids::NodeId;
use crate::probe::vocabulary::Key;
use crate::table::NextPage;
use crate::target::{Purpose, Target};
use crate::text::fold::{fold, holds_words};
use crate::text::tokens::clip_to_tokens;
use crate::text::words::collapsed;

const MOST_LISTED: usize = 8;
const POPUP_TOKENS: usize = 350;

pub enum Resolution {
    None,
    One(Found),
    Several(usize),
}

pub struct Found {
    pub id: NodeId,
    /// What an inexact target has hit, as an escaped line.
    pub inexact: Option<String>,
    /// Of words to highlight, how many times they come earlier in the element.
    pub occurrence: usize,
}

/// An option of a list of the page's own making.
pub struct Offer {
    pub id: NodeId,
    pub label: String,
    /// Its separate texts, such as a name and a description.
    pub parts: Vec<String>,
    pub is_chosen: bool,
    pub is_disabled: bool,
}

/// The targets that mean only the element with this id.
pub fn namings(snapshot: &Snapshot, id: NodeId, purpose: Purpose) -> Vec<Target> {
    let resolver = Resolver { structure: snapshot, wordings: &Wordings::of(snapshot), selected: &Selected::default() };
    snapshot.find(id).map_or_default(|node| resolver.namings(node, purpose))
}

impl Reader {
    fn ids_of(&mut self, snapshot: &Snapshot, nodes: impl IntoIterator<Item = Index>) -> Vec<NodeId> {
        let mut contexts = None;
        let identify = |node| {
            snapshot.id(node).unwrap_or_else(|| {
                self.ids.identify(snapshot, contexts.get_or_insert_with(|| Contexts::of(snapshot)), node)
            })
        };
        nodes.into_iter().map(identify).collect()
    }

    pub fn resolve(
        &mut self,
        snapshot: &Rc<Snapshot>,
        target: &Target,
        purpose: Purpose,
        selected: &Selected,
    ) -> Resolution {
        let resolver = Resolver { structure: snapshot, wordings: &self.wordings(snapshot), selected };
        let found = resolver.matches(target, purpose);
        let [node] = found.nodes[..] else {
            return if found.nodes.is_empty() { Resolution::None } else { Resolution::Several(found.nodes.len()) };
        };
        let earlier = |nth: u32| {
            resolver
                .matches(&Target { nth: None, ..target.clone() }, purpose)
                .nodes
                .iter()
                .take(nth as usize - 1)
                .filter(|&&other| other == node)
                .count()
        };
        let id = self.ids_of(snapshot, [node])[0];
        Resolution::One(Found {
            id,
            inexact: (!found.is_exact).then(|| snapshot.match_line(node)),
            occurrence: target.nth.map_or(0, earlier),
        })
    }

    /// Whether anything in a look, which may be an old one, fits a target.
    pub fn shows(&mut self, snapshot: &Rc<Snapshot>, target: &Target, purpose: Purpose, selected: &Selected) -> bool {
        !self.matches(snapshot, target, purpose, selected).is_empty()
    }

    pub(super) fn matches(
        &mut self,
        snapshot: &Rc<Snapshot>,
        target: &Target,
        purpose: Purpose,
        selected: &Selected,
    ) -> Vec<Index> {
        Resolver { structure: snapshot, wordings: &self.wordings(snapshot), selected }.matches(target, purpose).nodes
    }

    /// What a read's target, scope or region means, best first. `None` if it names nothing.
    pub fn subjects(&mut self, snapshot: &Rc<Snapshot>, options: &ReadOptions, purpose: Purpose) -> Option<Vec<Index>> {
        if let Some((target, selected)) = &options.target {
            return Some(self.matches(snapshot, target, purpose, selected));
        }
        let parts = || options.region.as_deref().map(|called| snapshot.parts_called(called));
        options.scope.map(|id| snapshot.find(id).into_iter().collect()).or_else(parts)
    }

    /// The control that leads to a table's next page. A pager may stand both above and below.
    pub fn next_page(
        &mut self,
        snapshot: &Rc<Snapshot>,
        target: &Target,
        selected: &Selected,
    ) -> Result<Option<NextPage>, usize> {
        let nodes = self.matches(snapshot, target, Purpose::Click, selected);
        let href = |&node: &Index| snapshot.page.dom.href(node).filter(|_| snapshot.page.leads_to_a_page(node));
        if nodes.len() > 1 && !nodes.iter().all(|node| href(node).is_some() && href(node) == href(&nodes[0])) {
            return Err(nodes.len());
        }
        Ok(nodes.first().map(|&node| NextPage {
            id: self.ids_of(snapshot, [node])[0],
            name: snapshot.name(node).into_owned(),
            is_disabled: state::of(&snapshot.page, node).disabled,
        }))
    }

    /// Escaped lines on a target that fits several elements or none: any open menu, then those or the near ones.
    pub fn explain(
        &mut self,
        snapshot: &Rc<Snapshot>,
        target: &Target,
        purpose: Purpose,
        selected: &Selected,
    ) -> Vec<String> {
        let resolver = Resolver { structure: snapshot, wordings: &self.wordings(snapshot), selected };
        let menu = snapshot.popups().iter().rev().find(|&&popup| !snapshot.page.roles[popup].is_dialog()).copied();
        let mut lines = Vec::new();
        lines.extend(menu.map(|menu| {
            let scene = writer::write(snapshot, menu, Style::Scene);
            format!("open: {}", clip_to_tokens(&scene.text.trim_end().replace('\n', " · "), POPUP_TOKENS))
        }));
        let (mut nodes, mut sign) = (resolver.matches(&Target { nth: None, ..target.clone() }, purpose).nodes, "match");
        if nodes.is_empty() {
            (nodes, sign) = (resolver.near(target, purpose), "near");
            nodes.retain(|&node| menu.is_none_or(|menu| !snapshot.page.dom.contains(menu, node)));
        }
        nodes.truncate(MOST_LISTED);
        self.ids_of(snapshot, nodes.iter().copied());
        lines.extend(nodes.into_iter().map(|node| format!("{sign}: {}", snapshot.match_line(node))));
        lines
    }

    /// `before` is the page before the list was opened.
    pub fn offers(&mut self, snapshot: &Snapshot, list: Address, before: Option<&Snapshot>) -> Vec<Offer> {
        let (page, dom) = (&snapshot.page, &snapshot.page.dom);
        let options = dom.find(list.0, list.1).map_or_default(|own| snapshot.options_of(own, before));
        let shown = snapshot.traces_of_choice(list, "").map(|traces| traces.words);
        let marked = options.iter().filter(|&&option| dom.is(option, Key::AriaSelected, "true")).count();
        let offer = |(node, id): (Index, NodeId)| {
            let (state, texts) = (state::of(page, node), dom.subtree(node).filter(|&text| page.is_shown_text(text)));
            let is_ticked_inside =
                page.controls(node).any(|inner| page.roles[inner].is_checkable() && state::is_checked(page, inner));
            let label = snapshot.name(node).into_owned();
            let is_one_of_many = dom.ancestors(node).take(6).any(|up| dom.is(up, Key::AriaMultiselectable, "true"));
            let is_in_popup =
                snapshot.popups().iter().any(|&popup| dom.contains(popup, node) && !page.roles[popup].is_dialog());
            // In a pop-up, `aria-selected` often marks only the item under the pointer, so the field's own words tell.
            let is_marked = match shown.as_ref().filter(|_| is_in_popup) {
                Some(words) if words.contains(&fold(&label)) => true,
                Some(words) => {
                    state.selected
                        && (marked > 1
                            || words
                                .iter()
                                .any(|words| words.contains(char::is_numeric) || holds_words(words, &fold(&label))))
                }
                None => state.selected,
            };
            let is_chosen = state.checked == Some(true) || is_ticked_inside || (is_marked && is_one_of_many);
            Offer {
                id,
                label,
                parts: texts.map(|text| collapsed(dom.text(text))).collect(),
                is_chosen,
                is_disabled: state.disabled,
            }
        };
        options.iter().copied().zip(self.ids_of(snapshot, options.iter().copied())).map(offer).collect()
    }

    pub fn calendar(&mut self, snapshot: &Snapshot, before: &Snapshot) -> Option<Calendar<NodeId>> {
        let Calendar { days, heading, language, back, forward } = snapshot.calendar(before)?;
        let [back, forward] = [back, forward].map(|arrow| snapshot.id(arrow?));
        Some(Calendar { days: self.ids_of(snapshot, days), heading, language, back, forward })
    }
}

impl Snapshot {
    pub fn id_at(&self, (frame, handle): Address) -> Option<NodeId> {
        self.id(self.page.dom.find(frame, handle)?)
    }

    pub fn line_of(&self, id: NodeId) -> Option<String> {
        self.find(id).map(|node| self.match_line(node))
    }

    /// What the element that had this id in `before` shows now.
    pub fn line_in_place_of(&self, before: &Self, id: NodeId) -> Option<String> {
        self.line_of(self.id_in_place_of(before, id)?)
    }

    pub(super) fn id_in_place_of(&self, before: &Self, id: NodeId) -> Option<NodeId> {
        self.id_at(before.page.dom.address(before.find(id)?))
    }

    pub fn has(&self, id: NodeId) -> bool {
        self.find(id).is_some()
    }

    /// Whether no modal lies over it.
    pub fn is_in_front(&self, id: NodeId) -> bool {
        self.find(id).is_some_and(|node| self.layout.modal.is_none_or(|modal| self.page.dom.contains(modal, node)))
    }

    pub fn has_new_popup(&self, before: &Self) -> bool {
        self.popups().iter().any(|&popup| self.was_not_in(before, popup))
    }

    pub fn filter_field(&self, list: Address, before: &Self) -> Option<NodeId> {
        self.id(self.filter_of(self.page.dom.find(list.0, list.1)?, before)?)
    }

    pub fn code_boxes(&self, first: NodeId) -> Vec<Address> {
        self.find(first)
            .into_iter()
            .flat_map(|first| self.boxes_from(first))
            .map(|node| self.page.dom.address(node))
            .collect()
    }

    /// What an element shows, with the values of the fields in it.
    pub fn words_at(&self, (frame, handle): Address) -> Option<String> {
        self.page.dom.find(frame, handle).map(|node| self.words_of(self.page.dom.subtree(node), 2000))
    }
}
