//! A first look may skip the far rows of a long list. Its read is then carried over to the whole page.

use std::ops::Range;

use super::paging::{Passage, Remainder};
use crate::probe::Handle;
use crate::probe::vocabulary::Key;
use crate::reader::regions::structure::Structure;
use crate::reader::text::outline::{Line, Outline};
use crate::reader::tree::dom::Index;

pub struct Gap {
    list: Index,
    /// The row before it.
    last: Index,
    rows: usize,
}

impl Gap {
    pub fn find(structure: &Structure) -> Option<Self> {
        let dom = &structure.page.dom;
        let list = dom.all().find(|&node| dom.has(node, Key::Skipped))?;
        let [handle, rows] = dom.numbers(list, Key::Skipped)?;
        Some(Self { list, last: dom.find(dom.frame(list).key, Handle(handle as u32))?, rows: rows as usize })
    }

    /// The list's lines before the gap.
    fn lines(&self, structure: &Structure, scene: &Outline) -> Range<usize> {
        let nodes = self.list..structure.page.dom.end(self.last);
        let is_listed = |line: &Line| nodes.contains(&line.node);
        let first = scene.lines.iter().position(is_listed).unwrap_or_default();
        first..scene.lines.iter().rposition(is_listed).map_or(first, |last| last + 1)
    }

    /// Has the line before the gap count for the rows in it, so that folds and cursors tell the page's size.
    pub fn add_its_tokens(&self, structure: &Structure, scene: &mut Outline) {
        let rows_before = structure.page.dom.child_elements(self.list).take_while(|&row| row <= self.last).count();
        let lines = self.lines(structure, scene);
        let tokens: usize = scene.lines[lines.clone()].iter().map(|line| line.tokens as usize).sum();
        if let Some(last) = scene.lines[lines].last_mut() {
            last.tokens += (tokens * self.rows / rows_before.max(1)) as u32;
        }
    }

    /// Whether a read of this size ends before the gap.
    pub fn lies_beyond(&self, structure: &Structure, scene: &Outline, budget: usize) -> bool {
        let earlier = scene.lines[self.lines(structure, scene)].iter().rev().skip(1);
        let ahead = earlier.take_while(|line| structure.page.dom.rect(line.node).y > structure.viewport().height);
        ahead.map(|line| line.tokens as usize).sum::<usize>() > budget
    }
}

/// What is left of a read of `part`, as passages of `whole`. `None` if they differ in lines that were shown.
pub fn carry_over(left: &Remainder, part: &Outline, whole: &Outline) -> Option<Remainder> {
    let are_same = |(own, other): &(&Line, &Line)| part.slice(own.span) == whole.slice(other.span);
    // One line more than differs, which gives the new ones their place.
    let before = part.lines.iter().zip(&whole.lines).take_while(are_same).count().saturating_sub(1);
    let (own, others) = (&part.lines[before..], &whole.lines[before..]);
    let after = own.get(1..)?.iter().rev().zip(others.get(1..)?.iter().rev()).take_while(are_same).count();
    let (old, new) = (&own[..own.len() - after], &others[..others.len() - after]);
    let replaced = old.first()?.span.start..old.last()?.span.end;
    let is_replaced = |passage: &Passage| replaced.contains(&passage.span.start);
    if left.passages().filter(is_replaced).map(|passage| passage.span.range().len()).sum::<usize>() != replaced.len() {
        return None;
    }
    let growth = whole.text.len().checked_sub(part.text.len())?;
    let carried = |passage: Passage| match passage.span.start {
        start if start == replaced.start => new.iter().map(Passage::of).collect(),
        _ if is_replaced(&passage) => Vec::new(),
        start if start < replaced.start => vec![passage],
        _ => vec![Passage { span: passage.span.shifted(growth), ..passage }],
    };
    Some(Remainder::new(left.passages().flat_map(carried)))
}
