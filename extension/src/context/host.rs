//! What only the host knows: the answers to questions, and the operator's credentials for the automation lane.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};

use futures::channel::oneshot;
use tablane_shared::urls;
use tablane_shared::wire::{Credentials, FromExtension, Question, Verdict};

use super::connection;
use crate::browser::requests::Request;
use crate::browser::time::Deadline;

const REMEMBERED_CHALLENGES: usize = 200;

thread_local! {
    static LAST_QUESTION: Cell<u32> = Cell::default();
    static WAITING: RefCell<HashMap<u32, oneshot::Sender<Verdict>>> = RefCell::default();
    static CREDENTIALS: RefCell<Vec<Credentials>> = RefCell::default();
    /// The requests that have been given credentials, whether those were the proxy's, and when they were asked for.
    static ANSWERED: RefCell<VecDeque<(String, bool, f64)>> = RefCell::default();
}

pub async fn ask(question: Question, deadline: Deadline) -> Option<Verdict> {
    let (id, (waiter, verdict)) = (LAST_QUESTION.replace(LAST_QUESTION.get() + 1), oneshot::channel());
    WAITING.with_borrow_mut(|waiting| waiting.insert(id, waiter));
    connection::send(&FromExtension::Ask(id, question));
    deadline.race(verdict).await?.ok()
}

pub fn answered(id: u32, verdict: Verdict) {
    WAITING.with_borrow_mut(|waiting| waiting.remove(&id)).map(|waiter| waiter.send(verdict));
}

pub fn set_credentials(credentials: Vec<Credentials>) {
    CREDENTIALS.set(credentials);
}

/// Once for each request: a second challenge means that they are wrong. Two listeners may hear of the first.
pub fn credentials_for(Request { request_id, url, is_proxy, time_stamp, .. }: &Request) -> Option<Credentials> {
    let is_proxy = *is_proxy;
    let fits = |own: &&Credentials| own.is_for_proxy == is_proxy && (is_proxy || own.origin == urls::origin_only(url));
    let credentials = CREDENTIALS.with_borrow(|all| all.iter().find(fits).cloned())?;
    ANSWERED.with_borrow_mut(|answered| {
        let is_first =
            !answered.iter().any(|(id, proxy, at)| (id, *proxy) == (request_id, is_proxy) && at != time_stamp);
        answered.push_front((request_id.clone(), is_proxy, *time_stamp));
        answered.truncate(REMEMBERED_CHALLENGES);
        is_first.then_some(credentials)
    })
}
