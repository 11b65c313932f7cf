//! The one cut. Every document check sees the whole file first, and each record takes the findings that lie in it.

use std::io;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::options::ValidateOptions;
use super::rewrite::{cause_of, held};
use super::run::{RECORD_NUMBER, Run};
use super::stage::Validate;
use crate::engine::{Engine, Outcome, Verdict};
use crate::message::{Condition, Id, Message, shown};
use crate::records::{Cutter, Record, RecordPath, Request, Surveyed, has_unknown_root};
use crate::rows::{AddedColumns, Column, Envelope, Failure, FailureKind, RECORD, Reading, Row, Value};
use crate::stage::operator::{Emit, Judge, Operator};
use crate::stage::processed::{Assembly, Role};
use crate::stage::{Action, Judgement, ProcessedRow, Route};
use crate::xml::Input;

/// In what form the output wants the records that pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassedRecords {
    /// Each as a row of its own.
    Apart,
    /// The same without their text, which a table of typed columns has no use for.
    AsValues,
    /// Together in their file, for a folder.
    InTheirFile,
    /// Not at all: there is no output.
    Counted,
}

/// Refuses options that one cut cannot serve. `stages` are the one that names the record and those after it.
pub fn check_cut(stages: &[&ValidateOptions]) -> Result<(), Failure> {
    let Some((first, later)) = stages.split_first() else { return Ok(()) };
    let problem = if later.iter().any(|it| it.validator.engine == Engine::Libxml) {
        "the engine libxml cannot say in which record a fault lies, so it cannot follow a stage with `record`"
    } else if later.iter().any(|it| it.records.record.is_some() && it.records.record != first.records.record)
    {
        "two stages name different records, but a record is not cut again; do that in a second job"
    } else if stages.iter().filter(|it| it.records.fill_defaults).count() > 1 {
        "only one stage can fill in the defaults of records; keep `fill-defaults` in one of them"
    } else {
        return Ok(());
    };
    Err(Failure::setup("run.options", problem))
}

/// Hands on the records of each file, and then the file itself.
pub struct Splitter<'a> {
    /// The stage that names the record, and the validate stages after it.
    judges: Vec<Judge<'a>>,
    stages: Vec<&'a Validate>,
    path: &'a RecordPath,
    passed: PassedRecords,
    /// Whether a record that passes needs its cells, and its text.
    needs_cells: bool,
    needs_text: bool,
    merges: bool,
    /// The record's number, and the fields of all the stages.
    columns: AddedColumns,
    reading: &'a Reading,
}

/// What one stage has found in a file.
struct Inspection {
    surveyed: Surveyed,
    case: Option<usize>,
    /// Whether the stage's schema does not know the file's root, and so judges each record as a document.
    is_per_record: bool,
}

impl<'a> Splitter<'a> {
    /// With `merges`, consecutive records that pass without their text may travel as one row.
    pub(in crate::stage) fn new(
        judges: Vec<Judge<'a>>,
        passed: PassedRecords,
        has_row_checks: bool,
        merges: bool,
        reading: &'a Reading,
    ) -> Self {
        let stages: Vec<_> = judges.iter().filter_map(|judge| judge.stage.check.as_validate()).collect();
        let path = stages[0].records.record.as_ref().expect("the first stage names the record");
        let fields = stages.iter().flat_map(|stage| stage.columns());
        let columns = AddedColumns::new([Column::new(RECORD)].into_iter().chain(fields));
        let needs_text = has_row_checks || passed == PassedRecords::Apart;
        let (needs_cells, merges) = (needs_text || passed == PassedRecords::AsValues, merges && !needs_text);
        Splitter { judges, stages, path, passed, needs_cells, needs_text, merges, columns, reading }
    }

    /// Judges `file`, and hands on its records unless it is rejected or malformed as a whole.
    fn split(&mut self, file: &mut ProcessedRow, emit: &mut Emit) -> Result<(), Failure> {
        let earlier_steps = file.steps.len();
        let Some(mut inspections) = self.inspect(file)? else {
            if let (Some(lost), Some(last)) = (held(&mut file.row, self.reading)?, file.steps.last()) {
                file.reject_at(
                    last.stage,
                    &self.judges[last.stage - self.judges[0].index].stage.mapping,
                    lost.into(),
                );
            }
            return Ok(());
        };
        let (row, reading) = (&file.row, self.reading);
        let cut =
            row.open(reading, |opened| opened.with_input(|input| self.cut(row, &inspections, input, emit)));
        // Some of its records may have gone on, so it is too late to reject the file.
        if let Err(error) = cut.unwrap_or_else(|fault| Err(io::Error::other(*fault))) {
            return Err(Failure::broke_off(row.source(), cause_of(error, reading)?.text));
        }
        file.steps[earlier_steps..].iter_mut().for_each(|step| step.is_counted = false);
        file.role = Role::Split;
        if self.passed == PassedRecords::InTheirFile {
            let whole = || (0..inspections.len()).filter(|&at| !inspections[at].is_per_record);
            let stages = whole().map(|at| (self.judges[at].index, inspections[at].case)).collect();
            let filler = whole().find(|&at| self.stages[at].records.fill_defaults).unwrap_or(0);
            let surveyed = inspections.swap_remove(filler).surveyed;
            file.role = Role::Unassembled(Box::new(Assembly { surveyed, stages }));
        }
        Ok(())
    }

