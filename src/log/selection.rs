//! Picks runs from one or several logs.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::query::{History, LoggedRun};
use super::{Entry, LogError};
use crate::message::shown;

/// How far into a file its first entry is sought. A full disk or a crash may have damaged the first lines.
const HEAD: u64 = 64 << 10;

/// Which runs to look at.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Selection {
    /// Job logs, or folders of them
    #[arg(value_name = "LOG", required = true)]
    pub logs: Vec<PathBuf>,
    /// A run's id, or its start; `all` for every run [default: the last of each log]
    #[arg(long, value_name = "ID")]
    pub run: Option<String>,
    /// Every run in the last 24h, 90min or 7d, or since a time such as 2027-01-31 or "2027-01-31 18:00"
    #[arg(long, value_name = "TIME", value_parser = start_of_period, conflicts_with = "run")]
    pub since: Option<Timestamp>,
}

/// A log, and those of its runs that were picked.
pub struct Picked {
    pub history: History,
    places: Vec<usize>,
}

impl Picked {
    pub fn runs(&self) -> impl Iterator<Item = &LoggedRun> {
        self.places.iter().map(|&place| &self.history.runs()[place])
    }
}

impl Selection {
    pub fn of_run(log: &Path, id: &str) -> Selection {
        Selection { logs: vec![log.into()], run: Some(id.into()), since: None }
    }

    pub fn read(&self) -> Result<Vec<Picked>, LogError> {
        let (mut picked, mut seen) = (Vec::new(), foldhash::HashSet::default());
        for path in &self.logs {
            for history in histories(path)? {
                if seen.insert(history.path().canonicalize().unwrap_or_else(|_| history.path().into())) {
                    picked.push(Picked { places: self.places_in(&history), history });
                }
            }
        }
        if let Some(id) = &self.run
            && picked.iter().all(|log| log.places.is_empty())
        {
            let logs = self.logs.iter().map(|log| log.display().to_string()).collect::<Vec<_>>().join(" ");
            let text = format!("{logs} has no run `{}`; `xmlgate log {logs} --runs` lists them", shown(id));
            return Err(LogError::Setup(text));
        }
        Ok(picked)
    }

    fn places_in(&self, history: &History) -> Vec<usize> {
        let (runs, all) = (history.runs(), 0..history.runs().len());
        match (self.run.as_deref(), self.since) {
            (_, Some(since)) => all
                .filter(|&at| runs[at].last_entry.parse().is_ok_and(|last: Timestamp| last >= since))
                .collect(),
            (Some("all"), _) => all.collect(),
            (None | Some("last"), _) => vec![history.last_written()],
            (Some(id), _) => {
                runs.iter().rposition(|run| run.record.run.starts_with(id)).into_iter().collect()
            }
        }
    }
}

/// The log at `path`, or the logs under that folder.
fn histories(path: &Path) -> Result<Vec<History>, LogError> {
    if !path.is_dir() {
        return Ok(vec![History::read(path)?]);
    }
    let unreadable =
        |e: &dyn std::fmt::Display| LogError::Setup(format!("cannot read {}: {e}", path.display()));
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
        let file = entry.map_err(|e| unreadable(&e))?.into_path();
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let may_be_one = (name.contains(".jsonl") || name.contains(".log")) && file.is_file();
        if may_be_one && is_log(&file).map_err(|e| unreadable(&format_args!("{}: {e}", file.display())))? {
            found.push(History::read(&file)?);
        }
    }
    if found.is_empty() {
        return Err(LogError::Setup(format!(
            "there is no job log named *.jsonl or *.log in {}",
            path.display()
        )));
    }
    Ok(found)
}

/// Tells a log from the reject files that lie beside it, without reading all of those.
fn is_log(path: &Path) -> io::Result<bool> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD).read_to_end(&mut head)?;
    let head = encoding_rs::UTF_8.decode_with_bom_removal(&head).0;
    Ok(head.lines().any(|line| serde_json::from_str::<Entry>(line).is_ok()))
}

/// A time without a zone is this machine's.
fn start_of_period(text: &str) -> Result<Timestamp, &'static str> {
    let (text, here) = (text.trim(), TimeZone::system());
    let ago = || {
        let span = text.to_lowercase().parse::<Span>().ok()?;
        Some(Timestamp::now().to_zoned_datetime(here.clone()).checked_sub(span.abs()).ok()?.timestamp())
    };
    let local = || here.to_timestamp(text.parse().ok()?).ok();
    text.parse()
        .ok()
        .or_else(ago)
        .or_else(local)
        .ok_or("expected a period such as 24h or 7d, or a time such as 2027-01-31")
}
