//! The least that any tool must do: load a page over raw CDP and take its `innerText`.

use std::process::Stdio;

use tablane_tests::{Browser, Cdp, Home, Process, Value, json};

use super::{Contender, Control, Entry, Need, Server, Starter};

struct Floor {
    cdp: Cdp,
    session: String,
    frame: Value,
    _browser: Process,
}

pub fn prepare(home: &Home) -> Starter {
    let mut command = home.command(home.launcher(Browser::Chromium));
    command.arg(format!("--user-data-dir={}", home.user_dir().join("profile").display()));
    command.args(["--headless", "--no-startup-window"]).stdout(Stdio::null()).stderr(Stdio::null());
    Box::new(move || {
        let mut cdp = Cdp::attach_to(&mut command);
        let browser = Process::spawn(&mut command);
        let tab = cdp.send(
            "Target.createTarget",
            json!({"url": "about:blank", "newWindow": true, "width": 1280, "height": 800}),
        );
        Box::new(Floor {
            session: cdp.attach_page(&tab["targetId"]),
            frame: tab["targetId"].clone(),
            cdp,
            _browser: browser,
        })
    })
}

/// It sees no controls. All that it can click is a page's first link, by script.
impl Contender for Floor {
    fn server(&self) -> Option<&Server> {
        None
    }

    fn open(&mut self, url: &str, _: Option<Need>) -> String {
        self.cdp.navigate(&self.session, url);
        self.read_again()
    }

    fn read_again(&mut self) -> String {
        self.cdp.eval(&self.session, "document.body.innerText.toWellFormed()").as_str().unwrap().to_owned()
    }

    fn reference(&self, _: &str, _: Control) -> Option<String> {
        Some("document.links[0]".to_owned())
    }

    fn click(&mut self, link: &str, _: bool, _: Option<Need>) -> String {
        self.cdp.eval(&self.session, &format!("{link}.click()"));
        self.cdp.event("Page.lifecycleEvent", |event| {
            event["name"] == "DOMContentLoaded" && event["frameId"] == self.frame
        });
        self.read_again()
    }

    fn submit(&mut self, _: &[Entry], _: &str, _: Need) -> String {
        unreachable!("there is no reference to fill")
    }
}
