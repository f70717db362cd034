//! Fits an outline into a number of tokens.

pub mod familiar;
pub mod need;
pub mod paging;
pub mod ranking;
pub mod skipped;
