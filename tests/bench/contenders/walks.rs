//! One list of steps by CSS selector, in each tool's own language. Nobody sleeps; each waits for what its next step needs.

use tablane_tests::{Value, json};

use super::{Kind, Server};
use crate::words::capture;

/// A line of `verb | selector, path or key | value`.
pub struct Step {
    pub verb: String,
    pub subject: String,
    pub value: Option<String>,
}

impl Step {
    pub fn parse(line: &str, origin: &str) -> Self {
        let mut parts = line.split(" | ").map(str::to_owned);
        let (verb, subject) = (parts.next().unwrap(), parts.next().unwrap());
        Self { subject: if verb == "goto" { format!("{origin}{subject}") } else { subject }, verb, value: parts.next() }
    }

    pub fn selector(&self) -> Option<&str> {
        (!["goto", "press"].contains(&&*self.verb)).then_some(&self.subject)
    }

    fn as_script(&self) -> String {
        let subject = self.selector().map_or(self.subject.clone(), |selector| format!("css:{}", json!(selector)));
        format!("{} {subject} {}", self.verb, self.value.as_ref().map_or_default(|value| json!(value).to_string()))
    }

    fn as_code(&self) -> String {
        let (subject, value) = (json!(self.subject), self.value.as_ref().map(|value| json!(value).to_string()));
        let method = match &*self.verb {
            "goto" => return format!("await page.goto({subject});"),
            "press" => return format!("await page.keyboard.press({subject});"),
            "select" => "selectOption",
            "wait" => "waitFor",
            verb => verb,
        };
        format!("await page.locator({subject}).filter({{visible: true}}).{method}({});", value.unwrap_or_default())
    }

    fn as_command(&self) -> Value {
        let verb = if self.verb == "goto" { "open" } else { &self.verb };
        [verb, &self.subject].into_iter().chain(self.value.as_deref()).collect()
    }
}

/// Takes the steps in one call, which ends in a read. `next` is the step that the read is for.
pub fn take(kind: Kind, server: &Server, steps: &[Step], next: Option<&Step>, tab: &mut Option<u64>) {
    match kind {
        Kind::Tablane => {
            let script: Vec<String> = steps.iter().map(Step::as_script).collect();
            let reply = server.call("BrowserRun", json!({"script": script.join("\n"), "tabId": tab}));
            *tab = capture(r"tabId=(\d+)", &reply).and_then(|id| id.parse().ok());
        }
        Kind::PlaywrightFrugal => {
            let code: String = steps.iter().map(Step::as_code).collect();
            server.call("browser_run_code_unsafe", json!({"code": format!("async page => {{ {code} }}")}));
        }
        Kind::AgentBrowserBatched => {
            let wait = next.and_then(Step::selector).map(|selector| json!(["wait", selector]));
            let commands: Vec<Value> =
                steps.iter().map(Step::as_command).chain(wait).chain([json!(["snapshot"])]).collect();
            server.call("agent_browser_batch", json!({"commands": commands}));
        }
        _ => unreachable!("it takes no selectors"),
    }
}
