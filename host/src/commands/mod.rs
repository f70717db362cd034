//! The operator's commands. Each gives whether it succeeded.

pub mod call;
pub mod check;
pub mod doctor;
pub mod sites;
