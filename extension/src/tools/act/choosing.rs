//! Chooses from a list: the browser's own, or one of the page's making.

use tablane_shared::calls::action::{Click, Place};
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::grants::Access;
use tablane_shared::ids::NodeId;
use tablane_shared::keys::Chord;
use tablane_shared::probe::Handle;
use tablane_shared::probe::commands::{ChooseOptions, DropFocus, ReadLink, ScrollPane};
use tablane_shared::reader::{FrameKey, Offer, Readiness, Snapshot, readiness};
use tablane_shared::text::fold::fold;
use tablane_shared::urls;
use tablane_shared::values::{self, Choice, NoChoice};

use super::expectation::{Chosen, Expectation, Wanted, rejected};
use super::fields::{self, expecting, wrong_kind};
use super::readback::{self, labels};
use super::stage::{Sent, is_cut_short};
use super::{Deadline, Rc, Stage, Watch, aim, guard, keyboard, pointer, subject};
use crate::page::activity::Stir;
use crate::tabs::probe;

const OPTIONS_COME_WITHIN_MS: u32 = 4000;
const MOST_SCROLLS: usize = 100;

fn no_choice(why: NoChoice, options: &[Choice]) -> ToolError {
    let message = match why {
        NoChoice::Unknown if options.is_empty() => {
            return ErrorCode::ValueRejected.because("No option was offered for that. To only type it, use fill.");
        }
        NoChoice::Unknown => "No option has that label or value. The options are:",
        NoChoice::Ambiguous => "Several options have that label; give the value, or click one. The options are:",
        NoChoice::Disabled => "That option is disabled. The others are:",
    };
    rejected(message, &labels(options.iter().filter(|option| !option.disabled)))
}

pub async fn select(stage: &Stage<'_>, node: NodeId, wanted: &str, watch: &Watch<'_>) -> ToolResult<Sent> {
    let native = subject::on_node(stage, node, Access::Act, async |subject, info| {
        let Some(field) = subject.field().await? else { return Ok(None) };
        if field.tag != "select" {
            let is_link = subject
                .frame
                .probe
                .call(ReadLink { handle: subject.handle })
                .await?
                .is_some_and(|link| !link.href.contains('#') && urls::is_web(&link.href));
            let commits = is_link || (info.sends_form && !info.has_popup);
            if commits || info.checked.is_some() || ["heading", "image", "slider", "file"].contains(&&*info.role) {
                return Err(wrong_kind("That element is not a list of options. Use click."));
            }
            return Ok(Some(Err(Expectation::of(&subject.frame, info, Wanted::Choices(Vec::new())))));
        }
        if !field.multiple && wanted.contains('\n') {
            return Err(wrong_kind("That list takes one option."));
        }
        let names: Vec<&str> = if field.multiple { wanted.lines().collect() } else { vec![wanted] };
        let choose =
            |name| values::choose(&field.options, name).map(|index| (index, field.options[index].value.clone()));
        let chosen: Vec<_> =
            names.into_iter().map(choose).collect::<Result<_, _>>().map_err(|why| no_choice(why, &field.options))?;
        if aim::reach(stage, subject, true).await?.is_none() {
            return Ok(None);
        }
        let values = chosen.iter().map(|(_, value)| value.clone()).collect();
        subject::note_deed(stage, subject, Some(&field.options[chosen.first().map_or(0, |first| first.0)].label));
        let choosing = subject.frame.probe.call(ChooseOptions { claim: subject.claim.clone(), chosen });
        let chosen = subject::unless_broken(stage, stage.send(choosing, true).await?);
        Ok(chosen.map(|_| Ok(expecting(Expectation::of(&subject.frame, info, Wanted::Options(values)), false))))
    });
    match native.await? {
        Ok(sent) => Ok(sent),
        Err(list) => List::new(stage, list, watch).await?.choose_all(wanted).await,
    }
}

/// Types into a field that suggests, and takes the suggestion that says the same, if one does.
pub async fn fill_suggesting(stage: &Stage<'_>, node: NodeId, text: &str, watch: &Watch<'_>) -> ToolResult<Sent> {
    let untouched = stage.current_snapshot().await?;
    let typed = fields::fill(stage, node, text).await?;
    let Some(field) = typed.expectation.clone() else { return Ok(typed) };
    let list = List { untouched, ..List::new(stage, field, watch).await? };
    list.let_the_page_answer().await?;
    let offers = list.offers();
    let is_next = |offer: &Offer| watch.next_words().is_some_and(|words| fold(&offer.label).contains(&fold(&words)));
    if pick(&offers, text).is_err() || offers.iter().any(is_next) { Ok(typed) } else { list.choose_all(text).await }
}

