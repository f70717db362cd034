//! Runs the steps of BrowserInteract and of scripts: checks that the agent may act, takes each step, and reports.

mod aim;
mod barriers;
mod choosing;
mod courtesy;
mod dates;
mod drag;
mod eval;
mod expectation;
mod fields;
mod follow;
mod guard;
mod highlight;
mod keyboard;
mod perform;
mod pointer;
mod readback;
mod report;
mod scroll;
mod settle;
mod stage;
mod subject;
mod targets;
mod upload;
mod widgets;
mod window;

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::json;
use tablane_shared::calls::action::Act;
use tablane_shared::calls::{Change, InteractResult, Manner, Plan, Receipt};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::probe::PageFacts;
use tablane_shared::probe::commands::DescribePage;
use tablane_shared::target::Target;
use tablane_shared::urls;

use self::look::Depth;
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

pub async fn run(call: &Call, plan: Plan) -> ToolResult<InteractResult> {
    let tab = &tabs::find(plan.tab_id).await?;
    agents::require_free(tab.id, &call.agent)?;
    let first = &plan.steps[0].act;
    if matches!(first, Act::CloseTab) {
        return window::close(call, tab).await;
    }
    let deadline = Deadline::after(call.navigation_ms);
    let _turn = tab.take_turn(deadline).await?;
    let needed = plan.steps.iter().map(|step| step.act.needs()).max().unwrap_or(Access::Read);
    let mut top = tab.granted_top(call, needed).await?;
    let looks_first = plan.is_script() && tab.document(&top.key).snapshot().is_none();
    if looks_first {
        look::at(call, tab, Depth::Whole, deadline).await?;
        top = tab.granted_top(call, needed).await?;
    }
    let document = tab.document(&top.key);
    if let Some(Err(error)) = plan.document_id.as_ref().filter(|_| !plan.is_script()).map(|id| document.require(id)) {
        return Err(read::with_page_as_it_is(call, tab, error).await);
    }
    let probe = match (look::probe_of(call, tab, &top, needed).await, first) {
        (Ok(Ok(probe)), _) => probe,
        (Ok(Err(_)), _) => return window::without_a_page(call, tab, &top, &plan.steps).await,
        // The dialog that is to be answered has stopped the page.
        (Err(error), Act::AnswerDialog { .. }) => tab.state().probes.get(&top.key).cloned().ok_or(error)?,
        (Err(error), _) => return Err(error),
    };
    let mut stage = Stage::new(call, tab, top, probe, &plan);
    prepare(&mut stage, first, needed, looks_first).await?;
    let before = stage.document.snapshot();
    let mut receipt = Receipt { next_dialog: plan.next_dialog.clone(), ..Receipt::of_nothing() };
    match take_steps(&stage, &mut receipt).await {
        Ok(()) => report::report(&stage, receipt, before).await,
        Err(error) => Err(report::failure(&stage, receipt, error).await),
    }
}

async fn take_steps(stage: &Stage<'_>, receipt: &mut Receipt) -> ToolResult<()> {
    let Stage { call, plan, tab, .. } = stage;
    let (mut done, ends) = (0, plan.within_ms.map(Deadline::after));
    let count = |done: usize| (plan.manner != Manner::Single).then_some(done as u32);
    while done < plan.steps.len() && receipt.stopped.is_none() {
        call.steps_done.set(count(done));
        if plan.is_script() {
            call.forget_inputs();
        }
        if done > 0 && ends.is_some_and(Deadline::passed) {
            return Err(ErrorCode::Timeout
                .because("The call has used the time that a client waits. Go on from this step in another call."));
        }
        match perform::step(stage, &plan.steps[done..], receipt).await {
            Ok(taken) => done += taken,
            // The page went on by itself before the step began, which a script then takes on the next one.
            Err(error)
                if plan.is_script()
                    && error.code == ErrorCode::StaleDocument
                    && call.inputs() == 0
                    && !plan.steps[done].act.nodes().iter().any(Target::has_id) =>
            {
                stage.has_left.set(true);
                receipt.change = Change::Navigation;
            }
            Err(error) => return Err(error),
        }
        receipt.steps_done = count(done);
        agents::note_action(tab.id, &call.agent);
        receipt.stopped = stage.interruption(receipt).filter(|_| done < plan.steps.len()).map(str::to_owned);
    }
    call.steps_done.set(count(done));
    if stage.expectations.borrow().len() > 1 && !stage.is_interrupted(receipt) {
        readback::check_fields_again(stage).await?;
    }
    Ok(())
}

async fn prepare(stage: &mut Stage<'_>, first: &Act<Target>, needed: Access, has_looked: bool) -> ToolResult<()> {
    if !matches!(first, Act::AnswerDialog { .. }) {
        let page: PageFacts = stage.probe.call(DescribePage {}).await?;
        read::require_url(stage.tab, &urls::shown(&page.url), stage.plan.expected_url.as_deref())?;
        stage.has_draft = politeness::check(stage.tab).await?;
        stage.url = page.url;
        // What the page did by itself since the last look is not the action's doing.
        let is_current = stage.document.top_frame().is_some_and(|top| top.mutations == page.mutations);
        if (!is_current || stage.document.skips_rows()) && !matches!(first, Act::FollowLink(_)) {
            stage.just_seen.set(Some(stage.current_snapshot().await?));
        } else if has_looked {
            stage.just_seen.set(stage.document.snapshot());
        }
    }
    if needed == Access::Act {
        stage.attachment = Debugger::attach(stage.tab).await;
        if connection::is_live() {
            stage.active_before = TabInfo::all(json!({ "active": true })).await?;
        }
    }
    Ok(())
}
