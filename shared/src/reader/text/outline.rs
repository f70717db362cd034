//! A rendering that still knows which element each part of it came from. Every view is one, and is paged alike.

use std::fmt::Write;

use crate::ids::NodeId;
use crate::reader::semantics::roles::Role;
use crate::reader::tree::decoded::Span;
use crate::reader::tree::dom::Index;
use crate::text::markers::escape_line;
use crate::text::tokens::estimate_tokens;

/// The syntax of a rendering, for a tool's description.
pub const LEGEND: &str = "Reads are Markdown-like: `[Text](12)` is a link with nodeId 12, \
    `[Name](13 role states =\"value\")` any other node, and `[](14 end)` closes a dialog, frame or pane. \
    A `folded` node is read with scope.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkKind {
    /// Plain words. The mark's node is the first text node among them.
    Text,
    Heading(u8),
    Image,
    /// The words of a line that is no longer on the page.
    Gone,
    /// Something with an id.
    Node(NodeId, Role),
    /// A region that stands for this many tokens that are not shown.
    Fold(NodeId, Role, u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub span: Span,
    /// The words within it.
    pub label: Span,
    pub node: Index,
    pub kind: MarkKind,
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// With its line break.
    pub span: Span,
    /// The first node that shows in it.
    pub node: Index,
    pub tokens: u32,
    pub in_view: bool,
}

#[derive(Default)]
pub struct Outline {
    /// Already escaped.
    pub text: String,
    pub lines: Vec<Line>,
    pub marks: Vec<Mark>,
    /// The lists, groups and landmarks that the text does not show, each with the place where it starts.
    pub structures: Vec<(u32, Index)>,
}

impl Outline {
    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    pub fn tokens(&self) -> usize {
        self.lines.iter().map(|line| line.tokens as usize).sum()
    }

    /// The marks that overlap a span.
    pub fn marks_in(&self, span: Span) -> &[Mark] {
        let from = &self.marks[self.marks.partition_point(|mark| mark.span.end <= span.start)..];
        &from[..from.partition_point(|mark| mark.span.start < span.end)]
    }

    fn line_start(&self) -> usize {
        self.lines.last().map_or(0, |line| line.span.end as usize)
    }

    /// Adds words that are already escaped.
    pub fn push_words(&mut self, escaped: &str, node: Index, kind: MarkKind) {
        let span = Span::new(self.text.len(), self.text.len() + escaped.len());
        self.text.push_str(escaped);
        self.marks.push(Mark { span, label: span, node, kind });
    }

    pub fn push_image(&mut self, name: &str, node: Index) {
        self.text.push_str("![");
        self.push_words(&escape_line(name), node, MarkKind::Image);
        // The space keeps a bracket in the page's next words from making a node of it.
        self.text.push_str("] ");
    }

    /// Adds `[name](id details)`. The details are our own words, with any from the page [`quoted`].
    pub fn push_node(&mut self, name: &str, node: Index, kind: MarkKind, details: &str) {
        let (MarkKind::Node(id, _) | MarkKind::Fold(id, ..)) = kind else { return };
        let start = self.text.len();
        self.text.push('[');
        self.text.push_str(&escape_line(name));
        let label = Span::new(start + 1, self.text.len());
        let gap = if details.is_empty() { "" } else { " " };
        let _ = write!(self.text, "]({id}{gap}{details})");
        self.marks.push(Mark { span: Span::new(start, self.text.len()), label, node, kind });
    }

    /// Copies a part of another outline.
    pub fn push_copy(&mut self, source: &Outline, span: Span) {
        let base = self.text.len() as u32;
        let moved = |inner: Span| {
            let place = |at: u32| at.clamp(span.start, span.end) - span.start + base;
            Span { start: place(inner.start), end: place(inner.end) }
        };
        self.text.push_str(source.slice(span));
        let first = source.structures.partition_point(|structure| structure.0 < span.start);
        let structures = source.structures[first..].iter().take_while(|structure| structure.0 < span.end);
        self.structures.extend(structures.map(|&(at, node)| (at - span.start + base, node)));
        for mark in source.marks_in(span) {
            let mut copy = Mark { span: moved(mark.span), label: moved(mark.label), ..*mark };
            // Of a node that is cut, only the part with the id is the node.
            if mark.span.end > mark.label.end && !(span.start..span.end).contains(&mark.label.end) {
                copy = Mark { label: copy.span, kind: MarkKind::Text, ..copy };
            }
            self.marks.push(copy);
        }
    }

    /// Like [`Self::push_copy`], with more details for the nodes that `extra` has some for.
    pub fn push_copy_with(&mut self, source: &Outline, mut span: Span, extra: impl Fn(&Mark) -> Option<String>) {
        for mark in source.marks_in(span) {
            let is_whole = matches!(mark.kind, MarkKind::Node(..)) && mark.span.end <= span.end;
            let Some(details) = is_whole.then(|| extra(mark)).flatten() else { continue };
            self.push_copy(source, Span { end: mark.span.end, ..span });
            self.text.pop();
            let _ = write!(self.text, " {details})");
            if let Some(copy) = self.marks.last_mut() {
                copy.span.end = self.text.len() as u32;
            }
            span.start = mark.span.end;
        }
        if span.start < span.end {
            self.push_copy(source, span);
        }
    }

    /// Ends the current line, unless it is empty.
    pub fn end_line(&mut self, node: Index, in_view: bool) {
        let start = self.line_start();
        if self.text.len() > start {
            if self.marks.last().is_some_and(|mark| mark.kind == MarkKind::Image) && self.text[start..].ends_with("] ")
            {
                self.text.pop();
            }
            if !self.text.ends_with('\n') {
                self.text.push('\n');
            }
            let tokens = estimate_tokens(&self.text[start..]) as u32;
            self.lines.push(Line { span: Span::new(start, self.text.len()), node, tokens, in_view });
        }
    }

    /// A line's words without ids or states.
    pub fn plain(&self, span: Span) -> String {
        let labels =
            self.marks_in(span).iter().map(|mark| self.slice(mark.label).trim()).filter(|label| !label.is_empty());
        labels.collect::<Vec<_>>().join(" ")
    }
}

/// Page text in quotes, which it cannot close.
pub fn quoted(text: &str) -> String {
    let inner = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\t', "\\t");
    format!("\"{}\"", escape_line(&inner))
}

/// A URL as a node's detail, which cannot close the node.
pub fn url_detail(url: &str) -> String {
    const MAX_URL_BYTES: usize = 2000;
    let url = &url[..url.floor_char_boundary(MAX_URL_BYTES)];
    escape_line(&url.replace('(', "%28").replace(')', "%29").replace(' ', "%20")).into_owned()
}
