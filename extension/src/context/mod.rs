//! What every call is served under: the lane, the grants, the agents, the operator and the known secrets.

pub mod access;
pub mod agents;
pub mod call;
pub mod connection;
pub mod desk;
pub mod grants;
pub mod host;
pub mod operator;
pub mod run;
pub mod running;
pub mod secrets;
