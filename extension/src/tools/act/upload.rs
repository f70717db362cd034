//! Gives files to a file field, to the chooser that a click opens, or to a drop zone. No field is ever guessed.

use tablane_shared::calls::action::Click;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::probe::commands::{Command, DropFiles, GiveFiles, OfferFiles};
use tablane_shared::probe::{Giving, Upload};

use super::settle::Watch;
use super::stage::Sent;
use super::subject::{self, Subject};
use super::{Stage, aim, pointer};

pub async fn upload(stage: &Stage<'_>, node: NodeId, paths: &[String], watch: &Watch<'_>) -> ToolResult<Sent> {
    let files: Vec<_> = paths
        .iter()
        .filter_map(|path| stage.plan.uploads.iter().find(|upload| upload.path == *path))
        .cloned()
        .collect();
    subject::on_node(stage, node, Access::Act, async |subject, _| {
        let claim = || subject.claim.clone();

        let mut outcome = give(stage, subject, GiveFiles { claim: claim(), files: files.clone() }).await?;
        if outcome == Some(Giving::NoInput) {
            outcome = answer_chooser(stage, subject, &files, watch).await?;
        }
        if outcome == Some(Giving::NoInput) {
            outcome = give(stage, subject, DropFiles { claim: claim(), files: files.clone() }).await?.or(outcome);
        }
        match outcome {
            None => Ok(None),
            Some(Giving::Given) => Ok(Some(Sent { probe: Some(subject.frame.probe.clone()), ..Sent::default() })),
            Some(Giving::Disabled) => Err(aim::disabled()),
            Some(Giving::TakesOne) => Err(ErrorCode::ValueRejected.because("This field takes one file.")),
            Some(Giving::NoInput) => Err(ErrorCode::ValueRejected.because(
                "No file was given: that element is no file field or drop zone, and a click on it opened no chooser.",
            )),
        }
    })
    .await
}

async fn give(
    stage: &Stage<'_>,
    subject: &Subject,
    command: impl Command<Reply = Option<Giving>>,
) -> ToolResult<Option<Giving>> {
    subject::note_deed(stage, subject, None);
    let mut refusal = None;
    let giving = async {
        let outcome: Option<Giving> = subject.frame.probe.call(command).await?;
        Ok(outcome.and_then(|outcome| if outcome == Giving::Given { Some(outcome) } else { refusal.replace(outcome) }))
    };
    let given = stage.send(giving, Giving::Given).await?;
    Ok(subject::unless_broken(stage, given).or(refusal))
}

async fn answer_chooser(
    stage: &Stage<'_>,
    subject: &Subject,
    files: &[Upload],
    watch: &Watch<'_>,
) -> ToolResult<Option<Giving>> {
    let Some(spot) = aim::reach(stage, subject, true).await? else { return Ok(None) };
    let probe = &subject.frame.probe;
    probe.run(OfferFiles { files: Some(files.to_vec()) }).await?;
    let clicked = async {
        let sent = pointer::click_spot(stage, subject, &spot, &Click::PLAIN).await?;
        watch.quiet(probe, true).await.map(|_| sent)
    };
    let clicked = clicked.await;
    let outcome: ToolResult<Option<Giving>> = probe.call(OfferFiles { files: None }).await;
    if clicked?.is_none() {
        return Ok(None);
    }
    let outcome = outcome?.unwrap_or(Giving::NoInput);
    if outcome == Giving::NoInput {
        stage.observe().await?;
    }
    Ok(Some(outcome))
}
