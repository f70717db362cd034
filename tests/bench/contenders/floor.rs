//! The least that any tool must do: load a page and send it input over raw CDP, and take its `innerText`.

use std::process::Stdio;

use tablane_tests::{Browser, Cdp, Home, Process, Value, json};

use super::agent_browser::row_path;
use super::walks::Step;
use super::{Contender, Control, Entry, Need, Server, Starter};

/// Waits for an element to show. One that must be hit is also waited for to rest, is kept as `found`, and gives its middle.
const AWAIT_ELEMENT: &str = "async (candidates, mustBeHit) => {
    for (const until = Date.now() + 15000; Date.now() < until; await new Promise((resolve) => setTimeout(resolve, 4))) {
        const element = document.readyState != 'loading' && [...candidates()].find((one) => one.checkVisibility() && !one.disabled);
        if (!element) continue;
        element.scrollIntoViewIfNeeded();
        if (!mustBeHit) return;
        const box = element.getClientRects()[0], [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
        const hit = document.elementFromPoint(x, y), isMoving = document.getAnimations().some((one) => one.effect.target?.contains(element));
        if ([element, ...(element.labels ?? [])].some((part) => part.contains(hit)) && !isMoving) return (window.found = element), { x, y };
    }
    throw `not on ${location}: ${candidates}`;
}";

pub struct Floor {
    cdp: Cdp,
    session: String,
    frame: Value,
    _browser: Process,
}

pub fn prepare(home: &Home) -> Starter {
    let start = starter(home);
    Box::new(move || Box::new(start()))
}

pub fn starter(home: &Home) -> impl FnOnce() -> Floor + use<> {
    let mut command = home.command(home.launcher(Browser::Chromium));
    command.arg(format!("--user-data-dir={}", home.user_dir().join("profile").display()));
    command.args(["--headless", "--no-startup-window"]).stdout(Stdio::null()).stderr(Stdio::null());
    move || {
        let mut cdp = Cdp::attach_to(&mut command);
        let browser = Process::spawn(&mut command);
        let tab = cdp.send(
            "Target.createTarget",
            json!({"url": "about:blank", "newWindow": true, "width": 1280, "height": 800}),
        );
        Floor { session: cdp.attach_page(&tab["targetId"]), frame: tab["targetId"].clone(), cdp, _browser: browser }
    }
}

fn by_selector(selector: &str) -> String {
    format!("document.querySelectorAll({})", json!(selector))
}

fn by_path(path: &str) -> String {
    format!(
        "[document.evaluate({}, document, null, 9).singleNodeValue].filter(Boolean)",
        json!(path.trim_start_matches("xpath="))
    )
}

impl Floor {
    /// Takes a step, waits for what the next one needs, and reads. It checks nothing.
    pub fn take(&mut self, step: &Step, next: Option<&Step>) {
        let is_pointed_at = ["click", "check", "dblclick", "fill", "select"].contains(&&*step.verb);
        let place =
            step.selector().map_or_default(|selector| self.await_element(&by_selector(selector), is_pointed_at));
        let value = json!(step.value);
        match &*step.verb {
            "goto" => self.cdp.navigate(&self.session, &step.subject),
            "click" | "check" => self.click_at(&place, 1),
            "dblclick" => (1..=2).for_each(|count| self.click_at(&place, count)),
            "fill" => {
                self.eval("found.focus(), found.select()");
                self.cdp.send_to(&self.session, "Input.insertText", json!({"text": value}));
            }
            "select" => drop(self.eval(&format!(
                "found.value = [...found.options].find((one) => [one.label, one.value].includes({value})).value,
                 found.dispatchEvent(new Event('change', {{bubbles: true}}))"
            ))),
            "press" => {
                let (code, text) = if step.subject == "Enter" {
                    (13, "\r")
                } else {
                    (111 + step.subject[1..].parse::<u8>().unwrap(), "")
                };
                for kind in ["keyDown", "keyUp"] {
                    let key = json!({"type": kind, "key": step.subject, "code": step.subject, "windowsVirtualKeyCode": code, "text": text});
                    self.cdp.send_to(&self.session, "Input.dispatchKeyEvent", key);
                }
            }
            _ => {}
        }
        // A form is sent a task after its button is pressed.
        self.eval("new Promise((resolve) => setTimeout(resolve))");
        next.and_then(Step::selector).map(|selector| self.await_element(&by_selector(selector), false));
        self.eval("document.body?.innerText.toWellFormed()");
    }

    /// Tries again in the page that has replaced this one.
    fn eval(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut tries = (0..5).map(|_| self.cdp.try_send(&self.session, "Runtime.evaluate", params.clone()));
        let mut outcome = tries.find_map(Result::ok).expect("the page keeps being replaced");
        assert!(outcome.get("exceptionDetails").is_none(), "{}", outcome["result"]);
        outcome["result"]["value"].take()
    }

    fn await_element(&mut self, candidates: &str, must_be_hit: bool) -> Value {
        self.eval(&format!("({AWAIT_ELEMENT})(() => {candidates}, {must_be_hit})"))
    }

    fn click_at(&mut self, place: &Value, count: u8) {
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": place["x"], "y": place["y"], "button": "left", "clickCount": count});
            self.cdp.send_to(&self.session, "Input.dispatchMouseEvent", event);
        }
    }
}

/// It sees no controls. It clicks a page's first link by script, and a button in a row by its words.
impl Contender for Floor {
    fn server(&self) -> Option<&Server> {
        None
    }

    fn open(&mut self, url: &str, need: Option<Need>) -> String {
        self.cdp.navigate(&self.session, url);
        let Some(Need::Row(words)) = need else { return self.read_again() };
        self.eval(&format!("{}[0].innerText", by_path(&row_path(words)))).as_str().unwrap().to_owned()
    }

    fn read_again(&mut self) -> String {
        self.eval("document.body.innerText.toWellFormed()").as_str().unwrap().to_owned()
    }

    fn reference(&self, read: &str, Control { role, name }: Control) -> Option<String> {
        let row = read.split('\t').next()?.trim();
        Some(if role == "link" {
            "document.links[0]".to_owned()
        } else {
            format!("{}//{role}[.='{name}']", row_path(row))
        })
    }

    fn click(&mut self, reference: &str, navigates: bool, need: Option<Need>) -> String {
        if let (false, Some(Need::Text(words))) = (navigates, need) {
            let place = self.await_element(&by_path(reference), true);
            self.click_at(&place, 1);
            self.await_element(
                &format!("[found.closest('tr')].filter((row) => row.textContent.includes({}))", json!(words)),
                false,
            );
            return self.eval("found.closest('tr').innerText").as_str().unwrap().to_owned();
        }
        self.cdp.eval(&self.session, &format!("{reference}.click()"));
        self.cdp.event("Page.lifecycleEvent", |event| {
            event["name"] == "DOMContentLoaded" && event["frameId"] == self.frame
        });
        self.read_again()
    }

    fn submit(&mut self, _: &[Entry], _: &str, _: Need) -> String {
        unreachable!("there is no reference to fill")
    }
}
