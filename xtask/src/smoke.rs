//! A short run through a finished binary, for the systems that the end-to-end tests do not run on.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use crate::setup::{self, CHROMIUM, MINGW, WINE};
use crate::step;

const WINDOWS: &str = "x86_64-pc-windows-gnu";
/// Rust's runtime asks for this function, which Wine 8 lacks.
const RANDOM_BYTES: &str = "char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *to, unsigned long long count) { return SystemFunction036(to, count); }";
const FLAGS: [&str; 7] = [
    "--headless",
    "--no-sandbox",
    "--no-first-run",
    "--use-mock-keychain",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// `TABLANE_BROWSER` must name a Chromium that takes `--load-extension`, as Chrome for Testing does.
pub fn native(sh: &Shell, binary: &Path) -> Result<()> {
    let browser = sh.var_os("TABLANE_BROWSER").context("name Chromium or Chrome for Testing in TABLANE_BROWSER")?;
    let scratch = sh.create_temp_dir()?;
    let (home, profile, url) = (scratch.path().join("a hôme"), scratch.path().join("profile"), serve()?);
    let _home = sh.push_env("TABLANE_HOME", &home);
    let tablane = [binary.to_owned()];
    cmd!(sh, "{binary} install --browser chrome-for-testing --browser chromium --profile {profile}").run()?;
    step("The automation lane", || job(sh, &tablane, "automation", &url))?;
    step("The live lane", || live(sh, &tablane, Path::new(&browser), &home, &profile, &url))
}

pub fn under_wine(sh: &Shell) -> Result<()> {
    setup::system_packages(sh, &[CHROMIUM, MINGW])?;
    setup::system_packages(sh, &WINE)?;
    setup::wasm_target(sh)?;
    setup::rust_target(sh, WINDOWS)?;
    step("Building for Windows", || Ok(cmd!(sh, "cargo build --package tablane --target {WINDOWS}").run()?))?;
    let (scratch, target) = (sh.create_temp_dir()?, setup::target_dir(sh));
    let (prefix, home, profile) = (target.join("wine"), scratch.path().join("a hôme"), scratch.path().join("profile"));
    let _wine = [("WINEPREFIX", prefix.as_os_str()), ("WINEDEBUG", "-all".as_ref()), ("LC_ALL", "C.UTF-8".as_ref())]
        .map(|(name, value)| sh.push_env(name, value));
    cmd!(sh, "wine wineboot --init").ignore_stderr().run()?;
    let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
    cmd!(sh, "x86_64-w64-mingw32-gcc -shared -x c - -o {library} -ladvapi32").stdin(RANDOM_BYTES).run()?;
    let _home = sh.push_env("TABLANE_HOME", format!("Z:{}", home.display()));
    let tablane = [PathBuf::from("wine"), target.join(WINDOWS).join("debug/tablane.exe")];
    let (wine, binary) = (&tablane[0], &tablane[1]);
    cmd!(sh, "{wine} {binary} install --browser chromium").run()?;
    cmd!(sh, "wine reg query 'HKCU\\Software\\Chromium\\NativeMessagingHosts\\tablane'").run()?;

    // A Linux browser reads no registry, and starts no Windows program by itself.
    let wrapper = scratch.path().join("host");
    sh.write_file(
        &wrapper,
        format!("#!/bin/sh\nunset TABLANE_HOME\nexec wine '{}/bin/tablane.exe' \"$@\"\n", home.display()),
    )?;
    cmd!(sh, "chmod +x {wrapper}").run()?;
    let mut manifest: Value = sh.read_file(home.join("extension/chromium-host/tablane.json"))?.parse()?;
    manifest["path"] = json!(wrapper);
    sh.write_file(profile.join("NativeMessagingHosts/tablane.json"), manifest.to_string())?;
    step("The live lane, over a named pipe", || live(sh, &tablane, Path::new("chromium"), &home, &profile, &serve()?))
}

fn live(sh: &Shell, tablane: &[PathBuf], browser: &Path, home: &Path, profile: &Path, url: &str) -> Result<()> {
    let (program, rest) = (&tablane[0], &tablane[1..]);
    cmd!(sh, "{program} {rest...} allow 127.0.0.1 --act --yes").run()?;
    let mut command = Command::from(cmd!(
        sh,
        "{browser} {FLAGS...} --user-data-dir={profile} --load-extension={home}/extension/chromium about:blank"
    ));
    let _browser = Running(command.stderr(Stdio::null()).spawn()?);
    let is_connected = |_| {
        std::thread::sleep(Duration::from_millis(100));
        sh.read_dir(home.join("run"))
            .is_ok_and(|files| files.iter().any(|file| file.extension().is_some_and(|ending| ending == "sock")))
    };
    ensure!((0..600).any(is_connected), "the browser started no host");
    job(sh, tablane, "live", url)?;
    Ok(cmd!(sh, "{program} {rest...} uninstall").run()?)
}

/// Two commands, so that the session between them is tried too.
fn job(sh: &Shell, tablane: &[PathBuf], lane: &str, url: &str) -> Result<()> {
    let (program, rest, goto) = (&tablane[0], &tablane[1..], format!("goto {url}"));
    cmd!(sh, "{program} {rest...} run --lane {lane} {goto}").run()?;
    let script = "click 'Onward'\nfill 'Name' 'Ada'\npress Control+a\ntype 'Grace'\nread";
    let page = cmd!(sh, "{program} {rest...} run -").stdin(script).read();
    cmd!(sh, "{program} {rest...} close").run()?;
    let page = page?;
    ensure!(page.contains("=\"Grace\""), "the script did not do its work:\n{page}");
    Ok(())
}

fn serve() -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}/", listener.local_addr()?);
    let answer = |mut stream: std::net::TcpStream| {
        let head: Vec<String> =
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let page =
            if head.concat().starts_with("GET /next") { "<input aria-label=Name>" } else { "<a href=/next>Onward</a>" };
        write!(stream, "HTTP/1.0 200 OK\r\ncontent-type: text/html\r\n\r\n{page}")
    };
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(std::thread::spawn(move || answer(stream))))
    });
    Ok(url)
}
