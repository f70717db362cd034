//! Named tabs, and the state of the active one.

use futures::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tablane_shared::calls::render::{Render, Text};
use tablane_shared::calls::{Cookie, GotoInput, PageInfo, Route};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::ids::Lane;
use tablane_shared::text::markers::escape_line;

use super::{Memory, OPENER, invalid, require_web_url};
use crate::system::locks::Locked;
use crate::tools::{Context, Output};
use crate::toolsets::{Nothing, TabAddress};

const MOST_TABS: usize = 5;
const LONGEST_NAME: usize = 30;
const FIRST_NAME: &str = "default";

impl Context {
    pub(super) fn memory(&self) -> &Memory {
        &self.toolsets().pagemap
    }

    pub(super) fn expire_refs(&self, tab: TabAddress) {
        self.memory().mapped.locked().remove(&tab.id);
    }

    /// The tab that a first map opened has no name until one is needed.
    fn named_tabs(&self) -> Vec<(String, TabAddress)> {
        let mut named = self.memory().named.locked();
        if let Some(current) = self.current_tab().filter(|current| named.iter().all(|(_, tab)| tab.id != current.id)) {
            named.retain(|(name, _)| name != FIRST_NAME);
            named.insert(0, (FIRST_NAME.to_owned(), current));
        }
        named.clone()
    }

    fn tab_named(&self, name: &str) -> ToolResult<TabAddress> {
        let named = self.named_tabs();
        named.iter().find(|(own, _)| own == name).map(|(_, tab)| *tab).ok_or_else(|| {
            let names = crate::tools::arguments::listed(named.iter().map(|(name, _)| name.clone()));
            ErrorCode::TabNotFound.because(format!("No tab has that name. The tabs are: {names}."))
        })
    }

    /// Makes a tab that a page opened the active one, and gives its name. Past the limit it is closed.
    pub(super) async fn adopt(&self, tab: TabAddress) -> Option<String> {
        let _rearranging = self.memory().rearranging.lock().await;
        let named = self.named_tabs();
        if named.len() >= MOST_TABS {
            let _ = self.close(tab).await;
            return None;
        }
        let name =
            (1..).map(|number| format!("popup_{number}")).find(|name| named.iter().all(|(own, _)| own != name))?;
        self.memory().named.locked().push((name.clone(), tab));
        self.set_current_tab(Some(tab));
        Some(name)
    }

    /// Drops a tab that has closed. If it was the active one, the next takes over.
    pub(super) fn forget(&self, tab: TabAddress) {
        self.expire_refs(tab);
        let at = self.named_tabs().iter().position(|(_, own)| own.id == tab.id).unwrap_or_default();
        let mut named = self.memory().named.locked();
        named.retain(|(_, own)| own.id != tab.id);
        if self.current_tab().is_some_and(|current| current.id == tab.id) {
            self.set_current_tab(named.get(at).or(named.last()).map(|(_, next)| *next));
        }
    }
}

/// The active tab. On the live lane, until one is opened, that is the granted tab that the operator has in front.
pub async fn current(context: &Context) -> ToolResult<TabAddress> {
    if context.current_tab().is_none() && context.browsers.default_lane() == Lane::Live {
        let mut tabs = context.browsers.tabs(Route { lane: Some(Lane::Live), client_id: None }).await?.tabs;
        tabs.retain(|tab| tab.active);
        if let [front] = tabs.as_slice() {
            context.set_current_tab(Some(TabAddress {
                route: Route { lane: Some(Lane::Live), client_id: front.client_id },
                id: front.tab_id,
            }));
        }
    }
    context.require_current_tab(OPENER)
}

/// A page, with a sentence of ours about what was done.
#[derive(Serialize, JsonSchema)]
pub struct State {
    pub description: Option<String>,
    #[serde(flatten)]
    pub page: PageInfo,
    pub refs_expired: bool,
}

impl Output for State {}

impl Render for State {
    fn render(&self, _: usize) -> Text {
        let page =
            vec![format!("URL: {}", escape_line(&self.page.url)), format!("Title: {}", escape_line(&self.page.title))];
        let tail = self.refs_expired.then(|| "Call get_page_map for refs.".to_owned());
        Text {
            head: self.description.iter().cloned().collect(),
            page,
            tail: tail.into_iter().collect(),
            ..Text::default()
        }
    }
}

impl State {
    pub fn of(context: &Context, page: PageInfo, description: Option<String>) -> Self {
        let refs_expired = context.memory().mapped.locked().get(&page.tab_id) != Some(&page.document_id);
        Self { description, page, refs_expired }
    }
}

