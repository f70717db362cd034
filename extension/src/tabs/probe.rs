//! The background's end of each probe: putting one into a frame, and calling it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use futures::StreamExt;
use futures::channel::oneshot;
use serde_json::{Value, json};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::probe::Pushed;
use tablane_shared::probe::commands::Command;
use tablane_shared::reader::FrameFacts;
use tablane_shared::text::markers::escape_line;
use url::{Position, Url};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;

use crate::browser::time::{Deadline, first};
use crate::browser::{self, Incoming, Port, Refusal};
use crate::context::connection;
use crate::tabs::{self, DocumentKey, Tab};

/// How long a page may take over one command.
pub const ANSWER_MS: u32 = 10_000;
/// A frame that takes longer is done without, so that it cannot hold up its page.
pub const FRAME_ANSWER_MS: u32 = 2000;
/// On the automation lane the browser puts the probe in by itself, unless the background has restarted since.
const OWN_ARRIVAL_MS: u32 = 500;
const REINJECT_AFTER_MS: u32 = 250;

/// The probe sends only what has changed since this one.
#[derive(Clone)]
pub struct HeldReport {
    pub serial: u32,
    pub facts: FrameFacts,
}

pub struct Probe {
    port: Port,
    tab: Rc<Tab>,
    /// The frame's origin by the browser's word, or `null`.
    pub origin: Option<String>,
    /// While the probe collects the rows that it skipped, a late answer is no sign of a stuck page.
    pub busy_until: Cell<Option<Deadline>>,
    /// What it has collected while its page loaded, until a look builds on that.
    pub draft: RefCell<Option<HeldReport>>,
    last_id: Cell<u32>,
    /// `None` once the port has closed.
    waiting: RefCell<Option<HashMap<u32, oneshot::Sender<JsValue>>>>,
}

pub fn accept(port: Port) {
    let Ok(sender) = port.sender() else { return port.disconnect() };
    let (Some(tab), Some(key)) = (sender.tab, sender.document_id.map(DocumentKey)) else { return port.disconnect() };
    let mut incoming = port.incoming();
    let tab = tabs::entry(tab.id);
    let waiting = RefCell::new(Some(HashMap::new()));
    let probe = Rc::new(Probe {
        port,
        tab: tab.clone(),
        origin: sender.origin,
        busy_until: Cell::default(),
        draft: RefCell::default(),
        last_id: Cell::new(0),
        waiting,
    });
    tab.update(|state| state.probes.insert(key.clone(), probe.clone()));
    spawn_local(async move {
        while let Some(Incoming::Message(message)) = incoming.next().await {
            if let Some(id) = browser::field(&message, "id").as_f64() {
                let waiter = probe.waiting.borrow_mut().as_mut().and_then(|waiting| waiting.remove(&(id as u32)));
                waiter.map(|waiter| waiter.send(message));
                continue;
            }
            let site = probe.origin.as_deref().unwrap_or(&sender.url);
            match browser::from_js(message) {
                Ok(Pushed::Draft(serial, packed)) => {
                    probe
                        .draft
                        .replace(FrameFacts::decode(&packed, None).ok().map(|facts| HeldReport { serial, facts }));
                }
                Ok(Pushed::Excerpt(excerpt)) => tab.take_excerpt(&key, site, excerpt),
                Ok(Pushed::Person(input)) => tab.update(|state| state.person.note(&key, input)),
                Ok(Pushed::Dialog(dialog)) => tab.dialog_answered(dialog, site),
                Err(refusal) => browser::warn(&refusal.0),
            }
        }
        probe.waiting.take();
        tab.update(|state| state.probes.retain(|_, other| !Rc::ptr_eq(other, &probe)));
    });
}

/// Has page.js run before the first script of the page that an agent is about to open on the live lane.
pub async fn prepare_for(url: &Url) -> Option<Registration> {
    if !connection::is_live() || !url.has_host() {
        return None;
    }
    // There is no way to name a tab, so the pattern is as narrow as can be. Firefox takes no port in it.
    let pattern = format!("{}://{}{}", url.scheme(), url.host_str()?, &url[Position::BeforePath..Position::AfterQuery]);
    let registration = Registration(browser::random_id(12));
    let script = json!({
        "id": registration.0, "js": ["page.js"], "matches": [pattern], "world": "MAIN", "runAt": "document_start",
        "persistAcrossSessions": false,
    });
    // Firefox waits for every page's process, also one that is stuck.
    let registered = browser::run("scripting.registerContentScripts", json!([[script]]));
    Deadline::after(REINJECT_AFTER_MS).race(registered).await.transpose().ok().map(|_| registration)
}

