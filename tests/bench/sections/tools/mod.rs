//! The time of every tool and mode, in each place that it can be called from, on four pages with the same form.

mod cases;

use tablane_tests::{Agent, Browser, Lane, Lease, Site, Tab, Value, json};

use crate::corpus::{Corpus, Page};
use crate::measure::{Samples, attempt, timed};
use crate::{Options, report};

const SAMPLES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Interface {
    Mcp,
    Cli,
}

#[derive(Clone, Copy)]
struct Place {
    browser: Browser,
    lane: Lane,
    interface: Interface,
}

/// A tab on one of the pages, and a server with the other toolsets.
struct Stage {
    place: Place,
    url: String,
    tab: Tab,
    toolsets: Agent,
    lease: Lease,
}

pub fn run(options: &Options, corpus: &Corpus) {
    let site = Site::start();
    let pages = pages(&site, corpus);
    let cases = options.choose(cases::all(), |case| &case.title);
    let in_browser = |browser| {
        [(Lane::Automation, Interface::Mcp), (Lane::Live, Interface::Mcp), (Lane::Live, Interface::Cli)]
            .map(|(lane, interface)| Place { browser, lane, interface })
    };
    let places: Vec<Place> = options.browsers().flat_map(in_browser).collect();
    let mut rows: Vec<Vec<String>> = cases.iter().map(|case| vec![case.title.clone()]).collect();
    for &place in &places {
        let mut cells = vec![Vec::new(); cases.len()];
        for url in &pages {
            let stage = Stage::set(place, url);
            for (case, cell) in cases.iter().zip(&mut cells).filter(|(case, _)| (case.runs_in)(place)) {
                let what = format!("{}, {}, {url}", case.title, place.title());
                let sample = |number| attempt(&what, || (case.time)(&stage, number));
                cell.push((0..SAMPLES * options.rounds()).map(sample).collect::<Samples>().show(Samples::median, 0));
            }
        }
        rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell.join(" / ")));
    }
    println!("\nMedians in ms on a small saved page / a large one / a React table / a Vue board with editors.");
    report::head([String::new()].into_iter().chain(places.iter().map(Place::title)));
    rows.into_iter().for_each(report::row);
}

/// The saved pages are a tenth of the way from either end of the labelled ones, by their number of tags.
fn pages(site: &Site, corpus: &Corpus) -> [String; 4] {
    site.app("/form", "", include_str!("form.jsx"));
    let form = r#"<script src="/form.js"></script>"#;
    let mut saved: Vec<&Page> = corpus.labelled.iter().collect();
    saved.sort_by_cached_key(|page| page.html.matches('<').count());
    let [small, large] = [saved.len() / 10, saved.len() * 9 / 10]
        .map(|at| Page { html: saved[at].html.clone() + form, ..saved[at].clone() }.serve(site));
    let app = |path, script| site.app(path, &format!("<title>App</title><main id=app></main>{form}"), script);
    [small, large, app("/table", include_str!("table.jsx")), app("/board", include_str!("board.js"))]
}

impl Place {
    fn title(&self) -> String {
        format!("{:?}, {}", self.browser, if self.interface == Interface::Cli { "CLI" } else { self.lane.name() })
    }

    fn call(self, lease: &Lease, tool: &str, arguments: Value) -> (Value, f64) {
        timed(|| match self.interface {
            Interface::Mcp => lease.agent.ok(tool, arguments),
            Interface::Cli => serde_json::from_str(&lease.home.ok(&["call", tool, &arguments.to_string()])).unwrap(),
        })
    }

    fn open(self, lease: &Lease, url: &str, isolated: bool) -> (Tab, f64) {
        let arguments = json!({"lane": self.lane.name(), "url": url, "isolated": isolated, "read": "scene"});
        let (opened, ms) = self.call(lease, "BrowserGoto", arguments);
        (Tab::new(&lease.agent, &opened), ms)
    }
}

impl Stage {
    fn set(place: Place, url: &str) -> Self {
        let lease = Lease::new(place.browser, place.lane);
        let toolsets = lease.home.agent().browser(place.browser).text();
        let toolsets = toolsets.args(&["--tools", "navigation,pagemap", "--lanes", place.lane.name()]).start();
        Self { place, url: url.to_owned(), tab: place.open(&lease, url, false).0, toolsets, lease }
    }

    /// Times a core tool on the tab.
    fn call(&self, tool: &str, arguments: Value) -> (Value, f64) {
        self.place.call(&self.lease, tool, self.tab.args(arguments))
    }

    fn close(&self, tab: &Tab) -> f64 {
        self.place.call(&self.lease, "BrowserInteract", tab.args(json!({"action": "close_tab"}))).1
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.toolsets.close();
        attempt("closing the tab", || self.close(&self.tab));
    }
}
