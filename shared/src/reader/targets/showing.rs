//! What `read TARGET` shows for a match.

use std::ops::Range;

use crate::reader::regions::structure::Structure;
use crate::reader::tree::dom::Index;

impl Structure {
    /// A region is shown whole, a heading with its section, and words with their row.
    pub(crate) fn shown_with(&self, node: Index) -> Range<Index> {
        let dom = &self.page.dom;
        let is_whole =
            self.layout.region(node).is_some() || self.page.totals[node].controls > 1 || self.page.is_editor(node);
        match (self.heading_around(node), self.listed_record(node)) {
            _ if is_whole => dom.subtree(node),
            (_, Some(record)) => dom.subtree(record),
            (Some(heading), _) => heading..self.section_end(heading),
            _ => dom.subtree(node),
        }
    }
}
