//! Builds the extension and lists its files, and the shipped compositions, for the binary to embed.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const TARGET: &str = "wasm32-unknown-unknown";

fn main() -> Result<()> {
    // Asked at run time: checkouts that share a target folder share this script's binary too.
    let host = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let root = host.parent().context("the host is in a workspace")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for source in [
        "extension/src",
        "extension/js",
        "extension/pages",
        "extension/Cargo.toml",
        "shared/src",
        "manifest",
        "compositions",
    ] {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }

    let wasm = build_wasm(root, &out)?;
    let is_release = env::var("PROFILE")? == "release";
    let mut bindings = wasm_bindgen_cli_support::Bindgen::new();
    bindings
        .input_path(wasm)
        .no_modules(true)?
        .typescript(false)
        .remove_name_section(is_release)
        .out_name("tablane")
        .generate(&out)?;
    fs::write(out.join("probe.js"), probe(&root.join("extension/js/probe"))?)?;

    let mut files = ["tablane.js", "tablane_bg.wasm", "probe.js"].map(|name| out.join(name)).to_vec();
    for (folder, endings) in
        [("extension/js", &["js"][..]), ("extension/pages", &["html", "css"]), ("manifest", &["png"])]
    {
        let is_wanted =
            |path: &PathBuf| endings.iter().any(|ending| path.extension().is_some_and(|own| own == *ending));
        files.extend(entries(&root.join(folder))?.into_iter().filter(is_wanted));
    }
    fs::write(out.join("extension_files.rs"), table(&files, "include_bytes", |path| path.to_owned())?)?;
    fs::write(
        out.join("compositions.rs"),
        table(&entries(&root.join("compositions"))?, "include_str", |path| path.join("SKILL.md"))?,
    )?;
    Ok(())
}

fn build_wasm(root: &Path, out: &Path) -> Result<PathBuf> {
    let profile = if env::var("PROFILE")? == "release" { "extension" } else { "extension-dev" };
    // A folder of its own, as the outer cargo holds the lock on its target folder. Every outer profile shares it.
    let outer = out.ancestors().skip_while(|folder| !folder.ends_with("build")).nth(2);
    let target_dir = outer.context("OUT_DIR is in TARGET/PROFILE/build")?.join("extension-build");
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(root).args(["build", "--package", "tablane-extension", "--target", TARGET, "--profile", profile]);
    for native_only in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_TARGET"] {
        cargo.env_remove(native_only);
    }
    let built = cargo.arg("--target-dir").arg(&target_dir).status()?.success();
    ensure!(built, "the extension did not build. If the target is missing, run `rustup target add {TARGET}`");
    Ok(target_dir.join(TARGET).join(profile).join("tablane_extension.wasm"))
}

/// The probe's files as one script, in a scope of its own so that it can be injected twice. `serve.js` starts it.
fn probe(folder: &Path) -> Result<String> {
    let mut parts = entries(folder)?;
    parts.retain(|part| part.extension().is_some_and(|ending| ending == "js"));
    parts.sort_by_key(|part| part.ends_with("serve.js"));
    let parts = parts.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    Ok(format!("(() => {{\n\"use strict\";\n{}}})();\n", parts.join("\n")))
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Rust source for a slice of names with their contents.
fn table(paths: &[PathBuf], include: &str, content: fn(&Path) -> PathBuf) -> Result<String> {
    let mut rows = String::new();
    for path in paths {
        writeln!(rows, "({:?}, {include}!({:?})),", path.file_name().context("a file has a name")?, content(path))?;
    }
    Ok(format!("&[\n{rows}]"))
}
