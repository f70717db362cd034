//! What running apps need of a read, and of the arguments that clients send.

use tablane_tests::*;

in_both_browsers!(
    what_a_person_can_use_has_an_id_and_its_own_words,
    the_agents_own_press_is_no_race,
    a_hidden_tab_opens_a_css_menu,
    tokens_are_not_spent_twice,
);

fn what_a_person_can_use_has_an_id_and_its_own_words(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<table role=treegrid><tr aria-expanded=false aria-level=1><td>Invoices</td></tr></table>
        <div tabindex=0 style="cursor:pointer"><strong>Etiketten</strong><svg class="icon-gear" width=9 height=9></svg></div>
        <div contenteditable class="notranslate">Closed on <b>Mondays</b></div>
        <input type=range aria-label=Speed min=5 max=40 value=10>
        <select aria-label=Quay><option>North<option disabled>South</select>"#,
    );
    let scene = page.reply_to("BrowserRead", json!({}));
    for part in ["collapsed", "[Etiketten](", "bold=\"Mondays\"", "5..40", "South (disabled)"] {
        assert_contains(&scene, part);
    }
    assert_lacks(&scene, "gear");
    assert_lacks(&scene, "notranslate");
}

fn the_agents_own_press_is_no_race(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<button onmousedown="textContent = 'Held'" ondblclick="document.title += 'twice '">Row</button>
        <button onclick="history.pushState(0, '', '/tab2')">Tab</button>
        <button onclick="document.title += 'saved'">Save</button>"#,
    );
    let click = |name, count| json!({"action": "click", "nodeId": page.node("button", name), "count": count});
    let result = page.act(json!({"steps": [click("Row", 2), click("Tab", 1), click("Save", 1)]}));
    assert_eq!((&result["stepsDone"], page.title().as_str()), (&json!(3), "twicesaved"));
}

fn a_hidden_tab_opens_a_css_menu(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<style>li ul { display: none } li:hover ul { display: block }</style>
        <ul><li>Reports<ul><li><button onclick="document.title = 'annual'">Annual</button></ul></ul>"#,
    );
    page.run("hover 'Reports'\nclick 'Annual'");
    assert_eq!(page.title(), "annual");
}

fn tokens_are_not_spent_twice(browser: Browser) {
    let page = Fixture::live(browser, "Start");
    let links: String = (0..30).map(|number| format!("<a href=/d{number}>Department {number}</a> ")).collect();
    let at = |path, title| {
        page.site.page(path, &format!("<nav>{links}</nav><main><h1>{title}</h1><a href=/x>Fees</a></main>"))
    };
    let model = page.lease.home.agent().text().start();
    let first = model.text("BrowserGoto", json!({"lane": "live", "url": at("/a", "One"), "read": "scene"}));
    let tab: i64 = first.split(['=', ' ']).nth(1).unwrap().parse().unwrap();
    let second = model.text("BrowserGoto", json!({"tabId": tab, "url": at("/b", "Two"), "read": "scene"}));
    for part in ["Department 29", "clientId"] {
        assert_contains(&first, part);
        assert_lacks(&second, part);
    }
    assert_lacks(model.text("BrowserRead", json!({"tabId": tab, "query": "Fees"})), "/x");
    assert_contains(model.text("BrowserRead", json!({"tabId": tab, "query": "Fees", "urls": true})), "/x");
    model.text("BrowserInteract", json!({"tabId": tab, "action": "close_tab"}));
}

#[test]
fn arguments_with_one_meaning_are_taken() {
    let page = Fixture::automation(
        Browser::Chromium,
        "<input aria-label=Fee><button onclick='document.title = 1'>Go</button>",
    );
    let (fee, go) = (page.node("textbox", "Fee"), page.node("button", "Go"));
    let (tab, steps) = (page.id.to_string(), json!([{"action": "Click", "nodeId": format!("[{go}]")}]).to_string());
    page.act(json!({"tabId": tab, "action": "fill", "nodeId": fee, "value": 12.5, "submit": "false", "query": "", "modifiers": []}));
    page.act(json!({"steps": steps}));
    assert_eq!((page.title().as_str(), &page.find("textbox", "Fee")["value"]), ("1", &json!("12.5")));
    assert_eq!(page.goto(&format!("127.0.0.1:{}/", page.site.port))["url"], page.site.url("/"));

    fn assert_objects_have_properties(schema: &Value) {
        assert!(
            schema["type"] != "object" || schema["properties"].as_object().is_some_and(|all| !all.is_empty()),
            "{schema}"
        );
        let inner = schema["properties"].as_object().into_iter().flat_map(|all| all.values());
        inner.chain(schema.get("items")).for_each(assert_objects_have_properties);
    }
    page.agent.tools().iter().for_each(|tool| assert_objects_have_properties(&tool["inputSchema"]));
}
