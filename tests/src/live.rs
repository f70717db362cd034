//! The operator's browser: a scratch profile with Tablane installed the way a user installs it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, OnceLock};

use serde_json::json;

use crate::browser::{firefox_prefs, sandbox_flag};
use crate::wait::{eventually, lock, poll};
use crate::{Browser, Cdp, Home, Marionette, Process};

const ADDON_ID: &str = "tablane@tablane.example";
/// Firefox draws the host name of an add-on's pages at random, unless the profile has one.
const ADDON_HOST: &str = "7ab1a4e0-0000-4000-8000-000000000001";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Window {
    #[default]
    Headless,
    /// Headed on a display of its own. Background tabs behave differently there.
    Xvfb,
    /// The same under a window manager, which gives windows the keyboard.
    Managed,
    /// Headed on the user's display.
    Desktop,
}

#[derive(Default)]
pub struct LiveOptions<'a> {
    /// The tabs that the operator has open. With none, there is one blank tab.
    pub urls: &'a [&'a str],
    pub window: Window,
    /// More arguments for the browser.
    pub args: &'a [&'a str],
    /// More environment for the browser, which its bridge inherits.
    pub env: &'a [(&'a str, &'a str)],
    /// More Firefox preferences, as an object.
    pub prefs: Option<serde_json::Value>,
    /// Lets the browser reach the internet.
    pub online: bool,
}

/// Killed on drop, with its bridge.
pub struct LiveBrowser {
    pub browser: Browser,
    pub profile: PathBuf,
    /// The id of the first connection.
    pub client_id: String,
    extension_origin: String,
    cdp: Option<Mutex<Cdp>>,
    marionette: OnceLock<Mutex<Marionette>>,
    process: Process,
    /// Its name, and the programs that make it.
    display: Option<(String, Vec<Process>)>,
    _home: Home,
}

impl LiveBrowser {
    /// Installs Tablane, starts a headless browser with these tabs, and waits for its bridge.
    #[track_caller]
    pub fn start(home: &Home, browser: Browser, urls: &[&str]) -> Self {
        Self::start_with(home, browser, LiveOptions { urls, ..LiveOptions::default() })
    }

    #[track_caller]
    pub fn start_with(home: &Home, browser: Browser, options: LiveOptions) -> Self {
        let profile = Self::install(home, browser);
        let earlier = home.sockets();
        let mut live = Self::launch(home, browser, &profile, options);
        let socket = poll(|| {
            assert!(live.process.child.try_wait().unwrap().is_none(), "the browser ended:\n{}", live.log());
            home.sockets().into_iter().find(|socket| !earlier.contains(socket))
        });
        let Some(socket) = socket else { panic!("no bridge started; the browser said:\n{}", live.log()) };
        live.client_id = socket.file_stem().unwrap().to_string_lossy().into_owned();
        // It opens in front, and must not come between the operator and their tab later.
        live.tab_at(&live.extension_url("welcome.html"));
        live
    }

    /// Runs `tablane install` for a new profile, and returns the profile.
    #[track_caller]
    pub fn install(home: &Home, browser: Browser) -> PathBuf {
        let profile = tempfile::Builder::new().prefix("profile-").tempdir_in(home.user_dir()).unwrap().keep();
        home.ok(&["install", "--browser", browser.name(), "--profile", profile.to_str().unwrap()]);
        profile
    }

    /// Starts the browser with the extension, and waits for no bridge: for installations that a test has broken.
    pub fn launch(home: &Home, browser: Browser, profile: &Path, options: LiveOptions) -> Self {
        let mut command = home.command(if options.online { browser.executable() } else { home.launcher(browser) });
        let log = File::create(profile.join("browser.log")).unwrap();
        command.stdout(log.try_clone().unwrap()).stderr(log);
        let display = choose_display(&mut command, options.window);
        let extension = home.path().join("extension");
        let mut cdp = match browser {
            Browser::Chromium => Some(prepare_chromium(&mut command, profile)),
            Browser::Firefox => {
                prepare_firefox(&mut command, profile, &extension, options.prefs);
                None
            }
        };
        let urls = if options.urls.is_empty() { &["about:blank"] } else { options.urls };
        // Headless Chromium takes one URL at most.
        let (urls, later_urls) = urls.split_at(if cdp.is_some() { 1 } else { urls.len() });
        let process = Process::spawn(command.envs(options.env.iter().copied()).args(options.args).args(urls));
        // The command holds the browser's ends of the pipe, which would hide a crash.
        drop(command);
        let extension_origin = match &mut cdp {
            Some(_) if options.args.iter().any(|argument| argument.starts_with("--load-extension")) => String::new(),
            Some(cdp) => {
                for url in later_urls {
                    cdp.send("Target.createTarget", json!({"url": url, "background": true}));
                }
                // Loading an extension that watches requests can drop a navigation that is under way.
                for url in urls.iter().chain(later_urls).filter(|url| url.starts_with("http")) {
                    let page = eventually(|| cdp.targets().into_iter().find(|target| target["url"] == *url));
                    let session = cdp.attach(&page["targetId"]);
                    let mut tree = || cdp.try_send(&session, "Page.getFrameTree", json!({})).ok();
                    eventually(|| tree().filter(|tree| tree["frameTree"]["frame"]["url"] == *url));
                    cdp.send("Target.detachFromTarget", json!({"sessionId": session}));
                }
                let loaded = cdp.send("Extensions.loadUnpacked", json!({"path": extension.join("chromium")}));
                format!("chrome-extension://{}", loaded["id"].as_str().unwrap())
            }
            None => format!("moz-extension://{ADDON_HOST}"),
        };
        Self {
            browser,
            profile: profile.to_owned(),
            client_id: String::new(),
            extension_origin,
            cdp: cdp.map(Mutex::new),
            marionette: OnceLock::new(),
            process,
            display,
            _home: home.clone(),
        }
    }

