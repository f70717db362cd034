//! What a call tells of its steps: the page where they ended, and what changed.

use tablane_shared::calls::{Change, InteractInput, InteractResult, Mode, PageInfo, ReadSpec, Receipt};
use tablane_shared::error::ToolResult;
use tablane_shared::reader::{Extent, Snapshot};

use super::look::Depth;
use super::{Deadline, Rc, Stage};
use crate::page::look;
use crate::tools::read::{self, landing};

pub async fn report(
    stage: &Stage<'_>,
    input: &InteractInput,
    mut receipt: Receipt,
    before: Option<Rc<Snapshot>>,
) -> ToolResult<InteractResult> {
    let (call, tab, deadline) = (stage.call, stage.tab, Deadline::after(stage.call.navigation_ms));
    let (page, read) = if receipt.closed.is_some() || tab.state().dialogs.open.is_some() {
        (page_before(stage), None)
    } else if let Some(source) = &receipt.navigation_source {
        let mut read = None;
        if let Some(spec) = input.after.spec(None) {
            let retry = ReadSpec { navigation_source: Some(source.clone()), ..spec };
            let departed = read::wait_for_departure(tab, source, deadline).await;
            departed.map_err(|error| landing::with_retry(error, tab, Some(retry)))?;
            read =
                landing::land(call, tab, receipt.destination_url.as_deref(), &input.after, None, deadline).await?.read;
            receipt.settled = read.as_ref().is_some_and(|read| read.loading.is_none());
        }
        (page_before(stage), read)
    } else if receipt.change == Change::Navigation {
        let landed = landing::land(call, tab, None, &input.after, Some(Mode::Scene), deadline).await?;
        receipt.withheld = landed.withheld.then_some(true);
        receipt.settled &= landed.read.as_ref().is_none_or(|read| read.loading.is_none());
        (landed.page, landed.read)
    } else {
        let look =
            look::at(call, tab, Depth::Whole, deadline).await.map_err(|error| landing::with_retry(error, tab, None))?;
        let extent = look.snapshot().zip(before).map(|(after, before)| after.change_from(&before));

        receipt.change = receipt.change.max(match extent {
            _ if look.top.key != stage.top.key => Change::Navigation,
            Some(Extent::Major) => Change::Major,
            Some(Extent::Minor) => Change::Minor,
            Some(Extent::None) | None => Change::None,
        });

        let mut read = landing::read_after(call, tab, &look, input.after.spec(Some(Mode::Changes))).await?;
        receipt.notices = read.as_mut().map_or_else(|| look.missed_notices(call, tab), |read| read.notices.take());
        if receipt.notices.is_some() {
            receipt.change = receipt.change.max(Change::Minor);
        }
        if let Some(read) = read.as_mut().filter(|_| receipt.problems.is_some()) {
            read.content.remark.take_if(|remark| remark == tablane_shared::reader::NOTHING_CHANGED);
        }
        (look.page, read)
    };
    receipt.dialog = tab.update(|state| state.dialogs.take_news());
    Ok(InteractResult { page, receipt, read })
}

fn page_before(stage: &Stage<'_>) -> PageInfo {
    stage.tab.page(&stage.top, &stage.url, stage.document.title.borrow().clone())
}
