//! Builds elements. Text only ever becomes text nodes, so nothing that an agent or a site names can become markup.

use wasm_bindgen::prelude::*;
use web_sys::{Document, Element, Event, HtmlElement};

pub fn document() -> Document {
    web_sys::window().and_then(|window| window.document()).expect("a view runs in a window")
}

#[derive(Clone)]
pub struct Node(pub Element);

/// `tag` may carry a class, as `p.muted`.
pub fn node(tag: &str) -> Node {
    let (tag, class) = tag.split_once('.').unwrap_or((tag, ""));
    let element = document().create_element(tag).expect("our tag names are valid");
    element.set_class_name(class);
    Node(element)
}

impl Node {
    pub fn text(self, text: impl AsRef<str>) -> Self {
        let _ = self.0.append_with_str_1(text.as_ref());
        self
    }

    pub fn with(self, name: &str, value: impl AsRef<str>) -> Self {
        let _ = self.0.set_attribute(name, value.as_ref());
        self
    }

    pub fn holding(self, children: impl IntoIterator<Item = Node>) -> Self {
        for child in children {
            let _ = self.0.append_child(&child.0);
        }
        self
    }

    pub fn on(self, event: &str, handle: impl FnMut(Event) + 'static) -> Self {
        let handler = Closure::<dyn FnMut(Event)>::new(handle).into_js_value();
        let _ = self.0.add_event_listener_with_callback(event, handler.unchecked_ref());
        self
    }
}

/// Replaces the content of the element with that id, if the page has it. An unchanged part is left alone, and the
/// focus stays on the control with the same id, so that an agent's activity does not disturb a click or the keyboard.
pub fn show(id: &str, content: impl FnOnce() -> Vec<Node>) {
    let document = document();
    let Some(place) = document.get_element_by_id(id) else { return };
    let content = content();
    if content.iter().map(|node| node.0.outer_html()).collect::<String>() == place.inner_html() {
        return;
    }
    let focused = document.active_element().map(|element| element.id());
    place.set_text_content(None);
    Node(place).holding(content);
    if let Some(element) = focused.and_then(|id| document.get_element_by_id(&id)) {
        let _ = element.unchecked_into::<HtmlElement>().focus();
    }
}
