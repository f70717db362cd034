//! Selects words, so that the next keys act on them.

use tablane_shared::calls::action::Click;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::keys::Modifier;
use tablane_shared::probe::commands::{FindWords, NextFrame, ReadSelection, ScrollIntoView};
use tablane_shared::text::words::single_spaced;

use super::aim::{self, Spot};
use super::stage::Sent;
use super::{Stage, guard, pointer, subject};

pub async fn highlight(stage: &Stage<'_>, node: NodeId, words: &str, occurrence: usize) -> ToolResult<Sent> {
    let words = single_spaced(words);
    let found = subject::on_node(stage, node, Access::Act, async |subject, info| {
        let (probe, claim, selects) = (&subject.frame.probe, || subject.claim.clone(), info.drawn_editor.is_none());
        if selects {
            probe.run(ScrollIntoView { claim: claim() }).await?;
        }
        let find = || probe.call(FindWords { claim: claim(), words: words.clone(), occurrence, selects });
        // The first call gives an editor the focus, and it puts its own selection back.
        if selects && find().await?.is_some() {
            probe.run(NextFrame {}).await?;
        }
        let ends = find().await?;
        Ok(ends.map(|ends| (subject.clone(), info.drawn_editor, ends)))
    });
    let missed = || ErrorCode::ValueRejected.because("The page did not let those words be selected.");
    let (subject, editor, ends) = found.await?;
    let Some(editor) = editor else {
        stage.call.sent(true);
        subject.frame.probe.run(NextFrame {}).await?;
        let selected = subject.frame.probe.call(ReadSelection {}).await?;
        // A style may show the words in another case.
        let is_selected = selected.to_lowercase().split_whitespace().eq(words.to_lowercase().split_whitespace());
        return is_selected.then(|| guard::sent_to(stage, &subject)).ok_or_else(missed);
    };
    // Such an editor knows only the selection that the pointer makes.
    let mut sent = None;
    for (local, modifiers) in ends.into_iter().zip([Vec::new(), vec![Modifier::Shift]]) {
        let click = Click { modifiers, ..Click::PLAIN };
        let clicked = subject::on_node(stage, editor, Access::Act, async |surface, _| {
            let top = aim::in_viewport(stage, &surface.frame, local).await?.map_err(|_| missed())?;
            pointer::click_spot(stage, surface, &Spot { local, top, link: None }, &click).await
        });
        sent = Some(clicked.await?);
    }
    sent.ok_or_else(missed)
}
