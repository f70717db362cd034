//! BrowserGoto: opens a URL or moves through a tab's history, and waits for the page.

use std::cell::Cell;
use std::rc::Rc;

use serde_json::{Value, json};
use tablane_shared::calls::{Answer, Cookie, DEFAULT_MAX_TOKENS, GotoInput, GotoResult, History, Taken};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::probe::HistoryEntries;
use tablane_shared::probe::commands::{CountMutations, GoInHistory, ReadHistory};
use tablane_shared::urls;
use url::Url;

use super::read::{self, landing};
use crate::browser;
use crate::browser::time::{Deadline, now};
use crate::context::call::Call;
use crate::context::{access, agents};
use crate::page::politeness;
use crate::tabs::debugger::Debugger;
use crate::tabs::navigation::{Failure, Phase};
use crate::tabs::probe::{self, Probe};
use crate::tabs::{self, Tab, opening};

/// A history move that has not begun by then has no entry to go to.
const HISTORY_BEGINS_MS: u32 = 1500;
const ERROR_PAGE_COMES_MS: u32 = 1000;
const STUCK_AFTER_MS: u32 = 3000;

pub async fn run(call: &Call, input: GotoInput) -> ToolResult<GotoResult> {
    let has_replaced = Cell::new(false);
    match Box::pin(go(call, &input, &has_replaced)).await {
        // Firefox ends the process of a stuck page a moment after its tab, and with it any page of that site.
        Err(ToolError { code: ErrorCode::StaleDocument | ErrorCode::BrowserError, .. })
            if has_replaced.get() && browser::is_firefox() =>
        {
            Box::pin(go(call, &input, &has_replaced)).await
        }
        outcome => outcome,
    }
}

async fn go(call: &Call, input: &GotoInput, has_replaced: &Cell<bool>) -> ToolResult<GotoResult> {
    let (began_at, deadline) = (now(), Deadline::after(call.navigation_ms));
    let url = input.url.as_deref().map(urls::openable).transpose()?;
    if let Some(url) = url.as_ref().filter(|url| !urls::is_blank(url.as_str())) {
        access::require(call, url.as_str(), Access::Read).await?;
        call.note_site(url.as_str());
    }
    let _early_script = match &url {
        Some(url) => probe::prepare_for(url).await,
        None => None,
    };
    let tab = match (input.tab_id, &url) {
        (Some(id), Some(_)) => {
            let tab = tabs::find(id).await?;
            has_replaced.set(is_own_and_stuck(call, &tab).await);
            if has_replaced.get() { opening::replace_stuck(call, &tab).await? } else { tab }
        }
        (Some(id), None) => tabs::find(id).await?,
        (None, Some(url)) => open(call, url, input).await?,
        (None, None) => return Err(ErrorCode::InvalidArguments.because("history needs a tabId.")),
    };
    let _turn = tab.take_turn(deadline).await?;
    let _answering = tab.answer_dialogs_with(input.on_dialog.map(Answer::from));
    let mut moved = true;
    if input.tab_id.is_some() {
        agents::require_free(tab.id, &call.agent)?;
        // Firefox commits the page for a failure after it has told of it, and that would pass for this move's arrival.
        if browser::is_firefox() {
            tab.wait(Deadline::after(ERROR_PAGE_COMES_MS), |state| !state.navigation.awaits_error_page).await?;
        }
        let was_used = tab.state().debugger.was_used();
        let _holds_beforeunload = if was_used { Debugger::attach(&tab).await } else { None };
        match (&url, input.history) {
            (Some(url), _) => {
                agents::require_opener(tab.id, &call.agent, "navigate by URL in")?;
                politeness::require_nothing_to_lose(&tab).await?;
                load(call, &tab, url).await?;
            }
            (None, history) => moved = travel(call, &tab, history.unwrap_or(History::Reload)).await?,
        }
        agents::note_action(tab.id, &call.agent);
    }
    if moved && let Err(error) = arrive(call, &tab, url.as_ref(), deadline).await {
        return Err(explain(landing::with_download(error, &tab, began_at).await, &tab, input));
    }
    url.iter().for_each(|url| tab.keep_notices_of(url.as_str()));
    let taken = url.as_ref().map(|url| Taken::Goto(urls::shown(url.as_str()))).or(input.history.map(Taken::History));
    taken.into_iter().for_each(|step| tab.note_taken(&call.agent, step, None));
    let landed = landing::land(call, &tab, url.as_ref().map(Url::as_str), &input.after, None, deadline).await?;
    let top = landed.top;
    let dialog = tab.update(|state| state.dialogs.take_news());
    Ok(GotoResult {
        page: landed.page,
        status: top.status().filter(|_| !landed.withheld),
        redirected_from: top.redirected_from.filter(|_| moved).map(|url| access::tellable(&url)),
        moved,
        loading: (landed.loading && landed.read.is_none()).then_some(true),
        withheld: landed.withheld.then_some(true),
        dialog,
        read: landed.read,
    })
}

