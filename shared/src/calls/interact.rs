//! BrowserInteract.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Answer, Dialog, DialogAnswer, NavigationSource, PageInfo, ReadAfter, ReadResult, Route};
use crate::ids::{DocumentId, NodeId, TabId};
use crate::keys::Modifier;
use crate::probe::ScrollPosition;

pub const MOST_STEPS: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InteractInput {
    pub tab_id: TabId,
    /// Required with any nodeId
    pub document_id: Option<DocumentId>,
    #[serde(flatten)]
    pub step: Step,
    /// Instead of action: several {action,nodeId,value,…} in order. {nodeId,value} alone sets any field
    #[schemars(length(min = 1, max = MOST_STEPS))]
    pub steps: Option<Vec<Step>>,
    #[serde(flatten)]
    pub route: Route,
    /// Refuse unless the tab is at this URL
    pub expected_url: Option<String>,
    #[serde(flatten)]
    pub after: ReadAfter,
}

impl InteractInput {
    pub fn new(tab_id: TabId, route: Route, step: Step) -> Self {
        Self { tab_id, document_id: None, step, steps: None, route, expected_url: None, after: ReadAfter::default() }
    }

    pub fn all_steps(&self) -> &[Step] {
        self.steps.as_deref().unwrap_or(std::slice::from_ref(&self.step))
    }
}

// One action, as callers spell it. `crate::action` checks that its fields fit together.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub action: Option<Action>,
    pub node_id: Option<NodeId>,
    /// fill: text; select: option labels, one a line; check: true|false; press: key, as Control+a
    pub value: Option<String>,
    /// fill: then press Enter
    #[serde(default)]
    pub submit: bool,
    /// On the last screenshot
    pub x: Option<f32>,
    pub y: Option<f32>,
    pub button: Option<Button>,
    #[schemars(range(min = 1, max = 3))]
    pub count: Option<u8>,
    #[serde(default)]
    pub modifiers: Vec<Modifier>,
    pub direction: Option<Direction>,
    /// Pixels, page, half, top or bottom
    pub amount: Option<String>,
    pub to_node_id: Option<NodeId>,
    #[serde(default)]
    pub files: Vec<String>,
    /// For dialog: true for OK
    pub accept: Option<bool>,
    /// Answers a dialog that the action opens
    pub on_dialog: Option<DialogAnswer>,
    pub width: Option<u32>,
    pub height: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    FollowLink,
    Click,
    Hover,
    Fill,
    Select,
    Check,
    Press,
    Scroll,
    Drag,
    Upload,
    Dialog,
    ActivateTab,
    CloseTab,
    Resize,
    Eval,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left,
    Middle,
    Right,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Up,
    #[default]
    Down,
    Left,
    Right,
}

impl Direction {
    pub fn is_backward(self) -> bool {
        matches!(self, Self::Up | Self::Left)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InteractResult {
    #[serde(flatten)]
    pub page: PageInfo,
    #[serde(flatten)]
    pub receipt: Receipt,
    pub read: Option<ReadResult>,
}

/// What an action did.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub change: Change,
    /// Whether the page saw the input as a person's (`isTrusted`).
    pub trusted: bool,
    /// False while requests, timers or mutations that the action set off still run.
    pub settled: bool,
    pub dialog: Option<Dialog>,
    pub download: Option<Download>,
    pub new_tab: Option<NewTab>,
    /// The href that `follow_link` opened.
    pub destination_url: Option<String>,
    pub navigation_source: Option<NavigationSource>,
    /// What a filled field shows where it reformatted the text, or what `eval` returned, as JSON.
    pub value: Option<String>,
    /// The field that failed its check and has the focus, as when the browser refuses to send a form.
    pub invalid_field: Option<String>,
    /// Alerts and toasts that came and went.
    pub notices: Option<Vec<String>>,
    /// The script errors and failed requests that the action caused.
    pub problems: Option<Vec<String>>,
    /// The page asked for a file, which `upload` on the same element gives it.
    pub wants_file: Option<bool>,
    pub scroll: Option<ScrollPosition>,
    /// How many of `steps` ran.
    pub steps_done: Option<u32>,
    /// Why the rest did not.
    pub stopped: Option<String>,
    /// In a script: the lines that were skipped, and what inexact targets hit.
    #[schemars(skip)]
    pub notes: Option<Vec<String>>,
    /// In a script: an answer that no dialog has asked for yet.
    #[schemars(skip)]
    pub next_dialog: Option<Answer>,
    /// The tab landed on a site without a grant; `url` is only its origin.
    pub withheld: Option<bool>,
    pub closed: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    #[default]
    None,
    Minor,
    Major,
    NavigationBlocked,
    NewTab,
    Navigation,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Download {
    pub url: String,
    /// Where the file was saved. Absent while the browser has not chosen a place.
    pub path: Option<String>,
    pub complete: bool,
    /// It came from a site without a grant.
    pub withheld: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewTab {
    pub tab_id: TabId,
    /// Only the origin, for a site without a grant.
    pub url: String,
}
