//! The tree with what the first passes found out about each node, and the questions that later ones ask of it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::drawn_editors::{self, DrawnEditor};
use super::roles::{self, Role};
use super::tables::RowSpans;
use super::visibility::{self, Visibility};
use super::{occlusion, pickers, typography};
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::{Display, Dom, Index};
use crate::reader::tree::facts::FrameTree;
use crate::text::words::{collapsed, generated_text, is_ornament, push_collapsed, trimmed};

/// How much a subtree shows.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// Bytes of visible text.
    pub text: u32,
    /// The part of that which is inside controls.
    pub control_text: u32,
    pub controls: u32,
}

pub struct Page {
    pub dom: Dom,
    pub visibility: Vec<Visibility>,
    pub roles: Vec<Role>,
    pub totals: Vec<Totals>,
    /// Each field's `label` elements.
    pub labels: FxHashMap<Index, Vec<Index>>,
    /// The label that a widget has from the hidden field that it stands for.
    pub lent_labels: FxHashMap<Index, Index>,
    /// From port to port.
    pub wires: Vec<(Index, Index)>,
    pub row_spans: RowSpans,
    /// By their surfaces.
    pub drawn_editors: FxHashMap<Index, DrawnEditor>,
    /// Whether a line runs through each node.
    pub struck: Vec<bool>,
    /// The fields whose values are never told. Until `secrecy` has judged them, that is all of them.
    pub secret_fields: Option<FxHashSet<Index>>,
    /// Whether each node is a control that a person could use.
    usable: Vec<bool>,
}

impl Page {
    pub fn new(tree: &FrameTree) -> Self {
        let mut dom = Dom::assemble(tree);
        super::counters::fill_in(&mut dom);
        let mut visibility = visibility::judge(&dom);
        occlusion::hide_covered(&dom, &mut visibility);
        typography::join_numbers(&mut dom, &visibility);
        let (row_spans, struck) = (RowSpans::find(&dom), typography::struck(&dom));
        let mut roles = roles::assign(&dom, &visibility);
        let drawn_editors = drawn_editors::find(&dom, &mut visibility, &mut roles);
        pickers::merge(&dom, &visibility, &mut roles);
        let mut labels = FxHashMap::<_, Vec<_>>::default();
        for label in dom.all().filter(|&node| dom.has(node, Key::Control)) {
            dom.references(label, Key::Control).for_each(|field| labels.entry(field).or_default().push(label));
        }
        let (totals, usable) = (vec![Totals::default(); dom.nodes.len()], vec![false; dom.nodes.len()]);
        let mut page = Self {
            wires: Vec::new(),
            lent_labels: pickers::lent_labels(&dom, &visibility, &roles, &labels),
            dom,
            visibility,
            roles,
            totals,
            labels,
            row_spans,
            drawn_editors,
            struck,
            secret_fields: None,
            usable,
        };
        page.weigh();
        page
    }

    fn weigh(&mut self) {
        // A link around a floated picture has no box of its own, and is seen through its content.
        let mut shows_content = vec![false; self.dom.nodes.len()];
        for node in self.dom.all().rev() {
            let (parent, visible) = (self.dom.parent(node), self.visibility[node]);
            if self.dom.tag(node) == Tag::Text {
                let length = if visible.seen { self.dom.text(node).trim_ascii().len() as u32 } else { 0 };
                self.totals[parent].text += length;
                self.totals[node].text = length;
                shows_content[parent] |= length > 0;
                continue;
            }
            if self.roles[node].is_control() && (visible.seen || shows_content[node] || self.works_unseen(node)) {
                self.usable[node] = true;
                self.totals[node].controls += 1;
                self.totals[node].control_text = self.totals[node].text;
            }
            shows_content[parent] |= shows_content[node] || visible.seen;
            let Totals { text, control_text, controls } = self.totals[node];
            let outer = &mut self.totals[parent];
            outer.text += text;
            outer.control_text += control_text;
            outer.controls += controls;
        }
    }

