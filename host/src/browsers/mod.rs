//! Sends each call to the browser that it is meant for, and never to another.

pub mod automation;
mod link;
pub mod live;
pub mod name;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use futures::future::join_all;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::time::Duration;
use tablane_shared::calls::{
    GotoInput, GotoResult, InteractResult, MapResult, PageInfo, Plan, Plea, ReadInput, ReadResult, ReadSpec, Route,
    TabsResult, Taken, Until,
};
use tablane_shared::emulation::Emulation;
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::ids::{DocumentId, Lane, TabId};
use tablane_shared::pagemap::MapOptions;
use tablane_shared::probe::Measures;
use tablane_shared::urls;
use tablane_shared::wire::{Request, Terms};
use tokio_util::sync::CancellationToken;

use self::automation::Automation;
use self::link::Link;
use self::live::Live;
use crate::system::locks::Locked;

/// One agent's browsers, as one of its calls uses them.
#[derive(Clone)]
pub struct Browsers {
    live: Option<Arc<Live>>,
    automation: Option<Arc<Automation>>,
    pub terms: Terms,
    pub stop: CancellationToken,
    /// The most that the client takes in one reply.
    pub most_tokens: Option<usize>,
    known: Arc<Known>,
}

/// What an agent knows, from call to call.
#[derive(Default)]
pub struct Known {
    shown: Mutex<Shown>,
    /// The live tabs that it has been told of, which automation ids keep clear of.
    live_tabs: Mutex<HashSet<TabId>>,
}

/// What the agent was last shown.
#[derive(Default)]
struct Shown {
    tab: Option<(Route, TabId)>,
    documents: HashMap<TabId, DocumentId>,
    /// The read that goes on with the last one that was cut.
    rests: HashMap<TabId, ReadSpec>,
}

/// A result whose tab ids can be rewritten.
pub trait NamesTabs: DeserializeOwned {
    fn tab_ids(&mut self) -> Vec<&mut TabId>;

    fn read(&self) -> Option<&ReadResult> {
        None
    }
}

impl NamesTabs for PageInfo {
    fn tab_ids(&mut self) -> Vec<&mut TabId> {
        vec![&mut self.tab_id]
    }
}

impl NamesTabs for MapResult {
    fn tab_ids(&mut self) -> Vec<&mut TabId> {
        self.page.tab_ids()
    }
}

impl NamesTabs for TabsResult {
    fn tab_ids(&mut self) -> Vec<&mut TabId> {
        self.tabs.iter_mut().map(|tab| &mut tab.tab_id).collect()
    }
}

impl NamesTabs for Vec<Taken> {
    fn tab_ids(&mut self) -> Vec<&mut TabId> {
        Vec::new()
    }
}

impl NamesTabs for Option<PageInfo> {
    fn tab_ids(&mut self) -> Vec<&mut TabId> {
        self.iter_mut().flat_map(PageInfo::tab_ids).collect()
    }
}

impl NamesTabs for Option<Measures> {
    fn tab_ids(&mut self) -> Vec<&mut TabId> {
        Vec::new()
    }
}

impl NamesTabs for ReadResult {
    fn read(&self) -> Option<&ReadResult> {
        Some(self)
    }
    fn tab_ids(&mut self) -> Vec<&mut TabId> {
        self.page.tab_ids()
    }
}

impl NamesTabs for GotoResult {
    fn read(&self) -> Option<&ReadResult> {
        self.read.as_ref()
    }
    fn tab_ids(&mut self) -> Vec<&mut TabId> {
        self.read.iter_mut().flat_map(ReadResult::tab_ids).chain([&mut self.page.tab_id]).collect()
    }
}

impl NamesTabs for InteractResult {
    fn read(&self) -> Option<&ReadResult> {
        self.read.as_ref()
    }
    fn tab_ids(&mut self) -> Vec<&mut TabId> {
        let new_tab = self.receipt.new_tab.iter_mut().map(|tab| &mut tab.tab_id);
        self.read.iter_mut().flat_map(ReadResult::tab_ids).chain([&mut self.page.tab_id]).chain(new_tab).collect()
    }
}

