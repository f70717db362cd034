//! Solvers for tasks about dragging, scrolling and pointing at what only a screenshot shows.

use image::{Rgb, RgbImage};
use tablane_tests::json;

use super::Solver;
use super::episode::{Episode, Node, place};

pub const SOLVERS: &[Solver] = &[
    ("drag-box", |task| {
        drag(task, &task.named("s"), &task.named("L"));
        task.submit();
    }),
    ("drag-items", drag_item),
    ("drag-sort-numbers", sort_numbers),
    ("scroll-text-2", |task| {
        scroll(task, &task.parse::<1>("to the (top|bottom)")[0]);
        task.submit();
    }),
    ("sign-agreement", agreement),
    ("circle-center", circle_centre),
    ("highlight-text", highlight),
];

/// Every task is drawn in this box, under its instruction.
const AREA: [std::ops::Range<u32>; 2] = [2..158, 52..208];

fn drag(task: &mut Episode, from: &Node, to: &Node) {
    task.act(json!({"action": "drag", "nodeId": from.id, "toNodeId": to.id}));
}

fn scroll(task: &mut Episode, end: &str) {
    task.act(json!({"action": "scroll", "nodeId": task.nth("textbox", 0).id, "amount": end}));
}

fn drag_item(task: &mut Episode) {
    let [name, goal] = task.parse(r"Drag (.+?) (?:to the )?(top|bottom|up|down|\d\w\w)\b");
    let items = task.all("draggable");
    let from = items.iter().position(|item| item.name == name).expect("the item cannot be dragged");
    let to = match goal.as_str() {
        "top" => 0,
        "bottom" => items.len() - 1,
        "up" => from - 1,
        "down" => from + 1,
        ordinal => place(ordinal),
    };
    drag(task, &items[from], &items[to]);
}

fn sort_numbers(task: &mut Episode) {
    for goal in 0..task.all("draggable").len() {
        let items = task.all("draggable");
        let least = items[goal..].iter().min_by_key(|item| item.name.parse::<i32>().unwrap()).unwrap();
        if least.id != items[goal].id {
            drag(task, least, &items[goal]);
        }
    }
    task.submit();
}

fn agreement(task: &mut Episode) {
    if task.text().starts_with("Click the cancel") {
        return task.click("Cancel");
    }
    let [name, button] = task.parse(r#""(.+?)" then press "(.+?)""#);
    scroll(task, "bottom");
    task.apply("fill", &task.named("Name"), &name);
    task.click(&button);
}

/// The boxes, as left, top, right and bottom, of the dark shapes that blank rows of pixels keep apart.
fn dark_bands(picture: &RgbImage) -> Vec<[u32; 4]> {
    let [columns, rows] = AREA;
    let mut bands: Vec<[u32; 4]> = Vec::new();
    for y in rows {
        let mut dark = columns.clone().filter(|x| matches!(picture[(*x, y)], Rgb([..200, ..200, ..200])));
        let Some(left) = dark.next() else { continue };
        let right = dark.next_back().unwrap_or(left);
        match bands.last_mut() {
            Some(band) if band[3] + 1 == y => *band = [band[0].min(left), band[1], band[2].max(right), y],
            _ => bands.push([left, y, right, y]),
        }
    }
    bands
}

fn circle_centre(task: &mut Episode) {
    let [left, top, right, bottom] = dark_bands(&task.screenshot())[0].map(f64::from);
    task.act(json!({"action": "click", "x": left.midpoint(right), "y": top.midpoint(bottom)}));
    task.submit();
}

/// A triple click selects a paragraph. Its lines are the bands that are too low to be the button.
fn highlight(task: &mut Episode) {
    let bands = dark_bands(&task.screenshot());
    let [left, top, _, bottom] = *bands.iter().find(|band| (4..16).contains(&(band[3] - band[1]))).expect("no line");
    task.act(json!({"action": "click", "count": 3, "x": left + 3, "y": top.midpoint(bottom)}));
    task.submit();
}
