//! Finds a browser for the automation lane.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::install::browsers::{Account, KNOWN, Known};
use crate::system::platform::Os;
use crate::system::variables::BROWSER;

pub const NONE_INSTALLED: &str = "no browser was found. Install Chrome, Chromium, Edge or Firefox (not as a Snap or \
                                  Flatpak), or name one in TABLANE_BROWSER";

pub async fn browser(named: Option<&Path>, account: &Account) -> Result<(&'static Known, PathBuf)> {
    let Some(named) = named else {
        // Arc has no mode without its own window.
        let installed = KNOWN
            .iter()
            .filter(|browser| browser.name != "arc")
            .filter_map(|browser| Some((browser, browser.executable(account)?)));
        // macOS takes a second copy of an app for the app itself, so one that the operator does not use comes first.
        let is_theirs = |(browser, _): &(&Known, _)| {
            account.os == Os::Mac && (browser.is_in_use(account) || browser.name == "firefox")
        };
        return installed.min_by_key(is_theirs).context(NONE_INSTALLED);
    };
    let program = which::which(named).with_context(|| {
        format!(
            "{BROWSER} names {}, which is not a program. Point it at an installed Chrome, Chromium, Edge or Firefox",
            named.display()
        )
    })?;
    if let Some(browser) = called(&program.file_name().unwrap_or_default().to_string_lossy()) {
        return Ok((browser, program));
    }
    let asked = tokio::process::Command::new(&program)
        .arg("--version")
        .stdin(std::process::Stdio::null())
        .kill_on_drop(true)
        .output();
    Ok((called(&String::from_utf8_lossy(&asked.await?.stdout)).unwrap_or(&KNOWN[0]), program))
}

fn called(words: &str) -> Option<&'static Known> {
    let words = words.to_lowercase().replace("mozilla", "firefox");
    KNOWN.iter().rfind(|browser| browser.name != "arc" && words.contains(browser.name))
}
