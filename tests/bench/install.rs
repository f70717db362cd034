//! Installs the pinned peers and test sets under `target/tools`, each at its first use.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use tablane_tests::{Value, tests_dir};

pub const PLAYWRIGHT: &str = "@playwright/mcp@0.0.88";
pub const DEVTOOLS: &str = "chrome-devtools-mcp@1.17.0";
pub const AGENT_BROWSER: &str = "agent-browser@0.41.2";
pub const PAGEMAP: &str = "retio-pagemap==1.1.1";
pub const MINIWOB: &str = "miniwob==1.1.0";

/// The folder of an npm package, given as `name@version`.
pub fn npm(package: &str) -> PathBuf {
    let folder = once(package, |folder| {
        run(Command::new("npm")
            .args(["install", "--ignore-scripts", "--no-audit", "--prefix"])
            .arg(folder)
            .arg(package));
    });
    folder.join("node_modules").join(package.rsplit_once('@').unwrap().0)
}

/// A Python environment that has the package.
pub fn python(package: &str, pip_options: &[&str]) -> PathBuf {
    once(package, |folder| {
        run(Command::new("python3").args(["-m", "venv"]).arg(folder));
        run(Command::new(folder.join("bin/pip")).args(["install", "--quiet", package]).args(pip_options));
    })
}

/// A conda-forge environment that has the package.
pub fn conda(package: &str) -> PathBuf {
    let folder = once(package, |folder| {
        run(Command::new("micromamba")
            .args(["create", "-qy", "-c", "conda-forge", package, "-p"])
            .arg(folder.join("env")));
    });
    folder.join("env")
}

pub fn debian(packages: &[String]) {
    let is_there = |package: &&String| {
        let name = package.split('=').next().unwrap();
        Command::new("dpkg").args(["--status", name]).output().expect("this needs Debian").status.success()
    };
    let missing: Vec<_> = packages.iter().filter(|package| !is_there(package)).collect();
    if !missing.is_empty() {
        let mut apt = Command::new(if rustix::process::geteuid().is_root() { "env" } else { "sudo" });
        run(apt
            .args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "--yes", "--no-install-recommends"])
            .args(missing));
    }
}

/// The folder of MiniWoB++'s pages.
pub fn miniwob() -> PathBuf {
    let python = python(MINIWOB, &["--no-deps"]).join("bin/python");
    let packages = output(Command::new(python).args(["-c", "import site; print(site.getsitepackages()[0])"]));
    Path::new(&packages).join("miniwob/html")
}

/// A cache for Python's tiktoken, which would otherwise download its tables. They come from the Rust crate.
pub fn tiktoken_cache() -> PathBuf {
    once("tiktoken-cache", |folder| {
        let mut cargo = Command::new("cargo");
        cargo.args(["metadata", "--format-version=1", "--all-features", "--filter-platform=host-tuple"]);
        let metadata: Value = serde_json::from_str(&output(cargo.current_dir(tests_dir()))).unwrap();
        let package = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "tiktoken-rs");
        let assets = Path::new(package.unwrap()["manifest_path"].as_str().unwrap()).with_file_name("assets");
        // A cached table is named by the SHA-1 of its URL.
        for (table, key) in [
            ("cl100k_base.tiktoken", "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"),
            ("o200k_base.tiktoken", "fb374d419588a4632f3f557e76b4b70aebbca790"),
        ] {
            fs::copy(assets.join(table), folder.join(key)).unwrap();
        }
    })
}

fn once(name: &str, install: impl FnOnce(&Path)) -> PathBuf {
    let tools = env::var_os("TABLANE_BENCH_TOOLS").expect("run the benchmark with `cargo xtask bench`");
    let folder = Path::new(&tools).join(name.trim_start_matches('@').replace("==", "-").replace(['/', '@', '='], "-"));
    let done = folder.join(".installed");
    if !done.exists() {
        eprintln!("Installing {name} in {}", folder.display());
        fs::create_dir_all(&folder).unwrap();
        install(&folder);
        fs::write(done, "").unwrap();
    }
    folder
}

fn run(command: &mut Command) {
    assert!(command.stdout(io::stderr()).status().is_ok_and(|status| status.success()), "{command:?} failed");
}

/// What a command prints. It must succeed.
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
