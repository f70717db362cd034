//! When an id lasts, and when it is retired.

use tablane_shared::reader::*;

use crate::pages::*;

/// Whether the first Delete button is still a target after the page has changed.
fn survives(before: &str, after: &str) -> bool {
    let mut tab = Tab::new(before);
    let id = tab.id("Delete");
    tab.becomes(after);
    let survives = tab.document.node_info(id).is_some();
    assert_eq!(tab.id("Delete") == id, survives, "a retired id must be replaced, and only that");
    survives
}

const SHAPES: [&str; 4] = [
    "<li h=R>@<button h=B>Delete</button></li>",
    "<tr h=R><td>@</td><td><button h=B>Delete</button></td></tr>",
    "<div h=R class=card><div>@</div><div class=bar><button>Edit</button><button h=B>Delete</button></div></div>",
    "<div h=R><div>@</div><ul><li><button>Edit</button></li><li><button h=B>Delete</button></li></ul></div>",
];

fn list(shape: &str, texts: [&str; 2]) -> String {
    repeat(2, |row| {
        shape.replace("=R", &format!("=1{row}")).replace("=B", &format!("=2{row}")).replace('@', texts[row])
    })
}

#[test]
fn a_recycled_record_retires_its_ids() {
    for shape in SHAPES {
        for (before, after) in [
            (["Ada", "Bob"], ["Cy", "Bob"]),
            (["Ada", "Bob"], ["Bob", "Ada"]),
            (["Order 12 Ada", "Order 13 Bob"], ["Order 14 Ada", "Order 13 Bob"]),
            (["Flight 12 late", "Flight 13 due"], ["Flight 14 late", "Flight 13 due"]),
            (["parcel 1", "parcel 2"], ["parcel 3", "parcel 2"]),
            (["Free at 10:00", "Free at 11:00"], ["Free at 12:00", "Free at 11:00"]),
            (["Ada, <b>1</b> like", "Bob"], ["Ada, <b>2</b> likes", "Bob"]),
            (["<b>Ada</b> <span>7</span>", "Bob"], ["<b>Ada</b> <span>8</span>", "Bob"]),
            (["Ada", "Ada<b>Jr</b>"], ["Ada<b>Jr</b>", "Bob"]),
            (["FakeProbe", "Bob"], ["FakeProbe copy", "Bob"]),
            (["<a href=/1>Open</a>", "Bob"], ["<a href=/2>Open</a>", "Bob"]),
        ] {
            assert!(!survives(&list(shape, before), &list(shape, after)), "{shape}: {before:?} to {after:?}");
        }
    }
}

#[test]
fn ticking_and_added_text_keep_ids() {
    for shape in SHAPES {
        for (before, after) in [
            ("Ada <span>just now</span>", "Ada <span>1 min ago</span>"),
            ("Ada 59 seconds ago", "Ada a minute ago"),
            ("Ada 5秒前", "Ada 1分前"),
            ("Order 12 at 09:59:58", "Order 12 at 10:00:01"),
            ("Ada", "<span>New</span>Ada"),
        ] {
            assert!(
                survives(&list(shape, [before, "Bob"]), &list(shape, [after, "Bob"])),
                "{shape}: {before} to {after}"
            );
        }
    }
}

#[test]
fn a_number_outside_any_row_lasts_once_it_is_shown_to_tick_unless_it_is_money() {
    for (unit, lasting) in [("% CPU", [false, false, true, true]), (" €", [false; 4])] {
        let page = |number| format!("<p>{number}{unit}</p><button h=1>Delete</button>");
        let mut tab = Tab::new(&page(0));
        let lasts = [1, 2, 3, 4].map(|number| {
            let id = tab.id("Delete");
            tab.becomes(&page(number));
            tab.document.node_info(id).is_some()
        });
        assert_eq!(lasts, lasting, "{unit}");
    }
}

#[test]
fn words_cannot_turn_into_others_by_way_of_a_blank() {
    let page = |question: &str| format!("<p>{question}</p><button h=1>Delete</button>");
    let mut tab = Tab::new(&page("Alice?"));
    let id = tab.id("Delete");
    for (question, lasts) in [("", true), ("Bob?", false)] {
        tab.becomes(&page(question));
        assert_eq!(tab.document.node_info(id).is_some(), lasts, "{question}");
    }
}

#[test]
fn text_that_was_added_may_go_but_not_turn_into_other_text() {
    let page = |extra: &str| list(SHAPES[0], [&format!("Parcel <b>{extra}</b>"), "Bob"]);
    let mut tab = Tab::new(&page(""));
    let id = tab.id("Delete");
    for (extra, lasts) in [("for Ada", true), ("", true), ("for Cy", false)] {
        tab.becomes(&page(extra));
        assert_eq!(tab.document.node_info(id).is_some(), lasts, "{extra}");
    }
}

#[test]
fn a_reused_dialog_is_another_record() {
    let dialog = |file| format!("<dialog h=1><p>Remove {file}?</p><button h=2>Delete</button></dialog>");
    assert!(survives(&dialog("a.txt"), &dialog("a.txt")));
    assert!(!survives(&dialog("a.txt"), &dialog("b.txt")));
    assert!(!survives(&dialog("3 of them"), &dialog("4 of them")));
}

#[test]
fn a_name_or_href_is_part_of_the_id_and_a_counter_or_value_is_not() {
    for (before, after, lasts) in [
        ("<a h=1 href=/a>Go</a>", "<a h=1 href=/b>Go</a>", false),
        ("<button h=1>Play</button>", "<button h=1>Erase</button>", false),
        ("<button h=1>10:30</button>", "<button h=1>11:30</button>", false),
        ("<button h=1>3</button>", "<button h=1>4</button>", false),
        ("<a h=1 href=/a>Pay 3</a>", "<a h=1 href=/a>Pay 4</a>", false),
        ("<nav><a h=1 href=/a>Inbox (3)</a></nav>Mail", "<nav><a h=1 href=/a>Inbox (4)</a></nav>Mail", true),
        ("<input h=1 title=Q>", "<input h=1 title=Q :value=tea>", true),
    ] {
        let mut tab = Tab::new(before);
        let id = tab.snapshot.controls_in_view()[0].node_id;
        tab.becomes(after);
        assert_eq!(tab.document.node_info(id).is_some(), lasts, "{after}");
    }
}

#[test]
fn an_element_that_returns_keeps_its_id_and_a_retired_id_never_does() {
    let mut tab = Tab::new("<button h=1>Save</button>");
    let id = tab.id("Save");
    tab.becomes("<p>Wait</p>");
    assert_eq!(tab.document.node_info(id), None);
    let scoped = ReadOptions { scope: Some(id), ..options(View::Scene, 100) };
    assert!(tab.document.read(&tab.snapshot, "agent", &scoped).is_err());
    tab.becomes("<button h=1>Save</button>");
    assert_eq!(tab.id("Save"), id);
    tab.becomes("<button h=1>Erase</button>");
    tab.becomes("<button h=1>Save</button>");
    assert_ne!(tab.id("Save"), id);
}
