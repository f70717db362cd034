//! How well the default read and mode `text` find a page's labelled main content, and a page map its type.

use tablane_tests::{Browser, Home, Lane, Site, Tab, json};

use crate::contenders::Kind;
use crate::contenders::tablane::MOST_TOKENS;
use crate::corpus::Corpus;
use crate::measure::{Samples, attempt};
use crate::report::{self, cells};
use crate::{Options, words};

pub fn run(options: &Options, corpus: &Corpus) {
    let (site, home) = (Site::start(), Home::new());
    let mut model = Kind::Tablane.prepare(&home)();
    let agent = home.agent().browser(Browser::Chromium).args(&["--tools", "core,pagemap"]).start();
    let tab = agent.open(Lane::Automation, "about:blank");
    let mut figures = <[Samples; 6]>::default();
    for page in &corpus.labelled {
        let (url, truth) = (page.serve(&site), page.main_content.as_ref().unwrap());
        let scores = attempt(&page.name, || {
            let read = model.open(&url, None);
            tab.goto(&url);
            let (extracted, wanted) = (words::words(&main_text(&tab)), words::words(truth));
            let hits = words::held(&wanted, &extracted).part as f64;
            let (extracted, wanted) = (extracted.len() as f64, wanted.len() as f64);
            let [f1, precision, recall] = [2.0 * hits / (extracted + wanted), hits / extracted.max(1.0), hits / wanted];
            let mapped = agent.ok("get_page_map", json!({"url": url}));
            let agrees = page.kind.as_deref().map(same_kind) == mapped["type"].as_str().map(same_kind);
            [
                words::tokens(&read) as f64,
                words::first_glance_recall(truth, &read),
                f1,
                precision,
                recall,
                f64::from(u8::from(agrees)),
            ]
        });
        if options.verbose {
            eprintln!("{}: tokens, first glance, F1, precision, recall, type {scores:.2?}", page.name);
        }
        figures.iter_mut().enumerate().for_each(|(at, samples)| samples.add(scores.map(|scores| scores[at])));
    }
    let [tokens, glance, f1, precision, recall, kind] = figures;
    report::head([format!("{} pages", corpus.labelled.len()).as_str(), "Tablane", "Target"]);
    cells!("Largest default read, tokens", tokens.show(Samples::max, 0), "≤ 2,200");
    cells!("First-glance recall", glance.show(Samples::mean, 3), "≥ 0.80");
    cells!("Mode `text`, word F1", f1.show(Samples::mean, 3), "≥ 0.86");
    cells!("Mode `text`, precision", precision.show(Samples::mean, 3), "");
    cells!("Mode `text`, recall", recall.show(Samples::mean, 3), "");
    if corpus.labelled.iter().all(|page| page.kind.is_some()) {
        cells!("Page map, type as labelled (its rules were tuned on half of WCXB)", kind.show(Samples::mean, 3), "");
    }
}

/// One name for the types that the labels and the map divide differently.
fn same_kind(kind: &str) -> &str {
    match kind {
        "collection" | "search_results" => "listing",
        "service" => "landing",
        other => other,
    }
}

fn main_text(tab: &Tab) -> String {
    let reads = tab.read_to_end(json!({"mode": "text", "maxTokens": MOST_TOKENS}));
    reads.iter().filter_map(|read| read["text"].as_str()).collect::<Vec<_>>().join("\n")
}
