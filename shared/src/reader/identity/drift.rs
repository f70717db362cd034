//! Judges how far what an element is about has moved from what the agent was shown.

use std::rc::Rc;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::context::{Context, Detail, Run, digest};
use super::phrases::{Kind, Phrase, lasting_texts};
use super::ticking;
use crate::reader::semantics::records::hash_of;
use crate::reader::tree::facts::Address;
use crate::text::fold::{holds_words, letters_of};
use crate::text::money;
use crate::text::words::{numbers_as_written, without_numbers};
use crate::values;

/// A phrase that has gone is remembered, so that it cannot turn into another by way of a blank.
const MAX_DEPARTED: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Drift {
    None,
    /// A number outside any row has changed by itself, and is no sum of money. With a hash of the words around it.
    Restless(u64),
    /// The agent's own steps have changed an amount, or taken something away.
    Amended,
    Replaced,
}

/// Something that the agent has done in the running call.
#[derive(Clone, Debug)]
pub struct Deed {
    pub element: Address,
    /// What it set a field to.
    pub value: Option<String>,
}

/// What one element's context is judged by.
pub struct Circumstances<'a> {
    pub deeds: &'a [Deed],
    /// A step has set a field in its row, or acted on anything there.
    pub set_in_row: bool,
    pub acted_in_row: bool,
    /// Whether a phrase of the new look stands right by a field that a step has set.
    pub is_by_a_set_field: &'a dyn Fn(&Phrase) -> bool,
    /// Whether the agent has waited for those words to go from a line of their own, where that phrase is now.
    pub is_awaited: &'a dyn Fn(&str, &Phrase) -> bool,
    pub is_field: bool,
    /// It stands in a list itself.
    pub is_listed: bool,
    pub seconds: u32,
}

/// What the agent knows of an element's context: its last look, with the phrases that have gone since.
#[derive(Clone)]
pub struct Baseline {
    pub context: Context,
    title: Memory,
    body: Memory,
}

#[derive(Clone)]
struct Memory {
    phrases: Run,
    /// The texts that came after the first look. They may go again, but not turn into others.
    latecomers: Vec<u64>,
}

/// One phrase that the new look lacks, and the one that stands in its place.
struct Loss<'a> {
    phrase: &'a Rc<Phrase>,
    text: &'a str,
    heir: Option<(&'a Phrase, &'a str)>,
}

impl Loss<'_> {
    fn is_numeric(&self) -> bool {
        self.heir.is_some_and(|(_, text)| without_numbers(text) == without_numbers(self.text))
    }

    fn is_of_amounts(&self) -> bool {
        self.is_numeric() && self.heir.is_some_and(|(_, text)| changes_amounts(self.text, text))
    }
}

/// Whether the numbers that differ are sums or small counts, as opposed to those that name a thing: `Invoice 417`.
pub fn changes_amounts(before: &str, after: &str) -> bool {
    let names_it = |at: usize, number: &str| {
        let (front, back) = (&before[..at], &before[at + number.len()..]);
        front.ends_with(['#', '№', '/', '-'])
            || (front.trim_end().ends_with(char::is_alphabetic) && back.trim().is_empty())
    };
    numbers_as_written(before).zip(numbers_as_written(after)).all(|((at, old), (_, new))| {
        let is_count = old.len().min(new.len()) <= 2 && !names_it(at, old);
        old == new
            || is_count
            || is_sum(before)
            || (old.contains(['.', ',']) && old.len() - old.rfind(['.', ',']).unwrap_or(0) <= 3)
    })
}

fn is_sum(text: &str) -> bool {
    !money::sums_in(text).is_empty()
}

pub fn are_equal(a: &Run, b: &Run) -> bool {
    Rc::ptr_eq(a, b) || (a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.text == b.text))
}

impl Memory {
    fn new(phrases: &Run) -> Self {
        Self { phrases: phrases.clone(), latecomers: Vec::new() }
    }

