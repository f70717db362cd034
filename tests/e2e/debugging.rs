//! What a developer asks of a page: its requests, its errors, an element's layout, and other devices.

use tablane_tests::*;

in_both_browsers!(a_failed_request_and_an_error_are_explained, an_element_is_inspected_without_what_is_hidden);

fn text_of(result: &Value) -> &str {
    result["reads"][0]["text"].as_str().unwrap_or_else(|| panic!("{result}"))
}

fn a_failed_request_and_an_error_are_explained(browser: Browser) {
    let site = Site::start();
    let refusal = r#"{"error":"quantity must be positive","refreshToken":"r3fresh-0001"}"#;
    site.respond(
        "/api/orders",
        Response::new("application/json", refusal).status(422).header("set-cookie", "id=c00kie-0001"),
    );
    site.respond("/api/stock", Response::new("text/plain", "seven left"));
    site.app(
        "/app",
        "<input type=password aria-label=Password><button>Order</button>",
        r#"// mapped
        const total = (order) => order.lines.length;
        document.querySelector("button").onclick = async () => {
          const stock = new XMLHttpRequest(); stock.open("GET", "/api/stock"); stock.send();
          const body = JSON.stringify({ quantity: -1, p: document.querySelector("input").value });
          await fetch("/api/orders", { method: "POST", body, headers: { authorization: "Bearer t0ken-0001", "x-trace": "t-7" } });
          console.log("%cSent %s of %d", "color: red", "tea", 2.5);
          total({});
        };"#,
    );
    let page = Fixture::on(browser, Lane::Live, site, "/app");
    page.run("fill 'Password' 'Harbour-77'\nclick 'Order'");
    let listed = page.run("network")["reads"][0]["requests"].clone();
    assert_lacks(listed.to_string(), "app.js");
    assert_contains(page.run("network all").to_string(), "app.js");
    let number = &listed.as_array().unwrap().iter().find(|request| request["status"] == 422).unwrap()["number"];
    let request = page.run(&format!("request {number}"));
    for part in [
        "422 failed",
        "> x-trace: t-7",
        "> authorization: ***",
        r#""quantity":-1"#,
        "< content-type: application/json",
        "must be positive",
    ] {
        assert_contains(text_of(&request), part);
    }
    ["0001", "Harbour"].iter().for_each(|secret| assert_lacks(text_of(&request), secret));
    assert_contains(text_of(&page.run("request 'stock'")), "response body: seven left");
    let console = page.run("console").to_string();
    ["\"Sent tea of 2\"", "/src/App.jsx:2:"].iter().for_each(|part| assert_contains(&console, part));

    let elsewhere = page.site.url_on("denied.test", "/api/stock");
    page.show(&format!("<script>fetch('{elsewhere}', {{ mode: 'no-cors' }})</script>Asked"));
    assert_eq!(page.run_err("request 'denied.test'")["code"], "site_not_granted");
}

fn an_element_is_inspected_without_what_is_hidden(browser: Browser) {
    let page = Fixture::automation(
        browser,
        "<div class=card data-key=k3y style='width:200px;padding:4px' onclick='go()'><p id=wide style='width:300px'>Wide <b>words</b></p>\
         <p hidden>Unseen</p><input type=hidden value=t0ken><input type=password value=hunter22><button>Pay</button></div>\
         <div class=veil style='position:fixed;inset:0;background:#0002'></div>",
    );
    let card = page.run("inspect css:'.card'");
    for part in [
        "208x",
        "padding: 4px",
        "overflows its right by 96px: <p id=\"wide\"",
        "<b>words</b></p>",
        "covered by: <div class=\"veil\"",
    ] {
        assert_contains(text_of(&card), part);
    }
    ["k3y", "go()", "Unseen", "t0ken", "hunter"].iter().for_each(|hidden| assert_lacks(text_of(&card), hidden));
}

#[test]
fn emulation_adds_up_and_is_measured() {
    let html = "<meta name=viewport content='width=device-width'><div style='width:500px'>Wide</div><button \
        onclick='navigator.geolocation.getCurrentPosition(at => this.textContent = `At ${at.coords.latitude}`)'>Locate</button>";
    let page = Fixture::automation(Browser::Chromium, html);
    let script = format!("emulate phone locale de-DE\ngoto {}", page.site.url("/"));
    let phone = page.agent.ok("BrowserRun", json!({"script": script}))["measures"].take();
    assert_eq!([&phone["width"], &phone["touch"], &phone["locale"]], [&json!(390), &json!(true), &json!("de-DE")]);
    assert!(phone["contentWidth"].as_u64() > Some(500), "{phone}");
    page.run("emulate 600x500 timezone Asia/Tokyo at 59.9,10.7\nclick 'Locate'\nwait 'At 59.9'");
    let merged = page.run("emulate dark offline")["measures"].take();
    assert_eq!(
        [&merged["width"], &merged["timezone"], &merged["dark"], &merged["online"]],
        [&json!(600), &json!("Asia/Tokyo"), &json!(true), &json!(false)]
    );
    assert_eq!(page.run_err("emulate timezone Mars/Base")["code"], "invalid_arguments");
    let reset = page.run("emulate reset")["measures"].take();
    assert!(reset["width"].as_u64() > Some(1000) && reset["dark"] == false && reset["online"] == true, "{reset}");
    assert_eq!(Fixture::automation(Browser::Firefox, "Plain").run_err("emulate dark")["code"], "unsupported");
}
