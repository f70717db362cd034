//! Writes steps as a script, with parameters in place of their values.

use super::lexer::Params;
use super::{Command, Line, Reading};
use crate::calls::action::{Act, Distance, Place};
use crate::calls::{Button, Plea, Until};
use crate::keys::{Chord, Modifier};
use crate::target::{Target, What};
use crate::text::fold::is_word_character;

#[derive(Default)]
pub struct Printer {
    pub params: Params,
}

impl Printer {
    /// `None` for what a script cannot say.
    pub fn line(&self, line: &Line) -> Option<String> {
        let words = match &line.command {
            Command::Goto(url) => vec!["goto".to_owned(), self.url(url)],
            Command::History(history) => vec![format!("{history:?}").to_lowercase()],
            Command::Act(act) => self.act(act)?,
            Command::Help(step) => vec!["help".to_owned(), step.iter().map(|step| self.quote(step)).collect()],
            Command::Emulate(settings) => [vec!["emulate".to_owned()], settings.words()].concat(),
            Command::Ask(Plea { message, until }) => {
                let until = match until {
                    Until::Done => String::new(),
                    Until::Granted => "until granted".to_owned(),
                    Until::Shown(target) => format!("until {}", self.target(target)),
                };
                vec!["ask".to_owned(), self.quote(message), until]
            }
            Command::Read(reading) => self.reading(reading),
            Command::Save(reading, path) => [self.reading(reading), vec!["to".to_owned(), self.quote(path)]].concat(),
        };
        Some(
            word_if(line.optional, "?")
                + &words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "),
        )
    }

    fn reading(&self, reading: &Reading) -> Vec<String> {
        let of = |target: &Option<Target>| target.as_ref().map_or_default(|target| self.target(target));
        let filter = |words: &Option<String>| words.iter().map(|words| self.quote(words)).collect();
        let (verb, rest) = match reading {
            Reading::Scene(target) => ("read", vec![of(target)]),
            Reading::Text(target) => ("text", vec![of(target)]),
            Reading::Find(words) => ("find", vec![self.quote(words)]),
            Reading::More => ("more", Vec::new()),
            Reading::Screenshot { of: target, marks, full_page } => {
                ("screenshot", vec![of(target), word_if(*full_page, "full"), word_if(*marks, "marks")])
            }
            Reading::Console(words) => ("console", filter(words)),
            Reading::Network(words) => ("network", filter(words)),
            Reading::Request(which) => ("request", vec![self.quote(which)]),
            Reading::Inspect(target) => ("inspect", vec![of(target)]),
            Reading::Table { of: target, next } => {
                ("table", vec![of(target), word_if(next.is_some(), "next"), of(next)])
            }
            Reading::Pdf => ("pdf", Vec::new()),
            Reading::DownloadUrl(url) => ("download", vec![self.url(url)]),
            Reading::Download(target) => ("download", vec![self.target(target)]),
        };
        [verb.to_owned()].into_iter().chain(rest).collect()
    }

    fn act(&self, act: &Act<Target>) -> Option<Vec<String>> {
        let within = |node: &Option<Target>| node.as_ref().map_or_default(|node| format!("in {}", self.target(node)));
        let all =
            |texts: &mut dyn Iterator<Item = &str>| texts.map(|text| self.quote(text)).collect::<Vec<_>>().join(" ");
        let (verb, rest) = match act {
            Act::FollowLink(node) => ("click", vec![self.target(node)]),
            Act::Click { at, click } => {
                let verb = match (click.button, click.count) {
                    (Button::Left, 1) => "click",
                    (Button::Left, 2) => "dblclick",
                    (Button::Right, 1) => "rightclick",
                    _ => return None,
                };
                (verb, self.pointing(at, &click.modifiers))
            }
            Act::Hover(at, modifiers) => ("hover", self.pointing(at, modifiers)),
            Act::Fill { node, text, submit } => {
                ("fill", vec![self.target(node), self.quote(text), word_if(*submit, "submit")])
            }
            Act::Set { node, value, chooses: false } => ("fill", vec![self.target(node), self.quote(value)]),
            Act::Set { node, value, .. } | Act::Select { node, option: value } => {
                ("select", vec![self.target(node), all(&mut value.split('\n'))])
            }
            Act::Check { node, on } => (if *on { "check" } else { "uncheck" }, vec![self.target(node)]),
            Act::Type { node, text } => {
                ("type", node.iter().map(|node| self.target(node)).chain([self.quote(text)]).collect())
            }
            Act::Press { node, chord } => ("press", vec![key(chord), within(node)]),
            Act::Highlight(node) => ("highlight", vec![self.target(node)]),
            Act::ScrollIntoView(node) => ("scroll", vec![self.target(node)]),
            Act::Scroll { pane, direction, distance } => {
                let amount = match distance {
                    Distance::Pixels(pixels) => pixels.to_string(),
                    Distance::Viewports(share) => word_if(*share < 1.0, "half"),
                    Distance::ToTheEnd if direction.is_backward() => "top".to_owned(),
                    Distance::ToTheEnd => "bottom".to_owned(),
                };
                ("scroll", vec![format!("{direction:?}").to_lowercase(), amount, within(pane)])
            }
            Act::Drag { from, to } => ("drag", vec![self.place(from), "to".to_owned(), self.place(to)]),
            Act::Upload { node, files } => {
                ("upload", vec![self.target(node), all(&mut files.iter().map(String::as_str))])
            }
            Act::AnswerDialog { accept, text } => (
                if *accept { "dialog accept" } else { "dialog dismiss" },
                text.iter().map(|text| self.quote(text)).collect(),
            ),
            Act::Wait { until, gone, ms } => {
                ("wait", vec![word_if(*gone, "gone"), self.target(until), word_if(*ms != 10_000, &format!("{ms}ms"))])
            }
            Act::Pause(ms) => ("wait", vec![format!("{ms}ms")]),
            Act::CloseTab => ("close", Vec::new()),
            Act::ActivateTab | Act::Resize { .. } | Act::Eval(_) => return None,
        };
        Some([verb.to_owned()].into_iter().chain(rest).collect())
    }

