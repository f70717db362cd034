//! Tablane, its peers and the floor behind one interface. Each gets the same Chromium and an account of its own.

pub mod agent_browser;
mod devtools;
pub mod floor;
mod pagemap;
mod playwright;
pub mod tablane;
pub mod walks;

use std::cell::RefCell;
use std::process::Command;

use tablane_tests::{Agent, Era, Home, Value};

use crate::{measure, words};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Playwright,
    /// With no snapshot and no code in its replies, searching the page with `browser_find`.
    PlaywrightFrugal,
    Devtools,
    AgentBrowser,
    /// With several commands in a call.
    AgentBrowserBatched,
    PageMap,
    Floor,
    Tablane,
    /// Asking for the whole page on every read.
    TablaneWhole,
    TablanePageMap,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Playwright => "Playwright MCP",
            Self::PlaywrightFrugal => "Playwright MCP, no snapshots",
            Self::Devtools => "chrome-devtools-mcp",
            Self::AgentBrowser => "agent-browser",
            Self::AgentBrowserBatched => "agent-browser, batched",
            Self::PageMap => "PageMap",
            Self::Floor => "Floor",
            Self::Tablane => "Tablane",
            Self::TablaneWhole => "Tablane, whole page",
            Self::TablanePageMap => "Tablane, page map",
        }
    }

    pub fn is_peer(self) -> bool {
        !matches!(self, Self::Floor | Self::Tablane | Self::TablaneWhole | Self::TablanePageMap)
    }

    /// Whether it keeps a read within a budget.
    pub fn cuts(self) -> bool {
        matches!(self, Self::PageMap | Self::Tablane | Self::TablanePageMap)
    }

    /// Starts it and warms it up on a page, or says that this failed.
    pub fn start(self, home: &Home, url: &str) -> Option<Box<dyn Contender>> {
        let started = measure::attempt(&format!("starting {}", self.name()), || {
            let mut contender = self.prepare(home)();
            contender.open(url, None);
            contender
        });
        if started.is_none() {
            println!("\n{} did not start.", self.name());
        }
        started
    }

    /// Installs it if need be, and returns what starts it. Only the start is timed.
    pub fn prepare(self, home: &Home) -> Starter {
        match self {
            Self::Playwright | Self::PlaywrightFrugal => playwright::prepare(home, self == Self::PlaywrightFrugal),
            Self::Devtools => devtools::prepare(home),
            Self::AgentBrowser | Self::AgentBrowserBatched => agent_browser::prepare(home, self != Self::AgentBrowser),
            Self::PageMap => pagemap::prepare(home),
            Self::Floor => floor::prepare(home),
            Self::Tablane | Self::TablaneWhole => tablane::prepare(home, self == Self::TablaneWhole),
            Self::TablanePageMap => pagemap::prepare_ours(home),
        }
    }
}

pub type Starter = Box<dyn FnOnce() -> Box<dyn Contender>>;

/// A control, as a read shows it.
#[derive(Clone, Copy)]
pub struct Control<'a> {
    pub role: &'a str,
    pub name: &'a str,
}

/// A value for the control that `reference` names. A checkbox takes "true".
pub struct Entry<'a> {
    pub reference: String,
    pub control: Control<'a>,
    pub value: &'a str,
}

/// What the next step of a task needs to see, so that each contender can take its cheapest way there.
#[derive(Clone, Copy)]
pub enum Need<'a> {
    /// The control with this name, in the landmark that the CSS selector names.
    Control { name: &'a str, within: &'a str },
    /// The controls of the table row that holds these words.
    Row(&'a str),
    /// The fields of the main form.
    Form,
    /// A passage that holds these words.
    Text(&'a str),
}

/// Each method returns what a model would then have read. With no [`Need`], that is the contender's usual read.
pub trait Contender {
    fn server(&self) -> Option<&Server>;

    fn open(&mut self, url: &str, need: Option<Need>) -> String;

    fn read_again(&mut self) -> String;

    /// The first reference to such a control in a read.
    fn reference(&self, read: &str, control: Control) -> Option<String>;

    /// `navigates` tells a contender that does not wait by itself that it must.
    fn click(&mut self, reference: &str, navigates: bool, need: Option<Need>) -> String;

    /// Fills fields in, and sends the form: with the button, or where that is cheaper with Enter.
    fn submit(&mut self, entries: &[Entry], button: &str, need: Need) -> String;
}

/// An MCP server, and what a model would have written to it and read from it.
pub struct Server {
    pub agent: Agent,
    transcript: RefCell<Vec<String>>,
}

impl Server {
    /// Returns what starts the server and wraps it.
    fn starter<C: Contender + 'static>(
        home: &Home,
        mut command: Command,
        wrap: impl FnOnce(Self) -> C + 'static,
    ) -> Starter {
        command.env("DO_NOT_TRACK", "1");
        let home = home.clone();
        Box::new(move || Box::new(wrap(Self::new(Agent::spawn(&home, command, Era::Initialize)))))
    }

    pub fn new(agent: Agent) -> Self {
        Self { agent, transcript: RefCell::default() }
    }

    #[track_caller]
    fn call(&self, tool: &str, arguments: Value) -> String {
        let request = format!("{tool} {arguments}");
        let reply = self.agent.text(tool, arguments);
        self.transcript.borrow_mut().push(format!("{request}\n{reply}"));
        reply
    }

    /// Each call with its reply, since this was last asked.
    pub fn take_transcript(&self) -> Vec<String> {
        self.transcript.take()
    }
}

/// A reference from the first line of a read that starts a control like `role "name"`.
fn quoted_reference(read: &str, control: Control, pattern: &str) -> Option<String> {
    let wanted = format!("{} \"{}\"", control.role, control.name);
    words::capture(pattern, read.lines().find(|line| line.contains(&wanted))?)
}
