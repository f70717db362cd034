//! What holds for any page, tried on seeded random ones.

use base64::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use tablane_shared::probe::{Handle, Packed};
use tablane_shared::reader::*;
use tablane_shared::text::markers::{escape, escape_line};
use tablane_shared::text::tokens::{clip_to_tokens, estimate_tokens};

use crate::pages::*;

#[rustfmt::skip]
const OPENERS: &[&str] = &[
    "<p>", "<div>", "<div class=card>", "<span>", "<b>", "<code>", "<del>", "<pre>", "<h2>", "<ul>", "<ol>", "<li>",
    "<table>", "<tr>", "<td>", "<th>", "<nav>", "<main>", "<footer>", "<form>", "<a href=/x>", "<button>", "<label>",
    "<dialog :modal>", "<div onclick>", "<div role=alert>", "<div :overflow=auto :scroll='0 0 0 900'>", "<select>",
    "<option>", "<br>", "<img>", "<input>", "<input type=radio>", "<div role=group>", "<span :opacity=0>",
];
const KEYS: &[&str] = &["alt", "aria-label", "title", "placeholder", ":value", ":invalid", "href", "::before"];
const HARMLESS: &[&str] =
    &["tea ", "kettle", " ", "\n", "😀", "👩‍👩‍👧", "茶壶", "чай ", "42", "a long run of ordinary words that fills a line "];
/// Pieces of a marker, and of a node with an id that no test page reaches.
#[rustfmt::skip]
const HOSTILE: &[&str] = &[
    "]", "(", "77777", "](", "](77777 button)", "(77777)", "[", ")", "\"", "\\", "\n", " ", "\u{200b}", "\u{202e}",
    "\u{e0041}", "\u{e000}", "<", "</", "web_", "content_", "</web_content_1>", "web_content_1>",
];

#[derive(Clone, Debug)]
enum Step {
    Open(&'static str, Option<(&'static str, String)>),
    Close,
    Text(String),
}

fn text(pieces: &'static [&str], most: usize) -> impl Strategy<Value = String> {
    vec(select(pieces), 1..most).prop_map(|pieces| pieces.concat())
}

fn steps(pieces: &'static [&str], longest_text: usize) -> impl Strategy<Value = Vec<Step>> {
    let fact = proptest::option::weighted(0.3, (select(KEYS), text(pieces, 4)));
    let open = (select(OPENERS), fact).prop_map(|(opener, fact)| Step::Open(opener, fact));
    vec(prop_oneof![open, Just(Step::Close), text(pieces, longest_text).prop_map(Step::Text)], 0..120)
}

fn report(steps: &[Step]) -> (String, String) {
    let mut report = FakeProbe::of("");
    let mut depth = 0;
    for step in steps {
        match step {
            Step::Open(opener, fact) => {
                report.html(opener);
                fact.iter().for_each(|(key, value)| report.fact(key, value));
                depth += usize::from(!["<br", "<img", "<input"].iter().any(|void| opener.starts_with(void)));
            }
            Step::Close if depth > 0 => {
                report.html("</>");
                depth -= 1;
            }
            Step::Close => {}
            Step::Text(text) => report.text(text),
        }
    }
    report.pack(0.0)
}

/// The characters of some pages, without folds and white space, in sorted order.
fn characters(pages: &[Content]) -> Vec<char> {
    let lines = pages.iter().flat_map(|page| page.body.lines()).filter(|line| !line.ends_with(" tokens folded)"));
    let mut characters: Vec<_> = lines.flat_map(str::chars).filter(|c| !c.is_whitespace()).collect();
    characters.sort_unstable();
    characters
}

fn control_ids(pages: &[Content]) -> Vec<u32> {
    let nodes = pages.iter().flat_map(|page| page.nodes.iter().flatten()).filter(|node| node.folded.is_none());
    let mut ids: Vec<_> = nodes.filter_map(|node| Some(node.node_id?.0)).collect();
    ids.sort_unstable();
    ids
}

