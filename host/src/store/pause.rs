//! The operator's pause, which holds for every browser and both lanes.

use anyhow::Result;

use crate::system::home::{self, Home};

pub fn is_set(home: &Home) -> bool {
    home.data().join("paused").exists()
}

pub fn set(home: &Home, paused: bool) -> Result<()> {
    let marker = home.data().join("paused");
    match (paused, is_set(home)) {
        (true, false) => home::write_atomically(&marker, b"`tablane resume` lifts the pause.\n"),
        (false, true) => Ok(std::fs::remove_file(marker)?),
        _ => Ok(()),
    }
}
