//! Tells which of a site's headers, menus and footers an agent has already been shown.

use rustc_hash::FxHashSet;

use crate::probe::vocabulary::Key;
use crate::reader::semantics::records::hash_of;
use crate::reader::semantics::roles::Role;
use crate::reader::snapshot::Snapshot;
use crate::reader::text::outline::{MarkKind, Outline};
use crate::reader::tree::dom::Index;
use crate::urls;

/// A smaller region costs little more than its fold.
const LEAST_TOKENS: u32 = 60;

/// The chrome that one agent has seen whole in one tab, by its site and its words.
#[derive(Default)]
pub struct SeenChrome {
    document: Option<String>,
    earlier: FxHashSet<u64>,
    current: FxHashSet<u64>,
}

impl SeenChrome {
    /// On the same document, a second scene shows all again.
    pub fn turn_to(&mut self, document: &str) {
        let is_new = self.document.replace(document.to_owned()).is_none_or(|last| last != document);
        self.earlier = if is_new { std::mem::take(&mut self.current) } else { FxHashSet::default() };
    }

    pub(crate) fn familiar(&self, snapshot: &Snapshot) -> Vec<Index> {
        if self.earlier.is_empty() {
            return Vec::new();
        }
        chrome(snapshot)
            .into_iter()
            .filter(|(_, words)| self.earlier.contains(words))
            .map(|(region, _)| region)
            .collect()
    }

    pub(crate) fn note_shown(&mut self, snapshot: &Snapshot, page: &Outline, familiar: &[Index]) {
        let dom = &snapshot.page.dom;
        let is_whole = |region| {
            let mut marks = page.marks.iter().filter(|mark| dom.contains(region, mark.node)).peekable();
            marks.peek().is_some() && marks.all(|mark| !matches!(mark.kind, MarkKind::Fold(..)))
        };
        let seen = chrome(snapshot).into_iter().filter(|(region, _)| familiar.contains(region) || is_whole(*region));
        self.current.extend(seen.map(|(_, words)| words));
    }
}

/// The outermost regions of chrome without a filled field, each with a hash of what it says.
fn chrome(snapshot: &Snapshot) -> Vec<(Index, u64)> {
    let (page, dom, scene) = (&snapshot.page, &snapshot.page.dom, snapshot.scene());
    let is_chrome = |node| {
        snapshot.layout.region(node).is_some_and(Role::is_chrome) && !dom.contains(node, snapshot.layout.main.root)
    };
    let outermost = dom.all().filter(|&node| is_chrome(node) && !dom.ancestors(node).any(is_chrome));
    let summary = |region: Index| {
        let lines: Vec<_> = scene.lines.iter().filter(|line| dom.contains(region, line.node)).collect();
        let words: Vec<String> = lines.iter().map(|line| scene.plain(line.span)).collect();
        let is_worth_it = lines.iter().map(|line| line.tokens).sum::<u32>() >= LEAST_TOKENS;
        let is_in_use = page
            .controls(region)
            .any(|control| page.roles[control].is_field() && dom.filled(control, Key::Value).is_some());
        (is_worth_it && !is_in_use).then(|| (region, hash_of((urls::origin_only(snapshot.heading().1), words))))
    };
    outermost.take(12).filter_map(summary).collect()
}
