//! The benchmark. Each section measures the real binary from outside, and prints Markdown tables.

mod contenders;
mod corpus;
mod generated;
mod install;
mod measure;
mod oracle;
mod processes;
mod report;
mod sections;
mod words;
mod yard;

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Instant;

use clap::{Parser, ValueEnum};
use tablane_tests::Browser;

use crate::corpus::Corpus;

/// Measures Tablane's release build. Tables go to stdout, progress and failures to stderr.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
pub struct Options {
    #[command(subcommand)]
    instead: Option<Instead>,
    /// A folder with pages/, wcxb/ and wpt/ (see docs/performance.md). Without it, pages are generated
    corpus: Option<PathBuf>,
    /// Run only these sections
    #[arg(long, value_delimiter = ',', value_name = "SECTIONS")]
    only: Vec<Section>,
    /// Multiply the samples of each timing, and the MiniWoB++ episodes
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Use at most this many pages of each set, evenly spread
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    pages: Option<u16>,
    /// Use only the pages, tasks and cases whose names hold one of these
    #[arg(long, value_delimiter = ',', value_name = "TEXTS")]
    filter: Vec<String>,
    /// Use only this browser, in the sections that time or play in both
    #[arg(long, value_parser = Browser::BOTH.map(Browser::name))]
    browser: Option<String>,
    /// Leave out the peers
    #[arg(long)]
    no_peers: bool,
    /// Print figures for each page, and what was missed
    #[arg(long)]
    verbose: bool,
}

#[derive(clap::Subcommand)]
enum Instead {
    /// Install, seed and start the yard's apps
    #[command(hide = true, bin_name = "cargo xtask yard")]
    Yard(yard::Options),
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Section {
    /// Fixed walks through the yard's apps beside the peers
    Apps,
    /// Warm shell commands beside agent-browser's
    Shell,
    /// Time, tokens, recall and memory beside the peers
    Peers,
    /// Follow-and-read on the live lane, against the bare page load
    Follow,
    /// What whole reads hold of a page, and whether the browsers agree
    Coverage,
    /// First-glance recall and main-content extraction
    Content,
    /// Accessible names in the web-platform-tests
    Wpt,
    /// Scripted solvers on MiniWoB++
    Miniwob,
    /// Calls, tokens and time of multi-step tasks beside the peers
    Tasks,
    /// Every tool and mode, on both lanes and in both browsers
    Tools,
    /// Large pages, and many agents at once
    Growth,
    /// What the extension costs while no agent works
    Idle,
    /// Actions on lists that change at random. Only if named
    Stress,
    /// Eight agents, two browsers and random kills. Only if named
    Soak,
    /// Rewrites the tables of the token estimate. Only if named
    TokenCosts,
}

impl Options {
    pub fn rounds(&self) -> usize {
        self.rounds.into()
    }

    pub fn browsers(&self) -> impl Iterator<Item = Browser> {
        Browser::BOTH.into_iter().filter(|browser| self.browser.as_ref().is_none_or(|name| name == browser.name()))
    }

    /// The items that `--filter` and `--pages` leave.
    pub fn choose<T>(&self, mut items: Vec<T>, name: impl Fn(&T) -> &str) -> Vec<T> {
        items.retain(|item| self.filter.is_empty() || self.filter.iter().any(|part| name(item).contains(part)));
        measure::spread(items, self.pages.map_or(usize::MAX, usize::from))
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    if let Some(Instead::Yard(yard)) = &options.instead {
        yard::run(yard);
        return ExitCode::SUCCESS;
    }
    let corpus = match Corpus::load(&options) {
        Ok(corpus) => corpus,
        Err(error) => {
            eprintln!("The corpus cannot be read: {error}");
            return ExitCode::FAILURE;
        }
    };
    measure::report_failures_briefly();
    describe_machine();
    let mut outcome = ExitCode::SUCCESS;
    for section in Section::value_variants().iter().filter(|section| {
        options.only.contains(section)
            || (options.only.is_empty() && ![Section::Stress, Section::Soak, Section::TokenCosts].contains(section))
    }) {
        let run = match section {
            Section::Apps => sections::apps::run,
            Section::Shell => sections::shell::run,
            Section::Peers => sections::peers::run,
            Section::Follow => sections::follow::run,
            Section::Coverage => sections::coverage::run,
            Section::Content => sections::content::run,
            Section::Wpt => sections::wpt::run,
            Section::Miniwob => sections::miniwob::run,
            Section::Tasks => sections::tasks::run,
            Section::Tools => sections::tools::run,
            Section::Growth => sections::growth::run,
            Section::Idle => sections::idle::run,
            Section::Stress => sections::stress::run,
            Section::TokenCosts => sections::token_costs::run,
            Section::Soak => sections::soak::run,
        };
        println!("\n## {}", section.to_possible_value().unwrap().get_help().unwrap());
        let start = Instant::now();
        if measure::attempt(&format!("{section:?}"), || run(&options, &corpus)).is_none() {
            println!("\nThis section failed.");
            outcome = ExitCode::FAILURE;
        }
        eprintln!("{section:?} took {} s", start.elapsed().as_secs());
    }
    outcome
}

fn describe_machine() {
    let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        processors.lines().find_map(|line| line.strip_prefix("model name\t: ")).unwrap_or(std::env::consts::ARCH);
    let [chromium, firefox] =
        Browser::BOTH.map(|browser| install::output(Command::new(browser.executable()).arg("--version")));
    println!("{} cores of {model}; {chromium}; {firefox}.", std::thread::available_parallelism().unwrap());
}
