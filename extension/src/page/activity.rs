//! Waits for the requests, timers and mutations that a load or an action set off.

use tablane_shared::error::ToolResult;
use tablane_shared::probe::commands::{FinishAnimations, ReadActivity};
use tablane_shared::probe::{PageActivity, Work};

use crate::browser::requests::FETCH;
use crate::browser::time::{Deadline, now, sleep};
use crate::context::connection;
use crate::tabs::Tab;
use crate::tabs::probe::Probe;

/// The requests that can change what a page shows.
const SHAPING_REQUESTS: &[&str] = &["xmlhttprequest", "script", "stylesheet", "sub_frame", "object"];
/// A page that mutates in this many frames running is not waited for any longer.
const MOST_BUSY_FRAMES: u32 = 10;
/// A script that has run in this many frames in a row, and changed nothing, only polls.
const MOST_IDLE_ROUNDS: u32 = 6;
/// Once the page shows what was waited for, a timer further off than this is about something else.
const FINISHING_MS: u32 = 200;
/// The same once a request has been answered, and the page has changed.
const FOLLOW_UP_MS: u32 = 600;
const LOOK_AGAIN_MS: u32 = 20;
const STIR_MS: u32 = 30;
/// A timer that is due within this is taken for part of what the page is doing.
pub const SOON_MS: f64 = 1000.0;

/// What to wait for, and until when.
pub struct Patience {
    /// Requests after this one in the tab's log count.
    pub after_request: u32,
    pub mutations_before: u32,
    pub for_requests: Deadline,
    pub for_timers: Deadline,
    /// Whether to let the page draw even if it shows no sign of reacting.
    pub for_a_frame: bool,
}

/// Nobody watches the automation browser, so there a short animation is ended, and not waited for.
async fn read_activity(tab: &Tab, probe: &Probe, after_frame: bool) -> ToolResult<PageActivity> {
    let mut activity: PageActivity = probe.call(ReadActivity { after_frame }).await?;
    if !connection::is_live()
        && activity.waits_for_animations(SOON_MS)
        && !tab.state().network.is_running(SHAPING_REQUESTS, 0)
    {
        probe.send(FinishAnimations { within_ms: activity.animation_ms });
        // The page hears of the end in its next frame.
        activity.animation_ms = 1.0;
    }
    Ok(activity)
}

/// Tells for how long a page has been at rest.
#[derive(Default)]
pub struct Stir {
    mutations: Option<u32>,
    last_at: f64,
    pub ignores_timers: bool,
}

impl Stir {
    /// Lets the page run for a moment, and gives the milliseconds since it last changed or had work to do.
    pub async fn next(&mut self, tab: &Tab, probe: &Probe) -> ToolResult<f64> {
        sleep(STIR_MS).await;
        let activity = read_activity(tab, probe, true).await?;
        let has_mutated = self.mutations.replace(activity.mutations) != Some(activity.mutations);
        let has_work = activity
            .work
            .as_ref()
            .is_some_and(|work| work.has_requests() || (!self.ignores_timers && work.has_timeout_within(SOON_MS)));
        if has_mutated || has_work || activity.animation_ms > 0.0 || tab.state().network.is_running(SHAPING_REQUESTS, 0)
        {
            self.last_at = now();
        }
        Ok(now() - self.last_at)
    }
}

/// The page's last report, and whether all had ended. `has_answered` tells whether it shows what is needed next, given
/// whether its scripts are still drawing.
pub async fn wait_until_quiet(
    tab: &Tab,
    probe: &Probe,
    patience: &Patience,
    has_answered: impl AsyncFn(bool) -> bool,
) -> ToolResult<(PageActivity, bool)> {
    let (mut mutations, mut busy_frames, mut idle_rounds) = (patience.mutations_before, 0, 0);
    let is_fetching = || tab.state().network.is_running(SHAPING_REQUESTS, patience.after_request);
    let (mut awaits_frame, mut has_fetched) = (patience.for_a_frame, false);
    loop {
        let was_fetching = is_fetching();
        let activity = read_activity(tab, probe, awaits_frame).await?;
        let has_drawn = std::mem::replace(&mut awaits_frame, true);
        let mutated = std::mem::replace(&mut mutations, activity.mutations) != activity.mutations;
        let fetching = was_fetching || is_fetching() || activity.work.as_ref().is_some_and(Work::has_requests);
        idle_rounds = if mutated || fetching { 0 } else { idle_rounds + 1 };
        let is_polling = idle_rounds > MOST_IDLE_ROUNDS;
        let mut next_due = activity.next_due_ms(!is_polling).filter(|ms| *ms < patience.for_timers.left_ms());
        let has_reacted = !fetching && activity.animation_ms == 0.0 && activity.mutations != patience.mutations_before;
        let is_beyond = |due: Option<u32>, ms| has_reacted && next_due.is_some() && due.is_none_or(|due| due > ms);
        // A quick request can begin and end between two rounds.
        has_fetched |=
            fetching || tab.state().network.since(patience.after_request).any(|entry| entry.request.kind == FETCH);
        let is_drawing = !is_beyond(next_due, FINISHING_MS);
        if has_fetched && is_beyond(next_due, FOLLOW_UP_MS) {
            next_due = None;
        } else if is_beyond(activity.next_due_ms(false), FINISHING_MS)
            && !activity.leaves
            && has_answered(is_drawing).await
        {
            return Ok((activity, false));
        }
        if activity.leaves {
            return Ok((activity, false));
        } else if fetching && !patience.for_requests.passed() {
            let answered =
                |state: &crate::tabs::TabState| !state.network.is_running(SHAPING_REQUESTS, patience.after_request);
            // The page's own count can be ahead of the browser's events.
            if is_fetching() {
                tab.wait(patience.for_requests, answered).await?;
            } else if activity.hidden {
                sleep(LOOK_AGAIN_MS).await;
            }
        } else if let Some(ms) = next_due {
            sleep(if activity.hidden { ms.max(LOOK_AGAIN_MS) } else { ms }).await;
        } else if mutated && busy_frames < MOST_BUSY_FRAMES {
            busy_frames += 1;
        } else if has_drawn || activity.work.as_ref().is_some_and(|work| work.sees_all) {
            let timers_left = activity.animation_ms > 0.0 || activity.work.as_ref().is_some_and(|work| !work.is_idle());
            return Ok((activity, !(fetching || mutated || timers_left)));
        }
    }
}
