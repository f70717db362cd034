//! BrowserInteract: checks that the agent may act, runs each step, and reports what came of them.

mod aim;
mod drag;
mod fields;
mod follow;
mod keyboard;
mod pointer;
mod readback;
mod script;
mod scroll;
mod settle;
mod subject;
mod upload;
mod window;

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::{Value, json};
use tablane_shared::action::Act;
use tablane_shared::calls::{Change, DialogAnswer, InteractInput, InteractResult, Mode, Page, ReadSpec, Receipt};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::keys::Chord;
use tablane_shared::reader::{Claim, Extent, Snapshot};
use tablane_shared::urls;
use tablane_shared::wire::Upload;

use self::readback::Expectation;
use self::settle::Watch;
use crate::browser::debugger::Debugger;
use crate::call::Call;
use crate::probe::Probe;
use crate::read::frames::{Observed, OpenPage, PageFacts};
use crate::read::landing;
use crate::read::look::{self, Depth};
use crate::tabs::{self, Document, Tab, TabInfo, Top};
use crate::time::Deadline;
use crate::{agents, bridge, politeness, read};

/// What every step of one call works with.
struct Stage<'a> {
    call: &'a Call,
    tab: &'a Rc<Tab>,
    top: Top,
    document: Rc<Document>,
    probe: Rc<Probe>,
    /// The page's URL when the call began.
    url: String,
    /// The source of trusted input, where there is one.
    debugger: Option<Debugger>,
    /// The operator has unsent text here, so the page must not be left.
    has_draft: bool,
    /// The tabs that the operator had in front, to give back if the page opens one over them.
    active_before: Vec<TabInfo>,
    uploads: &'a [Upload],
    /// The fields that have been set since the last step that could commit.
    expectations: RefCell<Vec<Expectation>>,
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        self.document.reader.borrow_mut().end_call();
    }
}

/// What a step knows once its input is sent.
#[derive(Default)]
struct Sent {
    receipt: Receipt,
    /// The frame that was acted in, if not the top one.
    probe: Option<Rc<Probe>>,
    expectation: Option<Expectation>,
}

pub async fn run(call: &Call, input: InteractInput, uploads: Vec<Upload>) -> ToolResult<InteractResult> {
    let acts = Act::all_of(&input)?;
    let tab = &tabs::find(input.tab_id).await?;
    agents::require_free(tab.id, &call.agent)?;
    if let [Act::CloseTab] = acts[..] {
        return window::close(call, tab).await;
    }
    let _turn = tab.take_turn(Deadline::after(call.navigation_ms)).await?;
    let needed = acts.iter().map(Act::needs).max().unwrap_or(Access::Read);
    let top = tab.granted_top(call, needed).await?;
    let document = tab.document(&top.key);
    input.document_id.iter().try_for_each(|id| document.require(id))?;
    let probe = match (look::probe_of(call, tab, &top, needed).await, &acts[0]) {
        (Ok(Ok(probe)), _) => probe,
        (Ok(Err(_)), _) => return window::without_a_page(call, tab, &top, &acts).await,
        // The dialog that is to be answered has stopped the page.
        (Err(error), Act::AnswerDialog { .. }) => tab.state().probes.get(&top.key).cloned().ok_or(error)?,
        (Err(error), _) => return Err(error),
    };
    let url = top.url.clone();
    let (debugger, has_draft, active_before, expectations) = Default::default();
    let mut stage = Stage {
        call,
        tab,
        top,
        document,
        probe,
        url,
        debugger,
        has_draft,
        active_before,
        uploads: &uploads,
        expectations,
    };
    stage.prepare(&input, &acts[0], needed).await?;
    let before = stage.document.snapshot();

    let mut receipt = Receipt { trusted: true, settled: true, ..Receipt::default() };
    for (done, (act, step)) in (0..).zip(acts.iter().zip(input.all_steps())) {
        let count = |done| input.steps.as_ref().map(|_| done);
        let outcome = stage.run_step(act, step.on_dialog.or(input.step.on_dialog), acts.get(done as usize + 1)).await;
        let placed = |error: ToolError| match (count(done), step.node_id) {
            (Some(done), Some(node)) => {
                ToolError { steps_done: Some(done), message: format!("At node {node}: {}", error.message), ..error }
            }
            (steps_done, _) => ToolError { steps_done, ..error },
        };
        if outcome.is_err() && done > 0 {
            // What the earlier steps have changed must be seen while it is known to be their doing.
            let _ = stage.observe().await;
        }
        receipt = merged(receipt, outcome.map_err(placed)?);
        receipt.steps_done = count(done + 1);
        agents::note_action(tab.id, &call.agent);
        if stage.is_interrupted(&receipt) {
            break;
        }
    }
    if stage.expectations.borrow().len() > 1 && !stage.is_interrupted(&receipt) {
        stage.check_fields_again().await.map_err(|error| ToolError { steps_done: receipt.steps_done, ..error })?;
    }
    stage.report(&input, receipt, before).await
}

