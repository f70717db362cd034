//! What a page's first look is for, and so which rows of a long list it may leave for later.

use crate::probe::Skipping;
use crate::probe::vocabulary::Key;
use crate::reader::snapshot::Snapshot;
use crate::reader::tree::dom::ROOT;

/// Few lists have more letters than this in a token, spaces aside.
const CHARACTERS_PER_TOKEN: usize = 4;
/// A row that holds one of these can matter to the whole page.
const FAR_REACHING: &str = "dialog[open], [role*=dialog], [role=alert], [role=status], [role=menu], h1, textarea, \
    input:not([type=checkbox], [type=radio], [type=submit], [type=button], [type=hidden])";
/// With these, a row shows words that are not in its markup, or a match is shown with words from the rows before it.
const SHARED_WORDS: &str = "[aria-labelledby], [rowspan], ol > li, h2, h3, h4, h5, h6, [role=heading], \
    tr + tr > th:last-child, [role=row] + [role=row] [role=columnheader]";

#[derive(Clone, Copy, PartialEq)]
pub enum Need<'a> {
    /// The first page of a scene with this budget.
    Opening(usize),
    /// The lines that match a query.
    Matches(&'a str),
}

impl Need<'_> {
    pub fn skipping(self) -> Skipping {
        let (characters, words, unless_holding) = match self {
            Self::Opening(budget) => (budget * CHARACTERS_PER_TOKEN, Vec::new(), FAR_REACHING.to_owned()),
            Self::Matches(query) => {
                let words = query.split_whitespace().map(str::to_lowercase).collect();
                (0, words, format!("{FAR_REACHING}, {SHARED_WORDS}"))
            }
        };
        Skipping {
            least_rows: 200,
            first_rows: 30,
            last_rows: 5,
            characters,
            words,
            most_markup: 8_000_000,
            unless_holding,
        }
    }

    /// Whether a look will do that has skipped rows with this markup.
    pub fn is_met_by(self, snapshot: &Snapshot, skipped: &[String]) -> bool {
        match self {
            // The rows may have added to a counter that is shown after them.
            _ if snapshot.page.dom.has(ROOT + 1, Key::Counts) => false,
            Self::Opening(budget) => snapshot.opens_whole(budget),
            Self::Matches(query) => {
                !skipped.iter().any(|markup| has_custom_element(markup)) && snapshot.outranks(query, skipped)
            }
        }
    }
}

/// What such an element draws is not in its markup.
fn has_custom_element(markup: &str) -> bool {
    let mut tags = markup.split('<').skip(1).filter_map(|rest| rest.split([' ', '>']).next());
    tags.any(|tag| tag.starts_with(char::is_alphabetic) && tag.contains('-'))
}
