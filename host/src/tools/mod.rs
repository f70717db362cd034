//! The tool registry. A tool is a typed input, a typed result and a text rendering; its schema, its argument check,
//! the composition checker, the command line and docs/tools.md all come from that one definition.

pub mod arguments;
pub mod core;
mod reply;
pub mod run;
pub mod schema;
mod table;
mod whole;

use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use futures::FutureExt;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tablane_shared::calls::action::Act;
use tablane_shared::calls::{DEFAULT_MAX_TOKENS, InteractResult, Plan, Route};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::reader::Barrier;

pub use self::reply::{Output, Reply, fresh_nonce};
use crate::browsers::Browsers;
use crate::browsers::name::Name;
use crate::store::files::Folders;
use crate::store::saving::Saving;
use crate::system::locks::Locked;
use tablane_shared::probe::Upload;

/// Reports how many of how many parts of a call are done.
pub type Progress = Arc<dyn Fn(usize, usize) -> BoxFuture<'static, ()> + Send + Sync>;

#[derive(Clone)]
pub struct Context {
    pub server: Arc<Server>,
    pub browsers: Browsers,
    pub tools: Arc<Registry>,
    pub progress: Option<Progress>,
    /// When a client that takes no progress gives the call up.
    pub ends_by: Option<Instant>,
    /// In a composition, the barriers that it may act on.
    pub expected_barriers: Option<Vec<Barrier>>,
    /// A script without a tab goes on in the one that was used last, as in a shell.
    pub resumes: bool,
}

impl Context {
    pub fn of(server: &Arc<Server>) -> Self {
        let (browsers, tools) = (server.browsers.clone(), server.tools.current());
        Self {
            server: server.clone(),
            browsers,
            tools,
            progress: None,
            ends_by: None,
            expected_barriers: None,
            resumes: false,
        }
    }

    /// Takes a plan's steps within this call's time, and on the barriers that it expects.
    pub async fn act(&self, route: Route, mut plan: Plan) -> ToolResult<InteractResult> {
        if !self.server.allows_eval && plan.steps.iter().any(|step| matches!(step.act, Act::Eval(_))) {
            return Err(ErrorCode::InvalidArguments.because("eval needs a server started with --allow-eval."));
        }
        plan.uploads = self.server.read_uploads(plan.files())?;
        (plan.within_ms, plan.expected_barriers) = (self.ms_left(), self.expected_barriers.clone());
        self.browsers.act(route, plan).await
    }

    pub fn ms_left(&self) -> Option<u32> {
        self.ends_by.map(|end| end.saturating_duration_since(Instant::now()).as_millis() as u32)
    }
}

type Handler = Box<dyn Fn(Context, Value) -> BoxFuture<'static, Reply> + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer {
    Listed,
    /// Callable, and listed once a search has named it.
    Deferred,
    /// Callable, but of no use to list.
    Unlisted,
    /// For compositions only: its toolset is off.
    Off,
}

pub struct Tool {
    pub name: String,
    pub description: String,
    /// What a search matches and returns. Only compositions have one.
    pub summary: Option<String>,
    pub input: Value,
    pub output: fn() -> Value,
    pub only_reads: bool,
    pub offer: Offer,
    /// An empty string is a value for it, and not a way to leave an argument out.
    pub takes_empty_strings: bool,
    handler: Handler,
}

impl Tool {
    pub fn new<I, O, F>(name: &str, description: &str, run: fn(Context, I) -> F) -> Self
    where
        I: DeserializeOwned + JsonSchema + 'static,
        O: Output + JsonSchema,
        F: Future<Output = ToolResult<O>> + Send + 'static,
    {
        let handler = move |context, arguments: Value| {
            let budget = arguments["maxTokens"].as_u64().map_or(DEFAULT_MAX_TOKENS, |tokens| tokens as usize);
            let running = arguments::parse(arguments).map(|input| run(context, input));
            async move { Reply::of(async { running?.await }.await, budget) }
        };
        Self { output: schema::of_result::<O>, ..Self::untyped(name, description, schema::of_input::<I>(), handler) }
    }

