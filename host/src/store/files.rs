//! Which local files an agent may open in the automation browser, or upload.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::probe::Upload;
use url::Url;

use crate::system::home;

const MOST_UPLOAD_BYTES: u64 = 32 << 20;

/// Folders, with their links resolved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Folders(Vec<PathBuf>);

impl Folders {
    pub fn named(folders: &[PathBuf]) -> Result<Self> {
        let resolve = |folder: &PathBuf| folder.canonicalize().with_context(|| format!("--files {}", folder.display()));
        folders.iter().map(resolve).collect::<Result<_>>().map(Self)
    }

    /// Clients often start a server in the home or root folder, which would open everything.
    pub fn with_working_folder(&self, working: &Path) -> Self {
        let user = home::user_folders().ok().and_then(|folders| folders.home_dir().canonicalize().ok());
        let is_narrow =
            |folder: &PathBuf| folder.parent().is_some() && !user.as_ref().is_some_and(|user| user.starts_with(folder));
        Self(self.0.iter().cloned().chain(working.canonicalize().ok().filter(is_narrow)).collect())
    }

    /// Where the path really leads, if that is in one of the folders and through no dot-file.
    fn admit(&self, path: &Path) -> Option<PathBuf> {
        // A file that is missing is judged by its folder, so that the agent hears "no such file".
        let resolve = |existing: &Path| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?));
        let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
        let real: PathBuf = resolve(existing)?.components().collect();
        let is_plain =
            |part: Component| matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."));
        self.0
            .iter()
            .any(|folder| real.strip_prefix(folder).is_ok_and(|rest| rest.components().all(is_plain)))
            .then_some(real)
    }

    /// The places that a path can mean: in the working folder, then in each of these.
    pub fn places_of(&self, path: &str, working: &Path) -> impl Iterator<Item = PathBuf> {
        [working.to_owned()].into_iter().chain(self.0.clone()).filter_map(move |folder| self.admit(&folder.join(path)))
    }

    pub fn admit_url(&self, url: &str) -> bool {
        Url::parse(url).ok().and_then(|url| url.to_file_path().ok()).is_some_and(|path| self.admit(&path).is_some())
    }

    pub fn read_uploads<'a>(&self, paths: impl Iterator<Item = &'a String>, working: &Path) -> ToolResult<Vec<Upload>> {
        let mut bytes_left = MOST_UPLOAD_BYTES;
        let read = |path: &String| {
            let real = self.places_of(path, working).min_by_key(|real| !real.is_file()).ok_or_else(|| {
                ErrorCode::UrlNotAllowed.because(format!(
                    "{path:?} may not be uploaded. Uploads come only from folders that the operator gave the server \
                     with --files, and never from dot-files."
                ))
            })?;
            let unreadable = |why: &dyn std::fmt::Display| {
                ErrorCode::InvalidArguments.because(format!("{path:?} cannot be read: {why}"))
            };
            let found = real.metadata().map_err(|error| unreadable(&error))?;
            if !found.is_file() {
                return Err(unreadable(&"it is not a file"));
            }
            let too_large =
                || ErrorCode::TooLarge.because(format!("One call uploads at most {} MiB.", MOST_UPLOAD_BYTES >> 20));
            bytes_left = bytes_left.checked_sub(found.len()).ok_or_else(too_large)?;
            Ok(Upload {
                path: path.clone(),
                name: Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned(),
                media_type: mime_guess::from_path(path).first_raw().unwrap_or_default().to_owned(),
                base64: BASE64_STANDARD.encode(std::fs::read(&real).map_err(|error| unreadable(&error))?),
            })
        };
        paths.map(read).collect()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_plain_paths_inside_a_folder_are_admitted() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for folder in ["open/.git", "open-not"] {
            std::fs::create_dir_all(at(folder)).unwrap();
        }
        for file in ["open/a.html", "open/.env", "open/.git/config", "open-not/b.html", "secret"] {
            std::fs::write(at(file), "x").unwrap();
        }
        for (link, target) in [("open/out", "secret"), ("open/env", "open/.env"), ("open/dangling", "nowhere")] {
            std::os::unix::fs::symlink(at(target), at(link)).unwrap();
        }
        let folders = Folders::named(&[at("open")]).unwrap();
        for path in ["open/a.html", "open/missing.html", "open"] {
            assert!(folders.admit(&at(path)).is_some(), "{path}");
        }
        let refused = "open/.env open/.git/config open/out open/env open/dangling open/../secret open/no/../../secret open-not/b.html";
        for path in refused.split(' ') {
            assert_eq!(folders.admit(&at(path)), None, "{path}");
        }
    }
}
