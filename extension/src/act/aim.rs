//! Brings an element within reach: enabled, in view, at rest and not covered.

use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::reader::{FrameKey, Handle};

use super::Stage;
use super::follow::Link;
use super::subject::{Located, Point, Subject};
use crate::tabs::Frame;
use crate::time::Deadline;

/// First as it is; then scrolled so as to clear a sticky header or a bar at the foot.
const SCROLLS: [Option<&str>; 4] = [None, Some("center"), Some("end"), Some("start")];
const TWO_FRAMES_MS: f64 = 35.0;
const COMES_TO_REST_MS: u32 = 1500;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Aim {
    points: Vec<Sample>,
    link: Option<Link>,
    place: Option<[f32; 2]>,
    animated: bool,
    mutated_ms_ago: f64,
    /// A whole frame has passed since the last mutation.
    has_rested: bool,
    disabled: bool,
}

#[derive(Deserialize)]
struct Sample {
    x: f32,
    y: f32,
    hit: Handle,
    relation: Relation,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Relation {
    Own,
    InnerControl,
    Other,
}

#[derive(Clone)]
pub struct Spot {
    /// In the element's frame.
    pub local: Point,
    /// In the tab's viewport.
    pub top: Point,
    /// The link that a click there would activate.
    pub link: Option<Link>,
}

impl Sample {
    fn point(&self) -> Point {
        Point { x: self.x, y: self.y }
    }
}

impl Aim {
    /// A wrapper that one control fills entirely is that control. A card with a button in it is not the button.
    fn best(&self) -> Option<&Sample> {
        let first = self.points.first()?;
        let is_filled =
            self.points.iter().all(|point| point.relation == Relation::InnerControl && point.hit == first.hit);
        self.points.iter().find(|point| point.relation == Relation::Own).or(is_filled.then_some(first))
    }
}

impl Stage<'_> {
    /// `None` if the claim no longer holds.
    pub(super) async fn reach(&self, subject: &Subject, must_be_enabled: bool) -> ToolResult<Option<Spot>> {
        let mut cover = None;
        for scroll in SCROLLS {
            let Some(aim) = self.aim_at_rest(subject, scroll).await? else { return Ok(None) };
            if aim.disabled && must_be_enabled {
                return Err(disabled());
            }
            if aim.place.is_none() {
                return Err(ErrorCode::StaleNode
                    .because("The element is not shown now. Open or hover what holds it, then read again."));
            }
            let Some(local) = aim.best().map(Sample::point) else {
                cover = aim.points.first().map(|sample| (subject.frame.key, sample.hit)).or(cover);
                continue;
            };
            match self.in_viewport(&subject.frame, local).await? {
                Ok(top) => return Ok(Some(Spot { local, top, link: aim.link })),
                Err(outer) => cover = outer.or(cover),
            }
        }
        Err(self.covered(cover).await)
    }

    /// Where the element can be hit without scrolling.
    pub(super) async fn spot_in_view(&self, subject: &Subject) -> ToolResult<Option<Spot>> {
        let aim = self.aim_at_rest(subject, None).await?;
        let Some(local) = aim.as_ref().and_then(Aim::best).map(Sample::point) else { return Ok(None) };
        Ok(self.in_viewport(&subject.frame, local).await?.ok().map(|top| Spot { local, top, link: None }))
    }

    async fn aim_at_rest(&self, subject: &Subject, scroll: Option<&str>) -> ToolResult<Option<Aim>> {
        let probe = &subject.frame.probe;
        let aim = async |scroll: Option<&str>| {
            probe.call::<Option<Aim>>("aim", json!({ "claim": subject.claim, "scroll": scroll })).await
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
                self.probe.run("nextFrame", Value::Null).await?;
                self.probe.run("nextFrame", Value::Null).await?;
            }
            probe.run("nextFrame", Value::Null).await?;
            let Some(next) = aim(None).await? else { return Ok(None) };
            // One that never rests is tried all the same: the guard cancels a miss.
            if (next.place == last.place && !next.animated) || deadline.passed() {
                return Ok(Some(next));
            }
            last = next;
        }
    }

    /// Carries a point out through the frames around it. The error names what lies over one of them, if anything.
    async fn in_viewport(
        &self,
        frame: &Frame,
        mut point: Point,
    ) -> ToolResult<Result<Point, Option<(FrameKey, Handle)>>> {
        for (parent, element) in self.frames_around(frame) {
            let located: Option<Located> = parent.probe.call("locate", json!(element)).await?;
            let Some(geometry) = located.and_then(|located| located.frame) else { return Ok(Err(None)) };
            point = geometry.outward(point);
            let hit: Option<Located> = parent.probe.call("locateAt", json!({ "x": point.x, "y": point.y })).await?;
            if hit.as_ref().is_none_or(|hit| hit.handle != element) {
                return Ok(Err(hit.map(|hit| (parent.key, hit.handle))));
            }
        }
        Ok(Ok(point))
    }

    /// From the innermost out, each with the element that holds the one before.
    pub(super) fn frames_around(&self, frame: &Frame) -> Vec<(Frame, Handle)> {
        let owner = |frame: &Frame| frame.owner.and_then(|(key, element)| Some((self.document.frame(key)?, element)));
        std::iter::successors(owner(frame), |(parent, _)| owner(parent)).collect()
    }

    async fn covered(&self, cover: Option<(FrameKey, Handle)>) -> ToolError {
        let Some((frame, handle)) = cover else {
            return ErrorCode::NodeCovered
                .because("The element cannot be scrolled into view. Open what holds it first.");
        };
        let error = ErrorCode::NodeCovered.because("Another element lies over it. Close or answer that one first:");
        match self.observe().await {
            Ok(observed) => error.with_page(observed.snapshot.describe(frame, handle)),
            Err(_) => error,
        }
    }
}

pub fn disabled() -> ToolError {
    ErrorCode::NodeDisabled.because("The element is disabled. Something else on the page must be done first.")
}
