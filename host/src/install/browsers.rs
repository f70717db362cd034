//! The browsers that Tablane knows, and where each looks for native hosts on each system.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tablane_shared::ids::Lane;
use tablane_shared::wire::native_host_name;

use super::bundle::Family;
use crate::system::home;
use crate::system::platform::Os;

pub struct Known {
    pub name: &'static str,
    pub family: Family,
    /// Its names on the PATH, its folder under the user's settings, its Snap and its Flatpak.
    linux: (&'static [&'static str], &'static str, &'static str, &'static str),
    /// Its bundle, and its folder under the user's settings.
    mac: (&'static str, &'static str),
    /// Its path under a program folder, and the key under `HKEY_CURRENT_USER\Software` that it reads.
    windows: (&'static str, &'static str),
}

const CHROME_KEY: &str = r"Google\Chrome";

/// In the order in which the automation lane prefers them.
#[rustfmt::skip]
pub const KNOWN: &[Known] = &[
    Known {
        name: "chrome", family: Family::Chromium,
        linux: (&["google-chrome", "google-chrome-stable"], "google-chrome", "google-chrome", "com.google.Chrome"),
        mac: ("Google Chrome", "Google/Chrome"), windows: ("Google/Chrome/Application/chrome.exe", CHROME_KEY),
    },
    Known {
        name: "chromium", family: Family::Chromium,
        linux: (&["chromium", "chromium-browser"], "chromium", "chromium", "org.chromium.Chromium"),
        mac: ("Chromium", "Chromium"), windows: ("Chromium/Application/chrome.exe", "Chromium"),
    },
    Known {
        name: "edge", family: Family::Chromium,
        linux: (&["microsoft-edge", "microsoft-edge-stable"], "microsoft-edge", "microsoft-edge", "com.microsoft.Edge"),
        mac: ("Microsoft Edge", "Microsoft Edge"), windows: ("Microsoft/Edge/Application/msedge.exe", r"Microsoft\Edge"),
    },
    Known {
        name: "chrome-beta", family: Family::Chromium,
        linux: (&["google-chrome-beta"], "google-chrome-beta", "", ""),
        mac: ("Google Chrome Beta", "Google/Chrome Beta"), windows: ("Google/Chrome Beta/Application/chrome.exe", CHROME_KEY),
    },
    Known {
        name: "chrome-canary", family: Family::Chromium,
        linux: (&["google-chrome-canary"], "google-chrome-canary", "", ""),
        mac: ("Google Chrome Canary", "Google/Chrome Canary"), windows: ("Google/Chrome SxS/Application/chrome.exe", CHROME_KEY),
    },
    Known {
        name: "chrome-for-testing", family: Family::Chromium,
        linux: (&[], "google-chrome-for-testing", "", ""),
        mac: ("Google Chrome for Testing", "Google/Chrome for Testing"), windows: ("", CHROME_KEY),
    },
    Known {
        name: "firefox", family: Family::Firefox,
        linux: (&["firefox", "firefox-esr"], "mozilla", "firefox", "org.mozilla.firefox"),
        mac: ("Firefox", "Firefox"), windows: ("Mozilla Firefox/firefox.exe", "Mozilla"),
    },
    Known {
        name: "brave", family: Family::Chromium,
        linux: (&["brave-browser", "brave"], "BraveSoftware/Brave-Browser", "brave", "com.brave.Browser"),
        mac: ("Brave Browser", "BraveSoftware/Brave-Browser"), windows: ("BraveSoftware/Brave-Browser/Application/brave.exe", CHROME_KEY),
    },
    Known {
        name: "vivaldi", family: Family::Chromium,
        linux: (&["vivaldi", "vivaldi-stable"], "vivaldi", "vivaldi", "com.vivaldi.Vivaldi"),
        mac: ("Vivaldi", "Vivaldi"), windows: ("Vivaldi/Application/vivaldi.exe", CHROME_KEY),
    },
    Known {
        name: "opera", family: Family::Chromium,
        linux: (&["opera"], "opera", "opera", "com.opera.Opera"),
        mac: ("Opera", "com.operasoftware.Opera"), windows: ("Programs/Opera/opera.exe", CHROME_KEY),
    },
    Known {
        name: "arc", family: Family::Chromium,
        linux: (&[], "", "", ""),
        mac: ("Arc", "Arc/User Data"), windows: ("Microsoft/WindowsApps/Arc.exe", CHROME_KEY),
    },
];

