//! What the logs say about a report's runs: all of the page above the list of rejects.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::runs::Runs;
use crate::log::{Cause, Counts, Filter, Groups, Level, LogError, RunRecord, Status};

const TREND_RUNS: usize = 60;
const WARNING_IDS: usize = 100;
const WARNINGS_OF_AN_ID: u64 = 20;

#[derive(Serialize)]
pub(super) struct Overview<'l> {
    /// The job's name, or how many jobs there are.
    title: String,
    /// The worst of the runs'.
    status: Status,
    runs: Vec<&'l RunRecord>,
    #[serde(flatten)]
    counts: Counts,
    /// False if no run has ended, so that the logs have no counts.
    has_counts: bool,
    stages: Vec<Stage>,
    /// The commonest first.
    causes: Vec<Cause>,
    warnings: Vec<Warnings>,
    warning_count: u64,
    /// The job's last runs, up to the last one that is reported. Empty if there are several jobs.
    trend: Vec<Past<'l>>,
}

#[derive(Serialize)]
struct Stage {
    name: String,
    #[serde(flatten)]
    counts: Counts,
}

/// The warnings with one ID.
#[derive(Serialize)]
struct Warnings {
    id: String,
    count: u64,
    first: Vec<String>,
}

#[derive(Serialize)]
struct Past<'l> {
    #[serde(flatten)]
    run: &'l RunRecord,
    rate: f64,
    is_reported: bool,
}

impl<'l> Overview<'l> {
    pub fn new(runs: &Runs<'l>) -> Result<Self, LogError> {
        let records = || runs.outermost.iter().map(|(_, run)| &run.record);
        let jobs: HashSet<_> = records().map(|run| &*run.job).collect();
        let (mut counts, mut stages, mut causes) = (Counts::default(), Vec::<Stage>::new(), Vec::new());
        for run in records() {
            counts += run.counts;
            for stage in &run.stages {
                let name =
                    if jobs.len() > 1 { format!("{}/{}", run.job, stage.name) } else { stage.name.clone() };
                match stages.iter_mut().find(|known| known.name == name) {
                    Some(known) => known.counts += stage.counts,
                    None => stages.push(Stage { name, counts: stage.counts }),
                }
                causes.extend(stage.causes.iter().cloned());
            }
        }
        let has = |status| runs.all.iter().any(|(_, run)| run.record.status == status);
        let by_gravity = [Status::Failed, Status::Unfinished, Status::FinishedWithWarnings];
        Ok(Overview {
            title: if jobs.len() > 1 {
                format!("{} jobs", jobs.len())
            } else {
                jobs.iter().copied().collect()
            },
            status: by_gravity.into_iter().find(|&status| has(status)).unwrap_or(Status::Finished),
            runs: runs.all.iter().map(|(_, run)| &run.record).collect(),
            counts,
            has_counts: records().any(|run| run.status != Status::Unfinished),
            stages,
            causes: merged(causes),
            warning_count: runs.all.iter().map(|(_, run)| run.record.warnings).sum(),
            warnings: warnings(runs)?,
            trend: if jobs.len() > 1 { Vec::new() } else { trend(runs) },
        })
    }
}

/// One cause for each ID, the commonest first.
fn merged(mut causes: Vec<Cause>) -> Vec<Cause> {
    causes.sort_by(|a, b| a.id.cmp(&b.id));
    causes.dedup_by(|later, kept| {
        let is_same = later.id == kept.id;
        kept.rows += if is_same { later.rows } else { 0 };
        is_same
    });
    causes.sort_by_key(|cause| std::cmp::Reverse(cause.rows));
    causes
}

fn warnings(runs: &Runs) -> Result<Vec<Warnings>, LogError> {
    let (mut groups, mut texts) = (Groups::default(), HashMap::<String, Vec<String>>::default());
    let filter = Filter { level: vec![Level::Warning], id: Vec::new() };
    for log in runs.logs {
        let is_reported = |run: &&_| runs.all.iter().any(|(_, other)| std::ptr::eq(*run, *other));
        let with_warnings = log.runs().filter(|run| run.record.warnings > 0).filter(is_reported);
        log.history.entries(with_warnings, &filter, |entry, _| {
            if groups.add(&entry) <= WARNINGS_OF_AN_ID {
                let text =
                    if runs.all.len() > 1 { format!("{}: {entry}", entry.job) } else { entry.to_string() };
                texts.entry(entry.id.into()).or_default().push(text);
            }
        })?;
    }
    let mut groups = groups.commonest_first();
    // A sequence's failed jobs matter most, however few they are.
    groups.sort_by_key(|group| group.id != "run.job-failed");
    let listed = groups.into_iter().take(WARNING_IDS);
    Ok(listed
        .map(|it| Warnings { first: texts.remove(&it.id).unwrap_or_default(), id: it.id, count: it.count })
        .collect())
}

fn trend<'l>(runs: &Runs<'l>) -> Vec<Past<'l>> {
    let Some(&(history, last)) = runs.outermost.last() else { return Vec::new() };
    let backwards =
        history.runs().iter().map(|run| &run.record).rev().skip_while(|run| run.run != last.record.run);
    let past = |run: &'l RunRecord| Past {
        run,
        rate: run.counts.rejected as f64 / run.counts.read.max(1) as f64,
        is_reported: runs.all.iter().any(|(_, other)| other.record.run == run.run),
    };
    let mut trend: Vec<_> =
        backwards.filter(|run| run.job == last.record.job).take(TREND_RUNS).map(past).collect();
    trend.reverse();
    trend
}
