//! The end of each row's way: it is counted, logged and written, and the run's limits are judged.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::processed::Role;
use super::targets::Targets;
use super::unchecked::UncheckedTally;
use super::{Flow, ProcessedRow, Reporter, Route, Step, UncheckedNamespace};
use crate::engine::SchemaInfo;
use crate::log::{Cause, Counts, Level, StageRecord};
use crate::message::{Id, Message};
use crate::rows::{Failure, FailureKind, Finding, Rejection, Row, Stop};

/// A script may make up a new ID for each row.
const MOST_CAUSES: usize = 1000;

pub(super) struct Collector<'a> {
    flow: &'a Flow<'a>,
    pub reporter: Reporter<'a>,
    pub stop: &'a Stop,
    pub targets: Targets,
    pub counts: Counts,
    accounts: Vec<Account>,
    unchecked: UncheckedTally,
    /// How many files could have had records, and had none.
    pub without_records: u64,
    has_seen_row: bool,
    /// Logged already.
    pub failure: Option<Failure>,
}

/// One stage's figures.
#[derive(Default)]
struct Account {
    counts: Counts,
    /// Each with the number of the last row that had it.
    causes: HashMap<String, (Cause, u64)>,
    schemas: HashSet<Vec<PathBuf>>,
    last_schema: Option<Arc<SchemaInfo>>,
}

impl<'a> Collector<'a> {
    pub fn new(flow: &'a Flow, targets: Targets, reporter: Reporter<'a>, stop: &'a Stop) -> Self {
        let accounts = flow.stages.iter().map(|_| Account::default()).collect();
        Collector {
            flow,
            reporter,
            stop,
            targets,
            counts: Counts::default(),
            accounts,
            unchecked: UncheckedTally::default(),
            without_records: 0,
            has_seen_row: false,
            failure: None,
        }
    }

    /// Whether the run wants another row, now that there is one.
    pub fn admit(&mut self) -> ControlFlow<()> {
        self.check_halt()?;
        let Some(limit) = self.flow.max_rows.filter(|&limit| self.counts.read >= limit) else {
            return ControlFlow::Continue(());
        };
        let text = format!("the reading stopped after {limit} row(s), as max-rows says; the input has more");
        self.tell(None, None, Level::Warning, &Message::warning("run.max-rows", text));
        ControlFlow::Break(())
    }

    /// How many more rows the run may read.
    pub fn room(&self) -> u64 {
        self.flow.max_rows.map_or(u64::MAX, |limit| limit.saturating_sub(self.counts.read))
    }

