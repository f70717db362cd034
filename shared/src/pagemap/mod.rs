//! The page map: a snapshot as a ranked list of actions beside compressed content, with the page's type and its offers.

mod actions;
mod commerce;
mod info;
mod kind;
mod matching;
mod metadata;
mod prices;
mod shop;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::actions::MapAction;
pub use self::commerce::{Commerce, Product};
pub use self::kind::PageKind;
pub use self::matching::Wish;
use self::metadata::Metadata;
use crate::reader::regions::main_content::Standing;
use crate::reader::semantics::names;
use crate::reader::semantics::roles::Role;
use crate::reader::snapshot::Snapshot;
use crate::reader::tree::dom::{Index, ROOT};
use crate::reader::views::barriers::{self, Barrier};
use crate::text::markers::escape_line;
use crate::text::tokens::estimate_tokens;
use crate::text::words::shortened;
use crate::urls;

const MOST_IMAGES: usize = 4;
const LEAST_IMAGE_SIDE: f32 = 80.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TaskHint {
    Search,
    Detail,
    Cart,
    Form,
    General,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MapOptions {
    /// For the content. The other sections get a share on top.
    pub content_tokens: usize,
    pub hint: Option<TaskHint>,
    pub wish: Wish,
    /// Off for a page that is about to be closed, whose refs could only mislead.
    pub with_refs: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct PageMap {
    #[serde(rename = "type")]
    pub kind: PageKind,
    pub barrier: Option<Barrier>,
    pub ecommerce: Option<Commerce>,
    pub actions: Vec<MapAction>,
    pub actions_omitted: usize,
    /// Already escaped.
    pub info: String,
    pub info_tokens_omitted: usize,
    pub images: Vec<Picture>,
    pub meta: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Picture {
    pub alt: String,
    pub url: Option<String>,
}

/// How each node stands to what the page is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Zone {
    Modal,
    Main,
    Surroundings,
    Chrome,
}

/// A snapshot with what every section of the map asks of it.
struct Survey<'a> {
    snapshot: &'a Snapshot,
    zones: Vec<Zone>,
    metadata: Metadata,
}

impl<'a> Survey<'a> {
    fn new(snapshot: &'a Snapshot) -> Self {
        let (dom, layout) = (&snapshot.page.dom, &snapshot.layout);
        let mut zones = vec![if layout.main.root == ROOT { Zone::Main } else { Zone::Surroundings }; dom.nodes.len()];
        for node in dom.all() {
            zones[node] = match zones[dom.parent(node)] {
                _ if layout.modal == Some(node) => Zone::Modal,
                zone @ (Zone::Modal | Zone::Chrome) => zone,
                _ if node == layout.main.root || Some(node) == layout.main.title => Zone::Main,
                _ if layout.region(node).is_some_and(Role::is_chrome) && !dom.contains(node, layout.main.root) => {
                    Zone::Chrome
                }
                _ if layout.main.standings[node] != Standing::Plain => Zone::Surroundings,
                zone => zone,
            };
        }
        Self { snapshot, zones, metadata: Metadata::of(dom) }
    }

    fn text(&self, node: Index, max_bytes: usize) -> String {
        shortened(self.snapshot.page.visible_text(node, max_bytes), max_bytes)
    }

    fn images(&self) -> Vec<Picture> {
        let (page, dom) = (&self.snapshot.page, &self.snapshot.page.dom);
        let is_content = |&node: &Index| {
            let rect = dom.rect(node);
            page.roles[node] == Role::Image
                && page.visibility[node].seen
                && self.zones[node] != Zone::Chrome
                && rect.width.min(rect.height) >= LEAST_IMAGE_SIDE
        };
        let picture = |node| Picture {
            alt: shortened(names::accessible_name(page, node), 100),
            url: dom.source(node).filter(|url| urls::is_web(url)),
        };
        let mut nodes: Vec<Index> = dom.all().filter(is_content).collect();
        nodes.sort_by_key(|&node| self.zones[node]);
        nodes
            .into_iter()
            .map(picture)
            .filter(|picture| !picture.alt.is_empty() || picture.url.is_some())
            .take(MOST_IMAGES)
            .collect()
    }
}

impl PageMap {
    pub fn of(snapshot: &Snapshot, options: &MapOptions) -> Self {
        let survey = Survey::new(snapshot);
        let sightings = prices::find(&snapshot.page);
        let barrier = barriers::barrier(snapshot);
        let mut commerce = shop::find(&survey, &sightings);
        let kind = kind::classify(&survey, barrier, &commerce);
        commerce.keep_what_suits(kind, options);
        let (actions, actions_omitted) = actions::choose(&survey, options, &commerce.refs());
        let (info, info_tokens_omitted) = info::choose(&survey, options, &sightings);
        let has_commerce = commerce.product.is_some() || !commerce.cards.is_empty() || commerce.verdict.is_some();
        let (images, meta) = (survey.images(), survey.metadata.notable());
        Self {
            kind,
            barrier,
            ecommerce: has_commerce.then_some(commerce),
            actions,
            actions_omitted,
            info,
            info_tokens_omitted,
            images,
            meta,
        }
    }

    /// Escaped lines from `Type:` on. Empty sections are left out.
    pub fn lines(&self) -> Vec<String> {
        let mut actions: Vec<String> = self.actions.iter().map(MapAction::line).collect();
        if self.actions_omitted > 0 {
            actions
                .push(format!("({} more: scroll to them, or change task_hint or detail_level)", self.actions_omitted));
        }
        let mut info = Vec::from_iter(Some(self.info.clone()).filter(|info| !info.is_empty()));
        if self.info_tokens_omitted > 0 {
            info.push(format!("({} more tokens: raise detail_level)", self.info_tokens_omitted));
        }
        let image = |picture: &Picture| {
            // A long address costs more than it tells.
            let url = picture
                .url
                .as_deref()
                .filter(|url| estimate_tokens(url) <= 40 || picture.alt.is_empty())
                .unwrap_or_default();
            format!("- {}", escape_line(format!("{} {}", picture.alt, shortened(url.to_owned(), 200)).trim()))
        };
        let sections = [
            ("Barrier", self.barrier.iter().map(ToString::to_string).collect()),
            ("Ecommerce", self.ecommerce.iter().flat_map(Commerce::lines).collect()),
            ("Actions", actions),
            ("Info", info),
            ("Images", self.images.iter().map(image).collect()),
            ("Meta", self.meta.iter().map(|(name, value)| format!("{name}: {}", escape_line(value))).collect()),
        ];
        let sections = sections.into_iter().filter(|(_, lines): &(_, Vec<String>)| !lines.is_empty());
        [format!("Type: {}", self.kind)]
            .into_iter()
            .chain(sections.flat_map(|(title, lines)| [format!("## {title}")].into_iter().chain(lines)))
            .collect()
    }
}

/// Whether `text`, which is in lower case, holds one of the phrases.
fn mentions(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// The sum of the weights whose signs hold.
fn weigh<T: Copy + std::iter::Sum>(signs: &[(bool, T)]) -> T {
    signs.iter().filter(|sign| sign.0).map(|sign| sign.1).sum()
}

/// Unlike `max_by_key`, it takes fractions, and gives the first of equals.
fn first_best<T, S: PartialOrd>(items: impl Iterator<Item = T>, score: impl Fn(&T) -> S) -> Option<T> {
    items.reduce(|best, other| if score(&other) > score(&best) { other } else { best })
}
