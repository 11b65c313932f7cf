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

pub(super) enum Work {
    Stages(Box<Plan>),
    Sequence(Sequence),
    /// Nothing but to log this failure, and to send the alert.
    Unloaded(Failure),
}

/// Why a job does not load.
pub(super) struct Fault {
    text: String,
    /// Not if the log itself is in the way of an input or a target.
    may_be_logged: bool,
}

impl From<String> for Fault {
    fn from(text: String) -> Fault {
        Fault { text, may_be_logged: true }
    }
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
        Job::load_first(path.as_ref(), options).map_err(|fault| faulty(fault.text))
    }

    /// As [`Self::load`], for a run that nobody watches. If the job does not load but its alert does, the
    /// result is a job that fails when it is run, and so logs the fault and sends the alert.
    pub fn load_to_run(path: impl AsRef<Path>, options: &JobOptions) -> Result<Job, Failure> {
        let (path, params) = (path.as_ref(), &options.params);
        Job::load_first(path, options).or_else(|fault| {
            let given = params.given().unwrap_or_else(|_| params.param.iter().cloned().collect());
            Job::unloaded(path, options, given, fault)
        })
    }

    fn load_first(path: &Path, options: &JobOptions) -> Result<Job, Fault> {
        let (given, lineage) = (options.params.given()?, Lineage::default().with(path)?);
        let mut secrets = Secrets::default();
        let mut job = Job::load_within(path, options, given, &lineage, &mut secrets)?;
        job.withhold(&secrets.holders());
        Ok(job)
    }

    /// As much of a job as it takes to tell of `fault`, if it has an alert that loads.
    pub(super) fn unloaded(
        path: &Path,
        options: &JobOptions,
        given: BTreeMap<String, String>,
        fault: Fault,
    ) -> Result<Job, Failure> {
        let failure = faulty(fault.text);
        let salvage = || {
            let (file, _) = JobFile::open_anyway(path, given).ok()?;
            let mut top = file.source.top().ok()?;
            #[cfg_attr(not(feature = "mail"), expect(unused_variables))]
            let alert = top.table("alert").ok()??;
            let own_log = file.source.top().ok()?.take(&file.params).or_else(|_| {
                let mut top = file.source.top()?;
                top.keep_only("log");
                top.take(&file.params)
            });
            let mut log = options.log.clone().over(own_log.unwrap_or_default());
            log.log =
                fault.may_be_logged.then(|| log.log.take().unwrap_or_else(|| stages::default_log(&file)));
            Some(Job {
                name: file.name.clone(),
                folder: file.source.folder().into(),
                log,
                work: Work::Unloaded(failure.clone()),
                report: top.take::<ReportKey>(&file.params).ok().and_then(|key| key.report),
                #[cfg(feature = "mail")]
                alert: Some(Alert::load(alert, &file.params).ok()?),
            })
        };
        salvage().ok_or(failure)
    }

    pub(super) fn work(&self) -> &Work {
        &self.work
    }

    /// Keeps these parameters from every script, which could put them in a row or in the log.
    fn withhold(&mut self, names: &BTreeSet<&str>) {
        match &mut self.work {
            Work::Sequence(sequence) => sequence.loaded_jobs().for_each(|job| job.withhold(names)),
            Work::Unloaded(_) => {}
            Work::Stages(plan) => {
                for stage in &mut plan.stages {
                    if let Kind::Script(_, variables) = &mut stage.kind {
                        variables.retain(|name, _| !names.contains(&**name));
                    }
                }
            }
        }
    }

    /// `lineage` ends with `path`.
    pub(super) fn load_within(
        path: &Path,
        options: &JobOptions,
        given: BTreeMap<String, String>,
        lineage: &Lineage,
        secrets: &mut Secrets,
    ) -> Result<Job, Fault> {
        let file = JobFile::open(path, given)?;
        secrets.add(&file);
        let mut top = file.top()?;
        let mut log = options.log.clone().over(top.take(&file.params)?);
        let log_path = log.log.get_or_insert_with(|| stages::default_log(&file));
        let report = top.take::<ReportKey>(&file.params)?.report;
        let alert = top.table("alert")?;
        #[cfg(not(feature = "mail"))]
        if let Some(alert) = alert {
            return Err(alert
                .fault("this build cannot send mail; build it with the cargo feature `mail`")
                .into());
        }
        let work = if top.has("jobs") {
            Work::Sequence(Sequence::load(&file, top, options, lineage, secrets)?)
        } else {
            let plan = stages::plan(&file, top, options, log_path)?;
            plan.check_log(log_path)
                .map_err(|failure| Fault { text: failure.messages[0].text.clone(), may_be_logged: false })?;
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
            Work::Unloaded(failure) => Err(failure.clone()),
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
            (_, Work::Unloaded(failure)) => (voice.fail(failure), Vec::new()),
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
