//! The views beside the scene: text, regions, changes and queries; and the signs that a read reports.

use tablane_shared::probe::Handle;
use tablane_shared::reader::*;

use crate::pages::*;

const SENTENCE: &str = "The leaves are picked by hand in spring, withered in the shade, and rolled before they dry.";

fn unmarked_site() -> String {
    let links = repeat(8, |n| format!("<a href=/{n}>Shelf {n}</a>"));
    format!(
        "<div>{links}</div><div><h1>Tea</h1><p>{SENTENCE} See <a href=/more>more</a>.</p><button>Share</button>\
         <table><tr><th>Kind</th><th>Heat</th></tr><tr><td>Green</td><td>80</td></tr></table><p>Then: {SENTENCE}</p>\
         <div><h2>Related posts</h2><p><a href=/c>Coffee is roasted</a>, which is quite another story.</p></div></div>\
         <div class=site-footer>{links}</div>"
    )
}

#[test]
fn text_is_the_main_content_as_markdown() {
    let mut tab = Tab::new(&unmarked_site());
    let expected =
        format!("# Tea\n\n{SENTENCE} See more.\n\n| Kind | Heat |\n|---|---|\n| Green | 80 |\n\nThen: {SENTENCE}");
    assert_eq!(tab.whole(View::Text).text.unwrap(), expected);
    let with_urls = tab.read(&ReadOptions { urls: true, ..options(View::Text, 2000) });
    assert!(with_urls.body.contains("See [more](https://site.test/more)."), "{}", with_urls.body);
}

#[test]
fn regions_are_inferred_where_none_are_marked() {
    let regions = Tab::new(&unmarked_site()).whole(View::Regions).regions.unwrap();
    assert_eq!(regions.iter().map(|region| &*region.role).collect::<Vec<_>>(), ["navigation", "main", "contentinfo"]);
    assert_eq!(regions[1].name, "Tea");
    assert!(regions[1].tokens > regions[0].tokens);
}

#[test]
fn a_line_that_is_drawn_again_has_not_gone_and_a_partial_match_says_so() {
    let mut tab = Tab::new("<p h=1>Taxi Turin <button h=2>Edit</button></p><p h=3>Train Turin</p>");
    tab.whole(View::Scene);
    tab.becomes("<p h=4>Taxi Turin <button h=5>Edit</button></p>");
    assert_eq!(tab.whole(View::Changes).removed.unwrap(), ["Train Turin"]);
    let mut remark =
        |query: &str| tab.read(&ReadOptions { query: Some(query.into()), ..options(View::Scene, 2000) }).remark;
    assert_eq!(remark("turin taxi"), None);
    assert!(remark("Train Turin").unwrap().starts_with("No line holds every word"));
}

#[test]
fn changes_tell_what_came_went_changed_and_moved() {
    let (a, b, c) = ("<p h=1>One</p>", "<p h=2>Two</p>", "<p h=3>Three</p>");
    let mut tab = Tab::new(&format!("{a}{b}{c}<p h=4>Draft</p><search><input h=5 title=Q></search>"));
    assert!(tab.whole(View::Changes).body.starts_with("One\nTwo"), "the first read is the scene");
    let first = tab.snapshot.clone();
    assert_eq!(first.change_from(&first), Extent::None);
    tab.becomes(&format!("{b}{c}{a}<search><input h=5 title=Q :value=tea></search><button h=6>Undo</button>"));
    assert_eq!(tab.snapshot.change_from(&first), Extent::Minor);
    let changes = tab.whole(View::Changes);
    assert_eq!(changes.body, "moved: One\nchanged: [Q](3 textbox =\"tea\")\n+ [Undo](5 button)\ngone: Draft");
    assert!(changes.heading_is_known);
    assert_eq!(changes.removed.unwrap(), ["Draft"]);
    assert_eq!(tab.whole(View::Changes).notes(), ["Nothing has changed."]);
    let other = tab.document.read(&tab.snapshot, "other", &options(View::Changes, 2000)).unwrap();
    assert!(other.body.starts_with("Two\nThree") && !other.heading_is_known, "each agent has its own last read");
    tab.becomes(&unmarked_site());
    assert_eq!(tab.snapshot.change_from(&first), Extent::Major);
}

#[test]
fn a_query_finds_a_row_with_its_header_and_gives_its_text_an_id() {
    let rows = repeat(500, |n| format!("<tr><td h={}>Order {n}</td><td><a href=/{n}>Open</a></td></tr>", n + 1));
    let mut tab = Tab::new(&format!("<table onclick><tr><th>What</th><th>Do</th></tr>{rows}</table>"));
    let found = tab.query("order 42");
    assert_eq!(found.body, "(under: What Do )\n[Order 42](502 text) | [Open](44)");
    assert_eq!(tab.document.node_info("502".parse().unwrap()).unwrap().claim.handle, Handle(43));
    assert_eq!(tab.query("zebra").notes(), ["Nothing on the page matches the query."]);
}

