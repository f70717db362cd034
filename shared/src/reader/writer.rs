//! Lays a subtree out as lines: prose as prose, a row or a card to a line, code as code.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::dom::{Display, Index};
use super::layout::is_pane;
use super::names::accessible_name;
use super::outline::{MarkKind, Outline, url_detail};
use super::roles::{Role, is_editable};
use super::shapes;
use super::snapshot::Snapshot;
use super::typesetter::{Gap, Typesetter};
use super::vocabulary::{Key, Tag};
use super::wording;
use super::words::{push_collapsed, shortened};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Everything, with ids.
    Scene,
    /// Markdown without controls or clutter.
    Article { urls: bool },
}

/// What an element sets for its content.
#[derive(Clone, Copy)]
struct Scope {
    node: Index,
    /// The gap that a block makes here.
    block_gap: Gap,
    heading: Option<u8>,
    keeps_spaces: bool,
    /// In a row, the cells so far; in a list, the items so far.
    count: u32,
    is_row: bool,
    closer: Closer,
}

#[derive(Clone, Copy, PartialEq)]
enum Closer {
    None,
    Region,
    Fence,
    Backtick,
    Strike,
    Url,
}

pub fn write(snapshot: &Snapshot, root: Index, style: Style) -> Outline {
    let mut writer = Writer {
        snapshot,
        style,
        lines: Typesetter::new(&snapshot.page.sights),
        open: Vec::new(),

        spoken_for: if style == Style::Scene { shapes::labels_shown_as_names(snapshot) } else { FxHashSet::default() },
    };
    let modal = snapshot
        .layout
        .modal
        .filter(|&modal| style == Style::Scene && modal != root && snapshot.page.dom.contains(root, modal));
    if let Some(modal) = modal {
        writer.walk(modal, None);
    }
    writer.walk(root, modal);
    writer.lines.finish()
}

struct Writer<'a> {
    snapshot: &'a Snapshot,
    style: Style,
    lines: Typesetter<'a>,
    open: Vec<Scope>,
    spoken_for: FxHashSet<Index>,
}

