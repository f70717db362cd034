//! Turns lines of words into steps.

use std::collections::VecDeque;

use super::lexer::{Lexer, Params, Word};
use super::{Command, Fault, Job, Line, MOST_JOBS, MOST_SCRIPT_BYTES, MOST_SCRIPT_STEPS, Reading, help, settings};
use crate::calls::action::{Act, Click, Place, scroll_of};
use crate::calls::{Button, Direction, History, LONGEST_WAIT_MS, Plea, Until};
use crate::ids::{NodeId, TabId};
use crate::keys::{Chord, Modifier, modifier_named};
use crate::reader::is_role;
use crate::target::{Target, What, check_selector};

const MOST_NESTING: usize = 6;
const LONGEST_TARGET: usize = 500;
const LONGEST_TYPING: usize = 5000;
const WAITS_MS: u32 = 10_000;

/// What models write for a step, and the step.
#[rustfmt::skip]
const OTHER_SPELLINGS: &[(&str, &str)] = &[
    ("open", "goto"), ("navigate", "goto"), ("refresh", "reload"), ("doubleclick", "dblclick"), ("double_click", "dblclick"),
    ("right_click", "rightclick"), ("key", "press"), ("choose", "select"), ("set", "fill"), ("sleep", "wait"), ("waitfor", "wait"),
    ("wait_for", "wait"), ("snapshot", "read"), ("scene", "read"), ("query", "find"), ("close_tab", "close"),
];

fn verb_of(written: &str) -> String {
    let lower = written.trim_start_matches('?').to_lowercase();
    OTHER_SPELLINGS.iter().find(|(other, _)| *other == lower).map_or(lower, |(_, verb)| (*verb).to_owned())
}

/// Whether the word after a verb, which starts so, is a URL.
pub(super) fn takes_url(verb: &str, start: &str) -> bool {
    let is_address = ["http://", "https://", "/"].iter().any(|prefix| start.starts_with(prefix));
    verb_of(verb) == "goto" || (verb_of(verb) == "download" && is_address)
}

/// A script that is one job, as a saved one is.
pub fn parse(script: &str, params: Option<&Params>) -> Result<Vec<Line>, Fault> {
    let mut jobs = parse_jobs(script, params)?;
    match jobs.get(1).or(jobs.first().filter(|job| job.tab.is_some())) {
        Some(other) => {
            Err(Fault { line: other.lines[0].number, cause: "a saved script is one job, without ---".to_owned() })
        }
        None => Ok(jobs.remove(0).lines),
    }
}

/// At least one job, each with at least one step.
pub fn parse_jobs(script: &str, params: Option<&Params>) -> Result<Vec<Job>, Fault> {
    if script.len() > MOST_SCRIPT_BYTES {
        return Err(Fault { line: 1, cause: format!("a script has at most {} MiB", MOST_SCRIPT_BYTES >> 20) });
    }
    let (mut lexer, mut jobs, mut job, mut steps) = (Lexer::new(script, params), Vec::new(), Job::default(), 0);
    while let Some((number, words)) = lexer.next_line()? {
        let (mut words, fault) = (Words(words.into()), |cause| Fault { line: number, cause });
        if words.take(help::NEXT_JOB) {
            let tab = words.tab().map_err(|cause| fault(format!("{cause}. The form is: {}", help::NEXT_JOB_FORM)))?;
            let ended = std::mem::replace(&mut job, Job { tab, lines: Vec::new() });
            jobs.extend(Some(ended).filter(|ended| !ended.lines.is_empty()));
            continue;
        } else if jobs.len() == MOST_JOBS {
            return Err(fault(format!("a script has at most {MOST_JOBS} jobs")));
        }
        let optional = words.take("?") || matches!(words.0.front(), Some(Word::Bare(verb)) if verb.starts_with('?'));
        let verb = words.bare(|verb| Some(verb_of(verb))).unwrap_or_default();
        let form =
            help::form_of(&verb).ok_or_else(|| fault(format!("a line starts with a step: {}", help::step_names())))?;
        let commands = words.commands(&verb).and_then(|commands| words.end().map(|()| commands));
        let commands = commands.map_err(|cause| fault(format!("{cause}. The form is: {form}")))?;
        steps += commands.len();
        job.lines.extend(commands.into_iter().map(|command| Line { number, optional, command }));
        if steps > MOST_SCRIPT_STEPS {
            return Err(fault(format!("a script has at most {MOST_SCRIPT_STEPS} steps")));
        }
    }
    jobs.extend(Some(job).filter(|last| !last.lines.is_empty()));
    if jobs.is_empty() { Err(Fault { line: 1, cause: "the script has no step".to_owned() }) } else { Ok(jobs) }
}

