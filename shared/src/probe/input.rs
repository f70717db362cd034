//! What the probe reports of an element that is acted on, and the input that it plays.

use serde::{Deserialize, Serialize};

use super::{Handle, Link};
use crate::keys::{Chord, Focus, KeyEffect, Modifier};
use crate::values::Choice;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Aimed {
    pub points: Vec<Sample>,
    pub link: Option<Link>,
    pub place: Option<[f32; 2]>,
    pub animated: bool,
    pub mutated_ms_ago: f64,
    /// A whole frame has passed since the last mutation.
    pub has_rested: bool,
    pub disabled: bool,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Sample {
    pub x: f32,
    pub y: f32,
    pub hit: Handle,
    pub relation: Relation,
}

#[derive(Deserialize, PartialEq)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Own,
    InnerControl,
    Other,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Located {
    pub handle: Handle,
    pub page_has_focus: bool,
    pub frame: Option<FrameGeometry>,
}

/// Where a frame's viewport lies in its parent's.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FrameGeometry {
    pub x: f32,
    pub y: f32,
    /// Where a step of one pixel to the right leads, and one downward.
    pub across: Point,
    pub down: Point,
}

impl FrameGeometry {
    pub fn outward(&self, point: Point) -> Point {
        let Self { x, y, across, down } = self;
        Point { x: x + point.x * across.x + point.y * down.x, y: y + point.x * across.y + point.y * down.y }
    }

    pub fn inward(&self, point: Point) -> Point {
        let (x, y, Self { across, down, .. }) = (point.x - self.x, point.y - self.y, self);
        let area = across.x * down.y - across.y * down.x;
        Point { x: (x * down.y - y * down.x) / area, y: (y * across.x - x * across.y) / area }
    }
}

/// What the guard in the page saw.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Witness {
    /// The last event that reached the element.
    pub last: Option<String>,
    pub reaction: Option<Reaction>,
    pub refused: bool,
    pub delivered: bool,
}

/// What the page itself did in answer to a press.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Reaction {
    TookItAway,
    MovedIt,
    /// One that the call has set.
    ChangedAField,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct FieldState {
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

#[derive(Deserialize, PartialEq)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Giving {
    Given,
    Disabled,
    TakesOne,
    NoInput,
}

/// The content of a file that an `upload` step names.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Upload {
    /// The path as the step spells it.
    pub path: String,
    pub name: String,
    pub media_type: String,
    pub base64: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum ScrollTo {
    Center,
    End,
    Start,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct HeldKeys {
    alt_key: bool,
    ctrl_key: bool,
    meta_key: bool,
    shift_key: bool,
}

impl HeldKeys {
    pub fn of(held: &[Modifier]) -> Self {
        let [alt_key, ctrl_key, meta_key, shift_key] =
            [Modifier::Alt, Modifier::Control, Modifier::Meta, Modifier::Shift].map(|key| held.contains(&key));
        Self { alt_key, ctrl_key, meta_key, shift_key }
    }

    /// As the debugger's protocol has them.
    pub fn bits(self) -> u8 {
        (0..)
            .zip([self.alt_key, self.ctrl_key, self.meta_key, self.shift_key])
            .map(|(bit, is_held)| u8::from(is_held) << bit)
            .sum()
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum MousePhase {
    Move,
    Press,
    Release,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct PlayedMouse {
    pub phase: MousePhase,
    pub client_x: f32,
    pub client_y: f32,
    pub button: u8,
    pub buttons: u8,
    pub detail: u8,
    #[serde(flatten)]
    pub held: HeldKeys,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct KeyInit {
    key: String,
    code: String,
    key_code: u32,
    #[serde(flatten)]
    held: HeldKeys,
}

impl KeyInit {
    pub fn of(chord: &Chord) -> Self {
        Self {
            key: chord.key.clone(),
            code: chord.code.clone(),
            key_code: chord.key_code,
            held: HeldKeys::of(&chord.modifiers),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct PlayedKey {
    pub init: KeyInit,
    pub char_code: Option<u32>,
    pub effect: Option<KeyEffect>,
}

impl PlayedKey {
    pub fn of(chord: &Chord, focus: &Focus) -> Self {
        let char_code = chord.text().and_then(|text| text.chars().next()).map(u32::from);
        Self { init: KeyInit::of(chord), char_code, effect: chord.effect_on(focus) }
    }
}

impl Sample {
    pub fn point(&self) -> Point {
        Point { x: self.x, y: self.y }
    }
}
