//! The `table` read: takes a table's rows, scrolling to the end of one that draws or loads only some.

use std::rc::Rc;

use tablane_shared::calls::ReadSpec;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::probe::ScrollPosition;
use tablane_shared::probe::commands::ScrollPane;
use tablane_shared::reader::{FoundTable, ReadOptions, Readiness, Snapshot, readiness};
use tablane_shared::table::{MOST_ROWS, Place, Table};
use tablane_shared::target::Purpose;

use super::scrolling;
use crate::browser::time::Deadline;
use crate::context::call::Call;
use crate::page::activity::Stir;
use crate::page::look::{self, Depth, Look};
use crate::tabs::Tab;

const SCROLLS_FOR_MS: u32 = 20_000;
/// How long a list that shows signs of having more must rest before it is taken to have ended.
const RESTS_MS: f64 = 1000.0;
const ARRIVES_WITHIN_MS: u32 = 8000;
const FAR: f32 = 1e8;

struct Walk<'a> {
    call: &'a Call,
    tab: &'a Rc<Tab>,
    look: &'a Look,
    page: Rc<Snapshot>,
    found: FoundTable,
    deadline: Deadline,
}

pub async fn read(
    call: &Call,
    tab: &Rc<Tab>,
    look: &Look,
    spec: &ReadSpec,
    options: &ReadOptions,
) -> ToolResult<Table> {
    let missing = || ErrorCode::InvalidArguments.because("No table, grid or list of cards is there.");
    let page = look.snapshot().ok_or_else(missing)?.clone();
    let subjects = look.document.reader.borrow_mut().subjects(&page, options, Purpose::See);
    let found = match subjects {
        Some(nodes) => nodes.into_iter().take(20).find_map(|node| page.table_near(Some(node))),
        None => page.table_near(None),
    };
    let deadline = Deadline::after(spec.timeout_ms.unwrap_or(SCROLLS_FOR_MS));
    let mut walk = Walk { call, tab, look, page, found: found.ok_or_else(missing)?, deadline };
    let mut table = walk.all_rows().await?;
    let (count, stated) = (table.rows.len(), walk.found.stated_rows);
    if deadline.passed() {
        table.incomplete = Some("The list had not ended when the time was up.".to_owned());
    } else if let Some(stated) = stated.filter(|stated| *stated > count + 1 && spec.next.is_none()) {
        table.incomplete = Some(format!("The page says that it has {stated} rows. If it has pages, add `next`."));
    }
    if let Some(target) = &spec.next {
        let selected = look.document.select(target).await?;
        let several =
            |count| ErrorCode::AmbiguousTarget.because(format!("{count} elements fit `next`. Use `in` or `nth`."));
        table.next = look.document.reader.borrow_mut().next_page(&walk.page, target, &selected).map_err(several)?;
    }
    table.finish();
    Ok(table)
}

impl Walk<'_> {
    async fn all_rows(&mut self) -> ToolResult<Table> {
        let start = self.scroll(0.0, 0.0).await?;
        if start.y != 0 {
            self.scroll(-FAR, 0.0).await?;
        }
        // A list that keeps its rows is drawn whole at its end. Any other is walked through.
        let (mut table, mut last_y) = (self.found.table.clone(), 0);
        let mut end = self.scroll(FAR, 0.0).await?;
        let is_recycled = loop {
            let mut later = self.found.table.clone();
            table.align(&mut later);
            if end.moved && !keeps_its_rows(&table, &later, end.y - std::mem::replace(&mut last_y, end.y)) {
                break true;
            }
            let has_grown = later.rows.len() > std::mem::replace(&mut table, later).rows.len();
            if self.is_over(&table) || !(has_grown || self.brings_more().await?) {
                break false;
            }
            end = self.scroll(FAR, 0.0).await?;
        };
        if is_recycled {
            self.scroll(-FAR, 0.0).await?;
            table = self.found.table.clone();
            loop {
                let at = self.scroll(0.0, 0.9).await?;
                let mut later = self.found.table.clone();
                later.places.iter_mut().for_each(|place| place.y += at.y as f32);
                table.add_scrolled(later);
                let has_all = self.found.stated_rows.is_some_and(|stated| stated > 0 && table.rows.len() >= stated);
                if self.is_over(&table) || !(at.moved || (!has_all && self.brings_more().await?)) {
                    break;
                }
            }
        }
        if end.moved || is_recycled || start.y != end.y {
            let now = self.scroll(0.0, 0.0).await?;
            self.scroll((start.y - now.y) as f32, 0.0).await?;
        }
        Ok(table)
    }

    fn is_over(&self, table: &Table) -> bool {
        self.deadline.passed() || table.rows.len() > MOST_ROWS
    }

    /// Scrolls whatever holds the rows, and takes them again.
    async fn scroll(&mut self, pixels: f32, viewports: f32) -> ToolResult<ScrollPosition> {
        let (frame, handle) = self.found.body;
        let frame = self.look.document.frame(frame).ok_or_else(crate::tabs::probe::page_left)?;
        let command = ScrollPane { handle: Some(handle), sideways: false, pixels, viewports, spares_page: false };
        let at = scrolling::scroll_and_wait(self.tab, &frame, command).await?;
        if at.moved {
            self.take_again().await?;
        }
        Ok(at)
    }

    async fn take_again(&mut self) -> ToolResult<()> {
        let (mut stir, arrives) = (Stir::default(), self.deadline.at_most(ARRIVES_WITHIN_MS));
        loop {
            let look = look::at(self.call, self.tab, Depth::Whole, self.deadline).await?;
            let page = look
                .snapshot()
                .filter(|_| look.top.key == self.look.top.key)
                .ok_or_else(crate::tabs::probe::page_left)?;
            let holder = page.node_at(self.found.holder);
            let (found, top) = (holder.and_then(|holder| page.table_near(Some(holder))), look.document.top_frame());
            let is_drawn =
                found.as_ref().is_some_and(|found| !found.table.rows.is_empty()) && readiness(page) < Readiness::Busy;
            self.page = page.clone();
            match found {
                Some(found) => self.found = found,
                None => self.found.table.rows.clear(),
            }
            self.found.table.places.truncate(self.found.table.rows.len());
            match top.filter(|_| !is_drawn && !arrives.passed()) {
                Some(top) if stir.next(self.tab, &top.probe).await? < RESTS_MS / 4.0 => {}
                _ => return Ok(()),
            }
        }
    }

    /// Waits at the end of a list that shows signs of having more, and says whether its rows have changed.
    async fn brings_more(&mut self) -> ToolResult<bool> {
        let Some(top) = self.look.document.top_frame() else { return Ok(false) };
        let (mut stir, arrives) = (Stir::default(), self.deadline.at_most(ARRIVES_WITHIN_MS));
        let before = self.found.table.rows.clone();
        let is_expected =
            readiness(&self.page) == Readiness::Busy || (self.page.loads_more() && self.found.stated_rows.is_none());
        while is_expected && !arrives.passed() && stir.next(self.tab, &top.probe).await? < RESTS_MS {
            self.take_again().await?;
            if self.found.table.rows.len() != before.len() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether the first row is still there, and has moved up with the scroll. Its cells may tick.
fn keeps_its_rows(before: &Table, later: &Table, scrolled: i32) -> bool {
    let moved_with_it =
        |(then, now): (&Place, &Place)| (then.y - now.y - scrolled as f32).abs() < 2.0 && then.index == now.index;
    later.rows.len() >= before.rows.len()
        && (later.rows.starts_with(&before.rows) && later.rows.len() > before.rows.len()
            || before.places.first().zip(later.places.first()).is_none_or(moved_with_it))
}
