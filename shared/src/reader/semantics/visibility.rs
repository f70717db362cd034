//! Decides what a person could see by scrolling, and what is in view now.

use super::colour::Colour;
use crate::geometry::Rect;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::{Display, Dom, Embedded, Index, PlacedFrame, ROOT, numbers_in};

const LEAST_OPACITY: f32 = 0.05;
const LEAST_FONT_SIZE: f32 = 3.5;
/// A sliver thinner than this shows nothing.
const LEAST_EXTENT: f32 = 2.5;
/// What lies this far above all that scrolling reaches was put out of the way.
const OFF_PAGE_BY: f32 = 500.0;
/// How far a scrolling area is taken to go on. Its reported size leaves out content that is not laid out yet.
const FAR: f32 = 1e9;
/// Past this many box comparisons, faint text is judged by its ancestors' backgrounds alone.
const OVERLAP_CHECKS: usize = 5_000_000;

#[derive(Clone, Copy, Default)]
pub struct Visibility {
    /// It has a box, and CSS `visibility` does not hide it. Accessible names are made of such nodes.
    pub rendered: bool,
    /// Its surroundings can be seen, even if it cannot.
    pub placed: bool,
    /// A person could see it by scrolling.
    pub seen: bool,
    pub in_view: bool,
    /// The text that CSS generates for it can be seen.
    pub shows_generated: bool,
}

/// What the boxes around a node leave of it.
#[derive(Clone, Copy)]
struct Clip {
    /// What scrolling can bring into view.
    reach: Rect,
    /// What is in view now.
    window: Rect,
}

/// What an element hands down to its children.
#[derive(Clone, Copy)]
struct Context {
    end: Index,
    displayed: bool,
    opacity: f32,
    in_flow: Clip,
    absolute: Clip,
    fixed: Clip,
    /// Absent where a picture or an unknown colour lies behind.
    backdrop: Option<Colour>,
}

pub fn judge(dom: &Dom) -> Vec<Visibility> {
    let mut visibility = vec![Visibility::default(); dom.nodes.len()];
    visibility[ROOT] = Visibility { rendered: true, placed: true, seen: true, in_view: true, ..Visibility::default() };
    let page = frame_clip(dom, &dom.frames[0], dom.rect(ROOT));
    // The window includes its scroll bar, and the page does not.
    let width = page.window.width.min(dom.frames[0].viewport.page_width);
    let fixed = Clip { reach: Rect { width, ..page.window }, ..page };
    let backdrop = Some(Colour::WHITE);
    let top =
        Context { end: dom.end(ROOT), displayed: true, opacity: 1.0, in_flow: page, absolute: page, fixed, backdrop };
    let mut open = vec![top];
    let mut faint = Vec::new();
    for node in dom.all() {
        while open.pop_if(|context| context.end <= node).is_some() {}
        let outer = open.last().unwrap_or(&top);
        if dom.tag(node) == Tag::Text {
            visibility[node] = judge_text(dom, node, outer);
            if visibility[node].seen
                && !is_blank(dom, node)
                && !stands_out(dom, dom.parent(node), Key::Ink, outer.backdrop)
            {
                faint.push(node);
            }
        } else {
            let inner;
            (visibility[node], inner) = judge_element(dom, node, outer);
            visibility[node].shows_generated = visibility[node].seen
                && dom.has(node, Key::GeneratedInk)
                && stands_out(dom, node, Key::GeneratedInk, inner.backdrop);
            open.push(inner);
        }
    }
    hide_faint_text(dom, &faint, &mut visibility);
    visibility
}

fn is_blank(dom: &Dom, text: Index) -> bool {
    dom.text(text).trim_start().is_empty()
}

fn judge_text(dom: &Dom, node: Index, outer: &Context) -> Visibility {
    let (parent, rect) = (dom.parent(node), dom.rect(node));
    let rendered = outer.displayed && !dom.has(parent, Key::Visibility);
    if is_blank(dom, node) {
        // White space keeps the words around it apart.
        return Visibility { rendered, placed: rendered, seen: rendered, in_view: false, ..Visibility::default() };
    }
    let legible = dom.numbers(parent, Key::FontSize).is_none_or(|[size]| size >= LEAST_FONT_SIZE);
    let shown = rect.intersection(outer.in_flow.reach);
    // A full stop is narrower than a sliver, and whole.
    let fits = shown.height >= LEAST_EXTENT && shown.width > 0.0 && shown.width >= LEAST_EXTENT.min(rect.width - 0.1);
    let seen = rendered && outer.opacity > LEAST_OPACITY && legible && fits;
    Visibility {
        rendered,
        placed: seen,
        seen,
        in_view: seen && rect.overlaps(outer.in_flow.window),
        ..Visibility::default()
    }
}

