//! What every step of one call works with.

use std::cell::Cell;

use tablane_shared::calls::action::Act;
use tablane_shared::calls::{Plan, Receipt};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::ids::NodeId;
use tablane_shared::probe::Handle;
use tablane_shared::reader::{FrameKey, NodeInfo, ReadOptions, Snapshot, View};

use super::expectation::Expectation;
use super::{Document, Probe, Rc, RefCell, Tab, TabInfo, Top};
use crate::context::call::Call;
use crate::page::frames::{Observed, OpenPage};
use crate::tabs::Frame;
use crate::tabs::debugger::Debugger;

const FRESH_LINES_TOKENS: usize = 500;

pub struct Stage<'a> {
    pub call: &'a Call,
    pub tab: &'a Rc<Tab>,
    pub top: Top,
    pub document: Rc<Document>,
    pub probe: Rc<Probe>,
    /// The page's URL when the call began.
    pub url: String,
    pub attachment: Option<Debugger>,
    /// The operator has unsent text here, so the page must not be left.
    pub has_draft: bool,
    /// The tabs that the operator had in front, to give back if the page opens one over them.
    pub active_before: Vec<TabInfo>,
    pub plan: &'a Plan,
    /// A look of this call that the first target may be found in, as nothing has happened since.
    pub just_seen: Cell<Option<Rc<Snapshot>>>,
    /// The tab shows, or is about to show, another document.
    pub has_left: Cell<bool>,
    /// The running step has entered a secret.
    pub entered_secret: Cell<bool>,
    /// The fields that have been set since the last step that could commit.
    pub expectations: RefCell<Vec<Expectation>>,
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        self.document.reader.borrow_mut().end_call();
    }
}

/// What a step knows once its input is sent.
#[derive(Default)]
pub struct Sent {
    pub receipt: Receipt,
    /// The frame that was acted in, if not the top one.
    pub probe: Option<Rc<Probe>>,
    pub expectation: Option<Expectation>,
}

pub fn is_cut_short(error: &ToolError) -> bool {
    matches!(error.code, ErrorCode::DialogOpen | ErrorCode::StaleDocument | ErrorCode::TabNotFound)
}

impl<'a> Stage<'a> {
    pub fn new(call: &'a Call, tab: &'a Rc<Tab>, top: Top, probe: Rc<Probe>, plan: &'a Plan) -> Self {
        let (document, url) = (tab.document(&top.key), top.url.clone());
        let (attachment, has_draft, active_before, has_left, entered_secret, expectations) = Default::default();
        Self {
            call,
            tab,
            top,
            document,
            probe,
            url,
            attachment,
            has_draft,
            active_before,
            plan,
            just_seen: Cell::default(),
            has_left,
            entered_secret,
            expectations,
        }
    }

    /// The source of trusted input, while there is one. Another extension's frame can take it away at any time.
    pub fn debugger(&self) -> Option<&Debugger> {
        self.attachment.as_ref().filter(|debugger| debugger.is_attached())
    }

    /// Sends one command that changes the page. `None` means that the probe found its claim broken and did nothing.
    pub async fn send<T>(
        &self,
        command: impl Future<Output = ToolResult<Option<T>>>,
        if_cut_short: T,
    ) -> ToolResult<Option<T>> {
        self.call.sending();
        let outcome = match command.await {
            // The page's answer to the input was to open a dialog, to leave or to close.
            Err(error) if is_cut_short(&error) => Some(if_cut_short),
            outcome => outcome?,
        };
        self.call.sent(outcome.is_some());
        Ok(outcome)
    }

    pub async fn observe(&self) -> ToolResult<Observed> {
        OpenPage { tab: self.tab, top: &self.top, document: &self.document, probe: &self.probe }.observe().await
    }

    pub async fn current_snapshot(&self) -> ToolResult<Rc<Snapshot>> {
        self.observe().await.map(|observed| observed.snapshot)
    }

    pub fn is_interrupted(&self, receipt: &Receipt) -> bool {
        self.has_left.get() || receipt.closed.is_some() || self.tab.state().dialogs.open.is_some()
    }

    /// Why no further step can be taken here.
    pub fn interruption(&self, receipt: &Receipt) -> Option<&'static str> {
        let is_dialog_next = |done: u32| {
            self.plan.steps.get(done as usize).is_some_and(|next| matches!(next.act, Act::AnswerDialog { .. }))
        };
        match () {
            _ if receipt.closed.is_some() => Some("the tab has closed"),
            _ if self.has_left.get() => Some("the tab went to another document, where their ids mean nothing"),
            _ if self.tab.state().dialogs.open.is_some() && !receipt.steps_done.is_some_and(is_dialog_next) => {
                Some("a dialog has stopped the page")
            }
            _ => (self.plan.is_script() && receipt.new_tab.is_some()).then_some("a new tab has opened"),
        }
    }

    /// What the last look says of an element, under the id that it has now.
    pub fn known_at(&self, address: (FrameKey, Handle)) -> Option<(NodeId, NodeInfo)> {
        let id = self.document.snapshot()?.id_at(address)?;
        Some((id, self.document.reader.borrow().node_info(id)?))
    }

    /// From the innermost out, each with the element that holds the one before.
    pub fn frames_around(&self, frame: &Frame) -> Vec<(Frame, Handle)> {
        let owner = |frame: &Frame| frame.owner.and_then(|(key, element)| Some((self.document.frame(key)?, element)));
        std::iter::successors(owner(frame), |(parent, _)| owner(parent)).collect()
    }

    pub fn with_fresh_lines(&self, error: ToolError) -> ToolError {
        let options = ReadOptions {
            view: View::Changes,
            max_tokens: self.plan.after.max_tokens.map_or(FRESH_LINES_TOKENS, |most| most.min(FRESH_LINES_TOKENS)),
            ..ReadOptions::default()
        };
        let read = |snapshot| self.document.reader.borrow_mut().read(&snapshot, &self.call.agent, &options).ok();
        match self.document.snapshot().and_then(read) {
            Some(content) if content.body.is_empty() && error.page.is_some() => error,
            Some(content) if content.body.is_empty() => {
                ToolError { message: format!("{} The page is as in your last reply.", error.message), ..error }
            }
            Some(content) => {
                // An open menu has been shown already.
                let told = error.page.as_deref().unwrap_or_default();
                let is_news = |line: &&str| {
                    !told.contains(line.trim_start_matches("+ "))
                        || !told.starts_with("open: ") && !told.contains("\nopen: ")
                };
                let body = content.body.lines().filter(is_news).map(str::to_owned);
                let lines = error.page.iter().map(ToString::to_string).chain(body).chain(content.notes());
                let page = lines.collect::<Vec<_>>().join("\n");
                error.with_page(page)
            }
            None => error,
        }
    }
}
