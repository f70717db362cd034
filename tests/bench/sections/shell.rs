//! Warm commands from a shell, beside agent-browser's.

use std::process::Command;

use tablane_tests::{Home, Site, assert_contains};

use crate::contenders::{Kind, agent_browser};
use crate::corpus::Corpus;
use crate::measure::{Samples, attempt, calm_down, timed};
use crate::report::{self, cells, ratio};
use crate::{Options, generated};

const SAMPLES: usize = 15;

pub fn run(options: &Options, _: &Corpus) {
    let (site, theirs, ours) = (Site::start(), Home::new(), Home::new());
    let url = generated::page("Shell", &generated::article(2)).serve(&site);
    let time = |mut command: Command, shows: &str| {
        calm_down();
        let (output, ms) = timed(|| command.output().unwrap());
        assert!(output.status.success(), "{output:?}");
        assert_contains(String::from_utf8_lossy(&output.stdout), shows);
        ms
    };
    let peer = |arguments: &[&str]| {
        let mut command = agent_browser::command(&theirs);
        command.args(arguments);
        command
    };
    let (open, goto) = (format!("open {url}"), format!("goto {url}"));
    report::head(["", "agent-browser, ms", "Floor without a process, ms", "Tablane, ms", "Ratio"]);
    let floors = Home::new();
    let mut floor = Kind::Floor.prepare(&floors)();
    for (title, their_words, script) in
        [("Navigate and read", &["batch", &open, "snapshot"][..], &*goto), ("Read", &["snapshot"], "read")]
    {
        let turn = |_| {
            let [theirs, ours] = [peer(their_words), ours.tablane(&["run", script])]
                .map(|command| attempt(title, || time(command, "Shell")));
            calm_down();
            let (_, least) = timed(|| if script == goto { floor.open(&url, None) } else { floor.read_again() });
            [theirs, Some(least), ours]
        };
        // The first command starts the browser.
        let turns: Vec<_> = (0..=SAMPLES * options.rounds()).map(turn).collect();
        let [theirs, least, ours] = [0, 1, 2].map(|side| turns[1..].iter().map(|turn| turn[side]).collect::<Samples>());
        let [their_ms, least_ms, our_ms] = [&theirs, &least, &ours].map(|samples| samples.show(Samples::median, 1));
        cells!(title, their_ms, least_ms, our_ms, ratio(ours.median(), theirs.median()));
    }
    time(peer(&["close"]), "");
    ours.ok(&["close"]);
}
