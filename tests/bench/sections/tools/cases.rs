//! The calls that are timed.

use tablane_tests::{Browser, Lane, Tab, Value, assert_contains, json};

use super::{Interface, Place, Stage};
use crate::measure::timed;
use crate::words::capture;

pub struct Case {
    pub title: String,
    pub runs_in: fn(Place) -> bool,
    pub time: Box<Timing>,
}

/// Takes the sample's number, and returns milliseconds. What it does to prepare is not timed.
type Timing = dyn Fn(&Stage, usize) -> f64;

pub fn all() -> Vec<Case> {
    [reads(), actions(), script_steps(), navigations(), toolsets()].into_iter().flatten().collect()
}

fn case(title: &str, time: impl Fn(&Stage, usize) -> f64 + 'static) -> Case {
    Case { title: title.to_owned(), runs_in: |_| true, time: Box::new(time) }
}

fn in_automation(case: Case) -> Case {
    Case { runs_in: |place| place.lane == Lane::Automation, ..case }
}

fn reads() -> Vec<Case> {
    fn read(title: &str, arguments: impl Fn(&Tab) -> Value + 'static) -> Case {
        case(title, move |stage, _| stage.call("BrowserRead", arguments(&stage.tab)).1)
    }
    let plain = [
        ("Scene", json!({})),
        ("Whole scene", json!({"maxTokens": 50_000})),
        ("Query", json!({"query": "Counted"})),
        ("Regions", json!({"mode": "regions"})),
        ("One region", json!({"region": "Order"})),
        ("Text", json!({"mode": "text"})),
        ("Changes", json!({"mode": "changes"})),
        ("Console", json!({"mode": "console"})),
        ("Network", json!({"mode": "network"})),
        ("Screenshot", json!({"mode": "screenshot"})),
        ("Screenshot with marks", json!({"mode": "screenshot", "marks": true})),
        ("Full-page screenshot", json!({"mode": "screenshot", "fullPage": true})),
    ];
    let mut cases = Vec::from(plain.map(|(title, arguments)| read(title, move |_| arguments.clone())));
    cases.push(read(
        "Next page",
        |tab| json!({"cursor": tab.read(json!({"maxTokens": 100}))["cursor"].as_str().unwrap()}),
    ));
    cases.push(case("List tabs", |stage, _| stage.place.call(&stage.lease, "BrowserTabs", json!({})).1));
    cases
}

fn on(stage: &Stage, action: &str, role: &str, name: &str) -> Value {
    json!({"action": action, "nodeId": stage.tab.node(role, name)})
}

fn with(mut arguments: Value, field: &str, value: impl Into<Value>) -> Value {
    arguments[field] = value.into();
    arguments
}

fn actions() -> Vec<Case> {
    /// `shows` is what the reply must hold.
    fn action(title: &str, shows: &'static str, arguments: impl Fn(&Stage, usize) -> Value + 'static) -> Case {
        case(title, move |stage, sample| {
            let (result, ms) = stage.call("BrowserInteract", arguments(stage, sample));
            assert_contains(result.to_string(), shows);
            ms
        })
    }
    let fill = |stage: &Stage, sample| with(on(stage, "fill", "textbox", "Memo"), "value", format!("memo {sample}"));
    let select = |stage: &Stage, sample: usize| {
        with(on(stage, "select", "combobox", "Depot"), "value", ["South", "North"][sample % 2])
    };
    let check = |stage: &Stage, sample: usize| {
        with(on(stage, "check", "checkbox", "Urgent"), "value", ["true", "false"][sample % 2])
    };
    let count = |stage: &Stage, _| on(stage, "click", "button", "Count");
    vec![
        action("Click, changing nothing", "", |stage, _| on(stage, "click", "button", "Idle")),
        action("Click, changing a line", "Counted", count),
        action("Click, reversing an app's rows", "", |stage, _| on(stage, "click", "button", "Reverse")),
        action("Click, and accept a dialog", "Counted", |stage, _| {
            with(on(stage, "click", "button", "Ask"), "onDialog", "accept")
        }),
        action("Hover", "", |stage, _| on(stage, "hover", "button", "Idle")),
        action("Fill", "Memo", fill),
        action("Select", "Depot", select),
        action("Check", "Urgent", check),
        action("Press a key", "The memo has", |stage, _| with(on(stage, "press", "textbox", "Memo"), "value", "x")),
        action(
            "Four steps",
            "Counted",
            move |stage, n| json!({"steps": [fill(stage, n), select(stage, n), check(stage, n), count(stage, n)]}),
        ),
        action("Drag", "Counted", |stage, _| {
            with(on(stage, "drag", "button", "Crate"), "toNodeId", stage.tab.node("button", "Hold"))
        }),
        Case {
            runs_in: |place| place.interface == Interface::Mcp,
            ..action("Upload", "Counted", |stage, sample| {
                let file = stage.lease.home.write(&format!("waybill-{sample}.txt"), "cod");
                with(on(stage, "upload", "file", "Waybill"), "files", [file])
            })
        },
        action("Scroll", "", |_, sample| json!({"action": "scroll", "direction": (["down", "up"][sample % 2])})),
    ]
}

