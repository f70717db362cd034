//! Editors that draw their own text, and take the keyboard through a hidden field.

use rustc_hash::FxHashMap;

use super::roles::{Role, is_editable};
use super::visibility::Visibility;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::{Display, Dom, Index};

const MAX_GUTTER_WIDTH: f32 = 70.0;

#[derive(Clone, Copy)]
pub struct DrawnEditor {
    /// The hidden field.
    pub keyboard: Index,
    lines: Index,
}

/// Makes each one's surface a text box in place of its hidden field, and hides its line numbers.
pub fn find(dom: &Dom, visibility: &mut [Visibility], roles: &mut [Role]) -> FxHashMap<Index, DrawnEditor> {
    let mut found = FxHashMap::default();
    for keyboard in dom.all() {
        if roles[keyboard] == Role::Textbox && is_editable(dom, keyboard) {
            let is_gutter = |&side: &Index| dom.is(side, Key::AriaHidden, "true");
            for node in dom.child_elements(dom.parent(keyboard)).filter(is_gutter).flat_map(|side| dom.subtree(side)) {
                visibility[node].seen &= !is_line_number(dom, node);
            }
        }
        if roles[keyboard] != Role::Textbox || !is_hidden_field(dom, visibility, keyboard) {
            continue;
        }
        let shows_text_cursor = |&node: &Index| {
            dom.is(node, Key::Cursor, "text")
                && visibility[node].seen
                && roles[node] != Role::Textbox
                && !dom.contains(node, keyboard)
                && dom.rect(node).width > 60.0
        };
        let positioned = |&up: &Index| dom.has(up, Key::Position) && dom.tag(up) == Tag::Other;
        let beside = |holder| Some((holder, dom.subtree(holder).take(4000).find(shows_text_cursor)?));
        let Some((holder, lines)) = dom.ancestors(keyboard).take(3).filter(positioned).find_map(beside) else {
            continue;
        };
        let surface = dom.ancestors(lines).take_while(|&up| !dom.contains(up, keyboard)).last().unwrap_or(lines);
        for node in dom.subtree(holder) {
            if roles[node].is_inferred()
                || roles[node] == Role::Canvas
                || (roles[node] == Role::Textbox && is_hidden_field(dom, visibility, node))
            {
                roles[node] = Role::Generic;
            }
            visibility[node].seen &= !is_line_number(dom, node);
        }
        roles[surface] = Role::Textbox;
        found.insert(surface, DrawnEditor { keyboard, lines });
    }
    found
}

fn is_hidden_field(dom: &Dom, visibility: &[Visibility], node: Index) -> bool {
    let is_out_of_sight = !visibility[node].seen || dom.is_decoration(node) || dom.rect(node).width <= 4.0;
    visibility[node].rendered && is_out_of_sight && dom.tag(node) != Tag::Input && !is_editable(dom, node)
}

fn line_of(dom: &Dom, text: Index) -> Index {
    let block = dom.ancestors(text).find(|&up| dom.nodes[up].display == Display::Block).unwrap_or(text);
    let is_as_high = |&up: &Index| (dom.rect(up).height - dom.rect(block).height).abs() < 4.0;
    // A line's words may lie in a box of their own width.
    Some(dom.parent(block)).filter(|up| is_as_high(up) && dom.child_elements(*up).count() == 1).unwrap_or(block)
}

fn is_line_number(dom: &Dom, node: Index) -> bool {
    !dom.is_element(node)
        && dom.text(node).trim().parse::<u32>().is_ok()
        && dom.rect(line_of(dom, node)).width <= MAX_GUTTER_WIDTH
}

impl DrawnEditor {
    /// The elements of the lines that are drawn, from the top. Their order in the tree is that of their drawing.
    fn drawn_lines(self, dom: &Dom) -> Vec<(Index, String)> {
        let mut lines: Vec<(Index, String)> = Vec::new();
        for text in dom.subtree(self.lines).filter(|&node| !dom.is_element(node) && !is_line_number(dom, node)) {
            let line = line_of(dom, text);
            if lines.last().is_none_or(|last| last.0 != line) {
                lines.push((line, String::new()));
            }
            lines.last_mut().into_iter().for_each(|last| last.1.push_str(dom.raw_text(text)));
        }
        lines.retain(|(line, _)| dom.rect(*line).width > MAX_GUTTER_WIDTH && !dom.has(*line, Key::Visibility));
        lines.sort_by(|a, b| dom.rect(a.0).y.total_cmp(&dom.rect(b.0).y));
        lines
    }

    pub fn text(self, dom: &Dom) -> String {
        let (mut text, mut last) = (String::new(), None);
        for (line, words) in self.drawn_lines(dom) {
            let rect = dom.rect(line);
            let breaks = last.replace(rect).map_or(0.0, |last| 1.0 + (rect.y - last.bottom()) / rect.height.max(1.0));
            text.extend(["\n".repeat(breaks.round().min(100.0) as usize), words]);
        }
        text.replace('\u{a0}', " ").replace(['\u{200b}', '\u{200c}'], "").trim_end().to_owned()
    }

    /// Whether lines may lie above or below those that are drawn.
    pub fn is_partial(self, dom: &Dom, surface: Index) -> bool {
        let lines = self.drawn_lines(dom);
        lines.first().zip(lines.last()).is_some_and(|(first, last)| {
            let (first, last, all) = (dom.rect(first.0), dom.rect(last.0), dom.rect(self.lines));
            first.y > all.y + 2.0 * first.height
                || (last.bottom() > dom.rect(surface).bottom() && all.bottom() > last.bottom() + last.height)
        })
    }
}
