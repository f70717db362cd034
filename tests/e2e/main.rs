//! End-to-end tests, a module for each topic. Run them with `cargo xtask e2e [FILTER]`.

mod clients;
mod harness;
mod reading;
mod reading_limits;
