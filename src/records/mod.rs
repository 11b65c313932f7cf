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
mod options;
mod path;
#[cfg(feature = "script")]
mod select;
mod survey;

pub(crate) use cut::{Cutter, Record};
pub(crate) use envelope::{Rewrapped, has_unknown_root, rewrap};
pub use options::RecordOptions;
pub(crate) use path::Field;
pub(crate) use survey::{Surveyed, survey};
#[cfg(feature = "script")]
pub(crate) use {path::FieldPath, select::Query};
