//! Checks that the fields which a call has set hold their values: at once, before a step that can commit, and at its end.

use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::probe::commands::ReadField;
use tablane_shared::probe::{ClaimedPart, FieldState};
use tablane_shared::text::markers::escape_line;
use tablane_shared::text::tokens::clip_to_tokens;
use tablane_shared::values::{self, Choice, Outcome, Traces};

use super::Stage;
use super::expectation::{Chosen, Expectation, Wanted, rejected};
use super::stage::is_cut_short;
use super::subject::Subject;

/// What a field holds, and whether in another format than it was given.
#[derive(Default)]
struct Kept {
    text: Option<ClaimedPart>,
    reformatted: Option<String>,
}

pub fn labels<'a>(options: impl Iterator<Item = &'a Choice>) -> String {
    options.map(|option| option.label.as_str()).collect::<Vec<_>>().join("\", \"")
}

/// Reads a field back, and keeps it for the later checks. Gives what it shows where that is another format.
pub async fn read_back(stage: &Stage<'_>, expectation: &Expectation) -> ToolResult<Option<String>> {
    forget_those_replaced_by(stage, expectation);
    let kept = verify(stage, expectation).await?;
    stage.expectations.borrow_mut().push(expectation.clone());
    Ok(kept.reformatted)
}

pub fn forget_those_replaced_by(stage: &Stage<'_>, expectation: &Expectation) {
    stage.expectations.borrow_mut().retain(|earlier| !expectation.replaces(earlier));
}

/// Checks every field of the call again, and gives the texts that must outlast a press on this element.
pub async fn kept_values(stage: &Stage<'_>, subject: &Subject) -> ToolResult<Vec<ClaimedPart>> {
    let is_elsewhere =
        |expectation: &Expectation| expectation.frame.key != subject.frame.key || expectation.handle == subject.handle;
    let kept = check_fields_again(stage).await?.into_iter();
    Ok(kept.filter(|(expectation, _)| !is_elsewhere(expectation)).filter_map(|(_, text)| text).collect())
}

pub async fn check_fields_again(stage: &Stage<'_>) -> ToolResult<Vec<(Expectation, Option<ClaimedPart>)>> {
    let expectations = stage.expectations.borrow().clone();
    let mut all = Vec::new();
    for expectation in expectations {
        let named = |error: ToolError| match error.code {
            ErrorCode::ValueRejected => {
                let shown = error.page.map_or_default(|shown| format!(" = {shown}"));
                let name = escape_line(&expectation.name);
                let message =
                    "A field that an earlier step set has lost its value, so the call went no further. Set it again:";
                ErrorCode::ValueRejected.because(message).with_page(format!("{}{shown}", clip_to_tokens(&name, 30)))
            }
            _ => error,
        };
        let kept = verify(stage, &expectation).await.map_err(named)?;
        all.push((expectation, kept.text));
    }
    Ok(all)
}

async fn verify(stage: &Stage<'_>, expectation: &Expectation) -> ToolResult<Kept> {
    compare(stage, expectation)
        .await
        .or_else(|error| if is_cut_short(&error) { Ok(Kept::default()) } else { Err(error) })
}

async fn compare(stage: &Stage<'_>, expectation: &Expectation) -> ToolResult<Kept> {
    let Expectation { frame, handle, wanted, .. } = expectation;
    if let Wanted::Choices(chosen) = wanted {
        let page = stage.current_snapshot().await?;
        let lost = |Chosen { label, others, before }: &Chosen| {
            page.traces_of_choice((frame.key, *handle), label)
                .filter(|after| !values::choice_holds(label, others, before, after))
        };
        let not_taken = |after: Traces| {
            Err(rejected("The option was clicked, but the page did not take it. The field shows:", &after.value))
        };
        return chosen.iter().find_map(lost).map_or(Ok(Kept::default()), not_taken);
    }
    // The page may take a field away, as it does after a last digit. The read shows what came instead.
    let Some(field) = field_or_its_successor(stage, expectation).await? else { return Ok(Kept::default()) };
    let holds = match wanted {
        Wanted::Text(text) if field.editor || expectation.is_drawn => {
            let shown = stage.current_snapshot().await?.editor_text((frame.key, field.handle));
            let holds = |(shown, is_partial): &(String, bool)| match expectation.is_drawn {
                true => values::drawn_editor_holds(text, shown, *is_partial),
                false => *is_partial || values::editor_holds(text, shown),
            };
            return match shown.filter(|shown| !holds(shown)) {
                Some((shown, _)) => Err(expectation.not_kept(&shown)),
                None => Ok(Kept::default()),
            };
        }
        Wanted::Text(text) => {
            let outcome = values::compare(text, &field.value, field.decimal);
            if outcome == Outcome::Different
                || (outcome != Outcome::Same && field.input_type.as_deref() == Some("password"))
            {
                return Err(expectation.not_kept(&field.value));
            }
            let reformatted = (outcome == Outcome::Reformatted && !expectation.is_secret).then(|| field.value.clone());
            return Ok(Kept { text: Some(ClaimedPart::value(field.handle, field.value)), reformatted });
        }
        Wanted::Checked { on, .. } => {
            (field.checked == Some(*on)).ok_or(if *on { "not checked" } else { "checked" }.to_owned())
        }
        Wanted::Options(wanted) => {
            let selected = || field.options.iter().filter(|option| option.selected);
            let is_kept = selected().count() == wanted.len() && selected().all(|option| wanted.contains(&option.value));
            is_kept.ok_or_else(|| labels(selected()))
        }
        Wanted::Choices(_) => Ok(()),
    };
    holds.map(|()| Kept::default()).map_err(|shown| expectation.not_kept(&shown))
}

/// A form that is drawn anew has new elements for the same fields.
async fn field_or_its_successor(stage: &Stage<'_>, expectation: &Expectation) -> ToolResult<Option<FieldState>> {
    if let Some(field) = expectation.frame.probe.call(ReadField { handle: expectation.handle }).await? {
        return Ok(Some(field));
    }
    let successor = stage.current_snapshot().await?.field_called(&expectation.role, &expectation.name);
    match successor.filter(|(frame, _)| *frame == expectation.frame.key && !expectation.name.is_empty()) {
        Some((_, handle)) => expectation.frame.probe.call(ReadField { handle }).await,
        None => Ok(None),
    }
}
