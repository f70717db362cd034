//! Toolsets: other names and wording over the core tools, working on a current tab. They hold no browser logic.

pub mod navigation;
pub mod pagemap;

use std::sync::Mutex;

use tablane_shared::calls::{
    Action, DialogAnswer, Direction, GotoInput, GotoResult, InteractInput, InteractResult, PageInfo, ReadAfter,
    ReadInput, ReadResult, ReadSpec, Route, ScrollPosition, Step,
};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::ids::TabId;

use crate::system::locks::Locked;
use crate::tools::{Context, core};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Nothing {}

#[derive(Clone, Copy)]
pub struct TabAddress {
    pub route: Route,
    pub id: TabId,
}

impl TabAddress {
    pub fn of(page: &PageInfo) -> Self {
        Self { route: page.route(), id: page.tab_id }
    }
}

#[derive(Default)]
pub struct State {
    current: Mutex<Option<TabAddress>>,
    /// Held while the first tab opens, so that two calls do not open one each.
    opening: tokio::sync::Mutex<()>,
    pagemap: pagemap::Memory,
}

impl Context {
    fn toolsets(&self) -> &State {
        self.server
            .toolset_memory
            .get_or_init(|| Box::new(State::default()))
            .downcast_ref()
            .expect("only a State is put there")
    }

    async fn read(&self, tab: TabAddress, spec: ReadSpec) -> ToolResult<ReadResult> {
        core::read(self.clone(), ReadInput { tab_id: tab.id, route: tab.route, spec }).await
    }

    fn default_route(&self) -> Route {
        Route { lane: Some(self.browsers.default_lane()), client_id: None }
    }

    pub fn current_tab(&self) -> Option<TabAddress> {
        *self.toolsets().current.locked()
    }

    pub fn require_current_tab(&self, opener: &str) -> ToolResult<TabAddress> {
        self.current_tab()
            .ok_or_else(|| ErrorCode::TabNotFound.because(format!("No page is open yet. Open one with {opener}.")))
    }

    pub fn set_current_tab(&self, tab: Option<TabAddress>) {
        *self.toolsets().current.locked() = tab;
    }

    /// Navigates a tab, or opens one. A toolset has no tool to answer a dialog with, and was asked to leave the page.
    pub async fn goto(&self, tab: Option<TabAddress>, input: GotoInput) -> ToolResult<GotoResult> {
        let (route, tab_id) = (tab.map_or(self.default_route(), |tab| tab.route), tab.map(|tab| tab.id));
        core::goto(self.clone(), GotoInput { route, tab_id, on_dialog: Some(DialogAnswer::Accept), ..input }).await
    }

    /// Opens a tab. A toolset could not name one whose page is late, so that one is closed again.
    pub async fn open_or_leave_nothing(&self, input: GotoInput) -> ToolResult<GotoResult> {
        let mut opened = self.goto(None, input).await;
        if let Some(id) = opened.as_mut().err().and_then(|error| error.retry.take()?.tab) {
            let _ = self.close(TabAddress { route: self.default_route(), id }).await;
        }
        opened
    }

    /// Opens a URL in the current tab, or in a new one if there is none, it has gone, or it is the operator's.
    pub async fn open_in_current_tab(&self, url: String) -> ToolResult<GotoResult> {
        let input = GotoInput { url: Some(url), ..GotoInput::default() };
        let _one_at_a_time = self.toolsets().opening.lock().await;
        if let Some(tab) = self.current_tab() {
            match self.goto(Some(tab), input.clone()).await {
                Err(error)
                    if matches!(error.code, ErrorCode::TabNotFound | ErrorCode::NoBrowser | ErrorCode::TabBusy) => {}
                outcome => return outcome.map_err(|error| ToolError { retry: None, ..error }),
            }
        }
        self.open_or_leave_nothing(input)
            .await
            .inspect(|opened| self.set_current_tab(Some(TabAddress::of(&opened.page))))
    }

    async fn step(&self, tab: TabAddress, step: Step) -> ToolResult<InteractResult> {
        core::interact(
            self.clone(),
            InteractInput { after: ReadAfter::NONE, ..InteractInput::new(tab.id, tab.route, step) },
        )
        .await
    }

    pub async fn close(&self, tab: TabAddress) -> ToolResult<()> {
        self.step(tab, Step { action: Some(Action::CloseTab), ..Step::default() }).await.map(drop)
    }

    /// Also gives a sentence on where the page now is.
    pub async fn scroll(
        &self,
        tab: TabAddress,
        direction: Option<Direction>,
        amount: Option<String>,
    ) -> ToolResult<(PageInfo, Option<ScrollPosition>, String)> {
        let scrolled =
            self.step(tab, Step { action: Some(Action::Scroll), direction, amount, ..Step::default() }).await?;
        let words = scrolled.receipt.scroll.map_or("Scrolled.".to_owned(), |at| {
            let verb = if at.moved { "Scrolled to" } else { "Could not scroll further than" };
            format!("{verb} {},{} of {},{}.", at.x, at.y, at.max_x, at.max_y)
        });
        Ok((scrolled.page, scrolled.receipt.scroll, words))
    }
}
