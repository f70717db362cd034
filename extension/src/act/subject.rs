//! Finds the element that a node id, a point or the focus stands for, and makes the claim that the probe will check.

use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::picture::{box_of, overlap};
use tablane_shared::reader::{Element, FrameKey, Handle, ReadOptions, Rect, Target, View, identifying_words};

use super::Stage;
use crate::access;
use crate::read::frames::{Fingerprint, node_of};
use crate::tabs::Frame;

/// A page may change between the check and the command. Nothing has been done then, so the check starts over.
const MOST_CHECKS: u32 = 4;
const MOST_CLAIMED_WORDS: usize = 60;
const FRESH_LINES_TOKENS: usize = 400;

#[derive(Clone)]
pub struct Subject {
    pub frame: Frame,
    pub handle: Handle,
    pub claim: Value,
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
        for _ in 0..MOST_CHECKS {
            let Some((subject, target)) = self.subject_of(node).await? else { continue };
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

    async fn subject_of(&self, node: NodeId) -> ToolResult<Option<(Subject, Target)>> {
        let current = || {
            let target = self.document.reader.borrow().target(node)?;
            Some((self.document.frame(target.frame)?, target))
        };
        let seen = current();
        if let Some((frame, target)) = &seen
            && let Ok(Some(print)) = frame.probe.call::<Option<Fingerprint>>("fingerprint", node_of(target)).await
            && print.mutations == frame.mutations
        {
            return Ok(Some((subject(frame.clone(), target, print), target.clone())));
        }
        // The page has changed, so the reader must say whether this is still the same thing.
        let before = seen.map(|(_, target)| target);
        let observed = self.observe(before.as_ref()).await?;
        let (frame, target) = current().ok_or_else(|| self.stale(node))?;
        let print = observed.fingerprint.filter(|_| before.is_some_and(|before| before.record == target.record));
        Ok(print.map(|print| (subject(frame, &target, print), target)))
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
        let mut snapshot = self.observe(None).await?.snapshot;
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
            snapshot = self.observe(None).await?.snapshot;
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
                let print: Option<Fingerprint> = frame.probe.call("fingerprint", json!({ "handle": handle })).await?;
                let claim = json!({ "handle": handle, "href": print.and_then(|print| print.href), "words": [] });
                return Ok((Subject { frame: frame.clone(), handle, claim }, point));
            };
            point = geometry.inward(point);
            frame = frames.iter().find(|inner| inner.owner == Some((frame.key, handle))).ok_or_else(|| {
                ErrorCode::SiteNotGranted.because("That would reach a frame that is not granted, or cannot be read.")
            })?;
        }
    }
}

fn subject(frame: Frame, target: &Target, print: Fingerprint) -> Subject {
    let mut claim = node_of(target);
    let mut words = identifying_words(&print.text);
    words.truncate(MOST_CLAIMED_WORDS);
    (claim["href"], claim["words"]) = (json!(print.href), json!(words));
    Subject { frame, handle: target.handle, claim }
}
