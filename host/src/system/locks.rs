//! Locks that a panic does not poison.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub trait Locked<T> {
    /// No lock here guards a change of several steps, so a panic under one leaves nothing half done.
    fn locked(&self) -> MutexGuard<'_, T>;
}

impl<T> Locked<T> for Mutex<T> {
    fn locked(&self) -> MutexGuard<'_, T> {
        self.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
