//! Working beside the operator in a browser with a real window.

use tablane_tests::*;

use crate::aiming::{assert_refused, click};

in_both_browsers!(an_agent_works_in_the_background_unnoticed, the_operators_typing_and_unsent_text_are_safe);

fn an_agent_works_in_the_background_unnoticed(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    home.allow("127.0.0.1", true);
    let live = LiveBrowser::start_with(&home, browser, LiveOptions { window: Window::Xvfb, ..LiveOptions::default() });
    let operator = live.open_tab(&site.page("/mail", "<textarea></textarea>"));
    // A window that has not been drawn yet drops input.
    eventually(|| {
        operator.click("textarea");
        (operator.eval("document.activeElement.localName") == "textarea").then_some(())
    });
    operator.eval(
        "['blur', 'visibilitychange'].forEach((type) => addEventListener(type, () => (document.title += type), true))",
    );
    let url = site.page(
        "/app",
        "<input aria-label=Name id=who><div contenteditable aria-label=Letter id=letter>old</div><a href=/mail target=_blank>More</a>
         <button onclick='fetch(`/saved?name=${who.value}&letter=${letter.textContent}`)'>Save</button>
         <script>requestAnimationFrame(() => document.body.append('Mounted'))</script>",
    );
    let tab = home.agent().start().open(Lane::Live, &url);
    let read = tab.read(json!({}));
    assert!(read.to_string().contains("Mounted") || read["hidden"] == true, "{read}");

    operator.type_text("Dear ");
    tab.act(json!({"action": "fill", "nodeId": tab.node("textbox", "Name"), "value": "Ada"}));
    tab.act(json!({"action": "fill", "nodeId": tab.node("textbox", "Letter"), "value": "Hello"}));
    assert_eq!(tab.click("link", "More")["change"], "new_tab");
    tab.click("button", "Save");
    tab.read(json!({"mode": "screenshot"}));
    operator.type_text("Bo");
    assert_eq!(site.wait_for_request("/saved").uri.query(), Some("name=Ada&letter=Hello"));
    assert_eq!(operator.eval("[document.title, document.activeElement.value]"), json!(["", "Dear Bo"]));

    if browser == Browser::Chromium {
        let view = live.open_tab(&live.extension_url("sites.html"));
        // The debugger can be taken only once the background has let go of it.
        let take = format!("chrome.debugger.attach({{tabId: {}}}, '1.3').then(() => true, () => false)", tab.id);
        eventually(|| (view.eval(&take) == true).then_some(()));
    }
    tab.act(json!({"action": "activate_tab"}));
    assert_eq!(tab.agent.tabs().iter().find(|listed| listed["active"] == true).unwrap()["tabId"], tab.id);
}

fn the_operators_typing_and_unsent_text_are_safe(browser: Browser) {
    let (lease, site) = (Lease::new(browser, Lane::Live), Site::start());
    let url = site.page(
        "/",
        "<textarea aria-label=Reply></textarea><a href=/away>Away</a> <button onclick='location = `/away`'>Script</button> <button onclick='this.after(`Liked`)'>Like</button>",
    );
    let operator = lease.live().open_tab(&url);
    let tab = lease.agent.find_tab(&url);
    let like = click(&tab.node("button", "Like"));
    operator.click("textarea");
    let typing = eventually(|| {
        operator.type_text("x");
        Some(tab.call("BrowserInteract", like.clone())).filter(|reply| reply.is_error)
    });
    assert_refused(&typing.json()["error"], "tab_busy");
    eventually(|| (!tab.call("BrowserInteract", like.clone()).is_error).then_some(()));

    let away = tab.node("link", "Away");
    for action in [
        click(&away),
        json!({"action": "follow_link", "nodeId": away}),
        json!({"action": "close_tab"}),
        json!({"action": "resize", "width": 500, "height": 500}),
    ] {
        assert_refused(&tab.act_err(action), "tab_busy");
    }
    for goto in [json!({"url": site.url("/away")}), json!({"history": "reload"})] {
        assert_refused(&tab.agent.err("BrowserGoto", tab.args(goto)), "tab_busy");
    }
    assert_eq!(tab.act_err(click(&tab.node("button", "Script")))["code"], "tab_busy");
    assert!(site.requests("/away").is_empty() && operator.eval("document.querySelector('textarea').value") != "");
    operator.close();
}

#[test]
fn beforeunload_is_never_accepted_for_the_operator() {
    let (lease, site) = (Lease::new(Browser::Chromium, Lane::Live), Site::start());
    let url =
        site.page("/", "<a href=/away>Away</a><script>onbeforeunload = (event) => event.preventDefault()</script>");
    let operator = lease.live().open_tab(&url);
    let tab = lease.agent.find_tab(&url);
    let result = tab.act(json!({"action": "click", "nodeId": tab.node("link", "Away"), "onDialog": "accept"}));
    assert_eq!(
        [&result["change"], &result["dialog"]["state"], &result["url"]],
        ["navigation_blocked", "dismissed", &url]
    );
    operator.eval("onbeforeunload = null");
    operator.close();
}

#[test]
fn another_extensions_frame_stops_neither_reads_nor_plain_actions() {
    let (home, site) = (Home::new(), Site::start());
    home.allow("127.0.0.1", true);
    let manifest = json!({
        "manifest_version": 3, "name": "Other", "version": "1",
        "content_scripts": [{"matches": ["<all_urls>"], "js": ["menu.js"]}],
        "web_accessible_resources": [{"matches": ["<all_urls>"], "resources": ["menu.html"]}],
    });
    home.write("other/manifest.json", manifest.to_string());
    home.write("other/menu.html", "Saved logins");
    home.write("other/menu.js", "addEventListener('focusin', () => document.body.append(Object.assign(document.createElement('iframe'), {src: chrome.runtime.getURL('menu.html')})), {once: true})");
    let live = LiveBrowser::start_with(
        &home,
        Browser::Chromium,
        LiveOptions { args: &["--enable-unsafe-extension-debugging"], ..LiveOptions::default() },
    );
    live.cdp().send("Extensions.loadUnpacked", json!({"path": home.work_dir().join("other")}));
    let tab = home.agent().start().open(
        Lane::Live,
        &site.page(
            "/",
            "<input aria-label=User id=user><button onclick='this.after(`Hello ${user.value}`)'>Sign in</button>",
        ),
    );
    tab.act(json!({"action": "fill", "nodeId": tab.node("textbox", "User"), "value": "ada"}));
    eventually(|| {
        live.cdp().targets().iter().any(|target| target["url"].to_string().contains("menu.html")).then_some(())
    });
    tab.click("button", "Sign in");
    assert_contains(tab.words(), "Hello ada");
    assert_lacks(tab.words(), "Saved logins");
}
