//! What the extension costs a browser in which no agent is at work.

use std::thread;
use std::time::Duration;

use tablane_tests::{Lane, Lease, Site, json};

use crate::corpus::Corpus;
use crate::report::{self, cells, number};
use crate::{Options, processes};

/// Longer than the period of the extension's alarm.
const IDLE: Duration = Duration::from_secs(60);
/// For what a start or a call leaves to do, such as collecting garbage.
const WINDING_DOWN: Duration = Duration::from_secs(40);

pub fn run(options: &Options, corpus: &Corpus) {
    let site = Site::start();
    let urls: Vec<String> = corpus.pages.iter().map(|page| page.serve(&site)).collect();
    report::head([
        "",
        "Extension's CPU in an idle minute, ms",
        "Bridge's and server's, ms",
        "Extension's CPU for a page of the operator's, ms",
        "Of those pages, with a script of ours",
        "Extension's process, MiB",
    ]);
    let leases: Vec<_> = options.browsers().map(|browser| (browser, Lease::new(browser, Lane::Live))).collect();
    for (_, lease) in &leases {
        lease.open(&urls[0]).read(json!({}));
    }
    thread::sleep(WINDING_DOWN);
    let spent = || leases.iter().map(|(_, lease)| processes::cpu_ms(&lease.home)).collect::<Vec<_>>();
    let before = spent();
    thread::sleep(IDLE);
    for (((browser, lease), before), after) in leases.iter().zip(before).zip(spent()) {
        let memory = processes::extension_share(&lease.home);
        let operator = lease.live().open_tab(&urls[0]);
        let has_script = |url: &&String| {
            operator.goto(url);
            operator.eval("Symbol.for('tablane') in document") == true
        };
        let browsing = processes::cpu_ms(&lease.home).extension;
        let entered = urls.iter().filter(has_script).count();
        let per_page = (processes::cpu_ms(&lease.home).extension - browsing) / urls.len() as f64;
        cells!(
            format!("{browser:?}"),
            number(after.extension - before.extension, 1),
            number(after.ours - before.ours, 1),
            number(per_page, 1),
            format!("{entered} of {}", urls.len()),
            memory.map_or_default(|mib| number(mib, 0)),
        );
        operator.close();
    }
}
