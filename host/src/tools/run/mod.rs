//! BrowserRun: takes a script's lines in order. Each run of actions is one plan for the browser, which ends early
//! when the tab goes to another document; the rest is then sent again.

mod jobs;
mod outcome;
mod readings;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tablane_shared::calls::action::Act;
use tablane_shared::calls::{
    Change, DEFAULT_MAX_TOKENS, DialogAnswer, GotoInput, InteractResult, LEAST_MAX_TOKENS, MOST_MAX_TOKENS, Manner,
    Mode, ModeOrNone, Plan, Planned, ReadAfter, ReadInput, ReadSpec, Receipt, Route, Until,
};
use tablane_shared::emulation::Emulation;
use tablane_shared::error::{ErrorCode, ToolError, ToolResult};
use tablane_shared::ids::{DocumentId, TabId};
use tablane_shared::probe::DialogKind;
use tablane_shared::script::{self, Command, Fault, Job, Line, Params, Reading};
use tablane_shared::secrets::spells_a_secret;
use tablane_shared::target::{Purpose, Target, What};
use tablane_shared::urls;

pub use self::outcome::Outcome;
use super::{Context, Reply, Tool, arguments, core, schema};

const DESCRIPTION: &str = "Do a whole job in one call; prefer this to the other tools. Write all steps through to the \
end, across pages, guessing the words on pages you have not seen: a wrong guess does nothing, and returns that page \
with near matches. Steps wait for the page and verify values. One step a line:
goto URL | back | reload
click|dblclick|rightclick|hover T
fill T 'text' [submit] (replaces all of any field, editor, slider or grid cell)
select T 'option'… (any dropdown) | check|uncheck T
type 'text' | press Control+s Enter | highlight 'words' (selects text)
drag T to T | scroll T|down | upload T 'path' | dialog accept|dismiss (after the step that asks)
wait [gone] T | read [T] | find 'words' | text (PDFs too) | screenshot [marks]
table [T] [next T] | console | network | request N | inspect T | emulate phone|dark | download T | help; any read takes to 'FILE'
ask 'Please sign in' until T (hands the tab to the operator)
--- [tab ID] (begins another job, in a new tab or that one; a stop ends only its own job, so send all your tasks in one call)
T is 'visible words or label', button:'Save', css:'.sel' (no test of a value) or a node id; narrow it with `in 'row or section words'`, \
`in dialog` or `nth 2`. ?step is optional. Returns alerts and the reads you ask for, else what changed. A step that passes was checked, \
so end with a narrow find or nothing. Example:
goto https://crm.example/login
fill 'Email' 'ada@example.com'
fill 'Password' 'secret' submit
click 'Customers'
click 'Edit' in 'Ottilie Varga'
select 'Country' 'Norway'
click 'Save'
find 'Varga'";

/// A page that keeps reloading itself is given up.
const MOST_RESTARTS: u32 = 10;
/// After steps, a look at the whole page is mostly a check, and gets this much unless `maxTokens` says otherwise.
const CHECK_TOKENS: usize = 450;
/// One that the script asks for may be for the rows under a form.
const ASKED_CHECK_TOKENS: usize = 1000;
/// For a client that is kept waiting by progress, and for a shell.
const ASKS_FOR_MS: u32 = 110_000;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunInput {
    #[serde(default)]
    script: String,
    /// Without it, start with goto
    pub tab_id: Option<TabId>,
    #[serde(flatten)]
    route: Route,
    document_id: Option<DocumentId>,
    #[schemars(range(min = LEAST_MAX_TOKENS, max = MOST_MAX_TOKENS))]
    max_tokens: Option<usize>,
}

pub fn tool() -> Tool {
    let handler = async |context: Context, arguments| {
        let parsed = arguments::parse(arguments).and_then(|input: RunInput| Ok((parse_jobs(&input.script)?, input)));
        match parsed {
            Ok((jobs, input)) => jobs::reply_of(run_jobs(context, input, &jobs).await),
            Err(error) => Reply::from(error),
        }
    };
    let mut input = schema::of_input::<RunInput>();
    input["required"] = json!(["script"]);
    Tool { output: schema::of_result::<jobs::JobsResult>, ..Tool::untyped("BrowserRun", DESCRIPTION, input, handler) }
}

