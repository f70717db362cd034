//! Finds the main content of a page: the smallest block that holds most of its prose, less the clutter in it.

use super::clutter::{self, ClassClue};
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::semantics::page::Page;
use crate::reader::semantics::records::Records;
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::{Display, Index, ROOT};
use crate::text::fold::letters_of;

/// A hint is believed only of a block with less than this share of the page's prose.
const MAX_CLUTTER_SHARE: f32 = 0.6;
const MAX_TRIMMING_SHARE: f32 = 0.15;
/// What a byte of a control's label takes from the prose around it.
const CONTROL_PENALTY: f32 = 0.7;
const MAX_TEASER_BYTES: u32 = 500;
const LEAST_TEASER_TITLE_BYTES: u32 = 20;
const LEAST_LISTING_CARDS: u32 = 8;
/// The share of the best gain that the root must hold, and the same for a block that calls itself an article.
const ROOT_SHARE: f32 = 0.85;
const ARTICLE_SHARE: f32 = 0.6;
/// From this length a block's text counts in full.
const PARAGRAPH_BYTES: f32 = 80.0;

/// How a block stands to the main content.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Plain,
    /// No part of it, and as good as this landmark.
    Clutter(Role),
    /// Shown with it in a scene, and left out of its text.
    Trimming,
}

pub struct MainContent {
    pub root: Index,
    /// The first `h1`, which may stand well before the root.
    pub title: Option<Index>,
    pub standings: Vec<Standing>,
}

struct Finder<'a> {
    page: &'a Page,
    /// The weight of each block's own text, and the sum of those under it.
    weights: Vec<f32>,
    prose: Vec<f32>,
    title: Option<Index>,
    marked: Option<Index>,
    hints: Vec<Option<ClassClue>>,
}

pub fn find(page: &Page, records: &Records) -> MainContent {
    let finder = Finder::new(page);
    let mut standings = finder.standings(MAX_CLUTTER_SHARE);
    let mut gains = finder.gains(&standings);
    if gains[ROOT] < finder.prose[ROOT] * 0.1 {
        // The hints took the content for clutter.
        standings = finder.standings(0.1);
        gains = finder.gains(&standings);
    }
    let listing = finder.trim_teasers(records, &gains, &mut standings);
    let gains = finder.gains(&standings);
    let root = finder.root(&gains);
    let holds_listing = |&node: &Index| listing.is_none_or(|list| page.dom.contains(node, list));
    let root = page.dom.lineage(root).find(holds_listing).unwrap_or(root);
    // The rows of a table are nothing without its head.
    let in_table = |&node: &Index| is_part_of_table(page, node) && !page.roles[node].is_cell();
    let root = page.dom.lineage(root).find(|node| !in_table(node)).unwrap_or(root);
    let root = page.dom.subtree(root).take(3).find(|&node| page.dom.tag(node) == Tag::Body).unwrap_or(root);
    finder.trim_before_title(root, &mut standings);
    MainContent { root, title: finder.title, standings }
}

impl<'a> Finder<'a> {
    fn new(page: &'a Page) -> Self {
        let dom = &page.dom;
        let weights = paragraph_weights(page);
        let marked = dom.all().find(|&node| page.roles[node] == Role::Main && page.has_content(node));
        let is_title =
            |&node: &Index| dom.tag(node) == Tag::H1 && page.totals[node].text > page.totals[node].control_text;
        let title = marked.and_then(|main| dom.subtree(main).find(is_title)).or_else(|| dom.all().find(is_title));
        let mut hints = vec![None; dom.nodes.len()];
        for node in dom.all().filter(|&node| dom.is_element(node) && page.has_content(node)) {
            if is_part_of_table(page, node) {
                continue;
            } else if page.roles[node] != Role::Heading {
                hints[node] = clutter::by_attributes(page, node).filter(|_| !is_anchored_section(page, node));
            } else if let (Some(hint), Some(section)) = (clutter::by_heading(page, node), section_of(page, node)) {
                // Words alone prove nothing: "Recommended dosage" opens content, and "Recommended" links.
                let is_borne_out = hint == ClassClue::Discussion || leads_elsewhere(page, section);
                hints[section] = (dom.tag(node) != Tag::H1 && is_borne_out).then_some(hint);
            }
        }
        Self { page, prose: sum_up(page, weights.clone()), weights, title, marked, hints }
    }

