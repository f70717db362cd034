//! The command line.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use tablane_shared::grants::{Access, Site};

use crate::commands::{call, check, doctor, login, sites};
use crate::setup::Options;
use crate::store::audit;
use crate::system::home::Home;
use crate::system::output::say;
use crate::{bridge, install, mcp, shell};

/// Lets an AI agent read and act in your own browser, or in a throw-away one.
#[derive(Parser)]
#[command(name = "tablane", version, after_help = ENVIRONMENT)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const ENVIRONMENT: &str = "\
Environment:
  TABLANE_HOME          One folder for settings, sockets, the extension and logs
  TABLANE_BROWSER       The automation browser's executable
  TABLANE_IDLE_SECONDS  How long an unused automation browser lasts [default: 1800]
  BROWSER_TIMEOUT       How long a navigation may take, in milliseconds [default: 30000]";

#[derive(Subcommand)]
enum Command {
    /// Serve the tools over MCP on standard input and output
    Mcp {
        #[command(flatten)]
        options: Options,
        /// Give each result as JSON, not as compact text
        #[arg(long)]
        json: bool,
    },
    /// Write the extension and register the host with your browsers
    Install(install::Options),
    /// Undo install. Grants, compositions, profiles, downloads and the log stay
    Uninstall(install::Options),
    /// Let agents read a site in your browser
    Allow {
        /// An origin (https://example.com), a host (example.com) or *.example.com
        site: Site,
        /// Let them click and type there too
        #[arg(long)]
        act: bool,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Keep agents out of a site, whatever else is allowed
    Deny { site: Site },
    /// Remove a site's grant or denial
    Forget { site: Site },
    /// List the grants
    Sites,
    /// Stop every agent, on both lanes
    Pause,
    /// Lift a pause
    Resume,
    /// Try each link from agent to browser, and name the broken one
    Doctor(install::Selection),
    /// Run a script in a browser that lasts from command to command
    Run(call::RunOptions),
    /// End the browser of run and call
    Close(call::CloseOptions),
    /// Show an automation profile, to sign in there
    Login(login::LoginOptions),
    #[command(hide = true, name = shell::keeper::COMMAND)]
    KeepSession { key: String },
    #[command(hide = true, name = bridge::pdf::COMMAND)]
    PdfText,
    /// Read one page in a throw-away browser
    Read(call::ReadOptions),
    /// Call one tool and print its result as JSON
    Call(call::CallOptions),
    /// Validate composition files
    Check {
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Print the audit log, oldest first
    Log {
        /// Print each entry as it is stored
        #[arg(long)]
        json: bool,
    },
    /// Print the skill that teaches an agent these tools
    Skill,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub async fn run() -> Result<ExitCode> {
    if bridge::is_started_by_a_browser() {
        return bridge::run(Home::of_bridge()?).await.map(|()| ExitCode::SUCCESS);
    }
    let (command, home) = (Cli::parse().command, Home::find()?);
    let succeeded = match command {
        Command::Mcp { options, json } => {
            install::refresh_if_older(&home).unwrap_or_else(|error| tracing::warn!("{error:#}"));
            mcp::serve(home, options, json).await.map(|()| true)
        }
        Command::Skill => Ok(say!("{}", include_str!("../../../skills/tablane/SKILL.md").trim_end()).is_ok()),
        Command::Install(options) => install::install(&home, &options).map(|()| true),
        Command::Uninstall(options) => {
            if options.removes_all() {
                shell::close(&home, None).await?;
            }
            install::uninstall(&home, &options).map(|()| true)
        }
        Command::Allow { site, act, yes } => {
            sites::allow(&home, site, if act { Access::Act } else { Access::Read }, yes).await
        }
        Command::Deny { site } => sites::deny(&home, site).await,
        Command::Forget { site } => sites::forget(&home, site).await,
        Command::Sites => sites::list(&home).await,
        Command::Pause => sites::pause(&home, true).await,
        Command::Resume => sites::pause(&home, false).await,
        Command::Doctor(selection) => doctor::run(&home, &selection).await,
        Command::Run(options) => call::run(home, options).await,
        Command::Close(options) => call::close(&home, options).await,
        Command::Login(options) => login::run(home, options).await,
        Command::KeepSession { key } => shell::keeper::run(home, &key).await.map(|()| true),
        Command::PdfText => bridge::pdf::serve().map(|()| true),
        Command::Read(options) => call::read(home, options).await,
        Command::Call(options) => call::call(home, options).await,
        Command::Check { files } => check::run(&files),
        Command::Log { json } => audit::print(&home, json).map(|()| true),
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Cli::command(), "tablane", &mut std::io::stdout());
            Ok(true)
        }
    }?;
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
