//! What an element's computed styles mean for how it looks.

use crate::probe::vocabulary::Key;
use crate::reader::tree::dom::{Dom, Index, numbers_in};

impl Dom {
    fn mentions(&self, node: Index, key: Key, word: &str) -> bool {
        self.fact(node, key).is_some_and(|value| value.contains(word))
    }

    pub fn font_size(&self, text: Index) -> f32 {
        self.numbers(self.parent(text), Key::FontSize).map_or(16.0, |[size]| size)
    }

    pub fn is_fading_in(&self, node: Index) -> bool {
        self.fact(node, Key::OpacityAhead).is_some_and(|ends| numbers_in(ends).any(|opacity| opacity > 0.5))
    }

    /// A fixed box that takes no clicks, or lies behind the page.
    pub fn is_decoration(&self, node: Index) -> bool {
        self.is(node, Key::PointerEvents, "none") || self.mentions(node, Key::ZIndex, "-")
    }

    /// It hides its back, which is what it shows.
    pub fn is_turned_away(&self, node: Index) -> bool {
        self.numbers(node, Key::Facing).is_some_and(|[facing]| facing < 0.0)
    }

    pub fn has_outlined_text(&self, node: Index) -> bool {
        self.has(node, Key::TextShadow) || self.has(node, Key::TextStroke)
    }

    /// Its background shows through its letters.
    pub fn is_stencil(&self, node: Index) -> bool {
        self.mentions(node, Key::BackgroundClip, "text")
    }

    /// What it paints behind its content is not one known colour.
    pub fn paints_a_picture(&self, node: Index) -> bool {
        [Key::BackgroundImage, Key::BlendMode, Key::GeneratedBackground].iter().any(|&key| self.has(node, key))
            || self.mentions(node, Key::BoxShadow, "inset")
            || self.is_stencil(node)
    }
}