    fn holds(&self, node: Index, inner: Option<Index>) -> bool {
        inner.is_some_and(|inner| self.page.dom.contains(node, inner))
    }

    fn standings(&self, max_share: f32) -> Vec<Standing> {
        let (page, dom) = (self.page, &self.page.dom);
        let standing = |node: Index| {
            let role = page.roles[node];
            if !dom.is_element(node) || self.holds(node, self.marked) || matches!(dom.tag(node), Tag::Html | Tag::Body)
            {
                return Standing::Plain;
            }
            let share = self.prose[node] / self.prose[ROOT].max(1.0);
            let is_believed = share < if self.holds(node, self.title) { max_share / 4.0 } else { max_share };
            let is_block = dom.nodes[node].display != Display::Inline;
            let follows_content = self.title.is_some_and(|title| title < node) && max_share > 0.5;
            match self.hints[node] {
                _ if (role.is_chrome() || role.is_dialog()) && share < max_share + 0.2 => Standing::Clutter(role),
                Some(ClassClue::Landmark(role)) if is_believed && is_block => Standing::Clutter(role),
                Some(ClassClue::Discussion) if (is_believed || follows_content) && is_block => {
                    Standing::Clutter(Role::Region)
                }
                Some(ClassClue::Trimming)
                    if share < MAX_TRIMMING_SHARE && is_block && !self.holds(node, self.title) =>
                {
                    Standing::Trimming
                }
                _ => Standing::Plain,
            }
        };
        dom.subtree(ROOT).map(standing).collect()
    }

    /// For each subtree, its prose outside clutter, less a little for each of its controls.
    fn gains(&self, standings: &[Standing]) -> Vec<f32> {
        let page = self.page;
        let mut gains = vec![0.0; standings.len()];
        let mut node = ROOT;
        while node < standings.len() {
            if standings[node] != Standing::Plain {
                node = page.dom.end(node);
                continue;
            }
            let control_text = if page.is_control(node) { page.totals[node].text.min(30) } else { 0 };
            gains[node] = self.weights[node] - control_text as f32 * CONTROL_PENALTY;
            node += 1;
        }
        sum_up(page, gains)
    }

    /// Runs of cards that lead to other pages are the content of a listing, and mere suggestions anywhere else.
    /// Gives the listing, which is a long run that comes before most of the prose.
    fn trim_teasers(&self, records: &Records, gains: &[f32], standings: &mut [Standing]) -> Option<Index> {
        let (page, dom) = (self.page, &self.page.dom);
        let is_teaser = |&card: &Index| {
            let leads_away = |node| dom.fact(node, Key::Href).is_some_and(|href| !href.starts_with('#'));
            let has_face =
                || dom.subtree(card).any(|part| dom.tag(part) == Tag::Img || page.roles[part] == Role::Heading);
            records.is_record(card)
                && page.totals[card].text < MAX_TEASER_BYTES
                && page
                    .controls(card)
                    .any(|link| leads_away(link) && page.totals[link].text >= LEAST_TEASER_TITLE_BYTES)
                && has_face()
        };
        let (mut lists, mut listing, mut prose_before) = (Vec::new(), None, 0.0);
        let mut node = ROOT;
        while node < standings.len() {
            let teasers = dom.child_elements(node).filter(is_teaser).map(|card| page.totals[card].text);
            let (count, text) = teasers.fold((0, 0), |(count, sum), text| (count + 1, sum + text));
            let is_list = count >= 2 && text * 10 > page.totals[node].text * 7 && !self.holds(node, self.title);
            let is_plain = standings[node] == Standing::Plain;
            let leads = count >= LEAST_LISTING_CARDS
                && prose_before < (gains[ROOT] - gains[node]).max(0.0) / 4.0 + PARAGRAPH_BYTES;
            if is_list && is_plain && leads && listing.is_none() && self.title.is_none_or(|title| title < node) {
                listing = Some(node);
            } else if is_list && is_plain {
                lists.push(node);
            } else if is_plain {
                prose_before += self.weights[node];
            }
            node = if is_list || !is_plain { dom.end(node) } else { node + 1 };
        }
        let (gain, text) =
            lists.iter().fold((0.0, 0.0), |sums, &list| (sums.0 + gains[list], sums.1 + page.totals[list].text as f32));
        if gains[ROOT] - gain > text * 0.4 {
            lists.into_iter().for_each(|list| standings[list] = Standing::Trimming);
        }
        listing
    }

