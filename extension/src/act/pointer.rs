//! Clicks and hovers: trusted through the debugger, otherwise played by the probe.

use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::action::{Click, Place};
use tablane_shared::calls::{Button, Modifier, Receipt};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::Access;

use super::aim::Spot;
use super::keyboard::{modifier_bits, with_modifiers};
use super::subject::{Point, Subject};
use super::{Sent, Stage, is_cut_short};
use crate::browser::debugger::Debugger;
use crate::probe::ANSWER_MS;
use crate::time::Deadline;
use tablane_shared::reader::Claim;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Move,
    Press,
    Release,
}

#[derive(Clone, Copy)]
pub struct Mouse<'a> {
    phase: Phase,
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
            phase: Phase::Move,
            local,
            top,
            count: 0,
            is_down: false,
            button: click.button,
            modifiers: &click.modifiers,
        }
    }

    pub fn press(self, count: u8) -> Self {
        Self { phase: Phase::Press, count, is_down: true, ..self }
    }

    pub fn release(self, count: u8) -> Self {
        Self { phase: Phase::Release, count, is_down: false, ..self }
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
        let button = if self.phase == Phase::Move && !self.is_down { json!("none") } else { json!(self.button) };
        json!({
            "type": kind, "x": self.top.x, "y": self.top.y, "button": button, "buttons": self.button_codes().1,
            "clickCount": self.count, "modifiers": modifier_bits(self.modifiers), "force": if self.is_down { 0.5 } else { 0.0 },
        })
    }

    fn for_probe(&self) -> Value {
        let (button, buttons) = self.button_codes();
        let init = json!({ "clientX": self.local.x, "clientY": self.local.y, "button": button, "buttons": buttons, "detail": self.count });
        json!({ "phase": (["move", "press", "release"][self.phase as usize]), "init": with_modifiers(init, self.modifiers) })
    }
}

/// What the guard in the page saw.
#[derive(Deserialize)]
struct Witness {
    /// The last event that reached the element.
    last: Option<String>,
    reaction: Option<Reaction>,
    refused: bool,
    delivered: bool,
}

/// What the page itself did in answer to a press.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reaction {
    TookItAway,
    MovedIt,
    /// One that the call has set.
    ChangedAField,
}

