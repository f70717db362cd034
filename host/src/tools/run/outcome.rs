//! What a script has come to, as data and as text.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tablane_shared::calls::render::{Render, Text};
use tablane_shared::calls::{Answer, PageInfo, ReadResult, Receipt, Route};
use tablane_shared::error::ToolError;
use tablane_shared::ids::TabId;
use tablane_shared::json::to_data;
use tablane_shared::probe::Measures;
use tablane_shared::script::Line;

use crate::tools::Reply;
use crate::tools::reply::take_what_is_not_data;

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunResult {
    #[serde(flatten)]
    page: Option<PageInfo>,
    #[serde(flatten)]
    receipt: Receipt,
    /// Those that the script asked for, and then what changed after the last of them.
    reads: Vec<ReadResult>,
    /// The answers to `help`, and why a read gave nothing.
    remarks: Vec<String>,
    /// What the page measured after `emulate`.
    measures: Option<Measures>,
}

pub struct Outcome {
    result: RunResult,
    budget: usize,
    /// With the line that it stopped at.
    pub failure: Option<(ToolError, u32)>,
    pub has_acted: bool,
    /// Of the tab that it ended in.
    pub(super) route: Option<Route>,
    tab: Option<TabId>,
    visited: BTreeSet<TabId>,
}

impl Outcome {
    pub(super) fn new(budget: usize) -> Self {
        Self {
            result: RunResult { receipt: Receipt::of_nothing(), ..RunResult::default() },
            budget,
            failure: None,
            has_acted: false,
            route: None,
            tab: None,
            visited: BTreeSet::new(),
        }
    }

    pub fn page(&self) -> Option<&PageInfo> {
        self.result.page.as_ref()
    }

    /// The tabs that it has worked in or opened.
    pub fn tabs(&self) -> Vec<TabId> {
        self.visited.iter().rev().copied().collect()
    }

    pub(super) fn reads(&self) -> usize {
        self.result.reads.len()
    }

    pub(super) fn next_dialog(&self) -> Option<Answer> {
        self.result.receipt.next_dialog.clone()
    }

    pub(super) fn measured(&mut self, measures: Measures) {
        self.result.receipt.notes.get_or_insert_default().push(measures.line());
        self.result.measures = Some(measures);
    }

    pub fn remark(&mut self, remark: String) {
        self.result.remarks.push(remark);
    }

    pub(super) fn note_page(&mut self, page: PageInfo) {
        self.result.page = Some(page);
    }

    pub(super) fn add(&mut self, page: PageInfo, receipt: Receipt, read: Option<ReadResult>) {
        self.visited.extend(receipt.new_tab.iter().map(|opened| opened.tab_id).chain([page.tab_id]));
        self.result.receipt =
            std::mem::take(&mut self.result.receipt).merged(Receipt { stopped: None, steps_done: None, ..receipt });
        self.result.page = Some(page);
        read.into_iter().for_each(|read| _ = self.add_read(read));
    }

    /// Gives its tokens.
    pub(super) fn add_read(&mut self, read: ReadResult) -> usize {
        let tokens = read.render(self.budget).tokens();
        self.result.page = Some(read.page.clone());
        self.result.reads.push(read);
        tokens
    }

    pub(super) fn finish(&mut self, done: &[Line]) {
        (self.result.receipt.steps_done, self.result.receipt.next_dialog) = (Some(done.len() as u32), None);
        self.has_acted = done.iter().any(Line::acts);
    }

    pub(super) fn stop(&mut self, error: ToolError, lines: &[Line], done: usize, tab: Option<TabId>) {
        self.finish(&lines[..done]);
        let line = lines[done.min(lines.len() - 1)].number;
        let place = match done {
            _ if done == lines.len() => "After the last line".to_owned(),
            0 => format!("Line {line}"),
            _ => format!("Line {line} (the steps before it were done)"),
        };
        let message = format!("{place}: {}", error.message);
        (self.failure, self.tab) = (Some((ToolError { message, steps_done: None, retry: None, ..error }, line)), tab);
    }

    fn texts(&self) -> Vec<Text> {
        let RunResult { page, receipt, reads, remarks, .. } = &self.result;
        let mut texts: Vec<Text> = Vec::new();
        let mut last_page = None;
        for read in reads {
            let mut text = ReadResult {
                redirected_from: read.redirected_from.clone().filter(|_| !self.has_acted),
                ..read.clone()
            }
            .render(self.budget);
            let is_same_page = last_page.replace((&read.page.document_id, &read.page.url))
                == Some((&read.page.document_id, &read.page.url));
            text.page.drain(..usize::from(is_same_page && !read.content.heading_is_known));
            match texts.last_mut().filter(|last| is_same_page && last.tail.is_empty() && read.screenshot.is_none()) {
                Some(last) => {
                    last.page.extend(["---".to_owned()].into_iter().chain(text.page));
                    last.tail = text.tail;
                }
                None => texts.push(text),
            }
        }
        let receipt = Receipt { steps_done: None, ..receipt.clone() };
        if let Some((error, _)) = &self.failure {
            let (mut text, mut earlier) = (error.render(self.budget), Text::default());
            self.tab.iter().for_each(|tab| text.also(format!("tabId={tab}")));
            receipt.add_to(&mut earlier, 0, self.budget);
            text.page.extend(earlier.page);
            texts.insert(0, text);
        } else if let Some(page) = page {
            if texts.is_empty() {
                texts.push(page.render(self.budget));
            }
            let last = texts.last_mut().expect("there is one by now");
            let below_heading =
                last.page.len().min(usize::from(reads.last().is_none_or(|read| !read.content.heading_is_known)));
            receipt.add_to(last, below_heading, self.budget);
        }
        texts.extend((!remarks.is_empty()).then(|| Text { head: remarks.clone(), ..Text::default() }));
        texts
    }
}

impl From<Outcome> for Reply {
    fn from(mut outcome: Outcome) -> Self {
        let (texts, has_read) = (outcome.texts(), outcome.reads() > 0);
        let images = outcome.result.reads.iter_mut().filter_map(take_what_is_not_data).collect();
        let error = outcome.failure.as_ref().map(|(error, _)| error.clone());
        let data = move || {
            let mut data = to_data(&outcome.result);
            if let Some((error, line)) = &outcome.failure {
                data["error"] = to_data(&ToolError { steps_done: outcome.result.receipt.steps_done, ..error.clone() });
                data["error"]["line"] = json!(line);
                outcome.tab.iter().for_each(|tab| data["tabId"] = json!(tab));
                error.document_id.iter().for_each(|id| data["documentId"] = json!(id));
            }
            data
        };
        Self { data: Box::new(data), texts, images, has_read, error }
    }
}
