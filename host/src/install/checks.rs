//! What can be told about an installation from its files. Each fault comes with its fix.

use std::path::PathBuf;

use serde_json::Value;

use super::bundle::Family;
use super::{Registration, registered};
use crate::VERSION;
use crate::system::home::Home;

pub const NOT_INSTALLED: &str =
    "The host manifest is missing: no browser has Tablane registered. Run `tablane install`.";
pub const NOT_RUNNING: &str = "The browser is not running, or the Tablane extension is not loaded and switched on in it. \
                               Start the browser; `tablane install` says how to load the extension.";

/// The program that a sound host manifest starts.
pub fn program_of(registration: &Registration) -> Result<PathBuf, String> {
    let Registration { browser, family, manifest: file, .. } = registration;
    let fault = |what: &str| {
        format!("The host manifest for {browser} ({}) {what}. Run `tablane install` to write it again.", file.display())
    };
    let text = std::fs::read(file).map_err(|_| fault("is missing"))?;
    let manifest: Value =
        serde_json::from_slice(&text).map_err(|error| fault(&format!("is not valid JSON ({error})")))?;
    let program = PathBuf::from(manifest["path"].as_str().unwrap_or_default());
    if which::which(&program).is_err() || program.is_relative() {
        return Err(fault(&format!("has a wrong path: {} is not a program", program.display())));
    }
    let expected = family.host_manifest(&program, tablane_shared::ids::Lane::Live);
    let key = if *family == Family::Firefox { "allowed_extensions" } else { "allowed_origins" };
    if !manifest[key].as_array().is_some_and(|allowed| allowed.contains(&expected[key][0])) {
        return Err(fault(&format!("allows the wrong extension id: {} instead of {}", manifest[key], expected[key])));
    }
    match ["name", "type"].into_iter().find(|key| manifest[key] != expected[key]) {
        Some(key) => Err(fault(&format!("has a wrong {key}"))),
        None => Ok(program),
    }
}

pub fn extension_files(home: &Home, family: Family) -> Result<PathBuf, String> {
    let folder = home.extension().join(family.name());
    let manifest: Option<Value> =
        std::fs::read(folder.join("manifest.json")).ok().and_then(|text| serde_json::from_slice(&text).ok());
    match manifest.as_ref().and_then(|manifest| manifest["version"].as_str()) {
        Some(VERSION) => Ok(folder),
        Some(other) => Err(tablane_shared::wire::version_mismatch(VERSION, other)),
        None => Err(format!("The extension's files are missing from {}. Run `tablane install`.", folder.display())),
    }
}

/// Why no browser could connect, if the files show it.
pub fn first_fault(home: &Home) -> Option<String> {
    let registrations = registered(home);
    let fault = |registration: &Registration| {
        program_of(registration).and_then(|_| extension_files(home, registration.family)).err()
    };
    registrations.iter().find_map(fault).or(registrations.is_empty().then(|| NOT_INSTALLED.to_owned()))
}
