//! BrowserGoto, and the automation browser that it starts.

use std::fs;
use std::path::Path;

use tablane_tests::*;

in_both_browsers!(
    one_automation_tab_is_the_active_one,
    a_landing_has_its_url_status_and_redirect,
    failures_name_their_cause,
    history_moves_and_ends_without_an_error,
    isolated_tabs_have_cookies_of_their_own,
    files_open_only_within_the_folders,
    a_first_page_takes_one_call,
    the_browser_is_private_restarts_and_never_outlives_its_server,
);

fn a_landing_has_its_url_status_and_redirect(browser: Browser) {
    for lane in Lane::BOTH {
        let page = Fixture::new(browser, lane, "Start");
        let (moved, target) =
            (page.site.redirect("/moved", "/target"), page.site.page("/target", "<title>Target</title>Here"));
        let landed = page.goto(&moved);
        assert_eq!([&landed["url"], &landed["redirectedFrom"], &landed["title"]], [&target, &moved, "Target"]);
        assert_eq!((&landed["status"], landed.get("read")), (&json!(200), None));
        for _ in 0..2 {
            assert_eq!(page.goto(&format!("{target}#part"))["documentId"], landed["documentId"]);
        }

        for (status, body) in [(404, "No such order"), (500, "")] {
            let url = page.site.respond(&format!("/{status}"), Response::new("text/html", body).status(status));
            let landed = page.ok("BrowserGoto", json!({"url": url, "read": "scene"}));
            assert_eq!((&landed["status"], &landed["url"]), (&json!(status), &json!(url)));
            assert_eq!((page.words().trim(), &landed["read"]["barrier"]), (body, &json!("error_page")));
        }
        let blank = page.ok("BrowserGoto", json!({"url": "about:blank", "read": "scene"}));
        assert_eq!((&blank["url"], &blank["read"]["nodes"]), (&json!("about:blank"), &json!([])));
    }
}

fn failures_name_their_cause(browser: Browser) {
    let (page, untrusted) = (Fixture::automation(browser, "Start"), SelfSignedServer::start());
    let download = Response::new("text/plain", "x").header("content-disposition", "attachment");
    let open_tabs = page.agent.tabs().len();
    for (url, cause) in [
        (page.site.respond("/file", download), "download"),
        (format!("http://127.0.0.1:{}/", closed_port()), "refused"),
        (format!("http://{UNKNOWN_HOST}/"), "DNS"),
        (untrusted.url_on("dev.test"), "TLS"),
        (page.site.redirect("/loop", "/loop"), "loop"),
    ] {
        let arguments = json!({"url": url, "read": "scene"});
        for error in
            [page.agent.err("BrowserGoto", page.args(arguments.clone())), page.agent.err("BrowserGoto", arguments)]
        {
            assert_eq!(error["code"], "navigation_failed", "{error}");
            assert_contains(error["message"].as_str().unwrap(), cause);
        }
    }
    assert_eq!(page.read_err(json!({}))["code"], "navigation_failed");
    eventually(|| (page.agent.tabs().len() == open_tabs).then_some(()));
    assert_eq!(page.goto(&page.site.url("/"))["status"], 200);
    assert_eq!(page.agent.err("BrowserGoto", json!({"url": "javascript:1"}))["code"], "url_not_allowed");
}

#[test]
fn going_back_reads_the_fields_as_the_browser_restores_them() {
    let page = Fixture::automation(Browser::Chromium, "<input aria-label=Filter>");
    page.act(json!({"action": "fill", "nodeId": page.node("textbox", "Filter"), "value": "Turin"}));
    page.goto(&page.site.page("/details", "Details"));
    let back = page.ok("BrowserGoto", json!({"history": "back", "read": "scene"}));
    assert_eq!(back["read"]["nodes"][0]["value"], "Turin");
}

fn history_moves_and_ends_without_an_error(browser: Browser) {
    for lane in Lane::BOTH {
        let page = Fixture::new(browser, lane, "First");
        let (first, second) = (page.site.url("/"), page.site.url_on("localhost", "/second"));
        page.site.page("/second", "Second");
        let go = |history: &str| page.ok("BrowserGoto", json!({"history": history}));
        let arrives = |history: &str, url: &str, moved: bool| {
            let landed = go(history);
            assert_eq!(
                (&landed["url"], &landed["moved"]),
                (&json!(url), &json!(moved)),
                "{history} on {}",
                lane.name()
            );
        };
        arrives("back", &first, false);
        page.goto(&second);
        arrives("back", &first, true);
        arrives("forward", &second, true);
        arrives("forward", &second, false);
        let before = page.document_id();
        assert_ne!(go("reload")["documentId"], before);
    }
}

