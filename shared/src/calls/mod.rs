//! The inputs and results of the core tools.
//!
//! A doc comment on an input field is its description in the tool's schema, which every model pays for on every
//! turn. Fields that explain themselves have none.

pub mod action;
mod goto;
mod interact;
mod plan;
mod read;
pub mod render;
mod tabs;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::goto::*;
pub use self::interact::*;
pub use self::plan::*;
pub use self::read::*;
pub use self::tabs::*;
use crate::ids::{ClientId, DocumentId, Lane, TabId};
pub use crate::keys::Modifier;
pub use crate::probe::{ConsoleMessage, Dialog, DialogKind, DialogState, ScrollPosition};
use crate::text::markers::escape_line;
use crate::text::tokens::clip_to_tokens;

// Which browser a call goes to.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Route {
    pub lane: Option<Lane>,
    pub client_id: Option<ClientId>,
}

/// The page that a result is about.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PageInfo {
    pub lane: Lane,
    pub client_id: Option<ClientId>,
    pub tab_id: TabId,
    pub url: String,
    pub title: String,
    pub document_id: DocumentId,
}

impl PageInfo {
    pub fn route(&self) -> Route {
        Route { lane: Some(self.lane), client_id: self.client_id }
    }
    /// The title and URL on one escaped line, clipped so that they leave most of `max_tokens` to the content.
    pub fn heading(&self, max_tokens: usize) -> String {
        let (title, url) = (escape_line(&self.title), escape_line(&self.url));
        let title = clip_to_tokens(&title, (max_tokens / 16).min(40));
        let url = clip_to_tokens(&url, (max_tokens / 6).min(250));
        if title.is_empty() { format!("<{url}>") } else { format!("{title} <{url}>") }
    }
}

// The page that a follow left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NavigationSource {
    pub url: String,
    pub document_id: DocumentId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DialogAnswer {
    Accept,
    Dismiss,
}

impl Dialog {
    /// One escaped line.
    pub fn line(&self, max_tokens: usize) -> String {
        let message = escape_line(&self.message);
        format!("{} dialog, {}: {}", self.kind, self.state, clip_to_tokens(&message, (max_tokens / 10).min(300)))
    }
}

/// An enum is shown as it is spelled in JSON.
macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
display_as_serialized!(DialogKind, DialogState, Action, Change, Mode);
