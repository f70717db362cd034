//! Screenshots: what they cover, where their marks lie, and what they must not show.

use tablane_tests::*;

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const GREY: [u8; 3] = [128, 128, 128];

in_both_browsers!(
    marks_fit_a_background_tab_under_scroll_zoom_scale_and_frames,
    a_long_page_continues_by_cursor_and_a_scope_is_cut_out,
    secrets_and_ungranted_frames_are_blanked,
);

fn button(name: &str, colour: &str) -> String {
    format!("<button aria-label={name} style='width:120px;height:60px;border:0;background:{colour}'></button>")
}

fn shoot(tab: &Tab, mut arguments: Value) -> (Value, Picture) {
    arguments["mode"] = json!("screenshot");
    let reply = tab.call("BrowserRead", arguments);
    assert!(!reply.is_error, "{}", reply.text);
    let (data, picture) = (reply.json(), Picture::of(&reply.images[0]));
    assert_eq!([&data["screenshot"]["width"], &data["screenshot"]["height"]], [picture.width, picture.height]);
    assert!(picture.width.max(picture.height) <= 1568 && picture.width * picture.height <= 1_150_000);
    (data, picture)
}

#[track_caller]
fn assert_painted(data: &Value, picture: &Picture, name: &str, colour: [u8; 3]) {
    let element = data["elements"].as_array().unwrap().iter().find(|element| element["name"] == name);
    let number = |key: &str| element.unwrap_or_else(|| panic!("no {name} in {data}"))[key].as_u64().unwrap() as usize;
    for (across, down) in [(2, 2), (8, 8), (5, 5)] {
        picture.assert_colour(
            number("x") + number("width") * across / 10,
            number("y") + number("height") * down / 10,
            colour,
        );
    }
}

fn marks_fit_a_background_tab_under_scroll_zoom_scale_and_frames(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    home.allow("*.test", true);
    site.page("/inner", &format!("<p>Framed</p>{}", button("Inner", "#0f0")));
    let inner = site.url_on("other.test", "/inner");
    let observer = "<script>changes = 0; onload = () => new MutationObserver(() => changes++).observe(document, {subtree: true, childList: true, attributes: true})</script>";
    site.page("/", &format!("{observer}<div style='height:2000px'></div>{}<iframe src={inner}></iframe><div style='height:2000px'></div>", button("Outer", "red")));
    let options = LiveOptions {
        window: Window::Xvfb,
        args: if browser == Browser::Chromium { &["--force-device-scale-factor=2"] } else { &[] },
        prefs: Some(json!({"layout.css.devPixelsPerPx": "2"})),
        ..LiveOptions::default()
    };
    let live = LiveBrowser::start_with(&home, browser, options);
    let tab = home.agent().start().open(Lane::Live, &site.url_on("app.test", "/"));
    let view = live.open_tab(&live.extension_url("sites.html"));
    for zoom in [1.0, 1.25] {
        view.eval(&format!("chrome.tabs.setZoom({}, {zoom})", tab.id));
        let page = live.tab_at(&site.url_on("app.test", "/"));
        eventually(|| (page.eval("devicePixelRatio").as_f64() == Some(2.0 * zoom)).then_some(()));
        tab.act(json!({"action": "scroll", "nodeId": tab.node("button", "Outer")}));
        let (data, picture) = shoot(&tab, json!({"marks": true}));
        assert_painted(&data, &picture, "Outer", RED);
        assert_painted(&data, &picture, "Inner", GREEN);
        assert_eq!(data["elements"][0]["nodeId"], tab.node("button", "Outer"));
        let (data, picture) = shoot(
            &tab,
            json!({"marks": true, "scope": {"documentId": tab.document_id(), "nodeId": tab.node("button", "Inner")}}),
        );
        assert_painted(&data, &picture, "Inner", GREEN);
        assert_eq!(page.eval("changes"), 0);
    }
    assert_eq!(tab.agent.tabs().iter().find(|listed| listed["tabId"] == tab.id).unwrap()["active"], false);
}

fn a_long_page_continues_by_cursor_and_a_scope_is_cut_out(browser: Browser) {
    let html = format!("{}<div style='height:6000px'></div>{}", button("Top", "red"), button("Bottom", "#0f0"));
    let page = Fixture::automation(browser, &html);
    page.act(json!({"action": "scroll", "amount": "3000"}));
    let (mut data, mut picture) = shoot(&page, json!({"fullPage": true, "marks": true}));
    assert_painted(&data, &picture, "Top", RED);
    while data["truncated"] == true {
        assert!(data["screenshot"]["scale"].as_f64().unwrap() > 0.6);
        (data, picture) = shoot(&page, json!({"fullPage": true, "marks": true, "cursor": data["cursor"]}));
    }
    assert_painted(&data, &picture, "Bottom", GREEN);

    let (_, picture) =
        shoot(&page, json!({"scope": {"documentId": page.document_id(), "nodeId": page.node("button", "Top")}}));
    assert_eq!((picture.width, picture.height), (120, 60));
    picture.assert_colour(60, 30, RED);
}

/// Only Chromium's driver can pinch.
#[test]
fn marks_and_blanks_fit_a_magnified_page() {
    let secret = "<input type=password value=x style='position:absolute;left:140px;top:100px;width:60px;height:60px;background:red'>";
    let html = format!("<body style='margin:0;width:900px'>{}{secret}", button("Go", "#0f0"));
    let page = Fixture::live(Browser::Chromium, &format!("<meta name=viewport content='initial-scale=1'>{html}"));
    let check = || {
        for arguments in [json!({"marks": true}), json!({"marks": true, "fullPage": true})] {
            let (data, picture) = shoot(&page, arguments);
            assert_painted(&data, &picture, "Go", GREEN);
            let scaled = |pixels: f64| (pixels * data["screenshot"]["scale"].as_f64().unwrap()) as usize;
            picture.assert_colour(scaled(170.0), scaled(130.0), GREY);
            picture.assert_colour(scaled(300.0), scaled(220.0), [255; 3]);
        }
    };
    let operator = page.operator();
    operator.send("Emulation.setPageScaleFactor", json!({"pageScaleFactor": 2}));
    check();
    operator.send("Emulation.setPageScaleFactor", json!({"pageScaleFactor": 1}));
    page.run("emulate phone");
    check();
}

fn secrets_and_ungranted_frames_are_blanked(browser: Browser) {
    let site = Site::start();
    site.page("/private", "<body style='background:red'>");
    let style = "style='display:block;width:200px;height:50px;box-sizing:border-box;border:0;background:red'";
    let frame = format!("<iframe {style} src={}></iframe>", site.url_on("private.test", "/private"));
    site.page("/", &format!("<body style='margin:0'><input type=password value=x {style}><input autocomplete=cc-number {style}>{frame}<input {style}>"));
    let page = Fixture::on(browser, Lane::Live, site, "/");
    for arguments in [json!({}), json!({"fullPage": true})] {
        let (data, picture) = shoot(&page, arguments);
        let scaled = |pixels: usize| (pixels as f64 * data["screenshot"]["scale"].as_f64().unwrap()) as usize;
        for (y, colour) in [(25, GREY), (75, GREY), (125, GREY), (180, RED)] {
            picture.assert_colour(scaled(100), scaled(y), colour);
        }
    }
}
