//! Drags, both those that a page follows by pointer events and HTML's own.

use serde_json::json;
use tablane_shared::calls::action::{Click, Place};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::probe::Point;
use tablane_shared::probe::commands::{CheckClaim, ReadActivity};

use super::aim::{self, Spot};
use super::pointer::{self, Mouse};
use super::stage::{Sent, is_cut_short};
use super::subject::Subject;
use super::{Stage, guard};
use crate::browser::time::sleep;

static PLAIN: Click = Click::PLAIN;

/// Drag libraries act on thresholds, so the pointer travels in steps, as a hand does.
const DRAG_STEPS: u8 = 6;
/// A timer that is due within this may be how the page follows the pointer.
const FOLLOWS_WITHIN_MS: f64 = 100.0;

pub async fn drag(stage: &Stage<'_>, from: Place, to: Place) -> ToolResult<Sent> {
    // The target is checked before anything is picked up.
    let target = pointer::at_place(stage, to, false, async |subject, _| Ok(Some(subject.clone()))).await?;
    let (source, start) = pointer::at_place(stage, from, true, async |subject, spot| {
        if stage.debugger().is_none() && subject.frame.key != target.frame.key {
            return Err(
                ErrorCode::Unsupported.because("Without trusted input, a drag cannot cross from one frame to another.")
            );
        }
        Ok(Some((subject.clone(), Mouse::moving_to(spot, &PLAIN))))
    })
    .await?;
    let in_view = match to {
        Place::Node(_) => aim::spot_in_view(stage, &target).await?,
        Place::OnScreenshot { .. } => {
            Some(pointer::at_place(stage, to, false, async |_, spot| Ok(Some(spot.clone()))).await?)
        }
    };
    let mut drag = Drag { stage, source: &source, at: start, is_native: false };
    drag.intercept(true).await;
    let dropped = drag.run(&target, in_view, matches!(to, Place::Node(_))).await;
    drag.intercept(false).await;
    dropped.map(|()| guard::sent_to(stage, &source))
}

/// Moves a point a little further along a drag. A sortable list gives way only once an item's middle is passed.
fn just_past(point: Point, from: Point, to: Point) -> Point {
    let onward = |from: f32, to: f32| (to - from).clamp(-2.0, 2.0);
    Point { x: point.x + onward(from.x, to.x), y: point.y + onward(from.y, to.y) }
}

struct Drag<'a> {
    stage: &'a Stage<'a>,
    source: &'a Subject,
    at: Mouse<'a>,
    /// The page has begun an HTML drag, which the debugger must carry on.
    is_native: bool,
}

impl Drag<'_> {
    async fn intercept(&self, enabled: bool) {
        self.stage.tab.update(|state| state.debugger.drag_data = None);
        if let Some(debugger) = self.stage.debugger() {
            let _ = guard::dispatch(
                self.stage,
                debugger,
                "Input.setInterceptDrags",
                [json!({ "enabled": enabled })].into_iter(),
            )
            .await;
        }
    }

    async fn run(&mut self, target: &Subject, in_view: Option<Spot>, is_node: bool) -> ToolResult<()> {
        let (stage, start) = (self.stage, self.at);
        if !guard::guarded(
            stage,
            self.source,
            "pointerdown",
            1,
            pointer::play(stage, self.source, &[start, start.press(1)]),
        )
        .await?
        {
            self.let_go().await?;
            return Err(guard::missed());
        }
        stage.call.sending();
        self.at.is_down = true;
        let end = match in_view {
            Some(spot) => Some(spot),
            None => {
                // The drag must have begun before the page scrolls away under it.
                let nudged = |point: Point| Point { x: point.x + 8.0, y: point.y + 8.0 };
                self.travel(nudged(start.local), nudged(start.top)).await?;
                aim::reach(stage, target, false).await.ok().flatten()
            }
        };
        let mut holds = false;
        if let Some(mut end) = end {
            if is_node {
                (end.local, end.top) =
                    (just_past(end.local, start.top, end.top), just_past(end.top, start.top, end.top));
            }
            self.travel(end.local, end.top).await?;
            self.let_page_follow(FOLLOWS_WITHIN_MS).await?;
            self.move_to(end.local, end.top).await?;
            holds = target.frame.probe.call(CheckClaim { claim: target.claim.clone() }).await?;
        }
        if !holds {
            self.travel(start.local, start.top).await?;
        }
        self.let_go().await?;
        if !holds {
            return Err(ErrorCode::StaleNode
                .because("The target changed or was out of reach, so the drag was taken back to its start."));
        }
        stage.call.sent(true);
        Ok(())
    }

    async fn travel(&mut self, local: Point, top: Point) -> ToolResult<()> {
        let from = self.at;
        for step in 1..=DRAG_STEPS {
            let share = f32::from(step) / f32::from(DRAG_STEPS);
            let between = |a: Point, b: Point| Point { x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share };
            self.let_page_follow(0.0).await?;
            self.move_to(between(from.local, local), between(from.top, top)).await?;
        }
        Ok(())
    }

    /// Waits for the frame that the page has asked for, if any, and for its timers that are due within `ms`.
    async fn let_page_follow(&self, ms: f64) -> ToolResult<()> {
        let activity = |after_frame| self.source.frame.probe.call(ReadActivity { after_frame });
        let work = activity(false).await?.work.unwrap_or_default();
        if let Some(ms) = work.timers_done_ms(ms) {
            sleep(ms).await;
        }
        if !work.is_idle() || !work.sees_all {
            activity(true).await?;
        }
        Ok(())
    }

    async fn move_to(&mut self, local: Point, top: Point) -> ToolResult<()> {
        (self.at.local, self.at.top) = (local, top);
        let kinds: &[&str] = if self.is_native { &["dragOver"] } else { &["dragEnter", "dragOver"] };
        self.is_native = self.carry(kinds).await?;
        if self.is_native { Ok(()) } else { pointer::play(self.stage, self.source, &[self.at]).await }
    }

    async fn let_go(&self) -> ToolResult<()> {
        let released = async {
            self.carry(&["drop"]).await?;
            pointer::play(self.stage, self.source, &[self.at.release(0)]).await
        };
        released.await.or_else(|error| if is_cut_short(&error) { Ok(()) } else { Err(error) })
    }

    /// False if no HTML drag is under way.
    async fn carry(&self, kinds: &[&str]) -> ToolResult<bool> {
        let data = self.stage.tab.state().debugger.drag_data.clone();
        let (Some(debugger), Some(data)) = (self.stage.debugger(), data) else { return Ok(false) };
        let event = |kind| json!({ "type": kind, "x": self.at.top.x, "y": self.at.top.y, "data": data });
        guard::dispatch(self.stage, debugger, "Input.dispatchDragEvent", kinds.iter().map(event)).await.map(|()| true)
    }
}
