//! Hides the panels that lie wholly under an opaque box, where no scrolling parts the two.

use super::colour::Colour;
use super::visibility::Visibility;
use crate::geometry::Rect;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::{Dom, Index, ROOT};

/// How far up a cover's ancestors are searched for what it hides.
const MAX_LEVELS: usize = 3;
/// Bounds the comparisons on a page of very many positioned boxes.
const MAX_CHECKS: usize = 200_000;

pub fn hide_covered(dom: &Dom, visibility: &mut [Visibility]) {
    let covers: Vec<Index> = dom.all().filter(|&node| visibility[node].seen && is_opaque_layer(dom, node)).collect();
    let mut checks = 0;
    for cover in covers {
        let (mut branch, mut area, mut layer) = (cover, dom.rect(cover), layer_of(dom, cover));
        let is_fixed = dom.is(cover, Key::Position, "fixed");
        for parent in dom.ancestors(cover).take(MAX_LEVELS) {
            for panel in dom.child_elements(parent).filter(|&panel| panel != branch) {
                checks += 1;
                if checks > MAX_CHECKS {
                    return;
                }
                let stays_under = match is_fixed {
                    true => dom.is(panel, Key::Position, "fixed"),
                    false => !matches!(dom.fact(panel, Key::Position), Some("fixed" | "sticky")),
                };
                if stays_under && visibility[cover].seen && visibility[panel].seen && lies_within(dom.rect(panel), area)
                {
                    hide_under(dom, visibility, panel, area, (layer, branch));
                }
            }
            if lets_through(dom, parent) || dom.has(parent, Key::Scroll) || is_popup(dom, parent) {
                break;
            }
            area = if dom.has(parent, Key::Overflow) { area.intersection(dom.rect(parent)) } else { area };
            layer = if dom.has(parent, Key::ZIndex) { layer_of(dom, parent) } else { layer };
            branch = parent;
        }
    }
}

/// Twice its z-index, plus one; 0 for a box in the flow, which is painted before any positioned one.
fn layer_of(dom: &Dom, node: Index) -> i64 {
    match dom.numbers(node, Key::ZIndex) {
        Some([z]) => (z as i64).saturating_mul(2).saturating_add(1),
        None => dom.has(node, Key::Position).into(),
    }
}

fn lets_through(dom: &Dom, node: Index) -> bool {
    [Key::Opacity, Key::Filter, Key::ClipPath, Key::Clip, Key::BlendMode].iter().any(|&key| dom.has(node, key))
}

/// What a popup hides is back in a moment.
fn is_popup(dom: &Dom, node: Index) -> bool {
    dom.tag(node) == Tag::Dialog
        || matches!(dom.fact(node, Key::Role), Some("menu" | "listbox" | "tooltip" | "dialog" | "alertdialog"))
}

fn is_opaque_layer(dom: &Dom, node: Index) -> bool {
    let is_stacked = matches!(dom.fact(node, Key::Position), Some("absolute" | "fixed" | "relative"))
        || dom.fact(dom.parent(node), Key::Display).is_some_and(|display| display.ends_with("grid"));
    dom.has(node, Key::Background)
        && is_stacked
        && dom.parent(node) != ROOT
        && !lets_through(dom, node)
        && !is_popup(dom, node)
        && dom.fact(node, Key::Background).and_then(Colour::parse).is_some_and(|colour| colour.alpha >= 0.98)
}

fn lies_within(inner: Rect, outer: Rect) -> bool {
    inner.intersection(outer).area() >= inner.area() * 0.98
}

/// `cover` is its layer, and its place among the panel's siblings.
fn hide_under(dom: &Dom, visibility: &mut [Visibility], panel: Index, area: Rect, cover: (i64, Index)) {
    // A lone control stays, so that an action on it can say what covers it.
    let is_control =
        matches!(dom.tag(panel), Tag::A | Tag::Button | Tag::Input | Tag::Select | Tag::Textarea | Tag::Label);
    let rises = |node: Index| {
        let is_held_down = node != panel && dom.has(panel, Key::ZIndex);
        !is_held_down && (node == panel || dom.has(node, Key::Position)) && (layer_of(dom, node), panel) > cover
    };
    if is_control || rises(panel) {
        return;
    }
    let mut node = panel;
    while node < dom.end(panel) {
        if rises(node) {
            node = dom.end(node);
            continue;
        }
        let is_in_pane = dom.has(panel, Key::Overflow);
        if is_in_pane || lies_within(dom.rect(node), area) {
            visibility[node] = Visibility { rendered: visibility[node].rendered, ..Visibility::default() };
        }
        node += 1;
    }
}
