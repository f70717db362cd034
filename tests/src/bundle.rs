//! Test pages that are built on the npm packages of `tests/package.json`.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{Response, Site, tests_dir};

impl Site {
    /// Serves a page of `html` followed by a script, and returns its URL. The script may use JSX, and import any
    /// package of `tests/package.json`, such as React, Vue or an editor.
    #[track_caller]
    pub fn app(&self, path: &str, html: &str, script: &str) -> String {
        let bundle =
            self.respond(&format!("{path}.js"), Response::new("text/javascript; charset=utf-8", bundle(script)));
        self.page(path, &format!(r#"<body>{html}<script src="{bundle}"></script>"#))
    }
}

#[track_caller]
fn bundle(script: &str) -> Vec<u8> {
    let mut esbuild = Command::new(tests_dir().join("node_modules/.bin/esbuild"));
    esbuild.args(["--bundle", "--minify", "--loader=jsx", "--jsx=automatic", "--log-level=error"]);
    // The build of Vue that compiles templates.
    esbuild.arg("--alias:vue=vue/dist/vue.esm-browser.prod.js").current_dir(tests_dir());
    let started = esbuild.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut esbuild = started.expect("the npm packages are missing; run the tests with `cargo xtask e2e`");
    esbuild.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    let output = esbuild.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
