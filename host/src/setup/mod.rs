//! Puts one agent's server together from its options: its browsers and its tools.

#[cfg(test)]
mod manual;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use tablane_shared::wire::Terms;

use crate::browsers::Browsers;
use crate::browsers::automation::{self, Automation};
use crate::browsers::live::Live;
use crate::store::files::Folders;
use crate::system::home::Home;
use crate::tools::{Catalog, Offer, Registry, Server};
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

/// `prints_data` tells whether results go out as JSON, and not only as text.
pub fn server(home: Home, options: Options, prints_data: bool) -> Result<Arc<Server>> {
    let agent = options.name.unwrap_or_else(|| format!("agent-{}", std::process::id()));
    ensure!(
        (1..=LONGEST_NAME).contains(&agent.chars().count()) && !agent.contains(char::is_control),
        "--name takes 1 to {LONGEST_NAME} printable characters"
    );
    let mut folders = vec![home.compositions()];
    for folder in options.compositions {
        ensure!(folder.is_dir(), "--compositions {}: there is no such folder", folder.display());
        folders.push(folder);
    }
    let (sources, watched) = (folders.clone(), folders.clone());
    let load = move || {
        let (mut tools, has_core) =
            (built_in_tools(&options.tools, options.allow_eval), options.tools.contains(&Toolset::Core));
        let (loaded, faults) = compositions::load_all(&tools, has_core, &sources);
        faults.iter().for_each(|fault| tracing::warn!("a composition was left out: {fault}"));
        compositions::register(&mut tools, loaded, !options.no_defer);
        tools
    };
    let tools = Catalog::new(load, move || compositions::fingerprint(&watched));

    let upload_folders = Folders::named(&options.browser.files)?;
    let live = options.lanes.contains(&LaneName::Live).then(|| Live::new(home.clone(), agent.clone()));
    let settings = automation::Settings {
        home,
        agent,
        headed: options.browser.headed,
        files: upload_folders.with_working_folder(),
    };
    let automation = options.lanes.contains(&LaneName::Automation).then(|| Automation::new(settings));
    let browsers = Browsers::new(live, automation, Terms { navigation_ms: navigation_ms()?, wants_nodes: prints_data });
    Ok(Arc::new(Server {
        browsers,
        tools,
        composition_folders: folders,
        said: Default::default(),
        upload_folders,
        allows_eval: options.allow_eval,
        toolset_memory: Default::default(),
    }))
}

pub fn built_in_tools(enabled: &[Toolset], allow_eval: bool) -> Registry {
    let mut registry = Registry::default();
    for (toolset, tools) in [
        (Toolset::Core, crate::tools::core::tools(allow_eval)),
        (Toolset::Navigation, toolsets::navigation::tools()),
        (Toolset::Pagemap, toolsets::pagemap::tools()),
    ] {
        let offer = if enabled.contains(&toolset) { Offer::Listed } else { Offer::Off };
        registry.add(tools.into_iter().map(|tool| tool.offered(offer)));
    }
    registry
}

fn navigation_ms() -> Result<u32> {
    let Some(text) = std::env::var("BROWSER_TIMEOUT").ok().filter(|text| !text.trim().is_empty()) else {
        return Ok(DEFAULT_NAVIGATION_MS);
    };
    let parsed = text.trim().parse::<std::num::NonZeroU32>();
    Ok(parsed.with_context(|| format!("BROWSER_TIMEOUT is {text:?}, not a number of milliseconds"))?.get())
}
