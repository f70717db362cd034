//! How well the default read and mode `text` find a page's labelled main content.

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
    let tab = home.agent().browser(Browser::Chromium).start().open(Lane::Automation, "about:blank");
    let mut figures = <[Samples; 5]>::default();
    for page in &corpus.labelled {
        let (url, truth) = (page.serve(&site), page.main_content.as_ref().unwrap());
        let scores = attempt(&page.name, || {
            let read = model.open(&url, None);
            tab.goto(&url);
            let (extracted, wanted) = (words::words(&main_text(&tab)), words::words(truth));
            let hits = words::held(&wanted, &extracted).part as f64;
            let (extracted, wanted) = (extracted.len() as f64, wanted.len() as f64);
            let [f1, precision, recall] = [2.0 * hits / (extracted + wanted), hits / extracted.max(1.0), hits / wanted];
            [words::tokens(&read) as f64, words::first_glance_recall(truth, &read), f1, precision, recall]
        });
        if options.verbose {
            eprintln!("{}: tokens, first glance, F1, precision, recall {scores:.2?}", page.name);
        }
        figures.iter_mut().enumerate().for_each(|(at, samples)| samples.add(scores.map(|scores| scores[at])));
    }
    let [tokens, glance, f1, precision, recall] = figures;
    report::head([format!("{} pages", corpus.labelled.len()).as_str(), "Tablane", "Target"]);
    cells!("Largest default read, tokens", tokens.show(Samples::max, 0), "≤ 2,200");
    cells!("First-glance recall", glance.show(Samples::mean, 3), "≥ 0.80");
    cells!("Mode `text`, word F1", f1.show(Samples::mean, 3), "≥ 0.86");
    cells!("Mode `text`, precision", precision.show(Samples::mean, 3), "");
    cells!("Mode `text`, recall", recall.show(Samples::mean, 3), "");
}

fn main_text(tab: &Tab) -> String {
    let reads = tab.read_to_end(json!({"mode": "text", "maxTokens": MOST_TOKENS}));
    reads.iter().filter_map(|read| read["text"].as_str()).collect::<Vec<_>>().join("\n")
}
