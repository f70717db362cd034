//! Tablane beside its peers. All run at once and take turns on each page, so that noise hits them alike.

use std::collections::HashSet;
use std::thread;
use std::time::Duration;

use tablane_tests::{Home, Response, Site, json};

use crate::contenders::{Contender, Control, Kind, tablane};
use crate::corpus::{Corpus, Page};
use crate::measure::{Samples, attempt, calm_down, spread, timed};
use crate::report::{self, ratio};
use crate::{Options, generated, processes, words};

const KINDS: [Kind; 8] = [
    Kind::Playwright,
    Kind::Devtools,
    Kind::AgentBrowser,
    Kind::PageMap,
    Kind::Floor,
    Kind::Tablane,
    Kind::TablaneWhole,
    Kind::TablanePageMap,
];
/// The slower measures use samples of these sizes.
const READ_AGAIN_EVERY: usize = 2;
const CLICKED_PAGES: usize = 22;
const RECALL_PAGES: usize = 12;
const STARTS: usize = 3;
const LARGE_READS: usize = 3;
/// A read is complete with this share of the distinct words in `innerText`, which also has words that nobody sees.
const COMPLETE: f64 = 0.8;
/// Between a read and the next of the same page. What the first left to do still counts against the second.
const PAUSE: Duration = Duration::from_millis(60);

#[derive(Default)]
struct Figures {
    navigate: Samples,
    again: Samples,
    click: Samples,
    start: Samples,
    large: Samples,
    changed: Samples,
    tokens: Samples,
    /// The tokens of each page's read, if it was complete.
    complete_tokens: Vec<Option<f64>>,
    /// Of the pages that every uncut read was complete on.
    whole_tokens: Samples,
    recall: Samples,
    schemas: Samples,
    memory: Samples,
    memory_after_large: Samples,
    /// For every timed read, 1 if it was complete.
    complete: Samples,
}

struct Runner {
    kind: Kind,
    contender: Box<dyn Contender>,
    figures: Figures,
    home: Home,
}

/// A served page, and the distinct words of its `innerText`.
struct Subject<'a> {
    page: &'a Page,
    url: String,
    words: Vec<String>,
}

pub fn run(options: &Options, corpus: &Corpus) {
    let site = Site::start();
    let first_url = generated::page("first", &generated::article(1)).serve(&site);
    let kinds = KINDS.into_iter().filter(|kind| !(options.no_peers && kind.is_peer()));
    let mut runners: Vec<Runner> = kinds.filter_map(|kind| Runner::start(kind, &first_url)).collect();
    let large = generated::large(50_000);
    let subjects = subjects(&site, corpus.pages.iter().chain([&large]));
    let (large, subjects) = subjects.split_last().unwrap();
    let (mut order, mut random) = (Vec::from_iter(0..runners.len()), fastrand::Rng::with_seed(1));
    let mut take_turns = |what: &str, work: &dyn Fn(&mut Runner)| {
        eprintln!("{what}");
        random.shuffle(&mut order);
        for &index in &order {
            calm_down();
            work(&mut runners[index]);
        }
    };

    for _ in 0..options.rounds() {
        for (index, subject) in subjects.iter().enumerate() {
            let again = index % READ_AGAIN_EVERY == 0;
            take_turns(&format!("Reading {}", subject.page.name), &|runner| {
                runner.read(subject, again, options.verbose)
            });
        }
        for subject in spread(subjects.iter().collect(), CLICKED_PAGES) {
            let from = site.page("/link", &format!(r#"<title>Link</title><a href="{}">Onward</a>"#, subject.url));
            take_turns(&format!("Clicking to {}", subject.page.name), &|runner| runner.click(&from, subject));
        }
        for _ in 0..STARTS.min(subjects.len()) {
            take_turns("Starting afresh", &|runner| runner.restart(&first_url));
        }
    }
    for page in spread(corpus.labelled.iter().collect(), RECALL_PAGES * options.rounds()) {
        take_turns(&format!("Recall on {}", page.name), &|runner| runner.recall(page, &site));
    }
    take_turns("Memory", &|runner| runner.note_memory(|figures| &mut figures.memory));
    for _ in 0..options.rounds() {
        take_turns("One row of 20,000 elements", &|runner| runner.read_changes(&first_url));
        for _ in 0..LARGE_READS {
            take_turns("50,000 elements", &|runner| runner.read_large(large, &first_url));
        }
    }
    take_turns("Memory", &|runner| runner.note_memory(|figures| &mut figures.memory_after_large));
    for read in 0..runners[0].figures.complete_tokens.len() {
        if runners.iter().all(|runner| runner.kind.cuts() || runner.figures.complete_tokens[read].is_some()) {
            for Runner { figures, .. } in runners.iter_mut().filter(|runner| !runner.kind.cuts()) {
                figures.whole_tokens.add(figures.complete_tokens[read]);
            }
        }
    }
    print(&runners);
}

fn subjects<'a>(site: &Site, pages: impl Iterator<Item = &'a Page>) -> Vec<Subject<'a>> {
    let home = Home::new();
    let mut floor = Kind::Floor.prepare(&home)();
    let subject = |page: &'a Page| {
        let url = page.serve(site);
        let distinct: HashSet<String> = words::short_words(&floor.open(&url, None)).into_iter().collect();
        Subject { page, url, words: distinct.into_iter().collect() }
    };
    pages.map(subject).collect()
}

