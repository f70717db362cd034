//! What the operator sees and controls: the popup, the page of sites, the welcome page and the audit log.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tablane_tests::*;

use crate::aiming::{assert_refused, click};

in_both_browsers!(requests_grants_and_the_pause_switch_work_from_the_views);

pub fn shows(view: &OperatorTab, words: &str) {
    eventually(|| view.text().contains(words).then_some(()));
}

fn requests_grants_and_the_pause_switch_work_from_the_views(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    let live = LiveBrowser::start(&home, browser, &[]);
    let agent = home.agent().args(&["--name", "<b>helper"]).start();
    shows(&live.tab_at(&live.extension_url("welcome.html")), "Connected");
    let (origin, url) = (site.url(""), site.page("/", "<button onclick='location = `/slow`'>Go</button>"));
    assert_refused(&agent.err("BrowserGoto", json!({"lane": "live", "url": url})), "site_not_granted");

    let popup = live.open_tab(&live.extension_url("popup.html"));
    shows(&popup, &format!("<b>helper wants to read {origin}"));
    assert_eq!(popup.eval("chrome.action.getBadgeText({})"), "1");
    popup.click("[id^=read]");
    eventually(|| (popup.eval("chrome.action.getBadgeText({})") == "").then_some(()));
    assert_eq!(home.ok(&["sites"]), format!("read  {origin}  (until the browser closes)\n"));
    let tab = agent.open(Lane::Live, &url);
    eventually(|| {
        (popup.eval(&format!(
            "chrome.tabs.get({}).then((tab) => tab.groupId < 0 ? null : chrome.tabGroups.get(tab.groupId))",
            tab.id
        ))["title"]
            == "Tablane")
            .then_some(())
    });

    let go = click(&tab.node("button", "Go"));
    assert_refused(&tab.act_err(go.clone()), "site_not_granted");
    shows(&popup, "(not allowed)");
    popup.click("[id^=always]");
    popup.click("[id^='act ']");
    eventually(|| (home.ok(&["sites"]) == format!("act   {origin}\n")).then_some(()));

    let _never_answers = site.gate("/slow");
    let clicking = tab.start_call("BrowserInteract", go);
    site.wait_for_request("/slow");
    popup.click("#pause");
    assert_eq!(clicking.wait().json()["error"]["code"], "paused");
    assert_refused(&agent.err("BrowserTabs", json!({"lane": "live"})), "paused");
    assert_refused(&agent.err("BrowserTabs", json!({"lane": "automation"})), "paused");
    shows(&popup, "Resume");
    popup.click("#pause");
    eventually(|| (!agent.call("BrowserTabs", json!({"lane": "automation"})).is_error).then_some(()));

    let sites = live.open_tab(&live.extension_url("sites.html"));
    sites.click("[id^=forget]");
    shows(&sites, "No site is open");
    sites.click("#new-site");
    sites.type_text("*.shop.test");
    sites.click("form button");
    eventually(|| (home.ok(&["sites"]) == "read  *.shop.test\n").then_some(()));
    home.ok(&["deny", "bank.test"]);
    shows(&sites, "bank.test");
}

#[test]
fn the_popup_sets_the_grant_of_the_site_in_front_and_explains_a_missing_host() {
    let (home, site) = (Home::new(), Site::start());
    let live = LiveBrowser::start(&home, Browser::Chromium, &[]);
    let popup = live.open_tab(&live.extension_url("popup.html"));
    live.open_tab(&site.page("/", "Front"));
    popup.goto(&live.extension_url("popup.html"));
    let choose = |id: &str| {
        eventually(|| {
            (popup.eval(&format!(
                "document.getElementById('site {id}')?.click() ?? !!document.getElementById('site {id}')"
            )) == true)
                .then_some(())
        })
    };
    choose("Read and act");
    eventually(|| home.ok(&["sites"]).starts_with(&format!("act   {}  (until", site.url(""))).then_some(()));
    choose("None");
    eventually(|| home.ok(&["sites"]).starts_with("No site").then_some(()));

    home.allow("127.0.0.1", true);
    shows(&popup, "This is the grant for 127.0.0.1.");
    assert_eq!(popup.eval("document.getElementById('site duration').value"), "always");
    choose("Read");
    eventually(|| (home.ok(&["sites"]) == "read  127.0.0.1\n").then_some(()));
    choose("None");
    eventually(|| home.ok(&["sites"]).starts_with("No site").then_some(()));

    fs::remove_file(live.profile.join("NativeMessagingHosts/tablane.json")).unwrap();
    kill(bridge_of(&home));
    shows(&popup, "cannot find the Tablane host. Run `tablane install`");
}

#[test]
fn the_log_is_private_rotated_and_free_of_content() {
    let (home, site) = (Home::new(), Site::start());
    let (logs, agent) = (home.path().join("logs"), home.agent().args(&["--name", "scribe"]).start());
    let tab = agent.open(Lane::Automation, &site.page("/private-path", "<input aria-label=Private>"));
    let old = fs::read_to_string(logs.join("audit.jsonl")).unwrap();
    let old = old.lines().next().unwrap().replace("scribe", "earlier") + "\n";
    fs::write(logs.join("audit.jsonl"), old.repeat((4 << 20) / old.len() + 1)).unwrap();
    tab.act(json!({"action": "fill", "nodeId": tab.node("textbox", "Private"), "value": "Private words"}));
    tab.act_err(click("999"));

    let log = home.ok(&["log"]);
    let last: Vec<Vec<&str>> = log.lines().rev().take(2).map(|line| line.split("  ").skip(1).collect()).collect();
    let origin = site.url("");
    assert_eq!(
        last,
        [
            ["scribe", "automation", "BrowserInteract click", &origin, "stale_node"],
            ["scribe", "automation", "BrowserInteract fill", &origin, "ok"]
        ]
    );
    assert!(log.lines().next().unwrap().contains("earlier") && !log.to_lowercase().contains("private"));
    for file in ["audit.jsonl", "audit.1.jsonl"] {
        assert_eq!(logs.join(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    assert!(logs.join("audit.jsonl").metadata().unwrap().len() < 1000);
}
