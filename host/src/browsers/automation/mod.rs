//! The automation lane: a throw-away browser that runs the same extension, started on first use.

mod chromium;
pub mod find;
mod firefox;
mod launch;
mod pipe;
mod process;
mod profile;
mod running;
mod startup_cache;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::ids::TabId;

pub use self::launch::Launch;
use self::running::Running;
use super::link::Link;
use super::name::Name;
use crate::bridge::brief::Brief;
use crate::store::files::Folders;
use crate::system::home::Home;
use crate::system::locks::Locked;

/// Far above the small ids of Firefox's tabs, and short to write.
const FIRST_TAB_ID: i64 = 100_001;
const STARTS_WITHIN: Duration = Duration::from_secs(60);
const MOST_ISOLATED: usize = 20;
const SAVES_EVERY: Duration = Duration::from_secs(1);
const ENDS_WITHIN: Duration = Duration::from_secs(5);

pub struct Settings {
    pub home: Home,
    pub agent: Name,
    pub launch: Launch,
    /// The browser that `TABLANE_BROWSER` names.
    pub program: Option<PathBuf>,
}

pub struct Automation {
    pub settings: Settings,
    brief: Mutex<Brief>,
    last_used: Mutex<Instant>,
    /// Held while a browser or a context starts, so that the next new socket is known to be its.
    running: tokio::sync::Mutex<Option<Running>>,
    /// The main one first, then those of isolated tabs with their contexts.
    links: Mutex<Vec<(Arc<Link>, Option<String>)>>,
    tabs: Mutex<Tabs>,
}

/// Ids are our own, so that they are short, and never mean another tab after a restart.
#[derive(Default)]
struct Tabs {
    given_out: i64,
    open: HashMap<TabId, (Weak<Link>, TabId)>,
}

impl Automation {
    pub fn new(settings: Settings) -> Result<Arc<Self>> {
        // A slip in an option is told now, and not when the browser is first wanted.
        settings.launch.authorities()?;
        settings.launch.storage_state.as_deref().map(profile::StorageState::read).transpose()?;
        let brief = Mutex::new(Brief { credentials: settings.launch.credentials()?, ..Brief::default() });
        let (running, links, tabs) = Default::default();
        let automation =
            Arc::new(Self { settings, brief, last_used: Mutex::new(Instant::now()), running, links, tabs });
        if automation.settings.launch.profile.is_some() {
            tokio::spawn(keep_saving(Arc::downgrade(&automation)));
        }
        Ok(automation)
    }

    pub async fn admit_files(&self, files: Folders) -> Result<()> {
        if std::mem::replace(&mut self.brief.locked().files, files.clone()) == files {
            return Ok(());
        }
        self.running.lock().await.iter().try_for_each(|running| running.brief(&self.brief.locked()))
    }

    pub fn has_started(&self) -> bool {
        !self.links.locked().is_empty()
    }

    /// A browser that is starting is in use.
    pub fn unused_for(&self) -> Duration {
        self.running.try_lock().map_or(Duration::ZERO, |_| self.last_used.locked().elapsed())
    }

    /// A profile is saved first.
    pub async fn end(&self) {
        let mut running = self.running.lock().await;
        self.links.locked().clear();
        if let Some(mut browser) = running.take() {
            let _ = tokio::time::timeout(ENDS_WITHIN, browser.close()).await;
        }
    }

    /// Starts the browser if it does not run, or no longer does.
    pub async fn main_link(&self) -> ToolResult<Arc<Link>> {
        *self.last_used.locked() = Instant::now();
        let main = || self.links.locked().first().map(|(link, _)| link.clone()).filter(|link| link.is_open());
        if let Some(link) = main() {
            return Ok(link);
        }
        let mut running = self.running.lock().await;
        if let Some(link) = main() {
            return Ok(link);
        }
        *running = None;
        let brief = self.brief.locked().clone();
        let (browser, link) =
            in_time("The automation browser did not start", Running::start(&self.settings, &brief)).await?;
        (*running, *self.last_used.locked()) = (Some(browser), Instant::now());
        *self.links.locked() = vec![(link.clone(), None)];
        Ok(link)
    }

