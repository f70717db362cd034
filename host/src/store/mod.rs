//! The files that the host keeps, and those of the user's that it may touch.

pub mod audit;
pub mod files;
pub mod grants_file;
pub mod pause;
pub mod saving;
