//! The descriptions of a release for npm, for MCP bundles and for the MCP registry.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};

use serde_json::{Value, json};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const DESCRIPTION: &str = "Lets an AI agent read and act in your own browser, or in a throw-away one";
/// As Node names them.
const PLATFORMS: [&str; 5] = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"];

fn node_os() -> &'static str {
    [("macos", "darwin"), ("windows", "win32")].into_iter().find(|(own, _)| *own == OS).map_or(OS, |(_, name)| name)
}

fn node_cpu() -> &'static str {
    if ARCH == "aarch64" { "arm64" } else { "x64" }
}

/// The registry takes a name only from its owner, whom a release on GitHub names.
fn registry_name() -> String {
    std::env::var("GITHUB_REPOSITORY_OWNER").map_or("example.tablane".to_owned(), |owner| format!("io.github.{owner}"))
        + "/tablane"
}

fn npm_package(name: &str) -> Value {
    json!({ "name": name, "version": VERSION, "description": DESCRIPTION, "license": env!("CARGO_PKG_LICENSE") })
}

pub fn npm_main() -> Value {
    let mut package = npm_package("tablane");
    package["bin"] = json!({ "tablane": "tablane.mjs" });
    package["mcpName"] = json!(registry_name());
    package["engines"] = json!({ "node": ">=26" });
    package["optionalDependencies"] =
        PLATFORMS.iter().map(|platform| (format!("tablane-{platform}"), VERSION)).collect();
    package
}

pub fn npm_binary() -> Value {
    let mut package = npm_package(&format!("tablane-{}-{}", node_os(), node_cpu()));
    (package["os"], package["cpu"]) = (json!([node_os()]), json!([node_cpu()]));
    package
}

pub fn bundle() -> Value {
    let program = format!("server/tablane{EXE_SUFFIX}");
    json!({
        "manifest_version": "0.3", "name": "tablane", "display_name": "Tablane", "version": VERSION,
        "description": DESCRIPTION, "author": { "name": "The Tablane project" }, "icon": "icon.png",
        "license": env!("CARGO_PKG_LICENSE"), "compatibility": { "platforms": [node_os()] },
        "server": { "type": "binary", "entry_point": program, "mcp_config": { "command": format!("${{__dirname}}/{program}"), "args": ["mcp"] } },
    })
}

pub fn registry_entry() -> Value {
    json!({
        "$schema": "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
        "name": registry_name(), "title": "Tablane", "description": DESCRIPTION, "version": VERSION,
        "packages": [{
            "registryType": "npm", "identifier": "tablane", "version": VERSION, "transport": { "type": "stdio" },
            "packageArguments": [{ "type": "positional", "value": "mcp" }],
        }],
    })
}