impl Runner {
    fn start(kind: Kind, first_url: &str) -> Option<Self> {
        let home = Home::new();
        let contender = kind.start(&home, first_url)?;
        let schemas = contender.server().iter().map(|server| schema_tokens(&server.agent.tools())).collect();
        Some(Self { kind, contender, figures: Figures { schemas, ..Figures::default() }, home })
    }

    /// Times a call that ends in a read, and then checks the read.
    fn time(&mut self, subject: &Subject, call: impl FnOnce(&mut dyn Contender) -> String) -> Option<(String, f64)> {
        let what = format!("{} on {}", self.kind.name(), subject.page.name);
        let outcome = attempt(&what, || timed(|| call(self.contender.as_mut())));
        self.contender.server().map(|server| server.take_transcript());
        self.figures.complete.add(outcome.as_ref().map(|(read, _)| {
            let held = words::held(&subject.words, &words::short_words(read));
            // A cut read must be of this page, say that it is cut, and have used half of its budget.
            let is_cut = self.kind == Kind::Tablane
                && read.contains(&subject.url)
                && tablane::cursor(read).is_some()
                && words::tokens(read) >= 1000;
            let is_complete = is_cut || held.fraction() >= COMPLETE;
            if !is_complete && (self.kind == Kind::Tablane || !self.kind.cuts()) {
                eprintln!("  incomplete: {what} has {held} of the words");
            }
            f64::from(is_complete)
        }));
        outcome
    }

    fn read(&mut self, subject: &Subject, again: bool, verbose: bool) {
        let first = self.time(subject, |contender| contender.open(&subject.url, None));
        let is_complete = self.figures.complete.last() == Some(1.0);
        let (tokens, first) = first.map(|(read, ms)| (words::tokens(&read) as f64, ms)).unzip();
        self.figures.navigate.add(first);
        self.figures.tokens.add(tokens);
        self.figures.complete_tokens.push(tokens.filter(|_| is_complete));
        if verbose {
            eprintln!("  {}: {first:.0?} ms, {tokens:.0?} tokens", self.kind.name());
        }
        if again && first.is_some() {
            thread::sleep(PAUSE);
            let second = self.time(subject, |contender| contender.read_again());
            self.figures.again.add(second.map(|(_, ms)| ms));
        }
    }

    fn click(&mut self, from: &str, subject: &Subject) {
        let link = attempt(&format!("{} finding the link", self.kind.name()), || {
            let read = self.contender.open(from, None);
            self.contender.reference(&read, Control { role: "link", name: "Onward" }).expect(&read)
        });
        calm_down();
        let clicked = link.and_then(|link| self.time(subject, |contender| contender.click(&link, true, None)));
        self.figures.click.add(clicked.map(|(_, ms)| ms));
    }

