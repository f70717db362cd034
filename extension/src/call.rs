//! The one wrapper around every call: pause, cancellation, the effect of a failure, and the reply.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use futures::channel::oneshot;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tablane_shared::error::{Effect, ErrorCode, ToolError, ToolResult};
use tablane_shared::ids::TabId;
use tablane_shared::json::{to_raw, to_text};
use tablane_shared::secrets::{Secret, Thoroughness, strike_data};
use tablane_shared::urls;
use tablane_shared::wire::{self, AgentId, CallId, FromExtension, Request, Terms};
use wasm_bindgen_futures::spawn_local;

use crate::time::first;
use crate::{act, agents, bridge, goto, operator, read, secrets, tabs};

/// One agent's call, while it runs.
pub struct Call {
    pub agent: String,
    pub navigation_ms: u32,
    pub wants_nodes: bool,
    pub tab: Cell<Option<TabId>>,
    /// The site that the call was about, for the audit log.
    origin: RefCell<Option<String>>,
    sending: Cell<bool>,
    acted: Cell<bool>,
}

impl Call {
    pub fn note_site(&self, url: &str) {
        self.origin.replace(Some(urls::origin_only(url)));
    }

    /// From here until [`Self::sent`], a failure cannot say whether the page was acted on.
    pub fn sending(&self) {
        self.sending.set(true);
    }

    pub fn sent(&self, took_effect: bool) {
        self.sending.set(false);
        self.acted.set(self.acted.get() || took_effect);
    }

    fn effect(&self) -> Effect {
        match (self.sending.get(), self.acted.get()) {
            (true, _) => Effect::Unknown,
            (false, true) => Effect::Done,
            (false, false) => Effect::None,
        }
    }
}

thread_local! {
    /// Stops each running call with the error that is sent.
    static RUNNING: RefCell<HashMap<(AgentId, CallId), oneshot::Sender<ToolError>>> = RefCell::default();
}

pub fn start(agent: AgentId, id: CallId, call: &RawValue) {
    let wire::Call { terms: Terms { navigation_ms, wants_nodes }, mut request } = match serde_json::from_str(call.get())
    {
        Ok(call) => call,
        Err(error) => {
            let result = Err(ErrorCode::InvalidArguments.because(format!("The call is malformed: {error}")));
            return bridge::send(&FromExtension::Reply { agent, id, origin: None, result });
        }
    };
    let (stop, stopped) = oneshot::channel();
    RUNNING.with_borrow_mut(|running| running.insert((agent, id), stop));
    spawn_local(async move {
        let (origin, sending, acted) = Default::default();
        let tab = Cell::new(request.tab_id().copied());
        let call = Call { agent: agents::name_of(agent), navigation_ms, wants_nodes, tab, origin, sending, acted };
        let label = request.label();
        let stopped = async { stopped.await.ok().map(Err) };
        // A call whose agent is gone gets no reply: the ids may already mean another agent's call.
        let Some(result) = first(stopped, async { Some(serve(&call, request).await) }).await else { return };
        RUNNING.with_borrow_mut(|running| running.remove(&(agent, id)));
        let origin = call.origin.take();
        let result = result.map_err(|error: ToolError| error.with_effect(call.effect()));
        let result = without_secrets(result, &secrets::concerning(call.tab.get(), origin.as_deref()));
        let outcome = result.as_ref().err().map(|error| error.code);
        bridge::send(&FromExtension::Reply { agent, id, origin: origin.clone(), result });
        operator::note_activity(call.agent, label, origin, outcome);
    });
}

async fn serve(call: &Call, request: Request) -> ToolResult<Box<RawValue>> {
    if operator::is_paused() {
        return Err(paused());
    }
    Ok(match request {
        Request::Tabs => to_raw(&tabs::list(call).await?),
        Request::Page(tab_id) => to_raw(&read::page_of(call, tab_id).await?),
        Request::Goto(input) => to_raw(&goto::run(call, input).await?),
        Request::Map(tab_id, options) => to_raw(&read::map(call, tab_id, &options).await?),
        Request::Read(input) => to_raw(&read::run(call, input).await?),
        Request::Interact(input, uploads) => to_raw(&act::run(call, input, uploads).await?),
    })
}

/// The one way out of the browser for a page's words.
fn without_secrets(result: ToolResult<Box<RawValue>>, known: &[Secret]) -> ToolResult<Box<RawValue>> {
    fn struck<T: DeserializeOwned>(json: &str, known: &[Secret]) -> T {
        let mut data = serde_json::from_str(json).expect("it was just written");
        strike_data(&mut data, known, Thoroughness::Page);
        serde_json::from_str(&to_text(&data)).expect("only its strings have changed")
    }
    match result {
        _ if known.is_empty() => result,
        Ok(data) => Ok(struck(data.get(), known)),
        Err(error) => Err(struck(&to_text(&error), known)),
    }
}

fn paused() -> ToolError {
    ErrorCode::Paused.because("The operator has paused Tablane in this browser. Stop, and ask them before going on.")
}

pub fn cancel(agent: AgentId, id: CallId) {
    if let Some(stop) = RUNNING.with_borrow_mut(|running| running.remove(&(agent, id))) {
        let _ = stop.send(ErrorCode::Cancelled.because("The call was cancelled."));
    }
}

pub fn stop_all_for_pause() {
    for (_, stop) in RUNNING.take() {
        let _ = stop.send(paused());
    }
}

pub fn abandon_those_of(agent: AgentId) {
    RUNNING.with_borrow_mut(|running| running.retain(|(owner, _), _| *owner != agent));
}

pub fn abandon_all() {
    RUNNING.take();
}
