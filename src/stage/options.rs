//! The options of a run, and those that every kind of stage has.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::Deserialize;

use super::mapping::Mapping;
use super::thresholds::Thresholds;
use crate::options;
use crate::rows::{DatasetOptions, IfExists, InputOptions, RejectColumns};

/// What a run reads and writes. Each field is also a flag and a job-file key.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
pub struct RunOptions {
    #[command(flatten)]
    pub input: InputOptions,
    /// Where the passed rows go: a folder, or a .csv, .tsv, .jsonl, .parquet or .ds file
    #[arg(long, value_name = "PATH", help_heading = "Run")]
    #[serde(deserialize_with = "options::path")]
    pub output: Option<PathBuf>,
    /// Give the output only these columns, in this order; `document` stands for a file's content
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Run")]
    #[serde(deserialize_with = "options::comma_separated")]
    pub output_columns: Vec<String>,
    /// What to do with a target that is not empty
    #[arg(
        long,
        value_enum,
        value_name = "ACTION",
        ignore_case = true,
        default_value_t,
        help_heading = "Run"
    )]
    pub if_exists: IfExists,
    /// How many threads judge rows [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Run")]
    pub threads: Option<NonZeroUsize>,
    /// Stop reading after N rows, with a warning
    #[arg(long, value_name = "N", help_heading = "Run")]
    pub max_rows: Option<u64>,
    #[command(flatten)]
    pub dataset: DatasetOptions,
}

/// The options that every kind of stage has.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Rejects", about = None, long_about = None)]
pub struct StageOptions {
    /// Where the rejected rows go: a folder, or a .csv, .tsv, .jsonl, .parquet or .ds file
    #[arg(long, value_name = "PATH")]
    #[serde(deserialize_with = "options::path")]
    pub rejects: Option<PathBuf>,
    #[command(flatten)]
    pub mapping: Mapping,
    #[command(flatten)]
    pub thresholds: Thresholds,
    #[command(flatten)]
    pub columns: RejectColumns,
}
