//! Following a link in the operator's browser, and every way in which the guarded read after it can end.

use tablane_tests::*;

const FOLLOW_READ: &str = "keeper_compose_browser-live-follow-read";

in_both_browsers!(
    an_operators_tab_is_listed_read_and_followed,
    a_slow_destination_is_pending_and_then_read,
    a_redirect_is_a_mismatch_with_a_read_only_retry,
    a_same_url_follow_needs_a_new_document,
    a_fragment_passes_at_once,
    a_follow_without_a_page_fails_with_the_reason,
    links_that_leave_the_tab_are_refused_beforehand,
    click_handlers_are_skipped_and_the_referrer_policy_is_kept,
    a_cached_page_keeps_its_ids_and_the_page_left_loses_them,
    follow_link_can_read_where_it_lands,
    a_strict_content_security_policy_changes_nothing,
    a_region_scopes_a_read,
);

fn follow_and_read(tab: &Tab, link: &str) -> Reply {
    let node = tab.node("link", link);
    tab.agent.call(FOLLOW_READ, json!({"tabId": tab.id, "documentId": tab.document_id(), "nodeId": node}))
}

fn follow(tab: &Tab, link: &str) -> Value {
    tab.act(json!({"action": "follow_link", "nodeId": tab.node("link", link)}))
}

fn guards(receipt: &Value) -> Value {
    json!({"navigationSource": receipt["navigationSource"], "expectedUrl": receipt["destinationUrl"]})
}

fn make_retry(agent: &Agent, error: &Value) -> Value {
    assert_eq!(error["retry"]["tool"], "BrowserRead", "{error}");
    agent.ok("BrowserRead", error["retry"]["arguments"].clone())
}

fn an_operators_tab_is_listed_read_and_followed(browser: Browser) {
    let (lease, site) = (Lease::new(browser, Lane::Live), Site::start());
    let next = site.page("/next", "<title>Next</title><h1>Arrived</h1>");
    let start = site.page("/", "<title>Start</title><p>Go <a href=/next>onward</a>.");
    let operator = lease.live().open_tab(&start);
    let listed = lease.agent.tabs().into_iter().find(|tab| tab["url"] == start).unwrap();
    assert_eq!((&listed["title"], &listed["lane"], &listed["active"]), (&json!("Start"), &json!("live"), &json!(true)));
    let tab = Tab::new(&lease.agent, &listed);
    let link = tab.find("link", "onward");
    assert_eq!((&link["href"], tab.document_id()), (&json!(next), listed["documentId"].clone()));

    let arguments = json!({
        "clientId": listed["clientId"], "tabId": tab.id, "documentId": listed["documentId"], "nodeId": link["nodeId"],
        "expectedUrl": start, "mode": "scene",
    });
    let steps = lease.agent.ok(FOLLOW_READ, arguments)["steps"].clone();
    let (receipt, read) = (&steps[0]["result"], &steps[1]["result"]);
    assert_eq!(receipt["navigationSource"], json!({"url": start, "documentId": listed["documentId"]}));
    assert_eq!((&receipt["url"], &receipt["destinationUrl"]), (&json!(start), &json!(next)));
    assert_eq!(
        (&read["url"], &read["title"], &read["nodes"][0]["name"]),
        (&json!(next), &json!("Next"), &json!("Arrived"))
    );
    assert_ne!(read["documentId"], listed["documentId"]);
    operator.close();
}

fn a_slow_destination_is_pending_and_then_read(browser: Browser) {
    let page = Fixture::live(browser, "<a href=/slow>Slow</a>");
    page.site.page("/slow", "Here at last");
    let gate = page.site.gate("/slow");
    let mut guarded = guards(&follow(&page, "Slow"));
    let waiting = page.start_call("BrowserRead", guarded.clone());
    guarded["timeoutMs"] = json!(50);
    let error = page.read_err(guarded.clone());
    assert_eq!((&error["code"], &error["effect"]), (&json!("navigation_pending"), &json!("none")));
    assert_eq!(error["retry"]["arguments"], page.args(guarded));
    assert!(!waiting.is_done());

    gate.release();
    assert_contains(waiting.wait().text, "Here at last");
    assert_eq!(page.site.requests("/slow").len(), 1);
}

