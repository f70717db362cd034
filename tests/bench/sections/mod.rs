//! The benchmark's sections, each with one `run`.

pub mod apps;
pub mod content;
pub mod coverage;
pub mod follow;
pub mod growth;
pub mod idle;
pub mod miniwob;
pub mod peers;
pub mod shell;
pub mod soak;
pub mod stress;
pub mod tasks;
pub mod token_costs;
pub mod tools;
pub mod wpt;
