//! Compares two looks at a page, line by line.

use std::borrow::Cow;
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ids::NodeId;
use crate::reader::snapshot::Snapshot;
use crate::reader::text::outline::{Line, MarkKind, Outline};
use crate::reader::tree::dom::{Index, ROOT};
use crate::text::markers::escape_line;
use crate::text::words::{has_words, shortened};

const ADDED: &str = "+ ";
const MAX_GONE_LINES: usize = 6;
const MAX_GONE_BYTES: usize = 100;
/// A change is major from this many tokens, or from a third of the page.
const MAJOR_TOKENS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    None,
    Minor,
    Major,
}

pub(crate) struct Difference<'a> {
    before: &'a Snapshot,
    after: &'a Snapshot,
    /// The lines of `after` that are new, changed or moved, each with its sign.
    fresh: Vec<(&'a Line, &'static str)>,
    gone: Vec<&'a Line>,
    /// The ids in lines that were drawn again as they were: the old, and the new.
    renumbered: Vec<(NodeId, NodeId)>,
}

impl<'a> Difference<'a> {
    pub fn between(before: &'a Snapshot, after: &'a Snapshot) -> Self {
        let (old, new) = (before.scene(), after.scene());
        let mut unmatched = FxHashMap::<_, VecDeque<_>>::default();
        let is_same = |(a, b): &(&Line, &Line)| old.slice(a.span) == new.slice(b.span);
        let head = old.lines.iter().zip(&new.lines).take_while(is_same).count();
        let tail = old.lines[head..].iter().rev().zip(new.lines[head..].iter().rev()).take_while(is_same).count();
        let (old_lines, new_lines) =
            (&old.lines[head..old.lines.len() - tail], &new.lines[head..new.lines.len() - tail]);
        for (position, line) in old_lines.iter().enumerate() {
            unmatched.entry(Cow::from(old.slice(line.span))).or_default().push_back(position);
        }
        let mut origins: Vec<_> =
            new_lines.iter().map(|line| unmatched.get_mut(new.slice(line.span))?.pop_front()).collect();
        let mut left: Vec<_> = unmatched.drain().flat_map(|(_, positions)| positions).collect();
        left.sort_unstable();
        for position in left {
            unmatched.entry(without_ids(old, &old_lines[position]).into()).or_default().push_back(position);
        }
        let mut renumbered = Vec::new();
        for (line, origin) in new_lines.iter().zip(&mut origins).filter(|(_, origin)| origin.is_none()) {
            // Of several lines that read alike, none can be told to be the same.
            let alike = unmatched.get_mut(&*without_ids(new, line)).filter(|alike| alike.len() == 1);
            *origin = alike.and_then(VecDeque::pop_front);
            renumbered.extend(
                origin
                    .iter()
                    .flat_map(|&at| ids(old, &old_lines[at]).zip(ids(new, line)))
                    .filter(|(old, new)| old != new),
            );
        }
        let in_order = longest_rising(&origins);
        let mut gone: Vec<_> = unmatched.into_values().flatten().collect();
        gone.sort_unstable();
        let old_places: FxHashSet<_> = gone.iter().map(|&position| place(before, &old_lines[position])).collect();
        let mut rewritten = FxHashSet::default();
        let mut fresh = Vec::new();
        for ((line, origin), in_order) in new_lines.iter().zip(&origins).zip(in_order) {
            if origin.is_none() && old_places.contains(&place(after, line)) {
                rewritten.insert(place(after, line));
                fresh.push((line, "changed: "));
            } else if !in_order {
                fresh.push((line, if origin.is_some() { "moved: " } else { ADDED }));
            }
        }
        let gone = gone.into_iter().map(|position| &old_lines[position]);
        Self {
            before,
            after,
            fresh,
            gone: gone.filter(|line| !rewritten.contains(&place(before, line))).collect(),
            renumbered,
        }
    }

    pub fn extent(&self) -> Extent {
        let lines = self.fresh.iter().map(|fresh| fresh.0).chain(self.gone.iter().copied());
        let tokens: usize = lines.map(|line| line.tokens as usize).sum();
        let modal = |snapshot: &Snapshot| snapshot.layout.modal.map(|modal| snapshot.page.dom.address(modal));
        if tokens == 0 && self.renumbered.is_empty() {
            Extent::None
        } else if tokens >= (self.after.scene().tokens() / 3).clamp(MAJOR_TOKENS / 5, MAJOR_TOKENS)
            || modal(self.before) != modal(self.after)
        {
            Extent::Major
        } else {
            Extent::Minor
        }
    }

