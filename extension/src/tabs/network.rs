//! The bounded log of a tab's requests.

use std::collections::VecDeque;

use tablane_shared::calls::NetworkRequest;

use crate::browser::requests::{Header, Request};

const MOST_REQUESTS: usize = 500;
const LONGEST_URL: usize = 2000;

pub const LONGEST_BODY: usize = 65_536;

/// As the browser gave them, credentials included.
#[derive(Clone, Default)]
pub struct Details {
    pub request_headers: Vec<Header>,
    pub request_body: Option<String>,
    pub response_headers: Vec<Header>,
    /// The last URL, if it was redirected.
    pub led_to: Option<String>,
}

pub struct Entry {
    pub details: Details,
    pub serial: u32,
    id: String,
    began_at: f64,
    pub initiator: Option<String>,
    pub request: NetworkRequest,
}

#[derive(Default)]
pub struct Log {
    pub entries: VecDeque<Entry>,
    pub dropped: usize,
    pub last_serial: u32,
    /// The request for a page that has not replaced the current one yet.
    next_page: Option<Entry>,
}

impl Log {
    fn entry_for(&mut self, event: &Request) -> Entry {
        self.last_serial += 1;
        let request = NetworkRequest {
            number: self.last_serial,
            method: event.method.clone(),
            url: event.url[..event.url.floor_char_boundary(LONGEST_URL)].to_owned(),
            kind: event.kind.clone(),
            status: None,
            error: None,
            duration_ms: None,
        };
        let (id, initiator) = (event.request_id.clone(), event.initiator.clone());
        let details = Details { request_body: event.body(LONGEST_BODY + 1), ..Details::default() };
        Entry { details, serial: self.last_serial, id, began_at: event.time_stamp, initiator, request }
    }

    pub fn page_requested(&mut self, event: &Request) {
        // A form's own request is worth more than the page that it is redirected to.
        let sent_form =
            self.next_page.take().filter(|page| page.id == event.request_id && page.request.method != "GET");
        self.next_page = sent_form.or_else(|| Some(Entry { initiator: None, ..self.entry_for(event) }));
    }

    /// The log starts again with the new page's own request. Its first resources may be asked for before the commit
    /// is reported.
    pub fn page_committed(&mut self) {
        let page = self.next_page.take();
        self.entries.retain(|entry| page.as_ref().is_some_and(|page| entry.began_at >= page.answered_at()));
        self.dropped = 0;
        page.into_iter().for_each(|page| self.entries.push_front(page));
    }

    pub fn began(&mut self, event: &Request) {
        // A redirect goes on under the same id. Its target may be another site's secret, so the first URL stays.
        if event.url.starts_with("data:") || self.entries.iter().rev().any(|entry| entry.id == event.request_id) {
            return;
        }
        let entry = self.entry_for(event);
        self.entries.push_back(entry);
        if self.entries.len() > MOST_REQUESTS {
            self.entries.pop_front();
            self.dropped += 1;
        }
    }

    fn entry_of(&mut self, event: &Request) -> Option<&mut Entry> {
        self.next_page.iter_mut().chain(self.entries.iter_mut().rev()).find(|entry| entry.id == event.request_id)
    }

    pub fn sent(&mut self, event: &Request) {
        if let Some(entry) = self.entry_of(event).filter(|entry| entry.details.request_headers.is_empty()) {
            entry.details.request_headers = event.request_headers.clone().unwrap_or_default();
        }
    }

    pub fn ended(&mut self, event: &Request) {
        if let Some(Entry { request, began_at, details, .. }) = self.entry_of(event) {
            details.led_to = Some(event.url.clone()).filter(|url| !url.starts_with(&request.url));
            event.response_headers.iter().for_each(|headers| details.response_headers.clone_from(headers));
            request.status = event.status_code.or(request.status);
            request.error.clone_from(&event.error);
            request.duration_ms = Some((event.time_stamp - *began_at) as u32);
        }
    }

    /// Whether a request of one of these kinds, begun after `serial`, still runs.
    pub fn is_running(&self, kinds: &[&str], serial: u32) -> bool {
        self.since(serial).any(|entry| entry.is_running(kinds))
    }

    pub fn since(&self, serial: u32) -> impl Iterator<Item = &Entry> {
        self.entries.iter().rev().take_while(move |entry| entry.serial > serial)
    }
}

impl Entry {
    pub fn is_a_pdf(&self) -> bool {
        let says_so = |header: &Header| header.value.as_ref().is_some_and(|value| value.starts_with("application/pdf"));
        self.details.response_headers.iter().any(says_so)
    }

    pub fn is_running(&self, kinds: &[&str]) -> bool {
        self.request.duration_ms.is_none() && kinds.contains(&&*self.request.kind)
    }
    fn answered_at(&self) -> f64 {
        self.began_at + f64::from(self.request.duration_ms.unwrap_or_default())
    }
}
