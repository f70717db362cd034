//! Reads the signs that a page is not all there: loading, endless lists, a document without text.

use super::barriers::prose;
use crate::probe::Handle;
use crate::probe::vocabulary::Key;
use crate::reader::regions::layout::is_pane;
use crate::reader::semantics::page::Page;
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::{Index, ROOT};
use crate::reader::{FrameKey, Snapshot};

const LOADING_WORDS: &[&str] =
    &["loading", "please wait", "wird geladen", "chargement", "cargando", "загрузка", "加载中", "読み込み中"];

pub(crate) fn is_loading_indicator(page: &Page, node: Index) -> bool {
    let dom = &page.dom;
    if !page.visibility[node].seen {
        false
    } else if dom.is_element(node) {
        let is_indefinite =
            page.roles[node] == Role::Progressbar && !dom.has(node, Key::Value) && !dom.has(node, Key::AriaValueNow);
        is_indefinite
            || dom.is(node, Key::AriaBusy, "true")
            || (page.totals[node].text == 0 && dom.hinted(node, &["spinner", "skeleton"]))
    } else {
        let text = dom.text(node).trim();
        (4..=32).contains(&text.len()) && page.totals[dom.parent(node)].text <= 32 && {
            let text = text.to_lowercase();
            let trails_off = text.ends_with("...") || text.ends_with('…');
            // In any language, a word or two that trail off, and that are all that their part of the page shows.
            let stands_alone = || {
                dom.ancestors(node).take(4).any(|up| {
                    dom.rect(up).height > 150.0
                        && page.totals[up].text == page.totals[node].text
                        && page.totals[up].controls == 0
                })
            };
            LOADING_WORDS.iter().any(|word| text.starts_with(word)) || (trails_off && stands_alone())
        }
    }
}

/// How far a page seems to be, the furthest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readiness {
    Whole,
    /// It has little content, which may be all.
    Sparse,
    /// Some part says that it is busy.
    Busy,
    /// It shows nothing, or next to nothing but that it is busy.
    Starting,
}

pub fn readiness(snapshot: &Snapshot) -> Readiness {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    let is_empty_main =
        |node: Index| page.roles[node] == Role::Main && page.visibility[node].rendered && !page.has_content(node);
    let is_busy = dom
        .all()
        .any(|node| is_empty_main(node) || (page.visibility[node].in_view && is_loading_indicator(page, node)));
    match (prose(page, ROOT) < 200 && page.totals[ROOT].controls < 10, is_busy || !page.has_content(ROOT)) {
        _ if !dom.frames[0].content_type.contains("html") => Readiness::Whole,
        (true, true) => Readiness::Starting,
        (false, true) => Readiness::Busy,
        (true, false) => Readiness::Sparse,
        (false, false) => Readiness::Whole,
    }
}

pub fn looks_unfinished(snapshot: &Snapshot) -> bool {
    readiness(snapshot) > Readiness::Whole
}

/// Whether scrolling would bring more: the rest of a list, or sections that fade in.
pub(crate) fn loads_more(snapshot: &Snapshot) -> bool {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    let follows_list = |node: Index| {
        let is_after_record =
            |up: Index| (up.saturating_sub(3)..up).any(|before| snapshot.records.of(page, before).is_some());
        is_after_record(node) && page.totals[dom.parent(node)].text > 100
    };
    dom.all().filter(|&node| dom.is_element(node) && page.visibility[node].rendered).any(|node| {
        let holds_fewer = |key, list: Index, role| {
            let held = || dom.subtree(list).filter(|&item| page.roles[item] == role).count() as f32;
            dom.numbers(node, key).is_some_and(|[size]| size < 0.0 || size > held() + 1.0)
        };
        let is_first_child = || dom.child_elements(dom.parent(node)).next() == Some(node);
        page.roles[node] == Role::Feed
            || awaits_reveal(page, node)
            || holds_fewer(Key::AriaRowCount, node, Role::Row)
            || (dom.has(node, Key::AriaSetSize)
                && is_first_child()
                && holds_fewer(Key::AriaSetSize, dom.parent(node), page.roles[node]))
            || (is_pane(page, node) && is_mostly_blank(page, node))
            || (page.totals[node].text <= 32 && is_list_end(page, node) && follows_list(node))
    })
}

