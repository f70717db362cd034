//! Finds the column of each cell, where cells span rows or columns.

use rustc_hash::FxHashMap;

use crate::probe::vocabulary::Key;
use crate::reader::tree::dom::{Display, Dom, Index};

const MAX_COLUMN_SPAN: f32 = 100.0;

/// A cell's place in one row.
#[derive(Clone, Copy)]
pub struct Slot {
    pub cell: Index,
    pub column: u32,
    pub width: u32,
}

/// For each row, the cells of rows above it that reach down into it.
#[derive(Default)]
pub struct RowSpans(FxHashMap<Index, Vec<Slot>>);

impl RowSpans {
    pub fn find(dom: &Dom) -> Self {
        let mut spans = Self::default();
        let spanning = dom.all().filter(|&node| dom.has(node, Key::Rowspan) || dom.has(node, Key::AriaRowspan));
        let mut groups: Vec<Index> = spanning.map(|cell| dom.parent(dom.parent(cell))).collect();
        groups.sort_unstable();
        groups.dedup();
        for group in groups {
            let mut reaching: Vec<(Slot, u32)> = Vec::new();
            for row in dom.child_elements(group) {
                reaching.retain(|(_, rows_left)| *rows_left > 0);
                reaching.sort_by_key(|(slot, _)| slot.column);
                reaching.iter_mut().for_each(|(_, rows_left)| *rows_left -= 1);
                spans.0.insert(row, reaching.iter().map(|(slot, _)| *slot).collect());
                let own = spans.slots(dom, row).into_iter().filter(|slot| dom.parent(slot.cell) == row);
                reaching.extend(own.map(|slot| (slot, rows_below(dom, slot.cell))));
            }
        }
        spans
    }

    pub fn reaching_into(&self, row: Index) -> &[Slot] {
        self.0.get(&row).map_or(&[], Vec::as_slice)
    }

    /// All that a row shows, from left to right.
    pub fn slots(&self, dom: &Dom, row: Index) -> Vec<Slot> {
        let mut from_above = self.reaching_into(row).iter().copied().peekable();
        let (mut slots, mut column) = (Vec::new(), 0);
        for cell in dom.child_elements(row).filter(|&cell| dom.nodes[cell].display != Display::None) {
            while let Some(slot) = from_above.next_if(|slot| slot.column <= column) {
                column = column.max(slot.column + slot.width);
                slots.push(slot);
            }
            slots.push(Slot { cell, column, width: width_of(dom, cell) });
            column += width_of(dom, cell);
        }
        slots.extend(from_above);
        slots
    }
}

pub fn width_of(dom: &Dom, cell: Index) -> u32 {
    let span = dom.numbers(cell, Key::Colspan).or_else(|| dom.numbers(cell, Key::AriaColspan));
    span.map_or(1, |[span]| span.clamp(1.0, MAX_COLUMN_SPAN) as u32)
}

fn rows_below(dom: &Dom, cell: Index) -> u32 {
    match dom.numbers(cell, Key::Rowspan).or_else(|| dom.numbers(cell, Key::AriaRowspan)) {
        // Zero reaches to the end of the group.
        Some([0.0]) => u32::MAX,
        Some([span]) => (span as u32).saturating_sub(1),
        None => 0,
    }
}
