//! What the probe reports of the work that a load or an action has set off.

use serde::Deserialize;

use super::Handle;

/// A timer further off is a time-out or a refresh, not the page's answer.
const LONGEST_RELATED_TIMER_MS: f64 = 9000.0;
/// An animation's clock lags by up to this much.
const FRAME_MS: f64 = 20.0;

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct PageActivity {
    /// The page has set out for another document.
    pub leaves: bool,
    pub opens_tab: bool,
    pub downloads: bool,
    /// A navigation was stopped to keep the operator's unsent text.
    pub held_back: bool,
    /// A new-tab link whose tab is left to us to open, in the background.
    pub link_to_open: String,
    /// The URL and name of a download that is left to us.
    pub file_to_save: Option<(String, String)>,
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
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Work {
    /// It was there before the page's own scripts, so no timer or request escapes it.
    pub sees_all: bool,
    pub opened: u32,
    /// How many file choosers the page has opened.
    pub choosers: u32,
    /// What was not let through, as it would take the operator's screen: `print`, or the scheme of another program.
    pub withheld: Vec<String>,
    /// The errors that nothing caught.
    pub thrown: Vec<String>,
    /// What password fields held as those were thrown.
    pub passwords: Vec<String>,
    pub pending: Vec<Pending>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Pending {
    pub kind: PendingKind,
    pub in_ms: f64,
}

#[derive(Deserialize, PartialEq)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum PendingKind {
    Request,
    /// To a message on a socket. It is given up when it is due.
    Answer,
    Timeout,
    Interval,
    Frame,
}

impl Work {
    pub fn has_requests(&self) -> bool {
        self.pending.iter().any(|pending| {
            pending.kind == PendingKind::Request || (pending.kind == PendingKind::Answer && pending.in_ms > 0.0)
        })
    }

    pub fn has_timeout_within(&self, ms: f64) -> bool {
        self.pending.iter().any(|pending| pending.kind == PendingKind::Timeout && pending.in_ms <= ms)
    }

    /// When the last of the timers that are due within `ms` will have run.
    pub fn timers_done_ms(&self, ms: f64) -> Option<u32> {
        let is_timer = |pending: &&Pending| matches!(pending.kind, PendingKind::Timeout | PendingKind::Interval);
        self.pending.iter().filter(is_timer).filter(|timer| timer.in_ms <= ms).map(|timer| timer.in_ms as u32 + 1).max()
    }

    pub fn is_idle(&self) -> bool {
        self.pending.iter().all(|pending| pending.in_ms > LONGEST_RELATED_TIMER_MS)
    }
}

impl PageActivity {
    /// Whether animations that end within `ms` are the next thing to happen, so that ending them now reorders nothing.
    pub fn waits_for_animations(&self, ms: f64) -> bool {
        let comes_first = |work: &Work| work.has_requests() || work.has_timeout_within(self.animation_ms - FRAME_MS);
        self.animation_ms > FRAME_MS && self.animation_ms <= ms && !self.work.as_ref().is_some_and(comes_first)
    }
    /// When the next timer or animation is due, with or without the frames that scripts have asked for.
    pub fn next_due_ms(&self, with_frames: bool) -> Option<u32> {
        let will_run = |pending: &&Pending| {
            matches!(pending.kind, PendingKind::Timeout | PendingKind::Interval)
                || (with_frames && pending.kind == PendingKind::Frame)
        };
        let timers = self.work.iter().flat_map(|work| &work.pending).filter(will_run).map(|pending| pending.in_ms);
        timers.chain((self.animation_ms > 0.0).then_some(self.animation_ms)).map(|ms| ms as u32).min()
    }
}