fn a_redirect_is_a_mismatch_with_a_read_only_retry(browser: Browser) {
    let page = Fixture::live(browser, "<a href=/moved>Moved</a>");
    page.site.redirect("/moved", "/target");
    let target = page.site.page("/target", "The real page");
    let reply = follow_and_read(&page, "Moved");
    let (data, error) = (reply.json(), reply.json()["error"].clone());
    assert!(reply.is_error);
    assert_eq!([&error["code"], &error["effect"], &error["node"]], ["url_mismatch", "done", "read"]);
    assert_eq!(error["observedUrl"], target);
    assert_lacks(&reply.text, "The real page");
    assert_eq!(data["steps"][0]["result"]["destinationUrl"], page.site.url("/moved"));
    assert_eq!(error["retry"]["arguments"].get("expectedUrl"), None);
    assert_eq!(error["retry"]["arguments"]["navigationSource"], data["steps"][0]["result"]["navigationSource"]);
    assert_eq!(make_retry(&page.agent, &error)["nodes"][0]["name"], "The real page");
    assert_eq!(page.site.requests("/moved").len(), 1);
}

fn a_same_url_follow_needs_a_new_document(browser: Browser) {
    let site = Site::start();
    site.respond("/", Response::html("<a href=/>Again</a>").header("cache-control", "no-store"));
    let page = Fixture::on(browser, Lane::Live, site, "/");
    let gate = page.site.gate("/");
    let receipt = follow(&page, "Again");
    let mut impatient = guards(&receipt);
    impatient["timeoutMs"] = json!(50);
    assert_eq!(page.read_err(impatient)["code"], "navigation_pending");
    gate.release();
    assert_ne!(page.read(guards(&receipt))["documentId"], receipt["documentId"]);
}

fn a_fragment_passes_at_once(browser: Browser) {
    let page = Fixture::live(browser, "<a href=#notes>Notes</a><h2 id=notes>The notes</h2>");
    // The second follow goes to the fragment that the page is already at.
    for _ in 0..2 {
        let steps = follow_and_read(&page, "Notes").json()["steps"].clone();
        assert_eq!(steps[1]["result"]["url"], page.site.url("/#notes"), "{steps}");
        assert_eq!(steps[1]["result"]["documentId"], page.document_id());
    }
    assert_eq!(page.site.requests("/").len(), 1);
}

fn a_follow_without_a_page_fails_with_the_reason(browser: Browser) {
    let dead = format!("http://127.0.0.1:{}/", closed_port());
    let links =
        format!("<a href=/none>Empty</a> <a href=/file>File</a> <a href=/bytes>Bytes</a> <a href={dead}>Dead</a>");
    let page = Fixture::live(browser, &links);
    page.site.respond("/none", Response::html("").status(204));
    page.site
        .respond("/file", Response::new("text/plain", "x").header("content-disposition", "attachment; filename=a.txt"));
    page.site.respond("/bytes", Response::new("application/zip", vec![0; 2000]));
    for (link, reason) in [("Empty", "204"), ("File", "download"), ("Bytes", "download"), ("Dead", "refused")] {
        let data = follow_and_read(&page, link).json();
        let error = &data["error"];
        assert_eq!([&error["code"], &error["effect"]], ["navigation_failed", "done"], "{link}: {data}");
        assert_contains(error["message"].as_str().unwrap(), reason);
        assert_eq!((error.get("retry"), &data["steps"][0]["id"]), (None, &json!("follow")));
    }
    assert_eq!(page.read_err(json!({}))["code"], "navigation_failed");
}

fn links_that_leave_the_tab_are_refused_beforehand(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<base target=other><a href=/x target=_BLANK>Blank</a> <a href=/x>Based</a> <a href=/x target=_self download>Saved</a>
         <a href=mailto:a@b.test target=_self>Mail</a> <a href='javascript:fetch(`/x`)' target=_self>Script</a>
         <a href=/own target=_self>Own</a> <button>Button</button>",
    );
    page.site.page("/own", "Own page");
    let links = ["Blank", "Based", "Saved", "Mail", "Script"].map(|name| page.node("link", name));
    for node in links.into_iter().chain([page.node("button", "Button")]) {
        let error = page.act_err(json!({"action": "follow_link", "nodeId": node}));
        assert_eq!([&error["code"], &error["effect"]], ["link_not_followable", "none"]);
    }
    let elsewhere =
        json!({"action": "follow_link", "nodeId": page.node("link", "Own"), "expectedUrl": page.site.url("/other")});
    assert_eq!(page.act_err(elsewhere)["code"], "url_mismatch");
    assert!(page.site.requests("/own").is_empty());
    assert_contains(follow_and_read(&page, "Own").text, "Own page");
    assert!(page.site.requests("/x").is_empty());
}

