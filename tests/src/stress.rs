//! Acts again and again on a list that changes at random, and compares each reply with what the page says happened.

use serde_json::json;

use crate::{Browser, Fixture, Lane, Site};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Churn {
    /// Rows are re-rendered, reordered and given other records.
    Recycling,
    /// Only times and counters change.
    Ticking,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub done: usize,
    pub refused: usize,
    /// Another record than the one that was read took the action.
    pub wrong: usize,
    /// The reply was a success, and no record took the action.
    pub false_successes: usize,
    /// The reply had `effect: none`, and a record took the action.
    pub false_refusals: usize,
}

pub fn run(browser: Browser, churn: Churn, actions: usize) -> Tally {
    let path = if churn == Churn::Recycling { "/pages/churn.html?recycle" } else { "/pages/churn.html" };
    let page = Fixture::on(browser, Lane::Automation, Site::start(), path);
    let (mut tally, mut read) = (Tally::default(), page.read(json!({})));
    for turn in 0..actions {
        let (role, action) = if turn % 4 == 3 { ("textbox", "fill") } else { ("button", "click") };
        let controls: Vec<_> = read["nodes"].as_array().unwrap().iter().filter(|node| node["role"] == role).collect();
        let control = controls[turn * 5 % controls.len()];
        let order = control["context"].as_str().unwrap().split(' ').nth(1).unwrap().to_owned();
        let arguments =
            json!({"action": action, "nodeId": control["nodeId"], "value": format!("note {turn}"), "read": "none"});
        let reply = page.call("BrowserInteract", arguments);
        let before = std::mem::replace(&mut read, page.read(json!({})));
        let taken_by =
            (read["title"] != before["title"]).then(|| read["title"].as_str().unwrap().split(' ').nth(1).unwrap());
        *if reply.is_error { &mut tally.refused } else { &mut tally.done } += 1;
        tally.wrong += usize::from(taken_by.is_some_and(|taken_by| taken_by != order));
        tally.false_successes += usize::from(!reply.is_error && taken_by.is_none());
        tally.false_refusals +=
            usize::from(reply.is_error && reply.json()["error"]["effect"] == "none" && taken_by.is_some());
    }
    tally
}
