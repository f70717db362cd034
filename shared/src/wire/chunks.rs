//! Cuts messages to the size that native messaging carries, and joins them again.

use serde::{Deserialize, Serialize};

/// A frame over 1 MiB closes the port. Escaping a part of JSON text at most doubles it.
const PART_BYTES: usize = 400_000;
pub const MOST_MESSAGE_BYTES: usize = 64 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct Chunk {
    pub part: String,
    pub more: bool,
}

pub fn split(message: &str) -> impl Iterator<Item = Chunk> + '_ {
    let mut rest = Some(message);
    std::iter::from_fn(move || {
        let text = rest?;
        let (part, after) = text.split_at(text.floor_char_boundary(PART_BYTES));
        rest = Some(after).filter(|after| !after.is_empty());
        Some(Chunk { part: part.to_owned(), more: rest.is_some() })
    })
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the message is longer than {MOST_MESSAGE_BYTES} bytes")]
pub struct TooLong;

#[derive(Default)]
pub struct Joiner {
    text: String,
    overflowed: bool,
}

impl Joiner {
    /// Gives the message once its last chunk is in. An overlong one is dropped whole, so the next starts clean.
    pub fn push(&mut self, chunk: Chunk) -> Option<Result<String, TooLong>> {
        self.overflowed |= self.text.len() + chunk.part.len() > MOST_MESSAGE_BYTES;
        match (self.overflowed, self.text.is_empty()) {
            (true, _) => self.text = String::new(),
            (false, true) => self.text = chunk.part,
            (false, false) => self.text.push_str(&chunk.part),
        }
        (!chunk.more).then(|| match std::mem::take(self) {
            Self { overflowed: true, .. } => Err(TooLong),
            Self { text, .. } => Ok(text),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_messages_survive_in_frames_under_the_limit() {
        for message in [String::new(), "\"".repeat(1_500_000), format!("x{}", "😀".repeat(300_000))] {
            let mut joiner = Joiner::default();
            let joined: Vec<_> = split(&message)
                .inspect(|chunk| assert!(serde_json::to_vec(chunk).unwrap().len() < 1 << 20))
                .filter_map(|chunk| joiner.push(chunk))
                .collect();
            assert_eq!(joined, [Ok(message)]);
        }
    }

    #[test]
    fn an_overlong_message_does_not_spoil_the_next() {
        let mut joiner = Joiner::default();
        let long = "x".repeat(MOST_MESSAGE_BYTES + PART_BYTES * 2);
        let joined: Vec<_> = split(&long).chain(split("next")).filter_map(|chunk| joiner.push(chunk)).collect();
        assert_eq!(joined, [Err(TooLong), Ok("next".to_owned())]);
    }
}
