//! What agents ask of the operator and have done, as the views show it, and what the operator can answer.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use tablane_shared::error::ErrorCode;
use tablane_shared::grants::{Access, GrantEdit, Grants, Site};
use tablane_shared::ids::TabId;

const MOST_REQUESTS: usize = 20;
/// For this long, "Not now" stands, and so does a hand-over that no call waits for.
const ANSWER_STANDS_MS: f64 = 600_000.0;

/// All that a view draws.
#[derive(Serialize, Deserialize)]
pub struct Overview {
    /// Why there is no connection, with the fix.
    pub disconnected: Option<String>,
    pub problem: Option<String>,
    pub paused: bool,
    pub agents: Vec<String>,
    pub grants: Grants,
    pub run: Option<tablane_shared::grants::BrowserRun>,
    pub inbox: Inbox,
    pub activity: Vec<PastCall>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GrantRequest {
    pub site: Site,
    pub access: Access,
    pub agent: String,
    /// In the agent's words.
    pub reason: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct HandOver {
    pub tab: TabId,
    pub agent: String,
    /// In the agent's words.
    pub message: String,
    pub origin: String,
    /// The page was behind a barrier when it began.
    pub had_barrier: bool,
    /// True for "Done", false for "Not now".
    pub answer: Option<bool>,
    pub asked_at: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PastCall {
    pub at: f64,
    pub agent: String,
    /// Such as "clicked “Save”". It is kept in memory only.
    pub what: String,
    pub origin: Option<String>,
    pub tab: Option<TabId>,
    pub failure: Option<ErrorCode>,
}

/// What the operator decided in a view.
#[derive(Serialize, Deserialize)]
pub enum Decision {
    Pause(bool),
    Edit(Vec<GrantEdit>),
    /// A site is to have just this access.
    Settle {
        site: Site,
        access: Option<Access>,
        always: bool,
    },
    /// What a request asks beyond this is declined.
    Answer {
        site: Site,
        access: Option<Access>,
        always: bool,
    },
    Show(TabId),
    HandBack {
        tab: TabId,
        is_done: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Asked {
    Waiting,
    Declined,
    TooMany,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Inbox {
    pub requests: VecDeque<GrantRequest>,
    /// A request has found no room since the list was last empty.
    pub has_overflowed: bool,
    pub hand_overs: Vec<HandOver>,
    declined: Vec<(GrantRequest, f64)>,
}

impl Inbox {
    /// A request keeps its place, and a new one goes below, so that none moves under the operator's pointer.
    pub fn ask(&mut self, new: GrantRequest) -> Asked {
        if self.declined.iter().any(|(old, _)| old.site == new.site && old.access <= new.access) {
            return Asked::Declined;
        } else if let Some(earlier) = self.requests.iter_mut().find(|earlier| earlier.site == new.site) {
            (earlier.access, earlier.agent) = (earlier.access.max(new.access), new.agent);
        } else if self.requests.len() == MOST_REQUESTS {
            self.has_overflowed = true;
            return Asked::TooMany;
        } else {
            self.requests.push_back(new);
        }
        Asked::Waiting
    }

    pub fn decline_beyond(&mut self, site: &Site, granted: Option<Access>, now: f64) {
        let asks_more = |request: &GrantRequest| request.site == *site && Some(request.access) > granted;
        self.declined
            .extend(self.requests.iter().filter(|request| asks_more(request)).map(|request| (request.clone(), now)));
        self.requests.retain(|request| !asks_more(request));
    }

    pub fn has_declined(&self, agent: &str, since: f64) -> bool {
        self.declined.iter().any(|(request, at)| request.agent == agent && *at >= since)
    }

    /// Drops what the grants have answered, and what has lapsed.
    pub fn tidy(&mut self, access_to: impl Fn(&Site) -> Option<Access>, now: f64) {
        let is_open = |request: &GrantRequest| {
            access_to(&request.site).is_none_or(|has| (Access::Read..request.access).contains(&has))
        };
        self.requests.retain(is_open);
        self.has_overflowed &= !self.requests.is_empty();
        self.declined.retain(|(request, at)| now - at < ANSWER_STANDS_MS && is_open(request));
        self.hand_overs.retain(|hand_over| now - hand_over.asked_at < ANSWER_STANDS_MS);
    }

    pub fn open_hand_overs(&self) -> impl Iterator<Item = &HandOver> {
        self.hand_overs.iter().filter(|hand_over| hand_over.answer.is_none())
    }

    pub fn count(&self) -> usize {
        self.requests.len() + self.open_hand_overs().count()
    }
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    fn requests_keep_their_places_and_an_answer_stands() {
        let request = |number: usize, access| GrantRequest {
            site: format!("s{number}.test").parse().unwrap(),
            access,
            agent: "a".into(),
            reason: None,
        };
        let mut inbox = Inbox::default();
        (0..MOST_REQUESTS).for_each(|number| assert_eq!(inbox.ask(request(number, Access::Read)), Asked::Waiting));
        assert_eq!(
            [inbox.ask(request(0, Access::Act)), inbox.ask(request(99, Access::Read))],
            [Asked::Waiting, Asked::TooMany]
        );
        let first = inbox.requests[0].clone();
        assert_eq!((first.site.to_string(), first.access), ("s0.test".to_owned(), Access::Act));
        inbox.decline_beyond(&first.site, None, 0.0);
        assert_eq!(inbox.ask(request(0, Access::Act)), Asked::Declined);
        inbox.tidy(|_| None, ANSWER_STANDS_MS);
        assert_eq!(inbox.ask(request(0, Access::Act)), Asked::Waiting);
    }
}
