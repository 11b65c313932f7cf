//! What became of a job.

use crate::log::{JobLog, RunName, RunRecord};
use crate::rows::Failure;
use crate::stage::{Reporter, Summary};

/// What became of a job.
#[derive(Clone, Debug)]
#[must_use]
pub struct JobRun {
    /// The run as its log tells it.
    pub record: RunRecord,
    /// With the failure, if there was one. A sequence's counts are the sums of its jobs'.
    pub summary: Summary,
    /// The runs of a sequence's jobs, in the order it lists them.
    pub children: Vec<JobRun>,
}

impl JobRun {
    /// The run of a job that did not even get a log of its own.
    pub(super) fn not_started(name: RunName, failure: Failure) -> JobRun {
        let log = JobLog::unwritten(name);
        let summary = Reporter { log: &log, watcher: &mut () }.fail(failure);
        JobRun { record: log.record(), summary, children: Vec::new() }
    }

    pub fn has_failed(&self) -> bool {
        self.summary.failure.is_some()
    }
}
