//! Takes the bridge's messages to the tools, and their replies back.

mod bridge;
mod calls;

pub use self::bridge::keep_connected;
