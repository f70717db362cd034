//! Text as such: how it is compared, escaped, measured and cut.

pub mod fold;
pub mod markers;
pub mod money;
pub mod token_costs;
pub mod tokens;
pub mod words;
