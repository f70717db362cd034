//! Sets any widget in one step, in the way that a person would work it.

use tablane_shared::calls::Receipt;
use tablane_shared::calls::action::{self, Click, Place};
use tablane_shared::dates::Date;
use tablane_shared::error::ToolResult;
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::keys::Chord;
use tablane_shared::probe::Handle;
use tablane_shared::probe::commands::{HoldForms, NextFrame, ReadField};
use tablane_shared::reader::{FrameKey, NodeInfo, Snapshot};
use tablane_shared::text::fold::fold;
use tablane_shared::values;

use super::expectation::{Leaving, rejected};
use super::stage::Sent;
use super::{Rc, Stage, Watch, choosing, dates, fields, guard, keyboard, pointer, readback, subject};

const MOST_PRESSES: f32 = 1000.0;
const LEAST_CODE_BOXES: usize = 3;

type Address = (FrameKey, Handle);

pub async fn set(stage: &Stage<'_>, node: NodeId, value: &str, chooses: bool, watch: &Watch<'_>) -> ToolResult<Sent> {
    let found = subject::on_node(stage, node, Access::Act, async |subject, info| {
        Ok(subject.field().await?.map(|field| (field, info.clone())))
    });
    let (field, info) = found.await?;
    let (address, role) = ((info.frame, info.claim.handle), info.role.as_str());
    let is_input = field.editor || ["input", "textarea"].contains(&&*field.tag);
    let (is_typed, date) = (is_input && !field.read_only, Date::parse(value));
    if field.checked.is_some() && !(chooses && role == "button") {
        let is_named = role == "radio" && fold(value.trim()) == fold(&info.name);
        return fields::check(stage, node, is_named || action::on_or_off(value)?).await;
    } else if role == "button" && !info.has_popup && (info.sends_form || (!chooses && date.is_none())) {
        return Err(fields::wrong_kind("That button takes no value. Use click, or select if it opens a list."));
    } else if ["slider", "spinbutton"].contains(&role) && field.tag != "input" {
        return step_to(stage, address, &info, value, watch).await;
    } else if let Some(cell) = info.cell.filter(|_| !is_input && !chooses && ["clickable", "text"].contains(&role)) {
        return edit_cell(stage, node, (info.frame, cell), value, watch).await;
    } else if let Some(date) = date.filter(|_| !is_typed && field.tag != "select")
        && let Some(sent) = dates::pick(stage, node, address, date, watch).await?
    {
        return Ok(sent);
    }
    let is_list = ["combobox", "listbox"].contains(&role) && !field.has_datalist && !(is_typed && date.is_some());
    match () {
        _ if is_list && is_typed && !chooses && stage.plan.is_script() && watch.keys_follow() => {
            fields::fill(stage, node, value).await
        }
        _ if is_list && is_typed && !chooses && stage.plan.is_script() => {
            choosing::fill_suggesting(stage, node, value, watch).await
        }
        // Text that is only typed into a page's own combobox looks set, and often is not.
        _ if is_list || (chooses && !field.has_datalist) || (!is_input && role != "text") => {
            choosing::select(stage, node, value, watch).await
        }
        _ if field.input_type.as_deref().is_some_and(|kind| ["text", "email", "search"].contains(&kind))
            && is_typed
            && !info.is_secret =>
        {
            match add_tags(stage, node, address, value, watch).await? {
                Some(sent) => Ok(sent),
                None => fill(stage, stage.known_at(address).map_or(node, |(id, _)| id), value).await,
            }
        }
        _ => fill(stage, node, value).await,
    }
}

