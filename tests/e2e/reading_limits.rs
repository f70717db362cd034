//! Pages that are very long, deep or many-framed still give a bounded read.

use tablane_tests::*;

in_both_browsers!(any_row_of_a_long_table_is_one_query_away, deep_nesting_and_a_huge_text_are_read);

/// A page whose script fills `document.body`.
fn built_by(browser: Browser, script: &str) -> Fixture {
    Fixture::live(
        browser,
        &format!(
            "<body><script>const times = (n, f) => Array.from({{ length: n }}, (_, i) => f(i)).join('');{script}</script>"
        ),
    )
}

/// A default read as a model gets it, which must be cut to its budget.
#[track_caller]
fn cut_read(page: &Fixture) -> String {
    let text = page.lease.home.agent().text().start().text("BrowserRead", page.args(json!({})));
    assert!(text.len() < 12_000, "{} bytes", text.len());
    assert_contains(&text, "truncated: cursor=");
    text
}

fn any_row_of_a_long_table_is_one_query_away(browser: Browser) {
    let page = built_by(
        browser,
        "document.body.innerHTML = '<table>' + times(5000, (i) => `<tr><td>Order ${i}<td><button>View</button>
            <button>Edit</button> <button onclick=\"fetch('/delete?order=${i}')\">Delete</button>`)",
    );
    let first = cut_read(&page);
    assert_contains(&first, "Order 0 | [View](");
    assert_contains(&first, "tokens folded");
    let found = page.read(json!({"query": "Order 4217"}));
    let delete = &found["nodes"][3];
    assert_eq!((&delete["name"], &delete["context"]), (&json!("Delete"), &json!("Order 4217 View Edit Delete")));
    page.act(json!({"action": "click", "nodeId": delete["nodeId"], "read": "none"}));
    assert_eq!(page.site.wait_for_request("/delete").param("order").unwrap(), "4217");
}

fn deep_nesting_and_a_huge_text_are_read(browser: Browser) {
    // Without boxes of their own, as browsers cannot lay out 2,000 nested ones.
    let page = built_by(
        browser,
        "let inner = document.body;
         for (let i = 0; i < 2000; i++) (inner = inner.appendChild(document.createElement('div'))).style.display = 'contents';
         inner.append('At the bottom');
         document.body.appendChild(document.createElement('pre')).append(('word '.repeat(200) + '\\n').repeat(10_000) + 'needle');",
    );
    assert_contains(cut_read(&page), "At the bottom");
    assert_contains(page.read(json!({"query": "needle"}))["nodes"].to_string(), "needle");
}

#[test]
fn two_hundred_frames_are_all_read() {
    let page = built_by(
        Browser::Chromium,
        "document.body.innerHTML = times(200, (i) => `<iframe srcdoc='Frame ${i}'></iframe>`)",
    );
    page.read(json!({"waitFor": "Frame 199", "timeoutMs": 50_000}));
    eventually(|| (page.words().matches("Frame ").count() == 200).then_some(()));
}

#[test]
fn two_hundred_thousand_elements_are_read_and_far_more_are_refused() {
    let page = built_by(
        Browser::Chromium,
        "document.body.innerHTML = times(20_000, (i) => `<p>Line ${i}${'<i></i>'.repeat(9)}`)",
    );
    assert_contains(cut_read(&page), "Line 0\n");
    let operator = page.lease.live().tab_at(&page.site.url("/"));
    operator.eval("document.body.insertAdjacentHTML('beforeend', '<i></i>'.repeat(60_000))");
    let error = page.read_err(json!({}));
    assert_eq!(error["code"], "too_large");
    assert_contains(error["message"].as_str().unwrap(), "scope");
}

#[test]
fn a_very_long_page_at_double_scale_comes_as_legible_pictures_within_the_cap() {
    let (home, site) = (Home::new(), Site::start());
    home.allow("127.0.0.1", false);
    let options = LiveOptions { args: &["--force-device-scale-factor=2"], ..LiveOptions::default() };
    let _live = LiveBrowser::start_with(&home, Browser::Chromium, options);
    let url = site.page("/", "<div style='height: 20000px'></div><button>Last</button>");
    let tab = home.agent().start().open(Lane::Live, &url);
    let shots = tab.read_to_end(json!({"mode": "screenshot", "fullPage": true, "marks": true}));
    for shot in &shots {
        let [width, height, scale] = ["width", "height", "scale"].map(|key| shot["screenshot"][key].as_f64().unwrap());
        assert!(width.max(height) <= 1568.0 && width * height <= 1_150_000.0 && scale > 0.6, "{shot}");
    }
    assert_eq!(shots.last().unwrap()["elements"][0]["name"], "Last");
}