    /// Takes a row that has been through all its stages.
    pub fn enter(&mut self, processed: Result<ProcessedRow, Failure>) -> ControlFlow<()> {
        // `--max-rows` does not stop inside a file that goes to a folder.
        if processed.as_ref().map_or(true, |it| matches!(it.role, Role::Row | Role::Assembled)) {
            self.admit()?;
        }
        let mut processed = self.attempt(None, processed)?;
        self.expect(&processed.row)?;
        if processed.route() == Route::Rejected {
            processed.row.cells.make_text();
        }
        let written = self.write(&processed);
        if processed.is_counted() {
            count(&mut self.counts, processed.route(), processed.count);
        } else {
            self.without_records += u64::from(processed.findings().any(|(_, it)| it.is(Id::NoRecord)));
        }
        processed.steps.iter().for_each(|step| self.enter_step(step, &processed));
        self.unchecked.add(processed.steps.iter().flat_map(|step| &step.unchecked));
        let stages = processed.steps.first().zip(processed.steps.last());
        let stages = stages.map_or(0..0, |(first, last)| first.stage..last.stage + 1);
        let is_last = processed.is_last();
        let intake = self.targets.intake.as_ref().filter(|_| is_last);
        let stopped = intake.map_or(Ok(()), |intake| intake.stop_after(&processed.row));
        let watched = if processed.is_counted() { self.reporter.watcher.row(processed) } else { Ok(()) };
        self.attempt(None, written.and(watched).and(stopped))?;
        self.check_halt()?;
        self.check_thresholds(stages, false)?;
        if is_last && self.targets.is_replay() {
            let text = "the rejects are left as they are: a script stopped the reading, but replay must read them all";
            return self.attempt(None, Err(Failure::fatal("run.not-replayed", text)));
        }
        if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Shows the targets the first row.
    pub fn expect(&mut self, row: &Row) -> ControlFlow<()> {
        if self.has_seen_row {
            return ControlFlow::Continue(());
        }
        let added: Vec<_> = self.flow.stages.iter().flat_map(|stage| stage.check.added_columns()).collect();
        let expected = self.targets.expect(row, &added);
        self.has_seen_row = true;
        self.attempt(None, expected)
    }

    fn write(&mut self, processed: &ProcessedRow) -> Result<(), Failure> {
        let row = &processed.row;
        match (processed.route(), processed.steps.last(), &processed.role) {
            _ if processed.is_passed_over() => self.targets.send_back(row, None),
            (Route::Passed, _, Role::Row | Role::Assembled) => self.targets.pass(row),
            (Route::Rejected, Some(step), _) => {
                let stage = &self.flow.stages[step.stage].name;
                let run = Some((self.reporter.log.id(), &self.flow.recipe));
                // A replayed row that the same stage rejects again stays where somebody is mending it.
                let stays = self.targets.is_replay()
                    && row.origin.prior.as_ref().is_some_and(|prior| prior.details.stage == *stage);
                step.with_rejection(stage, |why| match &(Rejection { run, ..*why }) {
                    why if stays => self.targets.send_back(row, Some(why)),
                    why => self.targets.reject(step.stage, row, why),
                })
            }
            _ => Ok(()),
        }
    }

    fn enter_step(&mut self, step: &Step, ProcessedRow { row, count: rows, .. }: &ProcessedRow) {
        let account = &mut self.accounts[step.stage];
        if step.is_counted {
            count(&mut account.counts, step.route, *rows);
        }
        if step.route == Route::Rejected {
            step.findings()
                .filter(|(level, _)| *level >= Level::Reject)
                .for_each(|(_, it)| account.blame(it));
        }
        if let Some(schema) = step.schema.as_ref().filter(|schema| account.is_new(schema)) {
            self.reporter.log.schema(&self.flow.stages[step.stage].name, &schema.files);
            schema
                .warnings
                .iter()
                .for_each(|warning| self.tell(Some(step.stage), None, step.schema_level, warning));
        }
        for Finding { level, message } in &step.own_findings {
            self.tell(Some(step.stage), Some(row), *level, message);
        }
    }

    /// Tells a message. A fatal one fails the run.
    pub fn tell(&mut self, stage: Option<usize>, row: Option<&Row>, level: Level, message: &Message) {
        let name = stage.map(|index| &*self.flow.stages[index].name);
        self.reporter.tell(name, row, level, message);
        if level == Level::Fatal && self.failure.is_none() {
            let file = message.file.clone().or_else(|| Some(row?.source().into()));
            self.failure = Some(Failure::new(FailureKind::Fatal, Message { file, ..message.clone() }));
        }
    }

    /// The value, or else the end of the run. The first failure gives the exit code, but each is logged.
    pub fn attempt<T>(&mut self, stage: Option<usize>, result: Result<T, Failure>) -> ControlFlow<(), T> {
        let mut failure = match result {
            Ok(value) => return ControlFlow::Continue(value),
            Err(failure) => failure,
        };
        if failure.kind == FailureKind::Setup && self.counts.read > 0 {
            failure.kind = FailureKind::Io;
        }
        self.reporter.tell_failure(stage.map(|index| &*self.flow.stages[index].name), &failure);
        self.failure.get_or_insert(failure);
        ControlFlow::Break(())
    }

    /// Breaks if the run has failed, was interrupted, or has a log that wants it to end.
    pub fn check_halt(&mut self) -> ControlFlow<()> {
        if self.failure.is_some() {
            return ControlFlow::Break(());
        }
        let failure = match self.reporter.log.halt() {
            Some(halt) => halt.into(),
            None if self.stop.is_requested() => Failure::interrupted(),
            None => return ControlFlow::Continue(()),
        };
        self.attempt(None, Err(failure))
    }

    pub fn check_thresholds(&mut self, mut stages: std::ops::Range<usize>, is_end: bool) -> ControlFlow<()> {
        stages.try_for_each(|index| {
            let within = self.flow.stages[index].thresholds.check(self.accounts[index].counts, is_end);
            self.attempt(Some(index), within)
        })
    }

    /// The namespaces that went unchecked, which go to the log too.
    pub fn unchecked(&mut self) -> Vec<UncheckedNamespace> {
        let all = self.unchecked.take();
        all.iter().for_each(|it| _ = self.reporter.log.message(None, None, Level::Info, &it.message()));
        all
    }

    /// Each stage's figures, which go to the log too.
    pub fn stages(&mut self) -> Vec<StageRecord> {
        let summarize = |(account, stage): (Account, &super::Stage)| {
            let mut causes: Vec<_> = account.causes.into_values().map(|(cause, _)| cause).collect();
            causes.sort_by(|a, b| b.rows.cmp(&a.rows).then_with(|| a.id.cmp(&b.id)));
            let record = StageRecord { name: stage.name.clone(), counts: account.counts, causes };
            self.reporter.log.stage(record.clone());
            record
        };
        self.accounts.drain(..).zip(self.flow.stages).map(summarize).collect()
    }
}

impl Account {
    /// Counts the current row under the message's ID, once.
    fn blame(&mut self, message: &Message) {
        let (row, has_room) = (self.counts.read, self.causes.len() < MOST_CAUSES);
        match self.causes.get_mut(&*message.id) {
            Some((cause, last)) => cause.rows += u64::from(std::mem::replace(last, row) != row),
            None if has_room => {
                let cause =
                    Cause { id: message.id.to_string(), rows: 1, example: message.sentence().into_owned() };
                self.causes.insert(cause.id.clone(), (cause, row));
            }
            None => {}
        }
    }

    /// A schema is the same whether it came from the cache or was compiled again.
    fn is_new(&mut self, schema: &Arc<SchemaInfo>) -> bool {
        if self.last_schema.as_ref().is_some_and(|last| Arc::ptr_eq(last, schema)) {
            return false;
        }
        self.last_schema = Some(schema.clone());
        !self.schemas.contains(&schema.files) && self.schemas.insert(schema.files.clone())
    }
}

fn count(counts: &mut Counts, route: Route, rows: u64) {
    counts.read += rows;
    match route {
        Route::Passed => counts.passed += rows,
        Route::Rejected => counts.rejected += rows,
        Route::Skipped => counts.skipped += rows,
    }
}
