//! What the host needs of the operating system. It knows nothing of browsers or tools.

pub mod home;
pub mod locks;
pub mod output;
pub mod platform;
pub mod signals;
pub mod socket;
pub mod variables;
