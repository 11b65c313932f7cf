//! The end of each row's way: it is counted, logged and written, and the run's limits are judged.

use std::mem::take;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use foldhash::{HashMap, HashSet};

use super::processed::{Item, Role};
use super::targets::Targets;
use super::unchecked::UncheckedTally;
use super::{ProcessedRow, Reporter, Route, Stage, Step, Summary, Thresholds};
use crate::engine::SchemaInfo;
use crate::log::{Cause, Counts, LeftAlone, Level, StageRecord};
use crate::message::{Id, Message};
use crate::rows::{Column, Failure, FailureKind, Finding, Recipe, Rejection, Row, Stop};

/// A script may make up a new ID for each row.
const MOST_CAUSES: usize = 1000;

pub(super) struct Collector<'a> {
    pub reporter: Reporter<'a>,
    pub stop: &'a Stop,
    pub targets: Targets,
    pub max_rows: Option<u64>,
    /// What the rejects say about the run.
    pub recipe: Recipe,
    /// So far. Its failure has been logged already.
    pub summary: Summary,
    pub left_alone: LeftAlone,
    /// One for each of the current stages, and then those that only an earlier part of a replay had.
    accounts: Vec<Account>,
    unchecked: UncheckedTally,
    /// The columns that the stages add, until the targets have been shown the first row.
    added: Option<Vec<Column>>,
    started: Instant,
}

/// One stage's figures.
#[derive(Default)]
struct Account {
    name: String,
    thresholds: Thresholds,
    counts: Counts,
    /// Each with the number of the last row that had it.
    causes: HashMap<String, (Cause, u64)>,
    schemas: HashSet<Vec<PathBuf>>,
    last_schema: Option<Arc<SchemaInfo>>,
}

impl<'a> Collector<'a> {
    pub fn new(targets: Targets, reporter: Reporter<'a>, stop: &'a Stop) -> Self {
        Collector {
            reporter,
            stop,
            targets,
            max_rows: None,
            recipe: Recipe::default(),
            summary: Summary::default(),
            left_alone: LeftAlone::default(),
            accounts: Vec::new(),
            unchecked: UncheckedTally::default(),
            added: None,
            started: Instant::now(),
        }
    }

    /// The rows that follow have been through `stages`. Each goes on with the figures of an earlier one of its name.
    pub fn begin(&mut self, stages: &[Stage]) {
        let mut earlier = take(&mut self.accounts);
        for Stage { name, thresholds, .. } in stages {
            let account = earlier.extract_if(.., |it| it.name == *name).next().unwrap_or_default();
            self.accounts.push(Account { name: name.clone(), thresholds: *thresholds, ..account });
        }
        self.accounts.extend(earlier);
        self.added = Some(stages.iter().flat_map(|stage| stage.check.added_columns()).collect());
    }

    /// Whether the run wants another row, now that there is one.
    pub fn admit(&mut self) -> ControlFlow<()> {
        self.check_halt()?;
        let Some(limit) = self.max_rows.filter(|&limit| self.summary.counts.read >= limit) else {
            return ControlFlow::Continue(());
        };
        let text = format!("the reading stopped after {limit} row(s), as max-rows says; the input has more");
        self.tell(None, None, Level::Warning, &Message::warning("run.max-rows", text));
        ControlFlow::Break(())
    }

    /// How many more rows the run may read.
    pub fn room(&self) -> u64 {
        self.max_rows.map_or(u64::MAX, |limit| limit.saturating_sub(self.summary.counts.read))
    }

    /// Takes a row that has been through all its stages.
    pub fn enter(&mut self, processed: Item) -> ControlFlow<()> {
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
            count(&mut self.summary.counts, processed.route(), processed.count);
        } else {
            self.summary.without_records +=
                u64::from(processed.findings().any(|(_, it)| it.is(Id::NoRecord)));
        }
        processed.steps.iter().for_each(|step| self.enter_step(step, &processed));
        if processed.steps.iter().any(|step| !step.unchecked.is_empty()) {
            self.unchecked.add(processed.steps.iter().flat_map(|step| &step.unchecked));
        }
        let stages = processed.steps.first().zip(processed.steps.last());
        let stages = stages.map_or(0..0, |(first, last)| first.stage..last.stage + 1);
        let is_last = processed.is_last();
        let intake = self.targets.intake.as_ref().filter(|_| is_last);
        let stopped = intake.map_or(Ok(()), |intake| intake.stop_after(&processed.row));
        let watched = if processed.is_counted() { self.reporter.watcher.row(*processed) } else { Ok(()) };
        self.attempt(None, written.and(watched).and(stopped))?;
        self.check_halt()?;
        self.check_thresholds(stages, false)?;
        if is_last && self.targets.replayed.is_some() {
            let text = "the rejects are left as they are: a script stopped the reading, but replay must read them all";
            return self.attempt(None, Err(Failure::fatal("run.not-replayed", text)));
        }
        if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Shows the targets the first row.
    pub fn expect(&mut self, row: &Row) -> ControlFlow<()> {
        let Some(added) = self.added.take() else { return ControlFlow::Continue(()) };
        let expected = self.targets.expect(row, &added);
        self.attempt(None, expected)
    }

