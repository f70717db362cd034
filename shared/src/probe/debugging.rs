//! What the probe reports for a developer: an element's markup and layout, a response, and the page's own measures.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Handle;

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Markup {
    pub tag: String,
    pub attributes: Vec<(String, String)>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Inspected {
    /// In the order in which they were asked for.
    pub styles: Vec<String>,
    /// By how much its content is wider and higher than it.
    pub excess: (f32, f32),
    /// What is on top at its centre and corners, where those are in view.
    pub hits: Vec<Handle>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Measures {
    pub width: u32,
    pub height: u32,
    pub content_width: u32,
    pub pixel_ratio: f32,
    pub touch: bool,
    pub dark: bool,
    pub locale: String,
    pub timezone: String,
    pub online: bool,
}
