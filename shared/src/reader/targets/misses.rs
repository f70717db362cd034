//! What to show when a target fits no element or several, so that a miss is as good as a look.

use super::matching::Resolver;
use super::wordings::{Origin, plain};
use crate::reader::tree::dom::{Index, ROOT};
use crate::target::{Purpose, Target, What};

const MOST_NEAR: usize = 5;

impl Resolver<'_> {
    /// The elements that may have been meant.
    pub fn near(&self, target: &Target, purpose: Purpose) -> Vec<Index> {
        let (structure, page) = (self.structure, &self.structure.page);
        let loose = |target: &Target| {
            self.matches(
                &Target {
                    within: None,
                    nth: None,
                    role: target.role.clone().filter(|_| target.what == What::Any),
                    ..target.clone()
                },
                Purpose::See,
            )
            .nodes
        };
        let mut near: Vec<Index> = target
            .within
            .iter()
            .flat_map(|outer| loose(outer))
            .take(3)
            .chain(loose(target).into_iter().take(4))
            .collect();
        for words in target
            .chain()
            .filter_map(|part| if let What::Words(words) = &part.what { Some(plain(words)) } else { None })
        {
            let wanted: Vec<&str> = words.split(' ').filter(|word| word.len() > 2 || words.len() <= 2).collect();
            let stem = |word: &str| word[..word.floor_char_boundary(word.len().min(5))].to_owned();
            let short =
                self.wordings.0.iter().filter(|wording| wording.plain.len() <= 80 && wording.origin != Origin::Holder);
            let mut alike: Vec<_> = short
                .map(|wording| (wanted.iter().filter(|word| wording.plain.contains(&stem(word))).count(), wording))
                .filter(|(shared, _)| *shared > 0)
                .collect();
            alike.sort_by_key(|(shared, wording)| (usize::MAX - shared, wording.origin, wording.plain.len()));
            near.extend(alike.iter().take(4).map(|(_, wording)| wording.node));
        }
        if matches!(purpose, Purpose::Fill | Purpose::Select | Purpose::Check) {
            near.extend(
                page.controls(structure.layout.modal.unwrap_or(ROOT))
                    .filter(|&node| structure.suitability(node, purpose).is_some_and(|rank| rank <= 1)),
            );
        }
        if purpose == Purpose::Click {
            // A form's last button is guessed most, and lies below all that a short read shows.
            near.extend(
                page.controls(structure.layout.modal.unwrap_or(structure.layout.main.root))
                    .filter(|&node| page.dom.sends_form(node))
                    .last(),
            );
        }
        let mut seen = rustc_hash::FxHashSet::default();
        near.into_iter().filter(|&node| seen.insert(node)).take(MOST_NEAR).collect()
    }
}
