//! BrowserRead: checks its guards, looks at the page, and shows what was asked for.

mod debugging;
mod files;
pub mod landing;
pub mod logs;
pub mod screenshot;
mod scrolling;
mod stacks;
mod table;

use std::rc::Rc;

use serde_json::{Value, json};
use tablane_shared::calls::render::Render;
use tablane_shared::calls::{MapResult, Mode, NavigationSource, PageInfo, ReadInput, ReadResult, ReadSpec};
use tablane_shared::error::{ErrorCode, Retry, ToolError, ToolResult};
use tablane_shared::ids::TabId;
use tablane_shared::json::to_data;
use tablane_shared::pagemap::{MapOptions, PageKind, PageMap};
use tablane_shared::probe::commands::{AwaitMutation, RunOverdue};
use tablane_shared::reader::{Barrier, Content, NOTHING_CHANGED, ReadOptions, View};
use tablane_shared::secrets::{Thoroughness, strike};
use tablane_shared::urls;

use crate::browser::time::{Deadline, now, sleep};
use crate::context::call::Call;
use crate::context::{access, secrets};
use crate::page::look::{self, Depth, Look, Seen};
use crate::tabs::navigation::Phase;
use crate::tabs::{self, Tab};

/// How long a read waits for a page to load or a text to come, unless it says otherwise.
const DEFAULT_WAIT_MS: u32 = 10_000;
/// Text can also appear by a style change or in a frame, which the top document's observer does not see.
const WAIT_RECHECK_MS: u32 = 250;
const ERROR_PAGE_TOKENS: usize = 600;
const LEAST_BODY_TOKENS: usize = 20;

pub async fn run(call: &Call, input: ReadInput) -> ToolResult<ReadResult> {
    let (tab, spec) = (tabs::find(input.tab_id).await?, input.spec);
    if spec.cursor.is_none()
        && let Some(source) = &spec.navigation_source
    {
        wait_for_departure(&tab, source, Deadline::after(spec.timeout_ms.unwrap_or(call.navigation_ms))).await?;
    }
    let look = match &spec.query {
        Some(words) if spec.scrolls => scrolling::until_found(call, &tab, words, Depth::for_read(&spec)).await?,
        _ => await_texts(call, &tab, &spec).await?,
    };
    let dialog = tab.update(|state| state.dialogs.take_news());
    present(call, &tab, &look, &spec, ReadResult { dialog, ..bare_result(&look, &spec) }, 0).await
}

/// Adds what the tab shows to an error that says that it shows something else.
pub async fn with_page_as_it_is(call: &Call, tab: &Rc<Tab>, error: ToolError) -> ToolError {
    match look::at(call, tab, Depth::Whole, Deadline::after(DEFAULT_WAIT_MS)).await {
        Ok(look) => look.added_to(call, error, View::Scene),
        Err(_) => error,
    }
}

/// Looks at the page once it shows, or no longer shows, what the read waits for.
pub async fn await_texts(call: &Call, tab: &Rc<Tab>, spec: &ReadSpec) -> ToolResult<Look> {
    let deadline = Deadline::after(spec.timeout_ms.unwrap_or(DEFAULT_WAIT_MS));
    let top = tab.state().top.clone();
    if let Some((gone, top)) = spec.wait_gone.as_deref().zip(top) {
        tab.document(&top.key).reader.borrow_mut().note_awaited(gone);
    }
    loop {
        let began = now();
        let look = look::at(call, tab, Depth::for_read(spec), deadline).await?;
        require_url(tab, &look.page.url, spec.expected_url.as_deref())?;
        let Some(awaited) = awaited(&look, spec) else { return Ok(look) };
        if deadline.passed() {
            return Err(look.added_to(call, ErrorCode::Timeout.because(awaited), View::Changes));
        }
        // Leave the page at least half of its time.
        sleep(((now() - began) as u32).min(deadline.left_ms())).await;
        deadline.at_most(WAIT_RECHECK_MS).race(look.next_mutation()).await;
    }
}

pub async fn page_of(call: &Call, id: TabId) -> ToolResult<PageInfo> {
    let tab = tabs::find(id).await?;
    look::at(call, &tab, Depth::Surface, Deadline::after(0)).await.map(|look| look.page)
}

pub async fn map(call: &Call, id: TabId, options: &MapOptions) -> ToolResult<MapResult> {
    let look = look::at(call, &tabs::find(id).await?, Depth::Whole, Deadline::after(DEFAULT_WAIT_MS)).await?;
    let mut map = match &look.seen {
        Seen::Whole(snapshot) => {
            look.document.reader.borrow_mut().remember(&call.agent, snapshot);
            PageMap::of(snapshot, options)
        }
        Seen::Opaque(statement) => PageMap { info: statement.clone(), ..PageMap::default() },
        Seen::Surface => PageMap::default(),
    };
    if map.barrier.is_none() && look.top.has_error_status() {
        (map.barrier, map.kind) = (Some(Barrier::ErrorPage), PageKind::Error);
    }
    Ok(MapResult { status: look.top.status(), loading: look.loading.then_some(true), page: look.page, map })
}

