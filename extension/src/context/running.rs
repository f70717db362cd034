//! The calls that are running, and the ways to stop them.

use std::cell::RefCell;
use std::collections::HashMap;

use futures::channel::oneshot;
use tablane_shared::error::{ErrorCode, ToolError};
use tablane_shared::wire::{AgentId, CallId};

thread_local! {
    /// Stops each running call with the error that is sent.
    static RUNNING: RefCell<HashMap<(AgentId, CallId), oneshot::Sender<ToolError>>> = RefCell::default();
}

pub fn paused() -> ToolError {
    ErrorCode::Paused.because("The operator has paused Tablane. Stop, and ask them before going on.")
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

pub fn is_any() -> bool {
    RUNNING.with_borrow(|running| !running.is_empty())
}

pub fn abandon_all() {
    RUNNING.take();
}

/// Gives the error that stops the call, or nothing if it is abandoned.
pub fn begin(agent: AgentId, id: CallId) -> oneshot::Receiver<ToolError> {
    let (stop, stopped) = oneshot::channel();
    RUNNING.with_borrow_mut(|running| running.insert((agent, id), stop));
    stopped
}

pub fn end(agent: AgentId, id: CallId) {
    RUNNING.with_borrow_mut(|running| running.remove(&(agent, id)));
}
