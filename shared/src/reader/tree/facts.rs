//! Decodes the probe's report on one frame.

use std::rc::Rc;

use base64::Engine;
use rustc_hash::FxHashMap;
use url::Url;

use crate::error::{ErrorCode, ToolError, ToolResult};
use crate::geometry::{Rect, Viewport};
use crate::probe::vocabulary::{Key, Tag};
use crate::probe::{BARE_TEXT, BOXED_TEXT, Handle, LateFact, MAX_CHARACTERS, MAX_ELEMENTS, Packed};

/// One frame's document. A reloaded frame gets a new key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameKey(pub u32);

/// A displayed iframe that is worth reading.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameSlot {
    pub handle: Handle,
    /// The `i` for which `window[i]` is its window; a frame in a shadow root has none.
    pub window_index: Option<u32>,
    pub src: String,
    /// The browser loads it only once it is scrolled to.
    pub is_lazy: bool,
}

#[derive(PartialEq)]
pub enum FrameContent {
    Read(FrameTree),
    Withheld { origin: String },
    Unavailable,
}

/// Equal trees mean an equal page.
#[derive(PartialEq)]
pub struct FrameTree {
    pub key: FrameKey,
    pub facts: FrameFacts,
    pub children: Vec<(Handle, FrameContent)>,
}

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

#[derive(Clone, Copy, PartialEq)]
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
pub struct FrameFacts(pub(crate) Rc<Decoded>);

impl PartialEq for FrameFacts {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

#[derive(Clone, PartialEq)]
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

impl FrameFacts {
    pub fn decode(Packed { numbers, strings }: &Packed) -> ToolResult<Self> {
        let bytes = base64::engine::general_purpose::STANDARD.decode(numbers).map_err(|_| malformed())?;
        let mut decoder = Decoder::new(&bytes, strings);
        if decoder.number().ok_or_else(malformed)? == 0.0 {
            return Err(ErrorCode::TooLarge.because(format!(
                "The page has over {MAX_ELEMENTS} displayed elements or {} million characters. \
                 The limit holds with `scope` too. Open a smaller page, or have the site show fewer items.",
                MAX_CHARACTERS / 1_000_000
            )));
        }
        let mut report = decoder.report().ok_or_else(malformed)?;
        report.arrange();
        Ok(Self(Rc::new(report)))
    }

    pub fn add(&mut self, late: Vec<LateFact>) -> ToolResult<()> {
        let report = Rc::make_mut(&mut self.0);
        let mut added: FxHashMap<Handle, Vec<(Key, Span)>> = FxHashMap::default();
        for LateFact(handle, key, value) in late {
            let span = Span::new(report.strings.len(), report.strings.len() + value.len());
            report.strings.push_str(&value);
            added.entry(handle).or_default().push((Key::from_name(&key).ok_or_else(malformed)?, span));
        }
        let earlier = std::mem::take(&mut report.facts);
        for element in report.nodes.iter_mut().filter(|node| node.tag != Tag::Text) {
            let start = report.facts.len();
            report.facts.extend(
                earlier[element.content.range()].iter().chain(added.get(&element.handle).into_iter().flatten()),
            );
            element.content = Span::new(start, report.facts.len());
        }
        Ok(())
    }

    pub fn frame_slots(&self) -> Vec<FrameSlot> {
        let report = &self.0;
        let is_slot = |node: &&RawNode| {
            matches!(node.tag, Tag::Iframe | Tag::Frame)
                && node.rect.is_some_and(|rect| rect.width > 2.0 && rect.height > 2.0)
                && report.fact(node, Key::Visibility).is_none()
        };
        let slot = |node: &RawNode| FrameSlot {
            handle: node.handle,
            is_lazy: report.fact(node, Key::Loading).is_some_and(|loading| loading.eq_ignore_ascii_case("lazy")),
            window_index: report.fact(node, Key::Window).and_then(|index| index.parse().ok()),
            src: report.fact(node, Key::Src).map(|src| resolve_url(report.base_url.as_ref(), src)).unwrap_or_default(),
        };
        report.nodes.iter().filter(is_slot).map(slot).collect()
    }
}

fn malformed() -> ToolError {
    ErrorCode::BrowserError.because("The page's report was malformed. Read again.")
}

impl Decoded {
    pub fn fact(&self, element: &RawNode, key: Key) -> Option<&str> {
        let found = self.facts[element.content.range()].iter().find(|fact| fact.0 == key);
        found.map(|fact| &self.strings[fact.1.range()])
    }
}

/// The absolute form of a URL, or the URL as written if it has none.
pub(crate) fn resolve_url(base: Option<&Url>, written: &str) -> String {
    Url::options().base_url(base).parse(written).map_or_else(|_| written.to_owned(), String::from)
}

struct Decoder<'a> {
    numbers: std::slice::Iter<'a, [u8; 4]>,
    strings: &'a str,
    spans: Vec<Span>,
}

impl<'a> Decoder<'a> {
    fn new(bytes: &'a [u8], strings: &'a str) -> Self {
        let mut start = 0;
        let next_span = |string: &str| {
            let span = Span::new(start, start + string.len());
            start += string.len() + 1;
            span
        };
        Self { numbers: bytes.as_chunks().0.iter(), strings, spans: strings.split('\0').map(next_span).collect() }
    }

    fn number(&mut self) -> Option<f32> {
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

    fn report(mut self) -> Option<Decoded> {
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
        Some(Decoded { strings: self.strings.to_owned(), nodes, facts, viewport, content_type, url, base_url, title })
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

pub type Address = (FrameKey, Handle);
