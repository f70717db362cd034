//! Gives elements their ids, and retires an id when its element no longer is what the agent saw.

use rustc_hash::FxHashMap;

use super::context::{Context, Contexts};
use super::drift::{Baseline, Circumstances, Deed, Drift, changes_amounts};
use super::phrases::Phrase;
use super::ticking;
use crate::ids::NodeId;
use crate::probe::Handle;
use crate::probe::vocabulary::Key;
use crate::reader::regions::structure::Structure;
use crate::reader::semantics::names::Source;
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::Index;
use crate::reader::tree::facts::Address;
use crate::text::words::without_numbers;

/// How many ids of absent elements are kept, in case they come back.
const MAX_ABSENT: usize = 20_000;
/// A number that has changed by itself at this many looks running is shown to tick.
const LOOKS_TO_TICK: u8 = 3;
/// The most text that a field's own block holds: its label, its hint and its error.
const MAX_FIELD_BLOCK_BYTES: u32 = 300;

struct Label {
    href: Option<String>,
    name: String,
    source: Source,
    role: Role,
}

struct Known {
    id: NodeId,
    label: Label,
    baseline: Baseline,
    /// The element that is its row.
    record: Option<Handle>,
    /// The words around a number near it that changes by itself, and at how many looks running it has.
    restless: (u64, u8),
    last_seen: u32,
    seen_at_ms: f64,
}

#[derive(Default)]
pub struct IdTable {
    known: FxHashMap<Address, Known>,
    last_id: u32,
    looks: u32,
    now_ms: f64,
    /// The look shows more of the moment before, so nothing can have changed.
    pub is_same_moment: bool,
    deeds: Vec<Deed>,
    /// The text that an agent last waited to see go.
    pub awaited_gone: Option<String>,
    /// The ids that the running call's own steps have retired, and that it may go on using.
    successors: FxHashMap<NodeId, NodeId>,
}

impl IdTable {
    /// Identifies every control and region, and whatever else had an id before.
    pub fn identify_all(&mut self, structure: &Structure, now_ms: f64) {
        (self.looks, self.now_ms) = (self.looks + 1, now_ms);
        let (page, dom) = (&structure.page, &structure.page.dom);
        let mut contexts = Contexts::of(structure);
        let mut present = 0;
        for node in dom.all() {
            let had_id = || page.visibility[node].seen && self.known.contains_key(&dom.address(node));
            if page.is_control(node)
                || page.is_choosable_row(node)
                || structure.layout.region(node).is_some()
                || (dom.is_element(node) && had_id())
            {
                self.identify(structure, &mut contexts, node);
                present += 1;
            }
        }
        if self.known.len() > present {
            let is_crowded = self.known.len() > present + MAX_ABSENT;
            self.known.retain(|_, known| {
                // An absent element must not keep all the rows of its last look alive.
                known.baseline.context.family.take_if(|_| known.last_seen != self.looks);
                !is_crowded || known.last_seen + 1 >= self.looks
            });
        }
    }

    pub fn identify(&mut self, structure: &Structure, contexts: &mut Contexts, node: Index) -> NodeId {
        if let Some(id) = structure.id(node) {
            return id;
        }
        let dom = &structure.page.dom;
        let (address, label) = (dom.address(node), Label::of(structure, node));
        let mut earlier = self.known.remove(&address);
        let context = self.context_of(structure, contexts, node, earlier.as_ref());
        let drift = earlier.as_mut().map(|known| self.drift_of(structure, node, known, &label, context.clone()));
        let record = context.row.as_ref().filter(|row| dom.subtree(row.start) == **row && row.start != node);
        let record = record.map(|row| dom.nodes[row.start].handle);
        let restless = match (drift, &earlier) {
            (Some(Drift::Restless(words)), Some(Known { restless: (same, looks), .. })) if words == *same => {
                (words, looks.saturating_add(1))
            }
            (Some(Drift::Restless(words)), _) => (words, 1),
            (_, Some(known)) if known.restless.1 >= LOOKS_TO_TICK => known.restless,
            _ => (0, 0),
        };
        let lasts = match drift {
            Some(Drift::None) => true,
            Some(Drift::Restless(_)) => restless.1 >= LOOKS_TO_TICK,
            // What a control does to the numbers around it is no news to the one who used it.
            Some(Drift::Amended) => self.deeds.last().is_some_and(|deed| deed.element == address),
            Some(Drift::Replaced) | None => false,
        };
        let (id, baseline) = match earlier {
            Some(known) if self.is_same_moment => (known.id, Baseline::new(context)),
            Some(known) if lasts => (known.id, known.baseline),
            earlier => {
                self.last_id += 1;
                let retired = earlier.filter(|_| drift == Some(Drift::Amended));
                self.successors.extend(retired.map(|known| (known.id, NodeId(self.last_id))));
                (NodeId(self.last_id), Baseline::new(context))
            }
        };
        structure.set_id(node, id);
        let (last_seen, seen_at_ms) = (self.looks, self.now_ms);
        self.known.insert(address, Known { id, label, baseline, record, restless, last_seen, seen_at_ms });
        id
    }

