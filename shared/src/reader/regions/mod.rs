//! How a page is divided: landmarks, the main content and rows.

pub mod clutter;
pub mod layout;
pub mod lookup;
pub mod main_content;
pub mod popups;
pub mod rows;
pub mod structure;
