//! Remembers what secret fields have held, for as long as their tab is open.

use std::cell::RefCell;
use std::collections::VecDeque;

use tablane_shared::ids::TabId;
use tablane_shared::secrets::{Held, Secret};
use tablane_shared::urls;

const MOST_PER_TAB: usize = 200;
const LONGEST_VALUE: usize = 1000;

struct Entry {
    tab: TabId,
    origin: String,
    secret: Secret,
}

thread_local! {
    /// The latest first.
    static KNOWN: RefCell<VecDeque<Entry>> = RefCell::default();
}

pub fn learn(tab: TabId, url: &str, held: impl IntoIterator<Item = Held>, is_commonplace: bool) {
    KNOWN.with_borrow_mut(|known| {
        for held in held.into_iter().filter(|held| !held.value.is_empty() && held.value.len() <= LONGEST_VALUE) {
            let is_same = |entry: &Entry| entry.tab == tab && entry.secret.held.value == held.value;
            if let Some(entry) = known.iter_mut().find(|entry| is_same(entry)) {
                entry.secret.held.parameter = held.parameter.or(entry.secret.held.parameter.take());
                continue;
            }
            // What a field held while it was being typed into is covered by what it holds in the end.
            let is_its_start = |entry: &Entry| {
                entry.tab == tab
                    && entry.secret.held.field == held.field
                    && held.value.starts_with(&entry.secret.held.value)
            };
            known.retain(|entry| !is_its_start(entry) || entry.secret.held.value.len() >= 6);
            known.push_front(Entry { tab, origin: urls::origin_only(url), secret: Secret::new(held, is_commonplace) });
        }
        let mut count = 0;
        known.retain(|entry| {
            count += usize::from(entry.tab == tab);
            entry.tab != tab || count <= MOST_PER_TAB
        });
    });
}

/// Values of password fields that are known by nothing else.
pub fn learn_passwords(tab: TabId, url: &str, values: Vec<String>) {
    learn(tab, url, values.into_iter().map(|value| Held { value, parameter: None, field: None }), false);
}

/// Those of a tab, and of the other tabs on a site. Without a tab, all.
pub fn concerning(tab: Option<TabId>, origin: Option<&str>) -> Vec<Secret> {
    let concerns = |entry: &&Entry| tab.is_none_or(|tab| entry.tab == tab) || origin == Some(&entry.origin);
    KNOWN.with_borrow(|known| known.iter().filter(concerns).map(|entry| entry.secret.clone()).collect())
}

/// A tab that a page opened may be handed what was typed there.
pub fn share(from: TabId, to: TabId) {
    KNOWN.with_borrow_mut(|known| {
        let copy = |entry: &Entry| Entry { tab: to, origin: entry.origin.clone(), secret: entry.secret.clone() };
        let copies: Vec<Entry> = known.iter().filter(|entry| entry.tab == from).map(copy).collect();
        known.extend(copies);
    });
}

pub fn forget_tab(tab: TabId) {
    KNOWN.with_borrow_mut(|known| known.retain(|entry| entry.tab != tab));
}
