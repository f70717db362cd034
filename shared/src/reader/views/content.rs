//! What a read returns, and how the data behind a rendering is drawn from it.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::barriers::Barrier;
use crate::ids::NodeId;
use crate::probe::vocabulary::Tag;
use crate::reader::semantics::names::accessible_name;
use crate::reader::semantics::roles::{Role, has_aria_name};
use crate::reader::semantics::state::{self, State, is_false};
use crate::reader::snapshot::Snapshot;
use crate::reader::text::outline::{Mark, MarkKind, Outline};
use crate::reader::tree::dom::{Embedded, Index, ROOT};
use crate::text::markers::{escape, escape_line};
use crate::text::words::shortened;

const MAX_CONTEXT_BYTES: usize = 80;
const MAX_OPTIONS: usize = 50;

#[derive(Default, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Content {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<Vec<SceneNode>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regions: Option<Vec<Region>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The lines that went since the last read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed: Option<Vec<String>>,
    #[serde(skip_serializing_if = "is_false")]
    pub truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// About how many tokens the cursor leads to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_left: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub barrier: Option<Barrier>,
    /// Scrolling brings more than the page holds now.
    #[serde(skip_serializing_if = "is_false")]
    pub loads_more: bool,
    /// Why there is little or nothing to show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
    /// The agent's last read had this title and URL, so the text need not repeat them.
    #[schemars(skip)]
    #[serde(skip_serializing_if = "is_false")]
    pub heading_is_known: bool,
    /// The text rendering, already escaped.
    #[schemars(skip)]
    #[serde(skip_serializing_if = "String::is_empty")]
    pub body: String,
}

impl Content {
    pub fn add_remark(&mut self, remark: Option<String>) {
        self.remark =
            [self.remark.take(), remark].into_iter().flatten().reduce(|first, second| format!("{first} {second}"));
    }

    /// Our own lines, for outside the markers.
    pub fn notes(&self) -> Vec<String> {
        let left = self.tokens_left.map_or_default(|tokens| format!(" ({tokens} tokens more)"));
        let notes = [
            self.barrier.map(|barrier| format!("barrier={barrier}")),
            self.remark.clone(),
            self.loads_more.then(|| "The page loads more on scrolling.".to_owned()),
            self.cursor.as_ref().map(|cursor| format!("truncated: cursor={cursor}{left}")),
        ];
        notes.into_iter().flatten().collect()
    }
}

#[derive(Default, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SceneNode {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_id: Option<NodeId>,
    pub role: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub href: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<u8>,
    #[serde(flatten)]
    pub state: State,
    /// A drop-down's first options.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<String>>,
    /// The row or card of a control that has namesakes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// The tokens that a folded region stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folded: Option<u32>,
    /// The origin of a frame that has no grant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Region {
    pub node_id: NodeId,
    pub role: String,
    pub name: String,
    pub tokens: u32,
}

