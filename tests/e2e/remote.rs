//! An agent on another machine, which runs `tablane mcp` through ssh.

use std::os::unix::fs::PermissionsExt;

use tablane_tests::*;

#[test]
fn an_agent_reaches_the_operators_browser_over_ssh() {
    let (lease, site) = (Lease::new(Browser::Chromium, Lane::Live), Site::start());
    let (operator, far) = (&lease.home, Home::new());
    for key in ["host", "agent"] {
        assert!(
            far.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", key]).status().unwrap().success()
        );
    }
    // A key that can start the server and nothing else, as docs/installing.md gives it.
    let server = format!("TABLANE_HOME={} {} mcp --json --lanes live", operator.path().display(), binary().display());
    let key = std::fs::read_to_string(far.work_dir().join("agent.pub")).unwrap();
    let keys = far.write("keys", format!("restrict,command=\"{server}\" {key}"));
    std::fs::set_permissions(&keys, PermissionsExt::from_mode(0o600)).unwrap();
    let settings =
        format!("HostKey {}/host\nAuthorizedKeysFile {keys}\nStrictModes no\nUsePAM no\n", far.work_dir().display());
    // As root, sshd wants this folder.
    let _ = std::fs::create_dir_all("/run/sshd");
    let sshd = format!("ProxyCommand=/usr/sbin/sshd -i -f {}", far.write("sshd_config", settings));
    let mut ssh = far.command("ssh");
    ssh.args([
        "-T",
        "-F",
        "none",
        "-i",
        "agent",
        "-o",
        &sshd,
        "-o",
        "StrictHostKeyChecking=no",
        "-o",
        "UserKnownHostsFile=/dev/null",
        "localhost",
    ]);
    let agent = Agent::spawn(&far, ssh, Era::Initialize);
    let script = format!(
        "goto {}\nclick 'Ring'\nwait 'Rung'\nclose",
        site.page("/", "<button onclick='this.after(`Rung`)'>Ring</button>")
    );
    assert_eq!(agent.ok("BrowserRun", json!({"lane": "live", "script": script}))["stepsDone"], 4);
}
