//! Puts the items of flex and grid boxes in the order in which they are drawn.

use super::decoded::{Decoded, RawNode};
use crate::probe::vocabulary::{Key, Tag};

impl Decoded {
    /// `None` if they are in that order.
    pub(crate) fn arranged(&self) -> Option<Self> {
        if !self.facts.iter().any(|fact| matches!(fact.0, Key::Order | Key::FlexDirection)) {
            return None;
        }
        // The roots are the children of a place after the last node.
        let top = self.nodes.len();
        let mut children = vec![Vec::new(); top + 1];
        for (index, node) in self.nodes.iter().enumerate() {
            children[node.parent.map_or(top, |parent| parent as usize)].push(index);
        }
        let fact = |index: usize, key| {
            self.nodes.get(index).filter(|node| node.tag != Tag::Text).and_then(|node| self.fact(node, key))
        };
        for (parent, items) in children.iter_mut().enumerate() {
            items.sort_by_key(|&item| fact(item, Key::Order).and_then(|order| order.parse::<i32>().ok()).unwrap_or(0));
            let is_flex = fact(parent, Key::Display).is_some_and(|display| display.ends_with("flex"));
            if is_flex && fact(parent, Key::FlexDirection).is_some_and(|direction| direction.ends_with("reverse")) {
                items.reverse();
            }
        }
        let mut arranged: Vec<RawNode> = Vec::with_capacity(top);
        let mut pending: Vec<_> = children[top].iter().rev().map(|&root| (root, None)).collect();
        while let Some((index, parent)) = pending.pop() {
            let place = Some(arranged.len() as u32);
            arranged.push(RawNode { parent, ..self.nodes[index] });
            pending.extend(children[index].iter().rev().map(|&child| (child, place)));
        }
        Some(Self { nodes: arranged, ..self.clone() })
    }
}
