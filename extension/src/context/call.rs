//! One agent's call, while it runs.

use std::cell::{Cell, RefCell};

use tablane_shared::error::Effect;
use tablane_shared::ids::TabId;
use tablane_shared::urls;
use tablane_shared::wire::Terms;

#[derive(Default)]
pub struct Call {
    pub agent: String,
    pub navigation_ms: u32,
    pub wants_nodes: bool,
    pub hands_over: bool,
    /// While it only watches the operator, a site without a grant is not asked for.
    pub is_watching: Cell<bool>,
    /// Its last steps in words, for the operator.
    pub deeds: RefCell<Vec<String>>,
    pub tab: Cell<Option<TabId>>,
    /// The site that the call was about, for the audit log.
    origin: RefCell<Option<String>>,
    sending: Cell<bool>,
    inputs: Cell<u32>,
    /// Of a call with several.
    pub steps_done: Cell<Option<u32>>,
}

impl Call {
    pub fn new(agent: String, Terms { navigation_ms, wants_nodes, hands_over }: Terms, tab: Option<TabId>) -> Self {
        Self { agent, navigation_ms, wants_nodes, hands_over, tab: Cell::new(tab), ..Self::default() }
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
        self.inputs.set(self.inputs.get() + u32::from(took_effect));
    }

    /// A script's failure tells the effect of its own step, and says of the earlier ones that they were done.
    pub fn forget_inputs(&self) {
        self.inputs.set(0);
    }

    /// How many inputs have, or may have, reached the page.
    pub fn inputs(&self) -> u32 {
        self.inputs.get() + u32::from(self.sending.get())
    }

    pub fn effect(&self) -> Effect {
        match (self.sending.get(), self.inputs.get() > 0) {
            (true, _) => Effect::Unknown,
            (false, true) => Effect::Done,
            (false, false) => Effect::None,
        }
    }
}
