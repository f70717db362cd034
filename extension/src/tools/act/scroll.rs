//! Scrolls the page, its main pane, or the pane around a node.

use tablane_shared::calls::action::Distance;
use tablane_shared::calls::{Direction, Receipt, ScrollPosition};
use tablane_shared::error::ToolResult;
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::probe::Handle;
use tablane_shared::probe::commands::{ScrollIntoView, ScrollPane};

use super::stage::Sent;
use super::{Stage, subject};
use crate::tabs::Frame;

/// More than any page is long.
const TO_THE_END_PIXELS: f32 = 1e8;

pub async fn scroll_into_view(stage: &Stage<'_>, node: NodeId) -> ToolResult<Sent> {
    subject::on_node(stage, node, Access::Read, async |subject, _| {
        let scrolled =
            stage.send(subject.frame.probe.call(ScrollIntoView { claim: subject.claim.clone() }), true).await?;
        Ok(scrolled.map(|_| scrolled_in(&subject.frame, None)))
    })
    .await
}

pub async fn scroll(
    stage: &Stage<'_>,
    pane: Option<NodeId>,
    direction: Direction,
    distance: Distance,
) -> ToolResult<Sent> {
    let sideways = matches!(direction, Direction::Left | Direction::Right);
    let sign = if direction.is_backward() { -1.0 } else { 1.0 };
    let (pixels, viewports) = match distance {
        Distance::Pixels(pixels) => (pixels as f32, 0.0),
        Distance::Viewports(share) => (0.0, share),
        Distance::ToTheEnd => (TO_THE_END_PIXELS, 0.0),
    };
    let scroll = async |frame: &Frame, handle: Option<Handle>| {
        let request =
            ScrollPane { handle, sideways, pixels: sign * pixels, viewports: sign * viewports, spares_page: false };
        let scrolled = async { frame.probe.call(request).await.map(|position| Some(Some(position))) };
        Ok(scrolled_in(frame, stage.send(scrolled, None).await?.flatten()))
    };
    // A frame's element stands for the page inside it.
    let in_or_around = async |frame: &Frame, handle: Handle| match stage
        .document
        .frames()
        .iter()
        .find(|inner| inner.owner == Some((frame.key, handle)))
    {
        Some(inner) => scroll(inner, None).await,
        None => scroll(frame, Some(handle)).await,
    };
    if let Some(node) = pane {
        return subject::on_node(stage, node, Access::Read, async |subject, _| {
            in_or_around(&subject.frame, subject.handle).await.map(Some)
        })
        .await;
    }
    let main = stage.document.snapshot().and_then(|snapshot| snapshot.main_scroll_pane());
    match main.and_then(|(key, handle)| Some((stage.document.frame(key)?, handle))) {
        Some((frame, handle)) => in_or_around(&frame, handle).await,
        None => scroll(&stage.document.top_frame().ok_or_else(crate::tabs::probe::page_left)?, None).await,
    }
}

fn scrolled_in(frame: &Frame, scroll: Option<ScrollPosition>) -> Sent {
    // The scroll events that a page sees are the browser's own.
    Sent {
        receipt: Receipt { scroll, trusted: true, ..Receipt::default() },
        probe: Some(frame.probe.clone()),
        expectation: None,
    }
}
