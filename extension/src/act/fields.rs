//! Fills, selects, checks and uploads, each read back once the page has had its say.

use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::action::{self, Click, Place};
use tablane_shared::calls::Receipt;
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::keys::{Chord, Focus};
use tablane_shared::markers::escape_line;
use tablane_shared::reader::clip_to_tokens;
use tablane_shared::values::{self, Choice, NoChoice, Outcome};

use super::keyboard::{key_init, played_key};
use super::settle::Watch;
use super::subject::Subject;
use super::{Sent, Stage, aim, is_cut_short};
use crate::browser;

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
const SHOWN_TOKENS: usize = 200;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Field {
    tag: String,
    #[serde(rename = "type")]
    input_type: Option<String>,
    editor: bool,
    read_only: bool,
    multiple: bool,
    has_datalist: bool,
    checked: Option<bool>,
    /// `None` for a secret.
    value: Option<String>,
    holds_expected: bool,
    options: Vec<Choice>,
}

impl Subject {
    async fn field(&self, expected: Option<&str>) -> ToolResult<Option<Field>> {
        self.frame.probe.call("fieldState", json!({ "handle": self.handle, "expected": expected })).await
    }
}

/// What a field must hold once the page has rendered.
pub struct Expectation {
    subject: Subject,
    wanted: Wanted,
}

enum Wanted {
    Text(String),
    Checked(bool),
    Options(Vec<String>),
}

impl Expectation {
    /// Gives what the field shows where that is the wanted value in another format.
    pub async fn verify(&self) -> ToolResult<Option<String>> {
        let text = if let Wanted::Text(text) = &self.wanted { Some(text.as_str()) } else { None };
        let field = match self.subject.field(text).await {
            Ok(Some(field)) => field,
            // The page took the field away, as it does after a last digit or a choice. The read shows what came instead.
            Ok(None) => return Ok(None),
            Err(error) => return if is_cut_short(&error) { Ok(None) } else { Err(error) },
        };
        let not_kept = |shown: &str| rejected("The page did not keep that value. The field now shows:", shown);
        match (&self.wanted, field.value) {
            (Wanted::Text(_), None) if field.holds_expected => Ok(None),
            (Wanted::Text(_), None) => {
                Err(ErrorCode::ValueRejected.because("The secret field does not hold what was entered."))
            }
            (Wanted::Text(text), Some(shown)) if field.editor => {
                values::editor_holds(text, &shown).then_some(None).ok_or_else(|| not_kept(&shown))
            }
            (Wanted::Text(text), Some(shown)) => match values::compare(text, &shown) {
                Outcome::Same => Ok(None),
                Outcome::Reformatted => Ok(Some(shown)),
                Outcome::Different => Err(not_kept(&shown)),
            },
            (Wanted::Checked(on), _) if field.checked == Some(*on) => Ok(None),
            (Wanted::Checked(on), _) => Err(not_kept(if *on { "not checked" } else { "checked" })),
            (Wanted::Options(wanted), _) => {
                let selected = || field.options.iter().filter(|option| option.selected);
                let is_kept =
                    selected().count() == wanted.len() && selected().all(|option| wanted.contains(&option.value));
                is_kept.then_some(None).ok_or_else(|| not_kept(&labels(selected())))
            }
        }
    }
}

fn rejected(message: &str, page_words: &str) -> ToolError {
    ErrorCode::ValueRejected
        .because(message)
        .with_page(clip_to_tokens(&escape_line(&format!("\"{page_words}\"")), SHOWN_TOKENS))
}

