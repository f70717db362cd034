//! Key presses.

use serde_json::{Value, json};
use tablane_shared::calls::Modifier;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::keys::{Chord, Focus};

use super::subject::Subject;
use super::{Sent, Stage, aim};
use crate::bridge;

/// In the order of their bits in the debugger's protocol, with their names in DOM events.
const MODIFIERS: [(Modifier, &str); 4] = [
    (Modifier::Alt, "altKey"),
    (Modifier::Control, "ctrlKey"),
    (Modifier::Meta, "metaKey"),
    (Modifier::Shift, "shiftKey"),
];

pub fn modifier_bits(held: &[Modifier]) -> u8 {
    (0..).zip(MODIFIERS).filter(|(_, (modifier, _))| held.contains(modifier)).map(|(bit, _)| 1 << bit).sum()
}

pub fn with_modifiers(mut init: Value, held: &[Modifier]) -> Value {
    for (modifier, name) in MODIFIERS {
        init[name] = json!(held.contains(&modifier));
    }
    init
}

pub fn key_init(chord: &Chord) -> Value {
    with_modifiers(json!({ "key": chord.key, "code": chord.code, "keyCode": chord.key_code }), &chord.modifiers)
}

/// A key as the probe plays it.
pub fn played_key(chord: &Chord, focus: &Focus) -> Value {
    let char_code = chord.text().and_then(|text| text.chars().next()).map(u32::from);
    json!({ "init": key_init(chord), "charCode": char_code, "effect": chord.effect_on(focus) })
}

impl Stage<'_> {
    pub(super) async fn press(&self, node: Option<NodeId>, chord: &Chord) -> ToolResult<Sent> {
        if chord.uses_clipboard() && (bridge::is_live() || self.debugger.is_none()) {
            return Err(ErrorCode::Unsupported.because("The clipboard is out of reach here. Use fill to enter text."));
        }
        let Some(node) = node else { return self.press_on(&self.focused().await?, chord).await };
        self.on_node(node, Access::Act, async |subject, target| {
            if target.disabled {
                return Err(aim::disabled());
            }
            match subject.frame.probe.call("focus", json!(subject.claim)).await? {
                None => Ok(None),
                Some(true) => self.press_on(subject, chord).await.map(Some),
                Some(false) => Err(ErrorCode::NodeDisabled
                    .because("The element does not take the keyboard's focus. Click it, then press without a nodeId.")),
            }
        })
        .await
    }

    async fn press_on(&self, subject: &Subject, chord: &Chord) -> ToolResult<Sent> {
        if chord.key == "Enter"
            && let Some(link) = subject.frame.probe.call("link", json!(subject.handle)).await?
        {
            self.require_clickable(&link).await?;
        }
        let input = async {
            let Some(debugger) = &self.debugger else {
                let focus = subject.frame.probe.call("describeFocus", Value::Null).await?;
                return subject.frame.probe.run("playKey", played_key(chord, &focus)).await;
            };
            let key = |kind: &str| {
                let modifiers = modifier_bits(&chord.modifiers);
                json!({ "type": kind, "key": chord.key, "code": chord.code, "windowsVirtualKeyCode": chord.key_code, "modifiers": modifiers })
            };
            let mut down = key(if chord.text().is_some() { "keyDown" } else { "rawKeyDown" });
            down["text"] = json!(chord.text().unwrap_or_default());
            // On macOS the editing shortcuts belong to the menu bar, which the debugger's keys do not reach.
            down["commands"] = json!(chord.is_command("a").then_some("selectAll").as_slice());
            self.dispatch(debugger, "Input.dispatchKeyEvent", [down, key("keyUp")].into_iter()).await
        };
        let expectations = self.expectations.borrow().clone();
        let delivered = self.guarded(subject, "keydown", 1, input).await?;
        if chord.key == "Tab" {
            self.expectations.replace(expectations);
        }
        delivered.then(|| self.sent_to(subject)).ok_or_else(super::pointer::missed)
    }
}
