//! The options for records, fields and default values.

use serde::{Deserialize, Deserializer};

use super::path::{Field, RecordPath};
use crate::options;

/// What to take from or add to each document.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Records and fields", about = None, long_about = None)]
pub struct RecordOptions {
    /// Make a row of each such element: /Orders/Order, or just Order
    #[arg(long, value_name = "PATH")]
    pub record: Option<RecordPath>,
    /// Add a column with the value at PATH, such as id=Header/@id; repeatable
    #[arg(long, value_name = "NAME=PATH")]
    pub field: Vec<Field>,
    /// Write the schema's default and fixed values into the passed documents
    #[arg(long)]
    pub fill_defaults: bool,
}

impl RecordOptions {
    /// Whether documents are only to be judged.
    pub fn is_plain(&self) -> bool {
        self.record.is_none() && self.field.is_empty() && !self.fill_defaults
    }
}

impl<'de> Deserialize<'de> for RecordPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        options::parsed(deserializer)
    }
}

impl<'de> Deserialize<'de> for Field {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        options::parsed(deserializer)
    }
}
