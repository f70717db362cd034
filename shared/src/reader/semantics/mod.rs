//! What can be seen, and what it is: visibility, roles, names, state and secrecy.

pub mod colour;
mod contrast;
pub mod counters;
pub mod drawn_editors;
pub mod editors;
pub mod names;
pub mod occlusion;
pub mod page;
pub mod paint;
mod pickers;
pub mod records;
pub mod role_words;
pub mod roles;
pub mod secrecy;
pub mod state;
pub mod tables;
pub mod typography;
pub mod visibility;
pub mod wires;
