//! Looking things up in a log file.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::Serialize;

use super::file::read;
use super::{Entry, Level, LogError, RunRecord};
use crate::message::shown;

/// The runs in a log file.
#[derive(Clone, Debug)]
pub struct History {
    path: PathBuf,
    /// In the order they started. Never empty.
    runs: Vec<RunRecord>,
    /// The run that wrote last.
    last: usize,
    damaged: Vec<u64>,
}

/// Which entries of a log to look at. An empty list allows all.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Filter {
    /// A run's id, or its start; `all` for every run [default: the last]
    #[arg(long, value_name = "ID")]
    pub run: Option<String>,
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

impl History {
    pub fn read(path: &Path) -> Result<History, LogError> {
        let (mut runs, mut last) = (Vec::<RunRecord>::new(), 0);
        let mut places = HashMap::default();
        let damaged = read(path, |entry, _| {
            if runs.get(last).is_none_or(|run| run.run != entry.run) {
                last = *places.entry(entry.run.to_string()).or_insert(runs.len());
                if last == runs.len() {
                    runs.push(RunRecord::default());
                }
            }
            runs[last].add(&entry);
        })?;
        Ok(History { path: path.into(), runs, last, damaged })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// In the order they started.
    pub fn runs(&self) -> &[RunRecord] {
        &self.runs
    }

    /// The numbers of the lines that hold no entry, such as one that a full disk cut short.
    pub fn damaged_lines(&self) -> &[u64] {
        &self.damaged
    }

    /// The latest run whose id starts with `id`; without one, the run that wrote last.
    pub fn run(&self, id: Option<&str>) -> Result<&RunRecord, LogError> {
        let Some(id) = id.filter(|&id| id != "last") else { return Ok(&self.runs[self.last]) };
        self.runs.iter().rfind(|run| run.run.starts_with(id)).ok_or_else(|| {
            let log = self.path.display();
            LogError::Setup(format!(
                "{log} has no run `{}`; `xmlgate log {log} --runs` lists them",
                shown(id)
            ))
        })
    }

    /// Calls `visit` with each entry that `filter` allows, and the line that holds it.
    pub fn entries(&self, filter: &Filter, mut visit: impl FnMut(Entry, &str)) -> Result<(), LogError> {
        let run = match filter.run.as_deref() {
            Some("all") => None,
            id => Some(self.run(id)?),
        };
        let allows = |entry: &Entry| {
            run.is_none_or(|run| run.run == entry.run)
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

    /// The entries that `filter` allows, counted by ID, the commonest first.
    pub fn groups(&self, filter: &Filter) -> Result<Vec<Group>, LogError> {
        let mut groups = HashMap::default();
        self.entries(filter, |Entry { id, level, text, .. }, _| {
            let first = || Group { id: id.to_string(), level, count: 0, example: text.into_owned() };
            groups.entry((id.to_string(), level)).or_insert_with(first).count += 1;
        })?;
        let mut groups: Vec<Group> = groups.into_values().collect();
        groups.sort_by(|a, b| (b.count, b.level, &a.id).cmp(&(a.count, a.level, &b.id)));
        Ok(groups)
    }

    /// The level, before any handler, and the text of the last message `id` that a handler could act on.
    ///
    /// Where there is none such, those of the last at all.
    pub fn sample(&self, id: &str) -> Result<(Level, String), LogError> {
        let filter = Filter { run: Some("all".into()), id: vec![id.into()], level: Vec::new() };
        let is_handled = |level| matches!(level, Level::Info | Level::Warning);
        let mut sample: Option<(Level, String)> = None;
        self.entries(&filter, |entry, _| {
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
