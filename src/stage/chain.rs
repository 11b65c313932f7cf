//! The operators that a row passes through, one after another.
//!
//! ```text
//! stages before the cut ─▶ Splitter ─▶ stages after it ─▶ Assembler
//! ```
//!
//! Without `--record` there are only stages. The [`Assembler`] is there if the records go to a folder.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::validate::{Assembler, PassedRecords, Splitter};
use super::{Flow, ProcessedRow, Route, Stage, Worker};
use crate::engine::Outcome;
use crate::message::Message;
use crate::rows::{Failure, Finding, Reading, Row, Unpacker};

/// Takes each row that has come to the end of a chain. An error ends the run.
pub(super) type Emit<'a> = dyn FnMut(Result<ProcessedRow, Failure>) -> ControlFlow<()> + 'a;

pub(super) trait Operator {
    /// Takes the next row, and hands on those that are ready. A row that has been rejected comes here too.
    fn take(&mut self, row: ProcessedRow, emit: &mut Emit) -> ControlFlow<()>;

    /// See [`Worker::preview`].
    fn preview(&mut self, _rows: &mut [Result<ProcessedRow, Failure>]) {}

    /// See [`Worker::finish`]. The messages come with their stage's place in the run.
    fn finish(&mut self) -> Option<(usize, Vec<Finding>)> {
        None
    }
}

pub(super) type Operators<'a> = Vec<Box<dyn Operator + 'a>>;

/// Which documents are needed after they were judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    None,
    Rejected,
    All,
}

/// How the operators of a run are made.
pub(super) struct Layout<'a> {
    pub flow: &'a Flow<'a>,
    pub keep: Keep,
    pub unpacker: Option<&'a Unpacker>,
    /// Whether consecutive records that are only counted may travel as one row.
    pub merges_records: bool,
}

impl<'a> Layout<'a> {
    /// The number of stages that run on the workers: those before the first that needs order.
    pub fn parallel_stages(&self) -> usize {
        self.flow.stages.iter().take_while(|stage| !stage.check.needs_order()).count()
    }

    /// The operators of one worker, or else those that follow on the caller's thread.
    pub fn operators(&self, on_worker: bool, reading: &'a Reading) -> Result<Operators<'a>, Failure> {
        let (stages, parallel) = (self.flow.stages, self.parallel_stages());
        let is_validate = |stage: &&Stage| stage.check.as_validate().is_some();
        let cut = stages.iter().position(|stage| stage.check.as_validate().is_some_and(|it| it.cuts()));
        let judge = |index| Judge::new(stages, index, reading, cut.is_some_and(|cut| index < cut));
        let mut own = if on_worker { 0..parallel } else { parallel..stages.len() };
        let mut operators: Operators = Vec::new();
        while let Some(index) = own.next() {
            if Some(index) != cut {
                operators.push(Box::new(judge(index)?));
                continue;
            }
            own.start = index + stages[index..].iter().take_while(is_validate).count();
            let judges = (index..own.start).map(judge).collect::<Result<_, _>>()?;
            let has_row_checks = own.start < stages.len();
            let splitter =
                Splitter::new(judges, self.flow.passed, has_row_checks, self.merges_records, reading);
            operators.push(Box::new(splitter));
        }
        let is_last = on_worker == (parallel == stages.len());
        if is_last && cut.is_some() && self.flow.passed == PassedRecords::InTheirFile {
            operators.push(Box::new(Assembler::new(stages, reading)));
        }
        Ok(operators)
    }

    pub fn chain(&self, reading: &'a Reading) -> Result<Chain<'a>, Failure> {
        let Layout { keep, unpacker, .. } = *self;
        Ok(Chain { operators: self.operators(true, reading)?, reading, keep, unpacker, pins: self.pins() })
    }

    /// Whether the first stage makes a new document of a file, and so reads it twice where it lies.
    pub fn pins(&self) -> bool {
        let first = self.flow.stages.first().and_then(|stage| stage.check.as_validate());
        first.is_some_and(|stage| stage.rewrites())
    }
}

/// The operators of one worker.
pub(super) struct Chain<'a> {
    operators: Operators<'a>,
    reading: &'a Reading,
    keep: Keep,
    unpacker: Option<&'a Unpacker>,
    /// Whether the first stage makes a new document of a file, and so may need no copy of the old one.
    pins: bool,
}

impl Chain<'_> {
    /// Takes a row that is fresh from the source through the chain.
    pub fn start(&mut self, row: Row, emit: &mut Emit) -> ControlFlow<()> {
        let Some(unpacker) = self.unpacker else { return self.take(row, emit) };
        unpacker.unpack(row, self.reading, &mut |row| match row {
            Ok(row) => self.take(row, emit),
            Err(failure) => emit(Err(failure)),
        })
    }