pub(crate) fn nodes(snapshot: &Snapshot, outline: &Outline) -> Vec<SceneNode> {
    let mut namesakes = FxHashMap::<_, u32>::default();
    for control in snapshot.page.controls(ROOT) {
        *namesakes.entry(snapshot.name(control)).or_default() += 1;
    }
    let mut structures = outline.structures.iter().peekable();
    let mut nodes = Vec::with_capacity(outline.marks.len());
    for mark in &outline.marks {
        while let Some(&(_, element)) = structures.next_if(|structure| structure.0 <= mark.span.start) {
            nodes.push(structure(snapshot, element));
        }
        // The text escapes a bar within a cell.
        let label = &*outline.slice(mark.label).trim().replace("\\|", "|");
        let named =
            |role: Role| SceneNode { role: role.name().to_owned(), name: label.to_owned(), ..SceneNode::default() };
        nodes.push(match mark.kind {
            MarkKind::Gone => continue,
            MarkKind::Text | MarkKind::Heading(_) | MarkKind::Image if label.is_empty() => continue,
            MarkKind::Text => named(Role::Text),
            MarkKind::Heading(level) => SceneNode { level: Some(level), ..named(Role::Heading) },
            MarkKind::Image if snapshot.page.roles[mark.node] == Role::Image => named(Role::Image),
            MarkKind::Image => {
                SceneNode { state: state::of(&snapshot.page, mark.node), ..structure(snapshot, mark.node) }
            }
            MarkKind::Fold(id, role, tokens) => SceneNode { node_id: Some(id), folded: Some(tokens), ..named(role) },
            MarkKind::Node(id, role) if snapshot.page.is_control(mark.node) => {
                let has_namesakes = namesakes.get(&snapshot.name(mark.node)).is_some_and(|&count| count > 1);
                control(snapshot, mark, SceneNode { node_id: Some(id), ..named(role) }, has_namesakes)
            }
            MarkKind::Node(id, Role::Row) => {
                let (name, state) =
                    (escape_line(&snapshot.name(mark.node)).into_owned(), state::of(&snapshot.page, mark.node));
                SceneNode { node_id: Some(id), name, state, ..named(Role::Row) }
            }
            MarkKind::Node(id, role) => {
                let withheld = match snapshot.page.dom.embedded.get(&mark.node) {
                    Some(Embedded::Withheld(origin)) => Some(origin.clone()),
                    _ => None,
                };
                SceneNode { node_id: Some(id), withheld, ..named(role) }
            }
        });
        // A control's name need not hold its visible words.
        if let Some(name) = nodes.last().map(|node| &node.name).filter(|&name| name != label && !label.is_empty()) {
            let words = label.strip_prefix(name).and_then(|rest| rest.strip_prefix(": ")).unwrap_or(label);
            nodes.push(SceneNode { name: words.to_owned(), ..named(Role::Text) });
        }
    }
    nodes
}

fn structure(snapshot: &Snapshot, node: Index) -> SceneNode {
    let (page, role) = (&snapshot.page, snapshot.page.roles[node]);
    // Its content follows as nodes of its own.
    let is_named = !role.takes_name_from_content() || has_aria_name(&page.dom, node);
    let name = if is_named { shortened(accessible_name(page, node), MAX_CONTEXT_BYTES) } else { String::new() };
    SceneNode { role: role.name().to_owned(), name, ..SceneNode::default() }
}

/// Completes a node that is named by its label.
fn control(snapshot: &Snapshot, mark: &Mark, labelled: SceneNode, has_namesakes: bool) -> SceneNode {
    let (page, dom, node) = (&snapshot.page, &snapshot.page.dom, mark.node);
    let options =
        || state::options(page, node).take(MAX_OPTIONS).map(|option| state::option_label(page, option)).collect();
    let dialog = || snapshot.records.of(page, node).map(|dialog| dom.subtree(dialog));
    let row = has_namesakes.then(|| snapshot.row_of(node).or_else(dialog)).flatten();
    let (name, state) = (snapshot.name(node), state::of(page, node));
    let is_label_whole = mark.label.start > mark.span.start;
    let is_label_its_name = !is_label_whole || name.ends_with('…');
    SceneNode {
        name: if is_label_its_name && !labelled.name.is_empty() {
            labelled.name
        } else {
            escape_line(&name).into_owned()
        },
        href: dom.href(node),
        // A value that the budget cut goes on as text.
        state: State {
            value: state.value.map(|value| escape(&shortened(value, mark.span.range().len())).into_owned()),
            ..state
        },
        options: (dom.tag(node) == Tag::Select).then(options),
        context: row.map(|row| snapshot.words_of(row, MAX_CONTEXT_BYTES)),
        ..labelled
    }
}

pub(crate) fn regions(outline: &Outline) -> Vec<Region> {
    let region = |mark: &Mark| {
        let MarkKind::Fold(node_id, role, tokens) = mark.kind else { return None };
        Some(Region { node_id, role: role.name().to_owned(), name: outline.slice(mark.label).to_owned(), tokens })
    };
    outline.marks.iter().filter_map(region).collect()
}

pub(crate) fn removed(outline: &Outline) -> Option<Vec<String>> {
    let gone = outline.marks.iter().filter(|mark| mark.kind == MarkKind::Gone);
    Some(gone.map(|mark| outline.slice(mark.label).to_owned()).collect::<Vec<_>>()).filter(|lines| !lines.is_empty())
}
