//! Takes one step: finds its elements, sends its input, waits for the page, and reads back what it set.

use tablane_shared::calls::action::Act;
use tablane_shared::calls::{Answer, DEFAULT_MAX_TOKENS, DialogKind, DialogState, Planned, Receipt, Taken};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::keys::Chord;
use tablane_shared::probe::commands::{LeaveField, TakeFocus};
use tablane_shared::probe::{Claim, Dialog};
use tablane_shared::reader::Snapshot;
use tablane_shared::target::{Target, What};

use super::expectation::Leaving;
use super::{
    Rc, Stage, Watch, barriers, choosing, connection, courtesy, drag, eval, fields, follow, highlight, keyboard,
    pointer, readback, scroll, targets, upload, widgets, window,
};

/// An element that was drawn anew before any input reached it is looked for this often.
const MOST_RESOLUTIONS: u32 = 3;

/// Takes the first of these steps, and gives how many that has dealt with.
pub async fn step(stage: &Stage<'_>, steps: &[Planned], receipt: &mut Receipt) -> ToolResult<usize> {
    let (step, next) = (&steps[0], steps.get(1).map(|next| &next.act));
    let answer_in = |act: &Act<Target>| match act {
        Act::AnswerDialog { accept, text } if stage.plan.is_script() => {
            Some(Answer { accept: *accept, text: text.clone() })
        }
        _ => None,
    };
    if let Some(answer) = answer_in(&step.act).filter(|_| stage.tab.state().dialogs.open.is_none()) {
        receipt.next_dialog = (!step.optional).then_some(answer);
        remember(stage, step, None);
        return Ok(1);
    }
    let (pending, following) = (receipt.next_dialog.clone(), next.and_then(answer_in));
    let answer = step.on_dialog.map(Answer::from).or(pending.clone()).or(following.clone());
    let mut outcome = resolve_and_act(stage, steps, answer, receipt.settled).await?;
    let mut taken = 1;
    outcome.next_dialog = pending.clone();
    if stage.plan.is_script() {
        outcome.dialog = stage.tab.update(|state| state.dialogs.take_news());
        match outcome.dialog.as_ref().filter(|dialog| dialog.kind != DialogKind::Alert) {
            Some(_) if pending.is_some() => outcome.next_dialog = None,
            Some(dialog) if following.is_some() && dialog.state != DialogState::Open => {
                remember(stage, &steps[1], None);
                taken = 2;
            }
            Some(dialog) if following.is_none() && answer_in(&step.act).is_none() => return Err(unanswered(dialog)),
            _ => {}
        }
        if let Some(field) = outcome.invalid_field.take() {
            return Err(ErrorCode::ValueRejected
                .because("The browser did not send the form, as this field is invalid:")
                .with_page(field));
        }
    }
    *receipt = std::mem::take(receipt).merged(outcome);
    Ok(taken)
}

fn unanswered(dialog: &Dialog) -> ToolError {
    let message = match dialog.state {
        DialogState::Open => "The step opened a dialog. Go on with `dialog accept` or `dialog dismiss`.",
        _ => {
            "The step opened a dialog, which was dismissed. To accept it, repeat the step with `dialog accept` after it."
        }
    };
    ErrorCode::DialogOpen.because(message).with_page(dialog.line(DEFAULT_MAX_TOKENS))
}

async fn resolve_and_act(
    stage: &Stage<'_>,
    steps: &[Planned],
    answer: Option<Answer>,
    is_settled: bool,
) -> ToolResult<Receipt> {
    let (step, next) = (&steps[0], steps.get(1).map(|next| &next.act));
    let skipped = || Receipt { notes: Some(vec![format!("line {} was skipped", step.line)]), ..Receipt::of_nothing() };
    let is_named = step.act.nodes().iter().any(|target| target.id().is_none());
    let (mut resolutions, mut patience) = (0, targets::Patience::new(step.optional, is_settled));
    loop {
        let resolved = targets::resolve_all(stage, &step.act, &mut patience).await;
        stage.just_seen.take();
        let found = match resolved {
            Err(error) if step.optional && error.code == ErrorCode::NoTarget => return Ok(skipped()),
            Err(error) => return Err(barriers::in_place_of(stage, steps, error)),
            Ok(found) => found,
        };
        barriers::require_expected(stage, steps, found.iter().all(|found| found.inexact.is_none()))?;
        let mut ids = found.iter().map(|found| found.id);
        let act = step.act.clone().map(|_| ids.next().expect("each target was resolved"));
        courtesy::require_leave(stage, &act)?;
        let deed = connection::is_live().then(|| courtesy::in_plain_words(stage, &act)).flatten();
        let (seen, inputs_before) = (stage.document.snapshot(), stage.call.inputs());
        stage.entered_secret.set(false);
        resolutions += 1;
        let occurrence = found.first().map_or(0, |found| found.occurrence);
        let words =
            if let Act::Highlight(Target { what: What::Words(words), .. }) = &step.act { words.as_str() } else { "" };
        let outcome = Box::pin(act_and_submit(stage, &act, (words, occurrence), answer.clone(), next)).await;
        let is_untouched = stage.call.inputs() == inputs_before;
        stage.call.deeds.borrow_mut().extend(deed.filter(|_| outcome.is_ok() || !is_untouched));
        match outcome.as_ref().map_err(|error| error.code) {
            Err(ErrorCode::StaleNode) if is_named && is_untouched && resolutions < MOST_RESOLUTIONS => continue,
            Err(ErrorCode::NodeCovered | ErrorCode::NodeDisabled)
                if is_named && is_untouched && patience.page_moves_on(stage).await? =>
            {
                continue;
            }
            Err(ErrorCode::NodeCovered | ErrorCode::NodeDisabled | ErrorCode::Timeout)
                if step.optional && is_untouched =>
            {
                return Ok(skipped());
            }
            _ => {}
        }
        let mut receipt = outcome?;
        remember(stage, step, seen);
        let hits: Vec<String> =
            found.into_iter().filter_map(|found| Some(format!("line {} hit {}", step.line, found.inexact?))).collect();
        receipt.notes = Some(hits).filter(|hits| !hits.is_empty());
        return Ok(receipt);
    }
}

