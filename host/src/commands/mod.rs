//! The operator's commands. Each gives whether it succeeded.

mod call;
mod check;
pub mod cli;
mod doctor;
mod login;
mod sites;
