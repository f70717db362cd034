//! keeper_save: writes a job as a composition that names its elements by their words, and holds no secret.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use tablane_shared::calls::action::{Act, Place};
use tablane_shared::calls::render::{Render, Text};
use tablane_shared::calls::{Route, Taken};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::ids::{Lane, TabId};
use tablane_shared::json::to_data;
use tablane_shared::script::{Command, Line, Params, Printer};
use tablane_shared::secrets::{MASK, is_card_number, spells_a_secret};
use tablane_shared::target::Target;
use tablane_shared::text::markers::escape_line;
use tablane_shared::urls;

use super::{Path, PathBuf, SHIPPED, TOOL_PREFIX, files_in, load, parse};
use crate::system::home::{self, digest};
use crate::tools::{Context, Output, Tool, run};

/// With a hash of the rest, so that an edit by hand makes the file the user's.
const MARK: &str = "# Saved by keeper_save, which replaces this file only while it is unedited: ";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SaveInput {
    name: String,
    description: String,
    /// Each name with the value that was used
    #[serde(default)]
    params: BTreeMap<String, Value>,
    script: Option<String>,
    /// Saves what you did there since its last goto
    tab_id: Option<TabId>,
    #[serde(flatten)]
    route: Route,
}

#[derive(Serialize, JsonSchema)]
struct Saved {
    tool: String,
    path: PathBuf,
    params: Vec<String>,
    script: String,
}

impl Output for Saved {}

impl Render for Saved {
    fn render(&self, _: usize) -> Text {
        let head = format!("Saved {}({}) in {}.", self.tool, self.params.join(", "), self.path.display());
        Text { page: self.script.lines().map(|line| escape_line(line).into_owned()).collect(), ..Text::plain(head) }
    }
}

pub fn tool() -> Tool {
    const DESCRIPTION: &str = "Save a job as a tool that replays it in one call: a script, or what you did in a tab. \
        Ids become words; secrets become params, and are never written.";
    let mut tool = Tool::new("keeper_save", DESCRIPTION, save);
    tool.summary = Some(DESCRIPTION.to_owned());
    tool
}

fn refusal(message: impl Into<String>) -> ToolError {
    ErrorCode::InvalidArguments.because(message.into() + " Nothing was saved.")
}

async fn save(context: Context, input: SaveInput) -> ToolResult<Saved> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let mut draft = Draft {
        params: input.params.iter().map(|(name, value)| (name.clone(), text(value))).collect(),
        secrets: Vec::new(),
    };
    let tab =
        input.tab_id.map(|tab| (input.route, tab)).or(context.browsers.last_tab().filter(|_| input.script.is_some()));
    let found = async {
        let (route, tab) = tab.ok_or_else(|| refusal("Give a script, or a tabId."))?;
        Ok((context.browsers.taken(route, tab).await?, Some(context.browsers.page(route, tab).await?.lane)))
    };
    let (steps, lane) = match (&input.script, found.await) {
        (Some(script), found) => {
            let (taken, lane) = found.unwrap_or_default();
            (with_what_is_known(run::parse(script, Some(&draft.params))?, taken), input.route.lane.or(lane))
        }
        (None, found) => found.map(|(taken, lane)| (taken.into_iter().map(Step::from).collect(), lane))?,
    };
    let script = draft.script_of(steps)?;
    let body = draft.toml(&input, lane, &script)?;
    let path = place_for(&context, &input.name)?;
    let content = format!("{MARK}{}\n{body}", digest(&body));
    parse(&path, &content, &context.tools).map_err(|fault| refusal(format!("It would not load: {}.", fault.cause)))?;
    home::write_atomically(&path, content.as_bytes()).map_err(|error| refusal(format!("{error:#}.")))?;
    Ok(Saved { tool: format!("{TOOL_PREFIX}{}", input.name), path, params: draft.params.into_keys().collect(), script })
}

