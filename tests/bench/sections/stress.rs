//! A thousand actions on a list that recycles its rows, and as many on one that only ticks.

use tablane_tests::stress::{self, Churn};

use crate::Options;
use crate::corpus::Corpus;
use crate::report::{self, cells};

const ACTIONS: usize = 1000;

pub fn run(options: &Options, _: &Corpus) {
    report::head(["Browser", "List", "Done", "Refused", "Wrong record", "False successes", "False refusals"]);
    for browser in options.browsers() {
        for churn in [Churn::Recycling, Churn::Ticking] {
            let tally = stress::run(browser, churn, ACTIONS * options.rounds());
            cells!(
                browser.name(),
                format!("{churn:?}"),
                tally.done,
                tally.refused,
                tally.wrong,
                tally.false_successes,
                tally.false_refusals
            );
        }
    }
}
