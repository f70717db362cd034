//! Actions reach the element that the agent saw, or none.

use tablane_tests::*;

in_both_browsers!(
    a_recycled_row_is_stale_and_a_ticking_one_is_not,
    a_virtualised_list_never_takes_a_click_for_another_row,
    a_reloaded_page_is_stale_though_its_label_is_back,
    a_wrapped_link_under_a_sticky_header_is_reached,
    a_cover_is_named_and_a_disabled_control_refused,
    a_press_that_meets_another_element_is_cancelled,
    an_option_that_acts_on_the_release_is_clicked_once,
    a_moving_element_is_waited_for,
    a_click_does_not_push_the_page_sideways,
    controls_in_shadow_roots_and_frames_are_reached,
    a_point_on_a_screenshot_is_clicked_while_it_shows_the_same,
    a_button_that_wants_trusted_input_tells_the_truth,
    buttons_counts_and_modifiers_arrive,
    random_recycling_never_sends_an_action_to_another_record,
);

pub fn click(node: &str) -> Value {
    json!({"action": "click", "nodeId": node})
}

#[track_caller]
pub fn assert_refused(error: &Value, code: &str) {
    assert_eq!([&error["code"], &error["effect"]], [code, "none"], "{error}");
}

fn buttons(tab: &Tab, name: &str) -> Vec<Value> {
    tab.nodes().into_iter().filter(|node| node["name"] == name && node["role"] == "button").collect()
}

fn a_recycled_row_is_stale_and_a_ticking_one_is_not(browser: Browser) {
    let row = |who: &str| {
        format!(
            "<li><b>{who}</b> <i>2 min ago</i> <button onclick='document.title = parentNode.firstChild.textContent'>Delete</button>"
        )
    };
    let page = Fixture::live(
        browser,
        &format!(
            "<ul>{}</ul><button onclick='for (const i of document.querySelectorAll(`i`)) i.textContent = `3 min ago`'>Tick</button>
             <button onclick='const all = [...document.querySelectorAll(`b`)], names = all.map((b) => b.textContent);
               all.forEach((b, n) => (b.firstChild.data = names[(n + 1) % 3]))'>Rotate</button>",
            ["Ada", "Bo", "Cy"].map(row).concat()
        ),
    );
    let first = click(buttons(&page, "Delete")[0]["nodeId"].as_str().unwrap());
    page.click("button", "Tick");
    assert_eq!(page.act(first.clone())["title"], "Ada");
    page.act(json!({"action": "click", "nodeId": page.node("button", "Rotate"), "read": "none"}));
    let error = page.act_err(first);
    assert_refused(&error, "stale_node");
    assert_contains(error["page"].as_str().unwrap(), "Bo");
    assert_eq!(page.read(json!({}))["title"], "Ada");
}

fn a_virtualised_list_never_takes_a_click_for_another_row(browser: Browser) {
    let site = Site::start();
    site.app(
        "/",
        "<div id=app></div>",
        "import React from 'react'; import { createRoot } from 'react-dom/client'; import { useVirtualizer } from '@tanstack/react-virtual';
         function List() {
           const pane = React.useRef();
           const rows = useVirtualizer({ count: 5000, getScrollElement: () => pane.current, estimateSize: () => 30 });
           return <div ref={pane} style={{ height: 300, overflow: 'auto' }}><div style={{ height: rows.getTotalSize(), position: 'relative' }}>
             {rows.getVirtualItems().map((row, slot) => <div key={slot} style={{ position: 'absolute', top: row.start }}>
               Order {row.index} <button onClick={() => (document.title = row.index)}>Cancel</button></div>)}</div></div>;
         }
         createRoot(app).render(<List />);",
    );
    let page = Fixture::on(browser, Lane::Automation, site, "/");
    page.read(json!({"waitFor": "Order 3"}));
    let third = buttons(&page, "Cancel")[3]["nodeId"].clone();
    page.act(json!({"action": "scroll", "nodeId": third, "direction": "down", "amount": "3000"}));
    assert_refused(&page.act_err(click(third.as_str().unwrap())), "stale_node");
    let row = buttons(&page, "Cancel")
        .into_iter()
        .find(|button| button["context"].as_str().unwrap().contains("Order 103"))
        .unwrap();
    assert_eq!(page.act(click(row["nodeId"].as_str().unwrap()))["title"], "103");
}

