//! Accessible names by the W3C rules, and a best guess for controls that those leave nameless.

use super::page::Page;
use super::records::Records;
use super::roles::{Role, has_aria_name, is_port};
use super::state;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::{Display, Index};
use crate::text::words::is_among;
use crate::text::words::{collapsed, generated_text, has_words, identifier_words, push_collapsed, shortened, trimmed};
use crate::urls;

const MAX_NAME_BYTES: usize = 300;
/// Bounds on the work for one name, so that nested and mutual references stay cheap.
const MAX_DEPTH: u32 = 40;
const MAX_VISITS: u32 = 400;

pub fn accessible_name(page: &Page, node: Index) -> String {
    let mut namer = Namer { page, subject: node, name: String::new(), visits: 0, referenced: Vec::new() };
    namer.element(node, Walk { depth: 0, in_reference: false, include_hidden: false });
    shortened(trimmed(namer.name), MAX_NAME_BYTES)
}

/// Where a control's name comes from. All but the first are guesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Stated,
    Beside,
    Tooltip,
    Icon,
    Markup,
}

pub fn control_name(page: &Page, records: &Records, node: Index) -> (String, Source) {
    // A page cannot have meant hidden text as the name of something that it did not mark as a control.
    let goes_by_looks = page.roles[node].is_inferred() && page.totals[node].text > 0 && !has_aria_name(&page.dom, node);
    let name = if let Some(editor) = page.drawn_editors.get(&node) {
        accessible_name(page, editor.keyboard)
    } else if let Some(&label) = page.lent_labels.get(&node) {
        shortened(page.visible_text(label, MAX_NAME_BYTES), MAX_NAME_BYTES)
    } else if goes_by_looks {
        shortened(page.visible_text(node, MAX_NAME_BYTES), MAX_NAME_BYTES)
    } else {
        accessible_name(page, node)
    };
    if !name.is_empty() {
        return (name, Source::Stated);
    }
    let (name, source) = guess(page, records, node).unwrap_or((name, Source::Markup));
    (shortened(name, 80), source)
}

#[derive(Clone, Copy)]
struct Walk {
    depth: u32,
    in_reference: bool,
    /// A hidden element that is referred to lends all its text.
    include_hidden: bool,
}

struct Namer<'a> {
    page: &'a Page,
    subject: Index,
    name: String,
    visits: u32,
    referenced: Vec<Index>,
}