#[test]
fn a_long_list_of_options_is_summarised_and_searchable() {
    let mut tab =
        Tab::new(&format!("<select title=Zone>{}</select>", repeat(300, |n| format!("<option>Z{n}</option>"))));
    assert_eq!(tab.whole(View::Scene).body, r#"[Zone](2 combobox options="Z0|Z1|Z2|Z3" +296 more)"#);
    assert!(tab.query("z250").body.ends_with(r#"matching="Z250")"#));
}

#[test]
fn a_match_in_a_huge_text_is_an_excerpt() {
    let filler = "lorem ".repeat(20_000);
    let found = Tab::new(&format!("<p>{filler}needle {filler}</p>")).query("needle");
    assert!(found.body.contains("lorem needle lorem") && !found.truncated);
}

#[test]
fn barriers_are_named_and_mentions_of_them_are_not() {
    let story = repeat(30, |_| format!("<p>{SENTENCE}</p>"));
    let login = "<form><input title=User><input type=password></form>";
    for (html, barrier) in [
        (login.to_owned(), Some(Barrier::Login)),
        (format!("{story}<dialog :modal>{login}</dialog>"), Some(Barrier::Login)),
        ("<p>Please verify you are human.</p>".to_owned(), Some(Barrier::BotCheck)),
        (format!("{story}<dialog :modal>We use cookies.<button>OK</button></dialog>"), Some(Barrier::Consent)),
        ("<h1>404</h1>".to_owned(), Some(Barrier::ErrorPage)),
        ("<h1>Vahvista</h1><input autocomplete=one-time-code>".to_owned(), Some(Barrier::Login)),
        ("<h1>Bestätigen</h1><input title=Code inputmode=numeric>".to_owned(), Some(Barrier::Login)),
        (format!("<h1>確認</h1><div>{}</div>", "<input maxlength=1>".repeat(6)), Some(Barrier::Login)),
        (
            format!("{story}<dialog :modal class=cmp-box>Valinnat<button>Hyväksy</button></dialog>"),
            Some(Barrier::Consent),
        ),
        (
            format!(
                "{story}<dialog :modal>{SENTENCE} {SENTENCE}<a href=/polityka>Więcej</a><button>Tak</button></dialog>"
            ),
            Some(Barrier::Consent),
        ),
        (format!("{story}<dialog :modal>Delete this?<button>Yes</button><button>No</button></dialog>"), None),
        ("<h1>Basket</h1><input title='Discount code' maxlength=8>".to_owned(), None),
        (format!("<header>{login}</header>{story}"), None),
        (format!("<h1>Why pages are not found</h1>{story}"), None),
        (format!("{story}<div>We use cookies.<button>OK</button></div>"), None),
        ("<h1>500 ways to brew tea</h1>".to_owned(), None),
    ] {
        assert_eq!(Tab::new(&html).whole(View::Scene).barrier, barrier, "{html}");
    }
}

#[test]
fn unfinished_pages_and_partial_lists_are_noticed() {
    let story = repeat(5, |_| format!("<p>{SENTENCE}</p>"));
    let looks_unfinished =
        |extra: &str| tablane_shared::reader::looks_unfinished(&Tab::new(&format!("{story}{extra}")).snapshot);
    assert!(!looks_unfinished(""));
    assert!(["<p>Loading…</p>", "<main></main>", "<div aria-busy=true></div>"].into_iter().all(looks_unfinished));
    assert!(tablane_shared::reader::looks_unfinished(&Tab::new("<div></div>").snapshot));
    let loads_more =
        |size| Tab::new(&format!("<ul><li aria-setsize={size}>a</li><li>b</li></ul>")).whole(View::Scene).loads_more;
    assert!(loads_more(90) && !loads_more(2));
}

#[test]
fn waiting_goes_by_the_visible_text() {
    let snapshot = Tab::new("<p>Order \n <b>saved</b></p><p :opacity=0>Failed</p>").snapshot;
    assert!(snapshot.shows_text("Order  saved"));
    assert!(!snapshot.shows_text("order saved") && !snapshot.shows_text("Failed"));
}

#[test]
fn a_query_puts_a_chosen_option_before_one_that_is_only_offered() {
    let row = |n| {
        let [open, shipped] = if n == 7 { ["", " :checked"] } else { [" :checked", ""] };
        format!(
            "<p>Order {n} <select title=State><option{open}>Open</option><option{shipped}>Shipped</option></select></p>"
        )
    };
    let found = Tab::new(&repeat(20, row)).query("shipped").body;
    assert!(found.lines().next().unwrap().contains("Order 7"), "{found}");
}

#[test]
fn the_snapshots_of_an_agent_that_has_gone_are_let_go() {
    let mut tab = Tab::new(&repeat(200, |at| format!("<p>{at} {SENTENCE}</p><button>Keep {at}</button>")));
    let (id, cursor) = (tab.id("Keep 7"), tab.read(&options(View::Scene, 200)).cursor.unwrap());
    tab.document.release("another");
    assert!(tab.document.resume(&cursor, &options(View::Scene, 200)).is_ok());
    tab.document.release("agent");
    assert_eq!(std::rc::Rc::strong_count(&tab.snapshot), 1);
    tab.becomes(&repeat(200, |at| format!("<p>{at} {SENTENCE}</p><button>Keep {at}</button>")));
    assert_eq!(tab.id("Keep 7"), id);
}
