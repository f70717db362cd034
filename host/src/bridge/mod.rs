//! The bridge: started by a browser, it passes calls between that browser's extension and any number of agents.
//!
//! It also does for the extension what needs files: the grants, the audit log, checks on `file:` URLs, and PDFs.

pub mod brief;
pub mod native;
pub mod pdf;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use tablane_shared::calls::Client;
use tablane_shared::error::ErrorCode;
use tablane_shared::grants::Grants;
use tablane_shared::ids::{ClientId, Lane};
use tablane_shared::urls;
use tablane_shared::wire::{
    AgentId, Browser, CallId, ExtensionHello, FromAgent, FromExtension, Question, ToAgent, ToExtension, Verdict,
    version_mismatch,
};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use uuid::Uuid;

use self::brief::Brief;
use crate::VERSION;
use crate::store::{audit, grants_file, pause};
use crate::system::home::{self, Home};
use crate::system::signals::told_to_stop;
use crate::system::socket::{Door, Receiver, Sender};
use crate::system::variables;

/// An agent that takes no reply for this long is dropped.
const AGENT_READS_WITHIN: Duration = Duration::from_secs(60);

/// While an agent is connected, a pause or an uninstall is noticed this soon.
const CHECKS_EVERY: Duration = Duration::from_millis(250);

/// Chromium passes the extension's origin; Firefox the host manifest's path and the extension's id.
pub fn is_started_by_a_browser() -> bool {
    let first = std::env::args_os().nth(1).unwrap_or_default().to_string_lossy().into_owned();
    first.starts_with("chrome-extension://") || (first.ends_with(".json") && std::env::args_os().count() == 3)
}

enum Event {
    Extension(Result<FromExtension, String>),
    BrowserGone,
    Agent(AgentId, FromAgent),
    AgentGone(AgentId),
}

struct Agent {
    /// Set once it has been welcomed.
    name: Option<String>,
    replies: UnboundedSender<ToAgent>,
    /// What each running call does, for the log.
    calls: HashMap<CallId, String>,
}

struct Bridge {
    home: Home,
    lane: Lane,
    private_folder: Option<PathBuf>,
    browser: Browser,
    extension_version: String,
    extension: UnboundedSender<ToExtension>,
    agents: HashMap<AgentId, Agent>,
    grants_sent: Option<Result<Grants, String>>,
    log_works: bool,
    is_paused: bool,
}

