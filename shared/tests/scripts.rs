//! The script language: what it takes, what it refuses, and that a value stays a value.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use tablane_shared::calls::action::Act;
use tablane_shared::script::{Command, Line, Params, Printer, parse, parse_jobs};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "click ", "hover ", "Shift ", "fill ", "select ", "type ", "press ", "goto ", "wait ", "drag ", "scroll ", "read ", "find ", "check ", "?", "in ",
    "nth ", "to ", "gone ", "submit ", "down ", "dialog ", "button:", "css:", "'Save' ", "\"it's\" ", "'a\\'b' ", "12 ", "2 ",
    "400,300 ", "Control+s ", "'", "\"", "\\", "#", "{", "}", "{p}", "\n", "\r\n", "‘é’ ", "茶", "\u{feff}",
];

fn printed(lines: &[Line]) -> String {
    lines.iter().map(|line| Printer::default().line(line).unwrap()).collect::<Vec<_>>().join("\n")
}

fn commands(lines: Vec<Line>) -> Vec<(bool, Command)> {
    lines.into_iter().map(|line| (line.optional, line.command)).collect()
}

#[test]
fn a_script_as_people_save_it_is_the_same_script() {
    let clean = commands(parse("click 'Save'\n?fill textbox:'Fee' '12.5' submit", None).unwrap());
    let saved = "\u{feff}# A job\r\n\r\n  Click \"Save\"  # now\r\n\t? FILL Textbox:“Fee” with 12.5 Submit\r\n";
    assert_eq!(commands(parse(saved, None).unwrap()), clean);
}

#[test]
fn every_pointer_step_takes_modifiers() {
    for verb in ["click", "dblclick", "rightclick", "hover"] {
        let script = format!("{verb} 'Row' Shift Alt");
        assert_eq!(printed(&parse(&script, None).unwrap()), script);
    }
}

#[test]
fn a_rule_begins_a_job_unless_it_is_within_quotes() {
    let script = "---\nfill 'Body' '---'\nback\n --- # next\r\n\r\n--- TAB 7\r\nreload\n--- tabId=8\nback\n---";
    let jobs = parse_jobs(script, None).unwrap();
    let shape: Vec<_> = jobs.iter().map(|job| (job.tab.map(|tab| tab.0), job.lines.len())).collect();
    assert_eq!(shape, [(None, 2), (Some(7), 1), (Some(8), 1)]);
}

#[test]
fn a_bad_line_is_named_with_the_right_form() {
    for (script, line, part) in [
        ("back\n\nfill 'Name'", 3, "fill TARGET 'text'"),
        ("clack 'Save'", 1, "a line starts with a step"),
        ("click 'Save\nclick 'Other'", 1, "quote is not closed"),
        ("click 'Row' nth 0", 1, "counts from 1"),
        ("# nothing", 1, "no step"),
        ("---\n---", 1, "no step"),
        ("back\n--- tab\nback", 2, "--- [tab ID]"),
        ("back\n---\nreload", 3, "a saved script is one job"),
        (&"back\n---\n".repeat(21), 41, "at most 20 jobs"),
        (&"back\n".repeat(501), 501, "at most 500 steps"),
        (&"#".repeat((1 << 20) + 1), 1, "at most 1 MiB"),
    ] {
        let fault = parse(script, None).unwrap_err();
        assert!(fault.line == line && fault.cause.contains(part), "{fault}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(15), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_refused_or_prints_as_the_same_steps(pieces in vec(select(PIECES), 1..7)) {
        if let Ok(lines) = parse(&pieces.concat(), None) {
            let again = parse(&printed(&lines), None).map(commands);
            prop_assert_eq!(again, Ok(commands(lines.clone())), "{}", printed(&lines));
        }
    }

    #[test]
    fn a_value_never_becomes_a_step_or_another_part_of_a_url(pieces in vec(select([PIECES, &["/", "&", "@", ".."]].concat()), 0..7)) {
        let value = pieces.concat();
        let params = Params::from([("p".to_owned(), value.clone())]);
        let Ok(lines) = parse("fill 'Note' 'x{p}'\ngoto https://a.test/items/{p}?q={p}", Some(&params)) else {
            prop_assert_eq!(value, "..");
            return Ok(());
        };
        let [(_, Command::Act(Act::Set { value: filled, .. })), (_, Command::Goto(url))] = &commands(lines)[..] else {
            panic!("other steps for {value:?}")
        };
        let url = url::Url::parse(url).unwrap();
        prop_assert_eq!(filled, &format!("x{value}"));
        prop_assert_eq!((url.host_str(), url.path_segments().unwrap().count()), (Some("a.test"), 2));
        prop_assert_eq!(url.query_pairs().map(|(_, value)| value.into_owned()).collect::<Vec<_>>(), [value]);
    }
}
