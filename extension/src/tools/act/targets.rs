//! Waits for the element that a target means, for as long as the page gives reason to.

use tablane_shared::calls::action::{Act, Click, Place};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::probe::commands::NextFrame;
use tablane_shared::reader::{Found, Readiness, Resolution, Selected, Snapshot, readiness};
use tablane_shared::target::{Purpose, Target, What};

use super::pointer::{self, Mouse};
use super::{Deadline, Rc, Stage};
use crate::page::activity::Stir;

const COMES_WITHIN_MS: u32 = 5000;
const OPTIONAL_COMES_WITHIN_MS: u32 = 1500;
/// How long a page must have rested before a missing element is given up.
const QUIET_MS: f64 = 700.0;
const BRIEFLY_QUIET_MS: f64 = 150.0;

pub struct Patience {
    deadline: Deadline,
    is_optional: bool,
    /// The step before has been seen to its end.
    is_settled: bool,
    stir: Stir,
}

impl Patience {
    pub fn new(is_optional: bool, is_settled: bool) -> Self {
        let deadline = Deadline::after(if is_optional { OPTIONAL_COMES_WITHIN_MS } else { COMES_WITHIN_MS });
        Self { deadline, is_optional, is_settled, stir: Stir::default() }
    }

    /// Waits a moment, and says whether the page is worth another look.
    async fn lasts(&mut self, stage: &Stage<'_>, quiet_ms: f64) -> ToolResult<bool> {
        let rested_ms = self.stir.next(stage.tab, &stage.probe).await?;
        let is_busy = || stage.document.snapshot().is_some_and(|page| readiness(&page) >= Readiness::Busy);
        Ok(!self.deadline.passed()
            && (rested_ms < quiet_ms || (!self.is_optional && rested_ms < 3.0 * quiet_ms && is_busy())))
    }

    pub async fn page_moves_on(&mut self, stage: &Stage<'_>) -> ToolResult<bool> {
        self.lasts(stage, if self.is_optional { BRIEFLY_QUIET_MS } else { QUIET_MS }).await
    }
}

pub async fn resolve_all(stage: &Stage<'_>, act: &Act<Target>, patience: &mut Patience) -> ToolResult<Vec<Found>> {
    let mut found = Vec::new();
    for target in act.nodes() {
        require_its_document(stage, &target)?;
        found.push(match target.id() {
            Some(id) => Found { id, inexact: None, occurrence: 0 },
            None => resolve(stage, &target, act.purpose(), patience).await?,
        });
    }
    Ok(found)
}

fn require_its_document(stage: &Stage<'_>, target: &Target) -> ToolResult<()> {
    let unknown =
        || ErrorCode::InvalidArguments.because("An id needs a page that you have read in this tab, or its documentId.");
    if target.has_id() { stage.document.require(stage.plan.document_id.as_ref().ok_or_else(unknown)?) } else { Ok(()) }
}

async fn look_for(
    stage: &Stage<'_>,
    target: &Target,
    purpose: Purpose,
) -> ToolResult<(Resolution, Rc<Snapshot>, Selected)> {
    if stage.tab.state().navigation.is_pending() {
        stage.tab.wait(Deadline::after(stage.call.navigation_ms), |state| !state.navigation.is_pending()).await?;
    }
    let snapshot = match stage.just_seen.take() {
        Some(snapshot) => snapshot,
        None => stage.current_snapshot().await?,
    };
    let selected = stage.document.select(target).await?;
    let resolution = stage.document.reader.borrow_mut().resolve(&snapshot, target, purpose, &selected);
    Ok((resolution, snapshot, selected))
}

/// The next step's target, for as long as a click or a key may bring it up. After typing, the page may yet replace
/// what it shows at first.
pub struct Upcoming {
    target: Target,
    purpose: Purpose,
    before: Rc<Snapshot>,
    selected_before: Selected,
}

impl Upcoming {
    pub async fn after(stage: &Stage<'_>, act: &Act, next: Option<&Act<Target>>) -> Option<Self> {
        let (target, purpose) = match next.filter(|_| matches!(act, Act::Click { .. } | Act::Press { .. }))? {
            Act::Wait { until, gone, .. } => ((!gone).then(|| until.clone()), Purpose::Wait),
            next => (next.nodes().into_iter().next(), next.purpose()),
        };
        let target = target.filter(|target| !target.has_id() && target.chain().all(|part| part.nth.is_none()))?;
        let selected_before = stage.document.select(&target).await.ok()?;
        Some(Self { target, purpose, before: stage.document.snapshot()?, selected_before })
    }

