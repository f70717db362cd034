//! The web-platform-tests for names, seen through scene reads, beside Chromium's own answers.
//!
//! A read does not say which element a node stands for. So each case's element is taken out of the page in turn, and
//! the nodes that go with it are its nodes.

use std::fs;

use tablane_tests::{Browser, Home, LiveBrowser, LiveOptions, OperatorTab, Site, Tab, Value, json};

use crate::Options;
use crate::corpus::{self, Corpus, Page};
use crate::measure::Share;
use crate::report::{self, cells};

/// Each case with what it expects and what Chromium computes.
const LIST_CASES: &str = "(window.cases = [...document.querySelectorAll('[data-expectedlabel]')])
    .map(({ dataset, computedName, computedRole }) => [dataset.testname, dataset.expectedlabel, computedName, computedRole])";
const CONTROLS: &str = "button link textbox searchbox checkbox radio switch combobox listbox option slider spinbutton tab \
    menuitem menuitemcheckbox menuitemradio treeitem";

#[derive(Default)]
struct Score {
    ours: Share,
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
    let [mut controls, mut shown, mut all] = <[Score; 3]>::default();
    for file in options.choose(corpus::files(folder, ".html").unwrap(), |file| file.to_str().unwrap()) {
        let page =
            Page { name: "case".into(), html: fs::read_to_string(&file).unwrap(), main_content: None, kind: None };
        operator.goto(&page.serve(&site));
        let (cases, whole) = (operator.eval(LIST_CASES), scene(&tab));
        for (index, case) in cases.as_array().unwrap().iter().enumerate() {
            let own = nodes_of_case(index, &operator, &tab, &whole);
            let [test, expected, computed, role] = [0, 1, 2, 3].map(|at| normal(&case[at]));
            let passes =
                own.iter().any(|node| normal(&node["name"]) == expected) || own.is_empty() && expected.is_empty();
            let is_control = CONTROLS.split_whitespace().any(|control| control == role);
            for (score, counts) in
                [(&mut controls, is_control && !own.is_empty()), (&mut shown, !own.is_empty()), (&mut all, true)]
            {
                if counts {
                    score.ours.count(passes);
                    score.chromium.count(computed == expected);
                }
            }
            if options.verbose && !passes {
                eprintln!("{test}: {expected:?}, but {:.200}", json!(own).to_string());
            }
        }
    }
    report::head(["Expected names", "Tablane", "Chromium", "Target"]);
    cells!("Controls that the scene shows", controls.ours, controls.chromium, "≥ 95%");
    cells!("All that it has a node for", shown.ours, shown.chromium, "");
    cells!("All cases", all.ours, all.chromium, "");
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

fn normal(text: &Value) -> String {
    text.as_str().unwrap_or_default().split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}
