//! Reads the signs that a page is not what was asked for, or not all of it: barriers, loading, endless lists.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dom::{Index, ROOT};
use super::layout::is_pane;
use super::page::Page;
use super::roles::Role;
use super::snapshot::Snapshot;
use super::vocabulary::{Key, Tag};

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
const CONSENT_WORDS: &[&str] = &["cookie", "consent", "your privacy", "datenschutz", "куки", "クッキー", "쿠키"];
const LOADING_WORDS: &[&str] =
    &["loading", "please wait", "wird geladen", "chargement", "cargando", "загрузка", "加载中", "読み込み中"];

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

fn prose(page: &Page, node: Index) -> u32 {
    page.bulks[node].text - page.bulks[node].control_text
}

pub(super) fn barrier(snapshot: &Snapshot) -> Option<Barrier> {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    if let Some(modal) = snapshot.layout.modal {
        if asks_to_log_in(snapshot, modal) {
            return Some(Barrier::Login);
        } else if page.bulks[modal].controls > 0 && mentions(&page.visible_text(modal, 600), CONSENT_WORDS) {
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
        dom.embedded.keys().any(|&frame| page.sights[frame].seen && is_captcha(frame))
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
    } else {
        titles.iter().any(states_error).then_some(Barrier::ErrorPage)
    }
}

fn is_login_title(title: &str) -> bool {
    let title = title.to_lowercase();
    ["sign in", "log in", "login", "anmelden", "connexion", "iniciar sesión"]
        .iter()
        .any(|start| title.starts_with(start))
}

/// One password among very few fields. Two are a sign-up or a change of password, and one in a header is an offer.
fn asks_to_log_in(snapshot: &Snapshot, root: Index) -> bool {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    let is_in_chrome = |node| dom.ancestors(node).take(12).any(|up| page.roles[up].is_chrome());
    let fields: Vec<_> =
        page.controls(root).filter(|&node| page.roles[node].is_field() && !is_in_chrome(node)).take(5).collect();
    let is_password =
        |&&node: &&Index| dom.is(node, Key::Type, "password") && !dom.is(node, Key::Autocomplete, "new-password");
    fields.len() <= 3 && fields.iter().filter(is_password).count() == 1
}

pub(super) fn is_loading_indicator(page: &Page, node: Index) -> bool {
    let dom = &page.dom;
    if !page.sights[node].seen {
        false
    } else if dom.is_element(node) {
        let is_indefinite =
            page.roles[node] == Role::Progressbar && !dom.has(node, Key::Value) && !dom.has(node, Key::AriaValueNow);
        is_indefinite
            || dom.is(node, Key::AriaBusy, "true")
            || (page.bulks[node].text == 0 && dom.hinted(node, &["spinner", "skeleton"]))
    } else {
        let text = dom.text(node).trim();
        (4..=32).contains(&text.len()) && page.bulks[dom.parent(node)].text <= 32 && {
            let text = text.to_lowercase();
            LOADING_WORDS.iter().any(|word| text.starts_with(word))
        }
    }
}

pub(super) fn looks_unfinished(snapshot: &Snapshot) -> bool {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    let is_empty_main =
        |node: Index| page.roles[node] == Role::Main && page.sights[node].rendered && !page.has_content(node);
    let is_page = dom.frames[0].content_type.contains("html");
    is_page
        && (prose(page, ROOT) < 200 && page.bulks[ROOT].controls < 10
            || dom
                .all()
                .any(|node| is_empty_main(node) || (page.sights[node].in_view && is_loading_indicator(page, node))))
}

/// Whether scrolling would bring more: the rest of a list, or sections that fade in.
pub(super) fn loads_more(snapshot: &Snapshot) -> bool {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    let follows_list = |node: Index| {
        let is_after_record =
            |up: Index| (up.saturating_sub(3)..up).any(|before| snapshot.records.of(page, before).is_some());
        is_after_record(node) && page.bulks[dom.parent(node)].text > 100
    };
    dom.all().filter(|&node| dom.is_element(node) && page.sights[node].rendered).any(|node| {
        let holds_fewer = |key, list: Index, role| {
            let held = || dom.subtree(list).filter(|&item| page.roles[item] == role).count() as f32;
            dom.numbers(node, key).is_some_and(|[size]| size < 0.0 || size > held() + 1.0)
        };
        let is_first_child = || dom.child_elements(dom.parent(node)).next() == Some(node);
        page.roles[node] == Role::Feed
            || awaits_reveal(page, node)
            || holds_fewer(Key::AriaRowCount, node, Role::Row)
            || (dom.has(node, Key::AriaSetSize)
                && is_first_child()
                && holds_fewer(Key::AriaSetSize, dom.parent(node), page.roles[node]))
            || (is_pane(page, node) && is_mostly_blank(page, node))
            || (page.bulks[node].text <= 32 && is_list_end(page, node) && follows_list(node))
    })
}

/// Pages keep sections transparent until they are scrolled to, and then fade them in.
fn awaits_reveal(page: &Page, node: Index) -> bool {
    let (dom, rect) = (&page.dom, page.dom.rect(node));
    let is_in_flow = !matches!(dom.fact(node, Key::Position), Some("absolute" | "fixed"));
    dom.has(node, Key::TransitionDuration)
        && page.sights[node].placed
        && is_in_flow
        && rect.y > dom.rect(ROOT).height
        && rect.height > 50.0
}

fn is_list_end(page: &Page, node: Index) -> bool {
    let dom = &page.dom;
    let says_loading = dom.end(node) == node + 2 && is_loading_indicator(page, node + 1);
    says_loading || (dom.end(node) <= node + 3 && dom.hinted(node, &["sentinel", "infinite", "loader", "spinner"]))
}

/// A virtual list keeps room for the rows that it has not made.
fn is_mostly_blank(page: &Page, pane: Index) -> bool {
    let dom = &page.dom;
    let shown = dom.subtree(pane).take(20_000).filter(|&node| !dom.is_element(node) && page.bulks[node].text > 0);
    let (top, bottom) = shown
        .map(|text| dom.rect(text))
        .fold((f32::MAX, f32::MIN), |(top, bottom), rect| (top.min(rect.y), bottom.max(rect.bottom())));
    let travel = dom.numbers(pane, Key::Scroll).map_or(0.0, |[_, _, _, down]| down);
    bottom > top && dom.subtree(pane).len() < 20_000 && travel > 2.0 * (bottom - top).max(dom.rect(pane).height)
}

/// A statement of what a document is, where it is not one whose text can be read.
pub(super) fn opaque_kind(snapshot: &Snapshot) -> Option<&'static str> {
    match snapshot.page.dom.frames[0].content_type.split_once('/')? {
        (_, "pdf") => Some("a PDF"),
        ("image", subtype) if !subtype.starts_with("svg") => Some("an image"),
        ("video", _) => Some("a video"),
        ("audio", _) => Some("a sound file"),
        _ => None,
    }
}
