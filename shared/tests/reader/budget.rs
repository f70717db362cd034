//! What a read shows first when not everything fits, and how it goes on.

use tablane_shared::error::ErrorCode;
use tablane_shared::reader::*;
use tablane_shared::text::tokens::estimate_tokens;

use crate::pages::*;

fn site() -> String {
    let links = repeat(300, |n| format!("<li><a href=/{n}>Department {n}</a></li>"));
    let story = repeat(200, |n| {
        format!("<p>Paragraph {n} of the story tells at some length how the leaves are picked and dried.</p>")
    });
    format!(
        "<nav aria-label=Site><ul>{links}</ul></nav><main><h1>On tea</h1>{story}</main><footer><ul>{links}</ul></footer>"
    )
}

#[test]
fn the_main_content_comes_before_the_chrome_which_is_folded() {
    let mut tab = Tab::new(&site());
    let first = tab.read(&options(View::Scene, 1000));
    assert!(first.body.contains("# On tea\nParagraph 0 ") && first.body.contains("Paragraph 30 "), "{}", first.body);
    assert!(!first.body.contains("Department 50"));
    let folds: Vec<_> = first.nodes.unwrap().into_iter().filter(|node| node.folded.is_some()).collect();
    assert_eq!(folds.iter().map(|fold| &*fold.role).collect::<Vec<_>>(), ["navigation", "main", "contentinfo"]);
    let second = tab.document.resume(&first.cursor.unwrap(), &options(View::Scene, 1000)).unwrap();
    assert!(second.body.contains("Paragraph 60 "), "{}", second.body);
    let navigation = tab.read(&ReadOptions { scope: folds[0].node_id, ..options(View::Scene, 5000) });
    assert_eq!(navigation.body.lines().count(), 300);
}

#[test]
fn a_scrolled_page_starts_from_what_is_in_view() {
    let first = Tab::on(tree_of(FakeProbe::scrolled_to(&site(), 401.0 * 20.0))).read(&options(View::Scene, 1000));
    assert!(first.body.contains("Paragraph 100 ") && first.body.contains("Paragraph 135 "), "{}", first.body);
    assert!(!first.body.contains("Paragraph 0 "));
}

#[test]
fn a_cursor_pages_the_page_as_it_was_and_can_be_used_again() {
    let mut tab = Tab::new(&site());
    let cursor = tab.read(&options(View::Scene, 500)).cursor.unwrap();
    tab.becomes("<p>All gone</p>");
    let [once, again] = [0, 1].map(|_| tab.document.resume(&cursor, &options(View::Scene, 500)).unwrap().body);
    assert!(once.contains("Paragraph"));
    assert_eq!(once, again);
}

#[test]
fn old_and_unknown_cursors_are_stale() {
    let mut tab = Tab::new(&site());
    let cursor = tab.read(&options(View::Scene, 100)).cursor.unwrap();
    (0..100).for_each(|_| drop(tab.read(&options(View::Scene, 100))));
    for cursor in [&cursor, "", "nonsense"] {
        assert_eq!(tab.document.resume(cursor, &options(View::Scene, 100)).unwrap_err().code, ErrorCode::StaleCursor);
    }
}

#[test]
fn the_estimate_is_near_known_counts() {
    // Counted with o200k.
    for (text, tokens) in SAMPLES {
        let ratio = estimate_tokens(&text.repeat(10)) as f32 / (tokens * 10) as f32;
        assert!((0.8..1.25).contains(&ratio), "{text}: {ratio}");
    }
}

const SAMPLES: [(&str, usize); 5] = [
    ("The parcel left our warehouse on Monday and should arrive within three working days.\n", 15),
    ("Order 4217 | $12.50 | [Edit](305 button) [Open](306)\n", 21),
    ("Посылка покинула наш склад в понедельник и должна прибыть в течение трёх рабочих дней.\n", 24),
    ("包裹已于星期一离开我们的仓库，预计将在三个工作日内送达。\n", 22),
    ("荷物は月曜日に倉庫を出発し、三営業日以内に到着する予定です。\n", 25),
];
