//! What the operator sees and decides in the views: requests, recent activity and the pause switch.

use std::cell::RefCell;
use std::collections::VecDeque;

use futures::StreamExt;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tablane_shared::error::ErrorCode;
use tablane_shared::grants::{Access, Grant, GrantEdit, Grants, Site};
use tablane_shared::wire::FromExtension;
use wasm_bindgen_futures::spawn_local;

use super::{agents, connection, grants, running};
use crate::browser::time::now;
use crate::browser::{self, Incoming, Port, Store};

const MOST_REQUESTS: usize = 20;
const MOST_ACTIVITY: usize = 8;

/// All that a view draws.
#[derive(Serialize, Deserialize)]
pub struct Overview {
    /// Why there is no connection, with the fix.
    pub disconnected: Option<String>,
    pub problem: Option<String>,
    pub paused: bool,
    pub agents: Vec<String>,
    pub grants: Grants,
    pub requests: Vec<GrantRequest>,
    pub activity: Vec<PastCall>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GrantRequest {
    pub site: Site,
    pub access: Access,
    pub agent: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PastCall {
    pub at: f64,
    pub agent: String,
    pub label: String,
    pub origin: Option<String>,
    pub failure: Option<ErrorCode>,
}

/// What the operator decided in a view.
#[derive(Serialize, Deserialize)]
pub enum Decision {
    Pause(bool),
    Grant { site: Site, access: Access, always: bool },
    Forget(Site),
    Dismiss(Site),
}

#[derive(Default)]
struct Desk {
    connection: Option<Result<(), String>>,
    problem: Option<String>,
    paused: bool,
    requests: VecDeque<GrantRequest>,
    activity: VecDeque<PastCall>,
    views: Vec<Port>,
    badge: String,
}

thread_local! {
    static DESK: RefCell<Desk> = RefCell::default();
}

fn change(edit: impl FnOnce(&mut Desk)) {
    DESK.with_borrow_mut(edit);
    refresh();
}

/// A pause outlasts a restart of the background, and of the browser.
pub async fn restore() {
    let paused = Store::Local.get("paused").await.unwrap_or_default();
    DESK.with_borrow_mut(|desk| desk.paused = paused);
}

pub fn is_paused() -> bool {
    DESK.with_borrow(|desk| desk.paused)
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

pub fn ask(site: Site, access: Access, agent: &str) {
    change(|desk| {
        let earlier =
            desk.requests.iter().position(|request| request.site == site).and_then(|at| desk.requests.remove(at));
        let access = earlier.map_or(access, |earlier| earlier.access.max(access));
        // A new request goes below the others, so that none moves under the operator's pointer.
        desk.requests.push_back(GrantRequest { site, access, agent: agent.to_owned() });
        desk.requests.truncate(MOST_REQUESTS);
    });
}

pub fn note_activity(agent: String, label: String, origin: Option<String>, failure: Option<ErrorCode>) {
    change(|desk| {
        desk.activity.push_front(PastCall { at: now(), agent, label, origin, failure });
        desk.activity.truncate(MOST_ACTIVITY);
    });
}

/// Brings the badge and the open views up to date.
pub fn refresh() {
    DESK.with_borrow_mut(|desk| {
        let is_open = |request: &GrantRequest| {
            grants::access_to(&request.site).is_none_or(|has| (Access::Read..request.access).contains(&has))
        };
        desk.requests.retain(is_open);
        let badge = match desk.requests.len() {
            _ if desk.paused => "off".to_owned(),
            _ if matches!(desk.connection, Some(Err(_))) => "!".to_owned(),
            0 => String::new(),
            count => count.to_string(),
        };
        if badge != desk.badge {
            browser::send("action.setBadgeBackgroundColor", json!([{ "color": "#b3261e" }]));
            browser::send("action.setBadgeText", json!([{ "text": badge }]));
            desk.badge = badge;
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
            requests: self.requests.iter().cloned().collect(),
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
    let edit = |edit| {
        change(|desk| desk.problem = None);
        connection::send(&FromExtension::EditGrants(edit));
    };
    match decision {
        Decision::Pause(paused) => {
            Store::Local.set("paused", json!(paused));
            change(|desk| desk.paused = paused);
            if paused {
                running::stop_all_for_pause();
            }
        }
        Decision::Grant { site, access, always } => {
            edit(GrantEdit::Set(Grant { site, access, during: connection::browser_run().filter(|_| !always) }));
        }
        Decision::Forget(site) => edit(GrantEdit::Forget(site)),
        Decision::Dismiss(site) => change(|desk| desk.requests.retain(|request| request.site != site)),
    }
}
