//! Users' compositions: loading, checking and running them.

use std::fs;

use tablane_tests::*;

/// Opens two pages side by side, and reads the second.
const PAIR: &str = r#"
[[compositions]]
name = "pair"
description = "Opens two pages."
params = [
  { name = "first", type = "string" },
  { name = "second", type = "string" },
  { name = "mode", type = "string", enum = ["text", "scene"], default = "text" },
  { name = "query", type = "string", optional = true },
]

[[compositions.nodes]]
id = "one"
tool = "BrowserGoto"
input = { kind = "object", fields = [{ name = "url", value = { kind = "param", name = "first" } }] }

[[compositions.nodes]]
id = "two"
tool = "BrowserGoto"
input = { kind = "object", fields = [{ name = "url", value = { kind = "param", name = "second" } }] }

[[compositions.nodes]]
id = "scroll"
tool = "BrowserInteract"
after = ["one"]
input = { kind = "object", fields = [
  { name = "tabId", value = { kind = "output", node = "two", pointer = "/tabId" } },
  { name = "steps", value = { kind = "array", items = [{ kind = "literal", value = { action = "scroll" } }] } },
] }

[[compositions.nodes]]
id = "read"
tool = "BrowserRead"
input = { kind = "object", fields = [
  { name = "tabId", value = { kind = "output", node = "scroll", pointer = "/tabId" } },
  { name = "mode", value = { kind = "param", name = "mode" } },
  { name = "query", value = { kind = "param", name = "query" } },
] }
"#;

fn listing(name: &str, description: &str) -> String {
    format!(
        "[[compositions]]\nname = {name:?}\ndescription = {description:?}\nnodes = [{{ id = \"list\", tool = \"BrowserTabs\" }}]\n"
    )
}

#[test]
fn independent_nodes_run_together_and_the_rest_in_order() {
    let (home, site) = (Home::new(), Site::start());
    home.write("own/pair.toml", PAIR);
    let agent = home.agent().text().args(&["--compositions", "own"]).start();
    let arguments = json!({"first": site.page("/1", "Page one"), "second": site.page("/2", "<h1>Page two</h1>")});
    let gates = [site.gate("/1"), site.gate("/2")];
    let call = agent.start_call("keeper_compose_pair", arguments);
    for path in ["/1", "/2"] {
        site.wait_for_request(path);
    }
    drop(gates);
    let text = call.wait().text;
    let labels: Vec<&str> = text.lines().take(4).filter_map(|line| Some(line.split_once(':')?.0)).collect();
    assert_eq!(labels, ["one", "two", "scroll", "read"], "{text}");
    assert_contains(&text, "# Page two");

    let failed = agent.call("keeper_compose_pair", json!({"first": "ftp://a.test/", "second": site.url("/2")}));
    assert!(failed.is_error);
    for part in ["two: ok tabId=", "one: failed", "url_not_allowed (effect=done)"] {
        assert_contains(&failed.text, part);
    }
    assert_lacks(&failed.text, "scroll:");
}

#[test]
fn a_users_file_replaces_a_shipped_one_and_a_bad_file_stops_no_other() {
    let home = Home::new();
    let skill = format!(
        "---\ndescription: Finds the needle.\n---\n```toml composition\n{}```\n",
        listing("mine", "From the settings.")
    );
    fs::create_dir_all(home.path().join("compositions/mine")).unwrap();
    fs::write(home.path().join("compositions/mine/SKILL.md"), skill).unwrap();
    home.write("own/a-broken.toml", "[[compositions]\n");
    home.write("own/replaces.toml", listing("browser-navigate-read", "My own."));
    let agent = home.agent().args(&["--compositions", "own"]).start();

    let description = |name: &str| {
        agent.tools().into_iter().find(|tool| tool["name"] == format!("keeper_compose_{name}")).unwrap()["description"]
            .clone()
    };
    assert_eq!([description("mine"), description("browser-navigate-read")], ["From the settings.", "My own."]);
    assert_eq!(
        agent.ok("keeper_tool_search", json!({"query": "needle"}))["tools"][0]["description"],
        "Finds the needle."
    );
    let step = agent.ok("keeper_compose_mine", json!({}))["steps"][0].clone();
    assert_eq!(
        (&step["id"], &step["tool"], &step["result"]["tabs"]),
        (&json!("list"), &json!("BrowserTabs"), &json!([]))
    );
    eventually(|| agent.stderr().contains("a-broken.toml:1:").then_some(()));
}

#[test]
fn check_gives_file_line_and_cause() {
    let home = Home::new();
    home.write("good.toml", PAIR);
    home.write("bad.toml", PAIR.replace("node = \"scroll\"", "node = \"scrawl\""));
    home.write("wide.toml", [0xff, 0xfe, b'[', 0]);
    assert_contains(home.ok(&["check", "good.toml"]), "keeper_compose_pair");
    let report = home.err(&["check", "bad.toml", "missing.toml", "wide.toml", "good.toml"]);
    for part in [
        "bad.toml:35: ",
        "unknown node \"scrawl\"",
        "missing.toml: No such file",
        "wide.toml: it is not UTF-8",
        "good.toml: ok",
    ] {
        assert_contains(&report, part);
    }
}

#[test]
fn a_pointer_reaches_a_scenes_nodes_though_the_model_gets_text() {
    let (home, site) = (Home::new(), Site::start());
    let field = |name: &str, pointer: &str| {
        format!(r#"{{ name = "{name}", value = {{ kind = "output", node = "open", pointer = "{pointer}" }} }}"#)
    };
    let ids = [field("tabId", "/tabId"), field("documentId", "/documentId"), field("nodeId", "/read/nodes/0/nodeId")];
    let (url, ids) = (site.page("/", "<button onclick=\"fetch('/pressed')\">Press</button>"), ids.join(", "));
    let composition = format!(
        r#"[[compositions]]
        name = "press"
        description = "Presses the first thing on a page."
        [[compositions.nodes]]
        id = "open"
        tool = "BrowserGoto"
        input = {{ kind = "literal", value = {{ url = "{url}", read = "scene" }} }}
        [[compositions.nodes]]
        id = "press"
        tool = "BrowserInteract"
        input = {{ kind = "object", fields = [{ids}, {{ name = "action", value = {{ kind = "literal", value = "click" }} }}] }}"#
    );
    home.write("own/press.toml", composition);
    let agent = home.agent().text().args(&["--compositions", "own"]).start();
    agent.text("keeper_compose_press", json!({}));
    site.wait_for_request("/pressed");
}
