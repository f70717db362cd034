//! Sends input while the page checks that it reaches the element that was claimed.

use futures::future::try_join_all;
use serde_json::Value;
use tablane_shared::calls::Receipt;
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::probe::commands::{Guard, Unguard};
use tablane_shared::probe::{Claim, Reaction, Witness};

use super::stage::{Sent, is_cut_short};
use super::subject::{self, Subject};
use super::{Deadline, Stage, readback};
use crate::tabs::debugger::Debugger;
use crate::tabs::probe::{self, ANSWER_MS};

/// Sends input while the page checks each event, up to the `times`th of type `until`, against the claim.
/// False if the first was cancelled, so that nothing happened.
pub async fn guarded(
    stage: &Stage<'_>,
    subject: &Subject,
    until: &'static str,
    times: u8,
    input: impl Future<Output = ToolResult<()>>,
) -> ToolResult<bool> {
    let around = stage.frames_around(&subject.frame);
    let kept = readback::kept_values(stage, subject).await?;
    let rule = |claim: Option<&Claim>| Guard { claim: claim.cloned(), kept: kept.clone(), until, times };
    try_join_all(around.iter().map(|(frame, _)| frame.probe.run(rule(None)))).await?;
    subject.frame.probe.run(rule(Some(&subject.claim))).await?;
    subject::note_deed(stage, subject, None);
    stage.call.sending();
    let was_trusted = stage.debugger().is_some();
    let witnessed = async {
        // Without the debugger, the guard tells how far the input came.
        input.await.or_else(|error| if was_trusted && stage.debugger().is_none() { Ok(()) } else { Err(error) })?;
        around.iter().for_each(|(frame, _)| frame.probe.send(Unguard {}));
        subject.frame.probe.call(Unguard {}).await?.ok_or_else(probe::page_left)
    };
    let witness = match witnessed.await {
        Ok(Witness { delivered: true, .. } | Witness { reaction: Some(Reaction::TookItAway), .. }) => None,
        Err(error) if is_cut_short(&error) => None,
        outcome => Some(outcome?),
    };
    let error = match witness {
        None => {
            stage.call.sent(true);
            if subject.can_commit || until == "keydown" {
                stage.expectations.take();
            }
            return Ok(true);
        }
        Some(Witness { last: None, refused, .. }) if refused || (was_trusted && stage.debugger().is_none()) => {
            stage.call.sent(false);
            return Ok(subject::unless_broken(stage, None::<()>).is_some());
        }
        // The field that lost the focus has made room for its message, or has been put right. No click came of it.
        Some(Witness { reaction: Some(_), .. }) => {
            stage.call.sent(false);
            return Ok(false);
        }
        Some(Witness { last: Some(_), .. }) => {
            "The element was pressed, but changed before the release, so the click was cancelled."
        }
        Some(_) => "The input was not seen to reach the element. Check the page before you repeat it.",
    };
    Err(ErrorCode::StaleNode.because(error))
}

/// Sends input events in one go, so that the page gets no time between them that it would not get from a hand.
pub async fn dispatch(
    stage: &Stage<'_>,
    debugger: &Debugger,
    method: &str,
    events: impl Iterator<Item = Value>,
) -> ToolResult<()> {
    let events = events.inspect(|event| {
        let point = event["x"].as_f64().zip(event["y"].as_f64());
        point.inspect(|point| stage.tab.update(|state| state.debugger.last_point = *point));
    });
    let handled = try_join_all(events.map(|event| debugger.run(method, event)));
    let handled = stage.tab.unless_blocked(async { Ok(handled.await.inspect_err(|refusal| debugger.note(refusal))?) });
    let stuck = || ErrorCode::Timeout.because("The page did not finish handling the input. Read it before you go on.");
    Deadline::after(ANSWER_MS).race(handled).await.ok_or_else(stuck)?.map(drop)
}

pub fn sent_to(stage: &Stage<'_>, subject: &Subject) -> Sent {
    let receipt = Receipt { trusted: stage.debugger().is_some(), ..Receipt::default() };
    Sent { receipt, probe: Some(subject.frame.probe.clone()), expectation: None }
}

pub fn missed() -> ToolError {
    ErrorCode::StaleNode
        .because("The element moved, changed or was covered just as the input came, so the input was cancelled.")
}