    /// Times a second copy, from its start to its first read.
    fn restart(&mut self, url: &str) {
        self.figures.start.add(attempt(self.kind.name(), || {
            let home = Home::new();
            let start = self.kind.prepare(&home);
            let ((_running, read), ms) = timed(|| {
                let mut contender = start();
                let read = contender.open(url, None);
                (contender, read)
            });
            tablane_tests::assert_contains(read, "first");
            ms
        }));
    }

    fn recall(&mut self, page: &Page, site: &Site) {
        let read = attempt(self.kind.name(), || self.contender.open(&page.serve(site), None));
        self.figures
            .recall
            .add(read.map(|read| words::first_glance_recall(page.main_content.as_ref().unwrap(), &read)));
    }

    fn read_large(&mut self, subject: &Subject, small_url: &str) {
        let outcome = self.time(subject, |contender| contender.open(&subject.url, None));
        self.figures.large.add(outcome.map(|(_, ms)| ms));
        // Leaving a large page is work too, which must not fall into another's turn.
        attempt(self.kind.name(), || self.contender.open(small_url, None));
    }

    /// The page changes its first row by itself, whenever the server has a new state for it.
    fn read_changes(&mut self, small_url: &str) {
        const FOLLOWS: &str = "<script>setInterval(async () => {
            const cell = document.querySelector('td:nth-child(4)'), state = await (await fetch('/state')).text();
            if (cell.textContent.trim() !== state) { cell.textContent = state; fetch('/shown/' + state) } }, 1000)</script>";
        let (site, name) = (Site::start(), self.kind.name());
        site.respond("/state", Response::new("text/plain", "Open"));
        let url = site.page("/", &generated::in_site("Changing", &(generated::orders(2000) + FOLLOWS)));
        attempt(name, || self.contender.open(&url, None));
        for state in ["Packed", "Shipped", "Returned"] {
            self.figures.changed.add(attempt(name, || {
                site.respond("/state", Response::new("text/plain", state));
                site.wait_for_request(&format!("/shown/{state}"));
                calm_down();
                let (read, ms) = timed(|| self.contender.read_again());
                assert!(read.contains(state), "the read lacks the change");
                ms
            }));
        }
        attempt(name, || self.contender.open(small_url, None));
    }

    fn note_memory(&mut self, samples: fn(&mut Figures) -> &mut Samples) {
        samples(&mut self.figures).add(processes::whole_share(&self.home));
    }
}

/// What a client puts in the model's context for each tool.
fn schema_tokens(tools: &[tablane_tests::Value]) -> f64 {
    let shown = |tool: &tablane_tests::Value| json!({"name": tool["name"], "description": tool["description"], "inputSchema": tool["inputSchema"]});
    words::tokens(&json!(tools.iter().map(shown).collect::<Vec<_>>()).to_string()) as f64
}

/// Which peers a row's ratio is to.
#[derive(Clone, Copy, PartialEq)]
enum Best {
    Lowest,
    LowestUncut,
    Highest,
    PageMap,
    Floor,
}

type Row = (&'static str, fn(&Figures) -> &Samples, fn(&Samples) -> Option<f64>, Kind, Best, &'static str);

