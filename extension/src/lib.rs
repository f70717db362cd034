//! The browser extension: a background that serves agents' calls, and the views that the operator sees.
//!
//! Imports point one way: `dispatch`, `tools`, `page`, `tabs`, `context`, `browser`.
//! It knows tabs, documents and frames. It knows nothing of MCP, compositions or toolsets.

mod browser;
mod context;
mod dispatch;
mod page;
mod tabs;
mod tools;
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
        "probe" => tabs::probe::accept(port),
        _ => context::operator::accept_view(port),
    });
    tabs::listen();
    wasm_bindgen_futures::spawn_local(dispatch::keep_connected());
}

#[wasm_bindgen]
pub fn run_view() {
    view::run();
}
