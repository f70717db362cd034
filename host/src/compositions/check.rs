//! Everything that can be known to be wrong with a composition before it runs.

use std::collections::HashSet;

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};
use serde_json::{Map, Value, json};
use tablane_shared::script;
use tablane_shared::target::Target;
use toml::Spanned;

use super::grammar::{self, Kind};
use super::job::{self, Job};
use super::{Composition, Expression, Node, TOOL_PREFIX};
use crate::tools::arguments::{child, conform_at, field_schema, fits, listed, require_fields, type_of};
use crate::tools::{Registry, Tool};

/// Clients refuse a longer tool name.
const LONGEST_NAME: usize = 64 - TOOL_PREFIX.len();
const LONGEST_DESCRIPTION: usize = 2000;
const MOST_NODES: usize = 100;

/// An offset in the TOML, and a cause.
type Checked<T> = Result<T, (usize, String)>;

fn at<T, S>(place: &Spanned<S>, cause: impl Into<String>) -> Checked<T> {
    Err((place.span().start, cause.into()))
}

fn require_distinct<'a>(what: &str, mut names: impl Iterator<Item = &'a Spanned<String>>) -> Checked<()> {
    let mut seen = HashSet::new();
    names
        .find(|name| !seen.insert(name.get_ref()))
        .map_or(Ok(()), |name| at(name, format!("duplicate {what} {:?}", name.get_ref())))
}

fn require_name(name: &Spanned<String>) -> Checked<()> {
    let text = name.get_ref();
    if (1..=LONGEST_NAME).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
    {
        return Ok(());
    }
    at(name, format!("the name {text:?} must be 1 to {LONGEST_NAME} letters, digits, - or _"))
}

pub fn file(file: grammar::File, source: &str, summary: Option<&str>, tools: &Registry) -> Checked<Vec<Composition>> {
    if file.compositions.is_empty() {
        return Err((0, "there is no [[compositions]] table".to_owned()));
    }
    require_distinct("composition", file.compositions.iter().map(|composition| &composition.get_ref().name))?;
    file.compositions.iter().map(|written| composition(written, source, summary, tools)).collect()
}

fn composition(
    place: &Spanned<grammar::Composition>,
    source: &str,
    summary: Option<&str>,
    registry: &Registry,
) -> Checked<Composition> {
    let written = place.get_ref();
    require_name(&written.name)?;
    let description = written.description.get_ref();
    if description.chars().count() >= LONGEST_DESCRIPTION {
        return at(&written.description, format!("the description must stay under {LONGEST_DESCRIPTION} characters"));
    }
    if written.nodes.len() > MOST_NODES || written.nodes.is_empty() == written.script.is_none() {
        return at(place, format!("a composition has 1 to {MOST_NODES} nodes, or a script"));
    }
    require_distinct("param", written.params.iter().map(|param| &param.name))?;
    require_distinct("node", written.nodes.iter().map(|node| &node.id))?;
    let mut properties: Map<String, Value> = written
        .params
        .iter()
        .map(|param| Ok((param.name.get_ref().clone(), param_schema(param)?)))
        .collect::<Checked<_>>()?;
    let tool_of = |node: &grammar::Node| match registry.get(node.tool.get_ref()) {
        Some(tool) => Ok(tool),
        None => {
            let known = listed(registry.all().iter().map(|tool| tool.name.clone()));
            at(&node.tool, format!("unknown tool {:?}. The tools are {known}", node.tool.get_ref()))
        }
    };
    let tools: Vec<&Tool> = written.nodes.iter().map(tool_of).collect::<Checked<_>>()?;
    let scope = Scope { written, params: &properties, results: tools.iter().map(|tool| (tool.output)()).collect() };
    let nodes = written.nodes.iter().zip(&tools).map(|(node, tool)| scope.node(node, tool)).collect::<Checked<_>>()?;
    let required: Vec<&String> = written
        .params
        .iter()
        .filter(|param| !param.optional && param.default.is_none())
        .map(|param| param.name.get_ref())
        .collect();
    let default =
        |param: &grammar::Param| Some((param.name.get_ref().clone(), param.default.as_ref()?.get_ref().clone()));
    let (nodes, mut only_reads) = (in_order(written, nodes)?, tools.iter().all(|tool| tool.only_reads));
    if let Some(script) = &written.script {
        check_script(script, &written.params, source)?;
        only_reads = false;
        for name in job::RUN_ARGUMENTS {
            properties
                .entry(name)
                .or_insert(registry.get("BrowserRun").map_or(json!({}), |run| run.input["properties"][name].clone()));
        }
    }
    Ok(Composition {
        job: written.script.as_ref().map(|script| Job {
            script: script.get_ref().clone(),
            lane: written.lane,
            params: written.params.iter().map(|param| param.name.get_ref().clone()).collect(),
        }),
        expects: written.expects.clone(),
        name: written.name.get_ref().clone(),
        summary: summary.unwrap_or(description).to_owned(),
        description: description.clone(),
        deferred: written.defer_loading,
        only_reads,
        nodes,
        input: json!({ "type": "object", "properties": properties, "required": required }),
        defaults: written.params.iter().filter_map(default).collect(),
    })
}

