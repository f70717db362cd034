//! The probe's report on one frame.

use std::rc::Rc;

use base64::Engine;
use rustc_hash::FxHashMap;
use url::Url;

use super::decoder::Decoder;
use crate::error::{ErrorCode, ToolError, ToolResult};
use crate::geometry::{Rect, Viewport};
use crate::probe::vocabulary::{Key, Tag};
use crate::probe::{Handle, LateFact, MAX_CHARACTERS, MAX_ELEMENTS, Packed};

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
pub struct FrameFacts {
    /// In the order of drawing, and with its late facts.
    pub(crate) report: Rc<Decoded>,
    /// What the next report refers to.
    as_sent: Rc<Decoded>,
}

impl PartialEq for FrameFacts {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.report, &other.report) || self.report.says_the_same_as(&other.report)
    }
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

impl FrameFacts {
    pub fn decode(Packed { numbers, strings }: &Packed, earlier: Option<&Self>) -> ToolResult<Self> {
        let bytes = base64::engine::general_purpose::STANDARD.decode(numbers).map_err(|_| malformed())?;
        let mut decoder = Decoder::new(&bytes, strings);
        if decoder.number().ok_or_else(malformed)? == 0.0 {
            return Err(ErrorCode::TooLarge.because(format!(
                "The page has over {MAX_ELEMENTS} displayed elements or {} million characters. \
                 The limit holds with `scope` too. Open a smaller page, or have the site show fewer items.",
                MAX_CHARACTERS / 1_000_000
            )));
        }
        let as_sent = Rc::new(decoder.report(earlier.map(|earlier| &*earlier.as_sent)).ok_or_else(malformed)?);
        let report = as_sent.arranged().map_or_else(|| as_sent.clone(), Rc::new);
        Ok(Self { report, as_sent })
    }

    pub fn add(&mut self, late: Vec<LateFact>) -> ToolResult<()> {
        let report = Rc::make_mut(&mut self.report);
        let mut added: FxHashMap<Handle, Vec<(Key, Span)>> = FxHashMap::default();
        for LateFact(handle, key, value) in late {
            let span = report.add_string(&value);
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
        let report = &self.report;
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
    pub fn add_string(&mut self, text: &str) -> Span {
        self.strings.push_str(text);
        Span::new(self.strings.len() - text.len(), self.strings.len())
    }

    fn says_the_same_as(&self, other: &Self) -> bool {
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

/// The absolute form of a URL, or the URL as written if it has none.
pub(crate) fn resolve_url(base: Option<&Url>, written: &str) -> String {
    Url::options().base_url(base).parse(written).map_or_else(|_| written.to_owned(), String::from)
}

pub type Address = (FrameKey, Handle);
