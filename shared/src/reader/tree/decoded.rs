//! A report's nodes and facts, as flat lists over one string.

use url::Url;

use crate::geometry::{Rect, Viewport};
use crate::probe::Handle;
use crate::probe::vocabulary::{Key, Tag};

/// A range of bytes, or of list entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn shifted(self, by: usize) -> Self {
        Self { start: self.start + by as u32, end: self.end + by as u32 }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct RawNode {
    pub parent: Option<u32>,
    pub tag: Tag,
    pub handle: Handle,
    /// Absent for text that was not measured.
    pub rect: Option<Rect>,
    /// A text node's bytes in the strings, or an element's entries in the facts.
    pub content: Span,
}

#[derive(Clone)]
pub(crate) struct Decoded {
    pub strings: String,
    pub nodes: Vec<RawNode>,
    pub facts: Vec<(Key, Span)>,
    pub viewport: Viewport,
    pub content_type: String,
    pub url: String,
    pub base_url: Option<Url>,
    pub title: String,
}

impl Decoded {
    pub fn add_string(&mut self, text: &str) -> Span {
        self.strings.push_str(text);
        Span::new(self.strings.len() - text.len(), self.strings.len())
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        let is_same_text = |own: Span, theirs: Span| self.strings[own.range()] == other.strings[theirs.range()];
        let is_same_node = |(own, theirs): (&RawNode, &RawNode)| {
            let has_same_facts = || {
                let (own, theirs) = (&self.facts[own.content.range()], &other.facts[theirs.content.range()]);
                own.len() == theirs.len() && own.iter().zip(theirs).all(|(a, b)| a.0 == b.0 && is_same_text(a.1, b.1))
            };
            (own.parent, own.tag, own.handle, own.rect) == (theirs.parent, theirs.tag, theirs.handle, theirs.rect)
                && if own.tag == Tag::Text { is_same_text(own.content, theirs.content) } else { has_same_facts() }
        };
        (self.viewport, &self.url, &self.base_url, &self.title, self.nodes.len())
            == (other.viewport, &other.url, &other.base_url, &other.title, other.nodes.len())
            && self.nodes.iter().zip(&other.nodes).all(is_same_node)
    }
    pub fn fact(&self, element: &RawNode, key: Key) -> Option<&str> {
        let found = self.facts[element.content.range()].iter().find(|fact| fact.0 == key);
        found.map(|fact| &self.strings[fact.1.range()])
    }
}
