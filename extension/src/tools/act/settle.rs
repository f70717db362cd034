//! Watches what one step sets off: a navigation, a tab, a download, a dialog, or work within the page.

use serde_json::json;
use tablane_shared::calls::action::Act;
use tablane_shared::calls::{Answer, Change, DialogKind, NavigationSource, NetworkRequest, NewTab, ReadSpec, Receipt};
use tablane_shared::error::ToolResult;
use tablane_shared::probe::PageActivity;
use tablane_shared::probe::commands::{BeginAction, EndAction};

use tablane_shared::target::{Target, What};
use tablane_shared::urls;

use super::settle::downloads::DOWNLOAD_MS;
use super::stage::is_cut_short;
use super::targets::Upcoming;
use super::{Stage, courtesy};
use crate::browser;
use crate::browser::requests::FETCH;
use crate::browser::time::{Deadline, first, now};
use crate::context::{access, agents, connection, secrets};
use crate::page::activity::{self, Patience};
use crate::page::politeness;
use crate::tabs::downloads::{self, Item};
use crate::tabs::navigation::{Failure, Phase};
use crate::tabs::probe::Probe;
use crate::tabs::{Answering, Frame, TabInfo, TabState, opening};
use crate::tools::read::{self, landing, logs};

const REQUESTS_MS: u32 = 2000;
const TIMERS_MS: u32 = 1000;
/// How long the browser may take to report what the page has set about.
const REPORTED_MS: u32 = 1500;
/// A dialog that comes this long after an action is still taken as its doing.
const LATE_DIALOG_MS: f64 = 5000.0;
const MOST_PROBLEMS: usize = 3;
const FOR_GOOD_MS: f64 = 1e15;

pub struct Watch<'a> {
    stage: &'a Stage<'a>,
    act: &'a Act,
    next: Option<&'a Act<Target>>,
    frames: Vec<Frame>,
    upcoming: Option<Upcoming>,
    began_at: f64,
    last_request: u32,
    /// The last navigation that is not this step's doing.
    last_navigation: u32,
    _answering: Answering<'a>,
}

impl<'a> Watch<'a> {
    pub async fn begin(
        stage: &'a Stage<'a>,
        act: &'a Act,
        next: Option<&'a Act<Target>>,
        on_dialog: Option<Answer>,
    ) -> Self {
        let upcoming = Upcoming::after(stage, act, next).await;
        let frames = stage.document.frames();
        // With the debugger, real dialogs can be held and answered. Without it, the script in the page answers them.
        let answer_for_ms = if stage.debugger().is_some() { 0.0 } else { FOR_GOOD_MS };
        // A page that a dialog had stopped runs on before it hears of this step.
        let resumes = matches!(act, Act::AnswerDialog { .. });
        let (Answer { accept, text }, keep_page) = (on_dialog.clone().unwrap_or_default(), stage.has_draft);
        let begin = || BeginAction {
            answer_for_ms,
            accept,
            prompt_text: text.clone(),
            resumes,
            keep_page,
            open_links_quietly: connection::is_live(),
            save_quietly: downloads::would_open_a_panel(),
        };
        frames.iter().for_each(|frame| frame.probe.send(begin()));
        intercept_file_chooser(stage, true);
        let (last_request, last_navigation) = stage.tab.update(|state| {
            state.opened = None;
            state.expected_until = Some(Deadline::after(REQUESTS_MS + REPORTED_MS));
            // Answering `beforeunload` lets go the navigation that raised it.
            let is_held = state.dialogs.open.as_ref().is_some_and(|dialog| dialog.kind == DialogKind::BeforeUnload);
            (state.network.last_serial, state.navigation.serial - u32::from(is_held && state.navigation.is_pending()))
        });
        Self {
            stage,
            act,
            next,
            frames,
            upcoming,
            began_at: now(),
            last_request,
            last_navigation,
            _answering: stage.tab.answer_dialogs_with(on_dialog),
        }
    }

