//! Finds the main content of a page, and the clutter in and around it.

use super::dom::{Display, Index, ROOT};
use super::page::Page;
use super::roles::Role;
use super::vocabulary::Tag;

/// What the words in a class or id suggest that a block is.
pub fn hinted_role(page: &Page, node: Index) -> Option<Role> {
    let role_of = |hint: &str| {
        let mut lower = [0; 16];
        let lower = lower.get_mut(..hint.len())?;
        lower.copy_from_slice(hint.as_bytes());
        lower.make_ascii_lowercase();
        match &*lower {
            b"nav" | b"navbar" | b"navigation" | b"menu" | b"megamenu" | b"breadcrumb" | b"breadcrumbs"
            | b"pagination" | b"pager" | b"toc" | b"navbox" => Some(Role::Navigation),
            b"masthead" | b"topbar" => Some(Role::Banner),
            b"footer" | b"copyright" => Some(Role::ContentInfo),
            b"sidebar" | b"aside" | b"related" | b"recommended" | b"recommendations" | b"share" | b"sharing"
            | b"social" | b"newsletter" | b"subscribe" | b"cookie" | b"cookies" | b"consent" | b"ad" | b"ads"
            | b"advert" | b"advertisement" | b"promo" | b"popup" | b"modal" | b"comments" | b"respond" | b"filters"
            | b"facets" => Some(Role::Complementary),
            _ => None,
        }
    };
    page.dom.hints(node).find_map(role_of)
}

pub struct MainContent {
    pub root: Index,
    /// For each block that is clutter as a whole, the landmark that it amounts to.
    pub clutter: Vec<Option<Role>>,
}

pub fn find(page: &Page) -> MainContent {
    let dom = &page.dom;
    let prose = sum_up(page, paragraph_weights(page));
    let title = dom.all().find(|&node| dom.tag(node) == Tag::H1 && page.bulks[node].text > 0);
    let marked = dom.all().find(|&node| page.roles[node] == Role::Main && page.has_content(node));
    let mut clutter = vec![None; dom.nodes.len()];
    let mut gains = paragraph_weights(page);
    let mut clutter_end = 0;
    for node in dom.all().filter(|&node| page.has_content(node)) {
        if dom.is_element(node) && dom.nodes[node].display != Display::Inline {
            let holds = |inner: Option<Index>| inner.is_some_and(|inner| dom.contains(node, inner));
            let share = prose[node] / prose[ROOT].max(1.0);
            let role = page.roles[node];
            clutter[node] = if holds(marked) || matches!(dom.tag(node), Tag::Html | Tag::Body) {
                None
            } else if role.is_chrome() || role.is_dialog() {
                Some(role).filter(|_| share < 0.8)
            } else {
                hinted_role(page, node).filter(|_| share < if holds(title) { 0.2 } else { 0.6 })
            };
            if clutter[node].is_some() {
                clutter_end = clutter_end.max(dom.end(node));
            }
        }
        if node < clutter_end {
            gains[node] = 0.0;
        } else if page.is_control(node) && page.bulks[node].controls == 1 {
            gains[node] -= page.bulks[node].text.min(40) as f32 * 0.5;
        }
    }
    let gains = sum_up(page, gains);
    let within = marked.filter(|&main| gains[main] > gains[ROOT] * 0.3).unwrap_or(ROOT);
    let best = dom.subtree(within).map(|node| gains[node]).fold(0.0, f32::max);
    // The smallest block that holds nearly all that there is to gain.
    let holds_most = |&node: &Index| dom.is_element(node) && gains[node] >= best * 0.85 && best > 0.0;
    let root = dom.subtree(within).filter(holds_most).min_by_key(|&node| dom.subtree(node).len()).or(marked);
    MainContent { root: root.unwrap_or(ROOT), clutter }
}

/// Weighs each block's own text outside controls, short scraps counting for less.
fn paragraph_weights(page: &Page) -> Vec<f32> {
    let dom = &page.dom;
    let mut lengths = vec![0.0f32; dom.nodes.len()];
    for node in dom.all().rev() {
        if !dom.is_element(node) {
            lengths[node] = page.bulks[node].text as f32;
        }
        if dom.nodes[node].display == Display::Inline {
            let length = std::mem::take(&mut lengths[node]);
            lengths[dom.parent(node)] += if page.is_control(node) { 0.0 } else { length };
        } else {
            lengths[node] *= if page.is_control(node) { 0.0 } else { (lengths[node] / 80.0).clamp(0.3, 1.0) };
        }
    }
    lengths
}

fn sum_up(page: &Page, mut values: Vec<f32>) -> Vec<f32> {
    for node in page.dom.all().rev() {
        values[page.dom.parent(node)] += values[node];
    }
    values
}
