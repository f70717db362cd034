//! Which element a script's target means.

use tablane_shared::reader::{Resolution, Selected};
use tablane_shared::script::{self, Command};

use crate::pages::*;

/// The handle of the element that the step's target means, or how many it fits.
fn meant(html: &str, step: &str) -> Result<u32, usize> {
    let Command::Act(act) = script::parse(step, None).unwrap().remove(0).command else { panic!("{step} is no action") };
    let mut tab = Tab::new(html);
    match tab.document.resolve(&tab.snapshot, &act.nodes()[0], act.purpose(), &Selected::default()) {
        Resolution::One(found) => Ok(tab.document.node_info(found.id).unwrap().claim.handle.0),
        Resolution::Several(count) => Err(count),
        Resolution::None => Err(0),
    }
}

#[test]
fn exact_words_beat_whole_words_and_nothing_is_fuzzy() {
    let page = "<button h=1>Save</button><button h=2>Save as draft</button><button h=3>Löschen…</button>\
                <input h=4 aria-label='Credit limit: *'><input h=5 placeholder=Author>";
    for (step, wanted) in [
        ("click 'SAVE'", Ok(1)),
        ("click 'draft'", Ok(2)),
        ("click 'loschen'", Ok(3)),
        ("click link:'Save'", Ok(1)),
        ("fill 'credit limit' 'x'", Ok(4)),
        ("fill 'author' 'x'", Ok(5)),
        ("click 'Sav'", Err(0)),
        ("fill 'Discount' 'x'", Err(0)),
        ("fill 'Assignee' 'x'", Err(0)),
    ] {
        assert_eq!(meant(page, step), wanted, "{step}");
    }
}

#[test]
fn a_click_sets_no_box_by_a_part_of_its_unseen_name() {
    let page = "<input h=1 type=checkbox aria-label='Darf Gruppe anlegen'><input h=2 type=radio title='Nach Preis sortieren'>\
                <label><input h=3 type=checkbox> Ich stimme den Regeln zu</label>";
    for (step, wanted) in [
        ("click 'Gruppe anlegen'", Err(0)),
        ("click 'sortieren'", Err(0)),
        ("click 'Darf Gruppe anlegen'", Ok(1)),
        ("click checkbox:'Gruppe anlegen'", Ok(1)),
        ("check 'Gruppe anlegen'", Ok(1)),
        ("click 'Ich stimme'", Ok(3)),
    ] {
        assert_eq!(meant(page, step), wanted, "{step}");
    }
}

#[test]
fn a_row_a_section_or_a_count_tells_twins_apart() {
    let row = |handle, name, town| {
        format!("<tr><td>{name}</td><td>{town}</td><td><button h={handle}>Edit</button></td></tr>")
    };
    let page = format!(
        "<table>{}</table><h2>Billing</h2><div><input h=7 aria-label=Street></div><h2>Delivery</h2><div><input h=8 aria-label=Street></div>",
        [row(1, "Varga", "Oslo"), row(2, "Varga", "Bergen"), row(3, "Brandt", "Kiel")].concat()
    );
    for (step, wanted) in [
        ("click 'Edit'", Err(3)),
        ("click 'Edit' in 'Varga'", Err(2)),
        ("click 'Edit' in 'Bergen'", Ok(2)),
        ("click 'Edit' in 'Turku'", Err(0)),
        ("click 'Edit' nth 3", Ok(3)),
        ("click 'Edit' nth 4", Err(0)),
        ("fill 'Street' in 'Delivery' 'x'", Ok(8)),
    ] {
        assert_eq!(meant(&page, step), wanted, "{step}");
    }
}

#[test]
fn what_a_person_would_mean_comes_first() {
    for (page, step) in [
        ("<button>Delete</button><dialog :modal><p>Sure?</p><button h=1>Delete</button></dialog>", "click 'Delete'"),
        ("<button aria-label=Close>x</button><button h=1>Close</button>", "click 'Close'"),
        ("<button>Search</button><input h=1 placeholder=Search>", "fill 'Search' 'x'"),
        (
            "<a href=/c>Country</a><select h=1 aria-label=Country><option>Norway</option></select>",
            "select 'Country' 'Norway'",
        ),
    ] {
        assert_eq!(meant(page, step), Ok(1), "{step}");
    }
}
