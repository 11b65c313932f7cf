//! `xmlgate report`.

use std::path::PathBuf;

use super::print::{Format, count, tell};
use crate::job::{SplitBy, report, report_by_sender};
use crate::log::Selection;
use crate::rows::Failure;

const EXAMPLES: &str = "Examples:
  xmlgate report logs/orders.jsonl --output report.html
  xmlgate report logs --since 24h --output last-night.html
  xmlgate report logs/orders.jsonl --split-by folder --output senders";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Command {
    #[command(flatten)]
    selection: Selection,
    /// Where the page goes; with --split-by, the folder for the pages [default: report.html]
    #[arg(long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Write one page for each sender, known by the first folder below the input or by a column of the rejects
    #[arg(long, value_name = "folder|COLUMN", requires = "output")]
    split_by: Option<SplitBy>,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        let output = self.output.unwrap_or_else(|| "report.html".into());
        let Some(split_by) = self.split_by else {
            report(&self.selection, &output)?;
            tell(&format!("Wrote {}", output.display()));
            return Ok(());
        };
        let written = report_by_sender(&self.selection, &split_by, &output)?;
        Format::Text.print(&written.pages, |page| page.clone());
        written.notes.iter().for_each(|note| tell(&format!("warning: {note}")));
        tell(&format!("Wrote {} to {}", count(written.pages.len(), "page"), output.display()));
        Ok(())
    }
}
