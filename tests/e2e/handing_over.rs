//! `ask`, and what else passes between an agent and the operator.

use tablane_tests::*;

use crate::aiming::assert_refused;
use crate::operator::shows;

in_both_browsers!(a_sign_in_is_handed_over_through_a_provider, a_reload_keeps_what_a_restart_drops);

fn a_sign_in_is_handed_over_through_a_provider(browser: Browser) {
    let (lease, site) = (Lease::new(browser, Lane::Live), Site::start());
    let provider = site.url_on("provider.test", "/provider");
    site.page("/provider", &format!("Provider's own words <a href='{}'>Continue</a>", site.url("/code")));
    site.page("/code", "<form action=/inbox><label>Code <input name=c autocomplete=one-time-code></label><button>Verify</button></form>");
    site.page("/inbox", "<h1>Inbox</h1><button>Close account</button>");
    let popup = lease.live().open_tab(&lease.live().extension_url("popup.html"));
    let script =
        format!("goto {}\nask '<b>Please sign in' until 'Inbox'\nclick 'Close account'", site.redirect("/", &provider));
    let job = lease.agent.start_call("BrowserRun", json!({"lane": "live", "script": script}));
    shows(&popup, "writes:\n<b>Please sign in");
    assert_lacks(popup.text(), "wants to read http://provider.test");
    // Firefox keeps none where the system shows none.
    if browser == Browser::Chromium {
        assert_eq!(popup.eval("chrome.notifications.getAll().then((all) => Object.keys(all))"), json!(["request"]));
    }
    popup.click("[id^=show]");
    let operator = lease.live().tab_at(&provider);
    eventually(|| (operator.eval("document.visibilityState") == "visible").then_some(()));
    operator.click("a");
    let operator = lease.live().tab_at(&site.url("/code"));
    let tab = lease.agent.find_tab(&site.url("/code"));
    assert_eq!(tab.read(json!({}))["barrier"], "login");
    operator.click("input");
    operator.type_text("481");
    // Also once they have paused.
    eventually(|| tab.run_err("fill 'Code' '000000'")["message"].to_string().contains("begun to fill").then_some(()));
    assert_refused(&tab.run_err("click 'Verify'"), "tab_busy");
    operator.type_text("516");
    operator.click("button");
    let done = job.wait();
    assert!(!done.is_error, "{}", done.text);
    assert_eq!(site.wait_for_request("/inbox").param("c").unwrap(), "481516");
    ["481516", "own words"].iter().for_each(|private| assert_lacks(&done.text, private));
    shows(&popup, "clicked “Close account” on 127.0.0.1");
    assert_lacks(lease.home.ok(&["log"]), "Close account");

    for (button, has_failed) in [("done", false), ("decline", true)] {
        let asking = tab.start_call("BrowserRun", json!({"script": "ask 'Look this over'"}));
        lease.live().open_tab(&lease.live().extension_url("popup.html")).click(&format!("[id^={button}]"));
        assert_eq!(asking.wait().is_error, has_failed);
    }
}

#[test]
fn a_refused_call_waits_for_its_answer_and_not_now_stands() {
    let (home, site) = (Home::new(), Site::start());
    let live = LiveBrowser::start(&home, Browser::Chromium, &[]);
    let (agents, popup) =
        ([home.agent().start(), home.agent().start()], live.open_tab(&live.extension_url("popup.html")));
    site.page("/", "Here");
    let run = |script: String| agents[0].start_call("BrowserRun", json!({"lane": "live", "script": script}));
    for (host, button, outcome) in [("a.test", "read", "Here"), ("b.test", "dismiss", "Not now")] {
        let goto = format!("goto {}", site.url_on(host, "/"));
        assert_contains(run(goto.clone()).wait().text, "until granted");
        let waiting = run(format!("ask 'For the tides' until granted\n{goto}"));
        shows(&popup, "For the tides");
        popup.click(&format!("[id^={button}]"));
        assert_contains(waiting.wait().text, outcome);
        assert_contains(run(goto).wait().text, outcome);
        eventually(|| (!popup.text().contains("wants to")).then_some(()));
    }
    agents[1].tabs();
    let names = eventually(|| {
        Some(popup.text().lines().find_map(|line| line.strip_prefix("Connected: ")?.split_once(", "))?)
            .map(|(a, b)| [a.to_owned(), b.to_owned()])
    });
    assert!(names[0] != names[1] && names.iter().all(|name| name.starts_with("tablane-tests #")), "{names:?}");

    home.ok(&["uninstall"]);
    assert!(agents[0].call("BrowserTabs", json!({"lane": "live"})).is_error);
}

#[test]
fn cancel_on_the_debugging_banner_pauses() {
    let (home, site) = (Home::new(), Site::start());
    home.allow("127.0.0.1", true);
    let live = LiveBrowser::start_with(
        &home,
        Browser::Chromium,
        LiveOptions { window: Window::Managed, ..LiveOptions::default() },
    );
    let tab = home.agent().start().open(Lane::Live, &site.page("/", "<button>Go</button>"));
    // The banner stays for as long as a size is emulated.
    tab.run("emulate 800x600");
    eventually(|| {
        // The browser's own keys lead from its toolbar to the banner's button.
        live.xdotool(&["key", "alt+shift+a", "sleep", "0.2", "key", "space", "sleep", "0.2"]);
        home.path().join("paused").exists().then_some(())
    });
    assert_refused(&tab.run_err("click 'Go'"), "paused");
    home.ok(&["resume"]);
    tab.run("click 'Go'");
}

fn a_reload_keeps_what_a_restart_drops(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    let mut live = LiveBrowser::start(&home, browser, &[]);
    let (agent, url) = (home.agent().start(), site.page("/", "Mine"));
    let goto = json!({"lane": "live", "url": url});
    agent.err("BrowserGoto", goto.clone());
    let popup = live.open_tab(&live.extension_url("popup.html"));
    popup.click("[id^=read]");
    let tab = eventually(|| agent.call("BrowserGoto", goto.clone()).json().get("tabId").cloned());
    let sockets = home.sockets();
    match browser {
        Browser::Chromium => {
            live.cdp().send("Extensions.loadUnpacked", json!({"path": home.path().join("extension/chromium")}))
        }
        Browser::Firefox => popup.eval("void setTimeout(() => chrome.runtime.reload(), 100)"),
    };
    eventually(|| home.sockets().into_iter().find(|socket| !sockets.contains(socket)));
    agent.ok("BrowserGoto", json!({"lane": "live", "tabId": tab, "url": url}));

    let profile = live.profile.clone();
    drop(live);
    live = LiveBrowser::launch(&home, browser, &profile, LiveOptions::default());
    eventually(|| {
        (agent.call("BrowserGoto", goto.clone()).json()["error"]["code"] == "site_not_granted").then_some(())
    });
    drop(live);
}
