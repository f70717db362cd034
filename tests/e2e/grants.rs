//! Nothing of a site reaches an agent, in any mode, until the operator grants it.

use std::fs;

use tablane_tests::*;

use crate::aiming::{assert_refused, click};

in_both_browsers!(
    a_grant_counts_at_once_and_reading_is_not_acting,
    links_redirects_popups_and_history_tell_only_the_origin,
    an_ungranted_frame_leaks_in_no_mode,
);

/// Every part of it that could leak says "classified".
fn private_page(site: &Site) -> String {
    site.page(
        "/classified",
        "<title>classified</title>classified <input aria-label=classified autofocus oninput='fetch(`/typed`)'>
         <script>console.error('classified'); fetch('/classified-api'); onclick = () => fetch('/clicked')</script>",
    );
    site.url_on("private.test", "/classified")
}

fn in_every_mode(tab: &Tab) -> String {
    let modes = ["scene", "regions", "text", "changes", "screenshot", "console", "network"];
    let reads = modes.map(|mode| tab.call("BrowserRead", json!({"mode": mode, "urls": true})).text);
    format!("{reads:?} {:?}", tab.agent.tabs())
}

fn a_grant_counts_at_once_and_reading_is_not_acting(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    let url = site.page("/", "<title>Mine</title><button onclick='fetch(`/pressed`)'>Press</button>");
    let (live, agent) = (LiveBrowser::start(&home, browser, &[]), home.agent().start());
    let operator = live.open_tab(&url);
    let listing = agent.ok("BrowserTabs", json!({}));
    assert!(listing["tabs"] == json!([]) && listing["withheld"].as_u64() > Some(0), "{listing}");
    let refusal = agent.err("BrowserGoto", json!({"lane": "live", "url": site.url("/other")}));
    assert_refused(&refusal, "site_not_granted");
    assert_lacks(refusal.to_string(), "tablane allow");
    assert!(site.requests("/other").is_empty());
    assert_contains(home.err(&["allow", "127.0.0.1"]), "--yes");

    home.allow(&site.url(""), false);
    let tab = agent.find_tab(&url);
    let is_touched = || operator.eval("Object.getOwnPropertySymbols(document.wrappedJSObject ?? document).length") != 0;
    assert!(!is_touched());
    let press = click(&tab.node("button", "Press"));
    eventually(|| is_touched().then_some(()));
    tab.act(json!({"action": "scroll"}));
    assert_refused(&tab.act_err(press.clone()), "site_not_granted");
    home.allow("127.0.0.1", true);
    tab.act(press);
    assert_eq!(site.wait_for_requests("/pressed", 1).len(), 1);

    home.ok(&["deny", &site.url("")]);
    assert_eq!(home.ok(&["sites"]), format!("act   127.0.0.1\ndeny  {}\n", site.url("")));
    assert_lacks(in_every_mode(&tab), "Mine");
    home.ok(&["forget", &site.url("")]);
    assert_eq!(tab.read(json!({}))["title"], "Mine");

    let (file, damaged) =
        (home.path().join("grants.toml"), "version = 1\n[[grants]]\nsite = \"127.0.0.1\"\naccess = \"ac");
    let sound = fs::read(&file).unwrap();
    fs::write(&file, damaged).unwrap();
    assert_contains(tab.read_err(json!({}))["message"].as_str().unwrap(), "grants.toml cannot be used");
    assert_contains(home.err(&["allow", "--yes", "a.test"]), "line 4");
    assert_eq!(fs::read_to_string(&file).unwrap(), damaged);
    fs::write(&file, sound).unwrap();
    assert_eq!(tab.read(json!({}))["title"], "Mine");
}

