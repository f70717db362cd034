//! Playwright MCP.

use std::fs;
use std::path::PathBuf;

use tablane_tests::{Browser, Home, json};

use super::{Contender, Control, Entry, Need, Server, Starter, quoted_reference};
use crate::{install, words};

struct Playwright {
    server: Server,
    work_dir: PathBuf,
}

pub fn prepare(home: &Home, frugal: bool) -> Starter {
    let mut command = home.command("node");
    command.arg(install::npm(install::PLAYWRIGHT).join("cli.js"));
    command.args(["--headless", "--isolated", "--viewport-size", "1280x720", "--executable-path"]);
    command.arg(home.launcher(Browser::Chromium));
    if frugal {
        command.args(["--codegen", "none", "--snapshot-mode", "none"]);
    }
    let work_dir = home.work_dir();
    Server::starter(home, command, |server| Playwright { server, work_dir })
}

impl Playwright {
    fn read_after(&self, reply: &str, need: Option<Need>) -> String {
        match need {
            // An action writes its snapshot to a file.
            None => match words::capture(r"\[Snapshot\]\((.+)\)", reply) {
                Some(file) => reply.to_owned() + &fs::read_to_string(self.work_dir.join(file)).unwrap(),
                None => reply.to_owned(),
            },
            Some(Need::Control { name: text, .. } | Need::Text(text)) => {
                self.server.call("browser_find", json!({"text": text}))
            }
            Some(Need::Row(text)) => {
                self.server.call("browser_snapshot", json!({"target": format!("tr:has-text('{text}')")}))
            }
            Some(Need::Form) => self.server.call("browser_snapshot", json!({"target": "main"})),
        }
    }
}

impl Contender for Playwright {
    fn server(&self) -> Option<&Server> {
        Some(&self.server)
    }

    fn open(&mut self, url: &str, need: Option<Need>) -> String {
        self.read_after(&self.server.call("browser_navigate", json!({"url": url})), need)
    }

    fn read_again(&mut self) -> String {
        self.server.call("browser_snapshot", json!({}))
    }

    fn reference(&self, read: &str, control: Control) -> Option<String> {
        quoted_reference(read, control, r"\[ref=(\w+)\]")
    }

    fn click(&mut self, reference: &str, _: bool, need: Option<Need>) -> String {
        self.read_after(&self.server.call("browser_click", json!({"target": reference})), need)
    }

    fn submit(&mut self, entries: &[Entry], button: &str, need: Need) -> String {
        if let [entry] = entries {
            let typing = json!({"target": entry.reference, "text": entry.value, "submit": true});
            return self.read_after(&self.server.call("browser_type", typing), Some(need));
        }
        let field = |entry: &Entry| json!({"target": entry.reference, "name": "", "type": entry.control.role, "value": entry.value});
        self.server.call("browser_fill_form", json!({"fields": entries.iter().map(field).collect::<Vec<_>>()}));
        self.click(button, true, Some(need))
    }
}
