//! Who hears of what a run does.

use std::sync::Arc;

use super::{ProcessedRow, Receipt, Summary};
use crate::log::{Counts, JobLog, Level};
use crate::message::{Condition, Message};
use crate::rows::{Decompressed, Failure, Row};

/// Sees what a run does, in the input's order, on the thread that called it. `()` sees nothing.
pub trait Watcher {
    /// Whether the rows that it gets must still have their documents.
    fn needs_documents(&self) -> bool {
        false
    }

    /// Whether it must get every passed record, and not only one for many.
    #[doc(hidden)]
    fn needs_each_record(&self) -> bool {
        true
    }

    /// Before [`Self::start`], if all inputs are packed files: what tells how much of them has been read.
    #[doc(hidden)]
    fn follow(&mut self, _progress: Arc<Decompressed>) {}

    /// The reading begins. `total` is the number of rows, if that is known.
    fn start(&mut self, _total: Option<u64>) {}

    /// A reject's message, or one that was logged. It comes before its row, if it has one.
    fn message(&mut self, _row: Option<&Row>, _level: Level, _message: &Message) {}

    /// A row that was counted and written. An error ends the run.
    fn row(&mut self, _processed: ProcessedRow) -> Result<(), Failure> {
        Ok(())
    }

    /// The run is about to wait, or to publish: what is held back should be shown now.
    fn flush(&mut self) -> Result<(), Failure> {
        Ok(())
    }

    /// The run has ended. A watcher that has yet to report the result keeps the receipt until it has.
    #[doc(hidden)]
    fn keep(&mut self, _receipt: Receipt) {}
}

impl Watcher for () {
    fn needs_each_record(&self) -> bool {
        false
    }
}

/// Gives each message to both a run's log and its watcher.
pub struct Reporter<'a> {
    pub log: &'a JobLog,
    pub watcher: &'a mut dyn Watcher,
}

impl Reporter<'_> {
    /// Logs a message and shows it, as far as the handlers let it through. A reject's is always shown.
    pub fn tell(&mut self, stage: Option<&str>, row: Option<&Row>, level: Level, message: &Message) {
        let logged = self.log.message(stage, row.map(Row::place), level, message);
        if let Some(level) = if level == Level::Reject { Some(level) } else { logged } {
            self.watcher.message(row, level, message);
        }
    }

    /// Tells why a run fails.
    pub fn tell_failure(&mut self, stage: Option<&str>, failure: &Failure) {
        for message in &failure.messages {
            let level = if message.condition == Condition::Warning { Level::Warning } else { Level::Fatal };
            self.tell(stage, None, level, message);
        }
    }

    /// Ends a run before its first row.
    pub fn fail(&mut self, failure: Failure) -> Summary {
        self.tell_failure(None, &failure);
        self.log.end(Counts::default());
        Summary { failure: Some(failure), ..Summary::default() }
    }
}
