//! Key names such as `Control+a`, what a US keyboard reports for them, and what they do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{ErrorCode, ToolResult};

/// One key with the modifiers held for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chord {
    pub key: String,
    pub code: String,
    pub key_code: u32,
    pub modifiers: Vec<Modifier>,
}

/// The element that has the keyboard.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Focus {
    tag: String,
    input_type: Option<String>,
    is_editor: bool,
}

impl Focus {
    pub fn may_take_text(&self) -> bool {
        self.is_editor || !["", "body", "html", "a"].contains(&&*self.tag)
    }
}

/// What a browser does on a real key, and so must be done for a played one.
#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "step", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum KeyEffect {
    Click,
    Submit,
    Edit {
        command: &'static str,
        input_type: &'static str,
        data: Option<String>,
    },
    MoveFocus {
        by: i8,
    },
    CloseDialog,
    SelectAll,
    /// As `Selection.modify` takes them.
    MoveCaret {
        alter: &'static str,
        direction: &'static str,
        granularity: &'static str,
    },
}

/// The key, other spellings of it, and its legacy key code.
const NAMED: &[(&str, &[&str], u32)] = &[
    ("Backspace", &[], 8),
    ("Tab", &[], 9),
    ("Enter", &["return"], 13),
    ("Shift", &[], 16),
    ("Control", &["ctrl"], 17),
    ("Alt", &[], 18),
    ("Escape", &["esc"], 27),
    ("PageUp", &[], 33),
    ("PageDown", &[], 34),
    ("End", &[], 35),
    ("Home", &[], 36),
    ("ArrowLeft", &["left"], 37),
    ("ArrowUp", &["up"], 38),
    ("ArrowRight", &["right"], 39),
    ("ArrowDown", &["down"], 40),
    ("Insert", &[], 45),
    ("Delete", &["del"], 46),
    ("ContextMenu", &[], 93),
];

