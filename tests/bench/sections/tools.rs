//! The time of every tool and mode, on a React app with a form and a table of 300 rows.

use std::process::Output;

use tablane_tests::{Agent, Browser, Home, Lane, Lease, Site, Tab, Value, json};

use crate::Options;
use crate::corpus::Corpus;
use crate::measure::{Samples, attempt, timed};
use crate::report;

const SAMPLES: usize = 3;

/// A call, and the lanes that it runs on.
struct Case {
    title: String,
    lanes: &'static [Lane],
    time: Box<Timing>,
}

/// Takes the sample's number, and returns milliseconds. What it does to prepare is not timed.
type Timing = dyn Fn(&Stage, usize) -> f64;

/// A tab on the app, and servers with the other toolsets.
struct Stage {
    tab: Tab,
    toolsets: Agent,
    url: String,
    home: Home,
    browser: Browser,
    lane: Lane,
}

pub fn run(options: &Options, _: &Corpus) {
    let site = Site::start();
    let url = site.app("/app", "<title>Stock</title><div id=app></div>", include_str!("../stock-app.jsx"));
    let cases = options
        .choose([reads(), actions(), navigations(), toolsets(), commands()].into_iter().flatten().collect(), |case| {
            &case.title
        });
    let places: Vec<_> = options.browsers().flat_map(|browser| Lane::BOTH.map(|lane| (browser, lane))).collect();
    let mut rows: Vec<Vec<String>> = cases.iter().map(|case| vec![case.title.clone()]).collect();
    for &(browser, lane) in &places {
        let lease = Lease::new(browser, lane);
        let toolsets = lease.home.agent().browser(browser).text();
        let toolsets = toolsets.args(&["--tools", "navigation,pagemap", "--lanes", lane.name()]).start();
        let stage =
            Stage { tab: lease.open(&url), toolsets, url: url.clone(), home: lease.home.clone(), browser, lane };
        for (case, row) in cases.iter().zip(&mut rows) {
            let what = format!("{}, {browser:?} {}", case.title, lane.name());
            let count = if case.lanes.contains(&lane) { SAMPLES * options.rounds() } else { 0 };
            let samples: Samples = (0..count).map(|sample| attempt(&what, || (case.time)(&stage, sample))).collect();
            row.push(samples.show(Samples::median, 0));
        }
    }
    let titles = places.iter().map(|(browser, lane)| format!("{browser:?}, {}", lane.name()));
    report::head(["Median, ms".to_owned()].into_iter().chain(titles));
    rows.into_iter().for_each(report::row);
}

fn case(title: &str, time: impl Fn(&Stage, usize) -> f64 + 'static) -> Case {
    Case { title: title.to_owned(), lanes: &Lane::BOTH, time: Box::new(time) }
}

fn reads() -> Vec<Case> {
    let plain = [
        ("scene", json!({})),
        ("the whole scene", json!({"maxTokens": 50_000})),
        ("a query", json!({"query": "Part 287"})),
        ("regions", json!({"mode": "regions"})),
        ("text", json!({"mode": "text"})),
        ("changes", json!({"mode": "changes"})),
        ("console", json!({"mode": "console"})),
        ("network", json!({"mode": "network"})),
        ("a screenshot", json!({"mode": "screenshot"})),
        ("a screenshot with marks", json!({"mode": "screenshot", "marks": true})),
        ("a full-page screenshot", json!({"mode": "screenshot", "fullPage": true})),
    ];
    let read = |title: &str, arguments: Box<dyn Fn(&Tab) -> Value>| {
        case(&format!("Read {title}"), move |Stage { tab, .. }, _| {
            let arguments = arguments(tab);
            timed(|| tab.read(arguments)).1
        })
    };
    let mut cases: Vec<_> =
        plain.into_iter().map(|(title, arguments)| read(title, Box::new(move |_| arguments.clone()))).collect();
    cases.push(case("List tabs", |stage, _| timed(|| stage.tab.agent.tabs()).1));
    cases.push(read(
        "on from a cursor",
        Box::new(|tab| json!({"cursor": tab.read(json!({}))["cursor"].as_str().unwrap()})),
    ));
    cases.push(read(
        "one region",
        Box::new(|tab| {
            let region = tab.read(json!({"mode": "regions"}))["regions"][0]["nodeId"].take();
            json!({"scope": {"documentId": tab.document_id(), "nodeId": region}})
        }),
    ));
    cases
}

