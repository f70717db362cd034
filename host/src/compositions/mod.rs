//! Compositions: several tool calls that an agent makes as one, declared in TOML and checked when they load.

mod check;
mod grammar;
mod job;
mod keeper;
mod run;
mod save;
mod source;
#[cfg(test)]
mod tests;

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use tablane_shared::reader::Barrier;

use crate::tools::{Offer, Registry, Tool};

pub const TOOL_PREFIX: &str = "keeper_compose_";
const SHIPPED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/compositions.rs"));
const SKILL_FILE: &str = "SKILL.md";
const MOST_FILE_BYTES: u64 = 1 << 20;

/// One that has passed its checks.
pub struct Composition {
    pub name: String,
    description: String,
    summary: String,
    deferred: bool,
    only_reads: bool,
    /// The schema of its arguments.
    input: Value,
    defaults: Vec<(String, Value)>,
    /// Each comes after those that it waits for.
    nodes: Vec<Node>,
    /// In place of nodes.
    job: Option<job::Job>,
    expects: Vec<Barrier>,
}

struct Node {
    id: String,
    tool: String,
    input: Expression,
    waits_for: Vec<String>,
}

enum Expression {
    Literal(Value),
    Param(String),
    Output { node: String, pointer: String },
    Object(Vec<(String, Expression)>),
    Array(Vec<Expression>),
}

impl Composition {
    /// Whether a pointer into some step's result names this field.
    fn points_through(&self, field: &str) -> bool {
        self.nodes.iter().any(|node| node.input.points_through(field))
    }
}

impl Expression {
    fn points_through(&self, field: &str) -> bool {
        match self {
            Self::Literal(_) | Self::Param(_) => false,
            Self::Output { pointer, .. } => pointer.split('/').any(|part| part == field),
            Self::Object(fields) => fields.iter().any(|(_, value)| value.points_through(field)),
            Self::Array(items) => items.iter().any(|item| item.points_through(field)),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Fault {
    file: PathBuf,
    line: Option<usize>,
    cause: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map_or_default(|line| format!(":{line}"));
        write!(f, "{}{line}: {}", self.file.display(), self.cause)
    }
}

impl Composition {
    pub fn into_tool(self, defer: bool) -> Tool {
        let own = Arc::new(self);
        let composition = own.clone();
        let handler = move |context, arguments| run::run(composition.clone(), context, arguments);
        let mut tool =
            Tool::untyped(&format!("{TOOL_PREFIX}{}", own.name), &own.description, own.input.clone(), handler);
        (tool.summary, tool.only_reads) = (Some(own.summary.clone()), own.only_reads);
        tool.takes_empty_strings = true;
        tool.offer = if defer && own.deferred { Offer::Deferred } else { Offer::Listed };
        tool
    }
}

/// A later folder's composition replaces an earlier one of its name. A bad file stops no other.
pub fn load_all(tools: &Registry, with_shipped: bool, folders: &[PathBuf]) -> (Vec<Composition>, Vec<Fault>) {
    let shipped = SHIPPED.iter().filter(|_| with_shipped).map(|(name, text)| {
        let path = Path::new(name).join(SKILL_FILE);
        (parse(&path, text, tools), path)
    });
    let mut layers = vec![shipped.collect::<Vec<_>>()];
    layers.extend(
        folders.iter().map(|folder| files_in(folder).into_iter().map(|path| (load(&path, tools), path)).collect()),
    );
    let (mut loaded, mut faults) = (Vec::<Composition>::new(), Vec::new());
    for layer in layers {
        let (own, layer_faults) = without_duplicates(layer);
        loaded.retain(|earlier| own.iter().all(|later| later.name != earlier.name));
        loaded.extend(own);
        faults.extend(layer_faults);
    }
    (loaded, faults)
}

type Loaded = (Result<Vec<Composition>, Fault>, PathBuf);

fn without_duplicates(files: Vec<Loaded>) -> (Vec<Composition>, Vec<Fault>) {
    let (mut kept, mut faults) = (Vec::<(Composition, PathBuf)>::new(), Vec::new());
    for (outcome, file) in files {
        for composition in outcome.map_err(|fault| faults.push(fault)).unwrap_or_default() {
            match kept.iter().find(|(other, _)| other.name == composition.name) {
                Some((_, first)) => {
                    let cause = format!("duplicate composition {:?}: {} has it too", composition.name, first.display());
                    faults.push(Fault { file: file.clone(), line: None, cause });
                }
                None => kept.push((composition, file.clone())),
            }
        }
    }
    (kept.into_iter().map(|(composition, _)| composition).collect(), faults)
}

/// `NAME.toml`, `SKILL.md` and `NAME/SKILL.md`, in any letter case.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = |folder: &Path| {
        let visible = std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        visible.map(|entry| entry.path()).collect::<Vec<_>>()
    };
    let is_skill = |path: &PathBuf| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE));
    let (folders, mut files): (Vec<_>, Vec<_>) = entries(folder).into_iter().partition(|path| path.is_dir());
    files.retain(|path| is_skill(path) || has_extension(path, "toml"));
    files.extend(folders.iter().flat_map(|folder| entries(folder)).filter(is_skill));
    files.sort();
    files
}

/// Changes when a file in these folders does.
pub fn fingerprint(folders: &[PathBuf]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for file in folders.iter().flat_map(|folder| files_in(folder)) {
        (file.metadata().ok().map(|found| (found.len(), found.modified().ok())), file).hash(&mut hasher);
    }
    hasher.finish()
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub fn load(path: &Path, tools: &Registry) -> Result<Vec<Composition>, Fault> {
    let fault = |cause: String| Fault { file: path.to_owned(), line: None, cause };
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| fault(error.to_string()))?;
    if bytes.len() as u64 > MOST_FILE_BYTES {
        return Err(fault(format!("it is larger than {} MiB", MOST_FILE_BYTES >> 20)));
    }
    parse(
        path,
        str::from_utf8(&bytes).map_err(|error| fault(format!("it is not UTF-8 text ({error}); save it as UTF-8")))?,
        tools,
    )
}

fn parse(path: &Path, text: &str, tools: &Registry) -> Result<Vec<Composition>, Fault> {
    let fault = |line, cause| Fault { file: path.to_owned(), line: Some(line), cause };
    let text = text.trim_start_matches('\u{feff}');
    let source = match has_extension(path, "md") {
        true => source::of_skill(text).map_err(|(line, cause)| fault(line, cause))?,
        false => source::Source { toml: text.to_owned(), first_line: 1, summary: None },
    };
    let at = |offset: usize, cause| fault(source.first_line + source::line_breaks_before(&source.toml, offset), cause);
    let file: grammar::File = toml::from_str(&source.toml)
        .map_err(|error| at(error.span().unwrap_or_default().start, error.message().to_owned()))?;
    check::file(file, &source.toml, source.summary.as_deref(), tools).map_err(|(offset, cause)| at(offset, cause))
}

/// Adds them to the registry, with the tools that find and call the deferred ones.
pub fn register(registry: &mut Registry, compositions: Vec<Composition>, defer: bool) {
    if !compositions.is_empty() {
        registry.add(compositions.into_iter().map(|composition| composition.into_tool(defer)));
        registry.add(
            registry
                .callable("BrowserRun")
                .is_ok()
                .then(|| save::tool().offered(if defer { Offer::Deferred } else { Offer::Listed })),
        );
        let deferred = registry.all().iter().filter(|tool| tool.offer == Offer::Deferred);
        registry.add(keeper::tools(&deferred.map(|tool| tool.name.as_str()).collect::<Vec<_>>()));
    }
}
