//! One link of the chain that a row passes through, and the plainest kind: a stage that judges each row by itself.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::processed::Item;
use super::{ProcessedRow, Stage, Worker};
use crate::engine::Outcome;
use crate::message::Message;
use crate::rows::{Failure, Finding, Reading};

/// Takes each row that has come to the end of a chain.
pub(super) type Emit<'a> = dyn FnMut(Item) -> ControlFlow<()> + 'a;

pub(super) trait Operator {
    /// Takes the next row, and hands on those that are ready. A row that has been rejected comes here too.
    fn take(&mut self, row: Box<ProcessedRow>, emit: &mut Emit) -> ControlFlow<()>;

    /// See [`Worker::preview`].
    fn preview(&mut self, _rows: &mut [Item]) {}

    /// See [`Worker::finish`]. The messages come with their stage's place in the run.
    fn finish(&mut self) -> Option<(usize, Vec<Finding>)> {
        None
    }
}

pub(super) type Operators<'a> = Vec<Box<dyn Operator + 'a>>;

pub(super) fn advance(
    operators: &mut [Box<dyn Operator + '_>],
    row: Item,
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
    pub fn new(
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
    fn take(&mut self, mut row: Box<ProcessedRow>, emit: &mut Emit) -> ControlFlow<()> {
        // The rest of a file's records still come, since the file itself follows them.
        if self.has_ended && self.wants(&row) {
            return ControlFlow::Continue(());
        }
        emit(self.judge(&mut row).map(|()| row))
    }

    fn preview(&mut self, rows: &mut [Item]) {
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
