//! Divides a page into regions: those it marks, and those it only implies.

use super::main_content::{self, MainContent, Standing};
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::semantics::names::accessible_name;
use crate::reader::semantics::page::Page;
use crate::reader::semantics::records::Records;
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::{Display, Index, ROOT};
use crate::text::words::shortened;

const MAX_NAME_BYTES: usize = 48;
/// An implied region has at least this many controls, or this much text.
const LEAST_CONTROLS: u32 = 6;
const LEAST_TEXT: u32 = 200;

pub struct Layout {
    regions: Vec<Option<Role>>,
    pub main: MainContent,
    /// The dialog that keeps a person from the rest of the page.
    pub modal: Option<Index>,
}

impl Layout {
    pub fn find(page: &Page, records: &Records) -> Self {
        let dom = &page.dom;
        let main = main_content::find(page, records);
        let modal = find_modal(page);
        let mut regions = vec![None; dom.nodes.len()];
        let mut chrome_end = 0;
        for node in dom.all().filter(|&node| dom.is_element(node)) {
            let implied = || (node >= chrome_end).then(|| implied_role(page, records, &main, node)).flatten();
            regions[node] = marked_role(page, node).or_else(implied);
            if regions[node].is_some_and(Role::is_chrome) && !dom.contains(node, main.root) {
                chrome_end = chrome_end.max(dom.end(node));
            }
        }
        let is_in_main = |node| dom.ancestors(node).any(|up| regions[up] == Some(Role::Main));
        let role = if is_in_main(main.root) { Role::Article } else { Role::Main };
        let body = dom.all().find(|&node| dom.tag(node) == Tag::Body).or(dom.all().next());
        if main.root != ROOT {
            regions[main.root].get_or_insert(role);
        }
        if let Some(body) = body {
            regions[body].get_or_insert(Role::Document);
        }
        if let Some(modal) = modal.filter(|&modal| !page.roles[modal].is_dialog()) {
            regions[modal] = Some(Role::Dialog);
        }
        Self { regions, main, modal }
    }

    pub fn region(&self, node: Index) -> Option<Role> {
        self.regions[node]
    }
}

fn marked_role(page: &Page, node: Index) -> Option<Role> {
    let role = page.roles[node];
    let is_landmark = role.is_chrome() || matches!(role, Role::Main | Role::Search | Role::Form | Role::Region);
    if role == Role::Frame {
        page.visibility[node].seen.then_some(role)
    } else if (is_landmark || role.is_dialog()) && page.has_content(node) {
        Some(role)
    } else {
        (is_pane(page, node) && !page.is_control(node)).then_some(Role::Pane)
    }
}

pub fn is_pane(page: &Page, node: Index) -> bool {
    const LEAST_TRAVEL: f32 = 8.0;
    let dom = &page.dom;
    let Some([_, _, across, down]) = dom.numbers(node, Key::Scroll) else { return false };
    let is_viewport =
        dom.tag(node) == Tag::Html || (dom.tag(node) == Tag::Body && !dom.has(dom.parent(node), Key::Overflow));
    let scrolls_down =
        down > LEAST_TRAVEL && !dom.fact(node, Key::Overflow).is_some_and(|overflow| overflow.ends_with("hidden"));
    // Code and tables scroll sideways only to fit, and are read whole.
    let scrolls_across = across > dom.rect(node).width && dom.tag(node) != Tag::Pre;
    page.visibility[node].seen && !is_viewport && (scrolls_down || scrolls_across)
}

fn implied_role(page: &Page, records: &Records, main: &MainContent, node: Index) -> Option<Role> {
    let (dom, total) = (&page.dom, page.totals[node]);
    let is_sizeable = total.controls >= LEAST_CONTROLS || total.text >= LEAST_TEXT;
    if !is_sizeable
        || dom.contains(node, main.root)
        || dom.nodes[node].display == Display::Inline
        || page.is_control(node)
    {
        return None;
    }
    let is_before_content = node < main.root && main.title.is_none_or(|title| dom.end(node) <= title);
    let is_outside = !dom.contains(main.root, node);
    let is_links = total.controls >= LEAST_CONTROLS
        && total.control_text * 10 >= total.text * 8
        && total.text < total.controls * 40;
    let stated = if let Standing::Clutter(role) = main.standings[node] { Some(role) } else { None };
    stated
        .or_else(|| (is_before_content && dom.hinted(node, &["header"]) && total.controls > 3).then_some(Role::Banner))
        .or_else(|| (is_outside && is_links && !records.is_record(node)).then_some(Role::Navigation))
}

fn find_modal(page: &Page) -> Option<Index> {
    let dom = &page.dom;
    let window = dom.rect(ROOT);
    let in_top_frame = |&node: &Index| dom.frame(node).host == ROOT;
    let shows = |node: Index| page.has_content(node) && page.visibility[node].rendered;
    let is_declared = |&node: &Index| {
        let claims_it =
            dom.is(node, Key::AriaModal, "true") && dom.subtree(node).any(|part| page.visibility[part].in_view);
        (dom.has(node, Key::Modal) || claims_it) && shows(node)
    };
    if let Some(declared) = dom.all().rev().filter(is_declared).find(in_top_frame) {
        return Some(declared);
    }
    // Otherwise a modal shows as a tinted sheet over the whole window, with a box in it or next to it.
    let is_sheet = |&node: &Index| {
        dom.is(node, Key::Position, "fixed")
            && !dom.is_decoration(node)
            && page.visibility[node].in_view
            && dom.rect(node).intersection(window).area() > window.area() * 0.9
            && (dom.has(node, Key::Opacity)
                || dom.fact(node, Key::Background).is_some_and(|tint| tint.starts_with("rgba")))
    };
    let sheet = dom.all().rev().filter(is_sheet).find(in_top_frame)?;
    let floats = |&node: &Index| {
        let is_lifted = dom.is(node, Key::Position, "fixed") || page.roles[node].is_dialog();
        is_lifted && page.visibility[node].in_view && dom.rect(node).y > 0.0 || node == sheet
    };
    let beside = dom.child_elements(dom.parent(sheet)).filter(|&node| node >= sheet).take(3);
    let modal = beside.filter(floats).find(|&node| shows(node) && page.totals[node].text < page.totals[ROOT].text)?;
    dom.subtree(modal).find(|&node| page.roles[node].is_dialog() && shows(node)).or(Some(modal))
}

/// A region's own name, or else its first heading or first words.
pub fn region_name(page: &Page, region: Index) -> String {
    let dom = &page.dom;
    let mut name = accessible_name(page, region);
    if name.is_empty() && !is_pane(page, region) {
        let heading =
            dom.subtree(region).take(60).find(|&node| page.roles[node] == Role::Heading && page.has_content(node));
        name = heading.map_or_else(
            || shortened(page.visible_text(region, MAX_NAME_BYTES), MAX_NAME_BYTES * 2 / 3),
            |heading| page.visible_text(heading, MAX_NAME_BYTES),
        );
    }
    shortened(name, MAX_NAME_BYTES * 2)
}
