//! Key presses.

use serde_json::json;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::keys::Chord;
use tablane_shared::probe::commands::{DescribeFocus, PlayKey, ReadLink, TakeFocus};
use tablane_shared::probe::{HeldKeys, PlayedKey};

use super::stage::Sent;
use super::subject::{self, Subject};
use super::{Stage, aim, follow, guard};
use crate::context::connection;

pub async fn press(stage: &Stage<'_>, node: Option<NodeId>, chord: &Chord) -> ToolResult<Sent> {
    if chord.uses_clipboard() && (connection::is_live() || stage.debugger.is_none()) {
        return Err(ErrorCode::Unsupported.because("The clipboard is out of reach here. Use fill to enter text."));
    }
    let Some(node) = node else { return press_on(stage, &subject::focused(stage).await?, chord).await };
    subject::on_node(stage, node, Access::Act, async |subject, target| {
        if target.disabled {
            return Err(aim::disabled());
        }
        match subject.frame.probe.call(TakeFocus { claim: subject.claim.clone() }).await? {
            None => Ok(None),
            Some(true) => press_on(stage, subject, chord).await.map(Some),
            Some(false) => Err(ErrorCode::NodeDisabled
                .because("The element does not take the keyboard's focus. Click it, then press without a nodeId.")),
        }
    })
    .await
}

async fn press_on(stage: &Stage<'_>, subject: &Subject, chord: &Chord) -> ToolResult<Sent> {
    if chord.key == "Enter"
        && let Some(link) = subject.frame.probe.call(ReadLink { handle: subject.handle }).await?
    {
        follow::require_clickable(stage, &link).await?;
    }
    let input = async {
        let Some(debugger) = &stage.debugger else {
            let focus = subject.frame.probe.call(DescribeFocus {}).await?;
            return subject.frame.probe.run(PlayKey { key: PlayedKey::of(chord, &focus) }).await;
        };
        let key = |kind: &str| {
            let modifiers = HeldKeys::of(&chord.modifiers).bits();
            json!({ "type": kind, "key": chord.key, "code": chord.code, "windowsVirtualKeyCode": chord.key_code, "modifiers": modifiers })
        };
        let mut down = key(if chord.text().is_some() { "keyDown" } else { "rawKeyDown" });
        down["text"] = json!(chord.text().unwrap_or_default());
        // On macOS the editing shortcuts belong to the menu bar, which the debugger's keys do not reach.
        down["commands"] = json!(chord.is_command("a").then_some("selectAll").as_slice());
        guard::dispatch(stage, debugger, "Input.dispatchKeyEvent", [down, key("keyUp")].into_iter()).await
    };
    let expectations = stage.expectations.borrow().clone();
    let delivered = guard::guarded(stage, subject, "keydown", 1, input).await?;
    if chord.key == "Tab" {
        stage.expectations.replace(expectations);
    }
    delivered.then(|| guard::sent_to(stage, subject)).ok_or_else(guard::missed)
}
