//! One look at a page, with its scene.

use std::cell::OnceCell;
use std::rc::Rc;

use super::regions::structure::Structure;
use super::text::gap::Gap;
use super::text::outline::Outline;
use super::text::writer::{self, Style};
use super::tree::dom::{Index, ROOT};
use crate::probe::vocabulary::{Key, Tag};
use crate::text::words::collapsed;

pub struct Snapshot {
    structure: Structure,
    scene: OnceCell<Rc<Outline>>,
    gap: Option<Gap>,
}

impl std::ops::Deref for Snapshot {
    type Target = Structure;

    fn deref(&self) -> &Structure {
        &self.structure
    }
}

impl Snapshot {
    pub(crate) fn new(structure: Structure) -> Self {
        Self { gap: Gap::find(&structure), structure, scene: OnceCell::new() }
    }

    /// The whole page, rendered.
    pub(crate) fn scene(&self) -> &Rc<Outline> {
        self.scene.get_or_init(|| {
            let mut scene = writer::write(self, ROOT, Style::Scene);
            self.gap.iter().for_each(|gap| gap.add_its_tokens(self, &mut scene));
            Rc::new(scene)
        })
    }

    pub fn skips_rows(&self) -> bool {
        self.gap.is_some()
    }

    /// Whether it has all that the first page of a scene can show.
    pub(crate) fn opens_whole(&self, budget: usize) -> bool {
        self.gap.as_ref().is_none_or(|gap| gap.lies_beyond(self, self.scene(), budget))
    }

    pub fn shows_anything(&self) -> bool {
        self.page
            .dom
            .all()
            .any(|node| self.page.visibility[node].in_view && !matches!(self.page.dom.tag(node), Tag::Html | Tag::Body))
    }

    /// Whether the visible text holds `needle`. Case counts; the amount of white space does not.
    pub fn shows_text(&self, needle: &str) -> bool {
        let (page, needle) = (&self.page, collapsed(needle));
        let is_drawn_by_field = |node: Index| {
            let shown =
                page.dom.fact(node, Key::Value).filter(|_| !page.roles[node].is_checkable() && !page.is_secret(node));
            page.dom.tag(node) != Tag::Select && shown.is_some_and(|value| collapsed(value).contains(&needle))
        };
        page.visible_text(ROOT, usize::MAX).contains(&needle) || page.controls(ROOT).any(is_drawn_by_field)
    }
}
