//! What whole reads hold of a page, how well budgets are kept, and whether the two browsers give the same nodes.

use regex::Regex;
use tablane_tests::{Browser, Lane, Lease, OperatorTab, Site, Tab, Value, json};

use crate::contenders::tablane::{MOST_TOKENS, Tablane};
use crate::contenders::{Contender, Server};
use crate::corpus::Corpus;
use crate::measure::{Samples, Share, attempt};
use crate::oracle::{self, Item};
use crate::report::{self, cells};
use crate::{Options, words};

/// A page under this share is named.
const LOW: f64 = 0.97;
const LOADED: &str = "new Promise(done => document.readyState === 'complete' ? done() : onload = () => done())";

#[derive(Default)]
struct Figures {
    words: Share,
    controls: Share,
    words_in_tree: Share,
    controls_in_tree: Share,
    same_nodes: Share,
    tokens: Samples,
    estimate_errors: Samples,
    parity: Samples,
    low_pages: Vec<String>,
}

pub fn run(options: &Options, corpus: &Corpus) {
    let site = Site::start();
    let start = site.page("/", "Start");
    let leases = Browser::BOTH.map(|browser| Lease::new(browser, Lane::Live));
    let operators = leases.each_ref().map(|lease| lease.live().open_tab(&start));
    let [chromium, firefox] = leases.each_ref().map(|lease| lease.agent.find_tab(&start));
    let mut model = Tablane::new(Server::new(leases[0].home.agent().text().start()), true, Some(chromium.id));
    let mut figures = Figures::default();
    for page in &corpus.pages {
        let measured = attempt(&page.name, || {
            for operator in &operators {
                operator.goto(&page.serve(&site));
                operator.eval(LOADED);
            }
            let (text, nodes) = (model.read_again(), chromium.nodes());
            figures.compare_with_tree(&page.name, &operators[0], &text, &nodes, options.verbose);
            figures.compare_browsers(&page.name, &nodes, &firefox.nodes(), options.verbose);
            if let Some(error) = estimate_error(&chromium, &model) {
                figures.estimate_errors.add(error.abs());
                if options.verbose {
                    eprintln!("{}: the estimate is off by {:+.1}%", page.name, error * 100.0);
                }
            }
            words::tokens(&text) as f64
        });
        figures.tokens.add(measured);
    }
    figures.print();
    operators.into_iter().for_each(OperatorTab::close);
}

impl Figures {
    fn compare_with_tree(&mut self, page: &str, operator: &OperatorTab, text: &str, nodes: &[Value], verbose: bool) {
        // Ids and roles are not the page's words.
        let text = Regex::new(r"\]\(\d+( [a-z]+)?").unwrap().replace_all(text, " ");
        let (items, read_words) = (oracle::items(operator), words::short_words(&text));
        let compare = |only_visible: bool| {
            let items = || items.iter().filter(move |item| item.is_visible || !only_visible);
            let shown: Vec<_> =
                items().filter(|item| item.is_text()).flat_map(|item| words::short_words(&item.name)).collect();
            let controls: Vec<_> = items().filter(|item| item.is_control()).collect();
            let lost_words: Vec<String> = words::missing(&shown, &read_words).into_iter().cloned().collect();
            [(shown.len(), lost_words), (controls.len(), missing_controls(&controls, nodes))]
                .map(|(whole, lost)| (Share { part: whole - lost.len(), whole }, lost))
        };
        let [(words_in_tree, _), (controls_in_tree, _)] = compare(false);
        self.words_in_tree += words_in_tree;
        self.controls_in_tree += controls_in_tree;
        let totals = [(&mut self.words, "words"), (&mut self.controls, "controls")];
        for ((total, what), (share, lost)) in totals.into_iter().zip(compare(true)) {
            *total += share;
            let line =
                |most: usize| format!("{page}, {what}: {share}. Missing: {}", lost[..lost.len().min(most)].join(", "));
            self.low_pages.extend((share.fraction() < LOW).then(|| line(8)));
            if verbose && !lost.is_empty() {
                eprintln!("{}", line(60));
            }
        }
    }

