//! Tells one browser of the host, and takes that back.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tablane_shared::ids::Lane;

use super::browsers::{Account, Known, Lookup};
use super::bundle::{Family, host_manifest_in};
use crate::system::home::{self, Home};
use crate::system::output::say;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    pub browser: String,
    pub family: Family,
    pub manifest: PathBuf,
    registry_key: Option<String>,
}

impl Registration {
    pub fn of(browser: &Known, account: &Account, profile: Option<&Path>, lane: Lane, home: &Home) -> Self {
        let (folder, registry_key) = match browser.lookup(account, profile, lane) {
            Lookup::Folder(folder) => (folder, None),
            Lookup::Key(key) => (home.extension().join(format!("{}-host", browser.family.name())), Some(key)),
        };
        Self {
            browser: browser.name.to_owned(),
            family: browser.family,
            manifest: host_manifest_in(&folder, lane),
            registry_key,
        }
    }

    pub fn make(&self, changes: &Changes, program: &Path, lane: Lane) -> Result<()> {
        changes.write(&self.manifest, format!("{:#}\n", self.family.host_manifest(program, lane)).as_bytes())?;
        let value = ["/ve".as_ref(), "/d".as_ref(), self.manifest.as_os_str()];
        self.registry_key.iter().try_for_each(|key| changes.edit_registry("add", key, &value))
    }

    pub fn undo(&self, changes: &Changes) -> Result<()> {
        changes.remove(&self.manifest)?;
        self.registry_key.iter().try_for_each(|key| changes.edit_registry("delete", key, &[]))
    }
}

/// Makes each change, or in a dry run says it.
pub struct Changes {
    pub dry_run: bool,
}

impl Changes {
    pub fn make(&self, verb: &str, what: impl std::fmt::Display, change: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.dry_run {
            Ok(say!("would {verb} {what}")?)
        } else {
            change().with_context(|| format!("cannot {verb} {what}"))
        }
    }

    pub fn write(&self, path: &Path, content: &[u8]) -> Result<()> {
        self.make("write", path.display(), || home::write_atomically(path, content))
    }

    pub fn remove(&self, path: &Path) -> Result<()> {
        let remove = || Ok(if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }?);
        if path.exists() { self.make("remove", path.display(), remove) } else { Ok(()) }
    }

    fn edit_registry(&self, verb: &str, key: &str, arguments: &[&OsStr]) -> Result<()> {
        self.make(verb, key, || {
            let output = std::process::Command::new("reg").args([verb, key, "/f"]).args(arguments).output()?;
            ensure!(output.status.success() || verb == "delete", "{}", String::from_utf8_lossy(&output.stderr));
            Ok(())
        })
    }
}
