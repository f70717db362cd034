//! One look at a tab: waits until its page can be read, and takes it in.

use std::rc::Rc;

use futures::future::maybe_done;
use serde_json::json;
use tablane_shared::calls::{Mode, PageInfo, ReadSpec};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::probe::PageFacts;
use tablane_shared::probe::commands::{AwaitContent, DescribePage, NextFrame};
use tablane_shared::reader::{Need, Readiness, Snapshot, readiness};
use tablane_shared::urls;
use wasm_bindgen_futures::spawn_local;

use super::frames::{Moment, OpenPage};
use super::load::{self, Load};
use crate::browser;
use crate::browser::time::{Deadline, first, now};
use crate::context::call::Call;
use crate::context::{access, connection};
use crate::tabs::debugger::Debugger;
use crate::tabs::navigation::WANTS_CREDENTIALS;
use crate::tabs::probe::{self, ANSWER_MS, Probe};
use crate::tabs::{Document, Frame, Tab, TabInfo, TabState, Top};

/// For this long after it came, a page's requests are taken to be part of its load.
const YOUNG_MS: f64 = 5000.0;
/// Firefox does not say what its own viewer shows, unless the load was seen.
const SHOWS_A_PDF: &str = "The tab shows the browser's own viewer. A PDF in it can be read, but not acted on.";
const LEAST_ANSWER_MS: u32 = 2000;
const NEXT_DOCUMENT_MS: u32 = 2000;
const LAZY_FRAMES_BEGIN_MS: u32 = 200;
const BUSY_AFTER_ACTION_MS: u32 = 5000;
const MOST_DOCUMENTS: u32 = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth<'a> {
    /// The URL and title.
    Surface,
    Enough(Need<'a>),
    Whole,
}

impl<'a> Depth<'a> {
    pub fn for_read(spec: &'a ReadSpec) -> Self {
        let waits = spec.wait_for.is_some() || spec.wait_gone.is_some();
        let resumes = spec.cursor.is_some() && spec.mode != Mode::Screenshot;
        let is_narrow = spec.scope.is_some() || spec.region.is_some() || spec.target.is_some();
        let may_skip = spec.mode == Mode::Scene && !is_narrow && !spec.urls && !spec.is_whole();
        match spec.query.as_deref() {
            _ if waits => Self::Whole,
            _ if resumes => Self::Surface,
            None if may_skip => Self::Enough(Need::Opening(spec.budget())),
            Some(query) if may_skip && !query.trim().is_empty() => Self::Enough(Need::Matches(query)),
            // A log too needs a look, to learn what the page's secret fields hold.
            _ => Self::Whole,
        }
    }
}

pub enum Seen {
    Surface,
    Whole(Rc<Snapshot>),
    /// No script can run in the document. This says what it is.
    Opaque(String),
}

pub struct Look {
    pub top: Top,
    pub document: Rc<Document>,
    pub page: PageInfo,
    pub seen: Seen,
    pub hidden: bool,
    pub loading: bool,
    /// Nothing had been read of this document before.
    pub is_first: bool,
}

impl Look {
    pub fn shows_a_pdf(&self) -> bool {
        match &self.seen {
            Seen::Whole(snapshot) => snapshot.is_pdf(),
            Seen::Opaque(statement) => statement == SHOWS_A_PDF,
            Seen::Surface => false,
        }
    }

    pub fn snapshot(&self) -> Option<&Rc<Snapshot>> {
        match &self.seen {
            Seen::Whole(snapshot) => Some(snapshot),
            _ => None,
        }
    }
}

/// Looks again once the frames that wait to be scrolled to have come, so that a search covers them.
pub async fn with_lazy_frames(call: &Call, tab: &Rc<Tab>, look: &Look) -> ToolResult<Option<Look>> {
    let requests_before = tab.state().network.last_serial;
    if look.document.frames().iter().map(Frame::load_lazy_frames).sum::<usize>() == 0 {
        return Ok(None);
    }
    tab.wait(Deadline::after(LAZY_FRAMES_BEGIN_MS), |state| state.network.last_serial != requests_before).await?;
    let deadline = Deadline::after(LEAST_ANSWER_MS);
    let have_come = |state: &TabState| {
        state.loading_frames.is_empty() && !state.network.is_running(&["sub_frame"], requests_before)
    };
    tab.wait(deadline, have_come).await?;
    at(call, tab, Depth::Whole, deadline).await.map(Some)
}

