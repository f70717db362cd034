//! What the other tests take for granted: the browsers stay on loopback, and the operator's input is real.

use tablane_tests::*;

in_both_browsers!(only_test_hosts_are_reachable, the_operator_clicks_and_types);

fn only_test_hosts_are_reachable(browser: Browser) {
    let (lease, site) = (Lease::new(browser, Lane::Live), Site::start());
    let tab = lease.live().open_tab(&site.page("/", "Start"));
    let reaches = |host| {
        let url = site.url_on(host, "/");
        tab.eval(&format!("fetch('{url}', {{ mode: 'no-cors' }}).then(() => true, () => false)")) == true
    };
    assert!(reaches("any.other.test"));
    assert!(!reaches("outside.example"));
    assert!(!reaches(UNKNOWN_HOST));
    tab.close();
}

fn the_operator_clicks_and_types(browser: Browser) {
    let (lease, site) = (Lease::new(browser, Lane::Live), Site::start());
    let url = site.page("/", r#"<input oninput="document.title = event.isTrusted + ' ' + value">"#);
    lease.live().open_tab(&url);
    let tab = lease.live().tab_at(&url);
    tab.click("input");
    tab.type_text("hi");
    assert_eq!(tab.eval("document.title"), "true hi");
    tab.close();
}
