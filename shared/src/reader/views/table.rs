//! Finds a page's table, grid or list of cards, and takes its rows.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::loading::is_loading_indicator;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::semantics::roles::Role;
use crate::reader::semantics::state;
use crate::reader::semantics::tables::{Slot, width_of};
use crate::reader::snapshot::Snapshot;
use crate::reader::tree::dom::{Index, ROOT};
use crate::reader::tree::facts::Address;
use crate::table::{Place, Table};
use crate::text::words::collapsed;

/// A table is meant before a list with as many fields.
const TABLE_WEIGHT: usize = 4;

pub struct FoundTable {
    pub table: Table,
    /// The element that holds it.
    pub holder: Address,
    /// An element that scrolls with its rows.
    pub body: Address,
    /// How many rows the page says that it has, without the header.
    pub stated_rows: Option<usize>,
}

impl Snapshot {
    /// The table that holds a node, or else the largest within it, or else the next after it.
    pub fn table_near(&self, node: Option<Index>) -> Option<FoundTable> {
        let dom = &self.page.dom;
        let mut lists = BTreeMap::<Index, Vec<Index>>::new();
        for row in dom.all().filter(|&row| self.page.has_content(row) || self.page.roles[row] == Role::Row) {
            if self.page.roles[row] == Role::Row {
                let table = dom.ancestors(row).find(|&up| self.is_table(up)).unwrap_or(dom.parent(row));
                lists.entry(table).or_default().extend(self.page.visibility[row].placed.then_some(row));
            } else if self.records.is_record(row) && !self.page.roles[row].is_dialog() && !self.is_row_group(row) {
                lists.entry(dom.parent(row)).or_default().push(row);
            }
        }
        lists.retain(|&holder, rows| rows.len() > usize::from(!self.is_table(holder)));
        let foremost = self.layout.modal.unwrap_or(self.layout.main.root);
        let weight = |holder: &Index| {
            let rows = &lists[holder];
            let texts = dom.subtree(rows[rows.len() / 2]).filter(|&text| self.page.is_shown_text(text));
            let size = rows.len() * texts.take(8).count() * if self.is_table(*holder) { TABLE_WEIGHT } else { 1 };
            let is_behind = self.layout.modal.is_some_and(|modal| !dom.contains(modal, *holder));
            let is_main = dom.contains(foremost, *holder) || dom.contains(*holder, foremost);
            (!is_behind, !self.is_in_chrome(rows[0]), size * (1 + usize::from(is_main)))
        };
        let within = |root: Index| lists.range(dom.subtree(root)).map(|(holder, _)| *holder).max_by_key(weight);
        let holder = match node {
            None => within(ROOT),
            Some(node) if lists.contains_key(&node) && self.is_table(node) => Some(node),
            Some(node) => {
                let around = |is_wanted: &dyn Fn(Index) -> bool| {
                    dom.ancestors(node).find(|up| lists.contains_key(up) && is_wanted(*up))
                };
                let next = || lists.range(node..).map(|(holder, _)| *holder).next();
                let is_heading = [node]
                    .into_iter()
                    .chain(dom.ancestors(node).take(2))
                    .any(|up| self.page.roles[up] == Role::Heading);
                let next_in_section = || {
                    next().filter(|&next| {
                        is_heading
                            && around(&|_| true).is_none_or(|list| {
                                lists[&list].iter().any(|&card| {
                                    dom.contains(card, node) && dom.contains(card, next) && self.is_table(next)
                                })
                            })
                    })
                };
                within(node)
                    .or_else(|| around(&|up| self.is_table(up)))
                    .or_else(next_in_section)
                    .or_else(|| around(&|_| true))
                    .or_else(next)
            }
        }?;
        // A header that stays in place is often a table of its own, just before that of the rows.
        let is_header_alone = |rows: &Vec<Index>| rows.iter().all(|&row| self.is_header(row));
        let rows_after = || {
            lists
                .range(dom.end(holder)..)
                .next()
                .map(|(next, _)| *next)
                .filter(|&next| self.is_table(next) && dom.rect(next).y <= dom.rect(holder).bottom() + 4.0)
        };
        let holder = if is_header_alone(&lists[&holder]) { rows_after().unwrap_or(holder) } else { holder };
        let mut rows = lists[&holder].clone();
        let before = lists
            .range(..holder)
            .next_back()
            .filter(|(before, rows)| is_header_alone(rows) && !dom.contains(**before, holder));
        if let Some((_, header)) = before.filter(|_| self.is_table(holder) && !self.is_header(rows[0])) {
            rows.splice(..0, header.iter().copied());
        }
        let heads = rows.iter().take_while(|&&row| self.is_header(row)).count();
        let mut body = rows.split_off(heads);
        let is_placeholder = |row: Index| {
            dom.subtree(row).take(6).any(|part| is_loading_indicator(&self.page, part))
                && self.page.totals[row].text < 20
                && dom.child_elements(row).count() < 2
        };
        body.retain(|&row| !is_placeholder(row));
        // A list that recycles its rows keeps them in no order.
        if body.first().is_some_and(|&row| dom.is(row, Key::Position, "absolute") || dom.has(row, Key::AriaRowIndex)) {
            body.sort_by(|&a, &b| dom.rect(a).y.total_cmp(&dom.rect(b).y));
        }
        let is_tabular = self.page.roles[*body.first().or(rows.first())?] == Role::Row;
        let mut table = if is_tabular { self.table_of(&rows, &body) } else { self.table_of_cards(&body) };
        let stated = |key| dom.numbers(holder, key).map(|[count]| count as usize);
        if let Some(count) = stated(Key::AriaColCount).filter(|count| *count > table.keys.len()) {
            table.incomplete =
                Some(format!("The grid draws {} of its {count} columns. Emulate a wider window.", table.keys.len()));
        }
        let stated_rows = stated(Key::AriaRowCount).map(|count| count.saturating_sub(heads.max(1)));
        let body = body.first().map_or(holder, |&row| dom.parent(row));
        Some(FoundTable { table, holder: dom.address(holder), body: dom.address(body), stated_rows })
    }

