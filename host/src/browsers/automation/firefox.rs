//! Starts Firefox and loads the extension as a temporary add-on, which every edition allows unsigned.
//!
//! That takes Marionette, whose loopback port is closed again as soon as the add-on is in.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tablane_shared::ids::Lane;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::Command;

use super::process::Scratch;
use super::{Settings, startup_cache};
use crate::install::bundle::Family;
use crate::system::home;
use crate::system::platform::Os;

/// The host name of the add-on's own pages, which Firefox would otherwise draw at random.
const ADD_ON_HOST: &str = "7ab1a9e0-0000-4000-8000-000000000001";

pub fn prepare(command: &mut Command, scratch: &Scratch, settings: &Settings) -> Result<()> {
    let launch = &settings.launch;
    ensure!(
        launch.profile.is_none() && launch.storage_state.is_none() && launch.ca_cert.is_empty(),
        "--profile, --storage-state and --ca-cert need Chrome, Chromium or Edge as the automation browser"
    );
    let _ = home::private_folder(&settings.home.downloads());
    let add_on = &Family::Firefox.host_manifest(&scratch.at(""), Lane::Automation)["allowed_extensions"][0];
    // Marionette turns off updates, telemetry and first-run pages by itself.
    let mut preferences = json!({
        "pdfjs.disabled": false,
        "marionette.port": 0,
        "browser.tabs.closeWindowWithLastTab": false,
        // Start-up work for pages that nobody opens.
        "browser.newtabpage.enabled": false,
        "browser.newtab.preload": false,
        "browser.startup.homepage.abouthome_cache.enabled": false,
        "extensions.formautofill.available": "off",
        "browser.download.folderList": 2,
        "browser.download.dir": settings.home.downloads(),
        "browser.download.open_pdf_attachments_inline": false,
        "browser.download.alwaysOpenPanel": false,
        "browser.fixup.alternate.enabled": false,
        "devtools.jsonview.enabled": false,
        "dom.security.https_first": false,
        // Every tab runs as if it were in front.
        "dom.min_background_timeout_value": 4,
        "dom.timeout.enable_budget_timer_throttling": false,
        "layout.throttled_frame_rate": 60,
        // Lets the add-on, and no page, open `file:` URLs. The bridge decides which.
        "extensions.webextensions.uuids": json!({ add_on.as_str().unwrap_or_default(): ADD_ON_HOST }).to_string(),
        "extensions.webextensions.fileSchemeAccess.requireOptIn": false,
        "capability.policy.policynames": "tablane",
        "capability.policy.tablane.sites": format!("moz-extension://{ADD_ON_HOST}"),
        "capability.policy.tablane.checkloaduri.enabled": "allAccess",
    });
    if let Some(proxy) = launch.proxy()? {
        ensure!(proxy.scheme() != "https", "Firefox takes an http or a socks5 --proxy");
        preferences["network.proxy.type"] = json!(1);
        for kind in if proxy.scheme() == "http" { &["http", "ssl"][..] } else { &["socks"] } {
            preferences[format!("network.proxy.{kind}")] = json!(proxy.host_str());
            preferences[format!("network.proxy.{kind}_port")] = json!(proxy.port_or_known_default().unwrap_or(1080));
        }
    }
    let line = |(name, value): (&String, &Value)| format!("user_pref({}, {value});\n", json!(name));
    scratch.write("profile/user.js", preferences.as_object().into_iter().flatten().map(line).collect::<String>())?;
    startup_cache::share(settings.home.firefox_cache(), scratch.at("profile"));
    // The cache may be a newer build's.
    command.env("MOZ_ALLOW_DOWNGRADE", "1");
    if Os::CURRENT == Os::Linux {
        if std::env::var_os("XAUTHORITY").is_none() {
            command.envs(home::user_folders().map(|user| ("XAUTHORITY", user.home_dir().join(".Xauthority"))));
        }
        command.env("HOME", scratch.at(""));
    }
    // Otherwise the program that is started only starts another.
    command.args((Os::CURRENT == Os::Windows).then_some("--wait-for-browser"));
    command.env("MOZ_HEADLESS_WIDTH", "1280").env("MOZ_HEADLESS_HEIGHT", "810");
    command
        .args((!launch.headed).then_some("--headless"))
        .args(["--marionette", "--no-remote", "--profile"])
        .arg(scratch.at("profile"));
    Ok(())
}

pub async fn install(scratch: &Scratch) -> Result<()> {
    let package = scratch.write("tablane.xpi", Family::Firefox.zipped(Lane::Automation)?)?;
    let port: u16 = loop {
        match std::fs::read_to_string(scratch.at("profile/MarionetteActivePort"))
            .ok()
            .and_then(|port| port.trim().parse().ok())
        {
            Some(port) => break port,
            None => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    };
    let mut connection = BufReader::new(TcpStream::connect(("127.0.0.1", port)).await?);
    receive(&mut connection).await?;
    for (command, parameters) in [
        ("WebDriver:NewSession", json!({})),
        ("Marionette:AcceptConnections", json!({ "value": false })),
        ("Addon:Install", json!({ "path": package, "temporary": true })),
        ("WebDriver:DeleteSession", json!({})),
    ] {
        let message = json!([0, 0, command, parameters]).to_string();
        connection.write_all(format!("{}:{message}", message.len()).as_bytes()).await?;
        let reply = receive(&mut connection).await?;
        ensure!(reply[2].is_null(), "{command} failed: {}", reply[2]["message"]);
    }
    Ok(())
}

/// A message is JSON behind its length and a colon.
async fn receive(connection: &mut BufReader<TcpStream>) -> Result<Value> {
    let mut length = Vec::new();
    connection.read_until(b':', &mut length).await?;
    let length = str::from_utf8(&length)?.strip_suffix(':').context("it closed its connection")?.parse()?;
    let mut message = Vec::new();
    connection.take(length).read_to_end(&mut message).await?;
    Ok(serde_json::from_slice(&message)?)
}