    /// Where to open a tab with cookies and storage of its own.
    pub async fn isolated_link(&self) -> ToolResult<Arc<Link>> {
        let main = self.main_link().await?;
        let mut running = self.running.lock().await;
        // Firefox has containers within the one extension.
        let Some(browser @ Running { pipe: Some(_), .. }) = running.as_mut() else { return Ok(main) };
        if self.links().len() > MOST_ISOLATED {
            return Err(ErrorCode::TooLarge
                .because(format!("At most {MOST_ISOLATED} isolated tabs can be open. Close one first.")));
        }
        let starting = async {
            let context = browser.pipe.as_mut().context("Chromium has a pipe")?.new_context(&self.settings).await?;
            Ok((browser.next_link(self.settings.agent.get()).await?, Some(context)))
        };
        let isolated = in_time("The isolated tab did not start", starting).await?;
        self.links.locked().push(isolated.clone());
        Ok(isolated.0)
    }

    pub async fn end_isolation(&self, link: &Arc<Link>) {
        let is_it = |(other, context): &mut (Arc<Link>, Option<String>)| Arc::ptr_eq(other, link) && context.is_some();
        let context = self.links.locked().extract_if(.., is_it).next().and_then(|(_, context)| context);
        if let (Some(context), Some(Running { pipe: Some(pipe), .. })) = (context, self.running.lock().await.as_mut()) {
            let _ = in_time("The context did not end", pipe.dispose_context(&context)).await;
        }
    }

    pub async fn note_closed(&self, tab: TabId) {
        let last_of_its_link = {
            let open = &mut self.tabs.locked().open;
            open.remove(&tab).map(|(link, _)| link).filter(|link| !open.values().any(|(other, _)| other.ptr_eq(link)))
        };
        if let Some(link) = last_of_its_link.and_then(|link| link.upgrade()) {
            self.end_isolation(&link).await;
        }
    }

    pub fn links(&self) -> Vec<Arc<Link>> {
        self.links.locked().iter().map(|(link, _)| link.clone()).filter(|link| link.is_open()).collect()
    }

    pub fn has_given_out(&self, tab: TabId) -> bool {
        (FIRST_TAB_ID..FIRST_TAB_ID + self.tabs.locked().given_out).contains(&tab.0)
    }

    /// The tab's link, and the browser's own id for it.
    pub fn tab(&self, tab: TabId) -> ToolResult<(Arc<Link>, TabId)> {
        *self.last_used.locked() = Instant::now();
        let message = match self.tabs.locked().open.get(&tab) {
            Some((link, own_id)) => match link.upgrade().filter(|link| link.is_open()) {
                Some(link) => return Ok((link, *own_id)),
                None => {
                    "The automation browser ended, and its tabs with it. BrowserGoto without a tabId starts another."
                }
            },
            None => {
                "The automation lane has no such tab. BrowserGoto without a tabId opens one; a live tab needs lane live."
            }
        };
        Err(ErrorCode::TabNotFound.because(message))
    }

    pub fn public_id(&self, link: &Arc<Link>, own_id: TabId, taken: &HashSet<TabId>) -> TabId {
        let (mut tabs, link) = (self.tabs.locked(), Arc::downgrade(link));
        if let Some((id, _)) =
            tabs.open.iter().find(|(_, (other, other_id))| *other_id == own_id && other.ptr_eq(&link))
        {
            return *id;
        }
        let mut id = TabId(FIRST_TAB_ID + tabs.given_out);
        while taken.contains(&id) {
            id.0 += 1;
        }
        tabs.given_out = id.0 - FIRST_TAB_ID + 1;
        tabs.open.insert(id, (link, own_id));
        id
    }
}

async fn in_time<T>(failure: &str, work: impl Future<Output = Result<T>>) -> ToolResult<T> {
    let outcome = tokio::time::timeout(STARTS_WITHIN, work).await.context("it took too long").flatten();
    outcome.map_err(|error| ErrorCode::NoBrowser.because(format!("{failure}: {error:#}")))
}

/// So that a kill loses no sign-in.
async fn keep_saving(automation: Weak<Automation>) {
    loop {
        tokio::time::sleep(SAVES_EVERY).await;
        let Some(automation) = automation.upgrade() else { return };
        if let Some(running) = automation.running.lock().await.as_mut() {
            let _ = tokio::time::timeout(ENDS_WITHIN, running.save()).await;
        }
    }
}
