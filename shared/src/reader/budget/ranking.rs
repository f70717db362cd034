//! Chooses what the first page of a scene shows when not all of it fits, and folds the rest into regions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::paging::{Passage, Remainder, split};
use crate::probe::vocabulary::Key;
use crate::reader::regions::main_content::Standing;
use crate::reader::semantics::roles::Role;
use crate::reader::snapshot::Snapshot;
use crate::reader::text::outline::{Line, MarkKind, Outline};
use crate::reader::text::wording::region_details;
use crate::reader::tree::decoded::Span;
use crate::reader::tree::dom::{Index, ROOT};
use crate::text::words::shortened;

/// Shares of the budget, in percent.
const FOLDS_SHARE: usize = 7;
const MODAL_SHARE: usize = 70;
const SURROUNDINGS_SHARE: usize = 15;
/// For what stands between the title and the main content: a price and a button, or the question before the answers.
const LEAD_IN_SHARE: usize = 20;
const CHROME_SHARE: usize = 10;
/// Of a budget under [`SMALL_BUDGET`], for alerts and what the last step changed, and then for fields.
const NEWS_SHARE: usize = 40;
const SMALL_BUDGET: usize = 1000;
const LEAST_TOOLS: usize = 4;
const MAX_FOLD_NAME_BYTES: usize = 40;

#[derive(Clone, Copy, PartialEq)]
enum Zone {
    /// A modal, or an open menu.
    Modal,
    Main,
    /// Neither main content nor known to be chrome.
    Surroundings,
    Chrome,
    /// A row of icons.
    Tools,
    /// Chrome that the agent was shown on the site's last page.
    Familiar,
}

struct Entry {
    zone: Zone,
    /// The region that it folds into.
    region: Index,
    shown: Option<Passage>,
    unshown: Option<Passage>,
}

struct Selection<'a> {
    outline: &'a Outline,
    entries: Vec<Entry>,
    budget: usize,
}

/// Returns the first page and what it leaves, the main content first.
/// The `familiar` regions are folded whatever the budget. `before` is the page before the agent's last step.
pub fn first_page(
    snapshot: &Snapshot,
    outline: &Outline,
    root: Index,
    budget: usize,
    familiar: &[Index],
    before: Option<&Snapshot>,
) -> (Outline, Remainder) {
    let (page, lines) = (&snapshot.page, &outline.lines);
    let share = |percent: usize| budget * percent / 100;
    let mut selection =
        Selection { outline, entries: entries(snapshot, outline, root, familiar), budget: budget - share(FOLDS_SHARE) };
    let zones: Vec<_> = selection.entries.iter().map(|entry| entry.zone).collect();
    let zones = &zones;
    let of = |zone: Zone| (0..lines.len()).filter(move |&line| zones[line] == zone);
    let in_view = |zone: Zone| of(zone).filter(|&line| lines[line].in_view);
    let has_field =
        |&line: &usize| outline.marks_in(lines[line].span).iter().any(|mark| page.roles[mark.node].is_field());

    // On a scrolled page the reader is where the view is; otherwise, at the start of the main content.
    let is_content = |&line: &usize| matches!(zones[line], Zone::Main | Zone::Surroundings);
    let first_in_view =
        (0..lines.len()).filter(is_content).find(|&line| lines[line].in_view && !is_pinned(snapshot, lines[line].node));
    let is_scrolled = first_in_view.is_some_and(|line| {
        let above = (0..line).filter(is_content).map(|line| page.dom.rect(lines[line].node));
        snapshot.viewport().scroll_y > 0.0
            || above.into_iter().any(|rect| rect.bottom() <= 0.0)
            || in_scrolled_pane(snapshot, lines[line].node)
    });
    let start = first_in_view.filter(|_| is_scrolled).unwrap_or(0);

    selection.take(of(Zone::Modal), share(MODAL_SHARE));
    let last_in_modal = of(Zone::Modal).rev().take(4);
    selection.take(last_in_modal, share(CHROME_SHARE));
    if budget < SMALL_BUDGET {
        let is_announced = |&line: &usize| {
            let mut around = page.dom.ancestors(lines[line].node).take(5).chain([lines[line].node]);
            around.any(|up| matches!(page.roles[up], Role::Alert | Role::Status))
        };
        let is_new = |&line: &usize| {
            let mut marks = outline.marks_in(lines[line].span).iter();
            before.is_some_and(|before| marks.any(|mark| snapshot.was_not_in(before, mark.node)))
        };
        let content = || (0..lines.len()).filter(is_content);
        selection.take(content().filter(is_announced).chain(content().filter(is_new)), share(NEWS_SHARE));
        selection.take(content().filter(|&line| lines[line].in_view).filter(has_field), share(NEWS_SHARE));
    }
    selection.take(in_view(Zone::Chrome).filter(has_field), share(CHROME_SHARE) / 2);
    // Content that fits whole loses no row to navigation.
    if of(Zone::Main).map(|line| lines[line].tokens as usize).sum::<usize>() <= selection.budget {
        selection.take(of(Zone::Main), budget);
    }
    selection.take(in_view(Zone::Main), share(70));
    selection.take(in_view(Zone::Surroundings), share(if is_scrolled { 70 } else { SURROUNDINGS_SHARE }));
    let is_list = of(Zone::Main).filter(|&line| snapshot.record_of(lines[line].node).is_some()).count() * 2
        > of(Zone::Main).count();
    let is_cut = of(Zone::Main).any(|line| selection.entries[line].unshown.is_some());
    selection.take(in_view(Zone::Chrome), if is_list && is_cut { 0 } else { share(CHROME_SHARE) });
    let main = &snapshot.layout.main;
    let leads_in =
        |&line: &usize| line >= start && main.title.is_some_and(|title| (title..main.root).contains(&lines[line].node));
    selection.take(of(Zone::Surroundings).filter(leads_in), share(LEAD_IN_SHARE));
    selection.take(of(Zone::Main).filter(|&line| line >= start), budget);
    selection.take(of(Zone::Surroundings).filter(|&line| line >= start), budget);
    selection.take((0..start).rev().filter(is_content), budget);
    selection.take(of(Zone::Modal).chain(in_view(Zone::Tools)).chain(in_view(Zone::Chrome)), budget);
    selection.unfold_small_regions();

    selection.budget += share(FOLDS_SHARE);
    let shown = selection.render(snapshot);
    let unshown = |line: usize| selection.entries[line].unshown;
    let (ahead, behind) = (of(Zone::Main).filter(|&line| line >= start), of(Zone::Main).filter(|&line| line < start));
    let order = of(Zone::Modal)
        .chain(ahead)
        .chain(behind)
        .chain(of(Zone::Surroundings))
        .chain(of(Zone::Tools))
        .chain(of(Zone::Chrome))
        .chain(of(Zone::Familiar));
    (shown, Remainder::new(order.filter_map(unshown)))
}

