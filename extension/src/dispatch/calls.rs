//! The one wrapper around every call: pause, cancellation, the effect of a failure, and the reply.

use crate::context::desk::PastCall;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tablane_shared::calls::Mode;
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::json::{to_raw, to_text};
use tablane_shared::secrets::{Secret, Thoroughness, strike, strike_data};
use tablane_shared::wire::{self, AgentId, CallId, FromExtension, Request};
use wasm_bindgen_futures::spawn_local;

use crate::browser::time::{first, now};
use crate::context::call::Call;
use crate::context::{agents, connection, operator, running, secrets};
use crate::tabs;
use crate::tools::{act, ask, emulate, goto, list, read};

const MOST_DEEDS: usize = 3;

pub fn start(agent: AgentId, id: CallId, call: &RawValue) {
    let wire::Call { terms, mut request } = match serde_json::from_str(call.get()) {
        Ok(call) => call,
        Err(error) => {
            let result = Err(ErrorCode::InvalidArguments.because(format!("The call is malformed: {error}")));
            return connection::send(&FromExtension::Reply { agent, id, origin: None, result });
        }
    };
    let stopped = running::begin(agent, id);
    spawn_local(async move {
        let call = Call::new(agents::name_of(agent), terms, request.tab_id().copied());
        let plainly = in_plain_words(&request);
        operator::refresh();
        let stopped = async { stopped.await.ok().map(Err) };
        // A call whose agent is gone gets no reply: the ids may already mean another agent's call.
        let served = first(Box::pin(serve(&call, request)), tabs::keep_drawing(|| call.tab.get()));
        let Some(result) = first(stopped, async { Some(served.await) }).await else { return };
        running::end(agent, id);
        let origin = call.origin();
        let result = result.map_err(|error: ToolError| ToolError {
            steps_done: call.steps_done.get(),
            ..error.with_effect(call.effect())
        });
        let known = secrets::concerning(call.tab.get(), origin.as_deref());
        let result = without_secrets(result, &known);
        let (failure, deeds) = (result.as_ref().err().map(|error| error.code), call.deeds.take());
        connection::send(&FromExtension::Reply { agent, id, origin: origin.clone(), result });
        let earlier = if deeds.len() > MOST_DEEDS { "… " } else { "" };
        let what = Some(deeds[deeds.len().saturating_sub(MOST_DEEDS)..].join(", ")).filter(|deeds| !deeds.is_empty());
        let what =
            what.map_or(plainly.to_owned(), |deeds| format!("{earlier}{}", strike(&deeds, &known, Thoroughness::Page)));
        operator::note_activity(PastCall { at: now(), agent: call.agent, what, origin, tab: call.tab.get(), failure });
    });
}

fn in_plain_words(request: &Request) -> &'static str {
    match request {
        Request::Tabs => "listed the tabs",
        Request::Goto(_) => "opened a page",
        Request::Read(input) if input.spec.mode == Mode::Screenshot => "took a screenshot",
        Request::Page(_) | Request::Map(..) | Request::Read(_) => "read a page",
        Request::Act(_) => "tried to act",
        Request::Emulate(..) => "emulated a device",
        Request::Ask { .. } => "waited for you",
        Request::Taken(_) => "saved a job",
    }
}

async fn serve(call: &Call, request: Request) -> ToolResult<Box<RawValue>> {
    if operator::is_paused() {
        return Err(running::paused());
    }
    Ok(match request {
        Request::Tabs => to_raw(&list::run(call).await?),
        Request::Page(tab_id) => to_raw(&read::page_of(call, tab_id).await?),
        Request::Goto(input) => to_raw(&goto::run(call, input).await?),
        Request::Map(tab_id, options) => to_raw(&read::map(call, tab_id, &options).await?),
        Request::Read(input) => to_raw(&read::run(call, input).await?),
        Request::Act(plan) => to_raw(&Box::pin(act::run(call, plan)).await?),
        Request::Emulate(tab_id, settings) => to_raw(&emulate::run(call, tab_id, settings).await?),
        Request::Ask { tab, plea, within_ms } => to_raw(&ask::run(call, tab, plea, within_ms).await?),
        Request::Taken(tab_id) => to_raw(&tabs::find(tab_id).await?.taken_by(&call.agent)),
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
