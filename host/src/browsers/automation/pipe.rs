//! Chromium's debugging pipe.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use tablane_shared::urls;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::process::Command;

pub struct Pipe {
    input: BufReader<Box<dyn AsyncRead + Send + Sync + Unpin>>,
    output: Box<dyn AsyncWrite + Send + Sync + Unpin>,
    last_id: u64,
    /// What has come of the next message, which outlasts a wait that was given up.
    unfinished: Vec<u8>,
    /// They must be open when the browser starts.
    #[cfg(windows)]
    _its_ends: [std::os::windows::io::OwnedHandle; 2],
}

impl Pipe {
    #[cfg(unix)]
    pub fn attach_to(command: &mut Command) -> Result<Self> {
        use command_fds::{CommandFdExt, FdMapping};
        use tokio::net::unix::pipe::pipe;

        let ((output, its_input), (its_output, input)) = (pipe()?, pipe()?);
        command.fd_mappings(vec![
            FdMapping { parent_fd: its_input.into_blocking_fd()?, child_fd: 3 },
            FdMapping { parent_fd: its_output.into_blocking_fd()?, child_fd: 4 },
        ])?;
        Ok(Self {
            input: BufReader::new(Box::new(input)),
            output: Box::new(output),
            last_id: 0,
            unfinished: Vec::new(),
        })
    }

    #[cfg(windows)]
    pub fn attach_to(command: &mut Command) -> Result<Self> {
        use std::os::windows::io::{AsRawHandle, OwnedHandle};

        let ((its_input, output), (input, its_output)) = (std::io::pipe()?, std::io::pipe()?);
        let its_ends = [OwnedHandle::from(its_input), OwnedHandle::from(its_output)];
        its_ends.iter().try_for_each(|end| crate::system::platform::let_inherit(end, true))?;
        let [reads, writes] = its_ends.each_ref().map(|end| end.as_raw_handle() as usize);
        command.arg(format!("--remote-debugging-io-pipes={reads},{writes}"));
        let file = |end: OwnedHandle| Box::new(tokio::fs::File::from_std(end.into()));
        Ok(Self {
            input: BufReader::new(file(input.into())),
            output: file(output.into()),
            last_id: 0,
            unfinished: Vec::new(),
            _its_ends: its_ends,
        })
    }

    pub async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.call_in(&Value::Null, method, params).await
    }

    /// Runs a script in an empty page of an origin, without asking its server for one.
    pub async fn run_at(&mut self, origin: &str, script: &str) -> Result<()> {
        ensure!(urls::is_web(origin), "it is no web origin");
        let target = self.call("Target.createTarget", json!({ "url": "about:blank" })).await?;
        let attached =
            self.call("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true })).await?;
        let session = &attached["sessionId"];
        self.call_in(session, "Fetch.enable", json!({})).await?;
        let navigation = self.send(session, "Page.navigate", json!({ "url": origin })).await?;
        let paused =
            self.next(|message| message["method"] == "Fetch.requestPaused" || message["id"] == navigation).await?;
        let headers = json!([{ "name": "content-type", "value": "text/html" }]);
        let page = json!({ "requestId": paused["params"]["requestId"], "responseCode": 200, "responseHeaders": headers, "body": "PHA+" });
        ensure!(paused["id"].is_null(), "it cannot be opened");
        self.send(session, "Fetch.fulfillRequest", page).await?;
        self.next(|message| message["id"] == navigation).await?;
        let ran = self.call_in(session, "Runtime.evaluate", json!({ "expression": script })).await?;
        ensure!(ran["exceptionDetails"].is_null(), "the browser refused it");
        self.call("Target.closeTarget", target).await.map(drop)
    }

    async fn call_in(&mut self, session: &Value, method: &str, params: Value) -> Result<Value> {
        let id = self.send(session, method, params).await?;
        let mut reply = self.next(|message| message["id"] == id).await?;
        match reply.get("error") {
            Some(error) => bail!("{method} failed: {}", error["message"]),
            None => Ok(reply["result"].take()),
        }
    }

    async fn send(&mut self, session: &Value, method: &str, params: Value) -> Result<u64> {
        self.last_id += 1;
        let message = json!({ "id": self.last_id, "sessionId": session, "method": method, "params": params });
        self.output.write_all(format!("{}\0", tablane_shared::json::to_data(&message)).as_bytes()).await?;
        self.output.flush().await?;
        Ok(self.last_id)
    }

    async fn next(&mut self, is_awaited: impl Fn(&Value) -> bool) -> Result<Value> {
        loop {
            self.input.read_until(0, &mut self.unfinished).await?;
            let text = std::mem::take(&mut self.unfinished);
            let message = serde_json::from_slice(text.strip_suffix(&[0]).context("it closed its pipe")?)?;
            if is_awaited(&message) {
                return Ok(message);
            }
        }
    }
}
