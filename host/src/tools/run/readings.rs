//! A script's reads, as BrowserRead has them.

use tablane_shared::calls::{Mode, ReadSpec};
use tablane_shared::script::Reading;
use tablane_shared::target::Target;

/// `None` for `more`, which depends on the read before it.
pub fn spec_of(reading: &Reading) -> Option<ReadSpec> {
    let of = |mode, target: Option<Target>| ReadSpec { mode, target, ..ReadSpec::default() };
    let asking = |mode, query: Option<String>| ReadSpec { mode, query, ..ReadSpec::default() };
    Some(match reading.clone() {
        Reading::Scene(target) => of(Mode::Scene, target),
        Reading::Text(target) => of(Mode::Text, target),
        Reading::Find(words) => ReadSpec { scrolls: true, ..asking(Mode::Scene, Some(words)) },
        Reading::More => return None,
        Reading::Screenshot { of: target, marks, full_page } => {
            ReadSpec { marks, full_page, ..of(Mode::Screenshot, target) }
        }
        Reading::Console(words) => asking(Mode::Console, words),
        Reading::Network(words) => asking(Mode::Network, words),
        Reading::Request(which) => asking(Mode::Request, Some(which)),
        Reading::Inspect(target) => of(Mode::Inspect, target),
        Reading::Table { of: target, next } => ReadSpec { next, ..of(Mode::Table, target) },
        Reading::Pdf => of(Mode::Pdf, None),
        Reading::DownloadUrl(url) => asking(Mode::Download, Some(url)),
        Reading::Download(target) => of(Mode::Download, Some(target)),
    })
}