    fn pointing(&self, at: &Place<Target>, modifiers: &[Modifier]) -> Vec<String> {
        [self.place(at)].into_iter().chain(modifiers.iter().map(|held| format!("{held:?}"))).collect()
    }

    fn place(&self, place: &Place<Target>) -> String {
        match place {
            Place::Node(node) => self.target(node),
            Place::OnScreenshot { x, y } => format!("{x:.0},{y:.0}"),
        }
    }

    pub fn target(&self, target: &Target) -> String {
        let part = |part: &Target| {
            let what = match (&part.what, &part.role) {
                (What::Any, role) => role.clone().unwrap_or_default(),
                (What::Words(words), Some(role)) => format!("{role}:{}", self.quote(words)),
                (What::Words(words), None) => self.quote(words),
                (What::Css(selector), _) => format!("css:{}", self.quote(selector)),
                (What::Id(id), _) => id.to_string(),
            };
            part.nth.map_or(what.clone(), |nth| format!("{what} nth {nth}"))
        };
        target.chain().map(part).collect::<Vec<_>>().join(" in ")
    }

    fn url(&self, url: &str) -> String {
        let spellings = |(name, value): (&String, &String)| {
            let encoded: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            // Only at a URL's start is a value filled in as it is.
            let as_it_is =
                (url.starts_with(value) || !value.contains(['/', '?', '&', '#', '%'])).then(|| value.clone());
            as_it_is
                .into_iter()
                .chain([encoded.replace('+', "%20"), encoded])
                .map(|spelling| (name.clone(), spelling))
                .collect::<Vec<_>>()
        };
        quote_with(url, self.params.iter().flat_map(spellings).collect())
    }

    fn quote(&self, text: &str) -> String {
        quote_with(text, self.params.clone().into_iter().collect())
    }
}

/// A value is replaced where it stands as whole words, the longest first.
fn quote_with(text: &str, mut params: Vec<(String, String)>) -> String {
    params.retain(|(_, value)| !value.is_empty());
    params.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
    let (mut out, mut at) = (String::from('\''), 0);
    while let Some(c) = text[at..].chars().next() {
        let is_edge =
            |at: usize| !(text[..at].ends_with(is_word_character) && text[at..].starts_with(is_word_character));
        if let Some((name, value)) =
            params.iter().find(|(_, value)| text[at..].starts_with(value) && is_edge(at) && is_edge(at + value.len()))
        {
            out.extend(["{", name, "}"]);
            at += value.len();
            continue;
        }
        match c {
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            '\\' | '\'' | '{' => out.extend(['\\', c]),
            _ => out.push(c),
        }
        at += c.len_utf8();
    }
    out + "'"
}

fn key(chord: &Chord) -> String {
    let held = chord.modifiers.iter().map(|held: &Modifier| format!("{held:?}+"));
    let text: String = held.chain([if chord.key == " " { "Space".to_owned() } else { chord.key.clone() }]).collect();
    if text.chars().all(|c| c.is_ascii_alphanumeric() || c == '+') { text } else { quote_with(&text, Vec::new()) }
}

fn word_if(holds: bool, word: &str) -> String {
    if holds { word.to_owned() } else { String::new() }
}