    pub fn untyped<F>(
        name: &str,
        description: &str,
        input: Value,
        run: impl Fn(Context, Value) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Reply> + Send + 'static,
    {
        Self {
            name: name.to_owned(),
            description: description.to_owned(),
            summary: None,
            input,
            output: || Value::Null,
            only_reads: false,
            offer: Offer::Listed,
            takes_empty_strings: false,
            handler: Box::new(move |context, arguments| run(context, arguments).boxed()),
        }
    }

    pub fn offered(self, offer: Offer) -> Self {
        Self { offer, ..self }
    }

    pub fn reading_only(self) -> Self {
        Self { only_reads: true, ..self }
    }

    /// Passes each reply, with the call's arguments, through `finish`.
    pub fn finishing_with(self, finish: fn(Reply, Value) -> Reply) -> Self {
        let inner = self.handler;
        let handler = move |context, arguments: Value| {
            inner(context, arguments.clone()).map(move |reply| finish(reply, arguments)).boxed()
        };
        Self { handler: Box::new(handler), ..self }
    }

    pub async fn call(&self, context: Context, mut arguments: Value) -> Reply {
        if !self.takes_empty_strings {
            arguments::drop_empty(&mut arguments, &self.input);
        }
        match arguments::conform(&mut arguments, &self.input) {
            Ok(()) => (self.handler)(context, arguments).await,
            Err(fault) => ErrorCode::InvalidArguments.because(format!("{}: {fault}", self.name)).into(),
        }
    }
}

#[derive(Default)]
pub struct Registry {
    /// Why compositions were left out.
    pub faults: Vec<String>,
    tools: Vec<Tool>,
    /// The deferred tools that a search has named.
    revealed: Arc<Mutex<HashSet<String>>>,
}

/// The tools as the files of compositions have them now.
pub struct Catalog {
    load: Box<dyn Fn() -> Registry + Send + Sync>,
    /// Changes when the files do.
    fingerprint: Box<dyn Fn() -> u64 + Send + Sync>,
    loaded: Mutex<(u64, Arc<Registry>)>,
}

impl Catalog {
    pub fn new(
        load: impl Fn() -> Registry + Send + Sync + 'static,
        fingerprint: impl Fn() -> u64 + Send + Sync + 'static,
    ) -> Self {
        Self {
            loaded: Mutex::new((fingerprint(), Arc::new(load()))),
            load: Box::new(load),
            fingerprint: Box::new(fingerprint),
        }
    }

    pub fn current(&self) -> Arc<Registry> {
        let (mut loaded, fingerprint) = (self.loaded.locked(), (self.fingerprint)());
        if loaded.0 != fingerprint {
            *loaded = (fingerprint, Arc::new(Registry { revealed: loaded.1.revealed.clone(), ..(self.load)() }));
        }
        loaded.1.clone()
    }
}

impl Registry {
    pub fn add(&mut self, tools: impl IntoIterator<Item = Tool>) {
        self.tools.extend(tools);
    }

    pub fn reveal(&self, names: impl Iterator<Item = String>) {
        self.revealed.locked().extend(names);
    }

    /// Any tool, offered or not.
    pub fn get(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    pub fn all(&self) -> &[Tool] {
        &self.tools
    }

    pub fn callable(&self, name: &str) -> ToolResult<&Tool> {
        let callable = || self.tools.iter().filter(|tool| tool.offer != Offer::Off);
        callable().find(|tool| tool.name == name).ok_or_else(|| {
            let names: Vec<&str> = callable().map(|tool| tool.name.as_str()).collect();
            ErrorCode::InvalidArguments
                .because(format!("There is no tool {name:?}. The tools are: {}.", names.join(", ")))
        })
    }

    pub fn listed(&self, with_revealed: bool) -> Vec<&Tool> {
        let revealed = self.revealed.locked();
        self.tools
            .iter()
            .filter(|tool| tool.offer == Offer::Listed || (with_revealed && revealed.contains(&tool.name)))
            .collect()
    }
}

/// What one agent's calls share.
pub struct Server {
    pub name: Name,
    pub browsers: Browsers,
    pub tools: Catalog,
    /// The user's own folder first.
    pub composition_folders: Vec<PathBuf>,
    /// What has been said on each subject that is said only when it is news.
    pub said: Mutex<HashMap<&'static str, String>>,
    pub upload_folders: Folders,
    pub saving: Saving,
    pub allows_eval: bool,
    /// What the toolsets remember between calls. Only they know its type.
    pub toolset_memory: ToolsetMemory,
}

pub type ToolsetMemory = Arc<OnceLock<Box<dyn Any + Send + Sync>>>;

impl Server {
    pub fn read_uploads<'a>(&self, paths: impl Iterator<Item = &'a String>) -> ToolResult<Vec<Upload>> {
        self.upload_folders.read_uploads(paths, &self.saving.working)
    }
}
