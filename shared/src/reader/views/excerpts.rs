//! Reads the small reports that the probe sends between two looks.

use rustc_hash::FxHashSet;

use super::loading;
use crate::probe::Handle;
use crate::probe::vocabulary::Key;
use crate::reader::semantics::page::Page;
use crate::reader::semantics::records::Records;
use crate::reader::semantics::roles::Role;
use crate::reader::semantics::secrecy;
use crate::reader::snapshot::Snapshot;
use crate::reader::tree::facts::{FrameFacts, FrameKey, FrameTree};
use crate::secrets::Held;
use crate::text::words::shortened;

const MAX_NOTICE_BYTES: usize = 300;

/// Words that the page showed between two looks.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub text: String,
    frame: FrameKey,
    handle: Handle,
    /// It is an alert, a status line or a box over the page. Other text counts only once its element shows nothing.
    is_announced: bool,
}

fn page_of(key: FrameKey, facts: FrameFacts) -> Page {
    Page::new(&FrameTree { key, facts, children: Vec::new() })
}

/// What the secret fields in an excerpt hold.
pub fn secrets_in(facts: FrameFacts) -> Vec<Held> {
    let page = page_of(FrameKey(0), facts);
    secrecy::judge(&page, &Records::find(&page), &FxHashSet::default()).1
}

impl Notice {
    pub fn in_excerpt(frame: FrameKey, facts: FrameFacts, handle: Handle) -> Option<Self> {
        let page = page_of(frame, facts);
        let (dom, root) = (&page.dom, page.dom.find(frame, handle)?);
        let around = || dom.subtree(root).chain(dom.ancestors(root));
        let is_announced = around().any(|node| {
            matches!(page.roles[node], Role::Alert | Role::Status)
                || dom.has(node, Key::AriaLive)
                || (dom.is(node, Key::Position, "fixed") && node + 3 >= root && node >= 3)
        });
        let is_widget = |node: usize| {
            let role = page.roles[node];
            let holds_root = node <= root && role.is_control() && !role.is_inferred();
            role.is_field()
                || holds_root
                || matches!(role, Role::Menu | Role::Tooltip | Role::Option | Role::Row | Role::Timer)
        };
        let text = shortened(page.visible_text(root, MAX_NOTICE_BYTES), MAX_NOTICE_BYTES);
        let is_progress = text.ends_with(['…', '%']) && text.len() < 40
            || text.ends_with("...")
            || dom.subtree(root).any(|node| loading::is_loading_indicator(&page, node));
        let is_notice = text.contains(char::is_alphabetic)
            && page.totals[root].controls <= 2
            && !is_progress
            && !around().any(is_widget);
        is_notice.then_some(Self { text, frame, handle, is_announced })
    }

    /// Whether it came and went unseen between these two looks.
    pub fn was_missed(&self, before: Option<&Snapshot>, now: &Snapshot) -> bool {
        let words = self.text.trim_end_matches('…');
        let element = now.page.dom.find(self.frame, self.handle);
        let is_emptied = element.is_none_or(|element| !now.page.has_content(element));
        (self.is_announced || is_emptied)
            && !now.shows_text(words)
            && before.is_none_or(|before| !before.shows_text(words))
    }
}
