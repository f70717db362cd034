//! What a person has lately done in a tab.

use tablane_shared::probe::{Handle, PersonsInput};

use super::DocumentKey;
use crate::browser::time::now;

const STILL_TYPING_MS: f64 = 3000.0;
const STILL_POINTING_MS: f64 = 1500.0;
/// Long enough to fetch a code from a phone.
const HALF_TYPED_MS: f64 = 30_000.0;

#[derive(Default)]
pub struct Person {
    busy_until: f64,
    typed_at: f64,
    /// The fields that hold their text.
    fields: Vec<(DocumentKey, Handle)>,
}

impl Person {
    pub fn note(&mut self, document: &DocumentKey, PersonsInput { is_pointer, typed }: PersonsInput) {
        self.busy_until = self.busy_until.max(now() + if is_pointer { STILL_POINTING_MS } else { STILL_TYPING_MS });
        if let Some((handle, holds_text)) = typed {
            self.typed_at = now();
            self.fields.retain(|field| field.0 == *document && field.1 != handle);
            self.fields.extend(holds_text.then(|| (document.clone(), handle)));
        }
    }

    pub fn is_busy(&self) -> bool {
        now() < self.busy_until
    }

    pub fn has_typed(&self) -> bool {
        !self.fields.is_empty()
    }

    /// The fields that they may not have finished.
    pub fn half_typed(&self) -> &[(DocumentKey, Handle)] {
        if now() - self.typed_at < HALF_TYPED_MS { &self.fields } else { &[] }
    }
}
