//! A minimal client for Marionette, Firefox's remote protocol.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;

use serde_json::{Value, json};

use crate::{DEADLINE, eventually};

pub struct Marionette {
    stream: BufReader<TcpStream>,
    last_id: u64,
}

impl Marionette {
    /// Starts a session with the Firefox that runs on this profile.
    pub(crate) fn connect(profile: &Path) -> Self {
        let port = eventually(|| fs::read_to_string(profile.join("MarionetteActivePort")).ok()?.trim().parse().ok());
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_read_timeout(Some(DEADLINE)).and_then(|()| stream.set_nodelay(true)).unwrap();
        let mut client = Self { stream: BufReader::new(stream), last_id: 0 };
        let _greeting = client.receive();
        client.send("WebDriver:NewSession", json!({"unhandledPromptBehavior": "ignore", "pageLoadStrategy": "eager"}));
        client
    }

    /// A command such as `WebDriver:Navigate`, which must succeed. A result's `value` wrapper is removed.
    #[track_caller]
    pub fn send(&mut self, command: &str, params: Value) -> Value {
        self.try_send(command, params).unwrap_or_else(|error| panic!("{command}: {error}"))
    }

    /// A command's result or its error.
    #[track_caller]
    pub fn try_send(&mut self, command: &str, params: Value) -> Result<Value, Value> {
        self.last_id += 1;
        let message = json!([0, self.last_id, command, params]).to_string();
        self.stream.get_mut().write_all(format!("{}:{message}", message.len()).as_bytes()).expect("Firefox is gone");
        let [_, _, error, mut result]: [Value; 4] = serde_json::from_value(self.receive()).unwrap();
        if error.is_null() { Ok(result.get_mut("value").map(Value::take).unwrap_or(result)) } else { Err(error) }
    }

    /// The value of an expression in the current tab, awaited if it is a promise.
    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        self.send("WebDriver:ExecuteScript", json!({"script": format!("return ({expression})"), "args": []}))
    }

    #[track_caller]
    fn receive(&mut self) -> Value {
        let mut prefix = Vec::new();
        self.stream.read_until(b':', &mut prefix).expect("Firefox did not answer");
        assert_eq!(prefix.pop(), Some(b':'), "Firefox is gone");
        let mut message = vec![0; String::from_utf8(prefix).unwrap().parse().unwrap()];
        self.stream.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }
}
