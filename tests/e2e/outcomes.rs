//! What an action reports: changes, work still running, dialogs, new tabs and downloads; and actions on the tab itself.

use tablane_tests::*;

use crate::aiming::{assert_refused, click};

in_both_browsers!(
    an_action_waits_for_what_it_set_off_or_says_that_it_has_not,
    a_route_change_and_a_failed_navigation_are_reported,
    dialogs_are_reported_and_nothing_hangs,
    new_tabs_are_reported_with_their_id,
    downloads_are_reported_with_their_saved_path,
    a_tab_is_resized_and_a_script_run_only_where_allowed,
);

fn an_action_waits_for_what_it_set_off_or_says_that_it_has_not(browser: Browser) {
    let page = Fixture::automation(
        browser,
        "<script>setInterval(() => {}, 10); const load = async (path) => document.body.append(await (await fetch(path)).text())</script>
         <button>Nothing</button> <button onclick='setTimeout(() => load(`/quick`), 50)'>Quick</button> <button onclick='load(`/slow`)'>Slow</button>
         <button onclick='setTimeout(() => {}, 8000)'>Later</button>",
    );
    page.site.respond("/quick", Response::new("text/plain", "Quick answer"));
    page.site.respond("/slow", Response::new("text/plain", "Slow answer"));
    let outcome = |result: &Value| (result["change"] == "none", result["settled"] == true);
    assert_eq!(outcome(&page.click("button", "Nothing")), (true, true));
    let quick = page.click("button", "Quick");
    assert!(quick["settled"] == false || quick["read"].to_string().contains("Quick answer"), "{quick}");
    page.read(json!({"waitFor": "Quick answer"}));
    assert_eq!(outcome(&page.click("button", "Later")), (true, false));
    let gate = page.site.gate("/slow");
    assert_eq!(outcome(&page.click("button", "Slow")), (true, false));
    assert_eq!(outcome(&page.click("button", "Nothing")), (true, true));
    gate.release();
    assert_contains(page.read(json!({"mode": "changes", "waitFor": "Slow answer"})).to_string(), "Slow answer");
}

fn a_route_change_and_a_failed_navigation_are_reported(browser: Browser) {
    let html = format!(
        "<button onclick='history.pushState(0, ``, `/orders`); this.after(`Orders`)'>Route</button><a href=http://127.0.0.1:{}/>Dead</a>",
        closed_port()
    );
    let page = Fixture::live(browser, &html);
    let before = page.document_id();
    let steps = [click(&page.node("button", "Route")), click(&page.node("link", "Dead"))];
    let routed = page.act(json!({"steps": steps[..1], "documentId": before}));
    assert_eq!(
        [&routed["change"], &routed["url"], &routed["documentId"]],
        [&json!("navigation"), &json!(page.site.url("/orders")), &before]
    );
    let error = page.act_err(json!({"steps": steps}));
    assert_eq!([&error["code"], &error["effect"]], ["navigation_failed", "done"]);
    assert_eq!(error["stepsDone"], 1);
}

fn dialogs_are_reported_and_nothing_hangs(browser: Browser) {
    for lane in Lane::BOTH {
        let page = Fixture::new(browser, lane, "Start");
        let url = page.site.page(
            "/app",
            "<script>alert('Welcome back')</script><button onclick='setTimeout(() => (document.title = confirm(`Delete it?`)), 50)'>Delete</button>
             <button onclick='document.title = prompt(`Name?`, `Ada`)'>Rename</button>
             <button onclick='onbeforeunload = (event) => event.preventDefault()'>Edit</button> <a href=/>Leave</a>",
        );
        assert_eq!(page.goto(&url)["dialog"], json!({"type": "alert", "message": "Welcome back", "state": "accepted"}));
        let delete = page.node("button", "Delete");
        let asked = page.act(click(&delete));
        assert_eq!(asked["dialog"]["message"], "Delete it?");
        let dismiss = json!({"action": "dialog", "accept": false});
        if browser == Browser::Chromium {
            assert_eq!((&asked["dialog"]["state"], &asked["settled"]), (&json!("open"), &json!(false)));
            assert_refused(&page.read_err(json!({})), "dialog_open");
            assert_refused(&page.act_err(click(&delete)), "dialog_open");
            assert_eq!(page.act(dismiss.clone())["title"], "false");
            page.click("button", "Rename");
            assert_eq!(page.act(json!({"action": "dialog", "accept": true, "value": "Bo"}))["title"], "Bo");
        } else {
            assert_eq!([&asked["dialog"]["state"], &asked["title"]], ["dismissed", "false"]);
        }
        assert_refused(&page.act_err(dismiss.clone()), "invalid_arguments");
        assert_eq!(page.act(json!({"action": "click", "nodeId": delete, "onDialog": "accept"}))["title"], "true");
        assert_eq!(
            page.act(json!({"action": "click", "nodeId": page.node("button", "Rename"), "onDialog": "accept"}))["title"],
            "Ada"
        );

        // A page may ask before it is left only after trusted input, which Firefox never gets from an agent.
        page.click("button", "Edit");
        let mut left = page.click("link", "Leave");
        if browser == Browser::Chromium {
            assert_eq!([&left["change"], &left["dialog"]["type"]], ["navigation_blocked", "beforeunload"]);
            assert_eq!(page.act(dismiss)["url"], url);
            assert_eq!(
                page.agent.err("BrowserGoto", page.args(json!({"url": page.site.url("/")})))["code"],
                "dialog_open"
            );
            left = page.act(json!({"action": "dialog", "accept": true}));
        }
        assert_eq!([&left["change"], &left["url"]], ["navigation", &page.site.url("/")]);
    }
}

