//! One run of the automation browser, from its start to its end.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use super::pipe::Pipe;
use super::process::{Process, Scratch};
use super::profile::{Profile, StorageState};
use super::{Settings, chromium, find, firefox};
use crate::bridge::brief::Brief;
use crate::browsers::link::Link;
use crate::install::browsers::Account;
use crate::install::bundle::Family;
use crate::install::{Changes, Registration};
use crate::system::platform::Os;
use crate::system::{socket, variables};
use tablane_shared::ids::Lane;

const STARTS_WITHIN: Duration = Duration::from_secs(25);
const CONNECTS_WITHIN: Duration = Duration::from_secs(12);

/// Fields are dropped in order: the browser ends before its profile goes.
pub struct Running {
    pub pipe: Option<Pipe>,
    process: Process,
    scratch: Scratch,
    profile: Option<Profile>,
    sockets_seen: HashSet<PathBuf>,
}

impl Running {
    pub async fn start(settings: &Settings, brief: &Brief) -> Result<(Self, Arc<Link>)> {
        let account = Account::current()?;
        let (browser, program) = find::browser(settings.program.as_deref(), &account).await?;
        let take = |name: &String| Profile::take(&settings.home, name, settings.agent.get());
        let profile = settings.launch.profile.as_ref().map(take).transpose()?;
        let scratch = Scratch::new()?;
        Brief { program: program.clone(), ..brief.clone() }.write(&scratch.sockets())?;
        let mut command = scratch.command(&program, settings)?;
        let folder = profile.as_ref().map_or(scratch.at("profile"), Profile::browser_folder);
        // On Linux, Firefox is given a home folder of its own to look for hosts in.
        let has_own_home = (account.os, browser.family) == (Os::Linux, Family::Firefox);
        let account = Account { home: if has_own_home { scratch.at("") } else { account.home }, ..account };
        let registration = Registration::of(browser, &account, Some(&folder), Lane::Automation, &settings.home);
        registration.make(&Changes { dry_run: false }, &variables::own_program()?, Lane::Automation)?;
        let mut pipe = match browser.family {
            Family::Chromium => Some(chromium::prepare(&mut command, &scratch, &folder, settings)?),
            Family::Firefox => firefox::prepare(&mut command, &scratch, settings).map(|()| None)?,
        };
        let mut process =
            Process::spawn(command, &scratch).with_context(|| format!("cannot run {}", program.display()))?;
        let installing = async {
            let Some(pipe) = &mut pipe else { return firefox::install(&scratch).await };
            if let Some(profile) = &profile {
                profile.restore_cookies(pipe).await?;
            }
            if let Some(file) = &settings.launch.storage_state {
                StorageState::read(file)?.apply(pipe).await?;
            }
            pipe.install(&scratch, settings).await
        };
        process.unless_it_exits(STARTS_WITHIN, installing).await.with_context(|| scratch.last_words(&program))?;
        let mut running = Self { pipe, process, scratch, profile, sockets_seen: HashSet::new() };
        let link =
            running.next_link(settings.agent.get()).await.with_context(|| running.scratch.last_words(&program))?;
        Ok((running, link))
    }

    /// Waits for the bridge that the extension starts.
    pub async fn next_link(&mut self, agent: &str) -> Result<Arc<Link>> {
        let connecting = async {
            loop {
                for path in socket::all_in(&self.scratch.sockets()) {
                    if self.sockets_seen.insert(path.clone())
                        && let Some(link) = Link::connect(&path, agent).await?
                    {
                        return Ok(link);
                    }
                }
                tokio::time::sleep(Duration::from_millis(3)).await;
            }
        };
        let advice = "the extension was loaded, but started no host; a policy or a sandbox may forbid native messaging";
        self.process.unless_it_exits(CONNECTS_WITHIN, connecting).await.context(advice)
    }

    pub fn brief(&self, brief: &Brief) -> Result<()> {
        let folder = self.scratch.sockets();
        Brief { program: Brief::read(Some(&folder)).program, ..brief.clone() }.write(&folder)
    }

    pub async fn save(&mut self) -> Result<()> {
        let Self { profile: Some(profile), pipe: Some(pipe), .. } = self else { return Ok(()) };
        profile.save_cookies(pipe).await
    }

    /// Lets the browser write what it has not yet, if that is to be kept.
    pub async fn close(&mut self) -> Result<()> {
        self.save().await?;
        let Self { profile: Some(_), pipe: Some(pipe), process, .. } = self else { return Ok(()) };
        let closing = async {
            let _ = pipe.call("Browser.close", json!({})).await;
            std::future::pending().await
        };
        process.unless_it_exits(CONNECTS_WITHIN, closing).await
    }
}
