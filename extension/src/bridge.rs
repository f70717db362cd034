//! The native-messaging connection to the bridge, kept up for as long as the browser runs.

use std::cell::RefCell;

use futures::StreamExt;
use serde_json::json;
use tablane_shared::chunks::{self, Joiner};
use tablane_shared::grants::BrowserRun;
use tablane_shared::ids::{ClientId, Lane};
use tablane_shared::json::{to_data, to_text};
use tablane_shared::wire::{ExtensionHello, FromExtension, NATIVE_HOST_NAME, ToExtension, version_mismatch};

use crate::browser::{self, Incoming, Port, Store};
use crate::time::sleep;
use crate::{access, agents, call, operator};

const FIRST_RETRY_MS: u32 = 100;
const LONGEST_RETRY_MS: u32 = 5000;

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

pub async fn keep_connected() {
    browser::send("alarms.create", json!(["reconnect", { "periodInMinutes": 0.5 }]));
    let (product, profile, run, (), ()) = futures::join!(
        browser::product(),
        stored_id(Store::Local, "profile"),
        stored_id(Store::Session, "run"),
        agents::restore(),
        operator::restore(),
    );
    let run = BrowserRun { profile, run };
    CONNECTION.with_borrow_mut(|connection| connection.run = Some(run.clone()));
    let hello = ExtensionHello {
        version: browser::own_version(),
        browser: product.name,
        browser_version: product.version,
        run,
    };
    let mut retry_ms = FIRST_RETRY_MS;
    loop {
        let reason = serve(&hello).await;
        let was_welcomed = CONNECTION.with_borrow_mut(|connection| {
            connection.port = None;
            connection.identity.take().is_some()
        });
        call::abandon_all();
        agents::all_left();
        access::set_grants(Ok(Default::default()));
        operator::set_connection(Err(explain(reason.as_deref().unwrap_or_default())));
        retry_ms = if was_welcomed { FIRST_RETRY_MS } else { (retry_ms * 2).min(LONGEST_RETRY_MS) };
        sleep(retry_ms).await;
    }
}

async fn stored_id(store: Store, key: &str) -> String {
    store.get(key).await.unwrap_or_else(|| {
        let id = browser::random_id(12);
        store.set(key, json!(id));
        id
    })
}

/// Serves one connection, and gives the browser's reason for its end.
async fn serve(hello: &ExtensionHello) -> Option<String> {
    let port = match Port::to_native_host(NATIVE_HOST_NAME) {
        Ok(port) => port,
        Err(refusal) => return Some(refusal.0),
    };
    let mut incoming = port.incoming();
    CONNECTION.with_borrow_mut(|connection| connection.port = Some(port));
    send(&FromExtension::Hello(hello.clone()));
    let mut joiner = Joiner::default();
    loop {
        let frame = match incoming.next().await? {
            Incoming::Message(frame) => frame,
            Incoming::Closed(reason) => return reason,
        };
        let message = match browser::from_js(frame).map(|chunk| joiner.push(chunk)) {
            Ok(None) => continue,
            Ok(Some(Ok(text))) => serde_json::from_str(&text).map_err(|error| error.to_string()),
            Ok(Some(Err(too_long))) => Err(too_long.to_string()),
            Err(refusal) => Err(refusal.0),
        };
        match message {
            Ok(message) => handle(message, &hello.version),
            Err(cause) => browser::warn(&format!("A message from the host was dropped: {cause}")),
        }
    }
}

fn handle(message: ToExtension, own_version: &str) {
    match message {
        ToExtension::Welcome { version, lane, client_id } => {
            CONNECTION.with_borrow_mut(|connection| connection.identity = Some((lane, client_id)));
            let matches = version == own_version;
            operator::set_connection(if matches { Ok(()) } else { Err(version_mismatch(&version, own_version)) });
        }
        ToExtension::Grants(grants) => access::set_grants(grants),
        ToExtension::Problem(problem) => operator::report(problem),
        ToExtension::Joined { agent, name } => agents::joined(agent, name),
        ToExtension::Left(agent) => {
            call::abandon_those_of(agent);
            agents::left(agent);
        }
        ToExtension::Call { agent, id, call } => call::start(agent, id, &call),
        ToExtension::Cancel { agent, id } => call::cancel(agent, id),
        ToExtension::FileVerdict { url, allowed } => access::file_verdict(&url, allowed),
    }
}

/// The browser's reason for a closed port, as a fix.
fn explain(reason: &str) -> String {
    let cause = match reason {
        _ if reason.contains("not found") || reason.contains("No such native application") => {
            "The browser cannot find the Tablane host."
        }
        _ if reason.contains("forbidden") => "The Tablane host is registered for another extension id.",
        _ => "The Tablane host stopped.",
    };
    format!("{cause} Run `tablane install` in a terminal; `tablane doctor` tells more.")
}