fn isolated_tabs_have_cookies_of_their_own(browser: Browser) {
    let (lease, site) = (Lease::new(browser, Lane::Automation), Site::start());
    let url = site.page(
        "/",
        "<script>document.write(`[${document.cookie}|${localStorage.seen}]`); localStorage.seen = 1</script>",
    );
    let open = |cookies: Value| {
        Tab::new(
            &lease.agent,
            &lease.agent.ok("BrowserGoto", json!({"url": url, "isolated": true, "cookies": cookies})),
        )
    };
    lease.open(&url);
    let (ada, bo) = (
        open(json!([{"name": "user", "value": "ada"}])),
        open(json!([{"name": "user", "value": "bo", "domain": "127.0.0.1"}])),
    );
    assert_contains(ada.words(), "[user=ada|undefined]");
    assert_contains(bo.words(), "[user=bo|undefined]");
    assert_contains(lease.open(&url).words(), "[|1]");
    assert_eq!(lease.agent.tabs().iter().filter(|tab| tab["url"] == url).count(), 4);
    ada.act(json!({"action": "close_tab"}));
    assert_eq!(ada.read_err(json!({}))["code"], "tab_not_found");
    assert_contains(bo.words(), "user=bo");
}

fn files_open_only_within_the_folders(browser: Browser) {
    let lease = Lease::new(browser, Lane::Automation);
    let outside = lease.home.temp_dir().join("outside.html");
    fs::write(&outside, "Outside words").unwrap();
    let html = format!(
        "Inside words <iframe src='file://{0}'></iframe> <button onclick=\"location = 'file://{0}'\">Out</button>",
        outside.display()
    );
    let inside = lease.home.write("site/in side.html", html);
    std::os::unix::fs::symlink(&outside, Path::new(&inside).with_file_name("link.html")).unwrap();
    for refused in
        [outside.display().to_string(), lease.home.write("site/.env", "KEY"), inside.replace("in side", "link")]
    {
        assert_eq!(
            lease.agent.err("BrowserGoto", json!({"url": format!("file://{refused}")}))["code"],
            "url_not_allowed"
        );
    }
    let missing = lease.agent.err("BrowserGoto", json!({"url": format!("file://{inside}.missing")}));
    assert_contains(missing["message"].as_str().unwrap(), "no such file");
    let tab = lease.open(&format!("file://{inside}"));
    assert_contains(tab.words(), "Inside words");
    assert_lacks(tab.words(), "Outside words");
    assert_lacks(tab.click("button", "Out").to_string(), "Outside words");
    assert_eq!(tab.read_err(json!({}))["code"], "url_not_allowed");
    tab.act(json!({"action": "close_tab"}));
}

fn a_first_page_takes_one_call(browser: Browser) {
    let (lease, site) = (Lease::new(browser, Lane::Automation), Site::start());
    site.page("/page", "<main><h1>Heading</h1></main>");
    let open =
        |arguments| lease.agent.ok("keeper_compose_browser-navigate-read", arguments)["steps"][1]["result"].clone();
    let first = open(json!({"url": site.redirect("/moved", "/page")}));
    assert_eq!((&first["url"], &first["nodes"][1]["name"]), (&json!(site.url("/page")), &json!("Heading")));
    let again = open(json!({"url": site.url("/page"), "tabId": first["tabId"], "mode": "regions"}));
    assert_eq!((&again["tabId"], &again["regions"][0]["role"]), (&first["tabId"], &json!("main")));
}

