//! Fixed walks through the yard's apps, as one call and step by step. Each gets a fresh app and a fresh browser.

use std::thread;
use std::time::Duration;

use tablane_tests::{Home, Site};

use crate::contenders::walks::{self, Step};
use crate::contenders::{Contender, Kind, floor};
use crate::corpus::Corpus;
use crate::measure::{Samples, attempt, calm_down, timed};
use crate::report::{self, ratio};
use crate::yard::{self, App};
use crate::{Options, words};

const FIRST_PORT: u16 = 8810;
/// With whether each step is a call of its own. Tablane and the floor follow the peer that they are compared with.
const WAYS: [(Kind, bool); 5] = [
    (Kind::PlaywrightFrugal, false),
    (Kind::Tablane, false),
    (Kind::AgentBrowserBatched, true),
    (Kind::Tablane, true),
    (Kind::Floor, true),
];

/// Milliseconds in all and for the first call, and tokens.
type Figures = [Samples; 3];

pub fn run(options: &Options, _: &Corpus) {
    let site = Site::start();
    let idle = site.page("/", "<title>Idle</title><main>Idle</main>");
    let columns = [
        ("One call, ms: Playwright / Tablane", 0..2, 0),
        ("Step by step, ms: agent-browser / Tablane / floor", 2..5, 0),
        ("The first page of those, ms", 2..5, 1),
        ("Step by step, tokens", 2..4, 2),
    ];
    report::head(["", "Steps"].into_iter().chain(columns.iter().map(|(title, ..)| *title)));
    let mut sums = columns.each_ref().map(|(_, ways, _)| vec![0.0; ways.len()]);
    for app in yard::apps(FIRST_PORT, &options.filter) {
        let steps = app.walk();
        if steps.is_empty() {
            continue;
        }
        let mut figures = WAYS.map(|_| Figures::default());
        for (index, (kind, stepwise)) in (0..options.rounds()).flat_map(|_| WAYS.into_iter().enumerate()) {
            if !(options.no_peers && kind.is_peer()) {
                let what = format!("{} on {}", kind.name(), app.name);
                let outcome = attempt(&what, || walk(options, &app, &steps, kind, stepwise, &idle));
                figures[index].iter_mut().enumerate().for_each(|(at, samples)| samples.add(outcome.map(|all| all[at])));
            }
        }
        let cells = columns.iter().zip(&mut sums).map(|((_, ways, at), sums)| {
            let compared = || figures[ways.clone()].iter().map(|all| &all[*at]);
            let medians: Option<Vec<f64>> = compared().map(Samples::median).collect();
            sums.iter_mut().zip(medians.unwrap_or_default()).for_each(|(sum, median)| *sum += median);
            compared().map(|samples| samples.show(Samples::median, 0)).collect::<Vec<_>>().join(" / ")
        });
        report::row([app.name.clone(), steps.len().to_string()].into_iter().chain(cells));
    }
    let ratios = sums.map(|sums| {
        let theirs = Some(sums[0]).filter(|sum| *sum > 0.0);
        sums[1..].iter().map(|&sum| ratio(Some(sum), theirs)).collect::<Vec<_>>().join(" / ")
    });
    report::row(["Ratio of the sums, where all finished".to_owned(), String::new()].into_iter().chain(ratios));
}

fn walk(options: &Options, app: &App, steps: &[Step], kind: Kind, stepwise: bool, idle: &str) -> [f64; 3] {
    let (_app, home) = (app.start(), Home::new());
    let mut floor = (kind == Kind::Floor).then(|| floor::starter(&home)());
    floor.iter_mut().for_each(|floor| drop(floor.open(idle, None)));
    let contender = floor.is_none().then(|| kind.start(&home, idle).expect("it did not start"));
    let server = contender.as_ref().and_then(|contender| contender.server());
    let transcript = || server.map_or_default(|server| server.take_transcript());
    let mut tab = words::capture(r"tabId=(\d+)", &transcript().concat()).and_then(|id| id.parse().ok());
    calm_down();
    let size = if stepwise { 1 } else { steps.len() };
    let call = |(index, some): (usize, &[Step])| {
        let next = steps.get((index + 1) * size);
        let ((), ms) = timed(|| match &mut floor {
            Some(floor) => floor.take(&some[0], next),
            None => walks::take(kind, server.unwrap(), some, next, &mut tab),
        });
        if options.verbose {
            eprintln!("{} on {}, call {}: {ms:.0} ms", kind.name(), app.name, index + 1);
        }
        ms
    };
    let times: Vec<f64> = steps.chunks(size).enumerate().map(call).collect();
    let calls = transcript();
    // The last request may still be on its way.
    let is_done = (0..20).inspect(|_| thread::sleep(Duration::from_millis(100))).any(|_| app.is_walked());
    assert!(is_done, "the server says that the walk was not done: {:?}", calls.last());
    [times.iter().sum(), times[0], calls.iter().map(|call| words::tokens(call)).sum::<usize>() as f64]
}
