//! Chooses the lines of a page that matter most to the task, without the controls that the actions list.

use std::cmp::Reverse;

use super::prices::Sighting;
use super::{MapOptions, Survey, TaskHint, Zone};
use crate::probe::vocabulary::Tag;
use crate::reader::semantics::roles::Role;
use crate::reader::text::outline::{Line, MarkKind, Outline};
use crate::reader::tree::dom::Index;
use crate::text::tokens::{clip_to_tokens, estimate_tokens};
use crate::text::words::has_words;

/// A line is cut to fit only if this many tokens of it would show.
const LEAST_CUT_TOKENS: usize = 30;
/// How many lines around a field or a price belong with it.
const NEARBY: usize = 2;

/// The chosen lines in the page's order, and about how many tokens were left out.
pub fn choose(survey: &Survey, options: &MapOptions, prices: &[Sighting]) -> (String, usize) {
    let scene = survey.snapshot.scene();
    let lines = &scene.lines;
    let suits = |line: &Line, next: Option<&Line>| {
        suits_task(survey, line, next.map_or(Index::MAX, |next| next.node), options.hint, prices)
    };
    let suited: Vec<bool> = lines.iter().enumerate().map(|(at, line)| suits(line, lines.get(at + 1))).collect();
    let reach = if matches!(options.hint, Some(TaskHint::Cart | TaskHint::Form)) { NEARBY } else { 0 };
    let is_scrolled = survey.snapshot.viewport().scroll_y > 0.0;
    let first_in_view =
        lines.iter().position(|line| line.in_view && survey.zones[line.node] == Zone::Main).filter(|_| is_scrolled);
    let score = |at: usize| {
        let (line, zone) = (&lines[at], survey.zones[lines[at].node]);
        let is_suited = suited[at.saturating_sub(reach)..lines.len().min(at + reach + 1)].contains(&true);
        let place = match zone {
            Zone::Modal => 100,
            Zone::Main => 20,
            Zone::Surroundings if line.in_view && (is_scrolled || options.hint == Some(TaskHint::General)) => 20,
            Zone::Surroundings => 10,
            Zone::Chrome => 0,
        };
        place + 15 * i32::from(is_suited) - 8 * i32::from(first_in_view.is_some_and(|first| at < first))
    };
    let mut order: Vec<usize> = (0..lines.len()).collect();
    order.sort_by_cached_key(|&at| Reverse(score(at)));

    let (mut room, mut kept, mut omitted) = (options.content_tokens, Vec::new(), 0);
    for at in order {
        if room == 0 {
            omitted += lines[at].tokens as usize;
            continue;
        }
        let Some(text) = words_of(scene, &lines[at], survey.zones[lines[at].node] == Zone::Chrome) else { continue };
        let tokens = estimate_tokens(&text) + 1;
        if tokens <= room {
            kept.push((at, text));
        } else {
            kept.extend((room >= LEAST_CUT_TOKENS).then(|| (at, clip_to_tokens(&text, room - 1).into_owned())));
            omitted += tokens - if room >= LEAST_CUT_TOKENS { room } else { 0 };
        }
        room = room.saturating_sub(tokens);
    }
    kept.sort_unstable();
    (kept.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join("\n"), omitted)
}

/// `end` is the first node of the next line.
fn suits_task(survey: &Survey, line: &Line, end: Index, hint: Option<TaskHint>, prices: &[Sighting]) -> bool {
    let (page, scene) = (&survey.snapshot.page, survey.snapshot.scene());
    let has = |wanted: &dyn Fn(Role) -> bool| {
        scene.marks_in(line.span).iter().any(|mark| matches!(mark.kind, MarkKind::Node(_, role) if wanted(role)))
    };
    let is_heading = || scene.slice(line.span).starts_with('#');
    match hint {
        None => false,
        Some(TaskHint::General) => is_heading() && survey.zones[line.node] == Zone::Main,
        Some(TaskHint::Search) => is_heading() || (has(&|role| role == Role::Link) && line.tokens < 80),
        Some(TaskHint::Detail) => {
            let is_tabular =
                page.dom.ancestors(line.node).take(6).any(|up| matches!(page.dom.tag(up), Tag::Tr | Tag::Dl));
            survey.zones[line.node] != Zone::Chrome
                && (is_tabular || (line.tokens < 30 && scene.slice(line.span).contains(": ")))
        }
        Some(TaskHint::Cart) => {
            let next_price = prices.get(prices.partition_point(|price| price.node < line.node));
            next_price.is_some_and(|price| price.node < end) || has(&|role| role == Role::Button)
        }
        Some(TaskHint::Form) => has(&|role| role.is_field() || role.is_checkable()),
    }
}

/// A line without ids, controls or pictures. Of a site's chrome, the links are dropped too.
fn words_of(scene: &Outline, line: &Line, drop_links: bool) -> Option<String> {
    let (mut text, mut from) = (String::new(), line.span.start as usize);
    for mark in scene.marks_in(line.span) {
        let (start, end, words) = match mark.kind {
            MarkKind::Node(_, Role::Link | Role::Clickable | Role::Draggable) if !drop_links => {
                (mark.span.start, mark.span.end, scene.slice(mark.label))
            }
            MarkKind::Node(..) | MarkKind::Fold(..) => (mark.span.start, mark.span.end, ""),
            // Its brackets lie outside its span.
            MarkKind::Image => (mark.span.start.saturating_sub(2), mark.span.end + 1, ""),
            _ => continue,
        };
        text.extend([scene.text.get(from..start as usize).unwrap_or_default(), words]);
        from = end as usize;
    }
    text.push_str(scene.text.get(from..line.span.end as usize).unwrap_or_default());
    let is_region_end = text.starts_with("[](");
    (has_words(&text) && !is_region_end).then(|| text.trim_end().lines().map(defused).collect::<Vec<_>>().join("\n"))
}

/// Keeps a page's words from passing for a section, a header line or an action of the map.
fn defused(line: &str) -> String {
    let start = line.trim_start();
    let is_action = start.strip_prefix('[').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    match start.strip_prefix("## ") {
        Some(heading) => format!("### {heading}"),
        None if is_action || ["URL:", "Title:", "Type:"].iter().any(|name| start.starts_with(name)) => {
            format!("- {start}")
        }
        None => crate::text::markers::escape(line).into_owned(),
    }
}
