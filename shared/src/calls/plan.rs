//! The steps that one call has the browser take. BrowserInteract and scripts both come down to this.

use serde::{Deserialize, Serialize};

use super::action::Act;
use super::{DialogAnswer, InteractInput, PageInfo, ReadAfter};
use crate::error::ToolResult;
use crate::ids::{DocumentId, TabId};
use crate::probe::Upload;
use crate::reader::Barrier;
use crate::target::{Target, What};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub tab_id: TabId,
    /// The document that its ids belong to.
    pub document_id: Option<DocumentId>,
    pub expected_url: Option<String>,
    pub steps: Vec<Planned>,
    pub uploads: Vec<Upload>,
    pub after: ReadAfter,
    pub manner: Manner,
    /// The answer for the next dialog, from an earlier part of the script.
    pub next_dialog: Option<Answer>,
    /// If given, a page with any other barrier is not acted on.
    pub expected_barriers: Option<Vec<Barrier>>,
    /// No step begins later than this.
    pub within_ms: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Manner {
    Single,
    Batch,
    Script {
        /// A later line fills a field that is named as a secret.
        signs_in: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Planned {
    pub act: Act<Target>,
    /// In a script.
    pub line: u32,
    pub optional: bool,
    pub on_dialog: Option<DialogAnswer>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub accept: bool,
    /// For a prompt.
    pub text: Option<String>,
}

impl From<DialogAnswer> for Answer {
    fn from(answer: DialogAnswer) -> Self {
        Self { accept: answer == DialogAnswer::Accept, text: None }
    }
}

/// What an agent asks of the operator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plea {
    pub message: String,
    pub until: Until,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Until {
    /// The operator says so, or the page's barrier clears. Both end the wait for a target too.
    Done,
    Shown(Target),
    /// The operator has answered the agent's requests for sites.
    Granted,
}

/// A step that an agent took, kept for saving the job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Taken {
    Goto(String),
    History(super::History),
    Act {
        /// Without its text, if that was a secret.
        act: Act<Target>,
        optional: bool,
        is_secret: bool,
        /// For each id in it, the targets that meant only that element.
        namings: Vec<Vec<Target>>,
    },
}

impl Plan {
    pub fn new(tab_id: TabId, steps: Vec<Planned>, manner: Manner) -> Self {
        let (document_id, expected_url, uploads, next_dialog, expected_barriers, within_ms) = Default::default();
        Self {
            tab_id,
            document_id,
            expected_url,
            steps,
            uploads,
            after: ReadAfter::NONE,
            manner,
            next_dialog,
            expected_barriers,
            within_ms,
        }
    }

    /// One step of the host's own, on a page that has just been read.
    pub fn one_step(page: &PageInfo, act: Act<Target>) -> Self {
        let step = Planned { act, line: 0, optional: false, on_dialog: None };
        let plan = Self::new(page.tab_id, vec![step], Manner::Script { signs_in: false });
        Self { document_id: Some(page.document_id.clone()), ..plan }
    }

    pub fn of(input: InteractInput) -> ToolResult<Self> {
        let planned = |(act, step): (Act, &super::Step)| Planned {
            act: act.map(|id| Target::of(What::Id(id))),
            line: 0,
            optional: false,
            on_dialog: step.on_dialog.or(input.step.on_dialog),
        };
        let steps = Act::all_of(&input)?.into_iter().zip(input.all_steps()).map(planned).collect();
        let plan = Self::new(input.tab_id, steps, if input.steps.is_some() { Manner::Batch } else { Manner::Single });
        Ok(Self { document_id: input.document_id, expected_url: input.expected_url, after: input.after, ..plan })
    }

    pub fn is_script(&self) -> bool {
        matches!(self.manner, Manner::Script { .. })
    }

    /// The paths of the files that its steps upload.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.steps.iter().flat_map(|step| if let Act::Upload { files, .. } = &step.act { &files[..] } else { &[] })
    }
}