/// What is left of a line. No message quotes a quoted word, which may be a secret.
struct Words(VecDeque<Word>);

type Parsed<T> = Result<T, String>;

impl Words {
    fn bare<T>(&mut self, meaning: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let Word::Bare(word) = self.0.front()? else { return None };
        meaning(word).inspect(|_| drop(self.0.pop_front()))
    }

    fn take(&mut self, keyword: &str) -> bool {
        self.bare(|word| word.eq_ignore_ascii_case(keyword).then_some(())).is_some()
    }

    fn quoted(&mut self) -> Option<String> {
        match self.0.pop_front_if(|word| matches!(word, Word::Quoted(None, _)))? {
            Word::Quoted(_, text) | Word::Bare(text) => Some(text),
        }
    }

    /// A number needs no quotes.
    fn text(&mut self, what: &str) -> Parsed<String> {
        let number = |word: &str| word.parse::<f64>().is_ok().then(|| word.to_owned());
        self.quoted().or_else(|| self.bare(number)).ok_or_else(|| format!("{what} is missing, or not in quotes"))
    }

    fn texts(&mut self, what: &str) -> Parsed<Vec<String>> {
        let first = self.text(what)?;
        Ok([first].into_iter().chain(std::iter::from_fn(|| self.text(what).ok())).collect())
    }

    fn end(&self) -> Parsed<()> {
        if self.0.is_empty() { Ok(()) } else { Err("the line has more than the step takes".to_owned()) }
    }

    fn tab(&mut self) -> Parsed<Option<TabId>> {
        let is_named = self.take("tab") || self.take("tabId");
        match self.bare(|word| word.trim_start_matches("tabId=").parse().ok().map(TabId)) {
            None if is_named => Err("the tab's id is missing".to_owned()),
            tab => self.end().map(|()| tab),
        }
    }

    fn target(&mut self) -> Parsed<Target> {
        self.target_within(0)
    }

    fn maybe_target(&mut self) -> Parsed<Option<Target>> {
        let is_next = match self.0.front() {
            Some(Word::Bare(word)) => is_role(&word.to_lowercase()) || id_in(word).is_some() || word.contains(':'),
            word => word.is_some(),
        };
        is_next.then(|| self.target()).transpose()
    }

    fn target_within(&mut self, depth: usize) -> Parsed<Target> {
        let (role, what) = match self.0.pop_front().ok_or("the target is missing")? {
            Word::Quoted(role, words) => (role, words),
            Word::Bare(word) => match (id_in(&word), word.split_once(':')) {
                (Some(id), _) => return self.narrowed(Target::of(What::Id(id)), depth),
                (_, Some((role, words))) => (Some(role.to_lowercase()), words.to_owned()),
                _ if is_role(&word.to_lowercase()) => {
                    return self.narrowed(Target { role: Some(word.to_lowercase()), ..Target::default() }, depth);
                }
                _ => return Err("a target's words stand in quotes".to_owned()),
            },
        };
        if what.trim().is_empty() || what.chars().count() > LONGEST_TARGET {
            return Err(format!("a target has 1 to {LONGEST_TARGET} characters"));
        }
        let target = match role.as_deref() {
            Some("css") => check_selector(&what).map(|()| Target::of(What::Css(what)))?,
            Some(role) if !is_role(role) => {
                return Err("before a target's colon stands css or a role, such as button, link or textbox".to_owned());
            }
            _ => Target { role, ..Target::of(What::Words(what)) },
        };
        self.narrowed(target, depth)
    }

    /// The last `nth` of a line counts the matches of the whole target.
    fn narrowed(&mut self, mut target: Target, depth: usize) -> Parsed<Target> {
        let counts_it = |words: &Self| {
            depth == 0
                || matches!(words.0.get(2), Some(Word::Bare(next)) if ["in", "nth"].contains(&&**next))
                || target.what == What::Any
        };
        if counts_it(self) {
            target.nth = self.nth()?;
        }
        if self.take("in") {
            if depth == MOST_NESTING {
                return Err(format!("a target has at most {MOST_NESTING} times `in`"));
            }
            target.within = Some(Box::new(self.target_within(depth + 1)?));
        }
        if depth == 0 && target.nth.is_none() {
            target.nth = self.nth()?;
        }
        Ok(target)
    }

    /// A field's `in` or `nth` may follow its value.
    fn narrowed_late(&mut self, target: Target) -> Parsed<Target> {
        if target.within.is_none() && target.nth.is_none() { self.narrowed(target, 0) } else { Ok(target) }
    }

    fn nth(&mut self) -> Parsed<Option<u32>> {
        let count = |words: &mut Self| {
            words.bare(|word| word.parse().ok().filter(|nth| *nth > 0)).ok_or("nth counts from 1".to_owned())
        };
        self.take("nth").then(|| count(self)).transpose()
    }