    /// Takes in a new look, and gives the worst that `judge` says of a loss.
    fn admit(&mut self, now: &Run, seconds: u32, mut judge: impl FnMut(&Loss, bool) -> Drift) -> Drift {
        if are_equal(&self.phrases, now) {
            self.phrases = now.clone();
            return Drift::None;
        }
        let lasting = |run: &Run| -> (Vec<Rc<Phrase>>, Vec<String>) {
            let is_said = |(phrase, text): &(Rc<Phrase>, String)| phrase.kind == Kind::Value || !text.is_empty();
            run.iter()
                .cloned()
                .zip(lasting_texts(run))
                .filter(|entry| entry.0.kind != Kind::State)
                .filter(is_said)
                .unzip()
        };
        let ((old, old_texts), (new, new_texts)) = (lasting(&self.phrases), lasting(now));
        let (mut drift, mut merged, mut departed) = (Drift::None, Vec::new(), 0);
        for (tag, lost, gained) in
            capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts).iter().map(|op| op.as_tag_tuple())
        {
            let mut heirs: Vec<usize> = gained.clone().collect();
            for at in lost.filter(|_| tag != DiffTag::Equal) {
                let alike =
                    heirs.iter().position(|&heir| without_numbers(&new_texts[heir]) == without_numbers(&old_texts[at]));
                let is_kin = |&heir: &usize| {
                    new[heir].kind == old[at].kind || (old[at].kind, new[heir].kind) == (Kind::Text, Kind::Label)
                };
                let heir = alike.or_else(|| heirs.iter().position(is_kin)).map(|heir| heirs.remove(heir));
                let loss = Loss {
                    phrase: &old[at],
                    text: &old_texts[at],
                    heir: heir.map(|heir| (&*new[heir], &*new_texts[heir])),
                };
                if !loss.heir.is_some_and(|(_, text)| ticking::has_run_on(loss.text, text, seconds)) {
                    drift = drift.max(judge(&loss, self.latecomers.contains(&hash_of(loss.text))));
                }
                if heir.is_none() && old[at].kind == Kind::Text && !old[at].is_listed && departed < MAX_DEPARTED {
                    departed += 1;
                    merged.push(old[at].clone());
                }
            }
            if tag != DiffTag::Equal && self.latecomers.len() < MAX_DEPARTED {
                self.latecomers.extend(heirs.iter().map(|&heir| hash_of(&new_texts[heir])));
            }
            merged.extend(new[gained].iter().cloned());
        }
        self.phrases = if departed == 0 { now.clone() } else { merged.into() };
        drift
    }
}

impl Baseline {
    pub fn new(context: Context) -> Self {
        Self { title: Memory::new(&context.title), body: Memory::new(&context.body), context }
    }

    /// Whether nothing at all has changed, which is the usual case.
    pub fn is_just(&self, now: &Context) -> bool {
        are_equal(&self.title.phrases, &now.title) && are_equal(&self.body.phrases, &now.body)
    }

    /// Takes in a look that [`Self::is_just`] the same, so that the old one can be let go.
    pub fn renew(&mut self, now: Context) {
        (self.title.phrases, self.body.phrases) = (now.title.clone(), now.body.clone());
        self.context = now;
    }

    pub fn admit(&mut self, now: Context, case: &Circumstances) -> Drift {
        let before = std::mem::replace(&mut self.context, now);
        let now = &self.context;
        let by_title = self.title.admit(&now.title, case.seconds, |loss, _| judge_title(loss, &before, now, case));
        let mut is_all_own = true;
        let by_body = self.body.admit(&now.body, case.seconds, |loss, is_latecomer| {
            if is_own(loss, case) {
                // A row is not known by a button that says something else now.
                let is_all_that_tells =
                    loss.phrase.kind == Kind::Label && before.row.is_some() && !is_told_without(&before, loss);
                return if is_all_that_tells && loss.heir.is_some() { Drift::Replaced } else { Drift::None };
            }
            is_all_own = false;
            match before.row {
                Some(_) => judge_row(loss, is_latecomer, &before, case),
                None => judge_lead_up(loss, case),
            }
        });
        let has_changed = before.row.is_some() && !are_equal(&before.body, &now.body);
        let is_own_edit = is_all_own && case.acted_in_row;
        let is_confusable = || {
            let is_the_same = digest(&before.body, Detail::Lasting) == digest(&now.body, Detail::Lasting);
            match (is_the_same, &before.family) {
                // Only times or ticks have changed, and those may be all that tells the rows apart.
                (true, _) => !before.stands_out_by(Detail::Lasting),
                (false, Some(family)) => !case.set_in_row && family.count(&now.body, Detail::Lasting) > 0,
                (false, None) => false,
            }
        };
        if has_changed && !is_own_edit && is_confusable() { Drift::Replaced } else { by_title.max(by_body) }
    }
}

