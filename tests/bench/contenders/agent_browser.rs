//! agent-browser, through its MCP server.

use std::env::consts::{ARCH, OS};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use tablane_tests::{Browser, Home, Value, json};

use super::{Contender, Control, Entry, Need, Server, Starter, quoted_reference};
use crate::{install, measure};

struct AgentBrowser {
    server: Server,
    batched: bool,
    /// The selector of the row that was read last.
    row: Option<String>,
}

/// One command, both as a tool call and as the words that a batch takes.
struct Step {
    tool: &'static str,
    arguments: Value,
    words: Value,
}

pub fn command(home: &Home) -> Command {
    let (os, arch) = (OS.replace("macos", "darwin"), ARCH.replace("x86_64", "x64").replace("aarch64", "arm64"));
    let program = install::npm(install::AGENT_BROWSER).join(format!("bin/agent-browser-{os}-{arch}"));
    fs::set_permissions(&program, Permissions::from_mode(0o755)).unwrap();
    let mut command = home.command(program);

    command.env("AGENT_BROWSER_EXECUTABLE_PATH", home.launcher(Browser::Chromium));
    // Its daemon leaves the process group. It must not be shared, and must end even if this run is killed.
    command.env("XDG_RUNTIME_DIR", home.temp_dir()).env("AGENT_BROWSER_IDLE_TIMEOUT_MS", "300000");
    command.env("AGENT_BROWSER_NO_VERSION_CHECK", "1");
    command
}

pub fn prepare(home: &Home, batched: bool) -> Starter {
    let mut command = command(home);
    command.arg("mcp").args(batched.then_some(["--tools", "core,debug"]).into_iter().flatten());
    Server::starter(home, command, move |server| AgentBrowser { server, batched, row: None })
}

fn read(need: Option<Need>) -> Step {
    let snapshot = |within| Step {
        tool: "snapshot",
        arguments: json!({"selector": within}),
        words: json!(["snapshot", "-i", "-s", within]),
    };
    let text = |path: String| Step {
        tool: "get_text",
        arguments: json!({"selector": path}),
        words: json!(["get", "text", path]),
    };
    match need {
        None => Step { tool: "snapshot", arguments: json!({"interactive": false}), words: json!(["snapshot"]) },
        Some(Need::Control { within, .. }) => snapshot(within),
        Some(Need::Form) => snapshot("main"),
        Some(Need::Row(words)) => text(row_path(words)),
        Some(Need::Text(words)) => text(format!("xpath=//main//*[contains(text(),'{words}')]")),
    }
}

/// A snapshot cannot be narrowed to a row by its words, but other commands can.
pub fn row_path(words: &str) -> String {
    format!("xpath=//tr[contains(.,'{words}')]")
}

fn click(reference: &str) -> Step {
    Step { tool: "click", arguments: json!({"selector": reference}), words: json!(["click", reference]) }
}

/// Without it, a read after a click can be of the old page or of half of the new one.
fn wait(need: Option<Need>) -> Step {
    let state = "domcontentloaded";
    match need {
        Some(Need::Text(text) | Need::Control { name: text, .. }) => {
            Step { tool: "wait_for_text", arguments: json!({"text": text}), words: json!(["wait", "--text", text]) }
        }
        _ => {
            Step { tool: "wait_for_load", arguments: json!({"state": state}), words: json!(["wait", "--load", state]) }
        }
    }
}

fn enter(Entry { reference, control, value }: &Entry) -> Step {
    let (tool, arguments, words) = match control.role {
        "checkbox" => ("check", json!({"selector": reference}), json!(["check", reference])),
        "combobox" => {
            ("select", json!({"selector": reference, "values": [value]}), json!(["select", reference, value]))
        }
        _ => ("fill", json!({"selector": reference, "text": value}), json!(["fill", reference, value])),
    };
    Step { tool, arguments, words }
}

impl AgentBrowser {
    /// Returns the last step's text.
    fn run(&self, steps: impl IntoIterator<Item = Step>) -> String {
        if self.batched {
            let commands: Vec<Value> = steps.into_iter().map(|step| step.words).collect();
            let reply = self.server.call("agent_browser_batch", json!({"commands": commands}));
            let last = &serde_json::from_str::<Value>(&reply).unwrap()[commands.len() - 1]["result"];
            return last["snapshot"].as_str().or(last["text"].as_str()).unwrap_or_default().to_owned();
        }
        let call = |step: Step| self.server.call(&format!("agent_browser_{}", step.tool), step.arguments);
        steps.into_iter().map(call).collect::<Vec<_>>().pop().unwrap()
    }
}

impl Contender for AgentBrowser {
    fn server(&self) -> Option<&Server> {
        Some(&self.server)
    }

    fn open(&mut self, url: &str, need: Option<Need>) -> String {
        self.row = if let Some(Need::Row(words)) = need { Some(row_path(words)) } else { None };
        self.run([Step { tool: "open", arguments: json!({"url": url}), words: json!(["open", url]) }, read(need)])
    }

    fn read_again(&mut self) -> String {
        self.run([read(None)])
    }

    fn reference(&self, read: &str, control: Control) -> Option<String> {
        match &self.row {
            Some(row) => read.contains(control.name).then(|| format!("{row}//{}[.='{}']", control.role, control.name)),
            None => quoted_reference(read, control, r"ref=(\w+)").map(|reference| format!("@{reference}")),
        }
    }

    fn click(&mut self, reference: &str, navigates: bool, need: Option<Need>) -> String {
        self.run(
            [click(reference)].into_iter().chain((navigates || self.batched).then(|| wait(need))).chain([read(need)]),
        )
    }

    fn submit(&mut self, entries: &[Entry], button: &str, need: Need) -> String {
        self.run(entries.iter().map(enter).chain([click(button), wait(Some(need)), read(Some(need))]))
    }
}

impl Drop for AgentBrowser {
    fn drop(&mut self) {
        measure::attempt("closing agent-browser", || self.server.agent.call("agent_browser_close", json!({})));
    }
}
