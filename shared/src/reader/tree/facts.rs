//! The probe's report on one frame.

use std::rc::Rc;

use base64::Engine;
use rustc_hash::FxHashMap;

use super::decoded::{Decoded, RawNode, Span};
use super::decoder::Decoder;
use crate::error::{ErrorCode, ToolError, ToolResult};
use crate::probe::vocabulary::{Key, Tag};
use crate::probe::{Handle, LateFact, MAX_CHARACTERS, MAX_ELEMENTS, Packed};
use crate::urls;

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

    /// Whether some generated text shows a CSS counter, about which the probe is then asked more.
    pub fn shows_counters(&self) -> bool {
        let is_counted = |&(key, content): &(Key, Span)| {
            matches!(key, Key::Before | Key::After) && self.report.strings[content.range()].contains("counter")
        };
        self.report.facts.iter().any(is_counted)
    }

    pub fn frame_slots(&self) -> Vec<FrameSlot> {
        let report = &self.report;
        let is_slot = |node: &&RawNode| {
            matches!(node.tag, Tag::Iframe | Tag::Frame)
                && node.rect.is_some_and(|rect| rect.width > 2.0 && rect.height > 2.0)
                && [Key::Visibility, Key::Vacant].iter().all(|&key| report.fact(node, key).is_none())
        };
        let slot = |node: &RawNode| FrameSlot {
            handle: node.handle,
            is_lazy: report.fact(node, Key::Loading).is_some_and(|loading| loading.eq_ignore_ascii_case("lazy")),
            window_index: report.fact(node, Key::Window).and_then(|index| index.parse().ok()),
            src: report.fact(node, Key::Src).map_or_default(|src| urls::resolved(report.base_url.as_ref(), src)),
        };
        report.nodes.iter().filter(is_slot).map(slot).collect()
    }
}

fn malformed() -> ToolError {
    ErrorCode::BrowserError.because("The page's report was malformed. Read again.")
}

pub type Address = (FrameKey, Handle);
