//! The release: a binary archive, and a package for each browser's store.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::setup::{self, NPM, ZIP};
use crate::step;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LINTER: &str = "addons-linter@10.16.0";
const DOCUMENTS: [&str; 5] = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];

pub fn run(sh: &Shell) -> Result<()> {
    setup::wasm_target(sh)?;
    setup::system_packages(sh, &[NPM, ZIP])?;
    step("Building Tablane", || Ok(cmd!(sh, "cargo build --release --locked --package tablane").run()?))?;
    let (release, binary) = (setup::target_dir(sh).join("release"), format!("tablane{EXE_SUFFIX}"));
    let out = setup::target_dir(sh).join("dist");
    sh.remove_path(&out)?;
    sh.create_dir(&out)?;
    let scratch = sh.create_temp_dir()?;
    let scratch = scratch.path();

    step("The binary archive", || {
        let name = format!("tablane-{VERSION}-{ARCH}-{OS}");
        let folder = sh.create_dir(scratch.join(&name))?;
        cmd!(sh, "cp -R {release}/{binary} {DOCUMENTS...} {folder}").run()?;
        Ok(cmd!(sh, "tar -czf {out}/{name}.tar.gz -C {scratch} {name}").run()?)
    })?;
    step("The store packages", || {
        let install = cmd!(sh, "{release}/{binary} install --profile {scratch}/profile");
        install.env("TABLANE_HOME", scratch).ignore_stdout().run()?;
        for browser in ["chromium", "firefox"] {
            let _inside = sh.push_dir(scratch.join("extension").join(browser));
            // The Chrome Web Store refuses a manifest with a key, and gives the extension its own.
            let manifest = sh.read_file("manifest.json")?;
            sh.write_file(
                "manifest.json",
                manifest.split_inclusive('\n').filter(|line| !line.starts_with("  \"key\":")).collect::<String>(),
            )?;
            cmd!(sh, "zip -q -r -X {out}/tablane-{VERSION}-{browser}.zip .").run()?;
        }
        Ok(cmd!(sh, "npx --yes {LINTER} {out}/tablane-{VERSION}-firefox.zip").run()?)
    })?;
    sh.read_dir(&out)?.iter().for_each(|file| println!("{}", file.display()));
    Ok(())
}