fn is_pinned(snapshot: &Snapshot, node: Index) -> bool {
    let dom = &snapshot.page.dom;
    let is_small = |up| dom.rect(up).height < dom.rect(ROOT).height / 2.0;
    let stays = |up| matches!(dom.fact(up, Key::Position), Some("fixed" | "sticky"));
    dom.ancestors(node).take(20).any(|up| stays(up) && is_small(up))
}

fn in_scrolled_pane(snapshot: &Snapshot, node: Index) -> bool {
    let dom = &snapshot.page.dom;
    dom.ancestors(node).any(|up| dom.numbers(up, Key::Scroll).is_some_and(|[_, top]| top != 0.0))
}

fn entries(snapshot: &Snapshot, outline: &Outline, root: Index, familiar: &[Index]) -> Vec<Entry> {
    let (dom, layout) = (&snapshot.page.dom, &snapshot.layout);
    let main = if root == ROOT { layout.main.root } else { root };
    let mut places = vec![(Zone::Surroundings, root); dom.nodes.len()];
    for node in dom.subtree(root) {
        let (zone, region) = places[dom.parent(node)];
        let role = layout.region(node);
        places[node] = if layout.modal == Some(node) {
            (Zone::Modal, node)
        } else if snapshot.popups().contains(&node) {
            (Zone::Modal, region)
        } else if familiar.contains(&node) {
            (Zone::Familiar, node)
        } else if matches!(zone, Zone::Modal | Zone::Chrome | Zone::Familiar) {
            (zone, region)
        } else if node == main {
            (Zone::Main, node)
        } else if role.is_some_and(Role::is_chrome) && !dom.contains(node, main) {
            (Zone::Chrome, node)
        } else if role.is_some()
            && zone == Zone::Main
            && root == ROOT
            && matches!(layout.main.standings[node], Standing::Clutter(_))
        {
            (Zone::Surroundings, node)
        } else if role.is_some() && (region == ROOT || (zone != Zone::Main && dom.contains(region, main))) {
            (zone, node)
        } else {
            (zone, region)
        };
    }
    let entry = |line: &Line| {
        let (mut zone, region) = places[line.node];
        let (page, marks) = (&snapshot.page, outline.marks_in(line.span));
        let is_icon = |node: Index| page.totals[node].text == 0 && matches!(page.roles[node], Role::Button | Role::Tab);
        let icons = marks.iter().filter(|mark| is_icon(mark.node)).count();
        if matches!(zone, Zone::Main | Zone::Surroundings) && icons >= LEAST_TOOLS && icons * 4 >= marks.len() * 3 {
            zone = Zone::Tools;
        }
        Entry { zone, region, shown: None, unshown: Some(Passage::of(line)) }
    };
    outline.lines.iter().map(entry).collect()
}

