//! The end-to-end harness: a real MCP client, the real binary and real browsers, all on loopback.
//!
//! It sees what a model or an operator sees, and knows no crate's internals. Helpers panic on failure, with what
//! they saw.
//!
//! ```ignore
//! fn a_click_reaches_the_page(browser: Browser) {
//!     let page = Fixture::live(browser, r#"<button onclick="fetch('/saved')">Save</button>"#);
//!     page.act(json!({"action": "click", "nodeId": page.node("button", "Save")}));
//!     page.site.wait_for_request("/saved");
//! }
//! in_both_browsers!(a_click_reaches_the_page);
//! ```

mod agent;
mod browser;
mod bundle;
mod cdp;
mod home;
mod live;
mod marionette;
mod net;
mod operator;
mod paths;
mod picture;
mod pool;
mod process;
mod reply;
mod site;
pub mod stress;
mod system;
mod tab;
mod wait;

pub use serde_json::{Value, json};

pub use agent::{Agent, AgentBuilder, Call, Era};
pub use browser::Browser;
pub use cdp::Cdp;
pub use home::Home;
pub use live::{LiveBrowser, LiveOptions, Window};
pub use marionette::Marionette;
pub use net::{SelfSignedServer, UNKNOWN_HOST, closed_port};
pub use operator::OperatorTab;
pub use paths::{binary, tests_dir};
pub use picture::Picture;
pub use pool::{Fixture, Lease, Rig};
pub use process::Process;
pub use reply::{Image, Reply};
pub use site::{Gate, Request, Response, Site};
pub use system::{bridge_of, kill, listening_ports, processes_naming};
pub use tab::{Lane, Tab};
pub use wait::{DEADLINE, eventually};

/// Turns each `fn name(browser: Browser)` into the tests `name::chromium` and `name::firefox`.
#[macro_export]
macro_rules! in_both_browsers {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn chromium() {
                super::$test($crate::Browser::Chromium)
            }

            #[test]
            fn firefox() {
                super::$test($crate::Browser::Firefox)
            }
        }
    )+};
}

/// Asserts that a text holds a part, and shows the text if not.
#[track_caller]
pub fn assert_contains(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is missing from:\n{}", text.as_ref());
}

/// Asserts that a text lacks a part, and shows the text if not.
#[track_caller]
pub fn assert_lacks(text: impl AsRef<str>, part: &str) {
    assert!(!text.as_ref().contains(part), "{part:?} should not be in:\n{}", text.as_ref());
}