impl Browsers {
    pub fn new(live: Option<Live>, automation: Option<Arc<Automation>>, known: Arc<Known>, terms: Terms) -> Self {
        Self { live: live.map(Arc::new), automation, terms, stop: Default::default(), most_tokens: None, known }
    }

    /// Whether the automation browser runs, and shows anything.
    pub async fn has_automation_page(&self) -> bool {
        let links = self.automation.iter().flat_map(|automation| automation.links());
        let listings = links.map(async |link| link.call::<TabsResult>(Request::Tabs, self.terms, &self.stop).await);
        let shows =
            |listing: TabsResult| listing.withheld > 0 || listing.tabs.iter().any(|tab| !urls::is_blank(&tab.url));
        join_all(listings).await.into_iter().any(|listing| listing.is_ok_and(shows))
    }

    /// Never returns.
    pub async fn end_automation_when_idle(&self, idle: Duration) {
        loop {
            let unused_for = self.automation.as_ref().map_or(Duration::ZERO, |automation| automation.unused_for());
            tokio::time::sleep(idle.checked_sub(unused_for).unwrap_or(idle)).await;
            let is_idle = || self.automation.as_ref().is_some_and(|automation| automation.unused_for() >= idle);
            if is_idle() && !self.has_automation_page().await && is_idle() {
                self.end_automation().await;
            }
        }
    }

    pub async fn end_automation(&self) {
        futures::future::OptionFuture::from(self.automation.as_ref().map(|automation| automation.end())).await;
    }

    pub async fn emulate(&self, route: Route, tab: TabId, settings: Emulation) -> ToolResult<Option<Measures>> {
        self.on_tab(route, tab, Request::Emulate(tab, settings)).await
    }

    pub async fn ask(
        &self,
        route: Route,
        tab: Option<TabId>,
        plea: Plea,
        within_ms: u32,
    ) -> ToolResult<Option<PageInfo>> {
        let Some(tab) = tab.filter(|_| plea.until != Until::Granted) else {
            let link = self.live()?.pick(route.client_id).await?;
            return self.send(Lane::Live, &link, Request::Ask { tab: None, plea, within_ms }).await;
        };
        let is_unseen = |automation: &Arc<Automation>| {
            !automation.settings.launch.headed && automation.has_given_out(tab) && route.lane != Some(Lane::Live)
        };
        if self.automation.as_ref().is_some_and(is_unseen) {
            return Err(ErrorCode::Unsupported.because(
                "Nobody sees the automation browser. Use lane live, or have the operator run `tablane login URL --profile NAME`.",
            ));
        }
        self.on_tab(route, tab, Request::Ask { tab: Some(tab), plea, within_ms }).await
    }

    pub fn note_last_tab(&self, tab: Option<(Route, TabId)>) {
        self.known.shown.locked().tab = tab;
    }

    pub fn last_tab(&self) -> Option<(Route, TabId)> {
        self.known.shown.locked().tab
    }

    pub fn last_document(&self, tab: TabId) -> Option<DocumentId> {
        self.known.shown.locked().documents.get(&tab).cloned()
    }

    pub fn rest_of_last_read(&self, tab: TabId) -> Option<ReadSpec> {
        self.known.shown.locked().rests.get(&tab).cloned()
    }

    fn live(&self) -> ToolResult<&Live> {
        self.live.as_deref().ok_or_else(|| lane_is_off(Lane::Live, Lane::Automation))
    }

    fn automation(&self) -> ToolResult<&Automation> {
        self.automation.as_deref().ok_or_else(|| lane_is_off(Lane::Automation, Lane::Live))
    }

    /// The lane for calls that name none.
    pub fn default_lane(&self) -> Lane {
        if self.automation.is_some() { Lane::Automation } else { Lane::Live }
    }

