//! One look at a tab: waits until its page can be read, and takes it in.

use std::rc::Rc;

use serde_json::Value;
use tablane_shared::calls::{Mode, Page, ReadSpec};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::reader::Snapshot;
use tablane_shared::urls;

use super::frames::{self, Observed, PageFacts};
use crate::activity::{self, Patience, Work};
use crate::browser::debugger::Debugger;
use crate::browser::requests::FETCH;
use crate::call::Call;
use crate::probe::{self, ANSWER_MS, Probe};
use crate::tabs::{Document, Tab, TabInfo, TabState, Top};
use crate::time::{Deadline, now};
use crate::{access, bridge, browser};

/// For this long after it came, a page's requests are taken to be part of its load.
const YOUNG_MS: f64 = 5000.0;
/// How long the first look waits for those, and how long if the page shows next to nothing meanwhile.
const LOAD_REQUESTS_MS: u32 = 1000;
const UNFINISHED_MS: u32 = 3000;
const SOON_MS: f64 = 1000.0;
const NEXT_DOCUMENT_MS: u32 = 2000;
const MOST_DOCUMENTS: u32 = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// The URL and title.
    Surface,
    Whole,
}

impl Depth {
    pub fn for_read(spec: &ReadSpec) -> Self {
        let waits = spec.wait_for.is_some() || spec.wait_gone.is_some();
        let is_log = matches!(spec.mode, Mode::Console | Mode::Network);
        let resumes = spec.cursor.is_some() && spec.mode != Mode::Screenshot;
        if !waits && (is_log || resumes) { Self::Surface } else { Self::Whole }
    }
}

pub enum Sight {
    Surface,
    Whole(Rc<Snapshot>),
    /// No script can run in the document. This says what it is.
    Opaque(String),
}

pub struct Look {
    pub top: Top,
    pub document: Rc<Document>,
    pub page: Page,
    pub sight: Sight,
    pub hidden: bool,
    pub loading: bool,
    /// Nothing had been read of this document before.
    pub is_first: bool,
}

impl Look {
    pub fn snapshot(&self) -> Option<&Rc<Snapshot>> {
        match &self.sight {
            Sight::Whole(snapshot) => Some(snapshot),
            _ => None,
        }
    }
}

