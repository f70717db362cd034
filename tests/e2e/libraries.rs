//! The widgets and editors of real libraries, each set in one step and judged by the library's own state.

use tablane_tests::*;

in_both_browsers!(
    mui,
    ant_design,
    radix,
    element_plus,
    react_select,
    select2_and_flatpickr,
    ag_grid,
    rich_text_and_code_editors,
    monaco,
);

/// Firefox's live tabs are hidden, and its input is simulated, which is the harder case.
fn open(browser: Browser, page: &str, query: &str) -> Fixture {
    let site = Site::start();
    site.app("/", "", &format!("import './pages/widgets/{page}'"));
    let lane = if browser == Browser::Firefox { Lane::Live } else { Lane::Automation };
    Fixture::on(browser, lane, site, &format!("/{query}"))
}

/// A library may tell of its new state a moment after it has drawn it.
#[track_caller]
fn assert_state(page: &Tab, wanted: &Value) {
    eventually(|| {
        let state: Value = serde_json::from_str(&page.title()).unwrap_or_default();
        let differs = wanted.as_object().unwrap().iter().find(|(name, value)| state[name] != **value);
        differs.inspect(|(name, _)| println!("{name} in {state}")).is_none().then_some(())
    })
}

fn text_of(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join("\n"),
        other => other.as_str().map_or(other.to_string(), str::to_owned),
    }
}

/// Sets each field by its id, and then on a fresh page by its label in a script.
fn set_all(page: &Fixture, wanted: &Value) {
    let fields = wanted.as_object().unwrap();

    for (name, value) in fields {
        let is_it = |node: &Value| node["nodeId"].is_string() && node["name"].as_str().unwrap().starts_with(name);
        let nodes = page.nodes();
        let field = nodes.iter().find(|node| is_it(node)).unwrap_or_else(|| panic!("no {name} in {}", json!(nodes)));
        page.act(json!({"steps": [{"nodeId": field["nodeId"], "value": text_of(value)}]}));
    }
    assert_state(page, wanted);
    let step = |(name, value): (&String, &Value)| match value {
        Value::Bool(_) => format!("check '{name}'"),
        Value::Number(_) => format!("fill '{name}' '{value}'"),
        _ if ["Day", "Tags"].contains(&&**name) => format!("fill '{name}' {}", json!(text_of(value))),
        _ => format!("select '{name}' '{}'", text_of(value).replace('\n', "' '")),
    };
    page.run(&format!("reload\n{}", fields.iter().map(step).collect::<Vec<_>>().join("\n")));
    assert_state(page, wanted);
}

fn mui(browser: Browser) {
    let wanted = json!({
        "Flag": "Norway", "Routes": ["Finland", "Sweden"], "Port": "Iceland", "Calls": ["Sweden", "Denmark"], "Speed": 37,
        "Pilot": true, "Fuel": true,
    });
    let page = open(browser, "mui.jsx", "");
    set_all(&page, &wanted);
    let error = page.run_err("select 'Flag' 'Atlantis'");
    assert_eq!(error["code"], "value_rejected");
    assert_state(&page, &json!({"Flag": "Norway"}));
    assert_contains(error["page"].as_str().unwrap(), "Iceland");
}

fn ant_design(browser: Browser) {
    let wanted = json!({
        "Flag": "Norway", "Berth": "Berth 41", "Port": "Berth 25", "Calls": ["Sweden", "Denmark"], "Day": "2027-03-04",
        "Crew": 12, "Speed": 37, "Pilot": true,
    });
    let page = open(browser, "antd.jsx", "");
    set_all(&page, &wanted);
    page.run("check 'South'\nfill 'Character 1 of 4' '4071'");
    assert_state(&page, &json!({"Quay": "South", "Code": true}));
}

fn radix(browser: Browser) {
    let page = open(browser, "radix.jsx", "");
    set_all(&page, &json!({"Flag": "Norway", "Speed": 35, "Fuel": true}));
    page.run("click 'Port'\nclick 'Iceland'");
    assert_state(&page, &json!({"Port": "Iceland"}));
    assert_eq!(page.run_err("fill 'Speed' '37'")["code"], "value_rejected");
}

fn element_plus(browser: Browser) {
    let wanted = json!({
        "Flag": "Norway", "Port": "Iceland", "Calls": ["Sweden", "Denmark"], "Day": "2027-03-04", "Crew": 12, "Speed": 37,
        "Pilot": true, "Tags": ["rope", "oil"],
    });
    set_all(&open(browser, "element.js", ""), &wanted);
}

fn react_select(browser: Browser) {
    let wanted = json!({"Flag": "Norway", "Calls": ["Sweden", "Denmark"], "Port": "Iceland"});
    set_all(&open(browser, "react-select.jsx", ""), &wanted);
}

fn select2_and_flatpickr(browser: Browser) {
    let wanted = json!({"Flag": "Norway", "Calls": ["Denmark", "Sweden"], "Day": "2027-03-04"});
    set_all(&open(browser, "select2.js", ""), &wanted);
}

fn ag_grid(browser: Browser) {
    let page = open(browser, "grid.js", "");
    page.act(json!({"steps": [{"nodeId": page.ids("1001")[0], "value": "55"}]}));
    page.run("fill 'North' in 'Berth 3' 'South'\nfind 'Berth 212'\nfill '1211' in 'Berth 212' '77'");
    assert_state(&page, &json!({"Berth 2 fee": 55, "Berth 3 quay": "South", "Berth 212 fee": 77}));
}

fn edits_text(page: &Fixture) {
    page.run("highlight 'winter'\ntype 'spring'\npress Home\ntype 'Not '\npress End ArrowLeft Backspace");
    assert_state(page, &json!({"text": "Not Closed on Mondays in sprig"}));
    page.run("fill textbox 'first'\nfill textbox 'second'");
    assert_state(page, &json!({"text": "second"}));
}

fn rich_text_and_code_editors(browser: Browser) {
    let page = open(browser, "editors.jsx", "?codemirror");
    edits_text(&page);
    for editor in ["prosemirror", "draft", "quill"] {
        page.goto(&page.site.url(&format!("/?{editor}")));
        page.run("highlight 'Mondays'\npress Control+b");
        assert_state(&page, &json!({"bold": "Mondays"}));
        edits_text(&page);
    }
}

fn monaco(browser: Browser) {
    let page = open(browser, "monaco.js", "");
    edits_text(&page);
    let code = "if (tide) {\n    sail();\n}";
    page.act(json!({"steps": [{"nodeId": page.node("textbox", "Code"), "value": code}]}));
    assert_state(&page, &json!({"text": code}));
    assert_eq!(page.find("textbox", "Code")["value"], code);
    assert!(!page.words().lines().any(|line| line == "2"), "line numbers are read");
}