fn script_steps() -> Vec<Case> {
    let step = |script: &'static str| {
        case(&format!("`{}`", script.replace('\n', "; ")), move |stage, _| {
            stage.call("BrowserRun", json!({"script": script})).1
        })
    };
    let anywhere = [
        "click button:'Count'",
        "type 'Memo' 'ten letters'",
        "find 'Counted'",
        "inspect button:'Count'",
        "request 'form.js'",
        "table",
        "table to 'rows.csv'",
        "text to 'page.md'",
        "screenshot to 'page.png'",
        "download /form.js to 'form.js'",
    ];
    let in_chromium = ["emulate dark\nemulate reset", "pdf to 'page.pdf'"]
        .map(|script| Case { runs_in: |place| place.browser == Browser::Chromium, ..step(script) });
    anywhere.map(step).into_iter().chain(in_chromium).collect()
}

fn navigations() -> Vec<Case> {
    let open = |isolated: bool| {
        move |stage: &Stage, _| {
            let (tab, ms) = stage.place.open(&stage.lease, &stage.url, isolated);
            stage.close(&tab);
            ms
        }
    };
    let onward = |action: &'static str| {
        move |stage: &Stage, _| {
            stage.call("BrowserInteract", with(on(stage, action, "link", "Onward"), "read", "scene")).1
        }
    };
    let travel = |history: &'static str| {
        move |stage: &Stage, _| stage.call("BrowserGoto", json!({"history": history, "read": "scene"})).1
    };
    vec![
        case("Click a link and read", onward("click")),
        case("Follow a link and read", onward("follow_link")),
        case("Go back and read", travel("back")),
        case("Reload and read", travel("reload")),
        case("Open a tab and read", open(false)),
        in_automation(case("Open an isolated tab and read", open(true))),
        case("Close a tab", |stage, _| stage.close(&stage.place.open(&stage.lease, &stage.url, false).0)),
        in_automation(case("`tablane read`, starting a browser", |Stage { lease, place, url, .. }, _| {
            let mut command = lease.home.tablane(&["read", url]);
            command.env("TABLANE_BROWSER", lease.home.launcher(place.browser));
            let (output, ms) = timed(|| command.output().unwrap());
            assert!(output.status.success(), "{output:?}");
            ms
        })),
    ]
}

fn toolsets() -> Vec<Case> {
    let tool = |name: &'static str, arguments: fn(&Stage, usize) -> Value| Case {
        runs_in: |place| place.interface == Interface::Mcp,
        ..case(&format!("`{name}`"), move |stage, sample| {
            let arguments = arguments(stage, sample);
            timed(|| stage.toolsets.text(name, arguments)).1
        })
    };
    fn reference(stage: &Stage, control: &str) -> u32 {
        let map = stage.toolsets.text("get_page_map", json!({}));
        capture(&format!(r"\[(\d+)\] {control}"), &map).expect(&map).parse().unwrap()
    }
    let nothing = |_: &Stage, _| json!({});
    let tab_name = |_: &Stage, sample| json!({"name": format!("tab{sample}")});
    vec![
        // A new query each time, so that no cache answers.
        tool("navigate_to", |stage, sample| json!({"url": format!("{}?navigate={sample}", stage.url)})),
        tool("refresh_page", nothing),
        tool("scroll", nothing),
        tool("get_page_map", |stage, sample| json!({"url": format!("{}?map={sample}", stage.url)})),
        tool("execute_action", |stage, _| json!({"ref": reference(stage, "button: Count"), "action": "click"})),
        tool(
            "fill_form",
            |stage, sample| json!({"fields": [{"ref": reference(stage, "textbox: Memo"), "action": "type", "value": format!("memo {sample}")}]}),
        ),
        tool("wait_for", |_, _| json!({"text": "Counted"})),
        tool("get_page_state", nothing),
        tool("take_screenshot", nothing),
        tool("scroll_page", |_, sample| json!({"direction": (["down", "up"][sample % 2])})),
        tool("navigate_back", nothing),
        tool("go_forward", nothing),
        tool("go_back", nothing),
        tool(
            "batch_get_page_map",
            |stage, sample| json!({"urls": (0..5).map(|n| format!("{}?batch={sample}-{n}", stage.url)).collect::<Vec<_>>()}),
        ),
        tool("open_tab", |stage, sample| json!({"name": format!("tab{sample}"), "url": stage.url})),
        tool("list_tabs", nothing),
        tool("switch_tab", tab_name),
        tool("close_tab", tab_name),
    ]
}
