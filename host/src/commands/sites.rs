//! `allow`, `deny`, `forget`, `sites`, `pause` and `resume`.

use std::io::{IsTerminal, stdin};

use anyhow::{Result, ensure};
use tablane_shared::grants::{Access, Grant, GrantEdit, Grants, Site};

use crate::browsers::live::{Connected, Live};
use crate::browsers::name::Name;
use crate::store::{grants_file, pause};
use crate::system::home::Home;
use crate::system::output::say;

fn meaning(access: Access) -> &'static str {
    match access {
        Access::Deny => "never see",
        Access::Read => "read",
        Access::Act => "read and act on",
    }
}

pub async fn allow(home: &Home, site: Site, access: Access, yes: bool) -> Result<bool> {
    if !yes {
        ensure!(stdin().is_terminal(), "allow asks on a terminal, and there is none. The operator can pass --yes");
        eprint!("Let agents {} {site} in your browser, signed in as you? [y/N] ", meaning(access));
        let answer = stdin().lines().next().transpose()?.unwrap_or_default();
        if !["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
            say!("Nothing was changed.")?;
            return Ok(false);
        }
    }
    set(home, site, access).await
}

pub async fn deny(home: &Home, site: Site) -> Result<bool> {
    set(home, site, Access::Deny).await
}

async fn set(home: &Home, site: Site, access: Access) -> Result<bool> {
    let grants = edit(home, GrantEdit::Set(Grant { site: site.clone(), access, during: None })).await?;
    match grants.access_to(&site) {
        Some(other) if other != access => {
            say!("Saved, but a wider entry decides: agents may {} {site}. See `tablane sites`.", meaning(other))?
        }
        _ => say!("Agents may {} {site}.", meaning(access))?,
    }
    Ok(true)
}

pub async fn forget(home: &Home, site: Site) -> Result<bool> {
    let was_listed = grants_file::load(home)?.0.iter().any(|grant| grant.site == site);
    let grants = edit(home, GrantEdit::Forget(site.clone())).await?;
    say!("{}", if was_listed { format!("Forgot {site}.") } else { format!("{site} has no entry of its own.") })?;
    if let Some(access) = grants.access_to(&site) {
        say!("By a wider entry, agents may {} it. See `tablane sites`.", meaning(access))?;
    }
    Ok(true)
}

pub async fn pause(home: &Home, paused: bool) -> Result<bool> {
    pause::set(home, paused)?;
    running_browsers(home).await;
    say!("{}", if paused { "Paused: agents can do nothing until you resume." } else { "Agents may go on." })?;
    Ok(true)
}

/// A bridge reads the grants again whenever someone connects, so calls that are running see the change too.
async fn running_browsers(home: &Home) -> Connected {
    Live::new(home.clone(), Name::given("cli")).connected().await
}

async fn edit(home: &Home, edit: GrantEdit) -> Result<Grants> {
    let grants = grants_file::edit(home, |grants| grants.apply(edit))?;
    running_browsers(home).await;
    Ok(grants)
}

pub async fn list(home: &Home) -> Result<bool> {
    let (mut grants, running) = (grants_file::load(home)?.0, running_browsers(home).await.links);
    grants.retain(|grant| grant.during.as_ref().is_none_or(|run| running.iter().any(|link| link.browser.run == *run)));
    for Grant { site, access, during } in &grants {
        say!("{:<5} {site}{}", access.to_string(), if during.is_some() { "  (until the browser closes)" } else { "" })?;
    }
    if grants.is_empty() {
        say!("No site is granted. Add one with `tablane allow example.com`, or in the toolbar popup.")?;
    }
    Ok(true)
}
