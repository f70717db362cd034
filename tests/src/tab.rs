//! One tab as a `--json` agent sees it, with the ids filled in on each call.

use std::sync::Mutex;

use serde_json::{Value, json};

use crate::wait::lock;
use crate::{Agent, Call, Reply};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Live,
    Automation,
}

impl Lane {
    pub const BOTH: [Self; 2] = [Self::Live, Self::Automation];

    pub fn name(self) -> &'static str {
        match self {
            Self::Live => "live",
            Self::Automation => "automation",
        }
    }
}

/// Like a model, it names the document that the last successful reply named. Arguments given to a method win over
/// those that it fills in.
pub struct Tab {
    pub agent: Agent,
    pub id: i64,
    /// `lane`, `tabId`, and on the live lane `clientId`.
    address: Value,
    document_id: Mutex<Value>,
}

impl Tab {
    /// The tab that a result or a BrowserTabs entry is about.
    #[track_caller]
    pub fn new(agent: &Agent, result: &Value) -> Self {
        let Some(id) = result["tabId"].as_i64() else { panic!("no tabId in {result}") };
        let mut address = json!({"lane": result["lane"], "tabId": id});
        if result["lane"] == "live" {
            address["clientId"] = result["clientId"].clone();
        }
        Self { agent: agent.clone(), id, address, document_id: Mutex::new(result["documentId"].clone()) }
    }

    pub fn document_id(&self) -> Value {
        lock(&self.document_id).clone()
    }

    /// The arguments with the tab's address, and with `documentId` if they name a node.
    pub fn args(&self, arguments: Value) -> Value {
        let mut all = self.address.clone();
        if arguments.get("nodeId").is_some() || arguments.get("steps").is_some() {
            all["documentId"] = self.document_id();
        }
        all.as_object_mut().unwrap().extend(arguments.as_object().unwrap().clone());
        all
    }

    /// Calls any tool on this tab, whatever comes of it.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Reply {
        let reply = self.agent.call(tool, self.args(arguments));
        if !reply.is_error {
            self.remember(&reply.json());
        }
        reply
    }

    /// Calls any tool on this tab without waiting.
    pub fn start_call(&self, tool: &str, arguments: Value) -> Call {
        self.agent.start_call(tool, self.args(arguments))
    }

    /// Calls any tool on this tab, which must succeed.
    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> Value {
        let result = self.agent.ok(tool, self.args(arguments));
        self.remember(&result);
        result
    }

    #[track_caller]
    pub fn goto(&self, url: &str) -> Value {
        self.ok("BrowserGoto", json!({"url": url}))
    }

    #[track_caller]
    pub fn read(&self, arguments: Value) -> Value {
        self.ok("BrowserRead", arguments)
    }

    /// The error of a read that must fail.
    #[track_caller]
    pub fn read_err(&self, arguments: Value) -> Value {
        self.agent.err("BrowserRead", self.args(arguments))
    }

    #[track_caller]
    pub fn act(&self, arguments: Value) -> Value {
        self.ok("BrowserInteract", arguments)
    }

    /// The error of an action that must fail.
    #[track_caller]
    pub fn act_err(&self, arguments: Value) -> Value {
        self.agent.err("BrowserInteract", self.args(arguments))
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> Value {
        self.ok("BrowserRun", json!({"script": script}))
    }

    /// The error of a script that must stop.
    #[track_caller]
    pub fn run_err(&self, script: &str) -> Value {
        self.agent.err("BrowserRun", self.args(json!({"script": script})))
    }

    #[track_caller]
    pub fn title(&self) -> String {
        self.read(json!({}))["title"].as_str().unwrap().to_owned()
    }

    /// Finds a node and clicks it.
    #[track_caller]
    pub fn click(&self, role: &str, name: &str) -> Value {
        self.act(json!({"action": "click", "nodeId": self.node(role, name)}))
    }

    /// A read, and those that its cursors lead to.
    #[track_caller]
    pub fn read_to_end(&self, mut arguments: Value) -> Vec<Value> {
        let mut reads = vec![self.read(arguments.clone())];
        while let Some(cursor) = reads.last().and_then(|read| read["cursor"].as_str()) {
            arguments["cursor"] = json!(cursor);
            reads.push(self.read(arguments.clone()));
        }
        reads
    }

    /// Every node of the scene.
    #[track_caller]
    pub fn nodes(&self) -> Vec<Value> {
        let reads = self.read_to_end(json!({"maxTokens": 50_000}));
        reads.iter().flat_map(|read| read["nodes"].as_array().into_iter().flatten().cloned()).collect()
    }

    /// Reads the page, and returns the first node with exactly this role and name.
    #[track_caller]
    pub fn find(&self, role: &str, name: &str) -> Value {
        let nodes = self.nodes();
        let found = nodes.iter().find(|node| node["role"] == role && node["name"] == name);
        let Some(node) = found else { panic!("no {role} {name:?} among {}", json!(nodes)) };
        node.clone()
    }

    /// The `nodeId` of what [`Tab::find`] finds.
    #[track_caller]
    pub fn node(&self, role: &str, name: &str) -> String {
        self.find(role, name)["nodeId"].as_str().expect("the node has no id").to_owned()
    }

    /// The ids of the nodes with this name.
    #[track_caller]
    pub fn ids(&self, name: &str) -> Vec<String> {
        let named = self.nodes().into_iter().filter(|node| node["name"] == name);
        named.filter_map(|node| Some(node["nodeId"].as_str()?.to_owned())).collect()
    }

    /// The names of all nodes of the scene, a line each.
    #[track_caller]
    pub fn words(&self) -> String {
        self.nodes().iter().filter_map(|node| node["name"].as_str()).collect::<Vec<_>>().join("\n")
    }

    fn remember(&self, result: &Value) {
        let ids = [&result["read"]["documentId"], &result["documentId"]];
        if let Some(id) = ids.into_iter().find(|id| id.is_string()) {
            *lock(&self.document_id) = id.clone();
        }
    }
}
