//! The options of a script stage. They exist without the feature too, so that it can be asked for.

use std::path::PathBuf;

use clap::value_parser;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::options;

const TIME: u64 = 10_000;
const MEMORY: u64 = 512 << 20;
const LEAST_MEMORY: u64 = 1 << 20;

/// Which scripts to run, what to take from them, and how far they may go.
#[derive(Clone, Debug, PartialEq, Eq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Script", about = None, long_about = None)]
pub struct ScriptOptions {
    /// Run this JavaScript file on each row that passes validation
    #[arg(long, value_name = "FILE")]
    #[serde(deserialize_with = "options::path")]
    pub script: Option<PathBuf>,
    /// Run this script before the first row
    #[arg(long, value_name = "FILE", requires = "script")]
    #[serde(deserialize_with = "options::path")]
    pub start: Option<PathBuf>,
    /// Run this script after the last row
    #[arg(long, value_name = "FILE", requires = "script")]
    #[serde(deserialize_with = "options::path")]
    pub end: Option<PathBuf>,
    /// Make columns of these variables of the script, each NAME or NAME:string|integer|number|decimal(P,S)|boolean|date|timestamp
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "script")]
    #[serde(deserialize_with = "options::comma_separated")]
    pub outputs: Vec<String>,
    /// Make these variables null in a row that has no such column
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "script")]
    #[serde(deserialize_with = "options::comma_separated")]
    pub optional_columns: Vec<String>,
    /// Longest that a script may take on one row
    #[arg(long, value_name = "MILLISECONDS", default_value_t = TIME, value_parser = value_parser!(u64).range(1..))]
    #[serde(deserialize_with = "at_least::<1, _>")]
    pub max_script_time: u64,
    /// Most memory that the scripts of a stage may hold
    #[arg(long, value_name = "BYTES", default_value_t = MEMORY, value_parser = value_parser!(u64).range(LEAST_MEMORY..))]
    #[serde(deserialize_with = "at_least::<LEAST_MEMORY, _>")]
    pub max_script_memory: u64,
}

impl Default for ScriptOptions {
    fn default() -> Self {
        ScriptOptions {
            script: None,
            start: None,
            end: None,
            outputs: Vec::new(),
            optional_columns: Vec::new(),
            max_script_time: TIME,
            max_script_memory: MEMORY,
        }
    }
}

fn at_least<'de, const LEAST: u64, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let number = Some(u64::deserialize(deserializer)?).filter(|&number| number >= LEAST);
    number.ok_or_else(|| D::Error::custom(format!("expected {LEAST} or more")))
}
