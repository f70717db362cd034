//! Rewrites the places in stack traces by the source maps that their scripts name.

use std::collections::HashMap;

use sourcemap::DecodedMap;
use tablane_shared::calls::ConsoleMessage;
use tablane_shared::grants::Access;
use url::Url;

use super::files::fetch_granted;
use crate::browser::time::Deadline;
use crate::context::access;
use crate::context::call::Call;

const MOST_SCRIPTS: usize = 20;
const FETCHES_WITHIN_MS: u32 = 3000;

/// Where a line of a trace ends in `URL:LINE:COLUMN`, that text and its parts.
fn place_in(line: &str) -> Option<(&str, &str, u32, u32)> {
    let start = ["http://", "https://", "file://"].iter().filter_map(|scheme| line.rfind(scheme)).max()?;
    let whole = line[start..].trim_end_matches(')');
    let mut parts = whole.rsplitn(3, ':');
    let (column, row) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    Some((whole, parts.next()?, row, column))
}

/// With the URL that its sources are relative to.
async fn map_of(call: &Call, script: &str, deadline: Deadline) -> Option<(Url, DecodedMap)> {
    // A trace is no reason to ask the operator for a grant.
    let fetch = async |url: &str| match url.starts_with("data:") || access::permits(url, Access::Read).await {
        true => fetch_granted(call, url, deadline).await.ok(),
        false => None,
    };
    let (source, base) = (fetch(script).await?, Url::parse(script).ok()?);
    let tail = source.rsplit(|byte| *byte == b'\n').take(5).find(|line| line.starts_with(b"//# sourceMappingURL="))?;
    let url = base.join(sourcemap::locate_sourcemap_reference_slice(tail).ok()??.get_url()).ok()?;
    let map = sourcemap::decode_slice(&fetch(url.as_str()).await?).ok()?;
    Some((if url.scheme() == "data" { base } else { url }, map))
}

fn is_a_librarys(line: &str) -> bool {
    line.contains("/node_modules/") && place_in(line).is_some()
}

pub async fn follow_source_maps(call: &Call, messages: &mut [ConsoleMessage]) {
    let (mut maps, deadline) = (HashMap::new(), Deadline::after(FETCHES_WITHIN_MS));
    for message in messages.iter_mut().rev() {
        let has_own_frames = message.text.lines().any(|line| place_in(line).is_some() && !is_a_librarys(line));
        let mut lines = Vec::new();
        for line in message
            .text
            .lines()
            .filter(|line| !(line.contains("-extension://") || (has_own_frames && is_a_librarys(line))))
        {
            let Some((whole, script, row, column)) = place_in(line) else {
                lines.push(line.to_owned());
                continue;
            };
            if !maps.contains_key(script) && maps.len() < MOST_SCRIPTS {
                maps.insert(script.to_owned(), map_of(call, script, deadline).await);
            }
            let original = maps.get(script).and_then(Option::as_ref).and_then(|(base, map)| {
                let token = map
                    .lookup_token(row.checked_sub(1)?, column.saturating_sub(1))
                    .filter(|token| token.get_dst_line() + 1 == row)?;
                let source = base.join(token.get_source()?).ok()?;
                Some(format!("{}:{}:{}", source.path(), token.get_src_line() + 1, token.get_src_col() + 1))
            });
            lines.push(original.map_or(line.to_owned(), |original| line.replace(whole, &original)));
        }
        message.text = lines.join("\n");
    }
}
