//! What the reader remembers about one top document: its ids, its cursors, and each agent's last read.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::budget::paging::Remainder;
use super::budget::{ranking, skipped};
use super::identity::context::Contexts;
use super::identity::drift::Deed;
use super::identity::ids::IdTable;
use super::regions::layout::is_pane;
use super::regions::structure::Structure;
use super::semantics::records::hash_of;
use super::snapshot::Snapshot;
use super::targets::Wordings;
use super::text::outline::{MarkKind, Outline, url_detail};
use super::text::writer::{self, Style};
use super::tree::dom::{Index, ROOT};
use super::tree::facts::{Address, FrameTree};
use super::views::changes::Difference;
use super::views::content::{self, Content};
use super::views::{barriers, loading, search};
use super::{NodeInfo, SeenChrome, Selected};
use crate::error::{ErrorCode, ToolResult};
use crate::ids::NodeId;
use crate::probe::Claim;
use crate::target::{Purpose, Target, What};
use crate::text::tokens::estimate_tokens;

pub const NOTHING_CHANGED: &str = "Nothing has changed.";
const MAX_CURSORS: usize = 64;
/// Cursors keep their snapshots alive, so these are bounded too: by number, and by their nodes in all.
const MAX_PAGED_SNAPSHOTS: usize = 12;
const MAX_PAGED_NODES: usize = 1_000_000;
const MAX_PARTS: usize = 200;
const MISS_TOKENS: usize = 300;
const MAX_AGENTS: usize = 16;
/// The room kept for the note about a cursor.
const CURSOR_NOTE_TOKENS: usize = 20;
/// The body gets this much even where the notes alone fill the budget.
const LEAST_BODY_TOKENS: usize = 10;
/// With less room than this, folds would crowd out the content.
const LEAST_RANKED_TOKENS: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Scene,
    Regions,
    Text,
    Changes,
}

#[derive(Clone, Default)]
pub struct ReadOptions {
    pub view: View,
    pub scope: Option<NodeId>,
    /// A role or a name, in place of a scope.
    pub region: Option<String>,
    /// A script's scope, with what its selectors have found.
    pub target: Option<(Target, Selected)>,
    pub query: Option<String>,
    pub urls: bool,
    /// Whether to give a scene as data too, which costs as much as its text.
    pub nodes: bool,
    /// For the body and the notes.
    pub max_tokens: usize,
    pub is_in_script: bool,
    /// Escaped lines that follow the page's own, from the PDFs in its frames.
    pub appendix: Vec<String>,
    /// Given where chrome that the agent knows may be folded.
    pub seen_chrome: Option<Rc<RefCell<SeenChrome>>>,
}

/// A read that may go on for more pages.
#[derive(Clone)]
struct Reading {
    agent: String,
    /// `None` for lines that are not a page's own.
    snapshot: Option<Rc<Snapshot>>,
    outline: Rc<Outline>,
    view: View,
    remainder: Remainder,
}

#[derive(Default)]
pub struct Reader {
    pub(super) ids: IdTable,
    /// Those of the latest snapshot, once a target has needed them.
    wordings: Option<Rc<Wordings>>,
    secret_fields: FxHashSet<Address>,
    /// With the reports that it was made from.
    latest: Option<(Rc<Snapshot>, FrameTree)>,
    before_last_deed: Option<Rc<Snapshot>>,
    cursors: VecDeque<(String, Reading)>,
    cursors_made: u32,
    last_reads: VecDeque<(String, Rc<Snapshot>)>,
}

impl Reader {
    /// Takes in a new look at the page: assigns ids, and retires those whose element was recycled.
    pub fn observe(&mut self, tree: FrameTree, now_ms: f64) -> Rc<Snapshot> {
        if let Some((latest, _)) = self.latest.as_ref().filter(|(_, source)| *source == tree) {
            return latest.clone();
        }
        let snapshot = Rc::new(Snapshot::new(Structure::new(&tree, &mut self.secret_fields)));
        self.ids.identify_all(&snapshot, now_ms);
        (self.latest, self.wordings) = (Some((snapshot.clone(), tree)), None);
        snapshot
    }