/// The file for a name, unless the name or the file is someone else's.
fn place_for(context: &Context, name: &str) -> ToolResult<PathBuf> {
    let folders = &context.server.composition_folders;
    let path = folders[0].join(format!("{}.toml", name.replace(['/', '\\', '.'], "_")));
    let is_ours = |text: String| {
        text.strip_prefix(MARK).and_then(|rest| rest.split_once('\n')).is_some_and(|(hash, body)| hash == digest(body))
    };
    let shipped = SHIPPED.iter().map(|(_, text)| parse(Path::new(super::SKILL_FILE), text, &context.tools));
    let others = folders
        .iter()
        .flat_map(|folder| files_in(folder))
        .filter(|file| *file != path)
        .map(|file| load(&file, &context.tools));
    let is_taken = shipped.chain(others).flatten().flatten().any(|other| other.name.eq_ignore_ascii_case(name));
    if is_taken || (path.symlink_metadata().is_ok() && !std::fs::read_to_string(&path).is_ok_and(is_ours)) {
        return Err(refusal("A shipped or hand-written composition has that name. Choose another."));
    }
    Ok(path)
}

struct Step {
    line: Line,
    is_secret: bool,
    namings: Vec<Vec<Target>>,
}

impl From<Taken> for Step {
    fn from(taken: Taken) -> Self {
        let (command, optional, is_secret, namings) = match taken {
            Taken::Goto(url) => (Command::Goto(url), false, false, Vec::new()),
            Taken::History(history) => (Command::History(history), false, false, Vec::new()),
            Taken::Act { act, optional, is_secret, namings } => (Command::Act(act), optional, is_secret, namings),
        };
        Self { line: Line { number: 0, optional, command }, is_secret, namings }
    }
}

/// Adds to a script's lines what was learned when they ran.
fn with_what_is_known(lines: Vec<Line>, taken: Vec<Taken>) -> Vec<Step> {
    let mut taken: Vec<Step> = taken.into_iter().map(Step::from).collect();
    let key =
        |line: &Line| if let Command::Act(act) = &line.command { Some((act.purpose(), act.nodes())) } else { None };
    let step =
        |line: Line| match taken.iter().position(|step| key(&step.line).is_some() && key(&step.line) == key(&line)) {
            Some(at) => Step { line, ..taken.remove(at) },
            None => Step { line, is_secret: false, namings: Vec::new() },
        };
    lines.into_iter().map(step).collect()
}

struct Draft {
    params: Params,
    /// The names of those that get no default.
    secrets: Vec<String>,
}

impl Draft {
    fn script_of(&mut self, mut steps: Vec<Step>) -> ToolResult<String> {
        steps.retain(|step| {
            Printer::default().line(&step.line).is_some()
                || matches!(step.line.command, Command::Act(Act::Click { .. }))
        });
        for (number, step) in (1..).zip(&mut steps) {
            self.make_lasting(step).map_err(|why| refusal(format!("Step {number} {why}.")))?;
        }
        let print = |params: &Params| {
            steps
                .iter()
                .filter_map(|step| Printer { params: params.clone() }.line(&step.line))
                .collect::<Vec<_>>()
                .join("\n")
                + "\n"
        };
        let used = print(&self.params);
        let mut unused: Vec<String> =
            self.params.keys().filter(|name| !used.contains(&format!("{{{name}}}"))).cloned().collect();
        // The browser does not give a secret back, so a param that is found nowhere must be its name.
        for secret in self.secrets.iter_mut().filter(|name| self.params[*name].starts_with('\0')).collect::<Vec<_>>() {
            if let Some(name) = unused.pop_if(|_| true) {
                let stand_in = self.params.remove(secret).unwrap_or_default();
                self.params.insert(name.clone(), stand_in);
                *secret = name;
            }
        }
        match (unused.first(), steps.is_empty()) {
            (_, true) => Err(refusal("You have taken no step in that tab.")),
            (Some(name), _) => {
                Err(refusal(format!("No step has the value of the param {name:?}, or another param has the same.")))
            }
            _ => Ok(print(&self.params)),
        }
    }

