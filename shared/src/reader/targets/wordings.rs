//! Every way in which a page's elements can be called.

use crate::probe::vocabulary::{Key, Tag};
use crate::reader::regions::structure::Structure;
use crate::reader::semantics::names::{Source, accessible_name};
use crate::reader::semantics::roles::Role;
use crate::reader::semantics::state;
use crate::reader::tree::dom::Index;
use crate::text::fold::{fold, holds_words};
use crate::text::words::collapsed;

const MAX_TEXT_BYTES: u32 = 600;

/// Where words come from. An earlier one is what a person would sooner mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// A control's visible words, its label or its placeholder.
    Shown,
    /// A control's name, tooltip or icon.
    Hidden,
    Text,
    /// What a field holds.
    Value,
    /// A region's, a group's or a picture's name.
    Holder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    /// All of one part: the words beside a badge, or before a shortcut in brackets.
    Part,
    Words,
    Substring,
}

pub struct Wording {
    pub node: Index,
    pub origin: Origin,
    pub is_part: bool,
    pub plain: String,
}

pub struct Wordings(pub Vec<Wording>);

/// Text as targets are compared with it.
pub fn plain(text: &str) -> String {
    let folded = fold(&collapsed(text));
    let bare =
        folded.trim_end_matches([':', '*', ' ']).trim_end_matches("...").trim_start_matches(['*', ' ']).trim_end();
    if bare.is_empty() { folded } else { bare.to_owned() }
}

impl Wording {
    pub fn fit(&self, wanted: &str) -> Option<Fit> {
        match () {
            _ if self.plain == wanted => Some(if self.is_part { Fit::Part } else { Fit::Exact }),
            _ if self.is_part || !self.plain.contains(wanted) => None,
            _ => Some(if holds_words(&self.plain, wanted) { Fit::Words } else { Fit::Substring }),
        }
    }
}

impl Wordings {
    pub fn of(structure: &Structure) -> Self {
        let (page, dom) = (&structure.page, &structure.page.dom);
        let mut all = Self(Vec::new());
        for node in dom.all().filter(|&node| dom.is_element(node)) {
            let total = page.totals[node].text;
            if page.is_control(node) {
                all.add_control(structure, node);
            } else if total > 0 {
                let is_wrapper = dom.child_elements(node).any(|child| page.totals[child].text == total);
                let has_own_words = || dom.children(node).any(|child| page.is_shown_text(child));
                if !is_wrapper && (total <= MAX_TEXT_BYTES || has_own_words()) {
                    all.add(node, Origin::Text, &page.visible_text(node, 8 * MAX_TEXT_BYTES as usize), false);
                }
            }
            let is_named =
                [Key::AriaLabel, Key::LabelledBy, Key::Title, Key::Alt].into_iter().any(|key| dom.has(node, key))
                    || matches!(dom.tag(node), Tag::Fieldset | Tag::Table);
            if is_named && !page.is_control(node) && page.visibility[node].seen {
                all.add(node, Origin::Holder, &accessible_name(page, node), false);
            }
        }
        all
    }

    fn add(&mut self, node: Index, origin: Origin, words: &str, is_part: bool) {
        let plain = plain(words);
        let is_known = self
            .0
            .iter()
            .rev()
            .take_while(|known| known.node == node)
            .any(|known| known.plain == plain && known.origin <= origin);
        if plain.is_empty() || is_known {
            return;
        }
        let before_bracket = plain
            .strip_suffix([')', ']'])
            .and_then(|rest| rest.rsplit_once(['(', '[']))
            .map(|(words, _)| words.to_owned());
        self.0.push(Wording { node, origin, is_part, plain });
        before_bracket.into_iter().for_each(|words| self.add(node, origin, &words, true));
    }

    fn add_control(&mut self, structure: &Structure, node: Index) {
        let (page, dom, role) = (&structure.page, &structure.page.dom, structure.page.roles[node]);
        let holds_value =
            role.is_field() && (role != Role::Combobox || dom.tag(node) == Tag::Select || page.is_editor(node));
        let own = if holds_value { Vec::new() } else { page.own_texts(node) };
        let origin = if role.is_field() { Origin::Value } else { Origin::Shown };
        if !own.is_empty() && page.totals[node].text <= MAX_TEXT_BYTES {
            let whole = if page.totals[node].controls > 1 {
                page.words_in(&own)
            } else {
                page.visible_text(node, MAX_TEXT_BYTES as usize)
            };
            self.add(node, origin, &whole, false);
        }
        own.iter().take(20).for_each(|&text| self.add(node, origin, dom.text(text), true));
        let lenders = page
            .labels
            .get(&page.state_holder(node))
            .into_iter()
            .flatten()
            .copied()
            .chain(page.lent_labels.get(&node).copied())
            .chain(dom.references(node, Key::LabelledBy));
        for label in lenders.filter(|&label| label != node) {
            let texts: Vec<_> = page.own_texts(label);
            // Words that a link lends are the link's first.
            let origin = if page.leads_to_a_page(label) { Origin::Hidden } else { Origin::Shown };
            self.add(node, origin, &page.words_in(&texts), false);
            texts.first().into_iter().for_each(|&text| self.add(node, origin, dom.text(text), true));
        }
        let drawn =
            [Key::Placeholder, Key::AriaPlaceholder].into_iter().chain((role == Role::Button).then_some(Key::Value));
        drawn.filter_map(|key| dom.filled(node, key)).for_each(|words| self.add(node, Origin::Shown, words, false));
        let is_beside = structure.name_source(node) == Source::Beside;
        if page.totals[node].controls <= 1 || role.is_field() || dom.has(node, Key::AriaLabel) {
            self.add(node, if is_beside { Origin::Shown } else { Origin::Hidden }, &structure.name(node), false);
        }
        dom.filled(node, Key::Title).into_iter().for_each(|title| self.add(node, Origin::Hidden, title, false));
        if role.is_field() && !page.is_secret(node) {
            state::value(page, node).into_iter().for_each(|value| self.add(node, Origin::Value, &value, false));
        }
    }
}