    /// Pages lay transparent native fields over their own drawings, and hide file inputs altogether.
    fn works_unseen(&self, node: Index) -> bool {
        let (visible, rect, role) = (self.visibility[node], self.dom.rect(node), self.roles[node]);
        let is_on_page = visible.rendered && visible.placed && rect.right() > 0.0;
        let is_overlay = is_on_page && rect.width > 4.0 && rect.height > 4.0;
        let (frame, handle) = self.dom.address(node);
        match self.dom.tag(node) {
            // The probe may come upon a hidden input twice, when a name needs the elements around it.
            Tag::Input if role == Role::File => self.dom.find(frame, handle) == Some(node),
            Tag::Area => visible.placed,
            Tag::Input if pickers::is_boxed_input(&self.dom, &self.visibility, &self.roles, node) => true,
            Tag::Input if is_overlay => {
                // A code is often typed into one transparent field over a row of boxes.
                let takes_code = self.dom.has(node, Key::Autocomplete) && self.dom.has(node, Key::Maxlength);
                role.is_checkable()
                    || matches!(role, Role::Slider | Role::Combobox)
                    || takes_code
                    || self.dom.is(node, Key::Autocomplete, "one-time-code")
                    || self.dom.is(node, Key::Type, "password")
            }
            // An input that grows with its text starts as narrow as its caret.
            Tag::Input => {
                is_on_page
                    && role.is_field()
                    && rect.width >= 1.0
                    && rect.height > 8.0
                    && !self.dom.has(node, Key::Opacity)
            }
            Tag::Select => is_overlay,
            _ => false,
        }
    }

    pub fn is_control(&self, node: Index) -> bool {
        self.usable[node]
    }

    pub fn is_editor(&self, node: Index) -> bool {
        roles::is_editable(&self.dom, node) || self.drawn_editors.contains_key(&node)
    }

    /// A row of a grid that opens, or that can be chosen and has no cells to click.
    pub fn is_choosable_row(&self, node: Index) -> bool {
        let dom = &self.dom;
        let is_chosen_whole = || {
            (dom.has(node, Key::AriaSelected) || dom.has(node, Key::Tabindex))
                && !dom.child_elements(node).any(|cell| self.is_control(cell))
        };
        self.roles[node] == Role::Row
            && self.totals[node].text > 0
            && (dom.has(node, Key::AriaExpanded) || is_chosen_whole())
    }

    /// The visible words of a control that holds others, without theirs.
    pub fn own_texts(&self, control: Index) -> Vec<Index> {
        let (mut texts, mut node) = (Vec::new(), control + 1);
        while node < self.dom.end(control) {
            texts.extend(self.is_shown_text(node).then_some(node));
            node = if self.is_control(node) { self.dom.end(node) } else { node + 1 };
        }
        texts
    }

    pub fn is_secret(&self, field: Index) -> bool {
        match &self.secret_fields {
            Some(fields) => fields.contains(&field),
            None => matches!(self.dom.tag(field), Tag::Input | Tag::Textarea) && self.roles[field].is_field(),
        }
    }

    /// Whether it is a link whose address says what it does.
    pub fn leads_to_a_page(&self, node: Index) -> bool {
        let href = self.dom.filled(node, Key::Href);
        self.roles[node] == Role::Link
            && href.is_some_and(|href| !["#", "#!"].contains(&href) && !href.starts_with("javascript:"))
    }

    /// Whether it starts and ends a line.
    pub fn is_block(&self, node: Index) -> bool {
        matches!(self.dom.nodes[node].display, Display::Block | Display::Cell)
    }

    pub fn controls(&self, root: Index) -> impl Iterator<Item = Index> {
        self.dom.subtree(root).filter(|&node| self.usable[node])
    }

    pub fn has_content(&self, node: Index) -> bool {
        self.totals[node].text > 0 || self.totals[node].controls > 0
    }

    /// The input that a label stands in for, or else the node itself.
    pub fn state_holder(&self, node: Index) -> Index {
        self.dom.references(node, Key::Control).next().filter(|_| self.roles[node].is_checkable()).unwrap_or(node)
    }

