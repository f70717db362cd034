//! The tools that act on the active tab, or wait for it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tablane_shared::calls::render::{Render, Text};
use tablane_shared::calls::{
    Action, Change, Dialog, DialogAnswer, Direction, GotoInput, History, InteractInput, InteractResult, ReadAfter,
    ReadSpec, Step,
};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::ids::NodeId;
use tablane_shared::json::{to_data, to_text};
use tablane_shared::text::markers::{escape_line, wrap};

use super::invalid;
use super::tabs::{self, State};
use crate::system::locks::Locked;
use crate::tools::{Context, Output, Reply, core, fresh_nonce};
use crate::toolsets::{Nothing, TabAddress};

const DETAIL_TOKENS: usize = 400;
const DEFAULT_WAIT_SECONDS: f64 = 10.0;
const LONGEST_WAIT_SECONDS: f64 = 30.0;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Verb {
    #[default]
    Click,
    Hover,
    Type,
    Select,
    PressKey,
}

#[derive(Deserialize, JsonSchema)]
pub struct ActionInput {
    #[serde(rename = "ref")]
    reference: u32,
    #[serde(default)]
    action: Verb,
    /// The text, the option or the key
    value: Option<String>,
    /// Answers a confirm or prompt. Default dismiss
    on_dialog: Option<DialogAnswer>,
}

#[derive(Deserialize, JsonSchema)]
pub struct FormInput {
    /// Each {ref,action,value}; action is type, select or click
    #[schemars(length(min = 1, max = tablane_shared::calls::MOST_STEPS))]
    fields: Vec<ActionInput>,
}

impl Verb {
    /// The core's action, and the words for having done it.
    fn meaning(self) -> (Action, &'static str) {
        match self {
            Self::Click => (Action::Click, "Clicked"),
            Self::Hover => (Action::Hover, "Hovered"),
            Self::Type => (Action::Fill, "Typed into"),
            Self::Select => (Action::Select, "Selected in"),
            Self::PressKey => (Action::Press, "Pressed a key on"),
        }
    }
}

impl ActionInput {
    fn step(&self) -> ToolResult<Step> {
        let (action, _) = self.action.meaning();
        if self.value.is_none() && !matches!(self.action, Verb::Click | Verb::Hover) {
            return invalid(format!("The action on ref {} needs a value.", self.reference));
        }
        let on_dialog = self.on_dialog.or(Some(DialogAnswer::Dismiss));
        Ok(Step {
            action: Some(action),
            node_id: Some(NodeId(self.reference)),
            value: self.value.clone(),
            on_dialog,
            ..Step::default()
        })
    }

    /// It never repeats what was typed.
    fn description(&self) -> String {
        format!("{} [{}]", self.action.meaning().1, self.reference)
    }
}

/// Given to the model as JSON, with each of the page's words between markers.
#[derive(Serialize, JsonSchema)]
pub struct Acted {
    description: String,
    current_url: String,
    change: Change,
    refs_expired: bool,
    change_details: Option<Vec<String>>,
    dialogs: Option<Vec<Dialog>>,
    /// How many of a form's fields were done.
    completed: Option<u32>,
    /// Only given when false.
    settled: Option<bool>,
    trusted: Option<bool>,
}

impl Output for Acted {}

impl Render for Acted {
    fn render(&self, _: usize) -> Text {
        Text::plain(to_data(self).to_string())
    }
}

pub async fn execute_action(context: Context, input: ActionInput) -> ToolResult<Acted> {
    act(&context, &[input]).await.map(|acted| Acted { completed: None, ..acted })
}

pub async fn fill_form(context: Context, FormInput { fields }: FormInput) -> ToolResult<Acted> {
    if fields.iter().any(|field| matches!(field.action, Verb::Hover | Verb::PressKey)) {
        return invalid("A field's action is type, select or click.");
    }
    act(&context, &fields).await
}

