//! Which agents are connected, and which tabs are whose.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use serde_json::json;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::ids::TabId;
use tablane_shared::wire::AgentId;

use super::{connection, run};
use crate::browser::Store;
use crate::browser::time::now;
use tablane_shared::grants::BrowserRun;

const ACTION_HOLDS_TAB_MS: f64 = 30_000.0;

/// Tabs belong to a name, so an agent that restarts under its name has them back.
#[derive(Default)]
struct Agents {
    running: BTreeMap<AgentId, String>,
    /// The connection that each name last came with.
    latest: HashMap<String, AgentId>,
    openers: HashMap<TabId, String>,
    last_actions: HashMap<TabId, (String, f64)>,
}

impl Agents {
    /// The other running agent that holds the tab, if there is one.
    fn holder(&self, tab: TabId, asking: &str, now: f64) -> Option<&str> {
        let actor = self.last_actions.get(&tab).filter(|(_, at)| now - at < ACTION_HOLDS_TAB_MS).map(|(name, _)| name);
        let mut holders = self.openers.get(&tab).into_iter().chain(actor);
        holders
            .find(|name| *name != asking && self.running.values().any(|running| running == *name))
            .map(String::as_str)
    }

    fn save(&self) {
        if connection::is_live() {
            Store::Local.set("openers", json!([connection::browser_run(), self.openers.iter().collect::<Vec<_>>()]));
            run::note_witnesses();
        }
    }
}

thread_local! {
    static AGENTS: RefCell<Agents> = RefCell::default();
}

/// Takes up what a stopped or reloaded background knew in this run of the browser.
pub async fn restore(run: &BrowserRun) {
    let saved: Option<(BrowserRun, Vec<(TabId, String)>)> = Store::Local.get("openers").await;
    let openers = saved.filter(|(own, _)| own == run).map(|(_, openers)| openers);
    AGENTS.with_borrow_mut(|agents| agents.openers.extend(openers.unwrap_or_default()));
}

pub fn joined(agent: AgentId, name: String) {
    AGENTS.with_borrow_mut(|agents| {
        agents.latest.insert(name.clone(), agent);
        agents.running.insert(agent, name);
    });
}

pub fn left(agent: AgentId) {
    AGENTS.with_borrow_mut(|agents| agents.running.remove(&agent));
}

/// Forgets the name, unless it has come back since that connection.
pub fn has_stayed_away(agent: AgentId, name: &str) -> bool {
    AGENTS.with_borrow_mut(|agents| agents.latest.get(name) == Some(&agent) && agents.latest.remove(name).is_some())
}

pub fn all_left() {
    AGENTS.with_borrow_mut(|agents| agents.running.clear());
}

pub fn names() -> Vec<String> {
    AGENTS.with_borrow(|agents| agents.running.values().cloned().collect())
}

pub fn name_of(agent: AgentId) -> String {
    AGENTS.with_borrow(|agents| agents.running.get(&agent).cloned().unwrap_or_default())
}

pub fn note_opened(tab: TabId, agent: &str) {
    AGENTS.with_borrow_mut(|agents| {
        agents.openers.insert(tab, agent.to_owned());
        agents.save();
    });
}

pub fn note_action(tab: TabId, agent: &str) {
    AGENTS.with_borrow_mut(|agents| agents.last_actions.insert(tab, (agent.to_owned(), now())));
}

pub fn forget_tab(tab: TabId) {
    AGENTS.with_borrow_mut(|agents| {
        agents.last_actions.remove(&tab);
        if agents.openers.remove(&tab).is_some() {
            agents.save();
        }
    });
}

pub fn opener_of(tab: TabId) -> Option<String> {
    AGENTS.with_borrow(|agents| agents.openers.get(&tab).cloned())
}

pub fn is_operators(tab: TabId) -> bool {
    connection::is_live() && opener_of(tab).is_none()
}

pub fn require_free(tab: TabId, agent: &str) -> ToolResult<()> {
    AGENTS.with_borrow(|agents| match agents.holder(tab, agent, now()) {
        Some(other) => Err(ErrorCode::TabBusy.because(format!(
            "The agent {other:?} is working in this tab. You may read it; to act, open your own with BrowserGoto."
        ))),
        None => Ok(()),
    })
}

/// `what` is what only the opener may do.
pub fn require_opener(tab: TabId, agent: &str, what: &str) -> ToolResult<()> {
    if !connection::is_live() || opener_of(tab).is_some_and(|opener| opener == agent) {
        return Ok(());
    }
    Err(ErrorCode::TabBusy.because(format!(
        "On the live lane you can {what} only a tab that you opened. BrowserGoto with lane live and no tabId opens one."
    )))
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    fn a_tab_is_held_by_its_running_opener_and_for_a_while_by_its_last_actor() {
        let mut agents = Agents::default();
        agents.running.extend([(AgentId(1), "a".to_owned()), (AgentId(2), "b".to_owned())]);
        agents.openers.insert(TabId(1), "a".to_owned());
        agents.last_actions.insert(TabId(2), ("a".to_owned(), 0.0));
        assert_eq!(agents.holder(TabId(1), "b", 1e9), Some("a"));
        assert_eq!(agents.holder(TabId(1), "a", 0.0), None);
        assert_eq!(agents.holder(TabId(2), "b", 29_000.0), Some("a"));
        assert_eq!(agents.holder(TabId(2), "b", 31_000.0), None);
        agents.running.remove(&AgentId(1));
        assert_eq!(agents.holder(TabId(1), "b", 0.0), None);
    }
}