fn remember(stage: &Stage<'_>, step: &Planned, seen: Option<Rc<Snapshot>>) {
    let (mut act, is_secret) = (step.act.clone(), stage.entered_secret.take());
    act.text_mut().filter(|_| is_secret).into_iter().for_each(String::clear);
    stage.tab.note_taken(
        &stage.call.agent,
        Taken::Act { act, optional: step.optional, is_secret, namings: Vec::new() },
        seen,
    );
    if let Some(answer) = step.on_dialog.filter(|_| stage.tab.state().dialogs.has_answered_a_question()) {
        let act = Act::AnswerDialog { accept: Answer::from(answer).accept, text: None };
        stage.tab.note_taken(
            &stage.call.agent,
            Taken::Act { act, optional: false, is_secret: false, namings: Vec::new() },
            None,
        );
    }
}

async fn act_and_submit(
    stage: &Stage<'_>,
    act: &Act,
    marked: (&str, usize),
    answer: Option<Answer>,
    next: Option<&Act<Target>>,
) -> ToolResult<Receipt> {
    let receipt = perform(stage, act, marked, answer.clone(), next).await?;
    match act {
        Act::Fill { submit: true, .. } if !stage.is_interrupted(&receipt) => {
            // Typing may have made the page draw the field anew, or move on to the next box of a code.
            let field = stage.document.last_field.get().and_then(|field| stage.known_at(field));
            let enter = Act::Press { node: field.map(|(id, _)| id).or(act.nodes().pop()), chord: Chord::enter() };
            Ok(receipt.merged(perform(stage, &enter, marked, answer, next).await?))
        }
        _ => Ok(receipt),
    }
}

/// `words` are those to highlight, and `occurrence` how often they come earlier in their element.
async fn perform(
    stage: &Stage<'_>,
    act: &Act,
    (words, occurrence): (&str, usize),
    answer: Option<Answer>,
    next: Option<&Act<Target>>,
) -> ToolResult<Receipt> {
    let watch = Watch::begin(stage, act, next, answer).await;
    let sent = match act {
        Act::FollowLink(node) => return follow::follow(stage, *node).await.inspect(|_| stage.has_left.set(true)),
        Act::CloseTab => return window::close(stage.call, stage.tab).await.map(|closed| closed.receipt),
        Act::Wait { until, gone, ms } => {
            return targets::wait(stage, until, *gone, *ms).await.map(|()| Receipt::of_nothing());
        }
        Act::Pause(ms) => return targets::pause(stage, *ms).await.map(|()| Receipt::of_nothing()),
        Act::Click { at, click } => pointer::click(stage, *at, click).await,
        Act::Hover(at, modifiers) => pointer::hover(stage, *at, modifiers).await,
        Act::Drag { from, to } => drag::drag(stage, *from, *to).await,
        Act::Fill { node, text, .. } => widgets::fill(stage, *node, text).await,
        Act::Select { node, option } => choosing::select(stage, *node, option, &watch).await,
        Act::Check { node, on } => fields::check(stage, *node, *on).await,
        Act::Set { node, value, chooses } => widgets::set(stage, *node, value, *chooses, &watch).await,
        Act::Upload { node, files } => upload::upload(stage, *node, files, &watch).await,
        Act::Type { node, text } => keyboard::type_text(stage, *node, text).await,
        Act::Press { node, chord } => keyboard::press(stage, *node, chord).await,
        Act::Highlight(node) => highlight::highlight(stage, *node, words, occurrence).await,
        Act::ScrollIntoView(node) => scroll::scroll_into_view(stage, *node).await,
        Act::Scroll { pane, direction, distance } => scroll::scroll(stage, *pane, *direction, *distance).await,
        Act::AnswerDialog { accept, text } => window::answer_dialog(stage, *accept, text.as_deref()).await,
        Act::ActivateTab => window::activate(stage.call, stage.tab).await,
        Act::Resize { width, height } => window::resize(stage.call, stage.tab, *width, *height).await,
        Act::Eval(script) => eval::evaluate(stage, script).await,
    }?;
    let mut receipt = watch.settle(sent.probe.as_ref().unwrap_or(&stage.probe), sent.receipt).await?;
    if let Some(expectation) = sent.expectation.filter(|_| !stage.is_interrupted(&receipt)) {
        receipt.value = readback::read_back(stage, &expectation).await?;
        let keys_follow =
            matches!(act, Act::Fill { submit: true, .. }) || matches!(next, Some(Act::Press { .. } | Act::Type { .. }));
        if let (Leaving::ForAMoment | Leaving::ForGood, false) = (expectation.leaving, keys_follow) {
            let probe = &expectation.frame.probe;
            stage.document.last_field.get().into_iter().for_each(|(_, handle)| probe.send(LeaveField { handle }));
            receipt = receipt.clone().merged(watch.settle(probe, receipt).await?);
            if !stage.is_interrupted(&receipt) {
                receipt.value = readback::read_back(stage, &expectation).await?;
            }
            if expectation.leaving == Leaving::ForAMoment {
                probe.send(TakeFocus { claim: Claim::bare(expectation.handle), caret_at_end: false });
            }
        }
    }
    Ok(receipt)
}