/// A code goes into a row of boxes, a character to each.
pub async fn fill(stage: &Stage<'_>, node: NodeId, text: &str) -> ToolResult<Sent> {
    let characters: Vec<char> = text.chars().filter(|c| c.is_alphanumeric()).collect();
    let is_long_enough = |_: &Rc<Snapshot>| characters.len() >= LEAST_CODE_BOXES;
    let boxes = stage.document.snapshot().filter(is_long_enough).map_or_default(|page| page.code_boxes(node));
    if boxes.len() != characters.len() || boxes.is_empty() {
        return fields::fill(stage, node, text).await;
    }
    fields::remember_secret(stage, &String::from_iter(&characters), None);
    let mut sent = Sent::default();
    for (number, (address, character)) in boxes.into_iter().zip(characters).enumerate() {
        if let Some(expectation) = sent.expectation.take() {
            expectation.frame.probe.run(NextFrame {}).await?;
            readback::read_back(stage, &expectation).await?;
            stage.observe().await?;
        }
        let id = if number == 0 { node } else { stage.known_at(address).ok_or_else(guard::missed)?.0 };
        sent = fields::fill(stage, id, &character.to_string()).await?;
        sent.expectation.iter_mut().for_each(|expectation| expectation.leaving = Leaving::No);
    }
    Ok(sent)
}

/// A field that makes a tag of its text at a comma or at Enter is left empty by that key. `None` for any other field.
async fn add_tags(
    stage: &Stage<'_>,
    node: NodeId,
    address: Address,
    value: &str,
    watch: &Watch<'_>,
) -> ToolResult<Option<Sent>> {
    let is_lines = value.contains('\n');
    let tags: Vec<&str> =
        value.split(if is_lines { '\n' } else { ',' }).map(str::trim).filter(|tag| !tag.is_empty()).collect();
    let Some(frame) =
        stage.document.frame(address.0).filter(|_| value.contains([',', '\n']) && value.contains(char::is_alphabetic))
    else {
        return Ok(None);
    };
    let earlier = stage.expectations.borrow().clone();
    let untouched = frame.probe.call(ReadField { handle: address.1 }).await?;
    let mut keys = vec![Chord::typing(',')];
    keys.extend(is_lines.then(Chord::enter));
    let (mut sent, mut id) = (None, node);
    for tag in &tags {
        while let Some(key) = keys.first() {
            fields::fill(stage, id, tag).await?;
            frame.probe.run(HoldForms { holds: true }).await?;
            let pressed = keyboard::press(stage, None, key).await;
            frame.probe.run(HoldForms { holds: false }).await?;
            watch.quiet(&frame.probe, true).await?;
            let page = stage.current_snapshot().await?;
            id = stage.known_at(address).map_or(id, |(id, _)| id);
            if frame.probe.call(ReadField { handle: address.1 }).await?.is_some_and(|field| field.value.is_empty()) {
                let is_shown = page.traces_of_choice(address, tag).is_some_and(|traces| traces.mentions > 0);
                sent = Some(
                    is_shown
                        .then_some(pressed?)
                        .ok_or_else(|| rejected("The field dropped this, and shows no tag for it:", tag))?,
                );
                break;
            }
            keys.remove(0);
        }
    }
    stage.expectations.replace(earlier);
    match (keys.is_empty(), sent) {
        (true, Some(_)) => Err(rejected("The field made tags of only some of these:", value)),
        (true, None) if is_lines => {
            fields::fill(stage, id, &untouched.map_or_default(|field| field.value)).await?;
            Ok(None)
        }
        (_, sent) => Ok(sent),
    }
}

