//! Finds the part of a page that a read's `region` names.

use std::cmp::Reverse;

use super::structure::Structure;
use crate::geometry::Rect;
use crate::reader::semantics::names::accessible_name;
use crate::reader::semantics::role_words::roles_called;
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::{Index, ROOT};
use crate::text::fold::fold;
use crate::text::words::collapsed;

impl Structure {
    /// The parts with this role, or else this name, or else these words in their name. One in the modal or the main
    /// content comes first, then the largest.
    pub(crate) fn parts_called(&self, called: &str) -> Vec<Index> {
        let (dom, called) = (&self.page.dom, fold(&collapsed(called)));
        let roles = roles_called(&called);
        let parts: Vec<Index> = dom.all().filter(|&node| self.is_part(node)).collect();
        let own_name = |node| fold(&accessible_name(&self.page, node));
        // A region without a name of its own is listed by its first words.
        let listed_name = |node| self.layout.region(node).map_or_else(|| own_name(node), |_| fold(&self.name(node)));
        let tests: [&dyn Fn(Index) -> bool; 3] = [
            &|node| roles.iter().any(|&role| self.page.roles[node] == role || self.layout.region(node) == Some(role)),
            &|node| own_name(node) == called,
            &|node| listed_name(node).contains(&called),
        ];
        let passing = |test: &dyn Fn(Index) -> bool| parts.iter().copied().filter(|&node| test(node)).collect();
        let mut found: Vec<Index> =
            tests.into_iter().map(passing).find(|found: &Vec<_>| !found.is_empty()).unwrap_or_default();
        if found.is_empty() && roles == [Role::Main] {
            found.push(ROOT);
        }
        let foremost = self.layout.modal.unwrap_or(self.layout.main.root);
        found.sort_by_key(|&node| {
            let is_foremost = dom.contains(foremost, node) || dom.contains(node, foremost);
            Reverse((is_foremost, dom.subtree(node).len()))
        });
        found
    }

    pub fn area_of_part(&self, called: &str) -> Option<Rect> {
        self.parts_called(called).first().map(|&node| self.page.dom.rect(node))
    }

    fn is_part(&self, node: Index) -> bool {
        use Role::*;
        let groups = matches!(
            self.page.roles[node],
            Article | Figure | Grid | Group | List | Menu | RadioGroup | Table | TabPanel | Toolbar | Tree | TreeGrid
        );
        self.layout.region(node).is_some() || (groups && self.page.has_content(node))
    }
}
