//! A job from its file to its end.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[cfg(feature = "mail")]
use super::alert::Alert;
use super::file::{JobFile, Secrets};
use super::sequence::{Lineage, Sequence};
use super::{JobOptions, ParamOptions, faulty, stages};
use crate::log::{JobLog, Level, LogOptions, RunName, RunRecord};
use crate::message::Message;
use crate::rows::{Failure, Stop};
use crate::stage::{Kind, Plan, Summary, Voice, Watcher};

/// A job file or a sequence, loaded for one run.
pub struct Job {
    name: RunName,
    folder: PathBuf,
    log: LogOptions,
    work: Work,
    report: Option<PathBuf>,
    #[cfg(feature = "mail")]
    alert: Option<Alert>,
}

enum Work {
    Stages(Box<Plan>),
    Sequence(Sequence),
}

#[derive(clap::Args)]
struct ReportKey {
    #[arg(long)]
    report: Option<PathBuf>,
}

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

impl Job {
    /// Reads the job file, and fills in its parameters.
    pub fn load(path: impl AsRef<Path>, options: &JobOptions) -> Result<Job, Failure> {
        let path = path.as_ref();
        let given = options.params.given().map_err(faulty)?;
        let mut secrets = Secrets::default();
        let mut job =
            Job::load_within(path, options, given, &Lineage::default(), &mut secrets).map_err(faulty)?;
        job.withhold(&secrets.holders());
        Ok(job)
    }

    /// Keeps these parameters from every script, which could put them in a row or in the log.
    fn withhold(&mut self, names: &BTreeSet<&str>) {
        match &mut self.work {
            Work::Sequence(sequence) => sequence.loaded_jobs().for_each(|job| job.withhold(names)),
            Work::Stages(plan) => {
                for stage in &mut plan.stages {
                    if let Kind::Script(_, variables) = &mut stage.kind {
                        variables.retain(|name, _| !names.contains(&**name));
                    }
                }
            }
        }
    }

    pub(super) fn load_within(
        path: &Path,
        options: &JobOptions,
        given: BTreeMap<String, String>,
        lineage: &Lineage,
        secrets: &mut Secrets,
    ) -> Result<Job, String> {
        let lineage = lineage.with(path)?;
        let file = JobFile::open(path, given)?;
        secrets.add(&file);
        let mut top = file.top()?;
        let mut log = options.log.clone().over(top.take(&file.params)?);
        let log_path = log.log.get_or_insert_with(|| stages::default_log(&file));
        let report = top.take::<ReportKey>(&file.params)?.report;
        let alert = top.table("alert")?;
        #[cfg(not(feature = "mail"))]
        if let Some(alert) = alert {
            return Err(alert.fault("this build cannot send mail; build it with the cargo feature `mail`"));
        }
        let work = if top.has("jobs") {
            Work::Sequence(Sequence::load(&file, top, options, &lineage, secrets)?)
        } else {
            let plan = stages::plan(&file, top, options, log_path)?;
            plan.check_log(log_path).map_err(|failure| failure.messages[0].text.clone())?;
            Work::Stages(plan.into())
        };
        Ok(Job {
            name: file.name.clone(),
            folder: file.source.folder().into(),
            log,
            work,
            report,
            #[cfg(feature = "mail")]
            alert: alert.map(|section| Alert::load(section, &file.params)).transpose()?,
        })
    }

    /// Does all that comes before the first row, for each job of a sequence too, and writes nothing.
    pub fn check(&self) -> Result<(), Failure> {
        JobLog::handlers(&self.log, &self.folder)?;
        match &self.work {
            Work::Stages(plan) => plan.check(),
            Work::Sequence(sequence) => sequence.check(),
        }
    }

    /// Runs the job, writes its report and sends its alert. A failure is in the result, and in the log.
    pub fn run(self) -> JobRun {
        self.run_watched(&mut (), &Stop::default())
    }

    /// As [`Self::run`], with `watcher` looking on, until `stop` is requested.
    pub fn run_watched(self, watcher: &mut dyn Watcher, stop: &Stop) -> JobRun {
        let (log, opened) = JobLog::open_anyway(&self.log, self.name, &self.folder);
        let mut voice = Voice { log: &log, watcher };
        let (summary, children) = match (opened, self.work) {
            (Err(error), _) => (voice.fail(error.into()), Vec::new()),
            (Ok(()), Work::Stages(plan)) => (plan.run(&log, voice.watcher, stop), Vec::new()),
            (Ok(()), Work::Sequence(sequence)) => sequence.run(&mut voice, stop),
        };
        let run = JobRun { record: log.record(), summary, children };
        if let Some((output, path)) = self.report.as_deref().zip(log.path())
            && let Err(error) = super::report(path, Some(&run.record.run), output)
        {
            voice.tell(None, None, Level::Warning, &Message::warning("run.no-report", error.to_string()));
        }
        #[cfg(feature = "mail")]
        for (level, message) in self.alert.iter().flat_map(|alert| alert.send(&run, &log)) {
            voice.tell(None, None, level, &message);
        }
        run
    }
}

impl JobRun {
    /// The run of a job that did not even get a log of its own.
    pub(super) fn not_started(name: RunName, failure: Failure) -> JobRun {
        let log = JobLog::unwritten(name);
        let summary = Voice { log: &log, watcher: &mut () }.fail(failure);
        JobRun { record: log.record(), summary, children: Vec::new() }
    }

    pub fn has_failed(&self) -> bool {
        self.summary.failure.is_some()
    }
}

/// The path of the handler that the job at `path` names.
pub fn handler_of(path: &Path, params: &ParamOptions) -> Result<PathBuf, Failure> {
    let find = || {
        let file = JobFile::open(path, params.given()?)?;
        let mut top = file.top()?;
        top.keep_only("handler");
        top.take::<LogOptions>(&file.params)?.handler.ok_or_else(|| {
            top.fault(&format!("the job names no handler; add the line: handler = \"{}.msh\"", file.name.job))
        })
    };
    find().map_err(faulty)
}