    pub async fn tabs(&self, route: Route) -> ToolResult<TabsResult> {
        let (lane, mut listing) = (named_lane(route)?, TabsResult::default());
        let mut links: Vec<(Lane, Arc<Link>)> = Vec::new();
        let mut problems = Vec::new();
        if route.client_id.is_some() {
            links.push((Lane::Live, self.live()?.pick(route.client_id).await?));
        } else if lane == Some(Lane::Live) || (lane.is_none() && self.live.is_some()) {
            let connected = self.live()?.connected().await;
            match (connected.links.is_empty(), lane) {
                (true, Some(_)) => return Err(self.live()?.why_none(connected.problems)),
                (true, None) => problems.push(self.live()?.why_none(connected.problems)),
                (false, _) => problems = connected.problems,
            }
            links.extend(connected.links.into_iter().map(|link| (Lane::Live, link)));
        }
        if lane == Some(Lane::Automation) {
            self.automation()?.main_link().await?;
        }
        if let Some(automation) = self.automation.as_ref().filter(|_| lane != Some(Lane::Live)) {
            links.extend(automation.links().into_iter().map(|link| (Lane::Automation, link)));
        }
        let listings =
            join_all(links.iter().map(|(lane, link)| self.send::<TabsResult>(*lane, link, Request::Tabs))).await;
        for ((lane, link), part) in links.iter().zip(listings) {
            listing.clients.extend((*lane == Lane::Live).then(|| link.browser.client.clone()));
            match part {
                Ok(part) => (listing.withheld, ()) = (listing.withheld + part.withheld, listing.tabs.extend(part.tabs)),
                Err(error) if links.len() == 1 => return Err(error),
                Err(error) => problems.push(error),
            }
        }
        listing.problems =
            Some(problems.into_iter().map(|problem| problem.message).collect::<Vec<_>>()).filter(|all| !all.is_empty());
        Ok(listing)
    }

    pub async fn goto(&self, input: GotoInput) -> ToolResult<GotoResult> {
        self.route_goto(input)
            .await
            .inspect(|landed| self.note_last_tab(Some((landed.page.route(), landed.page.tab_id))))
    }

    async fn route_goto(&self, input: GotoInput) -> ToolResult<GotoResult> {
        let (lane, route) = (named_lane(input.route)?.unwrap_or(self.default_lane()), input.route);
        if let Some(tab) = input.tab_id {
            return self.on_tab(route, tab, Request::Goto(input)).await;
        }
        match lane {
            Lane::Live if input.isolated => {
                Err(ErrorCode::InvalidArguments.because("isolated tabs exist on the automation lane only."))
            }
            Lane::Live => self.send(lane, &self.live()?.pick(route.client_id).await?, Request::Goto(input)).await,
            Lane::Automation if input.isolated => {
                let link = self.automation()?.isolated_link().await?;
                let opened = self.send(lane, &link, Request::Goto(input)).await;
                if opened.as_ref().is_err_and(|error| error.retry.is_none()) {
                    self.automation()?.end_isolation(&link).await;
                }
                opened
            }
            Lane::Automation => self.send(lane, &self.automation()?.main_link().await?, Request::Goto(input)).await,
        }
    }

    pub async fn page(&self, route: Route, tab: TabId) -> ToolResult<PageInfo> {
        self.on_tab(route, tab, Request::Page(tab)).await
    }

    pub async fn map(&self, route: Route, tab: TabId, options: MapOptions) -> ToolResult<MapResult> {
        self.on_tab(route, tab, Request::Map(tab, options)).await
    }

    pub async fn read(&self, input: ReadInput) -> ToolResult<ReadResult> {
        self.on_tab(input.route, input.tab_id, Request::Read(input)).await
    }

    pub async fn taken(&self, route: Route, tab: TabId) -> ToolResult<Vec<Taken>> {
        self.on_tab(route, tab, Request::Taken(tab)).await
    }

    pub async fn act(&self, route: Route, plan: Plan) -> ToolResult<InteractResult> {
        let result: InteractResult = self.on_tab(route, plan.tab_id, Request::Act(plan)).await?;
        if result.receipt.closed.is_some() && result.page.lane == Lane::Automation {
            self.automation()?.note_closed(result.page.tab_id).await;
        }
        Ok(result)
    }

