//! Turns an id into targets that will mean the same element on another day.

use super::matching::Resolver;
use super::wordings::{Origin, plain};
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::Index;
use crate::target::{Purpose, Target};
use crate::text::words::{collapsed, has_words};

const MAX_WORDS_BYTES: usize = 80;
const MOST_ROW_WORDS: usize = 8;

impl Resolver<'_> {
    /// The targets that mean only this node, the best first. One in a list is always named with its row.
    pub fn namings(&self, node: Index, purpose: Purpose) -> Vec<Target> {
        let (structure, page, dom) = (self.structure, &self.structure.page, &self.structure.page.dom);
        let is_usable = |words: &String| has_words(words) && words.len() <= MAX_WORDS_BYTES && !words.ends_with('…');
        let texts = |nodes: std::ops::Range<Index>| {
            nodes.filter(|&text| page.is_shown_text(text)).map(|text| collapsed(dom.text(text)))
        };
        let shown = texts(dom.subtree(node)).take(MOST_ROW_WORDS).filter(|_| !page.roles[node].is_field());
        let labels = self
            .wordings
            .0
            .iter()
            .filter(|wording| wording.node == node && wording.origin == Origin::Shown)
            .map(|wording| wording.plain.clone());
        let own: Vec<String> =
            [structure.name(node).into_owned()].into_iter().chain(shown).chain(labels).filter(is_usable).collect();
        let role = Some(structure.role(node).name().to_owned());
        let with_role = own.iter().map(|words| Target { role: role.clone(), ..Target::words(words) });
        let alone: Vec<Target> = own
            .iter()
            .map(|words| Target::words(words))
            .chain(with_role)
            .chain([Target { role: role.clone(), ..Target::default() }])
            .collect();

        // In a form's row, or in a menu, a control's own words say it all.
        let names_its_row = |row: &std::ops::Range<Index>| {
            texts(row.clone()).next().is_some_and(|first| own.iter().any(|words| plain(words) == plain(&first)))
        };
        let row = structure.row_of(node).filter(|row| {
            !names_its_row(row)
                && !structure.is_in_chrome(node)
                && (page.roles[row.start] == Role::Row
                    || structure.records.is_listed(page, row.start)
                    || structure.record_of(node).is_none())
        });
        let mut row_words: Vec<String> = row
            .iter()
            .flat_map(|row| texts(row.clone()))
            .filter(|words| is_usable(words) && !own.contains(words))
            .take(MOST_ROW_WORDS)
            .collect();
        // An amount or a date is likelier to change than a name.
        row_words.sort_by_key(|words| {
            words.starts_with(char::is_numeric) || words.contains(char::is_numeric) && words.len() < 8
        });
        let heading = (1..node).rev().find(|&before| page.roles[before] == Role::Heading && page.has_content(before));
        let around = structure
            .record_of(node)
            .into_iter()
            .flat_map(|record| texts(dom.subtree(record)).take(1))
            .chain(heading.map(|heading| page.visible_text(heading, MAX_WORDS_BYTES)));
        let regions = dom
            .ancestors(node)
            .filter_map(|up| structure.layout.region(up))
            .take(2)
            .map(|role| Target { role: Some(role.name().to_owned()), ..Target::default() });

        let means_it = |target: &Target| {
            let found = self.matches(target, purpose);
            found.is_exact && found.nodes == [node]
        };
        let inside = |outer: Target| {
            alone.iter().map(|target| Target { within: Some(Box::new(outer.clone())), ..target.clone() }).find(means_it)
        };
        let in_row: Vec<Target> = row_words.iter().filter_map(|words| inside(Target::words(words))).collect();
        if !in_row.is_empty() {
            return in_row;
        }
        let (role_alone, named) = alone.split_last().expect("the role alone is always there");
        let plainly = named.iter().filter(|target| means_it(target)).cloned();
        let narrowed = around.filter(is_usable).map(|words| Target::words(&words)).chain(regions).filter_map(inside);
        plainly.chain(narrowed).chain(Some(role_alone.clone()).filter(means_it)).take(MOST_ROW_WORDS).collect()
    }
}
