//! BrowserRead, and the read that other calls can end with.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Dialog, NavigationSource, PageInfo, Route};
use crate::ids::{DocumentId, NodeId, TabId};
use crate::pagemap::PageMap;
use crate::probe::ConsoleMessage;
use crate::reader::{Content, Element};
use crate::table::Table;
use crate::target::Target;

pub const DEFAULT_MAX_TOKENS: usize = 2000;
pub const LEAST_MAX_TOKENS: usize = 100;
pub const MOST_MAX_TOKENS: usize = 50_000;
/// About what one message from the browser can hold.
const MOST_SAVED_TOKENS: usize = 6_000_000;
pub const LONGEST_WAIT_MS: u32 = 120_000;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadInput {
    pub tab_id: TabId,
    #[serde(flatten)]
    pub route: Route,
    #[serde(flatten)]
    pub spec: ReadSpec,
}

// What to read, and under which conditions.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadSpec {
    #[serde(default)]
    pub mode: Mode,
    pub scope: Option<Scope>,
    /// Only this part: a role such as main, form or table, or its name
    pub region: Option<String>,
    /// Words to find anywhere on the page
    pub query: Option<String>,
    /// Default 2000
    #[schemars(range(min = LEAST_MAX_TOKENS, max = MOST_MAX_TOKENS))]
    pub max_tokens: Option<usize>,
    /// Continues a cut read
    pub cursor: Option<String>,
    /// Show link URLs
    #[serde(default)]
    pub urls: bool,
    pub expected_url: Option<String>,
    /// From follow_link; waits for that navigation
    pub navigation_source: Option<NavigationSource>,
    /// Wait for this text
    pub wait_for: Option<String>,
    pub wait_gone: Option<String>,
    #[schemars(range(max = LONGEST_WAIT_MS))]
    pub timeout_ms: Option<u32>,
    /// Draw node ids on the screenshot
    #[serde(default)]
    pub marks: bool,
    #[serde(default)]
    pub full_page: bool,
    /// A file for the whole output
    pub save_to: Option<String>,
    // What leads to a table's next page.
    #[schemars(skip)]
    pub next: Option<Target>,
    // A script's scope.
    #[schemars(skip)]
    pub target: Option<Target>,
    // A script's `find` scrolls a list until it has the words.
    #[schemars(skip)]
    #[serde(default)]
    pub scrolls: bool,
}

impl ReadSpec {
    pub fn region(&self) -> Option<&str> {
        self.region.as_deref().filter(|called| !called.trim().is_empty())
    }

    /// Whether the host takes the output whole, and makes the reply itself.
    pub fn is_whole(&self) -> bool {
        self.save_to.is_some() || self.next.is_some()
    }

    /// The ending of the file to save to, in lower case.
    pub fn file_type(&self) -> Option<String> {
        self.save_to.as_ref().map(|path| path.rsplit_once('.').map_or("", |(_, ending)| ending).to_lowercase())
    }

    pub fn budget(&self) -> usize {
        if self.is_whole() { MOST_SAVED_TOKENS } else { self.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Scene,
    Regions,
    Text,
    Changes,
    Screenshot,
    Console,
    Network,
    Request,
    Inspect,
    Table,
    Pdf,
    Download,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    pub document_id: DocumentId,
    pub node_id: NodeId,
}

// The read that follows a navigation or an action in the same call.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadAfter {
    pub read: Option<ModeOrNone>,
    pub region: Option<String>,
    pub query: Option<String>,
    #[schemars(range(min = LEAST_MAX_TOKENS, max = MOST_MAX_TOKENS))]
    pub max_tokens: Option<usize>,
    pub wait_for: Option<String>,
    pub wait_gone: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ModeOrNone {
    None,
    #[serde(untagged)]
    Mode(Mode),
}

impl ReadAfter {
    pub const NONE: Self = Self {
        read: Some(ModeOrNone::None),
        region: None,
        query: None,
        max_tokens: None,
        wait_for: None,
        wait_gone: None,
    };

    /// The read that was asked for. A `query` or `region` alone asks for a scene.
    pub fn spec(&self, default: Option<Mode>) -> Option<ReadSpec> {
        let mode = match self.read {
            Some(ModeOrNone::None) => return None,
            Some(ModeOrNone::Mode(mode)) => mode,
            None if self.query.is_some() || self.region.is_some() => Mode::Scene,
            None => default?,
        };
        let Self { region, query, max_tokens, .. } = self.clone();
        Some(ReadSpec { mode, region, query, max_tokens, ..ReadSpec::default() })
    }

    pub fn budget(&self) -> usize {
        self.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS)
    }

    /// The wait that comes before the read, also where there is none.
    pub fn awaited(&self) -> Option<ReadSpec> {
        let Self { wait_for, wait_gone, .. } = self.clone();
        (wait_for.is_some() || wait_gone.is_some()).then(|| ReadSpec { wait_for, wait_gone, ..ReadSpec::default() })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadResult {
    #[serde(flatten)]
    pub page: PageInfo,
    pub mode: Mode,
    /// The HTTP status of the document, where its load was seen.
    pub status: Option<u16>,
    pub redirected_from: Option<String>,
    /// The page is still fetching, so more may appear.
    pub loading: Option<bool>,
    /// The tab is not shown, so what the page draws in animation frames may be missing.
    pub hidden: Option<bool>,
    pub dialog: Option<Dialog>,
    /// Alerts and toasts that came and went since the last read.
    pub notices: Option<Vec<String>>,
    #[serde(flatten)]
    pub content: Content,
    pub screenshot: Option<Screenshot>,
    /// The controls that a marked screenshot numbers, in its pixels.
    pub elements: Option<Vec<Element>>,
    pub messages: Option<Vec<ConsoleMessage>>,
    pub requests: Option<Vec<NetworkRequest>>,
    pub table: Option<Table>,
    /// The file that `saveTo` wrote.
    pub saved: Option<SavedFile>,
    /// A file's content, on its way to the host.
    #[schemars(skip)]
    pub base64: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SavedFile {
    pub path: String,
    pub bytes: usize,
}

/// A read in the form of a page map.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MapResult {
    #[serde(flatten)]
    pub page: PageInfo,
    pub status: Option<u16>,
    pub loading: Option<bool>,
    #[serde(flatten)]
    pub map: PageMap,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Screenshot {
    pub width: u32,
    pub height: u32,
    /// Image pixels per CSS pixel.
    pub scale: f32,
    /// Base64. It is sent as an image block, not as data.
    #[schemars(skip)]
    pub jpeg: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NetworkRequest {
    /// For mode `request`.
    pub number: u32,
    pub method: String,
    pub url: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub status: Option<u16>,
    pub error: Option<String>,
    /// Absent while the request runs.
    pub duration_ms: Option<u32>,
}
