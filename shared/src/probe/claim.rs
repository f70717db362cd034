//! What an element, and those that say what it is about, must still show when input reaches it.

use serde::Serialize;

use super::Handle;

/// An element as the background last saw it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Claim {
    pub handle: Handle,
    /// The frame's count of mutations at that look.
    pub since: u32,
    pub parts: Vec<ClaimedPart>,
    /// The hidden field that takes the keys for it.
    pub keyboard: Option<Handle>,
}

/// Something that an element, or one that says what it is about, must still show.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ClaimedPart {
    pub handle: Handle,
    /// An attribute, or `#text` for its own text nodes, or `#value`.
    pub source: &'static str,
    /// In order. Between two, there may be a time.
    pub pieces: Vec<String>,
    /// It is of the element or its row, and must hold until the release too.
    pub is_close: bool,
}

impl ClaimedPart {
    pub fn value(handle: Handle, value: String) -> Self {
        Self { handle, source: "#value", pieces: vec![value], is_close: true }
    }
}

impl Claim {
    /// For an element that is known only by a point or by the focus.
    pub fn bare(handle: Handle) -> Self {
        Self { handle, since: 0, parts: Vec::new(), keyboard: None }
    }
}
