//! What a call gives back: its data, its text for a model, and its images.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value, json};
use tablane_shared::calls::render::{Render, Text};
use tablane_shared::calls::{DEFAULT_MAX_TOKENS, GotoResult, InteractResult, MapResult, ReadResult, TabsResult};
use tablane_shared::error::{ToolError, ToolResult};
use tablane_shared::json::to_data;
use uuid::Uuid;

pub trait Output: Serialize + Render + Send + Sync + 'static {
    /// The read in the result, if it has one.
    fn read(&mut self) -> Option<&mut ReadResult> {
        None
    }
}

impl Output for TabsResult {}
impl Output for MapResult {}

impl Output for ReadResult {
    fn read(&mut self) -> Option<&mut ReadResult> {
        Some(self)
    }
}

impl Output for GotoResult {
    fn read(&mut self) -> Option<&mut ReadResult> {
        self.read.as_mut()
    }
}

impl Output for InteractResult {
    fn read(&mut self) -> Option<&mut ReadResult> {
        self.read.as_mut()
    }
}

pub struct Reply {
    /// Built only when asked for: a model gets the text.
    pub data: Box<dyn Fn() -> Value + Send + Sync>,
    pub texts: Vec<Text>,
    /// Base64 JPEGs.
    pub images: Vec<String>,
    pub has_read: bool,
    pub error: Option<ToolError>,
}

impl Reply {
    pub fn of(outcome: ToolResult<impl Output>, budget: usize) -> Self {
        let mut result = match outcome {
            Ok(result) => result,
            Err(error) => return error.into(),
        };
        let (texts, mut images, has_read) = (vec![result.render(budget)], Vec::new(), result.read().is_some());
        images.extend(result.read().and_then(take_what_is_not_data));
        Self { data: Box::new(move || to_data(&result)), texts, images, has_read, error: None }
    }

    pub fn leave_out_what_was_said(&mut self, said: &mut HashMap<&'static str, String>) {
        for text in &mut self.texts {
            text.said_once.retain(|(subject, words)| said.insert(subject, words.clone()).as_ref() != Some(words));
        }
    }

    pub fn text(&self) -> String {
        let nonce = fresh_nonce();
        self.texts.iter().map(|text| text.clone().finish(&nonce)).collect::<Vec<_>>().join("\n")
    }
}

/// Clears what is for the text alone, and gives the picture.
pub fn take_what_is_not_data(read: &mut ReadResult) -> Option<String> {
    (read.content.body, read.content.heading_is_known) = Default::default();
    read.screenshot.as_mut()?.jpeg.take()
}

/// For the markers around a page's words. The page cannot have seen it.
pub fn fresh_nonce() -> String {
    format!("{:012}", Uuid::new_v4().as_u128() % 1_000_000_000_000)
}

impl From<ToolError> for Reply {
    fn from(error: ToolError) -> Self {
        let (texts, data) = (vec![error.render(DEFAULT_MAX_TOKENS)], json!({ "error": to_data(&error) }));
        Self { data: Box::new(move || data.clone()), texts, images: Vec::new(), has_read: false, error: Some(error) }
    }
}
