//! The operator's options for how the automation browser starts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Args;
use serde::{Deserialize, Serialize};
use tablane_shared::wire::Credentials;
use url::Url;

#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[command(next_help_heading = "The automation browser")]
pub struct Launch {
    /// Show its window
    #[arg(long)]
    pub headed: bool,
    /// Keep its cookies and storage under this name
    #[arg(long, value_name = "NAME", value_parser = profile_name)]
    pub profile: Option<String>,
    /// Start with the cookies and storage of a Playwright storage-state file
    #[arg(long, value_name = "FILE", value_parser = existing_file)]
    pub storage_state: Option<PathBuf>,
    /// Send its requests through a proxy, as http://user:password@host:3128 or socks5://host:1080
    #[arg(long, value_name = "URL", env = "TABLANE_PROXY", hide_env_values = true)]
    pub proxy: Option<String>,
    /// Also trust the authorities in a PEM file
    #[arg(long, value_name = "FILE", value_parser = existing_file)]
    pub ca_cert: Vec<PathBuf>,
    /// Answer an origin's request for a password, as https://user:password@host
    #[arg(long, value_name = "URL", env = "TABLANE_BASIC_AUTH", hide_env_values = true)]
    pub basic_auth: Vec<String>,
}

fn profile_name(name: &str) -> Result<String> {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    ensure!(is_plain && (1..=64).contains(&name.len()), "a profile's name has 1 to 64 letters, digits, - and _");
    Ok(name.to_lowercase())
}

fn existing_file(path: &str) -> std::io::Result<PathBuf> {
    Path::new(path).canonicalize()
}

/// No message repeats the URL, which may hold a password.
fn address(option: &str, text: &str, schemes: &[&str]) -> Result<Url> {
    let url = Url::parse(&if text.contains("://") { text.to_owned() } else { format!("{}://{text}", schemes[0]) });
    let url = url.with_context(|| format!("{option} is not a URL; in a password, write / # ? as %2F %23 %3F"))?;
    ensure!(schemes.contains(&url.scheme()) && url.has_host(), "{option} takes a host, by {}", schemes.join(", "));
    Ok(url)
}

impl Launch {
    pub fn proxy(&self) -> Result<Option<Url>> {
        let text = self.proxy.as_deref().filter(|text| !text.is_empty());
        text.map(|text| address("--proxy", text, &["http", "https", "socks5"])).transpose()
    }

    pub fn credentials(&self) -> Result<Vec<Credentials>> {
        let sites = self
            .basic_auth
            .iter()
            .filter(|text| !text.is_empty())
            .map(|text| address("--basic-auth", text, &["https", "http"]));
        let sites: Vec<Url> = sites.collect::<Result<_>>()?;
        ensure!(sites.iter().all(|site| site.password().is_some()), "--basic-auth takes https://user:password@host");
        let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let of = |url: Url, is_for_proxy| {
            let (origin, username) = (url.origin().ascii_serialization(), decoded(url.username()));
            Some(Credentials { origin, is_for_proxy, username, password: decoded(url.password()?) })
        };
        Ok(sites
            .into_iter()
            .filter_map(|site| of(site, false))
            .chain(self.proxy()?.and_then(|proxy| of(proxy, true)))
            .collect())
    }

    /// Each as base64 of its DER form.
    pub fn authorities(&self) -> Result<Vec<String>> {
        let mut all = Vec::new();
        for file in &self.ca_cert {
            let blocks = pem::parse_many(std::fs::read(file)?).unwrap_or_default();
            let own: Vec<_> = blocks.iter().filter(|block| block.tag() == "CERTIFICATE").collect();
            ensure!(!own.is_empty(), "--ca-cert {}: it holds no PEM certificate", file.display());
            all.extend(own.into_iter().map(|block| BASE64_STANDARD.encode(block.contents())));
        }
        Ok(all)
    }
}
