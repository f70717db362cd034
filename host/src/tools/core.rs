//! The core tools.

use serde_json::Value;
use tablane_shared::calls::action::Act;
use tablane_shared::calls::{
    GotoInput, GotoResult, InteractInput, InteractResult, Mode, Plan, ReadInput, ReadResult, ReadSpec, Route,
    TabsResult,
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
         scope. text: the main content as Markdown. changes: since your last read. {LEGEND}"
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
    // Before a browser is started for it.
    input.url.as_deref().map(urls::openable).transpose()?;
    input.after.awaited().iter().try_for_each(require_short_texts)?;
    context.browsers.goto(input).await
}

pub fn require_short_texts(spec: &ReadSpec) -> ToolResult<()> {
    for text in [&spec.wait_for, &spec.wait_gone].into_iter().flatten() {
        require(!text.trim().is_empty(), "The text to wait for is empty.")?;
    }
    for text in [&spec.wait_for, &spec.wait_gone, &spec.query, &spec.region].into_iter().flatten() {
        require(
            text.chars().count() <= LONGEST_TEXT,
            &format!("A text to find or wait for has at most {LONGEST_TEXT} characters."),
        )?;
    }
    Ok(())
}

pub async fn read(context: Context, mut input: ReadInput) -> ToolResult<ReadResult> {
    input.spec.timeout_ms = input.spec.timeout_ms.map(|ms| ms.min(context.ms_left().unwrap_or(ms)));
    let spec = &input.spec;
    require_short_texts(spec)?;
    require(spec.scope.is_none() || spec.region.is_none(), "Give either scope or region.")?;
    require(
        spec.mode == Mode::Screenshot || !(spec.marks || spec.full_page),
        "marks and fullPage need mode screenshot.",
    )?;
    context.browsers.read(input).await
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
    act(&context, input.route, Plan::of(input)?).await
}

pub async fn act(context: &Context, route: Route, mut plan: Plan) -> ToolResult<InteractResult> {
    let evaluates = plan.steps.iter().any(|step| matches!(step.act, Act::Eval(_)));
    require(context.server.allows_eval || !evaluates, "eval needs a server started with --allow-eval.")?;
    plan.uploads = context.server.upload_folders.read_uploads(plan.files())?;
    (plan.within_ms, plan.expected_barriers) = (context.ms_left(), context.expected_barriers.clone());
    context.browsers.act(route, plan).await
}
