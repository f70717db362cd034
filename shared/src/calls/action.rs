//! Turns a step as callers spell it into an action whose parts are known to fit.

use serde::{Deserialize, Serialize};

use super::{Action, Button, Direction, InteractInput, Modifier, Step};
use crate::emulation::WINDOW_SIDES;
use crate::error::{ErrorCode, ToolError, ToolResult};
use crate::grants::Access;
use crate::ids::NodeId;
use crate::keys::Chord;
use crate::target::{Purpose, Target};

pub const MOST_SCROLL_PIXELS: u32 = 50_000;

/// `N` names an element: by a target until the step runs, and then by its id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Act<N = NodeId> {
    FollowLink(N),
    Click {
        at: Place<N>,
        click: Click,
    },
    Hover(Place<N>, Vec<Modifier>),
    Fill {
        node: N,
        text: String,
        submit: bool,
    },
    Select {
        node: N,
        option: String,
    },
    Check {
        node: N,
        on: bool,
    },
    /// Sets any widget, as that takes it. With `chooses`, even a plain text field is taken for a list.
    Set {
        node: N,
        value: String,
        chooses: bool,
    },
    Type {
        node: Option<N>,
        text: String,
    },
    Press {
        node: Option<N>,
        chord: Chord,
    },
    Highlight(N),
    ScrollIntoView(N),
    Scroll {
        pane: Option<N>,
        direction: Direction,
        distance: Distance,
    },
    Drag {
        from: Place<N>,
        to: Place<N>,
    },
    Upload {
        node: N,
        files: Vec<String>,
    },
    AnswerDialog {
        accept: bool,
        text: Option<String>,
    },
    Wait {
        until: Target,
        gone: bool,
        ms: u32,
    },
    Pause(u32),
    ActivateTab,
    CloseTab,
    Resize {
        width: u32,
        height: u32,
    },
    Eval(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Place<N = NodeId> {
    Node(N),
    OnScreenshot { x: f32, y: f32 },
}

impl<N> Place<N> {
    fn map<M>(self, rename: &mut impl FnMut(N) -> M) -> Place<M> {
        match self {
            Self::Node(node) => Place::Node(rename(node)),
            Self::OnScreenshot { x, y } => Place::OnScreenshot { x, y },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Click {
    pub button: Button,
    pub count: u8,
    pub modifiers: Vec<Modifier>,
}

impl Click {
    pub const PLAIN: Self = Self { button: Button::Left, count: 1, modifiers: Vec::new() };
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Distance {
    Pixels(u32),
    Viewports(f32),
    ToTheEnd,
}

impl Act {
    /// Checks every step before any runs, so that a slip in the last one costs nothing.
    pub fn all_of(input: &InteractInput) -> ToolResult<Vec<Self>> {
        if input.steps.is_some() && input.step.action.is_some() {
            return Err(invalid("Give either action or steps, not both."));
        }
        let steps = input.all_steps();
        if input.document_id.is_none() && steps.iter().any(|step| step.node_id.is_some()) {
            return Err(invalid("A nodeId needs the documentId of the read that it came from."));
        }
        let numbered = |index: usize, error: ToolError| match input.steps {
            Some(_) => invalid(format!("steps[{index}]: {}", error.message)),
            None => error,
        };
        let act_of = |step: &Step| match (step, &input.steps) {
            (Step { action: None, node_id: Some(node), value: Some(value), submit: false, .. }, _) => {
                Ok(Self::Set { node: *node, value: value.replace("\r\n", "\n"), chooses: false })
            }
            _ => Self::of(step),
        };
        steps.iter().enumerate().map(|(index, step)| act_of(step).map_err(|error| numbered(index, error))).collect()
    }

    fn of(step: &Step) -> ToolResult<Self> {
        let action = step.action.ok_or_else(|| invalid("Give an action, or steps."))?;
        let lacks = |field: &str| invalid(format!("{action} needs {field}."));
        let node = || step.node_id.ok_or_else(|| lacks("nodeId"));
        let value = || step.value.clone().ok_or_else(|| lacks("value"));
        let place = |node: Option<NodeId>, field: &str| match (node, step.x, step.y) {
            (Some(node), None, None) => Ok(Place::Node(node)),
            (None, Some(x), Some(y)) => Ok(Place::OnScreenshot { x, y }),
            _ => Err(lacks(&format!("either {field}, or x and y"))),
        };
        Ok(match action {
            Action::FollowLink => Self::FollowLink(node()?),
            Action::Click => Self::Click {
                at: place(step.node_id, "nodeId")?,
                click: Click {
                    button: step.button.unwrap_or_default(),
                    count: step.count.unwrap_or(1),
                    modifiers: step.modifiers.clone(),
                },
            },
            Action::Hover => Self::Hover(place(step.node_id, "nodeId")?, step.modifiers.clone()),
            Action::Fill => Self::Fill { node: node()?, text: value()?.replace("\r\n", "\n"), submit: step.submit },
            Action::Select => Self::Select { node: node()?, option: value()? },
            Action::Check => Self::Check { node: node()?, on: step.value.as_deref().map_or(Ok(true), on_or_off)? },
            Action::Press => Self::Press { node: step.node_id, chord: Chord::parse(&value()?, &step.modifiers)? },
            Action::Scroll => match (step.node_id, step.direction, &step.amount) {
                (Some(node), None, None) => Self::ScrollIntoView(node),
                (pane, direction, amount) => {
                    let (direction, distance) = scroll_of(direction.unwrap_or_default(), amount.as_deref())?;
                    Self::Scroll { pane, direction, distance }
                }
            },
            Action::Drag => Self::Drag { from: Place::Node(node()?), to: place(step.to_node_id, "toNodeId")? },
            Action::Upload if step.files.is_empty() => return Err(lacks("files")),
            Action::Upload => Self::Upload { node: node()?, files: step.files.clone() },
            Action::Dialog => {
                Self::AnswerDialog { accept: step.accept.ok_or_else(|| lacks("accept"))?, text: step.value.clone() }
            }
            Action::ActivateTab => Self::ActivateTab,
            Action::CloseTab => Self::CloseTab,
            Action::Resize => match (step.width, step.height) {
                (Some(width), Some(height)) if WINDOW_SIDES.contains(&width) && WINDOW_SIDES.contains(&height) => {
                    Self::Resize { width, height }
                }
                _ => {
                    return Err(lacks(&format!(
                        "width and height, {} to {}",
                        WINDOW_SIDES.start(),
                        WINDOW_SIDES.end()
                    )));
                }
            },
            Action::Eval => Self::Eval(value()?),
        })
    }
}

impl<N: Clone> Act<N> {
    pub fn map<M>(self, mut rename: impl FnMut(N) -> M) -> Act<M> {
        let rename = &mut rename;
        match self {
            Self::FollowLink(node) => Act::FollowLink(rename(node)),
            Self::Click { at, click } => Act::Click { at: at.map(rename), click },
            Self::Hover(at, modifiers) => Act::Hover(at.map(rename), modifiers),
            Self::Fill { node, text, submit } => Act::Fill { node: rename(node), text, submit },
            Self::Select { node, option } => Act::Select { node: rename(node), option },
            Self::Check { node, on } => Act::Check { node: rename(node), on },
            Self::Set { node, value, chooses } => Act::Set { node: rename(node), value, chooses },
            Self::Type { node, text } => Act::Type { node: node.map(rename), text },
            Self::Press { node, chord } => Act::Press { node: node.map(rename), chord },
            Self::Highlight(node) => Act::Highlight(rename(node)),
            Self::ScrollIntoView(node) => Act::ScrollIntoView(rename(node)),
            Self::Scroll { pane, direction, distance } => Act::Scroll { pane: pane.map(rename), direction, distance },
            Self::Drag { from, to } => Act::Drag { from: from.map(rename), to: to.map(rename) },
            Self::Upload { node, files } => Act::Upload { node: rename(node), files },
            Self::AnswerDialog { accept, text } => Act::AnswerDialog { accept, text },
            Self::Wait { until, gone, ms } => Act::Wait { until, gone, ms },
            Self::Pause(ms) => Act::Pause(ms),
            Self::ActivateTab => Act::ActivateTab,
            Self::CloseTab => Act::CloseTab,
            Self::Resize { width, height } => Act::Resize { width, height },
            Self::Eval(script) => Act::Eval(script),
        }
    }

    pub fn nodes(&self) -> Vec<N> {
        let mut nodes = Vec::new();
        self.clone().map(|node| nodes.push(node));
        nodes
    }

    pub fn purpose(&self) -> Purpose {
        match self {
            Self::Fill { .. } | Self::Type { .. } | Self::Set { chooses: false, .. } => Purpose::Fill,
            Self::Select { .. } | Self::Set { .. } => Purpose::Select,
            Self::Check { .. } => Purpose::Check,
            Self::Upload { .. } => Purpose::Upload,
            Self::Highlight(_) => Purpose::Highlight,
            Self::ScrollIntoView(_) | Self::Scroll { .. } => Purpose::See,
            _ => Purpose::Click,
        }
    }

    /// What it enters, which may be a secret.
    pub fn text_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Fill { text, .. } | Self::Set { value: text, .. } | Self::Type { text, .. } => Some(text),
            _ => None,
        }
    }

    pub fn waits_ms(&self) -> u32 {
        if let Self::Wait { ms, .. } | Self::Pause(ms) = self { *ms } else { 0 }
    }

    /// For the audit log.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::FollowLink(_) => "follow_link",
            Self::Click { .. } => "click",
            Self::Hover(..) => "hover",
            Self::Fill { .. } => "fill",
            Self::Select { .. } | Self::Set { chooses: true, .. } => "select",
            Self::Check { .. } => "check",
            Self::Set { .. } => "set",
            Self::Type { .. } => "type",
            Self::Press { .. } => "press",
            Self::Highlight(_) => "highlight",
            Self::ScrollIntoView(_) | Self::Scroll { .. } => "scroll",
            Self::Drag { .. } => "drag",
            Self::Upload { .. } => "upload",
            Self::AnswerDialog { .. } => "dialog",
            Self::Wait { .. } | Self::Pause(_) => "wait",
            Self::ActivateTab => "activate_tab",
            Self::CloseTab => "close_tab",
            Self::Resize { .. } => "resize",
            Self::Eval(_) => "eval",
        }
    }

    pub fn only_sets_a_field(&self) -> bool {
        matches!(self, Self::Fill { submit: false, .. } | Self::Select { .. } | Self::Check { .. } | Self::Set { .. })
    }

    pub fn may_submit(&self) -> bool {
        match self {
            Self::Press { chord, .. } => chord.key == "Enter",
            other => matches!(other, Self::Click { .. }),
        }
    }

    /// The grant that the site must have.
    pub fn needs(&self) -> Access {
        match self {
            // Only a tab that the agent opened can be closed, and opening took a read grant.
            Self::FollowLink(_) | Self::ScrollIntoView(_) | Self::Scroll { .. } | Self::CloseTab => Access::Read,
            Self::Wait { .. } | Self::Pause(_) => Access::Read,
            _ => Access::Act,
        }
    }
}

pub fn on_or_off(value: &str) -> ToolResult<bool> {
    value.trim().to_lowercase().parse().map_err(|_| invalid(r#"check needs "true" or "false" as its value."#))
}

pub(crate) fn scroll_of(direction: Direction, amount: Option<&str>) -> ToolResult<(Direction, Distance)> {
    let sideways = matches!(direction, Direction::Left | Direction::Right);
    let distance = match amount.map(|amount| amount.trim().to_lowercase()).as_deref() {
        None | Some("page") => Distance::Viewports(1.0),
        Some("half") => Distance::Viewports(0.5),
        Some("small") => Distance::Pixels(200),
        Some("medium") => Distance::Pixels(500),
        Some("large") => Distance::Pixels(1000),
        Some("top") => return Ok((if sideways { Direction::Left } else { Direction::Up }, Distance::ToTheEnd)),
        Some("bottom") => return Ok((if sideways { Direction::Right } else { Direction::Down }, Distance::ToTheEnd)),
        Some(pixels) => match pixels.trim_end_matches("px").parse() {
            Ok(pixels) if pixels <= MOST_SCROLL_PIXELS => Distance::Pixels(pixels),
            _ => {
                return Err(invalid(format!(
                    "amount is small, medium, large, half, page, top, bottom, or 0 to {MOST_SCROLL_PIXELS} pixels."
                )));
            }
        },
    };
    Ok((direction, distance))
}

fn invalid(message: impl Into<String>) -> ToolError {
    ErrorCode::InvalidArguments.because(message)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn acts(mut input: Value) -> Result<Vec<Act>, String> {
        input["tabId"] = json!(1);
        Act::all_of(&serde_json::from_value(input).unwrap()).map_err(|error| error.message)
    }

    #[test]
    fn a_node_needs_its_document() {
        assert!(acts(json!({"action": "click", "nodeId": "3"})).unwrap_err().contains("documentId"));
    }

    #[test]
    fn a_faulty_step_is_named_before_any_runs() {
        let steps = json!([{"action": "click", "nodeId": "3"}, {"action": "fill", "nodeId": "4"}]);
        assert_eq!(acts(json!({"documentId": "d", "steps": steps})).unwrap_err(), "steps[1]: fill needs value.");
    }

    #[test]
    fn a_node_and_a_value_need_no_action() {
        let field = json!({"documentId": "d", "nodeId": "3", "value": "Ada"});
        let set = Act::Set { node: NodeId(3), value: "Ada".into(), chooses: false };
        assert_eq!(acts(json!({"documentId": "d", "steps": [field]})), Ok(vec![set.clone()]));
        assert_eq!(acts(field), Ok(vec![set]));
    }

    #[test]
    fn top_and_bottom_win_over_the_direction() {
        let expected = Act::Scroll { pane: None, direction: Direction::Up, distance: Distance::ToTheEnd };
        assert_eq!(acts(json!({"action": "scroll", "direction": "down", "amount": "Top"})), Ok(vec![expected]));
        assert!(acts(json!({"action": "scroll", "amount": "-5"})).is_err());
    }
}