impl Writer<'_> {
    fn walk(&mut self, root: Index, left_out: Option<Index>) {
        let dom = &self.snapshot.page.dom;
        let mut node = root;
        while node < dom.end(root) {
            self.close_before(node);
            let descends = if dom.is_element(node) {
                Some(node) != left_out && self.enter(node, node == root)
            } else {
                self.text(node);
                false
            };
            node = if descends { node + 1 } else { dom.end(node) };
        }
        self.close_before(node);
        self.lines.widen_gap(Gap::Line);
    }

    fn scope(&self) -> Scope {
        let block_gap = if self.style == Style::Scene { Gap::Line } else { Gap::Paragraph };
        let outermost = Scope {
            node: 0,
            block_gap,
            heading: None,
            keeps_spaces: false,
            count: 0,
            is_row: false,
            closer: Closer::None,
        };
        self.open.last().copied().unwrap_or(outermost)
    }

    fn push_run(&mut self, node: Index, words: &str) {
        self.lines.words(node, self.scope().heading.map_or(MarkKind::Text, MarkKind::Heading), words);
    }

    fn words(&mut self, node: Index, text: &str) {
        if text.starts_with(char::is_whitespace) {
            self.lines.widen_gap(Gap::Space);
        }
        if text.trim_ascii().is_empty() {
            return;
        }
        let mut words = String::with_capacity(text.len());
        push_collapsed(&mut words, text);
        if !words.is_empty() {
            self.push_run(node, words.trim_end());
        }
        if words.ends_with(' ') {
            self.lines.widen_gap(Gap::Space);
        }
    }

    fn text(&mut self, node: Index) {
        let (page, scope) = (&self.snapshot.page, self.scope());
        let text = page.dom.text(node);
        if !page.sights[node].seen || self.spoken_for.contains(&node) {
            return self.lines.widen_gap(Gap::Space);
        }
        if !scope.keeps_spaces || scope.block_gap < Gap::Line {
            return self.words(node, text);
        }
        for (number, line) in text.split('\n').enumerate() {
            if number > 0 {
                let is_blank_line = self.lines.is_at_line_start() && number > 1;
                self.lines.widen_gap(if is_blank_line { Gap::Paragraph } else { Gap::Line });
            }
            if !line.is_empty() {
                self.push_run(node, line.trim_end_matches('\r'));
            }
        }
    }

    fn node(&mut self, node: Index, role: Role, label: &str, details: &str) {
        let Some(id) = self.snapshot.id(node) else { return };
        self.lines.piece(node).push_node(label, node, MarkKind::Node(id, role), details);
    }

    /// Returns whether the element's children are to be written.
    fn enter(&mut self, node: Index, is_root: bool) -> bool {
        let (snapshot, page, dom) = (self.snapshot, &self.snapshot.page, &self.snapshot.page.dom);
        let (role, outer) = (page.roles[node], self.scope());
        let is_unwanted = self.style != Style::Scene && !is_root && snapshot.is_left_out_of_article(node);
        if dom.nodes[node].display == Display::None && page.bulks[node].controls == 0 {
            return false;
        }
        let is_cell = outer.is_row && page.parts_words(node);
        if is_cell {
            self.start_cell(node);
        } else {
            let follows_node = page.is_control(node) && !self.lines.is_in_words();
            let is_apart = follows_node || (!outer.keeps_spaces && page.stands_apart(node));
            self.lines.widen_gap(if is_apart { Gap::Space } else { Gap::None });
            self.lines.widen_gap(self.gap_around(node));
        }
        if is_unwanted {
            return false;
        }
        let mut scope = Scope { node, count: 0, is_row: outer.is_row && !is_cell, closer: Closer::None, ..outer };
        self.start_structure(node, &mut scope);
        scope.keeps_spaces |= dom.has(node, Key::Spaces);
        let descends = match (self.style, snapshot.layout.region(node)) {
            (Style::Scene, _) if page.is_control(node) => self.control(node),
            (Style::Scene, Some(region)) if region.is_dialog() || region == Role::Frame || is_pane(page, node) => {
                self.start_region(node, region, &mut scope)
            }
            (Style::Article { urls: true }, _) if role == Role::Link && page.bulks[node].text > 0 => {
                self.push_run(node, "[");
                (scope.closer, scope.block_gap) = (Closer::Url, Gap::Space);
                true
            }
            (Style::Scene, _) => self.graphic_or_structure(node),
            _ => true,
        };
        self.open.push(scope);
        if let Some(generated) = page.generated(node, Key::Before).filter(|_| descends) {
            self.words(node, &generated);
        }
        if !descends {
            self.close(false);
        }
        descends
    }

    fn gap_around(&self, node: Index) -> Gap {
        let (page, block_gap) = (&self.snapshot.page, self.scope().block_gap);
        let is_tight = matches!(page.dom.tag(node), Tag::Br | Tag::Li | Tag::Tr | Tag::Thead | Tag::Tbody)
            || self.scope().keeps_spaces;
        match page.dom.nodes[node].display {
            Display::InlineBlock | Display::None => Gap::Space,

            _ if !page.parts_words(node) => Gap::None,
            _ if is_tight && block_gap == Gap::Paragraph => Gap::Line,
            _ => block_gap,
        }
    }

    fn start_cell(&mut self, cell: Index) {
        let span = self.snapshot.page.dom.numbers(cell, Key::Colspan).map_or(1, |[span]| span.clamp(1.0, 20.0) as u32);
        let is_article = self.style != Style::Scene;
        let Some(row) = self.open.iter_mut().rev().take_while(|scope| scope.is_row).last() else { return };
        // `count` holds the bars that the cell before owes.
        for _ in 0..std::mem::replace(&mut row.count, span).max(is_article.into()) {
            self.lines.prefix.push_str(if self.lines.prefix.is_empty() { " | " } else { "| " });
        }
    }

    /// Sets up what a heading, list item, row, card or code needs.
    fn start_structure(&mut self, node: Index, scope: &mut Scope) {
        let (page, dom) = (&self.snapshot.page, &self.snapshot.page.dom);
        let (role, bulk) = (page.roles[node], page.bulks[node]);
        let has_lines = scope.block_gap >= Gap::Line && !scope.keeps_spaces;
        if !page.has_content(node) {
            return;
        }
        if role == Role::Heading {
            let level = shapes::heading_level(page, node);
            if has_lines && self.lines.is_at_line_start() {
                self.lines.prefix = "#".repeat(level.into()) + " ";
            }
            (scope.heading, scope.block_gap) = (Some(level), Gap::Space);
        } else if has_lines && shapes::is_table_row(page, node) {
            (scope.is_row, scope.block_gap) = (true, Gap::Space);
        } else if dom.tag(node) == Tag::Pre {
            if has_lines {
                self.lines.rule(node, "```");
                scope.closer = Closer::Fence;
            }
            scope.keeps_spaces = true;
        } else if matches!(role, Role::Code | Role::Deletion)
            && bulk.controls == 0
            && !scope.keeps_spaces
            && !page.parts_words(node)
        {
            self.push_run(node, if role == Role::Code { "`" } else { "~~" });
            scope.closer = if role == Role::Code { Closer::Backtick } else { Closer::Strike };
        } else if has_lines {
            if dom.tag(node) == Tag::Li && dom.nodes[node].display == Display::Block {
                self.start_item(node);
            }
            if self.style == Style::Scene && shapes::is_card(self.snapshot, node) {
                scope.block_gap = Gap::Part;
            }
        }
    }

    fn start_item(&mut self, item: Index) {
        let (page, dom) = (&self.snapshot.page, &self.snapshot.page.dom);
        let (list, bulk) = (dom.parent(item), page.bulks[item]);
        let Some(scope) = self.open.last_mut() else { return };
        scope.count += 1;
        self.lines.prefix.clear();
        // A bullet before a bare link would say nothing.
        if bulk.text == bulk.control_text && self.style == Style::Scene {
        } else if dom.tag(list) == Tag::Ol {
            let start = dom.numbers(list, Key::Start).map_or(1, |[start]| start as i32);
            let _ = write!(self.lines.prefix, "{}. ", i64::from(start) + i64::from(scope.count) - 1);
        } else {
            self.lines.prefix.push_str("- ");
        }
    }

    fn control(&mut self, node: Index) -> bool {
        let (snapshot, page, dom) = (self.snapshot, &self.snapshot.page, &self.snapshot.page.dom);
        let (role, bulk) = (page.roles[node], page.bulks[node]);
        let holds_value = dom.tag(node) == Tag::Select || (is_editable(dom, node) && bulk.controls == 1);
        let is_container =
            !holds_value && (bulk.controls > 1 || (bulk.text > shapes::MAX_CARD_BYTES && !role.is_field()));
        let details = wording::control_details(snapshot, node);
        if is_container {
            let name = if role.is_field() {
                snapshot.name(node)
            } else {
                dom.filled(node, Key::AriaLabel).unwrap_or_default().into()
            };
            self.node(node, role, &shortened(name.into_owned(), 80), &details);
            self.lines.widen_gap(Gap::Space);
            return true;
        }
        self.node(node, role, &wording::label(snapshot, node), &details);
        false
    }

    fn start_region(&mut self, node: Index, role: Role, scope: &mut Scope) -> bool {
        let (snapshot, page) = (self.snapshot, &self.snapshot.page);
        self.lines.widen_gap(Gap::Line);
        self.node(
            node,
            role,
            &shortened(accessible_name(page, node), 80),
            &wording::region_details(snapshot, node, role),
        );
        self.lines.widen_gap(Gap::Line);
        if page.has_content(node) && scope.closer == Closer::None {
            (scope.closer, scope.block_gap) = (Closer::Region, Gap::Line);
        }
        true
    }

    /// Always returns true: a chart's picture can hold text too.
    fn graphic_or_structure(&mut self, node: Index) -> bool {
        let page = &self.snapshot.page;
        if let Some(name) = wording::graphic(page, node) {
            self.lines.widen_gap(Gap::Space);
            self.lines.piece(node).push_image(&name, node);
        } else if wording::is_structure(page, node) {
            self.lines.start_structure(node);
            if let Some(caption) = wording::caption(page, node) {
                self.words(node, &caption);
            }
        }
        true
    }

    fn close_before(&mut self, node: Index) {
        while self.open.last().is_some_and(|scope| self.snapshot.page.dom.end(scope.node) <= node) {
            self.close(true);
        }
    }

    fn close(&mut self, with_content: bool) {
        let (snapshot, page, Scope { node, closer, is_row, .. }) = (self.snapshot, &self.snapshot.page, self.scope());
        if let Some(generated) = page.generated(node, Key::After).filter(|_| with_content) {
            self.words(node, &generated);
        }
        self.open.pop();
        let last = page.dom.end(node) - 1;
        match closer {
            Closer::Region => {
                self.lines.rule(last, &snapshot.id(node).map(|id| format!("[]({id} end)")).unwrap_or_default())
            }
            Closer::Fence => self.lines.rule(last, "```"),
            Closer::Backtick => self.lines.close_words("`"),
            Closer::Strike => self.lines.close_words("~~"),
            Closer::Url => {
                self.lines.close_words(&format!("]({})", url_detail(&page.dom.href(node).unwrap_or_default())))
            }
            Closer::None => {}
        }
        let in_row = self.scope().is_row;
        if is_row && !in_row {
            self.end_row(node);
        }
        if !in_row && (self.lines.prefix.is_empty() || self.scope().block_gap >= Gap::Line) {
            self.lines.widen_gap(self.gap_around(node));
        }
        if page.dom.tag(node) == Tag::Li || page.roles[node] == Role::Heading {
            self.lines.prefix.retain(|c| c == '|' || c == ' ' && is_row);
        }
    }

    fn end_row(&mut self, row: Index) {
        let (page, dom) = (&self.snapshot.page, &self.snapshot.page.dom);
        self.lines.prefix.clear();
        if self.style != Style::Scene && !self.lines.is_at_line_start() {
            self.lines.close_line(" |");
            if dom.child_elements(row).all(|cell| page.roles[cell] == Role::ColumnHeader) {
                self.lines.rule(row, &("|---".repeat(dom.child_elements(row).count()) + "|"));
            }
        }
    }
}
