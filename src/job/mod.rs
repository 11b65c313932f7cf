//! Job files, sequences, alerts and the report.

// `file` reads a job file's keys and parameters, `stages` makes a `Plan` of them or `sequence` a list of other
// jobs, and a `Job` runs either under its log, then writes the report and sends the alert.

#[cfg(feature = "mail")]
mod alert;
mod export;
mod file;
mod options;
mod report;
mod run;
mod sequence;
mod stages;

pub use options::{JobOptions, ParamOptions};
pub use run::{Job, JobRun};
pub(crate) use {export::export, report::report, run::handler_of};

use crate::rows::Failure;

/// The failure for a fault in a job file, or in a file that goes with it.
fn faulty(fault: String) -> Failure {
    Failure::setup("run.job-file", fault)
}
