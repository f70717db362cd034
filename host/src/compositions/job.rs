//! Runs a composition that is a script.

use serde_json::{Value, json};
use tablane_shared::calls::action::Act;
use tablane_shared::calls::{Manner, PageInfo, Plan, Planned};
use tablane_shared::error::Effect;
use tablane_shared::ids::Lane;

use crate::tools::run::{self, RunInput};
use crate::tools::{Context, Reply, arguments};

/// What a job takes beside its own params.
pub const RUN_ARGUMENTS: [&str; 4] = ["tabId", "lane", "clientId", "maxTokens"];

pub struct Job {
    pub script: String,
    pub lane: Option<Lane>,
    pub params: Vec<String>,
}

impl Job {
    pub async fn run(&self, context: &Context, mut given: Value) -> Reply {
        let mut take = |name: &String| match given.as_object_mut().and_then(|given| given.remove(name)) {
            Some(Value::String(text)) => text,
            other => other.map_or_default(|value| value.to_string()),
        };
        let params = self.params.iter().map(|name| (name.clone(), take(name))).collect();
        if ["tabId", "lane", "clientId"].iter().all(|name| given.get(name).is_none()) {
            given["lane"] = json!(self.lane);
        }
        let (lines, input) = match run::parse(&self.script, Some(&params))
            .and_then(|lines| Ok((lines, arguments::parse::<RunInput>(given)?)))
        {
            Ok(parsed) => parsed,
            Err(error) => return error.into(),
        };
        let opens_its_tab = input.tab_id.is_none();
        let mut outcome = run::run(context, input, &lines).await;
        if let Some((error, _)) = &mut outcome.failure {
            error.effect = if outcome.has_acted && error.effect == Effect::None { Effect::Done } else { error.effect };
            error.message.push_str(" Finish the job by hand in this tab, and save it again.");
        } else if let Some(route) = outcome.page().map(PageInfo::route).filter(|_| opens_its_tab) {
            for tab in outcome.tabs() {
                let close = Planned { act: Act::CloseTab, line: 0, optional: false, on_dialog: None };
                let _ = context.act(route, Plan::new(tab, vec![close], Manner::Single)).await;
            }
            outcome.remark("The job is done, and its tab is closed.".to_owned());
        }
        outcome.into()
    }
}
