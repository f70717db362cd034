//! Fills, selects and checks.

use tablane_shared::calls::Receipt;
use tablane_shared::calls::action::{self, Click, Place};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::keys::{Chord, Focus};
use tablane_shared::probe::commands::{
    ChooseOptions, EnterEditor, NextFrame, PasteInto, ReadField, Sanitize, SetValue, TypeInto,
};
use tablane_shared::probe::{FieldState, KeyInit, PlayedKey};
use tablane_shared::reader::Target;
use tablane_shared::secrets::{Held, is_card_number};
use tablane_shared::values::{self, Choice, NoChoice, Outcome};

use super::expectation::{Expectation, Wanted, rejected};
use super::readback::{self, labels};
use super::settle::Watch;
use super::stage::Sent;
use super::subject::{self, Subject};
use super::{Stage, aim, pointer};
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
    async fn field(&self) -> ToolResult<Option<FieldState>> {
        self.frame.probe.call(ReadField { handle: self.handle }).await
    }
}

enum List {
    /// It has been chosen from.
    Native(Box<Sent>),
    Custom {
        is_typed: bool,
        list: Expectation,
    },
}

fn wrong_kind(message: &str) -> ToolError {
    ErrorCode::InvalidArguments.because(message)
}

fn no_choice(why: NoChoice, options: &[Choice]) -> ToolError {
    let message = match why {
        NoChoice::Unknown if options.is_empty() => {
            return ErrorCode::ValueRejected.because("No option was offered for that. To only type it, use fill.");
        }
        NoChoice::Unknown => "No option has that label or value. The options are:",
        NoChoice::Ambiguous => "Several options have that label; give the value, or click one. The options are:",
        NoChoice::Disabled => "That option is disabled. The others are:",
    };
    rejected(message, &labels(options.iter().filter(|option| !option.disabled)))
}

fn expecting(expectation: Expectation, trusted: bool) -> Sent {
    let probe = Some(expectation.frame.probe.clone());
    Sent { receipt: Receipt { trusted, ..Receipt::default() }, probe, expectation: Some(expectation) }
}

pub async fn set(stage: &Stage<'_>, node: NodeId, value: &str, watch: &Watch<'_>) -> ToolResult<Sent> {
    let found = subject::on_node(stage, node, Access::Act, async |subject, target| {
        Ok(subject.field().await?.map(|field| (field, target.clone())))
    });
    let (field, target) = found.await?;
    if field.checked.is_some() {
        let is_named = field.input_type.as_deref() == Some("radio") && value.trim().eq_ignore_ascii_case(&target.name);
        check(stage, node, is_named || action::on_or_off(value)?).await
    } else if ["combobox", "listbox"].contains(&target.role.as_str()) && !field.has_datalist {
        // Text that is only typed into a page's own combobox looks set, and often is not.
        select(stage, node, value, watch).await
    } else {
        fill(stage, node, value).await
    }
}

pub async fn fill(stage: &Stage<'_>, node: NodeId, text: &str) -> ToolResult<Sent> {
    subject::on_node(stage, node, Access::Act, async |subject, target| {
        let Some(field) = subject.field().await? else { return Ok(None) };
        remember_if_secret(stage, target, &field, text);
        require_fillable(subject, target, &field, text).await?;
        if aim::reach(stage, subject, true).await?.is_none() {
            return Ok(None);
        }
        subject::note_deed(stage, subject, Some(text));
        let Some(trusted) = subject::unless_broken(stage, enter(stage, subject, &field, text).await?) else {
            return Ok(None);
        };
        let mut expectation = Expectation::of(&subject.frame, target, Wanted::Text(text.to_owned()));
        // A field that had the focus already may be an editor that has just opened, and would close.
        expectation.is_checked_on_leaving = (field.is_numeric || text.trim().parse::<f64>().is_ok())
            && !(field.has_focus && stage.document.last_field.get() != Some((subject.frame.key, field.handle)))
            && !(field.editor || target.is_in_grid || target.is_secret)
            && ["textbox", "spinbutton"].contains(&target.role.as_str());
        stage.document.last_field.set(Some((subject.frame.key, field.handle)));
        Ok(Some(expecting(expectation, trusted)))
    })
    .await
}

/// Before the page can log or send it.
fn remember_if_secret(stage: &Stage<'_>, target: &Target, field: &FieldState, text: &str) {
    if target.is_secret || is_card_number(text) {
        let is_shown = stage.url.contains(text) || stage.document.snapshot().is_some_and(|page| page.shows_text(text));
        let held = Held { value: text.to_owned(), parameter: None, field: Some(field.handle.0) };
        secrets::learn(stage.tab.id, &stage.url, [held], is_shown && !is_card_number(text));
    }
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
    subject::on_node(stage, node, Access::Act, async |subject, target| {
        let Some(field) = subject.field().await? else { return Ok(None) };
        let is_on = field.checked.ok_or_else(|| wrong_kind("That element has no checked state. Use click."))?;
        if is_on && !on && field.input_type.as_deref() == Some("radio") {
            return Err(
                ErrorCode::ValueRejected.because("A radio button is turned off by checking another in its group.")
            );
        }
        let Some(spot) = aim::reach(stage, subject, true).await? else { return Ok(None) };
        let expectation = Expectation::of(&subject.frame, target, Wanted::Checked { on, group: field.group });
        readback::forget_those_replaced_by(stage, &expectation);
        if is_on != on && pointer::click_spot(stage, subject, &spot, &Click::PLAIN).await?.is_none() {
            return Ok(None);
        }
        subject::note_deed(stage, subject, Some(""));
        Ok(Some(expecting(expectation, stage.debugger.is_some())))
    })
    .await
}

