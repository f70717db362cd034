//! Cuts all that a page shows into phrases, from which each element's context is drawn.

use std::ops::Range;
use std::rc::Rc;

use super::ticking;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::semantics::page::Page;
use crate::reader::semantics::records::Records;
use crate::reader::semantics::roles::Role;
use crate::reader::semantics::state;
use crate::reader::tree::dom::{Index, ROOT};
use crate::reader::tree::facts::Address;
use crate::text::words::collapsed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Text,
    /// A control's own words or href. They may come and go with the pointer.
    Label,
    /// What a field holds.
    Value,
    /// The words of a status line or a tooltip.
    Notice,
    /// A tick, or the text of a `time` that states its moment.
    State,
}

#[derive(Debug)]
pub struct Phrase {
    pub text: String,
    pub kind: Kind,
    /// Its place in the look that it is from.
    pub node: Index,
    /// The control that it belongs to.
    pub owner: Option<Address>,
    /// It goes on the line of the phrase before.
    pub runs_on: bool,
    /// It is in one of many rows, which are about themselves.
    pub is_listed: bool,
}

/// What an element hands down to its content.
#[derive(Clone, Copy)]
struct Setting {
    kind: Kind,
    owner: Index,
    is_listed: bool,
}

/// In the order of their nodes.
pub struct Phrases(Vec<Rc<Phrase>>);

impl Phrases {
    pub fn of(page: &Page, records: &Records) -> Self {
        let dom = &page.dom;
        let mut settings = vec![Setting { kind: Kind::Text, owner: ROOT, is_listed: false }; dom.nodes.len()];
        let mut phrases: Vec<Rc<Phrase>> = Vec::new();
        let (mut node, mut line_end, mut runs_on) = (ROOT + 1, 0, false);
        while node < dom.nodes.len() {
            let setting = setting_of(page, records, node, settings[dom.parent(node)]);
            settings[node] = setting;
            let is_block = dom.is_element(node) && page.is_block(node);
            runs_on &= !is_block && node < line_end;
            line_end = if is_block {
                dom.end(node)
            } else if node < line_end {
                line_end
            } else {
                usize::MAX
            };
            let mut push = |text: String, kind: Kind, runs_on: bool| {
                let owner = (setting.owner != ROOT).then(|| dom.address(setting.owner));
                phrases.push(Rc::new(Phrase { text, kind, node, owner, runs_on, is_listed: setting.is_listed }));
            };
            let role = page.roles[node];
            let mut next = node + 1;
            if !dom.is_element(node) {
                // Frameworks cut one sentence into several text nodes.
                let is_sibling_text = |&other: &Index| !dom.is_element(other) && dom.parent(other) == dom.parent(node);
                next = (node..dom.nodes.len()).take_while(is_sibling_text).last().unwrap_or(node) + 1;
                if (node..next).any(|text| page.totals[text].text > 0) {
                    let text = match next - node {
                        1 => collapsed(dom.text(node)),
                        _ => collapsed(&(node..next).map(|text| dom.text(text)).collect::<String>()),
                    };
                    push(text, setting.kind, std::mem::replace(&mut runs_on, true));
                }
            } else if page.is_control(node)
                && role.is_field()
                && (role != Role::Listbox || dom.tag(node) == Tag::Select)
            {
                push(state::held(page, node).unwrap_or_default(), Kind::Value, false);
                next = dom.end(node);
            } else if page.visibility[node].seen {
                for (text, kind) in own_phrases(page, node, setting) {
                    push(text, kind, false);
                }
            }
            node = next;
        }
        Self(phrases)
    }

    /// The positions of the phrases of those nodes.
    pub fn positions(&self, nodes: Range<Index>) -> Range<usize> {
        let position = |node| self.0.partition_point(|phrase| phrase.node < node);
        position(nodes.start)..position(nodes.end)
    }

    pub fn at(&self, positions: Range<usize>) -> &[Rc<Phrase>] {
        &self.0[positions]
    }

    pub fn within(&self, nodes: Range<Index>) -> &[Rc<Phrase>] {
        self.at(self.positions(nodes))
    }
}

fn setting_of(page: &Page, records: &Records, node: Index, outer: Setting) -> Setting {
    let (dom, role) = (&page.dom, page.roles[node]);
    if !dom.is_element(node) {
        return outer;
    }
    let is_notice = matches!(role, Role::Alert | Role::Status | Role::Tooltip | Role::Log)
        || dom.fact(node, Key::AriaLive).is_some_and(|live| live != "off" && page.totals[node].controls == 0);
    let runs =
        matches!(role, Role::Timer | Role::Marquee | Role::Progressbar) || dom.filled(node, Key::Datetime).is_some();
    // A row that takes clicks is still a row, and its words are no label.
    let is_labelled = page.is_control(node) && page.totals[node].controls == 1;
    Setting {
        kind: match outer.kind {
            _ if runs => Kind::State,
            Kind::Text if is_notice => Kind::Notice,
            Kind::Text if is_labelled => Kind::Label,
            kind => kind,
        },
        owner: if is_labelled || (page.is_control(node) && role.is_field()) { node } else { outer.owner },
        is_listed: outer.is_listed || records.is_listed(page, node),
    }
}

/// What an element shows beside its text.
fn own_phrases(page: &Page, node: Index, setting: Setting) -> impl Iterator<Item = (String, Kind)> {
    let (dom, role) = (&page.dom, page.roles[node]);
    let is_wordless = page.is_control(node) && page.totals[node].text == 0;
    let named_by = |key| dom.filled(node, key).filter(|_| is_wordless || (key == Key::Alt));
    let value = dom.filled(node, Key::Value).filter(|_| role == Role::Button);
    let name = [Key::Alt, Key::AriaLabel].into_iter().find_map(named_by).or(value);
    let stated =
        [name, dom.filled(node, Key::Href)].into_iter().flatten().map(move |text| (text.to_owned(), setting.kind));
    let generated = [Key::Before, Key::After].into_iter().filter_map(move |side| page.generated(node, side));
    let moment = dom.filled(node, Key::Datetime).map(|moment| (moment.to_owned(), Kind::Text));
    let tick = (role.is_checkable() && state::is_checked(page, node)).then(|| ("checked".to_owned(), Kind::State));
    stated.chain(generated.map(move |text| (text, setting.kind))).chain(moment).chain(tick)
}

/// Each phrase's text less its relative times, which may run over several phrases of a line.
pub fn lasting_texts(phrases: &[Rc<Phrase>]) -> Vec<String> {
    let mut texts = Vec::with_capacity(phrases.len());
    for run in phrases.chunk_by(|_, next| next.runs_on) {
        let line = run.iter().map(|phrase| phrase.text.as_str()).collect::<Vec<_>>().join(" ");
        let times = if run[0].kind == Kind::Value { Vec::new() } else { ticking::relative_times(&line) };
        let mut start = 0;
        for phrase in run {
            let end = start + phrase.text.len();
            let own = times.iter().filter(|time| time.start < end && time.end > start);
            let own = own.map(|time| time.start.max(start) - start..time.end.min(end) - start);
            texts.push(collapsed(&ticking::around(&phrase.text, own).concat()));
            start = end + 1;
        }
    }
    texts
}
