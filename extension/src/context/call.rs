//! One agent's call, while it runs.

use std::cell::{Cell, RefCell};

use tablane_shared::error::Effect;
use tablane_shared::ids::TabId;
use tablane_shared::urls;
use tablane_shared::wire::Terms;

pub struct Call {
    pub agent: String,
    pub navigation_ms: u32,
    pub wants_nodes: bool,
    pub tab: Cell<Option<TabId>>,
    /// The site that the call was about, for the audit log.
    origin: RefCell<Option<String>>,
    sending: Cell<bool>,
    acted: Cell<bool>,
}

impl Call {
    pub fn new(agent: String, Terms { navigation_ms, wants_nodes }: Terms, tab: Option<TabId>) -> Self {
        let (origin, sending, acted) = Default::default();
        Self { agent, navigation_ms, wants_nodes, tab: Cell::new(tab), origin, sending, acted }
    }

    pub fn origin(&self) -> Option<String> {
        self.origin.borrow().clone()
    }

    pub fn note_site(&self, url: &str) {
        self.origin.replace(Some(urls::origin_only(url)));
    }

    /// From here until [`Self::sent`], a failure cannot say whether the page was acted on.
    pub fn sending(&self) {
        self.sending.set(true);
    }

    pub fn sent(&self, took_effect: bool) {
        self.sending.set(false);
        self.acted.set(self.acted.get() || took_effect);
    }

    pub fn effect(&self) -> Effect {
        match (self.sending.get(), self.acted.get()) {
            (true, _) => Effect::Unknown,
            (false, true) => Effect::Done,
            (false, false) => Effect::None,
        }
    }
}
