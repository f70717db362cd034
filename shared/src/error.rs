//! The one shape that every tool failure has.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::ids::{DocumentId, TabId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    InvalidArguments,
    NoBrowser,
    AmbiguousClient,
    AmbiguousTab,
    TabNotFound,
    TabBusy,
    SiteNotGranted,
    Paused,
    UrlNotAllowed,
    NavigationFailed,
    NavigationPending,
    UrlMismatch,
    StaleDocument,
    StaleNode,
    StaleCursor,
    NoTarget,
    AmbiguousTarget,
    UnexpectedBarrier,
    LinkNotFollowable,
    NodeCovered,
    NodeDisabled,
    ValueRejected,
    DialogOpen,
    Timeout,
    TooLarge,
    BrowserDisconnected,
    VersionMismatch,
    Unsupported,
    Cancelled,
    BrowserError,
}

/// Whether the page may have been acted on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    None,
    Done,
    Unknown,
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A call that is safe to make next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Retry {
    /// The tab that it is for, once the host has given that its public id.
    #[serde(skip)]
    pub tab: Option<TabId>,
    pub tool: String,
    pub arguments: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
#[error("{code}: {message}")]
pub struct ToolError {
    pub code: ErrorCode,
    /// Our own words, saying what to do next. Words from a page go in `page`.
    pub message: String,
    pub effect: Effect,
    /// Escaped page text that explains the failure, such as a cover's name. It is shown between markers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_url: Option<Box<str>>,
    /// The document that the ids in `page` belong to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document_id: Option<Box<DocumentId>>,
    /// How many of an action's `steps` were done before the failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps_done: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<Box<Retry>>,
}

pub type ToolResult<T> = Result<T, ToolError>;

impl ErrorCode {
    /// A failure with this code that left the page untouched.
    pub fn because(self, message: impl Into<String>) -> ToolError {
        ToolError {
            code: self,
            message: message.into(),
            effect: Effect::None,
            page: None,
            observed_url: None,
            document_id: None,
            steps_done: None,
            retry: None,
        }
    }
}

impl ToolError {
    pub fn with_effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    pub fn with_page(self, words: impl Into<Box<str>>) -> Self {
        Self { page: Some(words.into()), ..self }
    }

    pub fn about(self, document: &DocumentId) -> Self {
        Self { document_id: Some(document.clone().into()), ..self }
    }

    pub fn with_observed_url(self, url: &str) -> Self {
        Self { observed_url: Some(url.into()), ..self }
    }
}
