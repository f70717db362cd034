//! A reply tells what happened, also where the page looks as it did before.

use std::process::{Command, Stdio};

use tablane_tests::*;

in_both_browsers!(
    a_toast_that_came_and_went_is_reported,
    an_answer_on_a_socket_is_waited_for,
    errors_that_an_action_caused_are_named,
    a_retry_stands_outside_the_markers,
);

fn a_toast_that_came_and_went_is_reported(browser: Browser) {
    let page = Fixture::live(browser, "");
    let added = |attributes: &str| {
        format!(
            "document.body.insertAdjacentHTML(`beforeend`, `<div id=toast {attributes}>Échec</div>`); setTimeout(() => toast.remove(), 200)"
        )
    };
    for (on_click, notices) in [
        (added("role=alert"), json!(["Échec"])),
        (added("style=position:fixed;bottom:0"), json!(["Échec"])),
        (
            "line.textContent = `保存しました`; setTimeout(() => (line.textContent = ``), 200)".to_owned(),
            json!(["保存しました"]),
        ),
        ("bar.hidden = false; setTimeout(() => (bar.hidden = true), 200)".to_owned(), json!(["Copied"])),
        (added("role=alert style=color:white"), json!(null)),
    ] {
        page.show(&format!("<button onclick='{on_click}'>Save</button><p id=line></p><p id=bar hidden>Copied</p>"));
        let result = page.click("button", "Save");
        assert_eq!(
            (&result["notices"], result["change"] == "none"),
            (&notices, notices.is_null()),
            "{on_click}: {result}"
        );
    }

    // Between two calls.
    page.operator().eval(&format!("new Promise((done) => {{ {}; setTimeout(done, 400) }})", added("role=status")));
    let read = eventually(|| {
        Some(page.read(json!({"mode": "changes"})))
            .filter(|read| read["notices"].is_array() || read["nodes"] == json!([]))
    });
    assert_eq!((&read["notices"], read.get("remark")), (&json!(["Échec"]), None));
    assert_eq!(page.read(json!({"mode": "changes"})).get("notices"), None);
}

fn an_answer_on_a_socket_is_waited_for(browser: Browser) {
    let mut server = Command::new("node");
    server.current_dir(tests_dir()).stdin(Stdio::null()).args([
        "-e",
        "const server = new (require('ws').Server)({host: '127.0.0.1', port: 0}, () => console.log(server.address().port));
         server.on('connection', (socket) => socket.on('message', (text) => setTimeout(() => socket.send(`Got ${text}`), 150)))",
    ]);
    let (_server, port) = Process::spawn_server(&mut server, |port| Some(port.to_owned()));
    let page = Fixture::automation(
        browser,
        &format!(
            "<button onclick='socket.send(`ping`)'>Send</button><script>socket = new WebSocket('ws://127.0.0.1:{port}');
             socket.onopen = () => document.body.append('Open '); socket.onmessage = ({{data}}) => document.body.append(data)</script>"
        ),
    );
    page.read(json!({"waitFor": "Open"}));
    assert_contains(page.click("button", "Send")["read"].to_string(), "Got ping");
}

fn errors_that_an_action_caused_are_named(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<button onclick='missing()'>Throw</button><button onclick='fetch(`/save?token=abc`, {method: `POST`})'>Save</button>
         <button>Idle</button><script>setInterval(() => { throw Error('unrelated') }, 20)</script>",
    );
    page.site.respond("/save", Response::new("text/plain", "no").status(500));
    let problems = |name| page.click("button", name)["problems"].clone();
    assert_contains(problems("Throw").to_string(), "missing is not defined");
    let failed = problems("Save");
    assert_eq!(failed.as_array().unwrap().len(), 1, "{failed}");
    assert_contains(failed.to_string(), "/save?token=*** 500");
    assert_eq!(problems("Idle"), json!(null));
}

fn a_retry_stands_outside_the_markers(browser: Browser) {
    let page = Fixture::live(browser, "Here");
    let reply = page.reply_to("BrowserRead", json!({"expectedUrl": page.site.url("/elsewhere")}));
    assert_contains(reply.rsplit("</web_content").next().unwrap(), "\nretry: BrowserRead {");
}
