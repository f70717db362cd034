//! What a read or an action asks of a snapshot.

pub mod areas;
pub mod barriers;
pub mod calendar;
pub mod changes;
pub mod choices;
pub mod content;
pub mod descriptions;
pub mod excerpts;
pub mod fields;
pub mod inspection;
pub mod loading;
pub mod search;
pub mod table;