fn a_reloaded_page_is_stale_though_its_label_is_back(browser: Browser) {
    let site = Site::start();
    let gate = site.gate("/timer");
    site.page("/", "<button onclick='fetch(`/paid`)'>Pay</button><script>if (!sessionStorage.once) fetch('/timer').then(() => location.reload(sessionStorage.once = 1))</script>");
    let page = Fixture::on(browser, Lane::Live, site, "/");
    let pay = page.args(click(&page.node("button", "Pay")));
    gate.release();
    eventually(|| (page.read(json!({}))["documentId"] != pay["documentId"]).then_some(()));
    assert_refused(&page.agent.err("BrowserInteract", pay), "stale_document");
    assert!(page.site.requests("/paid").is_empty());
}

fn a_wrapped_link_under_a_sticky_header_is_reached(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<style>html { scroll-behavior: smooth }</style><header style='position:sticky;top:0;height:60vh;background:#eee'>Header</header>
         <p style='margin:5000px 0;width:22ch;font:16px/3 monospace'>Some words first <a href=/next>the long link</a> and words after it</p>",
    );
    page.site.page("/next", "Arrived");
    let result = page.click("link", "the long link");
    assert_eq!((&result["change"], &result["read"]["nodes"][0]["name"]), (&json!("navigation"), &json!("Arrived")));
}

fn a_cover_is_named_and_a_disabled_control_refused(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<fieldset disabled><button>Locked</button></fieldset><div role=button aria-disabled=true tabindex=0>Greyed</div>
         <button style='position:fixed;bottom:10px' onclick='document.title = `bought`'>Buy</button>
         <div style='position:fixed;inset:auto 0 0;height:80px;background:#ccc'>We use cookies <button onclick='parentNode.remove()'>Fine</button></div>",
    );
    for name in ["Locked", "Greyed"] {
        assert_refused(&page.act_err(click(&page.node("button", name))), "node_disabled");
    }
    let error = page.act_err(click(&page.node("button", "Buy")));
    assert_refused(&error, "node_covered");
    assert_contains(
        error["page"].as_str().unwrap(),
        &format!("We use cookies Fine\" [Fine]({}", page.node("button", "Fine")),
    );
    page.click("button", "Fine");
    assert_eq!(page.click("button", "Buy")["title"], "bought");
}

fn a_press_that_meets_another_element_is_cancelled(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<button onpointerover='trap.hidden = false'>Keep</button> <button onpointerdown='menu.hidden = false'>Menu</button> <input aria-label=Date onfocus='menu.hidden = false'>
         <button id=trap hidden style='position:fixed;inset:0;width:100%' onclick='document.title = `wiped`' onmousedown='document.title = `wiped`'>Wipe</button>
         <div id=menu hidden style='position:fixed;inset:0;background:#fff' onclick='hidden = true'>Opened on press</div>",
    );
    assert_contains(page.click("button", "Menu").to_string(), "Opened on press");
    page.goto(&page.site.url("/"));
    assert_contains(page.click("textbox", "Date").to_string(), "Opened on press");
    page.goto(&page.site.url("/"));
    assert_refused(&page.act_err(click(&page.node("button", "Keep"))), "node_covered");
    assert_eq!(page.read(json!({}))["title"], "");
}

fn an_option_that_acts_on_the_release_is_clicked_once(browser: Browser) {
    let page = Fixture::live(browser, "Start");
    for reaction in ["list.hidden = true", "list.remove()", "list.style.marginTop = `200px`"] {
        page.show(&format!(
            "<div id=list role=listbox><p role=option onpointerup='document.title += `chosen`; {reaction}'>Wrap</div><p id=clock>
             <script>setInterval(() => clock.className = Date.now())</script>"
        ));
        page.click("option", "Wrap");
        assert_eq!(page.title(), "chosen", "{reaction}");
    }
}

fn a_moving_element_is_waited_for(browser: Browser) {
    let page = Fixture::automation(
        browser,
        "<button onclick='late.animate({translate: [`600px`, `0`]}, 1400)'>Slide</button>
         <p><button id=late onclick='document.title = getAnimations().length'>Target</button>",
    );
    let steps = [click(&page.node("button", "Slide")), click(&page.node("button", "Target"))];
    assert_eq!(page.act(json!({"steps": steps, "documentId": page.document_id()}))["title"], "0");
}

