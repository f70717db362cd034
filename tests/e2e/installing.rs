//! `install` and `uninstall`, in an empty home folder.

use std::fs;
use std::path::{Path, PathBuf};

use tablane_tests::*;

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn each_browser_present_is_registered_and_uninstalling_leaves_only_the_grants() {
    let home = Home::new();
    let user = home.user_dir();
    let tablane = |args: &[&str]| {
        let output = home.tablane(args).env_remove("TABLANE_HOME").env("PATH", "/nowhere").output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert_contains(tablane(&["install"]), "no supported browser was found");
    let settings = ["google-chrome", "microsoft-edge", "BraveSoftware/Brave-Browser", "vivaldi"]
        .map(|name| user.join(".config").join(name));
    for folder in settings.iter().chain(&[user.join("snap/firefox"), user.join(".var/app/org.chromium.Chromium")]) {
        fs::create_dir_all(folder).unwrap();
    }
    let planned = tablane(&["install", "--dry-run"]);
    assert_eq!(files_under(&user), Vec::<PathBuf>::new());

    let printed = tablane(&["install"]);
    let written = files_under(&user);
    assert!(printed.starts_with("The") && printed.lines().count() < 25, "{printed}");
    written.iter().for_each(|file| assert_contains(&planned, file.to_str().unwrap()));
    assert!(settings.iter().all(|folder| written.contains(&folder.join("NativeMessagingHosts/tablane.json"))));
    for part in [
        ".mozilla/native-messaging-hosts",
        "Flatpak build of chromium",
        "Load unpacked",
        "Pin Tablane",
        "started debugging",
        "claude mcp add tablane --",
        "codex mcp add",
        "mcpServers",
        "VS Code",
    ] {
        assert_contains(&printed, part);
    }

    tablane(&["allow", "--yes", "Example.test"]);
    tablane(&["install", "--browser", "firefox"]);
    assert!(user.join(".mozilla/native-messaging-hosts/tablane.json").exists());
    assert_eq!(tablane(&["sites"]), "read  example.test\n");
    tablane(&["uninstall", "--browser", "edge"]);
    assert_eq!(settings.each_ref().map(|folder| files_under(folder).len()), [1, 0, 1, 1]);
    tablane(&["uninstall"]);
    assert_eq!(files_under(&user), [user.join(".config/tablane/grants.toml")]);
}

#[test]
fn a_hand_edited_grants_file_is_read_and_a_newer_one_is_left_alone() {
    let home = Home::new();
    home.allow("a.test", false);
    let file = home.path().join("grants.toml");
    fs::write(&file, "\u{feff}version = 1\r\n\r\n[[grants]]\r\nsite = \"HTTPS://Shop.test/\"\r\naccess = \"act\"\r\n")
        .unwrap();
    assert_eq!(home.ok(&["sites"]), "act   https://shop.test\n");
    fs::write(&file, "version = 2\nnew = true\n").unwrap();
    assert_contains(home.err(&["deny", "a.test"]), "version 2");
    assert_contains(home.err(&["deny", "https://a.test/inbox"]), "not a path");
    assert_contains(home.ok(&["completions", "bash"]), "--no-defer");
}

#[test]
fn an_upgrade_reloads_the_extension_and_outlives_its_own_download() {
    let (home, site) = (Home::new(), Site::start());
    home.allow("127.0.0.1", false);
    let profile = LiveBrowser::install(&home, Browser::Chromium);
    let manifest = home.path().join("extension/chromium/manifest.json");
    let current = format!("\"version\": \"{}\"", env!("CARGO_PKG_VERSION"));
    fs::write(&manifest, fs::read_to_string(&manifest).unwrap().replace(&current, "\"version\": \"0.0.1\"")).unwrap();
    // Only in developer mode, which loading it by hand takes, does Chromium bring an unpacked extension back.
    fs::create_dir(profile.join("Default")).unwrap();
    fs::write(profile.join("Default/Preferences"), r#"{"extensions": {"ui": {"developer_mode": true}}}"#).unwrap();
    // The old extension meets no newer host before its files are new.
    fs::remove_file(home.path().join("bin/tablane")).unwrap();
    fs::write(home.path().join("bin/version"), "0.0.1").unwrap();
    // One that a debugger has loaded does not come back either.
    let load = format!("--load-extension={}", manifest.parent().unwrap().display());
    let options = LiveOptions { args: &[&load], ..LiveOptions::default() };
    let live = LiveBrowser::launch(&home, Browser::Chromium, &profile, options);
    // A reload while the welcome page opens or closes can leave Chromium with the old worker, cut off.
    eventually(|| live.cdp().targets().into_iter().find(|target| target["title"] == "Welcome to Tablane"));
    let welcome = live.tab_at("chrome-extension://");
    eventually(|| welcome.text().contains("Tablane host").then_some(()));
    welcome.close();

    let agent = home.agent().start();
    let goto = json!({"lane": "live", "url": site.page("/", "Upgraded"), "read": "text"});
    eventually(|| agent.call("BrowserGoto", goto.clone()).text.contains("Upgraded").then_some(()));
    let copy = home.command(home.path().join("bin/tablane")).arg("skill").output().unwrap();
    assert_contains(String::from_utf8(copy.stdout).unwrap(), "BrowserRun");
}

#[test]
fn long_paths_a_replaced_binary_and_a_broken_sandbox_cost_no_wait() {
    let (home, site) = (Home::with_prefix(&"long-".repeat(20)), Site::start());
    let binary = home.work_dir().join("tablane");
    assert!(home.command("cp").arg(tablane_tests::binary()).arg(&binary).status().unwrap().success());
    let mut server = home.command(&binary);
    server.args(["mcp", "--json"]);
    let agent = Agent::spawn(&home, server, Era::Initialize);
    fs::remove_file(binary).unwrap();
    assert_eq!(agent.open(Lane::Automation, &site.page("/", "Running")).words(), "Running");

    let broken = home.write("chromium", "#!/bin/sh\necho 'FATAL: No usable sandbox!' >&2; exit 5");
    assert!(home.command("chmod").args(["+x", &broken]).status().unwrap().success());
    let said = home.tablane(&["run", "goto about:blank"]).env("TABLANE_BROWSER", broken).output().unwrap().stdout;
    ["user namespaces", "No usable sandbox!"]
        .iter()
        .for_each(|words| assert_contains(String::from_utf8_lossy(&said), words));
    home.ok(&["close"]);
}