fn judge_element(dom: &Dom, node: Index, outer: &Context) -> (Visibility, Context) {
    let rect = dom.rect(node);
    let mut inner = Context { end: dom.end(node), ..*outer };
    inner.displayed &= dom.nodes[node].display != Display::None;
    inner.opacity *= own_opacity(dom, node);
    let position = dom.fact(node, Key::Position);
    let mut clip = match position {
        Some("absolute") => outer.absolute,
        // A transformed ancestor makes a fixed box scroll with the page, where it lies within that ancestor.
        Some("fixed") if !is_below_window_within_parent(dom, node, outer) && !carries_page(dom, node) => outer.fixed,
        _ => outer.in_flow,
    };
    if is_clipped_to_nothing(dom, node) {
        clip = Clip { reach: Rect::default(), window: Rect::default() };
        (inner.absolute, inner.fixed) = (clip, clip);
    }
    let rendered = inner.displayed && !dom.has(node, Key::Visibility);
    let seen = rendered && inner.opacity > LEAST_OPACITY && is_sizeable(rect.intersection(clip.reach));
    let is_off_page = rect.bottom() < clip.reach.y - OFF_PAGE_BY;
    let placed = outer.displayed && outer.opacity > LEAST_OPACITY && is_sizeable(outer.in_flow.reach) && !is_off_page;
    let visible =
        Visibility { rendered, placed, seen, in_view: seen && rect.overlaps(clip.window), ..Visibility::default() };

    inner.displayed &= !dom.is(node, Key::ContentVisibility, "hidden");
    inner.in_flow = clip_overflow(dom, node, clip);
    if dom.is(node, Key::ContentVisibility, "auto") && !visible.in_view && rect.width > 0.0 {
        // Until it is scrolled to, it has a stand-in size, and so have the boxes that clip it.
        inner.in_flow.reach.height = FAR;
    }
    if position.is_some() {
        inner.absolute = inner.in_flow;
    }
    inner.backdrop = backdrop_within(dom, node, outer.backdrop);
    if let Some(Embedded::Read(frame)) = dom.embedded.get(&node).filter(|_| dom.end(node) > node + 1) {
        let frame = &dom.frames[*frame];
        let page = frame_clip(dom, frame, clip.window);
        (inner.in_flow, inner.absolute, inner.fixed) = (page, page, Clip { reach: frame.window, ..page });
        inner.displayed &= seen;
        // Over a dark page a frame is transparent or has a white canvas of its own, as their colour schemes go.
        inner.backdrop = inner.backdrop.filter(|behind| !behind.shows_on(Colour::WHITE));
    }
    (visible, inner)
}

fn is_sizeable(rect: Rect) -> bool {
    rect.width >= LEAST_EXTENT && rect.height >= LEAST_EXTENT
}

fn is_below_window_within_parent(dom: &Dom, node: Index, outer: &Context) -> bool {
    let parent = dom.rect(dom.parent(node));
    parent.y >= outer.fixed.reach.bottom() && parent.overlaps(dom.rect(node))
}

/// Pages fix their body to lock scrolling for a while, or fix a wrapper and move their content in it by script.
fn carries_page(dom: &Dom, node: Index) -> bool {
    let viewport = dom.frame(node).viewport;
    let is_page_high = |child| (dom.rect(child).height - viewport.page_height).abs() < viewport.page_height * 0.05;
    matches!(dom.tag(node), Tag::Html | Tag::Body)
        || (dom.is(node, Key::Position, "fixed")
            && viewport.page_height > viewport.height * 1.2
            && dom.child_elements(node).take(1).any(is_page_high))
}

