//! Where the binary under test and the test files are.

use std::env;
use std::path::{Path, PathBuf};

/// The `tests` folder of the checkout.
pub fn tests_dir() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The `tablane` under test: `TABLANE_BINARY`, or the one that was built beside this program.
pub fn binary() -> PathBuf {
    env::var_os("TABLANE_BINARY").map(PathBuf::from).unwrap_or_else(|| {
        let this = env::current_exe().unwrap();
        let found = this.ancestors().skip(1).map(|dir| dir.join("tablane")).find(|path| path.is_file());
        found.expect("tablane is not built; run the tests with `cargo xtask e2e`")
    })
}
