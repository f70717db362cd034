//! A tab's top document: its identity, and what has been read of it.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tablane_shared::calls::PageInfo;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::geometry::Rect;
use tablane_shared::grants::Access;
use tablane_shared::ids::DocumentId;
use tablane_shared::pdf::Pdf;
use tablane_shared::probe::Handle;
use tablane_shared::probe::commands::Select;
use tablane_shared::reader::{self, Element, FrameKey, Selected, Snapshot};
use tablane_shared::target::{Target, What};
use tablane_shared::urls;

use super::navigation::{Navigation, Phase, Response};
use super::{Tab, TabInfo};
use crate::browser;
use crate::browser::time::{Deadline, now};
use crate::context::call::Call;
use crate::context::{access, connection};
use crate::tabs::probe::{HeldReport, Probe};

/// How many documents of a tab keep their ids. One that comes back after that gets a new `documentId`.
const KEPT_DOCUMENTS: usize = 4;
const WAKES_WITHIN_MS: u32 = 10_000;

/// The browser's own id of a document in any frame.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DocumentKey(pub String);

/// What the tab's top frame shows.
#[derive(Clone)]
pub struct Top {
    pub key: DocumentKey,
    pub url: String,
    /// A page of the browser's own, in place of one that did not come.
    pub is_error_page: bool,
    pub arrived_at: f64,
    pub response: Option<Response>,
    pub redirected_from: Option<String>,
}

impl Top {
    pub fn arrived(key: DocumentKey, url: String, by: &Navigation) -> Self {
        let (response, redirected_from) = (by.response.clone(), by.redirected_from().map(str::to_owned));
        Self { key, url, is_error_page: false, arrived_at: now(), response, redirected_from }
    }

    pub fn has_error_status(&self) -> bool {
        self.status().is_some_and(|status| status >= 400)
    }

    pub fn status(&self) -> Option<u16> {
        self.response.as_ref().map(|response| response.status)
    }
}

/// Who can have written into the tab, should it be blank.
#[derive(Clone, Default, PartialEq)]
pub enum BlankOwner {
    #[default]
    Unknown,
    /// An agent asked for a blank page.
    Nobody,
    /// The page that opened the tab, or was in it last.
    Site(String),
}

#[derive(Default)]
pub struct Document {
    /// The text of the PDFs that it shows, or why there is none, by their URLs.
    pub pdfs: RefCell<HashMap<String, Rc<Result<Pdf, String>>>>,
    pub key: DocumentKey,
    pub id: DocumentId,
    /// As it was at the last look.
    pub title: RefCell<String>,
    pub reader: RefCell<reader::Reader>,
    frame_keys: RefCell<HashMap<DocumentKey, FrameKey>>,
    /// The last look at the page, and the frames that it took in.
    pub latest: RefCell<Option<(Rc<Snapshot>, Vec<Frame>)>>,
    /// Held while the rows that the last look skipped are taken in.
    pub completing: futures::lock::Mutex<()>,
    /// What each agent's last screenshot showed.
    pub pictured: RefCell<HashMap<String, Pictured>>,
    /// The frame that was last acted in.
    pub last_frame: Cell<Option<FrameKey>>,
    /// The field that an agent has filled last.
    pub last_field: Cell<Option<(FrameKey, Handle)>>,
    /// Frames that took no probe, and are not waited for again.
    pub closed_frames: RefCell<HashSet<DocumentKey>>,
}

/// A frame as it was when it was last read.
#[derive(Clone)]
pub struct Frame {
    pub key: FrameKey,
    pub probe: Rc<Probe>,
    /// The URL whose grant covers it: its own, or its creator's.
    pub site: String,
    pub mutations: u32,
    pub report: HeldReport,
    /// The frame that holds it, and the element there.
    pub owner: Option<(FrameKey, Handle)>,
}

impl Document {
    pub fn frame_key(&self, key: &DocumentKey) -> FrameKey {
        let mut keys = self.frame_keys.borrow_mut();
        let next = FrameKey(keys.len() as u32);
        *keys.entry(key.clone()).or_insert(next)
    }

    pub fn frames(&self) -> Vec<Frame> {
        self.latest.borrow().as_ref().map_or_default(|(_, frames)| frames.clone())
    }

    pub fn frame(&self, key: FrameKey) -> Option<Frame> {
        self.latest.borrow().as_ref()?.1.iter().find(|frame| frame.key == key).cloned()
    }