/// The characters on a key, its code and its legacy key code.
const PUNCTUATION: &[(&str, &str, u32)] = &[
    (" ", "Space", 32),
    (";:", "Semicolon", 186),
    ("=+", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
];

impl Chord {
    pub fn enter() -> Self {
        Self { key: "Enter".into(), code: "Enter".into(), key_code: 13, modifiers: Vec::new() }
    }

    pub fn parse(text: &str, held: &[Modifier]) -> ToolResult<Self> {
        let unknown = || {
            ErrorCode::InvalidArguments.because(format!(
                "{text:?} is not a key. Give one key, such as Enter, ArrowDown, a or Control+a; use fill to type text."
            ))
        };
        // The last character is never a separator: `Control++` presses the plus key.
        let last = text.char_indices().last().ok_or_else(unknown)?.0;
        let (prefix, name) = text[..last].rfind('+').map_or(("", text), |plus| (&text[..plus], &text[plus + 1..]));
        let mut modifiers = held.to_vec();
        for word in prefix.split_terminator('+') {
            modifiers.push(modifier_named(word).ok_or_else(unknown)?);
        }
        let (mut key, code, key_code) = key_named(name).ok_or_else(unknown)?;
        if key.len() == 1 && modifiers.contains(&Modifier::Shift) {
            key.make_ascii_uppercase();
        } else if key.len() == 1 && !modifiers.is_empty() {
            key.make_ascii_lowercase();
        }
        Ok(Self { key, code, key_code, modifiers })
    }

    /// What a shortcut that was written for other systems is on a Mac.
    pub fn on_a_mac(mut self) -> Self {
        let Some(control) = self.modifiers.iter().position(|held| *held == Modifier::Control) else { return self };
        let (key, modifier) = match self.key.as_str() {
            _ if self.modifiers.contains(&Modifier::Meta) => return self,
            "Home" => ("ArrowUp", Modifier::Meta),
            "End" => ("ArrowDown", Modifier::Meta),
            key @ ("ArrowLeft" | "ArrowRight" | "Backspace" | "Delete") => (key, Modifier::Alt),
            key if key == "Enter"
                || key.chars().all(|c| c.is_ascii_alphanumeric() || "/,".contains(c)) && key.len() == 1 =>
            {
                (key, Modifier::Meta)
            }
            _ => return self,
        };
        if let Some(named) = key_named(key).filter(|_| key != self.key) {
            (self.key, self.code, self.key_code) = named;
        }
        self.modifiers[control] = modifier;
        self
    }

    /// On a Mac, editing belongs to the menu bar and the text system, which the debugger's keys do not reach.
    pub fn mac_command(&self) -> Option<String> {
        let holds = |modifier| self.modifiers.contains(&modifier);
        let command = match (holds(Modifier::Meta), holds(Modifier::Alt), self.key.to_lowercase().as_str()) {
            (true, false, "a") => "selectAll",
            (true, false, "z") => {
                if holds(Modifier::Shift) {
                    "redo"
                } else {
                    "undo"
                }
            }
            (true, false, "y") => "redo",
            (true, false, "c") => "copy",
            (true, false, "x") => "cut",
            (true, false, "v") => "paste",
            (true, false, "backspace") => "deleteToBeginningOfLine",
            (true, false, "arrowup") => "moveToBeginningOfDocument",
            (true, false, "arrowdown") => "moveToEndOfDocument",
            (true, false, "arrowleft") | (false, false, "home") => "moveToBeginningOfLine",
            (true, false, "arrowright") | (false, false, "end") => "moveToEndOfLine",
            (false, true, "arrowleft") => "moveWordLeft",
            (false, true, "arrowright") => "moveWordRight",
            (false, true, "backspace") => "deleteWordBackward",
            (false, true, "delete") => "deleteWordForward",
            _ => return None,
        };
        let selects = command.starts_with("move") && holds(Modifier::Shift);
        Some([command, if selects { "AndModifySelection" } else { "" }].concat())
    }

    /// What the key types, if anything.
    pub fn text(&self) -> Option<&str> {
        match self.key.as_str() {
            _ if self.modifiers.iter().any(|modifier| *modifier != Modifier::Shift) => None,
            "Enter" => Some("\r"),
            key => (key.chars().count() == 1).then_some(key),
        }
    }

    pub fn effect_on(&self, focus: &Focus) -> Option<KeyEffect> {
        let edit = |command, input_type| KeyEffect::Edit { command, input_type, data: None };
        let is_input = |types: &[&str]| focus.input_type.as_deref().is_some_and(|own| types.contains(&own));
        let is_button = ["button", "summary"].contains(&focus.tag.as_str()) || is_input(&["submit", "button", "reset"]);
        Some(match (self.key.as_str(), self.text()) {
            _ if self.is_command("a") => KeyEffect::SelectAll,
            _ if focus.is_editor && self.is_command("b") => edit("bold", "formatBold"),
            _ if focus.is_editor && self.is_command("i") => edit("italic", "formatItalic"),
            _ if focus.is_editor && self.is_command("u") => edit("underline", "formatUnderline"),
            _ if self.is_command("z") => edit("undo", "historyUndo"),
            ("Home" | "End" | "ArrowLeft" | "ArrowRight" | "ArrowUp" | "ArrowDown", _) => self.caret_move(),
            ("Tab", _) => KeyEffect::MoveFocus { by: if self.modifiers.contains(&Modifier::Shift) { -1 } else { 1 } },
            ("Escape", _) => KeyEffect::CloseDialog,
            ("Backspace", _) => edit("delete", "deleteContentBackward"),
            ("Delete", _) => edit("forwardDelete", "deleteContentForward"),
            (_, None) => return None,
            ("Enter", _) if is_button || focus.tag == "a" => KeyEffect::Click,
            ("Enter", _) if focus.tag == "input" => KeyEffect::Submit,
            ("Enter", _) if focus.is_editor => edit("insertParagraph", "insertParagraph"),
            ("Enter", _) => edit("insertLineBreak", "insertLineBreak"),
            (" ", _) if is_button || is_input(&["checkbox", "radio"]) => KeyEffect::Click,
            (_, Some(text)) => {
                KeyEffect::Edit { command: "insertText", input_type: "insertText", data: Some(text.to_owned()) }
            }
        })
    }

    fn caret_move(&self) -> KeyEffect {
        let is_far = self.modifiers.iter().any(|held| *held != Modifier::Shift);
        KeyEffect::MoveCaret {
            alter: if self.modifiers.contains(&Modifier::Shift) { "extend" } else { "move" },
            direction: if ["Home", "ArrowLeft", "ArrowUp"].contains(&&*self.key) { "backward" } else { "forward" },
            granularity: match (&*self.key, is_far) {
                ("Home" | "End", true) => "documentboundary",
                ("Home" | "End", false) => "lineboundary",
                ("ArrowUp" | "ArrowDown", _) => "line",
                (_, true) => "word",
                (_, false) => "character",
            },
        }
    }

    /// The key that types a character.
    pub fn typing(character: char) -> Self {
        let name = match character {
            '\n' => "Enter".to_owned(),
            '\t' => "Tab".to_owned(),
            _ => character.to_string(),
        };
        let (key, code, key_code) = key_named(&name).unwrap_or_default();
        let is_shifted = character.is_ascii_uppercase() || "~!@#$%^&*()_+{}|:\"<>?".contains(character);
        Self { key, code, key_code, modifiers: is_shifted.then_some(Modifier::Shift).into_iter().collect() }
    }

    pub fn is_command(&self, letter: &str) -> bool {
        self.key.eq_ignore_ascii_case(letter)
            && self.modifiers.iter().any(|modifier| matches!(modifier, Modifier::Control | Modifier::Meta))
    }

    /// Whether the chord reads or overwrites the system clipboard.
    pub fn uses_clipboard(&self) -> bool {
        ["c", "v", "x"].iter().any(|letter| self.is_command(letter))
            || (self.key == "Insert" && !self.modifiers.is_empty())
            || (self.key == "Delete" && self.modifiers == [Modifier::Shift])
    }
}

pub(crate) fn modifier_named(word: &str) -> Option<Modifier> {
    match word.trim().to_lowercase().as_str() {
        "alt" | "option" => Some(Modifier::Alt),
        "control" | "ctrl" => Some(Modifier::Control),
        "mod" | "controlormeta" => Some(Modifier::Control),
        "meta" | "cmd" | "command" => Some(Modifier::Meta),
        "shift" => Some(Modifier::Shift),
        _ => None,
    }
}

fn key_named(name: &str) -> Option<(String, String, u32)> {
    let lower = name.trim().to_lowercase();
    if let Ok(character) = if lower == "space" { " " } else { name }.parse::<char>() {
        let upper = character.to_ascii_uppercase();
        let (code, key_code) = match PUNCTUATION.iter().find(|(characters, ..)| characters.contains(character)) {
            Some((_, code, key_code)) => (code.to_string(), *key_code),
            None if character.is_ascii_alphabetic() => (format!("Key{upper}"), upper.into()),
            None if character.is_ascii_digit() => (format!("Digit{upper}"), upper.into()),
            None => (String::new(), 0),
        };
        return Some((character.into(), code, key_code));
    }
    if let Some(number @ 1..=12) = lower.strip_prefix('f').and_then(|number| number.parse::<u32>().ok()) {
        return Some((format!("F{number}"), format!("F{number}"), 111 + number));
    }
    let spelled = |key: &str, others: &[&str]| key.eq_ignore_ascii_case(&lower) || others.contains(&lower.as_str());
    let (key, _, key_code) = NAMED.iter().find(|(key, others, _)| spelled(key, others))?;
    Some((key.to_string(), key.to_string(), *key_code))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Modifier {
    Alt,
    Control,
    Meta,
    Shift,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortcuts_mean_the_same_on_a_mac() {
        for (written, meant, command) in [
            ("Control+a", "Meta+a", Some("selectAll")),
            ("Control+Shift+z", "Meta+Shift+z", Some("redo")),
            ("Control+Shift+End", "Meta+Shift+ArrowDown", Some("moveToEndOfDocumentAndModifySelection")),
            ("Control+Backspace", "Alt+Backspace", Some("deleteWordBackward")),
            ("Control+s", "Meta+s", None),
            ("Control+Space", "Control+Space", None),
        ] {
            let chord = Chord::parse(written, &[]).unwrap().on_a_mac();
            assert_eq!((&chord, chord.mac_command().as_deref()), (&Chord::parse(meant, &[]).unwrap(), command));
        }
    }

    fn parse(text: &str) -> Chord {
        Chord::parse(text, &[]).unwrap()
    }

    #[test]
    fn chords_are_read_as_people_write_them() {
        assert_eq!(parse("ctrl+A"), parse("Control+a"));
        assert_eq!(parse("return"), Chord::enter());
        assert_eq!(parse("Control++").key, "+");
        assert_eq!(parse("Shift+a").text(), Some("A"));
        assert_eq!(parse("Space").text(), Some(" "));
        assert_eq!(parse("Control+a").text(), None);
        assert_eq!(parse("F5").key_code, 116);
    }

    #[test]
    fn a_key_does_what_the_focused_element_makes_of_it() {
        let input = |kind: &str| Focus { tag: "input".into(), input_type: Some(kind.into()), is_editor: false };
        assert_eq!(parse("Enter").effect_on(&input("text")), Some(KeyEffect::Submit));
        assert_eq!(parse("Enter").effect_on(&input("reset")), Some(KeyEffect::Click));
        assert_eq!(parse("Space").effect_on(&input("checkbox")), Some(KeyEffect::Click));
        assert!(matches!(parse("Space").effect_on(&input("text")), Some(KeyEffect::Edit { .. })));
        assert_eq!(parse("Shift+Tab").effect_on(&input("text")), Some(KeyEffect::MoveFocus { by: -1 }));
        assert_eq!(parse("Control+Enter").effect_on(&input("text")), None);
    }

    #[test]
    fn words_are_not_keys() {
        for text in ["", "hello", "Hyper+a", "F13"] {
            assert!(Chord::parse(text, &[]).is_err(), "{text}");
        }
    }
}
