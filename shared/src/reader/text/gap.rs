//! The place in a scene where a first look has skipped the far rows of a long list.

use std::ops::Range;

use super::outline::{Line, Outline};
use crate::probe::Handle;
use crate::probe::vocabulary::Key;
use crate::reader::regions::structure::Structure;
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
