//! Finds what an element is about: the headings over it, and its row or else the words that lead up to it.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::phrases::{Kind, Phrase, Phrases, lasting_texts};
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::regions::structure::Structure;
use crate::reader::semantics::records::hash_of;
use crate::reader::semantics::roles::{Role, heading_level};
use crate::reader::tree::dom::{Index, ROOT};
use crate::text::words::without_numbers;

const MAX_RECORD_PHRASES: usize = 120;
/// How many phrases before it count, for a control that can commit and for a field.
const LEAD_UP: usize = 30;
const FIELD_LEAD_UP: usize = 6;
/// A dialog says what it is about in its first phrases.
const OPENING: usize = 3;
/// A toolbar acts on the title that is this close below it.
const MAX_TOOLBAR_GAP: f32 = 160.0;

pub type Run = Rc<[Rc<Phrase>]>;

#[derive(Clone)]
pub struct Context {
    pub title: Run,
    pub body: Run,
    /// The nodes of its row, if it has one.
    pub row: Option<Range<Index>>,
    /// The bodies of that row and of the rows like it.
    pub family: Option<Rc<Family>>,
}

/// How much of a row is looked at to tell it from the others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Detail {
    Words,
    /// With numbers and values. Without times, ticks and notices.
    Lasting,
}

#[derive(Default)]
pub struct Family {
    members: Vec<Run>,
    counts: OnceCell<FxHashMap<u64, u32>>,
}

pub fn digest(body: &[Rc<Phrase>], detail: Detail) -> u64 {
    let counts = |kind| kind == Kind::Text || kind == Kind::Label || (kind == Kind::Value && detail == Detail::Lasting);
    let texts = body.iter().zip(lasting_texts(body)).filter(|(phrase, text)| counts(phrase.kind) && !text.is_empty());
    let text = |(_, text): (_, String)| if detail == Detail::Words { without_numbers(&text) } else { text };
    texts.map(text).fold(hash_of(detail), |digest, text| hash_of((digest, text)))
}

impl Family {
    /// How many of the rows look like this one.
    pub fn count(&self, body: &[Rc<Phrase>], detail: Detail) -> u32 {
        let counts = self.counts.get_or_init(|| {
            let mut counts = FxHashMap::default();
            for member in &self.members {
                for detail in [Detail::Words, Detail::Lasting] {
                    *counts.entry(digest(member, detail)).or_default() += 1;
                }
            }
            counts
        });
        counts.get(&digest(body, detail)).copied().unwrap_or(0)
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }
}

impl Context {
    /// Whether that much of the row tells it from the others.
    pub fn stands_out_by(&self, detail: Detail) -> bool {
        self.family.as_ref().is_none_or(|family| family.count(&self.body, detail) <= 1)
    }
}

/// Draws the contexts of one look, and shares what they have in common.
pub struct Contexts<'a> {
    structure: &'a Structure,
    phrases: Phrases,
    /// From which node on each run of headings holds.
    titles: Vec<(Index, Run)>,
    rows: FxHashMap<Range<Index>, (Run, Rc<Family>)>,
    nothing: Run,
}

impl<'a> Contexts<'a> {
    pub fn of(structure: &'a Structure) -> Self {
        let phrases = Phrases::of(&structure.page, &structure.records);
        Self {
            structure,
            titles: titles(structure, &phrases),
            phrases,
            rows: FxHashMap::default(),
            nothing: Rc::new([]),
        }
    }

    pub fn none(&self) -> Context {
        Context { title: self.nothing.clone(), body: self.nothing.clone(), row: None, family: None }
    }

    /// `record` is the element that was its row before, which stays so when the others have gone.
    pub fn around(&mut self, node: Index, record: Option<Index>) -> Context {
        let (structure, dom) = (self.structure, &self.structure.page.dom);
        let row = record.map(|record| dom.subtree(record)).or_else(|| structure.row_of(node));
        let is_link = structure.page.leads_to_a_page(node);
        if is_link && structure.is_in_chrome(node) {
            return self.none();
        }
        let (body, family) = match &row {
            Some(row) => {
                let (body, family) = self.row(node, row);
                (body, Some(family))
            }
            None if is_link => (self.nothing.clone(), None),
            None => (self.lead_up(node), None),
        };
        Context { title: self.title(node, is_link), body, row, family }
    }

    fn title(&self, node: Index, is_link: bool) -> Run {
        let (page, dom) = (&self.structure.page, &self.structure.page.dom);
        let headings = &self.titles[self.titles.partition_point(|title| title.0 <= node) - 1].1;
        let enclosure = if is_link { ROOT } else { self.structure.enclosure(node) };
        let more = if enclosure != ROOT && self.structure.floats(enclosure) {
            let phrases = self.phrases.within(enclosure..node).iter();
            phrases.filter(|phrase| phrase.kind == Kind::Text && !phrase.is_listed).take(OPENING).cloned().collect()
        } else {
            let is_right_below = |&title: &Index| {
                let (own, below) = (dom.rect(node), dom.rect(dom.parent(title)));
                let gap = dom.rect(title).y - own.y;
                title > node && gap < MAX_TOOLBAR_GAP && own.x < below.right() && own.right() > below.x
            };
            let commits = page.roles[node] == Role::Button && enclosure == ROOT;
            let title = self.structure.layout.main.title.filter(|title| commits && is_right_below(title));
            title.map_or_default(|title| self.phrases.within(dom.subtree(title)).to_vec())
        };
        if more.is_empty() { headings.clone() } else { headings.iter().cloned().chain(more).collect() }
    }

