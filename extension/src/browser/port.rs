//! A `runtime.Port`: to the bridge, a probe or a view.

use futures::channel::mpsc;
use futures::{Stream, StreamExt};
use js_sys::Array;
use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::ids::TabId;
use wasm_bindgen::prelude::*;

use super::{Listener, Refusal, apply, field, from_js, lookup, to_js};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Port;

    #[wasm_bindgen(method, getter)]
    pub fn name(this: &Port) -> String;

    #[wasm_bindgen(method, catch, js_name = postMessage)]
    fn post_message(this: &Port, message: &JsValue) -> Result<(), JsValue>;

    #[wasm_bindgen(method)]
    pub fn disconnect(this: &Port);
}

/// Who opened a port, by the browser's word.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sender {
    pub url: String,
    pub origin: Option<String>,
    pub document_id: Option<String>,
    pub tab: Option<SenderTab>,
}

#[derive(Deserialize)]
pub struct SenderTab {
    pub id: TabId,
}

pub enum Incoming {
    Message(JsValue),
    /// With the browser's reason, if it gave one.
    Closed(Option<String>),
}

impl Port {
    pub fn to_native_host(name: &str) -> Result<Self, Refusal> {
        apply("runtime.connectNative", &Array::of1(&name.into())).map(JsCast::unchecked_into)
    }

    pub fn to_background(name: &str) -> Result<Self, Refusal> {
        apply("runtime.connect", &Array::of1(&to_js(&json!({ "name": name })))).map(JsCast::unchecked_into)
    }

    pub fn sender(&self) -> Result<Sender, Refusal> {
        from_js(field(self, "sender"))
    }

    /// False once the port is closed.
    pub fn post(&self, message: &Value) -> bool {
        self.post_message(&to_js(message)).is_ok()
    }

    pub fn incoming(&self) -> impl Stream<Item = Incoming> + use<> {
        let (messages, incoming) = mpsc::unbounded();
        let closing = messages.clone();
        let listeners = [
            Listener::add(field(self, "onMessage"), &json!([]), move |message, _, _| {
                let _ = messages.unbounded_send(Incoming::Message(message));
            }),
            Listener::add(field(self, "onDisconnect"), &json!([]), move |port, _, _| {
                // Firefox puts the reason on the port, Chromium in `lastError`.
                let reason = [field(&port, "error"), lookup("runtime.lastError")]
                    .iter()
                    .find_map(|error| field(error, "message").as_string());
                let _ = closing.unbounded_send(Incoming::Closed(reason));
                closing.close_channel();
            }),
        ];
        incoming.inspect(move |_| {
            let _kept_while_the_stream_lives = &listeners;
        })
    }
}

/// Ports from this extension's own scripts. Pages and other extensions have a different event, which nothing hears.
pub fn on_connect(mut accept: impl FnMut(Port) + 'static) {
    Listener::add(lookup("runtime.onConnect"), &json!([]), move |port, _, _| accept(port.unchecked_into())).forever();
}
