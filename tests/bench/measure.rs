//! Timing, and summaries of samples in which some attempts failed.

use std::panic::{self, AssertUnwindSafe};
use std::thread;
use std::time::{Duration, Instant};

use crate::processes::machine_ticks;

/// The result of the work, and the milliseconds that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64() * 1000.0)
}

/// Waits, for two seconds at most, until the machine is all but idle: a browser goes on painting after it has replied.
pub fn calm_down() {
    for _ in 0..40 {
        let before = machine_ticks();
        thread::sleep(Duration::from_millis(50));
        if machine_ticks() - before <= 1 {
            return;
        }
    }
}

/// The harness panics on a failure. Here a failure is a figure, and the run goes on.
pub fn attempt<T>(what: &str, work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).inspect_err(|_| eprintln!("  ^ failed: {what}")).ok()
}

pub fn report_failures_briefly() {
    panic::set_hook(Box::new(|failure| {
        let message: String = failure.payload_as_str().unwrap_or_default().chars().take(900).collect();
        eprintln!("{}", message.trim_end());
    }));
}

/// At most so many of the items, at even distances.
pub fn spread<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let (count, most) = (items.len(), most.min(items.len()));
    items.into_iter().enumerate().filter(|(index, _)| index * most % count < most).map(|(_, item)| item).collect()
}

#[derive(Clone, Default)]
pub struct Samples {
    values: Vec<f64>,
    pub failures: usize,
}

impl Samples {
    pub fn add(&mut self, value: impl Into<Option<f64>>) {
        match value.into() {
            Some(value) => self.values.push(value),
            None => self.failures += 1,
        }
    }

    pub fn median(&self) -> Option<f64> {
        let mut sorted = self.values.clone();
        sorted.sort_by(f64::total_cmp);
        Some(f64::midpoint(*sorted.get(sorted.len() / 2)?, sorted[(sorted.len() - 1) / 2]))
    }

    pub fn last(&self) -> Option<f64> {
        self.values.last().copied()
    }

    pub fn mean(&self) -> Option<f64> {
        (!self.values.is_empty()).then(|| self.values.iter().sum::<f64>() / self.values.len() as f64)
    }

    pub fn max(&self) -> Option<f64> {
        self.values.iter().copied().reduce(f64::max)
    }

    /// How many of all attempts gave a value that passes, as "3 of 4".
    pub fn count(&self, passes: impl Fn(f64) -> bool) -> String {
        let passed = self.values.iter().filter(|value| passes(**value)).count();
        format!("{passed} of {}", self.values.len() + self.failures)
    }

    /// A summary for a table cell. It never hides failures.
    pub fn show(&self, summary: fn(&Self) -> Option<f64>, decimals: usize) -> String {
        match (summary(self), self.failures) {
            (None, 0) => String::new(),
            (None, _) => "failed".to_owned(),
            (Some(value), 0) => crate::report::number(value, decimals),
            (Some(value), failures) => format!("{} ({failures} failed)", crate::report::number(value, decimals)),
        }
    }
}

impl<T: Into<Option<f64>>> FromIterator<T> for Samples {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut samples = Self::default();
        values.into_iter().for_each(|value| samples.add(value));
        samples
    }
}

/// A part of a whole, such as the words that a read holds.
#[derive(Clone, Copy, Default)]
pub struct Share {
    pub part: usize,
    pub whole: usize,
}

impl Share {
    /// All of nothing is there.
    pub fn fraction(self) -> f64 {
        if self.whole == 0 { 1.0 } else { self.part as f64 / self.whole as f64 }
    }

    pub fn count(&mut self, is_part: bool) {
        *self += Self { part: is_part.into(), whole: 1 };
    }
}

impl std::ops::AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        *self = Self { part: self.part + other.part, whole: self.whole + other.whole };
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [part, whole] = [self.part, self.whole].map(|count| crate::report::number(count as f64, 0));
        // Rounded down, so that a near miss does not look like a hit.
        write!(f, "{:.1}% ({part} of {whole})", (self.fraction() * 1000.0).floor() / 10.0)
    }
}
