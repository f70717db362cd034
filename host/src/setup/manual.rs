//! Writes docs/tools.md from the registry, and fails if the file is stale.

use std::fmt::Write;

use clap::ValueEnum;
use serde_json::Value;
use tablane_shared::calls::ReadResult;

use super::{Registry, Toolset};
use crate::compositions;
use crate::tools::{Offer, Tool, schema};

const INTRODUCTION: &str = "\
# Tools

Generated from the tool registry: run `UPDATE_DOCS=1 cargo test` to rewrite it.

A model gets each result as compact text. The result fields below are the data behind that text, which `--json` prints
and composition pointers address. [Reading](reading.md), [acting](acting.md) and [errors](errors.md) say more.

The `Browser…` and `keeper_…` tools are on by default; the others belong to [toolsets](toolsets.md) that `--tools` turns
on. Over MCP, a reply in text has at most 18,000 tokens whatever `maxTokens` says, as clients refuse longer ones.
";

fn registry() -> Registry {
    let mut registry = super::built_in_tools(Toolset::value_variants(), true);
    let (shipped, faults) = compositions::load_all(&registry, true, &[]);
    assert_eq!(faults, []);
    compositions::register(&mut registry, shipped, true);
    registry
}

fn kind(field: &Value) -> String {
    let names =
        |names: &mut dyn Iterator<Item = &str>| names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    match (&field["enum"], &field["properties"], field["type"].as_str().unwrap_or("any")) {
        (Value::Array(values), ..) => names(&mut values.iter().filter_map(Value::as_str)),
        (_, Value::Object(fields), _) if fields.contains_key("mode") => "a BrowserRead result".to_owned(),
        (_, Value::Object(fields), _) => format!("{{{}}}", names(&mut fields.keys().map(String::as_str))),
        (.., "array") => format!("list of {}", kind(&field["items"])),
        (.., name) => match (&field["minimum"], &field["maximum"]) {
            (Value::Number(least), Value::Number(most)) => format!("{name}, {least} to {most}"),
            _ => name.to_owned(),
        },
    }
}

fn table(page: &mut String, heading: &str, schema: &Value, mark_required: bool) {
    let Some(fields) = schema["properties"].as_object().filter(|fields| !fields.is_empty()) else { return };
    writeln!(page, "\n| {heading} | Type | Notes |\n|---|---|---|").unwrap();
    for (name, field) in fields {
        let is_required = mark_required
            && schema["required"].as_array().is_some_and(|required| required.iter().any(|key| key == name));
        let notes = field["description"].as_str().unwrap_or_default().replace('|', "\\|").replace('\n', " ");
        writeln!(page, "| `{name}`{} | {} | {notes} |", if is_required { " (required)" } else { "" }, kind(field))
            .unwrap();
    }
}

fn section(page: &mut String, tool: &Tool, earlier: &[Tool]) {
    let traits = [(tool.only_reads, " It only reads."), (tool.offer == Offer::Deferred, " It is deferred.")];
    let traits: String = traits.iter().filter(|(holds, _)| *holds).map(|(_, words)| *words).collect();
    writeln!(page, "\n## {}\n\n{}{traits}", tool.name, tool.description).unwrap();
    table(page, "Argument", &tool.input, true);
    let mut result = (tool.output)();
    if let Some(alike) = earlier.iter().find(|other| (other.output)() == result) {
        return writeln!(page, "\nIts result is like that of {}.", alike.name).unwrap();
    }
    // A result that holds a read's fields has only its own listed.
    let read = schema::of_result::<ReadResult>();
    if let Some(fields) =
        result["properties"].as_object_mut().filter(|fields| fields.contains_key("mode") && tool.name != "BrowserRead")
    {
        fields.retain(|name, _| read["properties"].get(name).is_none());
        writeln!(page, "\nIts result has the fields of BrowserRead's.").unwrap();
    }
    table(page, "Result", &result, false);
}

#[test]
fn the_manual_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/tools.md");
    let mut page = INTRODUCTION.to_owned();
    let registry = registry();
    registry.all().iter().enumerate().for_each(|(at, tool)| section(&mut page, tool, &registry.all()[..at]));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "docs/tools.md is stale: run `UPDATE_DOCS=1 cargo test`");
}

#[test]
fn schemas_are_plain_and_descriptions_short() {
    for tool in registry().all() {
        let advertised = schema::advertised(&tool.input).to_string();
        for word in ["anyOf", "oneOf", "allOf", "$ref", "$defs", "$schema", "null"] {
            assert!(!advertised.contains(word), "{} has {word}", tool.name);
        }
        assert!(tool.input["type"] == "object" && tool.description.len() < 2000, "{}", tool.name);
    }
}
