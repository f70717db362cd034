//! A minimal client for Chromium's DevTools protocol, over its debugging pipe.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::Command;

use command_fds::{CommandFdExt, FdMapping};
use serde_json::{Value, json};

use crate::DEADLINE;

pub struct Cdp {
    stream: BufReader<UnixStream>,
    last_id: u64,
    /// Events that came while a reply was awaited.
    events: VecDeque<Value>,
}

impl Cdp {
    /// Gives a Chromium that is about to start its debugging pipe.
    pub fn attach_to(chromium: &mut Command) -> Self {
        let (ours, theirs) = UnixStream::pair().unwrap();
        ours.set_read_timeout(Some(DEADLINE)).unwrap();
        let ends = [3, 4].map(|child_fd| FdMapping { parent_fd: theirs.try_clone().unwrap().into(), child_fd });
        chromium.arg("--remote-debugging-pipe").fd_mappings(ends.into()).unwrap();
        Self { stream: BufReader::new(ours), last_id: 0, events: VecDeque::new() }
    }

    /// A command to the browser, which must succeed.
    #[track_caller]
    pub fn send(&mut self, method: &str, params: Value) -> Value {
        self.send_to("", method, params)
    }

    /// A command to a session, which must succeed.
    #[track_caller]
    pub fn send_to(&mut self, session: &str, method: &str, params: Value) -> Value {
        self.try_send(session, method, params).unwrap_or_else(|error| panic!("{method}: {error}"))
    }

    /// A command's result or its error. The empty session is the browser's.
    #[track_caller]
    pub fn try_send(&mut self, session: &str, method: &str, params: Value) -> Result<Value, Value> {
        self.last_id += 1;
        let mut command = json!({"id": self.last_id, "method": method, "params": params});
        if !session.is_empty() {
            command["sessionId"] = json!(session);
        }
        self.stream.get_mut().write_all(format!("{command}\0").as_bytes()).expect("Chromium is gone");
        loop {
            let mut message = self.receive();
            if message["id"] == self.last_id {
                return message.get_mut("result").map(Value::take).ok_or_else(|| message["error"].take());
            }
            self.events.push_back(message);
        }
    }

    /// Waits for an event that fits, dropping those before it, and returns its parameters.
    #[track_caller]
    pub fn event(&mut self, method: &str, fits: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut event = self.events.pop_front().unwrap_or_else(|| self.receive());
            if event["method"] == method && fits(&event["params"]) {
                return event["params"].take();
            }
        }
    }

    /// Loads a URL in a page's session, and waits for DOMContentLoaded.
    #[track_caller]
    pub fn navigate(&mut self, session: &str, url: &str) {
        let started = self.send_to(session, "Page.navigate", json!({"url": url}));
        assert!(started.get("errorText").is_none(), "{url}: {started}");
        // A move to a fragment has no loader.
        if let Some(loader) = started.get("loaderId") {
            self.event("Page.lifecycleEvent", |event| {
                event["name"] == "DOMContentLoaded" && event["loaderId"] == *loader
            });
        }
    }

    /// The pages, workers and frames, each with `targetId`, `type` and `url`.
    pub fn targets(&mut self) -> Vec<Value> {
        serde_json::from_value(self.send("Target.getTargets", json!({}))["targetInfos"].take()).unwrap()
    }

    /// Starts a session with a target.
    #[track_caller]
    pub fn attach(&mut self, target_id: &Value) -> String {
        let attached = self.send("Target.attachToTarget", json!({"targetId": target_id, "flatten": true}));
        attached["sessionId"].as_str().unwrap().to_owned()
    }

    /// Starts a session with a page, ready for [`Cdp::navigate`].
    #[track_caller]
    pub fn attach_page(&mut self, target_id: &Value) -> String {
        let session = self.attach(target_id);
        self.send_to(&session, "Page.enable", json!({}));
        self.send_to(&session, "Page.setLifecycleEventsEnabled", json!({"enabled": true}));
        session
    }

    /// The value of an expression, awaited if it is a promise.
    #[track_caller]
    pub fn eval(&mut self, session: &str, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut outcome = self.send_to(session, "Runtime.evaluate", params);
        assert!(outcome.get("exceptionDetails").is_none(), "{expression} threw: {outcome}");
        outcome["result"]["value"].take()
    }

    #[track_caller]
    fn receive(&mut self) -> Value {
        let mut message = Vec::new();
        self.stream.read_until(0, &mut message).expect("Chromium did not answer");
        assert_eq!(message.pop(), Some(0), "Chromium is gone");
        serde_json::from_slice(&message).unwrap()
    }
}
