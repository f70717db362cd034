//! Set-up and chores: `cargo xtask COMMAND`.

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

fn main() -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.split_first() {
        Some((command, filter)) if command == "e2e" => {
            cmd!(sh, "cargo build --workspace --exclude tablane-extension --bin tablane --test e2e").run()?;
            cmd!(sh, "cargo test --workspace --exclude tablane-extension --test e2e -- --test-threads 2 {filter...}")
                .run()?;
        }
        _ => bail!("usage: cargo xtask e2e [FILTER]"),
    }
    Ok(())
}