    /// Takes in the whole page at the moment of the look that skipped rows.
    pub fn observe_rest(&mut self, tree: FrameTree, now_ms: f64) -> Rc<Snapshot> {
        self.ids.is_same_moment = true;
        let whole = self.observe(tree, now_ms);
        self.ids.is_same_moment = false;
        self.carry_reads_over(Some(&whole));
        whole
    }

    /// Moves the reads of a look that skipped rows to the whole page of that moment, or drops them if that is lost.
    pub fn carry_reads_over(&mut self, whole: Option<&Rc<Snapshot>>) {
        self.last_reads
            .retain_mut(|(_, seen)| !seen.skips_rows() || whole.map(|whole| *seen = whole.clone()).is_some());
        self.cursors.retain_mut(|(_, reading)| {
            // A query's matches are all there.
            let is_partial_scene =
                |seen: &Rc<Snapshot>| seen.skips_rows() && Rc::ptr_eq(seen.scene(), &reading.outline);
            let is_partial = reading.snapshot.as_ref().is_some_and(is_partial_scene);
            let mut carry_over = || {
                let outline = whole?.scene().clone();
                reading.remainder = skipped::carry_over(&reading.remainder, &reading.outline, &outline)?;
                (reading.outline, reading.snapshot) = (outline, whole.cloned());
                Some(())
            };
            !is_partial || carry_over().is_some()
        });
    }

    /// `None` if the id is unknown, retired, or not in the latest snapshot.
    pub fn node_info(&self, node: NodeId) -> Option<NodeInfo> {
        let (snapshot, _) = self.latest.as_ref()?;
        let (dom, node) = (&snapshot.page.dom, snapshot.find(self.ids.successor(node))?);
        let (context, ticking_words) = self.ids.context(dom.address(node))?;
        Some(snapshot.node_info(node, Claim::of(dom, node, context, ticking_words)))
    }

    /// An agent is about to act on an element, or to set it to a value. What that changes is not held against it.
    pub fn note_deed(&mut self, element: Address, value: Option<String>) {
        self.ids.note_deed(Deed { element, value });
        self.before_last_deed = self.latest.as_ref().map(|(snapshot, _)| snapshot.clone());
    }

    /// An agent waits for a text to go, so what takes its place is no surprise.
    pub fn note_awaited(&mut self, gone: &str) {
        self.ids.awaited_gone = Some(gone.to_owned());
    }

    pub fn take_back_deed(&mut self) {
        self.ids.take_back_deed();
    }

    /// What changes from here on is the page's doing.
    pub fn end_call(&mut self) {
        self.ids.end_call();
    }

