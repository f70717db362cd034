//! A page with its records, regions and names: all that is known of it before it is written.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Layout, region_name};
use super::main_content::Standing;
use super::popups;
use super::rows::{self, FlatRows};
use crate::geometry::Viewport;
use crate::ids::NodeId;
use crate::probe::vocabulary::Tag;
use crate::reader::FrameTree;
use crate::reader::semantics::names::{Source, accessible_name, control_name};
use crate::reader::semantics::page::Page;
use crate::reader::semantics::records::Records;
use crate::reader::semantics::roles::Role;
use crate::reader::semantics::{secrecy, state, wires};
use crate::reader::tree::dom::{Index, ROOT};
use crate::reader::tree::facts::Address;
use crate::secrets::Held;
use crate::text::words::{collapsed, shortened};

pub struct Structure {
    pub(crate) page: Page,
    pub(crate) records: Records,
    pub(crate) layout: Layout,
    control_names: FxHashMap<Index, (String, Source)>,
    /// What its secret fields hold.
    pub secrets: Vec<Held>,
    enclosures: Vec<u32>,
    flat_rows: OnceCell<FlatRows>,
    popups: OnceCell<Vec<Index>>,
    /// 0 for none. Plain text gets an id only when a query finds it.
    ids: Vec<Cell<u32>>,
}

impl Structure {
    /// `secret_fields` are those of the earlier looks, and get this one's.
    pub(crate) fn new(tree: &FrameTree, secret_fields: &mut FxHashSet<Address>) -> Self {
        let mut page = Page::new(tree);
        page.wires = wires::find(&page);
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
            popups: OnceCell::new(),
            ids: vec![Cell::new(0); page.dom.nodes.len()],
            page,
        }
    }

    pub(crate) fn id(&self, node: Index) -> Option<NodeId> {
        Some(NodeId(self.ids[node].get())).filter(|id| id.0 != 0)
    }

    pub(crate) fn set_id(&self, node: Index, id: NodeId) {
        self.ids[node].set(id.0);
    }

    pub(crate) fn find(&self, id: NodeId) -> Option<Index> {
        self.ids.iter().position(|known| known.get() == id.0).filter(|_| id.0 != 0)
    }

    pub(crate) fn name(&self, node: Index) -> Cow<'_, str> {
        match self.control_names.get(&node) {
            Some((name, _)) => name.into(),
            None if self.layout.region(node).is_some() => region_name(&self.page, node).into(),
            None if self.page.roles[node] == Role::Image => accessible_name(&self.page, node).into(),
            None => shortened(self.page.visible_text(node, 120), 120).into(),
        }
    }

    pub(crate) fn name_source(&self, node: Index) -> Source {
        self.control_names.get(&node).map_or(Source::Stated, |(_, source)| *source)
    }

    /// Whether it is a region, which stays what it is whatever it holds.
    pub(crate) fn is_fixture(&self, node: Index) -> bool {
        self.layout.region(node).is_some() && !self.page.is_control(node)
    }

    /// The dialog, menu, frame or bar that a node is in, or the root.
    pub(crate) fn enclosure(&self, node: Index) -> Index {
        self.enclosures[node] as Index
    }

    pub(crate) fn popups(&self) -> &[Index] {
        self.popups.get_or_init(|| popups::find(&self.page))
    }

    pub(crate) fn flat_rows(&self) -> &FlatRows {
        self.flat_rows.get_or_init(|| FlatRows::find(&self.page, &self.records, &self.control_names))
    }

    /// What a run of nodes shows, with its fields' values.
    pub(crate) fn words_of(&self, nodes: std::ops::Range<Index>, max: usize) -> String {
        let (page, dom) = (&self.page, &self.page.dom);
        let tops = dom.tops(nodes.clone());
        let values = nodes
            .clone()
            .take(max * 8)
            .filter(|&node| page.is_control(node))
            .filter_map(|field| state::value(page, field));
        let words: Vec<String> = tops.take(max).map(|node| page.visible_text(node, max)).chain(values).collect();
        shortened(collapsed(&words.join(" ")), max)
    }

    pub(crate) fn role(&self, node: Index) -> Role {
        match (self.page.roles[node], self.layout.region(node)) {
            (role, _) if self.page.is_control(node) => role,
            (_, Some(region)) => region,
            (Role::Row, _) if self.page.is_choosable_row(node) => Role::Row,
            (role @ (Role::Heading | Role::Image), _) => role,
            _ => Role::Text,
        }
    }

    pub(crate) fn is_left_out_of_article(&self, node: Index) -> bool {
        let role = self.page.roles[node];
        let heads_column = || self.page.dom.ancestors(node).take(3).any(|up| self.page.roles[up].is_cell());
        let is_widget =
            role.is_field() || (role == Role::Button && self.page.totals[node].text < 30 && !heads_column());
        self.layout.main.standings[node] != Standing::Plain || is_widget
    }

    pub(crate) fn heading(&self) -> (&str, &str) {
        let top = &self.page.dom.frames[0];
        (&top.title, &top.url)
    }

    pub fn viewport(&self) -> Viewport {
        self.page.dom.frames[0].viewport
    }

    /// The element that is a node's row, item or card.
    pub(crate) fn record_of(&self, node: Index) -> Option<Index> {
        rows::record_of(&self.page, &self.records, node)
    }

    pub(crate) fn row_of(&self, node: Index) -> Option<Range<Index>> {
        let flat = || self.flat_rows().rows.get(&node).map(|(row, _)| row.clone());
        self.record_of(node).map(|record| self.page.dom.subtree(record)).or_else(flat)
    }

    /// The rows of the list that a node's row is in.
    pub(crate) fn rows_like(&self, node: Index, row: &Range<Index>) -> Vec<Range<Index>> {
        let (dom, flat) = (&self.page.dom, self.flat_rows());
        match flat.rows.get(&node).filter(|(own, _)| own == row) {
            Some((_, list)) => flat.lists[*list].clone(),
            None => {
                let siblings = dom.child_elements(dom.parent(row.start));
                siblings.filter(|&sibling| self.records.is_record(sibling)).map(|record| dom.subtree(record)).collect()
            }
        }
    }

    pub(crate) fn floats(&self, node: Index) -> bool {
        rows::floats(&self.page, node, self.layout.modal)
    }

    pub(crate) fn is_in_chrome(&self, node: Index) -> bool {
        matches!(self.page.roles[self.enclosure(node)], Role::Navigation | Role::Banner | Role::ContentInfo)
            && self
                .record_of(node)
                .is_none_or(|record| self.page.totals[record].controls > 3 || self.page.dom.tag(record) == Tag::Li)
    }
}
