//! Starts Chromium on a debugging pipe, which opens no port. Branded Chrome loads an unpacked extension no other way.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use tablane_shared::ids::Lane;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::process::Command;

use super::Settings;
use super::process::Scratch;
use crate::install::bundle::Family;
use crate::system::home;

const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    "--enable-unsafe-extension-debugging",
    "--silent-debugger-extension-api",
    "--no-startup-window",
    "--window-size=1280,860",
    // Nothing that calls home, asks a question or touches the user's keyring.
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-field-trial-config",
    "--disable-client-side-phishing-detection",
    "--metrics-recording-only",
    "--password-store=basic",
    "--use-mock-keychain",
    "--mute-audio",
    // Every tab runs as if it were in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-hang-monitor",
    "--disable-prompt-on-repost",
    concat!(
        "--disable-features=Translate,OptimizationHints,MediaRouter,HttpsUpgrades,AutofillServerCommunication,",
        // Parts of the window that nobody uses, which run as pages of their own.
        "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI,LensOverlay,",
        // Building a new frame for each page, and keeping the old one, is a tenth of a load.
        "BackForwardCache,RenderDocument,ProactivelySwapBrowsingInstance",
    ),
];

pub struct Pipe {
    input: BufReader<Box<dyn AsyncRead + Send + Sync + Unpin>>,
    output: Box<dyn AsyncWrite + Send + Sync + Unpin>,
    last_id: u64,
}

pub fn prepare(command: &mut Command, scratch: &Scratch, settings: &Settings) -> Result<Pipe> {
    scratch.register_host(Family::Chromium, Path::new("profile/NativeMessagingHosts"))?;
    Family::Chromium.write_extension(Lane::Automation, &scratch.at("extension"))?;
    let preferences = json!({
        "download": { "default_directory": settings.home.downloads(), "prompt_for_download": false },
        "profile": { "default_content_setting_values": { "automatic_downloads": 1 } },
        "credentials_enable_service": false,
        "alternate_error_pages": { "enabled": false },
    });
    scratch.write("profile/Default/Preferences", preferences.to_string())?;
    command.args(FLAGS).arg(format!("--user-data-dir={}", scratch.at("profile").display()));
    command.args((!settings.headed).then_some("--headless"));
    attach_pipe(command)
}

#[cfg(unix)]
fn attach_pipe(command: &mut Command) -> Result<Pipe> {
    use command_fds::{CommandFdExt, FdMapping};
    use tokio::net::unix::pipe::pipe;

    // Chromium's sandbox does not start as root.
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let ((output, its_input), (its_output, input)) = (pipe()?, pipe()?);
    command.fd_mappings(vec![
        FdMapping { parent_fd: its_input.into_blocking_fd()?, child_fd: 3 },
        FdMapping { parent_fd: its_output.into_blocking_fd()?, child_fd: 4 },
    ])?;
    Ok(Pipe { input: BufReader::new(Box::new(input)), output: Box::new(output), last_id: 0 })
}

#[cfg(not(unix))]
fn attach_pipe(_: &mut Command) -> Result<Pipe> {
    bail!("on this system the automation lane cannot drive Chromium")
}

impl Pipe {
    pub async fn install(&mut self, scratch: &Scratch, settings: &Settings) -> Result<()> {
        // A browser that cannot make the folder fails the download, which says so.
        let _ = home::private_folder(&settings.home.downloads());
        self.call("Extensions.loadUnpacked", json!({ "path": scratch.at("extension"), "enableInIncognito": true }))
            .await
            .map(drop)
    }

    /// A private context. Its first tab starts a background of its own there.
    pub async fn new_context(&mut self, settings: &Settings) -> Result<String> {
        let created = self.call("Target.createBrowserContext", json!({})).await?;
        let context = created["browserContextId"].as_str().context("the browser named no context")?;
        let downloads =
            json!({ "behavior": "allow", "browserContextId": context, "downloadPath": settings.home.downloads() });
        self.call("Browser.setDownloadBehavior", downloads).await?;
        self.call("Target.createTarget", json!({ "url": "about:blank", "browserContextId": context })).await?;
        Ok(context.to_owned())
    }

    pub async fn dispose_context(&mut self, context: &str) -> Result<()> {
        self.call("Target.disposeBrowserContext", json!({ "browserContextId": context })).await.map(drop)
    }

    async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        self.output
            .write_all(format!("{}\0", json!({ "id": self.last_id, "method": method, "params": params })).as_bytes())
            .await?;
        loop {
            let mut message = Vec::new();
            self.input.read_until(0, &mut message).await?;
            let mut message: Value = serde_json::from_slice(message.strip_suffix(&[0]).context("it closed its pipe")?)?;
            match message.get("error") {
                _ if message["id"] != self.last_id => {}
                Some(error) => bail!("{method} failed: {}", error["message"]),
                None => return Ok(message["result"].take()),
            }
        }
    }
}