fn choices(offers: &[Offer]) -> Vec<Choice> {
    let choice = |offer: &Offer| Choice {
        label: offer.label.clone(),
        value: format!("\0{}", offer.id),
        disabled: offer.is_disabled,
        selected: offer.is_chosen,
    };
    offers.iter().map(choice).collect()
}

/// By an option's whole label, or else by one of its separate texts.
fn pick<'a>(offers: &'a [Offer], wanted: &str) -> Result<&'a Offer, NoChoice> {
    let all = choices(offers);
    let by_part = |why| {
        let part = |(offer, choice): (&Offer, &Choice)| Choice {
            label: offer.parts.iter().find(|part| fold(part) == fold(wanted.trim())).cloned().unwrap_or_default(),
            ..choice.clone()
        };
        if why == NoChoice::Unknown && !wanted.is_empty() {
            values::choose(&offers.iter().zip(&all).map(part).collect::<Vec<_>>(), wanted)
        } else {
            Err(why)
        }
    };
    values::choose(&all, wanted).or_else(by_part).map(|at| &offers[at])
}

struct List<'a> {
    stage: &'a Stage<'a>,
    watch: &'a Watch<'a>,
    field: Expectation,
    /// The page before the list was opened.
    untouched: Rc<Snapshot>,
}

impl<'a> List<'a> {
    async fn new(stage: &'a Stage<'a>, field: Expectation, watch: &'a Watch<'a>) -> ToolResult<Self> {
        readback::forget_those_replaced_by(stage, &field);
        Ok(Self { stage, watch, field, untouched: stage.document.snapshot().ok_or_else(probe::page_left)? })
    }

    fn address(&self) -> (FrameKey, Handle) {
        (self.field.frame.key, self.field.handle)
    }

    fn offers(&self) -> Vec<Offer> {
        let document = &self.stage.document;
        document
            .snapshot()
            .map_or_default(|page| document.reader.borrow_mut().offers(&page, self.address(), Some(&self.untouched)))
    }

    async fn let_the_page_answer(&self) -> ToolResult<bool> {
        let (_, is_settled) = self.watch.quiet(&self.field.frame.probe, true).await?;
        self.stage.observe().await.map(|_| is_settled)
    }

    async fn choose_all(mut self, wanted: &str) -> ToolResult<Sent> {
        let stage = self.stage;
        // A list's clicks commit no form, so the fields that were set before must still hold.
        let (earlier, was_closed) = (stage.expectations.borrow().clone(), self.offers().is_empty());
        let (mut chosen, mut sent) = (Vec::new(), Sent::default());
        for (number, label) in wanted.split('\n').enumerate() {
            if number > 0 {
                self.let_the_page_answer().await?;
            }
            let offers = self.find(label).await?;
            let offer = pick(&offers, label).map_err(|why| no_choice(why, &choices(&offers)))?;
            // A click would take it out of the choice again.
            if !offer.is_chosen {
                sent = pointer::click(stage, Place::Node(offer.id), &Click::PLAIN).await?;
                stage.document.reader.borrow_mut().note_deed(self.address(), Some(offer.label.clone()));
                let others =
                    offers.iter().filter(|other| other.id != offer.id).map(|other| other.label.clone()).collect();
                let label =
                    if fold(&offer.label) == fold(label.trim()) { offer.label.clone() } else { label.to_owned() };
                let before = self.untouched.traces_of_choice(self.address(), &label).unwrap_or_default();
                chosen.push(Chosen { label, others, before });
            }
        }
        if was_closed {
            self.close().await.or_else(|error| if is_cut_short(&error) { Ok(()) } else { Err(error) })?;
        }
        stage.expectations.replace(earlier);
        self.field.wanted = Wanted::Choices(chosen);
        Ok(Sent { expectation: Some(self.field), ..sent })
    }