fn links_redirects_popups_and_history_tell_only_the_origin(browser: Browser) {
    let site = Site::start();
    let (private, origin) = (private_page(&site), site.url_on("private.test", ""));
    site.redirect("/login", &private);
    site.page(
        "/",
        &format!("<a href={private}>Direct</a> <a href=/login>Sign in</a> <a href=/login target=_blank>Popup</a>"),
    );
    // Tabs that end on such a site are not listed, so a pooled browser could not be tidied of them.
    let home = Home::new();
    home.allow("127.0.0.1", true);
    let _live = LiveBrowser::start(&home, browser, &[]);
    let tab = home.agent().start().open(Lane::Live, &site.url("/"));
    for action in ["click", "follow_link"] {
        assert_refused(
            &tab.act_err(json!({"action": action, "nodeId": tab.node("link", "Direct")})),
            "site_not_granted",
        );
    }
    assert!(site.requests("/classified").is_empty());

    let popup = tab.click("link", "Popup");
    let unread = tab.agent.err("BrowserRead", json!({"tabId": popup["newTab"]["tabId"]}));
    assert_eq!([&unread["code"], &unread["observedUrl"]], ["site_not_granted", &origin]);
    let mut told = vec![popup, unread, tab.click("link", "Sign in")];
    assert_eq!((&told[2]["url"], &told[2]["withheld"]), (&json!(origin), &json!(true)));
    assert_lacks(in_every_mode(&tab), "classified");
    assert_refused(&tab.act_err(json!({"action": "press", "value": "a"})), "site_not_granted");

    assert_eq!(tab.ok("BrowserGoto", json!({"history": "back"}))["url"], site.url("/"));
    told.push(tab.ok("BrowserGoto", json!({"history": "forward"})));
    told.push(tab.agent.err("BrowserGoto", tab.args(json!({"url": site.url("/login"), "read": "scene"}))));
    assert_eq!([&told[4]["code"], &told[4]["effect"]], ["site_not_granted", "done"]);
    told.push(tab.act(json!({"action": "close_tab"})));
    assert_lacks(json!([told, home.ok(&["log"])]).to_string(), "classified");
}

fn an_ungranted_frame_leaks_in_no_mode(browser: Browser) {
    let site = Site::start();
    let private = private_page(&site);
    site.redirect("/framed", &private);
    site.page("/", "<body style='margin:0'><iframe src=/framed></iframe><iframe srcdoc='Inline words'></iframe><button onclick='document.querySelector(`iframe`).focus()'>Enter</button>");
    let page = Fixture::on(browser, Lane::Live, site, "/");
    page.site.wait_for_request("/classified-api");
    let told = in_every_mode(&page);
    assert_contains(&told, &page.site.url_on("private.test", ""));
    assert_contains(&told, "Inline words");
    assert_lacks(&told, "classified");
    assert_refused(&page.act_err(json!({"action": "click", "x": 100, "y": 100})), "site_not_granted");
    page.click("button", "Enter");
    assert_refused(&page.act_err(json!({"action": "press", "value": "a"})), "site_not_granted");
    assert!(page.site.requests("/clicked").is_empty() && page.site.requests("/typed").is_empty());
}

#[test]
fn pages_and_other_extensions_cannot_send_commands_and_no_port_listens() {
    let (home, site) = (Home::new(), Site::start());
    home.write("other/manifest.json", json!({"manifest_version": 3, "name": "Other", "version": "1"}).to_string());
    home.write("other/page.html", "Other");
    let live = LiveBrowser::start_with(
        &home,
        Browser::Chromium,
        LiveOptions { args: &["--enable-unsafe-extension-debugging"], ..LiveOptions::default() },
    );
    let other =
        live.cdp().send("Extensions.loadUnpacked", json!({"path": home.work_dir().join("other")}))["id"].clone();
    let ours = live.extension_url("").replace("chrome-extension:", "").replace('/', "");
    let attempt = format!(
        "new Promise((resolve) => {{
           const port = chrome.runtime.connect('{ours}', {{name: 'view'}});
           port.onMessage.addListener(() => resolve('answered'));
           port.onDisconnect.addListener(() => resolve('refused'));
           port.postMessage({{Grant: {{site: 'a.test', access: 'act', always: true}}}});
         }})"
    );
    assert_eq!(
        live.open_tab(&format!("chrome-extension://{}/page.html", other.as_str().unwrap())).eval(&attempt),
        "refused"
    );
    let page = live.open_tab(&site.page("/", "Page"));
    assert_eq!(page.eval("typeof globalThis.chrome?.runtime"), "undefined");
    assert_eq!(
        page.eval(&format!("fetch('{}').then(() => 'loaded', () => 'refused')", live.extension_url("popup.html"))),
        "refused"
    );
    assert_contains(home.ok(&["sites"]), "No site is granted");
    assert_eq!(listening_ports(&processes_naming(&home.path())), Vec::<String>::new());
}

#[test]
fn a_runtime_folder_that_someone_else_owns_is_not_used() {
    let home = Home::new();
    fs::create_dir_all(home.path()).unwrap();
    let run = home.path().join("run");
    // Only root can give a folder away; anyone else finds one of root's.
    fs::create_dir(&run).unwrap();
    if std::os::unix::fs::chown(&run, Some(65534), None).is_err() {
        fs::remove_dir(&run).unwrap();
        std::os::unix::fs::symlink("/usr", &run).unwrap();
    }
    let error = home.agent().start().err("BrowserTabs", json!({"lane": "live"}));
    assert_contains(error["message"].as_str().unwrap(), "belongs to another user");
}
