//! The one store of grants, which the command line and every bridge share.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tablane_shared::grants::Grants;

use crate::system::home::{self, Home};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    #[serde(default)]
    grants: Grants,
}

pub fn load(home: &Home) -> Result<Grants> {
    let path = home.grants();
    parse(&path).with_context(|| format!("{} cannot be used; repair or remove it", path.display()))
}

fn parse(path: &Path) -> Result<Grants> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let Some(text) = home::read_if_there(path)? else { return Ok(Grants::default()) };
    let Versioned { version } = toml::from_str(&text)?;
    ensure!(version == FORMAT, "its format is version {version}, and this tablane reads version {FORMAT}");
    Ok(toml::from_str::<Stored>(&text)?.grants)
}

/// Changes the grants under a lock. A file that cannot be read is left as it is.
pub fn edit(home: &Home, change: impl FnOnce(&mut Grants)) -> Result<Grants> {
    let path = home.grants();
    home::private_folder(path.parent().context("the grants are in a folder")?)?;
    let lock = home::private_file().open(path.with_extension("lock"));
    let _lock = lock
        .and_then(|file| file.lock().map(|()| file))
        .with_context(|| format!("cannot change {}", path.display()))?;
    let before = load(home)?;
    let mut grants = before.clone();
    change(&mut grants);
    if grants != before {
        home::write_atomically(
            &path,
            toml::to_string(&Stored { version: FORMAT, grants: grants.clone() })?.as_bytes(),
        )?;
    }
    Ok(grants)
}
