//! The `pagemap` toolset's tools, with their defaults and limits.

use tablane_tests::*;

in_both_browsers!(refs_act_until_the_page_is_left, named_tabs_have_sessions_of_their_own);

pub fn server(home: &Home, browser: Browser) -> AgentBuilder {
    home.agent().browser(browser).text().args(&["--tools", "pagemap"])
}

#[track_caller]
pub fn reference(map: &str, action: &str) -> u32 {
    let line = map.lines().find(|line| line.split_once("] ").is_some_and(|(_, rest)| rest.starts_with(action)));
    line.unwrap_or_else(|| panic!("no {action} in\n{map}"))[1..].split(']').next().unwrap().parse().unwrap()
}

#[track_caller]
fn refused(agent: &Agent, tool: &str, arguments: Value, cause: &str) {
    let reply = agent.call(tool, arguments);
    assert!(reply.is_error, "{}", reply.text);
    assert_contains(reply.text, cause);
}

fn refs_act_until_the_page_is_left(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    let agent = server(&home, browser).start();
    site.page("/next", "<title>Next</title><button onclick='fetch(`/wrong`)'>One</button><button onclick='fetch(`/wrong`)'>Two</button>");
    let url = site.page(
        "/",
        "<title>Order</title><form action=/next><input name=who aria-label=Name><select name=size aria-label=Size><option>S<option>M</select>
         <button type=button onclick='this.after(`Wrapped`)' onmouseover='document.title = `Hovered`'>Wrap</button>
         <button type=button onclick='document.title = confirm(`Really?`)'>Ask</button><button>Send</button></form>
         <a href=/next target=_blank>Elsewhere</a><div style='height:9000px'></div>",
    );
    let act = |arguments: Value| agent.call("execute_action", arguments).json();
    assert_eq!(act(json!({"ref": 1}))["refs_expired"], true);
    let map = agent.text("get_page_map", json!({"url": url}));
    let [name, size, wrap, ask, send] =
        ["textbox: Name", "combobox: Size", "button: Wrap", "button: Ask", "button: Send"]
            .map(|action| reference(&map, action));

    assert_eq!(act(json!({"ref": wrap, "action": "hover"}))["change"], "none");
    assert_contains(agent.text("get_page_state", json!({})), &format!("URL: {url}\nTitle: Hovered"));
    let clicked = act(json!({"ref": wrap}));
    assert_eq!(
        [&clicked["description"], &clicked["current_url"], &clicked["refs_expired"]],
        [&json!(format!("Clicked [{wrap}]")), &json!(url), &json!(false)]
    );
    let details = clicked["change_details"][0].as_str().unwrap();
    assert!(
        clicked["change"] != "none" && details.starts_with("<web_content_") && details.contains("Wrapped"),
        "{clicked}"
    );
    let asked = act(json!({"ref": ask}))["dialogs"][0].clone();
    assert!(asked["state"] == "dismissed" && asked["message"].as_str().unwrap().contains("Really?"));
    assert_eq!(act(json!({"ref": ask, "on_dialog": "accept"}))["dialogs"][0]["state"], "accepted");
    let rejected = act(json!({"ref": size, "action": "select", "value": "XL"}));
    assert!(rejected["error"].is_string() && rejected["refs_expired"] == false, "{rejected}");
    assert_eq!(act(json!({"ref": 999}))["refs_expired"], true);

    assert_contains(agent.text("scroll_page", json!({"amount": 1234})), "0,1234 of");
    assert_contains(agent.text("scroll_page", json!({"direction": "up", "amount": "50000"})), "0,0 of");
    let offset = |amount: Value| {
        agent.text("scroll_page", json!({"amount": amount})).split([',', ' ']).nth(3).unwrap().parse::<i32>().unwrap()
    };
    let half = offset(json!("half"));
    assert!((offset(Value::Null) - 3 * half).abs() <= 2);
    act(json!({"ref": name, "action": "type", "value": "Ad"}));
    act(json!({"ref": name, "action": "press_key", "value": "a"}));

    let step = |reference: u32, action: &str, value: &str| json!({"ref": reference, "action": action, "value": value});
    let stopped = agent
        .call(
            "fill_form",
            json!({"fields": [step(size, "select", "M"), step(wrap, "type", "x"), step(name, "type", "Never")]}),
        )
        .json();
    assert!(stopped["error"].is_string() && stopped["completed"] == 1, "{stopped}");
    let sent = agent
        .call("fill_form", json!({"fields": [{"ref": send, "action": "click"}, step(name, "type", "Late")]}))
        .json();
    assert_eq!(
        [&sent["change"], &sent["refs_expired"], &sent["completed"]],
        [&json!("navigation"), &json!(true), &json!(1)]
    );
    assert_eq!(sent["current_url"], site.url("/next?who=Ada&size=M"));
    assert!(
        (1..6).all(|reference| act(json!({"ref": reference}))["refs_expired"] == true)
            && site.requests("/wrong").is_empty()
    );

    agent.text("get_page_map", json!({}));
    assert_contains(agent.text("navigate_back", json!({})), &format!("URL: {url}\n"));
    assert_eq!(act(json!({"ref": wrap}))["refs_expired"], true);
    let opened = act(json!({"ref": reference(&agent.text("get_page_map", json!({})), "link: Elsewhere")}));
    assert_eq!([&opened["change"], &opened["refs_expired"]], [&json!("new_tab"), &json!(true)]);
    assert_contains(agent.text("get_page_map", json!({})), "Title: Next");
    assert_contains(agent.text("navigate_back", json!({})), "no earlier page");
}

