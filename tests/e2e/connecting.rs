//! Any number of agents and browsers, in any order, and each way in which the chain between them can be broken.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Stdio;

use tablane_tests::*;

in_both_browsers!(three_agents_share_a_browser_that_starts_after_them, long_messages_pass_both_ways);

fn edit_json(path: &Path, edit: impl FnOnce(&mut Value)) {
    let mut value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    edit(&mut value);
    fs::write(path, value.to_string()).unwrap();
}

#[test]
fn each_broken_link_has_its_own_message_and_fix() {
    let home = Home::new();
    let agent = home.agent().start();
    let says = |cause: &str, fix: &str| {
        let told_to_agent = agent.err("BrowserTabs", json!({"lane": "live"}))["message"].to_string();
        // No automation browser is to be found, which keeps the doctor quick.
        let doctor = home.tablane(&["doctor"]).env_remove("TABLANE_BROWSER").env("PATH", "/nowhere").output().unwrap();
        assert!(!doctor.status.success());
        for text in [told_to_agent, String::from_utf8(doctor.stdout).unwrap()] {
            assert_contains(&text, cause);
            assert_contains(&text, fix);
        }
    };
    says("manifest is missing", "tablane install");
    let profile = LiveBrowser::install(&home, Browser::Chromium);
    let reinstall = || home.ok(&["install", "--browser", "chromium", "--profile", profile.to_str().unwrap()]);
    let manifest = profile.join("NativeMessagingHosts/tablane.json");
    says("not running", "Start the browser");
    edit_json(&manifest, |manifest| manifest["path"] = json!("/nowhere/tablane"));
    says("wrong path", "tablane install");
    reinstall();
    edit_json(&manifest, |manifest| manifest["allowed_origins"] = json!(["chrome-extension://aaaa/"]));
    says("wrong extension id", "tablane install");
    fs::remove_file(&manifest).unwrap();
    says("is missing", "tablane install");

    reinstall();
    // An older one would reload itself.
    edit_json(&home.path().join("extension/chromium/manifest.json"), |manifest| manifest["version"] = json!("999.0.0"));
    let old = LiveBrowser::launch(&home, Browser::Chromium, &profile, LiveOptions::default());
    eventually(|| home.sockets().pop());
    says("Version mismatch", "reload the extension");
    assert_eq!(agent.err("BrowserRead", json!({"lane": "live", "tabId": 1}))["code"], "version_mismatch");
    drop(old);
}

#[test]
fn the_doctor_passes_a_working_chain() {
    let report = Lease::new(Browser::Firefox, Lane::Live).home.ok(&["doctor"]);
    for link in ["ok    host for firefox", "ok    live browser: Firefox", "ok    automation browser"] {
        assert_contains(&report, link);
    }
}

fn three_agents_share_a_browser_that_starts_after_them(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    home.allow("127.0.0.1", false);
    let agents = ["a", "b", "c"].map(|name| home.agent().args(&["--name", name]).start());
    assert_eq!(agents[0].ok("BrowserTabs", json!({}))["clients"], json!([]));
    let _live = LiveBrowser::start(&home, browser, &[]);
    let tabs: Vec<Tab> =
        (0..3).map(|n| agents[n].open(Lane::Live, &site.page(&format!("/{n}"), &format!("Page {n}")))).collect();
    let reads: Vec<(usize, Call)> =
        (0..30).map(|n| (n % 3, tabs[n % 3].start_call("BrowserRead", json!({})))).collect();
    for (n, read) in reads {
        assert_contains(read.wait().text, &format!("Page {n}"));
    }

    let scroll = tabs[0].args(json!({"action": "scroll"}));
    assert_eq!(agents[1].err("BrowserInteract", scroll.clone())["code"], "tab_busy");
    assert_contains(agents[1].call("BrowserRead", tabs[0].args(json!({}))).text, "Page 0");
    agents[0].kill();
    assert_eq!([tabs[1].words(), tabs[2].words()].map(|words| words.trim().to_owned()), ["Page 1", "Page 2"]);
    eventually(|| (!agents[1].call("BrowserInteract", scroll.clone()).is_error).then_some(()));

    let close = tabs[0].args(json!({"action": "close_tab"}));
    assert_eq!(agents[2].err("BrowserInteract", close.clone())["code"], "tab_busy");
    agents[1].close();
    let restarted = home.agent().args(&["--name", "a"]).start();
    eventually(|| (!restarted.call("BrowserInteract", close.clone()).is_error).then_some(()));
}

