//! What a field must hold once the page has rendered.

use tablane_shared::error::{ErrorCode, ToolError};
use tablane_shared::probe::Handle;
use tablane_shared::reader::NodeInfo;
use tablane_shared::text::markers::escape_line;
use tablane_shared::text::tokens::clip_to_tokens;
use tablane_shared::values::Traces;

use crate::tabs::Frame;

const SHOWN_TOKENS: usize = 200;

#[derive(Clone)]
pub struct Expectation {
    pub frame: Frame,
    pub handle: Handle,
    pub role: String,
    pub name: String,
    pub is_secret: bool,
    pub wanted: Wanted,
    pub is_drawn: bool,
    pub leaving: Leaving,
}

/// Pages check a number or a date as its field loses the focus.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaving {
    No,
    ForAMoment,
    /// The focus would open its calendar again.
    ForGood,
}

#[derive(Clone)]
pub struct Chosen {
    pub label: String,
    pub others: Vec<String>,
    pub before: Traces,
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
    Choices(Vec<Chosen>),
}

impl Expectation {
    pub fn of(frame: &Frame, info: &NodeInfo, wanted: Wanted) -> Self {
        let (frame, role, name) = (frame.clone(), info.role.clone(), info.name.clone());
        Self {
            frame,
            handle: info.claim.handle,
            role,
            name,
            is_secret: info.is_secret,
            wanted,
            is_drawn: info.claim.keyboard.is_some(),
            leaving: Leaving::No,
        }
    }

    pub fn replaces(&self, earlier: &Self) -> bool {
        let is_rival = match (&self.wanted, &earlier.wanted) {
            (Wanted::Checked { group, .. }, Wanted::Checked { group: other, .. }) => {
                self.role == "radio" && earlier.role == "radio" && group == other
            }
            _ => false,
        };
        self.frame.key == earlier.frame.key && (self.handle == earlier.handle || is_rival)
    }

    pub fn not_kept(&self, shown: &str) -> ToolError {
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
