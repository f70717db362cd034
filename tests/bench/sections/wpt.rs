//! The web-platform-tests for names and roles, seen through scene reads, beside Chromium's own answers.
//!
//! A read does not say which element a node stands for. So each case's element is taken out of the page in turn, and
//! the nodes that go with it are its nodes.

use std::collections::BTreeMap;
use std::fs;

use tablane_tests::{Browser, Home, LiveBrowser, LiveOptions, OperatorTab, Site, Tab, Value, json};

use crate::Options;
use crate::corpus::{self, Corpus, Page};
use crate::measure::Share;
use crate::report::{self, cells};

/// Each case with what it expects and what Chromium computes.
const LIST_CASES: &str = "(window.cases = [...document.querySelectorAll('[data-expectedlabel], [data-expectedrole]')])
    .map(element => ({
        test: element.dataset.testname,
        name: [element.dataset.expectedlabel, element.computedName],
        role: [element.dataset.expectedrole, element.computedRole],
    }))";

#[derive(Default)]
struct Score {
    ours: Share,
    /// Of the cases whose element has a node that is more than plain text.
    ours_where_shown: Share,
    chromium: Share,
}

pub fn run(options: &Options, corpus: &Corpus) {
    let Some(folder) = &corpus.wpt else { return println!("\nThis section needs a corpus with a wpt folder.") };
    let (site, home) = (Site::start(), Home::new());
    home.allow("127.0.0.1", false);
    let start = site.page("/", "Start");
    let args = &["--enable-blink-features=ComputedAccessibilityInfo"];
    let live = LiveBrowser::start_with(&home, Browser::Chromium, LiveOptions { args, ..LiveOptions::default() });
    let (operator, tab) = (live.open_tab(&start), home.agent().start().find_tab(&start));
    let mut scores = BTreeMap::<&str, Score>::new();
    for file in options.choose(corpus::files(folder, ".html").unwrap(), |file| file.to_str().unwrap()) {
        let page =
            Page { name: "case".into(), html: fs::read_to_string(&file).unwrap(), main_content: None, kind: None };
        operator.goto(&page.serve(&site));
        let (cases, whole) = (operator.eval(LIST_CASES), scene(&tab));
        for (index, case) in cases.as_array().unwrap().iter().enumerate() {
            let own = nodes_of_case(index, &operator, &tab, &whole);
            for field in ["name", "role"] {
                let Some(expected) = case[field][0].as_str().map(normal) else { continue };
                let is_expected = |value: &Value| normal(value.as_str().unwrap_or_default()) == expected;
                let passes = own.iter().any(|node| is_expected(&node[field])) || own.is_empty() && expected.is_empty();
                let score = scores.entry(field).or_default();
                score.ours.count(passes);
                score.chromium.count(is_expected(&case[field][1]));
                if !own.is_empty() {
                    score.ours_where_shown.count(passes);
                }
                if options.verbose && !passes {
                    eprintln!(
                        "{}: {}: {field} {expected:?}, but {:.200}",
                        file.file_name().unwrap().display(),
                        case["test"],
                        json!(own).to_string()
                    );
                }
            }
        }
    }
    report::head(["", "In Tablane's scene", "Where the scene has a node for the element", "Chromium"]);
    for (field, score) in scores {
        cells!(format!("Expected {field}s"), score.ours, score.ours_where_shown, score.chromium);
    }
    println!(
        "\nThe scene leaves out what a person cannot see, and turns wrappers, paragraphs and emphasis into plain text."
    );
}

fn scene(tab: &Tab) -> Vec<Value> {
    let nodes = tab.nodes().into_iter().filter(|node| node["role"] != "text");
    nodes.map(|node| json!({"role": node["role"], "name": node["name"]})).collect()
}

/// The stretch of the whole scene that differs without the case's element.
fn nodes_of_case<'a>(index: usize, operator: &OperatorTab, tab: &Tab, whole: &'a [Value]) -> &'a [Value] {
    operator.eval(&format!("cases[{index}].replaceWith(window.gap = new Comment())"));
    let without = scene(tab);
    operator.eval(&format!("gap.replaceWith(cases[{index}])"));
    let same_start = whole.iter().zip(&without).take_while(|(a, b)| a == b).count();
    let (rest, rest_without) = (&whole[same_start..], &without[same_start..]);
    let same_end = rest.iter().rev().zip(rest_without.iter().rev()).take_while(|(a, b)| a == b).count();
    &rest[..rest.len() - same_end]
}

/// `img` and `image` are one role.
fn normal(text: &str) -> String {
    if text == "img" { "image".to_owned() } else { text.split_ascii_whitespace().collect::<Vec<_>>().join(" ") }
}