fn own_opacity(dom: &Dom, node: Index) -> f32 {
    if dom.is_turned_away(node) {
        return 0.0;
    }
    if dom.is_fading_in(node) {
        return 1.0;
    }
    let filter = dom.fact(node, Key::Filter).and_then(|filter| numbers_in(filter.split_once("opacity(")?.1).next());
    dom.numbers(node, Key::Opacity).map_or(1.0, |[opacity]| opacity) * filter.unwrap_or(1.0)
}

fn frame_clip(dom: &Dom, frame: &PlacedFrame, outer_window: Rect) -> Clip {
    let (window, viewport) = (frame.window, frame.viewport);
    let html = frame.host + 1;
    let roots = || (html..dom.end(frame.host)).take(1).flat_map(|html| dom.child_elements(html).take(1).chain([html]));
    let width = viewport.page_width.max(window.width);
    let (x, width) = if roots().any(|root| dom.has(root, Key::Direction)) {
        (window.right() - viewport.scroll_x - width, width)
    } else {
        (window.x - viewport.scroll_x, width)
    };
    let mut reach = Rect { x, y: window.y - viewport.scroll_y, width, height: FAR };
    // Pages lock vertical scrolling only for a while, under a modal; sideways they lock it for good.
    if roots().any(|root| {
        dom.fact(root, Key::Overflow)
            .is_some_and(|overflow| overflow.starts_with("hidden") || overflow.starts_with("clip"))
    }) {
        (reach.x, reach.width) = (window.x, window.width);
    }
    Clip { reach, window: window.intersection(outer_window) }
}

fn clip_overflow(dom: &Dom, node: Index, outer: Clip) -> Clip {
    let Some(overflow) = dom.fact(node, Key::Overflow) else { return outer };
    let belongs_to_viewport = match dom.tag(node) {
        Tag::Html => true,
        Tag::Body => !dom.has(dom.parent(node), Key::Overflow) || !dom.has(node, Key::Scroll),
        _ => carries_page(dom, node),
    };
    if belongs_to_viewport || dom.nodes[node].display == Display::Contents {
        return outer;
    }
    let (across, down) = overflow.split_once(' ').unwrap_or((overflow, overflow));
    let mut bounds = dom.rect(node);
    if across == "visible" {
        (bounds.x, bounds.width) = (outer.reach.x, outer.reach.width);
    }
    if down == "visible" {
        (bounds.y, bounds.height) = (outer.reach.y, outer.reach.height);
    }
    let mut reach = outer.reach.intersection(bounds);
    if let Some([left, top, spare_width, spare_height]) = dom.numbers(node, Key::Scroll).filter(|_| is_sizeable(reach))
    {
        // Right-to-left and reversed panes scroll from 0 to negative offsets, so at 0 either side may hold more.
        let start = |edge: f32, offset: f32, spare: f32| if offset > 0.0 { edge - offset } else { edge - spare };
        if across != "hidden" && spare_width > 0.0 {
            (reach.x, reach.width) = (start(bounds.x, left, spare_width), bounds.width + 2.0 * spare_width);
        }
        if down != "hidden" && spare_height > 0.0 {
            (reach.y, reach.height) = (start(bounds.y, top, spare_height), FAR);
        }
    }
    Clip { reach, window: outer.window.intersection(bounds) }
}

fn is_clipped_to_nothing(dom: &Dom, node: Index) -> bool {
    let no_room = |[top, right, bottom, left]: [f32; 4]| right - left < LEAST_EXTENT || bottom - top < LEAST_EXTENT;
    dom.numbers(node, Key::Clip).is_some_and(no_room)
        || dom.fact(node, Key::ClipPath).is_some_and(|path| is_empty_shape(path, dom.rect(node)))
}

