//! Runs that take a while. They get a thread, so that the caller's can log and handle signals.

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::thread;

use pyo3::prelude::*;
use serde::Serialize;
use xmlgate::crossbeam_channel::{RecvTimeoutError, Sender, bounded};
use xmlgate::job::{Job, JobOptions};
use xmlgate::log::{Entry, Level, RunName, RunRecord};
use xmlgate::message::{Message, visible};
use xmlgate::rows::{Failure, Row, Stop};
use xmlgate::stage::Watcher;

use crate::keywords::{Given, Keywords};
use crate::results::{Shown, json};

/// How many messages a run may be ahead of Python's logging.
const MESSAGES_AHEAD: usize = 1024;
/// A run's thread compiles schemas, so it gets as much as a main thread.
const STACK: usize = 8 << 20;

/// Runs the job at `path`, and returns its [`Ending`].
#[pyfunction]
pub fn run(path: PathBuf, options: Given, log: &Bound<PyAny>) -> PyResult<String> {
    let mut keywords = Keywords::new(options);
    let options: JobOptions = keywords.take()?;
    keywords.finish("run")?;
    attend(log, move |mut relay, stop| match Job::load_to_run(&path, &options) {
        Ok(job) => {
            let run = job.run_watched(&mut relay, stop);
            ending(Some(run.record), run.summary.failure)
        }
        Err(failure) => ending(None, Some(failure)),
    })?
}

/// How a run ended.
#[derive(Serialize)]
struct Ending<'a> {
    /// `None` if it did not get as far as its log.
    summary: Option<RunRecord>,
    failure: Option<Vec<Shown<'a>>>,
}

pub fn ending(summary: Option<RunRecord>, failure: Option<Failure>) -> PyResult<String> {
    let failure = failure.as_ref().map(|failure| Shown::unmapped(&failure.messages));
    json(&Ending { summary, failure })
}

/// Sends the messages that a run logs to the thread that attends it.
pub struct Relay {
    messages: Sender<(Level, String)>,
    name: RunName,
}

impl Watcher for Relay {
    fn needs_each_record(&self) -> bool {
        false
    }

    fn message(&mut self, row: Option<&Row>, level: Level, message: &Message) {
        // These reach the caller with the rejects, or in an exception.
        if level >= Level::Reject {
            return;
        }
        let entry = Entry::new(&self.name, level, message).at(row.map(Row::place));
        _ = self.messages.send((level, visible(&entry.to_string()).into_owned()));
    }
}

/// Does `work` without the GIL, and calls `log` with the level and the text of each message.
///
/// An exception from a signal handler asks the work to stop, and is raised once that has ended in good
/// order. A second one is raised at once.
pub fn attend<T: Send + 'static>(
    log: &Bound<PyAny>,
    work: impl FnOnce(Relay, &Stop) -> T + Send + 'static,
) -> PyResult<T> {
    let (py, stop) = (log.py(), Stop::default());
    let (messages, received) = bounded(MESSAGES_AHEAD);
    let worker = thread::Builder::new().stack_size(STACK).spawn({
        let stop = stop.clone();
        move || work(Relay { messages, name: RunName::new("") }, &stop)
    })?;
    let follow = || loop {
        match py.detach(|| received.recv_timeout(Stop::PATIENCE)) {
            Ok((level, text)) => _ = log.call1((level.as_str(), text))?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return PyResult::Ok(()),
        }
        py.check_signals()?;
    };
    if let Err(error) = follow() {
        stop.request();
        follow()?;
        _ = py.detach(|| worker.join());
        return Err(error);
    }
    Ok(py.detach(|| worker.join()).unwrap_or_else(|panic| resume_unwind(panic)))
}
