//! `xmlgate log`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use super::print::{Format, tell};
use crate::log::{Entry, Filter, Group, History, LogError, RunRecord};
use crate::message::visible;
use crate::rows::Failure;

const EXAMPLES: &str = "Examples:
  xmlgate log logs/orders.jsonl
  xmlgate log logs/orders.jsonl --run all --level warning,fatal --group";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Command {
    /// The job log
    file: PathBuf,
    #[command(flatten)]
    filter: Filter,
    /// Count the messages by ID
    #[arg(long)]
    group: bool,
    /// List the runs
    #[arg(long, conflicts_with_all = ["group", "run", "level", "id"])]
    runs: bool,
    /// How to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        let history = History::read(&self.file)?;
        if self.runs {
            self.format.print(history.runs(), run_line);
        } else if self.group {
            self.format.print(&history.groups(&self.filter)?, group_line);
        } else {
            self.print_entries(&history)?;
        }
        if let [first, others @ ..] = history.damaged_lines() {
            let others =
                if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
            tell(&format!("warning: skipped line {first}, which is no log entry{others}"));
        }
        Ok(())
    }

    fn print_entries(&self, history: &History) -> Result<(), LogError> {
        let mut out = BufWriter::new(io::stdout().lock());
        let mut run = String::new();
        // A closed pipe only means that the reader has seen enough.
        let mut printed = Ok(());
        history.entries(&self.filter, |entry, line| {
            if printed.is_ok() {
                printed = match self.format {
                    Format::Json => writeln!(out, "{line}"),
                    Format::Text => print_entry(&mut out, &entry, &mut run),
                };
            }
        })
    }
}

/// Prints `entry`, under a heading if it belongs to another than the last `run`.
fn print_entry(out: &mut impl Write, entry: &Entry, run: &mut String) -> io::Result<()> {
    if *run != entry.run {
        *run = entry.run.to_string();
        writeln!(out, "Run {} of {}", visible(run), visible(&entry.job))?;
    }
    let stage = entry.stage.as_ref().map(|stage| format!("{stage}: ")).unwrap_or_default();
    writeln!(out, "{}", visible(&format!("{} {:<7} {stage}{entry}", entry.time, entry.level)))
}

fn run_line(run: &RunRecord) -> String {
    format!("{}  {}  {}: {}", run.run, run.job, run.status, run.counts)
}

fn group_line(group: &Group) -> String {
    format!("{:>8} {:<7} {:<24} {}", group.count, group.level, group.id, group.example)
}
