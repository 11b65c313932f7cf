//! The job log and its message handlers.
//!
//! A [`JobLog`] passes each message through the [`Handler`]s and appends it to a file as an [`Entry`].
//! A [`RunRecord`] is what the entries of one run add up to, whether they were just written or read back
//! as a [`History`].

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
pub(crate) mod typed;

pub use entry::{Cause, Counts, Entry, Event, Handled, Place, Role, SchemaFile, Status};
pub use handler::{Handler, Listed};
pub use job_log::{Halt, JobLog, RunName};
pub use level::Level;
pub use options::LogOptions;
pub use project::Project;
pub use query::{Filter, Group, History};
pub use record::{RunRecord, StageRecord, Target};
pub use rule::{Action, Kind, Rule};

/// Why a log, a handler or a project file cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LogError {
    /// A file that the user gave is missing or wrong.
    #[error("{0}")]
    Setup(String),
    #[error("{0}")]
    NotWritten(String),
}