    pub fn top_frame(&self) -> Option<Frame> {
        self.latest.borrow().as_ref()?.1.first().cloned()
    }

    pub fn snapshot(&self) -> Option<Rc<Snapshot>> {
        self.latest.borrow().as_ref().map(|(snapshot, _)| snapshot.clone())
    }

    pub fn skips_rows(&self) -> bool {
        self.snapshot().is_some_and(|page| page.skips_rows())
    }

    /// What a target's selectors find in the frames of the last look.
    pub async fn select(&self, target: &Target) -> ToolResult<Selected> {
        let mut selected = Selected::default();
        for selector in
            target.chain().filter_map(|part| if let What::Css(selector) = &part.what { Some(selector) } else { None })
        {
            for frame in self.frames() {
                let found = frame.probe.call(Select { selector: selector.clone() }).await?;
                let found = found.ok_or_else(|| {
                    ErrorCode::InvalidArguments.because("The browser does not take that for a CSS selector.")
                })?;
                selected
                    .entry(selector.clone())
                    .or_default()
                    .extend(found.into_iter().map(|handle| (frame.key, handle)));
            }
        }
        Ok(selected)
    }

    /// Lets go of what was kept for an agent that has gone.
    pub fn release(&self, agent: &str) {
        self.pictured.borrow_mut().remove(agent);
        self.reader.borrow_mut().release(agent);
        if self.reader.borrow().is_unused() {
            self.latest.take();
            self.pdfs.take();
        }
    }

