//! BrowserInteract: checks that the agent may act, runs each step, and reports what came of them.

mod aim;
mod drag;
mod expectation;
mod fields;
mod follow;
mod guard;
mod keyboard;
mod pointer;
mod readback;
mod report;
mod script;
mod scroll;
mod settle;
mod stage;
mod subject;
mod upload;
mod window;

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::json;
use tablane_shared::calls::action::Act;
use tablane_shared::calls::{DialogAnswer, InteractInput, InteractResult, Receipt};
use tablane_shared::error::{ToolError, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::keys::Chord;
use tablane_shared::probe::commands::{DescribePage, LeaveField, TakeFocus};
use tablane_shared::probe::{Claim, PageFacts, Upload};
use tablane_shared::urls;

use self::settle::Watch;
use self::stage::Stage;
use super::read;
use crate::browser::time::Deadline;
use crate::context::call::Call;
use crate::context::{agents, connection};
use crate::page::{look, politeness};
use crate::tabs::debugger::Debugger;
use crate::tabs::probe::Probe;
use crate::tabs::{self, Document, Tab, TabInfo, Top};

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
    prepare(&mut stage, &input, &acts[0], needed).await?;
    let before = stage.document.snapshot();

    let mut receipt = Receipt { trusted: true, settled: true, ..Receipt::default() };
    for (done, (act, step)) in (0..).zip(acts.iter().zip(input.all_steps())) {
        let count = |done| input.steps.as_ref().map(|_| done);
        let outcome = run_step(&stage, act, step.on_dialog.or(input.step.on_dialog), acts.get(done as usize + 1)).await;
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
        readback::check_fields_again(&stage)
            .await
            .map_err(|error| ToolError { steps_done: receipt.steps_done, ..error })?;
    }
    report::report(&stage, &input, receipt, before).await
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

async fn prepare(stage: &mut Stage<'_>, input: &InteractInput, first: &Act, needed: Access) -> ToolResult<()> {
    if !matches!(first, Act::AnswerDialog { .. }) {
        let page: PageFacts = stage.probe.call(DescribePage {}).await?;
        read::require_url(stage.tab, &urls::shown(&page.url), input.expected_url.as_deref())?;
        stage.has_draft = politeness::check(stage.tab).await?;
        stage.url = page.url;
        // What the page did by itself since the last look is not the action's doing.
        let is_current = stage.document.top_frame().is_some_and(|top| top.mutations == page.mutations);
        if !is_current && !matches!(first, Act::FollowLink(_)) {
            stage.observe().await?;
        }
    }
    if needed == Access::Act {
        stage.debugger = Debugger::attach(stage.tab).await;
        if connection::is_live() {
            stage.active_before = TabInfo::all(json!({ "active": true })).await?;
        }
    }
    Ok(())
}

async fn run_step(
    stage: &Stage<'_>,
    act: &Act,
    on_dialog: Option<DialogAnswer>,
    next: Option<&Act>,
) -> ToolResult<Receipt> {
    let receipt = perform(stage, act, on_dialog, next).await?;
    match act {
        Act::Fill { node, submit: true, .. } if !stage.is_interrupted(&receipt) => {
            let enter = Act::Press { node: Some(*node), chord: Chord::enter() };
            Ok(merged(receipt, perform(stage, &enter, on_dialog, next).await?))
        }
        _ => Ok(receipt),
    }
}

async fn perform(
    stage: &Stage<'_>,
    act: &Act,
    on_dialog: Option<DialogAnswer>,
    next: Option<&Act>,
) -> ToolResult<Receipt> {
    let watch = Watch::begin(stage, act, next, on_dialog);
    let sent = match act {
        Act::FollowLink(node) => return follow::follow(stage, *node).await,
        Act::CloseTab => return window::close(stage.call, stage.tab).await.map(|closed| closed.receipt),
        Act::Click { at, click } => pointer::click(stage, *at, click).await,
        Act::Hover(at) => pointer::hover(stage, *at).await,
        Act::Drag { from, to } => drag::drag(stage, *from, *to).await,
        Act::Fill { node, text, .. } => fields::fill(stage, *node, text).await,
        Act::Select { node, option } => fields::select(stage, *node, option, &watch).await,
        Act::Check { node, on } => fields::check(stage, *node, *on).await,
        Act::Set { node, value } => fields::set(stage, *node, value, &watch).await,
        Act::Upload { node, files } => upload::upload(stage, *node, files, &watch).await,
        Act::Press { node, chord } => keyboard::press(stage, *node, chord).await,
        Act::ScrollIntoView(node) => scroll::scroll_into_view(stage, *node).await,
        Act::Scroll { pane, direction, distance } => scroll::scroll(stage, *pane, *direction, *distance).await,
        Act::AnswerDialog { accept, text } => window::answer_dialog(stage, *accept, text.as_deref()).await,
        Act::ActivateTab => window::activate(stage.call, stage.tab).await,
        Act::Resize { width, height } => window::resize(stage.call, stage.tab, *width, *height).await,
        Act::Eval(script) => script::evaluate(stage, script).await,
    }?;
    let mut receipt = watch.settle(sent.probe.as_ref().unwrap_or(&stage.probe), sent.receipt).await?;
    if let Some(expectation) = sent.expectation.filter(|_| !stage.is_interrupted(&receipt)) {
        receipt.value = readback::read_back(stage, &expectation).await?;
        let keys_follow = matches!(act, Act::Fill { submit: true, .. }) || matches!(next, Some(Act::Press { .. }));
        if expectation.is_checked_on_leaving && !keys_follow {
            let probe = &expectation.frame.probe;
            stage.document.last_field.get().into_iter().for_each(|(_, handle)| probe.send(LeaveField { handle }));
            receipt = merged(receipt.clone(), watch.settle(probe, receipt).await?);
            if !stage.is_interrupted(&receipt) {
                receipt.value = readback::read_back(stage, &expectation).await?;
                probe.send(TakeFocus { claim: Claim::bare(expectation.handle) });
            }
        }
    }
    Ok(receipt)
}
