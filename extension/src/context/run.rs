//! Tells one run of the browser from the next, also across a reload of the extension, which clears its session store.

use futures::future::join_all;
use serde_json::{Value, json};
use tablane_shared::grants::BrowserRun;
use wasm_bindgen_futures::spawn_local;

use crate::browser::time::sleep;
use crate::browser::{self, Store};

const MOST_WITNESSES: usize = 12;
const NOTED_EVERY_MS: u32 = 20_000;

/// No document outlasts its browser, and no id is given twice.
async fn open_documents(most: usize) -> Vec<String> {
    let tabs: Vec<Value> = browser::call("tabs.query", json!([{ "discarded": false }])).await.unwrap_or_default();
    let top_of =
        |tab: &Value| browser::call::<Value>("webNavigation.getFrame", json!([{ "tabId": tab["id"], "frameId": 0 }]));
    let frames = join_all(tabs.iter().take(most).map(top_of)).await;
    frames.into_iter().filter_map(|frame| frame.ok()?["documentId"].as_str().map(str::to_owned)).collect()
}

pub async fn current() -> BrowserRun {
    let (profile, known) = futures::join!(Store::Local.get("profile"), Store::Session.get::<String>("run"));
    let profile: String = profile.unwrap_or_else(|| browser::random_id(12));
    let witnessed = async {
        let (run, witnesses): (String, Vec<String>) = Store::Local.get("witnessed").await?;
        open_documents(usize::MAX).await.iter().any(|open| witnesses.contains(open)).then_some(run)
    };
    let run = match known {
        Some(run) => run,
        None => witnessed.await.unwrap_or_else(|| browser::random_id(12)),
    };
    Store::Local.set("profile", json!(profile));
    Store::Session.set("run", json!(run));
    BrowserRun { profile, run }
}

pub fn note_witnesses() {
    if let Some(BrowserRun { run, .. }) = super::connection::browser_run().filter(|_| super::connection::is_live()) {
        spawn_local(async move { Store::Local.set("witnessed", json!([run, open_documents(MOST_WITNESSES).await])) });
    }
}

pub async fn keep_noting_witnesses() {
    loop {
        sleep(NOTED_EVERY_MS).await;
        note_witnesses();
    }
}
