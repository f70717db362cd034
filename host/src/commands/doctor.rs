//! `doctor`: tries each link from the browser's registration to a page, and names the broken one with its fix.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tablane_shared::calls::{GotoInput, TabsResult};
use tablane_shared::grants::BrowserRun;
use tablane_shared::urls;
use tablane_shared::wire::{ExtensionHello, FromExtension, Request, Terms, ToExtension, version_mismatch};

use crate::bridge::native;
use crate::browsers::automation::find::NONE_INSTALLED;
use crate::browsers::live::Live;
use crate::browsers::name::Name;
use crate::install::{self, Registration, Selection, checks};
use crate::setup::{self, BrowserOptions, Options};
use crate::store::{grants_file, pause};
use crate::system::home::{self, Home};
use crate::system::output::say;
use crate::system::variables;
use crate::{VERSION, compositions};

const AGENT: &str = "doctor";
const HOST_ANSWERS_WITHIN: Duration = Duration::from_secs(20);

struct Findings {
    is_sound: bool,
}

impl Findings {
    fn line(&mut self, link: &str, outcome: Result<String, impl std::fmt::Display>) -> Result<()> {
        self.is_sound &= outcome.is_ok();
        Ok(match outcome {
            Ok(detail) => say!("ok    {link}: {detail}"),
            Err(fault) => say!("FAIL  {link}: {fault:#}"),
        }?)
    }
}

pub async fn run(home: &Home, selection: &Selection) -> Result<bool> {
    let mut findings = Findings { is_sound: true };
    findings
        .line("runtime folder", home::private_folder(&home.sockets()).map(|()| home.sockets().display().to_string()))?;
    findings.line("grants", grants_file::load(home).map(|grants| format!("{} listed", grants.0.len())))?;
    for fault in compositions::load_all(&setup::built_in_tools(&[], true), false, &[home.compositions()]).1 {
        findings.line("compositions", Err(fault))?;
    }
    let registrations = if selection.is_empty() { install::registered(home) } else { selection.registrations(home)? };
    let mut can_connect = false;
    if registrations.is_empty() {
        findings.line("host", Err(checks::NOT_INSTALLED))?;
    }
    for registration in &registrations {
        let outcome = check_host(home, registration).await;
        can_connect |= outcome.is_ok();
        findings.line(&format!("host for {}", registration.browser), outcome)?;
    }

    let connected = Live::new(home.clone(), Name::given(AGENT)).connected().await;
    if can_connect && connected.links.is_empty() && connected.problems.is_empty() {
        findings.line("live browser", Err(checks::NOT_RUNNING))?;
    }
    connected.problems.iter().try_for_each(|problem| findings.line("live browser", Err(&problem.message)))?;
    if pause::is_set(home) {
        return findings
            .line("pause", Err("Tablane is paused. Press Resume in its popup, or run `tablane resume`."))
            .map(|()| false);
    }
    for link in &connected.links {
        let terms = Terms { navigation_ms: 0, wants_nodes: false, hands_over: false };
        let (client, listing) =
            (&link.browser.client, link.call::<TabsResult>(Request::Tabs, terms, &Default::default()).await);
        let describe = |listing: TabsResult| {
            format!(
                "{} {} answers; agents may see {} of its tabs, and not the other {}",
                client.browser,
                client.version,
                listing.tabs.len(),
                listing.withheld
            )
        };
        findings.line(
            "live browser",
            listing.map(describe).map_err(|error| {
                format!("it is connected, but does not answer ({}). Reload the extension.", error.code)
            }),
        )?;
    }

    let server = setup::server(home.clone(), Options::automation_only(AGENT, BrowserOptions::default()), false).await?;
    match server.browsers.goto(GotoInput { url: Some(urls::BLANK.to_owned()), ..GotoInput::default() }).await {
        // The live lane works without it.
        Err(error) if error.message.contains(NONE_INSTALLED) => say!("note  automation browser: {NONE_INSTALLED}")?,
        opened => findings.line(
            "automation browser",
            opened.map(|_| "started, and opened a tab".to_owned()).map_err(|error| error.message),
        )?,
    }
    say!(
        "\n{}",
        if findings.is_sound { "All is well." } else { "Mend the first line that says FAIL, and run this again." }
    )?;
    Ok(findings.is_sound)
}

async fn check_host(home: &Home, registration: &Registration) -> Result<String> {
    let program = checks::program_of(registration).map_err(anyhow::Error::msg)?;
    checks::extension_files(home, registration.family).map_err(anyhow::Error::msg)?;
    let answer =
        tokio::time::timeout(HOST_ANSWERS_WITHIN, host_version(&program)).await.context("it does not answer").flatten();
    let version = answer.with_context(|| {
        format!("{} does not start the host; was tablane moved? Run `tablane install`", program.display())
    })?;
    ensure!(version == VERSION, version_mismatch(VERSION, &version));
    Ok(format!("{} starts it, and it answers", registration.manifest.display()))
}

/// Plays the browser's part, on a private socket so that no agent takes this for a browser.
async fn host_version(program: &Path) -> Result<String> {
    let sockets = tempfile::tempdir()?;
    let mut command = tokio::process::Command::new(program);
    command.arg("chrome-extension://doctor/").env(variables::PRIVATE_FOLDER, sockets.path()).kill_on_drop(true);
    let mut host = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (mut input, mut output) = host.stdin.take().zip(host.stdout.take()).context("the host has pipes")?;
    let run = BrowserRun { profile: AGENT.to_owned(), run: AGENT.to_owned() };
    let hello = ExtensionHello {
        version: VERSION.to_owned(),
        browser: AGENT.to_owned(),
        browser_version: VERSION.to_owned(),
        paused: false,
        run,
    };
    native::send(&mut input, &FromExtension::Hello(hello)).await?;
    let Some(Ok(ToExtension::Welcome { version, .. })) = native::receive(&mut output).await else {
        bail!("it ended without a welcome")
    };
    drop(input);
    host.wait().await?;
    Ok(version)
}
