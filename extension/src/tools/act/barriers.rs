//! Keeps a script or a composition from acting on a page that it did not expect, such as a login.

use tablane_shared::calls::action::Act;
use tablane_shared::calls::{Manner, Planned};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::reader::{Barrier, Resolution, Selected};
use tablane_shared::secrets::spells_a_secret;
use tablane_shared::target::{Purpose, Target, What};

use super::Stage;

fn stopped_by(barrier: Barrier) -> ToolError {
    ErrorCode::UnexpectedBarrier.because(format!(
        "The page has barrier={barrier}, which the steps do not deal with, so nothing was done on it. `ask 'message'` hands it to the operator."
    ))
}

fn barrier_of(stage: &Stage<'_>) -> Option<Barrier> {
    stage.document.snapshot()?.barrier().or(stage.top.has_error_status().then_some(Barrier::ErrorPage))
}

fn is_wall(barrier: &Barrier) -> bool {
    matches!(barrier, Barrier::Login | Barrier::BotCheck)
}

/// `is_exact` is of the first step's targets.
pub fn require_expected(stage: &Stage<'_>, steps: &[Planned], is_exact: bool) -> ToolResult<()> {
    let Stage { plan, .. } = stage;
    if steps[0].act.needs() < Access::Act
        || matches!(steps[0].act, Act::CloseTab | Act::AnswerDialog { .. })
        || (!plan.is_script() && plan.expected_barriers.is_none())
    {
        return Ok(());
    }
    match (barrier_of(stage), &plan.expected_barriers) {
        (Some(barrier), Some(expected)) if expected.contains(&barrier) => Ok(()),
        (Some(barrier), Some(_)) if !plan.is_script() => Err(stopped_by(barrier)),
        (Some(barrier), _)
            if is_wall(&barrier) && !(is_filled_by(stage, steps) || (is_exact && is_known(stage, barrier))) =>
        {
            Err(stopped_by(barrier))
        }
        _ => Ok(()),
    }
}

/// A target that is missing from a wall is missing because of the wall.
pub fn in_place_of(stage: &Stage<'_>, steps: &[Planned], miss: ToolError) -> ToolError {
    match barrier_of(stage).filter(is_wall) {
        Some(barrier)
            if miss.code == ErrorCode::NoTarget && !is_filled_by(stage, steps) && !is_known(stage, barrier) =>
        {
            stopped_by(barrier)
        }
        _ => miss,
    }
}

/// The agent was shown it, or the script has begun to fill it.
fn is_known(stage: &Stage<'_>, barrier: Barrier) -> bool {
    let shown =
        stage.document.reader.borrow().last_read(&stage.call.agent).filter(|_| stage.plan.expected_barriers.is_none());
    shown.is_some_and(|shown| shown.barrier() == Some(barrier))
        || stage.document.snapshot().and_then(|page| page.is_password_filled()) == Some(true)
}

/// Whether a coming step names this page's secret field, or a later page's where this one asks only for a name.
fn is_filled_by(stage: &Stage<'_>, steps: &[Planned]) -> bool {
    let (Some(page), mut reader) = (stage.document.snapshot(), stage.document.reader.borrow_mut()) else {
        return false;
    };
    let mut is_secret = |target: &Target| match reader.resolve(&page, target, Purpose::Fill, &Selected::default()) {
        Resolution::One(found) => page.is_for_signing_in(found.id),
        _ => {
            matches!(&target.what, What::Css(selector) if spells_a_secret(selector))
        }
    };
    let fields =
        steps.iter().take(8).filter(|step| step.act.purpose() == Purpose::Fill).flat_map(|step| step.act.nodes());
    fields.into_iter().any(|field| is_secret(&field))
        || (stage.plan.manner == Manner::Script { signs_in: true } && page.is_password_filled().is_none())
}