/// Waits if the page has become busy since `before`, or if there is none, if it is.
pub async fn after_action(
    call: &Call,
    tab: &Rc<Tab>,
    before: Option<&Snapshot>,
    deadline: Deadline,
) -> ToolResult<Look> {
    let look = at(call, tab, Depth::Whole, deadline).await?;
    let was = before.map_or(Readiness::Sparse, readiness).max(Readiness::Sparse);
    let has_become_busy = |_: &Frame| look.snapshot().is_some_and(|now| readiness(now) > was && now.shows_anything());
    let Some(top) = look.document.top_frame().filter(has_become_busy) else { return Ok(look) };
    let page = OpenPage { tab, top: &look.top, document: &look.document, probe: &top.probe };
    let _ =
        async { load::until_ready(page, page.observe().await?, deadline.at_most(BUSY_AFTER_ACTION_MS)).await }.await;
    at(call, tab, Depth::Whole, deadline).await
}

/// A page that redirects itself as it loads is followed to the one that stays.
pub async fn at(call: &Call, tab: &Rc<Tab>, depth: Depth<'_>, deadline: Deadline) -> ToolResult<Look> {
    let mut documents = 0;
    loop {
        let top = tab.granted_top(call, Access::Read).await?;
        tab.require_a_page(&top)?;
        // Nearly every tool holds this future, several times over, and the stack is small.
        let looked = Box::pin(at_document(call, tab, top.clone(), depth, deadline)).await;
        let is_leaving = match &looked {
            Ok(look) => look.loading && tab.state().navigation.is_pending(),
            Err(error) => matches!(error.code, ErrorCode::StaleDocument | ErrorCode::BrowserError),
        };
        documents += 1;
        let replaced = |state: &TabState| state.has_left(&top);
        if !is_leaving || documents == MOST_DOCUMENTS || !tab.wait(Deadline::after(NEXT_DOCUMENT_MS), replaced).await? {
            return looked;
        }
    }
}

async fn at_document(call: &Call, tab: &Rc<Tab>, top: Top, depth: Depth<'_>, deadline: Deadline) -> ToolResult<Look> {
    let document = tab.document(&top.key);
    let is_first = document.snapshot().is_none();
    let look = |facts: PageFacts, seen, loading: bool| {
        let page = tab.page(&top, &facts.url, facts.title);
        Look {
            top: top.clone(),
            document: document.clone(),
            page,
            seen,
            hidden: facts.hidden,
            loading: facts.parsing | loading,
            is_first,
        }
    };
    let probe = match probe_of(call, tab, &top, Access::Read).await? {
        Ok(probe) => probe,
        Err(statement) => {
            let title = if urls::is_blank(&top.url) { String::new() } else { TabInfo::of(tab.id).await?.title };
            let facts = PageFacts { url: top.url.clone(), title, ..PageFacts::default() };
            return Ok(look(facts, Seen::Opaque(statement), false));
        }
    };
    // The collection is asked for along with the cheap question, so that it runs before the page's first paint.
    let need = if let Depth::Enough(need) = depth { Some(need) } else { None };
    let moment = if is_first { Moment::ContentLoaded(need) } else { Moment::Now };
    let page = OpenPage { tab, top: &top, document: &document, probe: &probe };
    page.complete().await;
    let mut early = Box::pin(maybe_done(page.observe_at(moment)));
    let meanwhile = async {
        if depth != Depth::Surface {
            let drafting = async {
                if is_first {
                    load::draft_while_waiting(page, need).await
                }
            };
            futures::join!(early.as_mut(), drafting);
        }
        std::future::pending().await
    };
    let (facts, parsed) = first(arrival(&probe, is_first || depth == Depth::Surface, deadline), meanwhile).await?;
    if facts.leaving && tab.wait(deadline.at_most(NEXT_DOCUMENT_MS), |state| state.has_left(&top)).await? {
        return Err(probe::page_left());
    }
    if depth == Depth::Surface {
        return Ok(look(facts, Seen::Surface, !parsed));
    }
    if !parsed {
        drop(early);
        let observed = page.observe().await?;
        return Ok(look(observed.page, Seen::Whole(observed.snapshot), true));
    }
    early.as_mut().await;
    let mut observed = early.as_mut().take_output().expect("it has just finished")?;
    // Nobody sees the automation browser's tabs, so all of them can be drawn as if shown.
    if facts.hidden && !connection::is_live() && Debugger::attach(tab).await.is_some() {
        probe.run(NextFrame {}).await?;
        observed = page.observe().await?;
    }
    let load = Load { page, is_first, lacks_styles: facts.lacks_styles, lacks_parts: facts.lacks_parts };
    let (observed, loading) =
        if now() - top.arrived_at < YOUNG_MS { load.complete(observed, deadline).await? } else { (observed, false) };
    let lacks_rows = |skipped: &Vec<String>| !need.is_some_and(|need| need.is_met_by(&observed.snapshot, skipped));
    let observed = if observed.skipped.as_ref().is_some_and(lacks_rows) { page.observe().await? } else { observed };
    if observed.snapshot.skips_rows() {
        let (tab, top, document, probe) = (tab.clone(), top.clone(), document.clone(), probe.clone());
        spawn_local(
            async move { OpenPage { tab: &tab, top: &top, document: &document, probe: &probe }.complete().await },
        );
    }
    Ok(look(observed.page, Seen::Whole(observed.snapshot), loading))
}

