//! macOS may send the operator's links to an automation browser of the same bundle. They go back to the operator.

use std::rc::Rc;

use serde_json::json;
use tablane_shared::wire::FromExtension;

use super::Tab;
use crate::browser::{self, time::sleep};
use crate::context::{connection, running};

const CLAIM_WAIT_MS: u32 = 250;

pub async fn hand_back(tab: Rc<Tab>, url: String) {
    // A call that is running may be about to learn that the tab is its own.
    loop {
        sleep(CLAIM_WAIT_MS).await;
        if !running::is_any() || !tab.is_stray(&url) {
            break;
        }
    }
    if tab.is_stray(&url) && !tab.state().closed {
        browser::send("tabs.remove", json!([tab.id]));
        connection::send(&FromExtension::Stray(url));
    }
}