#[test]
fn arguments_out_of_range_or_in_conflict_are_refused() {
    let agent = server(&Home::new(), Browser::Chromium).start();
    let names = "get_page_map execute_action get_page_state take_screenshot navigate_back scroll_page fill_form wait_for open_tab switch_tab list_tabs close_tab batch_get_page_map";
    assert_eq!(agent.tool_names().join(" "), names);
    let url = "http://127.0.0.1/";
    for (tool, arguments, cause) in [
        ("get_page_map", json!({}), "No page is open"),
        ("get_page_map", json!({"url": "file:///etc/hostname"}), "url_not_allowed"),
        ("get_page_map", json!({"url": "about:blank"}), "url_not_allowed"),
        ("get_page_map", json!({"url": url, "task_hint": "shop"}), "task_hint must be one of"),
        ("get_page_map", json!({"url": url, "detail_level": "all"}), "detail_level must be one of"),
        ("get_page_map", json!({"url": url, "target_max_price": -1}), "negative"),
        ("execute_action", json!({"ref": 1, "action": "drag"}), "action must be one of"),
        ("execute_action", json!({"ref": 1, "action": "type"}), "needs a value"),
        ("fill_form", json!({"fields": []}), "at least 1"),
        ("fill_form", json!({"fields": [{"ref": 1, "action": "select"}]}), "needs a value"),
        ("fill_form", json!({"fields": [{"ref": 1, "action": "hover"}]}), "type, select or click"),
        ("scroll_page", json!({"direction": "left"}), "direction must be one of"),
        ("scroll_page", json!({"amount": 50_001}), "50000"),
        ("wait_for", json!({}), "exactly one"),
        ("wait_for", json!({"text": "a", "text_gone": "b"}), "exactly one"),
        ("wait_for", json!({"text": "a".repeat(501)}), "500 characters"),
        ("wait_for", json!({"text": "a", "timeout": -1}), "negative"),
        ("open_tab", json!({"name": "my tab", "url": url}), "underscores"),
        ("open_tab", json!({"name": "a".repeat(31), "url": url}), "1 to 30"),
        ("open_tab", json!({"name": "a", "url": "ftp://127.0.0.1/"}), "url_not_allowed"),
        ("switch_tab", json!({"name": "a"}), "No tab has that name"),
        ("close_tab", json!({"name": "a"}), "No tab has that name"),
        ("batch_get_page_map", json!({"urls": vec![url; 11]}), "at most 10"),
        ("batch_get_page_map", json!({"urls": []}), "at least 1"),
    ] {
        refused(&agent, tool, arguments, cause);
    }
}

