//! `xmlgate log`.

use std::io::{self, BufWriter, Write};

use super::print::{Format, tell};
use crate::log::{Entry, Filter, Group, Groups, LogError, Picked, RunRecord, Selection, Status};
use crate::message::visible;
use crate::rows::Failure;

const EXAMPLES: &str = "Examples:
  xmlgate log logs/orders.jsonl
  xmlgate log logs --since 24h --runs
  xmlgate log logs/orders.jsonl --run all --level warning,fatal --group";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Command {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    filter: Filter,
    /// Count the messages by ID
    #[arg(long)]
    group: bool,
    /// List the runs, each with the reason if it failed
    #[arg(long, conflicts_with_all = ["group", "run", "level", "id"])]
    runs: bool,
    /// How to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Command {
    pub fn run(mut self) -> Result<(), Failure> {
        if self.runs {
            self.selection.run = Some("all".into());
        }
        let logs = self.selection.read()?;
        let mut runs: Vec<_> = logs.iter().flat_map(Picked::runs).map(|run| &run.record).collect();
        if self.runs {
            runs.sort_by_key(|run| &run.started);
            self.format.print(&runs, |run| run_line(run));
        } else if self.group {
            let mut groups = Groups::default();
            self.visit(&logs, |entry, _| _ = groups.add(&entry))?;
            self.format.print(&groups.commonest_first(), group_line);
        } else {
            self.print_entries(&logs)?;
        }
        if let Some(since) = self.selection.since.filter(|_| runs.is_empty()) {
            tell(&format!("There is no run since {since:.0}."));
        }
        for Picked { history, .. } in &logs {
            let [first, others @ ..] = history.damaged_lines() else { continue };
            let others =
                if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
            let log = history.path().display();
            tell(&format!("warning: {log}: skipped line {first}, which is no log entry{others}"));
        }
        Ok(())
    }

    fn visit(&self, logs: &[Picked], mut visit: impl FnMut(Entry, &str)) -> Result<(), LogError> {
        logs.iter().try_for_each(|log| log.history.entries(log.runs(), &self.filter, &mut visit))
    }

    fn print_entries(&self, logs: &[Picked]) -> Result<(), LogError> {
        let mut out = BufWriter::new(io::stdout().lock());
        let mut run = String::new();
        // A closed pipe only means that the reader has seen enough.
        let mut printed = Ok(());
        self.visit(logs, |entry, line| {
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
    if run.status == Status::Unfinished {
        return format!("{}  {}  {}: still going, or killed", run.run, run.job, run.status);
    }
    let reason = run.fatals.first().map(|fatal| format!("; {fatal}")).unwrap_or_default();
    format!("{}  {}  {}: {}{reason}", run.run, run.job, run.status, run.counts)
}

fn group_line(group: &Group) -> String {
    format!("{:>8} {:<7} {:<24} {}", group.count, group.level, group.id, group.example)
}