    async fn on_tab<T: NamesTabs>(&self, route: Route, tab: TabId, mut request: Request) -> ToolResult<T> {
        let is_automations = self.automation.as_ref().is_some_and(|automation| automation.has_given_out(tab));
        let lane = match named_lane(route)? {
            Some(lane) => lane,
            None if is_automations && self.known.live_tabs.locked().contains(&tab) => {
                return Err(ErrorCode::AmbiguousTab.because("Both lanes have a tab with that id. Give the lane."));
            }
            None if is_automations || self.live.is_none() => Lane::Automation,
            None => Lane::Live,
        };
        let link = if lane == Lane::Automation {
            let (link, own_id) = self.automation()?.tab(tab)?;
            request.tab_id().into_iter().for_each(|id| *id = own_id);
            link
        } else {
            let is_unknown = |error: &ToolError| error.code == ErrorCode::NoBrowser && named_lane(route) == Ok(None);
            let no_such_tab = |error: ToolError| {
                ErrorCode::TabNotFound.because(format!("No automation tab has that id. {}", error.message))
            };
            self.live()?
                .pick(route.client_id)
                .await
                .map_err(|error| if is_unknown(&error) { no_such_tab(error) } else { error })?
        };
        let note_document = |error: &ToolError| {
            self.known.shown.locked().documents.extend(error.document_id.clone().map(|id| (tab, *id)))
        };
        self.send(lane, &link, request).await.inspect_err(note_document)
    }

    async fn send<T: NamesTabs>(&self, lane: Lane, link: &Arc<Link>, mut request: Request) -> ToolResult<T> {
        request.max_tokens().zip(self.most_tokens).into_iter().for_each(|(asked, most)| *asked = most.min(*asked));
        let mut outcome = link.call::<T>(request, self.terms, &self.stop).await;
        let mut live_tabs = self.known.live_tabs.locked();
        let mut publish = |id: TabId| match self.automation.as_ref().filter(|_| lane == Lane::Automation) {
            Some(automation) => automation.public_id(link, id, &live_tabs),
            None => {
                live_tabs.insert(id);
                id
            }
        };
        match &mut outcome {
            Ok(result) => result.tab_ids().into_iter().for_each(|id| *id = publish(*id)),
            Err(ToolError { retry: Some(retry), .. }) => {
                retry.tab = retry.arguments["tabId"].as_i64().map(TabId).map(publish);
                retry.arguments["tabId"] = json!(retry.tab);
                retry.arguments["lane"] = json!(lane);
                if lane == Lane::Live {
                    retry.arguments["clientId"] = json!(link.browser.client.client_id);
                }
            }
            Err(_) => {}
        }
        if let Some(ReadResult { page, mode, content, .. }) = outcome.as_ref().ok().and_then(T::read) {
            let mut shown = self.known.shown.locked();
            shown.tab = Some((page.route(), page.tab_id));
            shown.documents.insert(page.tab_id, page.document_id.clone());
            shown.rests.remove(&page.tab_id);
            let rest = |cursor| (page.tab_id, ReadSpec { mode: *mode, cursor: Some(cursor), ..ReadSpec::default() });
            shown.rests.extend(content.cursor.clone().map(rest));
        }
        outcome
    }
}

fn named_lane(route: Route) -> ToolResult<Option<Lane>> {
    match (route.lane, route.client_id) {
        (Some(Lane::Automation), Some(_)) => Err(ErrorCode::InvalidArguments
            .because("A clientId names a live browser; leave it out on the automation lane.")),
        (_, Some(_)) => Ok(Some(Lane::Live)),
        (lane, None) => Ok(lane),
    }
}

fn lane_is_off(off: Lane, other: Lane) -> ToolError {
    ErrorCode::NoBrowser.because(format!("This server was started without the {off} lane (--lanes). Use lane {other}."))
}