pub struct Registration(String);

impl Drop for Registration {
    fn drop(&mut self) {
        browser::send("scripting.unregisterContentScripts", json!([{ "ids": [self.0] }]));
    }
}

/// Starts the scripts in a frame whose grant has been checked.
pub fn inject(tab: &Tab, key: &DocumentKey) -> impl Future<Output = Result<(), Refusal>> + use<> {
    let script = |file: &str, world: &str| {
        let target = json!({ "tabId": tab.id, "documentIds": [key] });
        let injection = json!({ "target": target, "files": [file], "world": world, "injectImmediately": true });
        browser::run("scripting.executeScript", json!([injection]))
    };
    // Without page.js there is no console log, but everything else works.
    drop(script("page.js", "MAIN"));
    script("probe.js", "ISOLATED")
}

impl Probe {
    /// The probe of a frame whose grant has been checked.
    pub async fn of(tab: &Tab, key: &DocumentKey, deadline: Deadline) -> ToolResult<Rc<Self>> {
        let connected = tab.until(|state| state.probes.get(key).cloned().map(Ok));
        let top = tab.state().top.as_ref().map(|top| top.key.clone());
        let left =
            tab.until(|state| (state.top.as_ref().map(|top| &top.key) != top.as_ref()).then(|| Err(page_left())));
        let injected = async {
            if !connection::is_live() && top.as_ref() == Some(key) {
                crate::browser::time::sleep(OWN_ARRIVAL_MS).await;
            }
            // Chromium can lose a script that is sent just as a page commits. Sending it twice does no harm.
            let mut patience = REINJECT_AFTER_MS;
            loop {
                let again = Deadline::after(patience);
                again.race(inject(tab, key)).await.transpose().map_err(|refusal| ToolError {
                    message: "The page cannot be entered: it may have crashed, or be closed to extensions. Reload it with BrowserGoto.".to_owned(),
                    ..refusal.into()
                })?;
                crate::browser::time::sleep(again.left_ms()).await;
                patience = patience.saturating_mul(2);
            }
        };
        let probe = tab.unless_blocked(first(connected, first(left, injected)));
        deadline.race(probe).await.unwrap_or_else(|| Err(no_answer()))
    }

    pub async fn call<C: Command>(&self, command: C) -> ToolResult<C::Reply> {
        self.call_by(Deadline::after(ANSWER_MS), command).await
    }

    pub async fn run(&self, command: impl Command) -> ToolResult<()> {
        self.call(command).await.map(drop)
    }

    pub async fn call_by<C: Command>(&self, deadline: Deadline, command: C) -> ToolResult<C::Reply> {
        Ok(browser::from_js(self.exchange(deadline, C::NAME, json!(command)).await?)?)
    }

    /// A command whose answer nobody waits for. Commands run in the order they are sent.
    pub fn send<C: Command>(&self, command: C) {
        self.port.post(&json!({ "id": 0, "name": C::NAME, "argument": command }));
    }

    async fn exchange(&self, deadline: Deadline, name: &str, argument: Value) -> ToolResult<JsValue> {
        let id = self.last_id.get() + 1;
        self.last_id.set(id);
        let answered = async {
            let (waiter, answer) = oneshot::channel();
            if let Some(waiting) = self.waiting.borrow_mut().as_mut() {
                waiting.retain(|_, other| !other.is_canceled());
                if self.port.post(&json!({ "id": id, "name": name, "argument": argument })) {
                    waiting.insert(id, waiter);
                } else {
                    drop(waiter);
                }
            } else {
                drop(waiter);
            }
            answer.await.map_err(|_| page_left())
        };
        let deadline = self.busy_until.get().filter(|busy| *busy > deadline).unwrap_or(deadline);
        let answer = deadline.race(self.tab.unless_blocked(answered)).await.ok_or_else(no_answer)??;
        match browser::field(&answer, "thrown").as_string() {
            Some(thrown) => Err(ErrorCode::BrowserError
                .because(format!("The page broke the step {name}. Read the tab to see where it stands."))
                .with_page(escape_line(&thrown))),
            None => Ok(browser::field(&answer, "result")),
        }
    }
}

pub fn page_left() -> ToolError {
    ErrorCode::StaleDocument.because("The page was left, reloaded or lost during the call. Read the tab again.")
}

fn no_answer() -> ToolError {
    ErrorCode::Timeout.because(
        "The page does not answer: a script may be stuck, or a dialog may wait for the operator. Try again later, \
         or go to a URL in this tab.",
    )
}
