//! Keeps an agent out of the operator's way in the operator's own tab.

use std::rc::Rc;

use futures::future::join_all;
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::probe::commands::ReadOperatorState;
use tablane_shared::probe::{EditorState, OperatorState};

use crate::browser::time::Deadline;
use crate::context::agents;
use crate::tabs::Tab;
use crate::tabs::probe::Probe;

const STILL_TYPING_MS: f64 = 3000.0;
const FRAME_ANSWER_MS: u32 = 2000;

fn has_draft(state: &OperatorState) -> bool {
    let is_operators =
        |editor: &EditorState| (editor.operator_typed || state.used_before_probe) && !editor.agent_filled;
    state.editors.iter().any(|editor| editor.shows_text && is_operators(editor))
}

/// Refuses while the operator types in the tab. Otherwise says whether it holds text that they have not sent.
pub async fn check(tab: &Tab) -> ToolResult<bool> {
    if !agents::is_operators(tab.id) {
        return Ok(false);
    }
    let probes: Vec<Rc<Probe>> = tab.state().probes.values().cloned().collect();
    let deadline = Deadline::after(FRAME_ANSWER_MS);
    let answers = join_all(probes.iter().map(|probe| probe.call_by(deadline, ReadOperatorState {}))).await;
    let states: Vec<OperatorState> = answers.into_iter().flatten().collect();
    if states.iter().any(|state| state.typed_ms_ago < STILL_TYPING_MS) {
        return Err(ErrorCode::TabBusy.because("The operator is typing in this tab. Wait, or open a tab of your own."));
    }
    Ok(states.iter().any(has_draft))
}

pub fn would_lose_draft() -> ToolError {
    ErrorCode::TabBusy.because(
        "Leaving this page would lose text that the operator has not sent. Open the URL in a tab of your own with \
         BrowserGoto instead.",
    )
}
