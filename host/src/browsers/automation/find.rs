//! Finds a browser for the automation lane.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::install::browsers::KNOWN;
use crate::install::bundle::Family;

use crate::system::variables::BROWSER as VARIABLE;

pub const NONE_INSTALLED: &str = "no browser was found. Install Chrome, Chromium, Edge or Firefox (not as a Snap or \
                                  Flatpak), or name one in TABLANE_BROWSER";

pub async fn browser(named: Option<&Path>) -> Result<(Family, PathBuf)> {
    let Some(named) = named else {
        // The pipe that drives Chromium is passed as Unix file descriptors.
        let mut usable = KNOWN.iter().filter(|browser| cfg!(unix) || browser.family == Family::Firefox);
        return usable.find_map(|browser| Some((browser.family, browser.executable()?))).context(NONE_INSTALLED);
    };
    let program = which::which(named).with_context(|| {
        format!(
            "{VARIABLE} names {}, which is not a program. Point it at an installed Chrome, Chromium, Edge or Firefox",
            named.display()
        )
    })?;
    let mut name = program.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if !["firefox", "chrom", "edge"].iter().any(|known| name.contains(known)) {
        let asked = tokio::process::Command::new(&program)
            .arg("--version")
            .stdin(std::process::Stdio::null())
            .kill_on_drop(true)
            .output();
        name = String::from_utf8_lossy(&asked.await?.stdout).to_lowercase();
    }
    Ok((if name.contains("firefox") || name.contains("mozilla") { Family::Firefox } else { Family::Chromium }, program))
}