    fn take(&mut self, mut row: Row, emit: &mut Emit) -> ControlFlow<()> {
        let (reading, keep) = (self.reading, self.keep);
        // What passes must be what was validated. A rejected file can be read again, but a pipe cannot.
        let kept = match keep {
            Keep::All if self.pins && row.fault.is_none() => row.pin(reading),
            Keep::All => row.hold(reading),
            Keep::Rejected if row.document.is_read_once() => row.hold(reading),
            _ => Ok(()),
        };
        let mut settle =
            |row: Result<ProcessedRow, Failure>| emit(row.and_then(|it| settled(it, keep, reading)));
        advance(&mut self.operators, kept.map(|()| ProcessedRow::new(row)), &mut settle)
    }
}

/// Holds the document if it is needed, and frees it if nobody will look at it again.
fn settled(mut processed: ProcessedRow, keep: Keep, reading: &Reading) -> Result<ProcessedRow, Failure> {
    if keep == Keep::Rejected && processed.route() == Route::Rejected {
        processed.row.hold(reading)?;
    } else if keep != Keep::All && processed.steps.iter().all(|step| step.own_findings.is_empty()) {
        processed.row.document.release();
    }
    Ok(processed)
}

pub(super) fn advance(
    operators: &mut [Box<dyn Operator + '_>],
    row: Result<ProcessedRow, Failure>,
    emit: &mut Emit,
) -> ControlFlow<()> {
    match (operators.split_first_mut(), row) {
        (Some((first, rest)), Ok(row)) => first.take(row, &mut |row| advance(rest, row, emit)),
        (_, row) => emit(row),
    }
}

/// One stage, which judges each row by itself.
pub(super) struct Judge<'a> {
    /// The stage's place in the run.
    pub index: usize,
    pub stage: &'a Stage,
    worker: Box<dyn Worker + 'a>,
    /// A row check before the cut is for whole files. A replayed record has passed it as a part of one.
    skips_records: bool,
    /// Whether the stage has asked that no more rows be read.
    has_ended: bool,
}

impl<'a> Judge<'a> {
    fn new(
        stages: &'a [Stage],
        index: usize,
        reading: &'a Reading,
        is_before_cut: bool,
    ) -> Result<Self, Failure> {
        let stage = &stages[index];
        let skips_records = is_before_cut && stage.check.as_validate().is_none();
        Ok(Judge { index, stage, worker: stage.check.worker(reading)?, skips_records, has_ended: false })
    }

    fn wants(&self, processed: &ProcessedRow) -> bool {
        processed.goes_on() && !(self.skips_records && processed.row.origin.envelope.is_some())
    }

    /// Adds the stage's step to a row that has passed the stages before.
    pub fn judge(&mut self, processed: &mut ProcessedRow) -> Result<(), Failure> {
        if !self.wants(processed) {
            return Ok(());
        }
        let row = &mut processed.row;
        let judgement = match &row.fault {
            Some(fault) => Outcome::stopped((**fault).clone()).into(),
            // All that a panic can leave half changed is this row, which is refused, and the worker's own state.
            None => catch_unwind(AssertUnwindSafe(|| self.worker.judge(row)))
                .unwrap_or_else(|panic| Ok(Outcome::refused(Message::from_panic(&*panic)).into()))?,
        };
        self.has_ended = judgement.is_last;
        processed.add_step(self.index, &self.stage.mapping, judgement);
        Ok(())
    }
}

impl Operator for Judge<'_> {
    fn take(&mut self, mut row: ProcessedRow, emit: &mut Emit) -> ControlFlow<()> {
        // The rest of a file's records still come, since the file itself follows them.
        if self.has_ended && self.wants(&row) {
            return ControlFlow::Continue(());
        }
        emit(self.judge(&mut row).map(|()| row))
    }

    fn preview(&mut self, rows: &mut [Result<ProcessedRow, Failure>]) {
        let due = rows
            .iter_mut()
            .flatten()
            .filter(|it| !self.has_ended && self.wants(it) && it.row.fault.is_none());
        let due = due.map(|processed| &mut processed.row).collect();
        self.worker.preview(due);
    }

    fn finish(&mut self) -> Option<(usize, Vec<Finding>)> {
        Some((self.index, self.worker.finish()))
    }
}
