//! Reads the signs that something stands between the agent and the content.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ids::NodeId;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::semantics::page::Page;
use crate::reader::semantics::roles::Role;
use crate::reader::semantics::state;
use crate::reader::snapshot::Snapshot;
use crate::reader::tree::dom::{Index, ROOT};
use crate::secrets::{names_a_card, says_only_code};
use crate::urls;

/// A page with more text than this outside its controls has content of its own, whatever else it shows.
const MAX_WALL_BYTES: u32 = 1500;

#[rustfmt::skip]
const BOT_CHECK_PHRASES: &[&str] = &[
    "are you a robot", "not a robot", "you are human", "you are a human", "you're human", "are you human",
    "checking your browser", "unusual traffic", "just a moment", "security check", "press & hold", "press and hold",
    "characters you see",
];
#[rustfmt::skip]
const ERROR_PHRASES: &[&str] = &[
    "not found", "server error", "bad gateway", "service unavailable", "gateway time", "access denied", "forbidden",
    "something went wrong", "too many requests", "page doesn't exist", "page does not exist", "nicht gefunden",
    "introuvable", "no encontrada", "не найдена", "見つかりません",
];
#[rustfmt::skip]
const CONSENT_WORDS: &[&str] = &[
    "cookie", "consent", "your privacy", "datenschutz", "куки", "クッキー", "쿠키", "ciastecz", "çerez", "eväste", "kakor", "süti",
    "slapuk", "sīkdat", "küpsis", "бисквитк", "kolačić", "piškot", "informasjonskaps", "témoins", "คุกกี้", "تعريف الارتباط",
    "עוגיות", "कुकी", "隐私", "隱私",
];
/// In class names and addresses, which stay English on most sites.
const CONSENT_MARKS: &[&str] = &["cookie", "cookies", "consent", "cmp", "gdpr", "privacy", "tcf"];
const POLICY_STEMS: &[&str] =
    &["cookie", "priva", "prywat", "polic", "polit", "confiden", "datenschutz", "gdpr", "legal"];

/// What stands between the agent and the content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Barrier {
    Login,
    BotCheck,
    Consent,
    ErrorPage,
}

impl fmt::Display for Barrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

pub(crate) fn prose(page: &Page, node: Index) -> u32 {
    page.totals[node].text - page.totals[node].control_text
}

impl Snapshot {
    pub fn barrier(&self) -> Option<Barrier> {
        barrier(self)
    }

    /// `None` without a field for a password or a code.
    pub fn is_password_filled(&self) -> Option<bool> {
        let (page, dom) = (&self.page, &self.page.dom);
        let field = page.controls(ROOT).find(|&node| dom.is(node, Key::Type, "password") || self.takes_a_code(node));
        field.map(|field| dom.filled(field, Key::Value).is_some())
    }

    pub fn is_for_signing_in(&self, id: NodeId) -> bool {
        self.find(id).is_some_and(|node| {
            self.page.dom.subtree(node).take(20).any(|part| self.page.is_secret(part) || self.takes_a_code(part))
        })
    }

    /// A second factor: a secret that is no password or card, or a short field that says no more than "code".
    fn takes_a_code(&self, node: Index) -> bool {
        let (page, dom) = (&self.page, &self.page.dom);
        let is_short = dom.is(node, Key::Inputmode, "numeric")
            || dom.numbers(node, Key::Maxlength).is_some_and(|[most]| most <= 8.0);
        page.is_control(node) && page.roles[node].is_field() && !dom.is(node, Key::Type, "password") && {
            let name = self.name(node);
            let is_payment =
                names_a_card(&name) || dom.fact(node, Key::Autocomplete).is_some_and(|purpose| purpose.contains("cc-"));
            !is_payment && (page.is_secret(node) || (is_short && says_only_code(&name)))
        }
    }
}