pub async fn get_page_state(context: Context, _: Nothing) -> ToolResult<State> {
    let tab = current(&context).await?;
    Ok(State::of(&context, context.browsers.page(tab.route, tab.id).await?, None))
}

#[derive(Deserialize, JsonSchema)]
pub struct OpenInput {
    /// Up to 30 letters, digits and underscores
    name: String,
    url: String,
    /// {name,value,domain,…} to set before the page loads
    #[serde(default)]
    cookies: Vec<Cookie>,
}

pub async fn open_tab(context: Context, OpenInput { name, url, cookies }: OpenInput) -> ToolResult<State> {
    if !(1..=LONGEST_NAME).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return invalid(format!("A tab's name is 1 to {LONGEST_NAME} letters, digits and underscores."));
    }
    require_web_url(&url)?;
    let isolated = context.browsers.default_lane() == Lane::Automation;
    if !isolated && !cookies.is_empty() {
        return invalid("cookies cannot be set in the operator's browser, where all tabs share their session.");
    }
    let _rearranging = context.memory().rearranging.lock().await;
    let named = context.named_tabs();
    if named.iter().any(|(own, _)| *own == name) {
        return invalid(format!("A tab named {name} is open already."));
    } else if named.len() >= MOST_TABS {
        return Err(ErrorCode::TooLarge.because(format!("At most {MOST_TABS} tabs can be open. Close one first.")));
    }
    let opened =
        context.open_or_leave_nothing(GotoInput { url: Some(url), isolated, cookies, ..GotoInput::default() }).await?;
    let tab = TabAddress::of(&opened.page);
    context.memory().named.locked().push((name.clone(), tab));
    context.set_current_tab(Some(tab));
    Ok(State::of(&context, opened.page, Some(format!("Opened {name}, which is now the active tab."))))
}

#[derive(Deserialize, JsonSchema)]
pub struct Name {
    name: String,
}

pub async fn switch_tab(context: Context, Name { name }: Name) -> ToolResult<State> {
    let tab = context.tab_named(&name)?;
    let page = context.browsers.page(tab.route, tab.id).await?;
    context.set_current_tab(Some(tab));
    Ok(State::of(&context, page, Some(format!("{name} is now the active tab."))))
}

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    tabs: Vec<NamedTab>,
}

#[derive(Serialize, JsonSchema)]
struct NamedTab {
    name: String,
    active: bool,
    url: Option<String>,
    title: Option<String>,
    /// Why the tab cannot be read.
    error: Option<String>,
}

impl Output for Listing {}

impl Render for Listing {
    fn render(&self, _: usize) -> Text {
        let line = |tab: &NamedTab| {
            let shown = [&tab.url, &tab.title, &tab.error]
                .into_iter()
                .flatten()
                .map(|text| escape_line(text))
                .collect::<Vec<_>>();
            format!("{}{}: {}", tab.name, if tab.active { " (active)" } else { "" }, shown.join(" | "))
        };
        Text {
            page: self.tabs.iter().map(line).collect(),
            ..Text::plain(format!("{} of {MOST_TABS} tabs are open.", self.tabs.len()))
        }
    }
}

pub async fn list_tabs(context: Context, _: Nothing) -> ToolResult<Listing> {
    let named = context.named_tabs();
    let pages = join_all(named.iter().map(|(_, tab)| context.browsers.page(tab.route, tab.id))).await;
    let mut tabs = Vec::new();
    for ((name, tab), page) in named.into_iter().zip(pages) {
        let error = page.as_ref().err().map(|error| error.code);
        if error == Some(ErrorCode::TabNotFound) {
            context.forget(tab);
        } else {
            let (url, title) = page.ok().map(|page| (page.url, page.title)).unzip();
            tabs.push((tab, NamedTab { name, active: false, url, title, error: error.map(|code| code.to_string()) }));
        }
    }
    let is_active = |tab: TabAddress| context.current_tab().is_some_and(|current| current.id == tab.id);
    Ok(Listing { tabs: tabs.into_iter().map(|(tab, listed)| NamedTab { active: is_active(tab), ..listed }).collect() })
}

pub async fn close_tab(context: Context, Name { name }: Name) -> ToolResult<Listing> {
    let rearranging = context.memory().rearranging.lock().await;
    let tab = context.tab_named(&name)?;
    match context.close(tab).await {
        Err(error) if error.code != ErrorCode::TabNotFound => return Err(error),
        _ => context.forget(tab),
    }
    drop(rearranging);
    list_tabs(context, Nothing {}).await
}
