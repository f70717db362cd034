//! What the host and the extension both know: wire types, grant rules and the page reader.
//!
//! Everything here is a pure function. It knows no browser API, no runtime and no file.

pub mod error;
pub mod ids;
pub mod markers;
pub mod reader;
