//! Finds the element that a script's target means, or says why there is no one such.

mod matching;
mod misses;
mod naming;
mod roles;
mod scopes;
mod showing;
mod wordings;

pub(crate) use self::matching::Resolver;
pub use self::matching::Selected;
pub(crate) use self::wordings::Wordings;
