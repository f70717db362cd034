//! Writes a page as lines.

pub mod gap;
pub mod line_layout;
pub mod outline;
pub mod typesetter;
pub mod wording;
pub mod writer;
