//! One module for each core tool.

pub mod act;
pub mod ask;
pub mod emulate;
pub mod goto;
pub mod list;
pub mod read;
