//! The operator's browsers: every bridge that listens in the runtime folder, whenever it started.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use futures::future::join_all;
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::ids::ClientId;
use tablane_shared::text::markers::escape_line;

use super::link::Link;
use super::name::Name;
use crate::install;
use crate::system::home::{self, Home};
use crate::system::locks::Locked;
use crate::system::socket;

pub struct Live {
    home: Home,
    agent: Name,
    links: Mutex<BTreeMap<PathBuf, Arc<Link>>>,
}

/// The browsers that answered, and why others did not.
#[derive(Default)]
pub struct Connected {
    pub links: Vec<Arc<Link>>,
    pub problems: Vec<ToolError>,
}

impl Live {
    pub fn new(home: Home, agent: Name) -> Self {
        Self { home, agent, links: Mutex::default() }
    }

    pub async fn connected(&self) -> Connected {
        let folder = self.home.sockets();
        if let (true, Err(error)) = (folder.exists(), home::require_own(&folder)) {
            return Connected {
                links: Vec::new(),
                problems: vec![ErrorCode::NoBrowser.because(format!("{error:#}."))],
            };
        }
        self.links.locked().retain(|_, link| link.is_open());
        let new: Vec<PathBuf> =
            socket::all_in(&folder).into_iter().filter(|path| !self.links.locked().contains_key(path)).collect();
        let outcomes = join_all(new.iter().map(|path| Link::connect(path, self.agent.get()))).await;
        let (mut links, mut problems) = (self.links.locked(), Vec::new());
        for (path, outcome) in new.into_iter().zip(outcomes) {
            match outcome {
                Ok(Some(link)) => drop(links.entry(path).or_insert(link)),
                Ok(None) => {}
                Err(problem) => problems.push(problem),
            }
        }
        Connected { links: links.values().cloned().collect(), problems }
    }

    /// The browser with that id, or the only one.
    pub async fn pick(&self, client_id: Option<ClientId>) -> ToolResult<Arc<Link>> {
        let is_named = |link: &&Arc<Link>| Some(link.browser.client.client_id) == client_id && link.is_open();
        if let Some(link) = self.links.locked().values().find(is_named) {
            return Ok(link.clone());
        }
        let Connected { links, problems } = self.connected().await;
        let listed = || {
            let line = |link: &Arc<Link>| {
                format!("{} clientId={}", escape_line(&link.browser.client.browser), link.browser.client.client_id)
            };
            links.iter().map(line).collect::<Vec<_>>().join("; ")
        };
        match (links.as_slice(), client_id) {
            ([], _) => Err(self.why_none(problems)),
            (_, Some(_)) => links.iter().find(is_named).cloned().ok_or_else(|| {
                ErrorCode::NoBrowser.because(format!(
                    "No browser has that clientId now; each connection gets a new one. Call BrowserTabs. Connected: {}",
                    listed()
                ))
            }),
            ([only], None) => Ok(only.clone()),
            (_, None) => Err(ErrorCode::AmbiguousClient
                .because(format!("Several browsers are connected. Give the clientId of one: {}", listed()))),
        }
    }

    pub fn why_none(&self, problems: Vec<ToolError>) -> ToolError {
        problems.into_iter().next().unwrap_or_else(|| {
            let cause =
                install::checks::first_fault(&self.home).unwrap_or_else(|| install::checks::NOT_RUNNING.to_owned());
            ErrorCode::NoBrowser.because(format!("No live browser is connected. Tell the operator: {cause}"))
        })
    }
}