/// Works a slider or a spin button with its keys, until it stands at a number or shows some words.
async fn step_to(
    stage: &Stage<'_>,
    address: Address,
    info: &NodeInfo,
    value: &str,
    watch: &Watch<'_>,
) -> ToolResult<Sent> {
    let (earlier, goal) = (stage.expectations.borrow().clone(), value.trim().parse::<f32>().ok());
    let shown = |info: &NodeInfo| info.value.clone().unwrap_or_default();
    if goal.is_some_and(|goal| !info.range.contains(&goal)) {
        return Err(rejected(
            &format!("It goes from {} to {}. It still shows:", info.range.start(), info.range.end()),
            &shown(info),
        ));
    }
    let press = async |key: &str, times: f32| {
        let (chord, (id, _)) = (Chord::parse(key, &[])?, stage.known_at(address).ok_or_else(guard::missed)?);
        let sent = keyboard::press(stage, Some(id), &chord).await?;
        for _ in 1..times.min(MOST_PRESSES) as u32 {
            keyboard::press(stage, None, &chord).await?;
        }
        watch.quiet(sent.probe.as_ref().unwrap_or(&stage.probe), true).await?;
        stage.observe().await?;
        stage.known_at(address).map(|(_, info)| info).ok_or_else(guard::missed)
    };
    let mut now = info.clone();
    let gap = |now: &NodeInfo| goal.unwrap_or_default() - now.number.unwrap_or(now.range.start().max(0.0) - 1.0);
    let is_there =
        |now: &NodeInfo| fold(&shown(now)) == fold(value.trim()) || (goal.is_some() && gap(now).abs() < 1e-4);
    if goal.is_none() && !is_there(&now) {
        now = press("Home", 1.0).await?;
        let mut last = None;
        while !is_there(&now)
            && last.replace(shown(&now)) != Some(shown(&now))
            && now.number.is_some_and(|at| at < *now.range.end() && at < MOST_PRESSES)
        {
            now = press("ArrowUp", 1.0).await?;
        }
    }
    // One press tells how far a key goes, and so how many more it takes.
    for (down, up, least_gap) in [
        ("PageDown", "PageUp", 30.0),
        ("ArrowDown", "ArrowUp", 0.0),
        ("ArrowLeft", "ArrowRight", 0.0),
        ("ArrowDown", "ArrowUp", 0.0),
    ] {
        if goal.is_none() || is_there(&now) || gap(&now).abs() < least_gap {
            continue;
        }
        let (key, before) = (|now: &NodeInfo| if gap(now) < 0.0 { down } else { up }, gap(&now));
        now = press(key(&now), 1.0).await?;
        let times = (gap(&now) / (before - gap(&now))).abs().round();
        if times.is_finite() && times >= 1.0 {
            now = press(key(&now), times).await?;
        }
    }
    stage.expectations.replace(earlier);
    let sent =
        Sent { receipt: Receipt { trusted: stage.debugger().is_some(), ..Receipt::default() }, ..Sent::default() };
    if is_there(&now) {
        Ok(sent)
    } else {
        Err(rejected("Its keys do not lead to that value. It now shows:", &shown(&now)))
    }
}

/// A grid's cell opens an editor on a double click, and takes its value at Enter.
async fn edit_cell(stage: &Stage<'_>, node: NodeId, cell: Address, value: &str, watch: &Watch<'_>) -> ToolResult<Sent> {
    let look = async |sent: &Sent| {
        watch.quiet(sent.probe.as_ref().unwrap_or(&stage.probe), true).await?;
        stage.current_snapshot().await
    };
    let untouched = stage.current_snapshot().await?;
    look(&pointer::click(stage, Place::Node(node), &Click { count: 2, ..Click::PLAIN }).await?).await?;
    let focus = subject::focused(stage).await?;
    let is_editor = |(id, info): &(NodeId, NodeInfo)| {
        ["textbox", "spinbutton", "combobox"].contains(&&*info.role)
            && (info.cell == Some(cell.1) || !untouched.has(*id))
    };
    let (editor, _) = stage
        .known_at((focus.frame.key, focus.handle))
        .filter(is_editor)
        .ok_or_else(|| fields::wrong_kind("That cell opens no editor on a double click."))?;
    look(&Box::pin(set(stage, editor, value, false, watch)).await?).await?;
    let sent = keyboard::press(stage, None, &Chord::enter()).await?;
    let page = look(&sent).await?;
    match page.words_at(cell) {
        Some(shown)
            if !values::resembles(value, &shown) && !shown.split(' ').any(|word| values::resembles(value, word)) =>
        {
            Err(rejected("The cell did not keep that value. It now shows:", &shown))
        }
        None if !page.shows_text(value) => Err(rejected("The grid was drawn anew, and does not show:", value)),
        _ => Ok(sent),
    }
}
