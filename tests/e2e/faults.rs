//! Parts that die or hang in the middle of a call: each gives an error with the right effect, and recovers by itself.

use std::io::Write;
use std::process::Stdio;

use tablane_tests::*;

use crate::aiming::click;

in_both_browsers!(
    a_bridge_that_is_killed_comes_back_and_the_click_is_not_repeated,
    a_hung_tab_and_sleeping_ones_hold_up_nothing
);

struct Scene {
    home: Home,
    site: Site,
    live: LiveBrowser,
    tab: Tab,
}

impl Scene {
    fn new(browser: Browser) -> Self {
        let (home, site) = (Home::new(), Site::start());
        home.allow("127.0.0.1", true);
        let live = LiveBrowser::start(&home, browser, &[]);
        // A blocking request holds the click in the page for as long as the test likes.
        let html = "<button onclick='const request = new XMLHttpRequest(); request.open(`POST`, `/pay`, false); request.send()'>Pay</button>";
        let tab = home.agent().start().open(Lane::Live, &site.page("/", html));
        Self { home, site, live, tab }
    }

    /// The error of a click during which `fault` happens.
    fn click_during(&self, fault: impl FnOnce()) -> Value {
        let _held = self.site.gate("/pay");
        let clicking = self.tab.start_call("BrowserInteract", click(&self.tab.node("button", "Pay")));
        self.site.wait_for_request("/pay");
        fault();
        let reply = clicking.wait();
        assert!(reply.is_error, "{}", reply.text);
        reply.json()["error"].clone()
    }

    fn assert_recovers(&self) {
        let tab = self.tab.agent.find_tab(&self.site.url("/"));
        assert_contains(tab.words(), "Pay");
        assert_eq!(self.site.requests("/pay").len(), 1);
        // It is still the agent's own tab.
        tab.act(json!({"action": "close_tab"}));
    }
}

fn a_bridge_that_is_killed_comes_back_and_the_click_is_not_repeated(browser: Browser) {
    let scene = Scene::new(browser);
    let error = scene.click_during(|| kill(bridge_of(&scene.home)));
    assert_eq!([&error["code"], &error["effect"]], ["browser_disconnected", "unknown"]);
    scene.assert_recovers();
    assert_eq!(scene.home.sockets().len(), 1);
}

#[test]
fn a_stopped_worker_comes_back_and_the_click_is_not_repeated() {
    let scene = Scene::new(Browser::Chromium);
    let error = scene.click_during(|| {
        let mut cdp = scene.live.cdp();
        let worker = cdp
            .targets()
            .into_iter()
            .find(|target| target["url"] == scene.live.extension_url("background.js"))
            .unwrap();
        cdp.send("Target.closeTarget", json!({"targetId": worker["targetId"]}));
    });
    assert_eq!([&error["code"], &error["effect"]], ["browser_disconnected", "unknown"]);
    scene.assert_recovers();
}

#[test]
fn a_killed_renderer_or_browser_is_not_taken_for_success() {
    let scene = Scene::new(Browser::Chromium);
    let error = scene.click_during(|| {
        let renderers =
            processes_naming(&scene.live.profile).into_iter().filter(|(_, line)| line.contains("--type=renderer"));
        renderers.filter(|(_, line)| !line.contains("--extension-process")).for_each(|(pid, _)| kill(pid));
    });
    assert_eq!(error["effect"], "unknown", "{error}");
    assert_contains(scene.tab.read_err(json!({}))["message"].as_str().unwrap(), "eload");
    scene.tab.ok("BrowserGoto", json!({"history": "reload"}));
    scene.assert_recovers();

    let scene = Scene::new(Browser::Chromium);
    let error = scene.click_during(|| kill(scene.live.pid() as i32));
    assert_eq!([&error["code"], &error["effect"]], ["browser_disconnected", "unknown"]);
}

fn a_hung_tab_and_sleeping_ones_hold_up_nothing(browser: Browser) {
    let Scene { home, site, live, tab } = Scene::new(browser);
    home.allow("hung.test", false);
    let (sleeper, view) = (site.page("/sleeper", "Awake"), live.open_tab(&live.extension_url("sites.html")));
    view.eval(&format!("Promise.all(Array.from({{length: 10}}, () => chrome.tabs.create({{url: '{sleeper}', active: false}}))).then(() => 0)"));
    let sleepers = format!("chrome.tabs.query({{}}).then((tabs) => tabs.filter((tab) => tab.url == '{sleeper}'))");
    eventually(|| {
        view.eval(&sleepers)
            .as_array()
            .filter(|tabs| tabs.len() == 10 && tabs.iter().all(|tab| tab["status"] == "complete"))
            .map(drop)
    });
    view.eval(&format!(
        "{sleepers}.then(async (tabs) => {{ for (const tab of tabs) await chrome.tabs.discard(tab.id) }})"
    ));
    let loads = site.requests("/sleeper").len();
    let start = site.gate("/start");
    site.page(
        "/hung",
        "Hung<script>fetch('/start').then(() => { const request = new XMLHttpRequest(); request.open('GET', '/looping', false); request.send(); for (;;); })</script>",
    );
    let hung = tab.agent.open(Lane::Live, &site.url_on("hung.test", "/hung"));
    start.release();
    site.wait_for_request("/looping");
    eventually(|| hung.call("BrowserRead", json!({"timeoutMs": 100})).is_error.then_some(()));

    let waiting = hung.start_call("BrowserRead", json!({"timeoutMs": 120_000}));
    let listed = tab.agent.tabs();
    assert_eq!((listed.len(), site.requests("/sleeper").len()), (12, loads));
    assert_contains(tab.words(), "Pay");
    waiting.cancel();
    assert_eq!(hung.read_err(json!({"timeoutMs": 100}))["code"], "timeout");
    assert_contains(
        Tab::new(&tab.agent, listed.iter().find(|listed| listed["url"] == sleeper).unwrap()).words(),
        "Awake",
    );
}

#[test]
fn an_agent_that_stops_reading_stalls_no_other() {
    let page = Fixture::live(Browser::Chromium, &"<p>A line of words to fill the pipe with.".repeat(2000));
    let mut deaf = Process::spawn(
        page.lease.home.tablane(&["mcp", "--name", "deaf"]).stdin(Stdio::piped()).stdout(Stdio::piped()),
    );
    let mut input = deaf.child.stdin.take().unwrap();
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "deaf", "version": "1"}});
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})).unwrap();
    for id in 1..=20 {
        let params = json!({"name": "BrowserRead", "arguments": page.args(json!({"maxTokens": 50_000}))});
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})).unwrap();
    }
    eventually(|| (page.lease.home.ok(&["log"]).matches("  deaf  ").count() == 20).then_some(()));
    assert_contains(page.read(json!({})).to_string(), "A line of words");
}
