//! Gets a probe into each granted frame, and finds the element that shows it.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tablane_shared::grants::Access;
use tablane_shared::probe::PlaceInParent;
use tablane_shared::probe::commands::{AwaitContent, FindPlaceInParent, TagFrame};
use tablane_shared::reader::FrameSlot;
use tablane_shared::urls;

use crate::browser;
use crate::browser::time::{Deadline, sleep};
use crate::context::access;
use crate::tabs::probe::{FRAME_ANSWER_MS, Probe};
use crate::tabs::{Document, DocumentKey, Tab};

const MOST_FRAMES: usize = 250;
const TAG_ROUNDS: u32 = 12;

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

/// A frame that has a probe, before its element is known.
pub struct Child {
    id: i64,
    pub key: DocumentKey,
    pub probe: Rc<Probe>,
    pub site: String,
    place: PlaceInParent,
}

impl Child {
    pub fn top(key: DocumentKey, probe: Rc<Probe>, site: String) -> Self {
        Self { id: 0, key, probe, site, place: PlaceInParent::default() }
    }

    pub fn fills(&self, slot: &FrameSlot) -> bool {
        match self.place.index {
            Some(_) => self.place.index == slot.window_index,
            None => self.place.tag == Some(slot.handle),
        }
    }
}

/// Serves one look at a page.
pub struct Entrance<'a> {
    tab: &'a Tab,
    document: &'a Document,
    /// Asked of the browser when the first frame turns up.
    listed: RefCell<Option<Rc<Vec<Listed>>>>,
}

impl<'a> Entrance<'a> {
    pub fn to(tab: &'a Tab, document: &'a Document) -> Self {
        Self { tab, document, listed: RefCell::default() }
    }

    /// The frames in `parent` that could be entered, and the origins of those that lack a grant.
    pub async fn children_of(&self, parent: &Child, slots: &[FrameSlot]) -> (Vec<Child>, Vec<String>) {
        let listed = self.listed().await;
        // A frame that is still to load, or never will, is blank too. Only one without an address is meant to be.
        let has_inline_frames = slots.iter().any(|slot| !urls::is_web(&slot.src));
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
        (children, withheld)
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
        if let Some(origin) = probe.origin.clone().filter(|origin| urls::is_web(origin)) {
            site = access::permits_site(&origin, Access::Read).then(|| origin.clone()).ok_or(Some(origin))?;
        }
        let loaded = deadline.at_most(FRAME_ANSWER_MS / 2).race(probe.run(AwaitContent {}));
        let (_, place) = futures::join!(loaded, probe.call_by(deadline, FindPlaceInParent {}));
        Ok(Child { id: frame.frame_id, key, place: place.map_err(|_| None)?, probe, site })
    }
}

/// Firefox names an element's frame. Chromium does not: there a frame is known by its place in `window.frames` or,
/// in a shadow root, where it has none, by a message with its element's handle.
async fn place(parent: &Child, slots: &[FrameSlot], children: &mut [Child]) {
    let tag = async |slot: &FrameSlot| parent.probe.call(TagFrame { handle: slot.handle }).await.unwrap_or_default();
    if browser::is_firefox() {
        let ids = join_all(slots.iter().map(tag)).await;
        for child in children {
            let own = slots.iter().zip(&ids).find(|(_, id)| **id == Some(child.id as f64));
            child.place = PlaceInParent { index: None, tag: own.map(|(slot, _)| slot.handle) };
        }
        return;
    }
    let is_untagged =
        |slot: &&FrameSlot| slot.window_index.is_none() && !children.iter().any(|child| child.fills(slot));
    let tagged = join_all(slots.iter().filter(is_untagged).map(tag)).await;
    for round in (0..TAG_ROUNDS).take_while(|_| !tagged.is_empty()) {
        for child in children.iter_mut().filter(|child| child.place.index.is_none() && child.place.tag.is_none()) {
            sleep(round * 2).await;
            child.place = child.probe.call(FindPlaceInParent {}).await.unwrap_or_default();
        }
    }
}