/// An agent has only ever been told a URL without its secrets.
fn is_told_as(tab: &Tab, url: &str, told: &str) -> bool {
    urls::same(told, url)
        || urls::same(told, &strike(url, &secrets::concerning(Some(tab.id), None), Thoroughness::Page))
}

pub fn require_url(tab: &Tab, observed: &str, expected: Option<&str>) -> ToolResult<()> {
    if expected.is_none_or(|expected| is_told_as(tab, observed, expected)) {
        return Ok(());
    }
    Err(ErrorCode::UrlMismatch
        .because("The tab is not at expectedUrl. Check that observedUrl is where you want to be before you go on.")
        .with_observed_url(observed))
}

pub async fn wait_for_departure(tab: &Tab, source: &NavigationSource, deadline: Deadline) -> ToolResult<()> {
    tab.top().await;
    let from = tab.key_of(&source.document_id);
    let is_ours = |state: &tabs::TabState| from.is_some() && state.navigation.from == from;
    let departed = tab.wait(deadline, |state| match is_ours(state) {
        true => !state.navigation.is_pending(),
        false => state
            .top
            .as_ref()
            .is_some_and(|top| Some(&top.key) != from.as_ref() || !is_told_as(tab, &top.url, &source.url)),
    });
    if !departed.await? {
        return Err(ErrorCode::NavigationPending
            .because("The tab still shows the page that was left. Do not navigate again: repeat only the read."));
    }
    let state = tab.state();
    match &state.navigation.phase {
        Phase::Failed(failure) if is_ours(&state) => Err(failure.clone().into()),
        _ => Ok(()),
    }
}

/// What the read still waits for.
fn awaited(look: &Look, spec: &ReadSpec) -> Option<&'static str> {
    let shows = |text: &str| look.snapshot().is_some_and(|snapshot| snapshot.shows_text(text));
    match (spec.wait_for.as_deref(), spec.wait_gone.as_deref()) {
        (Some(text), _) if !shows(text) => Some("The text did not appear in time."),
        (_, Some(text)) if shows(text) => Some("The text did not go in time."),
        _ => None,
    }
}

/// The read alone, for when what came before it has been done. The host adds the browser's route.
pub fn retry(tab: &Tab, spec: ReadSpec) -> Box<Retry> {
    let mut arguments = to_data(&spec);
    arguments["tabId"] = json!(tab.id);
    arguments.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| *value != Value::Bool(false)));
    Box::new(Retry { tab: None, tool: "BrowserRead".to_owned(), arguments })
}

pub fn bare_result(look: &Look, spec: &ReadSpec) -> ReadResult {
    ReadResult {
        page: look.page.clone(),
        mode: spec.mode,
        status: look.top.status(),
        redirected_from: look.top.redirected_from.as_deref().filter(|_| look.is_first).map(access::tellable),
        loading: look.loading.then_some(true),
        hidden: look.hidden.then_some(true),
        dialog: None,
        notices: None,
        content: Content::default(),
        screenshot: None,
        elements: None,
        messages: None,
        requests: None,
        table: None,
        saved: None,
        base64: None,
    }
}

