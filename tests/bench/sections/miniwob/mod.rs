//! MiniWoB++: small web tasks that reward the right actions. The solvers see only tool replies, and the page is the
//! judge, under its own time limit.

mod clicking;
mod episode;
mod forms;
mod pointing;

use std::fs;

use tablane_tests::{Lane, Lease, Site, Tab};

use self::episode::Episode;
use crate::corpus::Corpus;
use crate::measure::{Share, attempt};
use crate::report::{self, cells};
use crate::{Options, install};

const EPISODES: usize = 2;
/// Some tasks give a part of the reward for a part of the work, and those that measure distances never give all.
const FULL_REWARD: f64 = 0.9;

/// The name of a task's page, and what solves it.
type Solver = (&'static str, fn(&mut Episode));

pub fn run(options: &Options, _: &Corpus) {
    let pages = install::miniwob();
    let solvers = options.choose([clicking::SOLVERS, forms::SOLVERS, pointing::SOLVERS].concat(), |(task, _)| task);
    report::head(["", "Episodes with the full reward (target ≥ 95%)", "Task types with no miss", "Misses"]);
    for browser in options.browsers() {
        // A site for each browser, so that one's rewards are not taken for the other's.
        let site = Site::start();
        site.folder("/", &pages);
        let lease = Lease::new(browser, Lane::Automation);
        let tab = lease.open("about:blank");
        let (mut episodes, mut types, mut misses) = (Share::default(), Share::default(), Vec::new());
        for solver @ (task, _) in &solvers {
            let html = fs::read_to_string(pages.join(format!("miniwob/{task}.html"))).unwrap();
            let url = site
                .page(&format!("/miniwob/{task}"), &format!("{html}<script>{}</script>", include_str!("referee.js")));
            let mut won = Share::default();
            for seed in 0..EPISODES * options.rounds() {
                let query = format!("episode={task}-{seed}");
                won.count(play(*solver, &tab, &site, &url, &query, options.verbose));
            }
            episodes += won;
            types.count(won.part == won.whole);
            misses.extend((won.part < won.whole).then(|| format!("{task} ({})", won.whole - won.part)));
        }
        cells!(format!("{browser:?}"), episodes, format!("{} of {}", types.part, types.whole), misses.join(", "));
    }
    println!("\nTasks: {}.", solvers.iter().map(|(task, _)| *task).collect::<Vec<_>>().join(", "));
}

/// Whether the page gave the full reward.
fn play((_, solve): Solver, tab: &Tab, site: &Site, url: &str, query: &str, verbose: bool) -> bool {
    // Each episode reports to a path of its own, so that a late report cannot count for another.
    let report = format!("/reward/{query}");
    let mut episode = Episode::new(tab);
    let finished = attempt(query, || {
        episode.begin(&format!("{url}?{query}"));
        solve(&mut episode);
    });
    // If a solver finished without ending the episode, the time limit ends it. One that gave up is judged at once.
    let reports = if finished.is_some() { site.wait_for_requests(&report, 1) } else { site.requests(&report) };
    let reward = reports.first().and_then(|report| report.text().parse::<f64>().ok());
    let won = reward.is_some_and(|reward| reward >= FULL_REWARD);
    if !won {
        eprintln!("{query}: the reward was {reward:?}");
    }
    if !won && verbose {
        eprintln!("{}", episode.history());
    }
    won
}
