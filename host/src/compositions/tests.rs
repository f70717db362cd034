use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::setup::{self, Toolset};

const GOOD: &str = r#"[[compositions]]
name = "open"
description = "Opens and reads."

[[compositions.params]]
name = "url"
type = "string"

[[compositions.nodes]]
id = "read"
tool = "BrowserRead"
input = { kind = "object", fields = [
  { name = "tabId", value = { kind = "output", node = "go", pointer = "/tabId" } },
  { name = "mode", value = { kind = "literal", value = "text" } },
] }

[[compositions.nodes]]
id = "go"
tool = "BrowserGoto"
input = { kind = "object", fields = [{ name = "url", value = { kind = "param", name = "url" } }] }
"#;

thread_local! {
    static TOOLS: Registry = setup::built_in_tools(&[Toolset::Core], false);
}

fn parsed(file: &str, text: &str) -> Result<Vec<Composition>, Fault> {
    TOOLS.with(|tools| parse(Path::new(file), text, tools))
}

fn skill(toml: &str) -> String {
    format!("---\nname: open\ndescription: For the search.\n---\n\nProse.\n\n```toml composition\n{toml}```\n")
}

#[test]
fn an_output_reference_orders_the_nodes() {
    let ids: Vec<String> = parsed("a.toml", GOOD).unwrap().remove(0).nodes.into_iter().map(|node| node.id).collect();
    assert_eq!(ids, ["go", "read"]);
}

#[test]
fn each_fault_names_its_line_and_cause() {
    for (from, to, line, cause) in [
        ("\"BrowserRead\"", "\"BrowserReed\"", 11, "unknown tool \"BrowserReed\""),
        ("node = \"go\"", "node = \"went\"", 13, "unknown node \"went\""),
        ("name = \"url\" }", "name = \"uri\" }", 20, "unknown param \"uri\""),
        ("id = \"go\"", "id = \"go\"\nretries = 2", 19, "unknown field `retries`"),
        ("id = \"go\"", "id = \"read\"", 18, "duplicate node \"read\""),
        ("id = \"go\"", "id = \"go\"\nafter = [\"go\"]", 18, "a cycle"),
        ("name = \"mode\"", "name = \"mood\"", 14, "no field \"mood\""),
        ("name = \"mode\"", "name = \"tabId\"", 14, "duplicate field"),
        ("/tabId", "/tab", 13, "leads nowhere"),
        ("/tabId", "tabId", 13, "is not valid"),
        ("/tabId", "/url", 13, "must be of type integer, not string"),
        ("\"text\"", "\"prose\"", 14, "mode must be one of"),
        ("value = \"text\"", "value = \"text\", name = \"x\"", 14, "unknown key `name`"),
        ("type = \"string\"", "type = \"boolean\"", 20, "must be of type string, not boolean"),
        ("type = \"string\"", "type = \"string\"\ndefault = 3", 8, "the default must be of type string"),
        ("name = \"tabId\"", "name = \"timeoutMs\"", 12, "tabId is required"),
        ("name = \"open\"", "name = \"open it\"", 2, "letters, digits"),
        ("name = \"open\"", "name = \"open\"\nexecution = \"later\"", 3, "expected `inline`"),
        ("reads.\"", "reads.", 3, "string"),
    ] {
        let broken = GOOD.replace(from, to);
        for (file, text, lines_before) in [("a.toml", broken.clone(), 0), ("SKILL.md", skill(&broken), 8)] {
            let fault = parsed(file, &text).err().unwrap_or_else(|| panic!("{to} loads"));
            assert!(fault.line == Some(line + lines_before) && fault.cause.contains(cause), "{to}: {fault}");
        }
    }
}

#[test]
fn a_file_as_windows_saves_it_loads() {
    for (file, text) in [("A.TOML", GOOD.to_owned()), ("Skill.MD", skill(GOOD))] {
        assert_eq!(parsed(file, &format!("\u{feff}\r\n{}", text.replace('\n', "\r\n"))).unwrap()[0].name, "open");
    }
}

#[test]
fn the_front_matter_gives_the_summary() {
    let composition = parsed("SKILL.md", &skill(GOOD)).unwrap().remove(0);
    assert_eq!((&*composition.summary, &*composition.description), ("For the search.", "Opens and reads."));
}

#[test]
fn endless_nesting_is_refused() {
    let nested = "{ kind = \"array\", items = [".repeat(10_000);
    assert!(parsed("a.toml", &GOOD.replace("{ kind = \"param\"", &nested)).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_loads_or_names_one_of_its_lines(start in 0..600_usize, length in 0..40_usize, junk in "[\"=\\[\\]{},.#`\\n~/é0a -]{0,6}") {
        let mut text = skill(GOOD);
        text.replace_range(start.min(text.len())..(start + length).min(text.len()), &junk);
        if let Err(fault) = parsed("SKILL.md", &text) {
            prop_assert!(fault.line.is_some_and(|line| (1..=text.lines().count() + 1).contains(&line)), "{fault}");
        }
    }
}
