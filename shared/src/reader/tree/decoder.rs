//! Unpacks a report, and takes the subtrees that it keeps from the one before.

use rustc_hash::FxHashMap;
use url::Url;

use super::decoded::{Decoded, RawNode, Span};
use crate::geometry::{Rect, Viewport};
use crate::probe::vocabulary::{Key, Tag};
use crate::probe::{BARE_TEXT, BOXED_TEXT, Handle, KEPT};

pub struct Decoder<'a> {
    numbers: std::slice::Iter<'a, [u8; 4]>,
    strings: &'a str,
    spans: Vec<Span>,
    /// The nodes that stand for an earlier subtree, and the new boxes of the elements in those.
    kept: Vec<usize>,
    moved: FxHashMap<Handle, Rect>,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8], strings: &'a str) -> Self {
        let mut start = 0;
        let next_span = |string: &str| {
            let span = Span::new(start, start + string.len());
            start += string.len() + 1;
            span
        };
        let spans = strings.split('\0').map(next_span).collect();
        Self { numbers: bytes.as_chunks().0.iter(), strings, spans, kept: Vec::new(), moved: FxHashMap::default() }
    }

    pub fn number(&mut self) -> Option<f32> {
        self.numbers.next().map(|bytes| f32::from_le_bytes(*bytes)).filter(|number| number.is_finite())
    }

    fn span(&mut self) -> Option<Span> {
        let index = self.number()? as usize;
        self.spans.get(index).copied()
    }

    fn string(&mut self) -> Option<String> {
        self.span().map(|span| self.strings[span.range()].to_owned())
    }

    fn rect(&mut self) -> Option<Rect> {
        Some(Rect { x: self.number()?, y: self.number()?, width: self.number()?, height: self.number()? })
    }

    pub fn report(mut self, earlier: Option<&Decoded>) -> Option<Decoded> {
        let viewport = Viewport {
            width: self.number()?,
            height: self.number()?,
            scroll_x: self.number()?,
            scroll_y: self.number()?,
            page_width: self.number()?,
            page_height: self.number()?,
        };
        let (content_type, url, base_url, title) = (self.string()?, self.string()?, self.string()?, self.string()?);
        let base_url = Url::parse(&base_url).ok();
        let mut nodes = self.nodes()?;
        let facts = self.facts(&mut nodes)?;
        let mut report =
            Decoded { strings: self.strings.to_owned(), nodes, facts, viewport, content_type, url, base_url, title };
        if !self.kept.is_empty() {
            report.fill_in(&self.kept, &self.moved, earlier?)?;
        }
        Some(report)
    }

    fn nodes(&mut self) -> Option<Vec<RawNode>> {
        let count = self.number()? as usize;
        let mut nodes = Vec::with_capacity(count.min(self.numbers.len()));
        let mut tags = vec![None; self.spans.len()];
        let mut open_elements = Vec::new();
        for index in 0..count {
            let parent = Some(self.number()?).filter(|&parent| parent >= 0.0).map(|parent| parent as u32);
            // In preorder a node's parent is still open.
            while open_elements.last().copied() != parent {
                open_elements.pop()?;
            }
            let kind = self.number()?;
            nodes.push(if kind == BOXED_TEXT || kind == BARE_TEXT {
                let content = self.span()?;
                let rect = if kind == BOXED_TEXT { Some(self.rect()?) } else { None };
                RawNode { parent: Some(parent?), tag: Tag::Text, handle: Handle(0), rect, content }
            } else if kind == KEPT {
                self.kept.push(index);
                let handle = Handle(self.number()? as u32);
                for _ in 0..self.number()? as usize {
                    let (element, rect) = (Handle(self.number()? as u32), self.rect()?);
                    self.moved.insert(element, rect);
                }
                RawNode { parent, tag: Tag::Other, handle, rect: None, content: Span::default() }
            } else {
                open_elements.push(index as u32);
                let name = &self.strings[self.spans.get(kind as usize)?.range()];
                let known = || Tag::from_name(name).filter(|&tag| tag != Tag::Text).unwrap_or(Tag::Other);
                let tag = *tags[kind as usize].get_or_insert_with(known);
                let handle = Handle(self.number()? as u32);
                RawNode { parent, tag, handle, rect: Some(self.rect()?), content: Span::default() }
            });
        }
        Some(nodes)
    }

    /// Groups the facts by node, and points each element at its own.
    fn facts(&mut self, nodes: &mut [RawNode]) -> Option<Vec<(Key, Span)>> {
        let mut keys = vec![None; self.spans.len()];
        let mut loose = Vec::with_capacity(self.numbers.len() / 3);
        while self.numbers.len() > 0 {
            let (node, key, value) = (self.number()? as usize, self.number()? as usize, self.span()?);
            let name = &self.strings[self.spans.get(key)?.range()];
            let element = nodes.get_mut(node).filter(|node| node.tag != Tag::Text)?;
            element.content.end += 1;
            loose.push((node, (*keys[key].get_or_insert_with(|| Key::from_name(name)))?, value));
        }
        let mut start = 0;
        for element in nodes.iter_mut().filter(|node| node.tag != Tag::Text) {
            let count = std::mem::replace(&mut element.content, Span { start, end: start }).end;
            start += count;
        }
        let mut facts = vec![(Key::Id, Span::default()); loose.len()];
        for (node, key, value) in loose {
            facts[nodes[node].content.end as usize] = (key, value);
            nodes[node].content.end += 1;
        }
        Some(facts)
    }
}

