//! Tells what type of page this is, from what it declares and from how it is built.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Commerce, Survey, Zone, first_best, mentions, weigh};
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::{Index, ROOT};
use crate::reader::views::barriers::Barrier;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PageKind {
    Product,
    // Many things that each lead to a page: products, stories, repositories.
    Listing,
    SearchResults,
    Article,
    Forum,
    Documentation,
    // It presents a company or a service.
    Landing,
    Login,
    Form,
    Checkout,
    Error,
    Blocked,
    #[default]
    Other,
}

impl fmt::Display for PageKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[rustfmt::skip]
const CALLS_TO_ACTION: &[&str] = &[
    "get started", "contact us", "contact sales", "free trial", "a demo", "a quote", "free quote", "book a", "book now", "talk to", "request a", "schedule",
    "learn more", "get in touch", "start free", "for free", "consultation", "call us", "let's talk",
];

/// What the page's own content, outside the site's chrome, is made of.
#[derive(Debug, Default)]
struct Build {
    text: u32,
    /// Bytes in paragraphs of the main content, and in code.
    prose: u32,
    code: u32,
    code_blocks: u32,
    /// Repeated blocks that each lead to another page, and their bytes.
    teasers: u32,
    teaser_text: u32,
    /// Repeated blocks that are named as someone's post, and their bytes.
    posts: u32,
    post_text: u32,
    fields: u32,
    calls_to_action: u32,
    has_byline: bool,
    asks_for_payment: bool,
}

impl Build {
    fn of(survey: &Survey) -> Self {
        let (snapshot, page, dom) = (survey.snapshot, &survey.snapshot.page, &survey.snapshot.page.dom);
        let (mut build, mut teaser_end, mut post_end, mut code_end) = (Self::default(), 0, 0, 0);
        let near_title = snapshot.layout.main.title.map_or(0..0, |title| title.saturating_sub(60)..title + 150);
        for node in dom.all().filter(|&node| survey.zones[node] != Zone::Chrome && page.visibility[node].seen) {
            let (total, role) = (page.totals[node], page.roles[node]);
            match dom.tag(node) {
                Tag::Text => {
                    build.text += total.text;
                    build.prose += if total.text >= 100 && survey.zones[node] == Zone::Main && node >= teaser_end {
                        total.text
                    } else {
                        0
                    };
                    continue;
                }
                Tag::Pre | Tag::Code if node >= code_end => {
                    (build.code, code_end) = (build.code + total.text, dom.end(node));
                    build.code_blocks += u32::from(dom.tag(node) == Tag::Pre);
                }
                _ => {}
            }
            build.has_byline |= near_title.contains(&node)
                && (dom.tag(node) == Tag::Time
                    || (total.text < 200 && dom.hinted(node, &["author", "byline", "date", "published"])));
            if snapshot.records.is_record(node) {
                if node >= post_end && is_post(survey, node) {
                    (build.posts, build.post_text, post_end) =
                        (build.posts + 1, build.post_text + total.text, dom.end(node));
                } else if node >= teaser_end.max(post_end) && is_teaser(survey, node) {
                    (build.teasers, build.teaser_text, teaser_end) =
                        (build.teasers + 1, build.teaser_text + total.text, dom.end(node));
                }
            }
            if page.is_control(node) && role.is_field() {
                build.fields += u32::from(role != Role::Searchbox);
                build.asks_for_payment |=
                    dom.fact(node, Key::Autocomplete).is_some_and(|purpose| purpose.contains("cc-"));
            } else if page.is_control(node) && total.text < 40 {
                build.calls_to_action += u32::from(mentions(&snapshot.name(node).to_lowercase(), CALLS_TO_ACTION));
            }
        }
        build
    }

    fn percent(&self, bytes: u32) -> u64 {
        u64::from(bytes) * 100 / u64::from(self.text.max(1))
    }
}

fn is_post(survey: &Survey, record: Index) -> bool {
    let dom = &survey.snapshot.page.dom;
    let is_someones =
        |part: Index| dom.is_element(part) && dom.hinted(part, &["user", "username", "author", "avatar", "poster"]);
    dom.hinted(record, &["comment", "reply", "answer", "message", "post", "thing"])
        && dom.subtree(record).take(150).any(is_someones)
        && !has_headline(survey, record)
}

fn has_headline(survey: &Survey, record: Index) -> bool {
    let (page, dom) = (&survey.snapshot.page, &survey.snapshot.page.dom);
    let is_titled =
        |link: Index| dom.subtree(link).take(6).chain([dom.parent(link)]).any(|part| page.roles[part] == Role::Heading);
    page.controls(record).take(8).any(|link| {
        page.roles[link] == Role::Link && page.totals[link].text >= 8 && is_titled(link) && leads_away(survey, link)
    })
}

fn leads_away(survey: &Survey, link: Index) -> bool {
    survey.snapshot.page.dom.fact(link, Key::Href).is_some_and(|href| !href.contains('#'))
}

fn is_teaser(survey: &Survey, record: Index) -> bool {
    let (page, total) = (&survey.snapshot.page, survey.snapshot.page.totals[record]);
    let is_mostly_link = || {
        total.control_text * 3 > total.text
            && page.controls(record).take(8).any(|link| page.totals[link].text >= 20 && leads_away(survey, link))
    };
    (20..900).contains(&total.text) && (has_headline(survey, record) || is_mostly_link())
}

