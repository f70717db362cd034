//! The demo: a scratch browser with Tablane installed, and an agent that runs a script, lists, reads and follows a link.

use std::env;
use std::io::{self, IsTerminal};

use clap::Parser;
use tablane_tests::*;
use url::Url;

/// Shows an agent's calls and Tablane's replies, in a browser on a scratch profile.
#[derive(Parser)]
#[command(bin_name = "cargo xtask demo")]
struct Options {
    /// A page to start on, in place of the sample site
    url: Option<Url>,
    /// Use Firefox in place of Chromium
    #[arg(long)]
    firefox: bool,
    /// Show no window, even where there is a display
    #[arg(long)]
    headless: bool,
}

fn main() {
    let options = Options::parse();
    let has_display =
        cfg!(target_os = "macos") || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env::var(name).is_ok());
    let window = if has_display && !options.headless { Window::Desktop } else { Window::Headless };
    let browser = if options.firefox { Browser::Firefox } else { Browser::Chromium };

    let site = Site::start();
    site.folder("/", tests_dir().join("demo/site"));
    let online = options.url.is_some();
    let start = options.url.unwrap_or_else(|| site.url("/index.html").parse().unwrap());

    println!("Starting {} on a scratch profile, with Tablane installed.", browser.name());
    let home = Home::new();
    let live = LiveBrowser::start_with(&home, browser, LiveOptions { window, online, ..LiveOptions::default() });
    let operator = live.open_tab(start.as_str());
    // After redirects.
    let url: Url = operator.eval("location.href").as_str().unwrap().parse().unwrap();
    let origin = url.origin().ascii_serialization();
    println!("The operator opens {url} and lets agents read the site:\n\n$ tablane allow {origin}");
    home.allow(&origin, false);

    tour(&home, &url, browser, online);

    if window == Window::Desktop && io::stdin().is_terminal() {
        println!("\nPress Enter to close the browser.");
        io::stdin().lines().next();
    }
}

fn tour(home: &Home, url: &Url, browser: Browser, online: bool) {
    let agent = home.agent().text().args(&["--name", "demo"]);
    let agent =
        if online { agent.env("TABLANE_BROWSER", browser.executable()) } else { agent.browser(browser) }.start();
    let show = |tool: &str, arguments: Value| {
        let (bold, plain) = if io::stdout().is_terminal() { ("\x1b[1m", "\x1b[0m") } else { ("", "") };
        println!("\n{bold}→ {tool} {arguments}{plain}");
        println!("{}", agent.text(tool, arguments));
    };
    // A model takes the ids from the text. This program takes them from a second server's JSON.
    let tab = home.agent().start().find_tab(url.as_str());

    if let Some(link) = link_to_follow(&tab.read(json!({"urls": true})), url) {
        let name = link["name"].as_str().unwrap_or_default().replace('\\', "\\\\").replace('\'', "\\'");
        show("BrowserRun", json!({"script": format!("goto {url}\nclick link:'{name}' nth 1\ntext")}));
    }
    show("BrowserTabs", json!({"lane": "live"}));
    show("BrowserRead", json!({"tabId": tab.id}));

    let scene = tab.read(json!({"urls": true}));
    let Some(link) = link_to_follow(&scene, url) else {
        return println!("\nThis read has no link to another page of the same site, so the demo ends here.");
    };
    let mut follow = tab.args(json!({"nodeId": link["nodeId"], "expectedUrl": scene["url"], "mode": "scene"}));
    follow.as_object_mut().unwrap().remove("lane");
    show("keeper_compose_browser-live-follow-read", follow);
}

/// Of the links to another page of the site, the one with the longest name: likely an article, and no menu entry.
fn link_to_follow<'a>(scene: &'a Value, url: &Url) -> Option<&'a Value> {
    let links = scene["nodes"].as_array()?.iter().filter(|node| {
        let target = node["href"].as_str().and_then(|href| url.join(href).ok());
        target.is_some_and(|target| target.origin() == url.origin() && target.path() != url.path())
    });
    links.max_by_key(|link| link["name"].as_str().map(str::len))
}