    pub fn read(&mut self, snapshot: &Rc<Snapshot>, agent: &str, options: &ReadOptions) -> ToolResult<Content> {
        // Another call may have completed it meanwhile.
        let latest = self.latest.as_ref().filter(|_| snapshot.skips_rows()).map(|(latest, _)| latest.clone());
        let snapshot = latest.as_ref().unwrap_or(snapshot);
        let stale =
            || ErrorCode::StaleNode.because("The scope's node is no longer on the page. Read again without `scope`.");
        let parts = options.region.as_deref().map(|called| snapshot.parts_called(called));
        let targeted = options.target.as_ref().map(|(target, selected)| {
            // Only to read it, an element is followed to the id that it has now.
            let renamed = |id| snapshot.id_in_place_of(&*self.last_read(agent)?, id);
            let current = target.id().and_then(renamed).map(|id| Target::of(What::Id(id)));
            self.shown_for(snapshot, current.as_ref().unwrap_or(target), selected)
        });
        let root = match options.scope {
            _ if let Some([(whole, _)]) = targeted.as_deref()
                && snapshot.layout.region(whole.start).is_some() =>
            {
                whole.start
            }
            Some(id) => snapshot.find(id).ok_or_else(stale)?,
            None => parts.iter().flatten().next().copied().unwrap_or(ROOT),
        };
        let query = options.query.as_deref().filter(|query| !query.trim().is_empty());
        let before = self.last_read(agent).filter(|_| options.view == View::Changes);
        let view = match options.view {
            _ if query.is_some() => View::Scene,
            _ if parts.as_ref().is_some_and(Vec::is_empty) => View::Regions,
            View::Changes if before.is_none() => View::Scene,
            view => view,
        };
        let mut content = Content {
            barrier: barriers::barrier(snapshot),
            loads_more: view != View::Changes && !options.is_in_script && loading::loads_more(snapshot),
            heading_is_known: view == View::Changes
                && before.as_ref().is_some_and(|before| before.heading() == snapshot.heading()),
            remark: loading::opaque_kind(snapshot)
                .map(|kind| format!("This document is {kind}, with no text to read. A screenshot shows it.")),
            ..Content::default()
        };
        content.add_remark(match parts.map(|parts| parts.len()) {
            Some(0) if view == View::Regions => {
                Some("No region has that role or name. These are the ones there are.".to_owned())
            }
            Some(0) => Some("No region has that role or name, so the whole page was searched.".to_owned()),
            Some(count @ 2..) => {
                Some(format!("{count} regions fit. This is the most prominent; give a name for another."))
            }
            _ => None,
        });
        let mut outline = match (view, query, &before) {
            (_, Some(query), _) => self.search(snapshot, root, query, &mut content),
            _ if let Some(parts) = targeted.as_ref().filter(|_| root == ROOT) => {
                Rc::new(self.parts(snapshot, parts, view, options, &mut content))
            }
            (View::Regions, ..) => Rc::new(ranking::region_list(snapshot, root)),
            (View::Text, ..) => Rc::new(article(snapshot, root, options.urls)),
            (_, _, Some(before)) => Rc::new(Difference::between(before, snapshot).outline(root)),
            _ => scene(snapshot, root),
        };
        if options.urls && matches!(view, View::Scene | View::Changes) {
            outline = Rc::new(with_urls(snapshot, &outline));
        }
        if !options.appendix.is_empty() {
            content.remark.take_if(|_| query.is_some());
            outline = Rc::new(with_lines(&outline, &options.appendix));
        }
        if outline.lines.is_empty() {
            let remark = if view == View::Changes { NOTHING_CHANGED } else { "There is nothing to show." };
            content.remark.get_or_insert_with(|| remark.to_owned());
        }
        // After a read of a part, the rest of a new page is still news.
        if root == ROOT && query.is_none() && targeted.is_none()
            || self.last_read(agent).is_some()
            || !options.is_in_script
        {
            self.remember(agent, snapshot);
        }

        let mut reading = Reading {
            agent: agent.to_owned(),
            snapshot: Some(snapshot.clone()),
            remainder: Remainder::all_of(&outline),
            outline,
            view,
        };
        let budget = room(&content, &reading, options.max_tokens);
        let is_ranked = matches!(view, View::Scene | View::Changes)
            && query.is_none()
            && (root == ROOT && targeted.is_none() || root != ROOT && is_pane(&snapshot.page, root));
        let mut page = Outline::default();
        let seen_chrome = options.seen_chrome.as_ref().filter(|_| is_ranked && root == ROOT && view == View::Scene);
        let familiar = seen_chrome.map_or_default(|seen| seen.borrow().familiar(snapshot));
        if is_ranked && (reading.remainder.tokens > budget || !familiar.is_empty()) && budget >= LEAST_RANKED_TOKENS {
            let budget = budget.min(room_beside_cursor(&content, options.max_tokens));
            let before = self.before_last_deed.as_deref();
            (page, reading.remainder) =
                ranking::first_page(snapshot, &reading.outline, root, budget, &familiar, before);
        }
        if page.lines.is_empty() {
            page = reading.remainder.take(&reading.outline, budget);
        }
        seen_chrome.inspect(|seen| seen.borrow_mut().note_shown(snapshot, &page, &familiar));
        Ok(self.finish(content, &page, reading, options))
    }

    /// Pages through escaped lines from elsewhere: a PDF, a table's rows, a request.
    pub fn read_lines(
        &mut self,
        agent: &str,
        lines: &[String],
        remark: Option<String>,
        options: &ReadOptions,
    ) -> Content {
        let (outline, content) =
            (Rc::new(with_lines(&Outline::default(), lines)), Content { remark, ..Content::default() });
        let remainder = Remainder::all_of(&outline);
        let mut reading = Reading { agent: agent.to_owned(), snapshot: None, remainder, outline, view: View::Text };
        let budget = room(&content, &reading, options.max_tokens);
        let page = reading.remainder.take(&reading.outline, budget);
        self.finish(content, &page, reading, options)
    }

