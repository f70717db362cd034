//! The popup, the page of sites and the welcome page. Each is HTML with named places, which are filled here.

mod dom;

use std::cell::Cell;
use std::rc::Rc;

use futures::StreamExt;
use serde_json::json;
use tablane_shared::grants::{Access, Grant, Site};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::spawn_local;
use web_sys::{HtmlInputElement, HtmlSelectElement};

use self::dom::{Node, document, node, show};
use crate::browser::time::sleep;
use crate::browser::{self, Incoming, Port};
use crate::context::operator::{Decision, GrantRequest, Overview, PastCall};
use crate::tabs::TabInfo;

const RECONNECT_MS: u32 = 500;
const LEVELS: [(Access, &str); 3] = [(Access::Read, "Read"), (Access::Act, "Read and act"), (Access::Deny, "Never")];

#[derive(Clone)]
struct View {
    port: Port,
    /// The site in the tab that the popup was opened over.
    site: Option<Site>,
    /// Whether a first grant for that site is to outlast the browser.
    always: Rc<Cell<bool>>,
}

pub fn run() {
    spawn_local(async {
        let front = TabInfo::all(json!({ "active": true, "currentWindow": true })).await.unwrap_or_default();
        let site = front.first().and_then(|tab| Site::origin_of(&tab.url.parse().ok()?));
        while let Ok(port) = Port::to_background("view") {
            let mut incoming = port.incoming();
            let view = View { port, site: site.clone(), always: Rc::default() };
            while let Some(Incoming::Message(overview)) = incoming.next().await {
                browser::from_js(overview).iter().for_each(|overview| view.draw(overview));
            }
            sleep(RECONNECT_MS).await;
        }
    });
}

impl View {
    fn draw(&self, overview: &Overview) {
        show("status", || self.status(overview));
        show("requests", || {
            section("Requests", overview.requests.iter().map(|request| self.request(request)).collect())
        });
        show("site", || self.this_site(overview));
        show("activity", || section("Recent activity", overview.activity.iter().map(activity).collect()));
        show("add", || vec![self.add_form()]);
        show("grants", || match overview.grants.0.as_slice() {
            [] => vec![node("p.muted").text("No site is open to agents yet.")],
            grants => vec![node("ul").holding(grants.iter().map(|grant| self.grant_row(grant)))],
        });
    }

    fn decide(&self, decision: Decision) {
        self.port.post(&json!(decision));
    }

    fn button(&self, id: String, label: &str, decide: impl Fn(&Self) -> Decision + 'static) -> Node {
        let view = self.clone();
        node("button")
            .with("id", id)
            .with("type", "button")
            .text(label)
            .on("click", move |_| view.decide(decide(&view)))
    }

    fn status(&self, overview: &Overview) -> Vec<Node> {
        let (class, words) = match (&overview.disconnected, overview.agents.as_slice()) {
            (Some(_), _) => ("span.broken", "Not connected".to_owned()),
            _ if overview.paused => ("span.paused", "Paused: agents can do nothing".to_owned()),
            (None, []) => ("span.ready", "Connected, no agent running".to_owned()),
            (None, agents) => ("span.ready", format!("Connected: {}", agents.join(", "))),
        };
        let paused = overview.paused;
        let switch =
            self.button("pause".into(), if paused { "Resume" } else { "Pause" }, move |_| Decision::Pause(!paused));
        let problems =
            overview.disconnected.iter().chain(&overview.problem).map(|problem| node("p.problem").text(problem));
        [node("div.row").holding([node(class).with("role", "status").text(words), switch])]
            .into_iter()
            .chain(problems)
            .collect()
    }

    fn request(&self, request: &GrantRequest) -> Node {
        let GrantRequest { site, access, agent } = request.clone();
        let wish = if access == Access::Act { "wants to act on" } else { "wants to read" };
        let answer = |name: &str, label: &str, decide: fn(Site, Access) -> Decision| {
            let own = site.clone();
            self.button(format!("{name} {site}"), label, move |_| decide(own.clone(), access))
                .with("aria-label", format!("{label}: {site}"))
        };
        node("li.request").holding([
            node("p").text(format!("{agent} {wish} ")).holding([node("strong").text(site.to_string())]),
            node("div.choices").holding([
                answer("allow", "Allow for now", |site, access| Decision::Grant { site, access, always: false })
                    .with("class", "primary"),
                answer("always", "Always", |site, access| Decision::Grant { site, access, always: true }),
                answer("dismiss", "Not now", |site, _| Decision::Dismiss(site)),
            ]),
        ])
    }

