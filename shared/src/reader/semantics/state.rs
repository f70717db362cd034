//! A control's value and state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::editors;
use super::page::Page;
use super::roles::Role;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::Index;
use crate::text::words::{collapsed, shortened};

/// Stands for the value of a secret field that is filled.
pub const MASK: &str = "••••";
/// How far up a disabled fieldset or group is looked for.
const DISABLING_DEPTH: usize = 32;
const MAX_MESSAGE_BYTES: usize = 300;

pub(crate) fn is_false(flag: &bool) -> bool {
    !flag
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct State {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    #[serde(skip_serializing_if = "is_false")]
    pub mixed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expanded: Option<bool>,
    #[serde(skip_serializing_if = "is_false")]
    pub pressed: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub selected: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub current: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub disabled: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub readonly: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub required: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub secret: bool,
    /// An editor draws only some of its lines, so `value` is not all of its text.
    #[serde(skip_serializing_if = "is_false")]
    pub partial: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub invalid: bool,
    /// Why the value is invalid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

pub(crate) fn of(page: &Page, control: Index) -> State {
    let (dom, role, node) = (&page.dom, page.roles[control], page.state_holder(control));
    let is_true = |key| dom.is(node, key, "true");
    let is_set = |key| dom.filled(node, key).is_some_and(|value| value != "false");
    let invalid = dom.has(node, Key::Invalid) || is_set(Key::AriaInvalid);
    let expanded = match dom.tag(node) {
        Tag::Summary => Some(dom.has(dom.parent(node), Key::Open)),
        _ if role == Role::Clickable && !dom.has(node, Key::AriaExpanded) => {
            dom.hinted(node, &["collapsed", "expandable"]).then_some(false)
        }
        _ => dom.filled(node, Key::AriaExpanded).map(|value| value == "true"),
    };
    State {
        value: value(page, control),
        checked: role
            .is_checkable()
            .then(|| is_checked(page, control))
            .or_else(|| is_ticked(page, control).then_some(true)),
        mixed: dom.has(node, Key::Mixed) || dom.is(node, Key::AriaChecked, "mixed"),
        expanded,
        pressed: is_true(Key::AriaPressed),
        selected: is_true(Key::AriaSelected) || (role == Role::Option && dom.has(node, Key::Checked)),
        current: is_set(Key::AriaCurrent),
        disabled: is_disabled(page, node),
        readonly: dom.has(node, Key::Readonly) || is_true(Key::AriaReadonly),
        required: dom.has(node, Key::Required) || is_true(Key::AriaRequired),
        secret: page.is_secret(node),
        partial: page.is_editor(node) && editors::is_partial(page, node),
        invalid,
        message: invalid.then(|| error_message(page, node)).flatten(),
    }
}

fn error_message(page: &Page, node: Index) -> Option<String> {
    // The browser's own message can quote the value.
    let own = || page.dom.filled(node, Key::Invalid).filter(|_| !page.is_secret(node)).map(collapsed);
    let shown = |key| Some(referenced_text(page, node, key)).filter(|text| !text.is_empty());
    shown(Key::ErrorMessage).or_else(own).or_else(|| shown(Key::DescribedBy))
}

fn is_disabled(page: &Page, node: Index) -> bool {
    let dom = &page.dom;
    let is_native = matches!(dom.tag(node), Tag::Button | Tag::Input | Tag::Select | Tag::Textarea | Tag::Option);
    let disables = |up: Index| {
        let in_legend =
            || dom.child_elements(up).take(1).any(|first| dom.tag(first) == Tag::Legend && dom.contains(first, node));
        dom.is(up, Key::AriaDisabled, "true")
            || (is_native && dom.tag(up) == Tag::Fieldset && dom.has(up, Key::Disabled) && !in_legend())
    };
    (dom.has(node, Key::Disabled) && (is_native || dom.tag(node) == Tag::Other))
        || dom.lineage(node).take(DISABLING_DEPTH).any(disables)
}

pub(crate) fn is_checked(page: &Page, control: Index) -> bool {
    let node = page.state_holder(control);
    page.dom.has(node, Key::Checked) || page.dom.is(node, Key::AriaChecked, "true")
}

/// An item of a menu that shows that it is chosen only by a tick.
fn is_ticked(page: &Page, item: Index) -> bool {
    let dom = &page.dom;
    let is_in_a_list =
        || dom.ancestors(item).take(4).any(|up| matches!(page.roles[up], Role::Combobox | Role::Listbox | Role::Menu));
    let is_item = matches!(page.roles[item], Role::MenuItem | Role::Option | Role::Clickable)
        || (page.roles[item] == Role::Link && (!page.leads_to_a_page(item) || is_in_a_list()));
    let is_tick = |part: Index| {
        let is_icon = dom.tag(part) == Tag::Svg || (dom.is_element(part) && dom.end(part) == part + 1);
        let is_drawn = is_icon
            && dom.hinted(part, &["check", "checkmark", "tick"])
            && !dom.hinted(part, &["box", "circle", "square"]);
        (page.visibility[part].seen && (is_drawn || ["✓", "✔"].contains(&dom.text(part).trim())))
            || [Key::Before, Key::After]
                .into_iter()
                .any(|side| page.generated(part, side).is_some_and(|text| text.contains(['✓', '✔'])))
    };
    is_item
        && page.totals[item].text > 0
        && !dom.is(item, Key::AriaSelected, "true")
        && dom.subtree(item).take(16).any(is_tick)
}

/// A field's value as it may be told.
pub(crate) fn value(page: &Page, node: Index) -> Option<String> {
    held(page, node).map(|value| if page.is_secret(node) { MASK.to_owned() } else { value })
}

/// A field's value, also a secret one.
pub(crate) fn held(page: &Page, node: Index) -> Option<String> {
    let (dom, role) = (&page.dom, page.roles[node]);
    if !role.is_field() && !matches!(role, Role::Progressbar | Role::Meter) {
        return None;
    }
    let chosen = |key: fn(&Page, Index) -> bool| {
        let labels = options(page, node).filter(|&option| key(page, option)).map(|option| option_label(page, option));
        labels.collect::<Vec<_>>().join(", ")
    };
    let stated = [Key::AriaValueText, Key::AriaValueNow, Key::Value].into_iter().find_map(|key| dom.fact(node, key));
    let value = match (dom.tag(node), stated) {
        (Tag::Select, _) => chosen(|page, option| page.dom.has(option, Key::Checked)),
        (_, Some(stated)) => stated.to_owned(),
        _ if role == Role::Listbox => chosen(|page, option| page.dom.is(option, Key::AriaSelected, "true")),
        _ if page.is_editor(node) => editors::text_of(page, node),
        _ if page.totals[node].controls <= 1 => page.visible_text(node, usize::MAX),
        _ => return None,
    };
    Some(value).filter(|value| !value.is_empty())
}

pub(crate) fn options(page: &Page, list: Index) -> impl Iterator<Item = Index> {
    page.dom.subtree(list).filter(|&node| page.roles[node] == Role::Option)
}

pub(crate) fn option_label(page: &Page, option: Index) -> String {
    let dom = &page.dom;
    let text = || dom.subtree(option).map(|node| dom.text(node)).collect::<String>();
    dom.filled(option, Key::Label).map_or_else(|| collapsed(&text()), collapsed)
}

/// The text of the elements that `key` refers to, as far as it can be seen.
fn referenced_text(page: &Page, node: Index, key: Key) -> String {
    let texts: Vec<_> =
        page.dom.references(node, key).map(|other| page.visible_text(other, MAX_MESSAGE_BYTES)).collect();
    shortened(collapsed(&texts.join(" ")), MAX_MESSAGE_BYTES)
}