fn new_tabs_are_reported_with_their_id(browser: Browser) {
    for lane in Lane::BOTH {
        let page = Fixture::new(
            browser,
            lane,
            "<a href=/other target=_blank>Link</a> <button onclick='window.open(`/other`)'>Popup</button>",
        );
        page.site.page("/other", "The other tab");
        for (role, name) in [("link", "Link"), ("button", "Popup")] {
            let result = page.click(role, name);
            // An operator's Firefox blocks a popup that no person asked for.
            if result["change"] == "navigation_blocked"
                && (browser, lane, name) == (Browser::Firefox, Lane::Live, "Popup")
            {
                continue;
            }
            assert_eq!(
                [&result["change"], &result["newTab"]["url"]],
                ["new_tab", &page.site.url("/other")],
                "{result}"
            );
            let other = json!({"tabId": result["newTab"]["tabId"]});
            assert_contains(page.agent.ok("BrowserRead", other).to_string(), "The other tab");
            assert!(lane == Lane::Automation || page.agent.tabs().iter().all(|tab| tab["active"] == false));
        }
    }
}

fn downloads_are_reported_with_their_saved_path(browser: Browser) {
    let page = Fixture::automation(
        browser,
        "<a href=/report>Attachment</a> <button onclick='Object.assign(document.createElement(`a`),
           {href: window.URL.createObjectURL(new Blob([`from a blob`])), download: `../../blob.txt`}).click()'>Blob</button>",
    );
    page.site.respond(
        "/report",
        Response::new("text/csv", "from the server").header("content-disposition", "attachment; filename=report.csv"),
    );
    for (role, name, content) in [("link", "Attachment", "from the server"), ("button", "Blob", "from a blob")] {
        let result = page.click(role, name);
        let path = std::path::Path::new(result["download"]["path"].as_str().unwrap_or_else(|| panic!("{result}")));
        assert_eq!(path.parent().unwrap(), page.lease.home.path().join("downloads"));
        assert_eq!(
            (std::fs::read_to_string(path).unwrap().as_str(), &result["url"]),
            (content, &json!(page.site.url("/")))
        );
    }
}

fn a_tab_is_resized_and_a_script_run_only_where_allowed(browser: Browser) {
    let live = Fixture::live(browser, "Words");
    let agent = live.lease.home.agent().browser(browser).args(&["--allow-eval"]).start();
    let tab = agent.open(Lane::Automation, &live.site.url("/"));
    let eval = |script: &str| json!({"action": "eval", "value": script});
    let resize = json!({"action": "resize", "width": 400, "height": 600});
    tab.act(resize.clone());
    eventually(|| (tab.act(eval("Promise.resolve([innerWidth, innerHeight])"))["value"] == "[400,600]").then_some(()));
    assert_contains(tab.act_err(eval("missing()"))["page"].as_str().unwrap(), "missing is not defined");

    assert_refused(&agent.open(Lane::Live, &live.site.url("/")).act_err(eval("1")), "unsupported");
    assert_eq!(live.call("BrowserInteract", resize).is_error, browser == Browser::Firefox);
    agent.close();
}

#[test]
fn a_hidden_tab_does_not_hold_back_the_timeout_that_an_action_set() {
    let (home, site) = (Home::new(), Site::start());
    home.allow("127.0.0.1", true);
    let prefs = json!({"dom.min_background_timeout_value": 600_000, "dom.min_background_timeout_value_without_budget_throttling": 600_000});
    let _firefox =
        LiveBrowser::start_with(&home, Browser::Firefox, LiveOptions { prefs: Some(prefs), ..LiveOptions::default() });
    let url = site.page("/", "<button onclick='setTimeout((word) => this.after(word), 10, `Saved`)'>Save</button>");
    let saved = home.agent().start().open(Lane::Live, &url).click("button", "Save");
    assert_eq!(saved["read"]["hidden"], true);
    assert_contains(saved["read"]["nodes"].to_string(), "Saved");
}

#[test]
fn what_follows_an_answered_dialog_is_waited_for() {
    let page = Fixture::automation(
        Browser::Chromium,
        "<button onclick='confirm(`Sure?`) && setTimeout(() => (document.title += `!`), 5000)'>Save</button>",
    );
    assert_eq!(page.click("button", "Save")["dialog"]["state"], "open");
    assert_eq!(page.act(json!({"action": "dialog", "accept": true}))["settled"], false);
    let in_steps = page.act(json!({"steps": [click(&page.node("button", "Save"))], "onDialog": "accept"}));
    assert_eq!(in_steps["dialog"]["state"], "accepted");
}
