//! Markdown output.

use std::fmt::Display;

/// Prints a table's head. Rows follow as they are measured.
pub fn head<T: Display>(titles: impl IntoIterator<Item = T>) {
    let titles: Vec<T> = titles.into_iter().collect();
    println!();
    row(&titles);
    println!("|{}", "---|".repeat(titles.len()));
}

pub fn row<T: Display>(cells: impl IntoIterator<Item = T>) {
    println!("|{}", cells.into_iter().map(|cell| format!(" {cell} |")).collect::<String>());
}

/// Prints a row of cells of different types.
macro_rules! cells {
    ($($cell:expr),+ $(,)?) => {
        $crate::report::row([$($cell.to_string()),+])
    };
}
pub(crate) use cells;

/// With commas between thousands.
pub fn number(value: f64, decimals: usize) -> String {
    let mut text = format!("{value:.decimals$}");
    let point = text.find('.').unwrap_or(text.len());
    for at in (1..point).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

pub fn ratio(ours: Option<f64>, theirs: Option<f64>) -> String {
    ours.zip(theirs).map_or_default(|(ours, theirs)| format!("{:.2}×", ours / theirs))
}
