//! The browsers under test, and the launch scripts that keep them on loopback.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::closed_port;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Browser {
    Chromium,
    Firefox,
}

const CHROMIUM_FLAGS: &str = "--disable-gpu --disable-quic --no-first-run --no-default-browser-check \
    --disable-background-networking --disable-component-update --disable-sync --password-store=basic --no-proxy-server \
    '--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1'";

impl Browser {
    pub const BOTH: [Self; 2] = [Self::Chromium, Self::Firefox];

    /// The name that `tablane install --browser` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chromium => "chromium",
            Self::Firefox => "firefox",
        }
    }

    /// The installed browser. A missing one is a failure.
    pub fn executable(self) -> PathBuf {
        let names: &[&str] = match self {
            Self::Chromium => &["chromium", "chromium-browser", "google-chrome"],
            Self::Firefox => &["firefox-esr", "firefox"],
        };
        let found = names.iter().find_map(|name| which::which(name).ok());
        found.unwrap_or_else(|| panic!("none of {names:?} is on PATH; `cargo xtask test` installs it"))
    }

    /// Writes a script into `folder` that stands in for the browser. Through it, `*.test` is loopback and no other
    /// outside host can be reached.
    pub(crate) fn write_launcher(self, folder: &Path) {
        let body = match self {
            Self::Chromium => format!(r#"exec {} {CHROMIUM_FLAGS} {} "$@""#, quote(&self.executable()), sandbox_flag()),
            Self::Firefox => {
                let prefs = folder.join("loopback-prefs.js");
                fs::write(&prefs, firefox_loopback_prefs()).unwrap();
                let (prefs, firefox) = (quote(&prefs), quote(&self.executable()));
                format!(
                    r#"for argument; do
  case "$previous" in --profile|-profile) cat {prefs} >> "$argument/user.js";; esac
  previous=$argument
done
exec {firefox} "$@""#
                )
            }
        };
        write_script(&folder.join(self.name()), &body);
    }
}

/// Chromium does not start as root with its sandbox on.
pub(crate) fn sandbox_flag() -> &'static str {
    if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" }
}

fn quote(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned()
}

/// A child writes the file. If this process did, a fork on another thread could hold it open, and running it would
/// fail with "text file busy".
fn write_script(path: &Path, body: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"cat > "$0" && chmod +x "$0""#]).arg(path);
    let mut writer = shell.stdin(Stdio::piped()).spawn().unwrap();
    writeln!(writer.stdin.take().unwrap(), "#!/bin/sh\n{body}").unwrap();
    assert!(writer.wait().unwrap().success());
}

/// Every name resolves to loopback, and all but `*.test` go to a proxy that is not there.
fn firefox_loopback_prefs() -> String {
    let port = closed_port();
    firefox_prefs(crate::json!({
        "network.dns.forceResolve": "127.0.0.1",
        "network.trr.mode": 5,
        "network.proxy.type": 1,
        "network.proxy.http": "127.0.0.1",
        "network.proxy.http_port": port,
        "network.proxy.ssl": "127.0.0.1",
        "network.proxy.ssl_port": port,
        "network.proxy.no_proxies_on": ".test, .onion",
        "network.proxy.failover_direct": false,
        "network.proxy.allow_bypass": false,
        "network.captive-portal-service.enabled": false,
        "network.connectivity-service.enabled": false,
        "network.manage-offline-status": false,
        "dom.security.https_first": false,
        "app.normandy.enabled": false,
        "datareporting.policy.dataSubmissionEnabled": false,
        "datareporting.healthreport.uploadEnabled": false,
    }))
}

/// The `user.js` lines for an object of preferences.
pub(crate) fn firefox_prefs(prefs: crate::Value) -> String {
    prefs.as_object().unwrap().iter().map(|(name, value)| format!("\nuser_pref({name:?}, {value});\n")).collect()
}
