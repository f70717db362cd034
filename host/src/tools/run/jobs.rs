//! One reply for the several jobs of a script. It is an error if any of them stopped.

use schemars::JsonSchema;
use serde_json::{Map, Value};
use tablane_shared::calls::render::Text;

use super::outcome::{Outcome, RunResult};
use crate::tools::Reply;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub struct JobsResult {
    #[serde(flatten)]
    telling: RunResult,
    /// If the script has several, each one's result. The other fields are those of the first that stopped, or else the last.
    jobs: Option<Vec<Map<String, Value>>>,
}

pub fn reply_of(outcomes: Vec<Outcome>) -> Reply {
    let mut replies: Vec<Reply> = outcomes.into_iter().map(Reply::from).collect();
    if replies.len() == 1 {
        return replies.remove(0);
    }
    let done = replies.iter().filter(|reply| reply.error.is_none()).count();
    let mut texts = vec![Text::plain(format!("{done} of {} jobs are done.", replies.len()))];
    for (number, reply) in (1..).zip(&mut replies) {
        texts.push(Text::plain(format!(
            "--- job {number} {}",
            if reply.error.is_some() { "stopped" } else { "is done" }
        )));
        texts.append(&mut reply.texts);
    }
    let images = replies.iter_mut().flat_map(|reply| std::mem::take(&mut reply.images)).collect();
    let telling = replies.iter().position(|reply| reply.error.is_some()).unwrap_or(replies.len() - 1);
    let (error, has_read) = (replies[telling].error.clone(), replies.iter().any(|reply| reply.has_read));
    let data = move || {
        let mut data = (replies[telling].data)();
        data["jobs"] = replies.iter().map(|reply| (reply.data)()).collect();
        data
    };
    Reply { data: Box::new(data), texts, images, has_read, error }
}