#[test]
fn two_profiles_are_never_guessed_between() {
    let (home, site) = (Home::new(), Site::start());
    home.allow("127.0.0.1", false);
    let url = site
        .handle("/me", |request| Response::html(&format!("Signed in as {}", request.header("user-agent").unwrap())));
    let start = |user: &str| {
        let options = LiveOptions { urls: &[&url], args: &[&format!("--user-agent={user}")], ..LiveOptions::default() };
        LiveBrowser::start_with(&home, Browser::Chromium, options)
    };
    let (ada, bo, agent) = (start("ada"), start("bo"), home.agent().start());
    let tab_in = |live: &LiveBrowser| {
        eventually(|| agent.tabs().into_iter().find(|tab| tab["clientId"] == live.client_id && tab["url"] == url))
    };
    let (adas, bos) = (Tab::new(&agent, &tab_in(&ada)), Tab::new(&agent, &tab_in(&bo)));
    for (tool, arguments) in
        [("BrowserRead", json!({"tabId": adas.id})), ("BrowserGoto", json!({"lane": "live", "url": url}))]
    {
        let error = agent.err(tool, arguments);
        assert_eq!(error["code"], "ambiguous_client");
        assert!([&ada, &bo].iter().all(|live| error["message"].as_str().unwrap().contains(&live.client_id)));
    }
    assert_contains(adas.words(), "Signed in as ada");
    assert_contains(bos.words(), "Signed in as bo");

    let stale = json!({"clientId": ada.client_id, "tabId": bos.id});
    drop(ada);
    eventually(|| (agent.err("BrowserRead", stale.clone())["code"] == "no_browser").then_some(()));
    assert_contains(agent.call("BrowserRead", json!({"tabId": bos.id})).text, "Signed in as bo");
}

#[test]
fn an_empty_path_an_odd_folder_and_a_log_that_cannot_be_written_stop_nothing() {
    let (home, site) = (Home::with_prefix(&format!("it's café {}", "long ".repeat(12))), Site::start());
    home.allow("127.0.0.1", false);
    // Permissions do not stop root, so the log is put on a full device and the host in a folder that is gone.
    fs::create_dir(home.path().join("logs")).unwrap();
    symlink("/dev/full", home.path().join("logs/audit.jsonl")).unwrap();
    let profile = LiveBrowser::install(&home, Browser::Chromium);
    let launcher = home.path().join("extension/start-bridge");
    fs::write(&launcher, "#!/bin/sh\nexport PATH=\ncd /proc\nexec \"${0%/*}/../bin/tablane\" \"$@\" 2>/dev/full\n")
        .unwrap();
    fs::set_permissions(&launcher, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
    edit_json(&profile.join("NativeMessagingHosts/tablane.json"), |manifest| manifest["path"] = json!(launcher));
    let url = site.page("/", "Still works");
    let options = LiveOptions { urls: &[&url], env: &[("TMPDIR", "/tmp")], ..LiveOptions::default() };
    let _live = LiveBrowser::launch(&home, Browser::Chromium, &profile, options);
    assert_contains(home.agent().env("PATH", "").start().find_tab(&url).words(), "Still works");
}

fn long_messages_pass_both_ways(browser: Browser) {
    let links: String = (0..1500).map(|n| format!("<a href='/{n}/{}'>é{n}</a> ", "x".repeat(1000))).collect();
    let page = Fixture::live(
        browser,
        &format!(
            "<meta charset=utf-8><textarea aria-label=Text oninput='document.title = value.length'></textarea>{links}"
        ),
    );
    let read = page.call("BrowserRead", json!({"maxTokens": 50_000}));
    assert!(read.text.len() > 1_500_000 && read.text.contains("é1499"));
    let text = format!("{}\n", "\"é\" words ".repeat(400)).repeat(300);
    let filled =
        page.act(json!({"action": "fill", "nodeId": page.node("textbox", "Text"), "value": text, "read": "none"}));
    assert_eq!(filled["title"], text.chars().count().to_string());
}

#[test]
fn a_bridge_names_a_malformed_frame_and_carries_on() {
    let home = Home::new();
    let mut command = home.tablane(&["chrome-extension://test/"]);
    let mut bridge = Process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()));
    let (mut input, mut output) = (bridge.child.stdin.take().unwrap(), bridge.child.stdout.take().unwrap());
    let mut exchange = |frame: &[u8]| {
        input.write_all(&[&(frame.len() as u32).to_ne_bytes()[..], frame].concat()).unwrap();
        let mut length = [0; 4];
        output.read_exact(&mut length).unwrap();
        let mut answer = vec![0; u32::from_ne_bytes(length) as usize];
        output.read_exact(&mut answer).unwrap();
        String::from_utf8(answer).unwrap()
    };
    let chunk = |message: Value| json!({"part": message.to_string(), "more": false}).to_string().into_bytes();
    assert_contains(exchange(b"\xff{"), "not a chunk");
    assert_contains(exchange(&chunk(json!({"Dance": 1}))), "unknown variant");
    assert_contains(exchange(&vec![b' '; 5 << 20]), "over the limit");
    let hello =
        json!({"Hello": {"version": "0", "browser": "b", "browser_version": "1", "run": {"profile": "p", "run": "r"}}});
    assert_contains(exchange(&chunk(hello)), "Welcome");

    let socket = eventually(|| home.sockets().pop());
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&socket), mode(socket.parent().unwrap())), (0o600, 0o700));
    drop(input);
    assert!(bridge.child.wait().unwrap().success() && !socket.exists());
}
