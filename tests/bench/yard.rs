//! The yard: real self-hosted apps on loopback, with everyday tasks that are checked on the server.
//!
//! Each file in `tests/yard` is one app. Its shell snippets run in the app's data folder, with `PORT` and `URL` set.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use clap::{Args, Subcommand};
use serde::Deserialize;
use tablane_tests::{Process, tests_dir};

use crate::contenders::walks::Step;
use crate::{corpus, install};

/// Unlike `jq -e`, it fails on no input.
const HOLDS: &str = r#"holds() { jq -ne "input | ($1)"; }"#;
const STARTS_WITHIN_TENTHS: usize = 1200;

#[derive(Args)]
pub struct Options {
    #[command(subcommand)]
    action: Option<Action>,
    /// The first app's port. Yards on different ports share nothing
    #[arg(long, default_value_t = 8710, global = true)]
    port: u16,
    /// Use only the apps and tasks whose names hold one of these
    #[arg(long, value_delimiter = ',', value_name = "TEXTS", global = true)]
    filter: Vec<String>,
}

#[derive(Subcommand)]
enum Action {
    /// Print the tasks as a model is given them
    Tasks,
    /// Ask the running apps which tasks are done
    Check,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct App {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    port: u16,
    about: String,
    conda: Vec<String>,
    debian: Vec<String>,
    npm: Vec<String>,
    pypi: Vec<String>,
    path: String,
    /// For all its other snippets.
    functions: String,
    /// Runs before the app starts, and `fill` after.
    seed: String,
    start: String,
    fill: String,
    pub tasks: BTreeMap<String, Task>,
    walk: Walk,
}

/// Fixed steps that do some of the tasks, for timing.
#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields)]
struct Walk {
    does: Vec<String>,
    steps: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    #[serde(rename = "do")]
    prompt: String,
    /// Succeeds if the task is done.
    check: String,
}

/// The apps that have a task whose full name, as `gitea.issue`, holds one of the texts.
pub fn apps(first_port: u16, filter: &[String]) -> Vec<App> {
    let load = |(port, path): (u16, PathBuf)| {
        let app: App =
            toml::from_str(&fs::read_to_string(&path).unwrap()).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let mut app = App { name: path.file_stem().unwrap().to_string_lossy().into_owned(), port, ..app };
        app.tasks.retain(|task, _| {
            filter.is_empty() || filter.iter().any(|part| format!("{}.{task}", app.name).contains(part))
        });
        app
    };
    (first_port..)
        .zip(corpus::files(&tests_dir().join("yard"), ".toml").unwrap())
        .map(load)
        .filter(|app| !app.tasks.is_empty())
        .collect()
}

impl App {
    fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        self.origin() + &self.path
    }

    fn folder(&self) -> PathBuf {
        std::env::temp_dir().join(format!("yard-{}", self.port))
    }

    /// Installs it the first time.
    fn programs(&self) -> Vec<PathBuf> {
        install::debian(&self.debian);
        let conda = self.conda.iter().map(|package| install::conda(package).join("bin"));
        let npm = self.npm.iter().map(|package| install::npm(package).with_file_name(".bin"));
        conda.chain(npm).chain(self.pypi.iter().map(|package| install::python(package, &[]).join("bin"))).collect()
    }

    fn shell(&self, snippet: &str) -> Command {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths(self.programs().into_iter().chain(std::env::split_paths(&path))).unwrap();
        let log = File::options()
            .create(true)
            .append(true)
            .open(self.folder().join("yard.log"))
            .expect("the yard is not running");
        let mut shell = Command::new("sh");
        shell.arg("-ec").arg([HOLDS, &self.functions, snippet].join("\n")).current_dir(self.folder()).env_clear();
        shell
            .env("PATH", path)
            .env("HOME", self.folder())
            .env("LANG", "C.UTF-8")
            .env("PORT", self.port.to_string())
            .env("URL", self.origin());
        shell.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        shell
    }

    /// Starts it with fresh data.
    pub fn start(&self) -> Process {
        let listens = || TcpStream::connect(("127.0.0.1", self.port)).is_ok();
        // The workers of an app that was just ended may outlive it for a moment.
        let is_free = (0..20).inspect(|_| std::thread::sleep(Duration::from_millis(100))).any(|_| !listens());
        assert!(is_free, "port {} is in use", self.port);
        let _ = fs::remove_dir_all(self.folder());
        fs::create_dir(self.folder()).unwrap();
        let require = |holds: bool, what: &str| {
            assert!(holds, "{} did not {what}: see yard.log in {:?}", self.name, self.folder())
        };
        require(self.shell(&self.seed).status().unwrap().success(), "seed");
        let server = Process::spawn(&mut self.shell(&self.start));
        require(
            (0..STARTS_WITHIN_TENTHS).inspect(|_| std::thread::sleep(Duration::from_millis(100))).any(|_| listens()),
            "start",
        );
        require(self.shell(&self.fill).status().unwrap().success(), "fill");
        server
    }

    pub fn walk(&self) -> Vec<Step> {
        self.walk.steps.lines().map(|line| Step::parse(line, &self.origin())).collect()
    }

    pub fn is_walked(&self) -> bool {
        self.walk.does.iter().all(|task| self.is_done(&self.tasks[task]))
    }

    pub fn is_done(&self, task: &Task) -> bool {
        self.shell(&task.check).status().unwrap().success()
    }
}

pub fn run(options: &Options) {
    let apps = apps(options.port, &options.filter);
    match options.action {
        Some(Action::Tasks) => {
            for app in &apps {
                println!("\n{} {}", app.url(), app.about);
                app.tasks.iter().for_each(|(name, task)| println!("- {}.{name}: {}", app.name, task.prompt));
            }
        }
        Some(Action::Check) => {
            let tasks = apps.iter().flat_map(|app| {
                app.tasks.iter().map(move |(name, task)| (format!("{}.{name}", app.name), app.is_done(task)))
            });
            let (done, open): (Vec<_>, Vec<_>) = tasks.partition(|(_, is_done)| *is_done);
            println!("{} of {} tasks are done.", done.len(), done.len() + open.len());
            open.iter().for_each(|(name, _)| println!("not done: {name}"));
        }
        None => {
            let start = |app: &App| {
                let server = app.start();
                assert!(
                    !app.tasks.values().any(|task| app.is_done(task)),
                    "a task of {} is done from the start",
                    app.name
                );
                println!("{:<12} {}", app.name, app.url());
                server
            };
            let _servers: Vec<Process> = apps.iter().map(start).collect();
            println!("The yard is up. Ctrl-C ends it.");
            loop {
                std::thread::park();
            }
        }
    }
}
