//! The `request` and `inspect` reads, as escaped lines with a remark.

use tablane_shared::calls::NetworkRequest;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::probe::commands::{Inspect, ReadMarkup, ReadResponse};
use tablane_shared::reader::{MAIN_STYLES, ReadOptions};
use tablane_shared::target::Purpose;
use tablane_shared::text::fold::{fold, holds_each};
use tablane_shared::text::markers::escape_line;
use tablane_shared::traffic::{body_without_credentials, header_without_credentials};
use tablane_shared::urls;

use super::logs::{request_line, tellable_requests};
use crate::browser::requests::{FETCH, Header};
use crate::context::access;
use crate::context::call::Call;
use crate::page::look::Look;
use crate::tabs::Tab;
use crate::tabs::network::LONGEST_BODY;

pub type Lines = (Vec<String>, Option<String>);

/// The same for every request of a browser.
const ROUTINE_HEADERS: &[&str] = &[
    "user-agent",
    "accept-encoding",
    "connection",
    "keep-alive",
    "date",
    "host",
    "priority",
    "upgrade-insecure-requests",
];

/// `which` is a request's number, or a part of its URL.
pub async fn request(call: &Call, tab: &Tab, look: &Look, which: &str) -> ToolResult<(NetworkRequest, Lines)> {
    let (all, which) = (tellable_requests(tab, 0), fold(which.trim()));
    let is_meant = |request: &&NetworkRequest| match which.parse::<u32>() {
        Ok(number) => request.number == number,
        Err(_) => holds_each(&fold(&request_line(request)), &which),
    };
    let missing = || ErrorCode::InvalidArguments.because("This page has made no such request. `network` lists them.");
    let (count, request) = (all.iter().filter(is_meant).count(), all.iter().rfind(is_meant).ok_or_else(missing)?);
    let (url, details, from_last) = {
        let entries = &tab.state().network.entries;
        let entry = entries.iter().find(|entry| entry.serial == request.number).ok_or_else(missing)?;
        let is_like = |other: &NetworkRequest| {
            other.url == entry.request.url && other.method == entry.request.method && other.kind == FETCH
        };
        let later = entries.iter().filter(|other| other.serial > entry.serial && is_like(&other.request));
        (entry.request.url.clone(), entry.details.clone(), later.count())
    };
    for url in [&url].into_iter().chain(&details.led_to) {
        access::require(call, url, Access::Read).await?;
    }
    let mut response = None;
    for frame in look.document.frames().iter().filter(|_| request.kind == FETCH) {
        let question =
            ReadResponse { method: request.method.clone(), url: url.split('#').take(1).collect(), from_last };
        response = response.or(frame.probe.call(question).await.unwrap_or_default());
    }
    let mut lines = vec![format!("{} {}", request.number, request_line(request))];
    lines.extend(details.led_to.iter().map(|url| format!("redirected to {}", urls::without_credentials(url))));
    lines.extend(
        header_lines('>', &details.request_headers)
            .chain(details.request_body.iter().map(|body| body_line("request", body))),
    );
    lines.extend(
        header_lines('<', &details.response_headers).chain(response.iter().map(|body| body_line("response", body))),
    );
    let remarks = [
        (count > 1).then(|| format!("This is the last of {count} that fit.")),
        (response.is_none() && request.status.is_some()).then(|| {
            "The response's body was not kept: only text is, for the last 50 requests of the page's scripts.".to_owned()
        }),
    ];
    let lines = lines.iter().map(|line| escape_line(line).into_owned()).collect();
    Ok((request.clone(), (lines, remarks.into_iter().flatten().reduce(|a, b| format!("{a} {b}")))))
}

fn header_lines(sign: char, headers: &[Header]) -> impl Iterator<Item = String> {
    headers.iter().filter_map(move |Header { name, value }| {
        let name = Some(name.to_lowercase())
            .filter(|name| !name.starts_with("sec-") && !ROUTINE_HEADERS.contains(&name.as_str()))?;
        Some(format!("{sign} {name}: {}", header_without_credentials(&name, value.as_deref().unwrap_or_default())))
    })
}

fn body_line(side: &str, body: &str) -> String {
    if body.contains(['\0', '\u{fffd}']) && body.chars().filter(|c| matches!(c, '\0' | '\u{fffd}')).count() > 3 {
        return format!("{side} body: not text");
    }
    let cut = if body.chars().count() > LONGEST_BODY / 4 && body.len() > LONGEST_BODY { " (its start)" } else { "" };
    format!("{side} body{cut}: {}", body_without_credentials(body))
}

pub async fn inspect(look: &Look, options: &ReadOptions) -> ToolResult<Lines> {
    let missing = || ErrorCode::InvalidArguments.because("Nothing that the page shows fits the target.");
    let page = look.snapshot().ok_or_else(missing)?;
    let subjects = look.document.reader.borrow_mut().subjects(page, options, Purpose::See);
    let (frame, handle) =
        page.to_inspect(subjects.as_ref().map(|nodes| nodes.first().copied().ok_or_else(missing)).transpose()?);
    let probe = look.document.frame(frame).ok_or_else(missing)?.probe;
    let inspected = probe.call(Inspect { handle, styles: MAIN_STYLES.iter().map(|(name, _)| *name).collect() }).await?;
    let inspection = inspected.and_then(|inspected| page.inspection((frame, handle), inspected)).ok_or_else(missing)?;
    let lines = inspection.lines(probe.call(ReadMarkup { elements: inspection.handles() }).await?);
    let count = subjects.map_or(1, |nodes| nodes.len());
    Ok((lines, (count > 1).then(|| format!("This is the first of {count} that fit. Use nth for another."))))
}
