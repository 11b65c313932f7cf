//! A stage between channels.

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::{Flow, ProcessedRow, Route, Stage, Summary, Watcher};
use crate::log::JobLog;
use crate::rows::{Failure, Reading, Row, Source, Stop};

impl Stage {
    /// Judges the rows from `input` on all cores, and sends them on in the same order, until `input` is closed.
    ///
    /// A full channel holds the stage up. A closed one, a fatal message or a threshold ends it with a failure.
    /// The summary then counts the rows that were judged, and some more may have been taken from `input`.
    pub fn connect(
        self,
        mut input: Receiver<Row>,
        passed: Sender<Row>,
        rejected: Sender<ProcessedRow>,
    ) -> Summary {
        Flow::new(&[self]).run(
            &mut input,
            &JobLog::silent(),
            &mut Outlets { passed, rejected },
            &Stop::default(),
        )
    }
}

impl Source for Receiver<Row> {
    fn next(&mut self, reading: &Reading) -> Result<Option<Row>, Failure> {
        while !reading.stop.is_requested() {
            match self.recv_timeout(Stop::PATIENCE) {
                Ok(row) => return Ok(Some(row)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(None)
    }

    fn is_ready(&self) -> bool {
        !self.is_empty()
    }
}

struct Outlets {
    passed: Sender<Row>,
    rejected: Sender<ProcessedRow>,
}

impl Watcher for Outlets {
    fn needs_documents(&self) -> bool {
        true
    }

    fn row(&mut self, processed: ProcessedRow) -> Result<(), Failure> {
        let is_sent = match processed.route() {
            Route::Passed => self.passed.send(processed.row).is_ok(),
            Route::Rejected => self.rejected.send(processed).is_ok(),
            Route::Skipped => true,
        };
        if is_sent { Ok(()) } else { Err(Failure::not_written("a channel".as_ref(), "its receiver is gone")) }
    }
}
