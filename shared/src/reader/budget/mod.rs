//! Fits an outline into a number of tokens.

pub mod paging;
pub mod ranking;
