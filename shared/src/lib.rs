//! What the host and the extension both know: wire types, grant rules and the page reader.
//!
//! Everything here is a pure function. It knows no browser API, no runtime and no file.

pub mod calls;
pub mod dates;
pub mod emulation;
pub mod error;
pub mod geometry;
pub mod grants;
pub mod ids;
pub mod json;
pub mod keys;
pub mod pagemap;
pub mod pdf;
pub mod picture;
pub mod probe;
pub mod reader;
pub mod script;
pub mod secrets;
pub mod table;
pub mod target;
pub mod text;
pub mod traffic;
pub mod urls;
pub mod values;
pub mod wire;
