//! Runs a composition's nodes, each as soon as those that it waits for are done, and joins their replies.

use std::sync::Arc;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::{Value, json};
use tablane_shared::calls::render::Text;
use tablane_shared::error::{Effect, ErrorCode, Retry, ToolError, ToolResult};

use super::{Composition, Expression, Node};
use crate::tools::{Context, Reply};

struct Step {
    /// In the composition's nodes.
    position: usize,
    only_reads: bool,
    arguments: Value,
    reply: Reply,
}

pub async fn run(composition: Arc<Composition>, mut context: Context, mut arguments: Value) -> Reply {
    for (name, default) in &composition.defaults {
        arguments.as_object_mut().map(|given| given.entry(name).or_insert(default.clone()));
    }
    context.expected_barriers = Some(composition.expects.clone());
    context.browsers.terms.wants_nodes |= composition.points_through("nodes");
    if let Some(job) = &composition.job {
        return job.run(&context, arguments).await;
    }
    let nodes = &composition.nodes;
    let (mut waiting, mut running) = ((0..nodes.len()).collect::<Vec<_>>(), FuturesUnordered::new());
    let (mut done, mut failed) = (Vec::<Step>::new(), Vec::<Step>::new());
    loop {
        let result_of = |id: &str| done.iter().find(|step| nodes[step.position].id == id).map(|step| &step.reply);
        // After a failure nothing new starts, but what runs is seen to its end, so that every effect is reported.
        let is_ready = |position: &mut usize| {
            failed.is_empty() && nodes[*position].waits_for.iter().all(|id| result_of(id).is_some())
        };
        for position in waiting.extract_if(.., is_ready) {
            let input = nodes[position].input.resolve(&arguments, &result_of).map(Option::unwrap_or_default);
            running.push(call(&context, &nodes[position], position, input));
        }
        let Some(step) = running.next().await else { break };
        if step.reply.error.is_some() { &mut failed } else { &mut done }.push(step);
    }
    drop(running);
    done.sort_by_key(|step| step.position);
    let failure = failure(&done, &failed, nodes);
    join(composition, done, failure)
}

async fn call(context: &Context, node: &Node, position: usize, input: ToolResult<Value>) -> Step {
    let tool = context.tools.get(&node.tool).expect("a node's tool was found when it loaded");
    match input {
        Ok(arguments) => Step {
            position,
            only_reads: tool.only_reads,
            reply: tool.call(context.clone(), arguments.clone()).await,
            arguments,
        },
        Err(error) => Step { position, only_reads: false, arguments: Value::Null, reply: error.into() },
    }
}

impl Expression {
    /// `None` for an optional param that was not given.
    fn resolve<'a>(&self, params: &Value, result_of: &impl Fn(&str) -> Option<&'a Reply>) -> ToolResult<Option<Value>> {
        Ok(match self {
            Self::Literal(value) => Some(value.clone()),
            Self::Param(name) => params.get(name).cloned(),
            // Leaving the field out could drop a guard without a word.
            Self::Output { node, pointer } => Some(
                result_of(node).and_then(|reply| (reply.data)().pointer_mut(pointer).map(Value::take)).ok_or_else(
                    || {
                        ErrorCode::InvalidArguments
                            .because(format!("The result of node {node:?} has nothing at {pointer:?}."))
                    },
                )?,
            ),
            Self::Array(items) => Some(
                items
                    .iter()
                    .filter_map(|item| item.resolve(params, result_of).transpose())
                    .collect::<ToolResult<_>>()?,
            ),
            Self::Object(fields) => {
                let field = |(name, value): &(String, Self)| {
                    Some(value.resolve(params, result_of).transpose()?.map(|value| (name.clone(), value)))
                };
                Some(fields.iter().filter_map(field).collect::<ToolResult<_>>()?)
            }
        })
    }
}

/// The first failure with its node's id, and with the effect of the whole composition.
fn failure(done: &[Step], failed: &[Step], nodes: &[Node]) -> Option<(String, ToolError)> {
    let step = failed.first()?;
    let (node, mut error) = (&nodes[step.position], step.reply.error.clone()?);
    let effects: Vec<Effect> = failed.iter().filter_map(|step| Some(step.reply.error.as_ref()?.effect)).collect();
    if effects.contains(&Effect::Unknown) {
        error.effect = Effect::Unknown;
    } else if effects.contains(&Effect::Done) || done.iter().any(|step| !step.only_reads) {
        error.effect = Effect::Done;
    }
    let could_pass_later =
        !matches!(error.code, ErrorCode::NavigationFailed | ErrorCode::InvalidArguments | ErrorCode::UrlNotAllowed);
    if step.only_reads && error.effect == Effect::Done && could_pass_later {
        error.retry.get_or_insert_with(|| {
            Box::new(Retry { tab: None, tool: node.tool.clone(), arguments: step.arguments.clone() })
        });
        error.message.push_str(" The earlier steps are done: do not call the composition again; make the retry call.");
    }
    Some((node.id.clone(), error))
}

fn join(composition: Arc<Composition>, mut done: Vec<Step>, failure: Option<(String, ToolError)>) -> Reply {
    let last_read = done.iter().rposition(|step| step.reply.has_read);
    let (mut texts, mut images) = (Vec::new(), Vec::new());
    for (index, step) in done.iter_mut().enumerate() {
        let id = &composition.nodes[step.position].id;
        // A result that no node goes on from is what the caller came for.
        let is_an_end = composition.nodes.iter().all(|node| !node.waits_for.contains(id));
        let mut own = std::mem::take(&mut step.reply.texts);
        if is_an_end || Some(index) == last_read {
            images.append(&mut step.reply.images);
        } else {
            let receipt = own.first().and_then(|text| text.head.first()).cloned().unwrap_or_default();
            // The ids are those of a page that a later step has left, or will give again.
            let is_news = |word: &&str| {
                failure.is_some()
                    || !["tabId=", "documentId=", "clientId=", "settled="].iter().any(|id| word.starts_with(id))
            };
            own = vec![Text::plain(
                ["ok"].into_iter().chain(receipt.split(' ').filter(is_news)).collect::<Vec<_>>().join(" "),
            )];
        }
        own.iter_mut().take(1).flat_map(|text| text.head.first_mut()).for_each(|line| *line = format!("{id}: {line}"));
        texts.extend(own);
    }
    let failed = failure.map(|(node, error)| (node, Reply::from(error)));
    if let Some((node, reply)) = &failed {
        texts.push(Text::plain(format!("{node}: failed")));
        texts.extend(reply.texts.clone());
    }
    let error = failed.as_ref().and_then(|(_, reply)| reply.error.clone());
    let data = move || {
        let mut data = failed.as_ref().map_or(json!({}), |(_, reply)| (reply.data)());
        failed.iter().for_each(|(node, _)| data["error"]["node"] = json!(node));
        let step = |step: &Step| {
            let Node { id, tool, .. } = &composition.nodes[step.position];
            json!({ "id": id, "tool": tool, "result": (step.reply.data)() })
        };
        data["steps"] = done.iter().map(step).collect();
        data
    };
    Reply { data: Box::new(data), texts, images, has_read: last_read.is_some(), error }
}
