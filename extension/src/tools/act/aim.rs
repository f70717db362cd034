//! Brings an element within reach: enabled, in view, at rest and not covered.

use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::probe::commands::{Aim, Locate, LocateAt, NextFrame};
use tablane_shared::probe::{Aimed, Handle, Link, Located, Point, Relation, Sample, ScrollTo};
use tablane_shared::reader::FrameKey;

use super::Stage;
use super::subject::Subject;
use crate::browser::time::Deadline;
use crate::tabs::Frame;

/// First as it is; then scrolled so as to clear a sticky header or a bar at the foot.
const SCROLLS: [Option<ScrollTo>; 4] = [None, Some(ScrollTo::Center), Some(ScrollTo::End), Some(ScrollTo::Start)];
const TWO_FRAMES_MS: f64 = 35.0;
const COMES_TO_REST_MS: u32 = 1500;

#[derive(Clone)]
pub struct Spot {
    /// In the element's frame.
    pub local: Point,
    /// In the tab's viewport.
    pub top: Point,
    /// The link that a click there would activate.
    pub link: Option<Link>,
}

/// A wrapper that one control fills entirely is that control. A card with a button in it is not the button.
fn best(aim: &Aimed) -> Option<&Sample> {
    let first = aim.points.first()?;
    let is_filled = aim.points.iter().all(|point| point.relation == Relation::InnerControl && point.hit == first.hit);
    aim.points.iter().find(|point| point.relation == Relation::Own).or(is_filled.then_some(first))
}

/// `None` if the claim no longer holds.
pub async fn reach(stage: &Stage<'_>, subject: &Subject, must_be_enabled: bool) -> ToolResult<Option<Spot>> {
    let mut cover = None;
    for scroll in SCROLLS {
        let Some(aim) = aim_at_rest(stage, subject, scroll).await? else { return Ok(None) };
        if aim.disabled && must_be_enabled {
            return Err(disabled());
        }
        if aim.place.is_none() {
            return Err(ErrorCode::StaleNode
                .because("The element is not shown now. Open or hover what holds it, then read again."));
        }
        let Some(local) = best(&aim).map(Sample::point) else {
            cover = aim.points.first().map(|sample| (subject.frame.key, sample.hit)).or(cover);
            continue;
        };
        match in_viewport(stage, &subject.frame, local).await? {
            Ok(top) => return Ok(Some(Spot { local, top, link: aim.link })),
            Err(outer) => cover = outer.or(cover),
        }
    }
    Err(covered(stage, cover).await)
}

/// Where the element can be hit without scrolling.
pub async fn spot_in_view(stage: &Stage<'_>, subject: &Subject) -> ToolResult<Option<Spot>> {
    let aim = aim_at_rest(stage, subject, None).await?;
    let Some(local) = aim.as_ref().and_then(best).map(Sample::point) else { return Ok(None) };
    Ok(in_viewport(stage, &subject.frame, local).await?.ok().map(|top| Spot { local, top, link: None }))
}

async fn aim_at_rest(stage: &Stage<'_>, subject: &Subject, scroll: Option<ScrollTo>) -> ToolResult<Option<Aimed>> {
    let probe = &subject.frame.probe;
    let aim = async |scroll: Option<ScrollTo>| {
        probe.call(Aim { claim: subject.claim.clone(), scroll, inner_controls: subject.inner_controls.clone() }).await
    };
    let Some(mut last) = aim(scroll).await? else { return Ok(None) };
    // A script that moves the element mutates the page in every frame.
    if scroll.is_none() && !last.animated && (last.has_rested || last.mutated_ms_ago > TWO_FRAMES_MS) {
        return Ok(Some(last));
    }
    let deadline = Deadline::after(COMES_TO_REST_MS);
    loop {
        // The outer frames scroll, and learn where the inner ones are, a frame later.
        if subject.frame.owner.is_some() {
            stage.probe.run(NextFrame {}).await?;
            stage.probe.run(NextFrame {}).await?;
        }
        probe.run(NextFrame {}).await?;
        let Some(next) = aim(None).await? else { return Ok(None) };
        // One that never rests is tried all the same: the guard cancels a miss.
        if (next.place == last.place && !next.animated) || deadline.passed() {
            return Ok(Some(next));
        }
        last = next;
    }
}

/// Carries a point out through the frames around it. The error names what lies over one of them, if anything.
pub async fn in_viewport(
    stage: &Stage<'_>,
    frame: &Frame,
    mut point: Point,
) -> ToolResult<Result<Point, Option<(FrameKey, Handle)>>> {
    for (parent, element) in stage.frames_around(frame) {
        let located: Option<Located> = parent.probe.call(Locate { handle: element }).await?;
        let Some(geometry) = located.and_then(|located| located.frame) else { return Ok(Err(None)) };
        point = geometry.outward(point);
        let hit: Option<Located> = parent.probe.call(LocateAt { x: point.x, y: point.y }).await?;
        if hit.as_ref().is_none_or(|hit| hit.handle != element) {
            return Ok(Err(hit.map(|hit| (parent.key, hit.handle))));
        }
    }
    Ok(Ok(point))
}

async fn covered(stage: &Stage<'_>, cover: Option<(FrameKey, Handle)>) -> ToolError {
    let Some((frame, handle)) = cover else {
        return ErrorCode::NodeCovered.because("The element cannot be scrolled into view. Open what holds it first.");
    };
    let error = ErrorCode::NodeCovered.because("Another element lies over it. Close or answer that one first:");
    match stage.observe().await {
        Ok(observed) => error.with_page(observed.snapshot.describe(frame, handle)),
        Err(_) => error,
    }
}

pub fn disabled() -> ToolError {
    ErrorCode::NodeDisabled.because("The element is disabled. Something else on the page must be done first.")
}
