//! Looking things up in a log file.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::file::read;
use super::{Entry, Event, Level, LogError, RunRecord};
use crate::message::shown;

/// The runs in a log file.
#[derive(Clone, Debug)]
pub struct History {
    path: PathBuf,
    /// In the order they started. Never empty.
    runs: Vec<LoggedRun>,
    last_written: usize,
    damaged: Vec<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct LoggedRun {
    pub record: RunRecord,
    /// The time of its last entry.
    pub last_entry: String,
    /// For a sequence, the IDs of its jobs' runs, at any depth.
    pub jobs: Vec<String>,
}

/// Which entries of a run to look at. An empty list allows all.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Filter {
    /// Only messages of these levels
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',', hide_possible_values = true)]
    pub level: Vec<Level>,
    /// Only messages with this ID; repeatable
    #[arg(long, value_name = "ID")]
    pub id: Vec<String>,
}

/// The entries with one ID and level.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Group {
    pub id: String,
    pub level: Level,
    pub count: u64,
    /// The text of the first.
    pub example: String,
}

/// Counts entries by their ID and level.
#[derive(Default)]
pub struct Groups(HashMap<(String, Level), Group>);

impl Groups {
    /// Returns how many such entries there now are.
    pub fn add(&mut self, Entry { id, level, text, .. }: &Entry) -> u64 {
        let first = || Group { id: id.to_string(), level: *level, count: 0, example: text.to_string() };
        let group = self.0.entry((id.to_string(), *level)).or_insert_with(first);
        group.count += 1;
        group.count
    }

    pub fn commonest_first(self) -> Vec<Group> {
        let mut groups: Vec<Group> = self.0.into_values().collect();
        groups.sort_by(|a, b| (b.count, b.level, &a.id).cmp(&(a.count, a.level, &b.id)));
        groups
    }
}

impl History {
    pub fn read(path: &Path) -> Result<History, LogError> {
        let (mut runs, mut last) = (Vec::<LoggedRun>::new(), 0);
        let mut places = HashMap::default();
        let damaged = read(path, |entry, _| {
            if runs.get(last).is_none_or(|run| run.record.run != entry.run) {
                last = *places.entry(entry.run.to_string()).or_insert(runs.len());
                if last == runs.len() {
                    runs.push(LoggedRun::default());
                }
            }
            runs[last].record.add(&entry);
            runs[last].last_entry = entry.time.into();
            if let Some(Event::End { jobs, .. }) = entry.event {
                runs[last].jobs = jobs;
            }
        })?;
        Ok(History { path: path.into(), runs, last_written: last, damaged })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// In the order they started.
    pub fn runs(&self) -> &[LoggedRun] {
        &self.runs
    }

    /// The place among the runs of the one that wrote last.
    pub fn last_written(&self) -> usize {
        self.last_written
    }

    /// The numbers of the lines that hold no entry, such as one that a full disk cut short.
    pub fn damaged_lines(&self) -> &[u64] {
        &self.damaged
    }

    /// Calls `visit` with each entry of `runs` that `filter` allows, and the line that holds it.
    pub fn entries<'r>(
        &self,
        runs: impl IntoIterator<Item = &'r LoggedRun>,
        filter: &Filter,
        mut visit: impl FnMut(Entry, &str),
    ) -> Result<(), LogError> {
        let runs: HashSet<&str> = runs.into_iter().map(|run| &*run.record.run).collect();
        if runs.is_empty() {
            return Ok(());
        }
        let allows = |entry: &Entry| {
            runs.contains(&*entry.run)
                && (filter.level.is_empty() || filter.level.contains(&entry.level))
                && (filter.id.is_empty() || filter.id.iter().any(|id| *id == entry.id))
        };
        read(&self.path, |entry, line| {
            if allows(&entry) {
                visit(entry, line);
            }
        })
        .map(drop)
    }

    /// The level, before any handler, and the text of the last message `id` that a handler could act on.
    ///
    /// Where there is none such, those of the last at all.
    pub fn sample(&self, id: &str) -> Result<(Level, String), LogError> {
        let filter = Filter { id: vec![id.into()], level: Vec::new() };
        let is_handled = |level| matches!(level, Level::Info | Level::Warning);
        let mut sample: Option<(Level, String)> = None;
        self.entries(&self.runs, &filter, |entry, _| {
            let level = entry.was.unwrap_or(entry.level);
            if is_handled(level) || sample.as_ref().is_none_or(|(earlier, _)| !is_handled(*earlier)) {
                sample = Some((level, entry.text.into_owned()));
            }
        })?;
        sample.ok_or_else(|| {
            let (log, id) = (self.path.display(), shown(id));
            LogError::Setup(format!("{log} has no message `{id}`; `xmlgate log {log} --group` lists the IDs"))
        })
    }
}