fn labels<'a>(options: impl Iterator<Item = &'a Choice>) -> String {
    options.map(|option| option.label.as_str()).collect::<Vec<_>>().join("\", \"")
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

fn expecting(subject: &Subject, trusted: bool, wanted: Wanted) -> Sent {
    Sent {
        receipt: Receipt { trusted, ..Receipt::default() },
        probe: Some(subject.frame.probe.clone()),
        expectation: Some(Expectation { subject: subject.clone(), wanted }),
    }
}

impl Stage<'_> {
    pub(super) async fn set(&self, node: NodeId, value: &str, watch: &Watch<'_>) -> ToolResult<Sent> {
        let found = self.on_node(node, Access::Act, async |subject, target| {
            Ok(subject.field(None).await?.map(|field| (field, target.clone())))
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
        self.on_node(node, Access::Act, async |subject, _| {
            let Some(field) = subject.field(None).await? else { return Ok(None) };
            require_fillable(subject, &field, text).await?;
            let (probe, claim) = (&subject.frame.probe, &subject.claim);
            if self.reach(subject, true).await?.is_none() {
                return Ok(None);
            }
            let select_all = Chord::parse(if browser::is_mac() { "Meta+a" } else { "Control+a" }, &[])?;
            let entering = json!({ "claim": claim, "selectAll": key_init(&select_all) });
            if probe.call::<Option<bool>>("enterField", entering).await?.is_none() {
                return Ok(None);
            }
            let mut request = json!({ "claim": claim, "handle": subject.handle, "text": text });
            let trusted = if field.editor {
                request["backspace"] = played_key(&Chord::parse("Backspace", &[])?, &Focus::default());
                // An editor learns of the new selection from an event that comes a moment later.
                probe.run("nextFrame", Value::Null).await?;
                self.send(probe.call("pasteInto", request), false).await?
            } else if field.input_type.as_deref().is_none_or(|kind| TYPED_INPUTS.contains(&kind))
                && text.lines().count() <= MOST_TYPED_LINES
            {
                self.send(probe.call("typeInto", request), false).await?
            } else {
                self.send(probe.call::<Option<bool>>("setValue", request), false).await?.map(|_| false)
            };
            Ok(trusted.map(|trusted| expecting(subject, trusted, Wanted::Text(text.to_owned()))))
        })
        .await
    }

    pub(super) async fn check(&self, node: NodeId, on: bool) -> ToolResult<Sent> {
        self.on_node(node, Access::Act, async |subject, _| {
            let Some(field) = subject.field(None).await? else { return Ok(None) };
            let is_on = field.checked.ok_or_else(|| wrong_kind("That element has no checked state. Use click."))?;
            if is_on && !on && field.input_type.as_deref() == Some("radio") {
                return Err(
                    ErrorCode::ValueRejected.because("A radio button is turned off by checking another in its group.")
                );
            }
            let Some(spot) = self.reach(subject, true).await? else { return Ok(None) };
            if is_on != on && self.click_spot(subject, &spot, &Click::PLAIN).await?.is_none() {
                return Ok(None);
            }
            Ok(Some(expecting(subject, self.debugger.is_some(), Wanted::Checked(on))))
        })
        .await
    }

    pub(super) async fn select(&self, node: NodeId, wanted: &str, watch: &Watch<'_>) -> ToolResult<Sent> {
        let native = self.on_node(node, Access::Act, async |subject, target| {
            let Some(field) = subject.field(None).await? else { return Ok(None) };
            if field.tag != "select" {
                let is_list = ["combobox", "listbox", "button", "searchbox", "textbox"].contains(&target.role.as_str());
                let is_typed = field.tag == "input" && !field.read_only;
                return if is_list {
                    Ok(Some(Err(is_typed)))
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
            Ok(self.send(choosing, true).await?.map(|_| Ok(expecting(subject, false, Wanted::Options(values)))))
        });
        match native.await? {
            Ok(sent) => Ok(sent),
            Err(is_typed) => self.select_custom(node, wanted, is_typed, watch).await,
        }
    }

    /// Opens a list that the page built itself, or types into it, and clicks the option.
    async fn select_custom(&self, node: NodeId, wanted: &str, is_typed: bool, watch: &Watch<'_>) -> ToolResult<Sent> {
        let offered = || {
            let options = self.document.snapshot().map(|snapshot| snapshot.options_of(node)).unwrap_or_default();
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
                (Ok(index), _) => return self.click(Place::Node(options[index].0), &Click::PLAIN).await,
                (Err(NoChoice::Unknown), Some(true)) => self.fill(node, wanted).await?,
                (Err(NoChoice::Unknown), Some(false)) => self.click(Place::Node(node), &Click::PLAIN).await?,
                (Err(why), _) => return Err(no_choice(why, &choices)),
            };
            watch.quiet(sent.probe.as_ref().unwrap_or(&self.probe), true).await?;
            self.observe(None).await?;
        }
    }

    pub(super) async fn upload(&self, node: NodeId, paths: &[String]) -> ToolResult<Sent> {
        let files: Vec<_> =
            paths.iter().filter_map(|path| self.uploads.iter().find(|upload| upload.path == *path)).collect();
        self.on_node(node, Access::Act, async |subject, _| {
            let giving = async {
                let outcome: Option<String> =
                    subject.frame.probe.call("giveFiles", json!({ "claim": subject.claim, "files": files })).await?;
                let refusal = match outcome.as_deref() {
                    None | Some("given") => return Ok(outcome.map(drop)),
                    Some("disabled") => aim::disabled(),
                    Some("takes_one") => ErrorCode::ValueRejected.because("This field takes one file."),
                    Some(_) => wrong_kind("That element is neither a file input, nor beside one, nor a drop zone."),
                };
                self.call.sent(false);
                Err(refusal)
            };
            Ok(self
                .send(giving, ())
                .await?
                .map(|()| Sent { probe: Some(subject.frame.probe.clone()), ..Sent::default() }))
        })
        .await
    }
}

/// Refuses, before the field is touched, a value that it could not take.
async fn require_fillable(subject: &Subject, field: &Field, text: &str) -> ToolResult<()> {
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
        return Err(rejected("The field is read-only. It shows:", field.value.as_deref().unwrap_or_default()));
    }
    if field.input_type.is_some() && text.contains('\n') {
        return Err(ErrorCode::ValueRejected
            .because("The field holds one line. Leave out the line break; submit presses Enter."));
    }
    if let Some((kind, example)) = format {
        let taken: String =
            subject.frame.probe.call("sanitized", json!({ "handle": subject.handle, "text": text })).await?;
        if values::compare(text, &taken) == Outcome::Different {
            let message = format!("A {kind} field takes {example}. It still shows:");
            return Err(rejected(&message, field.value.as_deref().unwrap_or_default()));
        }
    }
    Ok(())
}
