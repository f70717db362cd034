//! Feeds the browser's events into each tab's state.

use serde::Deserialize;
use serde_json::json;
use tablane_shared::calls::NewTab;
use tablane_shared::grants::Access;
use tablane_shared::ids::TabId;
use tablane_shared::urls;

use super::navigation::{Event, FIREFOX_ABORT, Response, UNKNOWN_SCHEME};
use super::{BlankOwner, DocumentKey, Listener, TABS, Tab, Top, debugger, downloads, entry, known, probe, remove};
use crate::browser;
use crate::browser::requests::{self, Progress, Request};
use crate::context::{access, agents, connection, host, secrets};
use tablane_shared::wire::Credentials;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameEvent {
    tab_id: TabId,
    frame_id: i64,
    url: String,
    time_stamp: f64,
    document_id: Option<DocumentKey>,
    error: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetCreated {
    source_tab_id: TabId,
    source_frame_id: i64,
    tab_id: TabId,
    url: String,
}

pub fn listen() {
    on_navigation("webNavigation.onBeforeNavigate", began);
    on_navigation("webNavigation.onCommitted", committed);
    on_navigation("webNavigation.onErrorOccurred", failed);
    on_navigation("webNavigation.onHistoryStateUpdated", moved_within_document);
    on_navigation("webNavigation.onReferenceFragmentUpdated", moved_within_document);
    browser::listen("webNavigation.onCreatedNavigationTarget", json!([]), |event: TargetCreated| {
        secrets::share(event.source_tab_id, event.tab_id);
        let is_agents_doing = known(event.source_tab_id).is_some_and(|source| source.state().is_agents_doing);
        entry(event.tab_id).update(|state| state.is_agents_doing |= is_agents_doing);
        let Some(source) = known(event.source_tab_id) else { return };
        // Which frame of a page has opened it is not worth knowing: a frame's blank window is nobody's to read.
        let opener = source.state().top.as_ref().filter(|_| event.source_frame_id == 0).map(|top| top.url.clone());
        entry(event.tab_id).update(|state| state.blank_owner = opener.map_or(BlankOwner::Unknown, BlankOwner::Site));
        entry(event.tab_id).update(|state| state.taken = source.state().taken.clone());
        source.update(|state| state.opened = Some(NewTab { tab_id: event.tab_id, url: event.url }));
    })
    .forever();
    browser::listen("tabs.onRemoved", json!([]), remove).forever();
    Listener::add(browser::lookup("tabs.onReplaced"), &json!([]), |new, old, _| {
        browser::from_js(old)
            .ok()
            .zip(browser::from_js(new).ok())
            .into_iter()
            .for_each(|(old, new)| super::replace(old, new));
    })
    .forever();
    downloads::listen(|url| {
        let tabs: Vec<TabId> = TABS.with_borrow(|tabs| tabs.keys().copied().collect());
        tabs.into_iter().for_each(|tab| navigate(tab, Event::Downloaded { url: url.to_owned() }));
    });
    debugger::listen();
}

/// Whether an agent, and not the operator, waits for what a tab asks for.
fn is_for_an_agent(tab: TabId) -> bool {
    !connection::is_live()
        || known(tab).is_some_and(|tab| {
            tab.state().expected_until.is_some_and(|until| !until.passed()) && tab.state().navigation.is_pending()
        })
}

pub fn watch_requests(tab: Option<TabId>) -> Vec<Listener> {
    requests::watch(tab, requests::Hooks { handle: request, is_for_an_agent, sign_in, takes_over })
}

fn sign_in(request: &Request) -> Option<serde_json::Value> {
    let Credentials { username, password, .. } = host::credentials_for(request)?;
    secrets::learn_passwords(request.tab_id, &request.url, vec![password.clone()]);
    Some(json!({ "username": username, "password": password }))
}

/// Only a GET may be asked for again, and only with the browser's usual cookies.
fn takes_over(request: &Request) -> bool {
    const SAVED_TYPES: &[&str] = &["octet-stream", "zip", "csv", "msword", "vnd.ms-", "officedocument", "opendocument"];
    let response = response_of(request);
    let is_a_file = response.is_attachment
        || response.media_type.iter().any(|kind| SAVED_TYPES.iter().any(|part| kind.contains(part)));
    let can_repeat = (&*request.method, response.status) == ("GET", 200)
        && request.cookie_store_id.as_deref() == Some("firefox-default");
    let is_taken = is_a_file
        && can_repeat
        && request.kind == requests::PAGE
        && downloads::would_open_a_panel()
        && is_for_an_agent(request.tab_id);
    if is_taken {
        let url = request.url.clone();
        navigate(request.tab_id, Event::Downloaded { url: url.clone() });
        wasm_bindgen_futures::spawn_local(async move { drop(downloads::save(&url, "").await) });
    }
    is_taken
}

fn request(progress: Progress, request: Request) {
    // A service worker's request has no tab, and a prerendered page is not the tab's yet.
    let is_page = request.kind == requests::PAGE;
    if request.tab_id.0 < 0 || (is_page && request.frame_id != 0) {
        return;
    }
    let Some(tab) =
        known(request.tab_id).or_else(|| matches!(progress, Progress::Began).then(|| entry(request.tab_id)))
    else {
        return;
    };
    // Chromium fetches a page ahead of time in just the same way, but announces only a navigation.
    if is_page && !browser::is_firefox() {
        let mut early = tab.update(|state| std::mem::take(&mut state.unannounced));
        early.retain(|(_, earlier)| earlier.request_id == request.request_id);
        if !tab.state().navigation.expects(&request.request_id, &request.url) {
            early.push((progress, request));
            return tab.update(|state| state.unannounced = early);
        }
        early.into_iter().for_each(|(progress, earlier)| note_request(&tab, progress, earlier));
    }
    note_request(&tab, progress, request);
}

fn note_request(tab: &Tab, progress: Progress, request: Request) {
    let is_page = request.kind == requests::PAGE;
    tab.update(|state| {
        match progress {
            Progress::Began if is_page => {
                state.wants_credentials = false;
                state.network.page_requested(&request);
            }
            Progress::Challenged => {}
            Progress::Sent => state.network.sent(&request),
            Progress::Began => state.network.began(&request),
            Progress::Answered | Progress::Ended => state.network.ended(&request),
        }
        if request.kind == "stylesheet" && request.status_code.is_some_and(|status| status < 400) {
            state.last_part_came_at = state.last_part_came_at.max(request.time_stamp);
        }
        let id = request.request_id.clone();
        match progress {
            _ if !is_page => {}
            Progress::Began => state.navigation.apply(Event::Requested { id, url: request.url }),
            Progress::Challenged => state.wants_credentials = true,
            Progress::Sent => {}
            Progress::Answered => state.navigation.apply(Event::Answered { id, response: response_of(&request) }),
            Progress::Ended => request
                .error
                .into_iter()
                .for_each(|error| state.navigation.apply(Event::RequestFailed { id: id.clone(), error })),
        }
    });
}

/// `handle` gets the top frame's events. Of other frames, only whether they are loading is kept.
fn on_navigation(path: &'static str, handle: fn(FrameEvent)) {
    browser::listen(path, json!([]), move |event: FrameEvent| {
        // Firefox reports a link for another program as a navigation that fails, though the page stays.
        if event.error.as_deref().is_some_and(|error| requests::error_name(error.to_owned()) == UNKNOWN_SCHEME) {
            known(event.tab_id).inspect(|tab| tab.update(|state| state.navigation.call_off()));
        } else if event.frame_id == 0 {
            handle(event);
        } else if let Some(tab) = known(event.tab_id) {
            if path.ends_with("onCommitted") && urls::is_web(&event.url) {
                tab.update(|state| state.last_part_came_at = state.last_part_came_at.max(event.time_stamp));
            }
            let is_moved = event.error.clone().is_some_and(|error| requests::error_name(error) == FIREFOX_ABORT);
            tab.update(|state| match path.ends_with("onBeforeNavigate") || is_moved {
                true => state.loading_frames.insert(event.frame_id),
                false => state.loading_frames.remove(&event.frame_id),
            });
        }
    })
    .forever();
}

fn navigate(tab: TabId, event: Event) {
    entry(tab).update(|state| state.navigation.apply(event));
}

/// A new tab's first navigation may be announced after its request has begun.
fn began(event: FrameEvent) {
    if browser::is_mac() && entry(event.tab_id).is_stray(&event.url) {
        wasm_bindgen_futures::spawn_local(super::strays::hand_back(entry(event.tab_id), event.url.clone()));
    }
    let early = entry(event.tab_id).update(|state| std::mem::take(&mut state.unannounced));
    navigate(event.tab_id, Event::Began { url: event.url });
    if early.first().is_some_and(|(_, first)| first.time_stamp >= event.time_stamp) {
        early.into_iter().for_each(|(progress, early)| request(progress, early));
    }
}

fn committed(event: FrameEvent) {
    let (tab, Some(key)) = (entry(event.tab_id), event.document_id) else { return };
    if tab.update(|state| std::mem::take(&mut state.navigation.awaits_error_page)) {
        return;
    }
    let is_expected = tab.update(|state| {
        if !urls::is_blank(&event.url) {
            state.blank_owner = BlankOwner::Site(event.url.clone());
        } else if state.navigation.is_pending() && urls::is_blank(&state.navigation.first_url) {
            state.blank_owner = BlankOwner::Nobody;
        }
        state.navigation.apply(Event::Committed { url: event.url.clone() });
        state.top = Some(Top::arrived(key.clone(), event.url.clone(), &state.navigation));
        state.network.page_committed();
        state.loading_frames.clear();
        state.expected_until.is_some_and(|until| !until.passed())
    });
    // The probe starts while the page loads, not after. In an agent's tab it also tells when a person types.
    if (is_expected || agents::opener_of(tab.id).is_some())
        && connection::is_live()
        && access::permits_site(&event.url, Access::Read)
    {
        drop(probe::inject(&tab, &key));
    }
}

fn failed(event: FrameEvent) {
    let Some(tab) = known(event.tab_id) else { return };
    tab.update(|state| {
        // The load of the page that is shown broke off, which says nothing of the next. What came can still be read.
        if !browser::is_firefox() && state.top.as_ref().map(|top| &top.key) == event.document_id.as_ref() {
            return;
        }
        state.navigation.apply(Event::Failed {
            url: event.url.clone(),
            error: requests::error_name(event.error.unwrap_or_default()),
        });
        if state.navigation.awaits_error_page {
            let key = DocumentKey(format!("error {}", state.navigation.serial));
            state.top = Some(Top { is_error_page: true, ..Top::arrived(key, event.url, &state.navigation) });
        }
    });
}

fn moved_within_document(event: FrameEvent) {
    entry(event.tab_id).update(|state| {
        state.navigation.apply(Event::MovedWithinDocument { url: event.url.clone() });
        if let Some(top) = state.top.as_mut().filter(|top| Some(&top.key) == event.document_id.as_ref()) {
            top.url = event.url;
        }
    });
}

fn response_of(request: &Request) -> Response {
    Response {
        status: request.status_code.unwrap_or_default(),
        media_type: request.header_word("content-type"),
        is_attachment: request.header_word("content-disposition").is_some_and(|kind| kind == "attachment"),
    }
}
