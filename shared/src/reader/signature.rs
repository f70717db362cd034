//! Sums up what a record says, so that two looks at it can tell whether it is still the same record.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::dom::Index;
use super::page::Page;
use super::records::{Records, hash_of};
use super::roles::Role;
use super::vocabulary::{Key, Tag};
use super::volatility::{self, Volatility};

/// A record is known by this many of its first texts. Twice as many are read, since additions push them down.
const KNOWN_TEXTS: usize = 40;
const MAX_NODES: usize = 600;
const MAX_TEXT_BYTES: usize = 400;

/// One text's words as a hash for each [`Volatility`] that is let in; 0 where none is left.
type Entry = [u64; 3];

#[derive(Debug)]
pub struct Signature {
    entries: Rc<[Entry]>,
    /// The most volatile kind of word that is needed to tell the record from its siblings.
    needs: Volatility,
}

impl Signature {
    /// Whether `later` says all that this says, in order.
    pub fn is_within(&self, later: &Self) -> bool {
        let level = self.needs.max(later.needs) as usize;
        let mut rest = later.entries.iter().map(|entry| entry[level]);
        let mut known = self.entries.iter().take(KNOWN_TEXTS).map(|entry| entry[level]).filter(|&hash| hash != 0);
        known.all(|hash| rest.any(|other| other == hash))
    }
}

/// Makes the signatures of one page, each once.
pub struct Signer<'a> {
    page: &'a Page,
    records: &'a Records,
    signatures: FxHashMap<Index, Rc<Signature>>,
    /// For each table, what its headers say about each column.
    columns: FxHashMap<Index, Vec<Volatility>>,
}

impl<'a> Signer<'a> {
    pub fn new(page: &'a Page, records: &'a Records) -> Self {
        Self { page, records, signatures: FxHashMap::default(), columns: FxHashMap::default() }
    }

    pub fn sign(&mut self, record: Index) -> Rc<Signature> {
        if !self.signatures.contains_key(&record) {
            self.sign_with_siblings(record);
        }
        self.signatures[&record].clone()
    }

    fn sign_with_siblings(&mut self, record: Index) {
        let (dom, records) = (&self.page.dom, self.records);
        let mut family = vec![record];
        if records.is_record(record) && !self.page.roles[record].is_dialog() {
            family = dom.child_elements(dom.parent(record)).filter(|&sibling| records.is_record(sibling)).collect();
        }
        let digest = |entries: &[Entry], level: Volatility| {
            let hashes = entries.iter().map(|entry| entry[level as usize]).filter(|&hash| hash != 0);
            (level as u8, hashes.fold(0u64, |digest, hash| digest.rotate_left(7) ^ hash))
        };
        let signed: Vec<_> = family.iter().map(|&member| self.entries(member)).collect();
        let levels = [Volatility::Stable, Volatility::Ambiguous];
        let mut twins = FxHashMap::<_, u32>::default();
        for entries in &signed {
            levels.into_iter().for_each(|level| *twins.entry(digest(entries, level)).or_default() += 1);
        }
        for (&member, entries) in family.iter().zip(signed) {
            // A record on its own has no siblings to show that its other words are enough.
            let mut enough = levels.into_iter().skip(usize::from(family.len() == 1));
            let needs = enough.find(|&level| twins[&digest(&entries, level)] == 1).unwrap_or(Volatility::Volatile);
            self.signatures.insert(member, Rc::new(Signature { entries, needs }));
        }
    }

    fn entries(&mut self, record: Index) -> Rc<[Entry]> {
        let entries = self.read(record, true);
        if entries.is_empty() { self.read(record, false) } else { entries }.into()
    }

