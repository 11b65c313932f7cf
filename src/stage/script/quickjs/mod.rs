//! Scripts on QuickJS.
//!
//! A `runner` hands batches of rows to the `interpreter`, which has a thread of its own. What a script can
//! call is in `kettle.js`, which stands on `host` and `format`. Each run yields [`Effects`], and they
//! become the row's judgement here.

mod cells;
mod format;
mod host;
mod interpreter;
mod output;
mod program;
mod runner;
mod shared;
mod time;

use std::collections::{BTreeMap, VecDeque};
use std::mem::{replace, take};
use std::sync::Arc;

use output::Output;
use program::Program;
use runner::Runner;
use shared::{Effects, Status};

use super::ScriptOptions;
use crate::engine::Validator;
use crate::log::Level;
use crate::rows::{AddedColumns, Cells, Content, Failure, FailureKind, Finding, Reading, Row};
use crate::stage::{Action, Check, Judgement, Worker};

pub struct Scripts(Arc<Program>);

impl Scripts {
    pub fn new(
        name: &str,
        options: &ScriptOptions,
        variables: &BTreeMap<String, String>,
        validator: Option<Validator>,
    ) -> Result<Self, Failure> {
        let program = Arc::new(Program::read(name, options, variables.clone(), validator)?);
        // A syntax error shows now, before any target is touched.
        Runner::new(program.clone(), Reading::default())?;
        Ok(Scripts(program))
    }
}

impl Check for Scripts {
    fn worker<'a>(&'a self, reading: &'a Reading) -> Result<Box<dyn Worker + 'a>, Failure> {
        Ok(Box::new(Scripting {
            runner: Runner::new(self.0.clone(), reading.clone())?,
            outputs: (!self.0.outputs.is_empty())
                .then(|| AddedColumns::new(self.0.outputs.iter().map(Output::column))),
            start: None,
            ahead: VecDeque::new(),
        }))
    }

    fn added_columns(&self) -> Vec<crate::rows::Column> {
        self.0.outputs.iter().map(Output::column).collect()
    }

    fn needs_order(&self) -> bool {
        true
    }

    /// `select` reads a document that is still to be written.
    fn rereads(&self) -> bool {
        true
    }
}

struct Scripting {
    runner: Runner,
    outputs: Option<AddedColumns>,
    /// What the start script did, and has not been told yet. It waits for the first row, to see its columns.
    start: Option<Effects>,
    /// Of the rows that were previewed and are not judged yet.
    ahead: VecDeque<Effects>,
}

impl Worker for Scripting {
    fn preview(&mut self, rows: Vec<&mut Row>) {
        if rows.is_empty() {
            return;
        }
        let hollow = |row: &Row| Row::new(row.origin.file.clone(), Cells::default(), Content::default());
        let (places, mut lent): (Vec<_>, Vec<_>) = rows
            .into_iter()
            .map(|row| {
                let whole = replace(row, hollow(row));
                (row, whole)
            })
            .unzip();
        if !self.start.get_or_insert_with(|| self.runner.start(&mut lent)).is_last() {
            self.ahead = self.runner.rows(&mut lent).into();
        }
        places.into_iter().zip(lent).for_each(|(place, row)| *place = row);
    }

    fn judge(&mut self, row: &mut Row) -> Result<Judgement, Failure> {
        if self.ahead.is_empty() {
            self.preview(vec![row]);
        }
        let start = self.start.as_mut().map(take).unwrap_or_default();
        let effects = match start.status {
            Status::Fail(message) => return Err(Failure::new(FailureKind::Fatal, *message)),
            Status::Abort => Effects { status: Status::Abort, ..Effects::default() },
            _ => self.ahead.pop_front().unwrap_or_default(),
        };
        let is_last = effects.is_last();
        let action = match effects.status {
            _ if !effects.errors.is_empty() => Action::Reject,
            Status::Continue => Action::Pass,
            _ => Action::Skip,
        };
        if let Some(outputs) = self.outputs.as_mut().filter(|_| action == Action::Pass) {
            outputs.add(row, effects.outputs)?;
        }
        Ok(Judgement {
            error_count: (action == Action::Reject).then_some(effects.error_count),
            messages: effects.errors,
            findings: start.logged.into_iter().chain(findings(effects.logged, effects.status)).collect(),
            action,
            is_last,
            ..Judgement::default()
        })
    }

    fn finish(&mut self) -> Vec<Finding> {
        let start = self.start.take().unwrap_or_else(|| self.runner.start(&mut Vec::new()));
        let end =
            if matches!(start.status, Status::Fail(_)) { Effects::default() } else { self.runner.end() };
        [start, end].into_iter().flat_map(|effects| findings(effects.logged, effects.status)).collect()
    }
}

/// What a script has logged, and then why it fails the run.
fn findings(mut logged: Vec<Finding>, status: Status) -> Vec<Finding> {
    if let Status::Fail(message) = status {
        logged.push(Finding { message: *message, level: Level::Fatal });
    }
    logged
}
