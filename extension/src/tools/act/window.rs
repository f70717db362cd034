//! Actions on a tab as a whole, and the answer to its dialog.

use std::rc::Rc;

use serde_json::json;
use tablane_shared::calls::action::Act;
use tablane_shared::calls::{Answer, Change, InteractResult, Planned, Receipt};
use tablane_shared::emulation::Emulation;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::urls;

use super::Stage;
use super::stage::Sent;
use crate::browser;
use crate::browser::time::Deadline;
use crate::context::agents;
use crate::context::call::Call;
use crate::tabs::debugger::{self, Debugger};
use crate::tabs::navigation::Navigation;
use crate::tabs::{Tab, Top, opening};
use crate::tools::emulate;

const TAKES_EFFECT_MS: u32 = 5000;

fn done_by_the_browser() -> Sent {
    Sent { receipt: Receipt { trusted: true, settled: true, ..Receipt::default() }, ..Sent::default() }
}

pub async fn close(call: &Call, tab: &Rc<Tab>) -> ToolResult<InteractResult> {
    agents::require_opener(tab.id, &call.agent, "close")?;
    crate::page::politeness::require_nothing_to_lose(tab).await?;
    let top = tab
        .top()
        .await
        .unwrap_or_else(|| Top::arrived(Default::default(), urls::BLANK.to_owned(), &Navigation::default()));
    call.note_site(&top.url);
    let page = match tab.is_readable_at(&top.url).await {
        true => tab.page(&top, &top.url, tab.document(&top.key).title.borrow().clone()),
        false => tab.withheld_page(&top),
    };
    // The tab is the agent's own, and closing it is what the agent asked for.
    let _answering = tab.answer_dialogs_with(Some(Answer { accept: true, text: None }));
    let was_used = tab.state().debugger.was_used();
    let _answers_beforeunload = if was_used { Debugger::attach(tab).await } else { None };
    call.sending();
    browser::send("tabs.remove", json!([tab.id]));
    let closed = Deadline::after(TAKES_EFFECT_MS).race(tab.until(|state| state.closed.then_some(()))).await;
    closed.ok_or_else(|| ErrorCode::Timeout.because("The tab has not closed; its page may be asking the operator."))?;
    call.sent(true);
    let receipt = Receipt { change: Change::Major, closed: Some(true), ..done_by_the_browser().receipt };
    Ok(InteractResult { page, receipt, read: None })
}

pub async fn activate(call: &Call, tab: &Tab) -> ToolResult<Sent> {
    browser::run("tabs.update", json!([tab.id, { "active": true }])).await?;
    opening::note_in_front(tab.id);
    call.sent(true);
    Ok(done_by_the_browser())
}

pub async fn resize(call: &Call, tab: &Rc<Tab>, width: u32, height: u32) -> ToolResult<Sent> {
    emulate::apply(call, tab, Emulation { size: Some((width, height)), ..Emulation::default() }).await?;
    Ok(done_by_the_browser())
}

/// A blank tab or a PDF can be activated and resized, though nothing in it can be reached.
pub async fn without_a_page(call: &Call, tab: &Rc<Tab>, top: &Top, steps: &[Planned]) -> ToolResult<InteractResult> {
    let sent = match steps.iter().map(|step| &step.act).collect::<Vec<_>>()[..] {
        [Act::ActivateTab] => activate(call, tab).await?,
        [Act::Resize { width, height }] => resize(call, tab, *width, *height).await?,
        _ => {
            return Err(ErrorCode::Unsupported
                .because("The tab shows no page that can be acted on. Open one with BrowserGoto."));
        }
    };
    Ok(InteractResult { page: tab.page(top, &top.url, String::new()), receipt: sent.receipt, read: None })
}

pub async fn answer_dialog(stage: &Stage<'_>, accept: bool, text: Option<&str>) -> ToolResult<Sent> {
    let Some(dialog) = stage.tab.state().dialogs.open.clone() else {
        return Err(ErrorCode::InvalidArguments.because(
                "No dialog is open. Where one cannot be held open it is dismissed at once: repeat the action with onDialog.",
            ));
    };
    if accept && dialog.kind == tablane_shared::calls::DialogKind::BeforeUnload && agents::is_operators(stage.tab.id) {
        return Err(ErrorCode::TabBusy.because("Only the operator may agree to leave this page."));
    }
    stage.call.sending();
    debugger::answer_dialog(stage.tab.id, accept, text).await?;
    stage.call.sent(true);
    let is_answered = |open: &Option<_>| open.as_ref() != Some(&dialog);
    Deadline::after(TAKES_EFFECT_MS)
        .race(stage.tab.until(|state| is_answered(&state.dialogs.open).then_some(())))
        .await;
    Ok(done_by_the_browser())
}