    fn make_lasting(&mut self, step: &mut Step) -> Result<(), &'static str> {
        match &mut step.line.command {
            Command::Goto(url) => {
                let masked = urls::without_credentials(url);
                let hidden: Vec<_> = self
                    .params
                    .iter()
                    .filter(|(_, value)| url.contains(*value) && !masked.contains(*value))
                    .map(|(name, value)| (name.clone(), value.clone()))
                    .collect();
                let rest = hidden.iter().fold(url.clone(), |url, (_, value)| url.replace(value, ""));
                self.secrets.extend(hidden.into_iter().map(|(name, _)| name));
                if urls::without_credentials(&rest) != rest || url.contains(MASK) {
                    return Err(
                        "has a URL with what may be a credential. Name its value in params, and it is not written",
                    );
                }
            }
            Command::Act(act) => {
                let (mut namings, mut fault) = (std::mem::take(&mut step.namings).into_iter(), None);
                *act = act.clone().map(|target| match (target.id(), target.has_id()) {
                    (_, false) => target,
                    (id, _) => id.and_then(|_| self.best_of(namings.next()?)).unwrap_or_else(|| {
                        fault = Some("has an id for which no words are known that mean only that element. Save a script that names it with `in` or css");
                        target
                    }),
                });
                if matches!(
                    act,
                    Act::Click { at: Place::OnScreenshot { .. }, .. }
                        | Act::Hover(Place::OnScreenshot { .. }, _)
                        | Act::Drag { to: Place::OnScreenshot { .. }, .. }
                        | Act::Drag { from: Place::OnScreenshot { .. }, .. }
                ) {
                    return Err("names a point of a screenshot, which does not last");
                }
                let is_secret = step.is_secret || run::fills_a_secret(act);
                if let Some(text) =
                    act.text_mut().filter(|text| is_secret || is_card_number(text) || text.contains(MASK))
                {
                    self.make_secret(text);
                }
                fault.map_or(Ok(()), Err)?;
                Printer::default().line(&step.line).ok_or("is a click that a script cannot say")?;
            }
            _ => {}
        }
        Ok(())
    }

    /// One that holds a param's value follows that param.
    fn best_of(&self, namings: Vec<Target>) -> Option<Target> {
        let follows = |target: &&Target| {
            Printer { params: self.params.clone() }.target(target) != Printer::default().target(target)
        };
        namings.iter().find(follows).or(namings.first()).cloned()
    }

    fn make_secret(&mut self, text: &mut String) {
        let named =
            self.params.iter().find(|(_, value)| *value == text && !text.is_empty()).map(|(name, _)| name.clone());
        let free = || {
            (1..)
                .map(|number| if number == 1 { "secret".to_owned() } else { format!("secret{number}") })
                .find(|name| !self.params.contains_key(name))
        };
        let name = named.or_else(free).unwrap_or_default();
        if text.is_empty() || text.contains(MASK) {
            *text = format!("\0{name}\0");
        }
        self.params.insert(name.clone(), text.clone());
        self.secrets.push(name);
    }

    fn toml(&self, input: &SaveInput, lane: Option<Lane>, script: &str) -> ToolResult<String> {
        let is_secret =
            |name: &String| self.secrets.contains(name) || spells_a_secret(name) || is_card_number(&self.params[name]);
        let param = |(name, value): (&String, &String)| json!({ "name": name, "type": "string", "default": (!is_secret(name)).then_some(value) });
        let params: Vec<Value> = self.params.iter().map(param).collect();
        let composition = json!({
            "name": input.name, "description": input.description, "defer_loading": true, "lane": lane.filter(|lane| *lane == Lane::Live), "script": script, "params": params,
        });
        let body = toml::to_string(&to_data(&json!({ "compositions": [composition] })))
            .map_err(|error| refusal(format!("{error}.")))?;
        let given = |name: &String| input.params.get(name).and_then(Value::as_str).unwrap_or(&self.params[name]);
        match self
            .params
            .keys()
            .filter(|name| is_secret(name))
            .find(|name| given(name).len() > 3 && body.contains(given(name)))
        {
            Some(name) => {
                Err(refusal(format!("The secret {name:?} stands in the name, the description or another value too.")))
            }
            None => Ok(body),
        }
    }
}
