//! Three tasks of several steps. Each contender acts only on references that it has read, and must see the outcome.

use tablane_tests::{Home, Response, Site, assert_contains};

use crate::contenders::{Contender, Control, Entry, Kind, Need, Server};
use crate::corpus::Corpus;
use crate::generated::{self, in_site};
use crate::measure::{Samples, attempt, calm_down, timed};
use crate::report::{self, ratio};
use crate::{Options, words};

const KINDS: [Kind; 7] = [
    Kind::PlaywrightFrugal,
    Kind::Devtools,
    Kind::AgentBrowser,
    Kind::AgentBrowserBatched,
    Kind::PageMap,
    Kind::Floor,
    Kind::Tablane,
];

const SAMPLES: usize = 3;

/// Serves its pages on the site, does the work, and panics unless the site agrees that it is done.
type Task = fn(&mut dyn Contender, &Site);

/// Each with its target for time. The floor takes those that have one.
const TASKS: [(&str, Task, &str); 3] = [
    ("Search and open a result", search, ""),
    ("Send a form of 20 fields", form, ""),
    ("Change one row of 1,000", table, "≤ 0.6×"),
];

pub fn run(options: &Options, _: &Corpus) {
    let kinds: Vec<Kind> = KINDS.into_iter().filter(|kind| !(options.no_peers && kind.is_peer())).collect();
    let homes: Vec<Home> = kinds.iter().map(|_| Home::new()).collect();
    let site = Site::start();
    let idle = site.page("/", "<title>Idle</title><main>Idle</main>");
    let mut contenders: Vec<_> = kinds.iter().zip(&homes).map(|(kind, home)| kind.start(home, &idle)).collect();
    report::head(
        [""].into_iter().chain(kinds.iter().map(|kind| kind.name())).chain(["Ratio to the best peer", "Target"]),
    );
    for (title, task, ms_target) in options.choose(TASKS.into(), |(title, ..)| title) {
        let mut figures = vec![<[Samples; 3]>::default(); kinds.len()];
        for (index, kind) in (0..SAMPLES * options.rounds()).flat_map(|_| kinds.iter().enumerate()) {
            let takes_part = *kind != Kind::Floor || !ms_target.is_empty();
            let Some(contender) = contenders[index].as_deref_mut().filter(|_| takes_part) else { continue };
            let outcome = attempt(&format!("{}: {title}", kind.name()), || {
                contender.open(&idle, None);
                contender.server().map(Server::take_transcript);
                let site = Site::start();
                calm_down();
                let ((), ms) = timed(|| task(contender, &site));
                let calls = contender.server().map_or_default(Server::take_transcript);
                if options.verbose {
                    calls.iter().for_each(|call| eprintln!("{call:.1500}\n"));
                }
                [calls.len() as f64, calls.iter().map(|call| words::tokens(call)).sum::<usize>() as f64, ms]
            });
            figures[index].iter_mut().enumerate().for_each(|(at, samples)| samples.add(outcome.map(|all| all[at])));
        }
        for (at, (unit, target)) in [("calls", "≤ 1×"), ("tokens", "≤ 0.5×"), ("ms", ms_target)].into_iter().enumerate()
        {
            let (ours, peers) =
                (figures.last().unwrap(), figures.iter().zip(&kinds).filter(|(_, kind)| kind.is_peer()));
            let best = peers.filter_map(|(peer, _)| peer[at].median()).reduce(f64::min);
            let cells = figures.iter().map(|all| all[at].show(Samples::median, 0));
            report::row(
                [format!("{title}, {unit}")]
                    .into_iter()
                    .chain(cells)
                    .chain([ratio(ours[at].median(), best), target.into()]),
            );
        }
    }
}

#[track_caller]
fn find(contender: &dyn Contender, read: &str, role: &str, name: &str) -> String {
    contender.reference(read, Control { role, name }).unwrap_or_else(|| panic!("no {role} {name:?} in {read}"))
}

fn search(contender: &mut dyn Contender, site: &Site) {
    let (product, answer) = (generated::product_name(13), "Warranty: 26 months");
    site.page("/search", &in_site("Results", &generated::products(20)));
    site.page("/product/13", &in_site(&product, &format!("{}<p>{answer}</p>", generated::article(2))));
    let read = contender.open(
        &site.page("/", &in_site("Shop", &generated::products(12))),
        Some(Need::Control { name: "Search", within: "header form" }),
    );

    let control = Control { role: "searchbox", name: "Search" };
    let entry = Entry { reference: find(contender, &read, control.role, control.name), control, value: "lantern" };
    let button = contender.reference(&read, Control { role: "button", name: "Go" }).unwrap_or_default();
    let read = contender.submit(&[entry], &button, Need::Control { name: "Model 113", within: "main" });
    let read = contender.click(&find(contender, &read, "link", &product), true, Some(Need::Text("Warranty")));

    assert_contains(read, answer);
    assert_eq!(site.requests("/search")[0].param("q").as_deref(), Some("lantern"));
}

fn form(contender: &mut dyn Contender, site: &Site) {
    let texts = "First name,Last name,Company,Street,House number,Town,Postcode,Phone,Email,Vessel,Home port,Length,Beam,Draught";
    let texts = texts.split(',').map(|name| ("textbox", name, "Skerry 42"));
    let choices = ["Berth", "Season", "Payment"].map(|name| ("combobox", name, "Third"));
    let boxes = ["Shore power", "Fresh water", "Accept the rules"].map(|name| ("checkbox", name, "true"));
    let fields: Vec<_> = texts.chain(choices).chain(boxes).collect();
    let html = fields.iter().map(|(role, name, _)| match *role {
        "textbox" => format!("<p><label>{name} <input name='{name}'></label>"),
        "combobox" => {
            format!("<p><label>{name} <select name='{name}'><option>First<option>Second<option>Third</select></label>")
        }
        _ => format!("<p><label><input type=checkbox name='{name}' value=true> {name}</label>"),
    });
    let html = format!("<form method=post action=/apply>{}<button>Apply</button></form>", html.collect::<String>());
    site.respond("/apply", Response::html(&in_site("Thank you", "<p>Booking 7731 is confirmed.</p>")));
    let read = contender.open(&site.page("/", &in_site("Apply for a berth", &html)), Some(Need::Form));

    let entry = |&(role, name, value)| Entry {
        reference: find(contender, &read, role, name),
        control: Control { role, name },
        value,
    };
    let entries: Vec<_> = fields.iter().map(entry).collect();
    let read = contender.submit(&entries, &find(contender, &read, "button", "Apply"), Need::Text("Booking"));

    assert_contains(read, "7731");
    let sent = &site.requests("/apply")[0];
    for (_, name, value) in fields {
        assert_eq!(sent.param(name).as_deref(), Some(value), "{name}");
    }
}

fn table(contender: &mut dyn Contender, site: &Site) {
    let order = generated::order_name(737);
    site.page("/hold", "");
    let read = contender.open(&site.page("/", &in_site("Orders", &generated::orders(1000))), Some(Need::Row(&order)));

    // A read may hold other rows too. This row's buttons are the first after its name.
    let row = &read[read.rfind(&order).unwrap_or_else(|| panic!("no {order} in {read}"))..];
    let read = contender.click(&find(contender, row, "button", "Hold"), false, Some(Need::Text("Suspended")));

    assert_contains(read, "Suspended");
    assert_eq!(site.requests("/hold").iter().map(|request| request.param("order")).collect::<Vec<_>>(), [Some(order)]);
}
