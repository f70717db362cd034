//! Fills, selects and checks.

use tablane_shared::calls::Receipt;
use tablane_shared::calls::action::Click;
use tablane_shared::dates::Date;
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::keys::{Chord, Focus};
use tablane_shared::probe::commands::{EnterEditor, NextFrame, PasteInto, ReadField, Sanitize, SetValue, TypeInto};
use tablane_shared::probe::{FieldState, Handle, KeyInit, PlayedKey};
use tablane_shared::reader::NodeInfo;
use tablane_shared::secrets::{Held, is_card_number};
use tablane_shared::values::{self, Outcome};

use super::expectation::{Expectation, Leaving, Wanted, rejected};
use super::stage::Sent;
use super::subject::{self, Subject};
use super::{Stage, aim, pointer, readback};
use crate::browser;
use crate::context::secrets;

const TYPED_INPUTS: &[&str] = &["text", "search", "email", "url", "tel", "password", "number"];
/// Inputs that take a value in one format only.
const FORMATTED_INPUTS: &[(&str, &str)] = &[
    ("date", "2027-01-31"),
    ("time", "13:45"),
    ("datetime-local", "2027-01-31T13:45"),
    ("month", "2027-01"),
    ("week", "2027-W05"),
    ("color", "#1a2b3c"),
    ("range", "a number within its range, on one of its steps"),
    ("number", "12.5"),
];
/// Chromium takes time in the square of the lines that are typed, so a longer text is set whole.
const MOST_TYPED_LINES: usize = 200;
impl Subject {
    pub async fn field(&self) -> ToolResult<Option<FieldState>> {
        let field = self.frame.probe.call(ReadField { handle: self.handle }).await?;
        Ok(field.map(|field| FieldState { editor: field.editor || self.claim.keyboard.is_some(), ..field }))
    }
}

pub fn wrong_kind(message: &str) -> ToolError {
    ErrorCode::InvalidArguments.because(message)
}

pub fn expecting(expectation: Expectation, trusted: bool) -> Sent {
    let probe = Some(expectation.frame.probe.clone());
    Sent { receipt: Receipt { trusted, ..Receipt::default() }, probe, expectation: Some(expectation) }
}

pub async fn fill(stage: &Stage<'_>, node: NodeId, text: &str) -> ToolResult<Sent> {
    subject::on_node(stage, node, Access::Act, async |subject, info| {
        let Some(field) = subject.field().await? else { return Ok(None) };
        if info.is_secret || is_card_number(text) {
            remember_secret(stage, text, Some(field.handle));
        }
        require_fillable(subject, info, &field, text).await?;
        if aim::reach(stage, subject, true).await?.is_none() {
            return Ok(None);
        }
        subject::note_deed(stage, subject, Some(text));
        let Some(trusted) = subject::unless_broken(stage, enter(stage, subject, &field, text).await?) else {
            return Ok(None);
        };
        let mut expectation = Expectation::of(&subject.frame, info, Wanted::Text(text.to_owned()));
        // A field that had the focus already may be an editor that has just opened, and would close.
        let is_date = Date::parse(text).is_some() && field.input_type.as_deref() == Some("text");
        let is_checked_on_leaving = (field.is_numeric || is_date || text.trim().parse::<f64>().is_ok())
            && !(field.has_focus && stage.document.last_field.get() != Some((subject.frame.key, field.handle)))
            && !(field.editor || info.is_in_grid || info.is_secret)
            && (is_date || ["textbox", "spinbutton"].contains(&info.role.as_str()));
        if is_checked_on_leaving {
            expectation.leaving = if is_date { Leaving::ForGood } else { Leaving::ForAMoment };
        }
        stage.document.last_field.set(Some((subject.frame.key, field.handle)));
        Ok(Some(expecting(expectation, trusted)))
    })
    .await
}

/// Before the page can log or send it.
pub fn remember_secret(stage: &Stage<'_>, text: &str, field: Option<Handle>) {
    stage.entered_secret.set(true);
    let is_shown = stage.url.contains(text) || stage.document.snapshot().is_some_and(|page| page.shows_text(text));
    let held = Held { value: text.to_owned(), parameter: None, field: field.map(|field| field.0) };
    secrets::learn(stage.tab.id, &stage.url, [held], is_shown && !is_card_number(text));
}

