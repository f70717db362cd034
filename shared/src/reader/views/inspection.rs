//! Describes an element for a developer: its markup as far as it can be seen, its box, and what is wrong around it.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::geometry::Rect;
use crate::probe::vocabulary::{Key, Tag};
use crate::probe::{Handle, Inspected, Markup};
use crate::reader::FrameKey;
use crate::reader::semantics::state;
use crate::reader::snapshot::Snapshot;
use crate::reader::tree::dom::{Index, ROOT};
use crate::text::markers::escape_line;
use crate::text::words::{collapsed, shortened};
use crate::urls;

/// Each with the values that are not worth telling.
#[rustfmt::skip]
pub const MAIN_STYLES: &[(&str, &[&str])] = &[
    ("display", &[]), ("position", &["static"]), ("z-index", &["auto"]), ("box-sizing", &["content-box"]), ("width", &["auto"]),
    ("min-width", &["0px", "auto"]), ("max-width", &["none"]), ("margin", &["0px"]), ("padding", &["0px"]),
    ("border-width", &["0px"]), ("overflow", &["visible"]), ("white-space", &["normal"]), ("text-overflow", &["clip"]),
    ("flex", &["0 1 auto"]), ("flex-flow", &["row nowrap", "row"]), ("gap", &["normal"]), ("grid-template-columns", &["none"]),
    ("transform", &["none"]), ("opacity", &["1"]), ("pointer-events", &["auto"]), ("color", &[]),
    ("background-color", &["rgba(0, 0, 0, 0)"]), ("font-size", &[]), ("font-weight", &["400"]), ("font-family", &[]),
];
/// Any other attribute may hold what no read shows.
const SHOWN_ATTRIBUTES: &str =
    "id class name type role href src alt title placeholder for style disabled readonly required tabindex data-testid";
const MOST_ELEMENTS: usize = 150;
const MOST_OVERFLOWING: usize = 5;
const LONGEST_VALUE: usize = 200;

pub struct Inspection<'a> {
    snapshot: &'a Snapshot,
    node: Index,
    shown: Vec<Index>,
    /// With the side and the pixels.
    overflowing: Vec<(Index, &'static str, f32)>,
    covers: Vec<Index>,
    inspected: Inspected,
}

impl Snapshot {
    /// The element for a node, or the body.
    pub fn to_inspect(&self, node: Option<Index>) -> (FrameKey, Handle) {
        let dom = &self.page.dom;
        let node = node.or_else(|| dom.all().find(|&node| dom.tag(node) == Tag::Body)).unwrap_or(ROOT + 1);
        dom.address(dom.element_of(node))
    }

    pub fn inspection(&self, (frame, handle): (FrameKey, Handle), inspected: Inspected) -> Option<Inspection<'_>> {
        let (page, dom) = (&self.page, &self.page.dom);
        let node = dom.find(frame, handle)?;
        let is_shown = |&part: &Index| {
            dom.is_element(part)
                && dom.frame(part).key == frame
                && (page.visibility[part].seen || page.has_content(part))
        };
        let (own, mut overflowing, mut part) = (dom.rect(node), Vec::new(), node + 1);
        while part < dom.end(node) {
            let rect = dom.rect(part);
            let sides = [
                ("right", rect.right() - own.right()),
                ("left", own.x - rect.x),
                ("bottom", rect.bottom() - own.bottom()),
            ];
            let side =
                sides.into_iter().find(|(_, by)| *by > 1.0 && is_shown(&part) && !dom.is(part, Key::Position, "fixed"));
            overflowing.extend(side.map(|(side, by)| (part, side, by)));
            part = if side.is_some() || dom.has(part, Key::Overflow) { dom.end(part) } else { part + 1 };
        }
        overflowing.sort_by(|a, b| (a.1 == "bottom").cmp(&(b.1 == "bottom")).then(b.2.total_cmp(&a.2)));
        overflowing.truncate(MOST_OVERFLOWING);
        let hits = inspected.hits.iter().filter_map(|hit| dom.find(frame, *hit));
        let mut covers: Vec<Index> = hits.filter(|&hit| !dom.contains(node, hit) && !dom.contains(hit, node)).collect();
        covers.sort_unstable();
        covers.dedup();
        let shown = dom.subtree(node).filter(|part| *part == node || is_shown(part)).take(MOST_ELEMENTS).collect();
        Some(Inspection { snapshot: self, node, shown, overflowing, covers, inspected })
    }
}