impl Selection<'_> {
    /// Shows lines in turn, until one does not fit the allowance.
    fn take(&mut self, lines: impl Iterator<Item = usize>, allowance: usize) {
        let mut allowance = allowance.min(self.budget);
        for line in lines {
            let entry = &mut self.entries[line];
            let Some(passage) = entry.unshown else { continue };
            let (shown, rest) = split(self.outline, passage, allowance, false);
            if shown.span.start < shown.span.end {
                let start = entry.shown.map_or(shown.span.start, |earlier| earlier.span.start);
                entry.shown = Some(Passage { span: Span { start, ..shown.span }, ..shown });
                entry.unshown = rest;
                allowance = allowance.saturating_sub(shown.tokens as usize);
                self.budget = self.budget.saturating_sub(shown.tokens as usize);
            }
            if rest.is_some() {
                break;
            }
        }
    }

    /// Spends what is left on the regions that fit whole, the smallest first.
    fn unfold_small_regions(&mut self) {
        let mut gaps = self.gaps();
        gaps.retain(|&(line, ..)| self.entries[line].zone != Zone::Familiar);
        gaps.sort_unstable_by_key(|&(line, _, tokens)| (tokens, line));
        let mut left = self.budget;
        let fits = |gap: &&(usize, Index, u32)| left.checked_sub(gap.2 as usize).map(|rest| left = rest).is_some();
        let regions: FxHashSet<_> = gaps.iter().take_while(fits).map(|gap| gap.1).collect();
        let lines: Vec<_> =
            (0..self.entries.len()).filter(|&line| regions.contains(&self.entries[line].region)).collect();
        self.take(lines.into_iter(), self.budget);
    }

    /// One fold for each region with unshown lines: where its longest gap is, and the tokens of them all.
    fn gaps(&self) -> Vec<(usize, Index, u32)> {
        let mut gaps = FxHashMap::<Index, (usize, u32, u32)>::default();
        let mut line = 0;
        for run in self.entries.chunk_by(|a, b| a.region == b.region && a.unshown.is_some() && b.shown.is_none()) {
            let tokens: u32 = run.iter().filter_map(|entry| entry.unshown).map(|passage| passage.tokens).sum();
            if tokens > 0 {
                let (place, longest, total) = gaps.entry(run[0].region).or_default();
                if tokens > *longest {
                    (*place, *longest) = (line, tokens);
                }
                *total += tokens;
            }
            line += run.len();
        }
        let mut gaps: Vec<_> = gaps.into_iter().map(|(region, (line, _, tokens))| (line, region, tokens)).collect();
        gaps.sort_unstable_by_key(|&(line, _, tokens)| {
            (self.entries[line].zone != Zone::Main, u32::MAX - tokens, line)
        });
        gaps
    }

    fn render(&self, snapshot: &Snapshot) -> Outline {
        let mut folds = Outline::default();
        let mut fold_after = vec![None; self.entries.len()];
        let mut budget = self.budget;
        for (line, region, tokens) in self.gaps() {
            let suffix =
                if self.entries[line].zone == Zone::Familiar { " folded, as on the last page" } else { " folded" };
            push_fold(&mut folds, snapshot, region, tokens, suffix);
            let Some(fold) = folds.lines.last().filter(|fold| fold.node == region) else { continue };
            let Some(left) = budget.checked_sub(fold.tokens as usize) else { break };
            (budget, fold_after[line]) = (left, Some(fold.span));
        }
        let mut page = Outline::default();
        for (entry, fold) in self.entries.iter().zip(fold_after) {
            let parts = [entry.shown.map(|shown| (self.outline, shown.span)), fold.map(|span| (&folds, span))];
            for (source, span) in parts.into_iter().flatten() {
                page.push_copy(source, span);
                page.end_line(ROOT, false);
            }
        }
        page
    }
}

fn push_fold(out: &mut Outline, snapshot: &Snapshot, region: Index, tokens: u32, suffix: &str) {
    let Some(id) = snapshot.id(region) else { return };
    let role = snapshot.role(region);
    let name = if role == Role::Document {
        String::new()
    } else {
        shortened(snapshot.name(region).into_owned(), MAX_FOLD_NAME_BYTES)
    };
    let details = format!("{}, {tokens} tokens{suffix}", region_details(snapshot, region, role));
    out.push_node(&name, region, MarkKind::Fold(id, role, tokens), &details);
    out.end_line(region, false);
}

/// The regions under `root`, one to a line, indented by their nesting.
pub fn region_list(snapshot: &Snapshot, root: Index) -> Outline {
    let dom = &snapshot.page.dom;
    let mut tokens = vec![0; dom.nodes.len()];
    snapshot.scene().lines.iter().for_each(|line| tokens[line.node] += line.tokens);
    dom.all().rev().for_each(|node| tokens[dom.parent(node)] += tokens[node]);
    let mut list = Outline::default();
    let mut open = Vec::new();
    for region in
        dom.subtree(root).filter(|&node| snapshot.layout.region(node).is_some_and(|role| role != Role::Document))
    {
        open.retain(|&outer| dom.contains(outer, region));
        list.text.push_str(&" ".repeat(open.len()));
        push_fold(&mut list, snapshot, region, tokens[region], "");
        if open.len() < 8 {
            open.push(region);
        }
    }
    list
}