/// Gives whether the input was trusted.
async fn enter(stage: &Stage<'_>, subject: &Subject, field: &FieldState, text: &str) -> ToolResult<Option<bool>> {
    let (probe, claim, text) = (&subject.frame.probe, subject.claim.clone(), text.to_owned());
    if field.editor {
        let select_all = KeyInit::of(&Chord::parse(if browser::is_mac() { "Meta+a" } else { "Control+a" }, &[])?);
        if probe.call(EnterEditor { claim, select_all }).await?.is_none() {
            return Ok(None);
        }
        let backspace = PlayedKey::of(&Chord::parse("Backspace", &[])?, &Focus::default());
        // An editor learns of the new selection from an event that comes a moment later.
        probe.run(NextFrame {}).await?;
        stage.send(probe.call(PasteInto { handle: subject.handle, text, backspace }), false).await
    } else if field.input_type.as_deref().is_none_or(|kind| TYPED_INPUTS.contains(&kind))
        && text.lines().count() <= MOST_TYPED_LINES
    {
        stage.send(probe.call(TypeInto { claim, text }), false).await
    } else {
        Ok(stage.send(probe.call(SetValue { claim, text }), false).await?.map(|_| false))
    }
}

pub async fn check(stage: &Stage<'_>, node: NodeId, on: bool) -> ToolResult<Sent> {
    subject::on_node(stage, node, Access::Act, async |subject, info| {
        let Some(field) = subject.field().await? else { return Ok(None) };
        let is_on = field.checked.ok_or_else(|| wrong_kind("That element has no checked state. Use click."))?;
        if is_on && !on && field.input_type.as_deref() == Some("radio") {
            return Err(
                ErrorCode::ValueRejected.because("A radio button is turned off by checking another in its group.")
            );
        }
        let Some(spot) = aim::reach(stage, subject, true).await? else { return Ok(None) };
        let expectation = Expectation::of(&subject.frame, info, Wanted::Checked { on, group: field.group });
        readback::forget_those_replaced_by(stage, &expectation);
        if is_on != on && pointer::click_spot(stage, subject, &spot, &Click::PLAIN).await?.is_none() {
            return Ok(None);
        }
        subject::note_deed(stage, subject, Some(""));
        Ok(Some(expecting(expectation, stage.debugger().is_some())))
    })
    .await
}

/// Refuses, before the field is touched, a value that it could not take.
async fn require_fillable(subject: &Subject, info: &NodeInfo, field: &FieldState, text: &str) -> ToolResult<()> {
    let shown = info.value.as_deref().unwrap_or_default();
    let format = FORMATTED_INPUTS.iter().find(|(kind, _)| field.input_type.as_deref() == Some(kind));
    match (field.tag.as_str(), field.input_type.as_deref()) {
        ("select", _) => return Err(wrong_kind("That element is a list of options. Use select.")),
        (_, Some("checkbox" | "radio")) => return Err(wrong_kind("That element takes no text. Use check.")),
        (_, Some("file")) => return Err(wrong_kind("That element takes files. Use upload.")),
        (_, Some(kind)) if TYPED_INPUTS.contains(&kind) || format.is_some() => {}
        (tag, _) if tag == "textarea" || field.editor => {}
        _ => return Err(wrong_kind("That element takes no text.")),
    }
    if field.read_only {
        return Err(rejected("The field is read-only. It shows:", shown));
    }
    if field.input_type.is_some() && text.contains('\n') {
        return Err(ErrorCode::ValueRejected
            .because("The field holds one line. Leave out the line break; submit presses Enter."));
    }
    if let Some((kind, example)) = format {
        let taken: String =
            subject.frame.probe.call(Sanitize { handle: subject.handle, text: text.to_owned() }).await?;
        if values::compare(text, &taken, '.') == Outcome::Different {
            let message = format!("A {kind} field takes {example}. It still shows:");
            return Err(rejected(&message, shown));
        }
    }
    Ok(())
}
