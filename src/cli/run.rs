//! `xmlgate run`.

use std::path::PathBuf;

use super::print::{PrintOptions, Printer, tell};
use super::signals;
use crate::job::{Job, JobOptions, export};
use crate::log::Status;
use crate::rows::Failure;

/// DataStage's exit codes.
const FINISHED: u8 = 1;
const FINISHED_WITH_WARNINGS: u8 = 2;
pub(super) const ABORTED: u8 = 3;

/// The flags that are for one run, and would mean nothing to a copy.
const NOT_EXPORTED: [&str; 13] = [
    "check",
    "format",
    "quiet",
    "if_exists",
    "threads",
    "max_rows",
    "log",
    "log_rejects",
    "trace",
    "handler",
    "disable_job_handler",
    "disable_project_handler",
    "max_warnings",
];

const EXAMPLES: &str = "Examples:
  xmlgate run orders.toml --param DAY=2026-01-31
  xmlgate run --check orders.toml
  xmlgate run --export orders-copy orders.toml";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Command {
    /// The job file, or a sequence of jobs
    #[arg(value_name = "JOB.toml")]
    job: PathBuf,
    /// Check the job, its parameters, handlers and schemas, without running it
    #[arg(long)]
    check: bool,
    /// Do not run the job, but copy it with its handlers, schemas and scripts into this new folder
    #[arg(long, value_name = "DIR", conflicts_with_all = NOT_EXPORTED)]
    export: Option<PathBuf>,
    /// Exit as DataStage does: 1 finished, 2 finished with warnings, 3 aborted
    #[arg(long, conflicts_with_all = ["check", "export"])]
    jobstatus: bool,
    #[command(flatten)]
    print: PrintOptions,
    #[command(flatten)]
    options: JobOptions,
}

impl Command {
    pub fn run(self) -> u8 {
        let mut printer = Printer::new(self.print);
        let (code, status) =
            self.execute(&mut printer).unwrap_or_else(|it| (printer.failure(&it), Status::Failed));
        printer.finish();
        match (self.jobstatus, code, status) {
            (false, code, _) => signals::exit_code(code),
            (true, 0, Status::Finished) => FINISHED,
            (true, 0, _) => FINISHED_WITH_WARNINGS,
            (true, ..) => ABORTED,
        }
    }

    fn execute(&self, printer: &mut Printer) -> Result<(u8, Status), Failure> {
        if let Some(folder) = &self.export {
            tell(&format!("Exported to {}", export(&self.job, &self.options.params, folder)?.display()));
            return Ok((0, Status::Finished));
        }
        if self.check {
            Job::load(&self.job, &self.options)?.check()?;
            if !self.print.quiet {
                tell(&format!("{} is ready to run.", self.job.display()));
            }
            return Ok((0, Status::Finished));
        }
        let job = Job::load_to_run(&self.job, &self.options)?;
        let is_traced = job.is_traced();
        let run = job.run_watched(printer, signals::stop());
        printer.summary(&run.summary, is_traced);
        Ok((run.summary.exit_code(), run.record.status))
    }
}
