//! Keeps an agent out of the operator's way, in any tab.

use std::rc::Rc;

use futures::future::join_all;
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::probe::commands::ReadOperatorState;
use tablane_shared::probe::{EditorState, OperatorState};

use crate::browser::time::Deadline;
use crate::context::agents;
use crate::tabs::probe::{FRAME_ANSWER_MS, Probe};
use crate::tabs::{DocumentKey, Tab};

/// In an agent's tab, input from before the probe was the agent's.
fn has_draft(state: &OperatorState, is_operators_tab: bool) -> bool {
    let is_operators = |editor: &EditorState| {
        (editor.operator_typed || (is_operators_tab && state.used_before_probe)) && !editor.agent_filled
    };
    state.editors.iter().any(|editor| editor.shows_text && is_operators(editor))
}

pub fn require_idle(tab: &Tab) -> ToolResult<()> {
    let busy = ErrorCode::TabBusy.because("The operator is using this tab. Wait, or open another.");
    if tab.state().person.is_busy() { Err(busy) } else { Ok(()) }
}

/// Refuses while the operator uses the tab. Otherwise says whether it holds text that they have not sent.
pub async fn check(tab: &Tab) -> ToolResult<bool> {
    let is_operators = agents::is_operators(tab.id);
    if !is_operators && !tab.state().person.has_typed() {
        return require_idle(tab).map(|()| false);
    }
    let probes: Vec<Rc<Probe>> = tab.state().probes.values().cloned().collect();
    let deadline = Deadline::after(FRAME_ANSWER_MS);
    let answers = join_all(probes.iter().map(|probe| probe.call_by(deadline, ReadOperatorState {}))).await;
    require_idle(tab).map(|()| answers.iter().flatten().any(|state| has_draft(state, is_operators)))
}

/// Before the page is left.
pub async fn require_nothing_to_lose(tab: &Tab) -> ToolResult<()> {
    let is_shown = |(document, _): &(DocumentKey, _)| tab.state().probes.contains_key(document);
    let is_half_typed = tab.state().person.half_typed().iter().any(is_shown);
    if check(tab).await? || is_half_typed { Err(would_lose_draft()) } else { Ok(()) }
}

pub fn would_lose_draft() -> ToolError {
    ErrorCode::TabBusy.because(
        "Leaving this page would lose text that the operator has not sent. Open the URL in a tab of your own with \
         BrowserGoto instead.",
    )
}
