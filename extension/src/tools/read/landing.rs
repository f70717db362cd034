//! The end of a call that navigated: the page where the tab landed, and the read that was asked for.

use std::rc::Rc;

use tablane_shared::calls::render::RECEIPT_TOKENS;
use tablane_shared::calls::{Mode, PageInfo, ReadAfter, ReadResult, ReadSpec};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::urls;

use super::Phase;
use crate::browser::time::Deadline;
use crate::context::access;
use crate::context::call::Call;
use crate::page::look::{self, Depth, Look};
use crate::tabs::downloads::{self, DOWNLOAD_MS, Item};
use crate::tabs::navigation::Failure;
use crate::tabs::{Tab, Top};

pub struct Landed {
    pub top: Top,
    pub page: PageInfo,
    pub withheld: bool,
    pub loading: bool,
    pub read: Option<ReadResult>,
}

/// `asked` is the URL that was opened, if known. `default` is the read to make if the call names none.
pub async fn land(
    call: &Call,
    tab: &Rc<Tab>,
    asked: Option<&str>,
    after: &ReadAfter,
    default: Option<Mode>,
    deadline: Deadline,
) -> ToolResult<Landed> {
    let spec = after.spec(default);
    let depth = spec.as_ref().map_or(Depth::Surface, Depth::for_read);
    call.is_watching.set(call.hands_over);
    let looked = match after.awaited() {
        Some(texts) => super::await_texts(call, tab, &texts).await,
        None => look::at(call, tab, depth, deadline).await,
    };
    if let (Err(_), None, Some(top)) = (&looked, after.spec(None), tab.top().await)
        && !tab.is_readable_at(&top.url).await
    {
        // The move itself went well, and sign-in flows pass through such sites. Only a read that was asked for fails.
        let _ = access::require(call, &top.url, Access::Read).await;
        return Ok(Landed { page: tab.withheld_page(&top), top, withheld: true, loading: false, read: None });
    }
    let mut look = looked.map_err(|error| with_retry(error, tab, spec.clone()))?;
    // A page's own script may have sent the tab on.
    if let Some(asked) = asked.filter(|asked| !urls::same_but_for_fragment(asked, &look.page.url)) {
        look.top.redirected_from = Some(asked.to_owned());
    }
    let read = read_after(call, tab, &look, spec).await?;
    Ok(Landed { top: look.top, page: look.page, withheld: false, loading: look.loading, read })
}

pub async fn read_after(
    call: &Call,
    tab: &Rc<Tab>,
    look: &Look,
    spec: Option<ReadSpec>,
) -> ToolResult<Option<ReadResult>> {
    let Some(spec) = spec else { return Ok(None) };
    let read = Box::pin(super::present(call, tab, look, &spec, super::bare_result(look, &spec), RECEIPT_TOKENS)).await;
    read.map(Some).map_err(|error| with_retry(error, tab, Some(spec)))
}

/// Completes the error of a navigation that became a download with the file's place.
pub async fn with_download(mut error: ToolError, tab: &Tab, began_at: f64) -> ToolError {
    let navigation = tab.state().navigation.clone();
    if navigation.phase == Phase::Failed(Failure::Download) {
        let is_ours = |item: &Item| [&navigation.first_url, &navigation.last_url].contains(&&item.url);
        let download =
            downloads::find(began_at, is_ours, Deadline::after(DOWNLOAD_MS / 2), Deadline::after(DOWNLOAD_MS)).await;
        error.page = download.map(|download| download.line().into());
    }
    error
}

/// What came before the read has been done, so only the read may be tried again.
pub fn with_retry(mut error: ToolError, tab: &Tab, spec: Option<ReadSpec>) -> ToolError {
    if !matches!(error.code, ErrorCode::NavigationFailed | ErrorCode::TabNotFound | ErrorCode::UrlNotAllowed) {
        error.retry = Some(super::retry(tab, spec.unwrap_or_default()));
    }
    error
}
