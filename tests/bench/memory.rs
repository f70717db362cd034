//! The memory of a server's processes, from Linux's `/proc`.

use std::fs;
use std::path::{Path, PathBuf};

use tablane_tests::Home;

struct Process {
    id: u32,
    parent: u32,
    folder: PathBuf,
}

/// The peak resident sizes, summed in MiB, of all that runs for this account but the browser.
pub fn server_peak(home: &Home) -> Option<f64> {
    total(family(home).iter().filter(|process| !process.runs(&["chrom", "firefox", "crashhelper"])), "VmHWM")
}

/// The peak resident size in MiB of the Chromium process that runs extensions.
pub fn extension_peak(home: &Home) -> Option<f64> {
    total(family(home).iter().filter(|process| process.runs_extensions()), "VmHWM")
}

/// The present sizes in MiB of all of Tablane's own processes, and of Chromium's extension process.
pub fn resident(home: &Home) -> [Option<f64>; 2] {
    let family = family(home);
    [
        total(family.iter().filter(|process| process.runs(&["tablane"])), "VmRSS"),
        total(family.iter().filter(|process| process.runs_extensions()), "VmRSS"),
    ]
}

impl Process {
    fn runs(&self, name_starts: &[&str]) -> bool {
        let program = fs::read_link(self.folder.join("exe")).unwrap_or_default();
        name_starts.iter().any(|start| program.file_name().unwrap_or_default().to_string_lossy().starts_with(start))
    }

    fn runs_extensions(&self) -> bool {
        fs::read_to_string(self.folder.join("cmdline")).is_ok_and(|line| line.contains("--extension-process"))
    }
}

fn total<'a>(processes: impl Iterator<Item = &'a Process>, field: &str) -> Option<f64> {
    processes
        .filter_map(|process| status(&process.folder, field))
        .map(|kib| f64::from(kib) / 1024.0)
        .reduce(|a, b| a + b)
}

/// The processes that work in the account's folder, daemons included, and their descendants.
fn family(home: &Home) -> Vec<Process> {
    let all = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        Some(Process { id, parent: status(&entry.path(), "PPid")?, folder: entry.path() })
    });
    let works_here =
        |process: &Process| fs::read_link(process.folder.join("cwd")).is_ok_and(|at| at == home.work_dir());
    let (mut family, mut others): (Vec<_>, Vec<_>) = all.partition(works_here);
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|process| process.id) {
        family.extend(others.extract_if(.., |process| process.parent == parent));
        next += 1;
    }
    family
}

fn status(process: &Path, field: &str) -> Option<u32> {
    let status = fs::read_to_string(process.join("status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')?.split_whitespace().next()?.parse().ok())
}
