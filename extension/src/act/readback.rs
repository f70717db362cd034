//! Checks that the fields which a call has set hold their values: at once, before a step that can commit, and at its end.

use serde::Deserialize;
use serde_json::json;
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::markers::escape_line;
use tablane_shared::reader::{ClaimedPart, Handle, Target, clip_to_tokens};
use tablane_shared::values::{self, Choice, Outcome, Traces};

use super::subject::Subject;
use super::{Stage, is_cut_short};
use crate::tabs::Frame;

const SHOWN_TOKENS: usize = 200;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Field {
    /// Of the element that holds the value, which a wrapper or a label may stand for.
    pub handle: Handle,
    pub tag: String,
    #[serde(rename = "type")]
    pub input_type: Option<String>,
    /// A radio button's.
    pub group: Option<String>,
    pub editor: bool,
    pub has_focus: bool,
    pub is_numeric: bool,
    /// The decimal separator of its language.
    pub decimal: char,
    pub read_only: bool,
    pub multiple: bool,
    pub has_datalist: bool,
    pub checked: Option<bool>,
    pub value: String,
    pub options: Vec<Choice>,
}

impl Frame {
    pub(super) async fn field(&self, handle: Handle) -> ToolResult<Option<Field>> {
        self.probe.call("fieldState", json!(handle)).await
    }
}

/// What a field must hold once the page has rendered.
#[derive(Clone)]
pub struct Expectation {
    pub frame: Frame,
    pub handle: Handle,
    role: String,
    name: String,
    is_secret: bool,
    pub wanted: Wanted,
    /// Pages check a number as its field loses the focus, and this field can lose it without harm.
    pub is_checked_on_leaving: bool,
}

#[derive(Clone)]
pub enum Wanted {
    Text(String),
    Checked {
        on: bool,
        group: Option<String>,
    },
    Options(Vec<String>),
    /// From a list of the page's own making.
    Choice {
        label: String,
        others: Vec<String>,
        before: Traces,
    },
}

/// What a field holds, and whether in another format than it was given.
#[derive(Default)]
struct Kept {
    text: Option<ClaimedPart>,
    reformatted: Option<String>,
}

impl Expectation {
    pub fn of(subject: &Subject, target: &Target, wanted: Wanted) -> Self {
        let (frame, role, name) = (subject.frame.clone(), target.role.clone(), target.name.clone());
        Self {
            frame,
            handle: subject.handle,
            role,
            name,
            is_secret: target.is_secret,
            wanted,
            is_checked_on_leaving: false,
        }
    }

    fn replaces(&self, earlier: &Self) -> bool {
        let is_rival = match (&self.wanted, &earlier.wanted) {
            (Wanted::Checked { group, .. }, Wanted::Checked { group: other, .. }) => {
                self.role == "radio" && earlier.role == "radio" && group == other
            }
            _ => false,
        };
        self.frame.key == earlier.frame.key && (self.handle == earlier.handle || is_rival)
    }

    fn not_kept(&self, shown: &str) -> ToolError {
        if self.is_secret {
            return ErrorCode::ValueRejected.because("The secret field does not hold what was entered.");
        }
        rejected("The page did not keep that value. The field now shows:", shown)
    }
}

pub fn rejected(message: &str, page_words: &str) -> ToolError {
    ErrorCode::ValueRejected
        .because(message)
        .with_page(clip_to_tokens(&escape_line(&format!("\"{page_words}\"")), SHOWN_TOKENS))
}

pub fn labels<'a>(options: impl Iterator<Item = &'a Choice>) -> String {
    options.map(|option| option.label.as_str()).collect::<Vec<_>>().join("\", \"")
}

