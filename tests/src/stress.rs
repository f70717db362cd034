//! Acts again and again on a list that changes at random, and compares each reply with what the page says happened.

use serde_json::json;

use crate::{Browser, Fixture, Lane, Site};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Churn {
    /// Rows are re-rendered, reordered and given other records.
    Recycling,
    /// Only relative times change.
    Ticking,
}

/// All that tells one row from another.
pub const ROWS: [&str; 5] = ["order", "number", "amount", "value", "japanese"];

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

pub fn run(browser: Browser, rows: &str, churn: Churn, actions: usize) -> Tally {
    let path = format!("/pages/churn.html?rows={rows}{}", if churn == Churn::Recycling { "&recycle" } else { "" });
    let page = Fixture::on(browser, Lane::Automation, Site::start(), &path);
    let (mut tally, mut read) = (Tally::default(), page.read(json!({})));
    for turn in 0..actions {
        let (name, action) = if turn % 4 == 3 { ("Note", "fill") } else { ("Cancel", "click") };
        let nodes = read["nodes"].as_array().unwrap();
        let (place, control) =
            nodes.iter().enumerate().filter(|(_, node)| node["name"] == name).nth(turn * 5 % 8).unwrap();
        // A row's first cell follows the button of the row before, or the last header.
        let first_cell = &nodes
            [nodes[..place].iter().rposition(|node| node["name"] == "Cancel" || node["name"] == "Do").unwrap() + 1];
        let key = first_cell.get("value").unwrap_or(&first_cell["name"]).as_str().unwrap().to_owned();
        let arguments =
            json!({"action": action, "nodeId": control["nodeId"], "value": format!("note {turn}"), "read": "none"});
        let reply = page.call("BrowserInteract", arguments);
        let before = std::mem::replace(&mut read, page.read(json!({})));
        let taken_by =
            (read["title"] != before["title"]).then(|| read["title"].as_str().unwrap().split_once(' ').unwrap().1);
        *if reply.is_error { &mut tally.refused } else { &mut tally.done } += 1;
        tally.wrong += usize::from(taken_by.is_some_and(|taken_by| taken_by != key));
        tally.false_successes += usize::from(!reply.is_error && taken_by.is_none());
        tally.false_refusals +=
            usize::from(reply.is_error && reply.json()["error"]["effect"] == "none" && taken_by.is_some());
    }
    tally
}
