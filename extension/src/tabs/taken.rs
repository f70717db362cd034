//! The steps that each agent has taken in a tab since it last opened a URL there, for saving as a job.

use std::cell::RefCell;
use std::collections::HashMap;

use tablane_shared::calls::Taken;
use tablane_shared::reader::{Snapshot, namings};
use tablane_shared::script::MOST_SCRIPT_STEPS;
use tablane_shared::target::Target;
use wasm_bindgen_futures::spawn_local;

use super::{Rc, Tab};
use crate::browser::time::sleep;

/// Naming an element takes a search of its page, which must not delay the reply.
const NAMED_AFTER_MS: u32 = 1000;

/// A tab that a page opens shares its opener's. Each step keeps its page until its ids are named.
pub type Record = Rc<RefCell<HashMap<String, Vec<(Taken, Option<Rc<Snapshot>>)>>>>;

fn name_ids(record: &Record) {
    for (step, page) in record.borrow_mut().values_mut().flatten() {
        if let (Taken::Act { act, namings: all, .. }, Some(page)) = (step, page.take()) {
            *all = act.nodes().iter().filter_map(Target::id).map(|id| namings(&page, id, act.purpose())).collect();
        }
    }
}

impl Tab {
    /// `page` is the one that the step's ids were taken from.
    pub fn note_taken(&self, agent: &str, step: Taken, page: Option<Rc<Snapshot>>) {
        let record = self.state().taken.clone();
        let page = page.filter(|_| matches!(&step, Taken::Act { act, .. } if act.nodes().iter().any(Target::has_id)));
        let needs_names = page.is_some();
        let mut all = record.borrow_mut();
        let steps = all.entry(agent.to_owned()).or_default();
        // One step over the limit is kept, so that saving says that the job is too long.
        steps.truncate(if matches!(step, Taken::Goto(_)) { 0 } else { MOST_SCRIPT_STEPS });
        steps.push((step, page));
        drop(all);
        if needs_names {
            spawn_local(async move {
                sleep(NAMED_AFTER_MS).await;
                name_ids(&record);
            });
        }
    }

    pub fn taken_by(&self, agent: &str) -> Vec<Taken> {
        let record = &self.state().taken;
        name_ids(record);
        record.borrow().get(agent).into_iter().flatten().map(|(step, _)| step.clone()).collect()
    }
}
