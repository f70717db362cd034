//! Follows a table across its pages, and writes its rows as CSV or JSON.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use tablane_shared::calls::action::{Act, Click, Place};
use tablane_shared::calls::{Change, Mode, ModeOrNone, PageInfo, Plan, ReadInput, ReadResult, Receipt};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::table::{MOST_ROWS, NextPage, Table, is_formula};
use tablane_shared::target::{Target, What};
use tablane_shared::text::tokens::{clip_to_tokens, estimate_tokens};
use tablane_shared::text::words::without_numbers;

use super::Context;

const MOST_PAGES: usize = 2000;
const ROWS_COME_WITHIN: Duration = Duration::from_secs(10);
/// Once the page has come to rest.
const ROWS_FOLLOW_WITHIN: Duration = Duration::from_secs(1);
const LOOK_AGAIN: Duration = Duration::from_millis(100);

/// What has been read stays, whatever ends the walk.
pub async fn add_later_pages(context: &Context, mut input: ReadInput, read: &mut ReadResult) {
    let Some(table) = &mut read.table else { return };
    // An id means nothing on the next page. The columns tell whether the table is the same.
    input.spec.target.take_if(|target| target.has_id());
    input.spec.scope = None;
    if let Err(why) = walk(context, input, table, &mut read.page).await {
        table.incomplete = Some(why);
    }
    table.finish();
}

async fn walk(context: &Context, mut input: ReadInput, table: &mut Table, page: &mut PageInfo) -> Result<(), String> {
    let first = table.next.take().ok_or("Nothing fits `next`, so this is one page.")?;
    let (mut next, mut before, hasher) = (Some(first.clone()), table.rows.clone(), RandomState::new());
    let mut seen = HashSet::from([hasher.hash_one(&before)]);
    while let Some(control) = next.filter(|next| !next.is_disabled && table.rows.len() <= MOST_ROWS) {
        let stopped = |why: &str| format!("It stopped after page {}. {why}", seen.len());
        if without_numbers(&control.name) != without_numbers(&first.name) {
            return Err(stopped("What fits `next` there has other words, and was not clicked."));
        } else if seen.len() == MOST_PAGES || context.ms_left() == Some(0) {
            return Err(stopped("That is the limit of one call. Go on from there in another."));
        }
        let receipt = turn(context, page, &control).await.map_err(|error| stopped(&error.message))?;
        let patience = match receipt.change {
            _ if !receipt.settled => ROWS_COME_WITHIN,
            Change::None => Duration::ZERO,
            _ => ROWS_FOLLOW_WITHIN,
        };
        let began = Instant::now();
        input.spec.timeout_ms = input.spec.timeout_ms.map(|ms| ms.min(context.ms_left().unwrap_or(ms)));
        let mut later = loop {
            let read =
                context.browsers.read(input.clone()).await.map(|read| (read.page, read.table.unwrap_or_default()));
            let is_new = |(_, later): &(_, Table)| !later.rows.is_empty() && later.rows != before;
            if read.as_ref().is_ok_and(is_new) || began.elapsed() >= patience {
                let later;
                (*page, later) = read.map_err(|error| stopped(&error.message))?;
                break later;
            }
            tokio::time::sleep(LOOK_AGAIN).await;
        };
        if later.rows == before && !receipt.settled {
            return Err(stopped("No other rows came in time."));
        } else if !later.rows.is_empty()
            && later
                .keys
                .iter()
                .zip(&later.columns)
                .all(|column| !table.keys.iter().zip(&table.columns).any(|own| own == column))
        {
            return Err(stopped("The next page has another table."));
        }
        table.align(&mut later);
        if later.rows.is_empty() || !seen.insert(hasher.hash_one(&later.rows)) {
            break;
        }
        before.iter_mut().for_each(|row| row.resize(table.keys.len(), String::new()));
        table.add_page(&before, &later.rows);
        (next, before, table.incomplete) = (later.next, later.rows, table.incomplete.take().or(later.incomplete));
    }
    Ok(())
}

/// Following a link needs only a read grant.
async fn turn(context: &Context, page: &PageInfo, next: &NextPage) -> ToolResult<Receipt> {
    let target = Target::of(What::Id(next.id));
    let click = Act::Click { at: Place::Node(target.clone()), click: Click::PLAIN };
    let acted = match context.act(page.route(), Plan::one_step(page, click)).await {
        Err(refusal) if refusal.code == ErrorCode::SiteNotGranted => {
            let mut follow = Plan::one_step(page, Act::FollowLink(target));
            follow.after.read = Some(ModeOrNone::Mode(Mode::Regions));
            context.act(page.route(), follow).await.map_err(|_| refusal)
        }
        acted => acted,
    };
    acted.map(|acted| acted.receipt)
}

/// Leaves the first rows in a reply.
pub fn show_some(read: &mut ReadResult, most_rows: usize, max_tokens: usize) {
    let Some(table) = &mut read.table else { return };
    let (mut left, longest) = (max_tokens, (max_tokens / most_rows.saturating_add(1).min(4)).max(10));
    let fits = |line: &String| left.checked_sub(estimate_tokens(line) + 1).inspect(|rest| left = *rest).is_some();
    let lines =
        table.lines().take(most_rows.saturating_add(1)).map(|line| clip_to_tokens(&line, longest - 1).into_owned());
    let lines: Vec<String> = lines.take_while(fits).collect();
    table.rows.truncate(lines.len().saturating_sub(1));
    (table.keys, table.next, read.content.body) = (Vec::new(), None, lines.join("\n"));
    read.content.add_remark(Some(table.summary()));
    if read.saved.is_none() && table.rows.len() < table.row_count {
        read.content.truncated = true;
        read.content.add_remark(Some(format!("These are the first {}. `to 'FILE'` saves all.", table.rows.len())));
    }
}

pub fn file_of(table: &Table, file_type: &str) -> Vec<u8> {
    if file_type == "json" {
        let mut names: Vec<String> = Vec::new();
        for name in &table.columns {
            let others = (2..).map(|count| format!("{name} {count}"));
            names.extend([name.clone()].into_iter().chain(others).find(|name| !names.contains(name)));
        }
        let record = |row: &Vec<String>| {
            Value::Object(names.iter().cloned().zip(row.iter().cloned().map(Value::from)).collect::<Map<_, _>>())
        };
        return format!("{:#}\n", table.rows.iter().map(record).collect::<Value>()).into_bytes();
    }
    let mut writer =
        csv::WriterBuilder::new().delimiter(if file_type == "tsv" { b'\t' } else { b',' }).from_writer(Vec::new());
    let as_text = |cell: &String| if is_formula(cell) { format!("'{cell}") } else { cell.clone() };
    for row in [&table.columns].into_iter().chain(&table.rows) {
        writer.write_record(row.iter().map(as_text)).expect("every row has all columns");
    }
    writer.into_inner().expect("it writes to memory")
}
