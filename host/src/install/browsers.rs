//! The browsers that Tablane knows, and where each looks for native hosts.

use std::path::{Path, PathBuf};

use directories::BaseDirs;

use super::bundle::Family;

/// From the home folder.
pub const FIREFOX_HOSTS: &str = if cfg!(target_os = "macos") {
    "Library/Application Support/Mozilla/NativeMessagingHosts"
} else {
    ".mozilla/native-messaging-hosts"
};

pub struct Known {
    pub name: &'static str,
    pub family: Family,
    /// Names on the PATH, the macOS bundle's program, and the path under Windows' program folders.
    programs: &'static [&'static str],
    /// Its folder under the user's settings, on Linux and on macOS.
    linux: &'static str,
    macos: &'static str,
    /// Its key under `HKEY_CURRENT_USER\Software`.
    windows: &'static str,
    snap: &'static str,
    flatpak: &'static str,
}

/// In the order in which the automation lane prefers them. Brave on macOS and Windows, and Vivaldi on Windows, read
/// Chrome's registration.
pub const KNOWN: &[Known] = &[
    Known {
        name: "chrome",
        family: Family::Chromium,
        programs: &[
            "google-chrome",
            "google-chrome-stable",
            "Google Chrome.app/Contents/MacOS/Google Chrome",
            "Google/Chrome/Application/chrome.exe",
        ],
        linux: "google-chrome",
        macos: "Google/Chrome",
        windows: r"Google\Chrome",
        snap: "google-chrome",
        flatpak: "com.google.Chrome",
    },
    Known {
        name: "chromium",
        family: Family::Chromium,
        programs: &[
            "chromium",
            "chromium-browser",
            "Chromium.app/Contents/MacOS/Chromium",
            "Chromium/Application/chrome.exe",
        ],
        linux: "chromium",
        macos: "Chromium",
        windows: "Chromium",
        snap: "chromium",
        flatpak: "org.chromium.Chromium",
    },
    Known {
        name: "edge",
        family: Family::Chromium,
        programs: &[
            "microsoft-edge",
            "microsoft-edge-stable",
            "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
            "Microsoft/Edge/Application/msedge.exe",
        ],
        linux: "microsoft-edge",
        macos: "Microsoft Edge",
        windows: r"Microsoft\Edge",
        snap: "microsoft-edge",
        flatpak: "com.microsoft.Edge",
    },
    Known {
        name: "firefox",
        family: Family::Firefox,
        programs: &["firefox", "firefox-esr", "Firefox.app/Contents/MacOS/firefox", "Mozilla Firefox/firefox.exe"],
        linux: "mozilla",
        macos: "Firefox",
        windows: "Mozilla",
        snap: "firefox",
        flatpak: "org.mozilla.firefox",
    },
    Known {
        name: "brave",
        family: Family::Chromium,
        programs: &[
            "brave-browser",
            "brave",
            "Brave Browser.app/Contents/MacOS/Brave Browser",
            "BraveSoftware/Brave-Browser/Application/brave.exe",
        ],
        linux: "BraveSoftware/Brave-Browser",
        macos: "Google/Chrome",
        windows: r"Google\Chrome",
        snap: "brave",
        flatpak: "com.brave.Browser",
    },
    Known {
        name: "vivaldi",
        family: Family::Chromium,
        programs: &[
            "vivaldi",
            "vivaldi-stable",
            "Vivaldi.app/Contents/MacOS/Vivaldi",
            "Vivaldi/Application/vivaldi.exe",
        ],
        linux: "vivaldi",
        macos: "Vivaldi",
        windows: r"Google\Chrome",
        snap: "vivaldi",
        flatpak: "com.vivaldi.Vivaldi",
    },
];

impl Known {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let names = || KNOWN.iter().map(|browser| browser.name).collect::<Vec<_>>().join(", ");
        KNOWN
            .iter()
            .find(|browser| browser.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| format!("the browsers are {}", names()))
    }

    /// Leaves out a Snap, whose confinement would keep it from our files.
    pub fn executable(&self) -> Option<PathBuf> {
        let windows = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].into_iter().filter_map(std::env::var_os);
        // An MCP client may start the server with no PATH at all.
        let roots: Vec<PathBuf> = windows
            .map(PathBuf::from)
            .chain(["/Applications", "/usr/bin", "/usr/local/bin"].map(PathBuf::from))
            .collect();
        let places = |program: &&str| {
            let on_path = which::which(program).ok().filter(|_| !program.contains('/'));
            let is_searched = program.contains('/') || std::env::var_os("PATH").is_none_or(|path| path.is_empty());
            on_path
                .into_iter()
                .chain(roots.iter().filter(|_| is_searched).map(|root| root.join(program)))
                .collect::<Vec<_>>()
        };
        self.programs.iter().flat_map(places).find(|path| path.is_file() && !self.starts_its_snap(path))
    }

    /// Ubuntu's packages are scripts that start the Snap.
    fn starts_its_snap(&self, path: &Path) -> bool {
        path.starts_with("/snap")
            || (path.starts_with("/usr/bin") && Path::new("/snap/bin").join(self.snap).exists() && !path.is_symlink())
    }

    fn settings(&self, user: &BaseDirs) -> PathBuf {
        user.config_dir().join(if cfg!(target_os = "macos") { self.macos } else { self.linux })
    }

    pub fn is_present(&self, user: &BaseDirs) -> bool {
        self.executable().is_some() || (cfg!(target_os = "linux") && self.settings(user).is_dir())
    }

    /// The folder that it reads host manifests from. A Chromium with a custom profile reads only that profile's.
    pub fn hosts_folder(&self, user: &BaseDirs, profile: Option<&Path>) -> PathBuf {
        match self.family {
            Family::Firefox => user.home_dir().join(FIREFOX_HOSTS),
            Family::Chromium => {
                profile.map_or_else(|| self.settings(user), Path::to_owned).join("NativeMessagingHosts")
            }
        }
    }

    /// On Windows a registry key names the manifest, wherever that is.
    pub fn registry_key(&self) -> Option<String> {
        cfg!(windows).then(|| {
            format!(r"HKCU\Software\{}\NativeMessagingHosts\{}", self.windows, tablane_shared::wire::NATIVE_HOST_NAME)
        })
    }

    /// "Snap" or "Flatpak", if the user has run such a build of it.
    pub fn sandboxed_as(&self, user: &BaseDirs) -> Option<&'static str> {
        let kinds = [("Snap", "snap", self.snap), ("Flatpak", ".var/app", self.flatpak)];
        kinds
            .into_iter()
            .find(|(_, folder, name)| user.home_dir().join(folder).join(name).is_dir())
            .map(|(kind, ..)| kind)
    }
}
