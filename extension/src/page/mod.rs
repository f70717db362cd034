//! Looking at a page, and waiting for it: what every tool needs.

pub mod activity;
pub mod entrance;
pub mod frames;
pub mod load;
pub mod look;
pub mod politeness;