    pub fn node_at(&self, (frame, handle): Address) -> Option<Index> {
        self.page.dom.find(frame, handle)
    }

    fn is_table(&self, node: Index) -> bool {
        matches!(self.page.roles[node], Role::Table | Role::Grid | Role::TreeGrid)
            || self.page.dom.tag(node) == Tag::Table
    }

    /// A table's head and body can look like two cards.
    fn is_row_group(&self, node: Index) -> bool {
        let dom = &self.page.dom;
        self.is_table(dom.parent(node)) && dom.child_elements(node).any(|row| self.page.roles[row] == Role::Row)
    }

    fn is_cell(&self, node: Index) -> bool {
        let dom = &self.page.dom;
        self.page.roles[node].is_cell()
            || matches!(dom.tag(node), Tag::Td | Tag::Th)
            || dom.is(node, Key::Role, "gridcell")
    }

    fn is_header(&self, row: Index) -> bool {
        let (page, dom) = (&self.page, &self.page.dom);
        let heads = |slot: &Slot| page.roles[slot.cell] == Role::ColumnHeader || dom.tag(slot.cell) == Tag::Th;
        let slots = if page.roles[row] == Role::Row { self.slots_of(row) } else { Vec::new() };
        dom.tag(dom.parent(row)) == Tag::Thead
            || (slots.iter().any(heads)
                && slots.iter().all(|slot| heads(slot) || page.totals[slot.cell].text == 0)
                && slots.iter().any(|slot| page.roles[slot.cell] != Role::RowHeader && heads(slot)))
    }

    fn slots_of(&self, row: Index) -> Vec<Slot> {
        let dom = &self.page.dom;
        if dom.child_elements(row).all(|cell| self.is_cell(cell) && !dom.has(cell, Key::AriaColIndex)) {
            return self.page.row_spans.slots(dom, row);
        }
        let (mut slots, mut node, mut column) = (Vec::new(), row + 1, 0);
        while node < dom.end(row) {
            if self.is_cell(node) {
                column =
                    dom.numbers(node, Key::AriaColIndex).map_or(column, |[index]| (index as u32).clamp(1, 1 << 20) - 1);
                slots.push(Slot { cell: node, column, width: width_of(dom, node) });
                column += width_of(dom, node);
            }
            node = if self.is_cell(node) { dom.end(node) } else { node + 1 };
        }
        if slots.is_empty() { self.page.row_spans.slots(dom, row) } else { slots }
    }

    /// Its words and its fields' values, or else what its box or picture says.
    fn cell_text(&self, cell: Index) -> String {
        let (page, dom) = (&self.page, &self.page.dom);
        let words = page.visible_text(cell, usize::MAX);
        let fields = page.controls(cell).filter(|&field| page.roles[field].is_field());
        let values = fields.filter_map(|field| state::value(page, field)).filter(|value| !words.contains(value));
        let text = collapsed(&[words.clone()].into_iter().chain(values).collect::<Vec<_>>().join(" "));
        let sign = |part: Index| match page.roles[part] {
            role if role.is_checkable() && page.is_control(part) => Some(state::is_checked(page, part).to_string()),
            Role::Image if page.visibility[part].seen => Some(self.name(part).into_owned()),
            _ => None,
        };
        if text.is_empty() { dom.subtree(cell).find_map(sign).unwrap_or_default() } else { text }
    }

    fn place_of(&self, row: Index) -> Place {
        let dom = &self.page.dom;
        Place { index: dom.numbers(row, Key::AriaRowIndex).map(|[index]| index as u32), y: dom.rect(row).y }
    }