    /// The changes within `root`.
    pub fn outline(&self, root: Index) -> Outline {
        let (old_dom, new_dom) = (&self.before.page.dom, &self.after.page.dom);
        let mut out = Outline::default();
        for (line, sign) in self.fresh.iter().filter(|fresh| new_dom.contains(root, fresh.0.node)) {
            out.text.push_str(sign);
            out.push_copy(self.after.scene(), line.span);
            out.end_line(line.node, line.in_view);
        }
        out.structures.clear();
        let (frame, handle) = new_dom.address(root);
        let old_root = if root == ROOT { Some(ROOT) } else { old_dom.find(frame, handle) };
        let gone = self.gone.iter().filter(|line| old_root.is_some_and(|root| old_dom.contains(root, line.node)));
        // Words that have only moved to another line have not gone.
        let mut staying = FxHashMap::<_, u32>::default();
        let (old, new) = (self.before.scene(), self.after.scene());
        for mark in self.fresh.iter().filter(|_| !self.gone.is_empty()).flat_map(|(line, _)| new.marks_in(line.span)) {
            *staying.entry(new.slice(mark.label).trim()).or_default() += 1;
        }
        let is_still_shown = |node: Index| {
            let (frame, handle) = old_dom.address(node);
            old_dom.is_element(node) && new_dom.find(frame, handle).is_some_and(|now| self.after.page.is_control(now))
        };
        let mut went = |line: &Line| {
            let labels = old.marks_in(line.span).iter().map(|mark| (mark, old.slice(mark.label).trim()));
            let mut stays = |label| staying.get_mut(label).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
            let labels: Vec<_> = labels
                .filter(|(_, label)| !label.is_empty())
                .map(|(mark, label)| (label, stays(label), is_still_shown(mark.node)))
                .collect();
            // A row that has gone is named whole, though the next has the same buttons.
            let is_whole = labels.iter().all(|(.., is_shown)| !is_shown)
                && self.before.record_of(line.node).is_some()
                && labels.iter().any(|(_, stays, _)| !stays);
            labels
                .iter()
                .filter(|(_, stays, is_shown)| is_whole || !(*stays || *is_shown))
                .map(|(label, ..)| *label)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let mut gone = gone.map(|line| went(line)).filter(|words| has_words(words));
        for words in gone.by_ref().take(MAX_GONE_LINES) {
            out.text.push_str("gone: ");
            out.push_words(&escape_line(&shortened(words, MAX_GONE_BYTES)), ROOT, MarkKind::Gone);
            out.end_line(ROOT, false);
        }
        if let more @ 1.. = gone.count() {
            out.text.push_str(&format!("gone: {more} more lines"));
            out.end_line(ROOT, false);
        }
        let follows = |a: &(NodeId, NodeId), b: &(NodeId, NodeId)| (a.0.0 + 1, a.1.0 + 1) == (b.0.0, b.1.0);
        let span = |run: &[(NodeId, NodeId)]| match run {
            [(first, new_first), .., (last, new_last)] => format!("{first}-{last} are now {new_first}-{new_last}"),
            _ => format!("{} is now {}", run[0].0, run[0].1),
        };
        if !self.renumbered.is_empty() {
            out.text.push_str(&format!(
                "redrawn: {}",
                self.renumbered.chunk_by(follows).map(span).collect::<Vec<_>>().join(", ")
            ));
            out.end_line(ROOT, false);
        }
        out
    }
}

fn ids<'a>(scene: &'a Outline, line: &Line) -> impl Iterator<Item = NodeId> + use<'a> {
    scene
        .marks_in(line.span)
        .iter()
        .filter_map(|mark| if let MarkKind::Node(id, _) = mark.kind { Some(id) } else { None })
}

fn without_ids(scene: &Outline, line: &Line) -> String {
    ids(scene, line).fold(scene.slice(line.span).to_owned(), |text, id| text.replacen(&format!("]({id}"), "](", 1))
}

/// The element at which a line starts.
fn place(snapshot: &Snapshot, line: &Line) -> impl std::hash::Hash + Eq + use<> {
    let dom = &snapshot.page.dom;
    dom.address(dom.element_of(line.node))
}

/// Marks a longest run of values that rise. The others are the lines that moved.
fn longest_rising(values: &[Option<usize>]) -> Vec<bool> {
    let mut run_ends: Vec<usize> = Vec::new();
    let mut previous = vec![None; values.len()];
    for (position, value) in values.iter().enumerate().filter(|entry| entry.1.is_some()) {
        let length = run_ends.partition_point(|&end| values[end] < *value);
        previous[position] = length.checked_sub(1).map(|shorter| run_ends[shorter]);
        match run_ends.get_mut(length) {
            Some(end) => *end = position,
            None => run_ends.push(position),
        }
    }
    let mut in_run = vec![false; values.len()];
    std::iter::successors(run_ends.last().copied(), |&position| previous[position])
        .for_each(|position| in_run[position] = true);
    in_run
}

impl Snapshot {
    /// Focus and scroll position are no change.
    pub fn change_from(&self, before: &Self) -> Extent {
        Difference::between(before, self).extent()
    }
}
