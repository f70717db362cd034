//! The `tablane` binary: an MCP server for agents, the bridge for browsers, and the operator's commands.

mod bridge;
mod browsers;
mod commands;
mod compositions;
mod install;
mod mcp;
mod setup;
mod shell;
mod store;
mod system;
mod tools;
mod toolsets;

use std::process::ExitCode;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn main() -> ExitCode {
    // Standard output carries the protocols. A log line that cannot be written is dropped.
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(tracing::Level::WARN);
    log.without_time().with_target(false).log_internal_errors(false).init();
    let outcome =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Into::into).and_then(|runtime| {
            let outcome = runtime.block_on(commands::cli::run());
            // A thread may still be blocked on standard input.
            runtime.shutdown_background();
            outcome
        });
    outcome.unwrap_or_else(|error| {
        let is_reader_gone =
            error.downcast_ref().is_some_and(|error: &std::io::Error| error.kind() == std::io::ErrorKind::BrokenPipe);
        if !is_reader_gone {
            tracing::error!("{error:#}");
        }
        ExitCode::FAILURE
    })
}
