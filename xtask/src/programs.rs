//! Builds and runs the demo and the benchmark, which live in the tests package beside the harness.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::checks::NATIVE;
use crate::setup::{self, CHROMIUM, CURL, FIREFOX, JQ, PYTHON, SQLITE};
use crate::step;

pub fn demo(sh: &Shell, args: &[&str]) -> Result<()> {
    setup::wasm_target(sh)?;
    setup::system_packages(sh, &[if args.contains(&"--firefox") { FIREFOX } else { CHROMIUM }])?;
    step("Building Tablane", || Ok(cmd!(sh, "cargo build {NATIVE...} --bins").run()?))?;
    run(Command::new(setup::target_dir(sh).join("debug/demo")).args(args))
}

pub fn bench(sh: &Shell, caller_dir: &Path, args: &[&str]) -> Result<()> {
    setup::wasm_target(sh)?;
    setup::system_packages(sh, &[CHROMIUM, FIREFOX, PYTHON, CURL, JQ, SQLITE])?;
    setup::npm_packages(sh, "tests")?;
    let target = setup::target_dir(sh);
    step("Building Tablane and the benchmark", || {
        // Apart, so that the binary has the features that users get.
        if sh.var_os("TABLANE_BINARY").is_none() {
            cmd!(sh, "cargo build --release --package tablane").run()?;
        }
        Ok(cmd!(sh, "cargo build --release --package tablane-tests --features bench --bin bench").run()?)
    })?;
    let mut bench = Command::new(target.join("release/bench"));
    run(bench.args(args).env("TABLANE_BENCH_TOOLS", target.join("tools")).current_dir(caller_dir))
}

pub fn yard(sh: &Shell, args: &[&str]) -> Result<()> {
    setup::system_packages(sh, &[PYTHON, CURL, JQ, SQLITE])?;
    cmd!(sh, "cargo build --quiet --package tablane-tests --features bench --bin bench").run()?;
    let target = setup::target_dir(sh);
    run(Command::new(target.join("debug/bench"))
        .arg("yard")
        .args(args)
        .env("TABLANE_BENCH_TOOLS", target.join("tools")))
}

pub fn tables(sh: &Shell, corpus: &Path) -> Result<()> {
    bench(sh, &sh.current_dir(), &[&corpus.to_string_lossy(), "--only", "token-costs"])?;
    let phrases = cmd!(sh, "node tests/tables/relative-times.mjs").read()?;
    sh.write_file("shared/src/reader/identity/relative-times.txt", phrases + "\n")?;
    Ok(cmd!(sh, "cargo test -p tablane-shared --lib the_table_is_folded").env("UPDATE_DOCS", "1").run()?)
}

/// Unlike the shell's commands, this one keeps the terminal's input.
fn run(program: &mut Command) -> Result<()> {
    let status = program.status()?;
    ensure!(status.success(), "{} failed ({status})", program.get_program().display());
    Ok(())
}
