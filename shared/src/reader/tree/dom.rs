//! Joins the frames' reports into one tree: a flat list in preorder, each frame's content inside its iframe.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::decoded::Span;
use super::facts::{FrameContent, FrameKey, FrameTree};
use crate::geometry::{Rect, Viewport};
use crate::probe::Handle;
use crate::probe::vocabulary::{Key, Tag};
use crate::text::words::{identifier_words, is_among};
use crate::urls;

/// A position in [`Dom::nodes`].
pub type Index = usize;

/// The node above the top frame's elements. It is its own parent.
pub const ROOT: Index = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Display {
    None,
    Inline,
    /// Sits in a line, as a box of its own.
    InlineBlock,
    Contents,
    Cell,
    Block,
}

pub struct Node {
    parent: u32,
    /// One past its last descendant.
    end: u32,
    frame: u32,
    content: Span,
    /// One bit for each [`Key`] that it has.
    keys: u128,
    pub tag: Tag,
    pub display: Display,
    pub handle: Handle,
    pub rect: Rect,
}

pub struct PlacedFrame {
    pub key: FrameKey,
    /// Its iframe, or [`ROOT`].
    pub host: Index,
    /// Its viewport's place in the top one.
    pub window: Rect,
    pub viewport: Viewport,
    pub content_type: String,
    pub url: String,
    pub base_url: Option<url::Url>,
    pub title: String,
}

/// What became of an iframe's content.
pub enum Embedded {
    Read(usize),
    Withheld(String),
    Unavailable,
}

#[derive(Default)]
pub struct Dom {
    pub nodes: Vec<Node>,
    pub frames: Vec<PlacedFrame>,
    pub embedded: FxHashMap<Index, Embedded>,
    strings: String,
    facts: Vec<(Key, Span)>,
    by_handle: FxHashMap<(FrameKey, Handle), u32>,
    /// The characters that the page has, of the text nodes that were rewritten.
    originals: FxHashMap<Index, Span>,
}

impl Dom {
    pub fn assemble(tree: &FrameTree) -> Self {
        let mut dom = Self::default();
        let Viewport { width, height, .. } = tree.facts.report.viewport;
        dom.nodes.push(Node {
            parent: 0,
            end: 1,
            frame: 0,
            content: Span::default(),
            keys: 0,
            tag: Tag::Other,
            display: Display::Block,
            handle: Handle(0),
            rect: Rect { x: 0.0, y: 0.0, width, height },
        });
        dom.append_frame(tree, ROOT);
        for index in (1..dom.nodes.len()).rev() {
            let Node { parent, end, .. } = dom.nodes[index];
            let parent = &mut dom.nodes[parent as usize];
            parent.end = parent.end.max(end);
        }
        dom
    }

    fn append_frame(&mut self, tree: &FrameTree, host: Index) {
        let report = &*tree.facts.report;
        let (string_shift, fact_shift, frame) = (self.strings.len(), self.facts.len(), self.frames.len() as u32);
        self.strings.push_str(&report.strings);
        self.facts.extend(report.facts.iter().map(|&(key, value)| (key, value.shifted(string_shift))));
        let [left, top] = self.numbers(host, Key::Inset).unwrap_or_default();
        let (x, y) = (self.nodes[host].rect.x + left, self.nodes[host].rect.y + top);
        self.frames.push(PlacedFrame {
            key: tree.key,
            host,
            window: Rect { x, y, width: report.viewport.width, height: report.viewport.height },
            viewport: report.viewport,
            content_type: report.content_type.clone(),
            url: report.url.clone(),
            base_url: report.base_url.clone(),
            title: report.title.clone(),
        });
        self.nodes.reserve(report.nodes.len());
        self.by_handle.reserve(report.nodes.len() / 2);
        let mut children: FxHashMap<_, _> = tree.children.iter().map(|(handle, content)| (*handle, content)).collect();
        let mut placed = Vec::with_capacity(report.nodes.len());
        for raw in &report.nodes {
            let index = self.nodes.len();
            placed.push(index);
            let parent = raw.parent.map_or(host, |parent| placed[parent as usize]);
            let is_text = raw.tag == Tag::Text;
            let content = raw.content.shifted(if is_text { string_shift } else { fact_shift });
            let facts = if is_text { &[] } else { &self.facts[content.range()] };
            self.nodes.push(Node {
                parent: parent as u32,
                end: index as u32 + 1,
                frame,
                content,
                keys: facts.iter().fold(0, |keys, fact| keys | 1 << fact.0 as u8),
                tag: raw.tag,
                display: Display::Inline,
                handle: raw.handle,
                rect: raw.rect.map_or(self.nodes[parent].rect, |rect| Rect { x: rect.x + x, y: rect.y + y, ..rect }),
            });
            if is_text {
                continue;
            }
            self.nodes[index].display = parse_display(self.fact(index, Key::Display));
            self.by_handle.entry((tree.key, raw.handle)).or_insert(index as u32);
            let is_frame = matches!(raw.tag, Tag::Iframe | Tag::Frame) && !self.has(index, Key::Vacant);
            if is_frame || self.has(index, Key::Plugin) {
                self.embed(index, children.remove(&raw.handle));
            }
        }
    }