    /// Plain text counts by the word, since its runs may be split differently.
    fn compare_browsers(&mut self, page: &str, chromium: &[Value], firefox: &[Value], verbose: bool) {
        let describe = |node: &Value| match (node["role"].as_str(), node["name"].as_str()) {
            (Some("text"), name) => words::short_words(name.unwrap_or_default()),
            _ => vec![format!("{} {}", node["role"], node["name"])],
        };
        let [chromium, firefox] = [chromium, firefox].map(|nodes| nodes.iter().flat_map(describe).collect::<Vec<_>>());
        let same = Share { part: words::held(&chromium, &firefox).part, whole: chromium.len().max(firefox.len()) };
        self.same_nodes += same;
        self.parity.add(same.fraction());
        self.low_pages.extend((same.fraction() < LOW).then(|| format!("{page}, the same in both browsers: {same}")));
        if verbose && same.fraction() < 1.0 {
            let only = |here, there| words::missing(here, there).into_iter().take(10).collect::<Vec<_>>();
            eprintln!(
                "{page}: only Chromium {:?}; only Firefox {:?}",
                only(&chromium, &firefox),
                only(&firefox, &chromium)
            );
        }
    }

    fn print(&self) {
        report::head(["", "Tablane", "Target"]);
        cells!("Whole page, median tokens", self.tokens.show(Samples::median, 0), "");
        cells!("Visible words held", self.words, "≥ 99%");
        cells!("Visible controls held", self.controls, "≥ 99%");
        cells!("All words of the tree, unseen ones too", self.words_in_tree, "");
        cells!("All controls of the tree, unseen ones too", self.controls_in_tree, "");
        cells!("Pages with a token estimate within 10%", self.estimate_errors.count(|error| error <= 0.1), "≥ 95%");
        cells!("Error of the estimate, median", self.estimate_errors.show(Samples::median, 3), "");
        cells!("Error of the estimate, worst", self.estimate_errors.show(Samples::max, 3), "");
        cells!("Nodes and words that Chromium and Firefox share", self.same_nodes, "");
        cells!("Pages on which they share all", self.parity.count(|share| share >= 1.0), "");
        println!("\nUnder {}%:{}\n", LOW * 100.0, if self.low_pages.is_empty() { " none." } else { "" });
        self.low_pages.iter().for_each(|line| println!("- {line}"));
    }
}

/// The controls of the tree that no node with an id stands for. A node serves once, and close matches go first.
fn missing_controls(controls: &[&Item], nodes: &[Value]) -> Vec<String> {
    let plain = |name: &str| words::short_words(name).concat();
    let role = |role: &str| if role.starts_with("DisclosureTriangle") { "button" } else { role }.to_owned();
    let mut wanted: Vec<_> = controls.iter().map(|item| ((role(&item.role), plain(&item.name)), item)).collect();
    let usable = nodes.iter().filter(|node| node["nodeId"].is_string());
    let field = |node: &Value, name: &str| node[name].as_str().unwrap_or_default().to_owned();
    let mut found: Vec<_> = usable.map(|node| (field(node, "role"), plain(&field(node, "name")))).collect();
    let matches: [fn(&str, &str) -> bool; 3] = [
        |theirs, ours| theirs == ours,
        // One of the two is shortened, or has more context.
        |theirs, ours| !theirs.is_empty() && !ours.is_empty() && (theirs.contains(ours) || ours.contains(theirs)),
        |theirs, _| theirs.is_empty(),
    ];
    for names_match in matches {
        wanted.retain(|((role, name), _)| {
            let at = found.iter().position(|node| node.0 == *role && names_match(name, &node.1));
            at.map(|at| found.remove(at)).is_none()
        });
    }
    wanted.iter().map(|(_, item)| format!("{} {:?}", item.role, format!("{:.40}", item.name))).collect()
}

/// How far the size that `regions` gives for the largest region is from the size of reading it.
fn estimate_error(tab: &Tab, model: &Tablane) -> Option<f64> {
    let regions = tab.read(json!({"mode": "regions", "maxTokens": MOST_TOKENS}));
    let sizes = regions["regions"].as_array()?.iter().filter_map(|region| Some((region["tokens"].as_u64()?, region)));
    let (estimate, region) = sizes.filter(|(tokens, _)| *tokens < 45_000).max_by_key(|(tokens, _)| *tokens)?;
    let scope = json!({"documentId": regions["documentId"], "nodeId": region["nodeId"]});
    let read =
        model.server()?.agent.text("BrowserRead", json!({"tabId": tab.id, "scope": scope, "maxTokens": MOST_TOKENS}));
    // Between the markers, after the title's line.
    let body = words::capture(r"(?s)<web_content_\w+>\n[^\n]*\n(.*)</web_content_", &read)?;
    Some(estimate as f64 / words::tokens(&body) as f64 - 1.0)
}
