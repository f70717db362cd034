//! Fills, selects and checks.

use serde_json::{Value, json};
use tablane_shared::action::{self, Click, Place};
use tablane_shared::calls::Receipt;
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::keys::{Chord, Focus};
use tablane_shared::reader::Target;
use tablane_shared::secrets::{Held, is_card_number};
use tablane_shared::values::{self, Choice, NoChoice, Outcome};

use super::keyboard::{key_init, played_key};
use super::readback::{Expectation, Field, Wanted, labels, rejected};
use super::settle::Watch;
use super::subject::Subject;
use super::{Sent, Stage};
use crate::{browser, secrets};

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
    async fn field(&self) -> ToolResult<Option<Field>> {
        self.frame.field(self.handle).await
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

impl Stage<'_> {
    pub(super) async fn set(&self, node: NodeId, value: &str, watch: &Watch<'_>) -> ToolResult<Sent> {
        let found = self.on_node(node, Access::Act, async |subject, target| {
            Ok(subject.field().await?.map(|field| (field, target.clone())))
        });
        let (field, target) = found.await?;
        if field.checked.is_some() {
            let is_named =
                field.input_type.as_deref() == Some("radio") && value.trim().eq_ignore_ascii_case(&target.name);
            self.check(node, is_named || action::on_or_off(value)?).await
        } else if ["combobox", "listbox"].contains(&target.role.as_str()) && !field.has_datalist {
            // Text that is only typed into a page's own combobox looks set, and often is not.
            self.select(node, value, watch).await
        } else {
            self.fill(node, value).await
        }
    }

    pub(super) async fn fill(&self, node: NodeId, text: &str) -> ToolResult<Sent> {
        self.on_node(node, Access::Act, async |subject, target| {
            let Some(field) = subject.field().await? else { return Ok(None) };
            self.remember_if_secret(target, &field, text);
            require_fillable(subject, target, &field, text).await?;
            if self.reach(subject, true).await?.is_none() {
                return Ok(None);
            }
            self.note_deed(subject, Some(text));
            let Some(trusted) = self.unless_broken(self.enter(subject, &field, text).await?) else { return Ok(None) };
            let mut expectation = Expectation::of(subject, target, Wanted::Text(text.to_owned()));
            // A field that had the focus already may be an editor that has just opened, and would close.
            expectation.is_checked_on_leaving = (field.is_numeric || text.trim().parse::<f64>().is_ok())
                && !(field.has_focus && self.document.last_field.get() != Some((subject.frame.key, field.handle)))
                && !(field.editor || target.is_in_grid || target.is_secret)
                && ["textbox", "spinbutton"].contains(&target.role.as_str());
            self.document.last_field.set(Some((subject.frame.key, field.handle)));
            Ok(Some(expecting(expectation, trusted)))
        })
        .await
    }

    /// Before the page can log or send it.
    fn remember_if_secret(&self, target: &Target, field: &Field, text: &str) {
        if target.is_secret || is_card_number(text) {
            let is_shown =
                self.url.contains(text) || self.document.snapshot().is_some_and(|page| page.shows_text(text));
            let held = Held { value: text.to_owned(), parameter: None, field: Some(field.handle.0) };
            secrets::learn(self.tab.id, &self.url, [held], is_shown && !is_card_number(text));
        }
    }

    /// Gives whether the input was trusted.
    async fn enter(&self, subject: &Subject, field: &Field, text: &str) -> ToolResult<Option<bool>> {
        let (probe, claim) = (&subject.frame.probe, &subject.claim);
        let mut request = json!({ "claim": claim, "handle": subject.handle, "text": text });
        if field.editor {
            let select_all = Chord::parse(if browser::is_mac() { "Meta+a" } else { "Control+a" }, &[])?;
            let entering = json!({ "claim": claim, "selectAll": key_init(&select_all) });
            if probe.call::<Option<bool>>("enterEditor", entering).await?.is_none() {
                return Ok(None);
            }
            request["backspace"] = played_key(&Chord::parse("Backspace", &[])?, &Focus::default());
            // An editor learns of the new selection from an event that comes a moment later.
            probe.run("nextFrame", Value::Null).await?;
            self.send(probe.call("pasteInto", request), false).await
        } else if field.input_type.as_deref().is_none_or(|kind| TYPED_INPUTS.contains(&kind))
            && text.lines().count() <= MOST_TYPED_LINES
        {
            self.send(probe.call("typeInto", request), false).await
        } else {
            Ok(self.send(probe.call::<Option<bool>>("setValue", request), false).await?.map(|_| false))
        }
    }

    pub(super) async fn check(&self, node: NodeId, on: bool) -> ToolResult<Sent> {
        self.on_node(node, Access::Act, async |subject, target| {
            let Some(field) = subject.field().await? else { return Ok(None) };
            let is_on = field.checked.ok_or_else(|| wrong_kind("That element has no checked state. Use click."))?;
            if is_on && !on && field.input_type.as_deref() == Some("radio") {
                return Err(
                    ErrorCode::ValueRejected.because("A radio button is turned off by checking another in its group.")
                );
            }
            let Some(spot) = self.reach(subject, true).await? else { return Ok(None) };
            let expectation = Expectation::of(subject, target, Wanted::Checked { on, group: field.group });
            self.forget_those_replaced_by(&expectation);
            if is_on != on && self.click_spot(subject, &spot, &Click::PLAIN).await?.is_none() {
                return Ok(None);
            }
            self.note_deed(subject, Some(""));
            Ok(Some(expecting(expectation, self.debugger.is_some())))
        })
        .await
    }

    pub(super) async fn select(&self, node: NodeId, wanted: &str, watch: &Watch<'_>) -> ToolResult<Sent> {
        let native = self.on_node(node, Access::Act, async |subject, target| {
            let Some(field) = subject.field().await? else { return Ok(None) };
            if field.tag != "select" {
                let is_list = ["combobox", "listbox", "button", "searchbox", "textbox"].contains(&target.role.as_str());
                let is_typed = field.tag == "input" && !field.read_only;
                return if is_list {
                    Ok(Some(List::Custom {
                        is_typed,
                        list: Expectation::of(subject, target, Wanted::Text(String::new())),
                    }))
                } else {
                    Err(wrong_kind("That element is not a list of options. Use click."))
                };
            }
            let names: Vec<&str> = if field.multiple { wanted.lines().collect() } else { vec![wanted] };
            let choose = |name| values::choose(&field.options, name).map(|index| (index, &field.options[index].value));
            let chosen: Vec<_> = names
                .into_iter()
                .map(choose)
                .collect::<Result<_, _>>()
                .map_err(|why| no_choice(why, &field.options))?;
            if self.reach(subject, true).await?.is_none() {
                return Ok(None);
            }
            let choosing =
                subject.frame.probe.call("chooseOptions", json!({ "claim": subject.claim, "chosen": chosen }));
            let values = chosen.iter().map(|(_, value)| (*value).clone()).collect();
            self.note_deed(subject, Some(&field.options[chosen.first().map_or(0, |first| first.0)].label));
            let chosen = self.unless_broken(self.send(choosing, true).await?);
            Ok(chosen.map(|_| {
                List::Native(Box::new(expecting(Expectation::of(subject, target, Wanted::Options(values)), false)))
            }))
        });
        match native.await? {
            List::Native(sent) => Ok(*sent),
            List::Custom { is_typed, list } => self.select_custom(node, list, wanted, is_typed, watch).await,
        }
    }

    /// Opens a list that the page built itself, or types into it, and clicks the option.
    async fn select_custom(
        &self,
        node: NodeId,
        mut list: Expectation,
        wanted: &str,
        is_typed: bool,
        watch: &Watch<'_>,
    ) -> ToolResult<Sent> {
        self.forget_those_replaced_by(&list);
        let (address, untouched) = ((list.frame.key, list.handle), self.document.snapshot());
        let offered = || {
            let options = self.document.snapshot().map(|snapshot| snapshot.options_of(address)).unwrap_or_default();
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
                    let sent = self.click(Place::Node(option), &Click::PLAIN).await?;
                    self.document.reader.borrow_mut().note_deed(address, Some(label.clone()));
                    let before = untouched.and_then(|page| page.traces_of_choice(address, &label)).unwrap_or_default();
                    list.wanted = Wanted::Choice { label, others, before };
                    return Ok(Sent { expectation: Some(list), ..sent });
                }
                (Err(NoChoice::Unknown), Some(true)) => self.fill(node, wanted).await?,
                (Err(NoChoice::Unknown), Some(false)) => self.click(Place::Node(node), &Click::PLAIN).await?,
                (Err(why), _) => return Err(no_choice(why, &choices)),
            };
            watch.quiet(sent.probe.as_ref().unwrap_or(&self.probe), true).await?;
            self.observe().await?;
        }
    }
}

/// Refuses, before the field is touched, a value that it could not take.
async fn require_fillable(subject: &Subject, target: &Target, field: &Field, text: &str) -> ToolResult<()> {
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
            subject.frame.probe.call("sanitized", json!({ "handle": subject.handle, "text": text })).await?;
        if values::compare(text, &taken, '.') == Outcome::Different {
            let message = format!("A {kind} field takes {example}. It still shows:");
            return Err(rejected(&message, shown));
        }
    }
    Ok(())
}
