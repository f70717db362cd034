//! Toolsets: other names and wording over the core tools, working on a current tab. They hold no browser logic.

pub mod navigation;

use std::sync::Mutex;

use tablane_shared::calls::{DialogAnswer, GotoInput, GotoResult, Page, Route};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::ids::TabId;

use crate::server::Locked;
use crate::tools::{Context, core};

#[derive(Clone, Copy)]
pub struct TabAddress {
    pub route: Route,
    pub id: TabId,
}

impl TabAddress {
    pub fn of(page: &Page) -> Self {
        Self { route: Route { lane: Some(page.lane), client_id: page.client_id }, id: page.tab_id }
    }
}

#[derive(Default)]
pub struct State {
    current: Mutex<Option<TabAddress>>,
    /// Held while the first tab opens, so that two calls do not open one each.
    opening: tokio::sync::Mutex<()>,
}

impl Context {
    pub fn current_tab(&self) -> Option<TabAddress> {
        *self.server.toolsets.current.locked()
    }

    pub fn require_current_tab(&self, opener: &str) -> ToolResult<TabAddress> {
        self.current_tab()
            .ok_or_else(|| ErrorCode::TabNotFound.because(format!("No page is open yet. Open one with {opener}.")))
    }

    pub fn set_current_tab(&self, tab: Option<TabAddress>) {
        *self.server.toolsets.current.locked() = tab;
    }

    /// Navigates a tab, or opens one. A toolset has no tool to answer a dialog with, and was asked to leave the page.
    pub async fn goto(&self, tab: Option<TabAddress>, input: GotoInput) -> ToolResult<GotoResult> {
        let default = Route { lane: Some(self.server.browsers.default_lane()), client_id: None };
        let (route, tab_id) = (tab.map_or(default, |tab| tab.route), tab.map(|tab| tab.id));
        core::goto(self.clone(), GotoInput { route, tab_id, on_dialog: Some(DialogAnswer::Accept), ..input }).await
    }

    /// Opens a URL in the current tab, or in a new one if there is none or it has gone.
    pub async fn open_in_current_tab(&self, url: String) -> ToolResult<GotoResult> {
        let input = GotoInput { url: Some(url), ..GotoInput::default() };
        let _one_at_a_time = self.server.toolsets.opening.lock().await;
        if let Some(tab) = self.current_tab() {
            match self.goto(Some(tab), input.clone()).await {
                Err(error) if matches!(error.code, ErrorCode::TabNotFound | ErrorCode::NoBrowser) => {}
                outcome => return outcome,
            }
        }
        self.goto(None, input).await.inspect(|opened| self.set_current_tab(Some(TabAddress::of(&opened.page))))
    }
}
