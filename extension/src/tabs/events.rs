//! Feeds the browser's events into each tab's state.

use serde::Deserialize;
use serde_json::json;
use tablane_shared::calls::NewTab;
use tablane_shared::grants::Access;
use tablane_shared::ids::TabId;

use super::navigation::{Event, Failure, Phase, Response};
use super::{DocumentKey, TABS, Top, downloads, entry, known, remove};
use crate::browser::{self, Listener, debugger};
use crate::{access, bridge, probe};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameEvent {
    tab_id: TabId,
    frame_id: i64,
    url: String,
    document_id: Option<DocumentKey>,
    error: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestEvent {
    tab_id: TabId,
    frame_id: i64,
    pub request_id: String,
    pub url: String,
    pub method: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub time_stamp: f64,
    pub status_code: Option<u16>,
    pub error: Option<String>,
    /// The origin (Chromium) or URL (Firefox) of the frame that asked.
    #[serde(alias = "originUrl")]
    pub initiator: Option<String>,
    response_headers: Option<Vec<Header>>,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetCreated {
    source_tab_id: TabId,
    tab_id: TabId,
    url: String,
}

pub fn listen() {
    on_top_frame("webNavigation.onBeforeNavigate", |event| navigate(event.tab_id, Event::Began));
    on_top_frame("webNavigation.onCommitted", committed);
    on_top_frame("webNavigation.onErrorOccurred", failed);
    on_top_frame("webNavigation.onHistoryStateUpdated", moved_within_document);
    on_top_frame("webNavigation.onReferenceFragmentUpdated", moved_within_document);
    on_page_request("webRequest.onBeforeRequest", &[], |event| {
        entry(event.tab_id).update(|state| state.network.page_requested(&event));
        navigate(event.tab_id, Event::Requested { id: event.request_id, url: event.url });
    });
    on_page_request("webRequest.onHeadersReceived", &["responseHeaders"], |event| {
        entry(event.tab_id).update(|state| state.network.ended(&event));
        navigate(event.tab_id, Event::Answered { response: event.response(), id: event.request_id });
    });
    on_page_request("webRequest.onErrorOccurred", &[], |event| {
        let Some(tab) = known(event.tab_id) else { return };
        tab.update(|state| state.network.ended(&event));
        navigate(tab.id, Event::RequestFailed { id: event.request_id, error: event.error.unwrap_or_default() });
    });
    browser::listen("webNavigation.onCreatedNavigationTarget", json!([]), |event: TargetCreated| {
        let opened = NewTab { tab_id: event.tab_id, url: event.url };
        known(event.source_tab_id).inspect(|source| source.update(|state| state.opened = Some(opened)));
    })
    .forever();
    browser::listen("tabs.onRemoved", json!([]), remove).forever();
    downloads::listen(|url| {
        let tabs: Vec<TabId> = TABS.with_borrow(|tabs| tabs.keys().copied().collect());
        tabs.into_iter().for_each(|tab| navigate(tab, Event::Downloaded { url: url.to_owned() }));
    });
    debugger::listen();
}

/// Only a tab that an agent uses pays for events on all its requests.
pub fn log_requests_of(id: TabId) -> Vec<Listener> {
    let on = |path, log: fn(&mut super::network::Log, &RequestEvent)| {
        browser::listen(path, json!([{ "urls": ["<all_urls>"], "tabId": id }]), move |event: RequestEvent| {
            if let Some(tab) = known(id).filter(|_| event.kind != "main_frame") {
                tab.update(|state| log(&mut state.network, &event));
            }
        })
    };
    vec![
        on("webRequest.onBeforeRequest", super::network::Log::began),
        on("webRequest.onCompleted", super::network::Log::ended),
        on("webRequest.onErrorOccurred", super::network::Log::ended),
    ]
}

fn on_top_frame(path: &'static str, handle: fn(FrameEvent)) {
    browser::listen(path, json!([]), move |event: FrameEvent| {
        if event.frame_id == 0 {
            handle(event);
        }
    })
    .forever();
}

fn on_page_request(path: &'static str, extras: &[&str], handle: fn(RequestEvent)) {
    let options = json!([{ "urls": ["<all_urls>"], "types": ["main_frame"] }, extras]);
    browser::listen(path, options, move |event: RequestEvent| {
        // A prerendered page has another frame id, and a service worker's request has no tab.
        if event.frame_id == 0 && event.tab_id.0 >= 0 {
            handle(event);
        }
    })
    .forever();
}

fn navigate(tab: TabId, event: Event) {
    entry(tab).update(|state| state.navigation.apply(event));
}

fn committed(event: FrameEvent) {
    let (tab, Some(key)) = (entry(event.tab_id), event.document_id) else { return };
    let is_expected = tab.update(|state| {
        state.navigation.apply(Event::Committed { url: event.url.clone() });
        state.top = Some(Top::arrived(key.clone(), event.url.clone(), &state.navigation));
        state.network.page_committed();
        state.expected_until.is_some_and(|until| !until.passed())
    });
    // The probe starts while the page loads, not after.
    if is_expected && bridge::is_live() && access::permits_site(&event.url, Access::Read) {
        drop(probe::inject(&tab, &key));
    }
}

fn failed(event: FrameEvent) {
    let Some(tab) = known(event.tab_id) else { return };
    tab.update(|state| {
        let was_pending = state.navigation.is_pending();
        state.navigation.apply(Event::Failed { error: event.error.unwrap_or_default() });
        if was_pending && matches!(state.navigation.phase, Phase::Arrived | Phase::Failed(Failure::Network(_))) {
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

impl RequestEvent {
    fn response(&self) -> Response {
        let first_word = |name: &str| {
            let header =
                self.response_headers.iter().flatten().find(|header| header.name.eq_ignore_ascii_case(name))?;
            Some(header.value.as_ref()?.split(';').next()?.trim().to_lowercase())
        };
        Response {
            status: self.status_code.unwrap_or_default(),
            media_type: first_word("content-type"),
            is_attachment: first_word("content-disposition").is_some_and(|kind| kind == "attachment"),
        }
    }
}
