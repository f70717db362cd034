//! Starts Chromium on a debugging pipe, which opens no port. Branded Chrome loads an unpacked extension no other way.

use std::path::Path;

use super::pipe::Pipe;
use anyhow::{Context, Result};
use serde_json::json;
use tablane_shared::ids::Lane;
use tokio::process::Command;
use url::Position;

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
    // A dev server's own certificate is taken on loopback, and nowhere else.
    "--allow-insecure-localhost",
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

pub fn prepare(command: &mut Command, scratch: &Scratch, profile: &Path, settings: &Settings) -> Result<Pipe> {
    scratch.register_host(Family::Chromium, &profile.join("NativeMessagingHosts"))?;
    Family::Chromium.write_extension(Lane::Automation, &scratch.at("extension"))?;
    // Only a browser that would restore its tabs keeps session cookies when its last window closes. It finds none.
    let keeps_session = settings.launch.profile.is_some() || settings.launch.storage_state.is_some();
    let _ = std::fs::remove_dir_all(profile.join("Default/Sessions"));
    let preferences = json!({
        "session": { "restore_on_startup": if keeps_session { 1 } else { 5 } },
        "download": { "default_directory": settings.home.downloads(), "prompt_for_download": false },
        "profile": { "default_content_setting_values": { "automatic_downloads": 1 } },
        "credentials_enable_service": false,
        "certificates": { "ca_certificates": settings.launch.authorities()? },
        "alternate_error_pages": { "enabled": false },
    });
    scratch.write(profile.join("Default/Preferences"), preferences.to_string())?;
    command.args(FLAGS).arg(format!("--user-data-dir={}", profile.display()));
    command.args((!settings.launch.headed).then_some("--headless"));
    // macOS and Windows guard that preference against other programs.
    command.args(keeps_session.then_some("--restore-last-session"));
    let server = |proxy: url::Url| {
        format!("--proxy-server={}://{}", proxy.scheme(), &proxy[Position::BeforeHost..Position::AfterPort])
    };
    command.args(settings.launch.proxy()?.map(server));
    // Chromium's sandbox does not start as root.
    #[cfg(unix)]
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    Pipe::attach_to(command)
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
}
