//! Browsers that tests take turns with, because starting one costs more than most tests do.

use std::ops::Deref;
use std::sync::Mutex;
use std::thread;

use serde_json::{Value, json};

use crate::wait::lock;
use crate::{Agent, Browser, Home, Lane, LiveBrowser, OperatorTab, Site, Tab};

static IDLE: Mutex<Vec<Rig>> = Mutex::new(Vec::new());

/// A browser on one lane, and a `--json` agent for it.
pub struct Rig {
    pub agent: Agent,
    pub home: Home,
    browser: Browser,
    lane: Lane,
    live: Option<LiveBrowser>,
    /// The tabs that keep the browser open.
    first_tabs: Vec<Value>,
}

impl Rig {
    fn start(browser: Browser, lane: Lane) -> Self {
        let home = Home::new();
        let live = (lane == Lane::Live).then(|| {
            for site in ["127.0.0.1", "localhost", "*.granted.test"] {
                home.allow(site, true);
            }
            LiveBrowser::start(&home, browser, &[])
        });
        let agent = home.agent().browser(browser).args(&["--files", home.work_dir().to_str().unwrap()]).start();
        agent.ok("BrowserTabs", json!({"lane": lane.name()}));
        let first_tabs = agent.tabs().iter().map(|tab| tab["tabId"].clone()).collect();
        Self { agent, home, browser, lane, live, first_tabs }
    }

    /// Opens a tab as the agent.
    #[track_caller]
    pub fn open(&self, url: &str) -> Tab {
        self.agent.open(self.lane, url)
    }

    /// The operator's browser, on the live lane.
    #[track_caller]
    pub fn live(&self) -> &LiveBrowser {
        self.live.as_ref().expect("the automation lane has no operator")
    }

    /// Closes the tabs that a test left, and tells whether that worked.
    fn tidy(&self) -> bool {
        let listing = self.agent.call("BrowserTabs", json!({})).json();
        let Some(tabs) = listing["tabs"].as_array() else { return false };
        let mut left = tabs.iter().filter(|tab| !self.first_tabs.contains(&tab["tabId"]));
        left.all(|tab| !Tab::new(&self.agent, tab).call("BrowserInteract", json!({"action": "close_tab"})).is_error)
    }
}

/// One test's turn with a pooled browser and agent.
///
/// On the live lane `127.0.0.1`, `localhost` and `*.granted.test` may be acted on, and no other site is granted.
/// Uploads may come from [`Home::write`]. Cookies and the audit log carry over between turns. A test that changes
/// grants or settings, or kills something, starts a [`LiveBrowser`] or an [`Agent`] of its own.
pub struct Lease(Option<Rig>);

impl Lease {
    pub fn new(browser: Browser, lane: Lane) -> Self {
        let idle = lock(&IDLE).extract_if(.., |rig| rig.browser == browser && rig.lane == lane).next();
        Self(Some(idle.unwrap_or_else(|| Rig::start(browser, lane))))
    }
}

impl Deref for Lease {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        self.0.as_ref().unwrap()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(rig) = self.0.take().filter(|rig| !thread::panicking() && rig.tidy()) {
            lock(&IDLE).push(rig);
        }
    }
}

/// A tab of a pooled browser on a site of the test's own. It has all the methods of [`Tab`].
pub struct Fixture {
    pub tab: Tab,
    pub lease: Lease,
    pub site: Site,
}

impl Fixture {
    /// A live tab that shows this HTML at `/`.
    #[track_caller]
    pub fn live(browser: Browser, html: &str) -> Self {
        Self::new(browser, Lane::Live, html)
    }

    /// An automation tab that shows this HTML at `/`.
    #[track_caller]
    pub fn automation(browser: Browser, html: &str) -> Self {
        Self::new(browser, Lane::Automation, html)
    }

    #[track_caller]
    pub fn new(browser: Browser, lane: Lane, html: &str) -> Self {
        let site = Site::start();
        site.page("/", html);
        Self::on(browser, lane, site, "/")
    }

    /// A tab on a path of a site that the test has prepared.
    #[track_caller]
    pub fn on(browser: Browser, lane: Lane, site: Site, path: &str) -> Self {
        let lease = Lease::new(browser, lane);
        Self { tab: lease.open(&site.url(path)), lease, site }
    }
}

impl Fixture {
    /// A call on a live tab, and its reply as a model gets it.
    #[track_caller]
    pub fn reply_to(&self, tool: &str, arguments: Value) -> String {
        self.lease.home.agent().text().start().call(tool, self.args(arguments)).text
    }

    /// The live tab in the operator's hands.
    pub fn operator(&self) -> OperatorTab<'_> {
        self.lease.live().tab_at(&self.site.url("/"))
    }

    /// Serves other HTML, and goes there.
    #[track_caller]
    pub fn show(&self, html: &str) {
        self.goto(&self.site.page("/", html));
    }
}

impl Deref for Fixture {
    type Target = Tab;

    fn deref(&self) -> &Tab {
        &self.tab
    }
}