    fn context_of(
        &self,
        structure: &Structure,
        contexts: &mut Contexts,
        node: Index,
        earlier: Option<&Known>,
    ) -> Context {
        let dom = &structure.page.dom;
        if structure.is_fixture(node) {
            return contexts.none();
        }
        let record = earlier.and_then(|known| dom.find(dom.frame(node).key, known.record?));
        contexts.around(node, record.filter(|&record| dom.contains(record, node)))
    }

    fn drift_of(&self, structure: &Structure, node: Index, known: &mut Known, label: &Label, now: Context) -> Drift {
        let (page, dom) = (&structure.page, &structure.page.dom);
        let seconds = ((self.now_ms - known.seen_at_ms) / 1000.0) as u32;
        let by_label = match known.label.drift_to(label, seconds) {
            Drift::Amended if page.leads_to_a_page(node) && structure.is_in_chrome(node) => Drift::None,
            Drift::Amended if self.deeds.is_empty() => Drift::Replaced,
            drift => drift,
        };
        if known.baseline.is_just(&now) {
            known.baseline.renew(now);
            return by_label;
        }
        let place = |deed: &Deed| dom.find(deed.element.0, deed.element.1);
        let is_in_row =
            |deed: &&Deed| place(deed).zip(now.row.as_ref()).is_some_and(|(acted_on, row)| row.contains(&acted_on));
        let is_by_a_set_field = |phrase: &Phrase| {
            let block_of = |field: Index| {
                let is_own =
                    |&up: &Index| page.totals[up].text <= MAX_FIELD_BLOCK_BYTES && page.totals[up].controls <= 3;
                dom.ancestors(field)
                    .take_while(|up| is_own(up) && (field == node || !dom.contains(*up, node)))
                    .take(4)
                    .last()
            };
            let fields = self.deeds.iter().filter(|deed| deed.value.is_some()).filter_map(place);
            fields.filter_map(block_of).any(|block| dom.contains(block, phrase.node))
        };
        let is_awaited = |old: &str, new: &Phrase| {
            self.awaited_gone.as_ref().is_some_and(|text| old.contains(text))
                && !dom.rect(new.node).is_level_with(dom.rect(node))
        };
        let case = Circumstances {
            is_awaited: &is_awaited,
            deeds: &self.deeds,
            set_in_row: self.deeds.iter().filter(is_in_row).any(|deed| deed.value.is_some()),
            acted_in_row: self.deeds.iter().any(|deed| is_in_row(&deed)),
            is_by_a_set_field: &is_by_a_set_field,
            is_field: page.roles[node].is_field(),
            is_listed: structure.records.is_listed(page, structure.records.around(node)),
            seconds,
        };
        by_label.max(known.baseline.admit(now.clone(), &case))
    }

    /// The context that an element's id rests on, and the words around a number there that is shown to tick.
    pub fn context(&self, address: Address) -> Option<(&Context, Option<u64>)> {
        let known = self.known.get(&address)?;
        Some((&known.baseline.context, (known.restless.1 >= LOOKS_TO_TICK).then_some(known.restless.0)))
    }

    pub fn note_deed(&mut self, deed: Deed) {
        self.deeds.push(deed);
    }

    /// The input was cancelled before it reached the page.
    pub fn take_back_deed(&mut self) {
        self.deeds.pop();
    }

    pub fn end_call(&mut self) {
        self.deeds.clear();
        self.successors.clear();
    }

    /// The id that stands for this one in the running call.
    pub fn successor(&self, id: NodeId) -> NodeId {
        std::iter::successors(Some(id), |id| self.successors.get(id).copied()).last().unwrap_or(id)
    }
}

impl Label {
    fn of(structure: &Structure, node: Index) -> Self {
        let name = if structure.is_fixture(node) { String::new() } else { structure.name(node).into_owned() };
        let href = structure.page.dom.fact(node, Key::Href).map(str::to_owned);
        Self { href, name, source: structure.name_source(node), role: structure.page.roles[node] }
    }

    fn drift_to(&self, now: &Self, seconds: u32) -> Drift {
        let lasting = |name| ticking::around(name, ticking::relative_times(name)).concat();
        // The page's scripts have given it a role or a name. Its visible words are still compared, with its context.
        let is_improved = || {
            let is_guess = |source| source != Source::Stated;
            (self.source != now.source && (is_guess(self.source) || is_guess(now.source)))
                || (self.role != now.role && now.href.is_none() && !self.role.is_field())
                || (self.source == Source::Beside && now.source == Source::Beside)
        };
        if self.href.is_some() && self.href != now.href {
            Drift::Replaced
        } else if self.name == now.name || is_improved() || ticking::has_run_on(&self.name, &now.name, seconds) {
            Drift::None
        } else {
            let (old, new) = (lasting(&self.name), lasting(&now.name));
            match () {
                _ if old == new && !old.trim().is_empty() => Drift::None,
                _ if old == new => {
                    if self.href.is_some() {
                        Drift::None
                    } else {
                        Drift::Replaced
                    }
                }
                _ if without_numbers(&old) == without_numbers(&new) && changes_amounts(&old, &new) => Drift::Amended,
                _ => Drift::Replaced,
            }
        }
    }
}
