//! Chromium's debugger: trusted input, held dialogs and pictures of background tabs. Firefox has none.

use std::rc::Rc;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tablane_shared::calls::DialogKind;
use tablane_shared::ids::TabId;
use wasm_bindgen_futures::spawn_local;

use super::Listener;
use crate::browser::time::sleep;
use crate::browser::{Refusal, call, field, from_js, has, lookup, run, send};
use crate::context::{connection, operator};
use crate::tabs::{self, Tab, TabInfo};

/// While it is attached, the browser shows a banner to the operator.
const LET_GO_AFTER_MS: u32 = 3000;

#[derive(Default)]
pub struct Attachment {
    attached: bool,
    is_cast: bool,
    holders: u32,
    uses: u32,
    /// An emulated size lasts only while the debugger is attached.
    pub pinned: bool,
    /// What a native drag carries, once the page has begun one.
    pub drag_data: Option<Value>,
    /// Where the pointer was last sent.
    pub last_point: (f64, f64),
}

impl Attachment {
    /// Only a page that has had trusted input can ask before it is left.
    pub fn was_used(&self) -> bool {
        self.uses > 0
    }
}

/// Keeps the debugger attached to a tab.
pub struct Debugger(Rc<Tab>);

impl Debugger {
    /// `None` in Firefox, and where attaching is refused, as on a page with another extension's frame.
    pub async fn attach(tab: &Rc<Tab>) -> Option<Self> {
        if !has("debugger") {
            return None;
        }
        let _one_at_a_time = tab.attaching.lock().await;
        tab.update(|state| state.debugger.holders += 1);
        let debugger = Self(tab.clone());
        if !tab.state().debugger.attached {
            run("debugger.attach", json!([{ "tabId": tab.id }, "1.3"])).await.ok()?;
            tab.update(|state| (state.debugger.attached, state.debugger.is_cast) = (true, false));
            // A dialog can be answered only if the domain was on before it opened.
            drop(debugger.run("Page.enable", json!({})));
            // Without it a tab that is not shown draws no frames, and a headed browser drops its input.
            debugger.run("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })).await.ok()?;
        }
        // Frames that nothing shows come ten a second, and cannot be captured. A tiny screencast shows them.
        if !tab.state().debugger.is_cast && TabInfo::of(tab.id).await.is_ok_and(|info| !info.active) {
            drop(debugger.run("Page.startScreencast", json!({ "maxWidth": 16, "maxHeight": 16 })));
            tab.update(|state| state.debugger.is_cast = true);
        }
        Some(debugger)
    }

    pub fn is_attached(&self) -> bool {
        self.0.state().debugger.attached
    }

    /// A command fails before the event comes that says why.
    pub fn note(&self, refusal: &Refusal) {
        if ["Detached", "not attached", "Cannot access"].iter().any(|words| refusal.0.contains(words)) {
            self.0.update(|state| state.debugger.attached = false);
        }
    }

    pub fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<T, Refusal>> + use<T> {
        call("debugger.sendCommand", json!([{ "tabId": self.0.id }, method, params]))
    }

    /// Commands are sent at once and arrive in order, so several can be started before any is awaited.
    pub fn run(&self, method: &str, params: Value) -> impl Future<Output = Result<(), Refusal>> + use<> {
        let sent = self.call::<IgnoredAny>(method, params);
        async move { sent.await.map(drop) }
    }
}

impl Drop for Debugger {
    fn drop(&mut self) {
        let tab = self.0.clone();
        let uses = tab.update(|state| {
            state.debugger.holders -= 1;
            state.debugger.uses += 1;
            state.debugger.uses
        });
        if connection::is_live() {
            spawn_local(async move {
                sleep(LET_GO_AFTER_MS).await;
                tab.until(|state| state.dialogs.open.is_none().then_some(())).await;
                let idle = |debugger: &Attachment| debugger.uses == uses && debugger.holders == 0 && !debugger.pinned;
                if tab.update(|state| idle(&state.debugger) && std::mem::take(&mut state.debugger.attached)) {
                    send("debugger.detach", json!([{ "tabId": tab.id }]));
                }
            });
        }
    }
}

pub fn answer_dialog(
    tab: TabId,
    accept: bool,
    text: Option<&str>,
) -> impl Future<Output = Result<(), Refusal>> + use<> {
    let answer = json!({ "accept": accept, "promptText": text.unwrap_or_default() });
    run("debugger.sendCommand", json!([{ "tabId": tab }, "Page.handleJavaScriptDialog", answer]))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Source {
    tab_id: TabId,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DialogOpening {
    #[serde(rename = "type")]
    pub kind: DialogKind,
    pub message: String,
    /// Of the frame that opened it.
    pub url: String,
    pub default_prompt: Option<String>,
}

pub fn listen() {
    if !has("debugger") {
        return;
    }
    let tab_of = |source| from_js(source).ok().and_then(|source: Source| tabs::known(source.tab_id));
    Listener::add(lookup("debugger.onEvent"), &json!([]), move |source, method, params| {
        let Some(tab) = tab_of(source) else { return };
        match method.as_string().as_deref() {
            Some("Page.javascriptDialogOpening") => {
                from_js(params).into_iter().for_each(|dialog| tab.dialog_opened(dialog))
            }
            Some("Page.javascriptDialogClosed") => tab.dialog_closed(field(&params, "result").is_truthy()),
            Some("Input.dragIntercepted") => {
                tab.update(|state| state.debugger.drag_data = from_js(field(&params, "data")).ok());
            }
            _ => {}
        }
    })
    .forever();
    Listener::add(lookup("debugger.onDetach"), &json!([]), move |source, reason, _| {
        // "Cancel" on the browser's banner.
        if reason == "canceled_by_user" && connection::is_live() {
            operator::pause(true);
        }
        let Some(tab) = tab_of(source) else { return };
        tab.update(|state| {
            (state.debugger.attached, state.debugger.pinned) = (false, false);
            (state.dialogs.open, state.emulation) = Default::default();
        });
    })
    .forever();
}
