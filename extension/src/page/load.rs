//! Many pages fetch their styles, frames or content after DOMContentLoaded. A first look waits briefly for those.

use tablane_shared::error::ToolResult;
use tablane_shared::probe::Work;
use tablane_shared::probe::commands::CollectDraft;
use tablane_shared::reader::{Need, Readiness, looks_unfinished, readiness};
use tablane_shared::urls;

use super::activity::{self, Patience, SOON_MS, Stir};
use super::frames::{Observed, OpenPage};
use crate::browser::requests::FETCH;
use crate::browser::time::{Deadline, sleep};
use crate::tabs::TabState;
use crate::tabs::network::{Entry, Log};

/// How long the first look waits, and how long if the page shows little meanwhile.
const LOAD_REQUESTS_MS: u32 = 1000;
const UNFINISHED_MS: u32 = 3000;
/// How long an app may take to show anything, for as long as it keeps working.
const STARTS_WITHIN_MS: u32 = 20_000;
/// A page that shows nothing, or a spinner, and has done nothing for this long, is as it will be.
const STALLED_MS: f64 = 800.0;
const BUSY_AND_STALLED_MS: f64 = 250.0;
/// An app draws itself in stages, and its ids last only from the last.
const DRAWN_MS: f64 = 200.0;
const LAST_STAGE_WITHIN_MS: u32 = 2500;

/// A script that has taken this long to come will mostly take as long again.
const SLOW_SCRIPT_MS: u32 = 40;

/// Has the probe collect what a loading page has while that only waits for scripts, so that the first look need only
/// collect what they change. A sheet that came later would void the draft.
pub async fn draft_while_waiting(page: OpenPage<'_>, need: Option<Need<'_>>) {
    loop {
        let serial = page.tab.state().network.last_serial;
        sleep(SLOW_SCRIPT_MS).await;
        let is_waiting = |network: &Log| {
            network.last_serial == serial
                && network.is_running(&["script"], 0)
                && !network.is_running(&["stylesheet"], 0)
        };
        if is_waiting(&page.tab.state().network)
            && page.probe.call(CollectDraft { skipping: need.map(Need::skipping) }).await != Ok(false)
        {
            return;
        }
    }
}

/// Waits while a page that has scripts says that it is not ready, and then for the rest of its drawing.
pub async fn until_ready(page: OpenPage<'_>, mut observed: Observed, deadline: Deadline) -> ToolResult<Observed> {
    let first = readiness(&observed.snapshot);
    if first < Readiness::Busy || !observed.page.has_scripts {
        return Ok(observed);
    }
    let (mut stir, starts_by) = (Stir::default(), deadline.at_most(STARTS_WITHIN_MS));
    let mut busy_until = deadline.at_most(UNFINISHED_MS);
    loop {
        let rested_ms = stir.next(page.tab, page.probe).await?;
        let is_over = match readiness(&observed.snapshot) {
            Readiness::Starting => {
                busy_until = deadline.at_most(UNFINISHED_MS);
                starts_by.passed() || rested_ms > STALLED_MS
            }
            Readiness::Busy => busy_until.passed() || rested_ms > BUSY_AND_STALLED_MS,
            Readiness::Sparse | Readiness::Whole => break,
        };
        observed = page.observe().await?;
        if is_over {
            return Ok(observed);
        }
    }
    if first == Readiness::Starting {
        let ends = deadline.at_most(LAST_STAGE_WITHIN_MS);
        stir.ignores_timers = true;
        while !ends.passed() && stir.next(page.tab, page.probe).await? < DRAWN_MS {}
        observed = page.observe().await?;
    }
    Ok(observed)
}

pub struct Load<'a> {
    pub page: OpenPage<'a>,
    pub is_first: bool,
    pub lacks_styles: bool,
    pub lacks_parts: bool,
}

impl Load<'_> {
    /// Looks again once what was missing has come. Also says whether more is still on its way.
    pub async fn complete(&self, mut observed: Observed, deadline: Deadline) -> ToolResult<(Observed, bool)> {
        let for_requests = deadline.at_most(if self.is_first { LOAD_REQUESTS_MS } else { 0 });
        // What came during the look may have been missed, and a frame's own frames are known only once it is read.
        while !for_requests.passed() && (!self.has_all_parts(&self.page.tab.state()) || self.has_missed(&observed)) {
            self.page.tab.wait(for_requests, |state| self.has_all_parts(state)).await?;
            observed = self.page.observe().await?;
        }
        if self.is_first && readiness(&observed.snapshot) >= Readiness::Busy {
            let observed = until_ready(self.page, observed, deadline).await?;
            let loading = readiness(&observed.snapshot) >= Readiness::Busy && self.expects_more(&observed)
                || self.page.tab.state().navigation.is_pending();
            return Ok((observed, loading));
        }
        let has_work =
            observed.work.as_ref().is_some_and(|work| !work.is_idle()) || self.is_running(&[FETCH, "script"]);
        let (for_requests, for_timers) = match self.is_first {
            true if has_work && looks_unfinished(&observed.snapshot) => {
                (deadline.at_most(UNFINISHED_MS), deadline.at_most(UNFINISHED_MS / 2))
            }
            true if self.is_fetching(&observed) || self.awaits_own_part() => (for_requests, Deadline::after(0)),
            _ => {
                let is_leaving = self.page.tab.state().navigation.is_pending() && looks_unfinished(&observed.snapshot);
                let loading = is_leaving || self.expects_more(&observed);
                return Ok((observed, loading));
            }
        };
        let patience = Patience {
            after_request: 0,
            mutations_before: observed.page.mutations,
            for_requests,
            for_timers,
            for_a_frame: true,
        };
        let (activity, _) =
            activity::wait_until_quiet(self.page.tab, self.page.probe, &patience, async |_| false).await?;
        let observed = self.page.observe().await?;
        let loading = self.expects_more(&observed) || activity.leaves || self.page.tab.state().navigation.is_pending();
        Ok((observed, loading))
    }

    fn has_all_parts(&self, state: &TabState) -> bool {
        state.loading_frames.is_empty() && !(self.lacks_styles && state.network.is_running(&["stylesheet"], 0))
    }

    fn has_missed(&self, observed: &Observed) -> bool {
        self.page.tab.state().last_part_came_at > observed.page.at
    }

    fn is_running(&self, kinds: &[&str]) -> bool {
        self.page.tab.state().network.is_running(kinds, 0)
    }

    /// Scripts of other sites count visits and bring adverts, and are not waited for.
    fn awaits_own_part(&self) -> bool {
        let is_own = |entry: &Entry| {
            entry.is_running(&["script"])
                && urls::origin_only(&entry.request.url) == urls::origin_only(&self.page.top.url)
        };
        self.lacks_parts || self.page.tab.state().network.entries.iter().any(is_own)
    }

    fn is_fetching(&self, observed: &Observed) -> bool {
        self.is_running(&[FETCH]) || observed.work.as_ref().is_some_and(Work::has_requests)
    }

    fn expects_more(&self, observed: &Observed) -> bool {
        let is_due = self.is_first && observed.work.as_ref().is_some_and(|work| work.has_timeout_within(SOON_MS));
        (is_due && looks_unfinished(&observed.snapshot))
            || self.is_fetching(observed)
            || self.is_running(&["object"])
            || !self.page.tab.state().loading_frames.is_empty()
    }
}
