//! Decides which pages an agent may see and touch. Every route to a page comes through here.

use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::grants::{Access, Site};
use tablane_shared::urls;
use tablane_shared::wire::{Question, Verdict};
use url::Url;

use super::call::Call;
use super::desk::Asked;
use super::{connection, grants, host, operator};
use crate::browser::time::Deadline;

const FILE_VERDICT_MS: u32 = 5000;

/// For web pages. A `file:` URL takes a question to the host, which [`permits`] asks.
pub fn permits_site(url: &str, needed: Access) -> bool {
    let Ok(url) = Url::parse(url) else { return false };
    let granted =
        |site: Site| !connection::is_live() || grants::access_to(&site).is_some_and(|access| access >= needed);
    !urls::is_link_local(&url) && Site::origin_of(&url).is_some_and(granted)
}

pub async fn permits(url: &str, needed: Access) -> bool {
    if !url.starts_with("file:") || connection::is_live() {
        return permits_site(url, needed);
    }
    matches!(
        host::ask(Question::File(url.to_owned()), Deadline::after(FILE_VERDICT_MS)).await,
        Some(Verdict::File(true))
    )
}

/// Refuses a URL that is out of the agent's reach, and asks the operator for it where they could grant it.
pub async fn require(call: &Call, url: &str, needed: Access) -> ToolResult<()> {
    if permits(url, needed).await {
        return Ok(());
    }
    call.note_site(url);
    let origin = urls::origin_only(url);
    let grantable = Url::parse(url).ok().filter(|url| connection::is_live() && !urls::is_link_local(url));
    let Some(site) = grantable.as_ref().and_then(Site::origin_of) else {
        let message = match url.starts_with("file:") {
            true => {
                "Files can be opened only on the automation lane, under the server's working folder or its --files folders, and never dot-files."
            }
            false => "That is a browser page or an address that Tablane never reads.",
        };
        return Err(ErrorCode::UrlNotAllowed.because(message).with_observed_url(&origin));
    };
    let message = match (grants::current(), grants::access_to(&site)) {
        (Err(problem), _) => {
            format!("The grants cannot be read, so every site is denied. Tell the operator: {problem}")
        }
        (_, Some(Access::Deny)) => "The operator has denied this site. Leave it alone.".to_owned(),
        _ => {
            let what = if needed == Access::Act { "acting on" } else { "reading" };
            let next = match (!call.is_watching.get()).then(|| operator::ask(site, needed, &call.agent)) {
                Some(Asked::Waiting) => {
                    "A request is waiting in the browser's Tablane popup. Ask the operator to approve it, or wait for that with the script `ask 'why' until granted`; then try again."
                }
                Some(Asked::Declined) => {
                    "They were asked, and said \"Not now\". Do not ask again unless they bring it up."
                }
                Some(Asked::TooMany) => {
                    "No request was made, as too many are waiting. Ask the operator to answer those first."
                }
                None => "",
            };
            format!("The operator has not allowed {what} this site. {next}")
        }
    };
    Err(ErrorCode::SiteNotGranted.because(message).with_observed_url(&origin))
}

/// A URL as an agent may be told it.
pub fn tellable(url: &str) -> String {
    if urls::is_blank(url) || permits_site(url, Access::Read) { urls::shown(url) } else { urls::origin_only(url) }
}
