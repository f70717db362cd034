//! Collects the facts of a document and of its granted frames, each in its place.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::join_all;
use tablane_shared::error::ToolResult;
use tablane_shared::probe::commands::{Backdrops, Collect, CollectRest, LoadFrames, ReadCounters};
use tablane_shared::probe::{Collected, Handle, PageFacts, Work};
use tablane_shared::reader::{FrameContent, FrameFacts, FrameKey, FrameSlot, FrameTree, Need, Reader, Snapshot};
use tablane_shared::urls;

use super::entrance::{Child, Entrance};
use crate::browser::time::{Deadline, now};
use crate::context::secrets;
use crate::tabs::probe::{HeldReport, Probe, page_left};
use crate::tabs::{Document, Frame, Tab, Top};

const COLLECT_MS: u32 = 30_000;

pub struct Observed {
    pub snapshot: Rc<Snapshot>,
    pub page: PageFacts,
    pub work: Option<Work>,
    /// As [`Collected::skipped`].
    pub skipped: Option<Vec<String>>,
}

/// A tab's top document, with the probe in it.
#[derive(Clone, Copy)]
pub struct OpenPage<'a> {
    pub tab: &'a Tab,
    pub top: &'a Top,
    pub document: &'a Document,
    pub probe: &'a Rc<Probe>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment<'a> {
    Now,
    /// Far rows that are not needed may be skipped.
    ContentLoaded(Option<Need<'a>>),
    /// That of the look which skipped rows.
    OfTheLastLook,
}

struct Collector<'a> {
    moment: Moment<'a>,
    entrance: Entrance<'a>,
    document: &'a Document,
    frames: RefCell<Vec<Frame>>,
}

impl OpenPage<'_> {
    pub async fn observe(self) -> ToolResult<Observed> {
        self.observe_at(Moment::Now).await
    }

    pub async fn observe_at(self, moment: Moment<'_>) -> ToolResult<Observed> {
        self.complete().await;
        self.take_in(moment).await
    }

    /// Takes in the rows that the last look skipped, if any.
    pub async fn complete(self) {
        let _alone = self.document.completing.lock().await;
        if self.document.skips_rows() && Box::pin(self.take_in(Moment::OfTheLastLook)).await.is_err() {
            self.document.reader.borrow_mut().carry_reads_over(None);
        }
    }

    async fn take_in(self, moment: Moment<'_>) -> ToolResult<Observed> {
        let Self { tab, top, document, probe } = self;
        let collector =
            Collector { moment, entrance: Entrance::to(tab, document), document, frames: RefCell::default() };
        let site = probe.origin.clone().filter(|_| urls::is_blank(&top.url)).unwrap_or(top.url.clone());
        let root = Child::top(top.key.clone(), probe.clone(), site);
        let (tree, Collected { page, work, skipped, .. }) = collector.collect(&root, None).await?;
        let observe = if moment == Moment::OfTheLastLook { Reader::observe_rest } else { Reader::observe };
        let snapshot = observe(&mut document.reader.borrow_mut(), tree, now());
        secrets::learn(tab.id, &top.url, snapshot.secrets.iter().cloned(), false);
        document.latest.replace(Some((snapshot.clone(), collector.frames.take())));
        document.title.replace(page.title.clone());
        Ok(Observed { snapshot, page, work, skipped })
    }
}

impl Collector<'_> {
    async fn collect(&self, frame: &Child, owner: Option<(FrameKey, Handle)>) -> ToolResult<(FrameTree, Collected)> {
        let (key, probe) = (self.document.frame_key(&frame.key), &frame.probe);
        let held = self.document.frame(key).map(|earlier| earlier.report);
        let (serial, deadline) = (held.as_ref().map(|report| report.serial), Deadline::after(COLLECT_MS));
        let collect = |after_load, skipping| probe.call_by(deadline, Collect { after_load, held: serial, skipping });
        let mut collected = match if owner.is_none() { self.moment } else { Moment::Now } {
            Moment::Now => collect(false, None).await?,
            Moment::ContentLoaded(need) => collect(true, need.map(Need::skipping)).await?,
            Moment::OfTheLastLook => probe.call_by(deadline, CollectRest {}).await?.ok_or_else(page_left)?,
        };
        probe.busy_until.set(collected.skipped.as_ref().map(|_| Deadline::after(COLLECT_MS)));
        // Two first looks may be under way, and either may be the one that was built on the draft.
        let draft = if held.is_none() { probe.draft.borrow().clone() } else { probe.draft.take().and(None) };
        let report = match (collected.report.take(), held) {
            (Some((serial, packed)), held) => {
                let facts = FrameFacts::decode(&packed, held.or(draft).map(|earlier| earlier.facts).as_ref())?;
                with_late_facts(probe, HeldReport { serial, facts }).await?
            }
            (None, Some(held)) => held,
            (None, None) => with_late_facts(probe, draft.ok_or_else(page_left)?).await?,
        };
        let (facts, mutations) = (report.facts.clone(), collected.page.mutations);
        let (probe, site) = (probe.clone(), frame.site.clone());
        self.frames.borrow_mut().push(Frame { key, probe, site, mutations, report, owner });
        let slots = facts.frame_slots();
        let children = if slots.is_empty() { Vec::new() } else { Box::pin(self.fill(frame, key, &slots)).await };
        Ok((FrameTree { key, facts, children }, collected))
    }

    async fn fill(&self, parent: &Child, parent_key: FrameKey, slots: &[FrameSlot]) -> Vec<(Handle, FrameContent)> {
        let (children, withheld) = &self.entrance.children_of(parent, slots).await;
        let content = async |slot: &FrameSlot| match children.iter().find(|child| child.fills(slot)) {
            Some(child) => match self.collect(child, Some((parent_key, slot.handle))).await {
                Ok((tree, ..)) => FrameContent::Read(tree),
                Err(_) => FrameContent::Unavailable,
            },
            None => {
                // A frame that was redirected to such a site no longer has the origin of its `src`.
                let named = withheld.iter().find(|origin| **origin == urls::origin_only(&slot.src));
                let origin = named.or(withheld.first().filter(|_| withheld.len() == 1));
                origin.map_or(FrameContent::Unavailable, |origin| FrameContent::Withheld { origin: origin.clone() })
            }
        };
        slots.iter().map(|slot| slot.handle).zip(join_all(slots.iter().map(content)).await).collect()
    }
}

/// Asks for the costly facts that this report turns out to need.
async fn with_late_facts(probe: &Probe, mut report: HeldReport) -> ToolResult<HeldReport> {
    let (faint, shows_counters) = (report.facts.faint_texts(), report.facts.shows_counters());
    let backdrops = async { if faint.is_empty() { Ok(Vec::new()) } else { probe.call(Backdrops { faint }).await } };
    let counters = async { if shows_counters { probe.call(ReadCounters {}).await } else { Ok(Vec::new()) } };
    let (mut late, counters) = futures::try_join!(backdrops, counters)?;
    late.extend(counters);
    if !late.is_empty() {
        report.facts.add(late)?;
    }
    Ok(report)
}

impl Frame {
    /// Has the browser load the frames in it that wait to be scrolled to, and gives their number.
    pub fn load_lazy_frames(&self) -> usize {
        let slots = self.report.facts.frame_slots();
        let lazy: Vec<Handle> = slots.iter().filter(|slot| slot.is_lazy).map(|slot| slot.handle).collect();
        self.probe.send(LoadFrames { lazy: lazy.clone() });
        lazy.len()
    }
}
