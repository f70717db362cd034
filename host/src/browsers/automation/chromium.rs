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
#[cfg(unix)]
use crate::system::platform::Os;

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
        // A killed Chrome on macOS would leave a clone of its whole bundle behind.
        "--disable-features=MacAppCodeSignClone,Translate,OptimizationHints,MediaRouter,HttpsUpgrades,AutofillServerCommunication,",
        // Parts of the window that nobody uses, which run as pages of their own.
        "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI,LensOverlay,",
        // Building a new frame for each page, and keeping the old one, is a tenth of a load.
        "BackForwardCache,RenderDocument,ProactivelySwapBrowsingInstance",
    ),
];

pub fn prepare(command: &mut Command, scratch: &Scratch, profile: &Path, settings: &Settings) -> Result<Pipe> {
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
    #[cfg(unix)]
    {
        let shared_bytes =
            rustix::fs::statvfs("/dev/shm").map_or(0, |room| room.f_blocks.saturating_mul(room.f_frsize));
        command.args(flags_for(Os::CURRENT, rustix::process::geteuid().is_root(), shared_bytes));
    }
    Pipe::attach_to(command)
}

/// Chromium's sandbox does not start as root, and its tabs crash in a container's 64 MiB of shared memory.
#[cfg(unix)]
fn flags_for(os: Os, is_root: bool, shared_bytes: u64) -> Vec<&'static str> {
    let flags = [(is_root, "--no-sandbox"), (shared_bytes < 512 << 20, "--disable-dev-shm-usage")];
    flags.into_iter().filter(|(is_needed, _)| *is_needed && os == Os::Linux).map(|(_, flag)| flag).collect()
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
        let product = self.call("Browser.getVersion", json!({})).await?["product"].take();
        let major = product.as_str().and_then(|product| product.split(['/', '.']).nth(1)?.parse::<u32>().ok());
        anyhow::ensure!(
            major.is_none_or(|major| major >= 146),
            "isolated tabs need Chrome 146 or later, and this is {product}"
        );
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

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_linux_needs_flags_and_only_as_root_or_in_a_container() {
        assert_eq!(flags_for(Os::Linux, false, 8 << 30), [""; 0]);
        assert_eq!(flags_for(Os::Linux, true, 64 << 20), ["--no-sandbox", "--disable-dev-shm-usage"]);
        assert_eq!(flags_for(Os::Mac, true, 0), [""; 0]);
    }
}
