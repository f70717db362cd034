//! A scratch user account: its own `TABLANE_HOME`, `HOME`, temporary folder and working folder.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use crate::process::Janitor;
use crate::{AgentBuilder, Browser, binary};

/// Removed when the last clone is dropped. Agents and browsers hold a clone.
#[derive(Clone)]
pub struct Home {
    root: PathBuf,
    _janitor: Arc<Janitor>,
}

impl Default for Home {
    fn default() -> Self {
        Self::new()
    }
}

impl Home {
    pub fn new() -> Self {
        Self::with_prefix("tl-")
    }

    /// A home whose path holds `prefix`. Keep it short: socket paths end at about 100 bytes.
    pub fn with_prefix(prefix: &str) -> Self {
        let root = tempfile::Builder::new().prefix(prefix).tempdir().unwrap().keep();
        // When the test process ends first, its browsers need a moment to stop writing.
        let janitor = Janitor::hire(r#"read dropped || sleep 3; rm -rf "$1" || { sleep 1; rm -rf "$1"; }"#, &root);
        let home = Self { root, _janitor: Arc::new(janitor) };
        for folder in [home.path(), home.user_dir(), home.temp_dir(), home.work_dir(), home.root.join("bin")] {
            fs::create_dir(folder).unwrap();
        }
        home
    }

    /// `TABLANE_HOME`.
    pub fn path(&self) -> PathBuf {
        self.root.join("t")
    }

    /// `HOME`.
    pub fn user_dir(&self) -> PathBuf {
        self.root.join("user")
    }

    /// `TMPDIR`.
    pub fn temp_dir(&self) -> PathBuf {
        self.root.join("tmp")
    }

    /// The folder that commands run in.
    pub fn work_dir(&self) -> PathBuf {
        self.root.join("work")
    }

    /// Writes a file under the working folder, and returns its full path.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.work_dir().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// A script that starts the browser confined to loopback: the value for `TABLANE_BROWSER`.
    pub fn launcher(&self, browser: Browser) -> PathBuf {
        let folder = self.root.join("bin");
        let script = folder.join(browser.name());
        if !script.exists() {
            browser.write_launcher(&folder);
        }
        script
    }

    /// Any program, set to run in this account. Its automation browser is the confined Chromium.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.work_dir()).stdin(Stdio::null());
        command.envs([("TABLANE_HOME", self.path()), ("HOME", self.user_dir()), ("TMPDIR", self.temp_dir())]);
        command.env("TABLANE_BROWSER", self.launcher(Browser::Chromium));
        for name in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "BROWSER_TIMEOUT"] {
            command.env_remove(name);
        }
        command
    }

    /// `tablane ARGS`, ready to adjust and run.
    pub fn tablane(&self, args: &[&str]) -> Command {
        let mut command = self.command(binary());
        command.args(args);
        command
    }

    /// Runs `tablane ARGS` to its end.
    pub fn run(&self, args: &[&str]) -> Output {
        self.tablane(args).output().unwrap()
    }

    /// Runs `tablane ARGS`, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert!(output.status.success(), "tablane {args:?} failed: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs `tablane ARGS`, which must fail, and returns its output followed by its error output.
    #[track_caller]
    pub fn err(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert!(!output.status.success(), "tablane {args:?} should have failed: {output:?}");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    /// Grants reading on a site, and with `act` acting too.
    #[track_caller]
    pub fn allow(&self, site: &str, act: bool) {
        self.ok(&[&["allow", site, "--yes"][..], if act { &["--act"] } else { &[] }].concat());
    }

    /// The sockets of the live bridges.
    pub fn sockets(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path().join("run")).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|end| end == "sock")).collect()
    }

    /// Begins to describe a `tablane mcp --json` server in this account.
    pub fn agent(&self) -> AgentBuilder {
        AgentBuilder::new(self)
    }
}