impl Decoded {
    fn fill_in(&mut self, kept: &[usize], moved: &FxHashMap<Handle, Rect>, earlier: &Decoded) -> Option<()> {
        let mut roots: FxHashMap<Handle, Option<usize>> =
            kept.iter().map(|&at| (self.nodes[at].handle, None)).collect();
        for (at, node) in earlier.nodes.iter().enumerate().filter(|(_, node)| node.tag != Tag::Text) {
            roots.entry(node.handle).and_modify(|root| *root = root.or(Some(at)));
        }
        let sent = std::mem::replace(&mut self.nodes, Vec::with_capacity(earlier.nodes.len()));
        let (mut places, mut kept) = (Vec::with_capacity(sent.len()), kept.iter().peekable());
        for (at, node) in sent.into_iter().enumerate() {
            let parent = node.parent.map(|parent| places[parent as usize]);
            places.push(self.nodes.len() as u32);
            match kept.next_if_eq(&&at) {
                // Each is taken once, so that a report cannot be larger than its parts.
                Some(_) => self.copy_subtree(earlier, roots.remove(&node.handle)??, parent, moved),
                None => self.nodes.push(RawNode { parent, ..node }),
            }
        }
        Some(())
    }

    fn copy_subtree(&mut self, earlier: &Decoded, root: usize, parent: Option<u32>, moved: &FxHashMap<Handle, Rect>) {
        let new_root = self.nodes.len() as u32;
        let is_inside = |node: &&RawNode| node.parent.is_some_and(|parent| parent as usize >= root);
        for node in [&earlier.nodes[root]].into_iter().chain(earlier.nodes[root + 1..].iter().take_while(is_inside)) {
            let content = if node.tag == Tag::Text {
                self.add_string(&earlier.strings[node.content.range()])
            } else {
                let start = self.facts.len();
                for &(key, value) in &earlier.facts[node.content.range()] {
                    let value = self.add_string(&earlier.strings[value.range()]);
                    self.facts.push((key, value));
                }
                Span::new(start, self.facts.len())
            };
            let inner_parent = node.parent.filter(|_| is_inside(&node)).map(|up| up - root as u32 + new_root);
            let with_its_element = |rect: Rect| {
                let holder = &earlier.nodes[node.parent? as usize];
                let (before, now) = (holder.rect?, moved.get(&holder.handle)?);
                Some(Rect { x: rect.x + now.x - before.x, y: rect.y + now.y - before.y, ..rect })
            };
            let rect = match node.tag {
                Tag::Text => node.rect.and_then(with_its_element),
                _ => moved.get(&node.handle).copied(),
            };
            self.nodes.push(RawNode { parent: inner_parent.or(parent), rect: rect.or(node.rect), content, ..*node });
        }
    }
}