fn the_browser_is_private_restarts_and_never_outlives_its_server(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    let (agent, url) = (home.agent().browser(browser).start(), site.page("/", "Words"));
    let processes = || processes_naming(&home.temp_dir().join("tablane-"));
    assert_eq!((agent.tabs(), processes()), (vec![], vec![]));
    let tab = agent.open(Lane::Automation, &url);
    assert_eq!(agent.tabs().len(), 1);
    assert_eq!(home.agent().start().tabs(), Vec::<Value>::new());
    assert_eq!(listening_ports(&processes()), Vec::<String>::new());

    let (pid, _) =
        processes().into_iter().find(|(_, line)| line.contains("--headless") && !line.contains("--type=")).unwrap();
    kill(pid);
    eventually(|| (tab.read_err(json!({}))["code"] == "tab_not_found").then_some(()));
    let next = agent.open(Lane::Automation, &url);
    assert!(next.id != tab.id && next.words().contains("Words"));

    agent.kill();
    eventually(|| (processes().is_empty() && fs::read_dir(home.temp_dir()).unwrap().count() == 0).then_some(()));
}

#[test]
fn a_start_sweeps_what_a_killed_machine_left() {
    let (home, site) = (Home::new(), Site::start());
    let (left, other) = (home.temp_dir().join("tablane-left"), home.temp_dir().join("tablane-notes"));
    for (folder, file) in [(&left, "in-use"), (&other, "notes.txt")] {
        fs::create_dir(folder).unwrap();
        fs::write(folder.join(file), "").unwrap();
    }
    let url = site.page("/", "<title>Title</title><h1>From the command line</h1>");
    assert_contains(home.ok(&["read", &url, "--mode", "text", "--max-tokens", "200"]), "# From the command line");
    let remaining: Vec<_> = fs::read_dir(home.temp_dir()).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(remaining, [other]);
}

#[test]
fn without_a_browser_the_error_says_what_to_install() {
    let agent = Home::new().agent().env("TABLANE_BROWSER", "").env("PATH", "/nowhere").start();
    let error = agent.err("BrowserGoto", json!({"url": "about:blank"}));
    assert_eq!(error["code"], "no_browser");
    assert_contains(error["message"].as_str().unwrap(), "Install Chrome, Chromium, Edge or Firefox");
}

#[test]
fn a_slow_page_times_out_and_an_unresolved_localhost_is_tried_by_address() {
    let (home, site) = (Home::new(), Site::start());
    let rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
    let wrapper = home
        .write("browser", format!("#!/bin/sh\nexec {} \"$@\" '{rules}'\n", home.launcher(Browser::Chromium).display()));
    assert!(home.command("chmod").args(["+x", &wrapper]).status().unwrap().success());
    site.page("/", "Found");
    let by_name = home
        .tablane(&["read", "--json", &site.url_on("localhost", "/")])
        .env("TABLANE_BROWSER", wrapper)
        .output()
        .unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&by_name.stdout).unwrap()["url"], site.url("/"));

    let (agent, gate) = (home.agent().env("BROWSER_TIMEOUT", "200").start(), site.gate("/slow"));
    let error = agent.err("BrowserGoto", json!({"url": site.page("/slow", "Late")}));
    assert_eq!([&error["code"], &error["effect"]], ["timeout", "done"]);
    gate.release();
    eventually(|| agent.call("BrowserRead", error["retry"]["arguments"].clone()).text.contains("Late").then_some(()));
}

fn one_automation_tab_is_the_active_one(browser: Browser) {
    let first = Fixture::automation(browser, "First");
    let second = first.lease.open(&first.site.url("/"));
    let active = || {
        let tabs = first.agent.tabs().into_iter().filter(|tab| tab["lane"] == "automation" && tab["active"] == true);
        tabs.map(|tab| tab["tabId"].as_i64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(active(), [second.id]);
    first.act(json!({"action": "activate_tab"}));
    assert_eq!(active(), [first.id]);
}

#[test]
fn firefox_starts_from_its_kept_code_with_no_cookie_of_before_and_from_a_broken_copy() {
    let (home, site) = (Home::new(), Site::start());
    let url = site.respond("/", Response::html("Hello").header("set-cookie", "seen=1; Max-Age=3600"));
    let cache = home.path().join("firefox-cache.zip");
    for is_broken in [false, false, true] {
        if is_broken {
            let mut bytes = std::fs::read(&cache).unwrap();
            bytes[1000..5000].fill(0);
            std::fs::write(&cache, bytes).unwrap();
        }
        let agent = home.agent().browser(Browser::Firefox).start();
        assert_contains(agent.open(Lane::Automation, &url).words(), "Hello");
        eventually(|| cache.exists().then_some(()));
    }
    assert!(site.requests("/").iter().all(|request| request.header("cookie").is_none()));
}
