//! What the background knows of each tab, kept current by the browser's events.

pub mod capture;
pub mod debugger;
mod dialogs;
mod document;
pub mod downloads;
mod events;
mod excerpts;
pub mod navigation;
pub mod network;
pub mod opening;
pub mod person;
pub mod probe;
mod strays;
mod taken;

use std::cell::{Ref, RefCell};
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use futures::lock::{Mutex, MutexGuard};
use serde::Deserialize;
use serde_json::json;
use tablane_shared::calls::NewTab;
use tablane_shared::emulation::Emulation;
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::ids::TabId;
use tablane_shared::reader::{Notice, SeenChrome};

use self::debugger::Attachment;
pub use self::dialogs::Answering;
pub use self::document::{BlankOwner, Document, DocumentKey, Frame, Pictured, Top};
pub use self::events::listen;
use self::navigation::Navigation;
use crate::browser::requests::{Progress, Request};
use crate::browser::time::{Deadline, Signal, first, sleep};
use crate::browser::{self, Listener};
use crate::context::{agents, connection, secrets};
use crate::tabs::probe::Probe;

pub struct Tab {
    pub id: TabId,
    state: RefCell<TabState>,
    changed: Signal,
    acting: Mutex<()>,
    pub attaching: Mutex<()>,
}

#[derive(Default)]
pub struct TabState {
    /// `None` when it must be asked of the browser.
    pub top: Option<Top>,
    pub navigation: Navigation,
    /// The latest first. Earlier ones may come back from the back/forward cache.
    documents: VecDeque<Rc<Document>>,
    pub probes: HashMap<DocumentKey, Rc<Probe>>,
    /// The ids of the frames whose next page is on its way.
    pub loading_frames: HashSet<i64>,
    /// When a style sheet, or the page of a frame, last came.
    pub last_part_came_at: f64,
    /// Each with the site of its frame.
    notices: VecDeque<(String, Notice)>,
    taken: taken::Record,
    /// For each agent.
    pub seen_chrome: HashMap<String, Rc<RefCell<SeenChrome>>>,
    /// The server has asked for a name and a password of its own kind, for the latest page.
    pub wants_credentials: bool,
    pub blank_owner: BlankOwner,
    pub network: network::Log,
    /// What has come of a request for a page that no navigation has been announced for.
    unannounced: Vec<(Progress, Request)>,
    pub dialogs: dialogs::Dialogs,
    pub debugger: Attachment,
    pub emulation: Emulation,
    /// An agent or one of its pages has opened it, or sent it somewhere.
    pub is_agents_doing: bool,
    pub person: person::Person,
    /// The tab that the page opened last.
    pub opened: Option<NewTab>,
    /// Until then, a page that the tab lands on is there for an agent.
    pub expected_until: Option<Deadline>,
    /// Empty until an agent uses the tab.
    listeners: Vec<Listener>,
    container: Option<opening::Container>,
    pub closed: bool,
}

impl TabState {
    pub fn has_left(&self, top: &Top) -> bool {
        self.top.as_ref().is_none_or(|now| now.key != top.key)
    }
}

/// The browser's own record of a tab.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TabInfo {
    pub id: TabId,
    pub window_id: i64,
    #[serde(default)]
    pub url: String,
    #[serde(default)]
    pub title: String,
    pub active: bool,
    #[serde(default)]
    pub discarded: bool,
    #[serde(default)]
    pub frozen: bool,
    pub incognito: bool,
    pub pending_url: Option<String>,
    pub width: Option<i32>,
    pub height: Option<i32>,
}

impl TabInfo {
    pub async fn of(id: TabId) -> ToolResult<Self> {
        browser::call("tabs.get", json!([id])).await.ok().filter(Self::is_in_reach).ok_or_else(not_found)
    }

    pub async fn all(query: serde_json::Value) -> ToolResult<Vec<Self>> {
        let tabs: Vec<Self> = browser::call("tabs.query", json!([query])).await?;
        Ok(tabs.into_iter().filter(Self::is_in_reach).collect())
    }

    fn is_in_reach(&self) -> bool {
        !(self.incognito && connection::is_live())
    }
}

fn not_found() -> ToolError {
    ErrorCode::TabNotFound.because("There is no such tab, or it was closed. BrowserTabs lists the open ones.")
}

thread_local! {
    /// Chromium may give a tab a new id as it discards it.
    static REPLACED: RefCell<HashMap<TabId, TabId>> = RefCell::default();
    static TABS: RefCell<HashMap<TabId, Rc<Tab>>> = RefCell::default();
}