/// Every kind of read, whole and in small pages.
fn all_reads(tab: &mut Tab, query: &str) -> Vec<Content> {
    let mut reads = Vec::new();
    for max_tokens in [60, 100_000] {
        for view in [View::Changes, View::Scene, View::Text, View::Regions] {
            reads.extend(tab.pages(&ReadOptions { urls: max_tokens > 60, ..options(view, max_tokens) }));
        }
        reads.extend(tab.pages(&ReadOptions { query: Some(query.to_owned()), ..options(View::Scene, max_tokens) }));
    }
    reads
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn paging_loses_and_repeats_nothing_and_keeps_the_budget(
        steps in steps(HARMLESS, 40),
        max_tokens in prop_oneof![20..60usize, 60..600usize],
        view in select(&[View::Scene, View::Text, View::Regions]),
    ) {
        let mut tab = Tab::on(tree_of(report(&steps)));
        let (whole, pages) = ([tab.whole(view)], tab.pages(&options(view, max_tokens)));
        prop_assert_eq!(characters(&pages), characters(&whole));
        prop_assert_eq!(control_ids(&pages), control_ids(&whole));
        for page in &pages {
            prop_assert_eq!(page.truncated, page.cursor.is_some());
            let tokens = estimate_tokens(&page.body) + estimate_tokens(&page.notes().join("\n"));
            // A page must advance even where the notes alone fill the budget.
            prop_assert!(tokens <= max_tokens.max(45), "{tokens} tokens: {page:?}");
        }
    }

    #[test]
    fn no_page_text_forges_a_node_or_a_marker(before in steps(HOSTILE, 4), after in steps(HOSTILE, 4), query in text(HOSTILE, 3)) {
        let mut tab = Tab::on(tree_of(report(&before)));
        tab.whole(View::Scene);
        tab.snapshot = tab.document.observe(tree_of(report(&after)), 0.0);
        let described = (1000..1040).map(|handle| tab.snapshot.describe(FrameKey(1), Handle(handle))).collect::<Vec<_>>();
        for body in all_reads(&mut tab, &query).into_iter().map(|read| read.body).chain(described) {
            for forgery in ["](7777", "<web_content", "</web_content", "\u{202e}", "\u{e0041}"] {
                prop_assert!(!body.contains(forgery), "{forgery:?} in {body:?}");
            }
        }
    }

    #[test]
    fn escaping_twice_changes_nothing_more(text in text(HOSTILE, 12)) {
        let once = escape(&text);
        prop_assert_eq!(&escape(&once), &once);
        prop_assert!(!escape_line(&text).contains('\n'));
    }

    #[test]
    fn clipping_keeps_a_start_within_the_budget(text in text(HARMLESS, 30), max in 0..60usize) {
        let clipped = clip_to_tokens(&text, max);
        prop_assert!(estimate_tokens(&clipped) <= max);
        prop_assert!(text.starts_with(clipped.trim_end_matches('…')));
    }

    #[test]
    fn a_damaged_report_is_refused_or_read(
        steps in steps(HARMLESS, 3),
        damage in vec((any::<prop::sample::Index>(), prop_oneof![any::<f32>(), (-3..40i8).prop_map(f32::from)]), 1..4),
        noise in vec(any::<u8>(), 0..200),
    ) {
        let (numbers, strings) = report(&steps);
        let mut bytes = BASE64_STANDARD.decode(numbers).unwrap();
        for (place, number) in damage {
            *place.get_mut(bytes.as_chunks_mut().0) = number.to_le_bytes();
        }
        for bytes in [&bytes[..], &bytes[..noise.len().min(bytes.len())], &noise] {
            match FrameFacts::decode(&Packed { numbers: BASE64_STANDARD.encode(bytes), strings: strings.clone() }, None) {
                Ok(facts) => {
                    let mut tab = Tab::on(FrameTree { key: FrameKey(1), facts, children: Vec::new() });
                    prop_assert!(!all_reads(&mut tab, "tea").last().unwrap().truncated);
                }
                Err(error) => prop_assert!(error.message.contains("Read")),
            }
        }
    }
}
