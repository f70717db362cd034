//! What a secret field holds never leaves the browser, by any way out.

use tablane_tests::*;

in_both_browsers!(
    secret_fields_are_known_by_name_group_and_shape,
    a_secret_that_the_page_repeats_is_struck_everywhere,
    what_the_operator_typed_and_the_page_cleared_is_struck_too,
    short_and_commonplace_secrets_garble_nothing,
    a_blank_window_is_its_openers,
);

fn every_reply(page: &Fixture) -> String {
    let reads = ["scene", "text", "console", "network"].map(|mode| page.read(json!({"mode": mode, "maxTokens": 9000})));
    json!([reads, page.agent.tabs()]).to_string()
}

fn secret_fields_are_known_by_name_group_and_shape(browser: Browser) {
    let boxes = |attributes: &str| {
        "482913".chars().map(|digit| format!("<input {attributes} value={digit}>")).collect::<String>()
    };
    let html = format!(
        "<style>input {{ background: red }}</style><table><tr><td>Card number<td><input value=s3cret1></table>
         <p><label>Kartennummer <input value=s3cret2></label><p><label>カード番号 <input value=s3cret3></label>
         <p><label>Código de seguridad <input value=s3cret4></label><p><input placeholder='Two-factor code' value=s3cret5>
         <p><label>Пароль <input value=s3cret6></label><fieldset><legend>Mã xác thực</legend><input value=s3cret7></fieldset>
         <p><label>Inombolo <input value='4111 1111 1111 1111'></label><label>Ikhodi <input value=737></label>
         <p>Verification code<div>{}</div><p>Ingiza<div>{}</div>
         <p><label>Postal code <input value=10115></label><label>Name on card <input value='Ada L'></label>",
        boxes("style=width:20px"),
        boxes("size=1 maxlength=1"),
    );
    let page = Fixture::live(browser, &html);
    let values: Vec<Value> =
        page.nodes().iter().map(|node| node["value"].clone()).filter(|value| value.is_string()).collect();
    assert_eq!(values.iter().filter(|value| *value != "••••").collect::<Vec<_>>(), ["10115", "Ada L"]);
    assert_eq!(values.len(), 23);

    let reply = page.call("BrowserRead", json!({"mode": "screenshot", "marks": true, "fullPage": true}));
    let (picture, elements) = (Picture::of(&reply.images[0]), reply.json()["elements"].take());
    for (at, field) in elements.as_array().unwrap().iter().enumerate() {
        let [x, y, width, height] = ["x", "y", "width", "height"].map(|key| field[key].as_u64().unwrap() as usize);
        let is_marked_over = width < 40;
        if !is_marked_over {
            picture.assert_colour(x + width * 3 / 4, y + height / 2, if at < 21 { [128; 3] } else { [255, 0, 0] });
        }
    }
}

fn a_secret_that_the_page_repeats_is_struck_everywhere(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<form action=/next><input type=password name=kw aria-label=Schlüssel id=key><button>Go</button></form><p id=echo></p>
         <button onclick='console.log(`state`, {key: key.value}, btoa(unescape(encodeURIComponent(`ada:` + key.value)))); echo.textContent = document.title = key.value;
           fetch(`/check/` + encodeURIComponent(key.value)); key.value = ``; throw Error(echo.textContent)'>Check</button>",
    );
    page.site.page("/next", "<a href=''>Again</a><script>document.title = location.search</script>");
    let fill = || json!({"action": "fill", "nodeId": page.node("textbox", "Schlüssel"), "value": "Tr0ub4dor \"&ä\""});
    let replies = json!([
        page.act(fill()),
        page.click("button", "Check"),
        every_reply(&page),
        page.act(fill()),
        page.click("button", "Go")
    ]);
    assert_eq!(page.site.wait_for_request("/next").param("kw").unwrap(), "Tr0ub4dor \"&ä\"");
    let all = format!("{replies}{}", every_reply(&page));
    for part in ["Tr0ub", "4dor", "VHIwdWI0ZG9y"] {
        assert_lacks(&all, part);
    }
    assert_contains(&all, "/check/***");
    page.read(json!({"expectedUrl": page.site.url("/next?kw=***")}));
}

fn what_the_operator_typed_and_the_page_cleared_is_struck_too(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<input type=password id=early value=correcthorse1><script>console.log('boot', early.value); early.remove()</script>
         <label>Sicherheitscode <input id=code></label><button onclick='console.log(`sent`, code.value); code.value = ``'>Go</button>",
    );
    page.read(json!({}));
    let operator = page.operator();
    operator.click("#code");
    operator.type_text("905172");
    operator.click("button");
    let log = eventually(|| Some(every_reply(&page)).filter(|log| log.contains("sent")));
    assert_contains(&log, "boot ***");
    assert_contains(&log, "sent ***");

    // No field of this tab was ever seen to hold it.
    page.site.page("/in", "Hallo");
    let opened =
        page.agent.ok("BrowserGoto", json!({"lane": "live", "url": page.site.url("/in?name=ada&passwort=geheim")}));
    assert_eq!(opened["url"], page.site.url("/in?name=ada&passwort=***"));
    Tab::new(&page.agent, &opened).act(json!({"action": "close_tab"}));
}

fn short_and_commonplace_secrets_garble_nothing(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<input type=password aria-label=Digit value=1><p>Order 1041 failed with 401</p><a href=/admin/>admin area</a>
         <input type=password aria-label=Password><script>console.log('Order 1041 failed with 401')</script>",
    );
    page.act(json!({"action": "fill", "nodeId": page.node("textbox", "Password"), "value": "admin"}));
    assert_eq!(page.find("link", "admin area")["href"], page.site.url("/admin/"));
    assert_contains(page.words(), "Order 1041 failed with 401");
    assert_eq!(page.read(json!({"mode": "console"}))["messages"][0]["text"], "Order 1041 failed with 401");
}

fn a_blank_window_is_its_openers(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    site.page("/", "<button onclick='const blank = window.open(); blank.document.title = `Statement`; blank.document.body.innerHTML = `<h1>Balance 900</h1>`'>Open</button>");
    home.allow("granted.test", true);
    let live = LiveBrowser::start(&home, browser, &[]);
    let agent = home.agent().start();
    let open_from = |host: &str| {
        live.open_tab(&site.url_on(host, "/")).click("button");
        live.tab_at(&site.url_on(host, "/"));
    };
    open_from("bank.test");
    // Tab ids count up, so the blank window's is among those before the next tab's.
    let next = agent.open(Lane::Live, &site.url_on("granted.test", "/")).id;
    for id in next - 6..next {
        for call in
            [json!({"mode": "screenshot"}), json!({}), json!({"mode": "console"}), json!({"action": "activate_tab"})]
        {
            let tool = if call.get("action").is_some() { "BrowserInteract" } else { "BrowserRead" };
            let reply = agent.call(
                tool,
                Tab::new(&agent, &json!({"tabId": id.max(1), "lane": "live", "clientId": live.client_id})).args(call),
            );
            assert!(reply.is_error && reply.images.is_empty(), "{}", reply.text);
        }
    }
    open_from("granted.test");

    let blank = eventually(|| agent.tabs().into_iter().find(|tab| tab["url"] == "about:blank"));
    assert_contains(
        eventually(|| Some(Tab::new(&agent, &blank).words()).filter(|words| !words.is_empty())),
        "Balance 900",
    );
    assert_eq!(agent.tabs().iter().filter(|tab| tab["url"] == "about:blank").count(), 1);
}
