//! What a rendering says about one control or region: its label and its details.

use std::borrow::Cow;
use std::fmt::Write;

use super::outline::{quoted, url_detail};
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::regions::layout::is_pane;
use crate::reader::regions::structure::Structure;
use crate::reader::semantics::counters;
use crate::reader::semantics::names::accessible_name;
use crate::reader::semantics::page::Page;
use crate::reader::semantics::roles::{Role, has_aria_name};
use crate::reader::semantics::state::State;
use crate::reader::semantics::state::{self, option_label};
use crate::reader::semantics::{editors, wires};
use crate::reader::tree::dom::{Embedded, Index};
use crate::text::words::{collapsed, runs_of_letters, shortened};

/// A longer list of options is cut to its first few and a count.
const MAX_OPTIONS: usize = 12;
const SAMPLE_OPTIONS: usize = 4;
const MAX_FORMAT_BYTES: usize = 400;

/// A control's name, together with whatever else it visibly says.
pub fn label(structure: &Structure, node: Index) -> Cow<'_, str> {
    let (page, name) = (&structure.page, structure.name(node));
    if page.roles[node].is_field() || page.totals[node].text == 0 {
        return name;
    }
    let shown = page.marked_text(node);
    if shown == name {
        return name;
    }
    let letters = |text: &str| runs_of_letters(text).collect::<String>().to_lowercase();
    let (name_letters, shown_letters) = (letters(&name), letters(&shown));

    let name_has_all = name_letters.contains(&shown_letters) || shown.split(' ').all(|word| name.contains(word));
    let is_struck = shown.contains("~~") && !has_aria_name(&page.dom, node);
    // A logo's alternative text often repeats the words beside it.
    if is_struck
        || name_letters == shown_letters.repeat(2)
        || (!name_letters.is_empty() && shown_letters.contains(&name_letters))
    {
        shown.into()
    } else if name_has_all {
        name
    } else if has_aria_name(&page.dom, node) {
        format!("{name}: {shown}").into()
    } else {
        shown.into()
    }
}

pub fn control_details(structure: &Structure, node: Index) -> String {
    let (page, dom) = (&structure.page, &structure.page.dom);
    let (role, state) = (page.roles[node], state::of(page, node));
    let mut details = String::from(if role == Role::Link { "" } else { role.name() });
    let format = dom.fact(node, Key::Type).filter(|kind| {
        role == Role::Textbox && matches!(*kind, "date" | "time" | "datetime-local" | "month" | "week" | "color")
    });
    for word in format.into_iter().chain(STATES.iter().filter(|(_, holds)| holds(&state)).map(|(word, _)| *word)) {
        details.extend([" ", word]);
    }
    if let Some(message) = &state.message {
        let _ = write!(details, ":{}", quoted(message));
    }
    let hint = dom.filled(node, Key::Placeholder).filter(|&hint| structure.name(node) != hint);
    if let Some(value) = state
        .value
        .as_ref()
        .filter(|value| dom.has(node, Key::Value) || role != Role::Combobox || **value != structure.name(node))
    {
        let _ = write!(details, " ={}", quoted(value));
    } else if let Some(hint) = hint {
        let _ = write!(details, " hint={}", quoted(hint));
    }
    let bound = |aria, native, usual| {
        let usual = dom.is(node, Key::Type, "range").then_some([usual]);
        dom.numbers(node, aria)
            .or(dom.numbers(node, native))
            .or(usual)
            .map(|[number]| number)
            .filter(|number| number.abs() < 1e9)
    };
    if let (Role::Slider | Role::Spinbutton, Some(min), Some(max)) =
        (role, bound(Key::AriaValueMin, Key::Min, 0.0), bound(Key::AriaValueMax, Key::Max, 100.0))
    {
        let _ = write!(details, " {}..{}", short_number(min), short_number(max));
    }
    if page.is_editor(node) && !state.secret {
        let selection = (
            "selection",
            dom.fact(node, Key::Selection)
                .map(collapsed)
                .filter(|words| state.value.as_deref().is_some_and(|all| collapsed(all).contains(words)))
                .into_iter()
                .collect(),
        );
        for (format, runs) in
            editors::formats(page, node).into_iter().chain([selection]).filter(|(_, runs)| !runs.is_empty())
        {
            let _ = write!(details, " {format}={}", quoted(&shortened(runs.join("|"), MAX_FORMAT_BYTES)));
        }
    }
    let wired = page.wires.iter().filter(|(from, _)| *from == node).filter_map(|&(_, to)| wires::owner(page, to));
    for owner in wired {
        let _ = write!(details, " wired={}", quoted(&page.visible_text(owner, 60)));
    }
    if dom.tag(node) == Tag::Select {
        push_options(&mut details, structure, node);
    }
    if details.starts_with(' ') {
        details.remove(0);
    }
    details
}