    /// Opens the list, types into it, waits and scrolls, until it offers the label. Gives what it offers in the end.
    async fn find(&self, label: &str) -> ToolResult<Vec<Offer>> {
        let (stage, deadline) = (self.stage, Deadline::after(OPTIONS_COME_WITHIN_MS));
        let (mut may_open, mut may_type, mut is_settled, mut scrolls, mut unfiltered) =
            (true, true, true, 0, Vec::new());
        let (mut drawn, mut typed_over) = (String::new(), None);
        loop {
            let offers = self.offers();
            if !matches!(pick(&offers, label), Err(NoChoice::Unknown)) {
                return Ok(offers);
            }
            let page = stage.document.snapshot().ok_or_else(probe::page_left)?;
            let is_loading =
                !is_settled || readiness(&page) >= Readiness::Busy && readiness(&self.untouched) < Readiness::Busy;
            if std::mem::take(&mut may_open) && offers.is_empty() {
                self.open().await?;
            } else if let Some(filter) =
                page.filter_field(self.address(), &self.untouched).filter(|_| std::mem::take(&mut may_type))
            {
                unfiltered = offers;
                typed_over = self.content_of(filter).await?;
                fields::fill(stage, filter, label).await?;
            } else if is_loading && !deadline.passed() {
                Stir::default().next(stage.tab, &self.field.frame.probe).await?;
            } else if scrolls < MOST_SCROLLS
                && may_type
                && !offers.is_empty()
                && (scrolls < 2 || drawn != labels(choices(&offers).iter()))
            {
                self.scroll(&offers[0], scrolls == 0).await?;
                (scrolls, drawn) = (scrolls + 1, labels(choices(&offers).iter()));
            } else {
                // A plain field would keep the label, as if it had been chosen.
                if let Some((address, text)) = typed_over.filter(|_| offers.is_empty() && unfiltered.is_empty())
                    && let Some((field, _)) = stage.known_at(address)
                {
                    fields::fill(stage, field, &text).await?;
                }
                return Ok(if offers.len() > 1 || unfiltered.is_empty() { offers } else { unfiltered });
            }
            is_settled = self.let_the_page_answer().await?;
        }
    }

    async fn content_of(&self, field: NodeId) -> ToolResult<Option<((FrameKey, Handle), String)>> {
        subject::on_node(self.stage, field, Access::Act, async |subject, _| {
            Ok(Some(subject.field().await?.map(|field| ((subject.frame.key, subject.handle), field.value))))
        })
        .await
    }

    async fn open(&self) -> ToolResult<()> {
        let (own, _) = self.stage.known_at(self.address()).ok_or_else(guard::missed)?;
        match pointer::click(self.stage, Place::Node(own), &Click::PLAIN).await {
            // A list's field often lies under the box that shows its value.
            Err(error) if error.code == ErrorCode::NodeCovered && self.untouched.is_in_front(own) => {
                keyboard::press(self.stage, Some(own), &Chord::parse("ArrowDown", &[])?).await.map(drop)
            }
            outcome => outcome.map(drop),
        }
    }

    /// A long list draws only the options in view.
    async fn scroll(&self, offer: &Offer, to_the_top: bool) -> ToolResult<()> {
        let Some(info) = self.stage.document.reader.borrow().node_info(offer.id) else { return Ok(()) };
        let (pixels, viewports) = if to_the_top { (-1e8, 0.0) } else { (0.0, 0.9) };
        let command =
            ScrollPane { handle: Some(info.claim.handle), sideways: false, pixels, viewports, spares_page: true };
        self.field.frame.probe.call(command).await.map(drop)
    }

    /// A list that takes several choices stays open, and may hand them over only as it closes.
    async fn close(&self) -> ToolResult<()> {
        let is_open = async || {
            self.let_the_page_answer().await.map(|_| {
                self.stage.document.snapshot().is_some_and(|page| page.has_new_popup(&self.untouched))
                    && !self.offers().is_empty()
            })
        };
        if is_open().await? {
            self.field.frame.probe.run(DropFocus {}).await?;
            if is_open().await? {
                let offer = self.offers().first().map(|offer| offer.id);
                let escape = Chord::parse("Escape", &[])?;
                for node in [offer, self.stage.known_at(self.address()).map(|(own, _)| own), None] {
                    if keyboard::press(self.stage, node, &escape).await.is_ok() {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}
