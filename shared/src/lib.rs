//! What the host and the extension both know: wire types, grant rules and the page reader.
//!
//! Everything here is a pure function. It knows no browser API, no runtime and no file.

pub mod action;
pub mod calls;
pub mod chunks;
pub mod error;
pub mod fold;
pub mod grants;
pub mod ids;
pub mod json;
pub mod keys;
pub mod markers;
pub mod picture;
pub mod reader;
pub mod render;
pub mod secrets;
pub mod urls;
pub mod values;
pub mod wire;
