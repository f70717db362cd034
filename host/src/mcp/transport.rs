//! JSON-RPC lines on standard input and output. The library's own transport drops a malformed line without a word;
//! this one answers it with the cause.

use std::io;
use std::sync::Arc;

use futures::StreamExt;
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::io::{StdioWriter, stdio_pipes};
use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::json::to_text;
use tokio::io::AsyncWriteExt;
use tokio::sync::{Mutex, mpsc};
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};

const MOST_LINE_BYTES: usize = 16 << 20;

pub struct Stdio {
    messages: mpsc::Receiver<ClientJsonRpcMessage>,
    output: Arc<Mutex<StdioWriter>>,
}

impl Stdio {
    pub fn start() -> Self {
        let (input, output) = stdio_pipes();
        let (inbox, messages) = mpsc::channel(16);
        let output = Arc::new(Mutex::new(output));
        let errors = output.clone();
        tokio::spawn(async move {
            let mut lines = FramedRead::new(
                input,
                AnyDelimiterCodec::new_with_max_length(b"\n".to_vec(), Vec::new(), MOST_LINE_BYTES),
            );
            while let Some(line) = lines.next().await {
                let parsed = match line {
                    Ok(line) => parse(&line),
                    Err(AnyDelimiterCodecError::Io(_)) => break,
                    Err(_) => {
                        // After an error the stream ends once, then goes on past the long line.
                        lines.next().await;
                        Err(refusal(
                            &Value::Null,
                            ErrorCode::INVALID_REQUEST,
                            format!("The line is over {} MiB.", MOST_LINE_BYTES >> 20),
                        ))
                    }
                };
                match parsed {
                    Ok(Some(message)) => drop(inbox.send(message).await),
                    Ok(None) => {}
                    Err(error) => drop(write_line(errors.clone(), error.to_string()).await),
                }
            }
        });
        Self { messages, output }
    }
}

fn refusal(id: &Value, code: ErrorCode, message: String) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}

/// `None` for a line that needs no answer. The error is the response to send.
fn parse(line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, Value> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Ok(None);
    }
    let value: Value = serde_json::from_slice(line)
        .map_err(|error| refusal(&Value::Null, ErrorCode::PARSE_ERROR, format!("The line is not JSON: {error}.")))?;
    let id = Some(&value["id"]).filter(|id| id.is_string() || id.is_i64());
    let invalid = |cause: &str| {
        Err(refusal(id.unwrap_or(&Value::Null), ErrorCode::INVALID_REQUEST, format!("Invalid request: {cause}.")))
    };
    let bad_params = |cause: &str| {
        Err(refusal(id.unwrap_or(&Value::Null), ErrorCode::INVALID_PARAMS, format!("Invalid params: {cause}.")))
    };
    let is_call = value["method"] == "tools/call" && id.is_some();
    match ClientJsonRpcMessage::deserialize(&value) {
        _ if !value.is_object() => invalid("a message is one JSON object"),
        // The server asks nothing, so it awaits no response.
        _ if value.get("result").or(value.get("error")).is_some() => Ok(None),
        _ if value["jsonrpc"] != "2.0" => invalid("jsonrpc must be \"2.0\""),
        _ if !value["method"].is_string() => invalid("method must be a string"),
        _ if value.get("id").is_some() && id.is_none() => invalid("id must be a string or an integer"),
        _ if is_call && !value["params"]["name"].is_string() => bad_params("name must be a tool's name"),
        _ if is_call && value["params"].get("arguments").is_some_and(|arguments| !arguments.is_object()) => {
            bad_params("arguments must be an object")
        }
        Ok(message) => Ok(Some(message)),
        Err(_) if id.is_none() => Ok(None),
        Err(_) => bad_params(&format!("they do not fit {}", value["method"])),
    }
}

async fn write_line(output: Arc<Mutex<StdioWriter>>, mut line: String) -> io::Result<()> {
    line.push('\n');
    let mut output = output.lock().await;
    output.write_all(line.as_bytes()).await?;
    output.flush().await
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        write_line(self.output.clone(), to_text(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
