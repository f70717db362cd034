//! Collects the facts of a document and of its granted frames, each in its place.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::error::ToolResult;
use tablane_shared::grants::Access;
use tablane_shared::reader::{
    FrameContent, FrameFacts, FrameKey, FrameSlot, FrameTree, Handle, MAX_ELEMENTS, Snapshot, Target,
};
use tablane_shared::urls;

use crate::activity::Work;
use crate::probe::Probe;
use crate::tabs::{Document, DocumentKey, Frame, Tab, Top};
use crate::time::{Deadline, sleep};
use crate::{access, browser};

const COLLECT_MS: u32 = 30_000;
/// A frame that takes longer to answer is shown as unavailable, so that it cannot hold up its page.
const FRAME_ANSWER_MS: u32 = 2000;
const MOST_FRAMES: usize = 250;
const TAG_ROUNDS: u32 = 12;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PageFacts {
    /// A script has sent the tab elsewhere while the page loaded.
    pub leaving: bool,
    /// A style sheet has not come, or has failed.
    pub lacks_styles: bool,
    /// When the probe began to collect, in milliseconds since the epoch.
    pub at: f64,
    pub url: String,
    pub title: String,
    pub hidden: bool,
    pub mutations: u32,
}

/// An element's href and its record's text, as the DOM has them.
#[derive(Deserialize)]
pub struct Fingerprint {
    pub href: Option<String>,
    pub text: String,
    pub mutations: u32,
}

pub struct Observed {
    pub snapshot: Rc<Snapshot>,
    pub page: PageFacts,
    pub work: Option<Work>,
    /// Of the target that was asked for, taken in the same task as its frame's facts.
    pub fingerprint: Option<Fingerprint>,
}

/// A frame's facts as the probe packs them.
#[derive(Deserialize)]
struct Packed {
    serial: u32,
    numbers: String,
    strings: String,
}

/// The probe sends no other while it finds that this one still holds.
#[derive(Clone)]
pub struct Report {
    serial: u32,
    facts: FrameFacts,
}

#[derive(Deserialize)]
struct Collected {
    report: Option<Packed>,
    page: PageFacts,
    work: Option<Work>,
    fingerprint: Option<Fingerprint>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    frame_id: i64,
    url: String,
    document_id: Option<DocumentKey>,
    parent_document_id: Option<DocumentKey>,
    #[serde(default)]
    error_occurred: bool,
}

#[derive(Deserialize, Default)]
struct Place {
    index: Option<u32>,
    tag: Option<Handle>,
}

/// A frame that has a probe, before its element is known.
struct Child {
    id: i64,
    key: DocumentKey,
    probe: Rc<Probe>,
    site: String,
    place: Place,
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
    ContentLoaded,
}

struct Collector<'a> {
    moment: Moment,
    tab: &'a Tab,
    document: &'a Document,
    target: Option<&'a Target>,
    /// Asked of the browser when the first frame turns up.
    listed: RefCell<Option<Rc<Vec<Listed>>>>,
    frames: RefCell<Vec<Frame>>,
    fingerprint: RefCell<Option<Fingerprint>>,
}

impl OpenPage<'_> {
    pub async fn observe(self) -> ToolResult<Observed> {
        self.observe_at(Moment::Now, None).await
    }

    pub async fn observe_at(self, moment: Moment, target: Option<&Target>) -> ToolResult<Observed> {
        let Self { tab, top, document, probe } = self;
        let (listed, frames, fingerprint) = Default::default();
        let collector = Collector { moment, tab, document, target, listed, frames, fingerprint };
        let site = probe.origin.clone().filter(|_| urls::is_blank(&top.url)).unwrap_or(top.url.clone());
        let root = Child { id: 0, key: top.key.clone(), probe: probe.clone(), site, place: Place::default() };
        let (tree, page, work) = collector.collect(&root, None).await?;
        let snapshot = document.reader.borrow_mut().observe(tree);
        document.latest.replace(Some((snapshot.clone(), collector.frames.take())));
        document.title.replace(page.title.clone());
        Ok(Observed { snapshot, page, work, fingerprint: collector.fingerprint.take() })
    }
}

