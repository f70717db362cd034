//! BrowserRun: a whole job in one call.

use tablane_tests::*;

in_both_browsers!(
    a_job_goes_on_across_pages_dialogs_and_popups,
    a_miss_does_nothing_and_shows_what_is_there,
    a_login_that_the_script_does_not_fill_stops_it,
    type_sends_each_key_and_drag_wires_two_points,
    a_selector_finds_only_what_a_read_could_show,
    copies_of_a_tab_are_one_target,
    a_link_that_names_a_checkbox_is_the_one_to_click,
    a_target_that_was_there_before_is_taken_only_after_the_steps_timers,
    a_stop_ends_only_its_own_job,
    a_hidden_tab_keeps_time_through_later_steps,
);

/// A list of customers at `/`, whose form posts to `/save`.
pub fn serve_customers(site: &Site, rows: &[(&str, &str)], fields: &[&str]) {
    let row = |(name, town): &(&str, &str)| format!("<tr><td>{name}<td>{town}<td><a href='/edit?of={town}'>Edit</a>");
    site.page("/", &format!("<h1>Customers</h1><table>{}</table>", rows.iter().map(row).collect::<String>()));
    let fields: String = fields.iter().map(|name| format!("<p><label>{name} <input name='{name}'></label>")).collect();
    site.handle("/edit", move |request| {
        let town = request.param("of").unwrap_or_default();
        Response::html(&format!("<form method=post action='/save?of={town}'>{fields}<p><button>Save</button></form>"))
    });
    site.page("/save", "<p role=status>Customer updated</p>");
}

pub const CUSTOMERS: &[(&str, &str)] =
    &[("Ottilie Varga", "Oslo"), ("Ottilie Varga", "Bergen"), ("Ivo Brandt", "Kiel")];

fn a_job_goes_on_across_pages_dialogs_and_popups(browser: Browser) {
    for lane in Lane::BOTH {
        let page = Fixture::new(browser, lane, "Start");
        serve_customers(&page.site, CUSTOMERS, &["Note", "Credit limit"]);
        let job = "goto /\n?click 'Accept cookies'\nclick 'Edit' in 'Bergen'\nfill 'credit limit:' '9500'\nclick 'Save'\nfind 'updated'";
        let result = page.run(job);
        let saved = page.site.wait_for_request("/save");
        assert_eq!([saved.param("of"), saved.param("Credit limit")], [Some("Bergen".into()), Some("9500".into())]);
        assert_contains(result["reads"][0].to_string(), "Customer updated");
        assert_contains(result["notes"].to_string(), "2");

        page.site.page("/terms", "<button onclick=\"confirm('Sure?') && fetch('/agreed')\">Agree</button>");
        page.show("<a href=/terms target=_blank>Terms</a>");
        page.run("click 'Terms'\nclick 'Agree'\ndialog accept\nclose");
        assert_eq!(page.site.wait_for_requests("/agreed", 1).len(), 1);
    }
}

fn a_miss_does_nothing_and_shows_what_is_there(browser: Browser) {
    let page = Fixture::live(browser, "Start");
    serve_customers(&page.site, CUSTOMERS, &["Note", "Credit limit"]);
    let error = page.run_err("goto /\nclick 'Edit' in 'Ottilie Varga'");
    assert_eq!(
        (&error["code"], &error["line"], &error["effect"]),
        (&json!("ambiguous_target"), &json!(2), &json!("none"))
    );
    ["Oslo", "Bergen"].iter().for_each(|row| assert_contains(error["page"].as_str().unwrap(), row));
    let error = page.run_err("click 'Edit' in 'Kiel'\nfill 'Discount' '5'\nclick 'Save'");
    assert_eq!((&error["code"], &error["stepsDone"]), (&json!("no_target"), &json!(1)));
    assert_contains(error["page"].as_str().unwrap(), "Credit limit");
    let error = page.run_err("click 'Save'\nclick Save now");
    assert_eq!(error["code"], "invalid_arguments");
    assert_contains(error["message"].as_str().unwrap(), "line 2");
    assert!(page.site.requests("/save").is_empty());
}