    pub fn keys_follow(&self) -> bool {
        matches!(self.next, Some(Act::Press { .. } | Act::Type { .. } | Act::Wait { .. }))
    }

    /// The words of the next step's target.
    pub fn next_words(&self) -> Option<String> {
        if let What::Words(words) = self.next?.nodes().pop()?.what { Some(words) } else { None }
    }

    fn has_navigated(&self, state: &TabState) -> bool {
        state.navigation.serial != self.last_navigation
    }

    fn frame_of(&self, probe: &Probe) -> Option<&Frame> {
        self.frames.iter().find(|frame| std::ptr::eq(&*frame.probe, probe))
    }

    pub async fn quiet(&self, probe: &Probe, for_a_frame: bool) -> ToolResult<(PageActivity, bool)> {
        let patience = Patience {
            after_request: self.last_request,
            mutations_before: self.frame_of(probe).map_or(0, |frame| frame.mutations),
            for_requests: Deadline::after(REQUESTS_MS),
            for_timers: Deadline::after(TIMERS_MS),
            for_a_frame,
        };
        let has_answered = async |is_drawing| match &self.upcoming {
            Some(upcoming) => Box::pin(upcoming.has_appeared(self.stage, is_drawing)).await,
            None => false,
        };
        activity::wait_until_quiet(self.stage.tab, probe, &patience, has_answered).await
    }

    pub async fn settle(&self, probe: &Probe, mut receipt: Receipt) -> ToolResult<Receipt> {
        let tab = self.stage.tab;
        let outcome = self.follow_up(probe, &mut receipt).await;
        if tab.state().closed {
            return Ok(Receipt { change: Change::Major, closed: Some(true), settled: true, ..receipt });
        }
        let state = tab.state();
        match (outcome, &state.dialogs.open) {
            (Err(_), Some(dialog)) => {
                let change =
                    if dialog.kind == DialogKind::BeforeUnload { Change::NavigationBlocked } else { Change::Major };
                Ok(Receipt { change, settled: false, ..receipt })
            }
            (outcome, _) => outcome.map(|()| receipt),
        }
    }

    async fn follow_up(&self, probe: &Probe, receipt: &mut Receipt) -> ToolResult<()> {
        let tab = self.stage.tab;
        let navigating =
            async { tab.until(|state| self.has_navigated(state).then(|| Ok((PageActivity::default(), true)))).await };
        let (activity, settled) = first(navigating, self.quiet_in_frame_and_page(probe)).await?;
        receipt.settled = settled;
        if activity.held_back {
            return Err(politeness::would_lose_draft());
        }
        receipt.problems = self.problems(&activity);
        let asks_for_file = activity.work.as_ref().is_some_and(|work| work.choosers > 0);
        receipt.wants_file = (asks_for_file && !matches!(self.act, Act::Upload { .. })).then_some(true);
        // A page may check the field that has the focus at every change.
        if self.act.may_submit()
            && let Some((handle, frame)) = activity.invalid_field.zip(self.frame_of(probe))
        {
            let observed = self.stage.observe().await.ok();
            receipt.invalid_field = observed.and_then(|now| now.snapshot.describe_control(frame.key, handle));
        }
        if activity.leaves {
            tab.wait(Deadline::after(REPORTED_MS), |state| self.has_navigated(state) || state.dialogs.kept_the_page())
                .await?;
        }
        let mut downloads = activity.downloads;
        if tab.state().dialogs.kept_the_page() {
            (receipt.change, receipt.settled) = (Change::NavigationBlocked, true);
        } else if self.has_navigated(&tab.state()) {
            match self.navigation().await? {
                None => {
                    receipt.change = Change::Navigation;
                    self.stage.has_left.set(tab.state().has_left(&self.stage.top));
                }
                Some(Failure::Download) => downloads = true,
                Some(Failure::NoContent(_)) => {}
                Some(Failure::Cancelled) => receipt.change = Change::NavigationBlocked,
                Some(failure) => return Err(failure.into()),
            }
            receipt.settled = true;
        }
        if urls::is_another_route(&self.stage.url, &activity.url) {
            receipt.change = Change::Navigation;
        }
        if activity.work.as_ref().is_some_and(|work| work.opened > 0) && !self.has_navigated(&tab.state()) {
            courtesy::release_windows(self.stage, probe).await?;
        }
        self.add_new_tab(&activity, receipt).await?;
        receipt.download = match activity.file_to_save {
            Some(file) => courtesy::save_quietly(probe, file).await?,
            None => self.download(downloads).await,
        };
        receipt.settled &= receipt.download.as_ref().map_or(!downloads, |download| download.complete);
        Ok(())
    }

