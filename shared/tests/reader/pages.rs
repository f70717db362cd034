//! Makes the probe's report for a page written as plain, well-nested HTML, and reads it.
//!
//! An attribute is a fact, so `:value=a` states live state. `h=7` sets a handle, which otherwise goes by order. Each
//! text takes the next 20 pixels down a viewport of 1000 by 600.

use std::rc::Rc;

use base64::prelude::*;
use tablane_shared::ids::NodeId;
use tablane_shared::probe::Packed;
use tablane_shared::reader::*;

const INLINE: [&str; 8] = ["a", "b", "br", "code", "del", "img", "label", "span"];
const VOID: [&str; 3] = ["br", "img", "input"];
const LINE_HEIGHT: f32 = 20.0;

#[derive(Default)]
pub struct FakeProbe {
    nodes: Vec<[f32; 7]>,
    facts: Vec<[f32; 3]>,
    strings: Vec<String>,
    open: Vec<usize>,
    y: f32,
}

impl FakeProbe {
    pub fn of(html: &str) -> Self {
        let mut report = Self::default();
        report.html(&format!("<html><body>{html}"));
        report
    }

    pub fn scrolled_to(html: &str, y: f32) -> (String, String) {
        Self::of(html).pack(y)
    }

    pub fn html(&mut self, html: &str) {
        for (position, piece) in html.split(['<', '>']).enumerate() {
            match piece {
                _ if position % 2 == 0 => self.text(piece),
                _ if piece.starts_with('/') => drop(self.open.pop()),
                _ => self.start(piece),
            }
        }
    }

    fn string(&mut self, text: &str) -> f32 {
        self.strings.push(text.replace('\0', ""));
        self.strings.len() as f32 - 1.0
    }

    fn push(&mut self, tag: f32, content: f32) {
        let parent = self.open.last().map_or(-1.0, |&parent| parent as f32);
        self.nodes.push([parent, tag, content, 0.0, self.y, 1000.0, LINE_HEIGHT]);
    }

    pub fn text(&mut self, text: &str) {
        if !text.is_empty() {
            let string = self.string(text);
            self.push(-1.0, string);
            self.y += LINE_HEIGHT;
        }
    }

    /// States a fact of the latest node.
    pub fn fact(&mut self, key: &str, value: &str) {
        let fact = [self.nodes.len() as f32 - 1.0, self.string(key), self.string(value)];
        self.facts.push(fact);
    }

    fn start(&mut self, source: &str) {
        let mut is_quoted = false;
        let mut words = source.split(|c| {
            is_quoted ^= c == '\'';
            c == ' ' && !is_quoted
        });
        let (tag, index) = (words.next().unwrap(), self.nodes.len());
        let string = self.string(tag);
        self.push(string, 1000.0 + index as f32);
        for word in words {
            match word.split_once('=').unwrap_or((word, "")) {
                ("h", handle) => self.nodes[index][2] = handle.parse().unwrap(),
                (key, value) => self.fact(key, value.trim_matches('\'')),
            }
        }
        match tag {
            "td" | "th" => self.fact(":display", "table-cell"),
            "button" | "input" | "select" => self.fact(":display", "inline-block"),
            "option" => self.fact(":display", "none"),
            _ if INLINE.contains(&tag) => self.fact(":display", "inline"),
            _ => {}
        }
        if !VOID.contains(&tag) {
            self.open.push(index);
        }
    }

    pub fn pack(mut self, scroll_y: f32) -> (String, String) {
        let about = ["text/html", "https://site.test/", "https://site.test/", "A page"].map(|text| self.string(text));
        self.nodes.iter_mut().for_each(|node| node[4] -= scroll_y);
        let header = [1.0, 1000.0, 600.0, 0.0, scroll_y, 1000.0, self.y];
        let parts =
            [&header, &about[..], &[self.nodes.len() as f32], self.nodes.as_flattened(), self.facts.as_flattened()];
        let bytes: Vec<u8> = parts.concat().into_iter().flat_map(f32::to_le_bytes).collect();
        (BASE64_STANDARD.encode(bytes), self.strings.join("\0"))
    }
}

pub fn tree_of((numbers, strings): (String, String)) -> FrameTree {
    FrameTree {
        key: FrameKey(1),
        facts: FrameFacts::decode(&Packed { numbers, strings }, None).unwrap(),
        children: Vec::new(),
    }
}

pub fn tree(html: &str) -> FrameTree {
    tree_of(FakeProbe::of(html).pack(0.0))
}

pub fn options(view: View, max_tokens: usize) -> ReadOptions {
    ReadOptions {
        view,
        scope: None,
        region: None,
        query: None,
        urls: false,
        nodes: true,
        max_tokens,
        ..ReadOptions::default()
    }
}

pub fn repeat(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

/// A document and its latest snapshot, as one agent reads them.
pub struct Tab {
    pub document: Reader,
    pub snapshot: Rc<Snapshot>,
}

impl Tab {
    pub fn new(html: &str) -> Self {
        Self::on(tree(html))
    }

    pub fn on(tree: FrameTree) -> Self {
        let mut document = Reader::default();
        Self { snapshot: document.observe(tree, 0.0), document }
    }

    pub fn becomes(&mut self, html: &str) {
        self.snapshot = self.document.observe(tree(html), 0.0);
    }

    pub fn read(&mut self, options: &ReadOptions) -> Content {
        self.document.read(&self.snapshot, "agent", options).unwrap()
    }

    pub fn whole(&mut self, view: View) -> Content {
        self.read(&options(view, 1_000_000))
    }

    pub fn query(&mut self, query: &str) -> Content {
        self.read(&ReadOptions { query: Some(query.to_owned()), ..options(View::Scene, 2000) })
    }

    /// A read, and those that its cursors lead to.
    pub fn pages(&mut self, options: &ReadOptions) -> Vec<Content> {
        let mut pages = vec![self.read(options)];
        while let Some(cursor) = pages.last().unwrap().cursor.clone() {
            pages.push(self.document.resume(&cursor, options).unwrap());
        }
        pages
    }

    /// The id of the first control with this name.
    pub fn id(&mut self, name: &str) -> NodeId {
        let nodes = self.whole(View::Scene).nodes.unwrap();
        nodes.iter().filter(|node| node.name == name).find_map(|node| node.node_id).unwrap()
    }
}

pub fn scene(html: &str) -> String {
    Tab::new(html).whole(View::Scene).body
}
