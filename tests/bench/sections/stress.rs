//! A thousand actions on lists that recycle their rows, and as many on lists that only tick.

use tablane_tests::stress::{self, Churn};

use crate::Options;
use crate::corpus::Corpus;
use crate::report::{self, cells};

const ACTIONS: usize = 1000 / stress::ROWS.len();

pub fn run(options: &Options, _: &Corpus) {
    report::head([
        "Browser",
        "List",
        "Rows differ by",
        "Done",
        "Refused",
        "Wrong record",
        "False successes",
        "False refusals",
    ]);
    for browser in options.browsers() {
        for (churn, rows) in
            [Churn::Recycling, Churn::Ticking].into_iter().flat_map(|churn| stress::ROWS.map(|rows| (churn, rows)))
        {
            let tally = stress::run(browser, rows, churn, ACTIONS * options.rounds());
            cells!(
                browser.name(),
                format!("{churn:?}"),
                rows,
                tally.done,
                tally.refused,
                tally.wrong,
                tally.false_successes,
                tally.false_refusals
            );
        }
    }
}