/// One user's folders on one system.
pub struct Account {
    pub os: Os,
    pub home: PathBuf,
    /// `~/.config`, or `~/Library/Application Support`.
    pub settings: PathBuf,
}

impl Account {
    pub fn current() -> Result<Self> {
        let user = home::user_folders()?;
        Ok(Self { os: Os::CURRENT, home: user.home_dir().to_owned(), settings: user.config_dir().to_owned() })
    }
}

/// Where a browser learns of a host.
#[derive(Debug, PartialEq)]
pub enum Lookup {
    Folder(PathBuf),
    /// A registry key that names the manifest, wherever that is.
    Key(String),
}

impl Known {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let names = || KNOWN.iter().map(|browser| browser.name).collect::<Vec<_>>().join(", ");
        KNOWN
            .iter()
            .find(|browser| browser.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| format!("the browsers are {}", names()))
    }

    /// Where it is installed as a rule, off the PATH. `program_folders` are Windows'.
    fn usual_places(&self, account: &Account, program_folders: &[PathBuf]) -> Vec<PathBuf> {
        let (bundle, _) = self.mac;
        let inner =
            format!("{bundle}.app/Contents/MacOS/{}", if self.family == Family::Firefox { "firefox" } else { bundle });
        match account.os {
            Os::Linux => self
                .linux
                .0
                .iter()
                .flat_map(|name| ["/usr/bin", "/usr/local/bin"].map(|folder| Path::new(folder).join(name)))
                .collect(),
            Os::Mac => vec![Path::new("/Applications").join(&inner), account.home.join("Applications").join(&inner)],
            Os::Windows => program_folders.iter().map(|folder| folder.join(self.windows.0)).collect(),
        }
    }

    /// Leaves out a Snap, whose confinement would keep it from our files.
    pub fn executable(&self, account: &Account) -> Option<PathBuf> {
        let folders = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].into_iter().filter_map(std::env::var_os);
        let mut places = self.usual_places(account, &folders.map(PathBuf::from).collect::<Vec<_>>());
        // An MCP client may start the server with no PATH at all.
        if account.os == Os::Linux && std::env::var_os("PATH").is_some_and(|path| !path.is_empty()) {
            places = self.linux.0.iter().filter_map(|name| which::which(name).ok()).collect();
        }
        places.into_iter().find(|path| path.is_file() && !self.starts_its_snap(path))
    }

    /// Ubuntu's packages are scripts that start the Snap.
    fn starts_its_snap(&self, path: &Path) -> bool {
        path.starts_with("/snap")
            || (path.starts_with("/usr/bin")
                && Path::new("/snap/bin").join(self.linux.2).is_file()
                && !path.is_symlink())
    }

    fn own_settings(&self, account: &Account) -> Option<PathBuf> {
        let folder = if account.os == Os::Mac { self.mac.1 } else { self.linux.1 };
        (!folder.is_empty()).then(|| account.settings.join(folder))
    }

    /// Whether the user has a profile in it.
    pub fn is_in_use(&self, account: &Account) -> bool {
        self.own_settings(account)
            .is_some_and(|folder| ["Local State", "profiles.ini"].iter().any(|file| folder.join(file).exists()))
    }

    pub fn is_present(&self, account: &Account) -> bool {
        let has_settings = account.os == Os::Linux && self.own_settings(account).is_some_and(|folder| folder.is_dir());
        self.executable(account).is_some()
            || has_settings
            || (self.family == Family::Firefox && self.has_run_as(account, "snap", self.linux.2))
    }

    /// `profile` is the folder that a Chromium is started on. Most then read only that.
    pub fn lookup(&self, account: &Account, profile: Option<&Path>, lane: Lane) -> Lookup {
        let chromes = || KNOWN[0].own_settings(account);
        let folder = match (account.os, self.name) {
            (Os::Windows, _) => {
                return Lookup::Key(format!(
                    r"HKCU\Software\{}\NativeMessagingHosts\{}",
                    self.windows.1,
                    native_host_name(lane)
                ));
            }
            (Os::Linux, "firefox") => return Lookup::Folder(account.home.join(".mozilla/native-messaging-hosts")),
            (Os::Mac, "firefox") => Some(account.settings.join("Mozilla")),
            (Os::Mac, "brave") | (_, "opera") => chromes(),
            (Os::Linux, "brave") => self.own_settings(account),
            _ => profile.map(Path::to_owned).or(self.own_settings(account)),
        };
        Lookup::Folder(folder.or_else(chromes).unwrap_or_default().join("NativeMessagingHosts"))
    }

    /// "Snap" or "Flatpak", if the user has run such a build that cannot start a host. Firefox's Snap asks a portal to.
    pub fn sandboxed_as(&self, account: &Account) -> Option<&'static str> {
        let is_snap = self.family == Family::Chromium && self.has_run_as(account, "snap", self.linux.2);
        is_snap.then_some("Snap").or(self.has_run_as(account, ".var/app", self.linux.3).then_some("Flatpak"))
    }

    fn has_run_as(&self, account: &Account, folder: &str, name: &str) -> bool {
        !name.is_empty() && account.home.join(folder).join(name).is_dir()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn account(os: Os) -> Account {
        Account { os, home: "/u".into(), settings: "/u/s".into() }
    }

    #[test]
    fn each_browser_is_told_where_it_looks() {
        let (folder, profile) = (|path: &str| Lookup::Folder(path.into()), Some(Path::new("/p")));
        let key = |key: &str| Lookup::Key(format!(r"HKCU\Software\{key}\NativeMessagingHosts\tablane"));
        for (name, os, profile, expected) in [
            ("chrome", Os::Linux, None, folder("/u/s/google-chrome/NativeMessagingHosts")),
            ("chrome", Os::Mac, profile, folder("/p/NativeMessagingHosts")),
            ("chrome-canary", Os::Mac, None, folder("/u/s/Google/Chrome Canary/NativeMessagingHosts")),
            ("arc", Os::Mac, None, folder("/u/s/Arc/User Data/NativeMessagingHosts")),
            ("brave", Os::Linux, profile, folder("/u/s/BraveSoftware/Brave-Browser/NativeMessagingHosts")),
            ("brave", Os::Mac, profile, folder("/u/s/Google/Chrome/NativeMessagingHosts")),
            ("opera", Os::Linux, None, folder("/u/s/google-chrome/NativeMessagingHosts")),
            ("firefox", Os::Linux, profile, folder("/u/.mozilla/native-messaging-hosts")),
            ("firefox", Os::Mac, None, folder("/u/s/Mozilla/NativeMessagingHosts")),
            ("firefox", Os::Windows, None, key("Mozilla")),
            ("edge", Os::Windows, profile, key(r"Microsoft\Edge")),
            ("vivaldi", Os::Windows, None, key(r"Google\Chrome")),
        ] {
            assert_eq!(
                Known::named(name).unwrap().lookup(&account(os), profile, Lane::Live),
                expected,
                "{name} on {os:?}"
            );
        }
    }

    #[test]
    fn each_system_is_searched_where_it_installs() {
        for (name, os, expected) in [
            ("chrome", Os::Mac, "/u/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
            ("firefox", Os::Mac, "/Applications/Firefox.app/Contents/MacOS/firefox"),
            ("edge", Os::Windows, "/programs/Microsoft/Edge/Application/msedge.exe"),
            ("chromium", Os::Linux, "/usr/bin/chromium"),
        ] {
            assert!(
                Known::named(name)
                    .unwrap()
                    .usual_places(&account(os), &["/programs".into()])
                    .contains(&expected.into()),
                "{expected}"
            );
        }
    }
}
