//! Putting a file together for a folder: with its envelope, and without the records that any stage has rejected.
//!
//! The file may be invalid without those, and is then rejected whole. So its records wait here, uncounted and
//! unwritten, until the file itself has come and its fate is known.

use std::io;
use std::mem::take;
use std::ops::ControlFlow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::rewrite::{Fault, Rewriting, held};
use super::stage::not_noted;
use crate::engine::{SchemaInfo, Verdict};
use crate::log::Level;
use crate::message::Message;
use crate::records::{Fate, Record, Spill, SpillReader};
use crate::rows::{Cells, Columns, Envelope, Failure, Finding, Reading, Row, Value};
use crate::stage::operator::{Emit, Operator};
use crate::stage::processed::{Assembly, Role};
use crate::stage::{Action, Judgement, ProcessedRow, Route, Stage, Step};

pub struct Assembler<'a> {
    stages: &'a [Stage],
    reading: &'a Reading,
    waiting: Waiting,
}

/// The records of the current file so far.
#[derive(Default)]
struct Waiting {
    /// A [`WaitingRecord`] for each, as JSON. A file may have millions of rejects.
    records: Spill,
    /// What those share, and refer to by its place here.
    columns: Vec<Columns>,
    schemas: Vec<Arc<SchemaInfo>>,
    passed: u64,
    dropped: u64,
    has_edits: bool,
    /// The first of the reasons why records were dropped, and how many more there were.
    causes: Vec<Finding>,
    omitted: u64,
    /// Whether a record has ended the reading, so that those after it count as unread.
    has_ended: bool,
    has_failed: bool,
}

#[derive(Serialize, Deserialize)]
struct WaitingRecord {
    number: u64,
    count: u64,
    /// Each with its schema.
    steps: Vec<(Step, Option<usize>)>,
    /// For a reject: its columns, its values, and [`Envelope::needs_file`].
    cells: Option<(usize, Vec<Value>, bool)>,
    edited: Option<String>,
}

impl WaitingRecord {
    fn next(from: &mut SpillReader) -> io::Result<Option<WaitingRecord>> {
        from.kind()?.map(|_| Ok(serde_json::from_str(&from.text()?)?)).transpose()
    }

    fn passes(&self) -> bool {
        self.steps.iter().all(|(step, _)| step.route == Route::Passed)
    }
}

impl<'a> Assembler<'a> {
    pub(in crate::stage) fn new(stages: &'a [Stage], reading: &'a Reading) -> Self {
        Assembler { stages, reading, waiting: Waiting::default() }
    }

    /// Gives `file` its new document, and returns the envelopes and the texts of the records that were left out.
    /// `None` if the file is rejected instead.
    fn assemble(
        &self,
        file: &mut ProcessedRow,
        assembly: &Assembly,
        waiting: &mut Waiting,
    ) -> Result<Option<Spill>, Failure> {
        let Assembly { surveyed, stages } = assembly;
        let (mut left_out, mut fault) = (Spill::default(), None);
        let lacks_records = waiting.passed < surveyed.record_count;
        if lacks_records || surveyed.has_edits || waiting.has_edits {
            let to_check = stages.iter().filter(|_| lacks_records && !waiting.has_failed);
            let checks: Vec<_> = to_check
                .filter_map(|&(at, case)| Some(self.stages[at].check.as_validate()?.of_case(case)))
                .collect();
            let (mut records, mut merged) = (waiting.records.read().map_err(not_noted)?, 0);
            let mut decide = || {
                if merged > 0 {
                    merged -= 1;
                    return Ok(Fate::Kept);
                }
                let Some(record) = WaitingRecord::next(&mut records)?.filter(WaitingRecord::passes) else {
                    return Ok(Fate::Dropped);
                };
                merged = record.count - 1;
                Ok(record.edited.map_or(Fate::Kept, Fate::Replaced))
            };
            let mut note = |record: &Record, text: &str| left_out.put(0, &[], &[&record.context.tags, text]);
            let rewriting = Rewriting { row: &file.row, surveyed, checks: &checks, reading: self.reading };
            match rewriting.run(&mut decide, &mut note)? {
                Ok(document) => file.row.replace_document(document),
                Err(why) => fault = Some(why),
            }
        }
        let (stage, judgement) = match (held(&mut file.row, self.reading)?, fault) {
            (None, None) => return Ok(Some(left_out)),
            (Some(lost), _) => (stages[0].0, lost.into()),
            (None, Some(Fault::Invalid(at, outcome))) => {
                let stage = self.stages[stages[at].0].check.as_validate();
                let cause =
                    outcome.all_messages().find(|it| stage.is_some_and(|stage| stage.rejects_for(it)));
                (stages[at].0, waiting.blame(cause.or(outcome.messages.last()), surveyed.record_count))
            }
            (None, Some(fault)) => (stages[0].0, fault.into_outcome().into()),
        };
        let judgement =
            Judgement { is_last: waiting.has_ended, schema: surveyed.outcome.schema.clone(), ..judgement };
        file.reject_at(stage, &self.stages[stage].mapping, judgement);
        Ok(None)
    }
}