fn check_script(script: &Spanned<String>, params: &[grammar::Param], source: &str) -> Checked<()> {
    let stand_ins = params.iter().map(|param| (param.name.get_ref().clone(), "x".to_owned())).collect();
    let lines = script::parse(script.get_ref(), Some(&stand_ins)).map_err(|fault| (fault.line, fault.cause));
    let names_by_id = |line: &&script::Line| matches!(&line.command, script::Command::Act(act) if act.nodes().iter().any(Target::has_id));
    let checked = lines.and_then(|lines| {
        lines.iter().find(names_by_id).map_or(Ok(()), |line| {
            Err((line.number, "a node id lasts for one page only; name the element by its words".to_owned()))
        })
    });
    checked.map_err(|(line, cause)| {
        // TOML drops a line break that follows the opening quotes.
        let written = &source[script.span()];
        let skipped = usize::from(written.trim_start_matches(['\'', '"']).starts_with(['\r', '\n']));
        let offset: usize = written.split_inclusive('\n').take(line as usize - 1 + skipped).map(str::len).sum();
        (script.span().start + offset.min(written.len() - 1), format!("script, line {line}: {cause}"))
    })
}

fn param_schema(param: &grammar::Param) -> Checked<Value> {
    require_name(&param.name)?;
    let mut schema = json!({ "type": param.kind });
    if let Some(description) = &param.description {
        schema["description"] = json!(description);
    }
    if let Some(choices) = &param.choices {
        if choices.get_ref().is_empty() {
            return at(choices, "an enum needs at least one value");
        }
        choices
            .get_ref()
            .iter()
            .try_for_each(|choice| require_value(choice, &schema, "each enum value"))
            .or_else(|cause| at(choices, cause))?;
        schema["enum"] = json!(choices.get_ref());
    }
    if let Some(default) = &param.default {
        require_value(default.get_ref(), &schema, "the default").or_else(|cause| at(default, cause))?;
        schema["default"] = default.get_ref().clone();
    }
    Ok(schema)
}

/// What is written in a file gets none of the leniency that a model's arguments do.
fn require_value(value: &Value, schema: &Value, name: &str) -> Result<(), String> {
    require_type(&json!({ "type": type_of(value) }), schema, name)?;
    let mut mended = value.clone();
    conform_at(&mut mended, schema, name)
}

/// Whether every value that `given` allows could be one that `wanted` does.
fn require_type(given: &Value, wanted: &Value, name: &str) -> Result<(), String> {
    let name = if name.is_empty() { "the input" } else { name };
    match (given["type"].as_str(), wanted["type"].as_str()) {
        (Some(given), Some(wanted)) if !fits(given, wanted) => {
            Err(format!("{name} must be of type {wanted}, not {given}"))
        }
        (Some("array"), _) => require_type(&given["items"], &wanted["items"], &format!("{name}[]")),
        _ => given["enum"].as_array().into_iter().flatten().try_for_each(|choice| {
            conform_at(&mut choice.clone(), wanted, name).map_err(|cause| format!("{choice} cannot fit: {cause}"))
        }),
    }
}

struct Scope<'a> {
    written: &'a grammar::Composition,
    params: &'a Map<String, Value>,
    /// The schema of each node's result.
    results: Vec<Value>,
}

