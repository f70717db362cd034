//! One look at a page, with everything the passes found, and the questions that actions and screenshots ask of it.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claim::Claim;
use super::dom::{Embedded, Index, ROOT};
use super::facts::{FrameKey, FrameTree, Handle};
use super::geometry::{Rect, Viewport};
use super::layout::{Layout, is_pane, region_name};
use super::main_content::Standing;
use super::names::{Source, accessible_name, control_name};
use super::outline::{MarkKind, Outline};
use super::page::Page;
use super::phrases::{Address, Phrases};
use super::records::Records;
use super::roles::Role;
use super::rows::{self, FlatRows};
use super::vocabulary::{Key, Tag};
use super::words::{collapsed, shortened};
use super::writer::{self, Style};
use super::{secrecy, signs, state, wording};
use crate::ids::NodeId;
use crate::markers::escape_line;
use crate::secrets::{self, Held, Secret, Thoroughness};

/// What an action needs to know about a node.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub frame: FrameKey,
    pub claim: Claim,
    pub is_secret: bool,
    /// It is a cell's editor, which closes when it loses the focus.
    pub is_in_grid: bool,
    pub role: String,
    pub name: String,
    pub disabled: bool,
    pub checked: Option<bool>,
    pub value: Option<String>,
    pub rect: Rect,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Element {
    pub node_id: NodeId,
    pub role: String,
    pub name: String,
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

pub struct Snapshot {
    pub(super) page: Page,
    pub(super) records: Records,
    pub(super) layout: Layout,
    control_names: FxHashMap<Index, (String, Source)>,
    /// What its secret fields hold.
    pub secrets: Vec<Held>,
    enclosures: Vec<u32>,
    flat_rows: OnceCell<FlatRows>,
    phrases: OnceCell<Phrases>,
    /// 0 for none. Plain text gets an id only when a query finds it.
    ids: Vec<Cell<u32>>,
    scene: OnceCell<Rc<Outline>>,
}

impl Snapshot {
    /// `secret_fields` are those of the earlier looks, and get this one's.
    pub(super) fn new(tree: &FrameTree, secret_fields: &mut FxHashSet<Address>) -> Self {
        let mut page = Page::new(tree);
        let records = Records::find(&page);
        let (fields, secrets) = secrecy::judge(&page, &records, secret_fields);
        secret_fields.extend(fields.iter().map(|&field| page.dom.address(field)));
        page.secret_fields = Some(fields);
        let layout = Layout::find(&page, &records);
        Self {
            control_names: page.controls(ROOT).map(|node| (node, control_name(&page, &records, node))).collect(),
            enclosures: rows::enclosures(&page, layout.modal),
            layout,
            records,
            secrets,
            flat_rows: OnceCell::new(),
            phrases: OnceCell::new(),
            ids: vec![Cell::new(0); page.dom.nodes.len()],
            scene: OnceCell::new(),
            page,
        }
    }

    pub(super) fn id(&self, node: Index) -> Option<NodeId> {
        Some(NodeId(self.ids[node].get())).filter(|id| id.0 != 0)
    }

    pub(super) fn set_id(&self, node: Index, id: NodeId) {
        self.ids[node].set(id.0);
    }

    pub(super) fn find(&self, id: NodeId) -> Option<Index> {
        self.ids.iter().position(|known| known.get() == id.0).filter(|_| id.0 != 0)
    }

    pub(super) fn name(&self, node: Index) -> Cow<'_, str> {
        match self.control_names.get(&node) {
            Some((name, _)) => name.into(),
            None if self.layout.region(node).is_some() => region_name(&self.page, node).into(),
            None if self.page.roles[node] == Role::Image => accessible_name(&self.page, node).into(),
            None => shortened(self.page.visible_text(node, 120), 120).into(),
        }
    }

    pub(super) fn name_source(&self, node: Index) -> Source {
        self.control_names.get(&node).map_or(Source::Stated, |(_, source)| *source)
    }

    pub(super) fn is_name_guessed(&self, node: Index) -> bool {
        self.name_source(node) != Source::Stated
    }

    /// Whether it is a region, which stays what it is whatever it holds.
    pub(super) fn is_fixture(&self, node: Index) -> bool {
        self.layout.region(node).is_some() && !self.page.is_control(node)
    }

    /// The dialog, menu, frame or bar that a node is in, or the root.
    pub(super) fn enclosure(&self, node: Index) -> Index {
        self.enclosures[node] as Index
    }

    pub(super) fn flat_rows(&self) -> &FlatRows {
        self.flat_rows.get_or_init(|| FlatRows::find(self))
    }

    pub(super) fn phrases(&self) -> &Phrases {
        self.phrases.get_or_init(|| Phrases::of(&self.page, &self.records))
    }

    /// What a run of nodes shows, with its fields' values.
    pub(super) fn words_of(&self, nodes: std::ops::Range<Index>, max: usize) -> String {
        let (page, dom) = (&self.page, &self.page.dom);
        let tops =
            std::iter::successors(Some(nodes.start), |&node| Some(dom.end(node)).filter(|next| *next < nodes.end));
        let values = nodes
            .clone()
            .take(max * 8)
            .filter(|&node| page.is_control(node))
            .filter_map(|field| state::value(page, field));
        let words: Vec<String> = tops.take(max).map(|node| page.visible_text(node, max)).chain(values).collect();
        shortened(collapsed(&words.join(" ")), max)
    }

    pub(super) fn role(&self, node: Index) -> Role {
        match (self.page.roles[node], self.layout.region(node)) {
            (role, _) if self.page.is_control(node) => role,
            (_, Some(region)) => region,
            (role @ (Role::Heading | Role::Image), _) => role,
            _ => Role::Text,
        }
    }

    /// The whole page, rendered.
    pub(super) fn scene(&self) -> &Rc<Outline> {
        self.scene.get_or_init(|| Rc::new(writer::write(self, ROOT, Style::Scene)))
    }

    pub(super) fn is_left_out_of_article(&self, node: Index) -> bool {
        let role = self.page.roles[node];
        let heads_column = || self.page.dom.ancestors(node).take(3).any(|up| self.page.roles[up].is_cell());
        let is_widget = role.is_field() || (role == Role::Button && self.page.bulks[node].text < 30 && !heads_column());
        self.layout.main.standings[node] != Standing::Plain || is_widget
    }

    pub(super) fn target(&self, node: Index, claim: Claim) -> Target {
        let (page, dom) = (&self.page, &self.page.dom);
        let state = state::of(page, node);
        Target {
            frame: dom.frame(node).key,
            claim,
            is_secret: dom.subtree(node).take(20).any(|part| page.is_secret(part)),
            is_in_grid: dom.ancestors(node).take(6).any(|up| page.roles[up] == Role::GridCell),
            role: self.role(node).name().to_owned(),
            name: self.name(node).into_owned(),
            disabled: state.disabled,
            checked: state.checked,
            value: state.value,
            rect: dom.rect(node),
        }
    }

    /// Whether the visible text holds `needle`. Case counts; the amount of white space does not.
    pub fn shows_text(&self, needle: &str) -> bool {
        let (page, needle) = (&self.page, collapsed(needle));
        let is_drawn_by_field = |node: Index| {
            let shown =
                page.dom.fact(node, Key::Value).filter(|_| !page.roles[node].is_checkable() && !page.is_secret(node));
            page.dom.tag(node) != Tag::Select && shown.is_some_and(|value| collapsed(value).contains(&needle))
        };
        page.visible_text(ROOT, usize::MAX).contains(&needle) || page.controls(ROOT).any(is_drawn_by_field)
    }

    /// Whether the page has next to no content, says that it is busy, or shows a bare loading indicator.
    pub fn looks_unfinished(&self) -> bool {
        signs::looks_unfinished(self)
    }

    /// What a screenshot must blank: secret fields, text that repeats a secret, and frames that were not read.
    pub fn private_areas(&self, known: &[Secret]) -> Vec<Rect> {
        let dom = &self.page.dom;
        let is_unread = |node| dom.embedded.get(&node).is_some_and(|content| !matches!(content, Embedded::Read(_)));
        let is_private = |&node: &Index| {
            let sight = self.page.sights[node];
            let shown = dom.fact(node, Key::Value).unwrap_or(dom.text(node));
            let repeats_one = || secrets::strike(shown, known, Thoroughness::Page) != shown;
            (sight.rendered && self.page.is_secret(node)) || (sight.seen && (is_unread(node) || repeats_one()))
        };
        dom.all().filter(is_private).map(|node| dom.rect(node)).filter(|rect| rect.area() > 0.0).collect()
    }

    /// One escaped line that names an element, such as one that covers another, with its first controls.
    pub fn describe(&self, frame: FrameKey, handle: Handle) -> String {
        const MAX_CONTROLS: usize = 6;
        let (page, dom) = (&self.page, &self.page.dom);
        let Some(hit) = dom.find(frame, handle) else { return "an element that has just appeared".to_owned() };
        // A hit lands on some part of a bar or a dialog; the whole says more.
        let floats = |&node: &Index| {
            page.roles[node].is_dialog()
                || dom.is(node, Key::Position, "fixed")
                || dom.is(node, Key::Position, "sticky")
        };
        let whole = std::iter::once(hit).chain(dom.ancestors(hit)).find(floats).unwrap_or(hit);
        let node = if page.has_content(whole) { whole } else { self.layout.modal.unwrap_or(whole) };
        let words = (!page.is_control(node)).then(|| {
            let role = if self.role(node) == Role::Text { "element" } else { self.role(node).name() };
            let text = shortened(page.visible_text(node, 120), 120);
            let words = if text.is_empty() { control_name(page, &self.records, node).0 } else { text };
            format!("{role} \"{}\"", escape_line(&words))
        });
        let controls = page.controls(node).take(MAX_CONTROLS).filter_map(|control| self.control_line(control));
        words.into_iter().chain(controls).collect::<Vec<_>>().join(" ")
    }

    /// A control as a scene shows it.
    pub fn describe_control(&self, frame: FrameKey, handle: Handle) -> Option<String> {
        self.control_line(self.page.dom.find(frame, handle)?)
    }

    fn control_line(&self, control: Index) -> Option<String> {
        let (mut line, kind) = (Outline::default(), MarkKind::Node(self.id(control)?, self.page.roles[control]));
        line.push_node(&self.name(control), control, kind, &wording::control_details(self, control));
        Some(line.text)
    }

    /// The pane that a wheel would scroll, where the document itself does not scroll.
    pub fn main_scroll_pane(&self) -> Option<(FrameKey, Handle)> {
        let (page, dom, viewport) = (&self.page, &self.page.dom, self.viewport());
        let document_scrolls = viewport.page_height > viewport.height + 8.0;
        let root = self.layout.modal.or((!document_scrolls).then_some(ROOT))?;
        let panes = dom.subtree(root).filter(|&node| page.sights[node].in_view && is_pane(page, node));
        panes
            .max_by_key(|&pane| dom.rect(pane).intersection(dom.rect(ROOT)).area() as u32)
            .map(|pane| dom.address(pane))
    }

    pub(super) fn heading(&self) -> (&str, &str) {
        let top = &self.page.dom.frames[0];
        (&top.title, &top.url)
    }

    pub fn viewport(&self) -> Viewport {
        self.page.dom.frames[0].viewport
    }
}
