//! What a server tells the bridge of its automation browser, through the environment.

/// Set for an automation browser, whose bridge listens in this folder and nowhere that other agents look.
pub const PRIVATE_FOLDER: &str = "TABLANE_PRIVATE_SOCKETS";

pub const FILES: &str = "TABLANE_PRIVATE_FILES";
