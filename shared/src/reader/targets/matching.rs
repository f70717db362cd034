//! Ranks what a target could mean. Nothing is fuzzy: words fit exactly, or as whole words, or not at all.

use rustc_hash::FxHashMap;

use super::wordings::{Fit, Origin, Wordings, plain};
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::regions::structure::Structure;
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::{Index, ROOT};
use crate::reader::tree::facts::Address;
use crate::target::{Purpose, Target, What};
use crate::text::words::collapsed;

/// What the probes found for each selector.
pub type Selected = FxHashMap<String, Vec<Address>>;

/// The best matches, in the order of the page.
#[derive(Default)]
pub struct Matches {
    pub nodes: Vec<Index>,
    pub is_exact: bool,
}

/// The lower the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_behind_modal: bool,
    fit: Fit,
    is_under_popup: bool,
    suitability: u8,
    origin: Origin,
}

pub(crate) struct Resolver<'a> {
    pub structure: &'a Structure,
    pub wordings: &'a Wordings,
    pub selected: &'a Selected,
}

impl Resolver<'_> {
    pub fn matches(&self, target: &Target, purpose: Purpose) -> Matches {
        let mut ranked = self.within(target, self.candidates(target, purpose));
        if ranked.is_empty() && target.role.is_some() && matches!(target.what, What::Words(_)) {
            // A wrong role alone does not miss a unique, exact control.
            let any = self.matches(&Target { role: None, nth: None, ..target.clone() }, purpose);
            let is_it = any.is_exact
                && target.nth.is_none()
                && matches!(any.nodes[..], [only] if self.structure.page.is_control(only) || purpose == Purpose::Click);
            return if is_it { any } else { Matches::default() };
        }
        let Some(best) = ranked.iter().map(|(_, rank)| *rank).min() else { return Matches::default() };
        // A read shows every match; a step that acts takes the likeliest.
        let is_shown = matches!(purpose, Purpose::Wait);
        ranked.retain(|(_, rank)| *rank == best || is_shown);
        let mut nodes = self.innermost(ranked.into_iter().map(|(node, _)| node).collect(), target);
        if purpose == Purpose::Highlight {
            nodes =
                nodes.into_iter().flat_map(|node| std::iter::repeat_n(node, self.occurrences(node, target))).collect();
        }
        match target.nth {
            Some(nth) => nodes = nodes.get(nth as usize - 1).copied().into_iter().collect(),
            None if purpose == Purpose::Click && self.lead_to_one_place(&nodes) => nodes.truncate(1),
            None => {}
        }
        Matches { nodes, is_exact: best.fit <= Fit::Part || purpose == Purpose::Highlight }
    }

    /// Each with its best rank, in the order of the page.
    fn candidates(&self, target: &Target, purpose: Purpose) -> Vec<(Index, Rank)> {
        let (structure, page, dom) = (self.structure, &self.structure.page, &self.structure.page.dom);
        let is_shown = |&node: &Index| page.is_control(node) || page.has_content(node) || page.visibility[node].seen;
        let exactly = |node| (node, Fit::Exact, Origin::Shown);
        let mut found: Vec<(Index, Fit, Origin)> = match &target.what {
            What::Id(id) => structure.find(*id).map(exactly).into_iter().collect(),
            What::Any => dom.all().filter(|&node| dom.is_element(node)).filter(is_shown).map(exactly).collect(),
            What::Css(selector) => {
                let nodes = self
                    .selected
                    .get(selector)
                    .into_iter()
                    .flatten()
                    .filter_map(|&(frame, handle)| dom.find(frame, handle));
                let shown = nodes.map(|node| structure.surface_of(node)).filter(is_shown);
                shown.flat_map(|node| structure.fields_meant_by(node, purpose)).map(exactly).collect()
            }
            What::Words(_) if purpose == Purpose::Highlight => self.holding_words(target).map(exactly).collect(),
            What::Words(words) => self.called(&plain(words), purpose, target.role.is_some()),
        };
        if let Some(role) = &target.role {
            let has_role = structure.role_test(role);
            // A row, a heading or a dialog is called by words inside it.
            let holder =
                |node| dom.lineage(node).take(if target.what == What::Any { 1 } else { 12 }).find(|&up| has_role(up));
            found = found.into_iter().filter_map(|(node, fit, origin)| Some((holder(node)?, fit, origin))).collect();
        }
        let is_named = matches!(target.what, What::Words(_));
        let rank = |(node, fit, origin)| {
            let suitability = structure.suitability(node, purpose).or((!is_named).then_some(9))?;
            let is_behind_modal = structure.layout.modal.is_some_and(|modal| !dom.contains(modal, node));
            let popup = structure.popups().iter().rev().find(|&&popup| dom.contains(popup, node));
            let is_in_list =
                popup.is_some_and(|&popup| !page.roles[popup].is_dialog() || structure.layout.modal.is_none());
            Some((
                node,
                Rank {
                    is_behind_modal: is_behind_modal && popup.is_none(),
                    fit,
                    is_under_popup: !is_in_list,
                    suitability,
                    origin,
                },
            ))
        };
        let mut ranked: Vec<_> = found.into_iter().filter_map(rank).collect();
        ranked.sort_unstable();
        ranked.dedup_by_key(|(node, _)| *node);
        ranked
    }

    fn called(&self, wanted: &str, purpose: Purpose, has_role: bool) -> Vec<(Index, Fit, Origin)> {
        let (structure, page, dom) = (self.structure, &self.structure.page, &self.structure.page.dom);
        let mut found = Vec::new();
        for wording in &self.wordings.0 {
            let Some(fit) = wording.fit(wanted).filter(|fit| *fit < Fit::Substring || purpose == Purpose::Wait) else {
                continue;
            };
            let (node, origin) = (wording.node, wording.origin);
            let is_in_control = || {
                dom.ancestors(node).take(8).find(|&up| page.is_control(up)).is_some_and(|control| {
                    page.totals[control].controls == 1 && page.totals[control].text <= 200 && !page.is_editor(control)
                })
            };
            match (purpose, origin) {
                (Purpose::Wait, Origin::Holder) if fit > Fit::Part && !has_role => {}
                (Purpose::Wait, Origin::Hidden) if fit == Fit::Substring && !has_role => {}
                (Purpose::Fill | Purpose::Select | Purpose::Check | Purpose::Upload, Origin::Text | Origin::Holder) => {
                    let suits = |field| {
                        structure
                            .suitability(field, purpose)
                            .is_some_and(|rank| rank <= u8::from(purpose != Purpose::Upload))
                    };
                    let is_label = page.totals[node].text <= 80
                        && origin == Origin::Text
                        && (fit == Fit::Exact || page.totals[node].controls == 0);
                    let fields = if origin == Origin::Holder {
                        page.controls(node).filter(|&field| suits(field)).collect()
                    } else if is_label || purpose == Purpose::Check {
                        structure.field_after(node, suits)
                    } else {
                        Vec::new()
                    };
                    found.extend(fields.into_iter().chain([node]).map(|field| (field, fit, origin)));
                }
                // What a field holds is no name to set it by, unless it is all that a picker shows.
                (Purpose::Fill | Purpose::Select, Origin::Value) if fit > Fit::Part => {}
                // A search field repeats the words that its results are meant by.
                (Purpose::Click, Origin::Value) if dom.tag(node) == Tag::Input && fit <= Fit::Part => {
                    found.push((node, Fit::Words, origin));
                }
                (Purpose::Click, Origin::Value) if fit > Fit::Part && page.is_editor(node) => {}
                // A guess at a button's words must not set a box whose unseen name merely holds them.
                (Purpose::Click, Origin::Hidden) if fit > Fit::Part && !has_role && page.roles[node].is_checkable() => {
                }
                (Purpose::Click | Purpose::See, Origin::Text) if is_in_control() => {}
                _ => found.push((node, fit, origin)),
            }
        }
        found
    }

    /// The words that an element shows or a field holds, as they are written.
    fn written(&self, node: Index) -> String {
        let page = &self.structure.page;
        match page.dom.tag(node) {
            Tag::Input | Tag::Textarea if page.is_control(node) && !page.is_secret(node) => {
                page.dom.fact(node, Key::Value).unwrap_or_default().to_owned()
            }
            _ => collapsed(
                &page
                    .dom
                    .subtree(node)
                    .filter(|&text| page.visibility[text].seen || page.dom.text(text).trim().is_empty())
                    .map(|text| page.dom.text(text))
                    .collect::<String>(),
            ),
        }
    }

    fn occurrences(&self, node: Index, target: &Target) -> usize {
        if let What::Words(words) = &target.what { self.written(node).matches(&collapsed(words)).count() } else { 0 }
    }

    /// The fields and the blocks of text that hold a target's words.
    fn holding_words(&self, target: &Target) -> impl Iterator<Item = Index> {
        let (page, dom) = (&self.structure.page, &self.structure.page.dom);
        let texts = dom.all().filter(|&node| page.is_shown_text(node));
        let mut blocks: Vec<Index> = texts
            .filter_map(|text| dom.ancestors(text).find(|&up| page.is_block(up)))
            .chain(page.controls(ROOT).filter(|&node| dom.has(node, Key::Value)))
            .collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks.retain(|&node| self.occurrences(node, target) > 0);
        // Text that can be changed comes before the same words elsewhere.
        let is_editable = |node: Index| dom.has(node, Key::Value) || dom.lineage(node).any(|up| page.is_editor(up));
        let any_is = target.within.is_none() && blocks.iter().any(|&node| is_editable(node));
        blocks.into_iter().filter(move |&node| !any_is || is_editable(node))
    }

    fn within(&self, target: &Target, mut ranked: Vec<(Index, Rank)>) -> Vec<(Index, Rank)> {
        let Some(outer) = target.within.as_deref().filter(|_| !ranked.is_empty()) else { return ranked };
        let structure = self.structure;
        let anchors = self.within(outer, self.candidates(outer, Purpose::See));
        let is_element = !matches!(outer.what, What::Words(_))
            || outer
                .role
                .as_deref()
                .is_some_and(|role| ["dialog", "row", "form", "menu", "table", "frame"].contains(&role));
        // The best fit of the inner words is sought first, so that a near miss close by does not hide it.
        let nodes_by_fit = [Fit::Part, Fit::Substring]
            .map(|fit| ranked.iter().filter(|(_, rank)| rank.fit <= fit).map(|(node, _)| *node).collect::<Vec<_>>());
        for fits in [Fit::Exact..=Fit::Part, Fit::Words..=Fit::Words] {
            let mut anchors = self.innermost(
                anchors.iter().filter(|(_, rank)| fits.contains(&rank.fit)).map(|(node, _)| *node).collect(),
                outer,
            );
            if let Some(nth) = outer.nth {
                anchors = anchors.get(nth as usize - 1).copied().into_iter().collect();
            }
            let holds_others = |anchor| {
                is_element && structure.page.dom.end(anchor) > anchor + 3 && !structure.page.is_control(anchor)
            };
            let near = |&anchor: &Index| {
                nodes_by_fit
                    .iter()
                    .map(|nodes| structure.those_in(anchor, nodes, holds_others(anchor)))
                    .find(|found| !found.is_empty())
            };
            // Words in a row say which row is meant, though a search field or a title may repeat them.
            let is_in_row = |&anchor: &Index| {
                !structure.page.roles[anchor].is_field()
                    && structure.listed_record(anchor).is_some_and(|record| {
                        structure.records.is_listed(&structure.page, record)
                            || structure.page.roles[record] == Role::Row
                    })
            };
            let mut found: Vec<Index> = anchors.iter().filter_map(near).flatten().collect();
            found.sort_unstable();
            // A row that is named exactly, and lacks the control, does not pass it on to a row of a longer name.
            if !found.is_empty() || anchors.iter().any(is_in_row) {
                ranked.retain(|(node, _)| found.binary_search(node).is_ok());
                return ranked;
            }
        }
        Vec::new()
    }

    /// Of matches that lie in one another, words mean the inner one. The nodes are in the order of the page.
    fn innermost(&self, nodes: Vec<Index>, target: &Target) -> Vec<Index> {
        let holds_next = |at: usize| {
            matches!(target.what, What::Words(_))
                && nodes.get(at + 1).is_some_and(|&next| self.structure.page.dom.contains(nodes[at], next))
        };
        (0..nodes.len()).filter(|&at| !holds_next(at)).map(|at| nodes[at]).collect()
    }

    /// Links with one address, or copies of a tab, as a header that sticks may hold.
    fn lead_to_one_place(&self, nodes: &[Index]) -> bool {
        let page = &self.structure.page;
        let address = |node: Index| match page.roles[node] {
            _ if page.dom.has(node, Key::OnClick) => None,
            Role::Tab => page
                .dom
                .filled(node, Key::AriaControls)
                .map(|panel| format!("{:?} {panel} {}", page.dom.frame(node).key, self.structure.name(node))),
            _ => page.dom.href(node).filter(|_| page.leads_to_a_page(node)),
        };
        nodes
            .first()
            .and_then(|&first| address(first))
            .is_some_and(|first| nodes.iter().all(|&node| address(node).as_ref() == Some(&first)))
    }
}

impl Structure {
    /// What a person sees of a field: its label for a hidden checkbox, and its surface for an editor's hidden field.
    fn surface_of(&self, node: Index) -> Index {
        let page = &self.page;
        let label = page
            .labels
            .get(&node)
            .into_iter()
            .flatten()
            .find(|&&label| page.state_holder(label) == node && page.is_control(label));
        label
            .or(page.drawn_editors.iter().find(|(_, editor)| editor.keyboard == node).map(|(surface, _)| surface))
            .copied()
            .unwrap_or(node)
    }
}
