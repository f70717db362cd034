//! The text that a model gets for each result.
//!
//! A [`Text`] keeps our own words apart from the page's, so only one place decides what stands between the markers.

use super::{
    Change, DialogState, Download, GotoResult, InteractResult, ListedTab, MapResult, PageInfo, ReadResult, Receipt,
    TabsResult,
};
use crate::error::ToolError;
use crate::ids::Lane;
use crate::probe::Measures;
use crate::text::markers::{escape_line, wrap};
use crate::text::tokens::{clip_to_tokens, estimate_tokens};

/// A budget under this has no room for a client id, which the caller has from BrowserTabs.
const ROOM_FOR_CLIENT_ID: usize = 300;
/// What a receipt adds to the read that follows it.
pub const RECEIPT_TOKENS: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Text {
    /// Our lines before the markers.
    pub head: Vec<String>,
    /// Escaped lines from the page.
    pub page: Vec<String>,
    /// Our lines after the markers.
    pub tail: Vec<String>,
    /// Words for the first line that are said only when they are news, each with its subject.
    pub said_once: Vec<(&'static str, String)>,
}

impl Text {
    pub fn plain(line: impl Into<String>) -> Self {
        Self { head: vec![line.into()], ..Self::default() }
    }

    pub fn finish(mut self, nonce: &str) -> String {
        std::mem::take(&mut self.said_once).into_iter().for_each(|(_, words)| self.also(words));
        let page = (!self.page.is_empty()).then(|| wrap(nonce, &self.page.join("\n")));
        self.head.into_iter().chain(page).chain(self.tail).collect::<Vec<_>>().join("\n")
    }

    pub fn tokens(self) -> usize {
        estimate_tokens(&self.finish("123456789012"))
    }

    /// Adds words to the first line.
    pub fn also(&mut self, words: impl AsRef<str>) {
        match self.head.first_mut() {
            Some(line) => line.extend([" ", words.as_ref()]),
            None => self.head.push(words.as_ref().to_owned()),
        }
    }
}

pub trait Render {
    /// `budget` is the call's `maxTokens`.
    fn render(&self, budget: usize) -> Text;
}

impl Render for PageInfo {
    fn render(&self, budget: usize) -> Text {
        let mut text = Text::plain(format!("tabId={} documentId={}", self.tab_id, self.document_id));
        if let Some(client_id) = self.client_id.filter(|_| budget >= ROOM_FOR_CLIENT_ID) {
            text.said_once.push(("client", format!("clientId={client_id}")));
        }
        text.page.push(self.heading(budget));
        text
    }
}

impl Render for TabsResult {
    fn render(&self, _: usize) -> Text {
        let mut text = Text::default();
        for client in &self.clients {
            let name = escape_line(&client.browser);
            text.head.push(format!("live: {name} {} clientId={}", escape_line(&client.version), client.client_id));
        }
        text.page = self.tabs.iter().map(|tab| tab_line(tab, self.clients.len() > 1)).collect();
        if self.tabs.is_empty() {
            text.head.push("No tabs to show.".to_owned());
        }
        if self.withheld > 0 {
            text.tail.push(format!("withheld={}: tabs on sites that the operator has not granted.", self.withheld));
        }
        text.tail.extend(self.problems.iter().flatten().cloned());
        text
    }
}

fn tab_line(tab: &ListedTab, name_client: bool) -> String {
    let mut line = format!("tabId={}", tab.tab_id);
    line.extend(tab.document_id.as_ref().map(|id| format!(" documentId={id}")));
    line.extend(tab.client_id.filter(|_| name_client).map(|id| format!(" clientId={id}")));
    line.extend((tab.lane == Lane::Automation).then_some(" lane=automation"));
    line.extend(tab.active.then_some(" active"));
    let (title, url) = (escape_line(&tab.title), escape_line(&tab.url));
    format!("{line} {:?} <{}>", clip_to_tokens(&title, 30), clip_to_tokens(&url, 150))
}

impl Render for ReadResult {
    fn render(&self, budget: usize) -> Text {
        let mut text = self.page.render(budget);
        if self.content.heading_is_known {
            text.page.clear();
        }
        if let Some(status) = self.status.filter(|status| *status != 200) {
            text.also(format!("status={status}"));
        }
        if self.hidden.is_some() {
            text.also("(hidden tab)");
        }
        if let Some(shot) = &self.screenshot {
            text.also(format!("image={}x{} scale={:.2}", shot.width, shot.height, shot.scale));
        }
        text.page.extend(self.redirected_from.as_deref().map(|url| url_line("Redirected from", url, budget)));
        text.page.extend(self.dialog.as_ref().map(|dialog| dialog.line(budget)));
        text.page.extend(lines_of("Came and went", &self.notices, budget));
        text.page.extend(Some(self.content.body.clone()).filter(|body| !body.is_empty()));
        text.tail.extend(self.loading.map(|_| LOADING.to_owned()));
        text.tail.extend(self.content.notes());
        text.tail
            .extend(self.saved.iter().map(|file| format!("Saved {} bytes to {}", file.bytes, escape_line(&file.path))));
        text
    }
}

impl Render for MapResult {
    fn render(&self, _: usize) -> Text {
        let (url, title) = (escape_line(&self.page.url), escape_line(&self.page.title));
        let mut page =
            vec![format!("URL: {}", clip_to_tokens(&url, 250)), format!("Title: {}", clip_to_tokens(&title, 60))];
        page.extend(self.map.lines());
        let status = self.status.filter(|status| *status != 200).map(|status| format!("HTTP status {status}."));
        Text {
            page,
            tail: status.into_iter().chain(self.loading.map(|_| LOADING.to_owned())).collect(),
            ..Text::default()
        }
    }
}

const LOADING: &str = "Still loading: more may appear.";

fn url_line(words: &str, url: &str, budget: usize) -> String {
    format!("{words} <{}>", clip_to_tokens(&escape_line(url), (budget / 12).min(150)))
}

fn lines_of(words: &str, texts: &Option<Vec<String>>, budget: usize) -> Vec<String> {
    let line = |text: &String| format!("{words}: {}", clip_to_tokens(&escape_line(text), (budget / 25).min(100)));
    texts.iter().flatten().map(line).collect()
}

const WITHHELD: &str = "The tab is now on a site without a grant, so it was not read. The operator can grant it in \
                        the Tablane popup.";

impl Render for GotoResult {
    fn render(&self, budget: usize) -> Text {
        let mut text = self.read.as_ref().map_or_else(|| self.page.render(budget), |read| read.render(budget));
        if self.read.is_none() {
            self.status.inspect(|status| text.also(format!("status={status}")));
            text.page.extend(self.redirected_from.as_deref().map(|url| url_line("Redirected from", url, budget)));
            text.tail.extend(self.loading.map(|_| LOADING.to_owned()));
        }
        text.page.extend(self.dialog.as_ref().map(|dialog| dialog.line(budget)));
        if !self.moved {
            text.head.push("The page is unchanged: there is no such history entry.".to_owned());
        }
        text.tail.extend(self.withheld.map(|_| WITHHELD.to_owned()));
        text
    }
}

impl Render for InteractResult {
    fn render(&self, budget: usize) -> Text {
        let mut text = self.read.as_ref().map_or_else(|| self.page.render(budget), |read| read.render(budget));
        let has_heading = self.read.as_ref().is_none_or(|read| !read.content.heading_is_known);
        self.receipt.add_to(&mut text, usize::from(has_heading), budget);
        if let (Some(source), None) = (&self.receipt.navigation_source, &self.read) {
            text.page
                .extend(self.receipt.destination_url.as_deref().map(|url| url_line("destinationUrl", url, budget)));
            let id = &source.document_id;
            text.tail.push(format!("Opening. Read it with navigationSource={{url: this page's, documentId: {id}}}."));
        }
        text
    }
}

impl Receipt {
    /// What this step and a later one did together.
    pub fn merged(self, later: Self) -> Self {
        let joined = |earlier: Option<Vec<String>>, later| {
            [earlier, later].into_iter().flatten().reduce(|all, more| [all, more].concat())
        };
        Self {
            change: self.change.max(later.change),
            trusted: self.trusted && later.trusted,
            dialog: later.dialog.or(self.dialog),
            download: later.download.or(self.download),
            new_tab: later.new_tab.or(self.new_tab),
            value: later.value.or(self.value),
            scroll: later.scroll.or(self.scroll),
            problems: joined(self.problems, later.problems),
            notices: joined(self.notices, later.notices),
            notes: joined(self.notes, later.notes),
            invalid_field: later.invalid_field.or(self.invalid_field),
            ..later
        }
    }

    pub fn of_nothing() -> Self {
        Self { trusted: true, settled: true, ..Self::default() }
    }
    /// Its lines from the page go in at `below_heading`.
    pub fn add_to(&self, text: &mut Text, below_heading: usize, budget: usize) {
        text.also(if self.closed.is_some() { "closed".to_owned() } else { format!("change={}", self.change) });
        if !self.trusted && self.destination_url.is_none() && self.scroll.is_none() && self.closed.is_none() {
            // It matters where nothing came of the input.
            if self.change == Change::None {
                text.also("trusted=false");
            }
            text.said_once.push(("trust", "(input is simulated here, which a few pages ignore)".to_owned()));
        }
        if !self.settled {
            text.also("settled=false");
        }
        self.steps_done.inspect(|count| text.also(format!("stepsDone={count}")));
        text.tail.extend(self.stopped.iter().map(|why| format!("The remaining steps were not run: {why}.")));
        if let Some(at) = self.scroll {
            let end = if at.moved { "" } else { " (could not move)" };
            text.also(format!("scroll={},{} of {},{}{end}", at.x, at.y, at.max_x, at.max_y));
        }
        let mut lines: Vec<String> =
            self.notes.iter().flatten().cloned().chain(self.dialog.iter().map(|dialog| dialog.line(budget))).collect();
        if self.dialog.as_ref().is_some_and(|dialog| dialog.state == DialogState::Open) {
            text.tail.push(
                "The page waits. Answer with action dialog, accept true or false, and a prompt's value.".to_owned(),
            );
        }
        if let Some(tab) = &self.new_tab {
            text.also(format!("newTab={}", tab.tab_id));
            lines.push(url_line("New tab", &tab.url, budget));
        }
        lines.extend(
            self.invalid_field
                .iter()
                .map(|field| format!("The browser found this field invalid: {}", clip_to_tokens(field, budget / 10))),
        );
        lines.extend(
            [lines_of("Came and went", &self.notices, budget), lines_of("Problem", &self.problems, budget)].concat(),
        );
        text.tail.extend(self.wants_file.map(|_| "The page asks for a file. Use upload on that element.".to_owned()));
        lines.extend(self.download.as_ref().map(Download::line));
        lines.extend(
            self.value.iter().map(|value| format!("Value: {}", clip_to_tokens(&escape_line(value), budget / 2))),
        );
        text.page.splice(below_heading..below_heading, lines);
        text.tail.extend(self.withheld.map(|_| WITHHELD.to_owned()));
    }
}

impl Measures {
    /// One escaped line.
    pub fn line(&self) -> String {
        let Self { width, height, content_width, pixel_ratio, locale, timezone, .. } = self;
        let traits = [
            if self.touch { "touch" } else { "mouse" },
            if self.dark { "dark" } else { "light" },
            &clip_to_tokens(locale, 10),
            &clip_to_tokens(timezone, 15),
            if self.online { "online" } else { "offline" },
        ];
        let traits = escape_line(&traits.join(", ")).into_owned();
        format!("The page measures {width}x{height} at {pixel_ratio}x, content {content_width} wide, {traits}")
    }
}

impl Download {
    /// One escaped line.
    pub fn line(&self) -> String {
        let state = if self.complete { "Downloaded" } else { "Download not finished" };
        format!("{state}: {}", escape_line(self.path.as_deref().unwrap_or(&self.url)))
    }
}

impl Render for ToolError {
    fn render(&self, budget: usize) -> Text {
        let steps = self.steps_done.map_or_default(|count| format!("stepsDone={count}. "));
        let mut text = Text::plain(format!("{} (effect={}): {steps}{}", self.code, self.effect, self.message));
        self.document_id.iter().for_each(|id| text.also(format!("documentId={id}")));
        text.page.extend(self.observed_url.as_deref().map(|url| url_line("observedUrl", url, budget)));
        text.page.extend(self.page.as_deref().map(str::to_owned));
        let retry = |tool: &str, arguments: &str| format!("retry: {tool} {}", escape_line(arguments));
        text.tail.extend(self.retry.as_ref().map(|call| retry(&call.tool, &call.arguments.to_string())));
        text
    }
}