    /// The script errors and failed requests that the step has caused.
    fn problems(&self, activity: &PageActivity) -> Option<Vec<String>> {
        let Stage { tab, url, .. } = self.stage;
        let work = activity.work.iter().inspect(|work| secrets::learn_passwords(tab.id, url, work.passwords.clone()));
        let thrown = work
            .flat_map(|work| &work.thrown)
            .map(|error| format!("Uncaught {}", urls::text_without_credentials(error)));
        let has_failed = |request: &NetworkRequest| {
            // A page aborts what it no longer needs, and blockers stop what others count with.
            let is_let_go = |error: &String| ["ABORT", "BLOCKED_BY_CLIENT"].iter().any(|word| error.contains(word));
            request.status.is_some_and(|status| status >= 400)
                || request.error.as_ref().is_some_and(|error| !is_let_go(error))
        };
        let requests = logs::tellable_requests(tab, self.last_request);
        let failed =
            requests.iter().filter(|request| [FETCH, "script"].contains(&&*request.kind) && has_failed(request));
        let withheld = activity.work.iter().flat_map(|work| &work.withheld).map(|what| match what.as_str() {
            "print" => "The page asked to print, which was not done".to_owned(),
            scheme => format!("The page asked to start another program ({scheme}), which was not done"),
        });
        let problems: Vec<String> =
            withheld.chain(thrown).chain(failed.map(logs::request_line)).take(MOST_PROBLEMS).collect();
        Some(problems).filter(|problems| !problems.is_empty())
    }

    async fn quiet_in_frame_and_page(&self, probe: &Probe) -> ToolResult<(PageActivity, bool)> {
        let top = &*self.stage.probe;
        let is_between_fields = self.act.only_sets_a_field() && self.next.is_some_and(Act::only_sets_a_field);
        let gone = |error| match is_cut_short(&error) {
            true => Ok((PageActivity { leaves: true, ..PageActivity::default() }, false)),
            false => Err(error),
        };
        let (inner, settled) = self.quiet(probe, !is_between_fields).await.or_else(gone)?;
        if std::ptr::eq(probe, top) {
            return Ok((inner, settled));
        }
        // A frame that leaves takes only itself along. Its next page is one of the tab's requests.
        if inner.leaves {
            let requested = |state: &TabState| state.network.last_serial != self.last_request;
            self.stage.tab.wait(Deadline::after(REPORTED_MS), requested).await?;
        }
        let (outer, outer_settled) = self.quiet(top, !is_between_fields).await.or_else(gone)?;
        let settled = (settled || inner.leaves) && outer_settled;
        Ok((PageActivity { leaves: outer.leaves, url: outer.url, ..inner }, settled))
    }