fn short_number(number: f32) -> String {
    let hundredths = (number * 100.0).round() as i64;
    let sign = if hundredths < 0 { "-" } else { "" };
    let text = format!("{sign}{}.{:02}", (hundredths / 100).abs(), (hundredths % 100).abs());
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

fn push_options(details: &mut String, structure: &Structure, select: Index) {
    let page = &structure.page;
    let count = state::options(page, select).count();
    let shown = if count > MAX_OPTIONS { SAMPLE_OPTIONS } else { count };
    let is_disabled = |option| {
        [option, page.dom.parent(option)].into_iter().any(|node| node != select && page.dom.has(node, Key::Disabled))
    };
    let label = |option| option_label(page, option) + if is_disabled(option) { " (disabled)" } else { "" };
    let labels: Vec<_> = state::options(page, select).take(shown).map(label).collect();
    let _ = write!(details, " options={}", quoted(&labels.join("|")));
    if shown < count {
        let _ = write!(details, " +{} more", count - shown);
    }
}

pub fn region_details(structure: &Structure, node: Index, role: Role) -> String {
    let (page, dom) = (&structure.page, &structure.page.dom);
    let mut details = role.name().to_owned();
    if structure.layout.modal == Some(node) {
        details.push_str(" modal");
    }
    if role != Role::Pane && is_pane(page, node) {
        details.push_str(" scrolls");
    }
    let origin_of = |url: &str| url::Url::parse(url).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
    match dom.embedded.get(&node) {
        Some(Embedded::Read(frame)) => {
            let foreign = origin_of(&dom.frames[*frame].url)
                .filter(|origin| Some(origin) != origin_of(&dom.frames[0].url).as_ref());
            details.extend(foreign.map(|origin| format!(" {}", url_detail(&origin.ascii_serialization()))));
        }
        Some(Embedded::Withheld(origin)) => details.extend([" ", &url_detail(origin), " withheld"]),
        Some(Embedded::Unavailable) => details.push_str(" unavailable"),
        None => {}
    }
    details
}

type Holds = fn(&State) -> bool;

pub const STATES: [(&str, Holds); 13] = [
    ("secret", |state| state.secret),
    ("partial", |state| state.partial),
    ("checked", |state| state.checked == Some(true)),
    ("mixed", |state| state.mixed),
    ("pressed", |state| state.pressed),
    ("selected", |state| state.selected),
    ("current", |state| state.current),
    ("expanded", |state| state.expanded == Some(true)),
    ("collapsed", |state| state.expanded == Some(false)),
    ("disabled", |state| state.disabled),
    ("readonly", |state| state.readonly),
    ("required", |state| state.required),
    ("invalid", |state| state.invalid),
];

/// What stands before an item of an ordered list, by the list's CSS style.
pub fn item_marker(style: Option<&str>, number: i64) -> String {
    counters::numeral(style.unwrap_or_default(), number).unwrap_or_else(|| number.to_string()) + ". "
}

/// What a picture or a gauge shows, if it says.
pub fn graphic(page: &Page, node: Index) -> Option<String> {
    let role = page.roles[node];
    let is_graphic = matches!(role, Role::Image | Role::Progressbar | Role::Meter);
    if !is_graphic || !page.visibility[node].seen || page.dom.is(node, Key::AriaHidden, "true") {
        return None;
    }
    let name = accessible_name(page, node);
    if role == Role::Image {
        return Some(name).filter(|name| !name.is_empty());
    }
    let max = page.dom.filled(node, Key::Max).map_or_default(|max| format!("/{max}"));
    let value = state::value(page, node).map_or_default(|value| value + &max);
    Some(collapsed(&format!("{} {name} {value}", role.name())))
}

/// Whether a node groups others in a way that the data of a read should tell.
pub fn is_structure(page: &Page, node: Index) -> bool {
    use Role::*;
    let is_stated = || page.dom.has(node, Key::Role) || has_aria_name(&page.dom, node);
    let visible = page.visibility[node];
    // A rule is thinner than anything else that can be seen.
    (visible.seen || (page.roles[node] == Separator && visible.rendered && visible.placed))
        && match page.roles[node] {
            Generic | None => false,
            Heading => has_aria_name(&page.dom, node),
            Paragraph | ListItem | Row | RowGroup | Cell | ColumnHeader | RowHeader | Image => is_stated(),
            Code | Deletion | Insertion | Emphasis | Strong | Mark | Subscript | Superscript | Time => is_stated(),
            _ => true,
        }
}

/// The words that introduce a structure whose meaning a person gets from its looks.
pub fn caption(page: &Page, node: Index) -> Option<String> {
    let offers_choice = || page.controls(node).next().is_some_and(|first| page.roles[first].is_checkable());
    match page.roles[node] {
        Role::Alert if page.totals[node].text > 0 => Some("(alert) ".to_owned()),
        Role::RadioGroup | Role::Group if page.dom.has(node, Key::AriaLabel) && offers_choice() => {
            Some(shortened(accessible_name(page, node), 80) + ": ")
        }
        _ => None,
    }
}
