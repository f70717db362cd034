//! A frame's facts as the probe packs them.
//!
//! The strings are joined by NULs. The numbers are little-endian `f32`s:
//!
//! - a header: complete, the six fields of `Viewport`, content type, URL, base URL, title, node count;
//! - the nodes in preorder: parent (-1 for none), tag, handle, box. A text node has [`BOXED_TEXT`] for a tag and its string for a
//!   handle, or [`BARE_TEXT`] and no box. [`KEPT`] stands for the element's whole subtree in the report before, and
//!   has for a box the number of its elements that have another now, each with its handle and that box;
//! - facts until the end: node, key, value.

use serde::{Deserialize, Serialize};

/// The probe's name for an element, stable within its frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Handle(pub u32);

/// A frame with more displayed elements or characters is refused.
pub const MAX_ELEMENTS: usize = 250_000;
pub const MAX_CHARACTERS: usize = 32_000_000;
pub const BOXED_TEXT: f32 = -1.0;
pub const BARE_TEXT: f32 = -2.0;
pub const KEPT: f32 = -3.0;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Packed {
    /// In base64.
    pub numbers: String,
    pub strings: String,
}

/// Which rows of a long list a report may leave for the next.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Skipping {
    /// Fewer are not worth a second report.
    pub least_rows: usize,
    pub first_rows: usize,
    /// A list may end in a total, or a sign that it goes on.
    pub last_rows: usize,
    /// Rows are reported until so many characters below the view have been.
    pub characters: usize,
    /// If there are any, so is each row whose text in lower case holds them all.
    pub words: Vec<String>,
    /// The most characters that the markup of the rows that lack a word may have. Further rows are reported.
    pub most_markup: usize,
    /// A selector. A list in which it finds something is reported whole.
    pub unless_holding: String,
}

/// A fact that was asked for after the report: the element, the key and the value.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LateFact(pub Handle, #[cfg_attr(test, ts(type = "FactKey"))] pub String, pub String);
