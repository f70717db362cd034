//! What a read or an action asks of a snapshot.

pub mod areas;
pub mod barriers;
pub mod changes;
pub mod content;
pub mod descriptions;
pub mod excerpts;
pub mod fields;
pub mod loading;
pub mod search;
