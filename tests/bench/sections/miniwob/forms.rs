//! Solvers for tasks about typing, choosing and checking.

use tablane_tests::json;

use super::Solver;
use super::episode::{Episode, place};

pub const SOLVERS: &[Solver] = &[
    ("enter-text", |task| task.answer(task.quoted())),
    ("enter-text-2", |task| {
        let (text, upper) = (task.quoted(), task.text().contains("upper case"));
        task.answer(if upper { text.to_uppercase() } else { text.to_lowercase() });
    }),
    ("enter-password", |task| {
        let password = task.quoted();
        task.fill(&[&password]);
        task.answer(password);
    }),
    ("login-user", |task| {
        let [user, password] = task.parse(r#""(.*?)".*"(.*?)""#);
        task.fill(&[&user, &password]);
        task.click("Login");
    }),
    ("enter-date", |task| {
        let [month, day, year] = task.parse(r"(\d+)/(\d+)/(\d+)");
        task.answer(format!("{year}-{month}-{day}"));
    }),
    ("enter-time", |task| {
        let [hour, minute, half] = task.parse(r"(\d+):(\d+)\s([AP]M)");
        task.answer(format!("{:02}:{minute}", hour.parse::<u8>().unwrap() % 12 + if half == "PM" { 12 } else { 0 }));
    }),
    ("choose-date-easy", |task| {
        let [day] = task.parse(r"\d+/0?(\d+)/");
        task.click_on(&task.nth("textbox", 0));
        task.click(&day);
        task.submit();
    }),
    ("click-checkboxes", check_listed),
    ("click-checkboxes-large", check_listed),
    ("click-option", check_listed),
    ("choose-list", |task| choose(task, "combobox")),
    ("click-scroll-list", |task| choose(task, "listbox")),
    ("form-sequence-2", |task| {
        let [radio, number, field] = task.parse(r#"the (\w+) radio.*"(.*)" into the (\w+)"#);
        task.apply("check", &task.nth("radio", place(&radio)), "true");
        task.apply("fill", &task.nth("textbox", place(&field)), &number);
        task.submit();
    }),
    ("multi-orderings", |task| {
        let values: [String; 3] = task.parse(r"for (.+) movies directed by (.+) from year (\d+)");
        for (label, value) in ["Genre", "Director", "Year"].into_iter().zip(values) {
            task.apply("fill", &task.named(label), &value);
        }
        task.submit();
    }),
    ("read-table", |task| task.answer(task.after(&task.parse::<1>("value of (.+) into")[0])[0].name.clone())),
    ("find-word", find_word),
    ("simple-arithmetic", arithmetic),
    ("scroll-text", |task| {
        let text = task.nth("textbox", 0).value;
        task.answer(text.split_whitespace().last().unwrap().trim_end_matches('.'));
    }),
    ("copy-paste", copy_and_paste),
    ("use-autocomplete", autocomplete),
    ("use-spinner", |task| {
        task.apply("fill", &task.nth("spinbutton", 0), &task.parse::<1>(r"Select (-?\d+)")[0]);
        task.submit();
    }),
    ("use-slider", slider),
    ("guess-number", guess),
    ("terminal", terminal),
];

fn check_listed(task: &mut Episode) {
    let [names] = task.parse("Select (.+) and click Submit");
    let names = names.split(", ").filter(|name| *name != "nothing");
    let steps: Vec<_> = names.map(|name| json!({"action": "check", "nodeId": task.named(name).id})).collect();
    if !steps.is_empty() {
        task.act(json!({"steps": steps}));
    }
    task.submit();
}

fn choose(task: &mut Episode, role: &str) {
    let [options] = task.parse("Select (.+) from the");
    task.apply("select", &task.nth(role, 0), &options.replace(", ", "\n"));
    task.submit();
}

fn find_word(task: &mut Episode) {
    let [ordinal] = task.parse(r"Find the (\w+) word");
    let words: Vec<&str> = task.nodes[1].name.split_whitespace().collect();
    let word = words[if ordinal == "last" { words.len() - 1 } else { place(&ordinal) }];
    task.answer(word.trim_matches(|c: char| !c.is_alphanumeric()).to_owned());
}

fn arithmetic(task: &mut Episode) {
    let [left, operator, right] = task.parse(r"(\d+) ([-+x]) (\d+) =");
    let [left, right] = [left, right].map(|number| number.parse::<i32>().unwrap());
    task.answer(match operator.as_str() {
        "+" => left + right,
        "-" => left - right,
        _ => left * right,
    });
}

/// With the keyboard and the clipboard.
fn copy_and_paste(task: &mut Episode) {
    let mut fields = task.all("textbox");
    fields.sort_by_key(|field| field.value.is_empty());
    for (field, key) in [(0, "Control+a"), (0, "Control+c"), (1, "Control+v")] {
        task.apply("press", &fields[field], key);
    }
    task.submit();
}

fn autocomplete(task: &mut Episode) {
    let [start, end] = task.parse(r#"starts with "(.*?)"(?: and ends with "(.*?)")?"#);
    task.fill(&[&start]);
    let mut offers =
        task.nodes.iter().skip(1).filter(|node| node.name.starts_with(start.trim()) && node.name.ends_with(&end));
    let offer = offers.next().expect("nothing is offered").clone();
    task.click_on(&offer);
    task.submit();
}

fn slider(task: &mut Episode) {
    let number = |task: &Episode, pattern| task.parse::<1>(pattern)[0].parse::<i32>().unwrap();
    let distance = number(task, r"Select (-?\d+)") - number(task, r"(?m)^(-?\d+)$");
    let handle = task.nodes.iter().find(|node| !node.id.is_null()).unwrap();
    let step =
        json!({"action": "press", "nodeId": handle.id, "value": if distance < 0 { "ArrowLeft" } else { "ArrowRight" }});
    for steps in vec![step; distance.unsigned_abs() as usize].chunks(25) {
        task.act(json!({"steps": steps}));
    }
    task.submit();
}

fn guess(task: &mut Episode) {
    let mut range = 0..10;
    while !range.is_empty() {
        let middle = i32::midpoint(range.start, range.end);
        task.apply("fill", &task.nth("spinbutton", 0), &middle.to_string());
        task.submit();
        range = match task.text() {
            text if text.contains("lower than") => range.start..middle,
            text if text.contains("higher than") => middle + 1..range.end,
            _ => return,
        };
    }
}

/// The terminal listens to keys, and has no field that a person can see.
fn terminal(task: &mut Episode) {
    let run = |task: &mut Episode, command: &str| {
        let keys = command.chars().map(String::from).chain(["Enter".to_owned()]);
        task.act(json!({"steps": keys.map(|key| json!({"action": "press", "value": key})).collect::<Vec<_>>()}));
    };
    let [ending] = task.parse(r"delete a file (?:ending with the extension (\S+))?");
    task.click("terminal");
    run(task, "ls");
    let [files] = task.parse(r"\$ ls\n(.+)");
    let fits = |file: &&str| file.find('.').map_or("", |dot| &file[dot..]) == ending;
    run(task, &format!("rm {}", files.split_whitespace().find(fits).expect("no file fits")));
}