impl Stage<'_> {
    pub(super) async fn click(&self, at: Place, click: &Click) -> ToolResult<Sent> {
        self.at_place(at, true, async |subject, spot| self.click_spot(subject, spot, click).await).await
    }

    /// `None` if the guard cancelled it before anything reached the element.
    pub(super) async fn click_spot(&self, subject: &Subject, spot: &Spot, click: &Click) -> ToolResult<Option<Sent>> {
        if let Some(link) = spot.link.as_ref().filter(|_| click.button != Button::Right) {
            self.require_clickable(link).await?;
        }
        if click.button == Button::Middle && spot.link.is_none() && crate::bridge::is_live() {
            return Err(ErrorCode::Unsupported
                .because("A middle click can paste the operator's clipboard, so it works on links only."));
        }
        let approach = Mouse::moving_to(spot, click);
        let clicks = (1..=click.count).flat_map(|count| [approach.press(count), approach.release(count)]);
        let events: Vec<Mouse> = [approach].into_iter().chain(clicks).collect();
        let until = ["click", "auxclick", "contextmenu"][usize::from(approach.button_codes().0)];
        let delivered = self.guarded(subject, until, click.count, self.play(subject, &events)).await?;
        Ok(delivered.then(|| self.sent_to(subject)))
    }

    pub(super) async fn hover(&self, at: Place) -> ToolResult<Sent> {
        self.at_place(at, false, async |subject, spot| {
            let moved = async { self.play(subject, &[Mouse::moving_to(spot, &Click::PLAIN)]).await.map(Some) };
            self.send(moved, ()).await.map(|_| Some(self.sent_to(subject)))
        })
        .await
    }

    pub(super) async fn at_place<T>(
        &self,
        at: Place,
        must_be_enabled: bool,
        act: impl AsyncFn(&Subject, &Spot) -> ToolResult<Option<T>>,
    ) -> ToolResult<T> {
        match at {
            Place::Node(node) => {
                self.on_node(node, Access::Act, async |subject, _| match self.reach(subject, must_be_enabled).await? {
                    Some(spot) => act(subject, &spot).await,
                    None => Ok(None),
                })
                .await
            }
            Place::OnScreenshot { x, y } => {
                let (subject, local, top) = self.on_screenshot(x, y).await?;
                let link = subject.frame.probe.call("link", json!(subject.handle)).await?;
                act(&subject, &Spot { local, top, link }).await?.ok_or_else(missed)
            }
        }
    }

    pub(super) fn sent_to(&self, subject: &Subject) -> Sent {
        let receipt = Receipt { trusted: self.debugger.is_some(), ..Receipt::default() };
        Sent { receipt, probe: Some(subject.frame.probe.clone()), expectation: None }
    }

    pub(super) async fn play(&self, subject: &Subject, events: &[Mouse<'_>]) -> ToolResult<()> {
        match &self.debugger {
            Some(debugger) => {
                self.dispatch(debugger, "Input.dispatchMouseEvent", events.iter().map(Mouse::for_debugger)).await
            }
            None => subject.frame.probe.run("playMouse", events.iter().map(Mouse::for_probe).collect()).await,
        }
    }

    /// Sends input events in one go, so that the page gets no time between them that it would not get from a hand.
    pub(super) async fn dispatch(
        &self,
        debugger: &Debugger,
        method: &str,
        events: impl Iterator<Item = Value>,
    ) -> ToolResult<()> {
        let handled = try_join_all(events.map(|event| debugger.run(method, event)));
        let handled = self.tab.unless_blocked(async { Ok(handled.await?) });
        let stuck =
            || ErrorCode::Timeout.because("The page did not finish handling the input. Read it before you go on.");
        Deadline::after(ANSWER_MS).race(handled).await.ok_or_else(stuck)?.map(drop)
    }

    /// Sends input while the page checks each event, up to the `times`th of type `until`, against the claim.
    /// False if the first was cancelled, so that nothing happened.
    pub(super) async fn guarded(
        &self,
        subject: &Subject,
        until: &str,
        times: u8,
        input: impl Future<Output = ToolResult<()>>,
    ) -> ToolResult<bool> {
        let around = self.frames_around(&subject.frame);
        let kept = self.kept_values(subject).await?;
        let rule = |claim: Option<&Claim>| json!({ "claim": claim, "kept": kept, "until": until, "times": times });
        try_join_all(around.iter().map(|(frame, _)| frame.probe.run("guard", rule(None)))).await?;
        subject.frame.probe.run("guard", rule(Some(&subject.claim))).await?;
        self.note_deed(subject, None);
        self.call.sending();
        let witnessed = async {
            input.await?;
            around.iter().for_each(|(frame, _)| frame.probe.send("unguard", Value::Null));
            subject.frame.probe.call::<Witness>("unguard", Value::Null).await
        };
        let witness = match witnessed.await {
            Ok(Witness { delivered: true, .. } | Witness { reaction: Some(Reaction::TookItAway), .. }) => None,
            Err(error) if is_cut_short(&error) => None,
            outcome => Some(outcome?),
        };
        let error = match witness {
            None => {
                self.call.sent(true);
                if subject.can_commit || until == "keydown" {
                    self.expectations.take();
                }
                return Ok(true);
            }
            Some(Witness { last: None, refused: true, .. }) => {
                self.call.sent(false);
                return Ok(self.unless_broken(None::<()>).is_some());
            }
            // The field that lost the focus has made room for its message, or has been put right. No click came of it.
            Some(Witness { reaction: Some(_), .. }) => {
                self.call.sent(false);
                return Ok(false);
            }
            Some(Witness { last: Some(_), .. }) => {
                "The element was pressed, but changed before the release, so the click was cancelled."
            }
            Some(_) => "The input was not seen to reach the element. Check the page before you repeat it.",
        };
        self.observe().await?;
        Err(self.with_fresh_lines(ErrorCode::StaleNode.because(error)))
    }
}

pub fn missed() -> ToolError {
    ErrorCode::StaleNode
        .because("The element moved, changed or was covered just as the input came, so the input was cancelled.")
}
