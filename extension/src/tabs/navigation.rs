//! How far a tab's latest navigation has come, worked out from the browser's events.

use tablane_shared::error::{ErrorCode, ToolError};
use tablane_shared::urls;

use super::DocumentKey;

#[derive(Clone, Debug, Default)]
pub struct Navigation {
    /// Counts the navigations of the tab.
    pub serial: u32,
    pub phase: Phase,
    /// The document that it set out from, where an agent asked for it.
    pub from: Option<DocumentKey>,
    /// Where it was headed before any redirect. Empty for a history move.
    pub first_url: String,
    pub last_url: String,
    pub response: Option<Response>,
    request: Option<String>,
    /// Where the browser last said that it sets out for.
    announced: String,
    /// Firefox reports its own error page as one more commit.
    pub awaits_error_page: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Phase {
    /// An agent has asked, and the browser has not yet said anything.
    Asked,
    Loading,
    #[default]
    Arrived,
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    NoContent(u16),
    Download,
    Cancelled,
    /// The server wants credentials, and Firefox has dropped its page with the prompt.
    Challenged,
    /// With the browser's name for it. The tab now shows an error page.
    Network(String),
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub media_type: Option<String>,
    pub is_attachment: bool,
}

pub enum Event {
    Began { url: String },
    Requested { id: String, url: String },
    Answered { id: String, response: Response },
    RequestFailed { id: String, error: String },
    Failed { url: String, error: String },
    Committed { url: String },
    MovedWithinDocument { url: String },
    Downloaded { url: String },
}

impl Navigation {
    pub fn is_pending(&self) -> bool {
        matches!(self.phase, Phase::Asked | Phase::Loading)
    }

    /// An agent is about to navigate. A history move has no URL.
    pub fn ask(&mut self, from: Option<DocumentKey>, url: &str) {
        self.begin(Phase::Asked, url);
        self.from = from;
    }

    /// What was asked for did not start.
    pub fn call_off(&mut self) {
        if self.is_pending() {
            self.phase = Phase::Failed(Failure::Cancelled);
        }
    }

    fn begin(&mut self, phase: Phase, url: &str) {
        *self = Self { serial: self.serial + 1, phase, first_url: url.into(), last_url: url.into(), ..Self::default() };
    }

    /// Whether a request for a page is a navigation's.
    pub fn expects(&self, id: &str, url: &str) -> bool {
        urls::same_but_for_fragment(&self.announced, url)
            || self.request.as_deref() == Some(id)
            || (self.is_pending() && self.is_bound_for(url))
    }

    fn is_bound_for(&self, url: &str) -> bool {
        [&self.first_url, &self.last_url].into_iter().any(|own| urls::same_but_for_fragment(own, url))
    }

    pub fn redirected_from(&self) -> Option<&str> {
        let moved = !urls::same_but_for_fragment(&self.first_url, &self.last_url);
        (moved && !self.first_url.is_empty()).then_some(&self.first_url)
    }

    pub fn apply(&mut self, event: Event) {
        let is_ours = |id: &String| self.is_pending() && self.request.as_ref() == Some(id);
        match event {
            Event::Began { url } if self.phase == Phase::Asked => (self.phase, self.announced) = (Phase::Loading, url),
            Event::Began { url } => (self.awaits_error_page, self.announced) = (false, url),
            Event::Requested { id, url } => {
                if !self.is_pending() {
                    self.begin(Phase::Loading, &url);
                }
                (self.phase, self.last_url) = (Phase::Loading, url);
                (self.request, self.response) = (Some(id), None);
            }
            Event::Answered { id, response } if is_ours(&id) => {
                match response.status {
                    204 | 205 => self.phase = Phase::Failed(Failure::NoContent(response.status)),
                    200..300 if response.is_attachment => self.phase = Phase::Failed(Failure::Download),
                    _ => {}
                }
                self.response = Some(response);
            }
            // Firefox reports an aborted navigation whenever it moves a load to another process, so there the
            // request tells. Chromium aborts the request of a redirect loop, so there the navigation does.
            Event::RequestFailed { id, error } if is_ours(&id) && error.contains(FIREFOX_ABORT) => self.abort(),
            Event::RequestFailed { id, error } if is_ours(&id) && error == FIREFOX_REFUSAL => self.abort(),
            Event::Failed { error, .. } if error.contains(FIREFOX_ABORT) => {}
            Event::Failed { url, error }
                if error.contains(CHROMIUM_ABORT)
                    && self.is_pending()
                    && self.request.is_some()
                    && self.is_bound_for(&url) =>
            {
                self.abort();
            }
            // Any other abort is that of the navigation which this one replaced, or of the page that is being left.
            Event::Failed { error, .. } if error.contains(CHROMIUM_ABORT) => {}
            Event::Failed { error, .. } => {
                if !self.is_pending() {
                    self.begin(Phase::Loading, "");
                }
                self.awaits_error_page = true;
                self.phase = match &self.response {
                    // The browser shows a page of its own for an error status without a body.
                    Some(response) if response.status >= 400 => Phase::Arrived,
                    _ => Phase::Failed(Failure::Network(error)),
                };
            }
            // A new Firefox tab passes through a blank page.
            Event::Committed { url } if self.is_pending() && urls::is_blank(&url) && self.is_headed_elsewhere() => {}
            Event::Committed { url } => {
                if !self.is_pending() {
                    self.begin(Phase::Arrived, &url);
                }
                (self.phase, self.last_url, self.announced) = (Phase::Arrived, url, String::new());
            }
            // The page that is being left may rewrite its own URL meanwhile.
            Event::MovedWithinDocument { url }
                if self.is_pending()
                    && self.request.is_none()
                    && (self.first_url.is_empty() || self.first_url == url) =>
            {
                self.phase = Phase::Arrived;
            }
            Event::Downloaded { url } if self.is_pending() && [&self.first_url, &self.last_url].contains(&&url) => {
                self.phase = Phase::Failed(Failure::Download);
            }
            _ => {}
        }
    }

