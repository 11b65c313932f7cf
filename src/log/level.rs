//! What a stage makes of a message.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What happens to a message and its row. The most severe level among a row's messages decides.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, clap::ValueEnum, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The row passes; the message is logged only with --trace
    Trace,
    /// The row passes; the message is logged as information
    Info,
    /// The row passes; the message is logged as a warning
    Warning,
    /// The row goes to the rejects, with the message
    Reject,
    /// The run ends
    Fatal,
}

impl Level {
    pub fn as_str(self) -> &'static str {
        match self {
            Level::Trace => "trace",
            Level::Info => "info",
            Level::Warning => "warning",
            Level::Reject => "reject",
            Level::Fatal => "fatal",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
