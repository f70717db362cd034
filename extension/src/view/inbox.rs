//! The views' lists of what agents ask for, and of what they have done.

use tablane_shared::error::ErrorCode;
use tablane_shared::grants::Access;
use wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;

use super::View;
use super::dom::{Node, node};
use crate::context::desk::{Decision, GrantRequest, HandOver, PastCall};

fn agents_words(agent: &str, words: &str) -> Node {
    node("blockquote").holding([node("small").text(format!("{agent} writes:")), node("bdi").text(words)])
}

impl View {
    pub(super) fn request(&self, GrantRequest { site, access, agent, reason }: &GrantRequest) -> Node {
        let wish = if *access == Access::Act { "wants to act on" } else { "wants to read" };
        let answer = |name: &str, label: &str, granted: Option<Access>| {
            let own = site.clone();
            let decide = move |view: &Self| Decision::Answer {
                site: own.clone(),
                access: granted,
                always: view.remembered.borrow().contains(&own),
            };
            let button =
                self.button(format!("{name} {site}"), label, decide).with("aria-label", format!("{label}: {site}"));
            button.with("class", if granted == Some(*access) { "primary" } else { "" })
        };
        let (view, own) = (self.clone(), site.clone());
        let always =
            node("input").with("type", "checkbox").with("id", format!("always {site}")).on("change", move |event| {
                let is_ticked =
                    event.target().is_some_and(|target| target.unchecked_into::<HtmlInputElement>().checked());
                view.remembered.borrow_mut().retain(|other| *other != own);
                view.remembered.borrow_mut().extend(is_ticked.then(|| own.clone()));
            });
        always.0.unchecked_ref::<HtmlInputElement>().set_checked(self.remembered.borrow().contains(site));
        let choices = [
            answer("read", "Read", Some(Access::Read)),
            answer("act", "Read and act", Some(Access::Act)),
            answer("dismiss", "Not now", None),
        ];
        node("li.request")
            .holding([
                node("p").text(format!("{agent} {wish} ")).holding([node("strong").text(site.to_string())]),
                node("div.choices").holding(choices),
                node("label").holding([always]).text("Always, and not only until the browser closes"),
            ])
            .holding(reason.iter().map(|reason| agents_words(agent, reason)))
    }

    pub(super) fn hand_over(&self, HandOver { tab, agent, message, origin, .. }: &HandOver) -> Node {
        let tab = *tab;
        node("li.request").holding([
            node("p").text(format!("{agent} asks for a hand on ")).holding([node("strong").text(origin)]),
            agents_words(agent, message),
            node("div.choices").holding([
                self.button(format!("show {tab}"), "Go to the tab", move |_| Decision::Show(tab))
                    .with("class", "primary"),
                self.button(format!("done {tab}"), "Done", move |_| Decision::HandBack { tab, is_done: true }),
                self.button(format!("decline {tab}"), "Not now", move |_| Decision::HandBack { tab, is_done: false }),
            ]),
        ])
    }

    pub(super) fn activity(&self, PastCall { at, agent, what, origin, tab, failure }: &PastCall) -> Node {
        let time = js_sys::Date::new(&(*at).into());
        let place =
            origin.as_deref().and_then(|origin| origin.split_once("://")).map(|(_, host)| format!(" on {host}"));
        let words = format!("{agent} {what}{} ", place.unwrap_or_default());
        let line = match *tab {
            Some(tab) => {
                self.button(format!("past {at}"), &words, move |_| Decision::Show(tab)).with("title", "Go to the tab")
            }
            None => node("span").text(words),
        };
        let outcome = failure.map(|code| match code {
            ErrorCode::SiteNotGranted | ErrorCode::UrlNotAllowed => "not allowed",
            ErrorCode::Paused => "paused",
            ErrorCode::TabBusy => "held back",
            _ => "stopped",
        });
        node("li.activity").holding([
            node("time.muted").text(format!("{:02}:{:02}", time.get_hours(), time.get_minutes())),
            line.holding(outcome.map(|words| node("span.failure").text(format!("({words})")))),
        ])
    }
}
