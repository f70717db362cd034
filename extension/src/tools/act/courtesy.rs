//! What a step owes the operator: it leaves their typing and their screen alone, and says in plain words what it did.

use serde_json::json;
use tablane_shared::calls::Download;
use tablane_shared::calls::action::Act;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::keys::Modifier;
use tablane_shared::probe::HeldKeys;
use tablane_shared::probe::commands::{ReadBlob, ReleaseWindows};
use tablane_shared::reader::NodeInfo;
use tablane_shared::text::words::shortened;
use tablane_shared::urls;

use super::Stage;
use crate::browser;
use crate::context::{access, agents};
use crate::page::politeness;
use crate::tabs::downloads;
use crate::tabs::probe::Probe;

const LONGEST_NAME: usize = 50;
const MOST_BLOB_BYTES: usize = 256 << 20;

fn subject_of(stage: &Stage<'_>, act: &Act) -> Option<NodeInfo> {
    stage.document.reader.borrow().node_info(*act.nodes().first()?)
}

/// What the operator has half typed is neither overwritten nor sent.
pub fn require_leave(stage: &Stage<'_>, act: &Act) -> ToolResult<()> {
    if matches!(act, Act::Wait { .. } | Act::Pause(_)) {
        return Ok(());
    }
    politeness::require_idle(stage.tab)?;
    let (theirs, page) = (stage.tab.state().person.half_typed().to_vec(), stage.document.snapshot());
    let address = |(document, handle): &(_, _)| (stage.document.frame_key(document), *handle);
    let is_there = |field: &&(_, _)| {
        stage.tab.state().probes.contains_key(&field.0)
            && page.as_ref().is_some_and(|page| page.node_at(address(field)).is_some())
    };
    let theirs: Vec<_> = theirs.iter().filter(is_there).map(address).collect();
    if theirs.is_empty() || act.needs() < Access::Act {
        return Ok(());
    }
    // In the operator's own tab, an agent is there to press other buttons.
    let touches = |subject: NodeInfo| {
        theirs.contains(&(subject.frame, subject.claim.handle))
            || subject.sends_form
            || (subject.role == "button" && !agents::is_operators(stage.tab.id))
    };
    let sends_keys = matches!(act, Act::Press { .. } | Act::Type { node: None, .. } | Act::Fill { submit: true, .. });
    match sends_keys || subject_of(stage, act).is_some_and(touches) {
        true => Err(ErrorCode::TabBusy
            .because("The operator has begun to fill in this page. Wait for them with `ask 'message'`.")),
        false => Ok(()),
    }
}

/// It holds no typed value.
pub fn in_plain_words(stage: &Stage<'_>, act: &Act) -> Option<String> {
    let verb = match act {
        Act::Click { .. } => "clicked",
        Act::FollowLink(_) => "followed",
        Act::Hover(..) => "pointed at",
        Act::Fill { .. } | Act::Set { chooses: false, .. } => "filled in",
        Act::Type { .. } => "typed into",
        Act::Select { .. } | Act::Set { .. } => "chose from",
        Act::Check { on, .. } => {
            if *on {
                "ticked"
            } else {
                "unticked"
            }
        }
        Act::Press { .. } => "pressed a key in",
        Act::Highlight(_) => "selected",
        Act::ScrollIntoView(_) | Act::Scroll { .. } => "scrolled",
        Act::Drag { .. } => "dragged",
        Act::Upload { .. } => "gave a file to",
        Act::AnswerDialog { accept, .. } => {
            return Some(format!("{} a dialog", if *accept { "accepted" } else { "dismissed" }));
        }
        Act::ActivateTab => "showed",
        Act::CloseTab => "closed",
        Act::Resize { .. } => "resized",
        Act::Wait { .. } | Act::Pause(_) | Act::Eval(_) => return None,
    };
    let name =
        subject_of(stage, act).map(|subject| shortened(subject.name, LONGEST_NAME)).filter(|name| !name.is_empty());
    Some(name.map_or(format!("{verb} the page"), |name| format!("{verb} “{name}”")))
}

/// Has the windows that a frame has asked for open as tabs in the background.
pub async fn release_windows(stage: &Stage<'_>, probe: &Probe) -> ToolResult<()> {
    let Some(debugger) = stage.debugger() else { return Ok(()) };
    if probe.call(ReleaseWindows {}).await?.is_some_and(|count| count > 0) {
        let modifiers = HeldKeys::of(&[if browser::is_mac() { Modifier::Meta } else { Modifier::Control }]).bits();
        let (x, y) = stage.tab.state().debugger.last_point;
        let release = json!({ "type": "mouseReleased", "x": x, "y": y, "button": "left", "clickCount": 0, "modifiers": modifiers });
        let _ = debugger.run("Input.dispatchMouseEvent", release).await;
    }
    Ok(())
}

/// Firefox opens its panel, which takes the keyboard, for any download but an extension's.
pub async fn save_quietly(probe: &Probe, (url, name): (String, String)) -> ToolResult<Option<Download>> {
    let content = match url.split_once(':') {
        Some(("blob", _)) => probe
            .call(ReadBlob { url: url.clone(), most: MOST_BLOB_BYTES })
            .await?
            .map(|base64| format!("data:;base64,{base64}")),
        _ => Some(url.clone()),
    };
    let too_large =
        || ErrorCode::TooLarge.because("The page's file is too large to save without disturbing the operator.");
    let download = downloads::save(&content.ok_or_else(too_large)?, &name).await;
    Ok(download.map(|download| match urls::is_web(&url) {
        true => download,
        false => Download { url: access::tellable(&url), withheld: None, ..download },
    }))
}