    /// The next page of the snapshot that the cursor's first read saw. A cursor can be used again.
    pub fn resume(&mut self, cursor: &str, options: &ReadOptions) -> ToolResult<Content> {
        let stale = || ErrorCode::StaleCursor.because("That cursor is unknown or has expired. Read again without it.");
        let mut reading = self.cursors.iter().find(|entry| entry.0 == cursor).ok_or_else(stale)?.1.clone();
        let content = Content::default();
        let budget = room(&content, &reading, options.max_tokens);
        let page = reading.remainder.take(&reading.outline, budget);
        Ok(self.finish(content, &page, reading, options))
    }

    pub fn last_read(&self, agent: &str) -> Option<Rc<Snapshot>> {
        self.last_reads.iter().find(|read| read.0 == agent).map(|read| read.1.clone())
    }

    pub fn remember(&mut self, agent: &str, snapshot: &Rc<Snapshot>) {
        self.last_reads.retain(|read| read.0 != agent);
        self.last_reads.push_front((agent.to_owned(), snapshot.clone()));
        self.last_reads.truncate(MAX_AGENTS);
    }

    /// Lets go of the snapshots that were kept for an agent, and of all if it was the last. Ids stay.
    pub fn release(&mut self, agent: &str) {
        self.last_reads.retain(|read| read.0 != agent);
        self.cursors.retain(|(_, reading)| reading.agent != agent);
        if self.is_unused() {
            (self.latest, self.wordings, self.before_last_deed) = (None, None, None);
        }
    }

    pub fn is_unused(&self) -> bool {
        self.last_reads.is_empty()
    }

    pub(super) fn wordings(&mut self, snapshot: &Rc<Snapshot>) -> Rc<Wordings> {
        let make = || Rc::new(Wordings::of(snapshot));
        if self.latest.as_ref().is_some_and(|(latest, _)| Rc::ptr_eq(latest, snapshot)) {
            self.wordings.get_or_insert_with(make).clone()
        } else {
            make()
        }
    }

    /// For each match of a target, the nodes to show and the match itself.
    fn shown_for(
        &mut self,
        snapshot: &Rc<Snapshot>,
        target: &Target,
        selected: &Selected,
    ) -> Vec<(Range<Index>, Index)> {
        let is_element = !matches!(target.what, What::Words(_));
        let shown = |node| (if is_element { snapshot.page.dom.subtree(node) } else { snapshot.shown_with(node) }, node);
        let mut parts: Vec<_> = self.matches(snapshot, target, Purpose::See, selected).into_iter().map(shown).collect();
        parts.dedup_by(|later, earlier| later.0.end <= earlier.0.end);
        parts
    }

    fn parts(
        &mut self,
        snapshot: &Snapshot,
        parts: &[(Range<Index>, Index)],
        view: View,
        options: &ReadOptions,
        content: &mut Content,
    ) -> Outline {
        let (dom, mut out) = (&snapshot.page.dom, Outline::default());
        if parts.is_empty() {
            content.add_remark(Some("Nothing fits the target, so this is the page.".to_owned()));
            let (budget, before) = (options.max_tokens.min(MISS_TOKENS), self.before_last_deed.as_deref());
            return ranking::first_page(snapshot, snapshot.scene(), ROOT, budget, &[], before).0;
        }
        let style = if view == View::Text { Style::Article { urls: false } } else { Style::Scene };
        for (part, _) in parts.iter().take(MAX_PARTS) {
            // A part of a line is written as a line, and a run of sections as the tree has it.
            let tops = dom.tops(part.clone());
            for written in tops.map(|top| writer::write(snapshot, top, style)) {
                for line in written.lines.iter().filter(|line| line.node < part.end) {
                    out.push_copy(&written, line.span);
                    out.end_line(line.node, line.in_view);
                }
            }
        }
        content.add_remark(
            (parts.len() > MAX_PARTS)
                .then(|| format!("Only the first {MAX_PARTS} of {} matches are shown.", parts.len())),
        );
        out
    }

    fn search(&mut self, snapshot: &Snapshot, root: Index, query: &str, content: &mut Content) -> Rc<Outline> {
        let mut contexts = Contexts::of(snapshot);
        let identify = |node| self.ids.identify(snapshot, &mut contexts, node);
        let (outline, remark) = search::matches(snapshot, &scene(snapshot, root), query, identify);
        content.add_remark(remark);
        Rc::new(outline)
    }

