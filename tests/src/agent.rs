//! An MCP client on a server's stdio. It is written against the wire, so that it can also send what no SDK would.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use crate::wait::{Watched, eventually, lock, poll};
use crate::{Browser, Home, Lane, Process, Reply, Tab};

/// The two generations of MCP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    /// A session begins with `initialize`.
    Initialize,
    /// 2026-07-28: no handshake, and each request carries the version.
    Stateless,
}

/// A `tablane mcp` server that is yet to start. See [`Home::agent`].
pub struct AgentBuilder {
    home: Home,
    command: Command,
    era: Era,
    json: bool,
}

impl AgentBuilder {
    pub(crate) fn new(home: &Home) -> Self {
        Self { home: home.clone(), command: home.tablane(&["mcp"]), era: Era::Initialize, json: true }
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// The automation lane's browser. The default is Chromium.
    pub fn browser(self, browser: Browser) -> Self {
        let launcher = self.home.launcher(browser);
        self.env("TABLANE_BROWSER", launcher)
    }

    pub fn era(self, era: Era) -> Self {
        Self { era, ..self }
    }

    /// Leaves out `--json`, for the text that a model gets.
    pub fn text(self) -> Self {
        Self { json: false, ..self }
    }

    pub fn start(mut self) -> Agent {
        self.command.args(self.json.then_some("--json"));
        Agent::spawn(&self.home, self.command, self.era)
    }
}

/// A running server. Clones share it, also across threads; it ends with the last one.
#[derive(Clone)]
pub struct Agent(Arc<Server>);

struct Server {
    era: Era,
    next_id: AtomicU64,
    stdin: Mutex<Option<ChildStdin>>,
    inbox: Arc<Watched<Inbox>>,
    process: Mutex<Process>,
    greeting: Mutex<Value>,
    _home: Home,
}

#[derive(Default)]
struct Inbox {
    messages: Vec<Value>,
    closed: bool,
    stderr: String,
}

/// A request in flight.
pub struct Call {
    agent: Agent,
    pub id: u64,
}

impl Agent {
    /// Starts any MCP server, and shakes hands if the era does.
    pub fn spawn(home: &Home, mut command: Command, era: Era) -> Self {
        let mut process = Process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
        let inbox = Arc::<Watched<Inbox>>::default();
        let (stdout, stderr) = (process.child.stdout.take().unwrap(), process.child.stderr.take().unwrap());
        forward_lines(stdout, &inbox, |inbox, line| match line {
            Some(line) => inbox.messages.push(serde_json::from_str(&line).unwrap_or(Value::String(line))),
            None => inbox.closed = true,
        });
        forward_lines(stderr, &inbox, |inbox, line| inbox.stderr.extend(line.map(|line| line + "\n")));
        let agent = Self(Arc::new(Server {
            era,
            next_id: AtomicU64::new(1),
            stdin: Mutex::new(process.child.stdin.take()),
            inbox,
            process: Mutex::new(process),
            greeting: Mutex::default(),
            _home: home.clone(),
        }));
        if era == Era::Initialize {
            let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client_info()});
            *lock(&agent.0.greeting) = agent.request("initialize", hello)["result"].take();
            agent.notify("notifications/initialized", json!({}));
        }
        agent
    }

    /// The result of `initialize`.
    pub fn greeting(&self) -> Value {
        lock(&self.0.greeting).clone()
    }

    /// Calls a tool and waits for its reply.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.start_call(tool, arguments).wait()
    }

    /// The data of a call that must succeed.
    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> Value {
        self.expect(false, tool, arguments).json()
    }

    /// The `error` object of a call that must fail.
    #[track_caller]
    pub fn err(&self, tool: &str, arguments: Value) -> Value {
        self.expect(true, tool, arguments).json()["error"].take()
    }

    /// The text of a call that must succeed.
    #[track_caller]
    pub fn text(&self, tool: &str, arguments: Value) -> String {
        self.expect(false, tool, arguments).text
    }

    #[track_caller]
    fn expect(&self, is_error: bool, tool: &str, arguments: Value) -> Reply {
        let reply = self.call(tool, arguments.clone());
        let outcome = if is_error { "should have failed" } else { "failed" };
        assert!(reply.is_error == is_error, "{tool} {arguments} {outcome}:\n{}\n{}", reply.text, self.stderr());
        reply
    }

    /// Opens a tab with BrowserGoto.
    #[track_caller]
    pub fn open(&self, lane: Lane, url: &str) -> Tab {
        Tab::new(self, &self.ok("BrowserGoto", json!({"lane": lane.name(), "url": url})))
    }

    /// The entries of BrowserTabs.
    #[track_caller]
    pub fn tabs(&self) -> Vec<Value> {
        serde_json::from_value(self.ok("BrowserTabs", json!({}))["tabs"].take()).unwrap()
    }

    /// Waits until BrowserTabs lists a tab at this URL, such as one that the operator opened.
    #[track_caller]
    pub fn find_tab(&self, url: &str) -> Tab {
        let found = poll(|| self.tabs().into_iter().find(|tab| tab["url"] == url));
        Tab::new(self, &found.unwrap_or_else(|| panic!("no tab at {url} among {:?}", self.tabs())))
    }

    /// The entries of `tools/list`.
    #[track_caller]
    pub fn tools(&self) -> Vec<Value> {
        let response = self.request("tools/list", json!({}));
        response["result"]["tools"].as_array().unwrap_or_else(|| panic!("no tools in {response}")).clone()
    }

    #[track_caller]
    pub fn tool_names(&self) -> Vec<String> {
        self.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
    }

    /// Calls a tool without waiting.
    pub fn start_call(&self, tool: &str, arguments: Value) -> Call {
        self.start_request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// Sends any request and returns the whole response.
    #[track_caller]
    pub fn request(&self, method: &str, params: Value) -> Value {
        self.start_request(method, params).wait().response
    }

    /// Sends any request without waiting. Use it to pass a `_meta.progressToken`.
    pub fn start_request(&self, method: &str, mut params: Value) -> Call {
        if self.0.era == Era::Stateless {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
            params["_meta"]["io.modelcontextprotocol/clientInfo"] = client_info();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
        }
        let id = self.0.next_id.fetch_add(1, Ordering::Relaxed);
        self.send_line(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string());
        Call { agent: self.clone(), id }
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send_line(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends any bytes, and a line break.
    pub fn send_line(&self, line: impl AsRef<[u8]>) {
        let sent = lock(&self.0.stdin).as_mut().expect("stdin is closed").write_all(&[line.as_ref(), b"\n"].concat());
        sent.unwrap_or_else(|error| panic!("the server is gone: {error}\n{}", self.stderr()));
    }

    /// Waits for a message from the server that fits, and takes it out of the inbox.
    #[track_caller]
    pub fn take_message(&self, fits: impl Fn(&Value) -> bool) -> Value {
        let found = self.0.inbox.wait(|inbox| match inbox.messages.iter().position(&fits) {
            Some(index) => Some(Some(inbox.messages.remove(index))),
            None => inbox.closed.then_some(None),
        });
        let Some(Some(message)) = found else {
            let cause = if found.is_some() { "the server ended" } else { "no answer in time" };
            panic!("{cause}; unclaimed messages: {:?}\n{}", self.unclaimed(), self.stderr())
        };
        message
    }

    /// Waits for a notification, and returns its parameters.
    #[track_caller]
    pub fn notification(&self, method: &str) -> Value {
        self.take_message(|message| message["method"] == method)["params"].take()
    }

    /// The messages that nothing has waited for yet. A line that is not JSON is a string.
    pub fn unclaimed(&self) -> Vec<Value> {
        self.0.inbox.with(|inbox| inbox.messages.clone())
    }

    /// What the server has written to stderr so far.
    pub fn stderr(&self) -> String {
        self.0.inbox.with(|inbox| inbox.stderr.clone())
    }

    pub fn pid(&self) -> u32 {
        lock(&self.0.process).child.id()
    }

    /// Closes the server's stdin, as a client does when it is done, and waits for the exit.
    #[track_caller]
    pub fn close(&self) -> ExitStatus {
        lock(&self.0.stdin).take();
        eventually(|| lock(&self.0.process).child.try_wait().unwrap())
    }

    /// Sends SIGKILL to the server alone, and not to its children.
    pub fn kill(&self) {
        let child = &mut lock(&self.0.process).child;
        child.kill().and_then(|()| child.wait()).unwrap();
    }
}

impl Call {
    #[track_caller]
    pub fn wait(self) -> Reply {
        Reply::new(self.agent.take_message(|message| self.is_answered_by(message)))
    }

    /// Whether the reply has come.
    pub fn is_done(&self) -> bool {
        self.agent.unclaimed().iter().any(|message| self.is_answered_by(message))
    }

    pub fn cancel(&self) {
        self.agent.notify("notifications/cancelled", json!({"requestId": self.id}));
    }

    fn is_answered_by(&self, message: &Value) -> bool {
        message["id"] == self.id && message.get("method").is_none()
    }
}

fn client_info() -> Value {
    json!({"name": "tablane-tests", "version": env!("CARGO_PKG_VERSION")})
}

/// Hands each line of a stream to `store` on a thread of its own, and then `None`.
fn forward_lines(
    stream: impl Read + Send + 'static,
    inbox: &Arc<Watched<Inbox>>,
    store: fn(&mut Inbox, Option<String>),
) {
    let inbox = Arc::clone(inbox);
    thread::spawn(move || {
        for line in BufReader::new(stream).lines().map_while(Result::ok).map(Some).chain([None]) {
            inbox.with(|inbox| store(inbox, line));
        }
    });
}