    fn table_of(&self, head: &[Index], body: &[Index]) -> Table {
        let cells_of = |row: Index| {
            let spread = |slot: Slot| {
                let text = self.cell_text(slot.cell);
                (slot.column..slot.column + slot.width).map(move |column| (column, text.clone()))
            };
            self.slots_of(row).into_iter().flat_map(spread).collect::<Vec<_>>()
        };
        let mut names = BTreeMap::<u32, Vec<String>>::new();
        for (column, name) in head.iter().flat_map(|&row| cells_of(row)) {
            let parts = names.entry(column).or_default();
            let is_checkbox = ["true", "false"].contains(&name.as_str());
            parts.extend((!name.is_empty() && !is_checkbox && !parts.contains(&name)).then_some(name));
        }
        // A grid with pinned columns draws each row in several parts.
        let parts = body
            .chunk_by(|&a, &b| self.place_of(a).index.is_some() && self.place_of(a).index == self.place_of(b).index);
        let mut rows: Vec<(Place, Vec<(u32, String)>)> = parts
            .map(|parts| (self.place_of(parts[0]), parts.iter().flat_map(|&part| cells_of(part)).collect()))
            .collect();
        rows.retain(|(_, cells)| cells.iter().any(|(_, text)| !text.is_empty()));
        rows.iter().flat_map(|(_, cells)| cells).for_each(|(column, _)| _ = names.entry(*column).or_default());
        let mut table = Table::default();
        let place = |(column, parts): (u32, Vec<String>)| {
            let name = || if parts.is_empty() { format!("column {}", column + 1) } else { parts.join(" / ") };
            Some((column, table.column(&column.to_string(), name)?))
        };
        let columns: FxHashMap<u32, usize> = names.into_iter().filter_map(place).collect();
        for (place, cells) in rows {
            let mut row = vec![String::new(); columns.len()];
            cells
                .into_iter()
                .filter_map(|(column, text)| Some((*columns.get(&column)?, text)))
                .for_each(|(at, text)| row[at] = text);
            table.rows.push(row);
            table.places.push(place);
        }
        table
    }

    /// A card's fields are its elements with words of their own. Those that are built alike share a column.
    fn table_of_cards(&self, cards: &[Index]) -> Table {
        let (page, dom, mut table) = (&self.page, &self.page.dom, Table::default());
        let class = |node| {
            dom.fact(node, Key::Class).and_then(|class| class.split_ascii_whitespace().next()).unwrap_or_default()
        };
        for &card in cards {
            let (mut fields, mut seen, mut node) = (Vec::new(), FxHashMap::<String, u32>::default(), card);
            while node < dom.end(card) {
                let has_words = dom.children(node).any(|text| {
                    !dom.is_element(text)
                        && dom.text(text).contains(char::is_alphanumeric)
                        && page.totals[text].text > 0
                });
                let holds_blocks =
                    has_words && dom.child_elements(node).any(|child| page.is_block(child) && page.has_content(child));
                let is_loose_text = !dom.is_element(node)
                    && page.totals[node].text > 0
                    && dom.text(node).contains(char::is_alphanumeric);
                let is_field = is_loose_text
                    || (has_words && !holds_blocks)
                    || (page.is_control(node) && page.roles[node].is_field());
                if is_field {
                    let path = || dom.lineage(node).take_while(|&up| up != card).take(6);
                    let kind: String = path().flat_map(|up| [dom.tag(up).name(), ".", class(up), " "]).collect();
                    let count = *seen.entry(kind.clone()).and_modify(|count| *count += 1).or_insert(1);
                    let mut words = path().take(2).map(|up| dom.filled(up, Key::Itemprop).unwrap_or(class(up)));
                    let word = words.find(|word| names_content(word) && !table.columns.iter().any(|name| name == word));
                    let name = word.map_or_else(|| format!("column {}", table.keys.len() + 1), str::to_owned);
                    fields
                        .extend(table.column(&format!("{kind}{count}"), || name).map(|at| (at, self.cell_text(node))));
                }
                node = if is_field { dom.end(node) } else { node + 1 };
            }
            let mut row = vec![String::new(); table.keys.len()];
            fields.into_iter().for_each(|(at, text)| row[at] = text);
            if row.iter().any(|cell| !cell.is_empty()) {
                table.rows.push(row);
                table.places.push(self.place_of(card));
            }
        }
        table
    }
}

/// Whether a class says what an element holds, and not how it looks.
fn names_content(class: &str) -> bool {
    const LOOKS: &str =
        "block bold col css flex float font grid hidden inline item large muted row small text truncate";
    let start = class.split(['-', '_']).next().unwrap_or_default();
    start.len() > 2
        && !LOOKS.split(' ').any(|word| word == start)
        && class.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c))
}
