//! Where Tablane keeps its files, and how it keeps them from other users.

use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::platform::Os;
use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

pub const HOME_VARIABLE: &str = "TABLANE_HOME";

#[derive(Clone, Debug)]
pub struct Home {
    settings: PathBuf,
    data: PathBuf,
    /// Where the sockets are. A socket's path ends at 104 bytes on macOS.
    runtime: PathBuf,
}

/// Beside an installed binary, it says that the folder above is the home that was chosen.
pub const OWN_HOME_MARK: &str = "own-home";

impl Home {
    pub fn find() -> Result<Self> {
        match Self::chosen()? {
            Some(folder) => Ok(Self::in_one(folder)),
            None => user_folders().map(|user| Self::usual(Os::CURRENT, user.home_dir(), user.data_local_dir())),
        }
    }

    /// A browser passes its own environment to the host, which says nothing of where that was installed.
    pub fn of_bridge() -> Result<Self> {
        let program = std::env::current_exe()?;
        match program.ancestors().nth(2).filter(|folder| folder.join("bin").join(OWN_HOME_MARK).exists()) {
            Some(folder) => Ok(Self::in_one(folder.to_owned())),
            None => Self::find(),
        }
    }

    fn in_one(folder: PathBuf) -> Self {
        Self { settings: folder.clone(), data: folder.clone(), runtime: folder }
    }

    /// MCP clients start servers without the XDG variables, so a path that depended on them would differ between the
    /// browser's side and the agent's.
    fn usual(os: Os, user: &Path, local_data: &Path) -> Self {
        match os {
            Os::Linux => {
                Self { settings: user.join(".config/tablane"), ..Self::in_one(user.join(".local/share/tablane")) }
            }
            Os::Mac => Self { runtime: user.join(".tablane"), ..Self::in_one(local_data.join("tablane")) },
            Os::Windows => Self::in_one(local_data.join("tablane")),
        }
    }

    /// The copy of the binary that browsers and agents start.
    pub fn program(&self) -> PathBuf {
        self.data.join("bin").join(format!("tablane{}", std::env::consts::EXE_SUFFIX))
    }

    /// The folder that `TABLANE_HOME` names.
    pub fn chosen() -> io::Result<Option<PathBuf>> {
        std::env::var_os(HOME_VARIABLE).filter(|folder| !folder.is_empty()).map(std::path::absolute).transpose()
    }

    pub fn grants(&self) -> PathBuf {
        self.settings.join("grants.toml")
    }

    pub fn compositions(&self) -> PathBuf {
        self.settings.join("compositions")
    }

    pub fn data(&self) -> &Path {
        &self.data
    }

    pub fn sockets(&self) -> PathBuf {
        self.runtime.join("run")
    }

    /// The sockets of the shell's sessions.
    pub fn sessions(&self) -> PathBuf {
        self.runtime.join("shell")
    }

    pub fn profiles(&self) -> PathBuf {
        self.data.join("profiles")
    }

    /// Which files Tablane has saved, and may replace.
    pub fn ledger(&self) -> PathBuf {
        self.data.join("saved")
    }

    pub fn extension(&self) -> PathBuf {
        self.data.join("extension")
    }

    pub fn firefox_cache(&self) -> PathBuf {
        self.data.join("firefox-cache.zip")
    }

    pub fn logs(&self) -> PathBuf {
        self.data.join("logs")
    }

    pub fn downloads(&self) -> PathBuf {
        self.data.join("downloads")
    }
}

pub fn user_folders() -> Result<directories::BaseDirs> {
    directories::BaseDirs::new().context("there is no home folder; set TABLANE_HOME")
}

/// Makes a folder that only its owner can enter, and refuses one that belongs to someone else.
pub fn private_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).with_context(|| format!("cannot make {}", path.display()))?;
    require_own(path)
}

#[cfg(unix)]
pub fn require_own(folder: &Path) -> Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let found = folder.metadata().with_context(|| format!("cannot open {}", folder.display()))?;
    anyhow::ensure!(
        found.uid() == rustix::process::geteuid().as_raw(),
        "{} belongs to another user, so it is not used; remove it, or set TABLANE_HOME",
        folder.display()
    );
    if found.mode() & 0o077 != 0 {
        std::fs::set_permissions(folder, PermissionsExt::from_mode(found.mode() & 0o700))?;
    }
    Ok(())
}

/// A user's local application data is theirs alone by inheritance.
#[cfg(not(unix))]
pub fn require_own(_: &Path) -> Result<()> {
    Ok(())
}

pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).clone()
}

/// Replaces a file in one step, so that no reader sees half of it. Only its owner can read it.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// 16 hex digits that stand for some bytes.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

/// `None` if there is no such file.
pub fn read_if_there(path: &Path) -> io::Result<Option<String>> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_has_its_folders_and_short_sockets() {
        let user = Path::new("/Users/a-name-of-thirty-two-characters");
        for (os, grants, sockets) in [
            (Os::Linux, ".config/tablane/grants.toml", ".local/share/tablane/run"),
            (Os::Mac, "Data/tablane/grants.toml", ".tablane/run"),
            (Os::Windows, "Data/tablane/grants.toml", "Data/tablane/run"),
        ] {
            let home = Home::usual(os, user, &user.join("Data"));
            assert_eq!((home.grants(), home.sockets()), (user.join(grants), user.join(sockets)));
        }
        let socket = Home::usual(Os::Mac, user, user).sockets().join(format!("{}.sock", uuid::Uuid::nil()));
        assert!(socket.as_os_str().len() < 104);
    }
}
