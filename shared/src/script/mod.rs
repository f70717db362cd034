//! The script language: a whole job as lines of steps. A script is data, and is parsed whole before anything runs.

mod help;
mod lexer;
mod parser;
mod printer;
mod settings;

use serde::{Deserialize, Serialize};

pub use self::help::help;
pub use self::lexer::Params;
pub use self::parser::{parse, parse_jobs};
pub use self::printer::Printer;
use crate::calls::action::Act;
use crate::calls::{History, Plea};
use crate::emulation::Emulation;
use crate::grants::Access;
use crate::ids::TabId;
use crate::target::Target;

pub const MOST_SCRIPT_STEPS: usize = 500;
pub const MOST_SCRIPT_BYTES: usize = 1 << 20;

pub const MOST_JOBS: usize = 20;

/// The lines between two `---`, which do not depend on the others.
#[derive(Debug, Default, PartialEq)]
pub struct Job {
    /// From `--- tab ID`.
    pub tab: Option<TabId>,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// In the script, from 1.
    pub number: u32,
    /// It is skipped if its target is not there.
    pub optional: bool,
    pub command: Command,
}

impl Line {
    /// Whether it can change what a site holds.
    pub fn acts(&self) -> bool {
        matches!(&self.command, Command::Act(act) if act.needs() == Access::Act)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    Goto(String),
    History(History),
    Act(Act<Target>),
    Read(Reading),
    /// A read's whole output, to a file.
    Save(Reading, String),
    Emulate(Emulation),
    Ask(Plea),
    Help(Option<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reading {
    Scene(Option<Target>),
    Text(Option<Target>),
    Find(String),
    More,
    Screenshot {
        of: Option<Target>,
        marks: bool,
        full_page: bool,
    },
    Console(Option<String>),
    Network(Option<String>),
    /// By its number, or a part of its URL.
    Request(String),
    Inspect(Option<Target>),
    Table {
        of: Option<Target>,
        next: Option<Target>,
    },
    Pdf,
    DownloadUrl(String),
    Download(Target),
}

/// Why a script cannot be run.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Fault {
    pub line: u32,
    pub cause: String,
}