pub fn parse(script: &str, params: Option<&Params>) -> ToolResult<Vec<Line>> {
    let lines = script::parse(script, params).map_err(refusal)?;
    require_openable(&lines).map(|()| lines)
}

fn parse_jobs(script: &str) -> ToolResult<Vec<Job>> {
    let jobs = script::parse_jobs(script, None).map_err(refusal)?;
    jobs.iter().try_for_each(|job| require_openable(&job.lines)).map(|()| jobs)
}

fn refusal(fault: Fault) -> ToolError {
    ErrorCode::InvalidArguments.because(format!("{fault}. Nothing was run."))
}

fn require_openable(lines: &[Line]) -> ToolResult<()> {
    for line in lines {
        if let Command::Goto(url) = &line.command {
            let opened = if url.starts_with('/') { Ok(()) } else { urls::openable(url).map(drop) };
            opened.map_err(|error| ToolError {
                message: format!("line {}: {} Nothing was run.", line.number, error.message),
                ..error
            })?;
        }
    }
    Ok(())
}

/// In order, so that a job can use an earlier one's login. The call's tab and document are the first job's.
async fn run_jobs(mut context: Context, mut input: RunInput, jobs: &[Job]) -> Vec<Outcome> {
    if jobs.len() > 1 {
        context.browsers.most_tokens = context.browsers.most_tokens.map(|most| most / jobs.len());
    }
    let (asked_route, mut outcomes) = (input.route, Vec::new());
    for job in jobs {
        let own = match job.tab.filter(|&tab| input.tab_id != Some(tab)) {
            Some(tab) => RunInput { tab_id: Some(tab), route: asked_route, document_id: None, ..input.clone() },
            None => input.clone(),
        };
        let outcome = run(&context, own, &job.lines).await;
        input.route = outcome.route.unwrap_or(input.route);
        (input.tab_id, input.document_id, context.resumes) = (None, None, false);
        outcomes.push(outcome);
    }
    outcomes
}

pub async fn run(context: &Context, input: RunInput, lines: &[Line]) -> Outcome {
    let context = &mut context.clone();
    context.browsers.terms.hands_over =
        lines.iter().any(|line| matches!(&line.command, Command::Ask(plea) if plea.until != Until::Granted));
    let RunInput { mut tab_id, mut route, document_id, max_tokens, .. } = input;
    let is_on_its_lane =
        |(last, _): &(Route, TabId)| route.client_id.is_none() && route.lane.is_none_or(|lane| last.lane == Some(lane));
    let resumed =
        context.browsers.last_tab().filter(|last| context.resumes && tab_id.is_none() && is_on_its_lane(last));
    if let Some(last) = resumed {
        (route, tab_id) = (last.0, Some(last.1));
    }
    let mut run = Run {
        context,
        lines,
        route,
        tab: tab_id,
        openers: Vec::new(),
        ids_document: document_id.or_else(|| context.browsers.last_document(tab_id?)),
        tokens_left: max_tokens.unwrap_or(DEFAULT_MAX_TOKENS).min(context.browsers.most_tokens.unwrap_or(usize::MAX)),
        has_budget: max_tokens.is_some(),
        outcome: Outcome::new(max_tokens.unwrap_or(DEFAULT_MAX_TOKENS)),
        done: 0,
        is_resumed: resumed.is_some(),
        owes_measures: false,
    };
    if let Err(error) = run.all().await {
        run.outcome.stop(error, lines, run.done, run.tab);
    }
    run.outcome.route = run.tab.map(|_| run.route);
    context.browsers.note_last_tab(run.tab.map(|tab| (run.route, tab)).or(context.browsers.last_tab()));
    run.outcome
}

struct Run<'a> {
    context: &'a Context,
    lines: &'a [Line],
    route: Route,
    tab: Option<TabId>,
    /// The tabs that it has left for their popups.
    openers: Vec<TabId>,
    ids_document: Option<DocumentId>,
    tokens_left: usize,
    has_budget: bool,
    outcome: Outcome,
    done: usize,
    /// Its first tab is the one that was used last, which may be gone.
    is_resumed: bool,
    /// `emulate` has been set on a tab without a page.
    owes_measures: bool,
}