    fn place(&mut self) -> Parsed<Place<Target>> {
        let point = |word: &str| {
            let (x, y) = word.split_once(',')?;
            Some(Place::OnScreenshot { x: x.parse::<u16>().ok()?.into(), y: y.parse::<u16>().ok()?.into() })
        };
        self.bare(point).map_or_else(|| self.target().map(Place::Node), Ok)
    }

    fn commands(&mut self, verb: &str) -> Parsed<Vec<Command>> {
        Ok(vec![match verb {
            "goto" => Command::Goto(self.quoted().ok_or("the URL is missing")?),
            "back" => Command::History(History::Back),
            "forward" => Command::History(History::Forward),
            "reload" => Command::History(History::Reload),
            "help" => Command::Help(self.quoted().or_else(|| self.bare(|step| Some(verb_of(step))))),
            "ask" => Command::Ask(self.plea()?),
            "press" => return self.keys(),
            "type" => return self.typing(),
            "emulate" => Command::Emulate(settings::emulation(
                self.0.drain(..).map(|(Word::Bare(word) | Word::Quoted(_, word))| word),
            )?),
            _ => match self.reading(verb)? {
                Some(reading) if self.take("to") => Command::Save(reading, self.path()?),
                Some(Reading::Pdf | Reading::Download(_) | Reading::DownloadUrl(_)) => {
                    return Err("the file is missing".to_owned());
                }
                Some(reading) => Command::Read(reading),
                None => Command::Act(self.act(verb)?),
            },
        }])
    }

    fn plea(&mut self) -> Parsed<Plea> {
        let message = self.text("the message")?;
        if message.trim().is_empty() || message.chars().count() > LONGEST_TARGET {
            return Err(format!("the message has 1 to {LONGEST_TARGET} characters"));
        }
        let until = match self.take("until") {
            false => Until::Done,
            true if self.take("granted") => Until::Granted,
            true => Until::Shown(self.target()?),
        };
        Ok(Plea { message, until })
    }

    fn path(&mut self) -> Parsed<String> {
        let path = self.quoted().or_else(|| self.bare(|word| Some(word.to_owned())));
        path.filter(|path| !path.trim().is_empty()).ok_or("the file is missing".to_owned())
    }

    /// Words to look for in a log, which need no quotes.
    fn filter(&mut self) -> Option<String> {
        self.quoted().or_else(|| self.bare(|word| (word != "to").then(|| word.to_owned())))
    }

    fn reading(&mut self, verb: &str) -> Parsed<Option<Reading>> {
        Ok(Some(match verb {
            "read" => Reading::Scene(self.maybe_target()?),
            "text" => Reading::Text(self.maybe_target()?),
            "find" => match self.target()? {
                Target { what: What::Words(words), role: None, within: None, nth: None } => Reading::Find(words),
                target => Reading::Scene(Some(target)),
            },
            "more" => Reading::More,
            "screenshot" => {
                let of = self.maybe_target()?;
                let (full_page, marks) = (self.take("full"), self.take("marks"));
                Reading::Screenshot { of, marks, full_page: full_page || self.take("full") }
            }
            "console" => Reading::Console(self.filter()),
            "network" => Reading::Network(self.filter()),
            "request" => Reading::Request(self.filter().ok_or("the request is missing")?),
            "inspect" => Reading::Inspect(self.maybe_target()?),
            "table" => {
                Reading::Table { of: self.maybe_target()?, next: self.take("next").then(|| self.target()).transpose()? }
            }
            "pdf" => Reading::Pdf,
            "download" => match self.0.front() {
                Some(Word::Quoted(None, url)) if takes_url(verb, url) => Reading::DownloadUrl(self.text("the URL")?),
                _ => Reading::Download(self.target()?),
            },
            _ => return Ok(None),
        }))
    }

