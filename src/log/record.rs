//! What the entries of one run add up to.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Cause, Counts, Entry, Event, LeftAlone, Level, Role, Status};

const MAX_FATALS: usize = 20;

/// One run as its log tells it, without the messages about single rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RunRecord {
    pub run: String,
    pub job: String,
    pub host: String,
    /// RFC 3339, in UTC.
    pub started: String,
    pub seconds: f64,
    pub status: Status,
    #[serde(flatten)]
    pub counts: Counts,
    /// How many warnings were logged, after the handlers.
    pub warnings: u64,
    /// The first few fatal messages, each with its place.
    pub fatals: Vec<String>,
    pub left_alone: LeftAlone,
    /// How many files were to be cut into records, and had none.
    pub without_records: u64,
    pub stages: Vec<StageRecord>,
    pub targets: Vec<Target>,
}

/// What became of one stage's rows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct StageRecord {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
    /// The commonest first.
    pub causes: Vec<Cause>,
}

/// A place that the run wrote rows to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Target {
    pub stage: Option<String>,
    pub role: Role,
    pub path: PathBuf,
    /// The names of the four error columns of a reject target.
    #[serde(skip)]
    pub columns: Option<[String; 4]>,
    #[serde(skip)]
    relative: Option<PathBuf>,
}

impl Target {
    /// Where the target is now, given that its log is at `log`: the two may have been moved together.
    pub(crate) fn locate(&self, log: &Path) -> PathBuf {
        let beside = self.relative.as_ref().map(|relative| log.with_file_name("").join(relative));
        beside.filter(|path| path.exists()).unwrap_or_else(|| self.path.clone())
    }
}

impl RunRecord {
    /// Takes in the run's next entry.
    pub(crate) fn add(&mut self, entry: &Entry) {
        if self.run.is_empty() {
            (self.run, self.job) = (entry.run.to_string(), entry.job.to_string());
            self.started = entry.time.to_string();
        }
        match entry.level {
            Level::Warning => self.warnings += 1,
            Level::Fatal if self.fatals.len() < MAX_FATALS => self.fatals.push(entry.to_string()),
            _ => {}
        }
        let stage = || entry.stage.as_deref().map(String::from);
        match &entry.event {
            Some(Event::Start { host, .. }) => self.host.clone_from(host),
            Some(Event::Target { role, path, relative, columns }) => {
                // A failed run may name another place for a stage's rejects.
                self.targets.retain(|earlier| earlier.stage.is_none() || earlier.stage != stage());
                self.targets.push(Target {
                    stage: stage(),
                    role: *role,
                    path: path.into(),
                    columns: columns.clone(),
                    relative: relative.as_ref().map(PathBuf::from),
                });
            }
            Some(Event::Stage { counts, causes }) => {
                let name = stage().unwrap_or_default();
                self.stages.push(StageRecord { name, counts: *counts, causes: causes.clone() });
            }
            Some(Event::LeftOut { left_alone, without_records }) => {
                (self.left_alone, self.without_records) = (left_alone.clone(), *without_records);
            }
            Some(Event::End { status, counts, seconds, .. }) => {
                (self.status, self.counts, self.seconds) = (*status, *counts, *seconds);
            }
            Some(Event::Schema { .. } | Event::Unknown) | None => {}
        }
    }
}
