//! What ends a run before its time.

use std::fmt;
use std::path::Path;

use crate::engine::SchemaError;
use crate::log::{Halt, LogError};
use crate::message::{Condition, Message};

/// The kinds of failure that the exit code tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// Bad options or a bad schema, or no input. No row was read.
    Setup,
    /// A fatal message or a threshold.
    Fatal,
    /// The caller asked the run to stop.
    Interrupted,
    /// A target or the log could not be written, or a table broke off.
    Io,
}

/// Why a run failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    pub messages: Vec<Message>,
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, message: Message) -> Failure {
        Failure { kind, messages: vec![message] }
    }

    pub(crate) fn setup(id: &'static str, text: impl Into<String>) -> Failure {
        Failure::new(FailureKind::Setup, Message::fatal(id, text))
    }

    pub(crate) fn fatal(id: &'static str, text: impl Into<String>) -> Failure {
        Failure::new(FailureKind::Fatal, Message::fatal(id, text))
    }

    pub(crate) fn not_written(path: &Path, cause: impl fmt::Display) -> Failure {
        let text = format!("cannot write {}: {cause}", path.display());
        Failure::new(FailureKind::Io, Message::fatal("run.not-written", text))
    }

    /// The rest of `source` cannot be read, so nobody knows which rows are missing.
    pub(crate) fn broke_off(source: &str, cause: impl fmt::Display) -> Failure {
        let text = format!("cannot read {source} to its end: {cause}");
        Failure::new(FailureKind::Io, Message::fatal("run.broke-off", text))
    }

    pub(crate) fn interrupted() -> Failure {
        Failure::new(FailureKind::Interrupted, Message::fatal("run.interrupted", "the run was interrupted"))
    }

    /// What the program would exit with.
    pub fn exit_code(&self) -> u8 {
        match self.kind {
            FailureKind::Setup => 2,
            FailureKind::Fatal | FailureKind::Interrupted => 3,
            FailureKind::Io => 4,
        }
    }
}

impl From<SchemaError> for Failure {
    fn from(SchemaError { mut messages }: SchemaError) -> Failure {
        // A schema's warning often is the cause of its errors: an import that was not found, say.
        messages.sort_by_key(|message| message.condition > Condition::Warning);
        Failure { kind: FailureKind::Setup, messages }
    }
}

impl From<LogError> for Failure {
    fn from(error: LogError) -> Failure {
        match error {
            LogError::Setup(text) => Failure::setup("run.options", text),
            LogError::NotWritten(text) => {
                Failure::new(FailureKind::Io, Message::fatal("run.log-not-written", text))
            }
        }
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Failure {
        match halt {
            Halt::MaxWarnings(message) => Failure::new(FailureKind::Fatal, message),
            Halt::NotWritten(message) => Failure::new(FailureKind::Io, message),
        }
    }
}

/// One line for each message.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.messages.iter().map(Message::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Failure {}
