//! Child processes and folders that never outlive the test process, however it ends.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// A shell script whose `read` succeeds when this value is dropped, and fails when the process ends without that.
/// Statics are never dropped and signals skip destructors, so clean-up cannot rely on `Drop` alone.
pub(crate) struct Janitor(Child);

impl Janitor {
    pub fn hire(script: &str, subject: impl AsRef<OsStr>) -> Self {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, "janitor"]).arg(subject).process_group(0);
        Self(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        let _ = self.0.stdin.take().map(|mut stdin| stdin.write_all(b"\n"));
        let _ = self.0.wait();
    }
}

/// A child in a process group of its own. The whole group is killed on drop.
pub struct Process {
    pub child: Child,
    janitor: Option<Janitor>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let child = command.process_group(0).spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let janitor = Janitor::hire(r#"read dropped; kill -s KILL -- "-$1""#, child.id().to_string());
        Self { child, janitor: Some(janitor) }
    }

    /// Starts a server, and waits for the line of output from which `parse` learns where it listens.
    pub fn spawn_server<T>(command: &mut Command, parse: impl Fn(&str) -> Option<T>) -> (Self, T) {
        let mut process = Self::spawn(command.stdout(Stdio::piped()).stderr(Stdio::null()));
        let output = BufReader::new(process.child.stdout.as_mut().unwrap());
        let address = output.lines().map_while(Result::ok).find_map(|line| parse(&line));
        (process, address.unwrap_or_else(|| panic!("{command:?} ended before it listened")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.janitor.take();
        let _ = self.child.wait();
    }
}
