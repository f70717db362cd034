//! The rows of a table, and how those of several looks or pages are joined without repeats.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ids::NodeId;
use crate::text::markers::escape_line;

pub const MOST_ROWS: usize = 100_000;
const MOST_COLUMNS: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Table {
    pub columns: Vec<String>,
    /// Those that the reply has room for.
    pub rows: Vec<Vec<String>>,
    pub row_count: usize,
    /// Why there may be more rows or columns than these.
    pub incomplete: Option<String>,
    /// What tells each column from the others, from look to look.
    #[schemars(skip)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
    #[schemars(skip)]
    pub next: Option<NextPage>,
    #[serde(skip)]
    pub places: Vec<Place>,
}

/// The control that leads on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextPage {
    pub id: NodeId,
    pub name: String,
    pub is_disabled: bool,
}

/// Where a row stands in its list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// As the page states it.
    pub index: Option<u32>,
    pub y: f32,
}

impl Table {
    /// The position of a column, which is added if it is new and there is room.
    pub fn column(&mut self, key: &str, name: impl FnOnce() -> String) -> Option<usize> {
        if let Some(known) = self.keys.iter().position(|known| known == key) {
            return Some(known);
        } else if self.keys.len() == MOST_COLUMNS {
            self.incomplete = Some(format!("Only the first {MOST_COLUMNS} columns were taken."));
            return None;
        }
        self.keys.push(key.to_owned());
        self.columns.push(name());
        self.rows.iter_mut().for_each(|row| row.push(String::new()));
        Some(self.keys.len() - 1)
    }

    /// Gives another table's rows the columns of this one.
    pub fn align(&mut self, other: &mut Self) {
        let columns = other.keys.iter().zip(&other.columns);
        let places: Vec<Option<usize>> = columns.map(|(key, name)| self.column(key, || name.clone())).collect();
        for row in &mut other.rows {
            let cells = std::mem::replace(row, vec![String::new(); self.keys.len()]);
            places
                .iter()
                .zip(cells)
                .filter_map(|(at, cell)| Some(((*at)?, cell)))
                .for_each(|(at, cell)| row[at] = cell);
        }
        (other.keys, other.columns) = (self.keys.clone(), self.columns.clone());
    }

    /// Adds what a look further down a list shows.
    pub fn add_scrolled(&mut self, mut later: Self) {
        self.align(&mut later);
        let (count, last) = (self.rows.len(), self.places.last().copied());
        let is_beyond = |place: &Place, last: Place| match place.index.zip(last.index) {
            Some((index, last)) => index > last,
            None => place.y > last.y + 2.0,
        };
        let by_place = later.places.iter().take_while(|place| last.is_some_and(|last| !is_beyond(place, last))).count();
        let overlaps = |length: &usize| self.rows[count - length..] == later.rows[..*length];
        let is_numbered = last.is_some_and(|last| last.index.is_some());
        // Rows may be alike, and a list may misjudge their heights, so words and places check each other.
        let repeated = match by_place {
            _ if is_numbered || (1..=count).contains(&by_place) && overlaps(&by_place) => by_place,
            _ => (1..=count.min(later.rows.len())).rev().find(overlaps).unwrap_or(by_place),
        };
        self.rows.extend(later.rows.drain(repeated..));
        self.places.extend(later.places.drain(repeated..));
    }

    /// Adds the rows that `next` has brought, given those that were shown before it. Both are aligned.
    pub fn add_page(&mut self, before: &[Vec<String>], page: &[Vec<String>]) {
        let are_distinct = |rows: &[Vec<String>]| rows.iter().collect::<HashSet<_>>().len() == rows.len();
        let overlaps = |length: &usize| before[before.len() - length..] == page[..*length];
        let repeated = match page.starts_with(before) {
            true => before.len(),
            // Where rows can be alike, one that comes again is no repeat.
            false if are_distinct(before) && are_distinct(page) => {
                (1..=before.len().min(page.len())).rev().find(overlaps).unwrap_or(0)
            }
            false => 0,
        };
        self.rows.extend_from_slice(&page[repeated..]);
    }

    /// Counts the rows, and keeps to the limit.
    pub fn finish(&mut self) {
        if self.rows.len() > MOST_ROWS {
            self.rows.truncate(MOST_ROWS);
            self.incomplete = Some(format!("It stopped at the limit of {MOST_ROWS} rows."));
        }
        self.row_count = self.rows.len();
    }

    /// The header and the rows, escaped.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let cell = |cell: &String| escape_line(cell).replace('|', "\\|");
        [&self.columns]
            .into_iter()
            .chain(&self.rows)
            .map(move |row| row.iter().map(cell).collect::<Vec<_>>().join(" | "))
    }

    pub fn summary(&self) -> String {
        let rest = self.incomplete.as_ref().map_or_default(|why| format!(" Incomplete: {why}"));
        format!("{} rows.{rest}", self.row_count)
    }
}

/// Whether a spreadsheet would run the cell as a formula.
pub fn is_formula(cell: &str) -> bool {
    let cell = cell.trim_start();
    let is_number = |digits: &str, may_be_grouped: bool| {
        let is_part = |c: char| c.is_ascii_digit() || ".,'%$€£¥₹".contains(c) || (may_be_grouped && c.is_whitespace());
        digits.chars().all(is_part)
            || (digits.parse::<f64>().is_ok_and(f64::is_finite) && !digits.starts_with(['+', '-']))
    };
    match cell.chars().next() {
        Some('=' | '@' | '＝' | '＠' | '＋' | '－') => true,
        Some(sign @ ('+' | '-')) => !is_number(&cell[1..], sign == '-'),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn look(rows: &str, first_y: f32) -> Table {
        let place = |at| Place { index: None, y: first_y + at as f32 * 20.0 };
        let (keys, places) = (vec!["0".to_owned()], (0..rows.len()).map(place).collect());
        Table {
            columns: keys.clone(),
            keys,
            places,
            rows: rows.chars().map(|c| vec![c.into()]).collect(),
            ..Table::default()
        }
    }

    #[test]
    fn rows_that_are_alike_are_kept_and_those_seen_twice_are_not() {
        for (later, first_y, all) in [("aaab", 40.0, "aaaaab"), ("xy", 80.0, "aaaaxy")] {
            let mut table = look("aaaa", 0.0);
            table.add_scrolled(look(later, first_y));
            assert_eq!(table.rows.concat().concat(), all);
        }
        let mut misjudged = look("abcd", 0.0);
        misjudged.add_scrolled(look("cdef", 70.0));
        assert_eq!(misjudged.rows.concat().concat(), "abcdef");
        for (before, page, all) in [("abc", "cde", "abcde"), ("abb", "bcd", "abbbcd"), ("aa", "aaab", "aaab")] {
            let mut table = look(before, 0.0);
            table.add_page(&look(before, 0.0).rows, &look(page, 0.0).rows);
            assert_eq!(table.rows.concat().concat(), all);
        }
    }

    #[test]
    fn formulas_are_told_from_numbers() {
        for formula in ["=1+1", "@SUM(A1)", "-2+3", "+49 30 1234", " =cmd|x", "-A1", "-inf", "＝1"] {
            assert!(is_formula(formula), "{formula}");
        }
        for plain in ["-12", "-1,234.50", "-$4.00", "+3", "-5 %", "-1e5", "-", "a=b", ""] {
            assert!(!is_formula(plain), "{plain}");
        }
    }
}