impl Inspection<'_> {
    fn elements(&self) -> impl Iterator<Item = Index> {
        self.shown.iter().chain(&self.covers).copied().chain(self.overflowing.iter().map(|(node, ..)| *node))
    }

    /// The elements whose markup [`Self::lines`] takes.
    pub fn handles(&self) -> Vec<Handle> {
        self.elements().map(|node| self.snapshot.page.dom.address(node).1).collect()
    }

    /// Escaped.
    pub fn lines(&self, markup: Vec<Option<Markup>>) -> Vec<String> {
        let markup: FxHashMap<Index, Markup> =
            self.elements().zip(markup).filter_map(|(node, own)| Some((node, own?))).collect();
        let (dom, viewport) = (&self.snapshot.page.dom, self.snapshot.viewport());
        let Rect { x, y, width, height } = dom.rect(self.node);
        let named = |node| {
            format!("{} {}", self.opening(node, &markup), shortened(self.snapshot.page.visible_text(node, 60), 60))
        };
        let mut lines = vec![format!(
            "box: {x:.0},{y:.0} {width:.0}x{height:.0} in a viewport of {}x{}",
            viewport.width, viewport.height
        )];
        let styles = MAIN_STYLES
            .iter()
            .zip(&self.inspected.styles)
            .filter(|((_, plain), value)| !plain.contains(&value.as_str()));
        let styles: Vec<String> =
            styles.map(|((name, _), value)| format!("{name}: {}", shortened(value.clone(), 60))).collect();
        lines.push(format!("styles: {}", styles.join("; ")));
        let beyond = x + width + viewport.scroll_x - viewport.width;
        lines.extend(
            (beyond > 1.0).then(|| format!("overflow: it ends {beyond:.0}px beyond the viewport's right edge")),
        );
        let (wider, higher) = self.inspected.excess;
        for (by, word) in [(wider, "wider"), (higher, "higher")].into_iter().filter(|(by, _)| *by > 1.0) {
            lines.push(format!("overflow: its content is {by:.0}px {word} than it"));
        }
        lines.extend(
            self.overflowing
                .iter()
                .map(|(node, side, by)| format!("overflows its {side} by {by:.0}px: {}", named(*node))),
        );
        lines.extend(self.covers.iter().map(|&cover| format!("covered by: {}", named(cover))));
        lines.push(self.html(&markup));
        lines.iter().map(|line| escape_line(line.trim_end()).into_owned()).collect()
    }

    fn opening(&self, node: Index, markup: &FxHashMap<Index, Markup>) -> String {
        let (page, Some(Markup { tag, attributes })) = (&self.snapshot.page, markup.get(&node)) else {
            return String::new();
        };
        let is_shown = |(name, _): &&(String, String)| {
            name.starts_with("aria-") || SHOWN_ATTRIBUTES.split(' ').any(|shown| shown == name)
        };
        let value =
            page.is_control(node).then(|| state::value(page, node)).flatten().map(|value| ("value".to_owned(), value));
        let mut opening = format!("<{tag}");
        for (name, value) in attributes.iter().filter(is_shown).chain(&value) {
            let value = shortened(urls::text_without_credentials(value), LONGEST_VALUE).replace('"', "&quot;");
            let _ = if value.is_empty() { write!(opening, " {name}") } else { write!(opening, " {name}=\"{value}\"") };
        }
        opening + ">"
    }

    fn html(&self, markup: &FxHashMap<Index, Markup>) -> String {
        let (page, dom) = (&self.snapshot.page, &self.snapshot.page.dom);
        let is_cut = self.shown.len() == MOST_ELEMENTS;
        let end = self.shown.last().filter(|_| is_cut).map_or(dom.end(self.node), |last| last + 1);
        let (mut html, mut open) = (String::new(), Vec::<(Index, &str)>::new());
        for node in self.node..=end {
            html.extend((is_cut && node == end).then_some('…'));
            while let Some((_, tag)) = open.pop_if(|(element, _)| node == end || dom.end(*element) <= node) {
                html.extend((!["input", "img", "br", "hr"].contains(&tag)).then(|| format!("</{tag}>")));
            }
            if let Some(own) = markup.get(&node).filter(|_| node < end && self.shown.binary_search(&node).is_ok()) {
                html.push_str(&self.opening(node, markup));
                open.push((node, &own.tag));
            } else if node < end && page.is_shown_text(node) {
                html.push_str(&shortened(collapsed(dom.text(node)), LONGEST_VALUE).replace('<', "&lt;"));
            }
        }
        html
    }
}
