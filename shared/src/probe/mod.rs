//! The border with the probe: every command, reply, fact key and limit that crosses it.
//!
//! The probe's declarations and constants are generated from these types, so a difference fails `tsc` or a test.

mod activity;
mod claim;
pub mod commands;
mod debugging;
#[cfg(test)]
mod declarations;
mod input;
mod page;
mod report;
pub(crate) mod vocabulary;

pub use self::activity::*;
pub use self::claim::*;
pub use self::debugging::*;
pub use self::input::*;
pub use self::page::*;
pub use self::report::*;
