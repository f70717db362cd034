//! The text of a PDF, as lines to read or to search.

use serde::{Deserialize, Serialize};

use crate::text::fold::{fold, holds_each};
use crate::text::markers::escape_line;

pub const MOST_PDF_BYTES: usize = 32 << 20;

/// Each page's lines, or `None` for one that could not be decoded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pdf(pub Vec<Option<Vec<String>>>);

impl Pdf {
    /// Escaped.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (number, page) in (1..).zip(&self.0) {
            lines.push(format!("## Page {number} of {}", self.0.len()));
            lines.extend(page.iter().flatten().map(|line| escape_line(line).into_owned()));
        }
        lines
    }

    /// The lines that hold every word, alone or with the next line, which may be on the next page.
    pub fn matches(&self, query: &str) -> Vec<String> {
        let query = fold(query);
        let holds = |folded: &str| holds_each(folded, &query);
        let lines: Vec<(usize, &String, String)> = (1..)
            .zip(&self.0)
            .flat_map(|(number, page)| page.iter().flatten().map(move |line| (number, line, fold(line))))
            .collect();
        let hit = |(at, (number, line, folded)): (usize, &(usize, &String, String))| {
            let with_next = || {
                let (_, next, next_folded) = lines.get(at + 1).filter(|(.., next)| !holds(next))?;
                let joined = folded.strip_suffix('-').map_or(format!("{folded} "), str::to_owned) + next_folded;
                holds(&joined).then(|| format!("{line} {next}"))
            };
            let words = if holds(folded) { (*line).clone() } else { with_next()? };
            Some(format!("page {number}: {}", escape_line(&words)))
        };
        lines.iter().enumerate().filter_map(hit).collect()
    }

    /// What a reader must know of the pages that gave no text.
    pub fn gaps(&self) -> Option<String> {
        let listed = |is_gap: fn(&Option<Vec<String>>) -> bool, what: &str| {
            let numbers: Vec<String> =
                (1..).zip(&self.0).filter(|(_, page)| is_gap(page)).map(|(number, _)| number.to_string()).collect();
            match numbers.len() {
                0 => None,
                count if count == self.0.len() => Some(format!("The PDF's pages {what}.")),
                count @ 9.. => Some(format!("{count} of the PDF's pages {what}.")),
                _ => Some(format!("These pages of the PDF {what}: {}.", numbers.join(", "))),
            }
        };
        let blank = listed(|page| page.as_ref().is_some_and(Vec::is_empty), "have no text, and may be scanned");
        [blank, listed(Option::is_none, "could not be decoded")].into_iter().flatten().reduce(|a, b| format!("{a} {b}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_found_across_a_line_break_and_gaps_are_named() {
        let page = |lines: &[&str]| Some(lines.iter().map(|line| (*line).to_owned()).collect());
        let pdf =
            Pdf(vec![page(&["The notice", "period is war-", "ranted"]), page(&[]), page(&["Notice Period"]), None]);
        assert_eq!(pdf.matches("notice period"), ["page 1: The notice period is war-", "page 3: Notice Period"]);
        assert_eq!(pdf.matches("warranted"), ["page 1: period is war- ranted"]);
        assert!(pdf.gaps().is_some_and(|gaps| gaps.contains("scanned: 2.") && gaps.contains("decoded: 4.")));
    }
}