fn is_empty_shape(path: &str, rect: Rect) -> bool {
    let Some((shape, arguments)) = path.split_once('(').filter(|_| !path.contains("calc")) else { return false };
    let words = arguments.split([' ', ',', ')']).filter(|word| !word.is_empty());
    let lengths: Vec<&str> = words.take_while(|&word| word != "round" && word != "at").collect();
    let pixels = |length: &str, whole: f32| {
        let number = numbers_in(length).next().unwrap_or(whole);
        if length.ends_with('%') { number * whole / 100.0 } else { number }
    };
    match (shape, &lengths[..]) {
        ("inset", &[top, ..]) => {
            let side = |index: usize, fallback| lengths.get(index).copied().unwrap_or(fallback);
            let right = side(1, top);
            pixels(top, rect.height) + pixels(side(2, top), rect.height) > rect.height - 1.0
                || pixels(right, rect.width) + pixels(side(3, right), rect.width) > rect.width - 1.0
        }
        ("circle" | "ellipse", [radius, ..]) => pixels(radius, rect.width) < 1.0,
        ("polygon", [_, _, ..]) => {
            (0..2).any(|axis| lengths[axis..].iter().step_by(2).all(|length| *length == lengths[axis]))
        }
        _ => false,
    }
}

fn backdrop_within(dom: &Dom, node: Index, outer: Option<Colour>) -> Option<Colour> {
    if dom.paints_a_picture(node) {
        return None;
    }
    let outer = match dom.fact(node, Key::ColorScheme) {
        Some(scheme) if scheme.contains("dark") => (!scheme.contains("light")).then_some(Colour::DARK_CANVAS),
        _ => outer.filter(|_| !dom.fact(node, Key::Filter).is_some_and(recolours)),
    };
    let Some(css) = dom.fact(node, Key::Background) else { return outer };
    let colour = Colour::parse(css)?;
    if colour.alpha >= 1.0 { Some(colour) } else { outer.map(|outer| colour.over(outer)) }
}

fn recolours(filter: &str) -> bool {
    ["invert", "brightness", "drop-shadow"].iter().any(|function| filter.contains(function))
}

fn ink(dom: &Dom, element: Index, key: Key) -> Option<Colour> {
    dom.fact(element, key).map_or(Some(Colour::BLACK), Colour::parse)
}

fn stands_out(dom: &Dom, element: Index, key: Key, backdrop: Option<Colour>) -> bool {
    let Some(ink) = ink(dom, element, key).filter(|_| !dom.has_outlined_text(element)) else { return true };
    match backdrop {
        Some(backdrop) => ink.shows_on(backdrop),
        // Transparent letters show only as a stencil for a background of their own.
        None => {
            let mut near = dom.lineage(element).take(4);
            ink.alpha > LEAST_OPACITY || near.any(|up| dom.is_stencil(up))
        }
    }
}

/// Hides text in the colour of its ancestors' background, unless something else is painted behind it.
fn hide_faint_text(dom: &Dom, faint: &[Index], visibility: &mut [Visibility]) {
    if faint.is_empty() {
        return;
    }
    let is_picture = |node| {
        dom.paints_a_picture(node)
            || matches!(dom.tag(node), Tag::Img | Tag::Video | Tag::Canvas | Tag::Svg | Tag::Iframe)
    };
    let painters: Vec<_> = dom
        .all()
        .filter(|&node| visibility[node].seen && (is_picture(node) || dom.has(node, Key::Background)))
        .map(|node| (node, dom.fact(node, Key::Background).filter(|_| !is_picture(node)).and_then(Colour::parse)))
        .collect();
    for (checked, &text) in faint.iter().enumerate() {
        let (rect, ink) = (dom.rect(text), ink(dom, dom.parent(text), Key::Ink).unwrap_or(Colour::BLACK));
        let covers = |painter| dom.rect(painter).intersection(rect).area() > rect.area() / 2.0;
        let sets_off = |&(painter, colour): &(Index, Option<Colour>)| {
            let is_ancestor = dom.contains(painter, text) && dom.tag(painter) != Tag::Svg;
            !is_ancestor && covers(painter) && colour.is_none_or(|colour| ink.shows_on(colour.over(ink)))
        };
        let has_left_its_background = || {
            let owner = dom.ancestors(text).find(|&up| dom.has(up, Key::Background));
            owner.is_some_and(|owner| !matches!(dom.tag(owner), Tag::Html | Tag::Body) && !covers(owner))
                && ink.shows_on(Colour::WHITE)
        };
        let shows = ink.alpha > LEAST_OPACITY
            && checked * painters.len() < OVERLAP_CHECKS
            && (painters.iter().any(sets_off) || has_left_its_background());
        if !shows {
            (visibility[text].seen, visibility[text].in_view) = (false, false);
        }
    }
}
