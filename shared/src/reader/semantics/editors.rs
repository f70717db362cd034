//! The text of an editor, with its line breaks and indentation.

use super::page::Page;
use super::roles::Role;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::Index;
use crate::text::words::push_collapsed;
use crate::urls;

/// An empty box this many times the height of the editor's first line stands for lines that are not drawn.
const GAP_LINES: f32 = 8.0;

pub fn text_of(page: &Page, editor: Index) -> String {
    let dom = &page.dom;
    if let Some(drawn) = page.drawn_editors.get(&editor) {
        return drawn.text(dom);
    }
    let (mut text, mut block_ends) = (String::new(), Vec::new());
    // Whether the current line has begun. A `br` that only props an empty line up begins it.
    let (mut in_line, mut owes_break) = (false, false);
    for node in dom.subtree(editor).skip(1).filter(|&node| page.visibility[node].rendered) {
        let mut at_edge = false;
        while block_ends.pop_if(|end| *end <= node).is_some() {
            at_edge = true;
        }
        if dom.is_element(node) && page.is_block(node) {
            block_ends.push(dom.end(node));
            at_edge = true;
        }
        owes_break |= at_edge && std::mem::take(&mut in_line);
        let (is_break, words) = (dom.tag(node) == Tag::Br, dom.raw_text(node));
        let keeps_spaces = dom.fact(dom.parent(node), Key::Spaces).is_some();
        let is_filler = !keeps_spaces && !in_line && words.trim_ascii().is_empty();
        if !is_break
            && (words.is_empty() || is_filler || !page.visibility[node].seen || is_placeholder(page, editor, node))
        {
            continue;
        }
        if std::mem::take(&mut owes_break) {
            text.push('\n');
        }
        (in_line, owes_break) = (!is_break, is_break);
        if keeps_spaces {
            text.push_str(words);
        } else {
            // Editors indent with spaces that do not collapse.
            for (at, piece) in words.split('\u{a0}').enumerate() {
                text.extend((at > 0).then_some('\u{a0}'));
                push_collapsed(&mut text, piece);
            }
        }
    }
    text.replace('\u{a0}', " ").replace(['\u{200b}', '\u{feff}'], "").trim_end().to_owned()
}

/// The runs of an editor's words that are bold, italic or links, each kind with its name.
pub fn formats(page: &Page, editor: Index) -> [(&'static str, Vec<String>); 3] {
    let dom = &page.dom;
    let runs = |format_of: &dyn Fn(Index) -> Option<String>| {
        let texts: Vec<_> = dom.subtree(editor).filter(|&node| page.is_shown_text(node)).collect();
        let block = |text| dom.ancestors(text).find(|&up| page.is_block(up));
        let runs = texts.chunk_by(|&a, &b| format_of(a) == format_of(b) && block(a) == block(b));
        runs.filter_map(|run| Some(page.words_in(run) + &format_of(run[0])?)).collect()
    };
    let is_in_heading = |text| dom.ancestors(text).take(4).any(|up| page.roles[up] == Role::Heading);
    let styled = |key| move |text| (dom.has(dom.parent(text), key) && !is_in_heading(text)).then(String::new);
    let link = |text| dom.ancestors(text).take(4).take_while(|&up| up != editor).find_map(|up| dom.href(up));
    [
        ("bold", runs(&styled(Key::Bold))),
        ("italic", runs(&styled(Key::Italic))),
        ("links", runs(&|text| link(text).map(|url| format!(" <{}>", urls::shown(&url))))),
    ]
}

fn is_placeholder(page: &Page, editor: Index, text: Index) -> bool {
    let mut within = page.dom.ancestors(text).take(3).take_while(|&up| up != editor);
    within.any(|up| page.dom.is(up, Key::Editable, "false") && page.dom.hinted(up, &["placeholder"]))
}

/// Whether the editor draws only the lines near its view.
pub fn is_partial(page: &Page, editor: Index) -> bool {
    let dom = &page.dom;
    if let Some(drawn) = page.drawn_editors.get(&editor) {
        return drawn.is_partial(dom, editor);
    }
    let line = dom.child_elements(editor).find(|&line| page.totals[line].text > 0).map(|line| dom.rect(line).height);
    let is_gap = |child| {
        dom.end(child) == child + 1
            && dom.tag(child) == Tag::Other
            && line.is_some_and(|line| dom.rect(child).height > line * GAP_LINES)
    };
    dom.child_elements(editor).any(is_gap)
}
