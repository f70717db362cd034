//! Lays a subtree out as lines: prose as prose, a row or a card to a line, code as code.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::outline::{MarkKind, Outline, url_detail};
use super::typesetter::{Gap, Typesetter};
use super::{line_layout, wording};
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::regions::layout::is_pane;
use crate::reader::regions::structure::Structure;
use crate::reader::semantics::names::accessible_name;
use crate::reader::semantics::roles::{Role, heading_level};
use crate::reader::semantics::tables;
use crate::reader::tree::dom::{Display, Index};
use crate::text::words::{push_collapsed, shortened};

const MAX_REPEAT_BYTES: usize = 80;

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
    /// In a row, the bars that the last cell owes; in a list, the items so far.
    count: u32,
    /// In a row, the next column; in a list, the last item's number.
    place: i64,
    is_row: bool,
    closer: Closer,
}

#[derive(Clone, Copy, PartialEq)]
enum Closer {
    None,
    Region,
    Fence,
    Backtick,
    Url,
}

pub fn write(structure: &Structure, root: Index, style: Style) -> Outline {
    let mut writer = Writer {
        structure,
        style,
        lines: Typesetter::new(&structure.page.visibility),
        open: Vec::new(),

        spoken_for: if style == Style::Scene {
            line_layout::labels_shown_as_names(structure)
        } else {
            FxHashSet::default()
        },
    };
    let modal = structure
        .layout
        .modal
        .filter(|&modal| style == Style::Scene && modal != root && structure.page.dom.contains(root, modal));
    if let Some(modal) = modal {
        writer.walk(modal, None);
    }
    writer.walk(root, modal);
    writer.lines.finish()
}

struct Writer<'a> {
    structure: &'a Structure,
    style: Style,
    lines: Typesetter<'a>,
    open: Vec<Scope>,
    spoken_for: FxHashSet<Index>,
}

