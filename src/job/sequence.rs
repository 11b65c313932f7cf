//! A job that runs other jobs side by side.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Deserialize;

use super::file::{Params, Section, stem};
use super::outcome::JobRun;
use crate::log::{Halt, JobLog, Level, RunName, StageRecord, Status};
use crate::message::Message;
use crate::options;
use crate::rows::{Failure, FailureKind, IfExists, Stop, is_special, resolved};
use crate::stage::{Plan, Reporter, Summary};

const MAX_NESTING: usize = 16;

#[derive(Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct SequenceKeys {
    #[serde(deserialize_with = "options::paths")]
    pub jobs: Vec<PathBuf>,
    pub max_failed: NonZeroUsize,
}

impl Default for SequenceKeys {
    fn default() -> Self {
        SequenceKeys { jobs: Vec::new(), max_failed: NonZeroUsize::MIN }
    }
}

impl SequenceKeys {
    /// Takes the rest of `top`.
    pub fn take(top: &mut Section, params: &Params) -> Result<Self, String> {
        let SequenceKeys { jobs, max_failed } = top.take(params)?;
        if jobs.is_empty() || top.has("stage") || top.has("input") {
            return Err(
                top.fault("a sequence lists one or more `jobs`, and has no input or stages of its own")
            );
        }
        top.finish()?;
        if max_failed.get() > jobs.len() {
            let count = jobs.len();
            return Err(top.fault(&format!(
                "`max-failed` is {max_failed}, so a sequence of {count} job(s) could never fail; set it to {count} or less"
            )));
        }
        Ok(SequenceKeys { jobs, max_failed })
    }
}

/// Jobs of the type `J`, each with its file.
pub(super) struct Sequence<J> {
    /// A job that does not load is a failed job, and no fault of the sequence.
    pub jobs: Vec<(PathBuf, Result<J, Failure>)>,
    pub max_failed: NonZeroUsize,
}

/// The job files that lead to a job, as canonical paths.
#[derive(Default)]
pub(super) struct Lineage(Vec<PathBuf>);

impl Lineage {
    pub fn with(&self, path: &Path) -> Result<Lineage, String> {
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        if self.0.contains(&real) || self.0.len() > MAX_NESTING {
            return Err(format!("{} runs itself, or is over {MAX_NESTING} sequences deep", path.display()));
        }
        Ok(Lineage([&self.0[..], &[real]].concat()))
    }
}

impl<J: Send> Sequence<J> {
    pub fn loaded_jobs(&mut self) -> impl Iterator<Item = &mut J> {
        self.jobs.iter_mut().filter_map(|(_, job)| job.as_mut().ok())
    }

    /// The faults of all the jobs together.
    pub fn check(&self, check: fn(&J) -> Result<(), Failure>) -> Result<(), Failure> {
        let failures = self.jobs.iter().filter_map(|(path, job)| match job {
            Ok(job) => check(job).err().map(|failure| in_job(path, failure)),
            Err(failure) => Some(failure.clone()),
        });
        let messages: Vec<_> = failures.flat_map(|failure| failure.messages).collect();
        if messages.is_empty() { Ok(()) } else { Err(Failure { kind: FailureKind::Setup, messages }) }
    }

    /// Runs the jobs, and ends the log.
    pub fn run(
        self,
        reporter: &mut Reporter,
        stop: &Stop,
        run: fn(J, &Stop) -> JobRun,
    ) -> (Summary, Vec<JobRun>) {
        let started = Instant::now();
        let runs = run_all(self.jobs, &|job| run(job, stop));
        let mut summary = Summary::default();
        for run in &runs {
            let (level, message) = outcome(run);
            reporter.tell(None, None, level, &message);
            adopt(run, &mut summary, reporter.log);
        }
        let failed: Vec<_> = runs.iter().filter(|run| run.has_failed()).map(|run| &*run.record.job).collect();
        summary.failure = if failed.len() >= self.max_failed.get() {
            let text = format!("{} of {} jobs failed: {}", failed.len(), runs.len(), failed.join(", "));
            Some(Failure::fatal("run.max-failed", text))
        } else if stop.is_requested() && !failed.is_empty() {
            Some(Failure::interrupted())
        } else {
            reporter.log.halt().filter(|halt| matches!(halt, Halt::NotWritten(_))).map(Failure::from)
        };
        summary.failure.iter().for_each(|failure| reporter.tell_failure(None, failure));
        reporter.log.end(summary.counts);
        (Summary { time: started.elapsed(), ..summary }, runs)
    }
}

