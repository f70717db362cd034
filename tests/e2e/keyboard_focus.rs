//! A person types with real keys, under a window manager, while an agent works in another tab.

use std::sync::atomic::{AtomicBool, Ordering};

use tablane_tests::*;

in_both_browsers!(the_operator_loses_no_keystroke);

const WORK: &str = r#"<a href=/report.csv>Report</a> <a href=/plain download=notes.txt>Notes</a>
<button onclick="const link = document.createElement('a'); link.href = window.URL.createObjectURL(new Blob(['a,b'])); link.download = 'e.csv';
  link.click(); window.URL.revokeObjectURL(link.href)">Export</button>
<button onclick="const popup = window.open('/sign-in', 'auth', 'width=400,height=400'); popup.focus();
  onmessage = (event) => event.source === popup && (document.title = event.data)">Connect</button>"#;

fn the_operator_loses_no_keystroke(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    home.allow("127.0.0.1", true);
    let letter =
        site.page("/letter", "<title>Letter</title><textarea autofocus style='width:100vw;height:100vh'></textarea>");
    site.respond("/report.csv", Response::new("text/csv", "a,b").header("content-disposition", "attachment"));
    site.respond("/plain", Response::new("text/plain", "notes"));
    site.page("/sign-in", "<button onclick='opener.postMessage(`signed in`, `*`); window.close()'>Agree</button>");
    // Firefox shows its panel for a profile's very first download, whoever makes it.
    let prefs = Some(json!({"browser.download.panel.shown": true}));
    let live = LiveBrowser::start_with(
        &home,
        browser,
        LiveOptions { window: Window::Managed, prefs, ..LiveOptions::default() },
    );
    let (operator, agent) = (live.open_tab(&letter), home.agent().start());
    let typed = || operator.eval("document.querySelector('textarea').value.length").as_u64().unwrap();
    eventually(|| {
        live.xdotool(&["mousemove", "600", "500", "click", "1", "key", "x"]);
        (typed() > 0).then_some(operator.eval("document.querySelector('textarea').value = ''"))
    });

    let (tab, is_working) = (agent.open(Lane::Live, &site.page("/", WORK)), AtomicBool::new(true));
    let sent = std::thread::scope(|scope| {
        let typist = scope.spawn(|| {
            let bursts = std::iter::from_fn(|| {
                is_working.load(Ordering::Relaxed).then(|| live.xdotool(&["type", "--delay", "30", "abcde"]))
            });
            5 * bursts.take(200).count() as u64
        });
        for name in ["Report", "Notes", "Export"] {
            let download = tab.run(&format!("click '{name}'"))["download"].take();
            assert!(
                download["complete"] == true && std::fs::read(download["path"].as_str().unwrap()).unwrap().len() > 2,
                "{download}"
            );
        }
        if browser == Browser::Chromium {
            tab.run("click 'Connect'\nclick 'Agree'");
            eventually(|| (tab.title() == "signed in").then_some(()));
        }
        is_working.store(false, Ordering::Relaxed);
        typist.join().unwrap()
    });
    live.xdotool(&["type", "."]);
    eventually(|| (operator.eval("document.querySelector('textarea').value.endsWith('.')") == true).then_some(()));
    assert_eq!(typed(), sent + 1);
}
