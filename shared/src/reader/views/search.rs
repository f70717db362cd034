//! Answers a query with the lines that match it, best first, each with its context.

use crate::ids::NodeId;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::semantics::role_words::is_role;
use crate::reader::semantics::roles::Role;
use crate::reader::semantics::state::{self, option_label};
use crate::reader::snapshot::Snapshot;
use crate::reader::text::outline::{Line, Mark, MarkKind, Outline, quoted};
use crate::reader::text::wording::STATES;
use crate::reader::tree::decoded::Span;
use crate::reader::tree::dom::Index;
use crate::text::fold::{fold, is_word_character};
use crate::text::markers::escape_line;
use crate::text::words::{runs_of_letters, shortened, single_spaced};

const MAX_TERMS: usize = 16;
/// Each match is given an id, so their number is bounded. Paging the scene has no such bound.
const MAX_MATCHES: usize = 1000;
/// Of a longer line, only this much around the match is shown.
const MAX_EXCERPT_BYTES: u32 = 900;
const MAX_OPTIONS: usize = 10;

struct Query {
    phrase: String,
    terms: Vec<String>,
}

/// A line that holds some of a query's terms, with the strength of each and of the whole phrase.
struct Hit {
    position: usize,
    strengths: [u8; MAX_TERMS],
    phrase: u8,
    length: usize,
}

/// How well a text holds a term: 0 not at all, 1 within a word, 2 at a word's start, 3 as a word.
fn strength(text: &str, term: &str) -> u8 {
    let is_edge = |c: Option<char>| !c.is_some_and(is_word_character);
    let rate = |(at, _): (usize, &str)| {
        let starts = is_edge(text[..at].chars().next_back());
        let is_whole = starts && is_edge(text[at + term.len()..].chars().next());
        // "tea" is a fair guess at "teapot"; "42" is none at "420".
        if is_whole { 3 } else { 1 + u8::from(starts && !term.ends_with(char::is_numeric)) }
    };
    text.match_indices(term).take(50).map(rate).max().unwrap_or(0)
}

impl Query {
    fn new(query: &str) -> Self {
        let phrase = single_spaced(&fold(query));
        let term = |word: &str| {
            Some(word.trim_matches(|c: char| !c.is_alphanumeric()))
                .filter(|bare| !bare.is_empty())
                .unwrap_or(word)
                .to_owned()
        };
        Self { terms: phrase.split(' ').take(MAX_TERMS).map(term).collect(), phrase }
    }

    /// The best that a row with this text and markup could do. A read may put signs between its letters and digits,
    /// and adds roles and states.
    fn best_case(&self, position: usize, markup: &str) -> Hit {
        let (markup, mut strengths) = (fold(markup), [0; MAX_TERMS]);
        for (term, strength) in self.terms.iter().zip(&mut strengths) {
            let may_show = is_role(term)
                || STATES.iter().any(|(word, _)| word == term)
                || runs_of_letters(term).all(|run| markup.contains(run));
            *strength = if may_show { 3 } else { 0 };
        }
        Hit { position, strengths, phrase: strengths[..self.terms.len()].iter().copied().min().unwrap_or(0), length: 0 }
    }

    fn rate(&self, text: &str) -> u32 {
        let text = fold(text);
        self.terms.iter().chain([&self.phrase]).map(|term| u32::from(strength(&text, term))).sum()
    }
}

/// A line as it is searched: its words, roles, states, hrefs and every option, but not its ids.
fn searchable(snapshot: &Snapshot, scene: &Outline, line: &Line) -> (String, String) {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    let (mut words, mut extras) = (String::new(), String::new());
    let mut previous_end = line.span.start;
    for mark in scene.marks_in(line.span) {
        if mark.span.start > previous_end && !words.ends_with(' ') {
            words.push(' ');
        }
        previous_end = mark.span.end;
        words.push_str(scene.slice(mark.label));
        if let MarkKind::Node(_, role) = mark.kind {
            let details = scene.slice(Span { start: mark.label.end, ..mark.span }).split_once(' ');
            extras.extend([" ", role.name(), " ", details.map_or("", |details| details.1), " "]);
            extras.push_str(dom.fact(mark.node, Key::Href).unwrap_or_default());
            // What a field shows counts for more than the options that it could show.
            if role.is_field()
                && let Some(value) = state::of(page, mark.node).value
            {
                words.extend([" ", &value]);
            }
            if dom.tag(mark.node) == Tag::Select {
                state::options(page, mark.node).for_each(|option| extras.extend([" ", &option_label(page, option)]));
            }
        }
    }
    (fold(&words).replace("\\|", "|"), fold(&extras))
}