    /// Waits for the navigation that the step began, and gives its failure, if any.
    async fn navigation(&self) -> ToolResult<Option<Failure>> {
        let Stage { call, tab, top, document, url, .. } = self.stage;
        let deadline = Deadline::after(call.navigation_ms);
        tab.update(|state| (state.navigation.from, state.expected_until) = (Some(top.key.clone()), Some(deadline)));
        let source = NavigationSource { url: urls::shown(url), document_id: document.id.clone() };
        let departed = read::wait_for_departure(tab, &source, deadline).await;
        if let Phase::Failed(failure) = &tab.state().navigation.phase {
            return Ok(Some(failure.clone()));
        }
        let retry = ReadSpec { navigation_source: Some(source), ..ReadSpec::default() };
        departed.map(|()| None).map_err(|error| landing::with_retry(error, tab, Some(retry)))
    }

    async fn add_new_tab(&self, activity: &PageActivity, receipt: &mut Receipt) -> ToolResult<()> {
        let Stage { call, tab, active_before, .. } = self.stage;
        let expects_one = activity.opens_tab || activity.work.as_ref().is_some_and(|work| work.opened > 0);
        let opened = if !activity.link_to_open.is_empty() {
            let url = activity.link_to_open.clone();
            access::require(call, &url, tablane_shared::grants::Access::Read).await?;
            Some(NewTab { tab_id: opening::open(call, &url, None).await?.id, url })
        } else {
            if expects_one {
                tab.wait(Deadline::after(REPORTED_MS), |state| state.opened.is_some()).await?;
            }
            tab.update(|state| state.opened.take())
        };
        let Some(opened) = opened else {
            receipt.change = receipt.change.max(if expects_one { Change::NavigationBlocked } else { Change::None });
            return Ok(());
        };
        // A tab that was opened only to download has closed again.
        let Ok(info) = TabInfo::of(opened.tab_id).await else { return Ok(()) };
        if agents::opener_of(info.id).is_none() {
            opening::adopt(call, &info);
        }
        if let Some(before) = active_before.iter().find(|before| info.active && before.window_id == info.window_id) {
            browser::send("tabs.update", json!([before.id, { "active": true }]));
        } else if !active_before.is_empty() && active_before.iter().all(|before| before.window_id != info.window_id) {
            browser::send("windows.update", json!([info.window_id, { "state": "minimized" }]));
        }
        receipt.change = receipt.change.max(Change::NewTab);
        receipt.new_tab = Some(NewTab { url: access::tellable(&opened.url), ..opened });
        Ok(())
    }

    async fn download(&self, is_expected: bool) -> Option<tablane_shared::calls::Download> {
        let navigated_to = Some(self.stage.tab.state())
            .filter(|state| self.has_navigated(state))
            .map(|state| [state.navigation.first_url.clone(), state.navigation.last_url.clone()]);
        let is_from_page =
            |url: &str| self.frames.iter().any(|frame| urls::origin_only(&frame.site) == urls::origin_only(url));
        let is_ours = |item: &Item| {
            navigated_to.as_ref().is_some_and(|urls| urls.contains(&item.url))
                || is_from_page(&item.url)
                || item.referrer.as_deref().is_some_and(is_from_page)
                || (is_expected && item.url.starts_with("data:"))
        };
        let begins = Deadline::after(if is_expected { DOWNLOAD_MS / 2 } else { 0 });
        downloads::find(self.began_at, is_ours, begins, Deadline::after(DOWNLOAD_MS)).await
    }
}

/// A click must not open a file dialog on the operator's screen.
fn intercept_file_chooser(stage: &Stage, enabled: bool) {
    if let Some(debugger) = stage.debugger() {
        drop(debugger.run("Page.setInterceptFileChooserDialog", json!({ "enabled": enabled })));
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let dismiss_dialogs_for_ms = match (self.stage.debugger(), agents::is_operators(self.stage.tab.id)) {
            (Some(_), _) => 0.0,
            (None, true) => LATE_DIALOG_MS,
            (None, false) => FOR_GOOD_MS,
        };
        self.frames.iter().for_each(|frame| frame.probe.send(EndAction { dismiss_dialogs_for_ms }));
        intercept_file_chooser(self.stage, false);
    }
}