impl Stage<'_> {
    /// Reads a field back, and keeps it for the later checks. Gives what it shows where that is another format.
    pub(super) async fn read_back(&self, expectation: &Expectation) -> ToolResult<Option<String>> {
        self.forget_those_replaced_by(expectation);
        let kept = self.verify(expectation).await?;
        self.expectations.borrow_mut().push(expectation.clone());
        Ok(kept.reformatted)
    }

    pub(super) fn forget_those_replaced_by(&self, expectation: &Expectation) {
        self.expectations.borrow_mut().retain(|earlier| !expectation.replaces(earlier));
    }

    /// Checks every field of the call again, and gives the texts that must outlast a press on this element.
    pub(super) async fn kept_values(&self, subject: &Subject) -> ToolResult<Vec<ClaimedPart>> {
        let is_elsewhere = |expectation: &Expectation| {
            expectation.frame.key != subject.frame.key || expectation.handle == subject.handle
        };
        let kept = self.check_fields_again().await?.into_iter();
        Ok(kept.filter(|(expectation, _)| !is_elsewhere(expectation)).filter_map(|(_, text)| text).collect())
    }

    pub(super) async fn check_fields_again(&self) -> ToolResult<Vec<(Expectation, Option<ClaimedPart>)>> {
        let expectations = self.expectations.borrow().clone();
        let mut all = Vec::new();
        for expectation in expectations {
            let named = |error: ToolError| match error.code {
                ErrorCode::ValueRejected => {
                    let shown = error.page.map_or(String::new(), |shown| format!(" = {shown}"));
                    let name = escape_line(&expectation.name);
                    let message = "A field that an earlier step set has lost its value, so the call went no further. Set it again:";
                    ErrorCode::ValueRejected.because(message).with_page(format!("{}{shown}", clip_to_tokens(&name, 30)))
                }
                _ => error,
            };
            let kept = self.verify(&expectation).await.map_err(named)?;
            all.push((expectation, kept.text));
        }
        Ok(all)
    }

    async fn verify(&self, expectation: &Expectation) -> ToolResult<Kept> {
        self.compare(expectation)
            .await
            .or_else(|error| if is_cut_short(&error) { Ok(Kept::default()) } else { Err(error) })
    }

    async fn compare(&self, expectation: &Expectation) -> ToolResult<Kept> {
        let Expectation { frame, handle, wanted, .. } = expectation;
        if let Wanted::Choice { label, others, before } = wanted {
            let after = self.current_snapshot().await?.traces_of_choice((frame.key, *handle), label);
            return match after.filter(|after| !values::choice_holds(label, others, before, after)) {
                Some(after) => Err(rejected(
                    "The option was clicked, but the page did not take it. The field shows:",
                    &after.value,
                )),
                None => Ok(Kept::default()),
            };
        }
        // The page may take a field away, as it does after a last digit. The read shows what came instead.
        let Some(field) = self.field_or_its_successor(expectation).await? else { return Ok(Kept::default()) };
        let holds = match wanted {
            Wanted::Text(text) if field.editor => {
                let shown = self.current_snapshot().await?.editor_text((frame.key, field.handle));
                return match shown.filter(|shown| !values::editor_holds(text, shown)) {
                    Some(shown) => Err(expectation.not_kept(&shown)),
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
                let reformatted =
                    (outcome == Outcome::Reformatted && !expectation.is_secret).then(|| field.value.clone());
                return Ok(Kept { text: Some(ClaimedPart::value(field.handle, field.value)), reformatted });
            }
            Wanted::Checked { on, .. } => {
                (field.checked == Some(*on)).then_some(()).ok_or(if *on { "not checked" } else { "checked" }.to_owned())
            }
            Wanted::Options(wanted) => {
                let selected = || field.options.iter().filter(|option| option.selected);
                let is_kept =
                    selected().count() == wanted.len() && selected().all(|option| wanted.contains(&option.value));
                is_kept.then_some(()).ok_or_else(|| labels(selected()))
            }
            Wanted::Choice { .. } => Ok(()),
        };
        holds.map(|()| Kept::default()).map_err(|shown| expectation.not_kept(&shown))
    }

    /// A form that is drawn anew has new elements for the same fields.
    async fn field_or_its_successor(&self, expectation: &Expectation) -> ToolResult<Option<Field>> {
        if let Some(field) = expectation.frame.field(expectation.handle).await? {
            return Ok(Some(field));
        }
        let successor = self.current_snapshot().await?.field_called(&expectation.role, &expectation.name);
        match successor.filter(|(frame, _)| *frame == expectation.frame.key && !expectation.name.is_empty()) {
            Some((_, handle)) => expectation.frame.field(handle).await,
            None => Ok(None),
        }
    }
}
