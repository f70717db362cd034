//! What keeps an automation browser signed in: a named profile, and Playwright's storage-state files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::pipe::Pipe;
use crate::system::home::{self, Home};

const COOKIE_FIELDS: &[&str] =
    &["name", "value", "domain", "path", "secure", "httpOnly", "sameSite", "expires", "partitionKey"];

/// Held for as long as a browser runs on it.
pub struct Profile {
    folder: PathBuf,
    _lock: File,
    saved: String,
}

impl Profile {
    pub fn take(home: &Home, name: &str, agent: &str) -> Result<Self> {
        let folder = home.profiles().join(name);
        home::private_folder(&home.profiles()).and_then(|()| home::private_folder(&folder))?;
        let (lock, holder) = (home::private_file().open(folder.join("in-use"))?, folder.join("holder"));
        if lock.try_lock().is_err() {
            let holder = fs::read_to_string(holder).unwrap_or("another agent".to_owned());
            bail!("the profile {name} is in use by {holder}. End that first; `tablane close` ends a shell's browser");
        }
        fs::write(holder, format!("{agent} (process {})", std::process::id()))?;
        Ok(Self { folder, _lock: lock, saved: String::new() })
    }

    pub fn browser_folder(&self) -> PathBuf {
        self.folder.join("chromium")
    }

    /// The browser forgets session cookies as it ends, and writes the others only every 30 seconds.
    pub async fn save_cookies(&mut self, pipe: &mut Pipe) -> Result<()> {
        let cookies = pipe.call("Storage.getCookies", json!({})).await?.to_string();
        if cookies != self.saved {
            home::write_atomically(&self.folder.join("cookies.json"), cookies.as_bytes())?;
            self.saved = cookies;
        }
        Ok(())
    }

    pub async fn restore_cookies(&self, pipe: &mut Pipe) -> Result<()> {
        let file = self.folder.join("cookies.json");
        if file.exists() {
            let state = StorageState::read(&file)?;
            pipe.call("Storage.clearCookies", json!({})).await?;
            state.apply(pipe).await?;
        }
        Ok(())
    }
}

#[derive(Deserialize)]
pub struct StorageState {
    cookies: Vec<Map<String, Value>>,
    #[serde(default)]
    origins: Vec<Origin>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Origin {
    origin: String,
    #[serde(default)]
    local_storage: Vec<Value>,
}

impl StorageState {
    pub fn read(file: &Path) -> Result<Self> {
        let text = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
        // The parser's own message could quote a cookie.
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            anyhow::anyhow!(
                "{} is not a storage-state file with cookies and origins: see line {}",
                file.display(),
                error.line()
            )
        })
    }

    pub async fn apply(mut self, pipe: &mut Pipe) -> Result<()> {
        for cookie in &mut self.cookies {
            if let Some(Value::String(site)) = cookie.get("partitionKey") {
                cookie["partitionKey"] = json!({ "topLevelSite": site, "hasCrossSiteAncestor": true });
            }
            cookie.retain(|name, value| {
                COOKIE_FIELDS.contains(&name.as_str()) && !(name == "expires" && value.as_f64() < Some(0.0))
            });
        }
        pipe.call("Storage.setCookies", json!({ "cookies": self.cookies })).await?;
        for Origin { origin, local_storage } in self.origins.iter().filter(|origin| !origin.local_storage.is_empty()) {
            let script =
                format!("for (const item of {}) localStorage.setItem(item.name, item.value)", json!(local_storage));
            pipe.run_at(origin, &script).await.with_context(|| format!("the storage of {origin:?} was not set"))?;
        }
        Ok(())
    }
}
