//! Job files, sequences, alerts and the report.

// `file` reads a job file's keys and parameters. `load` makes a `Job` of them: through `stages` one with a
// `Plan`, or else a `sequence` of other jobs. `run` runs it under its log, writes the report and sends the alert.

#[cfg(feature = "mail")]
mod alert;
mod cases;
mod drop_folder;
mod export;
mod file;
mod load;
mod options;
mod outcome;
mod replay;
mod report;
mod run;
mod sequence;
mod stages;

pub use options::{JobOptions, ParamOptions};
pub use outcome::JobRun;
pub use run::Job;
pub(crate) use {
    export::export,
    load::{handler_of, log_of},
    replay::replay,
    report::{SplitBy, report, report_by_sender},
};
