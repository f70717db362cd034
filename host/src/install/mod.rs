//! `install` and `uninstall`: the extension's files, the script that starts the bridge, and each browser's registration.

pub mod browsers;
pub mod bundle;
pub mod checks;
mod clients;

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};
use tablane_shared::ids::Lane;

use self::browsers::{KNOWN, Known};
use self::bundle::{Family, host_manifest_in};
use crate::system::home::{self, HOME_VARIABLE, Home};
use crate::system::output::say;

#[derive(Args, Clone, Default)]
pub struct Selection {
    /// chrome, chromium, edge, brave, vivaldi or firefox [default: those that are present]
    #[arg(long, value_name = "NAME", value_parser = Known::named)]
    browser: Vec<&'static Known>,
    /// The folder that a Chromium-family browser is started with as --user-data-dir
    #[arg(long, value_name = "DIR")]
    profile: Option<PathBuf>,
}

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Say what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
}

impl Options {
    pub fn removes_all(&self) -> bool {
        self.selection.is_empty() && !self.dry_run
    }
}

/// Where one browser is told of the host.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    pub browser: String,
    pub family: Family,
    pub manifest: PathBuf,
    registry_key: Option<String>,
}

impl Selection {
    pub fn is_empty(&self) -> bool {
        self.browser.is_empty() && self.profile.is_none()
    }

    pub fn registrations(&self, home: &Home) -> Result<Vec<Registration>> {
        let user = home::user_folders()?;
        let profile = self.profile.as_deref().map(std::path::absolute).transpose()?;
        let chosen: Vec<&Known> = match (self.browser.as_slice(), &profile) {
            ([], Some(_)) => Known::named("chromium").into_iter().collect(),
            ([], None) => KNOWN.iter().filter(|browser| browser.is_present(&user)).collect(),
            (named, _) => named.to_vec(),
        };
        let registration = |browser: &Known| {
            let registry_key = browser.registry_key();
            let folder = match registry_key {
                Some(_) => home.extension().join(format!("{}-host", browser.family.name())),
                None => browser.hosts_folder(&user, profile.as_deref()),
            };
            Registration {
                browser: browser.name.to_owned(),
                family: browser.family,
                manifest: host_manifest_in(&folder),
                registry_key,
            }
        };
        Ok(chosen.into_iter().map(registration).collect())
    }
}

fn record_file(home: &Home) -> PathBuf {
    home.extension().join("registered.json")
}

/// What earlier installs registered, custom profiles included.
pub fn registered(home: &Home) -> Vec<Registration> {
    fs::read(record_file(home)).ok().and_then(|record| serde_json::from_slice(&record).ok()).unwrap_or_default()
}

fn launcher(home: &Home) -> PathBuf {
    home.extension().join(if cfg!(windows) { "start-bridge.bat" } else { "start-bridge" })
}

/// A browser passes its own environment to the host, which need not have our home folder in it.
fn launcher_script(program: &Path) -> Result<String> {
    let text = |path: &Path| {
        path.to_str().map(str::to_owned).with_context(|| format!("{} is not valid Unicode", path.display()))
    };
    let (program, folder) = (text(program)?, Home::chosen()?.as_deref().map(text).transpose()?.unwrap_or_default());
    Ok(match cfg!(windows) {
        true => format!(
            "@echo off\r\nchcp 65001 >nul\r\nset \"{HOME_VARIABLE}={}\"\r\n\"{}\" %*\r\n",
            folder.replace('%', "%%"),
            program.replace('%', "%%")
        ),
        false => format!(
            "#!/bin/sh\n{HOME_VARIABLE}={} exec {} \"$@\"\n",
            shlex::try_quote(&folder)?,
            shlex::try_quote(&program)?
        ),
    })
}

/// Makes each change, or in a dry run says it.
struct Changes {
    dry_run: bool,
}

impl Changes {
    fn make(&self, verb: &str, what: impl std::fmt::Display, change: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.dry_run {
            Ok(say!("would {verb} {what}")?)
        } else {
            change().with_context(|| format!("cannot {verb} {what}"))
        }
    }

    fn write(&self, path: &Path, content: &[u8]) -> Result<()> {
        self.make("write", path.display(), || home::write_atomically(path, content))
    }

    fn remove(&self, path: &Path) -> Result<()> {
        let remove = || Ok(if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }?);
        if path.exists() { self.make("remove", path.display(), remove) } else { Ok(()) }
    }

    fn edit_registry(&self, verb: &str, key: &str, arguments: &[&std::ffi::OsStr]) -> Result<()> {
        self.make(verb, key, || {
            let output = std::process::Command::new("reg").args([verb, key, "/f"]).args(arguments).output()?;
            ensure!(output.status.success() || verb == "delete", "{}", String::from_utf8_lossy(&output.stderr));
            Ok(())
        })
    }
}

