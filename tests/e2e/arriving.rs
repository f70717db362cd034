//! Pages that start late, never end, or are no page at all.

use tablane_tests::*;

in_both_browsers!(
    an_app_is_read_once_it_has_started,
    a_move_waits_for_a_text,
    what_follows_an_animation_is_in_the_reply,
    a_picture_that_still_loads_is_no_download,
    app_links_and_printing_leave_the_tab_usable,
    a_server_that_wants_credentials_says_so,
    a_page_in_an_endless_loop_can_be_left,
    a_page_that_streams_is_read_as_far_as_it_came,
    a_url_that_downloads_gives_the_path,
    data_documents_are_read,
);

fn scene_at(page: &Fixture, url: &str) -> Value {
    page.ok("BrowserGoto", json!({"url": url, "read": "scene"}))["read"].take()
}

fn an_app_is_read_once_it_has_started(browser: Browser) {
    for lane in Lane::BOTH {
        let page = Fixture::new(browser, lane, "Start");
        let late = |body| Response::new("text/javascript", body).delay(std::time::Duration::from_millis(300));
        page.site.respond("/data", late("Zeile eins"));
        page.site.respond("/app.js", late("app.innerHTML = `<button>${await (await fetch('/data')).text()}</button>`"));
        let shell = "<div id=app>Wird geladen …</div><script>setTimeout(() => import('/app.js'), 100)</script>";
        assert_contains(scene_at(&page, &page.site.page("/app", shell))["nodes"].to_string(), "Zeile eins");
    }
}

fn a_move_waits_for_a_text(browser: Browser) {
    let page = Fixture::automation(browser, "Start");
    let html = "<p id=p>One moment</p><script>fetch('/late').then(() => p.textContent = 'Ready')</script>";
    let (url, gate) = (page.site.page("/app", html), page.site.gate("/late"));
    let call = page.start_call("BrowserGoto", json!({"url": url, "waitFor": "Ready", "read": "scene"}));
    page.site.wait_for_request("/late");
    gate.release();
    assert_contains(call.wait().text, "Ready");
}

fn a_picture_that_still_loads_is_no_download(browser: Browser) {
    let page = Fixture::live(browser, "Start");
    let _held = page.site.gate("/picture.png");
    page.site.page("/next", "Elsewhere");
    page.show("Gallery <img src=/picture.png>");
    assert_contains(scene_at(&page, &page.site.url_on("localhost", "/next"))["nodes"].to_string(), "Elsewhere");

    // The load that is broken off and the one that follows have the same URL.
    let gallery = page.site.url("/");
    for url in [gallery.clone(), gallery.clone(), page.site.redirect("/again", &gallery)] {
        assert_eq!(page.goto(&url)["url"], gallery);
    }
}

#[test]
fn a_prefetch_is_no_navigation() {
    let page = Fixture::automation(Browser::Chromium, "Start");
    page.site.page("/next", "Next page");
    page.show(r#"<a href=/next>Next</a><script type=speculationrules>{"prefetch":[{"urls":["/next"]}]}</script>"#);
    page.site.wait_for_request("/next");
    assert_eq!(page.words(), "Next");
    assert_eq!(page.click("link", "Next")["change"], "navigation");
    assert_eq!(page.words(), "Next page");
}

fn app_links_and_printing_leave_the_tab_usable(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<a href="tel:+4712345678">Ring</a> <button onclick="location = 'slack://open'">Chat</button>
        <button onclick="print()">Print</button> <button onclick="document.title += 'x'">Count</button><title>n</title>"#,
    );
    let result = page.run("click 'Ring'\nclick 'Count'\nclick 'Chat'\nclick 'Count'\nclick 'Print'\nclick 'Count'");
    ["tel:", "print"].iter().for_each(|told| assert_contains(result["problems"].to_string(), told));
    assert_eq!(page.title(), "nxxx");
}

fn a_server_that_wants_credentials_says_so(browser: Browser) {
    for lane in Lane::BOTH {
        let page = Fixture::new(browser, lane, "Start");
        // Each comes hard upon the error page of the last.
        for body in [Response::default(), Response::html("Nur für Personal")].into_iter().cycle().take(8) {
            let url = page.site.respond("/staff", body.status(401).header("www-authenticate", "Basic realm=\"staff\""));
            let told = page.call("BrowserGoto", json!({"url": url, "read": "scene"})).text;
            assert!(told.contains("user name and a password") || told.contains(r#""barrier":"login""#), "{told}");
        }
    }
}

fn a_page_in_an_endless_loop_can_be_left(browser: Browser) {
    for lane in Lane::BOTH {
        let site = Site::start();
        site.page("/", "Busy<script>fetch('/go').then(() => { navigator.sendBeacon('/spins'); for (;;); })</script>");
        let (gate, next) = (site.gate("/go"), site.page("/next", "Calm"));
        let page = Fixture::on(browser, lane, site, "/");
        page.read(json!({}));
        gate.release();
        page.site.wait_for_request("/spins");
        assert_contains(scene_at(&page, &next)["nodes"].to_string(), "Calm");
        assert_eq!(page.words(), "Calm", "the id that the agent has still leads to its tab");
    }
}

fn a_page_that_streams_is_read_as_far_as_it_came(browser: Browser) {
    let page = Fixture::automation(browser, "Start");
    let log = Response { never_ends: true, ..Response::html(&"<p>A line of the build's log</p>".repeat(100)) };
    let read = scene_at(&page, &page.site.respond("/log", log));
    assert_eq!(read["loading"], true);
    assert_contains(read["nodes"].to_string(), "the build's log");
}

fn a_url_that_downloads_gives_the_path(browser: Browser) {
    let page = Fixture::automation(browser, "Start");
    let file = Response::new("text/csv", "a,b").header("content-disposition", "attachment; filename=fees.csv");
    let error = page.agent.err("BrowserGoto", page.args(json!({"url": page.site.respond("/export", file)})));
    let path = error["page"].as_str().unwrap().split_whitespace().find(|word| word.ends_with(".csv"));
    assert_eq!(std::fs::read_to_string(path.unwrap_or_else(|| panic!("{error}"))).unwrap(), "a,b");
}

fn data_documents_are_read(browser: Browser) {
    for lane in Lane::BOTH {
        let page = Fixture::new(browser, lane, "Start");
        for (kind, body) in [
            ("application/json", r#"{"berth": "Nordkai"}"#),
            ("application/problem+json", r#"{"title": "Nordkai"}"#),
            ("application/xml", "<berths><berth>Nordkai</berth></berths>"),
        ] {
            let url = page.site.respond("/data", Response::new(kind, body));
            assert_contains(scene_at(&page, &url)["nodes"].to_string(), "Nordkai");
        }
    }
}

fn what_follows_an_animation_is_in_the_reply(browser: Browser) {
    let page_with = |handler: &str| {
        format!(
            "<button>Send</button><p></p><script>const [button, p] = document.body.children, say = (word) => p.append(word + ' ');
            const slide = (ms) => button.animate({{ translate: ['0px', '9px'] }}, ms).finished;
            button.onclick = async () => {{ {handler} }}</script>"
        )
    };
    let chain = "setTimeout(say, 50, 'first'); await slide(250); say('second'); await slide(100); say('third')";
    let page = Fixture::automation(browser, &page_with(chain));
    assert_contains(page.click("button", "Send").to_string(), "first second third");
    // A long one takes its own time.
    page.show(&page_with("say('begun'); await slide(600_000); say('ended')"));
    page.click("button", "Send");
    assert!(page.words().contains("begun") && !page.words().contains("ended"));
}
