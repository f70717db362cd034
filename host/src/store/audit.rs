//! The audit log: one line for each call that reached a browser. It holds no typed value and no page content.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tablane_shared::ids::Lane;
use tablane_shared::json::to_text;

use crate::system::home::{self, Home};
use crate::system::output::say;

const FORMAT: u32 = 1;
const FILE_BYTES: u64 = 4 << 20;
const OLDER_FILES: u32 = 4;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    version: u32,
    time: jiff::Timestamp,
    agent: String,
    lane: Lane,
    tool: String,
    origin: Option<String>,
    outcome: String,
}

impl Entry {
    pub fn now(agent: String, lane: Lane, tool: String, origin: Option<String>, outcome: String) -> Self {
        Self { version: FORMAT, time: jiff::Timestamp::now(), agent, lane, tool, origin, outcome }
    }
}

/// 0 is the file being written.
fn file(home: &Home, age: u32) -> PathBuf {
    home.logs().join(if age == 0 { "audit.jsonl".to_owned() } else { format!("audit.{age}.jsonl") })
}

pub fn append(home: &Home, entry: &Entry) -> Result<()> {
    home::private_folder(&home.logs())?;
    let mut log = home::private_file().open(file(home, 0))?;
    // Every bridge writes here. The lock also lets a line that did not fit the disk be taken back.
    log.lock()?;
    let length = log.metadata()?.len();
    if let Err(error) = log.write_all(format!("{}\n", to_text(entry)).as_bytes()) {
        let _ = log.set_len(length);
        return Err(error.into());
    }
    if fs::metadata(file(home, 0))?.len() > FILE_BYTES && length > FILE_BYTES {
        for age in (0..OLDER_FILES).rev().filter(|age| file(home, *age).exists()) {
            fs::rename(file(home, age), file(home, age + 1))?;
        }
    }
    Ok(())
}

pub fn print(home: &Home, json: bool) -> Result<()> {
    let mut count = 0;
    for path in (0..=OLDER_FILES).rev().map(|age| file(home, age)).filter(|path| path.exists()) {
        for line in String::from_utf8_lossy(&fs::read(&path)?).lines().filter(|line| !line.trim().is_empty()) {
            count += 1;
            match serde_json::from_str::<Entry>(line) {
                Ok(_) if json => say!("{line}")?,
                Ok(Entry { time, agent, lane, tool, origin, outcome, .. }) => {
                    let line =
                        format!("{time:.0}  {agent}  {lane}  {tool}  {}  {outcome}", origin.as_deref().unwrap_or("-"));
                    say!("{}", line.replace(char::is_control, " "))?;
                }
                Err(error) => tracing::warn!("{}: a damaged line was skipped: {error}", path.display()),
            }
        }
    }
    if count == 0 && !json {
        say!("The log is empty.")?;
    }
    Ok(())
}
