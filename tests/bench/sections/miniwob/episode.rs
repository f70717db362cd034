//! What a solver can see and do: the nodes of the last scene, screenshots, and actions.

use std::sync::LazyLock;

use image::RgbImage;
use regex::Regex;
use tablane_tests::{Tab, Value, json};

#[derive(Clone, Debug)]
pub struct Node {
    /// Null for plain text.
    pub id: Value,
    pub role: String,
    pub name: String,
    pub value: String,
    pub is_collapsed: bool,
}

pub struct Episode<'a> {
    tab: &'a Tab,
    /// The scene after the last action, without the scoreboard.
    pub nodes: Vec<Node>,
    history: Vec<String>,
}

impl<'a> Episode<'a> {
    pub fn new(tab: &'a Tab) -> Self {
        Self { tab, nodes: Vec::new(), history: Vec::new() }
    }

    pub fn begin(&mut self, url: &str) {
        self.tab.goto(url);
        self.wait_for("Time left");
    }

    pub fn wait_for(&mut self, text: &str) {
        self.see(&self.tab.read(json!({"waitFor": text, "timeoutMs": 5000})));
    }

    /// The scenes and actions so far.
    pub fn history(&self) -> String {
        self.history.join("\n")
    }

    /// All words of the scene, the instruction first.
    pub fn text(&self) -> String {
        self.nodes.iter().map(|node| node.name.as_str()).collect::<Vec<_>>().join("\n")
    }

    /// The groups of a pattern in the scene's words. One that did not take part is empty.
    #[track_caller]
    pub fn parse<const N: usize>(&self, pattern: &str) -> [String; N] {
        let text = self.text();
        let found = Regex::new(pattern).unwrap().captures(&text).unwrap_or_else(|| panic!("no {pattern} in {text}"));
        std::array::from_fn(|group| found.get(group + 1).map_or("", |part| part.as_str()).to_owned())
    }

    /// The instruction's first quotation.
    #[track_caller]
    pub fn quoted(&self) -> String {
        let [words] = self.parse(r#""([^"]*)""#);
        words
    }

    pub fn all(&self, role: &str) -> Vec<Node> {
        self.nodes.iter().filter(|node| node.role == role).cloned().collect()
    }

    #[track_caller]
    pub fn nth(&self, role: &str, index: usize) -> Node {
        self.all(role).get(index).unwrap_or_else(|| panic!("there is no {role} number {index}")).clone()
    }

    /// The node that can be acted on and has this name. Of a control and the wrapper that it names, the control.
    pub fn try_named(&self, name: &str) -> Option<Node> {
        let mut fitting = self.nodes.iter().filter(|node| !node.id.is_null() && node.name == name.trim());
        fitting.clone().find(|node| node.role == "button").or(fitting.next()).cloned()
    }

    /// The same, or else plain text, to which a query gives an id.
    #[track_caller]
    pub fn named(&self, name: &str) -> Node {
        let by_query =
            || nodes_of(&self.tab.read(json!({"query": name}))).find(|node| !node.id.is_null() && node.name == name);
        self.try_named(name).or_else(by_query).unwrap_or_else(|| panic!("nothing to act on is named {name:?}"))
    }

    /// The nodes after the first that has this name.
    #[track_caller]
    pub fn after(&self, name: &str) -> &[Node] {
        let at = self.nodes.iter().position(|node| node.name == name).unwrap_or_else(|| panic!("no {name:?}"));
        &self.nodes[at + 1..]
    }

    pub fn screenshot(&self) -> RgbImage {
        let reply = self.tab.call("BrowserRead", json!({"mode": "screenshot"}));
        assert_eq!(reply.json()["screenshot"]["scale"], 1.0, "{}", reply.text);
        image::load_from_memory(&reply.images[0].bytes).unwrap().into_rgb8()
    }

    #[track_caller]
    pub fn act(&mut self, mut arguments: Value) {
        self.history.push(format!("→ {arguments}"));
        arguments["read"] = json!("scene");
        self.see(&self.tab.act(arguments)["read"]);
    }

    /// An action that takes a node and a value.
    #[track_caller]
    pub fn apply(&mut self, action: &str, node: &Node, value: &str) {
        self.act(json!({"action": action, "nodeId": node.id, "value": value}));
    }

    #[track_caller]
    pub fn click_on(&mut self, node: &Node) {
        self.act(json!({"action": "click", "nodeId": node.id}));
    }

    #[track_caller]
    pub fn click(&mut self, name: &str) {
        self.click_on(&self.named(name));
    }

    /// Fills the text fields in their order.
    #[track_caller]
    pub fn fill(&mut self, values: &[&str]) {
        for (index, value) in values.iter().enumerate() {
            self.apply("fill", &self.nth("textbox", index), value);
        }
    }

    #[track_caller]
    pub fn submit(&mut self) {
        self.click("Submit");
    }

    /// Fills the last text field, and submits.
    #[track_caller]
    pub fn answer(&mut self, text: impl ToString) {
        self.apply("fill", self.all("textbox").last().expect("there is no field"), &text.to_string());
        self.submit();
    }

    fn see(&mut self, read: &Value) {
        static SCOREBOARD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("^(Last reward|Last 10 average|Time left|Episodes done):").unwrap());
        self.nodes = nodes_of(read).filter(|node| !SCOREBOARD.is_match(&node.name)).collect();
        let brief = |node: &Node| format!("[{} {} {:.70}]", node.id.as_str().unwrap_or_default(), node.role, node.name);
        self.history.push(self.nodes.iter().map(brief).collect());
    }
}

fn nodes_of(read: &Value) -> impl Iterator<Item = Node> + use<> {
    read["nodes"].as_array().cloned().into_iter().flatten().map(|node| {
        let [role, name, value] =
            ["role", "name", "value"].map(|key| node[key].as_str().unwrap_or_default().to_owned());
        Node { id: node["nodeId"].clone(), role, name, value, is_collapsed: node["expanded"] == false }
    })
}

/// The place that "1st", "2nd" and so on name, from zero.
pub fn place(ordinal: &str) -> usize {
    ordinal.trim_end_matches(char::is_alphabetic).parse::<usize>().unwrap() - 1
}
