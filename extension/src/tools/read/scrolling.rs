//! Scrolls a list that draws only some of its rows, until it shows some words.

use crate::tabs::Frame;
use tablane_shared::error::ToolResult;
use tablane_shared::probe::ScrollPosition;
use tablane_shared::probe::commands::ScrollPane;

use super::{Call, Deadline, Depth, Look, Rc, Tab};
use crate::page::activity::{self, Patience};
use crate::page::look;

const SEARCHES_MS: u32 = 15_000;
const ANSWERS_WITHIN_MS: u32 = 1500;

pub async fn until_found(call: &Call, tab: &Rc<Tab>, words: &str, depth: Depth<'_>) -> ToolResult<Look> {
    let (deadline, mut is_first) = (Deadline::after(SEARCHES_MS), true);
    let mut travelled = 0.0;
    loop {
        let look = look::at(call, tab, depth, deadline).await?;
        let list = look.snapshot().filter(|page| !page.holds_query(words)).and_then(|page| page.unfinished_list());
        let Some((frame, handle)) = list.and_then(|(frame, handle)| Some((look.document.frame(frame)?, handle))) else {
            return Ok(look);
        };
        let scroll = |pixels, viewports| {
            scroll_and_wait(tab, &frame, ScrollPane { handle, sideways: false, pixels, viewports, spares_page: false })
        };
        if std::mem::take(&mut is_first) {
            scroll(-1e8, 0.0).await?;
        } else if deadline.passed() || !scroll(0.0, 0.9).await?.moved {
            scroll(0.0, -travelled).await?;
            return look::at(call, tab, Depth::Whole, deadline).await;
        }
        travelled += 0.9;
    }
}

/// Waits for what a move sets off.
pub async fn scroll_and_wait(tab: &Tab, frame: &Frame, command: ScrollPane) -> ToolResult<ScrollPosition> {
    let after_request = tab.state().network.last_serial;
    let at = frame.probe.call(command).await?;
    let (for_requests, for_timers) = (Deadline::after(ANSWERS_WITHIN_MS), Deadline::after(0));
    let patience =
        Patience { after_request, mutations_before: frame.mutations, for_requests, for_timers, for_a_frame: true };
    if at.moved {
        activity::wait_until_quiet(tab, &frame.probe, &patience, async |_| false).await?;
    }
    Ok(at)
}
