//! A tab's JavaScript dialogs: who answers each, and what the agent is told.

use tablane_shared::calls::{Answer, DEFAULT_MAX_TOKENS, Dialog, DialogKind, DialogState};
use tablane_shared::error::{ErrorCode, ToolError};
use tablane_shared::grants::Access;

use super::debugger::{self, DialogOpening};
use super::{Tab, TabState};
use crate::context::{access, agents, connection};

const LONGEST_MESSAGE: usize = 2000;

#[derive(Default)]
pub struct Dialogs {
    /// Held open by the debugger. The page is stopped until it is answered.
    pub open: Option<Dialog>,
    /// Answered, and not yet told to an agent.
    answered: Option<Dialog>,
    /// Set while an agent acts: its answer, if it gave one in advance.
    during_action: Option<Option<Answer>>,
}

impl Dialogs {
    pub fn take_news(&mut self) -> Option<Dialog> {
        let answered = self.answered.take();
        self.open.clone().or(answered)
    }

    pub fn has_answered_a_question(&self) -> bool {
        self.answered.as_ref().is_some_and(|dialog| dialog.kind != DialogKind::Alert)
    }

    pub fn kept_the_page(&self) -> bool {
        self.answered.as_ref().is_some_and(keeps_the_page)
    }
}

fn keeps_the_page(dialog: &Dialog) -> bool {
    (dialog.kind, dialog.state) == (DialogKind::BeforeUnload, DialogState::Dismissed)
}

impl TabState {
    fn note_answer(&mut self, dialog: Dialog) {
        if keeps_the_page(&dialog) {
            self.navigation.call_off();
        }
        match &mut self.dialogs.answered {
            // An alert does not push out the question that came before it.
            Some(earlier) if dialog.kind == DialogKind::Alert && earlier.message.len() < LONGEST_MESSAGE => {
                earlier.message = format!("{} (then an alert: {})", earlier.message, dialog.message);
            }
            slot => *slot = Some(dialog),
        }
    }
}

pub fn blocked_by(dialog: &Dialog) -> ToolError {
    ErrorCode::DialogOpen
        .because("A dialog has stopped the page. Answer it with BrowserInteract action dialog.")
        .with_page(dialog.line(DEFAULT_MAX_TOKENS))
}

/// Marks the time in which the tab's dialogs are an agent's doing.
pub struct Answering<'a>(&'a Tab);

impl Drop for Answering<'_> {
    fn drop(&mut self) {
        self.0.update(|state| state.dialogs.during_action = None);
    }
}

impl Tab {
    pub fn answer_dialogs_with(&self, answer: Option<Answer>) -> Answering<'_> {
        self.update(|state| state.dialogs.during_action = Some(answer));
        Answering(self)
    }

    /// The debugger holds a dialog.
    pub fn dialog_opened(&self, opening: DialogOpening) {
        let during_action = self.state().dialogs.during_action.clone();
        let text = during_action.clone().flatten().and_then(|answer| answer.text).or(opening.default_prompt);
        let accept = match (opening.kind, during_action) {
            (_, None) if agents::is_operators(self.id) => None,
            (DialogKind::BeforeUnload, _) if agents::is_operators(self.id) => Some(false),
            (DialogKind::Alert, _) => Some(true),
            (_, answer) => answer.flatten().map(|answer| answer.accept),
        };
        let state = match accept {
            None => DialogState::Open,
            Some(true) => DialogState::Accepted,
            Some(false) => DialogState::Dismissed,
        };
        let dialog = tellable(Dialog { kind: opening.kind, message: opening.message, state }, &opening.url);
        match accept {
            Some(accept) => {
                drop(debugger::answer_dialog(self.id, accept, text.as_deref()));
                self.update(|state| state.note_answer(dialog));
            }
            None => self.update(|state| state.dialogs.open = Some(dialog)),
        }
    }

    pub fn dialog_closed(&self, accepted: bool) {
        let answer = if accepted { DialogState::Accepted } else { DialogState::Dismissed };
        self.update(|state| {
            state.dialogs.open.take().map(|dialog| state.note_answer(Dialog { state: answer, ..dialog }))
        });
    }

    /// The script in the page has answered a dialog without opening it.
    pub fn dialog_answered(&self, dialog: Dialog, frame_url: &str) {
        self.update(|state| state.note_answer(tellable(dialog, frame_url)));
    }
}

fn tellable(mut dialog: Dialog, frame_url: &str) -> Dialog {
    let is_granted = !connection::is_live() || access::permits_site(frame_url, Access::Read);
    dialog.message.truncate(if is_granted { dialog.message.floor_char_boundary(LONGEST_MESSAGE) } else { 0 });
    dialog
}
