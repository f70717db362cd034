//! Lists tabs from the browser's own records, so none is woken and a hung one delays nothing.

use futures::future::join_all;
use serde_json::json;
use tablane_shared::calls::{ListedTab, TabsResult};
use tablane_shared::error::ToolResult;
use tablane_shared::urls;

use crate::context::call::Call;
use crate::context::connection;
use crate::tabs::{TabInfo, entry, opening};

pub async fn run(call: &Call) -> ToolResult<TabsResult> {
    let mut all = TabInfo::all(json!({})).await?;
    if all.is_empty() && !connection::is_live() {
        opening::open(call, urls::BLANK, None).await?;
        all = TabInfo::all(json!({})).await?;
    }
    if opening::has_bare_windows() {
        opening::as_in_one_window(&mut all);
    }
    let count = all.len();
    let tabs: Vec<ListedTab> = join_all(all.into_iter().map(listed)).await.into_iter().flatten().collect();
    Ok(TabsResult { withheld: count - tabs.len(), tabs, ..TabsResult::default() })
}

async fn listed(info: TabInfo) -> Option<ListedTab> {
    let url = Some(info.url).filter(|url| !url.is_empty()).or(info.pending_url).unwrap_or(urls::BLANK.to_owned());
    let is_blank = urls::is_blank(&url);
    let tab = entry(info.id);
    if !tab.is_readable_at(&url).await {
        return None;
    }
    let top = if info.discarded { None } else { tab.top().await };
    if !connection::is_live() {
        tab.note_use();
    }
    Some(ListedTab {
        lane: connection::lane(),
        client_id: connection::client_id(),
        tab_id: info.id,
        // Any site may have written into a blank tab. A page without a title has its URL as one.
        title: if is_blank { String::new() } else { urls::shown(&info.title) },
        url: urls::shown(&url),
        active: info.active,
        document_id: top.map(|top| tab.document(&top.key).id.clone()),
    })
}