#[test]
fn waits_end_on_the_text_and_screenshots_need_no_map() {
    let (home, site) = (Home::new(), Site::start());
    let (agent, gate) = (server(&home, Browser::Chromium).start(), site.gate("/data"));
    let html =
        "<p id=note>Working</p><button onclick='this.after(`Kept`)'>Keep</button><div style='height:1500px'></div>
                <script>fetch('/data').then(() => (note.textContent = 'Finished'))</script>";
    agent.text("open_tab", json!({"name": "w", "url": site.page("/", html)}));
    let height = |full_page: Value| {
        let picture = Picture::of(&agent.call("take_screenshot", json!({"full_page": full_page})).images[0]);
        picture.height as f64 / picture.width as f64
    };
    assert!(height(Value::Null) < 0.7 && height(json!(true)) > 1.1);

    let keep = reference(&agent.text("get_page_map", json!({})), "button: Keep");
    refused(&agent, "wait_for", json!({"text": "working", "timeout": 0.1}), "timeout");
    let waits = [json!({"text": "Finish", "timeout": 900}), json!({"text_gone": "Working", "timeout": 30})]
        .map(|wait| agent.start_call("wait_for", wait));
    gate.release();
    assert!(waits.into_iter().all(|wait| !wait.wait().is_error));
    assert_contains(agent.text("execute_action", json!({"ref": keep})), "Kept");
}

fn named_tabs_have_sessions_of_their_own(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    let agent = server(&home, browser).start();
    let url = site.page("/", "<script>document.write(`<p>cookie=${document.cookie}; seen=${localStorage.seen}</p><button>Go</button>`); localStorage.seen = 1</script>");
    let map = || agent.text("get_page_map", json!({}));
    let first = reference(&agent.text("get_page_map", json!({"url": url})), "button: Go");
    for name in ["ada", "bo", "cy", "di"] {
        agent.text("open_tab", json!({"name": name, "url": url, "cookies": [{"name": "user", "value": name, "domain": "127.0.0.1", "path": "/"}]}));
        assert_contains(map(), &format!("cookie=user={name}; seen=undefined"));
    }
    refused(&agent, "open_tab", json!({"name": "ada", "url": url}), "open already");
    refused(&agent, "open_tab", json!({"name": "sixth", "url": url}), "At most 5");
    assert_contains(
        agent.text("list_tabs", json!({})),
        &format!("default: {url} | \nada: {url} | \nbo: {url} | \ncy: {url} | \ndi (active): "),
    );

    agent.text("switch_tab", json!({"name": "default"}));
    agent.text("execute_action", json!({"ref": first}));
    agent.text("switch_tab", json!({"name": "bo"}));
    assert_contains(agent.text("close_tab", json!({"name": "bo"})), "cy (active)");
    assert_contains(map(), "user=cy");
    agent.text("open_tab", json!({"name": "bo", "url": url}));
    assert_contains(map(), "cookie=; seen=undefined");
}

