//! Gives files to a file field, to the chooser that a click opens, or to a drop zone. No field is ever guessed.

use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::action::Click;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::wire::Upload;

use super::settle::Watch;
use super::subject::Subject;
use super::{Sent, Stage, aim};

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Giving {
    Given,
    Disabled,
    TakesOne,
    NoInput,
}

impl Stage<'_> {
    pub(super) async fn upload(&self, node: NodeId, paths: &[String], watch: &Watch<'_>) -> ToolResult<Sent> {
        let files: Vec<_> =
            paths.iter().filter_map(|path| self.uploads.iter().find(|upload| upload.path == *path)).collect();
        self.on_node(node, Access::Act, async |subject, _| {
            let mut outcome = self.give(subject, "giveFiles", &files).await?;
            if outcome == Some(Giving::NoInput) {
                outcome = self.answer_chooser(subject, &files, watch).await?;
            }
            if outcome == Some(Giving::NoInput) {
                outcome = self.give(subject, "dropFiles", &files).await?.or(outcome);
            }
            match outcome {
                None => Ok(None),
                Some(Giving::Given) => Ok(Some(Sent { probe: Some(subject.frame.probe.clone()), ..Sent::default() })),
                Some(Giving::Disabled) => Err(aim::disabled()),
                Some(Giving::TakesOne) => Err(ErrorCode::ValueRejected.because("This field takes one file.")),
                Some(Giving::NoInput) => Err(self.with_fresh_lines(ErrorCode::ValueRejected.because(
                    "No file was given: that element is no file field or drop zone, and a click on it opened no chooser.",
                ))),
            }
        })
        .await
    }

    async fn give(&self, subject: &Subject, command: &str, files: &[&Upload]) -> ToolResult<Option<Giving>> {
        self.note_deed(subject, None);
        let mut refusal = None;
        let giving = async {
            let outcome: Option<Giving> =
                subject.frame.probe.call(command, json!({ "claim": subject.claim, "files": files })).await?;
            Ok(outcome
                .and_then(|outcome| if outcome == Giving::Given { Some(outcome) } else { refusal.replace(outcome) }))
        };
        let given = self.send(giving, Giving::Given).await?;
        Ok(self.unless_broken(given).or(refusal))
    }

    async fn answer_chooser(
        &self,
        subject: &Subject,
        files: &[&Upload],
        watch: &Watch<'_>,
    ) -> ToolResult<Option<Giving>> {
        let Some(spot) = self.reach(subject, true).await? else { return Ok(None) };
        let probe = &subject.frame.probe;
        probe.run("offerFiles", json!(files)).await?;
        let clicked = async {
            let sent = self.click_spot(subject, &spot, &Click::PLAIN).await?;
            watch.quiet(probe, true).await.map(|_| sent)
        };
        let clicked = clicked.await;
        let outcome: ToolResult<Option<Giving>> = probe.call("offerFiles", Value::Null).await;
        if clicked?.is_none() {
            return Ok(None);
        }
        let outcome = outcome?.unwrap_or(Giving::NoInput);
        if outcome == Giving::NoInput {
            self.observe().await?;
        }
        Ok(Some(outcome))
    }
}
