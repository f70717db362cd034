//! Finds the element that a node id, a point or the focus stands for, and makes the claim that the probe will check.

use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::picture::{box_of, overlap};
use tablane_shared::reader::Claim;
use tablane_shared::reader::{Element, FrameKey, Handle, ReadOptions, Rect, Target, View};

use super::Stage;
use crate::access;
use crate::tabs::Frame;

/// A page may change between the check and the command. Nothing has been done then, so the check starts over.
const MOST_CHECKS: u32 = 4;
const FRESH_LINES_TOKENS: usize = 400;

#[derive(Clone)]
pub struct Subject {
    pub frame: Frame,
    pub handle: Handle,
    pub claim: Claim,
    /// A press on it can hand the page what its fields hold, after which they may be reset.
    pub can_commit: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Located {
    pub handle: Handle,
    page_has_focus: bool,
    pub frame: Option<FrameGeometry>,
}

/// Where a frame's viewport lies in its parent's.
#[derive(Deserialize)]
pub struct FrameGeometry {
    x: f32,
    y: f32,
    scale: f32,
}

impl FrameGeometry {
    pub fn outward(&self, point: Point) -> Point {
        Point { x: self.x + point.x * self.scale, y: self.y + point.y * self.scale }
    }

    fn inward(&self, point: Point) -> Point {
        Point { x: (point.x - self.x) / self.scale, y: (point.y - self.y) / self.scale }
    }
}

impl Stage<'_> {
    /// Runs `act` on the node as the agent saw it. `act` gives `None` if it found the claim broken and did nothing.
    pub(super) async fn on_node<T>(
        &self,
        node: NodeId,
        needed: Access,
        act: impl AsyncFn(&Subject, &Target) -> ToolResult<Option<T>>,
    ) -> ToolResult<T> {
        for check in 0..MOST_CHECKS {
            let (subject, target) = self.subject_of(node, check > 0).await?;
            access::require(self.call, &subject.frame.site, needed).await?;
            if let Some(done) = act(&subject, &target).await? {
                if needed == Access::Act {
                    self.document.last_frame.set(Some(subject.frame.key));
                }
                return Ok(done);
            }
        }
        Err(self.stale(node))
    }

    /// `has_changed` says that a claim was found broken, which takes no mutation.
    async fn subject_of(&self, node: NodeId, has_changed: bool) -> ToolResult<(Subject, Target)> {
        let current = || {
            let target = self.document.reader.borrow().target(node)?;
            let frame = self.document.frame(target.frame)?;
            let claim = Claim { since: frame.mutations, ..target.claim.clone() };
            let can_commit =
                target.checked.is_none() && !["option", "combobox", "textbox"].contains(&target.role.as_str());
            Some((Subject { frame, handle: claim.handle, claim, can_commit }, target))
        };
        if let Some(seen) = current().filter(|_| !has_changed)
            && self.is_as_last_seen(&seen.0.frame).await
        {
            return Ok(seen);
        }
        // The page has changed, so the reader must say whether this is still the same thing.
        self.observe().await?;
        current().ok_or_else(|| self.stale(node))
    }

    /// The headings over a frame may be in the frames around it.
    async fn is_as_last_seen(&self, frame: &Frame) -> bool {
        let around = self.frames_around(frame);
        let is_unchanged =
            async |frame: &Frame| frame.probe.call("mutationCount", Value::Null).await == Ok(frame.mutations);
        let frames = [frame].into_iter().chain(around.iter().map(|(outer, _)| outer));
        futures::future::join_all(frames.map(is_unchanged)).await.into_iter().all(|is_unchanged| is_unchanged)
    }

    /// Tells the reader what the agent is about to do, so that it does not take the outcome for another record.
    pub(super) fn note_deed(&self, subject: &Subject, value: Option<&str>) {
        self.document.reader.borrow_mut().note_deed((subject.frame.key, subject.handle), value.map(str::to_owned));
    }

    /// Passes on what came of a deed. Nothing did if the claim was found broken.
    pub(super) fn unless_broken<T>(&self, outcome: Option<T>) -> Option<T> {
        if outcome.is_none() {
            self.document.reader.borrow_mut().take_back_deed();
        }
        outcome
    }

    pub(super) fn stale(&self, node: NodeId) -> ToolError {
        self.with_fresh_lines(ErrorCode::StaleNode.because(format!(
            "Node {node} is gone, or no longer shows what you read. Choose again from the page as it is now."
        )))
    }

