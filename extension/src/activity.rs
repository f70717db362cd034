//! Waits for the requests, timers and mutations that a load or an action set off.

use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::error::ToolResult;
use tablane_shared::reader::Handle;

use crate::probe::Probe;
use crate::tabs::Tab;
use crate::time::{Deadline, sleep};

/// The requests that can change what a page shows.
const SHAPING_REQUESTS: &[&str] = &["xmlhttprequest", "script", "stylesheet", "sub_frame"];
/// A timer further off is a time-out or a refresh, not the page's answer.
const LONGEST_RELATED_TIMER_MS: f64 = 9000.0;
/// A page that mutates in this many frames running is not waited for any longer.
const MOST_BUSY_FRAMES: u32 = 10;
const LOOK_AGAIN_MS: u32 = 20;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    /// The page has set out for another document.
    pub leaves: bool,
    pub opens_tab: bool,
    pub downloads: bool,
    /// A navigation was stopped to keep the operator's unsent text.
    pub held_back: bool,
    /// A new-tab link whose tab is left to us to open, in the background.
    pub link_to_open: String,
    /// The field that the browser went to, in place of sending its form.
    pub invalid_field: Option<Handle>,
    pub url: String,
    pub animation_ms: f64,
    pub work: Option<Work>,
    pub mutations: u32,
    pub hidden: bool,
}

/// What the script in the page has counted.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Work {
    /// It was there before the page's own scripts, so no timer or request escapes it.
    sees_all: bool,
    pub opened: u32,
    /// How many file choosers the page has opened.
    pub choosers: u32,
    /// The errors that nothing caught.
    pub thrown: Vec<String>,
    /// What password fields held as those were thrown.
    pub passwords: Vec<String>,
    pending: Vec<Pending>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pending {
    kind: Kind,
    in_ms: f64,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Request,
    /// To a message on a socket. It is given up when it is due.
    Answer,
    Timeout,
    Interval,
    Frame,
}

impl Work {
    pub fn has_requests(&self) -> bool {
        self.pending
            .iter()
            .any(|pending| pending.kind == Kind::Request || (pending.kind == Kind::Answer && pending.in_ms > 0.0))
    }

    pub fn has_timeout_within(&self, ms: f64) -> bool {
        self.pending.iter().any(|pending| pending.kind == Kind::Timeout && pending.in_ms <= ms)
    }

    pub fn is_idle(&self) -> bool {
        self.pending.iter().all(|pending| pending.in_ms > LONGEST_RELATED_TIMER_MS)
    }
}

impl Activity {
    /// When the next timer or animation is due. A hidden page draws no frames, so those are never due.
    fn next_due_ms(&self) -> Option<u32> {
        let will_run = |pending: &&Pending| {
            matches!(pending.kind, Kind::Timeout | Kind::Interval) || (pending.kind == Kind::Frame && !self.hidden)
        };
        let timers = self.work.iter().flat_map(|work| &work.pending).filter(will_run).map(|pending| pending.in_ms);
        timers.chain((self.animation_ms > 0.0).then_some(self.animation_ms)).map(|ms| ms as u32).min()
    }
}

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

/// The page's last report, and whether all had ended.
pub async fn wait_until_quiet(tab: &Tab, probe: &Probe, patience: &Patience) -> ToolResult<(Activity, bool)> {
    let (mut mutations, mut busy_frames) = (patience.mutations_before, 0);
    let is_fetching = || tab.state().network.is_running(SHAPING_REQUESTS, patience.after_request);
    let mut awaits_frame = patience.for_a_frame;
    loop {
        let was_fetching = is_fetching();
        let activity: Activity = probe.call("activity", json!(awaits_frame)).await?;
        let has_drawn = std::mem::replace(&mut awaits_frame, true);
        let mutated = std::mem::replace(&mut mutations, activity.mutations) != activity.mutations;
        let fetching = was_fetching || is_fetching() || activity.work.as_ref().is_some_and(Work::has_requests);
        let next_due = activity.next_due_ms().filter(|ms| *ms < patience.for_timers.left_ms());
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
            if activity.hidden {
                probe.send("runOverdue", Value::Null);
            }
        } else if mutated && busy_frames < MOST_BUSY_FRAMES {
            busy_frames += 1;
        } else if has_drawn || activity.work.as_ref().is_some_and(|work| work.sees_all) {
            let timers_left = activity.animation_ms > 0.0 || activity.work.as_ref().is_some_and(|work| !work.is_idle());
            return Ok((activity, !(fetching || mutated || timers_left)));
        }
    }
}
