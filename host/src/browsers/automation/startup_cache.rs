//! Firefox spends a third of its start compiling its own scripts. That code is kept from one throw-away profile for
//! the next, and nothing else is. Firefox discards it if `compatibility.ini` names another build.

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::system::home;

const BUILD: &str = "compatibility.ini";
/// What its main process writes. No page's process has a hand in these.
const FILES: [&str; 3] = [BUILD, "startupCache/scriptCache.bin", "startupCache/startupCache.8.little"];
/// Firefox writes them once it is idle.
const LOOK_AGAIN: Duration = Duration::from_secs(5);

/// Puts the kept code into a new profile, and keeps that profile's in turn if its build is another.
pub fn share(archive: PathBuf, profile: PathBuf) {
    // Without it, Firefox only starts more slowly.
    if restore(&archive, &profile).is_err() {
        let _ = fs::remove_file(profile.join(BUILD));
    }
    let restored_build = fs::read(profile.join(BUILD)).ok();
    tokio::spawn(async move {
        tokio::time::sleep(LOOK_AGAIN).await;
        while fs::read(profile.join(BUILD)).is_ok_and(|build| Some(build) != restored_build) {
            if FILES.iter().all(|name| profile.join(name).exists()) {
                return drop(tokio::task::spawn_blocking(move || keep(&archive, &profile)).await);
            }
            tokio::time::sleep(LOOK_AGAIN).await;
        }
    });
}

fn restore(archive: &Path, profile: &Path) -> Result<()> {
    Ok(ZipArchive::new(File::open(archive)?)?.extract(profile)?)
}

fn keep(archive: &Path, profile: &Path) -> Result<()> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for name in FILES {
        zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
        zip.write_all(&fs::read(profile.join(name))?)?;
    }
    home::write_atomically(archive, &zip.finish()?.into_inner())
}
