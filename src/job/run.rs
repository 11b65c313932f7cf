//! Running a job that has been loaded: its work under its log, then the report and the alert.

use std::path::PathBuf;

#[cfg(feature = "mail")]
use super::alert::Alert;
use super::drop_folder;
use super::outcome::JobRun;
use super::report::report;
use super::sequence::Sequence;
use crate::log::{JobLog, Level, LogOptions, RunName, Selection, Status};
use crate::message::Message;
use crate::rows::{Failure, Stop};
use crate::stage::{Plan, Reporter, Watcher};

/// A job file or a sequence, loaded for one run.
pub struct Job {
    pub(super) name: RunName,
    pub(super) folder: PathBuf,
    pub(super) log: LogOptions,
    pub(super) work: Work,
    pub(super) report: Option<PathBuf>,
    #[cfg(feature = "mail")]
    pub(super) alert: Option<Alert>,
}

pub(super) enum Work {
    Stages(Box<Plan>),
    Sequence(Sequence<Job>),
    /// Nothing but to log this failure, and to send the alert.
    Unloaded(Failure),
}

impl Job {
    /// Does all that comes before the first row, for each job of a sequence too, and writes nothing.
    pub fn check(&self) -> Result<(), Failure> {
        JobLog::handlers(&self.log, &self.folder)?;
        match &self.work {
            Work::Stages(plan) => plan.check(),
            Work::Sequence(sequence) => sequence.check(Job::check),
            Work::Unloaded(failure) => Err(failure.clone()),
        }
    }

    /// Whether its log takes the messages of level trace.
    pub(crate) fn is_traced(&self) -> bool {
        self.log.trace
    }

    /// Runs the job, writes its report and sends its alert. A failure is in the result, and in the log.
    pub fn run(self) -> JobRun {
        self.run_watched(&mut (), &Stop::default())
    }

    /// As [`Self::run`], with `watcher` looking on, until `stop` is requested.
    pub fn run_watched(self, watcher: &mut dyn Watcher, stop: &Stop) -> JobRun {
        let (log, opened) = JobLog::open_anyway(&self.log, self.name, &self.folder);
        let mut reporter = Reporter { log: &log, watcher };
        let mut is_idle = false;
        let (summary, children) = match (opened, self.work) {
            (_, Work::Unloaded(failure)) => (reporter.fail(failure), Vec::new()),
            (Err(error), _) => (reporter.fail(error.into()), Vec::new()),
            (Ok(()), Work::Stages(plan)) if let Some(folder) = plan.drop_folder.clone() => {
                let summary = drop_folder::run(*plan, &folder, &mut reporter, stop);
                is_idle = summary.counts.read == 0 && log.record().status == Status::Finished;
                (summary, Vec::new())
            }
            (Ok(()), Work::Stages(plan)) => (plan.run(&log, reporter.watcher, stop), Vec::new()),
            (Ok(()), Work::Sequence(sequence)) => {
                sequence.run(&mut reporter, stop, |job, stop| job.run_watched(&mut (), stop))
            }
        };
        let run = JobRun { record: log.record(), summary, children };
        // Cron may start a job every minute. The report stays that of the last run that had something to tell.
        if is_idle {
            return run;
        }
        if let Some((output, path)) = self.report.as_deref().zip(log.path())
            && let Err(error) = report(&Selection::of_run(path, &run.record.run), output)
        {
            reporter.tell(None, None, Level::Warning, &Message::warning("run.no-report", error.to_string()));
        }
        #[cfg(feature = "mail")]
        for (level, message) in self.alert.iter().flat_map(|alert| alert.send(&run, &log)) {
            reporter.tell(None, None, level, &message);
        }
        run
    }
}
