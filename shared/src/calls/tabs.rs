//! BrowserTabs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ids::{ClientId, DocumentId, Lane, TabId};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct TabsResult {
    /// The operator's connected browsers.
    pub clients: Vec<Client>,
    pub tabs: Vec<ListedTab>,
    /// How many tabs are on sites without a grant.
    pub withheld: usize,
    /// Why a browser is missing from the list.
    pub problems: Option<Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Client {
    pub client_id: ClientId,
    pub browser: String,
    pub version: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedTab {
    pub lane: Lane,
    pub client_id: Option<ClientId>,
    pub tab_id: TabId,
    pub url: String,
    pub title: String,
    pub active: bool,
    pub document_id: Option<DocumentId>,
}
