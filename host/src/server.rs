//! One agent's server: its settings, its browsers and its tools.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use tablane_shared::wire::Terms;

use crate::browsers::Browsers;
use crate::browsers::automation::{self, Automation};
use crate::browsers::live::Live;
use crate::files::Folders;
use crate::home::Home;
use crate::tools::Registry;
use crate::{compositions, toolsets};

const DEFAULT_NAVIGATION_MS: u32 = 30_000;
const LONGEST_NAME: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Toolset {
    Core,
    Navigation,
    Pagemap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum LaneName {
    Live,
    Automation,
}

#[derive(Args, Clone, Debug)]
pub struct Options {
    /// The toolsets to offer
    #[arg(long, value_delimiter = ',', default_value = "core", ignore_case = true)]
    pub tools: Vec<Toolset>,
    /// The browsers that the agent may use: your own, and a throw-away one
    #[arg(long, value_delimiter = ',', default_value = "live,automation", ignore_case = true)]
    lanes: Vec<LaneName>,
    /// A further folder of compositions
    #[arg(long, value_name = "DIR")]
    compositions: Vec<PathBuf>,
    /// List every composition from the start
    #[arg(long)]
    no_defer: bool,
    /// The agent's name in the popup and the log; under the same name it has its live tabs back [default: agent-PID]
    #[arg(long)]
    pub name: Option<String>,
    /// Offer the eval action on the automation lane
    #[arg(long)]
    allow_eval: bool,
    #[command(flatten)]
    browser: BrowserOptions,
}

#[derive(Args, Clone, Debug, Default)]
pub struct BrowserOptions {
    /// A folder whose files may be uploaded, or opened in the automation browser
    #[arg(long, value_name = "DIR")]
    files: Vec<PathBuf>,
    /// Show the automation browser's window
    #[arg(long)]
    headed: bool,
}

impl Options {
    pub fn automation_only(name: &str, browser: BrowserOptions) -> Self {
        let (tools, lanes, name) = (vec![Toolset::Core], vec![LaneName::Automation], Some(name.to_owned()));
        Self { tools, lanes, compositions: Vec::new(), no_defer: false, name, allow_eval: false, browser }
    }
}

pub struct Server {
    pub browsers: Browsers,
    pub tools: Registry,
    pub upload_folders: Folders,
    pub allows_eval: bool,
    pub toolsets: toolsets::State,
}

impl Server {
    /// `prints_data` tells whether results go out as JSON, and not only as text.
    pub fn new(home: Home, options: Options, prints_data: bool) -> Result<Arc<Self>> {
        let agent = options.name.unwrap_or_else(|| format!("agent-{}", std::process::id()));
        ensure!(
            (1..=LONGEST_NAME).contains(&agent.chars().count()) && !agent.contains(char::is_control),
            "--name takes 1 to {LONGEST_NAME} printable characters"
        );
        let mut tools = Registry::built_in(&options.tools, options.allow_eval);
        let mut folders = Vec::from_iter(Some(home.compositions()).filter(|folder| folder.exists()));
        for folder in options.compositions {
            ensure!(folder.is_dir(), "--compositions {}: there is no such folder", folder.display());
            folders.push(folder);
        }
        let (loaded, faults) = compositions::load_all(&tools, options.tools.contains(&Toolset::Core), &folders);
        faults.iter().for_each(|fault| tracing::warn!("a composition was left out: {fault}"));
        let wants_nodes = prints_data || loaded.iter().any(|composition| composition.points_through("nodes"));
        tools.add_compositions(loaded, !options.no_defer);

        let upload_folders = Folders::named(&options.browser.files)?;
        let live = options.lanes.contains(&LaneName::Live).then(|| Live::new(home.clone(), agent.clone()));
        let settings = automation::Settings {
            home,
            agent,
            headed: options.browser.headed,
            files: upload_folders.with_working_folder(),
        };
        let automation = options.lanes.contains(&LaneName::Automation).then(|| Automation::new(settings));
        let browsers = Browsers::new(live, automation, Terms { navigation_ms: navigation_ms()?, wants_nodes });
        Ok(Arc::new(Self {
            browsers,
            tools,
            upload_folders,
            allows_eval: options.allow_eval,
            toolsets: Default::default(),
        }))
    }
}

fn navigation_ms() -> Result<u32> {
    let Some(text) = std::env::var("BROWSER_TIMEOUT").ok().filter(|text| !text.trim().is_empty()) else {
        return Ok(DEFAULT_NAVIGATION_MS);
    };
    let parsed = text.trim().parse::<std::num::NonZeroU32>();
    Ok(parsed.with_context(|| format!("BROWSER_TIMEOUT is {text:?}, not a number of milliseconds"))?.get())
}

/// Resolves on Ctrl-C or SIGTERM, so that sockets and profiles are removed on the way out.
pub async fn told_to_stop() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! { _ = terminate.recv() => {}, _ = tokio::signal::ctrl_c() => {} };
    }
    let _ = tokio::signal::ctrl_c().await;
}

pub trait Locked<T> {
    /// No lock here guards a change of several steps, so a panic under one leaves nothing half done.
    fn locked(&self) -> MutexGuard<'_, T>;
}

impl<T> Locked<T> for Mutex<T> {
    fn locked(&self) -> MutexGuard<'_, T> {
        self.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
