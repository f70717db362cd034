//! `login`: shows a profile's browser for a person to sign in, or fills the profile from a storage-state file.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use tablane_shared::calls::GotoInput;
use tablane_shared::urls;
use tokio::io::AsyncReadExt;

use crate::browsers::automation::Launch;
use crate::setup::{self, BrowserOptions, Options};
use crate::system::home::Home;
use crate::system::output::say;
use crate::system::signals::told_to_stop;

const LOOKS_EVERY: Duration = Duration::from_millis(500);

#[derive(Args)]
#[command(mut_arg("profile", |profile| profile.required(true)))]
pub struct LoginOptions {
    /// The page to sign in on. Without it, --storage-state is only imported
    #[arg(required_unless_present = "storage_state")]
    url: Option<String>,
    #[command(flatten)]
    launch: Launch,
}

pub async fn run(home: Home, LoginOptions { url, launch }: LoginOptions) -> Result<bool> {
    let name = launch.profile.clone().unwrap_or_default();
    let browser = BrowserOptions { launch: Launch { headed: url.is_some(), ..launch }, files: Vec::new() };
    let has_display = !cfg!(target_os = "linux")
        || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some());
    ensure!(
        has_display || url.is_none(),
        "there is no display to show a browser on. Import a --storage-state file instead"
    );
    let browsers =
        setup::server(home, Options::automation_only("tablane login", browser), false).await?.browsers.clone();
    let opened =
        browsers.goto(GotoInput { url: url.clone().or(Some(urls::BLANK.to_owned())), ..GotoInput::default() }).await;
    if opened.is_ok() && url.is_some() {
        say!("Sign in, then close the window or press Enter here.")?;
        let is_entered = async {
            if tokio::io::stdin().read_u8().await.is_err() && !std::io::stdin().is_terminal() {
                std::future::pending().await
            }
        };
        let is_closed = async {
            while browsers.has_automation_page().await {
                tokio::time::sleep(LOOKS_EVERY).await;
            }
        };
        tokio::select! { () = is_entered => {}, () = is_closed => {}, () = told_to_stop() => {} }
    }
    browsers.end_automation().await;
    opened.map_err(|error| anyhow::Error::msg(error.message))?;
    say!("The profile is saved. Use it with --profile {name}.")?;
    Ok(true)
}