    pub(super) fn with_fresh_lines(&self, error: ToolError) -> ToolError {
        let options = ReadOptions {
            view: View::Changes,
            scope: None,
            region: None,
            query: None,
            urls: false,
            nodes: false,
            max_tokens: FRESH_LINES_TOKENS,
        };
        let read = |snapshot| self.document.reader.borrow_mut().read(&snapshot, &self.call.agent, &options).ok();
        match self.document.snapshot().and_then(read) {
            Some(content) if content.body.is_empty() => {
                ToolError { message: format!("{} It is as in your last reply.", error.message), ..error }
            }
            Some(content) => error.with_page([content.body.clone(), content.notes().join("\n")].join("\n").trim_end()),
            None => error,
        }
    }

    /// The element under a point of the agent's last screenshot: with the point in its frame, and in the viewport.
    pub(super) async fn on_screenshot(&self, x: f32, y: f32) -> ToolResult<(Subject, Point, Point)> {
        let invalid = |message: &str| ErrorCode::InvalidArguments.because(message);
        let shown = self.document.pictured.borrow().get(&self.call.agent).cloned();
        let shown =
            shown.ok_or_else(|| invalid("x and y are pixels of your last screenshot of this page. Take one first."))?;
        let (across, down) = (x / shown.scale, y / shown.scale);
        if !(0.0..shown.area.width).contains(&across) || !(0.0..shown.area.height).contains(&down) {
            return Err(invalid("x and y lie outside your last screenshot."));
        }
        let then = Point { x: shown.area.x + across, y: shown.area.y + down };
        let mut snapshot = self.observe().await?.snapshot;
        let scrolled_since = |viewport: tablane_shared::reader::Viewport| Point {
            x: then.x + shown.scroll.0 - viewport.scroll_x,
            y: then.y + shown.scroll.1 - viewport.scroll_y,
        };
        let (mut point, height) = (scrolled_since(snapshot.viewport()), snapshot.viewport().height);
        if !(0.0..height).contains(&point.y) {
            let pixels = point.y - height / 2.0;
            self.probe
                .run("scrollPane", json!({ "handle": null, "sideways": false, "pixels": pixels, "viewports": 0 }))
                .await?;
            snapshot = self.observe().await?.snapshot;
            point = scrolled_since(snapshot.viewport());
        }
        let under = |controls: &[Element], at: Point| -> Vec<NodeId> {
            let spot = Rect { x: at.x, y: at.y, width: 1.0, height: 1.0 };
            controls
                .iter()
                .filter(|control| overlap(&box_of(control), &spot) > 0.0)
                .map(|control| control.node_id)
                .collect()
        };
        if under(&shown.controls, then) != under(&snapshot.controls_in_view(), point) {
            return Err(ErrorCode::StaleNode.because("Something else is at that point now. Take another screenshot."));
        }
        let (subject, local) = self.descend(None, "locateAt", point).await?;
        self.document.last_frame.set(Some(subject.frame.key));
        Ok((subject, local, point))
    }

    pub(super) async fn focused(&self) -> ToolResult<Subject> {
        // In a background tab of Firefox, a page is not told that the focus went into a frame of another site.
        let mut start = self.document.last_frame.get().filter(|_| self.debugger.is_none());
        if start.is_some() {
            let on_top: Option<Located> = self.probe.call("locateFocus", Value::Null).await?;
            start = start.filter(|_| on_top.is_some_and(|focus| !focus.page_has_focus));
        }
        self.descend(start, "locateFocus", Point { x: 0.0, y: 0.0 }).await.map(|(subject, _)| subject)
    }

    /// Follows a point or the focus down through frames, each of which must be granted.
    async fn descend(&self, start: Option<FrameKey>, command: &str, mut point: Point) -> ToolResult<(Subject, Point)> {
        let frames = self.document.frames();
        let mut frame = frames
            .iter()
            .find(|frame| Some(frame.key) == start)
            .or(frames.first())
            .ok_or_else(crate::probe::page_left)?;
        loop {
            access::require(self.call, &frame.site, Access::Act).await?;
            let located: Option<Located> = frame.probe.call(command, json!({ "x": point.x, "y": point.y })).await?;
            let Located { handle, frame: geometry, .. } =
                located.ok_or_else(|| ErrorCode::InvalidArguments.because("There is nothing at that point."))?;
            let Some(geometry) = geometry else {
                let claim = Claim::bare(handle);
                return Ok((Subject { frame: frame.clone(), handle, claim, can_commit: true }, point));
            };
            point = geometry.inward(point);
            frame = frames.iter().find(|inner| inner.owner == Some((frame.key, handle))).ok_or_else(|| {
                ErrorCode::SiteNotGranted.because("That would reach a frame that is not granted, or cannot be read.")
            })?;
        }
    }
}
