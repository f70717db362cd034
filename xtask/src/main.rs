//! Set-up and chores. Each command installs what it needs.
//!
//! This crate uses no procedural macro: it builds in seconds, and nothing that it builds is built again with other
//! features.

mod checks;
mod dist;
mod layers;
mod packages;
mod programs;
mod setup;
mod smoke;

use anyhow::{Result, bail};
use xshell::Shell;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  test            Run the linters and all tests
  lint            Run rustfmt, the check of the layers, clippy, the JavaScript linter and its type check
  wasm            Run the extension's tests in headless Chromium and Firefox
  e2e [FILTER]    Run the end-to-end tests whose names hold FILTER
  demo [URL]      Show an agent's calls and replies in a scratch browser
  yard            Start real apps on loopback, with tasks; see `yard --help`
  tables CORPUS   Generate the reader's tables of token costs and relative times
  dist            Build the archive, and the packages for npm, MCP clients and the browsers' stores
  smoke BINARY    Install a binary in an empty home, and run a script on each lane, on any system
  wine            Build for Windows, and do the same under Wine with a Linux browser
  bench [CORPUS]  Measure a release build beside its peers; see `bench --help`";

fn main() -> Result<()> {
    let sh = &Shell::new()?;
    let caller_dir = sh.current_dir();
    sh.change_dir(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace"));
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test"] => checks::all(sh),
        ["lint"] => checks::lint(sh),
        ["wasm"] => checks::wasm(sh),
        ["tables", corpus] => programs::tables(sh, &caller_dir.join(corpus)),
        ["yard", ref args @ ..] => programs::yard(sh, args),
        ["dist"] => dist::run(sh),
        ["smoke", binary] => smoke::native(sh, &caller_dir.join(binary)),
        ["wine"] => smoke::under_wine(sh),
        ["e2e", ref filter @ ..] => checks::e2e(sh, filter),
        ["demo", ref args @ ..] => programs::demo(sh, args),
        ["bench", ref args @ ..] => programs::bench(sh, &caller_dir, args),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("unknown command `{}`\n\n{USAGE}", args.join(" ")),
    }
}

/// Announces a step, and says how long it took.
fn step(title: &str, work: impl FnOnce() -> Result<()>) -> Result<()> {
    eprintln!("\n==> {title}");
    let start = std::time::Instant::now();
    work()?;
    eprintln!("==> Done in {} s", start.elapsed().as_secs());
    Ok(())
}
