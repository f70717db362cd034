//! Gives a tab another size, device, place or preference, and asks its page what it measures then.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::emulation::Emulation;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::TabId;
use tablane_shared::probe::Measures;
use tablane_shared::probe::commands::Measure;

use crate::browser;
use crate::context::call::Call;
use crate::context::{agents, connection};
use crate::page::look;
use crate::tabs::debugger::Debugger;
use crate::tabs::{self, Tab, TabInfo};

/// `None` for a tab without a page.
pub async fn run(call: &Call, id: TabId, settings: Emulation) -> ToolResult<Option<Measures>> {
    let tab = &tabs::find(id).await?;
    let (top, sets) = (tab.granted_top(call, Access::Read).await?, settings != Emulation::default());
    if sets {
        agents::require_free(tab.id, &call.agent)?;
        apply(call, tab, settings).await?;
    }
    match look::probe_of(call, tab, &top, Access::Read).await? {
        Ok(probe) => probe.call(Measure {}).await.map(Some),
        Err(_) => Ok(None),
    }
}

pub async fn apply(call: &Call, tab: &Rc<Tab>, settings: Emulation) -> ToolResult<()> {
    agents::require_opener(tab.id, &call.agent, "resize or emulate in")?;
    let unsupported = |why: &str| Err(ErrorCode::Unsupported.because(why));
    let before = tab.state().emulation.clone();
    let wanted = before.clone().merged(settings);
    match (Debugger::attach(tab).await, wanted.size) {
        _ if wanted.place.is_some() && connection::is_live() => {
            return unsupported("A place can be emulated on the automation lane only.");
        }
        (Some(debugger), _) => {
            tab.update(|state| state.debugger.pinned = wanted != Emulation::default());
            set_all(&debugger, &before, &wanted).await?;
        }
        _ if wanted == before => {}
        (None, _) if connection::is_live() => return unsupported("Here a tab cannot be resized or emulated in."),
        (None, Some(size)) if wanted == Emulation { size: Some(size), ..Emulation::default() } => {
            resize_window(tab, size).await?
        }
        (None, _) => return unsupported("Firefox can emulate only a size, such as 390x844. Chromium can do the rest."),
    }
    tab.update(|state| state.emulation = wanted);
    call.sent(true);
    Ok(())
}

async fn set_all(debugger: &Debugger, before: &Emulation, wanted: &Emulation) -> ToolResult<()> {
    // A name is the only setting that can be refused, so the names go first.
    let unknown = |what: &str| ErrorCode::InvalidArguments.because(format!("The browser does not take that {what}."));
    for (what, [old, new], method, field) in [
        ("time zone", [&before.timezone, &wanted.timezone], "Emulation.setTimezoneOverride", "timezoneId"),
        ("locale", [&before.locale, &wanted.locale], "Emulation.setLocaleOverride", "locale"),
    ] {
        let set = |name: &Option<String>| debugger.run(method, json!({ field: name.as_deref().unwrap_or_default() }));
        // A name is checked only where none is set.
        if old != new && (set(&None).await.is_err() || set(new).await.is_err()) {
            let _ = set(old).await;
            return Err(unknown(what));
        }
    }
    if wanted.place.is_some() {
        browser::run("contentSettings.location.set", json!([{ "primaryPattern": "<all_urls>", "setting": "allow", "scope": browser::is_isolated().then_some("incognito_session_only") }])).await?;
    }
    if wanted.offline.is_some() {
        debugger.run("Network.enable", json!({})).await?;
    }
    for ((_, old), (method, new)) in commands(before).into_iter().zip(commands(wanted)) {
        if old != new {
            debugger.run(method, new).await?;
        }
    }
    Ok(())
}

fn commands(settings: &Emulation) -> [(&'static str, Value); 6] {
    let (is_phone, (width, height)) = (settings.phone == Some(true), settings.size.unwrap_or_default());
    let own_agent = browser::user_agent();
    let version = own_agent.split("Chrome/").nth(1).and_then(|rest| rest.split(' ').next()).unwrap_or_default();
    let agent = match (is_phone, &settings.locale) {
        (true, _) => format!(
            "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version} Mobile Safari/537.36"
        ),
        (false, Some(_)) => own_agent.clone(),
        (false, None) => String::new(),
    };
    let scheme = settings.dark.map_or("", |dark| if dark { "dark" } else { "light" });
    let place = |(latitude, longitude)| json!({ "latitude": latitude, "longitude": longitude, "accuracy": 10 });
    let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": if is_phone { 3 } else { 0 }, "mobile": is_phone });
    let network = json!({ "offline": settings.offline == Some(true), "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
    [
        if settings.size.is_some() {
            ("Emulation.setDeviceMetricsOverride", metrics)
        } else {
            ("Emulation.clearDeviceMetricsOverride", json!({}))
        },
        ("Emulation.setTouchEmulationEnabled", json!({ "enabled": is_phone })),
        (
            "Emulation.setUserAgentOverride",
            json!({ "userAgent": agent, "acceptLanguage": settings.locale.as_deref().unwrap_or_default() }),
        ),
        ("Emulation.setEmulatedMedia", json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] })),
        settings.place.map_or(("Emulation.clearGeolocationOverride", json!({})), |at| {
            ("Emulation.setGeolocationOverride", place(at))
        }),
        ("Network.emulateNetworkConditions", network),
    ]
}

async fn resize_window(tab: &Tab, (width, height): (u32, u32)) -> ToolResult<()> {
    #[derive(Deserialize)]
    struct Window {
        width: i32,
        height: i32,
    }

    // A popup window has no toolbars to set a least width, and holds no other tab.
    if !TabInfo::all(json!({ "windowType": "popup" })).await?.iter().any(|info| info.id == tab.id) {
        browser::run("windows.create", json!([{ "tabId": tab.id, "type": "popup" }])).await?;
    }
    let inner = TabInfo::of(tab.id).await?;
    let outer: Window = browser::call("windows.get", json!([inner.window_id])).await?;
    let with_frame = |wanted: u32, outer: i32, inner: Option<i32>| wanted as i32 + outer - inner.unwrap_or(outer);
    let size = json!({ "width": with_frame(width, outer.width, inner.width), "height": with_frame(height, outer.height, inner.height) });
    Ok(browser::run("windows.update", json!([inner.window_id, size])).await?)
}
