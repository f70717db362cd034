//! What `in` means: within an element, or in the row, card, dialog or section that shows some words.

use crate::probe::vocabulary::Tag;
use crate::reader::regions::structure::Structure;
use crate::reader::semantics::roles::{Role, heading_level};
use crate::reader::tree::dom::{Index, ROOT};

/// Words that are no title speak only for a block this small.
const MAX_BLOCK_BYTES: u32 = 400;

impl Structure {
    /// The row, item or card that a node is in, if that is one of several.
    pub(super) fn listed_record(&self, node: Index) -> Option<Index> {
        let (page, dom) = (&self.page, &self.page.dom);
        let is_item = self.records.is_record(node) && page.totals[node].text > 0 && !page.roles[node].is_dialog();
        let cell_holder = || dom.ancestors(node).take(6).find(|&up| page.roles[up] == Role::Row);
        self.record_of(node).or(is_item.then_some(node)).or_else(cell_holder)
    }

    /// The end of the section that a heading opens.
    pub(super) fn section_end(&self, heading: Index) -> Index {
        let (page, dom) = (&self.page, &self.page.dom);
        let level = heading_level(dom, heading);
        let says_more = |&up: &Index| {
            page.totals[up].text > page.totals[heading].text * 2 + 20
                || page.totals[up].controls > page.totals[heading].controls + 2
        };
        let bounds = |&up: &Index| {
            says_more(&up)
                && (self.layout.region(up).is_some()
                    || self.records.is_record(up)
                    || matches!(dom.tag(up), Tag::Section | Tag::Fieldset))
        };
        let end = dom.ancestors(heading).find(bounds).map_or(dom.end(ROOT), |up| dom.end(up));
        (dom.end(heading)..end)
            .find(|&node| {
                page.roles[node] == Role::Heading && page.has_content(node) && heading_level(dom, node) <= level
            })
            .unwrap_or(end)
    }

    pub(super) fn heading_around(&self, node: Index) -> Option<Index> {
        self.page.dom.lineage(node).take(4).find(|&up| self.page.roles[up] == Role::Heading)
    }

    /// Of these nodes, those nearest to an anchor within what it speaks for.
    pub(super) fn those_in(&self, anchor: Index, nodes: &[Index], only_inside: bool) -> Vec<Index> {
        let (page, dom) = (&self.page, &self.page.dom);
        let between = |from: Index, to: Index| {
            nodes[nodes.partition_point(|&node| node < from)..nodes.partition_point(|&node| node < to)].to_vec()
        };
        let inside = between(anchor + usize::from(only_inside), dom.end(anchor));
        if !inside.is_empty() || only_inside {
            return inside;
        }
        let record = self.listed_record(anchor);
        if let Some(heading) = self.heading_around(anchor).filter(|_| record.is_none()) {
            let section = between(heading, self.section_end(heading));
            if !section.is_empty() {
                return section;
            }
        }
        for up in dom.ancestors(anchor).take_while(|&up| up != ROOT && dom.tag(up) != Tag::Body) {
            let is_title =
                dom.subtree(up).find(|&text| page.is_shown_text(text)).is_some_and(|first| dom.contains(anchor, first));
            let holds_row = record.is_some_and(|record| dom.contains(record, up));
            let mut found = between(up, dom.end(up));
            // Another row's control is never meant, whether or not the rows have elements of their own.
            found.retain(|&node| match self.row_of(node) {
                Some(row) if !row.contains(&anchor) => {
                    dom.subtree(up).len() > row.len()
                        && (holds_row || (is_title && !self.is_in_a_row_like(anchor, node)))
                }
                _ => {
                    holds_row
                        || is_title
                        || page.roles[up].is_dialog()
                        || page.totals[up].text <= MAX_BLOCK_BYTES
                        || self.row_of(node).is_some()
                }
            });
            if !found.is_empty() {
                return found;
            }
            let is_last = record == Some(up) && !self.is_part_of_a_row(up);
            if is_last || page.roles[up].is_dialog() || self.layout.region(up).is_some() {
                break;
            }
        }
        Vec::new()
    }

    /// Whether the anchor stands in the list that the node's row belongs to.
    fn is_in_a_row_like(&self, anchor: Index, node: Index) -> bool {
        let dom = &self.page.dom;
        let is_level =
            |row: &std::ops::Range<Index>| row.contains(&anchor) || dom.rect(row.start).is_level_with(dom.rect(anchor));
        self.row_of(node).is_some_and(|row| {
            self.rows_like(node, &row).iter().any(is_level)
                || (self.record_of(node).is_none() && dom.parent(anchor) == dom.parent(node))
        })
    }

    /// A record that is the only one of its kind is a block of something larger.
    fn is_part_of_a_row(&self, record: Index) -> bool {
        let dom = &self.page.dom;
        dom.child_elements(dom.parent(record)).filter(|&sibling| self.records.is_record(sibling)).take(2).count() < 2
    }

    /// The one field that some words stand before, as a label that the page has not marked.
    pub(super) fn field_after(&self, words: Index, suits: impl Fn(Index) -> bool) -> Vec<Index> {
        let (page, dom) = (&self.page, &self.page.dom);
        for up in dom.lineage(words).take(6).take_while(|&up| up != ROOT) {
            let fields: Vec<Index> = page.controls(up).filter(|&field| suits(field)).collect();
            let Some(&first) = fields.iter().find(|&&field| field > words || page.roles[field].is_checkable()) else {
                continue;
            };
            let (from, to) = (dom.end(words).min(first), first.max(words));
            let is_interrupted = (from..to).any(|text| {
                !dom.is_element(text)
                    && page.totals[text].text > 2
                    && !dom.contains(words, text)
                    && dom.rect(text).y > dom.rect(words).bottom()
                    && !dom.rect(text).is_level_with(dom.rect(first))
            });
            let has_another_label = page.labels.get(&first).is_some_and(|labels| {
                labels.iter().any(|&label| page.totals[label].text > 0 && !dom.contains(label, words))
            });
            let is_in_row = self.listed_record(words).is_none_or(|record| {
                dom.contains(record, first) || page.totals[record].controls == 0 && self.record_of(first).is_none()
            });
            let level: Vec<Index> = fields
                .iter()
                .copied()
                .filter(|&field| field >= first && dom.rect(field).is_level_with(dom.rect(first)))
                .collect();
            return if is_interrupted
                || !is_in_row
                || has_another_label
                || self.heading_around(words).is_some() && fields.len() > 1
            {
                Vec::new()
            } else {
                level
            };
        }
        Vec::new()
    }
}
