//! Clicks and hovers: trusted through the debugger, otherwise played by the probe.

use serde_json::{Value, json};
use tablane_shared::calls::action::{Click, Place};
use tablane_shared::calls::{Button, Modifier};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::probe::commands::{IsHovered, NextFrame, PlayMouse, ReadLink};
use tablane_shared::probe::{HeldKeys, MousePhase, PlayedMouse, Point};

use super::aim::{self, Spot};
use super::stage::Sent;
use super::subject::{self, Subject};
use super::{Deadline, Stage, follow, guard};
use crate::context::connection;

const FRAME_IS_DRAWN_MS: u32 = 1500;

#[derive(Clone, Copy)]
pub struct Mouse<'a> {
    phase: MousePhase,
    pub local: Point,
    pub top: Point,
    /// Which click of a double or triple one; 0 for none.
    count: u8,
    pub is_down: bool,
    button: Button,
    modifiers: &'a [Modifier],
}

impl<'a> Mouse<'a> {
    pub fn moving_to(spot: &Spot, click: &'a Click) -> Self {
        let (local, top) = (spot.local, spot.top);
        Self {
            phase: MousePhase::Move,
            local,
            top,
            count: 0,
            is_down: false,
            button: click.button,
            modifiers: &click.modifiers,
        }
    }

    pub fn press(self, count: u8) -> Self {
        Self { phase: MousePhase::Press, count, is_down: true, ..self }
    }

    pub fn release(self, count: u8) -> Self {
        Self { phase: MousePhase::Release, count, is_down: false, ..self }
    }

    /// The button's number in DOM events, and its bit among the held ones.
    fn button_codes(&self) -> (u8, u8) {
        let (number, bit) = match self.button {
            Button::Left => (0, 1),
            Button::Middle => (1, 4),
            Button::Right => (2, 2),
        };
        (number, if self.is_down { bit } else { 0 })
    }

    fn for_debugger(&self) -> Value {
        let kind = ["mouseMoved", "mousePressed", "mouseReleased"][self.phase as usize];
        let button = if self.phase == MousePhase::Move && !self.is_down { json!("none") } else { json!(self.button) };
        json!({
            "type": kind, "x": self.top.x, "y": self.top.y, "button": button, "buttons": self.button_codes().1,
            "clickCount": self.count, "modifiers": HeldKeys::of(self.modifiers).bits(), "force": if self.is_down { 0.5 } else { 0.0 },
        })
    }

    fn for_probe(&self) -> PlayedMouse {
        let ((button, buttons), held) = (self.button_codes(), HeldKeys::of(self.modifiers));
        PlayedMouse {
            phase: self.phase,
            client_x: self.local.x,
            client_y: self.local.y,
            button,
            buttons,
            detail: self.count,
            held,
        }
    }
}

pub async fn click(stage: &Stage<'_>, at: Place, click: &Click) -> ToolResult<Sent> {
    at_place(stage, at, true, async |subject, spot| click_spot(stage, subject, spot, click).await).await
}

/// `None` if the guard cancelled it before anything reached the element.
pub async fn click_spot(stage: &Stage<'_>, subject: &Subject, spot: &Spot, click: &Click) -> ToolResult<Option<Sent>> {
    if let Some(link) = spot.link.as_ref().filter(|_| click.button != Button::Right) {
        follow::require_clickable(stage, link).await?;
    }
    if click.button == Button::Middle && spot.link.is_none() && connection::is_live() {
        return Err(ErrorCode::Unsupported
            .because("A middle click can paste the operator's clipboard, so it works on links only."));
    }
    let approach = Mouse::moving_to(spot, click);
    if subject.frame.owner.is_some() {
        enter_frame(stage, subject, approach).await?;
    }
    let clicks = (1..=click.count).flat_map(|count| [approach.press(count), approach.release(count)]);
    let events: Vec<Mouse> = [approach].into_iter().chain(clicks).collect();
    let until = ["click", "auxclick", "contextmenu"][usize::from(approach.button_codes().0)];
    let delivered = guard::guarded(stage, subject, until, click.count, play(stage, subject, &events)).await?;
    Ok(delivered.then(|| guard::sent_to(stage, subject)))
}

/// The browser learns where a new frame of another site lies only once that has been drawn, and until then gives its
/// input to the page around it.
async fn enter_frame(stage: &Stage<'_>, subject: &Subject, approach: Mouse<'_>) -> ToolResult<()> {
    let deadline = Deadline::after(FRAME_IS_DRAWN_MS);
    while stage.debugger().is_some() && !deadline.passed() {
        if play(stage, subject, &[approach]).await.is_err() || subject.frame.probe.call(IsHovered {}).await? {
            break;
        }
        stage.probe.run(NextFrame {}).await?;
    }
    Ok(())
}

pub async fn hover(stage: &Stage<'_>, at: Place, modifiers: &[Modifier]) -> ToolResult<Sent> {
    at_place(stage, at, false, async |subject, spot| {
        let moved = async {
            play(stage, subject, &[Mouse { modifiers, ..Mouse::moving_to(spot, &Click::PLAIN) }]).await.map(Some)
        };
        stage.send(moved, ()).await.map(|_| Some(guard::sent_to(stage, subject)))
    })
    .await
}

pub async fn at_place<T>(
    stage: &Stage<'_>,
    at: Place,
    must_be_enabled: bool,
    act: impl AsyncFn(&Subject, &Spot) -> ToolResult<Option<T>>,
) -> ToolResult<T> {
    match at {
        Place::Node(node) => {
            subject::on_node(stage, node, Access::Act, async |subject, _| {
                match aim::reach(stage, subject, must_be_enabled).await? {
                    Some(spot) => act(subject, &spot).await,
                    None => Ok(None),
                }
            })
            .await
        }
        Place::OnScreenshot { x, y } => {
            let (subject, local, top) = subject::on_screenshot(stage, x, y).await?;
            let link = subject.frame.probe.call(ReadLink { handle: subject.handle }).await?;
            act(&subject, &Spot { local, top, link }).await?.ok_or_else(guard::missed)
        }
    }
}

pub async fn play(stage: &Stage<'_>, subject: &Subject, events: &[Mouse<'_>]) -> ToolResult<()> {
    match stage.debugger() {
        Some(debugger) => {
            guard::dispatch(stage, debugger, "Input.dispatchMouseEvent", events.iter().map(Mouse::for_debugger)).await
        }
        None => subject.frame.probe.run(PlayMouse { events: events.iter().map(Mouse::for_probe).collect() }).await,
    }
}
