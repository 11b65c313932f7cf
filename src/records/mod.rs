//! What is cut from or added to a document: records, fields and default values.
//!
//! It takes two passes. The first validates the whole document while a `survey` notes where its
//! records lie, what is wrong with each, its fields, and where defaults belong. The second, `cut`,
//! only copies text by those notes. Notes go to a temporary file, so memory stays constant.

mod cut;
mod defaults;
mod envelope;
mod fields;
mod notes;
mod path;
#[cfg(feature = "script")]
mod select;
mod survey;

pub(crate) use cut::{Cutter, Record};
pub(crate) use envelope::{Rewrapped, has_unknown_root, rewrap};
pub(crate) use path::{Field, RecordPath};
pub(crate) use survey::{Surveyed, survey};
#[cfg(feature = "script")]
pub(crate) use {path::FieldPath, select::Query};

/// What to take from or add to each document.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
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