    fn embed(&mut self, iframe: Index, content: Option<&FrameContent>) {
        let embedded = match content {
            Some(FrameContent::Read(tree)) => {
                let frame = self.frames.len();
                self.append_frame(tree, iframe);
                Embedded::Read(frame)
            }
            Some(FrameContent::Withheld { origin }) => Embedded::Withheld(origin.clone()),
            Some(FrameContent::Unavailable) | None => Embedded::Unavailable,
        };
        self.embedded.insert(iframe, embedded);
    }

    /// Every node but the root, parents first.
    pub fn all(&self) -> Range<Index> {
        1..self.nodes.len()
    }

    pub fn tag(&self, node: Index) -> Tag {
        self.nodes[node].tag
    }

    pub fn is_element(&self, node: Index) -> bool {
        self.tag(node) != Tag::Text
    }

    pub fn rect(&self, node: Index) -> Rect {
        self.nodes[node].rect
    }

    pub fn parent(&self, node: Index) -> Index {
        self.nodes[node].parent as Index
    }

    pub fn end(&self, node: Index) -> Index {
        self.nodes[node].end as Index
    }

    /// The node and its descendants.
    pub fn subtree(&self, node: Index) -> Range<Index> {
        node..self.end(node)
    }

    pub fn contains(&self, outer: Index, inner: Index) -> bool {
        self.subtree(outer).contains(&inner)
    }

    pub fn children(&self, node: Index) -> impl Iterator<Item = Index> {
        self.tops(node + 1..self.end(node))
    }

    /// The nodes of a run that are in no other of it.
    pub fn tops(&self, run: Range<Index>) -> impl Iterator<Item = Index> {
        let within = move |node: Index| Some(node).filter(|&node| node < run.end);
        std::iter::successors(within(run.start), move |&node| within(self.end(node)))
    }

    /// The node itself, unless it is text.
    pub fn element_of(&self, node: Index) -> Index {
        if self.is_element(node) { node } else { self.parent(node) }
    }

    /// The node, and then its ancestors.
    pub fn lineage(&self, node: Index) -> impl Iterator<Item = Index> {
        [node].into_iter().chain(self.ancestors(node))
    }

    pub fn child_elements(&self, node: Index) -> impl Iterator<Item = Index> {
        self.children(node).filter(|&child| self.is_element(child))
    }

    /// Nearest first, without the root.
    pub fn ancestors(&self, node: Index) -> impl Iterator<Item = Index> {
        std::iter::successors(Some(self.parent(node)), |&up| Some(self.parent(up))).take_while(|&up| up != ROOT)
    }

    /// A text node's characters; nothing for an element.
    pub fn text(&self, node: Index) -> &str {
        let node = &self.nodes[node];
        if node.tag == Tag::Text { &self.strings[node.content.range()] } else { "" }
    }

    /// A text node's characters as the page has them.
    pub fn raw_text(&self, node: Index) -> &str {
        self.originals.get(&node).map_or_else(|| self.text(node), |span| &self.strings[span.range()])
    }

    fn add_string(&mut self, text: &str) -> Span {
        self.strings.push_str(text);
        Span::new(self.strings.len() - text.len(), self.strings.len())
    }

    /// Gives a fact that the element has another value.
    pub fn restate(&mut self, element: Index, key: Key, value: &str) {
        let span = self.add_string(value);
        let facts = &mut self.facts[self.nodes[element].content.range()];
        facts.iter_mut().filter(|fact| fact.0 == key).for_each(|fact| fact.1 = span);
    }