#[test]
fn a_batch_runs_in_parallel_reports_progress_and_leaves_the_active_tab() {
    let (home, site) = (Home::new(), Site::start());
    let agent = home.agent().args(&["--tools", "pagemap,core"]).start();
    let active =
        agent.ok("get_page_map", json!({"url": site.page("/", "<button onclick='this.after(`Mine`)'>Press</button>")}));
    let mut urls: Vec<String> =
        (0..7).map(|n| site.page(&format!("/{n}"), &format!("<h1>Page {n}</h1><button>Other</button>"))).collect();
    urls.extend([format!("http://127.0.0.1:{}/", closed_port()), "file:///etc/hostname".to_owned()]);
    let gates: Vec<Gate> = (0..7).map(|n| site.gate(&format!("/{n}"))).collect();
    let params = json!({"name": "batch_get_page_map", "arguments": {"urls": urls, "max_concurrency": 50}, "_meta": {"progressToken": "t"}});
    let batch = agent.start_request("tools/call", params);
    (0..5).for_each(|n| drop(site.wait_for_request(&format!("/{n}"))));
    assert!(site.requests("/5").is_empty());
    drop(gates);

    let results = batch.wait().json()["results"].as_array().unwrap().clone();
    for (n, result) in results[..7].iter().enumerate() {
        assert_eq!(result["page_map"]["info"], format!("# Page {n}"));
        assert_eq!(result["page_map"]["actions"], json!([{"role": "button", "name": "Other"}]));
    }
    assert_eq!([&results[7]["error"]["code"], &results[8]["error"]["code"]], ["navigation_failed", "url_not_allowed"]);
    let progress: Vec<Value> = (0..9).map(|_| agent.notification("notifications/progress")).collect();
    assert_eq!([&progress[8]["progress"], &progress[8]["total"]], [9.0, 9.0]);
    assert_eq!(agent.tabs().len(), 1);

    // One tab takes page after page, whatever comes of each.
    let mixed =
        [site.page("/a", "<h1>A</h1>"), urls[7].clone(), site.page("/b", "<h1>B</h1>"), site.page("/c", "<h1>C</h1>")];
    let results = agent.ok("batch_get_page_map", json!({"urls": mixed, "max_concurrency": 1}))["results"].take();
    assert_eq!([0, 2, 3].map(|n| &results[n]["page_map"]["info"]), ["# A", "# B", "# C"]);
    assert_eq!((&results[1]["error"]["code"], agent.tabs().len()), (&json!("navigation_failed"), 1));

    let app = site
        .page("/app", "<h1></h1><script>document.querySelector('h1').textContent = location.hash.slice(1)</script>");
    let routes = json!({"urls": [format!("{app}#orders"), format!("{app}#users")], "max_concurrency": 1});
    assert_eq!(agent.ok("batch_get_page_map", routes)["results"][1]["page_map"]["info"], "# users");

    let again =
        || agent.ok("batch_get_page_map", json!({"urls": [urls[0]]}))["results"][0].get("cached_seconds_ago").is_some();
    assert!(again() && site.requests("/0").len() == 1);
    assert_contains(agent.ok("execute_action", json!({"ref": active["actions"][0]["ref"]})).to_string(), "Mine");
    assert!(!again());
}

#[test]
fn on_the_live_lane_tabs_share_the_operators_session() {
    let (lease, site) = (Lease::new(Browser::Chromium, Lane::Live), Site::start());
    let url = site.url_on("shop.granted.test", "/");
    site.page("/", "<script>document.write(`Hello ${document.cookie}`); document.cookie = 'user=operator'</script>");
    let operator = lease.live().open_tab(&url);
    let agent = server(&lease.home, Browser::Chromium).args(&["--lanes", "live"]).start();
    assert_contains(agent.text("get_page_map", json!({})), &format!("URL: {url}"));
    refused(
        &agent,
        "open_tab",
        json!({"name": "a", "url": url, "cookies": [{"name": "a", "value": "b"}]}),
        "cookies cannot be set",
    );
    refused(&agent, "get_page_map", json!({"url": site.url_on("private.test", "/")}), "site_not_granted");
    agent.text("open_tab", json!({"name": "a", "url": url}));
    assert_contains(agent.text("get_page_map", json!({})), "Hello user=operator");
    refused(&agent, "close_tab", json!({"name": "default"}), "tab_busy");
    agent.text("close_tab", json!({"name": "a"}));
    operator.close();
}
