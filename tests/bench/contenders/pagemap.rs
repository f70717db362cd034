//! PageMap, and Tablane's toolset with the same tools.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use tablane_tests::{Browser, Home, json};

use super::{Contender, Control, Entry, Need, Server, Starter};
use crate::{install, words};

struct PageMap(Server);

/// Prints where Playwright looks for its own headless browser. Only its error message tells.
const FIND_BROWSER: &str = "
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    try: playwright.chromium.launch()
    except Exception as error: print(error, 'exist at', playwright.chromium.executable_path)";

pub fn prepare(home: &Home) -> Starter {
    let programs = install::python(install::PAGEMAP, &[]).join("bin");
    let browsers = ("PLAYWRIGHT_BROWSERS_PATH", home.user_dir().join("browsers"));
    let places =
        install::output(Command::new(programs.join("python")).args(["-c", FIND_BROWSER]).envs([browsers.clone()]));
    for place in places.split("exist at ").skip(1).filter_map(|rest| rest.lines().next()).map(Path::new) {
        fs::create_dir_all(place.parent().unwrap()).unwrap();
        symlink(home.launcher(Browser::Chromium), place).unwrap();
    }
    let mut command = home.command(programs.join("retio-pagemap"));
    command.arg("--allow-local").env("PAGEMAP_TELEMETRY", "0");
    command.envs([browsers, ("TIKTOKEN_CACHE_DIR", install::tiktoken_cache())]);
    Server::starter(home, command, PageMap)
}

pub fn prepare_ours(home: &Home) -> Starter {
    Server::starter(home, home.tablane(&["mcp", "--tools", "pagemap"]), PageMap)
}

impl PageMap {
    fn map(&self, arguments: tablane_tests::Value) -> String {
        let map = self.0.call("get_page_map", arguments);
        // Its errors are plain replies.
        assert!(!map.starts_with("Error"), "{map}");
        map
    }
}

impl Contender for PageMap {
    fn server(&self) -> Option<&Server> {
        Some(&self.0)
    }

    fn open(&mut self, url: &str, _: Option<Need>) -> String {
        self.map(json!({"url": url}))
    }

    fn read_again(&mut self) -> String {
        self.map(json!({}))
    }

    fn reference(&self, read: &str, Control { role, name }: Control) -> Option<String> {
        words::capture(&format!(r"\[(\d+)\] {role}: {}", regex::escape(name)), read)
    }

    fn click(&mut self, reference: &str, _: bool, _: Option<Need>) -> String {
        self.0.call("execute_action", json!({"ref": reference.parse::<u32>().unwrap(), "action": "click"}));
        self.read_again()
    }

    fn submit(&mut self, entries: &[Entry], button: &str, _: Need) -> String {
        let field = |reference: &str, action, value| json!({"ref": reference.parse::<u32>().unwrap(), "action": action, "value": value});
        let fields = entries.iter().map(|entry| match entry.control.role {
            "checkbox" => field(&entry.reference, "click", None),
            "combobox" => field(&entry.reference, "select", Some(entry.value)),
            _ => field(&entry.reference, "type", Some(entry.value)),
        });
        self.0.call("fill_form", json!({"fields": fields.chain([field(button, "click", None)]).collect::<Vec<_>>()}));
        self.read_again()
    }
}
