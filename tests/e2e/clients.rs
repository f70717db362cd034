//! Whole flows, as programs outside the harness run them: the official SDK's client and the demo.

use tablane_tests::*;

in_both_browsers!(the_official_sdk_lists_reads_and_follows);

fn the_official_sdk_lists_reads_and_follows(browser: Browser) {
    let (lease, site) = (Lease::new(browser, Lane::Live), Site::start());
    let destination = site.page("/tides", "<h1>High water at noon</h1>");
    let start = site.page("/", r#"<a href="/tides">Tide table</a>"#);
    let tab = lease.live().open_tab(&start);

    let mut client = lease.home.command("node");
    client.arg(tests_dir().join("clients/official-sdk.mjs")).arg(binary()).args([&start, "Tide table"]);
    let output = client.output().unwrap();

    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let read: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(read["url"], destination);
    assert_contains(read["nodes"].to_string(), "High water at noon");
    tab.close();
}

#[test]
fn the_demo_reaches_the_second_page() {
    let output = Home::new().command(env!("CARGO_BIN_EXE_demo")).arg("--headless").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_contains(String::from_utf8_lossy(&output.stdout), "Bring a torch");
}