fn is_told_without(row: &Context, loss: &Loss) -> bool {
    let says_more =
        |phrase: &Rc<Phrase>| matches!(phrase.kind, Kind::Text | Kind::Value) && phrase.owner != loss.phrase.owner;
    row.body.iter().any(says_more)
}

/// Whether the agent itself has changed what a control shows.
fn is_own(loss: &Loss, case: &Circumstances) -> bool {
    let last = case.deeds.iter().rev().find(|deed| Some(deed.element) == loss.phrase.owner);
    last.is_some_and(|deed| match (&deed.value, loss.heir) {
        (Some(given), Some((_, shown))) if loss.phrase.kind == Kind::Value => values::resembles(given, shown),
        _ => true,
    })
}

fn amended_by(case: &Circumstances, is_excused: bool) -> Drift {
    if is_excused && !case.deeds.is_empty() { Drift::Amended } else { Drift::Replaced }
}

fn judge_title(loss: &Loss, before: &Context, now: &Context, case: &Circumstances) -> Drift {
    let counts_rows = || {
        let size = |context: &Context| context.family.as_ref().map(|family| family.len());
        let is_count = loss.text.starts_with(char::is_numeric) || loss.text.ends_with(')');
        before.row.is_some() && (is_count || size(before) != size(now))
    };
    match loss.heir {
        None => Drift::None,
        Some(_) if is_own(loss, case) || echoes_a_value(loss, case) => Drift::None,
        Some(_) if loss.is_of_amounts() && (case.is_field || counts_rows()) => Drift::None,
        Some(_) => amended_by(case, loss.is_of_amounts() && !loss.text.contains('#')),
    }
}

fn judge_row(loss: &Loss, is_latecomer: bool, row: &Context, case: &Circumstances) -> Drift {
    let kind = loss.phrase.kind;
    if loss.heir.is_none() && (is_latecomer || matches!(kind, Kind::Label | Kind::Notice)) {
        let is_only_a_hover =
            kind != Kind::Label || is_latecomer || row.stands_out_by(Detail::Words) && is_told_without(row, loss);
        return if is_only_a_hover { Drift::None } else { amended_by(case, case.set_in_row) };
    }
    if kind == Kind::Notice && !loss.is_numeric() && row.stands_out_by(Detail::Lasting) {
        return Drift::None;
    }
    let is_mild = loss.heir.is_none() || loss.is_of_amounts();
    let follows_a_set = case.set_in_row && (is_mild || loss.is_numeric() || kind != Kind::Text);
    amended_by(case, follows_a_set || (is_mild && row.stands_out_by(Detail::Words)))
}

fn judge_lead_up(loss: &Loss, case: &Circumstances) -> Drift {
    let Some((heir, text)) = loss.heir else { return Drift::None };
    if !loss.is_numeric() {
        let is_aside = loss.phrase.kind == Kind::Notice || (loss.phrase.is_listed && !case.is_listed);
        let is_answer = echoes_a_value(loss, case) || (case.is_by_a_set_field)(heir);
        // A status line says something else altogether, where a question names someone else.
        let is_status =
            || !loss.text.split(' ').any(|word| holds_words(text, word)) && (case.is_awaited)(loss.text, heir);
        return match is_aside || is_answer || is_status() {
            true => Drift::None,
            false => {
                amended_by(case, loss.phrase.kind != Kind::Text && case.deeds.iter().all(|deed| deed.value.is_some()))
            }
        };
    }
    let only_sets = case.deeds.iter().all(|deed| deed.value.is_some());
    match () {
        _ if case.is_field && loss.is_of_amounts() => Drift::None,
        _ if case.deeds.is_empty() && !is_sum(text) => Drift::Restless(hash_of(without_numbers(text))),
        _ => amended_by(case, only_sets || loss.is_of_amounts()),
    }
}

/// A preview or a slug repeats what was typed.
fn echoes_a_value(loss: &Loss, case: &Circumstances) -> bool {
    let (Some((_, shown)), false) = (loss.heir, loss.is_numeric()) else { return false };
    let values = case.deeds.iter().filter_map(|deed| deed.value.as_deref()).map(letters_of);
    loss.phrase.kind == Kind::Value
        && values.filter(|value| value.len() > 1).any(|value| letters_of(shown).contains(&value))
}