    /// Runs the stages on the whole file, and adds its steps and its columns. `None` if it is not to be cut.
    fn inspect(&mut self, file: &mut ProcessedRow) -> Result<Option<Vec<Inspection>>, Failure> {
        let (mut inspections, mut values, mut is_whole) = (Vec::new(), vec![Value::Null], false);
        for (at, (judge, stage)) in self.judges.iter().zip(&self.stages).enumerate() {
            let chosen = stage.choose(&file.row, self.reading);
            let case = chosen.as_ref().ok().copied().flatten();
            let request =
                Request { record: Some(self.path), notes_positions: at > 0, ..stage.of_case(case).request() };
            let survey = |_| stage.of_case(case).survey_row(&file.row, request, self.reading);
            let judgement = match chosen.map_or_else(|outcome| Ok(Err(outcome)), survey)? {
                Err(unopened) => unopened.into(),
                Ok(surveyed) => {
                    values.extend(stage.cells(case, &surveyed.fields));
                    is_whole |= surveyed.outcome.verdict == Verdict::Malformed;
                    let is_per_record = at > 0 && has_unknown_root(&surveyed.outcome);
                    let judgement = match is_per_record {
                        true => Judgement::default(),
                        false if at == 0 && surveyed.record_count == 0 => {
                            self.without_records(&file.row, &surveyed)
                        }
                        false => surveyed.outcome.clone().into(),
                    };
                    inspections.push(Inspection { surveyed, case, is_per_record });
                    judgement
                }
            };
            file.add_step(judge.index, &judge.stage.mapping, judgement);
            if !file.goes_on() {
                break;
            }
        }
        // A reject table has the same columns whether it gets records or whole files.
        self.columns.add(&mut file.row, values)?;
        Ok(Some(inspections).filter(|_| file.goes_on() && !is_whole))
    }

    fn without_records(&self, row: &Row, surveyed: &Surveyed) -> Judgement {
        let mut judgement = Judgement::from(surveyed.outcome.clone());
        if matches!(surveyed.outcome.verdict, Verdict::Malformed | Verdict::Refused) {
            return judgement;
        }
        let path = self.path.to_string();
        let text = format!("no element matches the record path {}", shown(&path));
        let mut message = Message::warning(Id::NoRecord.as_str(), text);
        if let Some(why) = &surveyed.holds_no_record {
            message.text = format!("{}, and none can under this root: {why}", message.text);
        }
        // A slip in a new --record must not make a reject vanish.
        let is_new_path =
            row.origin.prior.as_ref().is_some_and(|it| it.details.recipe.record_path != Some(path));
        if surveyed.holds_no_record.is_some()
            || (is_new_path && matches!(self.passed, PassedRecords::Apart | PassedRecords::AsValues))
        {
            (message.condition, judgement.action) = (Condition::Error, Action::Reject);
        }
        judgement.messages.push(message);
        judgement
    }

    fn cut(
        &mut self,
        file: &Row,
        inspections: &[Inspection],
        input: Input,
        emit: &mut Emit,
    ) -> io::Result<()> {
        let mut cutter = Cutter::new(input);
        let mut readers =
            inspections.iter().map(|it| it.surveyed.records()).collect::<io::Result<Vec<_>>>()?;
        let merges = self.merges && inspections.iter().all(|it| !it.is_per_record);
        let (mut views, mut merged) = (Vec::new(), None::<Run>);
        for _ in 0..inspections[0].surveyed.record_count {
            views.clear();
            for reader in &mut readers {
                views.push(reader.next()?.ok_or(io::ErrorKind::UnexpectedEof)?);
            }
            let is_clean = merges
                && views.iter().all(|it| it.outcome.messages.is_empty() && it.fields.faults.is_empty());
            if let Some(run) = merged.as_mut().filter(|run| is_clean && run.has_room()) {
                run.push(&views);
                continue;
            }
            let record = self.record(file, inspections, &mut views, &mut cutter)?;
            let (run, record) = match is_clean {
                true => (merged.replace(Run::new(record, &views, self.needs_cells)), None),
                false => (merged.take(), Some(record)),
            };
            let run = run.map(|run| self.close(run, inspections));
            if run.into_iter().chain(record).try_for_each(|row| emit(Ok(row))).is_break() {
                return Ok(());
            }
        }
        _ = merged.map(|run| emit(Ok(self.close(run, inspections))));
        Ok(())
    }

