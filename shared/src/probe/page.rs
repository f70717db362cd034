//! What the probe reports of its page as a whole.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Handle, Packed, Work};
use crate::geometry::Rect;

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct PageFacts {
    /// A script has sent the tab elsewhere while the page loaded.
    pub leaving: bool,
    /// A style sheet has not come, or has failed.
    pub lacks_styles: bool,
    /// A script, sheet or object of the page's own site may be yet to come.
    pub lacks_parts: bool,
    /// The document is still being parsed.
    pub parsing: bool,
    pub has_scripts: bool,
    /// When the probe began to collect, in milliseconds since the epoch.
    pub at: f64,
    pub url: String,
    pub title: String,
    pub hidden: bool,
    pub mutations: u32,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Collected {
    /// With its serial.
    pub report: Option<(u32, Packed)>,
    /// Given if rows were skipped: the text and markup of each, if words were asked for.
    pub skipped: Option<Vec<String>>,
    pub page: PageFacts,
    pub work: Option<Work>,
}

/// The part of the viewport that is on the screen, without scroll bars.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Visible {
    pub area: Rect,
    pub zoom: f32,
}

#[derive(Deserialize, Default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PlaceInParent {
    pub index: Option<u32>,
    pub tag: Option<Handle>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ConsoleLog {
    pub messages: Vec<ConsoleMessage>,
    pub dropped: usize,
    /// What the page's password fields held as it logged.
    pub passwords: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ConsoleMessage {
    pub level: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Dialog {
    #[serde(rename = "type")]
    pub kind: DialogKind,
    pub message: String,
    pub state: DialogState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum DialogKind {
    Alert,
    Confirm,
    Prompt,
    BeforeUnload,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum DialogState {
    Open,
    Accepted,
    Dismissed,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct OperatorState {
    /// If so, any text may be the operator's.
    pub used_before_probe: bool,
    pub editors: Vec<EditorState>,
}

/// A textarea or a rich-text editor.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct EditorState {
    pub operator_typed: bool,
    pub agent_filled: bool,
    pub shows_text: bool,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Excerpt {
    pub reason: ExcerptReason,
    pub root: Handle,
    pub report: Packed,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum ExcerptReason {
    Notice,
    Fields,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ScrollPosition {
    pub x: i32,
    pub y: i32,
    pub max_x: i32,
    pub max_y: i32,
    pub moved: bool,
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Link {
    pub href: String,
    /// Empty for the link's own frame.
    pub target: String,
    pub download: bool,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Evaluated {
    pub json: Option<String>,
    pub thrown: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct HistoryEntries {
    pub length: i32,
    pub same_origin: i32,
    pub index: Option<i32>,
}

/// What the probe sends without being asked.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Pushed {
    Dialog(Dialog),
    /// A report with its serial.
    Draft(u32, Packed),
    Excerpt(Excerpt),
    Person(PersonsInput),
}

/// Input that no agent has sent.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct PersonsInput {
    pub is_pointer: bool,
    /// The field that it has changed, and whether that holds text now.
    pub typed: Option<(Handle, bool)>,
}
