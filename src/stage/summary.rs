//! What a run comes to.

use std::time::Duration;

use super::UncheckedNamespace;
use crate::engine::CacheStats;
use crate::log::{Counts, StageRecord};
use crate::rows::Failure;

/// The result of a run, whether it finished or failed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Summary {
    pub counts: Counts,
    pub stages: Vec<StageRecord>,
    /// How many files in the input's folders and archives did not match the pattern.
    pub left_alone: u64,
    /// How many files were to be cut into records, and had none.
    pub without_records: u64,
    /// The namespaces that lax wildcards let through without a schema, the commonest first.
    pub unchecked: Vec<UncheckedNamespace>,
    pub cache: CacheStats,
    pub time: Duration,
    /// Why it did not finish. Its output is then not published.
    pub failure: Option<Failure>,
}

impl Summary {
    /// The exit code of a job, for which rejects are no failure.
    pub fn exit_code(&self) -> u8 {
        self.failure.as_ref().map_or(0, Failure::exit_code)
    }
}