fn merged(earlier: Receipt, later: Receipt) -> Receipt {
    Receipt {
        change: earlier.change.max(later.change),
        trusted: earlier.trusted && later.trusted,
        download: later.download.or(earlier.download),
        new_tab: later.new_tab.or(earlier.new_tab),
        value: later.value.or(earlier.value),
        scroll: later.scroll.or(earlier.scroll),
        problems: [earlier.problems, later.problems].into_iter().flatten().reduce(|all, more| [all, more].concat()),
        invalid_field: later.invalid_field.or(earlier.invalid_field),
        ..later
    }
}

impl Stage<'_> {
    async fn prepare(&mut self, input: &InteractInput, first: &Act, needed: Access) -> ToolResult<()> {
        if !matches!(first, Act::AnswerDialog { .. }) {
            let page: PageFacts = self.probe.call("describePage", Value::Null).await?;
            read::require_url(self.tab, &urls::shown(&page.url), input.expected_url.as_deref())?;
            self.has_draft = politeness::check(self.tab).await?;
            self.url = page.url;
            // What the page did by itself since the last look is not the action's doing.
            let is_current = self.document.top_frame().is_some_and(|top| top.mutations == page.mutations);
            if !is_current && !matches!(first, Act::FollowLink(_)) {
                self.observe().await?;
            }
        }
        if needed == Access::Act {
            self.debugger = Debugger::attach(self.tab).await;
            if bridge::is_live() {
                self.active_before = TabInfo::all(json!({ "active": true })).await?;
            }
        }
        Ok(())
    }

    async fn run_step(&self, act: &Act, on_dialog: Option<DialogAnswer>, next: Option<&Act>) -> ToolResult<Receipt> {
        let receipt = self.perform(act, on_dialog, next).await?;
        match act {
            Act::Fill { node, submit: true, .. } if !self.is_interrupted(&receipt) => {
                let enter = Act::Press { node: Some(*node), chord: Chord::enter() };
                Ok(merged(receipt, self.perform(&enter, on_dialog, next).await?))
            }
            _ => Ok(receipt),
        }
    }

    async fn perform(&self, act: &Act, on_dialog: Option<DialogAnswer>, next: Option<&Act>) -> ToolResult<Receipt> {
        let watch = Watch::begin(self, act, next, on_dialog);
        let sent = match act {
            Act::FollowLink(node) => return self.follow(*node).await,
            Act::CloseTab => return window::close(self.call, self.tab).await.map(|closed| closed.receipt),
            Act::Click { at, click } => self.click(*at, click).await,
            Act::Hover(at) => self.hover(*at).await,
            Act::Drag { from, to } => self.drag(*from, *to).await,
            Act::Fill { node, text, .. } => self.fill(*node, text).await,
            Act::Select { node, option } => self.select(*node, option, &watch).await,
            Act::Check { node, on } => self.check(*node, *on).await,
            Act::Set { node, value } => self.set(*node, value, &watch).await,
            Act::Upload { node, files } => self.upload(*node, files, &watch).await,
            Act::Press { node, chord } => self.press(*node, chord).await,
            Act::ScrollIntoView(node) => self.scroll_into_view(*node).await,
            Act::Scroll { pane, direction, distance } => self.scroll(*pane, *direction, *distance).await,
            Act::AnswerDialog { accept, text } => self.answer_dialog(*accept, text.as_deref()).await,
            Act::ActivateTab => window::activate(self.call, self.tab).await,
            Act::Resize { width, height } => window::resize(self.call, self.tab, *width, *height).await,
            Act::Eval(script) => self.evaluate(script).await,
        }?;
        let mut receipt = watch.settle(sent.probe.as_ref().unwrap_or(&self.probe), sent.receipt).await?;
        if let Some(expectation) = sent.expectation.filter(|_| !self.is_interrupted(&receipt)) {
            receipt.value = self.read_back(&expectation).await?;
            let keys_follow = matches!(act, Act::Fill { submit: true, .. }) || matches!(next, Some(Act::Press { .. }));
            if expectation.is_checked_on_leaving && !keys_follow {
                let probe = &expectation.frame.probe;
                probe.send("leaveField", json!(self.document.last_field.get().map(|(_, field)| field)));
                receipt = merged(receipt.clone(), watch.settle(probe, receipt).await?);
                if !self.is_interrupted(&receipt) {
                    receipt.value = self.read_back(&expectation).await?;
                    probe.send("focus", json!(Claim::bare(expectation.handle)));
                }
            }
        }
        Ok(receipt)
    }

    /// Sends one command that changes the page. `None` means that the probe found its claim broken and did nothing.
    async fn send<T>(
        &self,
        command: impl Future<Output = ToolResult<Option<T>>>,
        if_cut_short: T,
    ) -> ToolResult<Option<T>> {
        self.call.sending();
        let outcome = match command.await {
            // The page's answer to the input was to open a dialog, to leave or to close.
            Err(error) if is_cut_short(&error) => Some(if_cut_short),
            outcome => outcome?,
        };
        self.call.sent(outcome.is_some());
        Ok(outcome)
    }

    async fn observe(&self) -> ToolResult<Observed> {
        OpenPage { tab: self.tab, top: &self.top, document: &self.document, probe: &self.probe }.observe().await
    }

    async fn current_snapshot(&self) -> ToolResult<Rc<Snapshot>> {
        self.observe().await.map(|observed| observed.snapshot)
    }

    fn is_interrupted(&self, receipt: &Receipt) -> bool {
        receipt.change == Change::Navigation || receipt.closed.is_some() || self.tab.state().dialogs.open.is_some()
    }

    fn page_before(&self) -> Page {
        self.tab.page(&self.top, &self.url, self.document.title.borrow().clone())
    }

    async fn report(
        &self,
        input: &InteractInput,
        mut receipt: Receipt,
        before: Option<Rc<Snapshot>>,
    ) -> ToolResult<InteractResult> {
        let (call, tab, deadline) = (self.call, self.tab, Deadline::after(self.call.navigation_ms));
        let (page, read) = if receipt.closed.is_some() || tab.state().dialogs.open.is_some() {
            (self.page_before(), None)
        } else if let Some(source) = &receipt.navigation_source {
            let mut read = None;
            if let Some(spec) = input.after.spec(None) {
                let retry = ReadSpec { navigation_source: Some(source.clone()), ..spec };
                let departed = read::wait_for_departure(tab, source, deadline).await;
                departed.map_err(|error| landing::with_retry(error, tab, Some(retry)))?;
                read = landing::land(call, tab, receipt.destination_url.as_deref(), &input.after, None, deadline)
                    .await?
                    .read;
                receipt.settled = read.as_ref().is_some_and(|read| read.loading.is_none());
            }
            (self.page_before(), read)
        } else if receipt.change == Change::Navigation {
            let landed = landing::land(call, tab, None, &input.after, Some(Mode::Scene), deadline).await?;
            receipt.withheld = landed.withheld.then_some(true);
            receipt.settled &= landed.read.as_ref().is_none_or(|read| read.loading.is_none());
            (landed.page, landed.read)
        } else {
            let look = look::at(call, tab, Depth::Whole, deadline)
                .await
                .map_err(|error| landing::with_retry(error, tab, None))?;
            let extent = look.snapshot().zip(before).map(|(after, before)| after.change_from(&before));

            receipt.change = receipt.change.max(match extent {
                _ if look.top.key != self.top.key => Change::Navigation,
                Some(Extent::Major) => Change::Major,
                Some(Extent::Minor) => Change::Minor,
                Some(Extent::None) | None => Change::None,
            });

            let mut read = landing::read_after(call, tab, &look, input.after.spec(Some(Mode::Changes))).await?;
            receipt.notices = read.as_mut().map_or_else(|| look.missed_notices(call, tab), |read| read.notices.take());
            if receipt.notices.is_some() {
                receipt.change = receipt.change.max(Change::Minor);
            }
            if let Some(read) = read.as_mut().filter(|_| receipt.problems.is_some()) {
                read.content.remark.take_if(|remark| remark == tablane_shared::reader::NOTHING_CHANGED);
            }
            (look.page, read)
        };
        receipt.dialog = tab.update(|state| state.dialogs.take_news());
        Ok(InteractResult { page, receipt, read })
    }
}

fn is_cut_short(error: &ToolError) -> bool {
    matches!(error.code, ErrorCode::DialogOpen | ErrorCode::StaleDocument | ErrorCode::TabNotFound)
}