async fn is_own_and_stuck(call: &Call, tab: &Tab) -> bool {
    let probe = tab.state().top.as_ref().and_then(|top| tab.state().probes.get(&top.key).cloned());
    let Some(probe) = probe.filter(|_| agents::opener_of(tab.id).as_ref() == Some(&call.agent)) else { return false };
    let answer = probe.call_by(Deadline::after(STUCK_AFTER_MS), CountMutations {}).await;
    answer.is_err_and(|error| error.code == ErrorCode::Timeout)
}

async fn open(call: &Call, url: &Url, input: &GotoInput) -> ToolResult<Rc<Tab>> {
    // In Chromium the host has sent an isolated tab's call to a context of its own.
    let container = match input.isolated && browser::is_firefox() {
        true => Some(opening::new_container().await?),
        false => None,
    };
    for cookie in &input.cookies {
        set_cookie(cookie, url, container.as_deref()).await?;
    }
    call.sending();
    let tab = opening::open(call, url.as_str(), container).await;
    call.sent(tab.is_ok());
    tab
}

async fn set_cookie(cookie: &Cookie, page: &Url, container: Option<&str>) -> ToolResult<()> {
    let secure = cookie.secure.unwrap_or(page.scheme() == "https");
    let for_domain =
        |domain: &String| format!("{}://{}/", if secure { "https" } else { "http" }, domain.trim_start_matches('.'));
    let same_site = cookie.same_site.as_ref().map(|rule| rule.to_lowercase().replace("none", "no_restriction"));
    let details = json!({
        "url": cookie.url.clone().or(cookie.domain.as_ref().map(for_domain)).unwrap_or(page.to_string()),
        "name": cookie.name,
        "value": cookie.value,
        // Without its leading dot a domain means that host alone.
        "domain": cookie.domain.as_ref().filter(|domain| domain.starts_with('.')),
        "path": cookie.path.as_deref().unwrap_or("/"),
        "secure": secure,
        "httpOnly": cookie.http_only,
        "sameSite": same_site,
        "expirationDate": cookie.expires.filter(|seconds| *seconds > 0.0),
        "storeId": container,
    });
    let set: Option<Value> = browser::call("cookies.set", json!([details])).await.unwrap_or_default();
    set.map(drop).ok_or_else(|| {
        ErrorCode::InvalidArguments
            .because(format!("The browser refused the cookie {:?}. Check its fields.", cookie.name))
    })
}

fn begin(call: &Call, tab: &Tab, url: &str) {
    tab.note_use();
    tab.update(|state| {
        state.navigation.ask(state.top.as_ref().map(|top| top.key.clone()), url);
        (state.expected_until, state.is_agents_doing) = (Some(Deadline::after(call.navigation_ms)), true);
    });
    call.sending();
}