    fn act(&mut self, verb: &str) -> Parsed<Act<Target>> {
        Ok(match verb {
            "hover" => Act::Hover(self.place()?, self.modifiers()),
            "fill" => {
                let (node, text) = (self.target()?, (self.take("with"), self.text("the text")?).1);
                let node = self.narrowed_late(node)?;
                if self.take("submit") {
                    Act::Fill { node, text, submit: true }
                } else {
                    Act::Set { node, value: text, chooses: false }
                }
            }
            "select" => {
                let (node, value) = (self.target()?, self.texts("the option")?.join("\n"));
                Act::Set { node: self.narrowed_late(node)?, value, chooses: true }
            }
            "check" | "uncheck" => Act::Check { node: self.target()?, on: verb == "check" },
            "highlight" => match self.target()? {
                node @ Target { what: What::Words(_), role: None, .. } => Act::Highlight(node),
                _ => return Err("highlight takes words".to_owned()),
            },
            "drag" => Act::Drag { from: self.place()?, to: (self.take("to"), self.place()?).1 },
            "scroll" => self.scroll()?,
            "upload" => Act::Upload { node: self.target()?, files: self.texts("the path")? },
            "dialog" => {
                let accept = self.take("accept");
                if !accept && !self.take("dismiss") {
                    return Err("the answer is missing".to_owned());
                }
                Act::AnswerDialog { accept, text: self.quoted() }
            }
            "wait" => self.wait()?,
            "close" => Act::CloseTab,
            _ => {
                let (button, count) =
                    (if verb == "rightclick" { Button::Right } else { Button::Left }, 1 + u8::from(verb == "dblclick"));
                Act::Click { at: self.place()?, click: Click { button, count, modifiers: self.modifiers() } }
            }
        })
    }

    fn modifiers(&mut self) -> Vec<Modifier> {
        let next = || self.bare(|word| word.split('+').map(modifier_named).collect::<Option<Vec<_>>>());
        std::iter::from_fn(next).flatten().collect()
    }

    fn keys(&mut self) -> Parsed<Vec<Command>> {
        let mut chords = Vec::new();
        while !matches!(self.0.front(), Some(Word::Bare(word)) if word == "in")
            && let Some(key) = self.quoted().or_else(|| self.bare(|word| Some(word.to_owned())))
        {
            chords.push(Chord::parse(&key, &[]).map_err(|_| "that is not a key. Use type for text")?);
        }
        let mut node = self.take("in").then(|| self.target()).transpose()?;
        let presses: Vec<_> =
            chords.into_iter().map(|chord| Command::Act(Act::Press { node: node.take(), chord })).collect();
        if presses.is_empty() { Err("the key is missing".to_owned()) } else { Ok(presses) }
    }

    fn typing(&mut self) -> Parsed<Vec<Command>> {
        let is_text_alone = matches!(self.0.get(1), None | Some(Word::Bare(_)))
            && !matches!(self.0.back(), Some(Word::Quoted(..)) if self.0.len() > 1);
        let node = (!is_text_alone).then(|| self.target()).transpose()?;
        let text = self.text("the text")?;
        if text.chars().count() > LONGEST_TYPING {
            return Err(format!("type takes at most {LONGEST_TYPING} characters; fill takes more"));
        }
        let enter = self.take("submit").then(|| Act::Press { node: None, chord: Chord::enter() });
        Ok([Act::Type { node, text }].into_iter().chain(enter).map(Command::Act).collect())
    }

    fn scroll(&mut self) -> Parsed<Act<Target>> {
        let way = |word: &str| match word.to_lowercase().as_str() {
            end @ ("top" | "bottom") => Some((Direction::Down, Some(end.to_owned()))),
            word => serde_json::from_value(word.into()).ok().map(|direction| (direction, None)),
        };
        self.take("to");
        let first = self.bare(way);
        let node = if first.is_none() { Some(self.target()?) } else { None };
        let Some((direction, end)) = first.or_else(|| self.bare(way)) else {
            return Ok(Act::ScrollIntoView(node.unwrap_or_default()));
        };
        let amount = end.or_else(|| self.bare(|word| (word != "in").then(|| word.to_owned())));
        let (direction, distance) =
            scroll_of(direction, amount.as_deref()).map_err(|error| error.message.trim_end_matches('.').to_owned())?;
        Ok(Act::Scroll { pane: self.take("in").then(|| self.target()).transpose()?.or(node), direction, distance })
    }

    fn wait(&mut self) -> Parsed<Act<Target>> {
        if let Some(ms) = self.bare(duration_in) {
            return Ok(Act::Pause(ms));
        }
        self.take("for");
        let gone = self.take("gone");
        let until = self.target()?;
        Ok(Act::Wait { until, gone: gone || self.take("gone"), ms: self.bare(duration_in).unwrap_or(WAITS_MS) })
    }
}

fn id_in(word: &str) -> Option<NodeId> {
    word.parse().ok()
}

/// A bare number is seconds, or from 100 on milliseconds.
fn duration_in(word: &str) -> Option<u32> {
    let number: f64 = word.trim_end_matches(['m', 's']).parse().ok().filter(|number: &f64| *number >= 0.0)?;
    let is_ms = word.ends_with("ms") || (!word.ends_with('s') && number >= 100.0);
    (!word.ends_with('m')).then(|| ((number * if is_ms { 1.0 } else { 1000.0 }) as u32).min(LONGEST_WAIT_MS))
}
