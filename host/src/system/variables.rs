//! The environment that Tablane reads, and what a server tells the bridge of its automation browser.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

/// Set for an automation browser, whose bridge listens in this folder and nowhere that other agents look.
pub const PRIVATE_FOLDER: &str = "TABLANE_PRIVATE_SOCKETS";
pub const BROWSER: &str = "TABLANE_BROWSER";

fn number(name: &str, unit: &str, default: u32) -> Result<u32> {
    let Some(text) = std::env::var(name).ok().filter(|text| !text.trim().is_empty()) else { return Ok(default) };
    Ok(text.trim().parse::<NonZeroU32>().with_context(|| format!("{name} is {text:?}, not a number of {unit}"))?.get())
}

pub fn navigation_ms() -> Result<u32> {
    number("BROWSER_TIMEOUT", "milliseconds", 30_000)
}

/// How long an unused automation browser lasts.
pub fn idle_time() -> Result<Duration> {
    number("TABLANE_IDLE_SECONDS", "seconds", 30 * 60).map(|seconds| Duration::from_secs(seconds.into()))
}

/// This very program, also after its file has been replaced, where the system can name it.
pub fn own_program() -> std::io::Result<PathBuf> {
    let (path, running) = (std::env::current_exe()?, PathBuf::from(format!("/proc/{}/exe", std::process::id())));
    Ok(if !path.exists() && running.exists() { running } else { path })
}
