//! The console and network reads.

use tablane_tests::*;

in_both_browsers!(a_broken_app_can_be_debugged_from_its_first_byte, the_buffers_are_bounded_and_paged);

fn a_broken_app_can_be_debugged_from_its_first_byte(browser: Browser) {
    for lane in Lane::BOTH {
        let site = Site::start();
        site.respond("/api/orders", Response::new("text/plain", "no").status(500));
        site.page(
            "/",
            "<script>console.warn('starting', {port: 3}); missing()</script><img src=/gone.png alt=x>
             <input type=password value=hunter22 id=pw><script>console.log('state', pw.value, 'Bearer abc.DEF.123')
             fetch('/api/orders?page=2&access_token=s3cret').then(() => { document.body.append('Failed'); throw Error('no orders') })</script>",
        );
        let page = Fixture::on(browser, lane, site, "/");
        page.read(json!({"waitFor": "Failed"}));
        let console = eventually(|| {
            Some(page.read(json!({"mode": "console"})).to_string()).filter(|log| log.contains("no orders"))
        });
        for part in
            [r#"{"level":"warn","text":"starting {\"port\":3}"}"#, "missing is not defined", "state *** Bearer ***"]
        {
            assert_contains(&console, part);
        }
        let status_of = |path: &str| {
            let failed = page.read(json!({"mode": "network", "query": "failed"}))["requests"].as_array()?.clone();
            assert!(failed.iter().all(|request| request["status"] != 200));
            failed.iter().find(|request| request["url"] == page.site.url(path)).map(|request| request["status"].clone())
        };
        assert_eq!(eventually(|| status_of("/gone.png")), 404);
        assert_eq!(eventually(|| status_of("/api/orders?page=2&access_token=***")), 500);
        assert_eq!(page.read(json!({"mode": "network"}))["requests"][0]["url"], page.site.url("/"));
    }
}

fn the_buffers_are_bounded_and_paged(browser: Browser) {
    let page = Fixture::automation(browser, "<script>for (let n = 0; n < 2000; n++) console.log('line', n)</script>");
    let (mut lines, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let read = page.read(json!({"mode": "console", "cursor": cursor}));
        lines.extend(
            read["messages"].as_array().unwrap().iter().map(|message| message["text"].as_str().unwrap().to_owned()),
        );
        cursor = read["cursor"].clone();
        if cursor.is_null() {
            break;
        }
    }
    assert_eq!(lines, (1500..2000).map(|n| format!("line {n}")).collect::<Vec<_>>());
}
