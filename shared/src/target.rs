//! How a script names an element.

use serde::{Deserialize, Serialize};

use crate::ids::NodeId;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub what: What,
    pub role: Option<String>,
    pub within: Option<Box<Target>>,
    /// Counted from 1.
    pub nth: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum What {
    /// Whatever has the role.
    #[default]
    Any,
    Words(String),
    Css(String),
    Id(NodeId),
}

/// What a step wants of its element, which decides between those of one name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Click,
    Fill,
    Select,
    Check,
    Upload,
    Highlight,
    /// To read it, or to scroll to it.
    See,
    /// Any part of the visible text will do.
    Wait,
}

impl Target {
    pub fn of(what: What) -> Self {
        Self { what, ..Self::default() }
    }

    pub fn words(words: &str) -> Self {
        Self::of(What::Words(words.to_owned()))
    }

    /// The id, if that is all there is to it.
    pub fn id(&self) -> Option<NodeId> {
        if let (What::Id(id), None) = (&self.what, &self.within) { Some(*id) } else { None }
    }

    /// It, and those that it is within.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |target| target.within.as_deref())
    }

    pub fn has_id(&self) -> bool {
        self.chain().any(|target| matches!(target.what, What::Id(_)))
    }
}

/// A selector must be no way to guess, piece by piece, a value that a read would not show.
pub fn check_selector(selector: &str) -> Result<(), &'static str> {
    const SHOWN: &[&str] =
        &["class", "id", "name", "title", "alt", "placeholder", "aria-label", "role", "style", "type", "data-testid"];
    let lower = selector.to_lowercase();
    let reaches_others = [":has(", "+", "~", " of ", ":host"].iter().any(|part| lower.contains(part));
    for test in lower.split('[').skip(1) {
        let Some((left, _)) = test.split(']').next().and_then(|test| test.split_once('=')) else { continue };
        let name = left.trim_end_matches(['^', '$', '*', '~', '|']);
        let is_exact_on_itself = name.len() == left.len() && !reaches_others && !name.contains("value");
        if !SHOWN.contains(&name.trim()) && !is_exact_on_itself || left.contains(['\\', '/']) {
            return Err("a selector may not test a value, nor part of an attribute that a read does not show");
        }
    }
    // An escape or a comment could hide a bracket from the test above.
    let hides = lower.contains("/*")
        || lower.split('[').skip(1).any(|test| {
            test.split('=').next().is_some_and(|left| left.split(']').next().is_some_and(|name| name.contains('\\')))
        });
    if hides { Err("a selector may have no comment, and no escape in an attribute's name") } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_cannot_test_a_hidden_value() {
        for fine in [
            ".toolbar .save",
            "a[title^='Edit']",
            "[data-id=\"7\"]",
            "tr:has(.late) button",
            "input[name=q][disabled]",
            "#a\\:b",
        ] {
            assert_eq!(check_selector(fine), Ok(()), "{fine}");
        }
        for probing in [
            "input[value^=a]",
            "[VALUE='1234']",
            "body[data-csrf*=a] a",
            "form:has([data-key=k]) a",
            "[v\\61lue=a]",
            "a[href$='9']",
            "[/*]*/value=a]",
        ] {
            assert!(check_selector(probing).is_err(), "{probing}");
        }
    }
}
