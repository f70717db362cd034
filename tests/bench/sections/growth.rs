//! How time and memory grow with the page, and whether agents on different tabs wait for each other.

use std::thread;
use std::time::Duration;

use tablane_tests::{Home, Lane, Lease, Response, Site, Tab, assert_contains, json};

use crate::corpus::Corpus;
use crate::measure::{Samples, attempt, timed};
use crate::report::{self, cells, number, ratio};
use crate::{Options, generated, processes};

const AGENTS: usize = 8;
/// The server takes this long over each page, so that waiting shows apart from sharing the processor.
const SERVER_DELAY: Duration = Duration::from_millis(500);

pub fn run(options: &Options, _: &Corpus) {
    let site = Site::start();
    report::head([
        "",
        "Elements",
        "Navigate and read, ms",
        "Read again, ms",
        "Query for the last row, ms",
        "Server and bridge, MiB",
        "Extension's process, MiB",
    ]);
    for browser in options.browsers() {
        let home = Home::new();
        let tab = home.agent().browser(browser).start().open(Lane::Automation, &site.page("/", "Start"));
        for elements in [2_000, 20_000, 200_000].into_iter().take(options.pages.map_or(3, usize::from)) {
            let (url, last_row) = (generated::large(elements).serve(&site), generated::order_name(elements / 10 - 1));
            let mut figures = <[Samples; 3]>::default();
            for _ in 0..options.rounds() {
                let steps: [&dyn Fn(); 3] = [
                    &|| {
                        assert_contains(
                            tab.ok("BrowserGoto", json!({"url": url, "read": "scene"})).to_string(),
                            "K10000",
                        )
                    },
                    &|| assert_contains(tab.read(json!({})).to_string(), "K10000"),
                    &|| assert_contains(tab.read(json!({"query": last_row}))["nodes"].to_string(), &last_row),
                ];
                for (samples, step) in figures.iter_mut().zip(steps) {
                    samples.add(attempt(&format!("{browser:?}, {elements} elements"), || timed(step).1));
                }
                tab.goto(&site.url("/"));
            }
            let [navigate, again, query] = figures.map(|samples| samples.show(Samples::median, 0));
            let peaks = [processes::server_peak(&home), processes::extension_peak(&home)];
            let [server, extension] = peaks.map(|peak| peak.map_or_default(|mib| number(mib, 0)));
            cells!(format!("{browser:?}"), number(elements as f64, 0), navigate, again, query, server, extension);
        }
    }
    many_agents(options);
}

fn many_agents(options: &Options) {
    println!("\nEach agent navigates its own live tab and reads it. The server takes {SERVER_DELAY:?} over a page.");
    report::head(["", "One agent, ms", &format!("{AGENTS} agents at once, ms"), "Ratio (8× would be a queue)"]);
    for browser in options.browsers() {
        let lease = Lease::new(browser, Lane::Live);
        // A browser opens only six connections to one server.
        let sites: Vec<Site> = (0..AGENTS).map(|_| Site::start()).collect();
        let open = |site: &Site| {
            let page = Response::html(&generated::in_site("Slow", &generated::article(3))).delay(SERVER_DELAY);
            (lease.home.agent().start().open(Lane::Live, &site.page("/", "Start")), site.respond("/slow", page))
        };
        let tabs: Vec<(Tab, String)> = sites.iter().map(open).collect();
        let visit_together = |tabs: &[(Tab, String)]| {
            let visit = |(tab, url): &(Tab, String)| {
                assert_eq!(tab.ok("BrowserGoto", json!({"url": url, "read": "scene"}))["title"], "Slow")
            };
            timed(|| thread::scope(|scope| tabs.iter().for_each(|tab| drop(scope.spawn(move || visit(tab)))))).1
        };
        let [one, all] = [&tabs[..1], &tabs]
            .map(|tabs| (0..3 * options.rounds()).map(|_| visit_together(tabs)).collect::<Samples>());
        cells!(
            format!("{browser:?}"),
            one.show(Samples::median, 0),
            all.show(Samples::median, 0),
            ratio(all.median(), one.median())
        );
        tabs.iter().for_each(|(tab, _)| drop(tab.act(json!({"action": "close_tab"}))));
    }
}
