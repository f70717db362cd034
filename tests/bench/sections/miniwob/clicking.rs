//! Solvers for tasks about finding the right thing to click.

use tablane_tests::json;

use super::Solver;
use super::episode::{Episode, place};

pub const SOLVERS: &[Solver] = &[
    ("click-button", click_quoted),
    ("click-link", click_quoted),
    ("unicode-test", click_quoted),
    ("click-button-sequence", |task| ["ONE", "TWO"].into_iter().for_each(|name| task.click(name))),
    ("click-dialog", |task| task.click("Close")),
    ("click-dialog-2", |task| task.click(&if task.quoted() == "x" { "Close".into() } else { task.quoted() })),
    ("click-tab", |task| task.click(&task.parse::<1>(r"(Tab #\d)")[0])),
    ("click-tab-2", find_behind_tabs),
    ("click-collapsible-2", find_behind_tabs),
    ("click-collapsible", |task| {
        task.click_on(&task.nth("tab", 0));
        task.submit();
    }),
    ("focus-text-2", |task| task.click_on(&task.nth("textbox", place(&task.parse::<1>(r"the (\d\w+)")[0])))),
    ("click-menu", menu),
    ("navigate-tree", tree),
    ("odd-or-even", odd_or_even),
    ("find-greatest", greatest_card),
    ("phone-book", phone_book),
    ("search-engine", search),
    ("social-media", social_media),
    ("email-inbox", email),
];

fn click_quoted(task: &mut Episode) {
    task.click(&task.quoted());
}

fn find_behind_tabs(task: &mut Episode) {
    let (wanted, mut tabs) = (task.quoted(), task.all("tab").into_iter());
    while task.try_named(&wanted).is_none() {
        task.click_on(&tabs.next().expect("no tab has the link"));
    }
    task.click(&wanted);
}

fn menu(task: &mut Episode) {
    let [path] = task.parse(r"Select (.+)");
    let path: Vec<&str> = path.split('>').collect();
    for pair in path.windows(2) {
        task.act(json!({"action": "hover", "nodeId": task.named(pair[0]).id}));
        task.wait_for(pair[1]);
    }
    task.click(path[path.len() - 1]);
}

fn tree(task: &mut Episode) {
    let wanted = task.quoted();
    // A click on the wrong file ends the episode.
    while task.try_named(&wanted).is_none() {
        task.click_on(&task.nodes.iter().find(|node| node.is_collapsed).expect("no folder is closed").clone());
    }
    task.click(&wanted);
}

fn odd_or_even(task: &mut Episode) {
    for row in task.nodes.clone().windows(3) {
        if let Ok(number) = row[1].name.parse::<i32>() {
            task.click_on(&row[if number % 2 == 0 { 2 } else { 0 }]);
        }
    }
    task.submit();
}

fn greatest_card(task: &mut Episode) {
    let cards = task.all("clickable").len();
    let turn = |card: usize| {
        // The card that is face up can no longer be clicked, and its number gives the next ones new ids.
        task.click_on(&task.nth("clickable", card.saturating_sub(1)));
        task.nth("text", 1).name.parse::<u32>().unwrap()
    };
    let (_, greatest) = (0..cards).map(turn).zip(0..).max().expect("there are no cards");
    // The last card is face up already.
    if greatest + 1 < cards {
        task.click_on(&task.nth("clickable", greatest));
    }
    task.submit();
}

fn phone_book(task: &mut Episode) {
    let [person, property] = task.parse(r"Find (.+) in the contact book and click on their (\w+)");
    while task.nth("heading", 0).name != person {
        task.click(">");
    }
    let label = format!("{}{}:", property[..1].to_uppercase(), &property[1..]);
    task.click_on(&task.after(&label)[0].clone());
}

fn search(task: &mut Episode) {
    const PER_PAGE: usize = 3;
    let [words, ordinal] = task.parse(r#"enter "(.+?)".*click the (\w+) search"#);
    task.fill(&[&words]);
    task.click("Search");
    if place(&ordinal) >= PER_PAGE {
        task.click(&(place(&ordinal) / PER_PAGE + 1).to_string());
    }
    task.click_on(&task.nth("link", place(&ordinal) % PER_PAGE));
}

/// Clicks the first control after these words whose name holds the other word.
fn click_after(task: &mut Episode, words: &str, control: &str) {
    let from = task.nodes.iter().skip(1).skip_while(|node| !node.name.contains(words));
    let found =
        from.filter(|node| !node.id.is_null()).find(|node| node.name.to_lowercase().contains(&control.to_lowercase()));
    task.click_on(&found.unwrap_or_else(|| panic!("no {control:?} after {words:?}")).clone());
}

fn social_media(task: &mut Episode) {
    let [user, action] = task.parse(r#"user (\S+), click on the "(.+)" button"#);
    if !["Reply", "Retweet", "Like"].contains(&action.as_str()) {
        click_after(task, &user, "more");
        let entry = task.nodes.iter().skip(1).find(|node| node.name.starts_with(&action)).expect("no such entry");
        return task.click(&entry.name.clone());
    }
    click_after(task, &user, &action);
}

fn email(task: &mut Episode) {
    let [sender, reply, recipient, icon] =
        task.parse(r#"email by (.+?) and (?:reply.*"(.*)"|forward.* to (.+)\.|click the (\w+))"#);
    if !icon.is_empty() {
        return click_after(task, &sender, &icon);
    }
    click_after(task, &sender, &sender);
    task.click(if reply.is_empty() { "Forward" } else { "Reply" });
    task.fill(&[&(reply + &recipient)]);
    click_after(task, "", "send");
}