    /// The URL of one of the extension's files, such as `popup.html`.
    pub fn extension_url(&self, file: &str) -> String {
        format!("{}/{file}", self.extension_origin)
    }

    /// Chromium's debugging pipe.
    #[track_caller]
    pub fn cdp(&self) -> MutexGuard<'_, Cdp> {
        lock(self.cdp.as_ref().expect("only Chromium speaks CDP"))
    }

    /// Firefox's remote control. The session starts at the first use.
    #[track_caller]
    pub fn marionette(&self) -> MutexGuard<'_, Marionette> {
        assert_eq!(self.browser, Browser::Firefox, "only Firefox speaks Marionette");
        lock(self.marionette.get_or_init(|| Mutex::new(Marionette::connect(&self.profile))))
    }

    /// Runs `xdotool` on the browser's display: real keys and clicks, for whichever window has the focus.
    #[track_caller]
    pub fn xdotool(&self, args: &[&str]) -> String {
        let output = self.on_display("xdotool").args(args).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn on_display(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("DISPLAY", &self.display.as_ref().expect("the browser has no display of its own").0);
        command
    }

    pub fn pid(&self) -> u32 {
        self.process.child.id()
    }

    /// What the browser and its bridge have printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy_owned(fs::read(self.profile.join("browser.log")).unwrap_or_default())
    }
}

fn choose_display(browser: &mut Command, window: Window) -> Option<(String, Vec<Process>)> {
    browser.args((window == Window::Headless).then_some("--headless"));
    matches!(window, Window::Xvfb | Window::Managed).then(|| {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1440x1000x24"]);
        let (server, display) = Process::spawn_server(&mut xvfb, |number| Some(format!(":{number}")));
        browser.env("DISPLAY", &display).env_remove("WAYLAND_DISPLAY");
        let manager = (window == Window::Managed).then(|| {
            let mut openbox = Command::new("openbox");
            Process::spawn_server(openbox.args(["--startup", "echo ready"]).env("DISPLAY", &display), |_| Some(())).0
        });
        (display, manager.into_iter().chain([server]).collect())
    })
}

fn prepare_chromium(command: &mut Command, profile: &Path) -> Cdp {
    command.arg(format!("--user-data-dir={}", profile.display())).args(sandbox_flag().split_whitespace());
    command.args(["--no-first-run", "--enable-unsafe-extension-debugging", "--window-size=1280,860"]);
    Cdp::attach_to(command)
}

/// Only the ESR and developer editions load an unsigned add-on from the profile.
fn prepare_firefox(command: &mut Command, profile: &Path, extension: &Path, more_prefs: Option<serde_json::Value>) {
    let addons = profile.join("extensions");
    fs::create_dir_all(&addons).unwrap();
    fs::copy(extension.join("firefox.xpi"), addons.join(format!("{ADDON_ID}.xpi"))).unwrap();
    let prefs = json!({
        "xpinstall.signatures.required": false,
        "extensions.autoDisableScopes": 0,
        "extensions.webextensions.uuids": json!({ADDON_ID: ADDON_HOST}).to_string(),
        "marionette.port": 0,
        // Marionette would otherwise turn off the popup blocker, `beforeunload` and real focus.
        "remote.prefs.recommended": false,
        "browser.shell.checkDefaultBrowser": false,
        "browser.startup.homepage_override.mstone": "ignore",
        "browser.aboutwelcome.enabled": false,
        "browser.preonboarding.enabled": false,
        "termsofuse.bypassNotification": true,
        "browser.newtabpage.enabled": false,
        "browser.newtab.preload": false,
    });
    let lines: String = [prefs].into_iter().chain(more_prefs).map(firefox_prefs).collect();
    fs::write(profile.join("user.js"), lines).unwrap();
    command.args(["--no-remote", "--marionette", "--remote-allow-system-access", "--profile"]).arg(profile);
    command.args(["--width", "1280", "--height", "860"]);
}
