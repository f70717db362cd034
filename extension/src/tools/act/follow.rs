//! Links: following one without the page's click handlers, and the rules for where a clicked one may lead.

use tablane_shared::calls::{Change, NavigationSource, Receipt};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::probe::Link;
use tablane_shared::probe::commands::{FollowLink, ReadLink};
use tablane_shared::urls;
use url::Url;
use wasm_bindgen_futures::spawn_local;

use super::{Stage, subject};
use crate::browser::time::Deadline;
use crate::context::access;
use crate::page::politeness;
use crate::tabs::navigation::Phase;
use crate::tabs::probe;

fn page_url(link: &Link) -> Option<Url> {
    Url::parse(&link.href).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "file"))
}

/// `depth` is how many frames down the link is.
fn replaces_the_tab(link: &Link, depth: usize) -> bool {
    match link.target.as_str() {
        "_top" => true,
        "_parent" => depth <= 1,
        "" | "_self" => depth == 0,
        _ => false,
    }
}

fn destination(link: &Link, depth: usize) -> Result<Url, &'static str> {
    let url = page_url(link).ok_or("It is not an http(s) link. Use click if the page handles it.")?;
    match link.target.as_str() {
        _ if link.download => Err("The link is a download. Use click to save it."),
        _ if replaces_the_tab(link, depth) => Ok(url),
        "" | "_self" | "_parent" => {
            Err("The link navigates its frame, not the tab. Use click, or BrowserGoto with its URL.")
        }
        _ => Err("The link opens another window. Use BrowserGoto with its URL, or click."),
    }
}

pub async fn follow(stage: &Stage<'_>, node: NodeId) -> ToolResult<Receipt> {
    subject::on_node(stage, node, Access::Read, async |subject, _| {
        let link: Option<Link> = subject.frame.probe.call(ReadLink { handle: subject.handle }).await?;
        let link = link.ok_or_else(|| ErrorCode::LinkNotFollowable.because("That node is not a link. Use click."))?;
        let url = destination(&link, stage.frames_around(&subject.frame).len()).map_err(|why| {
            ErrorCode::LinkNotFollowable
                .because(why)
                .with_page(tablane_shared::text::markers::escape_line(&urls::shown(&link.href)))
        })?;
        require_clickable(stage, &link).await?;
        let stays = urls::is_fragment_of(&url, &stage.url);
        let early_script = if stays { None } else { probe::prepare_for(&url).await };
        let expected_until = Deadline::after(stage.call.navigation_ms);
        stage.tab.update(|state| {
            state.navigation.ask(Some(stage.top.key.clone()), url.as_str());
            state.expected_until = Some(expected_until);
        });
        let request = FollowLink { claim: subject.claim.clone(), href: link.href };
        if stage.send(subject.frame.probe.call(request), true).await?.is_none() {
            stage.tab.update(|state| state.navigation.call_off());
            return Ok(None);
        }
        if stays {
            stage.tab.update(|state| state.navigation.phase = Phase::Arrived);
        }
        let tab = stage.tab.clone();
        spawn_local(async move {
            let _ = tab.wait(expected_until, |state| !state.navigation.is_pending()).await;
            drop(early_script);
        });
        let source = NavigationSource { url: urls::shown(&stage.url), document_id: stage.document.id.clone() };
        let (destination_url, navigation_source) = (Some(urls::shown(url.as_str())), Some(source));
        Ok(Some(Receipt {
            change: Change::Navigation,
            settled: stays,
            destination_url,
            navigation_source,
            ..Receipt::default()
        }))
    })
    .await
}

/// Refuses a link that leads out of the agent's reach, or away from the operator's unsent text.
pub async fn require_clickable(stage: &Stage<'_>, link: &Link) -> ToolResult<()> {
    let Some(url) = page_url(link) else { return Ok(()) };
    access::require(stage.call, url.as_str(), Access::Read).await?;
    let leaves = replaces_the_tab(link, 0) && !link.download && !urls::is_fragment_of(&url, &stage.url);
    if leaves && stage.has_draft { Err(politeness::would_lose_draft()) } else { Ok(()) }
}
