//! Follow-and-read in the operator's browser, against loading the same page there and taking its `innerText`.

use tablane_tests::{Lane, Lease, OperatorTab, Site, assert_contains, json};

use crate::corpus::Corpus;
use crate::measure::{Samples, attempt, timed};
use crate::report::{self, cells, ratio};
use crate::{Options, words};

/// Takes the text, and gives the time since the navigation began by the page's own clock, less the wait for this call.
const BARE_READ: &str = "(start => [
    document.body.innerText.toWellFormed(),
    performance.now() - start + performance.getEntriesByType('navigation')[0].domContentLoadedEventStart,
])(performance.now())";

pub fn run(options: &Options, corpus: &Corpus) {
    let site = Site::start();
    let urls: Vec<String> = corpus.pages.iter().map(|page| page.serve(&site)).collect();
    let links = corpus.pages.iter().map(|page| format!(r#"<li><a href="/{0}">{0}</a>"#, page.name));
    let start = site.page("/", &format!("<title>Links</title><ul>{}</ul>", links.collect::<String>()));
    report::head([
        "",
        "Reached within budget",
        "Most tokens",
        "Median, ms",
        "Worst, ms",
        "Bare, median",
        "Bare, worst",
        "Ratio (target ≤ 1.5×)",
        "Bare by the page's clock",
        "Ratio to that",
    ]);
    for browser in options.browsers() {
        let lease = Lease::new(browser, Lane::Live);
        let operator = lease.live().open_tab(&start);
        let (tab, model) = (lease.agent.find_tab(&start), lease.home.agent().text().start());
        let [mut ours, mut tokens, mut bare, mut in_page] = <[Samples; 4]>::default();
        for (turn, (page, url)) in (0..options.rounds()).flat_map(|_| corpus.pages.iter().zip(&urls)).enumerate() {
            let mut follow = || {
                let outcome = attempt(&format!("{browser:?} following to {}", page.name), || {
                    operator.goto(&start);
                    let link = tab.node("link", &page.name);
                    let mut arguments = tab.args(json!({"nodeId": link, "expectedUrl": start, "mode": "scene"}));
                    arguments.as_object_mut().unwrap().remove("lane");
                    let (read, ms) = timed(|| model.text("keeper_compose_browser-live-follow-read", arguments));
                    assert_contains(&read, url);
                    (words::tokens(&read) as f64, ms)
                });
                if options.verbose {
                    eprintln!("{browser:?} {}: (tokens, ms) {outcome:.0?}", page.name);
                }
                tokens.add(outcome.map(|(tokens, _)| tokens));
                ours.add(outcome.map(|(_, ms)| ms));
            };
            let mut load = || {
                let (outside, inside) = attempt("the bare load", || load_bare(&operator, &start, url)).unzip();
                bare.add(outside);
                in_page.add(inside);
            };
            // Whichever comes second finds fonts and the like warm.
            let mut both: [&mut dyn FnMut(); 2] = [&mut follow, &mut load];
            both.rotate_left(turn % 2);
            both.into_iter().for_each(|step| step());
        }
        cells!(
            format!("{browser:?}"),
            tokens.count(|tokens| tokens <= 2200.0),
            tokens.show(Samples::max, 0),
            ours.show(Samples::median, 0),
            ours.show(Samples::max, 0),
            bare.show(Samples::median, 0),
            bare.show(Samples::max, 0),
            ratio(ours.median(), bare.median()),
            in_page.show(Samples::median, 0),
            ratio(ours.median(), in_page.median()),
        );
        operator.close();
    }
}

/// The milliseconds at the driver, and in the page.
fn load_bare(operator: &OperatorTab, start: &str, url: &str) -> (f64, f64) {
    operator.goto(start);
    operator.text();
    let (read, ms) = timed(|| {
        operator.goto(url);
        operator.eval(BARE_READ)
    });
    (ms, read[1].as_f64().unwrap())
}
