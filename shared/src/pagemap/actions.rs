//! Ranks a page's controls for the task at hand, and keeps as many as the budget allows.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MapOptions, Survey, TaskHint, Zone};
use crate::ids::NodeId;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::semantics::roles::Role;
use crate::reader::text::wording;
use crate::reader::tree::dom::{Index, ROOT};
use crate::text::markers::escape_line;
use crate::text::tokens::estimate_tokens;
use crate::text::words::shortened;

const LEAST_TOKENS: usize = 250;
const MOST_NAME_BYTES: usize = 90;
const MOST_STATE_BYTES: usize = 200;
const MOST_CONTEXT_BYTES: usize = 40;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MapAction {
    #[serde(rename = "ref")]
    pub reference: Option<u32>,
    pub role: String,
    pub name: String,
    /// Its value, flags and options, escaped.
    pub state: Option<String>,
    /// The row or card of a control that has namesakes.
    pub context: Option<String>,
}

impl MapAction {
    pub fn line(&self) -> String {
        let mut line = self.reference.map_or("- ".to_owned(), |number| format!("[{number}] "));
        line.extend([&*self.role, ": ", &*escape_line(&self.name)]);
        line.extend(self.state.iter().map(|state| format!(" ({state})")));
        line.extend(self.context.iter().map(|context| format!(" (in: {})", escape_line(context))));
        line
    }
}

/// The actions in the page's order, and how many were left out. `shown` have their refs in another section.
pub fn choose(survey: &Survey, options: &MapOptions, shown: &[NodeId]) -> (Vec<MapAction>, usize) {
    let (snapshot, page) = (survey.snapshot, &survey.snapshot.page);
    let mut seen_links = FxHashSet::default();
    let is_new = |&node: &Index| {
        let href = page.dom.fact(node, Key::Href).filter(|href| href.len() > 1 && !href.starts_with("javascript:"));
        href.is_none_or(|href| seen_links.insert((href, snapshot.name(node))))
    };
    let mut namesakes = FxHashMap::<_, u32>::default();
    let mut ranked: Vec<Index> = page.controls(ROOT).filter(is_new).collect();
    ranked.iter().for_each(|&node| *namesakes.entry(snapshot.name(node)).or_default() += 1);
    // "Reply" and "Share" under every entry say less than the entries' own links.
    let is_routine = |node: Index| page.roles[node] == Role::Link && namesakes[&snapshot.name(node)] > 2;
    ranked.sort_by_cached_key(|&node| {
        Reverse(score(survey, node, options.hint, shown) - 45 * i32::from(is_routine(node)))
    });

    let percent = match options.hint {
        Some(TaskHint::Detail) => 20,
        None => 40,
        Some(TaskHint::General) => 60,
        Some(TaskHint::Search | TaskHint::Cart | TaskHint::Form) => 100,
    };
    let mut room = (options.content_tokens * percent / 100).max(LEAST_TOKENS);
    let mut kept = Vec::new();
    for &node in &ranked {
        let (role, name, details) =
            (page.roles[node].name(), snapshot.name(node), wording::control_details(snapshot, node));
        let record = (namesakes[&name] > 1).then(|| snapshot.records.of(page, node)).flatten();
        let state = details.trim_prefix(role).trim().to_owned();
        let action = MapAction {
            reference: snapshot.id(node).filter(|_| options.with_refs).map(|id| id.0),
            role: role.to_owned(),
            name: shortened(name.into_owned(), MOST_NAME_BYTES),
            state: Some(shortened(state, MOST_STATE_BYTES)).filter(|state| !state.is_empty()),
            context: record.map(|record| survey.text(record, MOST_CONTEXT_BYTES)),
        };
        let Some(left) = room.checked_sub(estimate_tokens(&action.line()) + 1) else { break };
        room = left;
        kept.push((node, action));
    }
    kept.sort_by_key(|(node, _)| (survey.zones[*node] != Zone::Modal, *node));
    let omitted = ranked.len() - kept.len();
    (kept.into_iter().map(|(_, action)| action).collect(), omitted)
}

fn score(survey: &Survey, node: Index, hint: Option<TaskHint>, shown: &[NodeId]) -> i32 {
    let (snapshot, page) = (survey.snapshot, &survey.snapshot.page);
    let (role, name) = (page.roles[node], snapshot.name(node));
    let is_input = role.is_field() || role.is_checkable();
    let is_search = role == Role::Searchbox || (role.is_field() && name.to_lowercase().contains("search"));
    let in_form = || {
        page.dom
            .ancestors(node)
            .take(12)
            .any(|up| snapshot.layout.region(up) == Some(Role::Form) || page.dom.tag(up) == Tag::Form)
    };
    let place = match survey.zones[node] {
        Zone::Modal => 200,
        Zone::Main => 30,
        Zone::Surroundings => 15,
        Zone::Chrome if is_search => 30,
        Zone::Chrome => -15,
    };
    let kind = match role {
        _ if role.is_field() => 45,
        Role::Link => 10 * i32::from(name.len() >= 20),
        _ => 20,
    };
    let for_task = match hint {
        Some(TaskHint::Search) if is_search || role == Role::Link => 60,
        Some(TaskHint::Cart) if super::shop::is_buying(&name) => 150,
        Some(TaskHint::Cart) if role != Role::Link && survey.zones[node] != Zone::Chrome => 60,
        Some(TaskHint::Form) if is_input || (role == Role::Button && in_form()) => 100,
        _ => 0,
    };
    let in_view = page.dom.subtree(node).take(8).any(|part| page.visibility[part].in_view);
    // A link without words is mostly the picture beside one that has them, or a footnote's number.
    let is_telling = is_input || name.chars().any(char::is_alphabetic) || (role != Role::Link && !name.is_empty());
    let is_repeat = role == Role::Link && snapshot.id(node).is_some_and(|id| shown.contains(&id));
    place + kind + for_task + 40 * i32::from(in_view) - 45 * i32::from(!is_telling) - 60 * i32::from(is_repeat)
}
