//! The native-messaging connection to the bridge, kept up for as long as the browser runs.

use futures::StreamExt;
use serde_json::json;

use tablane_shared::wire::chunks::Joiner;
use tablane_shared::wire::{
    AgentId, ExtensionHello, FromExtension, ToExtension, is_newer, native_host_name, version_mismatch,
};
use wasm_bindgen_futures::spawn_local;

use super::calls;
use crate::browser::Store;
use crate::browser::time::sleep;
use crate::browser::{self, Incoming, Port};
use crate::context::{agents, connection, grants, host, operator, run, running};
use crate::tabs;
use tablane_shared::ids::Lane;

const RETURNS_WITHIN_MS: u32 = 120_000;
const IDLE_CHECK_MS: u32 = 250;
const FIRST_RETRY_MS: u32 = 100;
const LONGEST_RETRY_MS: u32 = 5000;

pub async fn keep_connected() {
    browser::send("alarms.create", json!(["reconnect", { "periodInMinutes": 0.5 }]));
    let (product, run, ()) = futures::join!(browser::product(), run::current(), operator::restore());
    agents::restore(&run).await;
    spawn_local(run::keep_noting_witnesses());
    let hello = ExtensionHello {
        paused: false,
        version: browser::own_version(),
        browser: product.name,
        browser_version: product.version,
        run,
    };
    let mut retry_ms = FIRST_RETRY_MS;
    loop {
        let reason = serve(&hello).await;
        let was_welcomed = connection::closed();
        running::abandon_all();
        agents::names().iter().for_each(|name| tabs::release_snapshots_of(name));
        agents::all_left();
        grants::set(Ok(Default::default()));
        operator::set_connection(Err(explain(reason.as_deref().unwrap_or_default())));
        retry_ms = if was_welcomed { FIRST_RETRY_MS } else { (retry_ms * 2).min(LONGEST_RETRY_MS) };
        sleep(retry_ms).await;
    }
}

/// Serves one connection, and gives the browser's reason for its end.
async fn serve(hello: &ExtensionHello) -> Option<String> {
    // Only the automation lane's manifest asks for cookies.
    let built_for = if browser::has("cookies") { Lane::Automation } else { Lane::Live };
    let port = match Port::to_native_host(native_host_name(built_for)) {
        Ok(port) => port,
        Err(refusal) => return Some(refusal.0),
    };
    let mut incoming = port.incoming();
    connection::opened(port, hello.run.clone());
    connection::send(&FromExtension::Hello(ExtensionHello { paused: operator::is_paused(), ..hello.clone() }));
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
        ToExtension::Welcome { version, lane, client_id, credentials } => {
            host::set_credentials(credentials);
            connection::welcomed(lane, client_id);
            run::note_witnesses();
            if lane == Lane::Live && is_newer(&version, own_version) {
                spawn_local(reload_once_for(version.clone()));
            }
            let matches = version == own_version;
            operator::set_connection(if matches { Ok(()) } else { Err(version_mismatch(&version, own_version)) });
        }
        ToExtension::Paused(paused) => operator::note_paused(paused),
        ToExtension::Grants(grants) => grants::set(grants),
        ToExtension::Problem(problem) => operator::report(problem),
        ToExtension::Joined { agent, name } => agents::joined(agent, name),
        ToExtension::Left(agent) => {
            running::abandon_those_of(agent);
            spawn_local(release_if_gone(agent, agents::name_of(agent)));
            agents::left(agent);
        }
        ToExtension::Call { agent, id, call } => return calls::start(agent, id, &call),
        ToExtension::Cancel { agent, id } => running::cancel(agent, id),
        ToExtension::Verdict(id, verdict) => host::answered(id, verdict),
    }
    operator::refresh();
}

/// The newer host has written newer files. An extension that was installed from a package comes back as it was.
async fn reload_once_for(version: String) {
    if Store::Local.get::<String>("reloadedFor").await.as_ref() != Some(&version)
        && browser::run("storage.local.set", json!([{ "reloadedFor": version }])).await.is_ok()
    {
        browser::send("runtime.reload", json!([]));
    }
}

/// A command in a shell is an agent that leaves after each call, and the next may go on with its cursor or its changes.
async fn release_if_gone(agent: AgentId, name: String) {
    sleep(RETURNS_WITHIN_MS).await;
    // Another agent's read relies on its look until it has ended.
    while running::is_any() {
        sleep(IDLE_CHECK_MS).await;
    }
    if agents::has_stayed_away(agent, &name) {
        tabs::release_snapshots_of(&name);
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
