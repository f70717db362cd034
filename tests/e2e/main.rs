//! End-to-end tests, a module for each topic. Run them with `cargo xtask e2e [FILTER]`.

mod aiming;
mod clients;
mod compositions;
mod connecting;
mod faults;
mod fields;
mod follow;
mod goto;
mod grants;
mod harness;
mod installing;
mod logs;
mod navigation_toolset;
mod operator;
mod outcomes;
mod pagemap;
mod pagemap_content;
mod protocol;
mod reading;
mod reading_limits;
mod screenshots;
mod sharing;