    /// Whether the words before and after an element's edge are apart.
    pub fn separates_words(&self, node: Index) -> bool {
        !matches!(self.dom.nodes[node].display, Display::Inline | Display::Contents) || self.dom.tag(node) == Tag::Br
    }

    /// Whether an inline element's words are apart from those of the element before it, with no white space between.
    pub fn stands_apart(&self, node: Index) -> bool {
        let dom = &self.dom;
        let (last, first) = (node.saturating_sub(1), node + 1);
        if dom.is_element(last)
            || dom.parent(last) == dom.parent(node)
            || first >= dom.end(node)
            || dom.is_element(first)
        {
            return false;
        }
        let (before, after) = (dom.text(last), dom.text(first));
        let gap = dom.rect(node).x - dom.rect(last).right();
        if after.is_empty() || after.starts_with(['^', '_']) {
            return false;
        }
        let starts_word = after.starts_with(|c: char| c.is_uppercase() || c.is_ascii_digit());
        gap > 2.0
            || (before.len() > 1 && before.ends_with(|c: char| c.is_lowercase() || c.is_ascii_digit()) && starts_word)
    }

    /// The words that CSS puts before or after an element, if they can be seen.
    pub fn generated(&self, node: Index, side: Key) -> Option<String> {
        let content = self.dom.fact(node, side).filter(|_| self.visibility[node].shows_generated)?;
        let text = generated_text(content, false);
        (!is_ornament(&text)).then_some(text)
    }

    /// The visible words in a subtree on one line. `max` roughly bounds their bytes, and the nodes looked at.
    pub fn visible_text(&self, root: Index, max: usize) -> String {
        self.text_on_one_line(root, max, false)
    }

    /// A text node that can be seen, and is not blank.
    pub fn is_shown_text(&self, node: Index) -> bool {
        self.totals[node].text > 0 && !self.dom.is_element(node)
    }

    pub fn words_in(&self, texts: &[Index]) -> String {
        collapsed(&texts.iter().map(|&text| self.dom.text(text)).collect::<Vec<_>>().join(" "))
    }

    /// All of [`Self::visible_text`], with what is struck through between `~~`.
    pub fn marked_text(&self, root: Index) -> String {
        self.text_on_one_line(root, usize::MAX, true)
    }

    fn text_on_one_line(&self, root: Index, max: usize, marks_struck: bool) -> String {
        let (mut text, mut is_striking) = (String::new(), false);
        let end_strike = |text: &mut String| text.insert_str(text.trim_end().len(), "~~");
        let mut open: Vec<Index> = Vec::new();
        let edge = |text: &mut String, element: Index, side: Key| {
            let gap = if self.separates_words(element) { " " } else { "" };
            let generated = self.generated(element, side).unwrap_or_default();
            if side == Key::Before { [gap, &generated] } else { [&generated, gap] }
                .into_iter()
                .for_each(|piece| push_collapsed(text, piece));
        };
        for node in self.dom.subtree(root).take(max.saturating_mul(8)) {
            while let Some(element) = open.pop_if(|element| self.dom.end(*element) <= node) {
                edge(&mut text, element, Key::After);
            }
            if text.len() > max {
                break;
            } else if self.dom.tag(node) != Tag::Text {
                push_collapsed(&mut text, if self.stands_apart(node) { " " } else { "" });
                edge(&mut text, node, Key::Before);
                open.push(node);
            } else if self.visibility[node].seen {
                let mut words = self.dom.text(node);
                if marks_struck && self.struck[node] != is_striking && self.totals[node].text > 0 {
                    is_striking = !is_striking;
                    if is_striking {
                        push_collapsed(&mut text, if words.starts_with(char::is_whitespace) { " ~~" } else { "~~" });
                        words = words.trim_start();
                    } else {
                        end_strike(&mut text);
                    }
                }
                push_collapsed(&mut text, &words[..words.floor_char_boundary(max.saturating_mul(4))]);
            }
        }
        open.into_iter().rev().for_each(|element| edge(&mut text, element, Key::After));
        if is_striking {
            end_strike(&mut text);
        }
        trimmed(text)
    }
}
