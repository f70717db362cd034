//! The memory and processor time of a server's processes, from Linux's `/proc`.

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

/// The peak resident size in MiB of the browser's process that runs extensions.
pub fn extension_peak(home: &Home) -> Option<f64> {
    total(family(home).iter().filter(|process| process.runs_extensions()), "VmHWM")
}

/// The present sizes in MiB of all of Tablane's own processes, and of each browser's for extensions.
pub fn resident(home: &Home) -> [Option<f64>; 3] {
    let family = family(home);
    let extensions_of =
        |browser| family.iter().filter(move |process| process.runs_extensions() && process.runs(&[browser]));
    [
        total(family.iter().filter(|process| process.runs(&["tablane"])), "VmRSS"),
        total(extensions_of("chrom"), "VmRSS"),
        total(extensions_of("firefox"), "VmRSS"),
    ]
}

/// The present size in MiB of the process for extensions, with only its share of what it has in common with the browser's others.
pub fn extension_share(home: &Home) -> Option<f64> {
    family(home).iter().find(|process| process.runs_extensions())?.share()
}

/// The same for all that runs for this account, the browser too.
pub fn whole_share(home: &Home) -> f64 {
    family(home).iter().filter_map(Process::share).sum()
}

/// Milliseconds on a processor so far.
pub struct CpuMs {
    /// Servers and bridges.
    pub ours: f64,
    pub extension: f64,
}

pub fn cpu_ms(home: &Home) -> CpuMs {
    let family = family(home);
    CpuMs {
        ours: family.iter().filter(|process| process.runs(&["tablane"])).map(Process::cpu_ms).sum(),
        extension: family.iter().filter(|process| process.runs_extensions()).map(Process::cpu_ms).sum(),
    }
}

/// The hundredths of a second in which the machine's processors have been at work.
pub fn machine_ticks() -> u64 {
    let statistics = fs::read_to_string("/proc/stat").unwrap_or_default();
    statistics.split_whitespace().skip(1).take(3).filter_map(|ticks| ticks.parse::<u64>().ok()).sum()
}

impl Process {
    fn share(&self) -> Option<f64> {
        Some(f64::from(field(&self.folder.join("smaps_rollup"), "Pss")?) / 1024.0)
    }
    /// Of the threads that still run.
    fn cpu_ms(&self) -> f64 {
        let nanoseconds = |thread: fs::DirEntry| {
            fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse::<f64>().ok()
        };
        fs::read_dir(self.folder.join("task")).into_iter().flatten().flatten().filter_map(nanoseconds).sum::<f64>()
            / 1e6
    }

    fn runs(&self, name_starts: &[&str]) -> bool {
        let program = fs::read_link(self.folder.join("exe")).unwrap_or_default();
        name_starts.iter().any(|start| program.file_name().unwrap_or_default().to_string_lossy().starts_with(start))
    }

    fn runs_extensions(&self) -> bool {
        let says = |file, words| fs::read_to_string(self.folder.join(file)).is_ok_and(|line| line.contains(words));
        says("cmdline", "--extension-process") || says("comm", "WebExtensions")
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

fn status(process: &Path, name: &str) -> Option<u32> {
    field(&process.join("status"), name)
}

fn field(file: &Path, name: &str) -> Option<u32> {
    let lines = fs::read_to_string(file).ok()?;
    lines.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')?.split_whitespace().next()?.parse().ok())
}