pub const LOGIN: &str = "<h1>Sign in</h1><form method=post action=/session><label>Name <input name=name></label>
    <label>Password <input type=password name=password></label><button>Save</button></form>";

fn a_login_that_the_script_does_not_fill_stops_it(browser: Browser) {
    let page = Fixture::live(browser, "Start");
    page.site.page("/login", LOGIN);
    page.site.redirect("/profile", "/login");
    assert_eq!(page.run_err("goto /profile\nfill 'Name' 'Ada'\nclick 'Save'")["code"], "unexpected_barrier");
    assert!(page.site.requests("/session").is_empty());
    page.run("goto /profile\nfill 'Name' 'ada'\nfill 'Password' 'tidal-otter-9' submit");
    assert_eq!(page.site.wait_for_request("/session").param("password").unwrap(), "tidal-otter-9");
}

fn type_sends_each_key_and_drag_wires_two_points(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<input aria-label=Code onkeydown="document.title += event.key + ';'">
        <svg width=400 height=200 onmousedown="window.from = event.target.id" onmouseup="fetch(`/wire?from=${from}&to=${event.target.id}`)">
        <circle id=out cx=40 cy=50 r=8 /><circle id=in cx=300 cy=150 r=8 /></svg>"#,
    );
    page.run("type 'Code' 'aß1'\ndrag css:'#out' to css:'#in'");
    assert_eq!(page.title(), "a;ß;1;");
    assert_eq!(page.site.wait_for_request("/wire").uri.query(), Some("from=out&to=in"));
}

fn a_selector_finds_only_what_a_read_could_show(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<p>Shown</p><p hidden id=key>k-123</p><input type=password value=hunter22 aria-label=Key>",
    );
    assert_lacks(page.run("read css:'#key'\nread css:'p'").to_string(), "k-123");
    let [right, wrong] = ["hunter", "wrong"].map(|start| page.run_err(&format!("wait css:'input[value^={start}]' 1s")));
    assert_eq!(right["code"], wrong["code"]);
}

#[test]
fn a_long_script_reports_progress_and_stops_when_it_is_cancelled() {
    let page = Fixture::automation(
        Browser::Chromium,
        "<button onclick=\"fetch('/one')\">One</button><button onclick=\"fetch('/two')\">Two</button>",
    );
    let arguments = page.args(json!({"script": "reload\nclick 'One'\nwait 'Never' 60s\nclick 'Two'"}));
    let call = page.agent.start_request(
        "tools/call",
        json!({"name": "BrowserRun", "arguments": arguments, "_meta": {"progressToken": "job"}}),
    );
    assert_eq!(page.agent.notification("notifications/progress")["total"], 4.0);
    page.site.wait_for_request("/one");
    call.cancel();
    page.run("click 'One'");
    assert!(page.site.requests("/two").is_empty());
    let error = page.run_err(&"click 'Two'\n".repeat(501));
    assert_contains(error["message"].as_str().unwrap(), "at most 500 steps");
}
fn copies_of_a_tab_are_one_target(browser: Browser) {
    let tab = |panel| format!("<div role=tablist><button role=tab aria-controls={panel}>Roles</button></div>");
    let panels = "<p id=a></p><p id=b></p><script>onclick = () => a.append('Opened')</script>";
    let page = Fixture::automation(
        browser,
        &[tab("a"), tab("a").replace("Roles", "\n  Roles <svg></svg>"), panels.into()].concat(),
    );
    page.run("click 'Roles'\nwait 'Opened'");
    page.show(&[tab("a"), tab("b"), panels.into()].concat());
    assert_eq!(page.run_err("click 'Roles'")["code"], "ambiguous_target");
}

