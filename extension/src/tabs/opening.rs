//! Opens tabs for agents, out of the operator's way and recognisable.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;
use tablane_shared::error::ToolResult;
use tablane_shared::ids::TabId;
use tablane_shared::urls;
use wasm_bindgen_futures::spawn_local;

use super::{Tab, TabInfo, entry, known};
use crate::browser::{self, Refusal};
use crate::call::Call;
use crate::time::{Deadline, sleep};
use crate::{agents, bridge};

const GROUP_TITLE: &str = "Tablane";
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

/// Starts loading `url` in a new tab.
pub async fn open(call: &Call, url: &str, container: Option<Container>) -> ToolResult<Rc<Tab>> {
    #[derive(Deserialize)]
    struct Window {
        tabs: [TabInfo; 1],
    }

    let is_live = bridge::is_live();
    let others = TabInfo::all(json!({ "windowType": "normal" })).await?;
    let early_listeners = browser::requests::watch(None, super::events::request);
    let mut properties = json!({ "url": url });
    if let Some(store) = container.as_deref() {
        properties["cookieStoreId"] = json!(store);
    }
    let info: TabInfo = if others.is_empty() {
        properties["focused"] = json!(!is_live);
        let Window { tabs: [info] } = browser::call("windows.create", json!([properties])).await?;
        info
    } else {
        properties["active"] = json!(!is_live);
        browser::call("tabs.create", json!([properties])).await?
    };
    let tab = adopt(call, &info);
    spawn_local(async move {
        sleep(EARLY_EVENTS_MS).await;
        drop(early_listeners);
    });
    tab.update(|state| {
        state.container = container;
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

/// Makes a tab that an agent's call brought about that agent's own.
pub fn adopt(call: &Call, info: &TabInfo) -> Rc<Tab> {
    let tab = entry(info.id);
    tab.note_use();
    tab.update(|state| state.expected_until = Some(Deadline::after(call.navigation_ms)));
    agents::note_opened(tab.id, &call.agent);
    if bridge::is_live() {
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