/// The jobs run side by side, so of two that share a target only the last to end would keep its rows.
pub(super) fn check_targets(plans: Vec<(&Path, &Plan)>) -> Result<(), String> {
    let mut writers = HashMap::new();
    for (number, (path, plan)) in plans.into_iter().enumerate() {
        let appends = plan.options.if_exists == IfExists::Append;
        let rejects = plan.stages.iter().filter_map(|stage| stage.options.rejects.as_ref());
        // A pipe or a device keeps nothing that could be replaced.
        for target in plan.options.output.iter().chain(rejects).filter(|it| !is_special(it)) {
            let (first, other, other_appends) =
                *writers.entry(resolved(target)).or_insert((number, path, appends));
            if first != number && !(appends && other_appends) {
                return Err(format!(
                    "{} and {} both write {}, and one would lose its rows; \
                         give each its own target, or both if-exists = \"append\"",
                    other.display(),
                    path.display(),
                    target.display()
                ));
            }
        }
    }
    Ok(())
}

fn run_all<J: Send>(
    jobs: Vec<(PathBuf, Result<J, Failure>)>,
    run: &(dyn Fn(J) -> JobRun + Sync),
) -> Vec<JobRun> {
    std::thread::scope(|scope| {
        let start = |job: J| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, move || run(job));
            thread.map_err(|e| Failure::fatal("run.job-failed", format!("cannot start a thread: {e}")))
        };
        let started: Vec<_> = jobs.into_iter().map(|(path, job)| (path, job.and_then(start))).collect();
        let panicked = |panic: Box<_>| Failure::new(FailureKind::Fatal, Message::from_panic(&*panic));
        let ended = started.into_iter().map(|(path, thread)| {
            let run = thread.and_then(|thread| thread.join().map_err(panicked));
            run.unwrap_or_else(|failure| JobRun::not_started(RunName::new(stem(&path)), failure))
        });
        ended.collect()
    })
}

fn in_job(path: &Path, mut failure: Failure) -> Failure {
    for message in &mut failure.messages {
        message.file.get_or_insert_with(|| path.display().to_string());
    }
    failure
}

fn outcome(run: &JobRun) -> (Level, Message) {
    let record = &run.record;
    let text = format!("{} {}: {}", record.job, record.status, record.counts);
    if run.has_failed() {
        let nested = std::iter::successors(Some(run), |run| run.children.iter().find(|it| it.has_failed()));
        let why = nested.filter_map(|run| run.record.fatals.first().cloned()).collect::<Vec<_>>().join("; ");
        return (Level::Warning, Message::warning("run.job-failed", format!("{text}; {why}")));
    }
    match record.status {
        Status::Finished => (Level::Info, Message::warning("run.job-finished", text)),
        _ => (Level::Warning, Message::warning("run.job-warnings", text)),
    }
}

/// Makes a job's stages and targets the sequence's own, for its summary and its report.
fn adopt(run: &JobRun, summary: &mut Summary, log: &JobLog) {
    let qualified = |stage: &str| format!("{}/{stage}", run.record.job);
    note_runs(run, log);
    summary.counts += run.summary.counts;
    summary.cache += run.summary.cache;
    summary.left_alone += run.summary.left_alone;
    summary.unchecked.extend_from_slice(&run.summary.unchecked);
    for target in &run.record.targets {
        log.target(target.stage.as_deref().map(qualified).as_deref(), &target.path, target.columns.clone());
    }
    for stage in &run.summary.stages {
        let stage = StageRecord { name: qualified(&stage.name), ..stage.clone() };
        log.stage(stage.clone());
        summary.stages.push(stage);
    }
}

/// The rejects in the targets carry the IDs of the jobs' runs, not the sequence's.
fn note_runs(run: &JobRun, log: &JobLog) {
    log.add_job(&run.record.run);
    run.children.iter().for_each(|child| note_runs(child, log));
}