    fn is_headed_elsewhere(&self) -> bool {
        !self.first_url.is_empty() && !urls::is_blank(&self.first_url)
    }

    /// A navigation that is dropped after a good answer was handed to the download manager.
    fn abort(&mut self) {
        self.phase = Phase::Failed(match self.response.as_ref().map(|response| response.status) {
            Some(200..300) => Failure::Download,
            Some(401 | 407) => Failure::Challenged,
            _ => Failure::Cancelled,
        });
    }
}

const CHROMIUM_ABORT: &str = "ERR_ABORTED";
pub const FIREFOX_ABORT: &str = "NS_BINDING_ABORTED";
const FIREFOX_REFUSAL: &str = "NS_ERROR_ABORT";
pub const WANTS_CREDENTIALS: &str =
    "The server wants a user name and a password (HTTP authentication), which only the operator can give.";
pub const UNKNOWN_SCHEME: &str = "NS_ERROR_UNKNOWN_PROTOCOL";
const UNKNOWN_HOST: &[&str] = &["NAME_NOT_RESOLVED", "NAME_RESOLUTION", "UNKNOWN_HOST"];

/// Parts of the browsers' error names, and what they mean.
const CAUSES: &[(&[&str], &str)] = &[
    (UNKNOWN_HOST, "the host name does not resolve (DNS)"),
    (&["PROXY", "TUNNEL"], "the proxy could not be reached, or refused"),
    (&["CONNECTION_REFUSED"], "the connection was refused: nothing listens there"),
    (&["CERT", "SSL", "SECURITY"], "the TLS connection failed"),
    (&["TIMED_OUT", "TIMEOUT"], "the connection timed out"),
    (&["REDIRECT"], "it redirects in a loop, or to a place that is not allowed"),
    (&["UNSAFE_PORT", "PORT_ACCESS"], "browsers do not allow that port"),
    (&["FILE_NOT_FOUND"], "there is no such file"),
    (&["RESET", "EMPTY_RESPONSE", "CLOSED", "INTERRUPT"], "the server closed the connection without an answer"),
    (&["DISCONNECTED", "OFFLINE", "UNREACHABLE"], "the network cannot be reached"),
];

impl Failure {
    pub fn is_unresolved_host(&self) -> bool {
        matches!(self, Self::Network(error) if UNKNOWN_HOST.iter().chain(&["PROXY"]).any(|name| error.contains(name)))
    }
}

impl From<Failure> for ToolError {
    fn from(failure: Failure) -> Self {
        ErrorCode::NavigationFailed.because(match failure {
            Failure::NoContent(status) => {
                format!("The server answered {status} (no content), so the tab kept its page.")
            }
            Failure::Download => "The URL is a download, not a page, so the tab kept its page.".to_owned(),
            Failure::Challenged => WANTS_CREDENTIALS.to_owned(),
            Failure::Cancelled => {
                "The navigation was cancelled before a page came. Read the tab to see where it is.".to_owned()
            }
            Failure::Network(error) => {
                let cause = CAUSES.iter().find(|(names, _)| names.iter().any(|name| error.contains(name)));
                let cause = cause.map_or("there was a network error", |(_, cause)| cause);
                format!("No page came: {cause} ({error}). Check the URL and the server.")
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    fn after(events: impl IntoIterator<Item = Event>) -> Navigation {
        let mut navigation = Navigation::default();
        navigation.ask(None, "http://a.test/");
        events.into_iter().for_each(|event| navigation.apply(event));
        navigation
    }

    fn requested(url: &str) -> Event {
        Event::Requested { id: "1".into(), url: url.into() }
    }

    fn answered(status: u16) -> Event {
        Event::Answered { id: "1".into(), response: Response { status, media_type: None, is_attachment: false } }
    }

    fn aborted(id: &str) -> Event {
        Event::RequestFailed { id: id.into(), error: FIREFOX_ABORT.into() }
    }

    #[wasm_bindgen_test]
    fn a_redirect_is_pending_until_its_commit() {
        let redirect = || [requested("http://a.test/"), answered(302), requested("http://b.test/"), answered(200)];
        assert!(after(redirect()).is_pending());
        let landed = after(redirect().into_iter().chain([Event::Committed { url: "http://b.test/".into() }]));
        assert_eq!((&landed.phase, landed.redirected_from()), (&Phase::Arrived, Some("http://a.test/")));
    }

    #[wasm_bindgen_test]
    fn the_end_of_a_replaced_navigation_is_not_ours() {
        let rewritten = Event::MovedWithinDocument { url: "http://old.test/?x".into() };
        let earlier = [aborted("0"), Event::Failed { url: String::new(), error: "net::ERR_ABORTED".into() }, rewritten];
        assert!(after(earlier).is_pending());
    }

    #[wasm_bindgen_test]
    fn endings_without_a_page_are_told_apart() {
        let ending = |events: Vec<Event>| after([requested("http://a.test/")].into_iter().chain(events)).phase;
        assert_eq!(ending(vec![answered(204), aborted("1")]), Phase::Failed(Failure::NoContent(204)));
        assert_eq!(ending(vec![answered(200), aborted("1")]), Phase::Failed(Failure::Download));
        assert_eq!(ending(vec![aborted("1")]), Phase::Failed(Failure::Cancelled));
        assert_eq!(
            ending(vec![answered(500), Event::Failed { url: String::new(), error: "empty".into() }]),
            Phase::Arrived
        );
    }
}