    pub fn require(&self, id: &DocumentId) -> ToolResult<()> {
        if self.id == *id {
            return Ok(());
        }
        Err(ErrorCode::StaleDocument.because(format!(
            "The tab now shows another document ({}), so the ids you have mean nothing there.",
            self.id
        )))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TopFrame {
    url: String,
    document_id: Option<DocumentKey>,
    #[serde(default)]
    error_occurred: bool,
}

impl Tab {
    /// Asks the browser only where no event has told.
    pub async fn top(&self) -> Option<Top> {
        let is_known = |top: &Top| top.is_error_page || self.state().probes.contains_key(&top.key);
        if let Some(top) = self.state().top.clone().filter(|top| is_known(top) || now() - top.arrived_at < 1000.0) {
            return Some(top);
        }
        let serial = self.state().top.as_ref().map(|top| top.key.clone());
        let frame: Option<TopFrame> =
            browser::call("webNavigation.getFrame", json!([{ "tabId": self.id, "frameId": 0 }])).await.ok()?;
        self.update(|state| {
            let TopFrame { url, document_id, error_occurred } = frame?;
            let (key, known) = (document_id?, state.top.as_ref().map(|top| &top.key));
            // An event that came meanwhile is newer than this answer.
            if known == serial.as_ref() && known != Some(&key) {
                let unseen = Top::arrived(key, url, &Navigation::default());
                state.top = Some(Top { is_error_page: error_occurred, arrived_at: 0.0, ..unseen });
            }
            state.top.clone()
        })
    }

    /// The top frame, once the agent is known to be allowed there. A sleeping tab is woken.
    pub async fn granted_top(&self, call: &Call, needed: Access) -> ToolResult<Top> {
        let top = match self.top().await {
            Some(top) if !urls::is_blank(&top.url) && !top.url.is_empty() => top,
            _ => self.first_page(call).await?,
        };
        if self.is_stray(&top.url) {
            return Err(super::not_found());
        } else if let Some(site) = self.site_of(&top.url) {
            access::require(call, &site, needed).await?;
        }
        call.note_site(&top.url);
        self.note_use();
        Ok(top)
    }

    /// macOS may hand the operator's links and Dock clicks to whichever copy of their browser runs.
    pub fn is_stray(&self, url: &str) -> bool {
        let may_get_strays = || browser::is_mac() || browser::is_headless_chromium();
        !connection::is_live() && !self.state().is_agents_doing && !urls::is_blank(url) && may_get_strays()
    }

    /// The URL whose grant covers a page of this tab. A blank page that is nobody's needs none, and one whose owner is
    /// not known can have none.
    fn site_of(&self, url: &str) -> Option<String> {
        match &self.state().blank_owner {
            _ if !urls::is_blank(url) => Some(url.to_owned()),
            _ if !connection::is_live() => None,
            BlankOwner::Nobody => None,
            BlankOwner::Site(owner) => Some(owner.clone()),
            BlankOwner::Unknown => Some(url.to_owned()),
        }
    }

    /// Whether an agent may read this tab at that URL.
    pub async fn is_readable_at(&self, url: &str) -> bool {
        match self.site_of(url) {
            Some(site) => !self.is_stray(url) && access::permits(&site, Access::Read).await,
            None => true,
        }
    }

    /// For a tab that shows nothing: it may be blank, asleep, or about to get its first page.
    async fn first_page(&self, call: &Call) -> ToolResult<Top> {
        let info = TabInfo::of(self.id).await?;
        if info.discarded {
            access::require(call, &info.url, Access::Read).await?;
            self.update(|state| {
                state.top = None;
                state.navigation.ask(None, &info.url);
            });
            self.note_use();
            browser::run("tabs.reload", json!([self.id])).await?;
            // Firefox first commits an empty document under the page's URL.
            let is_awake = |state: &super::TabState| {
                state.top.as_ref().is_some_and(|top| top.response.is_some() || top.is_error_page)
            };
            self.wait(Deadline::after(call.navigation_ms.min(WAKES_WITHIN_MS)), is_awake).await?;
        }
        if info.pending_url.is_some() || urls::is_web(&info.url) || self.state().navigation.is_pending() {
            let has_page = |top: &Top| !urls::is_blank(&top.url);
            let has_ended = |state: &super::TabState| {
                state.top.as_ref().is_some_and(has_page)
                    || (state.navigation.serial > 0 && !state.navigation.is_pending())
            };
            if !self.wait(Deadline::after(call.navigation_ms), has_ended).await?
                && !self.top().await.as_ref().is_some_and(has_page)
            {
                return Err(ErrorCode::NavigationPending.because(
                    "The tab's first page has not come. Try again, or send the tab to its URL with BrowserGoto.",
                ));
            }
        }
        let blank = || Top::arrived(DocumentKey::default(), urls::BLANK.to_owned(), &Navigation::default());
        Ok(self.top().await.filter(|top| !top.url.is_empty()).unwrap_or_else(blank))
    }

    /// Why the tab shows an error page, if it does.
    pub fn require_a_page(&self, top: &Top) -> ToolResult<()> {
        match &self.state().navigation.phase {
            _ if !top.is_error_page || top.has_error_status() || self.state().wants_credentials => Ok(()),
            Phase::Failed(failure) => Err(failure.clone().into()),
            _ => Err(ErrorCode::NavigationFailed
                .because("The tab shows the browser's error page. Reload it, or go elsewhere.")),
        }
    }

    pub fn document(&self, key: &DocumentKey) -> Rc<Document> {
        let documents = &mut self.state.borrow_mut().documents;
        let known = documents.iter().position(|document| document.key == *key).and_then(|at| documents.remove(at));
        let document = known.unwrap_or_else(|| {
            Rc::new(Document { key: key.clone(), id: DocumentId(browser::random_id(6)), ..Document::default() })
        });
        documents.push_front(document.clone());
        documents.truncate(KEPT_DOCUMENTS);
        document
    }

    pub fn key_of(&self, id: &DocumentId) -> Option<DocumentKey> {
        self.state().documents.iter().find(|document| document.id == *id).map(|document| document.key.clone())
    }

    pub fn page(&self, top: &Top, url: &str, title: String) -> PageInfo {
        let document_id = self.document(&top.key).id.clone();
        PageInfo {
            lane: connection::lane(),
            client_id: connection::client_id(),
            tab_id: self.id,
            url: urls::shown(url),
            title,
            document_id,
        }
    }

    /// All that is told of a page without a grant.
    pub fn withheld_page(&self, top: &Top) -> PageInfo {
        self.page(top, &urls::origin_only(&top.url), String::new())
    }
}

/// What a screenshot showed, for actions that name a point on it.
#[derive(Clone)]
pub struct Pictured {
    /// In the coordinates of the viewport as it was scrolled then.
    pub area: Rect,
    pub scroll: (f32, f32),
    pub scale: f32,
    pub controls: Vec<Element>,
}

impl Pictured {
    pub fn on_image(&self, rect: &Rect) -> Rect {
        let (x, y) = ((rect.x - self.area.x) * self.scale, (rect.y - self.area.y) * self.scale);
        Rect { x, y, width: rect.width * self.scale, height: rect.height * self.scale }
    }
}
