//! The operators that a row passes through, one after another.
//!
//! ```text
//! stages before the cut ─▶ Splitter ─▶ stages after it ─▶ Assembler
//! ```
//!
//! Without `--record` there are only stages. The [`Assembler`] is there if the records go to a folder.

use std::ops::ControlFlow;

use super::operator::{Emit, Judge, Operators, advance};
use super::processed::Item;
use super::validate::{Assembler, PassedRecords, Splitter};
use super::{ProcessedRow, Route, Stage};
use crate::rows::{Failure, Reading, Row, Unpacker};

/// Which documents are needed after they were judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    None,
    Rejected,
    All,
}

/// How the operators of a run are made.
pub(super) struct Layout<'a> {
    pub stages: &'a [Stage],
    pub passed: PassedRecords,
    pub keep: Keep,
    pub unpacker: Option<&'a Unpacker>,
    /// Whether consecutive records that are only counted may travel as one row.
    pub merges_records: bool,
}

impl<'a> Layout<'a> {
    /// The number of stages that run on the workers: those before the first that needs order.
    pub fn parallel_stages(&self) -> usize {
        self.stages.iter().take_while(|stage| !stage.check.needs_order()).count()
    }

    /// The operators of one worker, or else those that follow on the caller's thread.
    pub fn operators(&self, on_worker: bool, reading: &'a Reading) -> Result<Operators<'a>, Failure> {
        let (stages, parallel) = (self.stages, self.parallel_stages());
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
            let splitter = Splitter::new(judges, self.passed, has_row_checks, self.merges_records, reading);
            operators.push(Box::new(splitter));
        }
        let is_last = on_worker == (parallel == stages.len());
        if is_last && cut.is_some() && self.passed == PassedRecords::InTheirFile {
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
        let first = self.stages.first().and_then(|stage| stage.check.as_validate());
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
        let mut settle = |row: Item| emit(row.and_then(|it| settled(it, keep, reading)));
        advance(&mut self.operators, kept.map(|()| ProcessedRow::new(row)), &mut settle)
    }
}

/// Holds the document if it is needed, and frees it if nobody will look at it again.
fn settled(mut processed: Box<ProcessedRow>, keep: Keep, reading: &Reading) -> Item {
    if keep == Keep::Rejected && processed.route() == Route::Rejected {
        processed.row.hold(reading)?;
    } else if keep != Keep::All && processed.steps.iter().all(|step| step.own_findings.is_empty()) {
        processed.row.document.release();
    }
    Ok(processed)
}