#[rustfmt::skip]
const ROWS: [Row; 19] = [
    ("Navigate and read, ms", |all| &all.navigate, Samples::median, Kind::Tablane, Best::Lowest, "≤ 0.5×"),
    ("Navigate and read the whole page, ms", |all| &all.navigate, Samples::median, Kind::TablaneWhole, Best::Lowest, "≤ 0.5×"),
    ("Read after one row changed, 20,000 elements, ms", |all| &all.changed, Samples::median, Kind::Tablane, Best::Lowest, "≤ 0.25×"),
    ("Read an unchanged page again, ms", |all| &all.again, Samples::median, Kind::Tablane, Best::Lowest, "≤ 0.25×"),
    ("Click a link and read, ms", |all| &all.click, Samples::median, Kind::Tablane, Best::Lowest, "≤ 0.5×"),
    ("Click a link and read the whole page, ms", |all| &all.click, Samples::median, Kind::TablaneWhole, Best::Lowest, ""),
    ("Start to first read, ms", |all| &all.start, Samples::median, Kind::Tablane, Best::Lowest, "≤ 1×"),
    ("50,000 elements, navigate and read, ms", |all| &all.large, Samples::median, Kind::Tablane, Best::Floor, "≤ 1.15× the floor"),
    ("50,000 elements, the whole page, ms", |all| &all.large, Samples::median, Kind::TablaneWhole, Best::Lowest, ""),
    ("Whole page with its controls, tokens", |all| &all.whole_tokens, Samples::median, Kind::TablaneWhole, Best::LowestUncut, "≤ 0.5×"),
    ("Largest default read, tokens", |all| &all.tokens, Samples::max, Kind::Tablane, Best::Lowest, "≤ 2,200"),
    ("First-glance recall", |all| &all.recall, Samples::mean, Kind::Tablane, Best::Highest, "≥ 0.80"),
    ("Tool schemas, tokens", |all| &all.schemas, Samples::max, Kind::Tablane, Best::Lowest, "≤ 2,200"),
    ("Memory with the browser, MiB", |all| &all.memory, Samples::max, Kind::Tablane, Best::Lowest, ""),
    ("The same after 50,000 elements", |all| &all.memory_after_large, Samples::max, Kind::Tablane, Best::Lowest, ""),
    ("The same, reading whole pages", |all| &all.memory_after_large, Samples::max, Kind::TablaneWhole, Best::Lowest, ""),
    ("Page map beside PageMap, ms", |all| &all.navigate, Samples::median, Kind::TablanePageMap, Best::PageMap, "≤ 0.15×"),
    ("Page map beside PageMap, tokens", |all| &all.tokens, Samples::median, Kind::TablanePageMap, Best::PageMap, "≤ 0.6×"),
    ("Page map beside PageMap, recall", |all| &all.recall, Samples::mean, Kind::TablanePageMap, Best::PageMap, "≥ 2×"),
];

fn print(runners: &[Runner]) {
    let others = || runners.iter().filter(|runner| runner.kind.is_peer() || runner.kind == Kind::Floor);
    let figures = |kind| runners.iter().find(|runner| runner.kind == kind).map(|runner| &runner.figures);
    let names = others().map(|runner| runner.kind.name());
    report::head([""].into_iter().chain(names).chain(["Tablane", "Ratio to the best peer", "Target"]));
    for (title, samples, summary, ours, best, target) in ROWS {
        let decimals = if title.contains("recall") { 2 } else { 0 };
        let show = |figures: &Figures| samples(figures).show(summary, decimals);
        let rivals = others().filter(|runner| match best {
            Best::Lowest | Best::Highest => runner.kind.is_peer(),
            Best::LowestUncut => runner.kind.is_peer() && !runner.kind.cuts(),
            Best::PageMap => runner.kind == Kind::PageMap,
            Best::Floor => runner.kind == Kind::Floor,
        });
        let best = rivals.filter_map(|runner| summary(samples(&runner.figures))).reduce(if best == Best::Highest {
            f64::max
        } else {
            f64::min
        });
        let ours = figures(ours);
        let end = [
            ours.map_or("failed".into(), show),
            ratio(ours.and_then(|ours| summary(samples(ours))), best),
            target.into(),
        ];
        report::row([title.to_owned()].into_iter().chain(others().map(|runner| show(&runner.figures))).chain(end));
    }
    let complete = |runner: &Runner| format!("{} {}", runner.kind.name(), runner.figures.complete.count(|is| is > 0.0));
    println!("\nComplete reads: {}.", runners.iter().map(complete).collect::<Vec<_>>().join("; "));
    println!("Page maps are cut by design. Tablane's default read also counts if it says that it is cut.");
}
