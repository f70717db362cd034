//! What an element is about, which decides how long its id lasts and what an action claims.

pub mod claim;
pub mod context;
pub mod drift;
pub mod ids;
pub mod node_info;
pub mod phrases;
pub mod ticking;
