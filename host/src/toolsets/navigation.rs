//! The `navigation` toolset: each tool moves the current tab, then shows it as a marked screenshot and an element map.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tablane_shared::calls::render::{Render, Text};
use tablane_shared::calls::{Direction, GotoInput, GotoResult, History, Mode, ReadResult, ReadSpec, ScrollPosition};
use tablane_shared::error::{Effect, ToolResult};

use super::{Nothing, TabAddress};
use crate::tools::{Context, Output, Tool};

const OPENER: &str = "navigate_to";
/// Room for every control of a dense viewport.
const MAP_TOKENS: usize = 4000;

#[derive(Deserialize, JsonSchema)]
struct Destination {
    /// http://, https://, file:// or about:blank
    url: String,
}

#[derive(Deserialize, JsonSchema)]
struct Scroll {
    /// Default down
    direction: Option<Direction>,
    /// small (200 px), medium (500, the default), large (1000), page, top, bottom, or pixels
    amount: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct View {
    summary: String,
    scroll: Option<ScrollPosition>,
    #[serde(flatten)]
    read: ReadResult,
}

impl Output for View {
    fn read(&mut self) -> Option<&mut ReadResult> {
        Some(&mut self.read)
    }
}

impl Render for View {
    fn render(&self, budget: usize) -> Text {
        let mut text = self.read.render(budget);
        text.head.insert(0, self.summary.clone());
        text
    }
}

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            OPENER,
            "Open a URL in the current tab. Like the other navigation tools it returns a screenshot with numbered \
             controls, and their map as [name](number role) x,y widthxheight.",
            navigate_to,
        ),
        Tool::new(
            "go_back",
            "Go one page back. Without an earlier page, the current one is shown.",
            |context, Nothing {}| travel(context, History::Back),
        ),
        Tool::new("go_forward", "Go one page forward.", |context, Nothing {}| travel(context, History::Forward)),
        Tool::new("refresh_page", "Load the current page again.", |context, Nothing {}| {
            travel(context, History::Reload)
        }),
        Tool::new("scroll", "Scroll the page, or its main pane.", scroll),
    ]
}

async fn navigate_to(context: Context, Destination { url }: Destination) -> ToolResult<View> {
    let landed = context.open_in_current_tab(url).await?;
    show_landing(&context, "Opened the page.", landed).await
}

async fn travel(context: Context, history: History) -> ToolResult<View> {
    let tab = current_or_blank(&context).await?;
    let landed = context.goto(Some(tab), GotoInput { history: Some(history), ..GotoInput::default() }).await?;
    let summary = match (history, landed.moved) {
        (History::Back, true) => "Went back.",
        (History::Back, false) => "There is no earlier page; this one is unchanged.",
        (History::Forward, true) => "Went forward.",
        (History::Forward, false) => "There is no later page; this one is unchanged.",
        (History::Reload, _) => "Reloaded the page.",
    };
    show_landing(&context, summary, landed).await
}

async fn current_or_blank(context: &Context) -> ToolResult<TabAddress> {
    match context.current_tab() {
        Some(tab) => Ok(tab),
        None => Ok(TabAddress::of(&context.open_in_current_tab(tablane_shared::urls::BLANK.to_owned()).await?.page)),
    }
}

async fn scroll(context: Context, Scroll { direction, amount }: Scroll) -> ToolResult<View> {
    let tab = context.require_current_tab(OPENER)?;
    let (_, position, summary) = context.scroll(tab, direction, amount.or(Some("medium".to_owned()))).await?;
    Ok(View { summary, scroll: position, read: picture(&context, tab).await? })
}

async fn show_landing(context: &Context, summary: &str, landed: GotoResult) -> ToolResult<View> {
    let read = picture(context, TabAddress::of(&landed.page)).await?;
    let read = ReadResult { redirected_from: landed.redirected_from, dialog: landed.dialog.or(read.dialog), ..read };
    Ok(View { summary: summary.to_owned(), scroll: None, read })
}

async fn picture(context: &Context, tab: TabAddress) -> ToolResult<ReadResult> {
    let spec = ReadSpec { mode: Mode::Screenshot, marks: true, max_tokens: Some(MAP_TOKENS), ..ReadSpec::default() };
    let read = context.read(tab, spec).await;
    read.map_err(|error| error.with_effect(Effect::Done))
}
