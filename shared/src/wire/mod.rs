//! The messages between an agent, the bridge and the extension.
//!
//! The bridge passes calls and results on as raw JSON, so a large read is parsed once, by its agent.

pub mod chunks;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::calls::{Client, GotoInput, Plan, Plea, ReadInput};
use crate::emulation::Emulation;
use crate::error::ToolResult;
use crate::grants::{BrowserRun, GrantEdit, Grants};
use crate::ids::{ClientId, Lane, TabId};
use crate::pagemap::MapOptions;
use crate::pdf::Pdf;

/// Each lane has a host of its own, as some browsers look for all of them in one place.
pub fn native_host_name(lane: Lane) -> &'static str {
    if lane == Lane::Live { "tablane" } else { "tablane.automation" }
}

pub fn is_newer(version: &str, than: &str) -> bool {
    let numbers = |version: &str| version.split('.').map(|part| part.trim().parse().unwrap_or(0)).collect::<Vec<u32>>();
    numbers(version) > numbers(than)
}

/// One agent's connection to one bridge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AgentId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallId(pub u32);

#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    pub terms: Terms,
    pub request: Request,
}

/// What holds for all calls of one agent.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Terms {
    /// How long a navigation may take, in milliseconds.
    pub navigation_ms: u32,
    /// Whether anything will look at a scene's `nodes`. A model gets only the text.
    pub wants_nodes: bool,
    /// The script hands its tab over, so a site that the tab is sent on to is not asked for.
    pub hands_over: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    Tabs,
    /// A tab's `PageInfo` alone, without a look into it.
    Page(TabId),
    Goto(GotoInput),
    Read(ReadInput),
    Map(TabId, MapOptions),
    Act(Plan),
    Emulate(TabId, Emulation),
    Ask {
        tab: Option<TabId>,
        plea: Plea,
        within_ms: u32,
    },
    /// The steps that the agent has taken in a tab since it last opened a URL there.
    Taken(TabId),
}

impl Request {
    pub fn tab_id(&mut self) -> Option<&mut TabId> {
        match self {
            Self::Tabs => None,
            Self::Page(tab_id) | Self::Taken(tab_id) | Self::Map(tab_id, _) | Self::Emulate(tab_id, _) => Some(tab_id),
            Self::Goto(GotoInput { tab_id, .. }) | Self::Ask { tab: tab_id, .. } => tab_id.as_mut(),
            Self::Read(input) => Some(&mut input.tab_id),
            Self::Act(plan) => Some(&mut plan.tab_id),
        }
    }

    pub fn max_tokens(&mut self) -> Option<&mut usize> {
        match self {
            Self::Goto(GotoInput { after, .. }) | Self::Act(Plan { after, .. }) => after.max_tokens.as_mut(),
            Self::Read(input) => input.spec.max_tokens.as_mut(),
            _ => None,
        }
    }

    /// Whether the request can change a page.
    pub fn acts(&self) -> bool {
        matches!(self, Self::Goto(_) | Self::Act(_))
    }

    /// What the operator is told was done. It holds nothing that the agent typed.
    pub fn label(&self) -> String {
        match self {
            Self::Tabs | Self::Page(_) => "BrowserTabs".to_owned(),
            Self::Goto(_) => "BrowserGoto".to_owned(),
            Self::Map(..) => "BrowserRead map".to_owned(),
            Self::Read(input) => format!("BrowserRead {}", input.spec.mode),
            Self::Taken(_) => "keeper_save".to_owned(),
            Self::Ask { .. } => "BrowserRun ask".to_owned(),
            Self::Emulate(..) => "BrowserRun emulate".to_owned(),
            Self::Act(plan) => {
                let mut verbs: Vec<_> = plan.steps.iter().map(|step| step.act.verb()).collect();
                verbs.dedup();
                format!("{} {}", if plan.is_script() { "BrowserRun" } else { "BrowserInteract" }, verbs.join(","))
            }
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromAgent {
    Hello { version: String, name: String },
    Call { id: CallId, label: String, call: Box<RawValue> },
    Cancel(CallId),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToAgent {
    Welcome(ToolResult<Browser>),
    Reply { id: CallId, result: ToolResult<Box<RawValue>> },
}

/// The browser behind a bridge.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Browser {
    pub client: Client,
    pub run: BrowserRun,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromExtension {
    Hello(ExtensionHello),
    Reply {
        agent: AgentId,
        id: CallId,
        origin: Option<String>,
        result: ToolResult<Box<RawValue>>,
    },
    EditGrants(GrantEdit),
    Ask(u32, Question),
    Pause(bool),
    /// The system has handed the automation browser a URL that was meant for the operator's.
    Stray(String),
}

/// What only the host can tell the extension.
#[derive(Debug, Serialize, Deserialize)]
pub enum Question {
    /// Whether a `file:` URL may be read.
    File(String),
    /// The text of a PDF, given as base64.
    Pdf(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Verdict {
    File(bool),
    /// Or why there is none.
    Pdf(Result<Pdf, String>),
}

/// A name and password that the operator has given for an origin or for the proxy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Credentials {
    pub origin: String,
    pub is_for_proxy: bool,
    pub username: String,
    pub password: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExtensionHello {
    pub version: String,
    pub browser: String,
    pub browser_version: String,
    #[serde(default)]
    pub paused: bool,
    pub run: BrowserRun,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToExtension {
    Welcome {
        version: String,
        lane: Lane,
        client_id: ClientId,
        credentials: Vec<Credentials>,
    },
    /// The grants, or why they cannot be read, which denies everything.
    Grants(Result<Grants, String>),
    /// Something that the operator should know, such as a grant that could not be saved.
    Problem(String),
    Joined {
        agent: AgentId,
        name: String,
    },
    Left(AgentId),
    Call {
        agent: AgentId,
        id: CallId,
        call: Box<RawValue>,
    },
    Cancel {
        agent: AgentId,
        id: CallId,
    },
    Verdict(u32, Verdict),
    /// The pause has been set or lifted, here or anywhere else.
    Paused(bool),
}

/// Why two parts of different versions cannot work together, and the fix.
pub fn version_mismatch(host: &str, extension: &str) -> String {
    format!(
        "Version mismatch: tablane is {host}, but the browser runs {extension}. To mend it, run \
         `tablane install`, reload the extension, and restart the agent."
    )
}
