//! The commands that the probe answers. One with a claim answers `None`, having done nothing, if that is broken.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::Point;
use super::activity::PageActivity;
use super::claim::{Claim, ClaimedPart};
use super::debugging::{Inspected, Markup, Measures};
use super::input::{Aimed, FieldState, Giving, KeyInit, Located, PlayedKey, PlayedMouse, ScrollTo, Upload, Witness};
use super::page::{
    Collected, ConsoleLog, Evaluated, HistoryEntries, Link, OperatorState, PageFacts, PlaceInParent, ScrollPosition,
    Visible,
};
use super::report::{Handle, LateFact, Skipping};
use crate::keys::Focus;

pub trait Command: Serialize {
    const NAME: &str;
    type Reply: DeserializeOwned;
}

/// The reply of a command that has nothing to say.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "unknown"))]
pub struct Done(IgnoredAny);

macro_rules! commands {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty),* $(,)? } -> $reply:ty;)*) => {
        $(
            $(#[$doc])*
            #[derive(Serialize)]
            #[cfg_attr(test, derive(ts_rs::TS))]
            #[serde(rename_all = "camelCase")]
            pub struct $name { $($(#[$field_doc])* pub $field: $kind),* }

            impl Command for $name {
                const NAME: &str = stringify!($name);
                type Reply = $reply;
            }
        )*

        #[cfg(test)]
        pub(super) fn declare_all(declarations: &mut super::declarations::Declarations) {
            $(declarations.command::<$name>();)*
        }
    };
}

commands! {
    DescribePage {} -> PageFacts;
    MeasureVisible {} -> Visible;
    /// Answers once the page is parsed.
    AwaitContent {} -> PageFacts;
    /// The report refers to the one with the serial `held`, or else to the draft, and is left out if that is still true.
    Collect { after_load: bool, held: Option<u32>, skipping: Option<Skipping> } -> Collected;
    /// Pushes a report of what the page has so far. False if that is nothing.
    CollectDraft { skipping: Option<Skipping> } -> bool;
    /// The whole page at the moment of the report that skipped rows.
    CollectRest {} -> Option<Collected>;
    /// Whatever could set off the text of these elements from a background of its own colour.
    Backdrops { faint: Vec<Handle> } -> Vec<LateFact>;
    /// What elements and their generated boxes do to CSS counters. Nothing if a style sheet cannot be searched.
    ReadCounters {} -> Vec<LateFact>;
    /// Has the browser load these frames now, and not when they are scrolled to.
    LoadFrames { lazy: Vec<Handle> } -> Done;
    FindPlaceInParent {} -> PlaceInParent;
    /// Firefox gives the frame's id. In Chromium the frame is told its element's handle.
    TagFrame { handle: Handle } -> Option<f64>;
    CountMutations {} -> u32;
    AwaitMutation { after: u32 } -> Done;
    ReadConsole {} -> Option<ConsoleLog>;
    /// The response to the page's own request, counted back from its last one like it.
    ReadResponse { method: String, url: String, from_last: usize } -> Option<String>;
    /// A `blob:` URL, which only its page can open, as base64. Nothing if it has more bytes than `most`.
    ReadBlob { url: String, most: usize } -> Option<String>;
    ReadMarkup { elements: Vec<Handle> } -> Vec<Option<Markup>>;
    Inspect { handle: Handle, styles: Vec<&'static str> } -> Option<Inspected>;
    Measure {} -> Measures;
    ReadOperatorState {} -> OperatorState;
    ReadHistory {} -> HistoryEntries;
    GoInHistory { by: i32 } -> Done;
    Evaluate { script: String } -> Evaluated;

    BeginAction {
        /// For how long the page's script answers dialogs in place of the browser.
        answer_for_ms: f64,
        accept: bool,
        prompt_text: Option<String>,
        /// The step answers a dialog, so what the page was doing goes on.
        resumes: bool,
        keep_page: bool,
        open_links_quietly: bool,
        /// A link's download is left to the background.
        save_quietly: bool,
    } -> Done;
    EndAction { dismiss_dialogs_for_ms: f64 } -> Done;
    /// How many windows the page has asked for, which open at the next release of the mouse.
    ReleaseWindows {} -> Option<u32>;
    NextFrame {} -> Done;
    /// Runs the timeouts and animation frames that a hidden tab holds back.
    RunOverdue {} -> Done;
    ReadActivity { after_frame: bool } -> PageActivity;
    /// Takes the animations that the activity counts, and that end within this time, to their end.
    FinishAnimations { within_ms: f64 } -> Done;

    /// The elements of the last report that a selector finds, or nothing if it is no selector.
    Select { selector: String } -> Option<Vec<Handle>>;
    /// Whether the browser knows the pointer to be in this frame.
    IsHovered {} -> bool;
    CheckClaim { claim: Claim } -> bool;
    /// A hit on one of `inner_controls` is not the element's own.
    Aim { claim: Claim, scroll: Option<ScrollTo>, inner_controls: Vec<Handle> } -> Option<Aimed>;
    Locate { handle: Handle } -> Option<Located>;
    LocateAt { x: f32, y: f32 } -> Option<Located>;
    LocateFocus {} -> Option<Located>;
    ReadLink { handle: Handle } -> Option<Link>;
    FollowLink { claim: Claim, href: String } -> Option<bool>;
    /// Checks each input event, up to the `times`th of type `until`. Without a claim, none is meant for this frame.
    Guard { claim: Option<Claim>, kept: Vec<ClaimedPart>, until: &'static str, times: u8 } -> Done;
    Unguard {} -> Option<Witness>;
    /// Whether the element took the focus.
    TakeFocus { claim: Claim, caret_at_end: bool } -> Option<bool>;
    /// Finds words in an element. Without `selects`, it only gives the points at their two ends.
    FindWords { claim: Claim, words: String, occurrence: usize, selects: bool } -> Option<Vec<Point>>;
    ReadSelection {} -> String;
    /// While it holds, no form is sent.
    HoldForms { holds: bool } -> Done;
    DropFocus {} -> Done;
    DescribeFocus {} -> Focus;
    PlayMouse { events: Vec<PlayedMouse> } -> Done;
    PlayKey { key: PlayedKey } -> Done;
    ScrollPane { handle: Option<Handle>, sideways: bool, pixels: f32, viewports: f32, spares_page: bool } -> ScrollPosition;
    ScrollIntoView { claim: Claim } -> Option<bool>;

    ReadField { handle: Handle } -> Option<FieldState>;
    /// What the field would make of a value, tried on a copy.
    Sanitize { handle: Handle, text: String } -> String;
    /// Types over the whole of a text field, and says whether the input was trusted.
    TypeInto { claim: Claim, text: String } -> Option<bool>;
    SetValue { claim: Claim, text: String } -> Option<bool>;
    /// Focuses an editor and selects all of it.
    EnterEditor { claim: Claim, select_all: KeyInit } -> Option<bool>;
    PasteInto { handle: Handle, text: String, backspace: PlayedKey } -> Option<bool>;
    LeaveField { handle: Handle } -> Done;
    /// Each option's index, and the value that it must still have.
    ChooseOptions { claim: Claim, chosen: Vec<(usize, String)> } -> Option<bool>;
    GiveFiles { claim: Claim, files: Vec<Upload> } -> Option<Giving>;
    DropFiles { claim: Claim, files: Vec<Upload> } -> Option<Giving>;
    /// For the next chooser that the page opens. The reply is what came of the offer before.
    OfferFiles { files: Option<Vec<Upload>> } -> Option<Giving>;
}
