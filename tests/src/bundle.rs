//! Test pages that are built on the npm packages of `tests/package.json`.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Response, Site, tests_dir};

impl Site {
    /// Serves a page of `html` followed by a script, and returns its URL. The script may use JSX, and import any
    /// package of `tests/package.json`, such as React, Vue or an editor. One that says `// mapped` gets a source map.
    #[track_caller]
    pub fn app(&self, path: &str, html: &str, script: &str) -> String {
        let built = tempfile::tempdir().unwrap();
        bundle(script, built.path());
        let serve = |kind: &str, media_type: &str| {
            let body = std::fs::read(built.path().join(format!("stdin.{kind}"))).ok()?;
            Some(self.respond(&format!("{path}.{kind}"), Response::new(&format!("{media_type}; charset=utf-8"), body)))
        };
        let styles = serve("css", "text/css").map(|url| format!(r#"<link rel=stylesheet href="{url}">"#));
        let (styles, script) = (styles.unwrap_or_default(), serve("js", "text/javascript").unwrap());
        if let Ok(map) = std::fs::read(built.path().join("stdin.js.map")) {
            self.respond("/stdin.js.map", Response::new("application/json", map));
        }
        self.page(path, &format!(r#"{styles}<body>{html}<script src="{script}"></script>"#))
    }
}

#[track_caller]
fn bundle(script: &str, folder: &Path) {
    let mut esbuild = Command::new(tests_dir().join("node_modules/.bin/esbuild"));
    esbuild.args(["--bundle", "--minify", "--loader=jsx", "--jsx=automatic", "--log-level=error"]);
    esbuild.args(["--loader:.ttf=dataurl", "--define:global=window"]).arg(format!("--outdir={}", folder.display()));
    esbuild.args(
        script.contains("// mapped").then_some(["--sourcemap", "--sourcefile=src/App.jsx"]).into_iter().flatten(),
    );
    // The build of Vue that compiles templates.
    esbuild.arg("--alias:vue=vue/dist/vue.esm-browser.prod.js").current_dir(tests_dir());
    let started = esbuild.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut esbuild = started.expect("the npm packages are missing; run the tests with `cargo xtask e2e`");
    esbuild.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    let output = esbuild.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