    fn root(&self, gains: &[f32]) -> Index {
        let (page, dom) = (self.page, &self.page.dom);
        let within = self.marked.filter(|&main| gains[main] > gains[ROOT] * 0.3).unwrap_or(ROOT);
        let best = dom.subtree(within).map(|node| gains[node]).fold(0.0, f32::max);
        let holds_most = |&node: &Index| {
            let is_article = self.hints[node] == Some(ClassClue::Content) || page.roles[node] == Role::Article;
            let is_container = page.separates_words(node) && gains[node] > self.weights[node];
            gains[node] >= best * if is_article { ARTICLE_SHARE } else { ROOT_SHARE } && is_container
        };
        // Where there is hardly any prose, the links and controls are the content.
        let is_prose = best > page.totals[within].text as f32 * 0.05;
        let smallest = dom.subtree(within).filter(holds_most).min_by_key(|&node| dom.subtree(node).len());
        let root = smallest.filter(|_| is_prose).or(self.marked).unwrap_or(ROOT);
        // The title, and what stands between it and the prose, belong to the content.
        let with_title = self
            .title
            .filter(|&title| title < root)
            .and_then(|title| dom.ancestors(root).find(|&up| dom.contains(up, title)));
        with_title
            .filter(|&up| (page.totals[up].text as f32) < page.totals[root].text as f32 * 1.05 + 200.0)
            .unwrap_or(root)
    }

    fn trim_before_title(&self, root: Index, standings: &mut [Standing]) {
        let dom = &self.page.dom;
        let Some(title) = self.title.filter(|&title| dom.contains(root, title)) else { return };
        if self.weights[root..title].iter().sum::<f32>() < self.prose[root] / 4.0 {
            for node in (root..title).filter(|&node| dom.is_element(node) && dom.end(node) <= title) {
                if standings[node] == Standing::Plain {
                    standings[node] = Standing::Trimming;
                }
            }
        }
    }
}

/// A row or cell of a table of data, whose class names a column and not a part of the site.
fn is_part_of_table(page: &Page, node: Index) -> bool {
    let is_part = matches!(page.roles[node], Role::Row | Role::RowGroup) || page.roles[node].is_cell();
    is_part && (page.roles[node] == Role::RowGroup || page.totals[node].text < MAX_TEASER_BYTES)
}

/// Whether a block is mostly links, or a form.
fn leads_elsewhere(page: &Page, block: Index) -> bool {
    let total = page.totals[block];
    total.control_text * 5 >= total.text || page.controls(block).any(|control| page.roles[control].is_field())
}

/// A section of prose whose id was made from its heading.
fn is_anchored_section(page: &Page, node: Index) -> bool {
    let dom = &page.dom;
    let Some(id) = dom.fact(node, Key::Id) else { return false };
    let heading = dom.child_elements(node).take(2).find(|&child| page.roles[child] == Role::Heading);
    heading.is_some_and(|heading| letters_of(&page.visible_text(heading, 80)) == letters_of(id))
        && !leads_elsewhere(page, node)
}

/// The smallest block that a heading opens and that holds more than it.
fn section_of(page: &Page, heading: Index) -> Option<Index> {
    let (dom, own) = (&page.dom, page.totals[heading].text);
    let section = dom.ancestors(heading).take(6).find(|&up| page.totals[up].text > own + 30)?;
    (section..heading).all(|node| dom.is_element(node) || page.totals[node].text == 0).then_some(section)
}

/// Weighs each block's own text outside controls. Short scraps count for less.
fn paragraph_weights(page: &Page) -> Vec<f32> {
    let dom = &page.dom;
    let mut lengths = vec![0.0f32; dom.nodes.len()];
    for node in dom.all().rev() {
        if !dom.is_element(node) {
            lengths[node] = page.totals[node].text as f32;
        }
        if dom.nodes[node].display == Display::Inline {
            let length = std::mem::take(&mut lengths[node]);
            lengths[dom.parent(node)] += if page.is_control(node) { 0.0 } else { length };
        } else {
            lengths[node] *=
                if page.is_control(node) { 0.0 } else { (lengths[node] / PARAGRAPH_BYTES).clamp(0.3, 1.0) };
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
