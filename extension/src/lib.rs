//! The browser extension: a background that serves agents' calls, and the views that the operator sees.
//!
//! It knows tabs, documents and frames. It knows nothing of MCP, compositions or toolsets.

mod access;
mod act;
mod activity;
mod agents;
mod bridge;
mod browser;
mod call;
mod goto;
mod operator;
mod politeness;
mod probe;
mod read;
mod secrets;
mod tabs;
mod time;
mod view;

use wasm_bindgen::prelude::wasm_bindgen;

#[cfg(test)]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

#[wasm_bindgen]
pub fn run_background() {
    // A panic leaves the module unusable. A fresh start fails the calls in flight at once and serves the next.
    std::panic::set_hook(Box::new(|panic| {
        browser::warn(&panic.to_string());
        browser::send("runtime.reload", serde_json::json!([]));
    }));
    browser::on_connect(|port| match port.name().as_str() {
        "probe" => probe::accept(port),
        _ => operator::accept_view(port),
    });
    tabs::listen();
    wasm_bindgen_futures::spawn_local(bridge::keep_connected());
}

#[wasm_bindgen]
pub fn run_view() {
    view::run();
}