impl Namer<'_> {
    /// Appends text, and tells whether it held anything.
    fn push(&mut self, text: &str) -> bool {
        push_collapsed(&mut self.name, &text[..text.floor_char_boundary(MAX_NAME_BYTES * 8)]);
        !text.trim().is_empty()
    }

    fn push_apart(&mut self, text: Option<&str>) -> bool {
        text.is_some_and(|text| {
            self.push(" ");
            self.push(text) | self.push(" ")
        })
    }

    fn is_hidden(&self, node: Index) -> bool {
        !self.page.visibility[node].rendered || self.page.dom.is(node, Key::AriaHidden, "true")
    }

    fn element(&mut self, node: Index, walk: Walk) -> bool {
        let (page, dom) = (self.page, &self.page.dom);
        self.visits += 1;
        if walk.depth > MAX_DEPTH || self.visits > MAX_VISITS || self.name.len() > MAX_NAME_BYTES {
            return false;
        }
        let (role, is_subject) = (page.roles[node], walk.depth == 0);
        let walk = Walk { depth: walk.depth + 1, ..walk };
        if !walk.in_reference
            && self.lenders(dom.references(node, Key::LabelledBy), Walk { in_reference: true, ..walk })
        {
            return true;
        }
        if node != self.subject && role.is_field() {
            return self.push_apart(state::value(page, node).as_deref());
        }
        let may_use_content = !is_subject || role.takes_name_from_content();
        self.push_apart(dom.filled(node, Key::AriaLabel))
            || (role != Role::None && self.native_name(node, walk))
            || (may_use_content && !role.is_field() && self.content(node, walk))
            || (role != Role::None && self.push_apart(dom.filled(node, Key::Title)))
            || self.push_apart(dom.filled(node, Key::Placeholder).or(dom.filled(node, Key::AriaPlaceholder)))
    }

    /// Appends the names of other elements that lend theirs.
    fn lenders(&mut self, lenders: impl Iterator<Item = Index>, walk: Walk) -> bool {
        let mut found = false;
        for lender in lenders {
            self.push(" ");
            found |= self.element(lender, Walk { include_hidden: self.is_hidden(lender), ..walk });
            self.referenced.push(lender);
        }
        found
    }

    fn native_name(&mut self, node: Index, walk: Walk) -> bool {
        let (page, dom) = (self.page, &self.page.dom);
        let labels = page.labels.get(&node).filter(|_| node == self.subject && walk.depth == 1);
        if labels.is_some_and(|labels| self.lenders(labels.iter().copied(), walk)) {
            return true;
        }
        let child = |tag| dom.child_elements(node).find(move |&child| dom.tag(child) == tag).into_iter();
        let is_type = |name| dom.is(node, Key::Type, name);
        match dom.tag(node) {
            Tag::Img | Tag::Area => self.push_apart(dom.filled(node, Key::Alt)),
            Tag::Input if is_type("image") => self.push_apart(dom.filled(node, Key::Alt)),
            Tag::Input if page.roles[node] == Role::Button => {
                let default = [("submit", "Submit"), ("reset", "Reset")].into_iter().find(|pair| is_type(pair.0));
                self.push_apart(dom.filled(node, Key::Value).or(default.map(|pair| pair.1)))
            }
            Tag::Option | Tag::Optgroup => self.push_apart(dom.filled(node, Key::Label)),
            Tag::Fieldset => self.lenders(child(Tag::Legend), walk),
            Tag::Table => self.lenders(child(Tag::Caption), walk),
            Tag::Figure if node == self.subject => self.lenders(child(Tag::Figcaption), walk),
            Tag::Svg | Tag::A | Tag::Other => self.lenders(child(Tag::Title), walk),
            _ => false,
        }
    }

    fn content(&mut self, node: Index, walk: Walk) -> bool {
        let (page, dom) = (self.page, &self.page.dom);
        let mut found = self.generated(node, Key::Before);
        for child in dom.children(node) {
            let is_shown = walk.include_hidden || !self.is_hidden(child);
            if self.visits > MAX_VISITS || self.name.len() > MAX_NAME_BYTES {
                break;
            } else if dom.tag(child) == Tag::Text {
                found |= is_shown && self.push(dom.text(child));
            } else if child != self.subject && !self.referenced.contains(&child) {
                let display = dom.nodes[child].display;
                let gap = if page.separates_words(child) && (is_shown || display != Display::None) { " " } else { "" };
                self.push(gap);
                if is_shown {
                    found |= self.element(child, walk);
                } else if display != Display::None && !dom.is(child, Key::AriaHidden, "true") && walk.depth < MAX_DEPTH
                {
                    // Its children may turn `visibility` back on.
                    self.visits += 1;
                    found |= self.content(child, Walk { depth: walk.depth + 1, ..walk });
                }
                self.push(gap);
            }
        }
        self.generated(node, Key::After) | found
    }

    fn generated(&mut self, node: Index, side: Key) -> bool {
        let content = self.page.dom.fact(node, side).filter(|_| self.page.visibility[node].rendered);
        content.is_some_and(|content| match collapsed_edges(&generated_text(content, true)) {
            drawn if drawn == collapsed_edges(&generated_text(content, false)) => self.push(&drawn),
            // Like a picture's, an alternative text is a word of its own.
            alternative => self.push_apart(Some(alternative.trim()).filter(|words| !words.is_empty())),
        })
    }
}

/// Text without icon glyphs, with the spaces at its edges kept.
fn collapsed_edges(text: &str) -> String {
    let mut kept = String::from(if text.starts_with(' ') { " " } else { "" });
    push_collapsed(&mut kept, text);
    kept
}

