//! The automation browser's process and temporary folder, neither of which outlives the server.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Result, bail};

use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::Settings;

use crate::system::{home, variables};

const PREFIX: &str = "tablane-";
const LOCK: &str = "in-use";
const NO_SANDBOX: &str = "its sandbox cannot start here. Allow unprivileged user namespaces (in Docker, by a seccomp profile), \
    install the browser's sandbox package, or name Firefox in TABLANE_BROWSER. ";

pub struct Scratch {
    _lock: File,
    folder: TempDir,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        sweep();
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(short_temp_dir())?;
        home::require_own(folder.path())?;
        // The lock is taken before it has the name that a sweep looks for.
        let lock = File::create(folder.path().join("new"))?;
        lock.lock()?;
        fs::rename(folder.path().join("new"), folder.path().join(LOCK))?;
        Ok(Self { _lock: lock, folder })
    }

    pub fn at(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn sockets(&self) -> PathBuf {
        self.at("run")
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.at(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&path, content)?;
        Ok(path)
    }

    /// The bridge inherits this environment from the browser.
    pub fn command(&self, program: &Path, settings: &Settings) -> Result<Command> {
        let log = File::create(self.at("browser.log"))?;
        let mut command = Command::new(program);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).env("TMPDIR", self.folder.path());
        command.env(variables::PRIVATE_FOLDER, self.sockets());
        // Firefox is given another home folder, and the bridge must still find the log.
        command.env(home::HOME_VARIABLE, settings.home.data());
        Ok(command)
    }

    pub fn last_words(&self, program: &Path) -> String {
        let log = String::from_utf8_lossy_owned(fs::read(self.at("browser.log")).unwrap_or_default());
        let lacks_sandbox =
            ["No usable sandbox", "SUID sandbox", "new namespace"].iter().any(|words| log.contains(words));
        let is_routine = |line: &&str| line.trim().is_empty() || line.starts_with('#') || line.contains("dbus");
        let last: Vec<&str> = log.lines().rev().filter(|line| !is_routine(line)).take(3).collect();
        format!("{}{} (its last output: {last:?})", if lacks_sandbox { NO_SANDBOX } else { "" }, program.display())
    }
}

/// The browser's own sockets go there too, and macOS gives each user a folder with a long name.
fn short_temp_dir() -> PathBuf {
    Some(std::env::temp_dir()).filter(|folder| cfg!(windows) || folder.as_os_str().len() <= 36).unwrap_or("/tmp".into())
}

/// Removes the folders of servers that were killed with no chance to clean up.
fn sweep() {
    let entries = fs::read_dir(short_temp_dir()).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        let is_abandoned = || File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok());
        if entry.file_type().is_ok_and(|kind| kind.is_dir())
            && is_abandoned()
            && home::require_own(&entry.path()).is_ok()
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

pub struct Process {
    browser: Child,
    #[cfg(unix)]
    watchdog: std::process::Child,
    /// Ends all of the browser's processes when it closes, however this process ends.
    #[cfg(windows)]
    _job: win32job::Job,
}

impl Process {
    #[cfg(unix)]
    pub fn spawn(mut command: Command, scratch: &Scratch) -> Result<Self> {
        use std::os::unix::process::CommandExt;

        // The shell's `read` returns when our end of its input closes, however this process ends. A process that is
        // being killed can still write a file, hence the second try.
        const SCRIPT: &str = r#"read _; kill -s KILL -- "-$1"; command -p rm -rf "$2" || { command -p sleep 1; command -p rm -rf "$2"; }"#;
        let browser = command.process_group(0).kill_on_drop(true).spawn()?;
        let mut watchdog = std::process::Command::new("/bin/sh");
        watchdog
            .args(["-c", SCRIPT, "tablane-watchdog", &browser.id().unwrap_or(u32::MAX).to_string()])
            .arg(scratch.folder.path());
        let watchdog =
            watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()?;
        Ok(Self { browser, watchdog })
    }

    #[cfg(windows)]
    pub fn spawn(mut command: Command, _: &Scratch) -> Result<Self> {
        let job = win32job::Job::create_with_limit_info(win32job::ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let browser = command.kill_on_drop(true).spawn()?;
        browser.raw_handle().map_or(Ok(()), |handle| job.assign_process(handle as isize))?;
        Ok(Self { browser, _job: job })
    }

    pub async fn unless_it_exits<T>(&mut self, within: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            () = tokio::time::sleep(within) => bail!("it gave no answer in {} s", within.as_secs()),
            outcome = work => outcome,
            status = self.browser.wait() => bail!("it ended with {}", status?),
        }
    }
}

#[cfg(unix)]
impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes the watchdog's input first.
        let _ = self.watchdog.wait();
    }
}