async fn load(call: &Call, tab: &Tab, url: &Url) -> ToolResult<()> {
    tab.unless_blocked(async { Ok(()) }).await?;
    begin(call, tab, url.as_str());
    let started = browser::run("tabs.update", json!([tab.id, { "url": url.as_str() }])).await;
    call.sent(started.is_ok());
    // Firefox reports nothing for a move to the fragment that the page is at.
    if url.fragment().is_some()
        && tab.state().top.as_ref().is_some_and(|top| top.url == url.as_str() && !top.is_error_page)
    {
        tab.update(|state| state.navigation.phase = Phase::Arrived);
    }
    started.inspect_err(|_| tab.update(|state| state.navigation.call_off())).map_err(Into::into)
}

/// False if there is no entry to go to.
async fn travel(call: &Call, tab: &Tab, history: History) -> ToolResult<bool> {
    // An agent may back out of a site that its own tab was redirected to.
    let top = match agents::is_operators(tab.id) {
        true => Some(tab.granted_top(call, Access::Read).await?),
        false => tab.top().await,
    };
    let mut probe = None;
    if let Some(top) = top.filter(|top| !top.is_error_page && access::permits_site(&top.url, Access::Read)) {
        probe = Probe::of(tab, &top.key, Deadline::after(probe::ANSWER_MS)).await.ok();
    }
    politeness::require_nothing_to_lose(tab).await?;
    let (by, method) = match history {
        History::Back => (-1, "tabs.goBack"),
        History::Forward => (1, "tabs.goForward"),
        History::Reload => (0, "tabs.reload"),
    };
    // Chromium's own back button skips entries that no person made; the page's `history` does not.
    let probe = probe.filter(|_| by != 0);
    if let Some(probe) = &probe {
        let HistoryEntries { length, same_origin, index } = probe.call(ReadHistory {}).await?;
        if length == 1 || index.is_some_and(|index| same_origin == length && !(0..length).contains(&(index + by))) {
            return Ok(false);
        }
    }
    begin(call, tab, "");
    let accepted = match probe {
        Some(probe) => {
            probe.send(GoInHistory { by });
            true
        }
        None => browser::run(method, json!([tab.id])).await.is_ok(),
    };
    let begins = Deadline::after(if by == 0 { call.navigation_ms } else { HISTORY_BEGINS_MS });
    let began = accepted && tab.wait(begins, |state| state.navigation.phase != Phase::Asked).await?;
    call.sent(began);
    if !began {
        tab.update(|state| state.navigation.call_off());
    }
    Ok(began)
}

async fn arrive(call: &Call, tab: &Tab, url: Option<&Url>, deadline: Deadline) -> ToolResult<()> {
    let mut second_try =
        url.and_then(urls::on_loopback_address).filter(|url| access::permits_site(url.as_str(), Access::Read));
    loop {
        if !tab.wait(deadline, |state| !state.navigation.is_pending()).await? {
            return Err(ErrorCode::Timeout.because(format!(
                "No page came within {} ms (BROWSER_TIMEOUT). It is still loading; read the tab later.",
                call.navigation_ms
            )));
        }
        let Phase::Failed(failure) = tab.state().navigation.phase.clone() else { return Ok(()) };
        match second_try.take().filter(|_| Failure::is_unresolved_host(&failure)) {
            Some(url) => load(call, tab, &url).await?,
            None => return Err(failure.into()),
        }
    }
}

/// Completes a failed navigation's error, and closes a new tab that never got a page.
fn explain(mut error: ToolError, tab: &Tab, input: &GotoInput) -> ToolError {
    if error.code != ErrorCode::NavigationFailed {
        error.retry = Some(read::retry(tab, input.after.spec(None).unwrap_or_default()));
    } else if input.tab_id.is_none() {
        browser::send("tabs.remove", json!([tab.id]));
    } else if let Some(dialog) = tab.update(|state| state.dialogs.take_news()) {
        error.page = Some(dialog.line(DEFAULT_MAX_TOKENS).into());
    }
    error
}