async fn act(context: &Context, actions: &[ActionInput]) -> ToolResult<Acted> {
    let steps = actions.iter().map(ActionInput::step).collect::<ToolResult<_>>()?;
    let mapped =
        context.current_tab().and_then(|tab| Some((tab, context.memory().mapped.locked().get(&tab.id)?.clone())));
    let (tab, document) =
        mapped.ok_or_else(|| ErrorCode::StaleDocument.because("This page has no map yet. Call get_page_map."))?;
    context.memory().cache.locked().clear();
    let after = ReadAfter { max_tokens: Some(DETAIL_TOKENS), ..ReadAfter::default() };
    let input = InteractInput {
        document_id: Some(document),
        steps: Some(steps),
        after,
        ..InteractInput::new(tab.id, tab.route, Step::default())
    };
    let InteractResult { page, receipt, read } = core::interact(context.clone(), input).await?;

    let done = &actions[..receipt.steps_done.unwrap_or_default() as usize];
    let mut description = done.iter().map(ActionInput::description).collect::<Vec<_>>().join(", ");
    if done.len() < actions.len() {
        description.push_str(&format!("; the page changed, so the last {} did not run", actions.len() - done.len()));
    }
    let (mut current_url, mut refs_expired) =
        (page.url, receipt.change == Change::Navigation || receipt.closed.is_some());
    if refs_expired {
        context.expire_refs(tab);
    }
    if receipt.closed.is_some() {
        context.forget(tab);
    }
    if let Some(opened) = receipt.new_tab {
        match context.adopt(TabAddress { id: opened.tab_id, ..tab }).await {
            Some(name) => {
                (description, current_url, refs_expired) =
                    (format!("{description}; it opened {name}, now the active tab"), opened.url, true)
            }
            None => description.push_str("; it opened a tab over the limit, which was closed"),
        }
    }
    let nonce = fresh_nonce();
    let changes = read.map(|read| read.content.body).filter(|body| !body.is_empty() && !refs_expired);
    let saved =
        receipt.download.and_then(|download| download.path).map(|path| format!("Downloaded: {}", escape_line(&path)));
    let details: Vec<String> = changes.into_iter().chain(saved).map(|lines| wrap(&nonce, &lines)).collect();
    Ok(Acted {
        description,
        current_url,
        change: receipt.change,
        refs_expired,
        change_details: Some(details).filter(|details| !details.is_empty()),
        dialogs: receipt
            .dialog
            .map(|dialog| vec![Dialog { message: wrap(&nonce, &escape_line(&dialog.message)), ..dialog }]),
        completed: receipt.steps_done,
        settled: (!receipt.settled).then_some(false),
        trusted: (!receipt.trusted && receipt.change == Change::None).then_some(false),
    })
}

/// These tools give `error` as a string, beside `refs_expired`.
pub fn error_as_json(reply: Reply, _: Value) -> Reply {
    let Some(error) = reply.error.clone() else { return reply };
    let refs_expired = matches!(
        error.code,
        ErrorCode::StaleDocument
            | ErrorCode::StaleNode
            | ErrorCode::TabNotFound
            | ErrorCode::NavigationFailed
            | ErrorCode::NavigationPending
    );
    let words = Text {
        head: vec![error.message.clone()],
        page: error.page.iter().map(ToString::to_string).collect(),
        ..Text::default()
    };
    let data = to_data(&json!({
        "error": words.finish(&fresh_nonce()), "refs_expired": refs_expired, "code": error.code, "effect": error.effect, "completed": error.steps_done,
    }));
    Reply { texts: vec![Text::plain(to_text(&data))], data: Box::new(move || data.clone()), ..reply }
}

pub async fn navigate_back(context: Context, _: Nothing) -> ToolResult<State> {
    let tab = tabs::current(&context).await?;
    let landed = context.goto(Some(tab), GotoInput { history: Some(History::Back), ..GotoInput::default() }).await?;
    if landed.moved {
        context.expire_refs(tab);
    }
    let description = if landed.moved { "Went back." } else { "There is no earlier page." };
    Ok(State::of(&context, landed.page, Some(description.to_owned())))
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Vertical {
    Up,
    #[default]
    Down,
}

#[derive(Deserialize, JsonSchema)]
pub struct ScrollInput {
    #[serde(default)]
    direction: Vertical,
    /// page (the default), half, or up to 50000 pixels
    amount: Option<String>,
}

pub async fn scroll_page(context: Context, ScrollInput { direction, amount }: ScrollInput) -> ToolResult<State> {
    let most = tablane_shared::calls::action::MOST_SCROLL_PIXELS;
    if amount.as_deref().is_some_and(|amount| {
        !["page", "half"].contains(&amount) && !amount.parse::<u32>().is_ok_and(|pixels| pixels <= most)
    }) {
        return invalid(format!("amount is page, half, or 0 to {most} pixels."));
    }
    let direction = match direction {
        Vertical::Up => Direction::Up,
        Vertical::Down => Direction::Down,
    };
    let (page, _, description) = context.scroll(tabs::current(&context).await?, Some(direction), amount).await?;
    Ok(State::of(&context, page, Some(description)))
}

#[derive(Deserialize, JsonSchema)]
pub struct WaitInput {
    /// Case counts; at most 500 characters
    text: Option<String>,
    text_gone: Option<String>,
    /// Seconds: default 10, at most 30
    timeout: Option<f64>,
}

pub async fn wait_for(context: Context, WaitInput { text, text_gone, timeout }: WaitInput) -> ToolResult<State> {
    let seconds = timeout.unwrap_or(DEFAULT_WAIT_SECONDS).min(LONGEST_WAIT_SECONDS);
    if text.is_some() == text_gone.is_some() {
        return invalid("Give exactly one of text and text_gone.");
    } else if seconds < 0.0 {
        return invalid("timeout cannot be negative.");
    }
    let description = if text.is_some() { "The text is there." } else { "The text is gone." };
    let spec = ReadSpec {
        wait_for: text,
        wait_gone: text_gone,
        timeout_ms: Some((seconds * 1000.0) as u32),
        max_tokens: Some(100),
        ..ReadSpec::default()
    };
    core::require_short_texts(&spec)?;
    let tab = tabs::current(&context).await?;
    let read = context.read(tab, spec).await?;
    Ok(State::of(&context, read.page, Some(description.to_owned())))
}
