//! `check`: loads composition files as the server would, and reports each one.

use std::path::PathBuf;

use anyhow::Result;

use crate::compositions::{self, TOOL_PREFIX};
use crate::setup;
use crate::system::output::say;

pub fn run(paths: &[PathBuf]) -> Result<bool> {
    let tools = setup::built_in_tools(&[], true);
    let mut all_are_sound = true;
    for path in paths {
        let inside = Some(compositions::files_in(path)).filter(|files| !files.is_empty());
        for file in inside.unwrap_or_else(|| vec![path.clone()]) {
            match compositions::load(&file, &tools) {
                Ok(loaded) => loaded
                    .iter()
                    .try_for_each(|composition| say!("{}: ok, {TOOL_PREFIX}{}", file.display(), composition.name))?,
                Err(fault) => {
                    all_are_sound = false;
                    eprintln!("{fault}");
                }
            }
        }
    }
    Ok(all_are_sound)
}
