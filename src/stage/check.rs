//! What a kind of stage has to provide.

use std::sync::Arc;

use super::kind::Setting;
use super::{Mapping, Thresholds, Validate};
use crate::engine::{CacheStats, Outcome, SchemaInfo, Validator, Verdict};
use crate::message::Message;
use crate::records::RecordOptions;
use crate::rows::{Column, Failure, Finding, Reading, Row};

/// A check, with what its messages mean for the rows.
pub struct Stage {
    pub name: String,
    #[doc(hidden)]
    pub check: Box<dyn Check>,
    pub mapping: Mapping,
    pub thresholds: Thresholds,
}

impl Stage {
    /// A stage that judges each row's document. It has the default mapping, and no thresholds.
    pub fn validate(name: impl Into<String>, validator: Validator) -> Stage {
        Stage::new(name, Validate::from(validator))
    }

    /// The same with `mapping`, and with records and fields.
    #[doc(hidden)]
    pub fn with_records(
        name: &str,
        validator: Validator,
        records: RecordOptions,
        mapping: Mapping,
    ) -> Result<Stage, Failure> {
        let check = Validate::with(validator, records, &Setting { name, mapping, ..Setting::default() })?;
        Ok(Stage { mapping, ..Stage::new(name, check) })
    }

    #[doc(hidden)]
    pub fn new(name: impl Into<String>, check: impl Check + 'static) -> Stage {
        Stage {
            name: name.into(),
            check: Box::new(check),
            mapping: Mapping::default(),
            thresholds: Thresholds::default(),
        }
    }
}

/// The part of a stage that all threads share.
pub trait Check: Send + Sync {
    /// Called on each thread that will judge rows. The worker stays there.
    fn worker<'a>(&'a self, reading: &'a Reading) -> Result<Box<dyn Worker + 'a>, Failure>;

    /// Whether one worker must see all the rows, in the input's order. The stages after it share its thread.
    fn needs_order(&self) -> bool {
        false
    }

    /// Whether its worker reads a document more than once, and so needs it held.
    fn rereads(&self) -> bool {
        false
    }

    /// The columns that it adds to a row that passes.
    fn added_columns(&self) -> Vec<Column> {
        Vec::new()
    }

    /// The check itself, if it is one of documents. Those see a file before it is cut, and all others its records.
    fn as_validate(&self) -> Option<&Validate> {
        None
    }

    fn cache_stats(&self) -> CacheStats {
        CacheStats::default()
    }
}

/// The part of a stage that belongs to one thread.
pub trait Worker {
    /// Judges a row that has no fault. It may add columns to it, or replace its document.
    ///
    /// An error ends the run. A panic rejects the row.
    fn judge(&mut self, row: &mut Row) -> Result<Judgement, Failure>;

    /// For a check that [needs order](Check::needs_order): the rows that it will be asked to judge next.
    fn preview(&mut self, _rows: Vec<&mut Row>) {}

    /// For such a check: messages to log after the last row, unless the run has failed. A fatal one fails it.
    fn finish(&mut self) -> Vec<Finding> {
        Vec::new()
    }
}

/// What a worker says about a row.
#[derive(Debug, Default)]
pub struct Judgement {
    pub verdict: Option<Verdict>,
    /// The stage's mapping gives these their levels.
    pub messages: Vec<Message>,
    /// These keep the levels that they have.
    pub findings: Vec<Finding>,
    /// How many more errors there were than are given.
    pub omitted: u64,
    /// What a reject gives as its number of errors, if not that of the messages.
    pub error_count: Option<u64>,
    pub schema: Option<Arc<SchemaInfo>>,
    /// See [`Outcome::unchecked`].
    pub unchecked: Vec<String>,
    pub action: Action,
    /// No row after this one is to be read. That is no failure.
    pub is_last: bool,
}

/// What becomes of a row that no message rejects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    /// It goes on to the next stage.
    #[default]
    Pass,
    /// It is rejected, and so its errors are at least of that level.
    Reject,
    /// It is dropped, and counted as skipped.
    Skip,
}

impl From<Outcome> for Judgement {
    fn from(Outcome { verdict, messages, omitted, schema, unchecked }: Outcome) -> Judgement {
        Judgement { verdict: Some(verdict), messages, omitted, schema, unchecked, ..Judgement::default() }
    }
}