impl Snapshot {
    pub fn loads_more(&self) -> bool {
        loads_more(self)
    }

    pub fn is_pdf(&self) -> bool {
        self.page.dom.frames[0].content_type.ends_with("/pdf")
    }

    /// The pane, or else the page, that has more than it draws.
    pub fn unfinished_list(&self) -> Option<(FrameKey, Option<Handle>)> {
        let (page, dom) = (&self.page, &self.page.dom);
        let has_more = |&node: &Index| {
            let counts_more = || {
                dom.ancestors(node).take(6).any(|up| dom.has(up, Key::AriaRowCount))
                    || dom.subtree(node).take(8).any(|item| dom.has(item, Key::AriaSetSize))
            };
            is_pane(page, node) && (is_mostly_blank(page, node) || counts_more())
        };
        let root = self.layout.modal.unwrap_or(ROOT);
        let pane = dom
            .subtree(root)
            .filter(has_more)
            .max_by_key(|&pane| dom.rect(pane).area() as u32)
            .map(|pane| dom.address(pane));
        match pane.or_else(|| self.main_scroll_pane().filter(|_| loads_more(self))) {
            Some((frame, handle)) => Some((frame, Some(handle))),
            None => loads_more(self).then(|| (dom.frames[0].key, None)),
        }
    }
}

/// Pages keep sections transparent until they are scrolled to, and then fade them in.
fn awaits_reveal(page: &Page, node: Index) -> bool {
    let (dom, rect) = (&page.dom, page.dom.rect(node));
    let is_in_flow = !matches!(dom.fact(node, Key::Position), Some("absolute" | "fixed"));
    dom.has(node, Key::TransitionDuration)
        && page.visibility[node].placed
        && is_in_flow
        && rect.y > dom.rect(ROOT).height
        && rect.height > 50.0
}

fn is_list_end(page: &Page, node: Index) -> bool {
    let dom = &page.dom;
    let says_loading = dom.end(node) == node + 2 && is_loading_indicator(page, node + 1);
    says_loading || (dom.end(node) <= node + 3 && dom.hinted(node, &["sentinel", "infinite", "loader", "spinner"]))
}

/// A virtual list keeps room for the rows that it has not made.
fn is_mostly_blank(page: &Page, pane: Index) -> bool {
    let dom = &page.dom;
    let shown = dom.subtree(pane).take(20_000).filter(|&node| page.is_shown_text(node));
    let (top, bottom) = shown
        .map(|text| dom.rect(text))
        .fold((f32::MAX, f32::MIN), |(top, bottom), rect| (top.min(rect.y), bottom.max(rect.bottom())));
    let travel = dom.numbers(pane, Key::Scroll).map_or(0.0, |[_, _, _, down]| down);
    // A drawing surface is mostly blank too, and goes on sideways as well.
    let is_a_surface =
        dom.numbers(pane, Key::Scroll).is_some_and(|[_, _, across, _]| across > 3.0 * dom.rect(pane).width);
    bottom > top
        && !is_a_surface
        && dom.subtree(pane).len() < 20_000
        && travel > 2.0 * (bottom - top).max(dom.rect(pane).height)
}

/// A statement of what a document is, where it is not one whose text can be read.
pub(crate) fn opaque_kind(snapshot: &Snapshot) -> Option<&'static str> {
    match snapshot.page.dom.frames[0].content_type.split_once('/')? {
        ("image", subtype) if !subtype.starts_with("svg") => Some("an image"),
        ("video", _) => Some("a video"),
        ("audio", _) => Some("a sound file"),
        _ => None,
    }
}
