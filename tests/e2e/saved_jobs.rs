//! keeper_save, and compositions that are scripts.

use std::fs;

use tablane_tests::*;

use crate::scripts::{CUSTOMERS, LOGIN, serve_customers};

fn last_save(site: &Site) -> (usize, String, String) {
    let saves = site.requests("/save");
    let param = |name| saves.last().and_then(|save| save.param(name)).unwrap_or_default();
    (saves.len(), param("of"), param("Credit limit"))
}

#[test]
fn a_job_done_by_ids_replays_on_a_changed_page_or_stops() {
    let (home, site) = (Home::new(), Site::start());
    serve_customers(&site, CUSTOMERS, &["Note", "Credit limit"]);
    let agent = home.agent().start();
    let tab = agent.open(Lane::Automation, &site.url("/"));
    tab.act(json!({"action": "click", "nodeId": tab.ids("Edit")[1]}));
    tab.act(json!({"steps": [{"nodeId": tab.node("textbox", "Credit limit"), "value": "9500"}]}));
    tab.click("button", "Save");
    let job = json!({"name": "limit", "description": "Sets a limit.", "params": {"town": "Bergen", "limit": "9500"}});
    let saved = tab.ok("keeper_save", job);
    assert_contains(saved["script"].as_str().unwrap(), "click 'Edit' in '{town}'\nfill 'Credit limit' '{limit}'");
    home.ok(&["check", saved["path"].as_str().unwrap()]);

    let arguments = json!({"town": "Kiel", "limit": "70'\nclick 'x"});
    serve_customers(&site, &[&[("Una Holm", "Turku")], CUSTOMERS].concat(), &["Credit limit", "Note"]);
    agent.ok("keeper_compose_limit", json!({"town": "Kiel", "limit": "70' click 'Save"}));
    assert_eq!(last_save(&site), (2, "Kiel".into(), "70' click 'Save".into()));
    assert_eq!(agent.tabs().len(), 1, "a job that is done closes its tab");

    for (fields, code) in [(["Note", "Ceiling"], "no_target"), (["Credit limit", "Credit limit"], "ambiguous_target")] {
        serve_customers(&site, CUSTOMERS, &fields);
        let error = agent.err("keeper_compose_limit", arguments.clone());
        assert_eq!((&error["code"], &error["line"], last_save(&site).0), (&json!(code), &json!(3), 2));
    }
    assert_eq!(agent.tabs().len(), 3, "a job that stopped leaves its tab");
}

#[test]
fn a_secret_is_never_written_and_nobodys_file_is_replaced() {
    let (home, site) = (Home::new(), Site::start());
    let agent = home.agent().start();
    let script = format!("goto {}\nfill 'Name' 'ada'\nfill 'Password' 'tidal-otter-9' submit", site.page("/", LOGIN));
    let tab = agent.ok("BrowserRun", json!({"script": script}))["tabId"].take();
    for source in [json!({"tabId": tab}), json!({"script": script})] {
        let mut job = json!({"name": "sign-in", "description": "Signs in."});
        job.as_object_mut().unwrap().extend(source.as_object().unwrap().clone());
        let path = agent.ok("keeper_save", job)["path"].take();
        assert_lacks(fs::read_to_string(path.as_str().unwrap()).unwrap(), "tidal-otter");
        assert_contains(agent.err("keeper_compose_sign-in", json!({})).to_string(), "secret is required");
    }
    agent.ok("keeper_compose_sign-in", json!({"secret": "other-otter-7"}));
    assert_eq!(site.wait_for_requests("/session", 2)[1].param("password").unwrap(), "other-otter-7");

    let file = home.path().join("compositions/sign-in.toml");
    let edited = fs::read_to_string(&file).unwrap().replace("'ada'", "'grace'");
    fs::write(&file, &edited).unwrap();
    for name in ["sign-in", "browser-navigate-read"] {
        agent.err("keeper_save", json!({"name": name, "description": "Other.", "script": "goto about:blank"}));
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), edited);
    agent.ok("keeper_compose_sign-in", json!({"secret": "other-otter-7"}));
    assert_eq!(site.wait_for_requests("/session", 3)[2].param("name").unwrap(), "grace");
}

#[test]
fn a_composition_acts_on_no_barrier_that_it_does_not_expect() {
    let by_position = |expects: &str| {
        format!(
            r#"[[compositions]]
            name = "rename"
            description = "Types a name."
            {expects}
            params = [{{ name = "url", type = "string" }}]
            [[compositions.nodes]]
            id = "open"
            tool = "BrowserGoto"
            input = {{ kind = "object", fields = [{{ name = "url", value = {{ kind = "param", name = "url" }} }}] }}
            [[compositions.nodes]]
            id = "type"
            tool = "BrowserInteract"
            input = {{ kind = "object", fields = [
              {{ name = "tabId", value = {{ kind = "output", node = "open", pointer = "/tabId" }} }},
              {{ name = "action", value = {{ kind = "literal", value = "press" }} }},
              {{ name = "value", value = {{ kind = "literal", value = "a" }} }},
            ] }}"#
        )
    };
    let (home, site) = (Home::new(), Site::start());
    home.write("own/rename.toml", by_position(""));
    let (agent, arguments) =
        (home.agent().args(&["--compositions", "own"]).start(), json!({"url": site.page("/", LOGIN)}));
    assert_eq!(agent.err("keeper_compose_rename", arguments.clone())["code"], "unexpected_barrier");
    home.write("own/rename.toml", by_position("expects = [\"login\"]"));
    agent.ok("keeper_compose_rename", arguments);

    let bad = home.write(
        "bad.toml",
        "[[compositions]]\nname = 'bad'\ndescription = 'Bad.'\nscript = '''\nreload\nclick '{who}'\n'''",
    );
    assert_contains(home.err(&["check", &bad]), "bad.toml:6");
}