pub fn install(home: &Home, options: &Options) -> Result<()> {
    let (changes, program, user) =
        (Changes { dry_run: options.dry_run }, std::env::current_exe()?, home::user_folders()?);
    for (browser, kind) in KNOWN.iter().filter_map(|browser| Some((browser.name, browser.sandboxed_as(&user)?))) {
        say!(
            "The {kind} build of {browser} is sandboxed and cannot start the host, so it is not registered. Use a build from its makers or your distribution."
        )?;
    }
    let new = options.selection.registrations(home)?;
    if new.is_empty() {
        bail!(
            "no supported browser was found. Install Chrome, Chromium, Edge, Brave, Vivaldi or Firefox, or name one with --browser"
        );
    }
    if !options.dry_run {
        home::private_folder(&home.extension())?;
    }
    for family in Family::BOTH {
        for (name, content) in family.files(Lane::Live) {
            changes.write(&home.extension().join(family.name()).join(name), &content)?;
        }
    }
    changes.write(&home.extension().join("firefox.xpi"), &Family::Firefox.zipped(Lane::Live)?)?;
    changes.write(&launcher(home), launcher_script(&program)?.as_bytes())?;
    #[cfg(unix)]
    if !options.dry_run {
        fs::set_permissions(launcher(home), std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    let mut all = registered(home);
    all.retain(|earlier| !new.contains(earlier) && earlier.manifest.exists());
    all.extend(new.iter().cloned());
    changes.write(&record_file(home), &serde_json::to_vec_pretty(&all)?)?;
    for Registration { family, manifest, registry_key, .. } in &new {
        changes.write(manifest, format!("{:#}\n", family.host_manifest(&launcher(home))).as_bytes())?;
        if let Some(key) = registry_key {
            changes.edit_registry("add", key, &["/ve".as_ref(), "/d".as_ref(), manifest.as_os_str()])?;
        }
    }
    print_next_steps(home, &new)?;
    clients::print(&program)?;
    say!(
        "\n4. Check it: `tablane doctor`. Agents see no site until you allow it, in the popup or with `tablane allow example.com`."
    )?;
    let places: Vec<String> = new.iter().map(|own| own.manifest.display().to_string()).collect();
    Ok(say!("\nWritten: {}, {}", home.extension().display(), places.join(", "))?)
}

fn print_next_steps(home: &Home, registrations: &[Registration]) -> io::Result<()> {
    say!("1. Load the extension, unless the browser has it already.")?;
    for family in Family::BOTH {
        let names: Vec<&str> =
            registrations.iter().filter(|own| own.family == family).map(|own| own.browser.as_str()).collect();
        let (page, steps, path) = match family {
            _ if names.is_empty() => continue,
            Family::Chromium => ("chrome://extensions", "turn on Developer mode, choose Load unpacked", "chromium"),
            Family::Firefox => ("about:debugging#/runtime/this-firefox", "choose Load Temporary Add-on", "firefox.xpi"),
        };
        say!("  {}: open {page}, {steps}, and pick\n    {}", names.join(", "), home.extension().join(path).display())?;
    }
    let keys = if cfg!(target_os = "macos") { "Command+Shift+G" } else { "Ctrl+L" };
    say!("  The file picker hides that folder: press {keys} in it, and paste the path.")?;
    say!(
        "\n2. Pin Tablane's icon, under the puzzle piece in the toolbar. It shows when an agent works or asks for you."
    )?;
    if registrations.iter().any(|own| own.family == Family::Chromium) {
        say!(
            "  While an agent acts, the browser shows a bar: Tablane \"started debugging this browser\". Its Cancel pauses Tablane."
        )?;
    }
    Ok(())
}

pub fn uninstall(home: &Home, options: &Options) -> Result<()> {
    let changes = Changes { dry_run: options.dry_run };
    let (mut kept, mut removed) = (registered(home), options.selection.registrations(home)?);
    if options.selection.is_empty() {
        // A manifest that this home did not write may be another installation's.
        removed.retain(|own| checks::program_of(own).is_ok_and(|program| program == launcher(home)));
        removed.append(&mut kept);
    }
    kept.retain(|own| removed.iter().all(|other| other.manifest != own.manifest));
    for (index, Registration { manifest, registry_key, .. }) in removed.iter().enumerate() {
        if removed[..index].iter().all(|earlier| earlier.manifest != *manifest) {
            changes.remove(manifest)?;
        }
        registry_key.iter().try_for_each(|key| changes.edit_registry("delete", key, &[]))?;
    }
    // A bridge ends when its socket goes. A browser that is still registered starts another.
    changes.remove(&home.sockets())?;
    if !kept.is_empty() {
        return changes.write(&record_file(home), &serde_json::to_vec_pretty(&kept)?);
    }
    [home.extension(), home.sessions(), home.ledger()].iter().try_for_each(|folder| changes.remove(folder))?;
    say!("Agents are cut off. Now remove Tablane from the browser's extensions page.")?;
    for path in [home.grants(), home.compositions(), home.logs(), home.downloads(), home.profiles()] {
        // Only an empty folder goes.
        if path.exists() && (options.dry_run || fs::remove_dir(&path).is_err()) {
            say!("kept {}", path.display())?;
        }
    }
    if !options.dry_run {
        let _ = (fs::remove_file(home.grants().with_extension("lock")), fs::remove_dir(home.data()));
    }
    Ok(())
}
