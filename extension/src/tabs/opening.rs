//! Opens tabs for agents, out of the operator's way and recognisable.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use serde::Deserialize;
use serde_json::json;
use tablane_shared::error::ToolResult;
use tablane_shared::ids::TabId;
use tablane_shared::urls;
use wasm_bindgen_futures::spawn_local;

use super::{BlankOwner, Listener, Tab, TabInfo, entry, events, known};
use crate::browser::time::{Deadline, sleep};
use crate::browser::{self, Refusal};
use crate::context::call::Call;
use crate::context::{agents, connection};

const GROUP_TITLE: &str = "Tablane";
/// What a window with a toolbar leaves to its page.
const BARE_WINDOW: (u32, u32) = (1280, 773);
/// By then a new tab's own listeners are in place, and the events from before them have come.
const EARLY_EVENTS_MS: u32 = 1000;

/// A Firefox container: cookies and storage for one tab, removed with it.
pub struct Container(String);

pub async fn new_container() -> ToolResult<Container> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Identity {
        cookie_store_id: String,
    }

    let look = json!({ "name": browser::random_id(8), "color": "blue", "icon": "circle" });
    Ok(Container(browser::call::<Identity>("contextualIdentities.create", json!([look])).await?.cookie_store_id))
}

impl std::ops::Deref for Container {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        browser::send("contextualIdentities.remove", json!([self.0]));
    }
}

/// Where nobody looks, each tab is a window of its own: painting a toolbar and a tab strip is a tenth of a load.
pub fn has_bare_windows() -> bool {
    !connection::is_live() && browser::is_headless_chromium() && !browser::is_isolated()
}

thread_local! {
    /// Each bare window has an active tab, and a headless browser keeps no order among windows.
    static IN_FRONT: Cell<Option<TabId>> = Cell::default();
    /// Tabs that open together share them, or each request would be told once for each tab.
    static EARLY_LISTENERS: RefCell<Weak<Vec<Listener>>> = RefCell::default();
}

pub fn note_in_front(tab: TabId) {
    IN_FRONT.set(Some(tab));
}

/// Leaves one tab active: the one that was last opened or activated, or else the youngest.
pub fn as_in_one_window(tabs: &mut [TabInfo]) {
    let front = tabs.iter().map(|info| info.id).max_by_key(|id| (IN_FRONT.get() == Some(*id), id.0));
    tabs.iter_mut().for_each(|info| info.active = Some(info.id) == front);
}

/// Starts loading `url` in a new tab.
pub async fn open(call: &Call, url: &str, container: Option<Container>) -> ToolResult<Rc<Tab>> {
    #[derive(Deserialize)]
    struct Window {
        tabs: [TabInfo; 1],
    }

    let is_live = connection::is_live();
    let others = TabInfo::all(json!({ "windowType": (!has_bare_windows()).then_some("normal") })).await?;
    let early_listeners =
        EARLY_LISTENERS.with_borrow(Weak::upgrade).unwrap_or_else(|| Rc::new(events::watch_requests(None)));
    EARLY_LISTENERS.set(Rc::downgrade(&early_listeners));
    let mut properties = json!({ "url": url });
    if let Some(store) = container.as_deref() {
        properties["cookieStoreId"] = json!(store);
    }
    if has_bare_windows() {
        (properties["type"], properties["width"], properties["height"]) =
            (json!("popup"), json!(BARE_WINDOW.0), json!(BARE_WINDOW.1));
    }
    let info: TabInfo = if others.is_empty() || has_bare_windows() {
        properties["focused"] = json!(!is_live);
        let Window { tabs: [info] } = browser::call("windows.create", json!([properties])).await?;
        info
    } else {
        properties["active"] = json!(!is_live);
        browser::call("tabs.create", json!([properties])).await?
    };
    let tab = adopt(call, &info);
    call.tab.set(call.tab.get().or(Some(tab.id)));
    spawn_local(async move {
        sleep(EARLY_EVENTS_MS).await;
        drop(early_listeners);
    });
    tab.update(|state| {
        state.container = container;
        if urls::is_blank(url) {
            state.blank_owner = BlankOwner::Nobody;
        }
        // The tab's first events may have come before its id did.
        if state.navigation.serial == 0 || (!urls::is_blank(url) && urls::is_blank(&state.navigation.last_url)) {
            state.navigation.ask(None, url);
        }
    });
    if !is_live {
        close_unused_blanks(&others);
    }
    Ok(tab)
}

/// A page in an endless loop lets no navigation begin, so a new tab takes the place of its own.
pub async fn replace_stuck(call: &Call, stuck: &Tab) -> ToolResult<Rc<Tab>> {
    let tab = open(call, urls::BLANK, stuck.update(|state| state.container.take())).await?;
    super::replace(stuck.id, tab.id);
    // The blank page's arrival must not be taken for that of the next.
    tab.wait(Deadline::after(EARLY_EVENTS_MS), |state| state.top.is_some() && !state.navigation.is_pending()).await?;
    browser::run("tabs.remove", json!([stuck.id])).await?;
    Ok(tab)
}

/// Makes a tab that an agent's call brought about that agent's own.
pub fn adopt(call: &Call, info: &TabInfo) -> Rc<Tab> {
    let tab = entry(info.id);
    tab.note_use();
    tab.update(|state| {
        (state.expected_until, state.is_agents_doing) = (Some(Deadline::after(call.navigation_ms)), true)
    });
    agents::note_opened(tab.id, &call.agent);
    note_in_front(tab.id);
    if connection::is_live() {
        let (id, window) = (info.id, info.window_id);
        // A browser without tab groups refuses, and loses only the label.
        spawn_local(async move { drop(put_in_group(id, window).await) });
    }
    tab
}

/// An automation browser, and each isolated context, starts with a blank tab that nobody asked for.
fn close_unused_blanks(tabs: &[TabInfo]) {
    let is_unused = |info: &&TabInfo| known(info.id).is_none_or(|tab| tab.state().listeners.is_empty());
    for info in tabs.iter().filter(is_unused).filter(|info| info.url.is_empty() || urls::is_blank(&info.url)) {
        if agents::opener_of(info.id).is_none() && info.pending_url.as_deref().is_none_or(urls::is_blank) {
            browser::send("tabs.remove", json!([info.id]));
        }
    }
}

async fn put_in_group(tab: TabId, window: i64) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Group {
        id: i64,
    }

    let groups: Vec<Group> =
        browser::call("tabGroups.query", json!([{ "windowId": window, "title": GROUP_TITLE }])).await?;
    if let Some(group) = groups.first() {
        return browser::run("tabs.group", json!([{ "tabIds": [tab], "groupId": group.id }])).await;
    }
    let new = json!({ "tabIds": [tab], "createProperties": { "windowId": window } });
    let group: i64 = browser::call("tabs.group", json!([new])).await?;
    browser::run("tabGroups.update", json!([group, { "title": GROUP_TITLE, "color": "cyan" }])).await
}
