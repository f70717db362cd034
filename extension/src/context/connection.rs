//! The connection to the bridge, and the lane that it says this browser is on.

use std::cell::RefCell;

use tablane_shared::grants::BrowserRun;
use tablane_shared::ids::{ClientId, Lane};
use tablane_shared::json::{to_data, to_text};
use tablane_shared::wire::{FromExtension, chunks};

use crate::browser::Port;

#[derive(Default)]
struct Connection {
    port: Option<Port>,
    identity: Option<(Lane, ClientId)>,
    run: Option<BrowserRun>,
}

thread_local! {
    static CONNECTION: RefCell<Connection> = RefCell::default();
}

/// Until a bridge says otherwise this is someone's own browser.
pub fn lane() -> Lane {
    CONNECTION.with_borrow(|connection| connection.identity.map_or(Lane::Live, |(lane, _)| lane))
}

pub fn is_live() -> bool {
    lane() == Lane::Live
}

pub fn client_id() -> Option<ClientId> {
    CONNECTION.with_borrow(|connection| connection.identity.map(|(_, id)| id)).filter(|_| is_live())
}

pub fn browser_run() -> Option<BrowserRun> {
    CONNECTION.with_borrow(|connection| connection.run.clone())
}

pub fn send(message: &FromExtension) {
    if let Some(port) = CONNECTION.with_borrow(|connection| connection.port.clone()) {
        for chunk in chunks::split(&to_text(message)) {
            port.post(&to_data(&chunk));
        }
    }
}

pub fn opened(port: Port, run: BrowserRun) {
    CONNECTION.set(Connection { port: Some(port), identity: None, run: Some(run) });
}

pub fn welcomed(lane: Lane, id: ClientId) {
    CONNECTION.with_borrow_mut(|connection| connection.identity = Some((lane, id)));
}

/// Says whether the bridge had answered.
pub fn closed() -> bool {
    CONNECTION.with_borrow_mut(|connection| {
        connection.port = None;
        connection.identity.take().is_some()
    })
}
