//! Puts one agent's server together from its options: its browsers and its tools.

#[cfg(test)]
mod manual;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};
use tablane_shared::wire::Terms;

use crate::browsers::automation::{self, Automation, Launch};
use crate::browsers::live::Live;
use crate::browsers::name::Name;
use crate::browsers::{Browsers, Known};
use crate::store::files::Folders;
use crate::store::saving::Saving;
use crate::system::home::Home;
use crate::system::variables;
use crate::tools::{Catalog, Offer, Registry, Server, ToolsetMemory};
use crate::{compositions, toolsets};

const LONGEST_NAME: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum Toolset {
    Core,
    Navigation,
    Pagemap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
enum LaneName {
    Live,
    Automation,
}

#[derive(Args, Clone, Debug, Serialize, Deserialize)]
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
    /// The agent's name in the popup and the log; under the same name it has its live tabs back [default: its client's]
    #[arg(long)]
    pub name: Option<String>,
    /// Offer the eval action on the automation lane
    #[arg(long)]
    allow_eval: bool,
    #[command(flatten)]
    pub browser: BrowserOptions,
}

#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
pub struct BrowserOptions {
    /// A folder whose files may be uploaded, opened in the automation browser, or saved to
    #[arg(long, value_name = "DIR")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub launch: Launch,
}

/// What a server takes from the process that asks for it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Surroundings {
    pub folder: PathBuf,
    pub program: Option<PathBuf>,
    navigation_ms: u32,
}

impl Surroundings {
    pub fn current() -> Result<Self> {
        let named = std::env::var_os(variables::BROWSER).filter(|name| !name.is_empty());
        let program = named.map(|name| which::which(&name).unwrap_or(name.into()));
        Ok(Self {
            folder: std::env::current_dir().unwrap_or_default(),
            program,
            navigation_ms: variables::navigation_ms()?,
        })
    }
}

/// What an agent keeps from one server to the next, as in a shell.
#[derive(Clone)]
pub struct Lasting {
    pub automation: Arc<Automation>,
    known: Arc<Known>,
    toolset_memory: ToolsetMemory,
}

impl Lasting {
    pub fn new(home: &Home, options: &Options, surroundings: &Surroundings) -> Result<Self> {
        let (launch, program) = (options.browser.launch.clone(), surroundings.program.clone());
        let automation =
            Automation::new(automation::Settings { home: home.clone(), agent: options.agent()?, launch, program })?;
        Ok(Self { automation, known: Arc::default(), toolset_memory: Arc::default() })
    }
}

impl Options {
    pub fn automation_only(name: &str, browser: BrowserOptions) -> Self {
        let (tools, lanes, name) = (vec![Toolset::Core], vec![LaneName::Automation], Some(name.to_owned()));
        Self { tools, lanes, compositions: Vec::new(), no_defer: false, name, allow_eval: false, browser }
    }

    fn agent(&self) -> Result<Name> {
        let Some(agent) = &self.name else { return Ok(Name::default()) };
        ensure!(
            (1..=LONGEST_NAME).contains(&agent.chars().count()) && !agent.contains(char::is_control),
            "--name takes 1 to {LONGEST_NAME} printable characters"
        );
        Ok(Name::given(agent))
    }
}

/// `prints_data` tells whether results go out as JSON, and not only as text.
pub async fn server(home: Home, options: Options, prints_data: bool) -> Result<Arc<Server>> {
    let surroundings = Surroundings::current()?;
    server_with(Lasting::new(&home, &options, &surroundings)?, home, options, surroundings, prints_data).await
}

pub async fn server_with(
    lasting: Lasting,
    home: Home,
    options: Options,
    surroundings: Surroundings,
    prints_data: bool,
) -> Result<Arc<Server>> {
    let (agent, Surroundings { folder: working, navigation_ms, .. }) =
        (lasting.automation.settings.agent.clone(), surroundings);
    let mut folders = vec![home.compositions()];
    for folder in options.compositions.iter().map(|folder| working.join(folder)) {
        ensure!(folder.is_dir(), "--compositions {}: there is no such folder", folder.display());
        folders.push(folder);
    }
    let (sources, watched) = (folders.clone(), folders.clone());
    let load = move || {
        let (mut tools, has_core) =
            (built_in_tools(&options.tools, options.allow_eval), options.tools.contains(&Toolset::Core));
        let (loaded, faults) = compositions::load_all(&tools, has_core, &sources);
        tools.faults = faults.iter().map(|fault| format!("a composition was left out: {fault}")).collect();
        tools.faults.iter().for_each(|fault| tracing::warn!("{fault}"));
        compositions::register(&mut tools, loaded, !options.no_defer);
        tools
    };
    let tools = Catalog::new(load, move || compositions::fingerprint(&watched));

    let upload_folders =
        Folders::named(&options.browser.files.iter().map(|folder| working.join(folder)).collect::<Vec<_>>())?;
    let saving = Saving { folders: upload_folders.with_working_folder(&working), working, ledger: home.ledger() };
    lasting.automation.admit_files(saving.folders.clone()).await?;
    let live = options.lanes.contains(&LaneName::Live).then(|| Live::new(home, agent.clone()));
    let automation = options.lanes.contains(&LaneName::Automation).then_some(lasting.automation);
    let browsers = Browsers::new(
        live,
        automation,
        lasting.known,
        Terms { navigation_ms, wants_nodes: prints_data, hands_over: false },
    );
    Ok(Arc::new(Server {
        name: agent,
        browsers,
        tools,
        composition_folders: folders,
        said: Default::default(),
        upload_folders,
        allows_eval: options.allow_eval,
        saving,
        toolset_memory: lasting.toolset_memory,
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