    fn this_site(&self, overview: &Overview) -> Vec<Node> {
        let Some(site) = self.site.clone() else {
            return vec![node("p.muted").text("Agents can never see this page.")];
        };
        let current = overview.grants.access_to(&site);
        let own = overview.grants.0.iter().rfind(|grant| grant.site == site);
        own.inspect(|grant| self.always.set(grant.during.is_none()));
        let wider = overview.grants.0.iter().find(|grant| grant.site != site && grant.site.covers(&site));
        let choice = |access: Option<Access>, label: &str| {
            let site = site.clone();
            let decide = move |view: &Self| match access {
                Some(access) => Decision::Grant { site: site.clone(), access, always: view.always.get() },
                None => Decision::Forget(site.clone()),
            };
            self.button(format!("site {label}"), label, decide)
                .with("aria-pressed", (current.filter(|has| *has != Access::Deny) == access).to_string())
        };
        let levels =
            [choice(None, "None"), choice(Some(Access::Read), "Read"), choice(Some(Access::Act), "Read and act")];
        let (view, own) = (self.clone(), own.cloned());
        let lasting = duration_list("site duration", self.always.get()).on("change", move |event| {
            view.always.set(chosen(event.target()) == "always");
            own.iter().for_each(|own| {
                view.decide(Decision::Grant { site: own.site.clone(), access: own.access, always: view.always.get() })
            });
        });
        let mut nodes = vec![
            node("h2").text("This site"),
            node("p").holding([node("strong").text(site.to_string())]),
            node("div.choices").with("role", "group").with("aria-label", "What agents may do here").holding(levels),
            lasting,
        ];
        nodes.extend(match (current, wider) {
            (Some(Access::Deny), _) => Some(node("p.muted").text("This site is set to Never under All sites.")),
            (_, Some(wider)) => Some(node("p.muted").text(format!("The grant for {} covers it too.", wider.site))),
            _ => None,
        });
        nodes
    }

    fn grant_row(&self, grant: &Grant) -> Node {
        let (view, site, always) = (self.clone(), grant.site.clone(), grant.during.is_none());
        let levels =
            level_list(&format!("level {site} {always}"), grant.access).with("aria-label", format!("Access to {site}"));
        let forgotten = site.clone();
        node("li.row").holding([
            node("span.grow")
                .text(site.to_string())
                .holding((!always).then(|| node("small").text("until the browser closes"))),
            levels.on("change", move |event| {
                view.decide(Decision::Grant { site: site.clone(), access: level(&chosen(event.target())), always })
            }),
            self.button(format!("forget {forgotten} {always}"), "Remove", move |_| Decision::Forget(forgotten.clone()))
                .with("aria-label", format!("Remove {}", grant.site)),
        ])
    }

    fn add_form(&self) -> Node {
        let view = self.clone();
        let field = node("input.grow").with("id", "new-site").with("aria-label", "Site").with("required", "");
        let field = field.with("placeholder", "example.com, *.example.com or https://example.com");
        let levels = level_list("new-level", Access::Read).with("aria-label", "Access");
        let input: HtmlInputElement = field.0.clone().unchecked_into();
        let typed = input.clone();
        let field = field.on("input", move |_| {
            typed.set_custom_validity(
                &typed.value().parse::<Site>().err().map(|bad| bad.to_string()).unwrap_or_default(),
            )
        });
        node("form.row").holding([field, levels, node("button.primary").text("Add")]).on("submit", move |event| {
            event.prevent_default();
            if let Ok(site) = input.value().parse() {
                view.decide(Decision::Grant {
                    site,
                    access: level(&chosen(document().get_element_by_id("new-level"))),
                    always: true,
                });
                input.set_value("");
            }
        })
    }
}

fn section(title: &str, items: Vec<Node>) -> Vec<Node> {
    if items.is_empty() { items } else { vec![node("h2").text(title), node("ul").holding(items)] }
}

fn activity(entry: &PastCall) -> Node {
    let time = js_sys::Date::new(&entry.at.into());
    let place = entry.origin.as_deref().map(|origin| origin.split("://").last().unwrap_or(origin)).unwrap_or_default();
    node("li.activity").holding([
        node("time.muted").text(format!("{:02}:{:02}", time.get_hours(), time.get_minutes())),
        node("span")
            .text(format!("{}: {} {place} ", entry.agent, entry.label.trim_start_matches("Browser")))
            .holding(entry.failure.map(|code| node("span.failure").text(code.to_string()))),
    ])
}

fn list(id: &str, options: impl IntoIterator<Item = (String, &'static str, bool)>) -> Node {
    node("select").with("id", id).holding(options.into_iter().map(|(value, label, selected)| {
        let option = node("option").with("value", value).text(label);
        if selected { option.with("selected", "") } else { option }
    }))
}

fn level_list(id: &str, current: Access) -> Node {
    list(id, LEVELS.map(|(access, label)| (access.to_string(), label, access == current)))
}

fn duration_list(id: &str, always: bool) -> Node {
    list(id, [("run".to_owned(), "Until the browser closes", !always), ("always".to_owned(), "Always", always)])
        .with("aria-label", "For how long")
}

fn level(value: &str) -> Access {
    LEVELS.into_iter().map(|(access, _)| access).find(|access| access.to_string() == value).unwrap_or(Access::Deny)
}

fn chosen(list: Option<impl Into<JsValue>>) -> String {
    list.map(|list| list.into().unchecked_into::<HtmlSelectElement>().value()).unwrap_or_default()
}
