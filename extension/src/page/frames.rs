//! Collects the facts of a document and of its granted frames, each in its place.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::join_all;
use tablane_shared::error::ToolResult;
use tablane_shared::probe::commands::{Backdrops, Collect, CollectRest, LoadFrames};
use tablane_shared::probe::{Collected, Handle, PageFacts, Work};
use tablane_shared::reader::{FrameContent, FrameFacts, FrameKey, FrameSlot, FrameTree, Reader, Snapshot};
use tablane_shared::urls;

use super::entrance::{Child, Entrance};
use crate::browser::time::{Deadline, now};
use crate::context::secrets;
use crate::tabs::probe::{Probe, page_left};
use crate::tabs::{Document, Frame, HeldReport, Tab, Top};

const COLLECT_MS: u32 = 30_000;
/// Few lists have more letters than this in a token, spaces aside.
const CHARACTERS_PER_TOKEN: usize = 4;

pub struct Observed {
    pub snapshot: Rc<Snapshot>,
    pub page: PageFacts,
    pub work: Option<Work>,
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
pub enum Moment {
    Now,
    /// With a budget, rows that a scene of that size cannot reach may be skipped.
    ContentLoaded {
        budget: Option<usize>,
    },
    /// That of the look which skipped rows.
    OfTheLastLook,
}

struct Collector<'a> {
    moment: Moment,
    entrance: Entrance<'a>,
    document: &'a Document,
    frames: RefCell<Vec<Frame>>,
}

impl OpenPage<'_> {
    pub async fn observe(self) -> ToolResult<Observed> {
        self.observe_at(Moment::Now).await
    }

    pub async fn observe_at(self, moment: Moment) -> ToolResult<Observed> {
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

    async fn take_in(self, moment: Moment) -> ToolResult<Observed> {
        let Self { tab, top, document, probe } = self;
        let collector =
            Collector { moment, entrance: Entrance::to(tab, document), document, frames: RefCell::default() };
        let site = probe.origin.clone().filter(|_| urls::is_blank(&top.url)).unwrap_or(top.url.clone());
        let root = Child::top(top.key.clone(), probe.clone(), site);
        let (tree, page, work) = collector.collect(&root, None).await?;
        let observe = if moment == Moment::OfTheLastLook { Reader::observe_rest } else { Reader::observe };
        let snapshot = observe(&mut document.reader.borrow_mut(), tree, now());
        secrets::learn(tab.id, &top.url, snapshot.secrets.iter().cloned(), false);
        document.latest.replace(Some((snapshot.clone(), collector.frames.take())));
        document.title.replace(page.title.clone());
        Ok(Observed { snapshot, page, work })
    }
}

impl Collector<'_> {
    async fn collect(
        &self,
        frame: &Child,
        owner: Option<(FrameKey, Handle)>,
    ) -> ToolResult<(FrameTree, PageFacts, Option<Work>)> {
        let key = self.document.frame_key(&frame.key);
        let held = self.document.frame(key).map(|earlier| earlier.report);
        let (serial, deadline) = (held.as_ref().map(|report| report.serial), Deadline::after(COLLECT_MS));
        let collect = |after_load, enough| frame.probe.call_by(deadline, Collect { after_load, held: serial, enough });
        let Collected { report, page, work } = match if owner.is_none() { self.moment } else { Moment::Now } {
            Moment::Now => collect(false, None).await?,
            Moment::ContentLoaded { budget } => {
                collect(true, budget.map(|tokens| tokens * CHARACTERS_PER_TOKEN)).await?
            }
            Moment::OfTheLastLook => frame.probe.call_by(deadline, CollectRest {}).await?.ok_or_else(page_left)?,
        };
        let report = match report {
            Some((serial, packed)) => {
                let mut facts = FrameFacts::decode(&packed, held.as_ref().map(|held| &held.facts))?;
                frame.probe.busy_until.set(facts.skips_rows().then(|| Deadline::after(COLLECT_MS)));
                let faint = facts.faint_texts();
                if !faint.is_empty() {
                    facts.add(frame.probe.call(Backdrops { faint }).await?)?;
                }
                HeldReport { serial, facts }
            }
            None => held.ok_or_else(page_left)?,
        };
        let (probe, site) = (frame.probe.clone(), frame.site.clone());
        let facts = report.facts.clone();
        self.frames.borrow_mut().push(Frame { key, probe, site, mutations: page.mutations, report, owner });
        let slots = facts.frame_slots();
        let children = if slots.is_empty() { Vec::new() } else { Box::pin(self.fill(frame, key, &slots)).await };
        Ok((FrameTree { key, facts, children }, page, work))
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

impl Frame {
    /// Has the browser load the frames in it that wait to be scrolled to, and gives their number.
    pub fn load_lazy_frames(&self) -> usize {
        let slots = self.report.facts.frame_slots();
        let lazy: Vec<Handle> = slots.iter().filter(|slot| slot.is_lazy).map(|slot| slot.handle).collect();
        self.probe.send(LoadFrames { lazy: lazy.clone() });
        lazy.len()
    }
}
