//! From a message's condition to its level.

use serde::{Deserialize, Serialize};

use crate::log::Level;
use crate::message::Condition;

/// The level that a stage gives to each condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
pub struct Mapping {
    /// The level of a fatal condition, such as a malformed document: reject, fatal, warning, info or trace
    #[arg(long, value_name = "LEVEL", ignore_case = true, hide_possible_values = true, default_value_t = Level::Reject)]
    pub on_fatal: Level,
    /// The level of an error, such as an invalid document
    #[arg(long, value_name = "LEVEL", ignore_case = true, hide_possible_values = true, default_value_t = Level::Reject)]
    pub on_error: Level,
    /// The level of a warning
    #[arg(long, value_name = "LEVEL", ignore_case = true, hide_possible_values = true, default_value_t = Level::Warning)]
    pub on_warning: Level,
    /// The level of a rule's informational finding
    #[arg(long, value_name = "LEVEL", ignore_case = true, hide_possible_values = true, default_value_t = Level::Info)]
    pub on_info: Level,
}

impl Default for Mapping {
    fn default() -> Self {
        Mapping {
            on_fatal: Level::Reject,
            on_error: Level::Reject,
            on_warning: Level::Warning,
            on_info: Level::Info,
        }
    }
}

impl Mapping {
    /// A row that was not judged never passes, whatever the mapping says.
    pub(crate) fn level(&self, condition: Condition, is_refused: bool) -> Level {
        let floor = if is_refused { Level::Reject } else { Level::Trace };
        match condition {
            Condition::Info => self.on_info,
            Condition::Warning => self.on_warning,
            Condition::Error => self.on_error.max(floor),
            Condition::Fatal => self.on_fatal.max(floor),
        }
    }
}
