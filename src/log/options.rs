//! Every option that bears on what a run logs.

use std::num::NonZeroU64;
use std::path::PathBuf;

use serde::Deserialize;

use crate::options;

/// What a run logs, and where. Each field is also a flag and a job-file key.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Log", about = None, long_about = None)]
pub struct LogOptions {
    /// Append the run's messages to this job log
    #[arg(long, value_name = "FILE")]
    #[serde(deserialize_with = "options::path")]
    pub log: Option<PathBuf>,
    /// Log the messages of rejects too, as warnings
    #[arg(long)]
    pub log_rejects: bool,
    /// Log the messages of level trace too
    #[arg(long)]
    pub trace: bool,
    /// The job's message handler
    #[arg(long, value_name = "FILE.msh")]
    #[serde(deserialize_with = "options::path")]
    pub handler: Option<PathBuf>,
    /// Ignore the job's message handler
    #[arg(long)]
    pub disable_job_handler: bool,
    /// Ignore the message handler that xmlgate.toml names
    #[arg(long)]
    pub disable_project_handler: bool,
    /// End the run when it has logged N warnings, counted after the handlers
    #[arg(long, value_name = "N")]
    pub max_warnings: Option<NonZeroU64>,
}

impl LogOptions {
    /// These options, with those of `job` where they say nothing.
    pub(crate) fn over(self, job: LogOptions) -> LogOptions {
        LogOptions {
            log: self.log.or(job.log),
            log_rejects: self.log_rejects || job.log_rejects,
            trace: self.trace || job.trace,
            handler: self.handler.or(job.handler),
            disable_job_handler: self.disable_job_handler || job.disable_job_handler,
            disable_project_handler: self.disable_project_handler || job.disable_project_handler,
            max_warnings: self.max_warnings.or(job.max_warnings),
        }
    }
}
