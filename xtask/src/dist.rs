//! The release: a binary archive, and packages for npm, for MCP clients and for each browser's store.

use std::env::consts::{EXE_SUFFIX, OS};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::packages::{self, VERSION};
use crate::setup::{self, ZIP};
use crate::step;

const BUNDLER: &str = "@anthropic-ai/mcpb@2.1.2";
const LINTER: &str = "addons-linter@10.16.0";
const DOCUMENTS: [&str; 6] = ["skills", "README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];

pub fn run(sh: &Shell) -> Result<()> {
    setup::wasm_target(sh)?;
    let (npm, npx, target) = (which::which("npm")?, which::which("npx")?, cmd!(sh, "rustc --print host-tuple").read()?);
    step("Building Tablane", || Ok(cmd!(sh, "cargo build --release --locked --package tablane").run()?))?;
    let (release, binary) = (setup::target_dir(sh).join("release"), format!("tablane{EXE_SUFFIX}"));
    let out = setup::target_dir(sh).join("dist");
    sh.remove_path(&out)?;
    sh.create_dir(&out)?;
    let scratch = sh.create_temp_dir()?;
    let scratch = scratch.path();

    step("The binary archive", || {
        let name = format!("tablane-{VERSION}-{target}");
        let folder = sh.create_dir(scratch.join(&name))?;
        cmd!(sh, "cp -R {release}/{binary} {DOCUMENTS...} {folder}").run()?;
        Ok(cmd!(sh, "tar -czf {out}/{name}.tar.gz -C {scratch} {name}").run()?)
    })?;
    step("The npm packages", || {
        let launcher = sh.current_dir().join("manifest/tablane.mjs");
        for (name, package, file) in
            [("main", packages::npm_main(), launcher), ("binary", packages::npm_binary(), release.join(&binary))]
        {
            let folder = sh.create_dir(scratch.join(name))?;
            sh.write_file(folder.join("package.json"), format!("{package:#}\n"))?;
            cmd!(sh, "cp {file} README.md LICENSE-APACHE LICENSE-MIT {folder}").run()?;
            cmd!(sh, "{npm} pack --silent --pack-destination {out} {folder}").run()?;
        }
        Ok(sh.write_file(out.join("server.json"), format!("{:#}\n", packages::registry_entry()))?)
    })?;
    step("The MCP bundle", || {
        let folder = scratch.join("bundle");
        sh.copy_file(release.join(&binary), sh.create_dir(folder.join("server"))?)?;
        sh.copy_file("manifest/icon-128.png", folder.join("icon.png"))?;
        sh.write_file(folder.join("manifest.json"), format!("{:#}\n", packages::bundle()))?;
        // It checks the manifest against the official schema first.
        Ok(cmd!(sh, "{npx} --yes {BUNDLER} pack {folder} {out}/tablane-{VERSION}-{target}.mcpb").run()?)
    })?;
    step("The store packages", || {
        // They are the same on every system.
        if OS != "linux" {
            return Ok(());
        }
        setup::system_packages(sh, &[ZIP])?;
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
