//! `ask`: hands a tab to the operator and waits, or waits for the answer to a request for a site.

use std::rc::Rc;

use tablane_shared::calls::{PageInfo, Plea, Until};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::{Access, Site};
use tablane_shared::ids::TabId;
use tablane_shared::reader::{Barrier, Readiness, Resolution, readiness};
use tablane_shared::target::Purpose;
use tablane_shared::urls;

use crate::browser::time::{Deadline, now, sleep};
use crate::context::call::Call;
use crate::context::desk::{HandOver, Inbox};
use crate::context::{agents, operator};
use crate::page::look::{self, Depth};
use crate::tabs::{self, Tab};

const LOOKS_EVERY_MS: u32 = 250;
/// A sign-in passes through pages that are gone again in a moment.
const CLEAR_FOR_MS: f64 = 1200.0;
const LOOK_MS: u32 = 2000;
const DECLINED_LATELY_MS: f64 = 60_000.0;

#[derive(PartialEq)]
enum Showing {
    Target,
    /// Or a site without a grant.
    Barrier,
    Content,
    Unknown,
}

fn declined() -> ToolError {
    ErrorCode::Cancelled.because("The operator said \"Not now\". Do not ask again unless they bring it up.")
}

fn still_waiting() -> ToolError {
    ErrorCode::Timeout
        .because("The operator has not finished. The request stays with them: repeat this step to wait on.")
}

/// Gives the page where the operator has left the tab.
pub async fn run(
    call: &Call,
    tab: Option<TabId>,
    Plea { message, until }: Plea,
    within_ms: u32,
) -> ToolResult<Option<PageInfo>> {
    let deadline = Deadline::after(within_ms);
    let Some(tab) = tab.filter(|_| until != Until::Granted) else {
        return await_grants(call, message, deadline).await.map(|()| None);
    };
    let tab = &tabs::find(tab).await?;
    agents::require_free(tab.id, &call.agent)?;
    // An agent's own tab may have been sent on to a sign-in provider.
    if agents::opener_of(tab.id).as_ref() != Some(&call.agent) {
        tab.granted_top(call, Access::Read).await?;
    }
    call.is_watching.set(true);
    tab.update(|state| state.expected_until = None);
    let outcome = hand_over(call, tab, message, &until, deadline).await;
    if !outcome.as_ref().is_err_and(|error| error.code == ErrorCode::Timeout) {
        operator::with_inbox(|inbox| inbox.hand_overs.retain(|own| own.tab != tab.id));
    }
    outcome?;
    tab.update(|state| state.person = Default::default());
    Ok(match look::at(call, tab, Depth::Surface, Deadline::after(LOOK_MS)).await {
        Ok(look) => Some(look.page),
        Err(_) => tab.top().await.map(|top| tab.withheld_page(&top)),
    })
}

async fn hand_over(call: &Call, tab: &Rc<Tab>, message: String, until: &Until, deadline: Deadline) -> ToolResult<()> {
    let own = |inbox: &mut Inbox| {
        inbox.hand_overs.iter_mut().find(|own| own.tab == tab.id).map(|own| {
            own.asked_at = now();
            own.clone()
        })
    };
    let mut showing = look_at(call, tab, until).await;
    if showing != Showing::Target && operator::with_inbox(own).is_none_or(|earlier| earlier.message != message) {
        let (agent, origin) = (call.agent.clone(), tab.top().await.map_or_default(|top| urls::origin_only(&top.url)));
        operator::notify(&format!("{agent} asks for a hand on {origin}"));
        operator::with_inbox(|inbox| {
            let provider = origin.parse::<Site>().ok();
            inbox.requests.retain(|request| {
                (&request.agent, request.access, Some(&request.site)) != (&agent, Access::Read, provider.as_ref())
            });
            inbox.hand_overs.retain(|own| own.tab != tab.id);
            let had_barrier = showing == Showing::Barrier;
            inbox.hand_overs.push(HandOver {
                tab: tab.id,
                agent,
                message,
                origin,
                had_barrier,
                answer: None,
                asked_at: now(),
            });
        });
    }
    let mut barred_at = now();
    while showing != Showing::Target {
        let HandOver { answer, had_barrier, .. } = operator::with_inbox(own).ok_or_else(declined)?;
        barred_at = if showing == Showing::Content { barred_at } else { now() };
        match answer {
            Some(false) => return Err(declined()),
            Some(true) => break,
            None if had_barrier && now() - barred_at > CLEAR_FOR_MS => break,
            None if tab.state().closed => {
                return Err(ErrorCode::TabNotFound.because("The operator has closed the tab."));
            }
            None if deadline.passed() => return Err(still_waiting()),
            None => sleep(LOOKS_EVERY_MS).await,
        }
        showing = look_at(call, tab, until).await;
    }
    Ok(())
}

async fn look_at(call: &Call, tab: &Rc<Tab>, until: &Until) -> Showing {
    let look =
        match Deadline::after(2 * LOOK_MS).race(look::at(call, tab, Depth::Whole, Deadline::after(LOOK_MS))).await {
            Some(Ok(look)) => look,
            Some(Err(error)) if error.code == ErrorCode::SiteNotGranted => return Showing::Barrier,
            _ => return Showing::Unknown,
        };
    let Some(page) = look.snapshot() else {
        return if tab.state().wants_credentials { Showing::Barrier } else { Showing::Unknown };
    };
    let is_walled = page.barrier().is_some_and(|barrier| barrier != Barrier::ErrorPage);
    if let Until::Shown(target) = until
        && let Ok(selected) = look.document.select(target).await
        && !matches!(
            look.document.reader.borrow_mut().resolve(page, target, Purpose::Wait, &selected),
            Resolution::None
        )
    {
        Showing::Target
    } else if is_walled {
        Showing::Barrier
    } else if look.loading || readiness(page) >= Readiness::Busy {
        Showing::Unknown
    } else {
        Showing::Content
    }
}

async fn await_grants(call: &Call, reason: String, deadline: Deadline) -> ToolResult<()> {
    let since = now() - DECLINED_LATELY_MS;
    let has_requests = |inbox: &mut Inbox| {
        inbox
            .requests
            .iter_mut()
            .filter(|request| request.agent == call.agent)
            .map(|request| request.reason = Some(reason.clone()))
            .count()
            > 0
    };
    while operator::with_inbox(has_requests) {
        if deadline.passed() {
            return Err(still_waiting());
        }
        sleep(LOOKS_EVERY_MS).await;
    }
    if operator::with_inbox(|inbox| inbox.has_declined(&call.agent, since)) { Err(declined()) } else { Ok(()) }
}
