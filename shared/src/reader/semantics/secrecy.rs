//! Decides which fields hold a password, a card number, a card's code or a one-time code.

use rustc_hash::FxHashSet;

use super::names::{Source, accessible_name, control_name};
use super::page::Page;
use super::records::Records;
use super::roles::Role;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::{Index, ROOT};
use crate::reader::tree::facts::Address;
use crate::secrets::{self, Held, is_card_number};
use crate::text::words::identifier_words;

/// A box for one part of a code or a card number takes this many characters, or is this narrow.
const MAX_BOX_LENGTH: f32 = 6.0;
const MAX_BOX_WIDTH: f32 = 90.0;
/// This many boxes of one character each are a code, whatever they are called.
const CODE_LENGTHS: std::ops::RangeInclusive<usize> = 4..=8;
/// A card's code is among this many fields after its number.
const FIELDS_AFTER_CARD: usize = 4;

struct Field<'a> {
    node: Index,
    value: &'a str,
    name: String,
    source: Source,
    is_secret: bool,
    is_card: bool,
}

/// The secret fields, and what they hold. `earlier` are those of earlier looks, which stay secret for good.
pub fn judge(page: &Page, records: &Records, earlier: &FxHashSet<Address>) -> (FxHashSet<Index>, Vec<Held>) {
    let dom = &page.dom;
    let field = |node: Index| {
        let (name, source) = control_name(page, records, node);
        let value = dom.fact(node, Key::Value).unwrap_or_default();
        let identifiers = [Key::Name, Key::Id].into_iter().filter_map(|key| dom.fact(node, key));
        let identifiers = identifiers.map(|identifier| identifier_words(identifier).collect::<Vec<_>>().join(" "));
        let hints = [Key::Placeholder, Key::Title].into_iter().filter_map(|key| dom.fact(node, key)).map(str::to_owned);
        let names: Vec<String> = identifiers.chain(hints).chain([name.clone()]).collect();
        // Pickers call themselves a new password to keep the browser's own suggestions away.
        let is_a_ruse = |purpose: &&str| *purpose == "new-password" && dom.is(node, Key::Role, "combobox");
        let purpose = dom.fact(node, Key::Autocomplete).filter(|purpose| !is_a_ruse(purpose));
        let purpose = purpose.unwrap_or_default().to_ascii_lowercase();
        // Prose is not a secret because its label speaks of one.
        let is_one_line = dom.tag(node) == Tag::Input || !value.contains(char::is_whitespace);
        let is_card = is_card_number(value)
            || purpose.contains("cc-number")
            || names.iter().any(|name| secrets::names_a_card(name));
        let is_secret = earlier.contains(&dom.address(node))
            || dom.is(node, Key::Type, "password")
            || dom.has(node, Key::Masked)
            || ["password", "cc-csc", "one-time-code"].iter().any(|word| purpose.contains(word))
            || is_one_line && (is_card || names.iter().any(|name| secrets::names_a_secret(name)))
            || (is_digits(value, 6..=8) && secrets::says_only_code(&name));
        Field { node, value, name, source, is_secret, is_card }
    };
    let mut fields: Vec<Field> = dom.all().filter(|&node| takes_text(page, node)).map(field).collect();
    let mut held = Vec::new();
    for boxes in fields.chunk_by_mut(|a, b| are_boxes_in_a_row(page, a, b)).filter(|boxes| boxes.len() > 1) {
        let whole: String = boxes.iter().map(|part| part.value).collect();
        let is_code =
            CODE_LENGTHS.contains(&boxes.len()) && boxes.iter().all(|part| dom.is(part.node, Key::Maxlength, "1"));
        let is_card = is_card_number(&whole) || boxes[0].is_card;
        if is_code || is_card || boxes.iter().any(|part| part.is_secret) || is_introduced_as_secret(page, boxes[0].node)
        {
            boxes.iter_mut().for_each(|part| (part.is_secret, part.is_card) = (true, is_card));
            held.push(Held { value: whole, parameter: None, field: Some(dom.address(boxes[0].node).1.0) });
        }
    }
    for at in 0..fields.len() {
        let follows_card = fields[at.saturating_sub(FIELDS_AFTER_CARD)..at].iter().any(|before| before.is_card);
        let field = &mut fields[at];
        let is_card_code = is_digits(field.value, 3..=3)
            || (is_digits(field.value, 4..=4)
                && dom.is(field.node, Key::Maxlength, "4")
                && !field.value.starts_with("20"));
        field.is_secret |=
            (follows_card && is_card_code) || (field.source != Source::Stated && is_in_secret_group(page, field.node));
    }
    fields.retain(|field| field.is_secret);
    held.extend(fields.iter().map(|field| Held {
        value: field.value.to_owned(),
        parameter: dom.filled(field.node, Key::Name).map(str::to_owned),
        field: Some(dom.address(field.node).1.0),
    }));
    held.retain(|held| !held.value.is_empty());
    (fields.iter().map(|field| field.node).collect(), held)
}

fn takes_text(page: &Page, node: Index) -> bool {
    let kind = || page.dom.fact(node, Key::Type).unwrap_or_default().to_ascii_lowercase();
    matches!(page.dom.tag(node), Tag::Input | Tag::Textarea)
        && matches!(page.roles[node], Role::Textbox | Role::Spinbutton | Role::Combobox | Role::Searchbox)
        && !["date", "time", "datetime-local", "month", "week", "color"].contains(&kind().as_str())
}

fn is_digits(value: &str, lengths: std::ops::RangeInclusive<usize>) -> bool {
    lengths.contains(&value.len()) && value.bytes().all(|byte| byte.is_ascii_digit())
}

/// Short fields side by side, where the second has no name that makes it something else.
fn are_boxes_in_a_row(page: &Page, first: &Field, second: &Field) -> bool {
    let dom = &page.dom;
    let is_box = |node| {
        dom.numbers(node, Key::Maxlength).map_or(dom.rect(node).width <= MAX_BOX_WIDTH, |[most]| most <= MAX_BOX_LENGTH)
    };
    let words_between = (first.node..second.node)
        .any(|node| dom.text(node).contains(char::is_alphabetic) && page.visibility[node].seen);
    let letters = |name: &str| name.replace(|c: char| !c.is_alphabetic(), "");
    let is_alike = second.source != Source::Stated
        || letters(&second.name).is_empty()
        || letters(&second.name) == letters(&first.name)
        || second.name.contains(char::is_numeric)
        || dom.is(second.node, Key::Maxlength, "1");
    is_box(first.node)
        && is_box(second.node)
        && dom.rect(first.node).is_level_with(dom.rect(second.node))
        && !words_between
        && is_alike
}

fn is_introduced_as_secret(page: &Page, first_box: Index) -> bool {
    const REACH: usize = 30;
    let before = (ROOT..first_box).rev().take(REACH).take_while(|&node| !page.roles[node].is_field());
    let mut texts = before.filter(|&node| page.is_shown_text(node)).take(3);
    is_in_secret_group(page, first_box) || texts.any(|text| secrets::names_a_secret(page.dom.text(text)))
}

fn is_in_secret_group(page: &Page, field: Index) -> bool {
    let group = page.dom.ancestors(field).take(6).find(|&up| page.roles[up] == Role::Group);
    group.is_some_and(|group| secrets::names_a_secret(&accessible_name(page, group)))
}
