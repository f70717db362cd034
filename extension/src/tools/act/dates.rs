//! Picks a date from a calendar that a field opens.

use js_sys::Intl::DateTimeFormat;
use js_sys::{Array, Date as JsDate};
use serde_json::json;
use tablane_shared::calls::action::{Click, Place};
use tablane_shared::dates::{Date, MonthNames};
use tablane_shared::error::ToolResult;
use tablane_shared::ids::NodeId;
use tablane_shared::probe::Handle;
use tablane_shared::reader::{Calendar, FrameKey};
use wasm_bindgen::{JsCast, JsValue};

use super::expectation::rejected;
use super::stage::Sent;
use super::{Stage, Watch, pointer};
use crate::browser;

const MOST_MONTHS: i32 = 1200;

/// In the page's language and in English, alone and as a date has them.
fn month_names(language: &str) -> MonthNames {
    let is_tag = |tag: &&str| {
        tag.split('-')
            .next()
            .is_some_and(|first| (2..=3).contains(&first.len()) && first.bytes().all(|byte| byte.is_ascii_alphabetic()))
    };
    let mut names = Vec::new();
    for language in [language, "en"].into_iter().filter(is_tag).filter_map(|tag| tag.split('-').next()) {
        for length in ["long", "short"] {
            let options = browser::to_js(&json!({ "month": length, "calendar": "gregory" }));
            let format = DateTimeFormat::new(&Array::of1(&language.into()), options.unchecked_ref()).format();
            let name = |month: u32| {
                Some((
                    format
                        .call1(&JsValue::NULL, &JsDate::new_with_year_month_day(2001, month as i32, 15))
                        .ok()?
                        .as_string()?,
                    month,
                ))
            };
            names.extend((0..12).filter_map(name));
        }
    }
    MonthNames(names)
}

/// `None` if a click on the field opens no calendar.
pub async fn pick(
    stage: &Stage<'_>,
    node: NodeId,
    field: (FrameKey, Handle),
    date: Date,
    watch: &Watch<'_>,
) -> ToolResult<Option<Sent>> {
    let (untouched, earlier) = (stage.current_snapshot().await?, stage.expectations.borrow().clone());
    let click = async |node| {
        let sent = pointer::click(stage, Place::Node(node), &Click::PLAIN).await?;
        watch.quiet(sent.probe.as_ref().unwrap_or(&stage.probe), true).await?;
        let page = stage.current_snapshot().await?;
        ToolResult::Ok((stage.document.reader.borrow_mut().calendar(&page, &untouched), page, sent))
    };
    let Some(mut calendar) = click(node).await?.0 else { return Ok(None) };
    let (names, mut distance) = (month_names(&calendar.language), MOST_MONTHS);
    let stuck = |calendar: &Calendar<NodeId>| {
        rejected("The calendar could not be turned to that month. It shows:", &calendar.heading)
    };
    loop {
        let ahead = date.month - names.month_of(&calendar.heading).ok_or_else(|| stuck(&calendar))?;
        if ahead == 0 {
            break;
        }
        let is_nearer = ahead.abs() < std::mem::replace(&mut distance, ahead.abs());
        let arrow = if ahead < 0 { calendar.back } else { calendar.forward }
            .filter(|_| is_nearer)
            .ok_or_else(|| stuck(&calendar))?;
        calendar = click(arrow).await?.0.ok_or_else(|| stuck(&calendar))?;
    }
    let day = calendar
        .days
        .get(date.day as usize - 1)
        .ok_or_else(|| rejected("That month has no such day:", &calendar.heading))?;
    let (_, page, mut sent) = click(*day).await?;
    stage.expectations.replace(earlier);
    let shown = page.words_at(field).unwrap_or_default();
    if !date.is_shown_by(&shown, &names) {
        return Err(rejected("The day was clicked, but the field does not show it. It shows:", &shown));
    }
    sent.receipt.value = Some(shown);
    Ok(Some(sent))
}
