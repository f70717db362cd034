//! Eight agents on two browsers, while bridges and agents are killed at random.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use tablane_tests::{Agent, Browser, Home, LiveBrowser, Site, Tab, Value, eventually, json, kill, processes_naming};

use crate::corpus::Corpus;
use crate::report::{self, cells, number};
use crate::{Options, processes};

const AGENTS: usize = 8;
const CALLS: usize = 10_000;
const CALLS_BETWEEN_KILLS: usize = 250;
const MEMORY_SAMPLES: usize = 5;

#[derive(Default)]
struct Counts {
    calls: AtomicUsize,
    errors: AtomicUsize,
    crossed: AtomicUsize,
    repeated: AtomicUsize,
    lost: AtomicUsize,
}

pub fn run(options: &Options, _: &Corpus) {
    let (home, site, counts) = (Home::new(), Site::start(), Counts::default());
    home.allow("127.0.0.1", true);
    let _browsers = Browser::BOTH.map(|browser| LiveBrowser::start(&home, browser, &[]));
    let (total, mut random, mut kills) = (CALLS * options.rounds(), fastrand::Rng::with_seed(1), 0);
    report::head(["Calls", "Kills", "Servers and bridges, MiB", "Chromium's extension process, MiB", "Firefox's, MiB"]);
    let hangs = thread::scope(|scope| {
        let (home, site, counts) = (&home, &site, &counts);
        let workers: Vec<_> =
            (0..AGENTS).map(|number| scope.spawn(move || work(number, home, site, counts, total))).collect();
        let mut sampled = 0;
        while !workers.iter().all(|worker| worker.is_finished()) {
            thread::sleep(Duration::from_millis(50));
            let calls = counts.calls.load(Relaxed);
            if calls * MEMORY_SAMPLES / total > sampled {
                sampled += 1;
                let [host, chromium, firefox] =
                    processes::resident(home).map(|size| number(size.unwrap_or_default(), 0));
                cells!(calls, kills, host, chromium, firefox);
            } else if calls / CALLS_BETWEEN_KILLS > kills {
                kills += 1;
                let is_bridge =
                    |line: &str| line.contains("tablane chrome-extension:") || line.contains("tablane.json");
                let bridges = processes_naming(&home.path()).into_iter().filter(|(_, line)| is_bridge(line));
                random.choice(bridges.collect::<Vec<_>>()).into_iter().for_each(|(pid, _)| kill(pid));
            }
        }
        // A call without an answer ends its worker at the harness's deadline.
        workers.into_iter().filter_map(|worker| worker.join().err()).count()
    });
    let [errors, crossed, repeated, lost] =
        [&counts.errors, &counts.crossed, &counts.repeated, &counts.lost].map(|count| count.load(Relaxed));
    report::head(["Errors", "Hangs", "Crossed replies", "Repeated actions", "Successes that did not happen"]);
    cells!(errors, hangs, crossed, repeated, lost);
    assert_eq!([hangs, crossed, repeated, lost], [0; 4]);
}

fn work(number: usize, home: &Home, site: &Site, counts: &Counts, total: usize) {
    let name = format!("worker{number}");
    let url = site.page(
        &format!("/{name}"),
        &format!("<title>0</title><p>{name}</p><button onclick='document.title++'>Count</button>"),
    );
    let start = || home.agent().args(&["--name", &name]).start();
    let (mut agent, mut random) = (start(), fastrand::Rng::with_seed(number as u64));
    let browser = ["Chrom", "Firefox"][number % 2];
    let clients = agent.ok("BrowserTabs", json!({}))["clients"].as_array().unwrap().clone();
    let client = clients.iter().find(|client| client["browser"].as_str().unwrap().contains(browser)).unwrap();
    let mut tab = Tab::new(&agent, &agent.ok("BrowserGoto", json!({"clientId": client["clientId"], "url": url})));
    // The clicks that the page must have had, and those that it may have had.
    let (mut least, mut most) = (0, 0);
    while counts.calls.fetch_add(1, Relaxed) < total {
        let read = tab.call("BrowserRead", json!({}));
        if read.is_error {
            counts.errors.fetch_add(1, Relaxed);
            tab = find(&agent, &url);
            continue;
        }
        let read = read.json();
        let clicks: usize = read["title"].as_str().unwrap().parse().unwrap();
        counts.crossed.fetch_add(usize::from(read["url"] != url || read["nodes"][0]["name"] != name), Relaxed);
        counts.repeated.fetch_add(clicks.saturating_sub(most), Relaxed);
        counts.lost.fetch_add(usize::from(clicks < least), Relaxed);
        // A click whose effect is unknown may still be on its way.
        (least, most) = (clicks, most.max(clicks));

        counts.calls.fetch_add(1, Relaxed);
        let click = json!({"action": "click", "documentId": read["documentId"], "nodeId": read["nodes"][1]["nodeId"]});
        let clicking = tab.start_call("BrowserInteract", click);
        let effect = if random.usize(..200) == 0 {
            agent.kill();
            agent = start();
            tab = find(&agent, &url);
            json!("unknown")
        } else {
            let reply = clicking.wait().json();
            counts.crossed.fetch_add(usize::from(reply.get("url").is_some_and(|own| *own != url)), Relaxed);
            reply.get("error").map_or(json!("done"), |error| error["effect"].clone())
        };
        least += usize::from(effect == "done");
        most += usize::from(effect != "none");
    }
}

/// The browser has a new `clientId` after its bridge is killed.
fn find(agent: &Agent, url: &str) -> Tab {
    let listed = || {
        agent.call("BrowserTabs", json!({})).json()["tabs"].as_array()?.iter().find(|tab| tab["url"] == url).cloned()
    };
    let entry: Value = eventually(listed);
    Tab::new(agent, &entry)
}