pub async fn run(home: Home) -> Result<()> {
    let (events, mut inbox) = mpsc::unbounded_channel();
    let extension = talk_to_extension(events.clone());
    let Some(hello) = wait_for_hello(&mut inbox, &extension).await else { return Ok(()) };
    let private_folder = std::env::var_os(variables::PRIVATE_FOLDER).map(PathBuf::from);
    let folder = private_folder.clone().unwrap_or_else(|| home.sockets());
    let mut bridge = Bridge::new(home, private_folder, hello, extension);
    let name = bridge.browser.client.client_id.to_string();
    let opened = home::private_folder(&folder)
        .and_then(|()| Door::open(&folder, &name).with_context(|| format!("cannot listen in {}", folder.display())));
    let door = match opened {
        Ok(door) => door,
        Err(error) => {
            // The popup shows this. The extension starts another bridge once this one has gone.
            bridge.report(format!("Agents cannot reach this browser: {error:#}"));
            tokio::time::sleep(Duration::from_secs(5)).await;
            return Err(error);
        }
    };
    for id in (1..).map(AgentId) {
        tokio::select! {
            accepted = door.accept() => match accepted {
                Ok(connection) => bridge.admit(id, connection, events.clone()),
                Err(error) => {
                    tracing::warn!("cannot accept an agent: {error}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            },
            () = bridge.serve(&mut inbox, &door) => break,
            () = told_to_stop() => break,
        }
    }
    for id in bridge.agents.keys().copied().collect::<Vec<_>>() {
        bridge.dismiss(id, ErrorCode::BrowserDisconnected);
    }
    Ok(())
}

fn talk_to_extension(events: UnboundedSender<Event>) -> UnboundedSender<ToExtension> {
    let (mut input, mut output) = rmcp::transport::io::stdio_pipes();
    tokio::spawn(async move {
        while let Some(message) = native::receive(&mut input).await {
            let _ = events.send(Event::Extension(message));
        }
        let _ = events.send(Event::BrowserGone);
    });
    let (extension, mut outbox) = mpsc::unbounded_channel::<ToExtension>();
    tokio::spawn(async move {
        while let Some(message) = outbox.recv().await {
            let _ = native::send(&mut output, &message).await;
        }
    });
    extension
}

async fn wait_for_hello(
    inbox: &mut UnboundedReceiver<Event>,
    extension: &UnboundedSender<ToExtension>,
) -> Option<ExtensionHello> {
    loop {
        let problem = match inbox.recv().await? {
            Event::Extension(Ok(FromExtension::Hello(hello))) => return Some(hello),
            Event::Extension(message) => message.err().unwrap_or("a native message came before the hello".to_owned()),
            _ => return None,
        };
        tracing::warn!("{problem}");
        let _ = extension.send(ToExtension::Problem(problem));
    }
}

impl Bridge {
    fn new(
        home: Home,
        private_folder: Option<PathBuf>,
        hello: ExtensionHello,
        extension: UnboundedSender<ToExtension>,
    ) -> Self {
        let client =
            Client { client_id: ClientId(Uuid::new_v4()), browser: hello.browser, version: hello.browser_version };
        let lane = if private_folder.is_some() { Lane::Automation } else { Lane::Live };
        let mut bridge = Self {
            home,
            lane,
            private_folder,
            browser: Browser { client, run: hello.run },
            extension_version: hello.version,
            extension,
            agents: HashMap::new(),
            grants_sent: None,
            log_works: true,
            is_paused: false,
        };
        bridge.tell(ToExtension::Welcome {
            version: VERSION.to_owned(),
            lane,
            client_id: bridge.browser.client.client_id,
            credentials: Brief::read(bridge.private_folder.as_deref()).credentials,
        });
        if lane == Lane::Live && bridge.home.grants().exists() {
            // A file that cannot be read is reported below, and one that cannot be written loses nothing by this.
            let _ = grants_file::edit(&bridge.home, |grants| grants.end_runs_before(&bridge.browser.run));
        }
        if hello.paused {
            bridge.on_extension(FromExtension::Pause(true));
        }
        bridge.send_grants();
        bridge.send_pause();
        bridge
    }

    fn tell(&self, message: ToExtension) {
        let _ = self.extension.send(message);
    }

    fn report(&self, problem: String) {
        tracing::warn!("{problem}");
        self.tell(ToExtension::Problem(problem));
    }

    /// The file is read before every call, so that a change counts at once, however it was made.
    fn send_grants(&mut self) {
        if self.lane == Lane::Live {
            let grants = grants_file::load(&self.home)
                .map(|grants| grants.during(&self.browser.run))
                .map_err(|error| format!("{error:#}"));
            if self.grants_sent.replace(grants.clone()).as_ref() != Some(&grants) {
                self.tell(ToExtension::Grants(grants));
            }
        }
    }

    fn send_pause(&mut self) {
        if std::mem::replace(&mut self.is_paused, pause::is_set(&self.home)) != self.is_paused {
            self.tell(ToExtension::Paused(self.is_paused));
        }
    }

    fn admit(
        &mut self,
        id: AgentId,
        (mut receiver, mut sender): (Receiver<FromAgent>, Sender<ToAgent>),
        events: UnboundedSender<Event>,
    ) {
        let (replies, mut outbox) = mpsc::unbounded_channel();
        self.agents.insert(id, Agent { name: None, replies, calls: HashMap::new() });
        tokio::spawn(async move {
            let reading = async {
                while let Some(message) = receiver.receive().await {
                    let _ = events.send(Event::Agent(id, message));
                }
            };
            let writing = async {
                while let Some(reply) = outbox.recv().await
                    && let Ok(Ok(())) = tokio::time::timeout(AGENT_READS_WITHIN, sender.send(reply)).await
                {
                }
            };
            tokio::select! { () = reading => {}, () = writing => {} }
            let _ = events.send(Event::AgentGone(id));
        });
    }

    /// Returns when the browser has gone, or Tablane has been uninstalled.
    async fn serve(&mut self, inbox: &mut UnboundedReceiver<Event>, door: &Door) {
        loop {
            let event = tokio::select! {
                event = inbox.recv() => event.or(Some(Event::BrowserGone)),
                () = tokio::time::sleep(CHECKS_EVERY * if self.agents.is_empty() { 8 } else { 1 }) => None,
            };
            if !door.is_there() {
                return;
            }
            self.send_pause();
            let Some(event) = event else { continue };
            match event {
                Event::BrowserGone => return,
                Event::Extension(Ok(message)) => self.on_extension(message),
                Event::Extension(Err(problem)) => self.report(problem),
                Event::Agent(id, message) => self.on_agent(id, message),
                Event::AgentGone(id) => self.dismiss(id, ErrorCode::Cancelled),
            }
        }
    }

    fn on_extension(&mut self, message: FromExtension) {
        match message {
            FromExtension::Hello(_) => self.report("the extension said hello twice".to_owned()),
            FromExtension::Reply { agent, id, origin, result } => {
                let Some(Agent { name: Some(name), replies, calls }) = self.agents.get_mut(&agent) else { return };
                let (Some(label), name, replies) = (calls.remove(&id), name.clone(), replies.clone()) else { return };
                self.log(name, label, origin, result.as_ref().err().map(|error| error.code));
                let _ = replies.send(ToAgent::Reply { id, result });
            }
            FromExtension::EditGrants(edit) => match grants_file::edit(&self.home, |grants| grants.apply(edit)) {
                Ok(_) => self.send_grants(),
                Err(error) => self.report(format!("The grant was not saved: {error:#}")),
            },
            FromExtension::Stray(url) => self.hand_back(&url),
            FromExtension::Pause(paused) => match pause::set(&self.home, paused) {
                Ok(()) => self.is_paused = paused,
                Err(error) => self.report(format!("The switch holds for this browser only: {error:#}")),
            },
            FromExtension::Ask(id, Question::File(url)) => {
                let is_allowed = Brief::read(self.private_folder.as_deref()).files.admit_url(&url);
                self.tell(ToExtension::Verdict(id, Verdict::File(is_allowed)))
            }
            FromExtension::Ask(id, Question::Pdf(base64)) => {
                let extension = self.extension.clone();
                tokio::spawn(async move {
                    extension.send(ToExtension::Verdict(id, Verdict::Pdf(pdf::text_of(base64).await))).is_ok()
                });
            }
        }
    }

    /// Another copy of the app starts on the operator's own profile, or passes the URL to the one that has it.
    fn hand_back(&self, url: &str) {
        let program = Brief::read(self.private_folder.as_deref()).program;
        if let Some(bundle) =
            program.ancestors().find(|folder| folder.extension().is_some_and(|ending| ending == "app"))
        {
            let mut open = tokio::process::Command::new("/usr/bin/open");
            open.arg("-na").arg(bundle).arg("--args").args(urls::is_web(url).then_some(url)).env_clear();
            let _ = open.stdin(Stdio::null()).stdout(Stdio::null()).spawn();
        }
    }

    fn on_agent(&mut self, agent: AgentId, message: FromAgent) {
        self.send_grants();
        let Some(own) = self.agents.get_mut(&agent) else { return };
        match message {
            FromAgent::Hello { version, name } => {
                let other = [VERSION, self.extension_version.as_str()].into_iter().find(|other| *other != version);
                let refusal = other.map(|other| ErrorCode::VersionMismatch.because(version_mismatch(&version, other)));
                let _ = own.replies.send(ToAgent::Welcome(refusal.map_or(Ok(self.browser.clone()), Err)));
                if other.is_none() {
                    own.name = Some(name.clone());
                    self.tell(ToExtension::Joined { agent, name });
                }
            }
            _ if own.name.is_none() => {}
            FromAgent::Call { id, label, call } => {
                own.calls.insert(id, label);
                self.tell(ToExtension::Call { agent, id, call });
            }
            FromAgent::Cancel(id) => self.tell(ToExtension::Cancel { agent, id }),
        }
    }

    fn dismiss(&mut self, id: AgentId, outcome: ErrorCode) {
        if let Some(Agent { name: Some(name), calls, .. }) = self.agents.remove(&id) {
            self.tell(ToExtension::Left(id));
            calls.into_values().for_each(|label| self.log(name.clone(), label, None, Some(outcome)));
        }
    }

    /// A log that cannot be written stops no call; the operator is told once.
    fn log(&mut self, agent: String, label: String, origin: Option<String>, failure: Option<ErrorCode>) {
        let outcome = failure.map_or("ok".to_owned(), |code| code.to_string());
        let written = audit::append(&self.home, &audit::Entry::now(agent, self.lane, label, origin, outcome));
        if let (true, Err(error)) = (std::mem::replace(&mut self.log_works, written.is_ok()), written) {
            self.report(format!("The audit log cannot be written: {error:#}"));
        }
    }
}
