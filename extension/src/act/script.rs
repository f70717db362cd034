//! Runs an agent's script in the page. The host offers this only with `--allow-eval`.

use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::calls::Receipt;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::markers::escape_line;
use tablane_shared::reader::clip_to_tokens;

use super::{Sent, Stage};
use crate::bridge;
use crate::probe::ANSWER_MS;
use crate::time::Deadline;

const LONGEST_RESULT_BYTES: usize = 200_000;

#[derive(Default, Deserialize)]
struct Outcome {
    json: Option<String>,
    thrown: Option<String>,
}

impl Stage<'_> {
    pub(super) async fn evaluate(&self, script: &str) -> ToolResult<Sent> {
        if bridge::is_live() {
            return Err(ErrorCode::Unsupported.because("eval works on the automation lane only."));
        }
        let outcome =
            self.send(async { self.run_script(script).await.map(Some) }, Outcome::default()).await?.unwrap_or_default();
        if let Some(thrown) = outcome.thrown {
            return Err(ErrorCode::BrowserError
                .because("The script threw:")
                .with_page(clip_to_tokens(&escape_line(&thrown), 300)));
        }
        if outcome.json.as_ref().is_some_and(|json| json.len() > LONGEST_RESULT_BYTES) {
            return Err(
                ErrorCode::TooLarge.because(format!("The script ran, but returned over {LONGEST_RESULT_BYTES} bytes."))
            );
        }
        Ok(Sent { receipt: Receipt { value: outcome.json, ..Receipt::default() }, ..Sent::default() })
    }

    async fn run_script(&self, script: &str) -> ToolResult<Outcome> {
        // The debugger is not bound by the page's Content Security Policy.
        let Some(debugger) = &self.debugger else { return self.probe.call("evaluate", json!(script)).await };
        let evaluated = debugger.call::<Value>(
            "Runtime.evaluate",
            json!({ "expression": script, "awaitPromise": true, "returnByValue": true }),
        );
        let evaluated = Deadline::after(ANSWER_MS).race(self.tab.unless_blocked(async { Ok(evaluated.await?) })).await;
        let evaluated = evaluated.ok_or_else(|| ErrorCode::Timeout.because("The script did not finish in time."))??;
        let thrown = evaluated
            .pointer("/exceptionDetails/exception")
            .map(|thrown| thrown.get("description").unwrap_or(&thrown["value"]));
        Ok(Outcome {
            json: evaluated.pointer("/result/value").map(Value::to_string),
            thrown: thrown.map(Value::to_string),
        })
    }
}
