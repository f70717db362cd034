//! Keeps the operator informed, by the views, the icon and notifications, and carries out what they decide.

use std::cell::RefCell;
use std::collections::VecDeque;

use futures::StreamExt;
use serde_json::{Value, json};
use tablane_shared::grants::{Access, Grant, GrantEdit, Site};
use tablane_shared::ids::TabId;
use tablane_shared::wire::FromExtension;
use wasm_bindgen_futures::spawn_local;

use super::desk::{Asked, Decision, GrantRequest, Inbox, Overview, PastCall};
use super::{agents, connection, grants, run, running};
use crate::browser::time::{now, sleep};
use crate::browser::{self, Incoming, Port, Store};

const MOST_ACTIVITY: usize = 8;
/// The icon stays lit between the calls of one job.
const AT_WORK_FOR_MS: u32 = 3000;
/// A later notification takes the place of an earlier one.
const NOTIFICATION: &str = "request";

#[derive(Default)]
struct Desk {
    connection: Option<Result<(), String>>,
    problem: Option<String>,
    paused: bool,
    inbox: Inbox,
    activity: VecDeque<PastCall>,
    views: Vec<Port>,
    badge: String,
    is_notified: bool,
}

thread_local! {
    static DESK: RefCell<Desk> = RefCell::default();
}

fn change<T>(edit: impl FnOnce(&mut Desk) -> T) -> T {
    let result = DESK.with_borrow_mut(edit);
    refresh();
    result
}

pub fn with_inbox<T>(edit: impl FnOnce(&mut Inbox) -> T) -> T {
    change(|desk| edit(&mut desk.inbox))
}

/// A pause outlasts a restart of the background, and of the browser.
pub async fn restore() {
    let paused = Store::Local.get("paused").await.unwrap_or_default();
    DESK.with_borrow_mut(|desk| desk.paused = paused);
    let window = json!([{ "url": "popup.html?alone", "type": "popup", "width": 380, "height": 520 }]);
    browser::listen("notifications.onClicked", json!([]), move |_: String| {
        browser::send("windows.create", window.clone())
    })
    .forever();
}

pub fn is_paused() -> bool {
    DESK.with_borrow(|desk| desk.paused)
}

/// The operator has paused or resumed here. The host tells every other browser.
pub fn pause(paused: bool) {
    connection::send(&FromExtension::Pause(paused));
    note_paused(paused);
}

pub fn note_paused(paused: bool) {
    if connection::is_live() {
        Store::Local.set("paused", json!(paused));
    }
    change(|desk| desk.paused = paused);
    if paused {
        running::stop_all_for_pause();
    }
}

pub fn set_connection(connection: Result<(), String>) {
    let is_first = DESK.with_borrow_mut(|desk| desk.connection.replace(connection).is_none());
    if is_first && connection::is_live() {
        browser::on_first_install(|| browser::send("tabs.create", json!([{ "url": "welcome.html" }])));
    }
    refresh();
}

pub fn report(problem: String) {
    change(|desk| desk.problem = Some(problem));
}

pub fn ask(site: Site, access: Access, agent: &str) -> Asked {
    let words = format!("{agent} wants to {} {site}", if access == Access::Act { "act on" } else { "read" });
    let request = GrantRequest { site, access, agent: agent.to_owned(), reason: None };
    let (before, asked, after) = with_inbox(|inbox| (inbox.count(), inbox.ask(request), inbox.count()));
    if after > before {
        notify(&words);
    }
    asked
}

pub fn notify(words: &str) {
    DESK.with_borrow_mut(|desk| desk.is_notified = true);
    let look = json!({ "type": "basic", "iconUrl": browser::own_url("icon-128.png"), "title": "Tablane", "message": format!("{words}. Click to answer.") });
    browser::send("notifications.create", json!([NOTIFICATION, look]));
}

pub fn note_activity(past: PastCall) {
    if connection::is_live() {
        change(|desk| {
            desk.activity.push_front(past);
            desk.activity.truncate(MOST_ACTIVITY);
        });
        spawn_local(async {
            sleep(AT_WORK_FOR_MS + 50).await;
            refresh();
        });
    }
}