pub fn known(id: TabId) -> Option<Rc<Tab>> {
    TABS.with_borrow(|tabs| tabs.get(&id).cloned())
}

/// The state of a tab that the browser has named.
pub fn entry(id: TabId) -> Rc<Tab> {
    let new = || {
        let (state, changed, acting, attaching) = Default::default();
        Rc::new(Tab { id, state, changed, acting, attaching })
    };
    TABS.with_borrow_mut(|tabs| tabs.entry(id).or_insert_with(new).clone())
}

/// The state of a tab that an agent has named.
pub async fn find(id: TabId) -> ToolResult<Rc<Tab>> {
    let id = REPLACED
        .with_borrow(|replaced| std::iter::successors(Some(id), |id| replaced.get(id).copied()).last().unwrap_or(id));
    match known(id).filter(|tab| !tab.state().listeners.is_empty()) {
        Some(tab) => Ok(tab),
        None => TabInfo::of(id).await.map(|_| entry(id)),
    }
}

pub fn release_snapshots_of(agent: &str) {
    for tab in TABS.with_borrow(|tabs| tabs.values().cloned().collect::<Vec<_>>()) {
        // Another agent's action relies on the last look.
        if tab.acting.try_lock().is_some() {
            tab.state().documents.iter().for_each(|document| document.release(agent));
        }
    }
}

fn replace(old: TabId, new: TabId) {
    REPLACED.with_borrow_mut(|replaced| replaced.insert(old, new));
    agents::opener_of(old).into_iter().for_each(|opener| agents::note_opened(new, &opener));
    secrets::share(old, new);
    remove(old);
}

fn remove(id: TabId) {
    if let Some(tab) = TABS.with_borrow_mut(|tabs| tabs.remove(&id)) {
        let debugger = tab.update(|state| std::mem::take(&mut state.debugger));
        drop(tab.update(|state| std::mem::replace(state, TabState { closed: true, debugger, ..TabState::default() })));
    }
    agents::forget_tab(id);
    secrets::forget_tab(id);
}

impl Tab {
    pub fn state(&self) -> Ref<'_, TabState> {
        self.state.borrow()
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut TabState) -> T) -> T {
        let result = change(&mut self.state.borrow_mut());
        self.changed.notify();
        result
    }

    /// Waits until `check` gives something. The caller sets the deadline.
    pub async fn until<T>(&self, mut check: impl FnMut(&TabState) -> Option<T>) -> T {
        self.changed.until(|| check(&self.state())).await
    }

    /// Waits until `check` holds; false at the deadline.
    pub async fn wait(&self, deadline: Deadline, mut check: impl FnMut(&TabState) -> bool) -> ToolResult<bool> {
        let holds = async { self.until(|state| check(state).then_some(Ok(()))).await };
        deadline.race(self.unless_blocked(holds)).await.transpose().map(|held| held.is_some())
    }

    /// Gives up on work that cannot end, because the tab is closed or a dialog has stopped its page.
    pub async fn unless_blocked<T>(&self, work: impl Future<Output = ToolResult<T>>) -> ToolResult<T> {
        let blocked = self.until(|state| match &state.dialogs.open {
            _ if state.closed => Some(Err(not_found())),
            Some(dialog) => Some(Err(dialogs::blocked_by(dialog))),
            None => None,
        });
        first(blocked, work).await
    }

    /// Actions and navigations on one tab run one at a time.
    pub async fn take_turn(&self, deadline: Deadline) -> ToolResult<MutexGuard<'_, ()>> {
        let busy = || ErrorCode::TabBusy.because("An earlier call on this tab is still running. Try again after it.");
        deadline.race(self.acting.lock()).await.ok_or_else(busy)
    }

    /// Only a tab that an agent uses pays for events on its requests.
    pub fn note_use(&self) {
        if self.state().listeners.is_empty() {
            let listeners = events::watch_requests(Some(self.id));
            self.update(|state| state.listeners = listeners);
        }
    }
}

/// Firefox runs no animation and no observer in a hidden tab, except for a moment after it is told to warm it up.
pub async fn keep_drawing<T>(tab: impl Fn() -> Option<TabId>) -> T {
    const WARM_FOR_MS: u32 = 100;
    while browser::is_firefox() {
        if let Some(tab) = tab().and_then(known).filter(|tab| !tab.state().probes.is_empty()) {
            browser::send("tabs.warmup", json!([tab.id]));
        }
        sleep(WARM_FOR_MS).await;
    }
    std::future::pending().await
}
