//! `install` and `uninstall`: the extension's files, a copy of the binary, and each browser's registration.

pub mod browsers;
pub mod bundle;
pub mod checks;
mod clients;
mod registration;

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Result, bail};
use clap::Args;
use tablane_shared::ids::Lane;
use tablane_shared::wire::is_newer;

use self::browsers::{Account, KNOWN, Known};
use self::bundle::Family;
pub use self::registration::{Changes, Registration};
use crate::VERSION;
use crate::system::home::{self, Home, OWN_HOME_MARK};
use crate::system::output::say;

#[derive(Args, Clone, Default)]
pub struct Selection {
    /// chrome, chromium, edge, firefox, brave, vivaldi, opera, arc, chrome-beta or chrome-canary [default: those that are present]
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

impl Selection {
    pub fn is_empty(&self) -> bool {
        self.browser.is_empty() && self.profile.is_none()
    }

    pub fn registrations(&self, home: &Home) -> Result<Vec<Registration>> {
        let user = Account::current()?;
        let profile = self.profile.as_deref().map(std::path::absolute).transpose()?;
        let chosen: Vec<&Known> = match (self.browser.as_slice(), &profile) {
            ([], Some(_)) => Known::named("chromium").into_iter().collect(),
            ([], None) => KNOWN.iter().filter(|browser| browser.is_present(&user)).collect(),
            (named, _) => named.to_vec(),
        };
        Ok(chosen
            .into_iter()
            .map(|browser| Registration::of(browser, &user, profile.as_deref(), Lane::Live, home))
            .collect())
    }
}

fn record_file(home: &Home) -> PathBuf {
    home.extension().join("registered.json")
}

/// What earlier installs registered, custom profiles included.
pub fn registered(home: &Home) -> Vec<Registration> {
    fs::read(record_file(home)).ok().and_then(|record| serde_json::from_slice(&record).ok()).unwrap_or_default()
}

fn version_file(home: &Home) -> PathBuf {
    home.program().with_file_name("version")
}

/// Brings an older installation up to this binary, as when npx has fetched a newer one for an agent.
pub fn refresh_if_older(home: &Home) -> Result<()> {
    let is_older = fs::read_to_string(version_file(home)).is_ok_and(|installed| is_newer(VERSION, &installed));
    if is_older { write_files(home, &Changes { dry_run: false }, &[]) } else { Ok(()) }
}

/// The registrations of earlier installs are written again too, so that none leads to an older binary.
fn write_files(home: &Home, changes: &Changes, new: &[Registration]) -> Result<()> {
    let was_current = fs::read_to_string(version_file(home)).is_ok_and(|installed| installed == VERSION);
    if !changes.dry_run {
        home::private_folder(&home.extension())?;
    }
    for family in Family::BOTH {
        for (name, content) in family.files(Lane::Live) {
            changes.write(&home.extension().join(family.name()).join(name), &content)?;
        }
    }
    changes.write(&home.extension().join("firefox.xpi"), &Family::Firefox.zipped(Lane::Live)?)?;
    changes.make("write", home.program().display(), || copy_binary(&home.program()))?;
    Home::chosen()?.iter().try_for_each(|_| changes.write(&home.program().with_file_name(OWN_HOME_MARK), b""))?;
    let mut all = registered(home);
    all.retain(|earlier| !new.contains(earlier) && earlier.manifest.exists());
    all.extend(new.iter().cloned());
    changes.write(&record_file(home), &serde_json::to_vec_pretty(&all)?)?;
    all.iter().try_for_each(|registration| registration.make(changes, &home.program(), Lane::Live))?;
    changes.write(&version_file(home), VERSION.as_bytes())?;
    // An older bridge ends when its socket goes, and the extension reloads itself for the next.
    if was_current { Ok(()) } else { changes.remove(&home.sockets()) }
}

/// A program that runs can be moved, but not written over.
fn copy_binary(to: &Path) -> Result<()> {
    let (own, [new, old]) = (std::env::current_exe()?, ["new", "old"].map(|ending| to.with_extension(ending)));
    if own.canonicalize().ok() != to.canonicalize().ok() {
        to.parent().map_or(Ok(()), home::private_folder)?;
        fs::copy(own, &new)?;
        let _ = (fs::remove_file(&old), fs::rename(to, &old));
        fs::rename(new, to)?;
        let _ = fs::remove_file(old);
    }
    Ok(())
}

pub fn install(home: &Home, options: &Options) -> Result<()> {
    let user = Account::current()?;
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
    write_files(home, &Changes { dry_run: options.dry_run }, &new)?;
    print_next_steps(home, &new)?;
    clients::print(&home.program())?;
    say!(
        "\n4. Check it: `tablane doctor`. Agents see no site until you allow it, in the popup or with `tablane allow example.com`."
    )?;
    let places: Vec<String> = new.iter().map(|own| own.manifest.display().to_string()).collect();
    Ok(say!("\nWritten: {}, {}, {}", home.program().display(), home.extension().display(), places.join(", "))?)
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
        removed.retain(|own| checks::program_of(own).is_ok_and(|program| program.starts_with(home.data())));
        let (user, browsers) = (Account::current()?, KNOWN.iter());
        let for_automation = browsers.map(|browser| Registration::of(browser, &user, None, Lane::Automation, home));
        removed.extend(for_automation.filter(|own| own.manifest.exists()));
        removed.append(&mut kept);
    }
    kept.retain(|own| removed.iter().all(|other| other.manifest != own.manifest));
    removed.sort_by(|a, b| a.manifest.cmp(&b.manifest));
    removed.dedup();
    removed.iter().try_for_each(|registration| registration.undo(&changes))?;
    // A bridge ends when its socket goes. A browser that is still registered starts another.
    changes.remove(&home.sockets())?;
    if !kept.is_empty() {
        return changes.write(&record_file(home), &serde_json::to_vec_pretty(&kept)?);
    }
    [home.extension(), home.sessions(), home.ledger(), home.firefox_cache()]
        .iter()
        .try_for_each(|folder| changes.remove(folder))?;
    // Windows keeps a program for as long as it runs.
    if let Some(Err(error)) = home.program().parent().map(|folder| changes.remove(folder)) {
        say!("{error:#}")?;
    }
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
