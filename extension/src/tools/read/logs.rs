//! The `console` and `network` reads.

use std::rc::Rc;

use futures::future::join_all;
use tablane_shared::calls::{ConsoleMessage, NetworkRequest, ReadResult, ReadSpec};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::probe::ConsoleLog;
use tablane_shared::probe::commands::ReadConsole;
use tablane_shared::reader::Content;
use tablane_shared::text::fold::{fold, holds_each};
use tablane_shared::text::markers::escape_line;
use tablane_shared::text::tokens::{clip_to_tokens, estimate_tokens};
use tablane_shared::urls;

use crate::browser::time::Deadline;
use crate::context::call::Call;
use crate::context::{access, connection, secrets};
use crate::page::look::Look;
use crate::tabs::Tab;
use crate::tabs::probe::{FRAME_ANSWER_MS, Probe};

const CURSOR_PREFIX: &str = "log";
/// For the cursor, and for the line on dropped entries.
const NOTES_TOKENS: usize = 45;

/// The kinds of request that are of no interest once they have succeeded.
const STATIC_KINDS: &[&str] = &["script", "stylesheet", "image", "imageset", "font", "media", "web_manifest"];

pub async fn add_console(
    call: &Call,
    tab: &Tab,
    look: &Look,
    spec: &ReadSpec,
    max_tokens: usize,
    mut result: ReadResult,
) -> ToolResult<ReadResult> {
    let is_granted =
        |probe: &Probe| probe.origin.as_deref().is_some_and(|origin| access::permits_site(origin, Access::Read));
    let mut probes: Vec<_> = tab
        .state()
        .probes
        .clone()
        .into_iter()
        .filter(|(key, probe)| *key == look.top.key || is_granted(probe))
        .collect();
    probes.sort_by(|(a, _), (b, _)| (*a != look.top.key, &a.0).cmp(&(*b != look.top.key, &b.0)));
    let deadline = Deadline::after(FRAME_ANSWER_MS);
    let ask = async |(_, probe): &(_, Rc<Probe>)| probe.call_by(deadline, ReadConsole {}).await;
    let logs: Vec<ConsoleLog> = join_all(probes.iter().map(ask)).await.into_iter().flatten().flatten().collect();
    secrets::learn_passwords(tab.id, &look.top.url, logs.iter().flat_map(|log| log.passwords.clone()).collect());
    let dropped = logs.iter().map(|log| log.dropped).fold(0, usize::saturating_add);
    let masked =
        |message: ConsoleMessage| ConsoleMessage { text: urls::text_without_credentials(&message.text), ..message };
    let mut messages: Vec<ConsoleMessage> = logs.into_iter().flat_map(|log| log.messages).collect();
    super::stacks::follow_source_maps(call, &mut messages).await;
    let messages = messages.into_iter().map(masked);
    let line = |message: &ConsoleMessage| Some(format!("{}: {}", message.level, message.text));
    result.messages = Some(page(messages, line, dropped, spec, max_tokens, &mut result.content)?);
    Ok(result)
}

pub fn add_network(tab: &Tab, spec: &ReadSpec, max_tokens: usize, mut result: ReadResult) -> ToolResult<ReadResult> {
    let (requests, dropped) = (tellable_requests(tab, 0), tab.state().network.dropped);
    let is_routine = |request: &NetworkRequest| {
        let has_come = request.error.is_none() && request.status.is_some_and(|status| status < 400);
        spec.query.is_none()
            && has_come
            && (STATIC_KINDS.contains(&&*request.kind) || request.url.ends_with("/favicon.ico"))
    };
    let routine = requests.iter().filter(|request| is_routine(request)).count();
    result.content.remark =
        (routine > 0).then(|| format!("{routine} static files came; the query `all` lists them too."));
    let line = |request: &NetworkRequest| {
        (!is_routine(request)).then(|| format!("{} {}", request.number, request_line(request)))
    };
    let spec =
        &ReadSpec { query: spec.query.clone().filter(|query| !query.eq_ignore_ascii_case("all")), ..spec.clone() };
    result.requests = Some(page(requests.into_iter(), line, dropped, spec, max_tokens, &mut result.content)?);
    Ok(result)
}

/// The tab's requests after that one, as an agent may be told them.
pub fn tellable_requests(tab: &Tab, after: u32) -> Vec<NetworkRequest> {
    let may_tell = |initiator: &String| !connection::is_live() || access::permits_site(initiator, Access::Read);
    let log = &tab.state().network;
    let entries =
        log.entries.iter().filter(|entry| entry.serial > after && entry.initiator.as_ref().is_none_or(may_tell));
    let tellable = |request: &NetworkRequest| NetworkRequest {
        url: urls::without_credentials(&access::tellable(&request.url)),
        ..request.clone()
    };
    entries.map(|entry| tellable(&entry.request)).collect()
}

pub fn request_line(request: &NetworkRequest) -> String {
    let outcome = match (request.status, &request.error) {
        (Some(status @ 400..), _) => format!("{status} failed"),
        (_, Some(error)) => format!("{error} failed"),
        (Some(status), None) => status.to_string(),
        (None, None) => "pending".to_owned(),
    };
    let took = request.duration_ms.map_or_default(|ms| format!(" {ms}ms"));
    format!("{} {} {outcome} {}{took}", request.method, request.url, request.kind)
}

/// The entries that match the query and fit the budget, oldest first.
fn page<T>(
    entries: impl Iterator<Item = T>,
    line_of: impl Fn(&T) -> Option<String>,
    dropped: usize,
    spec: &ReadSpec,
    max_tokens: usize,
    content: &mut Content,
) -> ToolResult<Vec<T>> {
    let position = |cursor: &str| cursor.strip_prefix(CURSOR_PREFIX)?.parse::<usize>().ok();
    let not_ours = || ErrorCode::StaleCursor.because("That cursor is not from this log. Read it again without one.");
    let start = spec.cursor.as_deref().map_or(Ok(0), |cursor| position(cursor).ok_or_else(not_ours))?;
    let query = spec.query.as_deref().map_or_default(fold);
    let room = max_tokens.saturating_sub(NOTES_TOKENS).max(10);
    let (mut lines, mut kept, mut spent) = (Vec::new(), Vec::new(), 0);
    if dropped > start {
        lines.push(format!("({dropped} earlier entries are no longer kept)"));
    }
    // Positions count the dropped entries too, so a cursor holds while the buffer moves on.
    for (position, entry) in (dropped..).zip(entries).filter(|(position, _)| *position >= start) {
        let Some(line) = line_of(&entry) else { continue };
        let lower = fold(&line);
        if !holds_each(&lower, &query) {
            continue;
        }
        let line = clip_to_tokens(&escape_line(&line), room).into_owned();
        spent += estimate_tokens(&line) + 1;
        if spent > room && !kept.is_empty() {
            (content.truncated, content.cursor) = (true, Some(format!("{CURSOR_PREFIX}{position}")));
            break;
        }
        lines.push(line);
        kept.push(entry);
    }
    content.body = if lines.is_empty() { "(no entries)".to_owned() } else { lines.join("\n") };
    Ok(kept)
}