    /// With `own_only`, leaves out what changes while the record stays: button labels, notices and unfolded sublists.
    fn read(&mut self, record: Index, own_only: bool) -> Vec<Entry> {
        let (page, dom) = (self.page, &self.page.dom);
        let mut entries = Vec::new();
        let mut phrase = Vec::new();
        let (mut node, end) = (record + 1, dom.end(record).min(record + MAX_NODES));
        let mut phrase_end = end;
        let mut bare_numbers = Volatility::Ambiguous;
        while node < end && entries.len() + phrase.len() < 2 * KNOWN_TEXTS {
            let role = page.roles[node];
            if node >= phrase_end || page.parts_words(node) {
                judge_phrase(page, &std::mem::take(&mut phrase), bare_numbers, &mut entries);
                phrase_end = if page.parts_words(node) { dom.end(node) } else { end };
            }
            if role.is_cell() && dom.parent(node) == record {
                bare_numbers = self.column_of(node);
            }
            let is_sublist = matches!(role, Role::List | Role::Group | Role::Menu) && page.bulks[node].controls > 1;
            let is_notice = matches!(role, Role::Alert | Role::Status | Role::Timer | Role::Tooltip);
            if role.is_field()
                || (own_only && (role == Role::Button || is_notice || (is_sublist && !entries.is_empty())))
            {
                node = dom.end(node);
                continue;
            }
            if dom.tag(node) == Tag::Text && page.bulks[node].text > 0 {
                phrase.push(node);
            } else if let Some(fact) = dom.filled(node, Key::Href).or(dom.filled(node, Key::Alt)) {
                entries.extend(page.sights[node].seen.then(|| [hash_of(fact); 3]));
            }
            node += 1;
        }
        judge_phrase(page, &phrase, bare_numbers, &mut entries);
        entries
    }

    fn column_of(&mut self, cell: Index) -> Volatility {
        let (page, dom) = (self.page, &self.page.dom);
        let is_table = |&up: &Index| matches!(page.roles[up], Role::Table | Role::Grid | Role::TreeGrid);
        let Some(table) = dom.ancestors(cell).take(5).find(is_table) else { return Volatility::Ambiguous };
        let columns = self.columns.entry(table).or_insert_with(|| {
            let header = dom.subtree(table).take(MAX_NODES).find(|&node| page.roles[node] == Role::ColumnHeader);
            let headers = header.into_iter().flat_map(|header| dom.child_elements(dom.parent(header)));
            headers.map(|header| volatility::under_header(&page.visible_text(header, 60))).collect()
        });
        let position = dom.child_elements(dom.parent(cell)).position(|sibling| sibling == cell);
        position.and_then(|position| columns.get(position).copied()).unwrap_or(Volatility::Ambiguous)
    }
}

/// Judges the words of text nodes that run on in one line, and adds an entry for each node.
fn judge_phrase(page: &Page, texts: &[Index], bare_numbers: Volatility, entries: &mut Vec<Entry>) {
    let dom = &page.dom;
    let words_of = |&text: &Index| {
        let characters = dom.text(text).trim_start();
        characters[..characters.floor_char_boundary(MAX_TEXT_BYTES)].split_whitespace().map(move |word| (text, word))
    };
    let (owners, words): (Vec<_>, Vec<_>) = texts.iter().flat_map(words_of).unzip();
    for (at, mut kind) in volatility::classify(&words).into_iter().enumerate() {
        if kind == Volatility::Ambiguous {
            // As in "Flight 12": a number that a capitalised word introduces.
            let is_introduced = at > 0
                && dom.parent(owners[at - 1]) == dom.parent(owners[at])
                && words[at - 1].starts_with(char::is_uppercase)
                && words[at - 1].ends_with(char::is_alphabetic);
            kind = if is_introduced { Volatility::Stable } else { bare_numbers };
        }
        if at == 0 || owners[at] != owners[at - 1] {
            entries.push([0; 3]);
        }
        let hash = hash_of(words[at]);
        for digest in entries.last_mut().into_iter().flat_map(|entry| &mut entry[kind as usize..]) {
            *digest = digest.rotate_left(5).wrapping_mul(31) ^ hash;
        }
    }
}
