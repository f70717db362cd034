//! The browser's latest downloads. They name no tab, so an action claims one by its URL or origin.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tablane_shared::calls::Download;
use tablane_shared::grants::Access;

use crate::browser;
use crate::browser::time::{Deadline, Signal, now};
use crate::context::{access, connection};
use tablane_shared::json::to_data;

pub const DOWNLOAD_MS: u32 = 10_000;
const KEPT: usize = 10;

#[derive(Clone, Deserialize)]
pub struct Item {
    id: i64,
    pub url: String,
    #[serde(rename = "finalUrl")]
    final_url: Option<String>,
    pub referrer: Option<String>,
    filename: String,
    state: String,
}

#[derive(Default)]
struct Downloads {
    begun: RefCell<VecDeque<(f64, Item)>>,
    changes: Cell<u32>,
    changed: Signal,
    has_focus: Cell<bool>,
}

thread_local! {
    static DOWNLOADS: Rc<Downloads> = Rc::default();
}

pub fn listen(on_begin: fn(&str)) {
    let note_change = |downloads: &Rc<Downloads>| {
        downloads.changes.set(downloads.changes.get() + 1);
        downloads.changed.notify();
    };
    browser::listen("downloads.onCreated", json!([]), move |item: Item| {
        DOWNLOADS.with(|downloads| {
            let mut begun = downloads.begun.borrow_mut();
            begun.push_front((now(), item.clone()));
            begun.truncate(KEPT);
        });
        DOWNLOADS.with(note_change);
        on_begin(&item.url);
    })
    .forever();
    if browser::is_firefox() {
        let note_focus = |has_focus| DOWNLOADS.with(|downloads| downloads.has_focus.set(has_focus));
        browser::listen("windows.onFocusChanged", json!([]), move |window: i64| note_focus(window >= 0)).forever();
        note_focus(true);
    }
    browser::listen("downloads.onChanged", json!([]), move |_: IgnoredAny| DOWNLOADS.with(note_change)).forever();
}

/// Firefox shows its panel for a page's download while the operator is at one of its windows.
pub fn would_open_a_panel() -> bool {
    connection::is_live() && DOWNLOADS.with(|downloads| downloads.has_focus.get())
}

/// Downloads a URL as the extension's own doing. Without a name, the server's is taken.
pub async fn save(url: &str, name: &str) -> Option<Download> {
    // Firefox takes no `data:` URL here.
    let url = if url.starts_with("data:") {
        browser::fetch::get(url).await.ok()?.object_url().await.ok()?
    } else {
        url.to_owned()
    };
    let name =
        name.replace(|c: char| c.is_control() || r#"/\:*?"<>|%"#.contains(c), "_").trim_matches(['.', ' ']).to_owned();
    let options = json!({ "url": url, "filename": Some(name).filter(|name| !name.is_empty()), "saveAs": false });
    let (began_at, ends) = (now(), Deadline::after(DOWNLOAD_MS));
    let id: i64 = browser::call("downloads.download", json!([to_data(&options)])).await.ok()?;
    let download = find(began_at, |item| item.id == id, ends, ends).await;
    let _ = web_sys::Url::revoke_object_url(&url);
    download
}

/// The download that began after `since` and that `is_ours`, if one does by `begins`; saved, if it is by `ends`.
pub async fn find(since: f64, is_ours: impl Fn(&Item) -> bool, begins: Deadline, ends: Deadline) -> Option<Download> {
    let downloads = DOWNLOADS.with(Rc::clone);
    let ours = || downloads.begun.borrow().iter().find(|(at, item)| *at >= since && is_ours(item)).cloned();
    let (_, mut item) = match ours() {
        None if begins.passed() => return None,
        _ => begins.race(downloads.changed.until(ours)).await?,
    };
    loop {
        let seen = downloads.changes.get();
        item = browser::call::<Vec<Item>>("downloads.search", json!([{ "id": item.id }])).await.ok()?.pop()?;
        let changed = downloads.changed.until(|| (downloads.changes.get() != seen).then_some(()));
        if item.state != "in_progress" || ends.race(changed).await.is_none() {
            let path = Some(item.filename).filter(|path| !path.is_empty());
            let is_granted = |url: &String| url.starts_with("data:") || access::permits_site(url, Access::Read);
            let withheld = (![&item.url].into_iter().chain(&item.final_url).all(is_granted)).then_some(true);
            return Some(Download {
                url: access::tellable(&item.url),
                path,
                complete: item.state == "complete",
                withheld,
            });
        }
    }
}