fn controls_in_shadow_roots_and_frames_are_reached(browser: Browser) {
    let site = Site::start();
    let form = "<div style='height:900px'></div><input aria-label=Holder id=holder><button onclick='this.after(`Paid by ${holder.value}`)'>Pay</button>";
    site.page("/inner", form);
    site.page(
        "/outer",
        &format!(
            "<p>Outer</p><iframe style='border:9px solid;padding:7px' src={}></iframe>",
            site.url_on("b.granted.test", "/inner")
        ),
    );
    site.page(
        "/",
        &format!(
            "<x-button id=host>Slotted</x-button><div style='height:1500px'></div><div id=framer></div><script>
               host.attachShadow({{mode: 'closed'}}).innerHTML = '<button onclick=\"document.title = 1\"><slot></slot></button>';
               framer.attachShadow({{mode: 'open'}}).innerHTML = '<iframe style=\"scale:.8\" width=500 height=300 src={}></iframe>'</script>",
            site.url_on("a.granted.test", "/outer")
        ),
    );
    let page = Fixture::on(browser, Lane::Live, site, "/");
    page.read(json!({"waitFor": "Pay"}));
    assert_eq!(page.click("button", "Slotted")["title"], "1");
    page.act(json!({"action": "fill", "nodeId": page.node("textbox", "Holder"), "value": "Ada"}));
    page.act(json!({"action": "press", "value": "m"}));
    assert_contains(page.click("button", "Pay")["read"].to_string(), "Paid by Adam");
}

fn a_point_on_a_screenshot_is_clicked_while_it_shows_the_same(browser: Browser) {
    let page = Fixture::automation(
        browser,
        "<body style='margin:0'><canvas style='display:block' onclick='document.title = [event.offsetX, event.offsetY]'></canvas>
         <button style='width:200px;height:50px' onclick='textContent = `Delete all`'>Preview</button>",
    );
    let at = |x: u32, y: u32| json!({"action": "click", "x": x, "y": y});
    assert_refused(&page.act_err(at(40, 30)), "invalid_arguments");
    assert_eq!(page.read(json!({"mode": "screenshot"}))["screenshot"]["scale"], 1.0);
    assert_eq!(page.act(at(40, 30))["title"], "40,30");
    assert_refused(&page.act_err(at(9000, 30)), "invalid_arguments");
    page.act(at(100, 175));
    assert_refused(&page.act_err(at(100, 175)), "stale_node");
}

fn a_button_that_wants_trusted_input_tells_the_truth(browser: Browser) {
    let page = Fixture::live(browser, "<button onclick='if (event.isTrusted) this.after(`Sent`)'>Send</button>");
    let result = page.click("button", "Send");
    let expected = if browser == Browser::Chromium { (true, true) } else { (false, false) };
    assert_eq!((result["trusted"] == true, result["change"] != "none"), expected);
    assert_eq!(page.words().contains("Sent"), expected.0);
}

fn buttons_counts_and_modifiers_arrive(browser: Browser) {
    let page = Fixture::automation(
        browser,
        "<button id=b>Go</button><script>for (const type of ['mouseenter', 'pointerdown', 'mousedown', 'focus', 'mouseup', 'click', 'dblclick', 'contextmenu'])
           b.addEventListener(type, (event) => { document.title += ` ${type}${event.shiftKey ? '!' : ''}`; if (type == 'contextmenu') event.preventDefault() })</script>",
    );
    let (node, mut seen) = (page.node("button", "Go"), 0);
    for (mut action, events) in [
        (json!({"action": "hover", "modifiers": ["Shift"]}), "mouseenter!"),
        (json!({"action": "click"}), "pointerdown mousedown focus mouseup click"),
        (
            json!({"action": "click", "count": 2, "modifiers": ["Shift"]}),
            "pointerdown! mousedown! mouseup! click! pointerdown! mousedown! mouseup! click! dblclick!",
        ),
        (json!({"action": "click", "button": "right"}), "pointerdown mousedown contextmenu mouseup"),
    ] {
        action["nodeId"] = json!(node);
        let title = page.act(action)["title"].as_str().unwrap().to_owned();
        assert_eq!(title[seen..].trim(), events);
        seen = title.len();
    }
}

fn random_recycling_never_sends_an_action_to_another_record(browser: Browser) {
    for rows in stress::ROWS {
        let tally = stress::run(browser, rows, stress::Churn::Recycling, 12);
        assert_eq!((tally.wrong, tally.false_successes, tally.false_refusals), (0, 0, 0), "{rows}: {tally:?}");
        let tally = stress::run(browser, rows, stress::Churn::Ticking, 6);
        assert_eq!((tally.done, tally.wrong, tally.false_successes), (6, 0, 0), "{rows}: {tally:?}");
    }
}
fn a_click_does_not_push_the_page_sideways(browser: Browser) {
    let page = Fixture::automation(
        browser,
        "<body style='overflow-x: hidden'><input aria-label=Memo><div style='width: 4000px; height: 3000px'></div>
         <button style='margin-left: 1000px'>Count</button>",
    );
    page.run("click 'Count'\nfill 'Memo' 'cod'");
    assert_eq!(page.find("textbox", "Memo")["value"], "cod");
}