impl Run<'_> {
    async fn all(&mut self) -> ToolResult<()> {
        let (mut restarts, mut is_read) = (0, true);
        let uploads = self.lines.iter().flat_map(|line| {
            if let Command::Act(Act::Upload { files, .. }) = &line.command { &files[..] } else { &[] }
        });
        self.context.server.read_uploads(uploads)?;
        for line in self.lines {
            if let Command::Save(_, path) = &line.command {
                let refused =
                    |error: ToolError| ToolError { message: format!("Nothing was run. {}", error.message), ..error };
                self.context.server.saving.place_of(path).map_err(refused)?;
            }
        }
        while let Some(line) = self.lines.get(self.done) {
            if self.context.ms_left() == Some(0) {
                return Err(ErrorCode::Timeout
                    .because("The call has used the time that a client waits. Go on from this line in another call."));
            }
            let (before, reads_before) = (self.done, self.outcome.reads());
            match self.take(&line.command).await {
                Err(error) if error.code == ErrorCode::TabNotFound && !self.openers.is_empty() => {
                    self.tab = self.openers.pop()
                }
                Err(error) if self.may_open_another(&line.command, &error) => {
                    (self.tab, self.route.client_id) = (None, None)
                }
                Err(error) if line.optional && error.code == ErrorCode::NavigationFailed => self.done += 1,
                taken => taken?,
            }
            is_read = self.outcome.reads() > reads_before
                || (is_read && matches!(line.command, Command::Help(_) | Command::Read(_) | Command::Emulate(_)));
            restarts = if self.done == before { restarts + 1 } else { 0 };
            if restarts > MOST_RESTARTS {
                return Err(ErrorCode::StaleDocument.because("The page keeps being replaced."));
            }
            if let Some(progress) = &self.context.progress {
                progress(self.done, self.lines.len()).await;
            }
        }
        if !is_read && self.tab.is_some() {
            // The job is done, whether or not its last page can be read.
            let last = self.read(ReadSpec { mode: Mode::Changes, ..ReadSpec::default() }).await;
            last.unwrap_or_else(|error| self.outcome.remark(format!("The last page was not read: {}", error.message)));
        }
        self.outcome.finish(self.lines);
        Ok(())
    }

    fn may_open_another(&self, command: &Command, error: &ToolError) -> bool {
        self.is_resumed
            && (self.done, self.tab.is_some()) == (0, true)
            && matches!(command, Command::Goto(_) | Command::Emulate(_))
            && matches!(error.code, ErrorCode::TabNotFound | ErrorCode::NoBrowser | ErrorCode::TabBusy)
    }

    fn tab(&self) -> ToolResult<TabId> {
        self.tab.ok_or_else(|| {
            let last =
                self.context.browsers.last_tab().map_or_default(|(_, tab)| format!(" Your last tab is tabId={tab}."));
            ErrorCode::InvalidArguments.because(format!("Give a tabId, or start with goto.{last}"))
        })
    }

    /// The read that ends a script comes with its last step, which saves a look.
    fn read_after(&self, steps: usize, mode: Mode) -> ReadAfter {
        let is_last = self.done + steps == self.lines.len();
        let read = if is_last { Some(ModeOrNone::Mode(mode)) } else { ReadAfter::NONE.read };
        ReadAfter { read, max_tokens: Some(self.share_for_page(self.done + steps, CHECK_TOKENS)), ..ReadAfter::NONE }
    }

    /// The tokens for a look at the whole page after this many lines.
    fn share_for_page(&self, lines: usize, for_a_check: usize) -> usize {
        let is_arrival = |line: &&Line| match &line.command {
            Command::Act(act) => fills_a_secret(act),
            command => matches!(command, Command::Goto(_)),
        };
        let since_arrival = self.lines[..lines].iter().rev().take_while(|line| !is_arrival(line));
        let steps = since_arrival.filter(|line| line.acts());
        if steps.count() > 1 && !self.has_budget { self.share().min(for_a_check) } else { self.share() }
    }

    /// The tokens for the next read.
    fn share(&self) -> usize {
        let later = self
            .lines
            .iter()
            .skip(self.done + 1)
            .filter(|line| matches!(line.command, Command::Read(Reading::Scene(_) | Reading::Text(_) | Reading::More)))
            .count();
        let is_last_a_step = self.done + 1 < self.lines.len()
            && !matches!(
                self.lines[self.lines.len() - 1].command,
                Command::Read(Reading::Scene(_) | Reading::Text(_) | Reading::More)
            );
        let is_read = matches!(self.lines.get(self.done).map(|line| &line.command), Some(Command::Read(_)));
        let reserved = if is_last_a_step && is_read { self.tokens_left / 4 } else { 0 };
        ((self.tokens_left - reserved) / (1 + later)).max(LEAST_MAX_TOKENS)
    }

    async fn take(&mut self, command: &Command) -> ToolResult<()> {
        match command {
            Command::Act(_) => return self.act().await,
            Command::Goto(url) => {
                self.goto(GotoInput { url: Some(self.whole_url(url).await?), ..GotoInput::default() }).await?
            }
            Command::History(history) => {
                self.goto(GotoInput { history: Some(*history), tab_id: Some(self.tab()?), ..GotoInput::default() })
                    .await?
            }
            Command::Help(step) => script::help(step.as_deref()).into_iter().for_each(|line| self.outcome.remark(line)),
            Command::Ask(plea) => {
                let tab = if matches!(plea.until, Until::Shown(_)) { Some(self.tab()?) } else { self.tab };
                let within_ms = self.context.ms_left().unwrap_or(ASKS_FOR_MS);
                match self.context.browsers.ask(self.route, tab, plea.clone(), within_ms).await? {
                    Some(page) => self.outcome.note_page(page),
                    None => self.outcome.remark("No request of yours for a site is waiting any more.".to_owned()),
                }
            }
            Command::Emulate(settings) => self.emulate(settings.clone()).await?,
            Command::Read(reading) => self.read_step(reading, None).await?,
            Command::Save(reading, path) => self.read_step(reading, Some(path.clone())).await?,
        }
        self.done += 1;
        Ok(())
    }

    async fn read_step(&mut self, reading: &Reading, save_to: Option<String>) -> ToolResult<()> {
        let Some(spec) = readings::spec_of(reading).or(self.context.browsers.rest_of_last_read(self.tab()?)) else {
            self.outcome.remark("There is no cut read to go on with.".to_owned());
            return Ok(());
        };
        self.read(ReadSpec { save_to, ..spec }).await
    }

    async fn emulate(&mut self, settings: Emulation) -> ToolResult<()> {
        let browsers = &self.context.browsers;
        if self.tab.is_none() {
            let blank = GotoInput { url: Some(urls::BLANK.to_owned()), route: self.route, ..GotoInput::default() };
            let page = browsers.goto(blank).await?.page;
            (self.tab, self.route) = (Some(page.tab_id), page.route());
        }
        let measures = browsers.emulate(self.route, self.tab()?, settings).await?;
        // The page that counts is the one that the script opens next.
        let next = self.lines.get(self.done + 1).map(|next| &next.command);
        self.owes_measures = measures.is_none() || matches!(next, Some(Command::Goto(_) | Command::History(_)));
        measures.filter(|_| !self.owes_measures).into_iter().for_each(|measures| self.outcome.measured(measures));
        self.outcome.note_page(browsers.page(self.route, self.tab()?).await?);
        Ok(())
    }

    async fn whole_url(&self, url: &str) -> ToolResult<String> {
        if !url.starts_with('/') {
            return Ok(url.to_owned());
        }
        let page = self.context.browsers.page(self.route, self.tab()?).await?;
        Ok(urls::resolved(url::Url::parse(&page.url).ok().as_ref(), url))
    }

    async fn goto(&mut self, input: GotoInput) -> ToolResult<()> {
        let answers_next = match self.lines.get(self.done + 1).map(|next| &next.command) {
            Some(Command::Act(Act::AnswerDialog { accept, .. })) => Some(*accept),
            _ => None,
        };
        let accepts = self.outcome.next_dialog().map(|answer| answer.accept).or(answers_next);
        let on_dialog = accepts.map(|accepts| if accepts { DialogAnswer::Accept } else { DialogAnswer::Dismiss });
        let input = GotoInput {
            tab_id: self.tab,
            route: self.route,
            on_dialog,
            after: self.read_after(1, Mode::Scene),
            ..input
        };
        let landed = core::goto(self.context.clone(), input).await.inspect_err(|error| {
            self.tab = self.tab.or(error.retry.as_ref().and_then(|retry| retry.tab));
        })?;
        if !landed.moved {
            return Err(ErrorCode::NavigationFailed.because("There is no such history entry."));
        }
        (self.tab, self.route) = (Some(landed.page.tab_id), landed.page.route());
        let was_asked = landed.dialog.as_ref().is_some_and(|dialog| dialog.kind != DialogKind::Alert);
        self.done += usize::from(was_asked && answers_next.is_some());
        let next_dialog = self.outcome.next_dialog().filter(|_| !was_asked);
        let receipt = Receipt {
            change: Change::Navigation,
            dialog: landed.dialog,
            withheld: landed.withheld,
            next_dialog,
            ..Receipt::of_nothing()
        };
        self.outcome.add(landed.page, receipt, landed.read);
        if std::mem::take(&mut self.owes_measures) {
            let measures = self.context.browsers.emulate(self.route, self.tab()?, Emulation::default()).await;
            measures.into_iter().flatten().for_each(|measures| self.outcome.measured(measures));
        }
        Ok(())
    }

    async fn act(&mut self) -> ToolResult<()> {
        let planned = |line: &Line| match &line.command {
            Command::Act(act) => {
                Some(Planned { act: act.clone(), line: line.number, optional: line.optional, on_dialog: None })
            }
            _ => None,
        };
        let steps: Vec<Planned> = self.lines[self.done..].iter().map_while(planned).collect();
        let signs_in = self.lines[self.done..].iter().filter_map(planned).any(|step| fills_a_secret(&step.act));
        let after = self.read_after(steps.len(), Mode::Changes);
        let plan = Plan::new(self.tab()?, steps, Manner::Script { signs_in });
        let plan =
            Plan { document_id: self.ids_document.clone(), next_dialog: self.outcome.next_dialog(), after, ..plan };
        let acted = self
            .context
            .act(self.route, plan)
            .await
            .inspect_err(|error| self.done += error.steps_done.unwrap_or_default() as usize);
        let InteractResult { page, mut receipt, read } = match acted {
            // Every step was done, and only the read of where they led failed.
            Err(error) if self.done == self.lines.len() && error.code == ErrorCode::SiteNotGranted => return Ok(()),
            acted => acted?,
        };
        self.done += receipt.steps_done.unwrap_or(1) as usize;
        self.route = page.route();
        if let Some(opened) = receipt.new_tab.as_ref() {
            self.openers.extend(self.tab.replace(opened.tab_id));
        } else if receipt.closed.is_some() {
            self.tab = self.openers.pop();
            receipt.closed.take_if(|_| self.tab.is_some());
        }
        self.outcome.add(page, receipt, read);
        Ok(())
    }

    async fn read(&mut self, spec: ReadSpec) -> ToolResult<()> {
        let saves = spec.save_to.is_some();
        let is_whole =
            matches!(spec.mode, Mode::Scene | Mode::Changes) && spec.target.is_none() && spec.query.is_none();
        let is_check = is_whole && spec.cursor.is_none();
        let spec = ReadSpec {
            max_tokens: Some(if is_check { self.share_for_page(self.done, ASKED_CHECK_TOKENS) } else { self.share() }),
            ..spec
        };
        match core::read(self.context.clone(), ReadInput { tab_id: self.tab()?, route: self.route, spec }).await {
            Ok(read) => self.tokens_left = self.tokens_left.saturating_sub(self.outcome.add_read(read)),
            // A read that merely fails does not stop the job. A file that is missing does.
            Err(error)
                if !saves
                    && matches!(
                        error.code,
                        ErrorCode::StaleCursor
                            | ErrorCode::StaleNode
                            | ErrorCode::InvalidArguments
                            | ErrorCode::TooLarge
                            | ErrorCode::Unsupported
                    ) =>
            {
                self.outcome.remark(format!("A read failed: {}", error.message));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// By the name of its field.
pub fn fills_a_secret(act: &Act<Target>) -> bool {
    let is_named_so =
        |target: &Target| matches!(&target.what, What::Words(words) | What::Css(words) if spells_a_secret(words));
    act.purpose() == Purpose::Fill && act.nodes().iter().any(is_named_so)
}
