//! Tablane's core tools, used through their text as a model uses them.

use tablane_tests::{Home, Value, json};

use super::{Contender, Control, Entry, Need, Server, Starter};
use crate::words::capture;

pub const MOST_TOKENS: u32 = 50_000;

pub struct Tablane {
    server: Server,
    whole_pages: bool,
    tab_id: Option<i64>,
    document_id: String,
}

pub fn prepare(home: &Home, whole_pages: bool) -> Starter {
    Server::starter(home, home.tablane(&["mcp"]), move |server| Tablane::new(server, whole_pages, None))
}

impl Tablane {
    pub fn new(server: Server, whole_pages: bool, tab_id: Option<i64>) -> Self {
        Self { server, whole_pages, tab_id, document_id: String::new() }
    }

    /// Makes a call that ends in a read. For whole pages, follows its cursors.
    fn call(&mut self, tool: &str, mut arguments: Value) -> String {
        if let Some(tab_id) = self.tab_id {
            arguments["tabId"] = json!(tab_id);
        }
        if self.whole_pages {
            arguments["maxTokens"] = json!(MOST_TOKENS);
        }
        let mut read = self.server.call(tool, arguments);
        let ids = read.lines().next().unwrap_or_default();
        self.tab_id = capture(r"tabId=(\d+)", ids).and_then(|id| id.parse().ok());
        self.document_id = capture(r"documentId=(\w+)", ids).expect("the reply names no document");
        if let Some(cursor) = cursor(&read).filter(|_| self.whole_pages) {
            read.extend(["\n", &self.call("BrowserRead", json!({"cursor": cursor}))]);
        }
        read
    }

    fn interact(&mut self, mut arguments: Value, need: Option<Need>) -> String {
        arguments["documentId"] = json!(self.document_id);
        self.call("BrowserInteract", narrowed(arguments, need))
    }
}

/// What continues a cut read.
pub fn cursor(read: &str) -> Option<String> {
    capture(r"cursor=(\S+)", read.rsplit("</web_content").next()?)
}

fn narrowed(mut arguments: Value, need: Option<Need>) -> Value {
    match need {
        Some(Need::Control { name: words, .. } | Need::Row(words) | Need::Text(words)) => {
            arguments["query"] = json!(words)
        }
        Some(Need::Form) => arguments["region"] = json!("form"),
        None => {}
    }
    arguments
}

impl Contender for Tablane {
    fn server(&self) -> Option<&Server> {
        Some(&self.server)
    }

    fn open(&mut self, url: &str, need: Option<Need>) -> String {
        self.call(
            "BrowserGoto",
            if need.is_some() { narrowed(json!({"url": url}), need) } else { json!({"url": url, "read": "scene"}) },
        )
    }

    fn read_again(&mut self) -> String {
        self.call("BrowserRead", json!({}))
    }

    fn reference(&self, read: &str, Control { role, name }: Control) -> Option<String> {
        let role = if role == "link" { String::new() } else { format!(" {role}") };
        capture(&format!(r"\[{}\]\((\d+){role}", regex::escape(name)), read)
    }

    fn click(&mut self, reference: &str, navigates: bool, need: Option<Need>) -> String {
        // On the same page, the reply has what changed.
        self.interact(json!({"action": "click", "nodeId": reference}), need.filter(|_| navigates))
    }

    fn submit(&mut self, entries: &[Entry], button: &str, need: Need) -> String {
        if let [Entry { reference, value, .. }] = entries {
            return self
                .interact(json!({"action": "fill", "nodeId": reference, "value": value, "submit": true}), Some(need));
        }
        let steps = entries.iter().map(|entry| json!({"nodeId": entry.reference, "value": entry.value}));
        let steps: Vec<_> = steps.chain([json!({"action": "click", "nodeId": button})]).collect();
        self.interact(json!({"steps": steps}), Some(need))
    }
}