fn click_handlers_are_skipped_and_the_referrer_policy_is_kept(browser: Browser) {
    let html = "<script>addEventListener('click', (event) => (event.preventDefault(), fetch('/handled')), true)</script>
        <a href=/plain>Plain</a> <a href=/quiet rel=noreferrer>Quiet</a> <a href=/origin referrerpolicy=origin>Origin</a>";
    let site = Site::start();
    for path in ["/start", "/plain", "/quiet", "/origin"] {
        site.page(path, html);
    }
    let page = Fixture::on(browser, Lane::Live, site, "/start");
    for (link, referrer) in [("Plain", Some("/start")), ("Quiet", None), ("Origin", Some("/"))] {
        assert!(!follow_and_read(&page, link).is_error);
        let request = page.site.wait_for_request(&format!("/{}", link.to_lowercase()));
        assert_eq!(request.header("referer").map(str::to_owned), referrer.map(|path| page.site.url(path)), "{link}");
    }
    assert!(page.site.requests("/handled").is_empty());
}

fn a_cached_page_keeps_its_ids_and_the_page_left_loses_them(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<a href=/b>Next</a><script>onpageshow = (event) => (document.title = event.persisted)</script>",
    );
    page.site.page("/b", "<a href=/c>Next</a>");
    // Chromium empties the cache once, a moment after the tab has opened.
    let (link, old_link, second) = eventually(|| {
        let (link, first) = (page.node("link", "Next"), page.document_id());
        let old_link = json!({"action": "follow_link", "nodeId": link, "documentId": first, "read": "scene"});
        let second = page.act(old_link.clone())["read"]["documentId"].clone();
        assert_eq!(page.act_err(old_link.clone())["code"], "stale_document");

        let back = page.ok("BrowserGoto", json!({"history": "back", "read": "scene"}));
        let was_cached = back["title"] == "true";
        assert_eq!(back["documentId"] == first, was_cached);
        was_cached.then_some((link, old_link, second))
    });
    assert_eq!(
        page.act_err(json!({"action": "follow_link", "nodeId": link, "documentId": second}))["code"],
        "stale_document"
    );
    assert_eq!(page.act(old_link)["read"]["url"], page.site.url("/b"));
    assert!(page.site.requests("/c").is_empty());
}

fn follow_link_can_read_where_it_lands(browser: Browser) {
    let page = Fixture::live(browser, "<a href=/moved>Moved</a>");
    let moved = page.site.redirect("/moved", "/script");
    page.site.page("/script", "<script>location.replace('/target')</script>");
    let target = page.site.page("/target", "<main><h1>Title</h1><p>Words of the page.</main>");
    let read = page.act(json!({"action": "follow_link", "nodeId": page.node("link", "Moved"), "read": "text"}))["read"]
        .clone();
    assert_eq!((&read["url"], &read["redirectedFrom"]), (&json!(target), &json!(moved)));
    assert_contains(read["text"].as_str().unwrap(), "# Title");
}

fn a_strict_content_security_policy_changes_nothing(browser: Browser) {
    let (site, policy) = (Site::start(), "default-src 'none'; require-trusted-types-for 'script'; report-uri /report");
    for (path, html) in [("/", "<a href=/next>Next</a>"), ("/next", "Strict too")] {
        site.respond(path, Response::html(html).header("content-security-policy", policy));
    }
    let page = Fixture::on(browser, Lane::Live, site, "/");
    assert_contains(follow_and_read(&page, "Next").text, "Strict too");
    assert!(page.site.requests("/report").iter().all(|report| report.text().contains("favicon")));
}

fn a_region_scopes_a_read(browser: Browser) {
    let page = Fixture::live(browser, "<nav aria-label=Site><a href=/a>Menu entry</a></nav><main><p>The story.</main>");
    let regions = page.read(json!({"mode": "regions"}));
    let menu = regions["regions"].as_array().unwrap().iter().find(|region| region["name"] == "Site").unwrap();
    let scoped =
        page.read(json!({"scope": {"documentId": regions["documentId"], "nodeId": menu["nodeId"]}})).to_string();
    assert_contains(&scoped, "Menu entry");
    assert_lacks(&scoped, "The story");
    assert_eq!(
        page.read_err(json!({"scope": {"documentId": "other", "nodeId": menu["nodeId"]}}))["code"],
        "stale_document"
    );
}
