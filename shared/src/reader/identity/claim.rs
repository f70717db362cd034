//! Turns the context that an id rests on into what the probe can check as the input arrives.

use super::context::{Context, Detail};
use super::phrases::{Kind, lasting_texts};
use super::ticking;
use crate::probe::vocabulary::{Key, Tag};
use crate::probe::{Claim, ClaimedPart, Handle};
use crate::reader::semantics::records::hash_of;
use crate::reader::tree::dom::{Dom, Index};
use crate::text::words::without_numbers;

const MAX_TEXT_BYTES: usize = 4000;

impl Claim {
    pub(crate) fn of(dom: &Dom, node: Index, context: &Context, ticking_words: Option<u64>) -> Self {
        let mut claim = Self::bare(dom.nodes[node].handle);
        let needs_times = !context.stands_out_by(Detail::Lasting);
        claim.add_element(dom, node, true);
        for text in dom.subtree(node).take(40).filter(|&text| !dom.is_element(text) && context.body.is_empty()) {
            claim.add_text(dom, text, true, true);
        }
        for (run, is_body) in [(&context.title, false), (&context.body, true)] {
            for (phrase, lasting) in run.iter().zip(lasting_texts(run)) {
                let is_close = (is_body && context.row.is_some()) || dom.contains(node, phrase.node);
                let is_free = matches!(phrase.kind, Kind::State | Kind::Notice) && !needs_times
                    || (phrase.is_listed && !is_close && is_body)
                    || ticking_words == Some(hash_of(without_numbers(&lasting)));
                if is_free || dom.frame(phrase.node).key != dom.frame(node).key {
                    continue;
                } else if dom.is_element(phrase.node) {
                    claim.add_element(dom, phrase.node, is_close);
                } else if needs_times || lasting == phrase.text || !ticking::relative_times(&phrase.text).is_empty() {
                    claim.add_text(dom, phrase.node, is_close, !needs_times);
                }
            }
        }
        claim
    }

    fn add(&mut self, handle: Handle, source: &'static str, pieces: Vec<String>, is_close: bool) {
        let is_new = !self.parts.iter().any(|part| part.handle == handle && part.source == source);
        if is_new && pieces.iter().map(String::len).sum::<usize>() <= MAX_TEXT_BYTES {
            self.parts.push(ClaimedPart { handle, source, pieces, is_close });
        }
    }

    fn add_element(&mut self, dom: &Dom, element: Index, is_close: bool) {
        let handle = dom.nodes[element].handle;
        for key in [Key::Href, Key::Alt, Key::AriaLabel, Key::Datetime] {
            // The probe reports only the scheme of a `data:` URL.
            if let Some(value) = dom.fact(element, key).filter(|value| *value != "data:") {
                self.add(handle, key.name(), around_times(value), is_close);
            }
        }
        if matches!(dom.tag(element), Tag::Input | Tag::Textarea | Tag::Select) && !dom.is(element, Key::Type, "file") {
            self.add(handle, "#value", vec![dom.fact(element, Key::Value).unwrap_or_default().to_owned()], is_close);
        }
    }

    fn add_text(&mut self, dom: &Dom, text: Index, is_close: bool, lets_time_pass: bool) {
        let element = dom.parent(text);
        // Its text nodes may be in another order here.
        if !dom.has(element, Key::FlexDirection) {
            let own: String = dom.children(element).map(|child| dom.raw_text(child)).collect();
            self.add(
                dom.nodes[element].handle,
                "#text",
                if lets_time_pass { around_times(&own) } else { vec![own] },
                is_close,
            );
        }
    }
}

fn around_times(text: &str) -> Vec<String> {
    ticking::around(text, ticking::relative_times(text)).into_iter().map(str::to_owned).collect()
}
