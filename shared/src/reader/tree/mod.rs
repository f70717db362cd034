//! Decodes each frame's report, and joins the frames into one tree.

pub mod decoded;
mod decoder;
pub mod dom;
pub mod facts;
pub mod order;
