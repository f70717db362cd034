//! `tablane run`: a browser that lasts, its profiles, and the operator's options for it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tablane_tests::*;

fn keeper_in(home: &Home) -> Option<i32> {
    processes_naming(&home.path()).into_iter().find(|(_, line)| line.contains("keep-session")).map(|(pid, _)| pid)
}

fn await_nothing_left(home: &Home) {
    eventually(|| processes_naming(&home.path()).is_empty().then_some(()));
}

#[test]
fn a_browser_lasts_from_command_to_command_and_leaves_nothing() {
    let (home, site) = (Home::new(), Site::start());
    let goto = format!("goto {}", site.page("/", "<button onclick='this.textContent += 1'>Count</button>"));
    home.ok(&["run", &goto]);
    assert_contains(home.ok(&["run", "click 'Count'"]), "Count1");
    assert_contains(home.ok(&["call", "BrowserRead", r#"{"tabId":100001}"#]), "Count1");
    assert_contains(home.err(&["run", "click 'Nothing'"]), "no_target");
    assert_contains(home.err(&["run", "read", "--name", "other"]), "start with goto");
    assert_contains(home.err(&["run", "read", "--headed"]), "tablane close");
    let shot = home.ok(&["run", "screenshot"]);
    assert!(fs::read(shot.trim_end().rsplit(' ').next().unwrap()).unwrap().starts_with(b"\xff\xd8"), "{shot}");
    assert_eq!(listening_ports(&processes_naming(&home.path())), [""; 0]);
    home.ok(&["close", "--name", "other"]);

    kill(keeper_in(&home).unwrap());
    await_nothing_left(&home);
    assert_contains(home.ok(&["run", &goto, "close"]), "closed");
    assert_contains(home.ok(&["run", &goto]), "[Count]");

    let upgraded = home.write("tablane", [fs::read(binary()).unwrap(), vec![0]].concat());
    fs::set_permissions(&upgraded, PermissionsExt::from_mode(0o700)).unwrap();
    let after = eventually(|| home.command(&upgraded).args(["run", "help goto"]).output().ok());
    assert!(after.status.success() && String::from_utf8_lossy(&after.stderr).contains("were closed"), "{after:?}");
    assert_eq!(home.ok(&["close", "--all"]), "Closed.\n");
    await_nothing_left(&home);
    assert_eq!(fs::read_dir(home.temp_dir()).unwrap().count(), 0);
}

#[test]
fn an_idle_browser_ends_unless_a_server_has_a_page_open() {
    let (home, site) = (Home::new(), Site::start());
    assert!(home.tablane(&["run", "help"]).env("TABLANE_IDLE_SECONDS", "1").output().unwrap().status.success());
    await_nothing_left(&home);
    let agent = home.agent().env("TABLANE_IDLE_SECONDS", "4").start();
    let tab =
        agent.open(Lane::Automation, &site.page("/", "<script>setTimeout(() => fetch('/later'), 5000)</script>Open"));
    site.wait_for_request("/later");
    tab.run("find 'Open'\nclose");
    eventually(|| (processes_naming(&home.path()).len() == 1).then_some(()));
    assert_eq!(agent.open(Lane::Automation, &site.url("/")).words(), "Open");
}

#[test]
fn a_profile_keeps_a_sign_in_and_says_who_uses_it() {
    let (home, site) = (Home::new(), Site::start());
    site.respond(
        "/in",
        Response::html("<script>localStorage.theme = 'sea'</script>").header("set-cookie", "visit=ada; HttpOnly"),
    );
    let me = site.handle("/me", |request| {
        let script = "<script>document.write(' theme=' + localStorage.theme + ' tone=' + localStorage.tone)</script>";
        Response::html(&format!("{}{script}", request.header("cookie").unwrap_or("nobody")))
    });
    let cookie =
        json!({"name": "old", "value": "kept", "domain": "127.0.0.1", "path": "/", "expires": -1, "sameSite": "Lax"});
    let origin = json!({"origin": site.url(""), "localStorage": [{"name": "tone", "value": "\"low\""}]});
    let state = home.write("state.json", format!("\u{feff}{}", json!({"cookies": [cookie], "origins": [origin]})));
    home.ok(&["login", "--profile", "Work", "--storage-state", &state]);
    home.ok(&["run", "--profile", "work", &format!("goto {}", site.url("/in"))]);
    assert_contains(home.err(&["read", &me, "--profile", "work"]), "in use by cli (process");
    home.ok(&["close"]);
    let page = home.ok(&["read", &me, "--profile", "work"]);
    ["old=kept", "visit=ada", "theme=sea", "tone=\"low\""].iter().for_each(|kept| assert_contains(&page, kept));
    assert_eq!(fs::metadata(home.path().join("profiles/work")).unwrap().permissions().mode() & 0o077, 0);
    assert_contains(
        home.err(&["read", &me, "--storage-state", &home.write("bad.json", "[]")]),
        "not a storage-state file",
    );
    assert_contains(home.err(&["read", &me, "--profile", "../x"]), "letters, digits");
}

#[test]
fn certificates_passwords_and_proxies_are_the_operators_to_give() {
    let (home, site, other, secure) = (Home::new(), Site::start(), Site::start(), SelfSignedServer::start());
    let guarded = |status, asked: &'static str, given: &'static str| {
        move |request: &Request| match request.header(given) {
            Some("Basic YWRhOnMvY3JldDk=") => Response::html("Welcome"),
            _ => Response::html("Who?").status(status).header(asked, "Basic realm=\"staff\""),
        }
    };
    for site in [&site, &other] {
        site.handle("/staff", guarded(401, "www-authenticate", "authorization"));
    }
    site.handle("/proxied", guarded(407, "proxy-authenticate", "proxy-authorization"));
    let with_password = site.url("").replace("//", "//ada:s%2Fcret9@");
    let pem = home.write("ca.pem", &secure.certificate);
    home.ok(&[
        "run",
        "--basic-auth",
        &with_password,
        "--ca-cert",
        &pem,
        &format!("goto {}", secure.url_on("dev.test")),
    ]);
    let goto = |url: String| home.run(&["run", &format!("goto {url}")]).stdout;
    let told = |url| String::from_utf8(goto(url)).unwrap();
    assert_contains(told(SelfSignedServer::start().url_on("127.0.0.1")), "s_server");
    assert_contains(told(secure.url_on("other.test")), "TLS");
    assert_contains(told(site.url("/staff")), "Welcome");
    assert_lacks(told(other.url("/staff")), "Welcome");
    home.ok(&["close"]);

    // The tests' own launcher turns proxies off.
    let script = fs::read_to_string(home.launcher(Browser::Chromium)).unwrap().replace("--no-proxy-server", "");
    let launcher = home.write("chromium", script);
    fs::set_permissions(&launcher, PermissionsExt::from_mode(0o700)).unwrap();
    let mut read = home.tablane(&["read", "http://far.test/proxied", "--proxy", &with_password]);
    assert_contains(
        String::from_utf8(read.env("TABLANE_BROWSER", launcher).output().unwrap().stdout).unwrap(),
        "Welcome",
    );
}
