//! The one rule for the files that an agent has Tablane write.

use std::path::PathBuf;

use tablane_shared::calls::SavedFile;
use tablane_shared::error::{ErrorCode, ToolResult};

use super::files::Folders;
use crate::system::home::{self, digest};

pub struct Saving {
    pub folders: Folders,
    pub working: PathBuf,
    /// Has a file for each path that was saved to, with a digest of what was saved.
    pub ledger: PathBuf,
}

impl Saving {
    /// Where a path really leads, if a file may be written there.
    pub fn place_of(&self, path: &str) -> ToolResult<PathBuf> {
        let place = self.folders.places_of(path, &self.working).next().filter(|_| !path.starts_with('~'));
        let place = place.ok_or_else(|| {
            ErrorCode::UrlNotAllowed.because(format!(
                "{path:?} may not be written. Files go only under the working folder, unless that is the home folder, \
                 or under a --files folder, and never to dot-files."
            ))
        })?;
        let is_ours = || {
            let noted = std::fs::read_to_string(self.entry_for(&place)).ok();
            place.is_file()
                && noted.is_some_and(|noted| std::fs::read(&place).is_ok_and(|content| digest(content) == noted))
        };
        if path.ends_with(['/', '\\']) || (place.symlink_metadata().is_ok() && !is_ours()) {
            let message = format!(
                "{path:?} is a folder, or a file that Tablane did not write as it is now. Choose another name."
            );
            return Err(ErrorCode::InvalidArguments.because(message));
        }
        Ok(place)
    }

    pub fn write(&self, path: &str, content: &[u8]) -> ToolResult<SavedFile> {
        let place = self.place_of(path)?;
        home::write_atomically(&place, content)
            .map_err(|error| ErrorCode::InvalidArguments.because(format!("{error:#}.")))?;
        // Without its entry, the file is only not replaced later.
        let _ = home::private_folder(&self.ledger).map(|()| std::fs::write(self.entry_for(&place), digest(content)));
        Ok(SavedFile { path: place.display().to_string(), bytes: content.len() })
    }

    fn entry_for(&self, place: &std::path::Path) -> PathBuf {
        self.ledger.join(digest(place.as_os_str().as_encoded_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_saved_and_left_alone_is_replaced() {
        let root = tempfile::tempdir().unwrap();
        let working = root.path().join("work");
        std::fs::create_dir(&working).unwrap();
        let folders = Folders::default().with_working_folder(&working);
        let saving = Saving { folders, working: working.clone(), ledger: root.path().join("ledger") };
        for content in ["one", "three"] {
            assert_eq!(saving.write("./out/a.txt", content.as_bytes()).unwrap().bytes, content.len());
        }
        std::fs::write(working.join("out/a.txt"), "edited").unwrap();
        for refused in ["out/a.txt", "out", "new/", "../b.txt", ".env", ".git/hooks/pre-commit", "~/b.txt"] {
            assert!(saving.write(refused, b"x").is_err(), "{refused}");
        }
        assert_eq!(std::fs::read_to_string(working.join("out/a.txt")).unwrap(), "edited");
    }
}