    fn finish(&mut self, mut content: Content, page: &Outline, reading: Reading, options: &ReadOptions) -> Content {
        content.body = page.text.trim_end_matches('\n').to_owned();
        match reading.view {
            View::Regions => content.regions = Some(content::regions(page)),
            View::Text => content.text = Some(content.body.clone()),
            View::Scene | View::Changes => {
                content.nodes =
                    reading.snapshot.as_ref().filter(|_| options.nodes).map(|snapshot| content::nodes(snapshot, page));
                content.removed = content::removed(page);
            }
        }
        if !reading.remainder.is_empty() {
            content.truncated = true;
            content.tokens_left = Some(reading.remainder.tokens.max(1));
            content.cursor = Some(self.keep(reading, &content.body));
        }
        content
    }

    fn keep(&mut self, reading: Reading, body: &str) -> String {
        self.cursors_made += 1;
        // The hash keeps a cursor of an earlier document from fitting this one.
        let cursor = format!("c{}-{:03}", self.cursors_made, hash_of(body) % 1000);
        self.cursors.push_front((cursor.clone(), reading));
        self.cursors.truncate(MAX_CURSORS);
        let (mut kept, mut nodes) = (Vec::new(), 0);
        self.cursors.retain(|(_, Reading { snapshot, .. })| {
            let Some(snapshot) = snapshot else { return true };
            let is_kept = kept.contains(&Rc::as_ptr(snapshot));
            let has_room = kept.len() < MAX_PAGED_SNAPSHOTS && nodes < MAX_PAGED_NODES;
            if !is_kept && has_room {
                kept.push(Rc::as_ptr(snapshot));
                nodes += snapshot.page.dom.nodes.len();
            }
            is_kept || has_room
        });
        cursor
    }
}

/// The tokens that the notes leave for the body.
fn room(content: &Content, reading: &Reading, max_tokens: usize) -> usize {
    let room = max_tokens.saturating_sub(note_tokens(content));
    if reading.remainder.fits(room) { room } else { room_beside_cursor(content, max_tokens) }
}

fn room_beside_cursor(content: &Content, max_tokens: usize) -> usize {
    max_tokens.saturating_sub(note_tokens(content) + CURSOR_NOTE_TOKENS).max(LEAST_BODY_TOKENS)
}

fn note_tokens(content: &Content) -> usize {
    content.notes().iter().map(|note| estimate_tokens(note) + 1).sum()
}

fn scene(snapshot: &Snapshot, root: Index) -> Rc<Outline> {
    if root == ROOT { snapshot.scene().clone() } else { Rc::new(writer::write(snapshot, root, Style::Scene)) }
}

fn article(snapshot: &Snapshot, root: Index, urls: bool) -> Outline {
    const LEAST_REPEAT_BYTES: usize = 60;
    let whole =
        writer::write(snapshot, if root == ROOT { snapshot.layout.main.root } else { root }, Style::Article { urls });
    // Carousels and responsive layouts hold the same paragraph more than once.
    let mut paragraphs = FxHashSet::default();
    let mut in_code = false;
    let mut out = Outline::default();
    for line in &whole.lines {
        let text = whole.slice(line.span);
        in_code ^= text.trim_end() == "```";
        if in_code || text.len() < LEAST_REPEAT_BYTES || text.starts_with('|') || paragraphs.insert(text) {
            out.push_copy(&whole, line.span);
            out.end_line(line.node, line.in_view);
        }
    }
    out
}

fn with_lines(outline: &Outline, more: &[String]) -> Outline {
    let mut out = Outline::default();
    for line in &outline.lines {
        out.push_copy(outline, line.span);
        out.end_line(line.node, line.in_view);
    }
    for line in more {
        out.push_words(line, ROOT, MarkKind::Text);
        out.end_line(ROOT, false);
    }
    out
}

fn with_urls(snapshot: &Snapshot, outline: &Outline) -> Outline {
    let mut out = Outline::default();
    for line in &outline.lines {
        out.push_copy_with(outline, line.span, |mark| snapshot.page.dom.href(mark.node).map(|url| url_detail(&url)));
        out.end_line(line.node, line.in_view);
    }
    out
}