impl Waiting {
    fn push(&mut self, record: ProcessedRow, is_edited: bool) -> io::Result<()> {
        const MOST_CAUSES: usize = 100;
        let route = record.route();
        let ProcessedRow { mut row, steps, count, .. } = record;
        row.cells.make_text();
        self.has_failed |= steps.iter().flat_map(Step::findings).any(|(level, _)| level == Level::Fatal);
        self.has_ended = self.has_failed || steps.iter().any(|step| step.is_last);
        self.has_edits |= is_edited;
        *if route == Route::Passed { &mut self.passed } else { &mut self.dropped } += count;
        for step in steps.iter().filter(|step| step.route == Route::Rejected) {
            let kept = MOST_CAUSES.saturating_sub(self.causes.len()).min(step.own_findings.len());
            self.causes.extend_from_slice(&step.own_findings[..kept]);
            self.omitted += step.omitted + (step.own_findings.len() - kept) as u64;
        }
        let plain = |(at, value): (usize, &Value)| match row.document.column() {
            Some(column) if column == at => Value::Null,
            _ => value.plain().into_owned(),
        };
        let cells = (route == Route::Rejected).then(|| {
            let needs_file = row.origin.envelope.as_ref().is_some_and(|envelope| envelope.needs_file);
            let values = row.cells.values.iter().enumerate().map(plain).collect();
            (place_of(&row.cells.columns, &mut self.columns), values, needs_file)
        });
        let with_schema = |mut step: Step| {
            let schema = step.schema.take().map(|schema| place_of(&schema, &mut self.schemas));
            (step, schema)
        };
        let edited =
            row.document().filter(|_| is_edited).map(|text| String::from_utf8_lossy(text).into_owned());
        let (number, steps) =
            (row.origin.record.unwrap_or_default(), steps.into_iter().map(with_schema).collect());
        self.records.put(
            0,
            &[],
            &[&serde_json::to_string(&WaitingRecord { number, count, steps, cells, edited })?],
        )
    }

    /// The judgement of a file that has the fault `cause` without the records that did not pass.
    fn blame(&mut self, cause: Option<&Message>, records: u64) -> Judgement {
        let text = format!(
            "without its {} rejected record(s) the file would not be valid; mend those, and send it again",
            records - self.passed
        );
        // The cause's place is one in the shortened file, which nobody will see.
        let placeless = |it: &Message| Message {
            position: None,
            path: None,
            text: format!("without them: {}", it.text),
            ..it.clone()
        };
        Judgement {
            verdict: Some(Verdict::Invalid),
            messages: [Message::error("record.rest-invalid", text)]
                .into_iter()
                .chain(cause.map(placeless))
                .collect(),
            findings: take(&mut self.causes),
            omitted: self.omitted,
            action: Action::Reject,
            ..Judgement::default()
        }
    }

    /// Hands on the records of `file`, which has none of its own document left.
    fn release(&self, file: &Row, left_out: &Spill, emit: &mut Emit) -> io::Result<ControlFlow<()>> {
        let (mut records, mut left_out) = (self.records.read()?, left_out.read()?);
        while let Some(waiting) = WaitingRecord::next(&mut records)? {
            let mut row = file.bare_record(waiting.number);
            if !waiting.passes() {
                let (_, tags, text) = (left_out.kind()?, left_out.text()?.into(), left_out.text()?);
                if let Some((columns, mut values, needs_file)) = waiting.cells {
                    row = file.to_record(waiting.number, Envelope { tags, needs_file }, Some(text));
                    // The document's cell, and the cells whose Arrow types JSON could not hold.
                    for (at, own) in take(&mut row.cells.values).into_iter().enumerate() {
                        if own.is_arrow() || row.document.column() == Some(at) {
                            values[at] = own;
                        }
                    }
                    row.cells = Cells { columns: self.columns[columns].clone(), values };
                }
            }
            let with_schema = |(step, at): (Step, Option<usize>)| Step {
                schema: at.map(|at| self.schemas[at].clone()),
                ..step
            };
            let (steps, role) =
                (waiting.steps.into_iter().map(with_schema).collect(), Role::InFile { is_edited: false });
            if emit(Ok(ProcessedRow { row, steps, count: waiting.count, role }.into())).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// The place of `shared` in `known`, to which it is added if it is new.
fn place_of<T: ?Sized + PartialEq>(shared: &Arc<T>, known: &mut Vec<Arc<T>>) -> usize {
    known.iter().position(|it| Arc::ptr_eq(it, shared) || it == shared).unwrap_or_else(|| {
        known.push(shared.clone());
        known.len() - 1
    })
}

impl Operator for Assembler<'_> {
    fn take(&mut self, mut processed: Box<ProcessedRow>, emit: &mut Emit) -> ControlFlow<()> {
        let assembly = match std::mem::replace(&mut processed.role, Role::Assembled) {
            Role::Unassembled(assembly) => assembly,
            Role::InFile { .. } if self.waiting.has_ended => return ControlFlow::Continue(()),
            Role::InFile { is_edited } => {
                let pushed = self.waiting.push(*processed, is_edited);
                return pushed.map_or_else(|error| emit(Err(not_noted(error))), ControlFlow::Continue);
            }
            role => return emit(Ok(ProcessedRow { role, ..*processed }.into())),
        };
        let mut waiting = take(&mut self.waiting);
        let left_out = match self.assemble(&mut processed, &assembly, &mut waiting) {
            Ok(Some(left_out)) => left_out,
            rejected => return emit(rejected.map(|_| processed)),
        };
        // The file goes first, so that it is written even if one of its records ends the reading.
        let file = processed.row.without_document();
        emit(Ok(processed))?;
        waiting.release(&file, &left_out, emit).unwrap_or_else(|error| emit(Err(not_noted(error))))
    }
}
