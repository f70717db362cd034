//! What lies in an area of the page, for screenshots and scrolling.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::geometry::Rect;
use crate::ids::NodeId;
use crate::probe::Handle;
use crate::probe::vocabulary::Key;
use crate::reader::FrameKey;
use crate::reader::regions::layout::is_pane;
use crate::reader::snapshot::Snapshot;
use crate::reader::tree::dom::{Embedded, Index, ROOT};
use crate::secrets::{self, Secret, Thoroughness};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Element {
    pub node_id: NodeId,
    pub role: String,
    pub name: String,
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Snapshot {
    /// What a screenshot must blank: secret fields, text that repeats a secret, and frames that were not read.
    pub fn private_areas(&self, known: &[Secret]) -> Vec<Rect> {
        let dom = &self.page.dom;
        let is_unread = |node| dom.embedded.get(&node).is_some_and(|content| !matches!(content, Embedded::Read(_)));
        let is_private = |&node: &Index| {
            let visible = self.page.visibility[node];
            let shown = dom.fact(node, Key::Value).unwrap_or(dom.text(node));
            let repeats_one = || secrets::strike(shown, known, Thoroughness::Page) != shown;
            (visible.rendered && self.page.is_secret(node)) || (visible.seen && (is_unread(node) || repeats_one()))
        };
        dom.all().filter(is_private).map(|node| dom.rect(node)).filter(|rect| rect.area() > 0.0).collect()
    }

    /// Whether a print of the page would hold a secret, or a frame without a grant.
    pub fn holds_something_private(&self, known: &[Secret]) -> bool {
        let dom = &self.page.dom;
        let repeats_one = |node| {
            let shown = dom.fact(node, Key::Value).unwrap_or(dom.text(node));
            secrets::strike(shown, known, Thoroughness::Page) != shown
        };
        self.secrets.iter().any(|held| !held.value.is_empty())
            || dom.embedded.values().any(|content| matches!(content, Embedded::Withheld(_)))
            || dom.all().any(repeats_one)
    }

    /// The URLs of the frames that show a PDF, or that are closed to reading and whose URL `may_be_one`.
    pub fn framed_pdfs(&self, may_be_one: impl Fn(&str) -> bool) -> Vec<(FrameKey, String)> {
        let dom = &self.page.dom;
        let mut hosts: Vec<_> = dom.embedded.iter().filter(|(host, _)| self.page.visibility[**host].seen).collect();
        hosts.sort_by_key(|(host, _)| **host);
        let url_of = |(&host, content): (&Index, &Embedded)| {
            let is_said_to_be = dom.is(host, Key::Type, "application/pdf");
            let url = match content {
                Embedded::Read(frame) if dom.frames[*frame].content_type.ends_with("/pdf") => {
                    Some(dom.frames[*frame].url.clone()).filter(|url| !url.starts_with("about:")).or(dom.source(host))
                }
                // A frame is blank until its document comes.
                Embedded::Read(frame) if !dom.frames[*frame].url.starts_with("about:") => None,
                Embedded::Read(_) | Embedded::Unavailable => {
                    dom.source(host).filter(|url| is_said_to_be || may_be_one(url))
                }
                _ => None,
            };
            Some((dom.frame(host).key, url?))
        };
        hosts.into_iter().filter_map(url_of).collect()
    }

    /// The link that a node is or is in, with its frame.
    pub fn link_around(&self, node: Index) -> Option<(FrameKey, String)> {
        let dom = &self.page.dom;
        let link = dom.lineage(node).find(|&up| self.page.leads_to_a_page(up))?;
        Some((dom.frame(link).key, dom.href(link)?))
    }

    /// The pane that a wheel would scroll, where the document itself does not scroll.
    pub fn main_scroll_pane(&self) -> Option<(FrameKey, Handle)> {
        let (page, dom, viewport) = (&self.page, &self.page.dom, self.viewport());
        let document_scrolls = viewport.page_height > viewport.height + 8.0;
        let root = self.layout.modal.or((!document_scrolls).then_some(ROOT))?;
        let panes = dom.subtree(root).filter(|&node| page.visibility[node].in_view && is_pane(page, node));
        panes
            .max_by_key(|&pane| dom.rect(pane).intersection(dom.rect(ROOT)).area() as u32)
            .map(|pane| dom.address(pane))
    }

    /// Inside the viewport, clipping is known. Beyond it, what lies outside a scroll pane around it is not drawn.
    fn is_drawn_in(&self, node: Index, area: Rect) -> bool {
        let (page, rect) = (&self.page, self.page.dom.rect(node));
        let is_clipped_by = |outer: Index| is_pane(page, outer) && !page.dom.rect(outer).overlaps(rect);
        let is_drawn = || match rect.overlaps(page.dom.rect(ROOT)) {
            true => page.visibility[node].in_view,
            false => !page.dom.ancestors(node).any(is_clipped_by),
        };
        page.visibility[node].seen && rect.overlaps(area) && is_drawn()
    }

    /// The controls that a picture of `area` shows, each cut to the area. Those behind a modal are left out.
    pub fn controls_in(&self, area: Rect) -> Vec<Element> {
        let page = &self.page;
        let element = |node: Index| {
            let part = page.dom.subtree(node).find(|&part| self.is_drawn_in(part, area))?;
            let Rect { x, y, width, height } = page.dom.rect(part).intersection(area);
            let [x, y, width, height] = [x, y, width, height].map(|length| length.round() as i32);
            let (role, name) = (page.roles[node].name().to_owned(), self.name(node).into_owned());
            Some(Element { node_id: self.id(node)?, role, name, x, y, width, height })
        };
        page.controls(self.layout.modal.unwrap_or(ROOT)).filter_map(element).collect()
    }

    pub fn controls_in_view(&self) -> Vec<Element> {
        self.controls_in(self.page.dom.rect(ROOT))
    }

    pub fn text_boxes_in(&self, area: Rect) -> Vec<Rect> {
        let dom = &self.page.dom;
        dom.all()
            .filter(|&node| !dom.is_element(node) && self.is_drawn_in(node, area))
            .map(|node| dom.rect(node))
            .collect()
    }
}
