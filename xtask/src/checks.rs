//! The linters and the tests.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::setup::{self, CHROMEDRIVER, CHROMIUM, FIREFOX, OPENBOX, OPENSSL, SSH, WASM_TARGET, XDOTOOL, XVFB};
use crate::step;

/// Every native command names the same packages. Cargo then picks the same features, and builds each crate once.
pub const NATIVE: [&str; 3] = ["--workspace", "--exclude", "tablane-extension"];
/// Each test may run a browser or two. On two cores, the third runs while another waits.
const THREADS: &str = "--test-threads=3";

pub fn all(sh: &Shell) -> Result<()> {
    setup::system_packages(sh, &[CHROMIUM, CHROMEDRIVER, FIREFOX, OPENBOX, OPENSSL, SSH, XDOTOOL, XVFB])?;
    lint(sh)?;
    prepare_e2e(sh)?;
    step("Native and end-to-end tests", || {
        cmd!(sh, "cargo build {NATIVE...} --all-targets").run()?;
        Ok(cmd!(sh, "cargo test {NATIVE...} --no-fail-fast -- {THREADS}").run()?)
    })?;
    wasm(sh)
}

pub fn lint(sh: &Shell) -> Result<()> {
    setup::wasm_target(sh)?;
    setup::npm_packages(sh, "extension")?;
    step("rustfmt", || Ok(cmd!(sh, "cargo fmt --all --check").run()?))?;
    step("Layers", || crate::layers::check(&sh.current_dir()))?;
    step("JavaScript lints and types", || {
        let bin = sh.current_dir().join("extension/node_modules/.bin");
        cmd!(sh, "{bin}/oxlint --deny-warnings").run()?;
        for project in ["extension/tsconfig.json", "extension/tsconfig.probe.json"] {
            cmd!(sh, "{bin}/tsc --project {project}").run()?;
        }
        Ok(())
    })?;
    step("clippy", || {
        for packages in [NATIVE.map(String::from).into(), extension_build(sh)] {
            cmd!(sh, "cargo clippy {packages...} --locked --all-targets --all-features -- -D warnings").run()?;
        }
        Ok(())
    })
}

pub fn wasm(sh: &Shell) -> Result<()> {
    setup::wasm_target(sh)?;
    setup::system_packages(sh, &[CHROMIUM, CHROMEDRIVER, FIREFOX])?;
    let runner = setup::wasm_test_runner(sh)?;
    let drivers = [("CHROMEDRIVER", which::which("chromedriver")?), ("GECKODRIVER", setup::geckodriver(sh)?)];
    for (chosen, driver) in &drivers {
        step(&format!("The extension's tests, through {}", driver.display()), || {
            let build = extension_build(sh);
            let test = cmd!(sh, "cargo test {build...} --tests");
            let test = drivers.iter().fold(test, |test, (variable, _)| test.env_remove(variable)).env(chosen, driver);
            let test = test.env("CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER", &runner);
            let patience = [("WASM_BINDGEN_TEST_TIMEOUT", "120"), ("WASM_BINDGEN_TEST_DRIVER_TIMEOUT", "60")];
            Ok(test.env("WASM_BINDGEN_USE_BROWSER", "1").envs(patience).run()?)
        })?;
    }
    Ok(())
}

pub fn e2e(sh: &Shell, filter: &[&str]) -> Result<()> {
    prepare_e2e(sh)?;
    cmd!(sh, "cargo build {NATIVE...} --bins --test e2e").run()?;
    Ok(cmd!(sh, "cargo test {NATIVE...} --test e2e -- {THREADS} {filter...}").run()?)
}

fn prepare_e2e(sh: &Shell) -> Result<()> {
    setup::wasm_target(sh)?;
    setup::system_packages(sh, &[CHROMIUM, FIREFOX, OPENBOX, OPENSSL, SSH, XDOTOOL, XVFB])?;
    setup::npm_packages(sh, "tests")
}

/// The extension as the host's build script builds it, so that the two share their dependencies.
fn extension_build(sh: &Shell) -> Vec<String> {
    let folder = setup::target_dir(sh).join("extension-build").display().to_string();
    let build =
        ["--package=tablane-extension", "--profile=extension-dev", "--target", WASM_TARGET, "--target-dir", &folder];
    build.map(String::from).into()
}
