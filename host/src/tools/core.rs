//! The core tools.

use serde_json::Value;

use tablane_shared::calls::{
    GotoInput, GotoResult, InteractInput, InteractResult, LONGEST_WAIT_MS, Mode, Plan, ReadAfter, ReadInput,
    ReadResult, ReadSpec, Route, TabsResult,
};
use tablane_shared::error::{ErrorCode, Retry, ToolError, ToolResult};
use tablane_shared::reader::LEGEND;
use tablane_shared::urls;

use super::{Context, Reply, Tool};

const READ: &str = "BrowserRead";
const LONGEST_TEXT: usize = 500;

pub fn tools(allow_eval: bool) -> Vec<Tool> {
    let mut interact = Tool::new(
        "BrowserInteract",
        "One action on a node from a read; BrowserRun does more in a call. Returns what changed. \
         follow_link opens a link's href without click handlers and returns at once, unless you set read.",
        interact,
    );
    if let (false, Some(Value::Array(actions))) = (allow_eval, interact.input.pointer_mut("/properties/action/enum")) {
        actions.retain(|action| *action != "eval");
    }
    let read_description = format!(
        "Read a tab. scene (default): all that a person could see, main content first. regions: landmarks to use as \
         scope. text: the main content as Markdown. changes: since your last read. request: query names it. {LEGEND}"
    );
    vec![
        super::run::tool(),
        Tool::new(
            "BrowserTabs",
            "List tabs. Lane live is the operator's own logged-in browser; automation is a throw-away one.",
            tabs,
        )
        .reading_only(),
        Tool::new(
            "BrowserGoto",
            "Open a url, or move in history. Without tabId it opens a tab. Automation lane unless lane or clientId is given. \
             Set read to get the page too.",
            goto,
        ),
        Tool::new(READ, &read_description, read).reading_only().finishing_with(add_retry),
        interact,
    ]
}

fn require(holds: bool, otherwise: &str) -> ToolResult<()> {
    if holds { Ok(()) } else { Err(ErrorCode::InvalidArguments.because(otherwise)) }
}

async fn tabs(context: Context, route: Route) -> ToolResult<TabsResult> {
    context.browsers.tabs(route).await
}

pub async fn goto(context: Context, input: GotoInput) -> ToolResult<GotoResult> {
    require(input.url.is_some() != input.history.is_some(), "Give either url or history.")?;
    require(input.history.is_none() || input.tab_id.is_some(), "history needs a tabId.")?;
    require(!input.isolated || input.tab_id.is_none(), "isolated opens a new tab, so leave out tabId.")?;
    require(input.isolated || input.cookies.is_empty(), "cookies can be set for an isolated tab only.")?;
    require_no_file(&input.after)?;
    // Before a browser is started for it.
    input.url.as_deref().map(urls::openable).transpose()?;
    input.after.awaited().iter().try_for_each(require_short_texts)?;
    context.browsers.goto(input).await
}

pub fn require_short_texts(spec: &ReadSpec) -> ToolResult<()> {
    for text in [&spec.wait_for, &spec.wait_gone].into_iter().flatten() {
        require(!text.trim().is_empty(), "The text to wait for is empty.")?;
    }
    let query = spec.query.clone().filter(|_| spec.mode != Mode::Download);
    for text in [&spec.wait_for, &spec.wait_gone, &query, &spec.region].into_iter().flatten() {
        require(
            text.chars().count() <= LONGEST_TEXT,
            &format!("A text to find or wait for has at most {LONGEST_TEXT} characters."),
        )?;
    }
    Ok(())
}

pub async fn read(context: Context, mut input: ReadInput) -> ToolResult<ReadResult> {
    let timeout_ms = input.spec.timeout_ms.or((input.spec.mode == Mode::Table).then_some(LONGEST_WAIT_MS));
    input.spec.timeout_ms = timeout_ms.map(|ms| ms.min(context.ms_left().unwrap_or(ms)));
    let spec = &input.spec;
    require_short_texts(spec)?;
    require(spec.scope.is_none() || spec.region.is_none(), "Give either scope or region.")?;
    require(
        spec.mode == Mode::Screenshot || !(spec.marks || spec.full_page),
        "marks and fullPage need mode screenshot.",
    )?;
    require(
        spec.save_to.is_some() || !matches!(spec.mode, Mode::Pdf | Mode::Download),
        "pdf and download need saveTo.",
    )?;
    if spec.is_whole() { super::whole::read(&context, input).await } else { context.browsers.read(input).await }
}

/// The retry is the caller's own arguments, less what made them fail.
fn add_retry(reply: Reply, mut arguments: Value) -> Reply {
    match reply.error.as_ref().map(|error| error.code) {
        Some(ErrorCode::NavigationPending) => {}
        Some(ErrorCode::UrlMismatch) => {
            drop(arguments.as_object_mut().map(|fields| fields.shift_remove("expectedUrl")))
        }
        _ => return reply,
    }
    let retry = Some(Box::new(Retry { tab: None, tool: READ.to_owned(), arguments }));
    reply.error.clone().map_or(reply, |error| ToolError { retry, ..error }.into())
}

pub async fn interact(context: Context, input: InteractInput) -> ToolResult<InteractResult> {
    input.after.awaited().iter().try_for_each(require_short_texts)?;
    require_no_file(&input.after)?;
    context.act(input.route, Plan::of(input)?).await
}

fn require_no_file(after: &ReadAfter) -> ToolResult<()> {
    let mode = after.spec(None).map(|spec| spec.mode);
    require(!matches!(mode, Some(Mode::Pdf | Mode::Download)), "pdf and download need BrowserRead with saveTo.")
}
