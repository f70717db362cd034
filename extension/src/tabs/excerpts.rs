//! What a probe reports between two looks: notices that may be gone by the next, and what was typed.

use tablane_shared::grants::Access;
use tablane_shared::probe::{Excerpt, ExcerptReason};
use tablane_shared::reader::{FrameFacts, Notice, Snapshot, secrets_in};
use tablane_shared::urls;

use super::{DocumentKey, Tab};
use crate::context::{access, connection, secrets};

const MOST_KEPT: usize = 30;
const MOST_TOLD: usize = 5;

impl Tab {
    pub fn take_excerpt(&self, frame: &DocumentKey, site: &str, excerpt: Excerpt) {
        let Ok(facts) = FrameFacts::decode(&excerpt.report, None) else { return };
        let ExcerptReason::Notice = excerpt.reason else {
            return secrets::learn(self.id, site, secrets_in(facts), false);
        };
        let Some(document) = self.state().documents.front().cloned() else { return };
        let key = document.frame_key(frame);
        // An excerpt cannot tell whether its frame can be seen.
        let Some(site) = document.frame(key).map(|frame| frame.site) else { return };
        let notice = Notice::in_excerpt(key, facts, excerpt.root);
        if let Some(notice) = notice.filter(|notice| !self.state().notices.iter().any(|(_, other)| other == notice)) {
            self.update(|state| {
                state.notices.push_back((site, notice));
                state.notices.drain(..state.notices.len().saturating_sub(MOST_KEPT));
            });
        }
    }

    /// What came and went on another site would be taken for this one's.
    pub fn keep_notices_of(&self, url: &str) {
        self.update(|state| state.notices.retain(|(site, _)| urls::origin_only(site) == urls::origin_only(url)));
    }

    /// The words that came and went since the agent's last read.
    pub fn missed_notices(&self, before: Option<&Snapshot>, now: &Snapshot) -> Option<Vec<String>> {
        let notices = self.update(|state| std::mem::take(&mut state.notices));
        let may_tell = |site: &str| !connection::is_live() || access::permits_site(site, Access::Read);
        let mut texts: Vec<String> = Vec::new();
        for (_, notice) in notices.into_iter().filter(|(site, notice)| may_tell(site) && notice.was_missed(before, now))
        {
            // A toast is reported with its holder too, and again once it is whole.
            texts.retain(|other| !notice.text.contains(other));
            if !texts.iter().any(|other| other.contains(&notice.text)) {
                texts.push(notice.text);
            }
        }
        texts.drain(..texts.len().saturating_sub(MOST_TOLD));
        Some(texts).filter(|texts| !texts.is_empty())
    }
}
