//! What every step of one call works with.

use tablane_shared::calls::{Change, Receipt};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::probe::{Handle, Upload};
use tablane_shared::reader::{ReadOptions, Snapshot, View};

use super::expectation::Expectation;
use super::{Document, Probe, Rc, RefCell, Tab, TabInfo, Top};
use crate::context::call::Call;
use crate::page::frames::{Observed, OpenPage};
use crate::tabs::Frame;
use crate::tabs::debugger::Debugger;

pub struct Stage<'a> {
    pub call: &'a Call,
    pub tab: &'a Rc<Tab>,
    pub top: Top,
    pub document: Rc<Document>,
    pub probe: Rc<Probe>,
    /// The page's URL when the call began.
    pub url: String,
    /// The source of trusted input, where there is one.
    pub debugger: Option<Debugger>,
    /// The operator has unsent text here, so the page must not be left.
    pub has_draft: bool,
    /// The tabs that the operator had in front, to give back if the page opens one over them.
    pub active_before: Vec<TabInfo>,
    pub uploads: &'a [Upload],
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

impl Stage<'_> {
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
        receipt.change == Change::Navigation || receipt.closed.is_some() || self.tab.state().dialogs.open.is_some()
    }

    /// From the innermost out, each with the element that holds the one before.
    pub fn frames_around(&self, frame: &Frame) -> Vec<(Frame, Handle)> {
        let owner = |frame: &Frame| frame.owner.and_then(|(key, element)| Some((self.document.frame(key)?, element)));
        std::iter::successors(owner(frame), |(parent, _)| owner(parent)).collect()
    }

    pub fn with_fresh_lines(&self, error: ToolError) -> ToolError {
        let options = ReadOptions {
            view: View::Changes,
            scope: None,
            region: None,
            query: None,
            urls: false,
            nodes: false,
            max_tokens: FRESH_LINES_TOKENS,
        };
        let read = |snapshot| self.document.reader.borrow_mut().read(&snapshot, &self.call.agent, &options).ok();
        match self.document.snapshot().and_then(read) {
            Some(content) if content.body.is_empty() => {
                ToolError { message: format!("{} It is as in your last reply.", error.message), ..error }
            }
            Some(content) => error.with_page([content.body.clone(), content.notes().join("\n")].join("\n").trim_end()),
            None => error,
        }
    }
}
const FRESH_LINES_TOKENS: usize = 400;
