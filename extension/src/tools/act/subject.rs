//! Finds the element that a node id, a point or the focus stands for, and makes the claim that the probe will check.

use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::geometry::{Rect, Viewport};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::picture::{box_of, overlap};
use tablane_shared::probe::commands::{CountMutations, LocateAt, LocateFocus, ScrollPane};
use tablane_shared::probe::{Claim, Handle, Located, Point};
use tablane_shared::reader::{Element, FrameKey, NodeInfo};

use super::Stage;
use crate::context::access;
use crate::tabs::Frame;

/// A page may change between the check and the command. Nothing has been done then, so the check starts over.
const MOST_CHECKS: u32 = 4;

#[derive(Clone)]
pub struct Subject {
    pub frame: Frame,
    pub handle: Handle,
    pub claim: Claim,
    pub inner_controls: Vec<Handle>,
    /// A press on it can hand the page what its fields hold, after which they may be reset.
    pub can_commit: bool,
}

/// Runs `act` on the node as the agent saw it. `act` gives `None` if it found the claim broken and did nothing.
pub async fn on_node<T>(
    stage: &Stage<'_>,
    node: NodeId,
    needed: Access,
    act: impl AsyncFn(&Subject, &NodeInfo) -> ToolResult<Option<T>>,
) -> ToolResult<T> {
    for check in 0..MOST_CHECKS {
        let (subject, info) = subject_of(stage, node, check > 0).await?;
        access::require(stage.call, &subject.frame.site, needed).await?;
        if let Some(done) = act(&subject, &info).await? {
            if needed == Access::Act {
                stage.document.last_frame.set(Some(subject.frame.key));
            }
            return Ok(done);
        }
    }
    Err(stale(node))
}

/// `has_changed` says that a claim was found broken, which takes no mutation.
async fn subject_of(stage: &Stage<'_>, node: NodeId, has_changed: bool) -> ToolResult<(Subject, NodeInfo)> {
    let current = || {
        let info = stage.document.reader.borrow().node_info(node)?;
        let frame = stage.document.frame(info.frame)?;
        let claim = Claim { since: frame.mutations, ..info.claim.clone() };
        let can_commit = info.checked.is_none() && !["option", "combobox", "textbox"].contains(&info.role.as_str());
        Some((
            Subject { frame, handle: claim.handle, claim, inner_controls: info.inner_controls.clone(), can_commit },
            info,
        ))
    };
    if let Some(seen) = current().filter(|_| !has_changed)
        && is_as_last_seen(stage, &seen.0.frame).await
    {
        return Ok(seen);
    }
    // The page has changed, so the reader must say whether this is still the same thing.
    stage.observe().await?;
    current().ok_or_else(|| stale(node))
}

/// The headings over a frame may be in the frames around it.
async fn is_as_last_seen(stage: &Stage<'_>, frame: &Frame) -> bool {
    let around = stage.frames_around(frame);
    let is_unchanged = async |frame: &Frame| frame.probe.call(CountMutations {}).await == Ok(frame.mutations);
    let frames = [frame].into_iter().chain(around.iter().map(|(outer, _)| outer));
    futures::future::join_all(frames.map(is_unchanged)).await.into_iter().all(|is_unchanged| is_unchanged)
}

/// Tells the reader what the agent is about to do, so that it does not take the outcome for another record.
pub fn note_deed(stage: &Stage<'_>, subject: &Subject, value: Option<&str>) {
    stage.document.reader.borrow_mut().note_deed((subject.frame.key, subject.handle), value.map(str::to_owned));
}

/// Passes on what came of a deed. Nothing did if the claim was found broken.
pub fn unless_broken<T>(stage: &Stage<'_>, outcome: Option<T>) -> Option<T> {
    if outcome.is_none() {
        stage.document.reader.borrow_mut().take_back_deed();
    }
    outcome
}

pub fn stale(node: NodeId) -> ToolError {
    ErrorCode::StaleNode.because(format!(
        "Node {node} is gone, or no longer shows what you read. Choose again from the page as it is now."
    ))
}

/// The element under a point of the agent's last screenshot: with the point in its frame, and in the viewport.
pub async fn on_screenshot(stage: &Stage<'_>, x: f32, y: f32) -> ToolResult<(Subject, Point, Point)> {
    let invalid = |message: &str| ErrorCode::InvalidArguments.because(message);
    let shown = stage.document.pictured.borrow().get(&stage.call.agent).cloned();
    let shown =
        shown.ok_or_else(|| invalid("x and y are pixels of your last screenshot of this page. Take one first."))?;
    let (across, down) = (x / shown.scale, y / shown.scale);
    if !(0.0..shown.area.width).contains(&across) || !(0.0..shown.area.height).contains(&down) {
        return Err(invalid("x and y lie outside your last screenshot."));
    }
    let then = Point { x: shown.area.x + across, y: shown.area.y + down };
    let mut snapshot = stage.observe().await?.snapshot;
    let scrolled_since = |viewport: Viewport| Point {
        x: then.x + shown.scroll.0 - viewport.scroll_x,
        y: then.y + shown.scroll.1 - viewport.scroll_y,
    };
    let (mut point, height) = (scrolled_since(snapshot.viewport()), snapshot.viewport().height);
    if !(0.0..height).contains(&point.y) {
        let pixels = point.y - height / 2.0;
        stage
            .probe
            .run(ScrollPane { handle: None, sideways: false, pixels, viewports: 0.0, spares_page: false })
            .await?;
        snapshot = stage.observe().await?.snapshot;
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
    let (subject, local) = descend(stage, None, Some(point)).await?;
    stage.document.last_frame.set(Some(subject.frame.key));
    Ok((subject, local, point))
}

pub async fn focused(stage: &Stage<'_>) -> ToolResult<Subject> {
    // In a background tab of Firefox, a page is not told that the focus went into a frame of another site.
    let mut start = stage.document.last_frame.get().filter(|_| stage.debugger().is_none());
    if start.is_some() {
        let on_top: Option<Located> = stage.probe.call(LocateFocus {}).await?;
        start = start.filter(|_| on_top.is_some_and(|focus| !focus.page_has_focus));
    }
    descend(stage, start, None).await.map(|(subject, _)| subject)
}

/// Follows a point or the focus down through frames, each of which must be granted.
async fn descend(stage: &Stage<'_>, start: Option<FrameKey>, at: Option<Point>) -> ToolResult<(Subject, Point)> {
    let mut point = at.unwrap_or(Point { x: 0.0, y: 0.0 });
    let frames = stage.document.frames();
    let mut frame = frames
        .iter()
        .find(|frame| Some(frame.key) == start)
        .or(frames.first())
        .ok_or_else(crate::tabs::probe::page_left)?;
    loop {
        access::require(stage.call, &frame.site, Access::Act).await?;
        let located = match at {
            Some(_) => frame.probe.call(LocateAt { x: point.x, y: point.y }).await?,
            None => frame.probe.call(LocateFocus {}).await?,
        };
        let Located { handle, frame: geometry, .. } =
            located.ok_or_else(|| ErrorCode::InvalidArguments.because("There is nothing at that point."))?;
        let Some(geometry) = geometry else {
            let claim = Claim::bare(handle);
            return Ok((
                Subject { frame: frame.clone(), handle, claim, inner_controls: Vec::new(), can_commit: true },
                point,
            ));
        };
        point = geometry.inward(point);
        frame = frames.iter().find(|inner| inner.owner == Some((frame.key, handle))).ok_or_else(|| {
            ErrorCode::SiteNotGranted.because("That would reach a frame that is not granted, or cannot be read.")
        })?;
    }
}
