//! Actions on a tab as a whole, and the answer to its dialog.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;
use tablane_shared::calls::action::Act;
use tablane_shared::calls::{Answer, Change, InteractResult, Planned, Receipt};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::urls;

use super::Stage;
use super::stage::Sent;
use crate::browser;
use crate::browser::time::Deadline;
use crate::context::call::Call;
use crate::context::{agents, connection};
use crate::tabs::debugger::{self, Debugger};
use crate::tabs::navigation::Navigation;
use crate::tabs::{Tab, TabInfo, Top, opening};

const TAKES_EFFECT_MS: u32 = 5000;

fn done_by_the_browser() -> Sent {
    Sent { receipt: Receipt { trusted: true, settled: true, ..Receipt::default() }, ..Sent::default() }
}

pub async fn close(call: &Call, tab: &Rc<Tab>) -> ToolResult<InteractResult> {
    agents::require_opener(tab.id, &call.agent, "close")?;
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
    #[derive(Deserialize)]
    struct Window {
        width: i32,
        height: i32,
    }

    agents::require_opener(tab.id, &call.agent, "resize")?;
    if let Some(debugger) = Debugger::attach(tab).await {
        let size = json!({ "width": width, "height": height, "deviceScaleFactor": 0, "mobile": false });
        debugger.run("Emulation.setDeviceMetricsOverride", size).await?;
        tab.update(|state| state.debugger.pinned = true);
    } else if connection::is_live() {
        return Err(
            ErrorCode::Unsupported.because("Here a tab cannot be resized without resizing the operator's window.")
        );
    } else {
        // A popup window has no toolbars to set a least width, and holds no other tab.
        let window = match TabInfo::all(json!({ "windowType": "popup" })).await?.iter().find(|info| info.id == tab.id) {
            Some(info) => info.window_id,
            None => {
                browser::run("windows.create", json!([{ "tabId": tab.id, "type": "popup" }])).await?;
                TabInfo::of(tab.id).await?.window_id
            }
        };
        let (inner, outer) =
            (TabInfo::of(tab.id).await?, browser::call::<Window>("windows.get", json!([window])).await?);
        let with_frame = |wanted: u32, outer: i32, inner: Option<i32>| wanted as i32 + outer - inner.unwrap_or(outer);
        let size = json!({ "width": with_frame(width, outer.width, inner.width), "height": with_frame(height, outer.height, inner.height) });
        browser::run("windows.update", json!([window, size])).await?;
    }
    call.sent(true);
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
