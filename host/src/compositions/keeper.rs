//! Finds and calls the compositions that are left out of the tool list to save tokens.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tablane_shared::calls::render::{Render, Text};
use tablane_shared::error::{ErrorCode, ToolResult};

use super::{Offer, Tool};
use crate::compositions::TOOL_PREFIX;
use crate::tools::{Context, Output, Reply, arguments};

const MOST_MATCHES: usize = 10;

#[derive(Deserialize, JsonSchema)]
struct Search {
    query: Option<String>,
    #[serde(default)]
    names: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Matches {
    tools: Vec<Match>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Match {
    name: String,
    /// The front matter's description.
    description: String,
    /// The tool's own description, where that says more.
    usage: Option<String>,
    input_schema: Value,
}

impl Output for Matches {}

impl Render for Matches {
    fn render(&self, _: usize) -> Text {
        let describe = |tool: &Match| {
            [
                Some(format!("{}: {}", tool.name, tool.description)),
                tool.usage.clone(),
                Some(tool.input_schema.to_string()),
            ]
        };
        match self.tools.as_slice() {
            [] => Text::plain("No composition matches."),
            tools => Text { head: tools.iter().flat_map(describe).flatten().collect(), ..Text::default() },
        }
    }
}

pub fn tools(deferred: &[&str]) -> [Tool; 2] {
    let description =
        format!("Get the schemas of deferred tools: {}.", arguments::listed(deferred.iter().map(ToString::to_string)));
    let input = json!({ "type": "object", "properties": { "name": { "type": "string" }, "arguments": { "type": "object" } }, "required": ["name"] });
    let offer = if deferred.is_empty() { Offer::Unlisted } else { Offer::Listed };
    [
        Tool::new("keeper_tool_search", &description, search).reading_only(),
        Tool::untyped("keeper_tool_call", "Call a deferred tool.", input, call),
    ]
    .map(|tool| tool.offered(offer))
}

fn is_named(tool: &Tool, name: &str) -> bool {
    tool.summary.is_some() && (tool.name == name || tool.name.strip_prefix(TOOL_PREFIX) == Some(name))
}

async fn search(context: Context, Search { query, names }: Search) -> ToolResult<Matches> {
    let registry = &context.tools;
    let query = query.unwrap_or_default().to_lowercase();
    let words: Vec<&str> =
        query.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let score = |tool: &Tool| {
        let own_name = tool.name.trim_start_matches(TOOL_PREFIX).to_lowercase();
        let summary = tool.summary.as_ref()?.to_lowercase();
        let weight = |word: &&str| 3 * usize::from(own_name.contains(word)) + usize::from(summary.contains(word));
        let is_asked_for = names.iter().any(|name| is_named(tool, name)) || (names.is_empty() && words.is_empty());
        Some(if is_asked_for { usize::MAX } else { words.iter().map(weight).sum() }).filter(|score| *score > 0)
    };
    let mut found: Vec<(usize, &Tool)> = registry.all().iter().filter_map(|tool| Some((score(tool)?, tool))).collect();
    found.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    found.truncate(MOST_MATCHES.max(names.len()));
    registry.reveal(found.iter().map(|(_, tool)| tool.name.clone()));
    let describe = |(_, tool): (usize, &Tool)| Match {
        name: tool.name.clone(),
        description: tool.summary.clone().unwrap_or_default(),
        usage: Some(tool.description.clone()).filter(|usage| Some(usage) != tool.summary.as_ref()),
        input_schema: tool.input.clone(),
    };
    Ok(Matches { tools: found.into_iter().map(describe).collect() })
}

async fn call(context: Context, mut input: Value) -> Reply {
    let (tools, name) = (context.tools.clone(), input["name"].as_str().unwrap_or_default().to_owned());
    match tools.all().iter().find(|tool| is_named(tool, &name) && tool.offer == Offer::Deferred) {
        Some(tool) => tool.call(context, input.get_mut("arguments").map_or(json!({}), Value::take)).await,
        None => {
            let message = format!(
                "{name:?} is not a deferred composition. Call a listed tool directly; keeper_tool_search names the others."
            );
            ErrorCode::InvalidArguments.because(message).into()
        }
    }
}