pub fn classify(survey: &Survey, barrier: Option<Barrier>, commerce: &Commerce) -> PageKind {
    let (page, metadata, build) = (&survey.snapshot.page, &survey.metadata, Build::of(survey));
    let frame = &page.dom.frames[0];
    let heading = survey.snapshot.layout.main.title.map_or_default(|title| survey.text(title, 200));
    let titles = format!("{} {heading}", frame.title).to_lowercase();
    let addresses: Vec<url::Url> = [Some(frame.url.as_str()), metadata.tag(&["og:url"])]
        .into_iter()
        .flatten()
        .filter_map(|url| url.parse().ok())
        .collect();
    let address_has = |words: &[&str]| {
        let has = |url: &url::Url| {
            url.path()
                .split('/')
                .chain(url.host_str().and_then(|host| host.split('.').next()))
                .any(|part| words.contains(&part))
        };
        addresses.iter().any(has)
    };
    let searches = addresses.iter().any(|url| {
        url.query_pairs()
            .any(|(key, value)| ["q", "query", "k", "s", "search", "keyword"].contains(&&*key) && !value.is_empty())
    });
    let is_sparse = build.prose < 1500;
    let is_list = (commerce.cards.len() >= 3 && commerce.card_share >= 25 && build.fields < 8)
        || commerce.cards.len() >= 20
        || (build.teasers >= 3 && build.percent(build.teaser_text) >= 45);
    match barrier {
        Some(Barrier::BotCheck) => return PageKind::Blocked,
        Some(Barrier::ErrorPage) => return PageKind::Error,
        Some(Barrier::Login) if survey.snapshot.layout.modal.is_none() => return PageKind::Login,
        _ => {}
    }
    if build.asks_for_payment
        || (is_sparse
            && (build.fields > 0 || commerce.product_signs < 3)
            && mentions(
                &titles,
                &["checkout", "check out", "shopping cart", "your cart", "your basket", "shopping bag"],
            ))
    {
        return PageKind::Checkout;
    } else if mentions(&titles, &["search results", "results for"])
        || (searches && (is_list || titles.contains("search")))
    {
        return PageKind::SearchResults;
    }

    let og_article = metadata.tag(&["og:type"]) == Some("article");
    let generator = metadata.tag(&["generator"]).unwrap_or_default().to_lowercase();
    let scores = [
        (
            PageKind::Article,
            weigh(&[
                (metadata.is_a(&["BlogPosting", "NewsArticle", "Recipe", "ScholarlyArticle", "Review"]), 4),
                (metadata.is_a(&["Article"]), 3),
                (og_article, 1),
                (metadata.tag(&["article:published_time"]).is_some(), 1),
                (build.has_byline, 2),
                (
                    address_has(&[
                        "blog",
                        "blogs",
                        "news",
                        "article",
                        "articles",
                        "wiki",
                        "post",
                        "guides",
                        "resources",
                    ]),
                    2,
                ),
                (build.percent(build.prose) >= 40, 2),
                (build.prose >= 6000, 2),
            ]),
        ),
        (
            PageKind::Product,
            if commerce.product_signs >= 3 { commerce.product_signs as i32 * 2 + 1 } else { 0 }
                - 4 * i32::from(commerce.card_share > 60),
        ),
        (
            PageKind::Forum,
            weigh(&[
                (metadata.is_a(&["DiscussionForumPosting", "QAPage", "SocialMediaPosting"]), 9),
                (mentions(&generator, &["discourse", "vbulletin", "phpbb", "xenforo", "flarum"]), 6),
                (build.posts >= 2 && build.percent(build.post_text) >= 40, 7),
                (
                    address_has(&[
                        "forum",
                        "forums",
                        "thread",
                        "threads",
                        "questions",
                        "comments",
                        "boards",
                        "community",
                        "discussions",
                    ]) || titles.contains("forum"),
                    3,
                ),
            ]),
        ),
        (
            PageKind::Documentation,
            weigh(&[
                (metadata.is_a(&["TechArticle", "APIReference"]), 3),
                (
                    mentions(
                        &generator,
                        &[
                            "sphinx",
                            "docutils",
                            "docusaurus",
                            "mkdocs",
                            "rustdoc",
                            "gitbook",
                            "vitepress",
                            "mdbook",
                            "doxygen",
                        ],
                    ),
                    6,
                ),
                (address_has(&["docs", "doc", "documentation", "reference", "api", "manual", "developer"]), 4),
                (mentions(&titles, &["documentation", " docs", "api reference", "manual"]), 4),
                (build.code_blocks >= 2, 3),
                (build.percent(build.code) >= 5, 3),
            ]),
        ),
        (
            PageKind::Listing,
            weigh(&[
                (is_list, 6),
                (commerce.cards.len() >= 8, 3),
                (build.teasers >= 8 && build.percent(build.teaser_text) >= 30, 2),
                (metadata.is_a(&["CollectionPage"]) || metadata.tag(&["og:type"]) == Some("product.group"), 3),
                (address_has(&["collections", "category", "categories", "tag", "c", "shop"]), 3),
            ]),
        ),
        (
            PageKind::Form,
            weigh(&[(
                build.fields >= 2 && build.text < 400 * build.fields && (is_sparse || build.fields >= 10) && !is_list,
                6,
            )]),
        ),
        (
            PageKind::Landing,
            weigh(&[
                (metadata.is_a(&["Service", "SoftwareApplication", "ProfessionalService"]), 2),
                (
                    address_has(&["services", "service", "solutions", "pricing", "features", "platform"])
                        || titles.contains("services"),
                    3,
                ),
                (build.calls_to_action >= 1, 2),
                (build.calls_to_action >= 3, 2),
                (!build.has_byline && page.totals[ROOT].text > 1000, 1),
            ]),
        ),
    ];
    first_best(scores.into_iter().filter(|(_, score)| *score >= 2), |(_, score)| *score)
        .map_or(PageKind::Other, |(kind, _)| kind)
}
