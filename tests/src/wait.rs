//! Waiting for something to happen, with a deadline.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// How long any wait may last. It only ends a test that has already failed, so it is generous.
pub const DEADLINE: Duration = Duration::from_secs(90);

/// Asks again and again until there is an answer.
#[track_caller]
pub fn eventually<T>(ask: impl FnMut() -> Option<T>) -> T {
    poll(ask).expect("the condition did not come true in time")
}

pub(crate) fn poll<T>(mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < DEADLINE {
        if let Some(answer) = ask() {
            return Some(answer);
        }
        thread::sleep(Duration::from_millis(40));
    }
    None
}

/// Locks even after another test has panicked, so that one failure stays one failure.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A value that one thread changes and others wait on.
#[derive(Default)]
pub(crate) struct Watched<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Watched<T> {
    pub fn with<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut lock(&self.value));
        self.changed.notify_all();
        result
    }

    /// The first answer that `ask` gives, or `None` at the deadline.
    pub fn wait<R>(&self, mut ask: impl FnMut(&mut T) -> Option<R>) -> Option<R> {
        let mut answer = None;
        drop(self.changed.wait_timeout_while(lock(&self.value), DEADLINE, |value| {
            answer = ask(value);
            answer.is_none()
        }));
        answer
    }
}
