//! Gives elements their ids, and retires an id when its element no longer is what the agent saw.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::dom::Index;
use super::facts::{FrameKey, Handle};
use super::records::hash_of;
use super::signature::{Signature, Signer};
use super::snapshot::Snapshot;
use super::vocabulary::Key;
use super::volatility::{self, Volatility};
use crate::ids::NodeId;

/// How many ids of absent elements are kept, in case they come back.
const MAX_ABSENT: usize = 20_000;

struct Known {
    id: NodeId,
    /// A hash of its href and name.
    label: u64,
    record: Option<KnownRecord>,
    last_seen: u32,
}

struct KnownRecord {
    handle: Handle,
    first: Rc<Signature>,
    /// With the text that was added since. That may go again, but not turn into other text.
    fullest: Rc<Signature>,
}

#[derive(Default)]
pub struct IdTable {
    known: FxHashMap<(FrameKey, Handle), Known>,
    last_id: u32,
    looks: u32,
}

impl IdTable {
    /// Identifies every control and region, and whatever else had an id before.
    pub fn identify_all(&mut self, snapshot: &Snapshot) {
        self.looks += 1;
        let (page, dom) = (&snapshot.page, &snapshot.page.dom);
        let mut signer = Signer::new(page, &snapshot.records);
        let mut present = 0;
        for node in dom.all() {
            let had_id = || page.sights[node].seen && self.known.contains_key(&dom.address(node));
            if page.is_control(node) || snapshot.layout.region(node).is_some() || (dom.is_element(node) && had_id()) {
                self.identify(snapshot, &mut signer, node);
                present += 1;
            }
        }
        if self.known.len() > present + MAX_ABSENT {
            self.known.retain(|_, known| known.last_seen + 1 >= self.looks);
        }
    }

    pub fn identify(&mut self, snapshot: &Snapshot, signer: &mut Signer, node: Index) -> NodeId {
        if let Some(id) = snapshot.id(node) {
            return id;
        }
        let (page, dom) = (&snapshot.page, &snapshot.page.dom);
        let (address, label) = (dom.address(node), label_of(snapshot, node));
        let is_fixture = snapshot.layout.region(node).is_some() && !page.is_control(node);
        let record = snapshot.records.of(page, node).filter(|_| !is_fixture);
        let describe = |signer: &mut Signer, record: Index| {
            let signature = signer.sign(record);
            KnownRecord { handle: dom.nodes[record].handle, first: signature.clone(), fullest: signature }
        };
        let mut kept = self.known.remove(&address).filter(|known| known.label == label);
        if let Some(earlier) = kept.as_mut().and_then(|known| known.record.as_mut()) {
            let same_element = dom.find(address.0, earlier.handle).filter(|&element| dom.contains(element, node));
            if !same_element.or(record).is_some_and(|record| earlier.admit(signer.sign(record))) {
                kept = None;
            }
        }
        let mut known = kept.unwrap_or_else(|| {
            self.last_id += 1;
            Known { id: NodeId(self.last_id), label, record: None, last_seen: 0 }
        });
        known.record = known.record.or_else(|| record.map(|record| describe(signer, record)));
        known.last_seen = self.looks;
        let id = known.id;
        snapshot.set_id(node, id);
        self.known.insert(address, known);
        id
    }
}

impl KnownRecord {
    /// Takes in a new look at the record, unless it shows another record.
    fn admit(&mut self, now: Rc<Signature>) -> bool {
        if !self.first.is_within(&now) {
            return false;
        }
        if self.fullest.is_within(&now) {
            self.fullest = now;
            return true;
        }
        now.is_within(&self.fullest)
    }
}

fn label_of(snapshot: &Snapshot, node: Index) -> u64 {
    let (page, dom) = (&snapshot.page, &snapshot.page.dom);
    if snapshot.layout.region(node).is_some() && !page.is_control(node) {
        return 0;
    }
    let name = snapshot.name(node);
    let words: Vec<_> = name.split_whitespace().collect();
    let kinds = volatility::classify(&words);
    // A button that only says "10:30" offers that time.
    let offers_time = words.len() <= 2
        && words.first().is_some_and(|word| volatility::is_clock(word) && word.matches(':').count() == 1);
    let lasting = words.iter().zip(kinds).filter(|&(_, kind)| kind != Volatility::Volatile || offers_time);
    lasting.fold(hash_of(dom.fact(node, Key::Href)), |label, (word, _)| hash_of((label, word)))
}