pub async fn select(stage: &Stage<'_>, node: NodeId, wanted: &str, watch: &Watch<'_>) -> ToolResult<Sent> {
    let native = subject::on_node(stage, node, Access::Act, async |subject, target| {
        let Some(field) = subject.field().await? else { return Ok(None) };
        if field.tag != "select" {
            let is_list = ["combobox", "listbox", "button", "searchbox", "textbox"].contains(&target.role.as_str());
            let is_typed = field.tag == "input" && !field.read_only;
            return if is_list {
                Ok(Some(List::Custom {
                    is_typed,
                    list: Expectation::of(&subject.frame, target, Wanted::Text(String::new())),
                }))
            } else {
                Err(wrong_kind("That element is not a list of options. Use click."))
            };
        }
        let names: Vec<&str> = if field.multiple { wanted.lines().collect() } else { vec![wanted] };
        let choose =
            |name| values::choose(&field.options, name).map(|index| (index, field.options[index].value.clone()));
        let chosen: Vec<_> =
            names.into_iter().map(choose).collect::<Result<_, _>>().map_err(|why| no_choice(why, &field.options))?;
        if aim::reach(stage, subject, true).await?.is_none() {
            return Ok(None);
        }
        let choosing = subject.frame.probe.call(ChooseOptions { claim: subject.claim.clone(), chosen: chosen.clone() });
        let values = chosen.iter().map(|(_, value)| value.clone()).collect();
        subject::note_deed(stage, subject, Some(&field.options[chosen.first().map_or(0, |first| first.0)].label));
        let chosen = subject::unless_broken(stage, stage.send(choosing, true).await?);
        Ok(chosen.map(|_| {
            List::Native(Box::new(expecting(Expectation::of(&subject.frame, target, Wanted::Options(values)), false)))
        }))
    });
    match native.await? {
        List::Native(sent) => Ok(*sent),
        List::Custom { is_typed, list } => select_custom(stage, node, list, wanted, is_typed, watch).await,
    }
}

/// Opens a list that the page built itself, or types into it, and clicks the option.
async fn select_custom(
    stage: &Stage<'_>,
    node: NodeId,
    mut list: Expectation,
    wanted: &str,
    is_typed: bool,
    watch: &Watch<'_>,
) -> ToolResult<Sent> {
    readback::forget_those_replaced_by(stage, &list);
    let (address, untouched) = ((list.frame.key, list.handle), stage.document.snapshot());
    let offered = || {
        let options = stage.document.snapshot().map(|snapshot| snapshot.options_of(address)).unwrap_or_default();
        let choice = |(id, label): &(NodeId, String)| Choice {
            label: label.clone(),
            value: format!("\0{id}"),
            ..Choice::default()
        };
        (options.iter().map(choice).collect::<Vec<_>>(), options)
    };
    let mut ways = [offered().1.is_empty().then_some(false), is_typed.then_some(true)].into_iter().flatten();
    loop {
        let (choices, options) = offered();
        let sent = match (values::choose(&choices, wanted), ways.next()) {
            (Ok(index), _) => {
                let (mut others, option): (Vec<_>, _) =
                    (choices.into_iter().map(|choice| choice.label).collect(), options[index].0);
                let label = others.remove(index);
                let sent = pointer::click(stage, Place::Node(option), &Click::PLAIN).await?;
                stage.document.reader.borrow_mut().note_deed(address, Some(label.clone()));
                let before = untouched.and_then(|page| page.traces_of_choice(address, &label)).unwrap_or_default();
                list.wanted = Wanted::Choice { label, others, before };
                return Ok(Sent { expectation: Some(list), ..sent });
            }
            (Err(NoChoice::Unknown), Some(true)) => fill(stage, node, wanted).await?,
            (Err(NoChoice::Unknown), Some(false)) => pointer::click(stage, Place::Node(node), &Click::PLAIN).await?,
            (Err(why), _) => return Err(no_choice(why, &choices)),
        };
        watch.quiet(sent.probe.as_ref().unwrap_or(&stage.probe), true).await?;
        stage.observe().await?;
    }
}

/// Refuses, before the field is touched, a value that it could not take.
async fn require_fillable(subject: &Subject, target: &Target, field: &FieldState, text: &str) -> ToolResult<()> {
    let shown = target.value.as_deref().unwrap_or_default();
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