pub(crate) fn barrier(snapshot: &Snapshot) -> Option<Barrier> {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    if let Some(modal) = snapshot.layout.modal {
        if asks_to_log_in(snapshot, modal) {
            return Some(Barrier::Login);
        } else if asks_for_consent(page, modal) {
            return Some(Barrier::Consent);
        }
    }
    if prose(page, snapshot.layout.main.root) > MAX_WALL_BYTES || prose(page, ROOT) > 3 * MAX_WALL_BYTES {
        return None;
    }
    let headings = dom.all().filter(|&node| matches!(dom.tag(node), Tag::H1 | Tag::H2) && page.has_content(node));
    let mut titles: Vec<_> = headings.take(1).map(|heading| page.visible_text(heading, 200)).collect();
    titles.push(dom.frames[0].title.clone());
    let is_sparse = prose(page, ROOT) < MAX_WALL_BYTES / 2;
    let fields = page.controls(ROOT).filter(|&node| page.roles[node].is_field()).count();
    let has_captcha = || {
        let is_captcha = |node| dom.fact(node, Key::Src).is_some_and(|src| mentions(src, &["captcha", "challenge"]));
        dom.embedded.keys().any(|&frame| page.visibility[frame].seen && is_captcha(frame))
    };
    let states_error = |title: &String| {
        let mut words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.eq_ignore_ascii_case("error"));
        let leads_with_status =
            matches!(words.next(), Some("401" | "403" | "404" | "410" | "429" | "500" | "502" | "503" | "504"));
        title.len() < 100 && (mentions(title, ERROR_PHRASES) || leads_with_status && words.count() < 2)
    };
    if titles.iter().any(|title| mentions(title, BOT_CHECK_PHRASES))
        || (is_sparse && fields <= 1 && (has_captcha() || mentions(&page.visible_text(ROOT, 2000), BOT_CHECK_PHRASES)))
    {
        Some(Barrier::BotCheck)
    } else if asks_to_log_in(snapshot, ROOT)
        || (is_sparse && fields == 1 && titles.iter().any(|title| is_login_title(title)))
    {
        Some(Barrier::Login)
    } else if mentions(urls::up_to_query(&dom.frames[0].url), &["consent"]) && asks_for_consent(page, ROOT) {
        Some(Barrier::Consent)
    } else {
        titles.iter().any(states_error).then_some(Barrier::ErrorPage)
    }
}

/// A notice with a choice and nothing to type, which its make-up or else its words show to be about tracking.
fn asks_for_consent(page: &Page, root: Index) -> bool {
    let dom = &page.dom;
    let has = |test: &dyn Fn(Index) -> bool| page.controls(root).any(test);
    let has_address = |node, key, stems| dom.fact(node, key).is_some_and(|address| mentions(address, stems));
    let is_marked = || {
        let mut around = dom
            .ancestors(root)
            .take(3)
            .filter(|&up| !matches!(dom.tag(up), Tag::Body | Tag::Html))
            .chain(dom.subtree(root).take(40));
        around.any(|node| dom.hinted(node, CONSENT_MARKS) || has_address(node, Key::Src, CONSENT_MARKS))
    };
    let is_in_a_closed_frame = !page.has_content(root) || page.totals[root].controls == 0;
    let links_to_policy = || prose(page, root) >= 60 && has(&|link| has_address(link, Key::Href, POLICY_STEMS));
    let has_fixed_switch = || {
        has(&|node| page.roles[node].is_checkable() && state::of(page, node).disabled && state::is_checked(page, node))
    };
    let takes_text = has(&|node| matches!(page.roles[node], Role::Textbox | Role::Spinbutton));
    !takes_text
        && (is_marked()
            || (!is_in_a_closed_frame
                && (links_to_policy()
                    || (has_fixed_switch() && prose(page, root) >= 100)
                    || mentions(&page.visible_text(root, 600), CONSENT_WORDS))))
}

fn is_login_title(title: &str) -> bool {
    let title = title.to_lowercase();
    ["sign in", "log in", "login", "anmelden", "connexion", "iniciar sesión"]
        .iter()
        .any(|start| title.starts_with(start))
}

/// A code alone, or one password among very few fields. Two are a sign-up or a change of password, and one in a header is an offer.
fn asks_to_log_in(snapshot: &Snapshot, root: Index) -> bool {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    let is_in_chrome = |node| dom.ancestors(node).take(12).any(|up| page.roles[up].is_chrome());
    let fields: Vec<_> =
        page.controls(root).filter(|&node| page.roles[node].is_field() && !is_in_chrome(node)).take(9).collect();
    let is_password =
        |&&node: &&Index| dom.is(node, Key::Type, "password") && !dom.is(node, Key::Autocomplete, "new-password");
    (fields.len() <= 3 && fields.iter().filter(is_password).count() == 1)
        || ((1..=8).contains(&fields.len()) && fields.iter().all(|&field| snapshot.takes_a_code(field)))
}