fn guess(page: &Page, records: &Records, node: Index) -> Option<(String, Source)> {
    let (dom, role) = (&page.dom, page.roles[node]);
    let inside = || dom.subtree(node).take(12);
    let takes_label = role.is_field() || role.is_checkable();
    let own_text = || Some(page.visible_text(node, 80)).filter(|text| !text.is_empty() && !role.is_field());
    // A picker shows its purpose or its value. A label on its line tells which.
    let picker_words = || {
        let is_picker =
            role == Role::Combobox && !matches!(dom.tag(node), Tag::Input | Tag::Select) && !page.is_editor(node);
        let is_labelled = || {
            nearby_text(page, records, node).is_some_and(|(text, _)| {
                dom.rect(text).is_level_with(dom.rect(node)) || dom.tag(dom.parent(text)) == Tag::Label
            })
        };
        let first = dom.subtree(node).find(|&text| page.is_shown_text(text));
        first.filter(|_| is_picker && !is_labelled()).map(|text| collapsed(dom.text(text)))
    };
    let tooltip =
        || inside().find_map(|part| dom.filled(part, Key::Title).or(dom.filled(part, Key::Alt))).map(collapsed);
    let markup = || {
        (dom.fact(node, Key::Href).and_then(last_url_word))
            .or_else(|| [Key::Name, Key::Id].into_iter().find_map(|key| readable(dom.fact(node, key)?)))
            .or_else(|| inside().find_map(|part| dom.fact(part, Key::Src).and_then(last_url_word)))
            .or_else(|| purpose_in_class(page, node).filter(|_| !page.is_editor(node)))
    };
    let guesses: [(&dyn Fn() -> Option<String>, Source); 7] = [
        (&own_text, Source::Stated),
        (&picker_words, Source::Beside),
        (&|| is_port(dom, node).then(|| port_name(page, node)), Source::Icon),
        (
            &|| {
                takes_label
                    .then(|| {
                        nearby_text(page, records, node).map(|(_, words)| words).or_else(|| column_header(page, node))
                    })
                    .flatten()
            },
            Source::Beside,
        ),
        (&tooltip, Source::Tooltip),
        (&|| inside().find_map(|part| icon_name(page, part)).filter(|_| !page.is_editor(node)), Source::Icon),
        (&markup, Source::Markup),
    ];
    guesses.into_iter().find_map(|(guess, source)| Some((guess()?, source)))
}

/// The text beside a field: after a checkbox, before anything else. It is never that of another row or control.
fn nearby_text(page: &Page, records: &Records, field: Index) -> Option<(Index, String)> {
    const REACH: usize = 12;
    let (dom, is_checkable) = (&page.dom, page.roles[field].is_checkable());
    let first_text = |nodes: &mut dyn Iterator<Item = Index>| {
        let mut nodes = nodes.take(REACH).take_while(|&node| !page.is_control(node) || dom.contains(node, field));
        let text = nodes.find(|&node| page.totals[node].text > 0 && has_words(dom.text(node)))?;
        let is_taken = dom.ancestors(text).take(3).any(|up| page.is_control(up) || dom.has(up, Key::Control));
        let record = records.around(text);
        // A form may give a label and its field a row each.
        let is_label_row = || page.totals[record].controls == 0 && page.totals[record].text == page.totals[text].text;
        let is_in_reach = dom.contains(record, field) || (!is_checkable && is_label_row());
        let is_others = || {
            let neighbours =
                (text.saturating_sub(REACH)..dom.nodes.len().min(text + REACH)).filter(|&node| node != field);
            neighbours.filter(|&node| page.is_control(node)).any(|other| {
                let takes_label = page.roles[other].is_field() || page.roles[other].is_checkable();
                takes_label && dom.rect(other).is_level_with(dom.rect(text))
            })
        };
        let is_near = match dom.rect(text).is_level_with(dom.rect(field)) {
            // The words after a checkbox are its own.
            true => text > field || !(text.saturating_sub(3)..text).any(|before| page.roles[before].is_checkable()),
            false => !is_checkable && (dom.rect(text).y - dom.rect(field).y).abs() < 60.0 && !is_others(),
        };
        (!is_taken && is_in_reach && is_near && page.totals[text].text < 100).then(|| (text, collapsed(dom.text(text))))
    };
    let after = is_checkable.then(|| first_text(&mut (dom.end(field)..dom.nodes.len())));
    after.flatten().or_else(|| first_text(&mut (1..field).rev()))
}

/// A port is known by the side of its node that it is on.
fn port_name(page: &Page, port: Index) -> String {
    let (dom, own) = (&page.dom, page.dom.rect(port));
    let owner = super::wires::owner(page, port).map_or(own, |up| dom.rect(up));
    let across = (own.centre().0 - owner.x) / owner.width - 0.5;
    let down = (own.centre().1 - owner.y) / owner.height - 0.5;
    let sides = if across.abs() > down.abs() { [("left", "right", across)] } else { [("top", "bottom", down)] };
    sides.map(|(before, after, offset)| format!("{} port", if offset < 0.0 { before } else { after })).concat()
}

