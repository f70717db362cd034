//! Deadlines, and waiting for events within them.

use std::cell::RefCell;
use std::pin::pin;

use futures::channel::oneshot;
use futures::future::{Either, select};
use gloo_timers::future::TimeoutFuture;

/// Milliseconds since the epoch.
pub fn now() -> f64 {
    js_sys::Date::now()
}

pub async fn sleep(ms: u32) {
    TimeoutFuture::new(ms).await;
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Deadline(f64);

impl Deadline {
    pub fn after(ms: u32) -> Self {
        Self(now() + f64::from(ms))
    }

    pub fn left_ms(self) -> u32 {
        (self.0 - now()).ceil().clamp(0.0, i32::MAX.into()) as u32
    }

    pub fn passed(self) -> bool {
        self.left_ms() == 0
    }

    /// This deadline, or `ms` from now if that is sooner.
    pub fn at_most(self, ms: u32) -> Self {
        Self(self.0.min(Self::after(ms).0))
    }

    /// The work's result, or `None` if the deadline came first.
    pub async fn race<T>(self, work: impl Future<Output = T>) -> Option<T> {
        first(async { Some(work.await) }, async {
            sleep(self.left_ms()).await;
            None
        })
        .await
    }
}

/// Whichever finishes first; `a` wins a tie.
pub async fn first<T>(a: impl Future<Output = T>, b: impl Future<Output = T>) -> T {
    match select(pin!(a), pin!(b)).await {
        Either::Left((value, _)) | Either::Right((value, _)) => value,
    }
}

/// Wakes those who wait for some state to change.
#[derive(Default)]
pub struct Signal(RefCell<Vec<oneshot::Sender<()>>>);

impl Signal {
    pub fn notify(&self) {
        self.0.take().into_iter().for_each(drop);
    }

    /// Runs `check` now and after each change, until it gives something.
    pub async fn until<T>(&self, mut check: impl FnMut() -> Option<T>) -> T {
        loop {
            if let Some(value) = check() {
                return value;
            }
            let (waiter, changed) = oneshot::channel();
            self.0.borrow_mut().retain(|other| !other.is_canceled());
            self.0.borrow_mut().push(waiter);
            // The waiter is dropped to wake it.
            let _ = changed.await;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    async fn a_wait_ends_at_its_deadline() {
        assert_eq!(Deadline::after(1).race(Signal::default().until(|| None::<()>)).await, None);
    }

    #[wasm_bindgen_test]
    async fn finished_work_beats_a_passed_deadline() {
        assert_eq!(Deadline::after(0).race(async { 7 }).await, Some(7));
    }

    #[wasm_bindgen_test]
    async fn a_waiter_looks_again_after_each_change() {
        let (signal, count) = (Signal::default(), Cell::new(0));
        let counting = async {
            for _ in 0..3 {
                sleep(0).await;
                count.set(count.get() + 1);
                signal.notify();
            }
        };
        let (seen, ()) = futures::join!(signal.until(|| Some(count.get()).filter(|count| *count >= 2)), counting);
        assert_eq!(seen, 2);
    }
}
