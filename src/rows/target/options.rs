//! The options for a run's targets.

use std::path::PathBuf;

use serde::Deserialize;

use crate::options;

/// What to do with a target that is not empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IfExists {
    /// Stop before any row is read
    #[default]
    Fail,
    /// Replace what an earlier run wrote
    Overwrite,
    /// Add to it
    Append,
}

/// How the data sets that a run writes are laid out.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Data sets", about = None, long_about = None)]
pub struct DatasetOptions {
    /// The node configuration that says where partitions go [default: $APT_CONFIG_FILE]
    #[arg(long, value_name = "FILE")]
    #[serde(deserialize_with = "options::path")]
    pub config: Option<PathBuf>,
    /// Keep rows with one value of this column in one partition, in place of dealing them out in turn
    #[arg(long, value_name = "COLUMN")]
    pub partition_by: Option<String>,
}
