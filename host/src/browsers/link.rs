//! An agent's connection to one bridge.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tablane_shared::error::{Effect, ErrorCode, ToolResult};
use tablane_shared::json::to_raw;
use tablane_shared::wire::{Browser, Call, CallId, FromAgent, Request, Terms, ToAgent};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::VERSION;
use crate::system::locks::Locked;
use crate::system::socket;

const WELCOME_WITHIN: Duration = Duration::from_secs(5);
const LISTING_WITHIN: Duration = Duration::from_secs(15);
/// The extension bounds each of its waits. This much on top ends a call if the extension itself is stuck.
const SLACK_MS: u64 = 60_000;

/// `None` once the connection has closed.
type Waiting = Arc<Mutex<Option<HashMap<CallId, oneshot::Sender<ToolResult<Box<RawValue>>>>>>>;

pub struct Link {
    pub browser: Browser,
    outbox: mpsc::UnboundedSender<FromAgent>,
    waiting: Waiting,
    last_id: AtomicU32,
}

impl Link {
    /// `None` if no bridge is behind the socket any more.
    pub async fn connect(path: &Path, agent: &str) -> ToolResult<Option<Arc<Self>>> {
        let unreachable = |why: &dyn std::fmt::Display| {
            ErrorCode::NoBrowser.because(format!("{} does not answer: {why}.", path.display()))
        };
        let greeting = async {
            let Some((mut receiver, mut sender)) = socket::connect(path).await? else { return Ok(None) };
            sender.send(FromAgent::Hello { version: VERSION.to_owned(), name: agent.to_owned() }).await?;
            std::io::Result::Ok(receiver.receive().await.map(|welcome| (welcome, receiver, sender)))
        };
        let greeted = timeout(WELCOME_WITHIN, greeting)
            .await
            .map_err(|late| unreachable(&late))?
            .map_err(|error| unreachable(&error))?;
        let Some((ToAgent::Welcome(browser), mut receiver, mut sender)) = greeted else { return Ok(None) };
        let (outbox, mut messages) = mpsc::unbounded_channel();
        let waiting: Waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        let link = Arc::new(Self { browser: browser?, outbox, waiting: waiting.clone(), last_id: AtomicU32::new(0) });
        tokio::spawn(async move {
            let reading = async {
                while let Some(ToAgent::Reply { id, result }) = receiver.receive().await {
                    let waiter = waiting.locked().as_mut().and_then(|waiting| waiting.remove(&id));
                    waiter.map(|waiter| waiter.send(result));
                }
            };
            let writing = async {
                while let Some(message) = messages.recv().await
                    && sender.send(message).await.is_ok()
                {}
            };
            tokio::select! { () = reading => {}, () = writing => {} }
            waiting.locked().take();
        });
        Ok(Some(link))
    }

    pub fn is_open(&self) -> bool {
        self.waiting.locked().is_some()
    }

    /// Dropping the call cancels it in the browser. So does `stop`, after which the browser says how far it came.
    pub async fn call<T: DeserializeOwned>(
        &self,
        request: Request,
        terms: Terms,
        stop: &CancellationToken,
    ) -> ToolResult<T> {
        if stop.is_cancelled() {
            return Err(ErrorCode::Cancelled.because("The call was cancelled."));
        }
        let effect = if request.acts() { Effect::Unknown } else { Effect::None };
        let next_step = if request.acts() { "Read the tab before you repeat anything." } else { "Try again." };
        let lost = || {
            ErrorCode::BrowserDisconnected
                .because(format!("The browser went away. BrowserTabs lists those that are connected. {next_step}"))
        };
        let (id, label, longest) = (
            CallId(self.last_id.fetch_add(1, Ordering::Relaxed)),
            request.label(),
            longest_wait(&request, terms.navigation_ms),
        );
        let (waiter, mut reply) = oneshot::channel();
        self.waiting.locked().as_mut().ok_or_else(lost)?.insert(id, waiter);
        let _cancels = CancelUnlessAnswered { link: self, id };
        let _ = self.outbox.send(FromAgent::Call { id, label, call: to_raw(&Call { terms, request }) });
        let stuck =
            |_| ErrorCode::Timeout.because(format!("The browser does not answer. {next_step}")).with_effect(effect);
        let answered = async {
            match stop.run_until_cancelled(&mut reply).await {
                Some(answer) => answer,
                None => {
                    let _ = self.outbox.send(FromAgent::Cancel(id));
                    reply.await
                }
            }
        };
        let data = timeout(longest, answered).await.map_err(stuck)?.map_err(|_| lost().with_effect(effect))??;
        serde_json::from_str(data.get()).map_err(|error| {
            ErrorCode::BrowserError.because(format!("The extension's reply is malformed: {error}")).with_effect(effect)
        })
    }
}

fn longest_wait(request: &Request, navigation_ms: u32) -> Duration {
    let navigation = u64::from(navigation_ms);
    Duration::from_millis(
        SLACK_MS
            + match request {
                Request::Tabs => return LISTING_WITHIN,
                Request::Ask { within_ms, .. } => u64::from(*within_ms),
                Request::Read(input) => navigation + 2 * u64::from(input.spec.timeout_ms.unwrap_or_default()),
                Request::Act(plan) => {
                    3 * navigation + plan.steps.iter().map(|step| 20_000 + u64::from(step.act.waits_ms())).sum::<u64>()
                }
                _ => navigation,
            },
    )
}

struct CancelUnlessAnswered<'a> {
    link: &'a Link,
    id: CallId,
}

impl Drop for CancelUnlessAnswered<'_> {
    fn drop(&mut self) {
        if self.link.waiting.locked().as_mut().is_some_and(|waiting| waiting.remove(&self.id).is_some()) {
            let _ = self.link.outbox.send(FromAgent::Cancel(self.id));
        }
    }
}