/// The page's surface, and whether it is parsed. The command is cheap, so a stuck page is told from a large one.
async fn arrival(probe: &Probe, wait_for_content: bool, deadline: Deadline) -> ToolResult<(PageFacts, bool)> {
    if wait_for_content
        && let Some(facts) = deadline.race(probe.call_by(Deadline::after(u32::MAX), AwaitContent {})).await
    {
        return Ok((facts?, true));
    }
    let answers_by = Deadline::after(deadline.left_ms().clamp(LEAST_ANSWER_MS, ANSWER_MS));
    Ok((probe.call_by(answers_by, DescribePage {}).await?, !wait_for_content))
}

/// The top frame's probe, or what the document is if it can have none.
pub async fn probe_of(call: &Call, tab: &Rc<Tab>, top: &Top, needed: Access) -> ToolResult<Result<Rc<Probe>, String>> {
    let probe = enter(tab, top).await?;
    // Whoever sends a tab to a blank page owns that page.
    if let Some(origin) = probe.iter().filter_map(|probe| probe.origin.as_deref()).find(|origin| urls::is_web(origin)) {
        access::require(call, origin, needed).await?;
    }
    Ok(probe)
}

/// A page that the browser has frozen to save power answers nothing.
async fn thaw(tab: &Rc<Tab>) -> ToolResult<()> {
    if !connection::is_live() || browser::is_firefox() || !TabInfo::of(tab.id).await?.frozen {
        return Ok(());
    }
    let frozen = || {
        ErrorCode::Unsupported
            .because("The browser has frozen this tab, and it cannot be woken. Open its URL in a tab of your own.")
    };
    Ok(Debugger::attach(tab)
        .await
        .ok_or_else(frozen)?
        .run("Page.setWebLifecycleState", json!({ "state": "active" }))
        .await?)
}

async fn enter(tab: &Rc<Tab>, top: &Top) -> ToolResult<Result<Rc<Probe>, String>> {
    let media_type = top.response.as_ref().and_then(|response| response.media_type.as_deref());
    let closed = |what: &str| {
        format!("The tab shows {what} in the browser's own viewer, which cannot be read. A screenshot shows it.")
    };
    if tab.state().wants_credentials && (top.is_error_page || top.status() == Some(401)) {
        return Ok(Err(WANTS_CREDENTIALS.to_owned()));
    } else if top.is_error_page {
        return Ok(Err("The server sent an error status and no content.".to_owned()));
    } else if urls::is_blank(&top.url) && !tab.state().probes.contains_key(&top.key) {
        // A blank page that a site has made can be entered, and no other can be written into.
        let is_sites = !top.key.0.is_empty() && probe::inject(tab, &top.key).await.is_ok();
        if !is_sites {
            return Ok(Err("The page is blank.".to_owned()));
        }
    } else if media_type == Some("application/pdf") {
        return Ok(Err(SHOWS_A_PDF.to_owned()));
    }
    thaw(tab).await?;
    match (Probe::of(tab, &top.key, Deadline::after(ANSWER_MS)).await, media_type) {
        (Err(error), _) if error.code == ErrorCode::BrowserError && tab.state().wants_credentials => {
            Ok(Err(WANTS_CREDENTIALS.to_owned()))
        }
        (Err(error), Some("application/json") | None)
            if error.code == ErrorCode::BrowserError
                && browser::is_firefox()
                && !tab.state().navigation.is_pending() =>
        {
            Ok(Err(if media_type.is_some() { closed("a JSON document") } else { SHOWS_A_PDF.to_owned() }))
        }
        (probe, _) => probe.map(Ok),
    }
}
