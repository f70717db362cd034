//! What Linux tells of the processes that a test has caused.

use std::fs;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};

/// The ids and command lines of the processes whose command line or environment holds this path, which must be one of
/// the test's own.
pub fn processes_naming(path: &Path) -> Vec<(i32, String)> {
    let text = |pid: i32, file: &str| {
        String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()).replace('\0', " ")
    };
    let pids = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let names_it =
        |pid: &i32| ["cmdline", "environ"].iter().any(|file| text(*pid, file).contains(path.to_str().unwrap()));
    pids.filter(names_it).map(|pid| (pid, text(pid, "cmdline"))).collect()
}

pub fn kill(pid: i32) {
    let _ = kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL);
}

/// The TCP addresses that these processes listen on.
pub fn listening_ports(processes: &[(i32, String)]) -> Vec<String> {
    const LISTENING: &str = "0A";
    let descriptors =
        processes.iter().flat_map(|(pid, _)| fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten());
    let open: Vec<_> = descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok()).collect();
    let tables =
        ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| fs::read_to_string(table).unwrap_or_default()).concat();
    let rows = tables.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
    rows.filter(|row| row[3] == LISTENING && open.contains(&format!("socket:[{}]", row[9]).into()))
        .map(|row| row[1].to_owned())
        .collect()
}

/// The id of the one bridge that runs in this home.
pub fn bridge_of(home: &crate::Home) -> i32 {
    let is_bridge = |line: &str| {
        [crate::binary(), home.path()].iter().any(|start| line.starts_with(start.to_str().unwrap()))
            && (line.contains("chrome-extension:") || line.contains("tablane.json"))
    };
    crate::eventually(|| processes_naming(&home.path()).into_iter().find(|(_, line)| is_bridge(line))).0
}
