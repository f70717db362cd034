//! Key presses.

use serde_json::json;
use tablane_shared::calls::action::{Click, Place};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::keys::Chord;
use tablane_shared::probe::commands::{DescribeFocus, PlayKey, ReadLink, TakeFocus};
use tablane_shared::probe::{HeldKeys, PlayedKey};
use tablane_shared::reader::NodeInfo;
use tablane_shared::secrets::is_card_number;

use super::stage::{Sent, is_cut_short};
use super::subject::{self, Subject};
use super::{Stage, aim, fields, follow, guard, pointer};
use crate::context::connection;

pub async fn press(stage: &Stage<'_>, node: Option<NodeId>, chord: &Chord) -> ToolResult<Sent> {
    if chord.uses_clipboard() && (connection::is_live() || stage.debugger().is_none()) {
        return Err(ErrorCode::Unsupported.because("The clipboard is out of reach here. Use fill to enter text."));
    }
    let Some(node) = node else { return press_on(stage, &subject::focused(stage).await?, chord).await };
    subject::on_node(stage, node, Access::Act, async |subject, info| {
        if info.disabled {
            return Err(aim::disabled());
        }
        match subject.frame.probe.call(TakeFocus { claim: subject.claim.clone(), caret_at_end: false }).await? {
            None => Ok(None),
            Some(true) => press_on(stage, subject, chord).await.map(Some),
            Some(false) => Err(ErrorCode::NodeDisabled
                .because("The element does not take the keyboard's focus. Click it, then press without a nodeId.")),
        }
    })
    .await
}

pub async fn type_text(stage: &Stage<'_>, node: Option<NodeId>, text: &str) -> ToolResult<Sent> {
    if let Some(node) = node {
        let focus = async |subject: &Subject, _: &NodeInfo| {
            subject.frame.probe.call(TakeFocus { claim: subject.claim.clone(), caret_at_end: true }).await
        };
        if !subject::on_node(stage, node, Access::Act, focus).await? {
            pointer::click(stage, Place::Node(node), &Click::PLAIN).await?;
        }
    }
    let (page, mut focus) = (stage.current_snapshot().await?, subject::focused(stage).await?);
    let field = stage.known_at((focus.frame.key, focus.handle));
    if field.is_some_and(|(id, info)| info.is_secret || page.code_boxes(id).len() > 2) || is_card_number(text) {
        fields::remember_secret(stage, text, Some(focus.handle));
    }
    // Keys that no field takes are a page's shortcuts, which `press` is for.
    if !focus.frame.probe.call(DescribeFocus {}).await?.may_take_text() {
        return Err(ErrorCode::NoTarget
            .because("Nothing has the keyboard's focus. Click a field first, or name it: type TARGET 'text'."));
    }
    let mut sent = Sent::default();
    for character in text.chars().filter(|character| *character != '\r') {
        sent = press_on(stage, &focus, &Chord::typing(character)).await?;
        match subject::focused(stage).await {
            Err(error) if is_cut_short(&error) && text.ends_with(character) => break,
            next => focus = next?,
        }
    }
    Ok(sent)
}

async fn press_on(stage: &Stage<'_>, subject: &Subject, chord: &Chord) -> ToolResult<Sent> {
    let (written, is_mac) = (chord, crate::browser::is_mac());
    let chord = &if is_mac { chord.clone().on_a_mac() } else { chord.clone() };
    if chord.key == "Enter"
        && let Some(link) = subject.frame.probe.call(ReadLink { handle: subject.handle }).await?
    {
        follow::require_clickable(stage, &link).await?;
    }
    let input = async {
        let Some(debugger) = stage.debugger() else {
            let focus = subject.frame.probe.call(DescribeFocus {}).await?;
            return subject
                .frame
                .probe
                .run(PlayKey { key: PlayedKey { effect: written.effect_on(&focus), ..PlayedKey::of(chord, &focus) } })
                .await;
        };
        let key = |kind: &str| {
            let modifiers = HeldKeys::of(&chord.modifiers).bits();
            json!({ "type": kind, "key": chord.key, "code": chord.code, "windowsVirtualKeyCode": chord.key_code, "modifiers": modifiers })
        };
        let mut down = key(if chord.text().is_some() { "keyDown" } else { "rawKeyDown" });
        down["text"] = json!(chord.text().unwrap_or_default());
        down["commands"] = json!(
            chord.mac_command().filter(|_| is_mac).or(chord.is_command("a").then(|| "selectAll".to_owned())).as_slice()
        );
        guard::dispatch(stage, debugger, "Input.dispatchKeyEvent", [down, key("keyUp")].into_iter()).await
    };
    let expectations = stage.expectations.borrow().clone();
    let was_trusted = stage.debugger().is_some();
    let delivered = guard::guarded(stage, subject, "keydown", 1, input).await?;
    if !delivered && was_trusted && stage.debugger().is_none() {
        return Box::pin(press_on(stage, subject, written)).await;
    }
    if chord.key == "Tab" {
        stage.expectations.replace(expectations);
    }
    delivered.then(|| guard::sent_to(stage, subject)).ok_or_else(guard::missed)
}
