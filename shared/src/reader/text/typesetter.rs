//! Sets words and nodes into lines, with the gaps and the markup that belong between them.

use super::outline::{MarkKind, Outline};
use crate::reader::semantics::visibility::Visibility;
use crate::reader::tree::dom::Index;
use crate::text::markers::escape;

/// What stands between the last words and the next. A stronger gap wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    Space,
    Part,
    Line,
    Paragraph,
}

pub struct Typesetter<'a> {
    visibility: &'a [Visibility],
    out: Outline,
    /// Words that are not yet escaped. They are escaped together, since a page can split a forgery over nodes.
    run: String,
    run_start: Option<(Index, MarkKind)>,
    /// The run has opened `~~`.
    is_striking: bool,
    gap: Gap,
    /// Markup that waits for the next words: a bullet, a heading's hashes, the bars between cells.
    pub prefix: String,
    /// The structures that start with the next words.
    starting: Vec<Index>,
    /// The current line's first node, and whether any of it is in view.
    line: Option<(Index, bool)>,
}

impl<'a> Typesetter<'a> {
    pub fn new(visibility: &'a [Visibility]) -> Self {
        let (out, run, prefix, starting) = Default::default();
        Self { visibility, out, run, run_start: None, is_striking: false, gap: Gap::None, prefix, starting, line: None }
    }

    pub fn finish(mut self) -> Outline {
        self.end_line();
        self.out
    }

    pub fn is_at_line_start(&self) -> bool {
        self.gap >= Gap::Line || self.line.is_none()
    }

    /// Whether words came last, and not a node.
    pub fn is_in_words(&self) -> bool {
        self.run_start.is_some()
    }

    pub fn widen_gap(&mut self, gap: Gap) {
        self.gap = self.gap.max(gap);
    }

    pub fn start_structure(&mut self, node: Index) {
        self.starting.push(node);
    }

    pub fn words(&mut self, node: Index, kind: MarkKind, words: &str, is_struck: bool) {
        if !is_struck {
            self.end_strike();
        }
        self.begin(node);
        if is_struck && !std::mem::replace(&mut self.is_striking, true) {
            self.run.push_str("~~");
        }
        self.run_start.get_or_insert((node, kind));
        self.run.push_str(words);
    }

    /// Adds markup right after the last words, before any gap.
    pub fn close_words(&mut self, markup: &str) {
        if self.is_in_words() {
            self.run.push_str(markup);
        }
    }

    pub fn close_line(&mut self, markup: &str) {
        self.flush();
        self.out.text.push_str(markup);
    }

    /// The outline, ready for something that is not plain words.
    pub fn piece(&mut self, node: Index) -> &mut Outline {
        self.begin(node);
        self.flush();
        &mut self.out
    }

    /// Writes markup on a line of its own.
    pub fn rule(&mut self, node: Index, markup: &str) {
        self.widen_gap(Gap::Line);
        self.piece(node).text.push_str(markup);
        self.gap = Gap::Line;
    }

    /// Writes the gap and the markup that waited for `node`.
    fn begin(&mut self, node: Index) {
        match self.gap {
            Gap::Line | Gap::Paragraph => self.end_line(),
            _ if self.line.is_none() || !self.prefix.is_empty() => {}
            Gap::Part => self.prefix.push_str(" · "),
            Gap::Space if self.is_in_words() => self.run.push(' '),
            Gap::Space if !self.out.text.ends_with(' ') => self.out.text.push(' '),
            Gap::Space | Gap::None => {}
        }
        self.gap = Gap::None;
        if !self.prefix.is_empty() {
            self.flush();
            let is_spaced = self.line.is_none() || self.out.text.ends_with(' ');
            self.out.text.push_str(if is_spaced { self.prefix.trim_start() } else { &self.prefix });
            self.prefix.clear();
        }
        let at = self.out.text.len() as u32;
        self.out.structures.extend(self.starting.drain(..).map(|structure| (at, structure)));
        self.line.get_or_insert((node, false)).1 |= self.visibility[node].in_view;
    }

    fn end_strike(&mut self) {
        if std::mem::take(&mut self.is_striking) {
            self.run.insert_str(self.run.trim_end().len(), "~~");
        }
    }

    fn flush(&mut self) {
        self.end_strike();
        if let Some((node, kind)) = self.run_start.take() {
            self.out.push_words(&escape(&self.run), node, kind);
            self.run.clear();
        }
    }

    fn end_line(&mut self) {
        self.run.truncate(self.run.trim_end().len());
        self.flush();
        if let Some((node, in_view)) = self.line.take() {
            if self.gap == Gap::Paragraph {
                self.out.text.push_str("\n\n");
            }
            self.out.end_line(node, in_view);
        }
    }
}