    /// The one row that the records of `run` travel as.
    fn close(&self, run: Run, inspections: &[Inspection]) -> Box<ProcessedRow> {
        let Run { mut row, columns, .. } = run;
        if let Some((numbers, rest)) = columns.split_first().filter(|_| row.count > 1) {
            let (mut cells, mut rest) =
                (vec![Value::Typed(RECORD_NUMBER.clone(), numbers[..].into())], rest.iter());
            for (stage, &Inspection { case, .. }) in self.stages.iter().zip(inspections) {
                let own = stage.of_case(case).fields.columns.iter().zip(&mut rest);
                cells.extend(stage.in_columns(
                    case,
                    own.map(|(column, values)| Value::Typed(column.clone(), values[..].into())),
                ));
            }
            self.columns.set(&mut row.row, cells);
        }
        row
    }

    /// The row of one record. `views` are that record as each stage has found it.
    fn record(
        &mut self,
        file: &Row,
        inspections: &[Inspection],
        views: &mut [Record],
        cutter: &mut Cutter,
    ) -> io::Result<Box<ProcessedRow>> {
        let number = views[0].number;
        let mut record = ProcessedRow::new(file.bare_record(number));
        let (mut text, mut edited, mut needs_file) = (None, None, false);
        for (at, view) in views.iter_mut().enumerate() {
            let (judge, stage) = (&self.judges[at], self.stages[at].of_case(inspections[at].case));
            let mut messages = view.outcome.messages.iter();
            needs_file |= messages.any(|it| {
                !inspections[at].is_per_record && stage.rejects_for(it) && view.depends_on_file(it)
            });
            if !record.goes_on() {
                continue;
            }
            let mut outcome = view.outcome.clone();
            if inspections[at].is_per_record {
                let fragment = text.take().map_or_else(|| cutter.fragment(view), Ok)?;
                let text: &String = text.insert(fragment);
                let alone = stage.judge_alone(
                    Input::Text(&mut text.as_bytes()),
                    "",
                    None,
                    file.origin.file.base.as_deref(),
                );
                let alone = alone.map_err(io::Error::other)?;
                view.fields = stage.fields.combined(std::mem::take(&mut view.fields), &alone.fields);
                (outcome, edited) = (alone.outcome, alone.edited.or(edited));
                stage.judge_values(&view.fields, &mut outcome);
                view.place_in_file(text, &mut outcome.messages);
            } else {
                stage.judge_values(&view.fields, &mut outcome);
            }
            record.add_step(judge.index, &judge.stage.mapping, outcome.into());
        }
        let (passes, is_in_file) =
            (record.route() == Route::Passed, self.passed == PassedRecords::InTheirFile);
        edited.take_if(|_| !passes);
        if is_in_file {
            record.role = Role::InFile { is_edited: edited.is_some() };
        }
        // A record that is only counted needs no cells, but the first shows the targets what columns to expect.
        if passes && !self.needs_cells && edited.is_none() && number > 1 {
            return Ok(record);
        }
        // The assembler gets the text of a rejected record when it leaves that out of the file.
        let needs_text = if passes { self.needs_text } else { !is_in_file };
        let text = match edited {
            None if needs_text => {
                let plain = text.map_or_else(|| cutter.fragment(&views[0]), Ok)?;
                let fillers = views.iter().zip(inspections).filter(|(_, it)| passes && !it.is_per_record);
                Some(fillers.fold(plain, |text, (view, _)| view.with_defaults(text)))
            }
            edited => edited,
        };
        record.row =
            file.to_record(number, Envelope { tags: views[0].context.tags.clone(), needs_file }, text);
        let stages = views.iter().zip(&self.stages).zip(inspections);
        let fields = stages.flat_map(|((view, stage), it)| stage.cells(it.case, &view.fields));
        self.columns.set(&mut record.row, [number.into()].into_iter().chain(fields));
        Ok(record)
    }
}

impl Operator for Splitter<'_> {
    fn take(&mut self, mut file: Box<ProcessedRow>, emit: &mut Emit) -> ControlFlow<()> {
        if !file.goes_on() || file.row.fault.is_some() || file.row.origin.envelope.is_some() {
            let judged = self.judges.iter_mut().try_for_each(|judge| judge.judge(&mut file));
            return emit(judged.map(|()| file));
        }
        let mut flow = None;
        let split =
            catch_unwind(AssertUnwindSafe(|| self.split(&mut file, &mut |row| *flow.insert(emit(row)))));
        let split = split.unwrap_or_else(|panic| match (Message::from_panic(&*panic), flow) {
            // Some of its records have gone on, and a reject of the whole would hold them a second time.
            (message, Some(_)) => Err(Failure::new(FailureKind::Fatal, message)),
            (message, None) => {
                let first = &self.judges[0];
                file.reject_at(first.index, &first.stage.mapping, Outcome::refused(message).into());
                Ok(())
            }
        });
        flow.unwrap_or(ControlFlow::Continue(()))?;
        emit(split.map(|()| file))
    }
}
