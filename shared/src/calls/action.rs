//! Turns a step as callers spell it into an action whose parts are known to fit.

use super::{Action, Button, Direction, InteractInput, Modifier, Step};
use crate::error::{ErrorCode, ToolError, ToolResult};
use crate::grants::Access;
use crate::ids::NodeId;
use crate::keys::Chord;

pub const MOST_SCROLL_PIXELS: u32 = 50_000;
const WINDOW_SIDES: std::ops::RangeInclusive<u32> = 200..=7680;

#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    FollowLink(NodeId),
    Click {
        at: Place,
        click: Click,
    },
    Hover(Place),
    Fill {
        node: NodeId,
        text: String,
        submit: bool,
    },
    Select {
        node: NodeId,
        option: String,
    },
    Check {
        node: NodeId,
        on: bool,
    },
    /// Fills, selects or checks, as the field takes it.
    Set {
        node: NodeId,
        value: String,
    },
    Press {
        node: Option<NodeId>,
        chord: Chord,
    },
    ScrollIntoView(NodeId),
    Scroll {
        pane: Option<NodeId>,
        direction: Direction,
        distance: Distance,
    },
    Drag {
        from: NodeId,
        to: Place,
    },
    Upload {
        node: NodeId,
        files: Vec<String>,
    },
    AnswerDialog {
        accept: bool,
        text: Option<String>,
    },
    ActivateTab,
    CloseTab,
    Resize {
        width: u32,
        height: u32,
    },
    Eval(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Node(NodeId),
    OnScreenshot { x: f32, y: f32 },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Click {
    pub button: Button,
    pub count: u8,
    pub modifiers: Vec<Modifier>,
}

impl Click {
    pub const PLAIN: Self = Self { button: Button::Left, count: 1, modifiers: Vec::new() };
}

#[derive(Clone, Copy, Debug, PartialEq)]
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
            (Step { action: None, node_id: Some(node), value: Some(value), submit: false, .. }, Some(_)) => {
                Ok(Self::Set { node: *node, value: value.replace("\r\n", "\n") })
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
            Action::Hover => Self::Hover(place(step.node_id, "nodeId")?),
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
            Action::Drag => Self::Drag { from: node()?, to: place(step.to_node_id, "toNodeId")? },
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
            _ => Access::Act,
        }
    }
}

pub fn on_or_off(value: &str) -> ToolResult<bool> {
    value.trim().to_lowercase().parse().map_err(|_| invalid(r#"check needs "true" or "false" as its value."#))
}

fn scroll_of(direction: Direction, amount: Option<&str>) -> ToolResult<(Direction, Distance)> {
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
    fn only_a_step_may_leave_out_its_action() {
        let field = json!({"documentId": "d", "nodeId": "3", "value": "Ada"});
        let set = Act::Set { node: NodeId(3), value: "Ada".into() };
        assert_eq!(acts(json!({"documentId": "d", "steps": [field]})), Ok(vec![set]));
        assert_eq!(acts(field).unwrap_err(), "Give an action, or steps.");
    }

    #[test]
    fn top_and_bottom_win_over_the_direction() {
        let expected = Act::Scroll { pane: None, direction: Direction::Up, distance: Distance::ToTheEnd };
        assert_eq!(acts(json!({"action": "scroll", "direction": "down", "amount": "Top"})), Ok(vec![expected]));
        assert!(acts(json!({"action": "scroll", "amount": "-5"})).is_err());
    }
}
