//! What an agent is called in the popup and the log. Its live tabs belong to that name.

use std::sync::{Arc, OnceLock};

const LONGEST_CLIENT_NAME: usize = 40;

/// Fixed at its first use.
#[derive(Clone, Default)]
pub struct Name(Arc<OnceLock<String>>);

impl Name {
    pub fn given(name: &str) -> Self {
        Self(Arc::new(name.to_owned().into()))
    }

    /// Takes the MCP client's name, unless it has one. The process id keeps two of one kind apart.
    pub fn after_client(&self, client: &str) -> &str {
        self.0.get_or_init(|| {
            let plain: String = client
                .chars()
                .filter(|c| c.is_alphanumeric() || " -_.".contains(*c))
                .take(LONGEST_CLIENT_NAME)
                .collect();
            format!(
                "{} #{}",
                Some(plain.trim()).filter(|plain| !plain.is_empty()).unwrap_or("agent"),
                std::process::id()
            )
        })
    }

    pub fn get(&self) -> &str {
        self.after_client("")
    }
}