impl Writer<'_> {
    fn walk(&mut self, root: Index, left_out: Option<Index>) {
        let dom = &self.structure.page.dom;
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
            place: 0,
            is_row: false,
            closer: Closer::None,
        };
        self.open.last().copied().unwrap_or(outermost)
    }

    fn push_run(&mut self, node: Index, words: &str) {
        let kind = self.scope().heading.map_or(MarkKind::Text, MarkKind::Heading);
        self.lines.words(node, kind, &self.apart_from_bars(words), self.structure.page.struck[node]);
    }

    /// In a row, a bar in the page's words would pass for the edge of a cell.
    fn apart_from_bars<'w>(&self, words: &'w str) -> Cow<'w, str> {
        let is_ambiguous = words.contains('|') && self.open.iter().any(|scope| scope.is_row);
        if is_ambiguous { words.replace('|', "\\|").into() } else { words.into() }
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
        let (page, scope) = (&self.structure.page, self.scope());
        let text = page.dom.text(node);
        if !page.visibility[node].seen || self.spoken_for.contains(&node) {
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
        let Some(id) = self.structure.id(node) else { return };
        let label = self.apart_from_bars(label);
        self.lines.piece(node).push_node(&label, node, MarkKind::Node(id, role), details);
    }

    /// Returns whether the element's children are to be written.
    fn enter(&mut self, node: Index, is_root: bool) -> bool {
        let (structure, page, dom) = (self.structure, &self.structure.page, &self.structure.page.dom);
        let (role, outer) = (page.roles[node], self.scope());
        let is_unwanted = self.style != Style::Scene && !is_root && structure.is_left_out_of_article(node);
        if dom.nodes[node].display == Display::None && page.totals[node].controls == 0 {
            return false;
        }
        let is_cell = outer.is_row && page.separates_words(node);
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
        let mut scope =
            Scope { node, count: 0, place: 0, is_row: outer.is_row && !is_cell, closer: Closer::None, ..outer };
        self.start_structure(node, &mut scope);
        scope.keeps_spaces |= dom.has(node, Key::Spaces);
        let descends = match (self.style, structure.layout.region(node)) {
            (Style::Scene, _) if page.is_control(node) => self.control(node),
            (Style::Scene, Some(region)) if region.is_dialog() || region == Role::Frame || is_pane(page, node) => {
                self.start_region(node, region, &mut scope)
            }
            (Style::Article { urls: true }, _) if role == Role::Link && page.totals[node].text > 0 => {
                self.push_run(node, "[");
                (scope.closer, scope.block_gap) = (Closer::Url, Gap::Space);
                true
            }
            (Style::Scene, _) if page.is_choosable_row(node) => {
                self.node(node, role, "", &wording::control_details(structure, node));
                self.lines.widen_gap(Gap::Space);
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
        let (page, block_gap) = (&self.structure.page, self.scope().block_gap);
        let is_tight = matches!(page.dom.tag(node), Tag::Br | Tag::Li | Tag::Tr | Tag::Thead | Tag::Tbody)
            || self.scope().keeps_spaces;
        match page.dom.nodes[node].display {
            Display::InlineBlock | Display::None => Gap::Space,

            _ if !page.separates_words(node) => Gap::None,
            _ if is_tight && block_gap == Gap::Paragraph => Gap::Line,
            _ => block_gap,
        }
    }

    fn start_cell(&mut self, cell: Index) {
        let Some(row) = self.open.iter().rposition(|scope| scope.is_row) else { return };
        let row = self.open[..row].iter().rposition(|scope| !scope.is_row).map_or(0, |outer| outer + 1);
        self.repeat_cells_from_above(row, false);
        self.start_slot(row, tables::width_of(&self.structure.page.dom, cell));
    }

    fn start_slot(&mut self, row: usize, width: u32) {
        let row = &mut self.open[row];
        row.place += i64::from(width);
        for _ in 0..std::mem::replace(&mut row.count, width).max((self.style != Style::Scene).into()) {
            self.lines.prefix.push_str(if self.lines.prefix.is_empty() { " | " } else { "| " });
        }
    }

    /// A cell that spans rows is said in each, so that every line stands by itself.
    fn repeat_cells_from_above(&mut self, row: usize, to_the_end: bool) {
        let (page, node) = (&self.structure.page, self.open[row].node);
        for slot in page.row_spans.reaching_into(node) {
            let empty_columns = i64::from(slot.column) - self.open[row].place;
            if empty_columns == 0 || (empty_columns > 0 && to_the_end) {
                (0..empty_columns).for_each(|_| self.start_slot(row, 1));
                self.start_slot(row, slot.width);
                self.words(node, &shortened(page.visible_text(slot.cell, MAX_REPEAT_BYTES), MAX_REPEAT_BYTES));
            }
        }
    }

    /// Sets up what a heading, list item, row, card or code needs.
    fn start_structure(&mut self, node: Index, scope: &mut Scope) {
        let (page, dom) = (&self.structure.page, &self.structure.page.dom);
        let (role, total) = (page.roles[node], page.totals[node]);
        let has_lines = scope.block_gap >= Gap::Line && !scope.keeps_spaces;
        // An empty item has its number too.
        if has_lines && dom.tag(node) == Tag::Li && dom.nodes[node].display == Display::Block {
            self.start_item(node);
        }
        if !page.has_content(node) {
            return;
        }
        if role == Role::Heading {
            let level = heading_level(dom, node);
            if has_lines && self.lines.is_at_line_start() {
                self.lines.prefix = "#".repeat(level.into()) + " ";
            }
            (scope.heading, scope.block_gap) = (Some(level), Gap::Space);
        } else if has_lines && line_layout::is_table_row(page, node) {
            (scope.is_row, scope.block_gap) = (true, Gap::Space);
        } else if dom.tag(node) == Tag::Pre {
            if has_lines {
                self.lines.rule(node, "```");
                scope.closer = Closer::Fence;
            }
            scope.keeps_spaces = true;
        } else if role == Role::Code && total.controls == 0 && !scope.keeps_spaces && !page.separates_words(node) {
            self.push_run(node, "`");
            scope.closer = Closer::Backtick;
        } else if has_lines && self.style == Style::Scene && line_layout::is_bar(page, node) {
            scope.block_gap = Gap::Space;
        } else if has_lines && self.style == Style::Scene && line_layout::is_card(self.structure, node) {
            scope.block_gap = Gap::Part;
        }
    }

    fn start_item(&mut self, item: Index) {
        let (page, dom) = (&self.structure.page, &self.structure.page.dom);
        let (list, total) = (dom.parent(item), page.totals[item]);
        let Some(scope) = self.open.last_mut() else { return };
        let (stated, is_reversed) = (dom.numbers(item, Key::Value), dom.has(list, Key::Reversed));
        let items = || dom.child_elements(list).filter(|&item| dom.tag(item) == Tag::Li).count() as i64;
        scope.place = match stated.or(dom.numbers(list, Key::Start).filter(|_| scope.count == 0)) {
            Some([number]) => number as i64,
            None if is_reversed && scope.count == 0 => items(),
            None => scope.place.saturating_add(if is_reversed { -1 } else { 1 }),
        };
        scope.count += 1;
        self.lines.prefix.clear();
        // A bullet before a bare link would say nothing.
        if total.text == total.control_text && self.style == Style::Scene {
        } else if line_layout::is_numbered_list(page, list) {
            self.lines.prefix = wording::item_marker(dom.fact(list, Key::ListStyle), scope.place);
        } else {
            self.lines.prefix.push_str("- ");
        }
    }

    fn control(&mut self, node: Index) -> bool {
        let (structure, page, dom) = (self.structure, &self.structure.page, &self.structure.page.dom);
        let (role, total) = (page.roles[node], page.totals[node]);
        let holds_value =
            dom.tag(node) == Tag::Select || (page.is_editor(node) && line_layout::holds_only_text(page, node));
        let is_container =
            !holds_value && (total.controls > 1 || (total.text > line_layout::MAX_CARD_BYTES && !role.is_field()));
        let details = wording::control_details(structure, node);
        if is_container {
            let own = page.own_texts(node);
            let name = match dom.filled(node, Key::AriaLabel) {
                _ if role.is_field() => structure.name(node),
                Some(label) => label.into(),
                None if own.len() == 1 && page.totals[own[0]].text <= 60 && !page.struck[own[0]] => {
                    page.words_in(&own).into()
                }
                None => "".into(),
            };
            self.spoken_for.extend(own.iter().filter(|&&text| dom.text(text).trim() == name));
            self.node(node, role, &shortened(name.into_owned(), 80), &details);
            self.lines.widen_gap(Gap::Space);
            return true;
        }
        self.node(node, role, &wording::label(structure, node), &details);
        false
    }

    fn start_region(&mut self, node: Index, role: Role, scope: &mut Scope) -> bool {
        let (structure, page) = (self.structure, &self.structure.page);
        self.lines.widen_gap(Gap::Line);
        self.node(
            node,
            role,
            &shortened(accessible_name(page, node), 80),
            &wording::region_details(structure, node, role),
        );
        self.lines.widen_gap(Gap::Line);
        if page.has_content(node) && scope.closer == Closer::None {
            (scope.closer, scope.block_gap) = (Closer::Region, Gap::Line);
        }
        true
    }

    /// Always returns true: a chart's picture can hold text too.
    fn graphic_or_structure(&mut self, node: Index) -> bool {
        let page = &self.structure.page;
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
        while self.open.last().is_some_and(|scope| self.structure.page.dom.end(scope.node) <= node) {
            self.close(true);
        }
    }

    fn close(&mut self, with_content: bool) {
        let (structure, page, Scope { node, closer, is_row, .. }) =
            (self.structure, &self.structure.page, self.scope());
        if let Some(generated) = page.generated(node, Key::After).filter(|_| with_content) {
            self.words(node, &generated);
        }
        let ends_row = is_row && self.open.iter().rev().nth(1).is_none_or(|outer| !outer.is_row);
        if ends_row {
            self.repeat_cells_from_above(self.open.len() - 1, true);
        }
        let columns = self.open.pop().map_or(0, |scope| scope.place as usize);
        let last = page.dom.end(node) - 1;
        match closer {
            Closer::Region => self.lines.rule(last, &structure.id(node).map_or_default(|id| format!("[]({id} end)"))),
            Closer::Fence => self.lines.rule(last, "```"),
            Closer::Backtick => self.lines.close_words("`"),
            Closer::Url => {
                self.lines.close_words(&format!("]({})", url_detail(&page.dom.href(node).unwrap_or_default())))
            }
            Closer::None => {}
        }
        let in_row = self.scope().is_row;
        if ends_row {
            self.end_row(node, columns);
        }
        if !in_row && (self.lines.prefix.is_empty() || self.scope().block_gap >= Gap::Line) {
            self.lines.widen_gap(self.gap_around(node));
        }
        if page.dom.tag(node) == Tag::Li || page.roles[node] == Role::Heading {
            self.lines.prefix.retain(|c| c == '|' || c == ' ' && is_row);
        }
    }

    fn end_row(&mut self, row: Index, columns: usize) {
        let (page, dom) = (&self.structure.page, &self.structure.page.dom);
        self.lines.prefix.clear();
        if self.style != Style::Scene && !self.lines.is_at_line_start() {
            self.lines.close_line(" |");
            if dom.child_elements(row).all(|cell| page.roles[cell] == Role::ColumnHeader) {
                self.lines.rule(row, &("|---".repeat(columns) + "|"));
            }
        }
    }
}