impl Scope<'_> {
    fn position(&self, id: &str) -> Result<usize, String> {
        let ids = || self.written.nodes.iter().map(|node| node.id.get_ref().clone());
        ids().position(|own| own == id).ok_or_else(|| format!("unknown node {id:?}. The nodes are {}", listed(ids())))
    }

    fn node(&self, node: &grammar::Node, tool: &Tool) -> Checked<Node> {
        require_name(&node.id)?;
        node.after.iter().try_for_each(|id| self.position(id.get_ref()).map(drop).or_else(|cause| at(id, cause)))?;
        let mut waits_for = node.after.iter().map(|id| id.get_ref().clone()).collect();
        let input = match &node.input {
            Some(input) => self.expression(input, &tool.input, "", &mut waits_for),
            None => require_fields(&tool.input, "", |_| false)
                .map(|()| Expression::Object(Vec::new()))
                .or_else(|cause| at(&node.id, cause)),
        };
        let input = input
            .map_err(|(offset, cause)| (offset, format!("node {:?} ({}): {cause}", node.id.get_ref(), tool.name)))?;
        Ok(Node { id: node.id.get_ref().clone(), tool: tool.name.clone(), input, waits_for })
    }

    fn expression(
        &self,
        place: &Spanned<grammar::Expression>,
        wanted: &Value,
        path: &str,
        waits_for: &mut Vec<String>,
    ) -> Checked<Expression> {
        let written = place.get_ref();
        let here = |cause: String| (place.span().start, cause);
        let missing = |key: &str| here(format!("this kind of value needs the key `{key}`"));
        if let Some(key) = written.stray_key() {
            return at(place, format!("unknown key `{key}` for this kind of value"));
        }
        match written.kind {
            Kind::Literal => {
                let value = written.value.as_ref().ok_or_else(|| missing("value"))?;
                require_value(value, wanted, path).map(|()| Expression::Literal(value.clone())).map_err(here)
            }
            Kind::Param => {
                let name = written.name.as_ref().ok_or_else(|| missing("name"))?;
                let unknown =
                    || here(format!("unknown param {name:?}. The params are {}", listed(self.params.keys().cloned())));
                let schema = self.params.get(name).ok_or_else(unknown)?;
                require_type(schema, wanted, path)
                    .map_err(|cause| here(format!("the param {name:?} does not fit: {cause}")))?;
                schema.get("default").map_or(Ok(()), |default| require_value(default, wanted, path)).map_err(here)?;
                Ok(Expression::Param(name.clone()))
            }
            Kind::Output => {
                let node = written.node.clone().ok_or_else(|| missing("node"))?;
                let pointer = written.pointer.clone().ok_or_else(|| missing("pointer"))?;
                let given = pointed_at(&self.results[self.position(&node).map_err(here)?], &pointer).map_err(here)?;
                require_type(given, wanted, path)
                    .map_err(|cause| here(format!("the pointer {pointer:?} does not fit: {cause}")))?;
                waits_for.push(node.clone());
                Ok(Expression::Output { node, pointer })
            }
            Kind::Array => {
                require_type(&json!({ "type": "array" }), wanted, path).map_err(here)?;
                let items = written.items.as_ref().ok_or_else(|| missing("items"))?.iter().enumerate();
                let items = items.map(|(index, item)| {
                    self.expression(item, &wanted["items"], &format!("{path}[{index}]"), waits_for)
                });
                items.collect::<Checked<_>>().map(Expression::Array)
            }
            Kind::Object => {
                require_type(&json!({ "type": "object" }), wanted, path).map_err(here)?;
                let fields = written.fields.as_ref().ok_or_else(|| missing("fields"))?;
                require_distinct("field", fields.iter().map(|field| &field.name))?;
                let mut checked = Vec::new();
                for grammar::Field { name, value } in fields {
                    let schema = field_schema(wanted, path, name.get_ref()).or_else(|cause| at(name, cause))?;
                    checked.push((
                        name.get_ref().clone(),
                        self.expression(value, schema, &child(path, name.get_ref()), waits_for)?,
                    ));
                }
                let is_given =
                    |key: &str| checked.iter().any(|(name, value)| name == key && !self.may_be_absent(value));
                require_fields(wanted, path, is_given).map_err(here)?;
                Ok(Expression::Object(checked))
            }
        }
    }

    fn may_be_absent(&self, value: &Expression) -> bool {
        let is_optional = |name: &String| {
            self.written
                .params
                .iter()
                .any(|param| param.name.get_ref() == name && param.optional && param.default.is_none())
        };
        matches!(value, Expression::Param(name) if is_optional(name))
    }
}

fn pointed_at<'a>(result: &'a Value, pointer: &str) -> Result<&'a Value, String> {
    let parsed =
        jsonptr::Pointer::parse(pointer).map_err(|error| format!("the pointer {pointer:?} is not valid: {error}"))?;
    parsed.tokens().try_fold(result, |schema, token| {
        let found = match schema["type"].as_str() {
            Some("array") if matches!(token.to_index(), Ok(jsonptr::index::Index::Num(_))) => Ok(&schema["items"]),
            Some("object") | None => field_schema(schema, "", &token.decoded()),
            Some(kind) => Err(format!("a value of type {kind} has no part {:?}", token.decoded())),
        };
        found.map_err(|cause| format!("the pointer {pointer:?} leads nowhere: {cause}"))
    })
}

fn in_order(written: &grammar::Composition, nodes: Vec<Node>) -> Checked<Vec<Node>> {
    let mut graph = DiGraph::<(), ()>::new();
    // The sort gives independent nodes last to first, so they are added last to first.
    let indices: Vec<NodeIndex> =
        nodes.iter().map(|_| graph.add_node(())).collect::<Vec<_>>().into_iter().rev().collect();
    let position = |index: NodeIndex| nodes.len() - 1 - index.index();
    for (node, later) in nodes.iter().zip(&indices) {
        for earlier in node.waits_for.iter().filter_map(|id| nodes.iter().position(|other| other.id == *id)) {
            graph.update_edge(indices[earlier], *later, ());
        }
    }
    let order = toposort(&graph, None).or_else(|cycle| {
        let id = &written.nodes[position(cycle.node_id())].id;
        at(id, format!("a cycle: node {:?} waits, in the end, for itself", id.get_ref()))
    })?;
    let order: Vec<usize> = order.into_iter().map(position).collect();
    let mut numbered: Vec<(usize, Node)> = nodes.into_iter().enumerate().collect();
    numbered.sort_by_key(|(own, _)| order.iter().position(|position| position == own));
    Ok(numbered.into_iter().map(|(_, node)| node).collect())
}