    /// Whether exactly one element fits it by its name, where none did before. Only a wait is content with one that
    /// is still being drawn.
    pub async fn has_appeared(&self, stage: &Stage<'_>, is_drawing: bool) -> bool {
        let Self { target, purpose, before, selected_before } = self;
        if is_drawing && *purpose != Purpose::Wait {
            return false;
        }
        let now = look_for(stage, target, *purpose).await;
        matches!(now, Ok((Resolution::One(Found { inexact: None, .. }), ..)))
            && !stage.document.reader.borrow_mut().shows(before, target, *purpose, selected_before)
    }
}

async fn resolve(stage: &Stage<'_>, target: &Target, purpose: Purpose, patience: &mut Patience) -> ToolResult<Found> {
    let mut has_hovered = false;
    loop {
        let (resolution, snapshot, selected) = look_for(stage, target, purpose).await?;
        // What fits better may still be on its way, and what fits too may be about to go.
        let error = match resolution {
            Resolution::One(found) if found.inexact.is_none() || patience.is_settled => return Ok(found),
            Resolution::One(found) if !patience.lasts(stage, BRIEFLY_QUIET_MS).await? => return Ok(found),
            Resolution::Several(count) if !patience.lasts(stage, BRIEFLY_QUIET_MS).await? => ErrorCode::AmbiguousTarget
                .because(format!("{count} elements fit the target. Use an id, `in` or `nth`.")),
            Resolution::None if purpose == Purpose::Click && !has_hovered && hover_over_row(stage, target).await? => {
                has_hovered = true;
                continue;
            }
            Resolution::None if !patience.page_moves_on(stage).await? => {
                ErrorCode::NoTarget.because("Nothing that suits the step fits the target.")
            }
            _ => continue,
        };
        return Err(explained(stage, error, &snapshot, target, purpose, &selected));
    }
}

/// A row often shows its buttons only under the pointer.
async fn hover_over_row(stage: &Stage<'_>, target: &Target) -> ToolResult<bool> {
    let Some(row) = &target.within else { return Ok(false) };
    let (Resolution::One(found), ..) = look_for(stage, row, Purpose::See).await? else { return Ok(false) };
    let moved = pointer::at_place(stage, Place::Node(found.id), false, async |subject, spot| {
        pointer::play(stage, subject, &[Mouse::moving_to(spot, &Click::PLAIN)]).await?;
        subject.frame.probe.run(NextFrame {}).await.map(Some)
    });
    let _ = moved.await;
    Ok(true)
}

fn explained(
    stage: &Stage<'_>,
    error: ToolError,
    snapshot: &Rc<Snapshot>,
    target: &Target,
    purpose: Purpose,
    selected: &Selected,
) -> ToolError {
    let lines = stage.document.reader.borrow_mut().explain(snapshot, target, purpose, selected);
    if lines.is_empty() { error } else { error.with_page(lines.join("\n")) }
}

pub async fn wait(stage: &Stage<'_>, until: &Target, gone: bool, ms: u32) -> ToolResult<()> {
    require_its_document(stage, until).or_else(|error| {
        if gone && error.code == ErrorCode::StaleDocument {
            Ok(())
        } else {
            Err(ToolError { code: ErrorCode::InvalidArguments, ..error })
        }
    })?;
    let (deadline, mut stir) = (Deadline::after(ms.min(stage.plan.within_ms.unwrap_or(ms))), Stir::default());
    if let (What::Words(words), true) = (&until.what, gone) {
        stage.document.reader.borrow_mut().note_awaited(words);
    }
    loop {
        let (resolution, snapshot, selected) = look_for(stage, until, Purpose::Wait).await?;
        if matches!(resolution, Resolution::None) == gone {
            return Ok(());
        } else if deadline.passed() {
            let error =
                ErrorCode::Timeout.because(if gone { "It did not go in time." } else { "It did not appear in time." });
            return Err(explained(stage, error, &snapshot, until, Purpose::Wait, &selected));
        }
        stir.next(stage.tab, &stage.probe).await?;
    }
}

/// A hidden page is kept running meanwhile.
pub async fn pause(stage: &Stage<'_>, ms: u32) -> ToolResult<()> {
    let (deadline, mut stir) = (Deadline::after(ms.min(stage.plan.within_ms.unwrap_or(ms))), Stir::default());
    while deadline.race(stir.next(stage.tab, &stage.probe)).await.transpose()?.is_some() {}
    Ok(())
}