/// Fills in `result` within the budget, less `reserved` tokens for whatever else the reply holds.
pub async fn present(
    call: &Call,
    tab: &Rc<Tab>,
    look: &Look,
    spec: &ReadSpec,
    mut result: ReadResult,
    reserved: usize,
) -> ToolResult<ReadResult> {
    if let Some(scope) = &spec.scope {
        look.document.require(&scope.document_id)?;
    }
    let searches = spec.query.is_some()
        && !matches!(spec.mode, Mode::Request | Mode::Download)
        && spec.cursor.is_none()
        && look.snapshot().is_some();
    let wider = if searches { look::with_lazy_frames(call, tab, look).await? } else { None };
    let look = wider.as_ref().filter(|wider| wider.top.key == look.top.key).unwrap_or(look);
    result.notices = look.missed_notices(call, tab);
    let wants_credentials =
        tab.state().wants_credentials && (look.snapshot().is_none() || look.top.status() == Some(401));
    result.content.barrier = if wants_credentials {
        Some(Barrier::Login)
    } else {
        look.top.has_error_status().then_some(Barrier::ErrorPage)
    };
    let max_tokens =
        spec.budget().saturating_sub(reserved + result.render(spec.budget()).tokens()).max(LEAST_BODY_TOKENS);
    let view = match spec.mode {
        Mode::Scene => View::Scene,
        Mode::Regions => View::Regions,
        Mode::Text | Mode::Request | Mode::Inspect | Mode::Table | Mode::Pdf | Mode::Download => View::Text,
        Mode::Changes => View::Changes,
        Mode::Screenshot => return screenshot::add(call, tab, look, spec, result).await,
        Mode::Console => return logs::add_console(call, tab, look, spec, max_tokens, result).await,
        Mode::Network => return logs::add_network(tab, spec, max_tokens, result),
    };
    let scope = spec.scope.as_ref().map(|scope| scope.node_id);
    let target = match &spec.target {
        Some(target) => Some((target.clone(), look.document.select(target).await?)),
        None => None,
    };
    // Data is for programs, which have not seen the last page.
    let seen_chrome = (!call.wants_nodes && !spec.is_whole())
        .then(|| tab.update(|state| state.seen_chrome.entry(call.agent.clone()).or_default().clone()));
    if spec.cursor.is_none() && spec.query.is_none() && target.is_none() && scope.is_none() && spec.region.is_none() {
        seen_chrome
            .iter()
            .for_each(|seen| seen.borrow_mut().turn_to(&format!("{} {}", look.page.document_id, look.page.url)));
    }
    let mut options = ReadOptions {
        appendix: Vec::new(),
        is_in_script: spec.scrolls || target.is_some(),
        target,
        seen_chrome,
        view,
        scope,
        region: spec.region().map(str::to_owned),
        query: spec.query.clone(),
        urls: spec.urls,
        nodes: call.wants_nodes,
        max_tokens,
    };
    let reader = || look.document.reader.borrow_mut();
    let of_lines = |(lines, remark): debugging::Lines| reader().read_lines(&call.agent, &lines, remark, &options);
    let content = match (&spec.cursor, spec.mode, &look.seen) {
        (Some(cursor), ..) => reader().resume(cursor, &options)?,
        (_, Mode::Request, _) => {
            let (request, lines) =
                debugging::request(call, tab, look, spec.query.as_deref().unwrap_or_default()).await?;
            result.requests = Some(vec![request]);
            of_lines(lines)
        }
        (_, Mode::Inspect, _) => of_lines(debugging::inspect(look, &options).await?),
        (_, Mode::Table, _) => {
            let table = result.table.insert(table::read(call, tab, look, spec, &options).await?);
            if spec.is_whole() {
                return Ok(result);
            }
            let content = of_lines((table.lines().collect(), Some(table.summary())));
            table.rows.truncate(content.body.lines().count().saturating_sub(1));
            table.keys.clear();
            content
        }
        (_, Mode::Pdf, _) => return Ok(ReadResult { base64: Some(files::print(call, tab, look).await?), ..result }),
        (_, Mode::Download, _) => {
            return Ok(ReadResult { base64: files::download(call, look, spec, &options).await?, ..result });
        }
        _ if look.shows_a_pdf() && view != View::Regions => {
            of_lines(files::pdf_lines(call, tab, look, spec.query.as_deref()).await)
        }
        (.., Seen::Whole(snapshot)) => {
            let is_for_words = view == View::Text || spec.query.is_some();
            let is_of_a_part = options.target.is_some() || options.scope.is_some();
            let mut remark = None;
            if is_for_words && !is_of_a_part {
                (options.appendix, remark) = files::pdf_lines(call, tab, look, spec.query.as_deref()).await;
            } else if view == View::Scene && !files::pdfs_of(tab, look).is_empty() {
                remark = Some("A frame shows a PDF, which text and find read.".to_owned());
            }
            let mut content = reader().read(snapshot, &call.agent, &options)?;
            content.add_remark(remark);
            content
        }
        (.., Seen::Opaque(statement)) => stating(statement, view),
        (.., Seen::Surface) => Content::default(),
    };
    result.content = Content { barrier: content.barrier.or(result.content.barrier), ..content };
    result.content.remark.take_if(|remark| result.notices.is_some() && remark == NOTHING_CHANGED);
    Ok(result)
}

fn stating(statement: &str, view: View) -> Content {
    let (nodes, regions) =
        (matches!(view, View::Scene | View::Changes).then(Vec::new), (view == View::Regions).then(Vec::new));
    Content {
        nodes,
        regions,
        text: (view == View::Text).then(String::new),
        remark: Some(statement.to_owned()),
        ..Content::default()
    }
}

impl Look {
    pub fn missed_notices(&self, call: &Call, tab: &Tab) -> Option<Vec<String>> {
        let before = self.document.reader.borrow().last_read(&call.agent);
        tab.missed_notices(before.as_deref(), self.snapshot()?)
    }
    fn added_to(&self, call: &Call, error: ToolError, view: View) -> ToolError {
        let options = ReadOptions { view, max_tokens: ERROR_PAGE_TOKENS, ..ReadOptions::default() };
        let Some(Ok(content)) =
            self.snapshot().map(|page| self.document.reader.borrow_mut().read(page, &call.agent, &options))
        else {
            return error;
        };
        let lines = [self.page.heading(ERROR_PAGE_TOKENS), content.body.clone()]
            .into_iter()
            .chain(content.notes())
            .filter(|line| !line.is_empty());
        error.about(&self.document.id).with_page(lines.collect::<Vec<_>>().join("\n"))
    }

    async fn next_mutation(&self) {
        self.document.top_frame().filter(|_| self.hidden).iter().for_each(|top| top.probe.send(RunOverdue {}));
        match self.document.top_frame() {
            Some(top) => drop(top.probe.run(AwaitMutation { after: top.mutations }).await),
            None => std::future::pending().await,
        }
    }
}
