//! Recognises what surrounds a page's content by the words that sites commonly use for it.

use crate::probe::vocabulary::Key;
use crate::reader::semantics::page::Page;
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::Index;
use crate::text::words::identifier_words;
use crate::text::words::is_among;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClassClue {
    /// The block amounts to this landmark.
    Landmark(Role),
    /// Comments and reviews, which can be far longer than what they are about.
    Discussion,
    /// Bylines, tags and the like: close to the content, but not of it.
    Trimming,
    Content,
}

/// A class that starts with one of these describes its element's state or subject, and not what it is.
const MODIFIERS: &[&str] = &["has", "no", "with", "without", "is", "tag", "category", "show", "hide", "and"];

#[rustfmt::skip]
const ASIDE_HEADINGS: &[&str] = &[
    "related", "you may also", "you might also", "more from", "more like", "more stories", "more articles",
    "recommended", "similar", "popular", "trending", "recent posts", "recent articles", "latest posts",
    "latest articles", "read next", "read more", "recently viewed", "customers also", "subscribe", "newsletter",
    "sign up for", "share this", "about the author", "table of contents", "on this page", "in this article",
];
const DISCUSSION_HEADINGS: &[&str] =
    &["comments", "reviews", "customer reviews", "leave a comment", "leave a reply", "ratings & reviews"];

fn hint_of(word: &str) -> Option<ClassClue> {
    let mut buffer = [0; 16];
    let lower = buffer.get_mut(..word.len())?;
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    Some(match str::from_utf8(lower).ok()? {
        "nav" | "navbar" | "navigation" | "menu" | "megamenu" | "breadcrumb" | "breadcrumbs" | "pagination"
        | "pager" | "toc" | "navbox" => ClassClue::Landmark(Role::Navigation),
        "masthead" | "topbar" => ClassClue::Landmark(Role::Banner),
        "footer" | "copyright" => ClassClue::Landmark(Role::ContentInfo),
        "sidebar" | "aside" | "related" | "recommended" | "recommendations" | "upsell" | "share" | "sharing"
        | "social" | "newsletter" | "subscribe" | "cookie" | "cookies" | "consent" | "ad" | "ads" | "advert"
        | "advertisement" | "promo" | "filters" | "facets" => ClassClue::Landmark(Role::Complementary),
        "popup" | "modal" | "drawer" => ClassClue::Landmark(Role::Region),
        "comments" | "respond" | "reviews" => ClassClue::Discussion,
        "author" | "byline" | "bio" | "tags" | "cta" | "signature" | "feedback" | "tooltip" | "disclaimer" => {
            ClassClue::Trimming
        }
        _ => return None,
    })
}

fn hint_of_class(class: &str) -> Option<ClassClue> {
    // Utility classes such as `top-[var(--nav-height)]` only mention other things, and hashes spell words by chance.
    let is_hash =
        class.bytes().filter(u8::is_ascii_digit).count() > 2 && identifier_words(class).any(|word| word == "ad");
    if is_hash || class.bytes().any(|byte| matches!(byte, b'[' | b':')) {
        return None;
    }
    let mut previous = "";
    for word in identifier_words(class).take_while(|word| !is_among(MODIFIERS, word)) {
        if is_among(&["content", "body"], word) && is_among(&["article", "entry", "post", "story", "blog"], previous) {
            return Some(ClassClue::Content);
        } else if let Some(hint) = hint_of(word) {
            return Some(hint);
        }
        previous = word;
    }
    None
}

/// What an element's class or id suggests.
pub fn by_attributes(page: &Page, node: Index) -> Option<ClassClue> {
    if page.dom.is(node, Key::Itemprop, "articleBody") {
        return Some(ClassClue::Content);
    }
    let values = [Key::Class, Key::Id].into_iter().filter_map(|key| page.dom.fact(node, key));
    // An anchor made from a heading's words says nothing about the block.
    values.flat_map(str::split_ascii_whitespace).filter(|class| class.matches('-').count() < 5).find_map(hint_of_class)
}

/// What a heading suggests about the section that it opens.
pub fn by_heading(page: &Page, heading: Index) -> Option<ClassClue> {
    const MAX_BYTES: u32 = 40;
    let text = (page.totals[heading].text <= MAX_BYTES).then(|| page.visible_text(heading, 60).to_ascii_lowercase())?;
    let text = text.trim_start_matches(|c: char| !c.is_alphabetic());
    let starts_with = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    let aside = starts_with(ASIDE_HEADINGS).then_some(ClassClue::Landmark(Role::Complementary));
    // "Comments (12)" opens a discussion, and "Comments in Python" a lesson.
    let is_discussion = DISCUSSION_HEADINGS.contains(&text.trim_end_matches(|c: char| !c.is_alphabetic()));
    aside.or(is_discussion.then_some(ClassClue::Discussion))
}
