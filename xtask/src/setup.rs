//! Installs what is missing: system packages, the wasm target, npm packages and test tools.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::step;

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// A Debian package, and the programs that show that it, or its like, is there.
pub struct Package(&'static str, &'static [&'static str]);

pub const CHROMIUM: Package = Package("chromium", &["chromium", "chromium-browser", "google-chrome"]);
pub const CHROMEDRIVER: Package = Package("chromium-driver", &["chromedriver"]);
/// Other editions refuse an unsigned add-on.
pub const FIREFOX: Package = Package("firefox-esr", &["firefox-esr"]);
pub const CURL: Package = Package("curl", &["curl"]);
pub const JQ: Package = Package("jq", &["jq"]);
pub const SQLITE: Package = Package("sqlite3", &["sqlite3"]);
pub const OPENBOX: Package = Package("openbox", &["openbox"]);
pub const XDOTOOL: Package = Package("xdotool", &["xdotool"]);
pub const OPENSSL: Package = Package("openssl", &["openssl"]);
pub const PYTHON: Package = Package("python3-venv", &["python3"]);
pub const SSH: Package = Package("openssh-server", &["/usr/sbin/sshd"]);
pub const MINGW: Package = Package("gcc-mingw-w64-x86-64", &["x86_64-w64-mingw32-gcc"]);
pub const WINE: [Package; 2] = [Package("wine", &["wine"]), Package("wine64", &["wine"])];
pub const XVFB: Package = Package("xvfb", &["Xvfb"]);
pub const ZIP: Package = Package("zip", &["zip"]);

pub fn system_packages(sh: &Shell, packages: &[Package]) -> Result<()> {
    let missing = packages.iter().filter(|Package(_, programs)| !programs.iter().any(|name| is_on_path(name)));
    let missing: &Vec<_> = &missing.map(|Package(name, _)| *name).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let advice = format!("install these programs, put them on PATH and try again: {}", missing.join(", "));
    ensure!(is_on_path("apt-get"), advice);
    step(&format!("Installing {} with apt", missing.join(", ")), || {
        let is_root = cmd!(sh, "id -u").read()? == "0";
        let (elevate, quiet) = (if is_root { "env" } else { "sudo" }, "DEBIAN_FRONTEND=noninteractive");
        // One unreachable source fails the update, though the packages may still be had.
        let _ = cmd!(sh, "{elevate} apt-get update").run();
        cmd!(sh, "{elevate} {quiet} apt-get install --yes --no-install-recommends {missing...}").run().context(advice)
    })
}

pub fn wasm_target(sh: &Shell) -> Result<()> {
    rust_target(sh, WASM_TARGET)
}

pub fn rust_target(sh: &Shell, target: &str) -> Result<()> {
    if sh.path_exists(cmd!(sh, "rustc --print target-libdir --target {target}").read()?) {
        return Ok(());
    }
    step(&format!("Installing Rust's {target} target"), || {
        let added = cmd!(sh, "rustup target add {target}").run();
        added.with_context(|| format!("install Rust's standard library for {target} and try again"))
    })
}

/// Brings a folder's `node_modules` in line with its lock file.
pub fn npm_packages(sh: &Shell, folder: &str) -> Result<()> {
    let _inside = sh.push_dir(folder);
    let (lock, installed) = (sh.read_file("package-lock.json")?, "node_modules/.installed-lock");
    if sh.read_file(installed).is_ok_and(|old| old == lock) {
        return Ok(());
    }
    step(&format!("Installing the npm packages of {folder}/"), || {
        cmd!(sh, "npm ci --engine-strict --ignore-scripts --no-audit --no-fund").run()?;
        Ok(sh.write_file(installed, lock)?)
    })
}

pub fn geckodriver(sh: &Shell) -> Result<PathBuf> {
    if let Ok(found) = which::which("geckodriver") {
        return Ok(found);
    }
    tool(sh, "geckodriver", "geckodriver", |root| {
        if !is_on_path("micromamba")
            || cmd!(sh, "micromamba create -y -p {root} -c conda-forge geckodriver").run().is_err()
        {
            cmd!(sh, "cargo install geckodriver --locked --debug --root {root}").run()?;
        }
        Ok(())
    })
}

/// The runner must have the version of the workspace's wasm-bindgen.
pub fn wasm_test_runner(sh: &Shell) -> Result<PathBuf> {
    let package = cmd!(sh, "cargo pkgid wasm-bindgen").read()?;
    let (_, version) = package.rsplit_once('@').context("wasm-bindgen has no version")?;
    let runner = "wasm-bindgen-test-runner";
    tool(sh, &format!("{runner}-{version}"), runner, |root| {
        // Unoptimised and without TLS, it builds in a fraction of the time.
        let cheap = ["--debug", "--no-default-features", "--config", "profile.dev.debug=false"];
        Ok(cmd!(sh, "cargo install wasm-bindgen-cli@{version} --locked --bin {runner} --root {root} {cheap...}")
            .run()?)
    })
}

/// The path of a program in a folder of its own under `target/tools`, which `install` fills the first time.
fn tool(sh: &Shell, folder: &str, program: &str, install: impl FnOnce(&PathBuf) -> Result<()>) -> Result<PathBuf> {
    let root = target_dir(sh).join("tools").join(folder);
    let path = root.join("bin").join(program);
    if !path.exists() {
        step(&format!("Installing {folder} in {}", root.display()), || install(&root))?;
    }
    Ok(path)
}

pub fn target_dir(sh: &Shell) -> PathBuf {
    sh.current_dir().join(sh.var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

fn is_on_path(program: &str) -> bool {
    which::which(program).is_ok()
}
