//! What a server tells the bridges of its automation browser, in a file beside their sockets.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tablane_shared::json::to_text;
use tablane_shared::wire::Credentials;

use crate::store::files::Folders;
use crate::system::home;

const FILE: &str = "brief.json";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Brief {
    /// Where `file:` URLs may lead.
    pub files: Folders,
    pub credentials: Vec<Credentials>,
    /// The browser's executable.
    pub program: std::path::PathBuf,
}

impl Brief {
    pub fn write(&self, folder: &Path) -> anyhow::Result<()> {
        home::write_atomically(&folder.join(FILE), to_text(self).as_bytes())
    }

    pub fn read(folder: Option<&Path>) -> Self {
        let text = folder.and_then(|folder| std::fs::read(folder.join(FILE)).ok());
        text.and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default()
    }
}