/// Brings the icon and the open views up to date.
pub fn refresh() {
    DESK.with_borrow_mut(|desk| {
        desk.inbox.tidy(grants::access_to, now());
        let has_just_worked = desk.activity.front().is_some_and(|last| now() - last.at < f64::from(AT_WORK_FOR_MS));
        let (badge, colour, title) = match desk.inbox.count() {
            _ if desk.paused => ("off".to_owned(), "#9a6700", "Tablane is paused"),
            _ if matches!(desk.connection, Some(Err(_))) => ("!".to_owned(), "#b3261e", "Tablane is not connected"),
            0 if connection::is_live() && (running::is_any() || has_just_worked) => {
                ("•••".to_owned(), "#1a7f37", "Tablane: an agent is at work")
            }
            0 => (String::new(), "#1a7f37", "Tablane"),
            count => (count.to_string(), "#b3261e", "Tablane: an agent asks for you"),
        };
        if badge != desk.badge {
            browser::send("action.setBadgeBackgroundColor", json!([{ "color": colour }]));
            browser::send("action.setBadgeText", json!([{ "text": badge }]));
            browser::send("action.setTitle", json!([{ "title": title }]));
            desk.badge = badge;
        }
        if desk.inbox.count() == 0 && std::mem::take(&mut desk.is_notified) {
            browser::send("notifications.clear", json!([NOTIFICATION]));
        }
        if !desk.views.is_empty() {
            let overview = json!(desk.overview());
            desk.views.retain(|view| view.post(&overview));
        }
    });
}

impl Desk {
    fn overview(&self) -> Overview {
        let grants = grants::current();
        Overview {
            disconnected: self.connection.clone().unwrap_or(Err("Connecting…".to_owned())).err(),
            problem: grants.clone().err().or(self.problem.clone()),
            paused: self.paused,
            agents: agents::names(),
            grants: grants.unwrap_or_default(),
            run: connection::browser_run(),
            inbox: self.inbox.clone(),
            activity: self.activity.iter().cloned().collect(),
        }
    }
}

pub fn accept_view(port: Port) {
    // A probe runs in a page's process, so it is given no say in the grants.
    if !port.sender().is_ok_and(|sender| sender.url.starts_with(&browser::own_url(""))) {
        return port.disconnect();
    }
    let mut incoming = port.incoming();
    change(|desk| desk.views.push(port));
    spawn_local(async move {
        while let Some(Incoming::Message(message)) = incoming.next().await {
            browser::from_js(message).into_iter().for_each(carry_out);
        }
    });
}

fn carry_out(decision: Decision) {
    match decision {
        Decision::Pause(paused) => pause(paused),
        Decision::Edit(edits) => {
            change(|desk| desk.problem = None);
            run::note_witnesses();
            edits.into_iter().for_each(|edit| connection::send(&FromExtension::EditGrants(edit)));
        }
        Decision::Settle { site, access, always } => {
            let during = connection::browser_run().filter(|_| !always);
            carry_out(Decision::Edit(grants::current().unwrap_or_default().edits_for(&site, access, during)));
        }
        Decision::Answer { site, access, always } => {
            with_inbox(|inbox| inbox.decline_beyond(&site, access, now()));
            let is_news = |access: &Access| grants::access_to(&site) < Some(*access);
            let grant =
                |access| Grant { site: site.clone(), access, during: connection::browser_run().filter(|_| !always) };
            carry_out(Decision::Edit(access.filter(is_news).map(grant).map(GrantEdit::Set).into_iter().collect()));
        }
        Decision::Show(tab) => spawn_local(async move { drop(show(tab).await) }),
        Decision::HandBack { tab, is_done } => with_inbox(|inbox| {
            inbox.hand_overs.iter_mut().filter(|own| own.tab == tab).for_each(|own| own.answer = Some(is_done))
        }),
    }
}

async fn show(tab: TabId) -> Result<(), browser::Refusal> {
    let shown: Value = browser::call("tabs.update", json!([tab, { "active": true }])).await?;
    browser::run("windows.update", json!([shown["windowId"], { "focused": true }])).await
}