fn hits(snapshot: &Snapshot, scene: &Outline, query: &Query) -> Vec<Hit> {
    let hit = |(position, line)| {
        let ((words, extras), mut strengths) = (searchable(snapshot, scene, line), [0; MAX_TERMS]);
        for (term, best) in query.terms.iter().zip(&mut strengths) {
            *best = strength(&words, term).max(strength(&extras, term).saturating_sub(1));
        }
        let hit = || Hit { position, strengths, phrase: strength(&words, &query.phrase), length: words.len() };
        (strengths != [0; MAX_TERMS]).then(hit)
    };
    scene.lines.iter().enumerate().filter_map(hit).collect()
}

/// The positions of the hits that are worth listing, best first. They are among so many lines.
fn rank(hits: &[Hit], lines: usize, query: &Query) -> Vec<usize> {
    // A rare term says more than a common one.
    let lines_with = |term: usize| hits.iter().filter(|hit| hit.strengths[term] > 0).count();
    let weights: Vec<u32> =
        (0..query.terms.len()).map(|term| 2 + (lines / lines_with(term).max(1)).max(1).ilog2()).collect();
    let total: u32 = weights.iter().sum();
    let score = |hit: &Hit| {
        let terms: u32 = hit
            .strengths
            .iter()
            .zip(&weights)
            .map(|(&strength, weight)| [0, 3, 7, 10][strength as usize] * weight)
            .sum();
        (terms + u32::from(hit.phrase) * total, hit.length.max(64).ilog2(), hit.position)
    };
    let mut scored: Vec<_> = hits.iter().map(score).collect();
    let best = scored.iter().map(|hit| hit.0).max().unwrap_or(0);
    scored.retain(|hit| hit.0 * 100 >= best * 55);
    scored.sort_unstable_by_key(|&(score, length, position)| (u32::MAX - score, length, position));
    scored.into_iter().map(|hit| hit.2).collect()
}

/// Returns the matches, and what must be said about them. `identify` gives an id to an element that has none.
pub fn matches(
    snapshot: &Snapshot,
    scene: &Outline,
    query: &str,
    mut identify: impl FnMut(Index) -> NodeId,
) -> (Outline, Option<String>) {
    let query = Query::new(query);
    let hits = hits(snapshot, scene, &query);
    let ranked = rank(&hits, scene.lines.len(), &query);
    let is_full = hits.iter().any(|hit| !hit.strengths[..query.terms.len()].contains(&0));
    let contexts = context_lines(snapshot, scene);
    let mut out = Outline::default();
    let mut last_context = None;
    for &position in ranked.iter().take(MAX_MATCHES) {
        let line = &scene.lines[position];
        let context = contexts[position].filter(|&context| context != position);
        if let Some(context) = context.filter(|_| context != last_context) {
            let words = shortened(scene.plain(scene.lines[context].span), 120);
            // The title stands above every read.
            if words != snapshot.heading().0 || !out.lines.is_empty() {
                out.text.extend(["(under: ", &escape_line(&words), " )"]);
                out.end_line(line.node, false);
            }
        }
        last_context = contexts[position];
        push_match(&mut out, snapshot, scene, line, &query, &mut identify);
        out.end_line(line.node, line.in_view);
    }
    out.structures.clear();
    let remark = match ranked.len() {
        0 => Some("Nothing on the page matches the query.".to_owned()),
        _ if !is_full => Some("No line holds every word of the query. These hold some.".to_owned()),
        count if count > MAX_MATCHES => Some(format!("Only the best {MAX_MATCHES} of {count} matches are listed.")),
        _ => None,
    };
    (out, remark)
}

impl Snapshot {
    /// Whether its own lines answer a query so well that no row with one of these markups could be listed.
    pub(crate) fn outranks(&self, words: &str, rows: &[String]) -> bool {
        let (query, lines) = (Query::new(words), self.scene().lines.len());
        let mut hits = hits(self, self.scene(), &query);
        hits.extend((lines..).zip(rows).map(|(position, markup)| query.best_case(position, markup)));
        self.holds_query(words) && rank(&hits, lines + rows.len(), &query).iter().all(|&position| position < lines)
    }
    /// Whether some line holds every word of a query, each as a whole word.
    pub fn holds_query(&self, query: &str) -> bool {
        let (query, scene) = (Query::new(query), self.scene());
        scene
            .lines
            .iter()
            .map(|line| searchable(self, scene, line).0)
            .any(|words| query.terms.iter().all(|term| strength(&words, term) == 3))
    }
}