    fn write(&mut self, processed: &ProcessedRow) -> Result<(), Failure> {
        let row = &processed.row;
        match (processed.route(), processed.steps.last(), &processed.role) {
            _ if processed.is_passed_over() => self.targets.write(self.targets.replayed, row, None),
            (Route::Passed, _, Role::Row | Role::Assembled) => {
                self.targets.write(self.targets.output, row, None)
            }
            (Route::Rejected, Some(step), _) => {
                let (stage, run) =
                    (&self.accounts[step.stage].name, Some((self.reporter.log.id(), &self.recipe)));
                // A replayed row that the same stage rejects again stays where somebody is mending it.
                let is_same = row.origin.prior.as_ref().is_some_and(|prior| prior.details.stage == *stage);
                let own = self.targets.rejects.get(step.stage).copied().flatten();
                let place = self.targets.replayed.filter(|_| is_same).or(own);
                step.with_rejection(stage, |why| {
                    self.targets.write(place, row, Some(&Rejection { run, ..*why }))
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
            self.reporter.log.schema(&account.name, &schema.files);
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
        let name = stage.map(|index| &*self.accounts[index].name);
        self.reporter.tell(name, row, level, message);
        if level == Level::Fatal && self.summary.failure.is_none() {
            let file = message.file.clone().or_else(|| Some(row?.source().into()));
            self.summary.failure =
                Some(Failure::new(FailureKind::Fatal, Message { file, ..message.clone() }));
        }
    }

    /// The value, or else the end of the run. The first failure gives the exit code, but each is logged.
    pub fn attempt<T>(&mut self, stage: Option<usize>, result: Result<T, Failure>) -> ControlFlow<(), T> {
        let failure = match result {
            Ok(value) => return ControlFlow::Continue(value),
            Err(failure) => failure,
        };

        self.reporter.tell_failure(stage.map(|index| &*self.accounts[index].name), &failure);
        self.summary.failure.get_or_insert(failure);
        ControlFlow::Break(())
    }

    /// Breaks if the run has failed, was interrupted, or has a log that wants it to end.
    pub fn check_halt(&mut self) -> ControlFlow<()> {
        if self.summary.failure.is_some() {
            return ControlFlow::Break(());
        }
        let failure = match self.reporter.log.halt() {
            Some(halt) => halt.into(),
            None if self.stop.is_requested() => Failure::interrupted(),
            None => return ControlFlow::Continue(()),
        };
        self.attempt(None, Err(failure))
    }

    fn check_thresholds(&mut self, mut stages: std::ops::Range<usize>, is_end: bool) -> ControlFlow<()> {
        stages.try_for_each(|index| {
            let within = self.accounts[index].thresholds.check(self.accounts[index].counts, is_end);
            self.attempt(Some(index), within)
        })
    }

    /// Judges the limits that are due at the end of the input, publishes the targets, and ends the log.
    ///
    /// With `fail_if_all_rejected` it is a failure if every row was rejected, unless a stage has a threshold.
    pub fn finish(mut self, fail_if_all_rejected: bool) -> Summary {
        let Counts { read, rejected, .. } = self.summary.counts;
        let is_within = self.summary.failure.is_none()
            && self.check_thresholds(0..self.accounts.len(), true).is_continue();
        let has_limit = self.accounts.iter().any(|account| account.thresholds.is_set());
        if is_within && fail_if_all_rejected && !has_limit && read > 0 && rejected == read {
            let text = format!(
                "every row was rejected ({read}); to let that be, set max-rejects or max-reject-percent"
            );
            _ = self.attempt::<()>(None, Err(Failure::fatal("run.all-rejected", text)));
        }
        let (log, summary) = (self.reporter.log, &mut self.summary);
        (summary.left_alone, summary.unchecked) = (self.left_alone.count, self.unchecked.take());
        summary.stages = self.accounts.drain(..).map(Account::into_record).collect();
        log.left_out(&self.left_alone, summary.without_records);
        summary.unchecked.iter().for_each(|it| _ = log.message(None, None, Level::Info, &it.message()));
        summary.stages.iter().for_each(|record| log.stage(record.clone()));
        log.flush();
        let flushed = self.reporter.watcher.flush();
        if self.summary.failure.is_none() {
            _ = self.attempt(None, flushed);
        }
        _ = self.check_halt();
        let Summary { failure, counts, .. } = &mut self.summary;
        self.targets.publish(failure, *counts, &mut self.reporter);
        // The exit code of a fault in the setup promises that no row was read.
        if let Some(late) = failure.as_mut().filter(|it| it.kind == FailureKind::Setup && read > 0) {
            late.kind = FailureKind::Io;
        }
        Summary { time: self.started.elapsed(), ..self.summary }
    }
}

impl Account {
    fn into_record(self) -> StageRecord {
        let mut causes: Vec<_> = self.causes.into_values().map(|(cause, _)| cause).collect();
        causes.sort_by(|a, b| b.rows.cmp(&a.rows).then_with(|| a.id.cmp(&b.id)));
        StageRecord { name: self.name, counts: self.counts, causes }
    }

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
