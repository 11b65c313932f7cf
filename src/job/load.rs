//! From a job file to a [`Job`].

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

#[cfg(feature = "mail")]
use super::alert::Alert;
use super::file::{JobFile, Secrets, Section, faulty};
use super::options::{JobOptions, ParamOptions};
use super::run::{Job, Work};
use super::sequence::{Lineage, Sequence, SequenceKeys, check_targets};
use super::stages;
use crate::log::LogOptions;
use crate::options;
use crate::rows::Failure;
use crate::stage::Plan;

/// Why a job does not load.
struct Fault {
    text: String,
    /// Not if the log itself is in the way of an input or a target.
    may_be_logged: bool,
}

impl From<String> for Fault {
    fn from(text: String) -> Fault {
        Fault { text, may_be_logged: true }
    }
}

#[derive(Deserialize)]
pub(super) struct ReportKey {
    #[serde(default, deserialize_with = "options::path")]
    report: Option<PathBuf>,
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
    fn unloaded(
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

    /// Keeps these parameters from the scripts and the rejects of every job.
    fn withhold(&mut self, names: &BTreeSet<&str>) {
        match &mut self.work {
            Work::Sequence(sequence) => sequence.loaded_jobs().for_each(|job| job.withhold(names)),
            Work::Unloaded(_) => {}
            Work::Stages(plan) => stages::withhold(plan, names),
        }
    }

    /// `lineage` ends with `path`.
    fn load_within(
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
            Work::Sequence(load_sequence(&file, top, options, lineage, secrets)?)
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
}

/// Takes the rest of `top`.
fn load_sequence(
    file: &JobFile,
    mut top: Section,
    options: &JobOptions,
    lineage: &Lineage,
    secrets: &mut Secrets,
) -> Result<Sequence<Job>, String> {
    let SequenceKeys { jobs, max_failed } = SequenceKeys::take(&mut top, &file.params)?;
    let given = file.params_to_pass_on()?;
    let load = |path: PathBuf| {
        let job = lineage.with(&path).map_err(faulty).and_then(|lineage| {
            Job::load_within(&path, options, given.clone(), &lineage, secrets)
                .or_else(|fault| Job::unloaded(&path, options, given.clone(), fault))
        });
        (path, job)
    };
    let sequence = Sequence { jobs: jobs.into_iter().map(load).collect(), max_failed };
    check_targets(plans(&sequence)).map_err(|fault| top.fault(&fault))?;
    Ok(sequence)
}

/// The plans of a sequence's jobs at any depth, each with its file.
fn plans(sequence: &Sequence<Job>) -> Vec<(&Path, &Plan)> {
    let mut found = Vec::new();
    for (path, job) in &sequence.jobs {
        match job.as_ref().map(|job| &job.work) {
            Ok(Work::Stages(plan)) => found.push((&**path, &**plan)),
            Ok(Work::Sequence(inner)) => found.extend(plans(inner)),
            Ok(Work::Unloaded(_)) | Err(_) => {}
        }
    }
    found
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

/// The path of the log of the job at `path`, if that can be worked out.
pub fn log_of(path: &Path, params: &ParamOptions) -> Option<PathBuf> {
    let file = JobFile::open(path, params.given().ok()?).ok()?;
    let mut top = file.top().ok()?;
    top.keep_only("log");
    Some(top.take::<LogOptions>(&file.params).ok()?.log.unwrap_or_else(|| stages::default_log(&file)))
}
