//! Links: following one without the page's click handlers, and the rules for where a clicked one may lead.

use serde::Deserialize;
use serde_json::json;
use tablane_shared::calls::{Change, NavigationSource, Receipt};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::urls;
use url::Url;
use wasm_bindgen_futures::spawn_local;

use super::Stage;
use crate::tabs::navigation::Phase;
use crate::time::Deadline;
use crate::{access, politeness, probe};

#[derive(Clone, Deserialize)]
pub struct Link {
    href: String,
    /// Empty for the link's own frame.
    target: String,
    download: bool,
}

impl Link {
    fn page_url(&self) -> Option<Url> {
        Url::parse(&self.href).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "file"))
    }

    /// `depth` is how many frames down the link is.
    fn replaces_the_tab(&self, depth: usize) -> bool {
        match self.target.as_str() {
            "_top" => true,
            "_parent" => depth <= 1,
            "" | "_self" => depth == 0,
            _ => false,
        }
    }

    fn destination(&self, depth: usize) -> Result<Url, &'static str> {
        let url = self.page_url().ok_or("It is not an http(s) link. Use click if the page handles it.")?;
        match self.target.as_str() {
            _ if self.download => Err("The link is a download. Use click to save it."),
            _ if self.replaces_the_tab(depth) => Ok(url),
            "" | "_self" | "_parent" => {
                Err("The link navigates its frame, not the tab. Use click, or BrowserGoto with its URL.")
            }
            _ => Err("The link opens another window. Use BrowserGoto with its URL, or click."),
        }
    }
}

impl Stage<'_> {
    pub(super) async fn follow(&self, node: NodeId) -> ToolResult<Receipt> {
        self.on_node(node, Access::Read, async |subject, _| {
            let link: Option<Link> = subject.frame.probe.call("link", json!(subject.handle)).await?;
            let link =
                link.ok_or_else(|| ErrorCode::LinkNotFollowable.because("That node is not a link. Use click."))?;
            let url = link.destination(self.frames_around(&subject.frame).len()).map_err(|why| {
                ErrorCode::LinkNotFollowable
                    .because(why)
                    .with_page(tablane_shared::markers::escape_line(&urls::shown(&link.href)))
            })?;
            self.require_clickable(&link).await?;
            let stays = urls::is_fragment_of(&url, &self.url);
            let early_script = if stays { None } else { probe::prepare_for(&url).await };
            let expected_until = Deadline::after(self.call.navigation_ms);
            self.tab.update(|state| {
                state.navigation.ask(Some(self.top.key.clone()), url.as_str());
                state.expected_until = Some(expected_until);
            });
            let request = json!({ "claim": subject.claim, "href": link.href, "target": "_top" });
            if self.send(subject.frame.probe.call("followLink", request), true).await?.is_none() {
                self.tab.update(|state| state.navigation.call_off());
                return Ok(None);
            }
            if stays {
                self.tab.update(|state| state.navigation.phase = Phase::Arrived);
            }
            let tab = self.tab.clone();
            spawn_local(async move {
                let _ = tab.wait(expected_until, |state| !state.navigation.is_pending()).await;
                drop(early_script);
            });
            let source = NavigationSource { url: urls::shown(&self.url), document_id: self.document.id.clone() };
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
    pub(super) async fn require_clickable(&self, link: &Link) -> ToolResult<()> {
        let Some(url) = link.page_url() else { return Ok(()) };
        access::require(self.call, url.as_str(), Access::Read).await?;
        let leaves = link.replaces_the_tab(0) && !link.download && !urls::is_fragment_of(&url, &self.url);
        if leaves && self.has_draft { Err(politeness::would_lose_draft()) } else { Ok(()) }
    }
}