    fn row(&mut self, node: Index, row: &Range<Index>) -> (Run, Rc<Family>) {
        if !self.rows.contains_key(row) {
            let mut rows = self.structure.rows_like(node, row);
            rows.extend((!rows.contains(row)).then(|| row.clone()));
            let members: Vec<Run> = rows.iter().map(|row| self.body_of(row)).collect();
            let family = Rc::new(Family { members: members.clone(), ..Family::default() });
            self.rows.extend(rows.into_iter().zip(members.into_iter().map(|body| (body, family.clone()))));
        }
        self.rows[row].clone()
    }

    /// Without the menus and sublists that unfold in a row while it stays what it is.
    fn body_of(&self, row: &Range<Index>) -> Run {
        let (page, dom) = (&self.structure.page, &self.structure.page.dom);
        let from_above = page.row_spans.reaching_into(row.start).iter();
        let mut body: Vec<_> =
            from_above.flat_map(|slot| self.phrases.within(dom.subtree(slot.cell))).cloned().collect();
        let mut rest = row.clone();
        while body.len() < MAX_RECORD_PHRASES && !rest.is_empty() {
            let unfolds = |&node: &Index| match page.roles[node] {
                Role::Menu | Role::Listbox => dom.tag(node) != Tag::Select && node != row.start,
                Role::Group | Role::List => page.totals[node].controls > 1 && page.roles[row.start] == Role::TreeItem,
                _ => false,
            };
            let inner = rest.clone().take(MAX_RECORD_PHRASES * 20).find(unfolds);
            let part = self.phrases.within(rest.start..inner.unwrap_or(rest.end));
            body.extend(part.iter().take(MAX_RECORD_PHRASES).cloned());
            rest.start = inner.map_or(rest.end, |inner| dom.end(inner));
        }
        body.into()
    }

    fn lead_up(&self, node: Index) -> Run {
        let (structure, page, dom) = (self.structure, &self.structure.page, &self.structure.page.dom);
        let (enclosure, is_field) = (structure.enclosure(node), page.roles[node].is_field());
        let belongs = |phrase: &&Rc<Phrase>| {
            let is_others = is_field && phrase.kind != Kind::Text && phrase.node != node;
            !phrase.text.is_empty() && !is_others && structure.enclosure(phrase.node) == enclosure
        };
        let reach = if is_field { FIELD_LEAD_UP } else { LEAD_UP };
        let mut run: Vec<_> =
            self.phrases.within(enclosure..node).iter().rev().take(reach * 3).filter(belongs).take(reach).collect();
        run.reverse();
        let is_beside =
            |phrase: &&Rc<Phrase>| phrase.node < dom.end(node) || dom.rect(phrase.node).is_level_with(dom.rect(node));
        let onward = self.phrases.within(node..dom.end(enclosure)).iter().take(FIELD_LEAD_UP).take_while(is_beside);
        // Its neighbours' labels say nothing about it.
        let onward = onward.filter(belongs).filter(|phrase| phrase.kind == Kind::Text || phrase.node < dom.end(node));
        run.into_iter().chain(onward).cloned().collect()
    }
}

/// A heading holds until one of its level or above, or the end of the section, card or dialog that it is in.
fn titles(structure: &Structure, phrases: &Phrases) -> Vec<(Index, Run)> {
    let (page, dom) = (&structure.page, &structure.page.dom);
    let mut titles: Vec<(Index, Run)> = vec![(ROOT, Rc::new([]))];
    // Each with its level, its section, and whether that hides the headings around it.
    let mut open: Vec<(Index, u8, Index)> = Vec::new();
    let mut enclosure = ROOT;
    for node in dom.all() {
        let count = open.len();
        open.retain(|&(.., section)| node < dom.end(section));
        let is_heading = page.roles[node] == Role::Heading && page.totals[node].text > 0;
        if is_heading {
            let ends_it = |&up: &Index| {
                let is_section =
                    matches!(dom.tag(up), Tag::Section | Tag::Fieldset | Tag::Html) || structure.records.is_record(up);
                is_section || (up == structure.enclosure(node) && page.roles[up] != Role::Banner)
            };
            let (level, section) =
                (heading_level(dom, node), dom.ancestors(node).take(40).find(ends_it).unwrap_or(ROOT));
            open.retain(|&(_, other, outer)| other < level || outer != section);
            open.push((node, level, section));
        }
        if is_heading || open.len() != count || structure.enclosure(node) != enclosure {
            enclosure = structure.enclosure(node);
            let holds_here = |&&(heading, ..): &&(Index, u8, Index)| {
                let is_page_wide = dom.tag(enclosure) == Tag::Html || dom.has(enclosure, Key::Plugin);
                enclosure == ROOT || is_page_wide || dom.contains(enclosure, heading)
            };
            let run = open
                .iter()
                .rev()
                .take(6)
                .rev()
                .filter(holds_here)
                .flat_map(|open| phrases.within(dom.subtree(open.0)).iter().take(8));
            titles.push((node, run.filter(|phrase| phrase.kind != Kind::State).cloned().collect()));
        }
    }
    titles
}