fn actions() -> Vec<Case> {
    /// `changes` says whether the reply must report a change, where that is certain.
    fn action(title: &str, changes: Option<bool>, arguments: impl Fn(&Tab, usize) -> Value + 'static) -> Case {
        case(title, move |Stage { tab, .. }, sample| {
            let arguments = arguments(tab, sample);
            let (result, ms) = timed(|| tab.act(arguments));
            assert!(changes.is_none_or(|changes| changes == (result["change"] != "none")), "{result}");
            ms
        })
    }
    fn on(tab: &Tab, action: &str, role: &str, name: &str, value: Option<String>) -> Value {
        json!({"action": action, "nodeId": tab.node(role, name), "value": value})
    }
    let fill = |tab: &Tab, sample| on(tab, "fill", "textbox", "Note", Some(format!("note {sample}")));
    let select =
        |tab: &Tab, sample: usize| on(tab, "select", "combobox", "Depot", Some(["South", "North"][sample % 2].into()));
    let check =
        |tab: &Tab, sample: usize| on(tab, "check", "checkbox", "Urgent", Some(sample.is_multiple_of(2).to_string()));
    let count = |tab: &Tab, _| on(tab, "click", "button", "Count", None);
    vec![
        action("Click, changing nothing (target < 100)", None, |tab, _| on(tab, "click", "button", "Idle", None)),
        action("Click, changing a line", Some(true), count),
        action("Click, sorting the table", Some(true), |tab, _| on(tab, "click", "button", "Reverse", None)),
        action("Hover", None, |tab, _| on(tab, "hover", "button", "Idle", None)),
        action("Fill", Some(true), fill),
        action("Select", None, select),
        action("Check", None, check),
        action("Press a key", Some(true), |tab, _| on(tab, "press", "textbox", "Note", Some("x".into()))),
        action(
            "Four steps",
            Some(true),
            move |tab, n| json!({"steps": [fill(tab, n), select(tab, n), check(tab, n), count(tab, n)]}),
        ),
        action(
            "Scroll",
            None,
            |_, sample| json!({"action": "scroll", "direction": if sample % 2 == 0 { "down" } else { "up" }}),
        ),
    ]
}

fn navigations() -> Vec<Case> {
    let open = |isolated: bool| {
        move |Stage { tab, url, lane, .. }: &Stage, _| {
            let arguments = json!({"lane": lane.name(), "url": url, "isolated": isolated, "read": "scene"});
            let (opened, ms) = timed(|| tab.agent.ok("BrowserGoto", arguments));
            Tab::new(&tab.agent, &opened).act(json!({"action": "close_tab"}));
            ms
        }
    };
    vec![
        case("Reload and read", |stage, _| {
            timed(|| stage.tab.ok("BrowserGoto", json!({"history": "reload", "read": "scene"}))).1
        }),
        case("Open a tab and read", open(false)),
        Case { lanes: &[Lane::Automation], ..case("Open an isolated tab and read", open(true)) },
    ]
}

fn toolsets() -> Vec<Case> {
    let tool = |name: &'static str, arguments: fn(&str, usize) -> Value| {
        case(&format!("`{name}`"), move |stage, sample| {
            timed(|| stage.toolsets.text(name, arguments(&stage.url, sample))).1
        })
    };
    vec![
        // A new query each time, so that no cache answers.
        tool("navigate_to", |url, sample| json!({"url": format!("{url}?navigate={sample}")})),
        tool("scroll", |_, _| json!({})),
        tool("get_page_map", |url, sample| json!({"url": format!("{url}?map={sample}")})),
        tool("take_screenshot", |_, _| json!({})),
        tool(
            "batch_get_page_map",
            |url, sample| json!({"urls": (0..5).map(|n| format!("{url}?batch={sample}-{n}")).collect::<Vec<_>>()}),
        ),
    ]
}

fn commands() -> Vec<Case> {
    fn time(stage: &Stage, args: &[&str]) -> f64 {
        let mut command = stage.home.tablane(args);
        command.env("TABLANE_BROWSER", stage.home.launcher(stage.browser));
        let (output, ms): (Output, _) = timed(|| command.output().unwrap());
        assert!(output.status.success(), "{output:?}");
        ms
    }
    let call = |stage: &Stage, _| time(stage, &["call", "BrowserRead", &stage.tab.args(json!({})).to_string()]);
    vec![
        Case { lanes: &[Lane::Live], ..case("`tablane call BrowserRead`", call) },
        Case {
            lanes: &[Lane::Automation],
            ..case("`tablane read`, starting a browser", |stage, _| time(stage, &["read", &stage.url]))
        },
    ]
}
