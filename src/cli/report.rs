//! `xmlgate report`.

use std::path::PathBuf;

use super::print::tell;
use crate::rows::Failure;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  xmlgate report logs/orders.jsonl --output report.html")]
pub struct Command {
    /// The job log
    log: PathBuf,
    /// Where the page goes
    #[arg(long, value_name = "FILE", default_value = "report.html")]
    output: PathBuf,
    /// A run's id, or its start [default: the last]
    #[arg(long, value_name = "ID")]
    run: Option<String>,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        crate::job::report(&self.log, self.run.as_deref(), &self.output)?;
        tell(&format!("Wrote {}", self.output.display()));
        Ok(())
    }
}