    pub fn rewrite(&mut self, text: Index, words: &str) {
        let span = self.add_string(words);
        let original = std::mem::replace(&mut self.nodes[text].content, span);
        self.originals.entry(text).or_insert(original);
    }

    pub fn has(&self, node: Index, key: Key) -> bool {
        self.nodes[node].keys >> key as u8 & 1 == 1
    }

    pub fn fact(&self, node: Index, key: Key) -> Option<&str> {
        if !self.has(node, key) {
            return None;
        }
        let found = self.facts[self.nodes[node].content.range()].iter().find(|fact| fact.0 == key);
        found.map(|fact| &self.strings[fact.1.range()])
    }

    /// A fact's value, trimmed, unless it is blank.
    pub fn filled(&self, node: Index, key: Key) -> Option<&str> {
        self.fact(node, key).map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn is(&self, node: Index, key: Key, value: &str) -> bool {
        self.fact(node, key).is_some_and(|found| found.eq_ignore_ascii_case(value))
    }

    /// The first numbers in a fact, whatever stands between them.
    pub fn numbers<const N: usize>(&self, node: Index, key: Key) -> Option<[f32; N]> {
        let mut found = numbers_in(self.fact(node, key)?);
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = found.next()?;
        }
        Some(numbers)
    }

    /// The elements that a fact names by their handles.
    pub fn references(&self, node: Index, key: Key) -> impl Iterator<Item = Index> {
        let handles = self.fact(node, key).unwrap_or_default().split(' ');
        handles.filter_map(move |handle| self.find(self.frame(node).key, Handle(handle.parse().ok()?)))
    }

    pub fn frame(&self, node: Index) -> &PlacedFrame {
        &self.frames[self.nodes[node].frame as usize]
    }

    pub fn address(&self, node: Index) -> (FrameKey, Handle) {
        (self.frame(node).key, self.nodes[node].handle)
    }

    pub fn find(&self, frame: FrameKey, handle: Handle) -> Option<Index> {
        self.by_handle.get(&(frame, handle)).map(|&index| index as Index)
    }

    /// The language that the page states for a node, if any.
    pub fn language(&self, node: Index) -> &str {
        self.lineage(node).find_map(|up| self.filled(up, Key::Lang)).unwrap_or_default()
    }

    /// Where a link leads, as an absolute URL.
    pub fn href(&self, node: Index) -> Option<String> {
        self.fact(node, Key::Href).map(|href| urls::resolved(self.frame(node).base_url.as_ref(), href))
    }

    pub fn sends_form(&self, node: Index) -> bool {
        self.fact(node, Key::Type).map_or(self.tag(node) == Tag::Button, |kind| kind == "submit")
            && self.ancestors(node).any(|up| self.tag(up) == Tag::Form)
    }

    /// Where a picture comes from, as an absolute URL.
    pub fn source(&self, node: Index) -> Option<String> {
        self.filled(node, Key::Src).map(|src| urls::resolved(self.frame(node).base_url.as_ref(), src))
    }

    /// The words of an element's class and id, split at punctuation and at capitals.
    pub fn hints(&self, node: Index) -> impl Iterator<Item = &str> {
        [Key::Class, Key::Id].into_iter().filter_map(move |key| self.fact(node, key)).flat_map(identifier_words)
    }

    /// Whether one of [`Self::hints`] is among `words`, which are in lower case.
    pub fn hinted(&self, node: Index, words: &[&str]) -> bool {
        self.hints(node).any(|hint| is_among(words, hint))
    }
}

pub fn numbers_in(text: &str) -> impl Iterator<Item = f32> {
    let pieces = text.split(|c: char| !c.is_ascii_digit() && !matches!(c, '.' | '-' | 'e'));
    pieces.filter(|piece| !piece.is_empty()).filter_map(|piece| piece.parse().ok())
}

fn parse_display(display: Option<&str>) -> Display {
    match display {
        Some("none") => Display::None,
        Some("inline" | "ruby" | "ruby-text" | "math") => Display::Inline,
        Some("contents") => Display::Contents,
        Some("table-cell") => Display::Cell,
        Some(other) if other.contains("inline") => Display::InlineBlock,
        _ => Display::Block,
    }
}
