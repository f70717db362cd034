//! Runs an agent's script in the page. The host offers this only with `--allow-eval`.

use serde_json::{Value, json};
use tablane_shared::calls::Receipt;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::probe::Evaluated;
use tablane_shared::probe::commands::Evaluate;
use tablane_shared::text::markers::escape_line;
use tablane_shared::text::tokens::clip_to_tokens;

use super::Stage;
use super::stage::Sent;
use crate::browser::time::Deadline;
use crate::context::connection;
use crate::tabs::probe::ANSWER_MS;

const LONGEST_RESULT_BYTES: usize = 200_000;

pub async fn evaluate(stage: &Stage<'_>, script: &str) -> ToolResult<Sent> {
    if connection::is_live() {
        return Err(ErrorCode::Unsupported.because("eval works on the automation lane only."));
    }
    let outcome = stage
        .send(async { run_script(stage, script).await.map(Some) }, Evaluated::default())
        .await?
        .unwrap_or_default();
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

async fn run_script(stage: &Stage<'_>, script: &str) -> ToolResult<Evaluated> {
    // The debugger is not bound by the page's Content Security Policy.
    let Some(debugger) = stage.debugger() else {
        return stage.probe.call(Evaluate { script: script.to_owned() }).await;
    };
    let evaluated = debugger.call::<Value>(
        "Runtime.evaluate",
        json!({ "expression": script, "awaitPromise": true, "returnByValue": true }),
    );
    let evaluated = Deadline::after(ANSWER_MS).race(stage.tab.unless_blocked(async { Ok(evaluated.await?) })).await;
    let evaluated = evaluated.ok_or_else(|| ErrorCode::Timeout.because("The script did not finish in time."))??;
    let thrown = evaluated
        .pointer("/exceptionDetails/exception")
        .map(|thrown| thrown.get("description").unwrap_or(&thrown["value"]));
    Ok(Evaluated {
        json: evaluated.pointer("/result/value").map(Value::to_string),
        thrown: thrown.map(Value::to_string),
    })
}
