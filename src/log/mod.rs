//! The job log and its message handlers.
//!
//! A [`RunRecord`] is what the entries of one run add up to.

// A `JobLog` passes each message through the `Handler`s and appends it to a file as an `Entry`.
// A `History` reads that file back, and a `Selection` picks runs from several.

mod entry;
mod file;
mod handler;
mod job_log;
mod level;
mod options;
mod project;
mod query;
mod record;
mod rule;
mod selection;
pub(crate) mod typed;

pub use entry::{Cause, Counts, LeftAlone, Place, Role, Status};
pub use level::Level;
pub use options::LogOptions;
pub use record::{RunRecord, StageRecord, Target};
#[doc(hidden)]
pub use {
    entry::Entry,
    handler::Handler,
    job_log::{JobLog, RunName},
    query::History,
};
pub(crate) use {
    entry::{Event, Handled, SchemaFile},
    job_log::{Halt, relative_to},
    project::Project,
    query::{Filter, Group, Groups, LoggedRun},
    rule::{Action, Kind, Rule},
    selection::{Picked, Selection},
};

/// Why a log, a handler or a project file cannot be used.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LogError {
    /// A file that the user gave is missing or wrong.
    #[error("{0}")]
    Setup(String),
    #[error("{0}")]
    NotWritten(String),
}
