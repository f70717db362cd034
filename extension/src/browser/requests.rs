//! The browser's events on network requests, and its names for their errors.

use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tablane_shared::ids::TabId;
use tablane_shared::json::to_data;
use wasm_bindgen::JsValue;

use super::{Listener, field, from_js, intercept, is_firefox, listen};

pub const PAGE: &str = "main_frame";
pub const FETCH: &str = "xmlhttprequest";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub tab_id: TabId,
    pub frame_id: i64,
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
    #[serde(default)]
    pub is_proxy: bool,
    pub cookie_store_id: Option<String>,
    pub request_headers: Option<Vec<Header>>,
    pub response_headers: Option<Vec<Header>>,
    request_body: Option<Body>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    pub name: String,
    pub value: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Body(#[serde(with = "serde_wasm_bindgen::preserve")] JsValue);

impl Request {
    /// The start of what it sends. A form's fields are given as JSON.
    pub fn body(&self, most_bytes: usize) -> Option<String> {
        let Body(body) = self.request_body.as_ref()?;
        let form = field(body, "formData");
        if form.is_object() {
            let fields: serde_json::Map<String, Value> = from_js(form).ok()?;
            let single = |(name, values): (String, Value)| {
                (name, if values.get(1).is_none() { values[0].clone() } else { values })
            };
            let text = Value::Object(fields.into_iter().map(single).collect()).to_string();
            return Some(text[..text.floor_char_boundary(most_bytes)].to_owned());
        }
        let bytes = field(&field(&field(body, "raw"), "0"), "bytes");
        let start = bytes.is_object().then(|| Uint8Array::new(&bytes).subarray(0, most_bytes as u32).to_vec())?;
        Some(String::from_utf8_lossy_owned(start))
    }

    /// A response header's value up to its first semicolon, in lower case.
    pub fn header_word(&self, name: &str) -> Option<String> {
        let header = self.response_headers.iter().flatten().find(|header| header.name.eq_ignore_ascii_case(name))?;
        Some(header.value.as_ref()?.split(';').next()?.trim().to_lowercase())
    }
}

#[derive(Clone, Copy)]
pub enum Progress {
    Began,
    Sent,
    /// The headers of a page have come, and in Firefox those of a fetch.
    Answered,
    /// The server wants a name and a password, which nobody was asked for.
    Challenged,
    Ended,
}

pub struct Hooks {
    pub handle: fn(Progress, Request),
    pub is_for_an_agent: fn(TabId) -> bool,
    /// The credentials for a challenge.
    pub sign_in: fn(&Request) -> Option<Value>,
    /// Whether a page's response is to be dropped, because the extension downloads it.
    pub takes_over: fn(&Request) -> bool,
}

/// Listens to one tab's requests, or to every tab's while the id of a new one is not yet known.
pub fn watch(tab: Option<TabId>, Hooks { handle, is_for_an_agent, sign_in, takes_over }: Hooks) -> Vec<Listener> {
    let on = |path, progress, types: Option<&[&str]>, extras: &[&str]| {
        let filter = tablane_shared::json::to_data(&json!({ "urls": ["<all_urls>"], "tabId": tab, "types": types }));
        let options = if extras.is_empty() { json!([filter]) } else { json!([filter, extras]) };
        listen(path, options, move |request| handle(progress, request))
    };
    // Chromium gives a new tab's id before its page can ask for anything.
    let kinds = (tab.is_none() && !is_firefox()).then_some(&[PAGE][..]);
    let mut listeners = vec![
        on("webRequest.onBeforeRequest", Progress::Began, kinds, &["requestBody"]),
        on("webRequest.onSendHeaders", Progress::Sent, kinds.or(Some(&[PAGE, FETCH])), &["requestHeaders"]),
        on("webRequest.onCompleted", Progress::Ended, kinds, &["responseHeaders"]),
        on("webRequest.onErrorOccurred", Progress::Ended, kinds, &[]),
    ];
    let filter = to_data(&json!({ "urls": ["<all_urls>"], "tabId": tab }));
    // The browser's prompt would hold the page, and take the operator's screen.
    listeners.push(intercept("webRequest.onAuthRequired", json!([filter, ["blocking"]]), move |request: Request| {
        if let Some(credentials) = sign_in(&request) {
            return Some(json!({ "authCredentials": credentials }));
        }
        let is_refused = is_for_an_agent(request.tab_id);
        is_refused.then(|| handle(Progress::Challenged, request)).map(|()| json!({ "cancel": true }))
    }));
    if is_firefox() {
        // Firefox shows JSON in a viewer that no extension can enter.
        let pages = to_data(&json!({ "urls": ["<all_urls>"], "tabId": tab, "types": [PAGE, "sub_frame"] }));
        listeners.push(intercept(
            "webRequest.onHeadersReceived",
            json!([pages, ["responseHeaders", "blocking"]]),
            move |mut request: Request| {
                if takes_over(&request) {
                    return Some(json!({ "cancel": true }));
                }
                let is_json = request
                    .header_word("content-type")
                    .is_some_and(|kind| kind == "application/json" || kind.ends_with("+json"));
                let mut headers =
                    request.response_headers.take().filter(|_| is_json && is_for_an_agent(request.tab_id))?;
                headers.retain(|header| !header.name.eq_ignore_ascii_case("content-type"));
                headers.push(Header {
                    name: "content-type".to_owned(),
                    value: Some("text/plain; charset=utf-8".to_owned()),
                });
                Some(json!({ "responseHeaders": headers }))
            },
        ));
        // Firefox holds these events back for 250 ms, so they would come after the commit. It sends all that it holds
        // as soon as a blocking listener is due.
        listeners.push(listen(
            "webRequest.onBeforeRequest",
            json!([{ "urls": ["<all_urls>"], "tabId": tab, "types": [PAGE, FETCH] }, ["blocking"]]),
            |_: Request| {},
        ));
        listeners.push(on(
            "webRequest.onHeadersReceived",
            Progress::Answered,
            Some(&[PAGE, FETCH]),
            &["responseHeaders", "blocking"],
        ));
    } else {
        listeners.push(on("webRequest.onHeadersReceived", Progress::Answered, Some(&[PAGE]), &["responseHeaders"]));
    }
    listeners
}

/// Firefox gives a navigation's error as a number only.
pub fn error_name(error: String) -> String {
    let Some(code) = error.strip_prefix("Error code ").and_then(|code| code.parse::<u32>().ok()) else { return error };
    let name = match code {
        0x804B_0002..=0x804B_0004 | 0x8000_4004 => "NS_BINDING_ABORTED",
        0x804B_000D => "NS_ERROR_CONNECTION_REFUSED",
        0x804B_000E => "NS_ERROR_NET_TIMEOUT",
        0x804B_0010 => "NS_ERROR_OFFLINE",
        0x804B_0012 => "NS_ERROR_UNKNOWN_PROTOCOL",
        0x804B_0013 => "NS_ERROR_PORT_ACCESS_NOT_ALLOWED",
        0x804B_0014 => "NS_ERROR_NET_RESET",
        0x804B_001E => "NS_ERROR_UNKNOWN_HOST",
        0x804B_001F => "NS_ERROR_REDIRECT_LOOP",
        0x804B_002A => "NS_ERROR_UNKNOWN_PROXY_HOST",
        0x804B_0047 => "NS_ERROR_NET_INTERRUPT",
        0x804B_0048 => "NS_ERROR_PROXY_CONNECTION_REFUSED",
        0x8052_0012 => "NS_ERROR_FILE_NOT_FOUND",
        0x805A_0000..=0x805A_FFFF => "NS_ERROR_SECURITY",
        _ => return error,
    };
    name.to_owned()
}
