//! Finds the menus, lists and pickers that are open over the page.

use crate::probe::vocabulary::Key;
use crate::reader::semantics::page::Page;
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::{Index, ROOT};

/// A dialog may hold others. In the order of the page.
pub fn find(page: &Page) -> Vec<Index> {
    let dom = &page.dom;
    let is_lifted = |node| matches!(dom.fact(node, Key::Position), Some("absolute" | "fixed"));
    let openers: Vec<Index> =
        page.controls(ROOT).filter(|&node| dom.is(node, Key::AriaExpanded, "true")).take(50).collect();
    let is_popup = |node: Index| {
        let is_stacked = || is_lifted(node) && dom.numbers(node, Key::ZIndex).is_some_and(|[layer]| layer > 0.0);
        let hangs_from = |&opener: &Index| {
            let is_beside = dom.contains(opener, node) || dom.parent(opener) == dom.parent(node);
            dom.references(opener, Key::AriaControls).any(|list| list == node) || (is_beside && node > opener)
        };
        let is_marked = matches!(page.roles[node], Role::Menu | Role::Listbox | Role::Dialog | Role::AlertDialog);
        let is_in_lifted =
            || dom.lineage(node).take(5).any(|up| is_lifted(up) && dom.rect(up).area() < dom.rect(node).area() * 3.0);
        (is_marked && dom.has(node, Key::Role) && is_in_lifted())
            || (is_stacked()
                && (openers.iter().any(hangs_from)
                    || dom.hinted(node, &["dropdown", "popup", "popover", "popper", "autocomplete", "suggestions"])))
    };
    let mut popups: Vec<Index> = Vec::new();
    for node in
        dom.all().filter(|&node| dom.is_element(node) && page.visibility[node].in_view && page.has_content(node))
    {
        if popups.last().is_none_or(|&last| !dom.contains(last, node) || page.roles[last].is_dialog()) && is_popup(node)
        {
            popups.push(node);
        }
    }
    popups
}
