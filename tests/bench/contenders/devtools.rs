//! chrome-devtools-mcp. Its one read is the whole snapshot.

use tablane_tests::{Browser, Home, json};

use super::{Contender, Control, Entry, Need, Server, Starter, quoted_reference};
use crate::install;

struct Devtools(Server);

pub fn prepare(home: &Home) -> Starter {
    let mut command = home.command(install::npm(install::DEVTOOLS).with_file_name(".bin/chrome-devtools-mcp"));
    command.args(["--headless", "--isolated", "--no-usage-statistics", "--no-performance-crux", "--executablePath"]);
    command.arg(home.launcher(Browser::Chromium)).env("CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS", "1");
    Server::starter(home, command, Devtools)
}

impl Contender for Devtools {
    fn server(&self) -> Option<&Server> {
        Some(&self.0)
    }

    fn open(&mut self, url: &str, _: Option<Need>) -> String {
        self.0.call("navigate_page", json!({"pageId": 1, "type": "url", "url": url}));
        self.read_again()
    }

    fn read_again(&mut self) -> String {
        self.0.call("take_snapshot", json!({"pageId": 1}))
    }

    fn reference(&self, read: &str, control: Control) -> Option<String> {
        quoted_reference(read, control, r"uid=(\w+)")
    }

    fn click(&mut self, reference: &str, _: bool, _: Option<Need>) -> String {
        self.0.call("click", json!({"pageId": 1, "uid": reference, "includeSnapshot": true}))
    }

    fn submit(&mut self, entries: &[Entry], button: &str, need: Need) -> String {
        let elements: Vec<_> =
            entries.iter().map(|entry| json!({"uid": entry.reference, "value": entry.value})).collect();
        self.0.call("fill_form", json!({"pageId": 1, "elements": elements}));
        self.click(button, true, Some(need))
    }
}