impl Collector<'_> {
    async fn collect(
        &self,
        frame: &Child,
        owner: Option<(FrameKey, Handle)>,
    ) -> ToolResult<(FrameTree, PageFacts, Option<Work>)> {
        let key = self.document.frame_key(&frame.key);
        let claim_for = self.target.filter(|target| target.frame == key).map(node_of);
        let held = self.document.frames().into_iter().find(|earlier| earlier.key == key).map(|earlier| earlier.report);
        let options = json!({
            "afterLoad": self.moment == Moment::ContentLoaded && owner.is_none(), "maxElements": MAX_ELEMENTS,
            "held": held.as_ref().map(|report| report.serial), "claimFor": claim_for,
        });
        let Collected { report, page, work, fingerprint } =
            frame.probe.call_by(Deadline::after(COLLECT_MS), "collect", options).await?;
        let report = match report {
            Some(Packed { serial, numbers, strings }) => {
                Report { serial, facts: FrameFacts::decode(&numbers, &strings)? }
            }
            None => held.ok_or_else(crate::probe::page_left)?,
        };
        if fingerprint.is_some() {
            self.fingerprint.replace(fingerprint);
        }
        let (probe, site) = (frame.probe.clone(), frame.site.clone());
        let facts = report.facts.clone();
        self.frames.borrow_mut().push(Frame { key, probe, site, mutations: page.mutations, report, owner });
        let slots = facts.frame_slots();
        let children = if slots.is_empty() { Vec::new() } else { Box::pin(self.fill(frame, key, &slots)).await };
        Ok((FrameTree { key, facts, children }, page, work))
    }

    async fn fill(&self, parent: &Child, parent_key: FrameKey, slots: &[FrameSlot]) -> Vec<(Handle, FrameContent)> {
        let listed = self.listed().await;
        // A frame that is still to load, or never will, is blank too. Only one without an address is meant to be.
        let has_inline_frames = slots.iter().any(|slot| !slot.src.starts_with("http"));
        let is_child = |frame: &&Listed| frame.parent_document_id.as_ref() == Some(&parent.key);
        let entered =
            listed.iter().take(MOST_FRAMES).filter(is_child).map(|frame| self.enter(frame, parent, has_inline_frames));
        let (mut children, mut withheld) = (Vec::new(), Vec::new());
        for outcome in join_all(entered).await {
            match outcome {
                Ok(child) => children.push(child),
                Err(origin) => withheld.extend(origin),
            }
        }
        place(parent, slots, &mut children).await;
        let (children, withheld) = (&children, &withheld);
        let content = async |slot: &FrameSlot| match children.iter().find(|child| child.place.is(slot)) {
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

    async fn listed(&self) -> Rc<Vec<Listed>> {
        if let Some(listed) = self.listed.borrow().clone() {
            return listed;
        }
        let listed = browser::call("webNavigation.getAllFrames", json!([{ "tabId": self.tab.id }])).await;
        self.listed.borrow_mut().insert(Rc::new(listed.unwrap_or_default())).clone()
    }

    /// Gets a probe into a frame. The error is the frame's origin where a grant is what it lacks.
    async fn enter(&self, frame: &Listed, parent: &Child, enter_blank: bool) -> Result<Child, Option<String>> {
        let key = frame.document_id.clone().ok_or(None)?;
        let is_blank = frame.url.is_empty() || urls::is_blank(&frame.url);
        let is_made_by_parent = is_blank || frame.url.starts_with("about:srcdoc") || frame.url.starts_with("data:");
        let mut site = if is_made_by_parent { parent.site.clone() } else { frame.url.clone() };
        let has_probe = self.tab.state().probes.contains_key(&key);
        if !has_probe
            && (frame.error_occurred
                || (is_blank && !enter_blank)
                || self.document.closed_frames.borrow().contains(&key))
        {
            return Err(None);
        }
        if !access::permits(&site, Access::Read).await {
            return Err(Some(urls::origin_only(&site)));
        }
        let deadline = Deadline::after(FRAME_ANSWER_MS);
        let Ok(probe) = Probe::of(self.tab, &key, deadline).await else {
            self.document.closed_frames.borrow_mut().insert(key);
            return Err(None);
        };
        // Whoever sends a frame to a blank page owns that page, and it need not be the parent.
        if let Some(origin) = probe.origin.clone().filter(|origin| origin.starts_with("http")) {
            site = access::permits_site(&origin, Access::Read).then(|| origin.clone()).ok_or(Some(origin))?;
        }
        let loaded = deadline.at_most(FRAME_ANSWER_MS / 2).race(probe.run("contentLoaded", Value::Null));
        let (_, place) = futures::join!(loaded, probe.call_by(deadline, "placeInParent", Value::Null));
        Ok(Child { id: frame.frame_id, key, place: place.map_err(|_| None)?, probe, site })
    }
}

impl Place {
    fn is(&self, slot: &FrameSlot) -> bool {
        match self.index {
            Some(_) => self.index == slot.window_index,
            None => self.tag == Some(slot.handle),
        }
    }
}

/// Firefox names an element's frame. Chromium does not: there a frame is known by its place in `window.frames` or,
/// in a shadow root, where it has none, by a message with its element's handle.
async fn place(parent: &Child, slots: &[FrameSlot], children: &mut [Child]) {
    let tag = async |slot: &FrameSlot| {
        parent.probe.call::<Option<i64>>("tagFrame", json!(slot.handle)).await.unwrap_or_default()
    };
    if browser::is_firefox() {
        let ids = join_all(slots.iter().map(tag)).await;
        for child in children {
            let own = slots.iter().zip(&ids).find(|(_, id)| **id == Some(child.id));
            child.place = Place { index: None, tag: own.map(|(slot, _)| slot.handle) };
        }
        return;
    }
    let is_untagged =
        |slot: &&FrameSlot| slot.window_index.is_none() && !children.iter().any(|child| child.place.is(slot));
    let tagged = join_all(slots.iter().filter(is_untagged).map(tag)).await;
    for round in (0..TAG_ROUNDS).take_while(|_| !tagged.is_empty()) {
        for child in children.iter_mut().filter(|child| child.place.index.is_none() && child.place.tag.is_none()) {
            sleep(round * 2).await;
            child.place = child.probe.call("placeInParent", Value::Null).await.unwrap_or_default();
        }
    }
}

/// How the probe names a target.
pub fn node_of(target: &Target) -> Value {
    json!({ "handle": target.handle, "record": target.record })
}