/// For each line, the header row of its table, or else the heading above it.
fn context_lines(snapshot: &Snapshot, scene: &Outline) -> Vec<Option<usize>> {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    let (mut heading, mut header) = (None, None);
    let context = |(position, line): (usize, &Line)| {
        let around = |role| dom.ancestors(line.node).take(8).find(|&up| page.roles[up] == role);
        if around(Role::Heading).is_some() {
            heading = Some(position);
        } else if around(Role::ColumnHeader).is_some() {
            // A table that takes clicks has another role.
            let is_table =
                |&up: &Index| matches!(page.roles[up], Role::Table | Role::Grid) || dom.tag(up) == Tag::Table;
            header = dom.ancestors(line.node).take(8).find(is_table).map(|table| (table, position));
        }
        header.filter(|&(table, _)| dom.contains(table, line.node)).map(|header| header.1).or(heading)
    };
    scene.lines.iter().enumerate().map(context).collect()
}

fn push_match(
    out: &mut Outline,
    snapshot: &Snapshot,
    scene: &Outline,
    line: &Line,
    query: &Query,
    identify: &mut impl FnMut(Index) -> NodeId,
) {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    let marks = scene.marks_in(line.span);
    let Some(best) = marks.iter().rev().max_by_key(|mark| query.rate(scene.slice(mark.label))) else { return };
    let span = excerpt(scene, line.span, best, query);
    let extra = |mark: &Mark| {
        if dom.tag(mark.node) != Tag::Select {
            return None;
        }
        let labels = state::options(page, mark.node).map(|option| option_label(page, option));
        let mut found: Vec<_> = labels.map(|label| (query.rate(&label), label)).filter(|option| option.0 > 0).collect();
        found.sort_by_key(|option| u32::MAX - option.0);
        let found: Vec<_> = found.into_iter().take(MAX_OPTIONS).map(|option| option.1).collect();
        (!found.is_empty()).then(|| format!("matching={}", quoted(&found.join("|"))))
    };
    if span.start > line.span.start {
        out.text.push('…');
    }
    if matches!(best.kind, MarkKind::Text | MarkKind::Heading(_)) {
        let words = Span { start: best.span.start.max(span.start), end: best.span.end.min(span.end) };
        let next = marks.iter().map(|mark| mark.node).find(|&node| node > best.node);
        let element = holder(snapshot, best.node, next, query);
        let role = if best.kind == MarkKind::Text { Role::Text } else { Role::Heading };
        out.push_copy_with(scene, Span { end: words.start, ..span }, extra);
        out.push_node(scene.slice(words), element, MarkKind::Node(identify(element), role), role.name());
        out.push_copy_with(scene, Span { start: words.end, ..span }, extra);
    } else {
        out.push_copy_with(scene, span, extra);
        if best.kind == MarkKind::Image {
            out.text.truncate(out.text.trim_end_matches('\n').len());
            out.push_node("", best.node, MarkKind::Node(identify(best.node), Role::Image), Role::Image.name());
        }
    }
    if span.end < line.span.end {
        out.text.push('…');
    }
}

/// The element around the best-matching text in a run of words.
fn holder(snapshot: &Snapshot, first: Index, next_mark: Option<Index>, query: &Query) -> Index {
    const MAX_NODES: usize = 200;
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    let block = dom.ancestors(first).find(|&up| page.separates_words(up)).unwrap_or(first);
    let run = (first..dom.end(block).min(next_mark.unwrap_or(usize::MAX))).take(MAX_NODES);
    let texts = run.filter(|&node| page.is_shown_text(node));
    let best = texts.rev().max_by_key(|&text| query.rate(dom.text(text))).unwrap_or(first);
    dom.element_of(best)
}

/// The part of a line around its match, without half a node at either end.
fn excerpt(scene: &Outline, line: Span, best: &Mark, query: &Query) -> Span {
    if line.end - line.start <= MAX_EXCERPT_BYTES {
        return line;
    }
    let words = scene.slice(best.span).to_ascii_lowercase();
    let found = std::iter::once(&query.phrase).chain(&query.terms).find_map(|term| words.find(term));
    let at = best.span.start + found.unwrap_or(0) as u32;
    let snap = |at: u32, edge: fn(Span) -> u32| {
        let at = scene.text.floor_char_boundary(at.clamp(line.start, line.end) as usize) as u32;
        let split =
            scene.marks_in(Span { start: at, end: at }).iter().find(|mark| matches!(mark.kind, MarkKind::Node(..)));
        split.map_or(at, |mark| edge(mark.span))
    };
    Span {
        start: snap(at.saturating_sub(MAX_EXCERPT_BYTES / 3), |span| span.start),
        end: snap(at + MAX_EXCERPT_BYTES * 2 / 3, |span| span.end),
    }
}
