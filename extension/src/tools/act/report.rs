//! What a call tells of its steps: the page where they ended, and what changed.

use tablane_shared::calls::{
    Change, DEFAULT_MAX_TOKENS, InteractResult, Manner, Mode, PageInfo, ReadAfter, ReadSpec, Receipt,
};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::reader::{Extent, Snapshot};
use tablane_shared::text::markers::escape_line;

use super::{Deadline, Rc, Stage};
use crate::page::look;
use crate::tools::read::{self, landing};

/// Adds to a step's error where it happened, and the part of the page that helps to go on.
pub async fn failure(stage: &Stage<'_>, receipt: Receipt, mut error: ToolError) -> ToolError {
    let step = stage.plan.steps.get(stage.call.steps_done.get().unwrap_or_default() as usize);
    let node = step.and_then(|step| step.act.nodes().first()?.id());
    if let (Some(node), Manner::Batch) = (node, stage.plan.manner) {
        error.message = format!("At node {node}: {}", error.message);
    }
    let is_about_the_page = !matches!(
        error.code,
        ErrorCode::SiteNotGranted
            | ErrorCode::UrlNotAllowed
            | ErrorCode::TabBusy
            | ErrorCode::Unsupported
            | ErrorCode::BrowserError
            | ErrorCode::LinkNotFollowable
    );
    // What the earlier steps have changed must be seen while it is known to be their doing.
    let is_seen = Deadline::after(FAILURE_LOOKS_MS).race(stage.observe()).await.is_some_and(|seen| seen.is_ok());
    if error.code == ErrorCode::StaleDocument {
        return read::with_page_as_it_is(stage.call, stage.tab, error).await;
    }
    let Some(page) = stage.document.snapshot().filter(|_| is_seen && is_about_the_page) else { return error };
    let before = stage.document.reader.borrow().last_read(&stage.call.agent);
    let in_its_place = |node| Some(format!("in its place: {}", page.line_in_place_of(before.as_ref()?, node)?));
    let own = node.filter(|_| error.page.is_none()).and_then(|node| page.line_of(node).or_else(|| in_its_place(node)));
    let news = [receipt.problems, stage.tab.missed_notices(before.as_deref(), &page)].into_iter().flatten().flatten();
    let lines: Vec<String> = error
        .page
        .take()
        .map(String::from)
        .into_iter()
        .chain(own)
        .chain(receipt.notes.into_iter().flatten())
        .chain(news.map(|words| format!("meanwhile: {}", escape_line(&words))))
        .collect();
    error.page = (!lines.is_empty()).then(|| lines.join("\n").into());
    if stage.plan.is_script() && before.is_none() {
        error.page = Some(
            [page_before(stage).heading(DEFAULT_MAX_TOKENS)]
                .into_iter()
                .chain(error.page.map(String::from))
                .collect::<Vec<_>>()
                .join("\n")
                .into(),
        );
    }
    stage.with_fresh_lines(error.about(&stage.document.id))
}

pub async fn report(
    stage: &Stage<'_>,
    mut receipt: Receipt,
    before: Option<Rc<Snapshot>>,
) -> ToolResult<InteractResult> {
    let (call, tab, deadline) = (stage.call, stage.tab, Deadline::after(stage.call.navigation_ms));
    // A script that has more to do is read when it has done that.
    let goes_on = stage.plan.is_script() && (receipt.stopped.is_some() || receipt.new_tab.is_some());
    let after = if goes_on { &ReadAfter::NONE } else { &stage.plan.after };
    if stage.plan.is_script() && stage.has_left.get() {
        let shown = stage.document.reader.borrow().last_read(&call.agent).map_or_default(|shown| shown.alerts());
        receipt.notices = stage
            .document
            .snapshot()
            .map(|page| page.alerts().into_iter().filter(|alert| !shown.contains(alert)).collect());
    }
    let (page, read) = if receipt.closed.is_some() || tab.state().dialogs.open.is_some() {
        (page_before(stage), None)
    } else if let Some(source) = &receipt.navigation_source {
        let mut read = None;
        if let Some(spec) = after.spec(None) {
            let retry = ReadSpec { navigation_source: Some(source.clone()), ..spec };
            let departed = read::wait_for_departure(tab, source, deadline).await;
            departed.map_err(|error| landing::with_retry(error, tab, Some(retry)))?;
            read = landing::land(call, tab, receipt.destination_url.as_deref(), after, None, deadline).await?.read;
            receipt.settled = read.as_ref().is_some_and(|read| read.loading.is_none());
        }
        (page_before(stage), read)
    } else if receipt.change == Change::Navigation {
        if !stage.has_left.get() {
            // An app draws its next page after it has changed its address.
            let _ = look::after_action(call, tab, None, deadline).await;
        }
        let landed = landing::land(call, tab, None, after, Some(Mode::Scene), deadline).await?;
        receipt.withheld = landed.withheld.then_some(true);
        receipt.settled &= landed.read.as_ref().is_none_or(|read| read.loading.is_none());
        (landed.page, landed.read)
    } else {
        let looked = async {
            let look = look::after_action(call, tab, before.as_deref(), deadline).await?;
            match after.awaited() {
                Some(texts) => read::await_texts(call, tab, &texts).await,
                None => Ok(look),
            }
        };
        let look = looked.await.map_err(|error| landing::with_retry(error, tab, None))?;
        let extent = look.snapshot().zip(before).map(|(after, before)| after.change_from(&before));

        receipt.change = receipt.change.max(match extent {
            _ if look.top.key != stage.top.key => Change::Navigation,
            Some(Extent::Major) => Change::Major,
            Some(Extent::Minor) => Change::Minor,
            Some(Extent::None) | None => Change::None,
        });

        let mut read = landing::read_after(call, tab, &look, after.spec(Some(Mode::Changes))).await?;
        receipt.notices = read.as_mut().map_or_else(|| look.missed_notices(call, tab), |read| read.notices.take());
        if receipt.notices.is_some() {
            receipt.change = receipt.change.max(Change::Minor);
        }
        if let Some(read) = read.as_mut().filter(|_| receipt.problems.is_some()) {
            read.content.remark.take_if(|remark| remark == tablane_shared::reader::NOTHING_CHANGED);
        }
        (look.page, read)
    };
    receipt.dialog = tab.update(|state| state.dialogs.take_news()).or(receipt.dialog);
    Ok(InteractResult { page, receipt, read })
}

const FAILURE_LOOKS_MS: u32 = 3000;

fn page_before(stage: &Stage<'_>) -> PageInfo {
    stage.tab.page(&stage.top, &stage.url, stage.document.title.borrow().clone())
}