/// A page that redirects itself as it loads is followed to the one that stays.
pub async fn at(call: &Call, tab: &Rc<Tab>, depth: Depth, deadline: Deadline) -> ToolResult<Look> {
    let mut documents = 0;
    loop {
        let top = tab.granted_top(call, Access::Read).await?;
        tab.require_a_page(&top)?;
        let looked = at_document(call, tab, top.clone(), depth, deadline).await;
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

async fn at_document(call: &Call, tab: &Rc<Tab>, top: Top, depth: Depth, deadline: Deadline) -> ToolResult<Look> {
    let document = tab.document(&top.key);
    let is_first = document.snapshot().is_none();
    let look = |facts: PageFacts, sight, loading| {
        let page = tab.page(&top, &facts.url, facts.title);
        Look { top: top.clone(), document: document.clone(), page, sight, hidden: facts.hidden, loading, is_first }
    };
    let probe = match probe_of(tab, &top).await? {
        Ok(probe) => probe,
        Err(statement) => {
            let title = if urls::is_blank(&top.url) { String::new() } else { TabInfo::of(tab.id).await?.title };
            let facts = PageFacts { url: top.url.clone(), title, ..PageFacts::default() };
            return Ok(look(facts, Sight::Opaque(statement), false));
        }
    };
    let (mut facts, mut parsed) = (None, true);
    if is_first || depth == Depth::Surface {
        facts = deadline
            .race(probe.call_by::<PageFacts>(Deadline::after(u32::MAX), "contentLoaded", Value::Null))
            .await
            .transpose()?;
        parsed = facts.is_some();
    }
    // A cheap command first, so that a stuck page is told from a large one.
    let facts = match facts {
        Some(facts) => facts,
        None => {
            probe
                .call_by(Deadline::after(deadline.left_ms().clamp(2000, ANSWER_MS)), "describePage", Value::Null)
                .await?
        }
    };
    if let Some(origin) = probe.origin.as_deref().filter(|origin| origin.starts_with("http")) {
        access::require(call, origin, Access::Read).await?;
    }
    if facts.leaving && tab.wait(deadline.at_most(NEXT_DOCUMENT_MS), |state| state.has_left(&top)).await? {
        return Err(probe::page_left());
    }
    if depth == Depth::Surface {
        return Ok(look(facts, Sight::Surface, !parsed));
    }
    // Nobody sees the automation browser's tabs, so all of them can be drawn as if shown.
    let was_hidden = facts.hidden && !bridge::is_live();
    if was_hidden && Debugger::attach(tab).await.is_some() {
        probe.run("activity", Value::Null).await?;
    }
    let (observed, loading) = match now() - top.arrived_at < YOUNG_MS && parsed {
        true => observe_young(tab, &top, &document, &probe, facts.lacks_styles, deadline).await?,
        false => (frames::observe(tab, &top, &document, &probe, None).await?, !parsed),
    };
    Ok(look(observed.page, Sight::Whole(observed.snapshot), loading))
}

/// The top frame's probe, or what the document is if it can have none.
pub async fn probe_of(tab: &Tab, top: &Top) -> ToolResult<Result<Rc<Probe>, String>> {
    let media_type = top.response.as_ref().and_then(|response| response.media_type.as_deref());
    let closed = |what: &str| {
        format!("The tab shows {what} in the browser's own viewer, which cannot be read. A screenshot shows it.")
    };
    if top.is_error_page {
        return Ok(Err("The server sent an error status and no content.".to_owned()));
    } else if urls::is_blank(&top.url) && !tab.state().probes.contains_key(&top.key) {
        return Ok(Err("The page is blank.".to_owned()));
    } else if media_type == Some("application/pdf") {
        return Ok(Err(closed("a PDF document")));
    }
    match (Probe::of(tab, &top.key, Deadline::after(ANSWER_MS)).await, media_type) {
        (Err(error), Some("application/json") | None)
            if error.code == ErrorCode::BrowserError
                && browser::is_firefox()
                && !tab.state().navigation.is_pending() =>
        {
            Ok(Err(closed(if media_type.is_some() { "a JSON document" } else { "a PDF, JSON or an error" })))
        }
        (probe, _) => probe.map(Ok),
    }
}

/// Many pages fetch their styles or their content after DOMContentLoaded. Also says whether more is on its way.
async fn observe_young(
    tab: &Rc<Tab>,
    top: &Top,
    document: &Document,
    probe: &Rc<Probe>,
    lacks_styles: bool,
    deadline: Deadline,
) -> ToolResult<(Observed, bool)> {
    let is_first = document.snapshot().is_none();
    let is_fetching = || tab.state().network.is_running(&[FETCH], 0);
    let expects_more = |observed: &Observed| {
        let work = observed.work.as_ref();
        is_fetching()
            || !tab.state().loading_frames.is_empty()
            || work.is_some_and(Work::has_requests)
            || (is_first && work.is_some_and(|work| work.has_timeout_within(SOON_MS)))
    };
    let for_requests = deadline.at_most(if is_first { LOAD_REQUESTS_MS } else { 0 });
    let is_dressed = |state: &TabState| {
        state.loading_frames.is_empty() && !(lacks_styles && state.network.is_running(&["stylesheet"], 0))
    };
    // A frame's own frames are known only once it has been read.
    let observed = loop {
        tab.wait(for_requests, is_dressed).await?;
        let observed = frames::observe(tab, top, document, probe, None).await?;
        if for_requests.passed() || is_dressed(&tab.state()) {
            break observed;
        }
    };
    let has_work = observed.work.as_ref().is_some_and(|work| !work.is_idle());
    let is_unfinished =
        (has_work || tab.state().network.is_running(&[FETCH, "script"], 0)) && observed.snapshot.looks_unfinished();
    let patience = |for_requests, for_timers| Patience {
        after_request: 0,
        mutations_before: observed.page.mutations,
        for_requests,
        for_timers,
    };
    let patience = match is_first {
        true if is_unfinished => patience(deadline.at_most(UNFINISHED_MS), deadline.at_most(UNFINISHED_MS / 2)),
        true if is_fetching() || observed.work.as_ref().is_some_and(Work::has_requests) => {
            patience(for_requests, Deadline::after(0))
        }
        _ => {
            let loading = expects_more(&observed)
                || (tab.state().navigation.is_pending() && observed.snapshot.looks_unfinished());
            return Ok((observed, loading));
        }
    };
    let (activity, _) = activity::wait_until_quiet(tab, probe, &patience).await?;
    let observed = frames::observe(tab, top, document, probe, None).await?;
    let loading = expects_more(&observed) || activity.leaves || tab.state().navigation.is_pending();
    Ok((observed, loading))
}