#[test]
fn a_server_with_one_lane_needs_none_named() {
    let (lease, site) = (Lease::new(Browser::Chromium, Lane::Live), Site::start());
    let agent = lease.home.agent().args(&["--lanes", "live"]).start();
    let opened = agent.ok("BrowserGoto", json!({"url": site.page("/", "Start")}));
    assert_eq!(opened["lane"], "live");
    Tab::new(&agent, &opened).act(json!({"action": "close_tab"}));
}
fn a_target_that_was_there_before_is_taken_only_after_the_steps_timers(browser: Browser) {
    let page = Fixture::automation(
        browser,
        "<button onclick='this.className = `on`; setTimeout(() => (list.innerHTML = row(`Old`)), 400)'>Archive</button><div id=list></div>
         <script>const row = (name) => `<button onclick='document.title = \"${name}\"'>Empty it</button>`; list.innerHTML = row('New')</script>",
    );
    assert_eq!(page.run("click 'Archive'\nclick 'Empty it'")["title"], "Old");
}
fn a_stop_ends_only_its_own_job(browser: Browser) {
    let page = Fixture::live(browser, "Start");
    serve_customers(&page.site, CUSTOMERS, &["Note"]);
    let job = |town, field| {
        format!("goto {}\nclick 'Edit' in '{town}'\nfill '{field}' 'x'\nclick 'Save'", page.site.url("/"))
    };
    let script = [job("Oslo", "Note"), job("Bergen", "Memo"), job("Kiel", "Note")].join("\n---\n");
    let saved = || page.site.requests("/save").iter().map(|request| request.param("of").unwrap()).collect::<Vec<_>>();

    let reply = page.call("BrowserRun", json!({"script": script}));
    let result: Value = serde_json::from_str(&reply.text).unwrap();
    let jobs = result["jobs"].as_array().unwrap();
    assert!(reply.is_error);
    assert_eq!((&result["error"]["code"], &result["error"]["line"]), (&json!("no_target"), &json!(8)));
    assert_eq!(jobs.iter().map(|job| job["error"].is_null()).collect::<Vec<_>>(), [true, false, true]);
    assert_eq!(jobs[2]["lane"], "live");
    assert_eq!(saved(), ["Oslo", "Kiel"]);

    page.run(&format!("find 'updated'\n--- tab {}\nfill 'Note' 'x'\nclick 'Save'", jobs[1]["tabId"]));
    assert_eq!(saved(), ["Oslo", "Kiel", "Bergen"]);
    assert_contains(page.run_err(&format!("{}\n--- tab", job("Oslo", "Note")))["message"].to_string(), "line 5");
    assert_eq!(saved().len(), 3);
}

/// A browser gives such a tab one timeout a second.
fn a_hidden_tab_keeps_time_through_later_steps(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<script>const count = (left) => left ? setTimeout(count, 15, left - 1) : document.body.append('Gespeichert')</script>\
         <button onclick='setTimeout(count, 1500, 60)'>Speichern</button>",
    );
    page.run("click 'Speichern'\nwait 'Gespeichert' 30s");
}

#[test]
fn a_missed_choice_leaves_a_plain_field_as_it_was_and_a_missed_click_names_the_forms_button() {
    let page = Fixture::automation(
        Browser::Chromium,
        "<form><label>Sortie <input value=charge></label><p><button>Créer</button></form>",
    );
    assert_eq!(page.run_err("select 'Sortie' 'message entier'")["code"], "value_rejected");
    assert_eq!(page.find("textbox", "Sortie")["value"], "charge");
    assert_contains(page.run_err("click 'Ajouter'")["page"].as_str().unwrap(), "near: [Créer]");
}

fn a_link_that_names_a_checkbox_is_the_one_to_click(browser: Browser) {
    let page =
        Fixture::automation(browser, "<input type=checkbox aria-labelledby=name> <a id=name href=/pedidos>Pedidos</a>");
    page.site.page("/pedidos", "<title>Lista</title>Nada");
    page.run("check 'Pedidos'");
    assert_eq!(page.run("click 'Pedidos'")["title"], "Lista");
}
