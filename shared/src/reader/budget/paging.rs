//! Cuts an outline into pages that fit a budget.

use std::rc::Rc;

use crate::reader::text::outline::{Line, MarkKind, Outline};
use crate::reader::tree::decoded::Span;
use crate::text::tokens::{estimate_tokens, fitting_length};

/// A line is cut, rather than left for the next page, only if this many tokens of room would otherwise be lost.
const ROOM_WORTH_A_CUT: usize = 60;
/// The most that the line break after a cut can cost.
const LINE_BREAK_TOKENS: u32 = 2;
/// A node this short overruns a tiny budget rather than be cut.
const MAX_UNCUT_NODE_BYTES: u32 = 24;

/// A line, or the rest of one, that has not been shown.
#[derive(Clone, Copy)]
pub struct Passage {
    pub span: Span,
    pub tokens: u32,
}

impl Passage {
    pub fn of(line: &Line) -> Self {
        Self { span: line.span, tokens: line.tokens }
    }
}

/// What is still to be shown of an outline.
#[derive(Clone)]
pub struct Remainder {
    passages: Rc<[Passage]>,
    next: usize,
    /// What is left of the next passage, if it was cut.
    cut: Option<Passage>,
    pub tokens: usize,
}

impl Remainder {
    pub fn new(passages: impl Iterator<Item = Passage>) -> Self {
        let passages: Rc<[Passage]> = passages.collect();
        Self { tokens: passages.iter().map(|passage| passage.tokens as usize).sum(), passages, next: 0, cut: None }
    }

    pub fn all_of(outline: &Outline) -> Self {
        Self::new(outline.lines.iter().map(Passage::of))
    }

    pub fn passages(&self) -> impl Iterator<Item = Passage> {
        self.cut.into_iter().chain(self.passages.iter().skip(self.next + usize::from(self.cut.is_some())).copied())
    }

    pub fn is_empty(&self) -> bool {
        self.next == self.passages.len()
    }

    /// Whether one page of this size is sure to hold it all.
    pub fn fits(&self, budget: usize) -> bool {
        self.cut.is_none() && self.tokens <= budget
    }

    /// Takes the next page. It is never empty, however small the budget.
    pub fn take(&mut self, outline: &Outline, mut budget: usize) -> Outline {
        let mut page = Outline::default();
        while let Some(passage) = self.cut.or(self.passages.get(self.next).copied()) {
            let (shown, rest) = split(outline, passage, budget, page.text.is_empty());
            page.push_copy(outline, shown.span);
            page.end_line(0, false);
            budget = budget.saturating_sub(shown.tokens as usize);
            self.tokens =
                (self.tokens + rest.map_or(0, |rest| rest.tokens as usize)).saturating_sub(passage.tokens as usize);
            self.cut = rest;
            if rest.is_some() {
                break;
            }
            self.next += 1;
        }
        page
    }
}

/// Splits a passage into what fits the budget, which may be nothing unless `must_advance`, and the rest.
pub fn split(outline: &Outline, passage: Passage, budget: usize, must_advance: bool) -> (Passage, Option<Passage>) {
    let Passage { span, tokens } = passage;
    // The count of a line that was cut before is only a difference of estimates.
    let is_whole_line = span.start == 0 || outline.text.as_bytes()[span.start as usize - 1] == b'\n';
    if is_whole_line && tokens as usize <= budget {
        return (passage, None);
    }
    let may_cut = must_advance || budget >= ROOM_WORTH_A_CUT;
    let end = if may_cut {
        cut_point(outline, span, budget.saturating_sub(LINE_BREAK_TOKENS as usize), must_advance)
    } else {
        span.start
    };
    let shown = Span { end, ..span };
    let shown = Passage {
        span: shown,
        tokens: estimate_tokens(outline.slice(shown)) as u32 + LINE_BREAK_TOKENS * u32::from(end > span.start),
    };
    let rest = Passage { span: Span { start: end, ..span }, tokens: tokens.saturating_sub(shown.tokens).max(1) };
    (shown, (end < span.end).then_some(rest))
}

/// Cuts between nodes and between words wherever that leaves anything.
fn cut_point(outline: &Outline, span: Span, budget: usize, must_advance: bool) -> u32 {
    let text = outline.slice(span);
    let fitting = fitting_length(text, budget);
    if text[fitting..].bytes().all(|byte| byte == b'\n') {
        return span.end;
    }
    let at_word = text[..fitting].rfind(' ').map(|space| space + 1).filter(|&end| fitting - end < 60);
    let end = span.start + at_word.unwrap_or(fitting) as u32;
    let split_node = outline.marks_in(Span { start: end, end: end + 1 }).first();
    let split_node = split_node.filter(|mark| matches!(mark.kind, MarkKind::Node(..) | MarkKind::Fold(..)));
    let end = match split_node {
        Some(mark) if mark.span.start > span.start || !must_advance => mark.span.start.max(span.start),
        Some(mark) if mark.span.end - span.start <= MAX_UNCUT_NODE_BYTES => mark.span.end,
        // A node too long for a page is cut, but not inside its id.
        Some(mark) if (span.start..end).contains(&mark.label.end) => {
            let id = outline.slice(Span { start: mark.label.end, end: mark.span.end });
            end.max(mark.label.end + id.find([' ', ')']).map_or(id.len(), |at| at + 1) as u32)
        }
        _ => end,
    };
    if end == span.start && must_advance { span.start + text.ceil_char_boundary(1) as u32 } else { end }
}
