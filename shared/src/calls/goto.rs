//! BrowserGoto.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Dialog, DialogAnswer, PageInfo, ReadAfter, ReadResult, Route};
use crate::ids::TabId;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GotoInput {
    pub url: Option<String>,
    pub history: Option<History>,
    pub tab_id: Option<TabId>,
    #[serde(flatten)]
    pub route: Route,
    /// New tab with its own cookies and storage
    #[serde(default)]
    pub isolated: bool,
    /// {name,value,domain,…} for an isolated tab
    #[serde(default)]
    pub cookies: Vec<Cookie>,
    pub on_dialog: Option<DialogAnswer>,
    #[serde(flatten)]
    pub after: ReadAfter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum History {
    Back,
    Forward,
    Reload,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: Option<String>,
    pub path: Option<String>,
    pub url: Option<String>,
    pub secure: Option<bool>,
    pub http_only: Option<bool>,
    pub same_site: Option<String>,
    pub expires: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GotoResult {
    #[serde(flatten)]
    pub page: PageInfo,
    pub status: Option<u16>,
    pub redirected_from: Option<String>,
    /// False when there was no history entry to go to.
    pub moved: bool,
    /// The server is still sending the page.
    pub loading: Option<bool>,
    /// The tab landed on a site without a grant; `url` is only its origin.
    pub withheld: Option<bool>,
    pub dialog: Option<Dialog>,
    pub read: Option<ReadResult>,
}