/// The words of a class that say what a control does. The rest of a class only says how it is styled.
fn purpose_in_class(page: &Page, node: Index) -> Option<String> {
    #[rustfmt::skip]
    const PURPOSES: &[&str] = &[
        "add", "arrow", "back", "bookmark", "calendar", "cancel", "cart", "check", "clear", "close", "collapse", "copy",
        "decrease", "delete", "dismiss", "down", "download", "drag", "edit", "expand", "favorite", "filter", "forward",
        "handle", "help", "home", "increase", "info", "left", "like", "login", "logo", "logout", "menu", "minus", "more",
        "mute", "next", "pause", "play", "plus", "prev", "previous", "print", "refresh", "remove", "reply", "reset",
        "resize", "retweet", "right", "save", "search", "send", "settings", "share", "sort", "star", "submit", "toggle",
        "trash", "undo", "up", "upload", "zoom",
    ];
    let purpose = |class| {
        let words: Vec<_> =
            identifier_words(class).map(str::to_ascii_lowercase).filter(|word| PURPOSES.contains(&&**word)).collect();
        Some(words.join(" ")).filter(|words| !["", "left", "right"].contains(&&**words))
    };
    page.dom.fact(node, Key::Class)?.split_ascii_whitespace().find_map(purpose)
}

/// The words that head the column of a field's cell.
fn column_header(page: &Page, field: Index) -> Option<String> {
    let dom = &page.dom;
    let cell = dom.ancestors(field).take(4).find(|&up| page.roles[up].is_cell())?;
    let table =
        dom.ancestors(cell).take(4).find(|&up| matches!(page.roles[up], Role::Table | Role::Grid | Role::TreeGrid))?;
    let head = dom.parent(dom.subtree(table).take(20).find(|&node| page.roles[node] == Role::ColumnHeader)?);
    let column = page.row_spans.slots(dom, dom.parent(cell)).into_iter().find(|slot| slot.cell == cell)?.column;
    let header = page
        .row_spans
        .slots(dom, head)
        .into_iter()
        .find(|slot| (slot.column..slot.column + slot.width).contains(&column))?;
    Some(page.visible_text(header.cell, 80)).filter(|words| has_words(words))
}

/// What an icon's class or sprite calls it: `icon-trash` gives `trash`.
fn icon_name(page: &Page, node: Index) -> Option<String> {
    const FAMILIES: &[&str] = &["icon", "icons", "ico", "fa", "bi", "mdi", "glyphicon", "lucide", "octicon", "feather"];
    const STYLES: &[&str] =
        &["solid", "regular", "light", "brands", "fw", "lg", "sm", "xs", "svg", "ui", "btn", "button"];
    let meaning = |token: &str| {
        let words = identifier_words(token)
            .filter(|word| (word.len() > 2 || *word == "up") && !is_among(FAMILIES, word) && !is_among(STYLES, word));
        Some(words.collect::<Vec<_>>().join(" ")).filter(|name| !name.is_empty())
    };
    if page.dom.tag(node) == Tag::Use {
        return meaning(page.dom.fact(node, Key::Href)?.rsplit('#').next()?);
    }
    let classes = page.dom.fact(node, Key::Class)?.split_ascii_whitespace();
    classes.filter(|class| identifier_words(class).any(|word| is_among(FAMILIES, word))).find_map(meaning)
}

fn last_url_word(url: &str) -> Option<String> {
    let path = (!url.starts_with("javascript:") && url != "data:").then(|| urls::up_to_query(url))?;
    let segment = path.rsplit('/').find(|segment| !segment.is_empty())?;
    readable(segment.rsplit_once('.').map_or(segment, |(stem, _)| stem))
}

/// An identifier as words, unless it looks machine-made.
fn readable(identifier: &str) -> Option<String> {
    let words: Vec<_> = identifier_words(identifier).take(5).collect();
    let letters: usize = words.iter().map(|word| word.len()).sum();
    let is_wordy =
        identifier.len() == 1 || (letters >= words.len() * 3 && words.last().is_some_and(|word| word.len() > 1));
    (letters > 0 && is_wordy).then(|| words.join(" "))
}
