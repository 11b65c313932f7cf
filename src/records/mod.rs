//! What is cut from or added to a document: records, fields and default values.
//!
//! It takes two passes. The first validates the whole document, while a `survey` notes where its records
//! lie, what is wrong with each, its fields, and where defaults belong. The second, `cut`, only copies text
//! by those notes. The notes `spill` into a temporary file, so memory stays constant.

mod cut;
mod defaults;
mod envelope;
mod fields;
mod notes;
mod options;
mod path;
mod payload;
mod possible;
#[cfg(feature = "script")]
mod select;
mod spill;
mod survey;

pub(crate) use cut::{Cutter, Fate, Record};
pub(crate) use envelope::{has_unknown_root, rewrap, root_name};
pub(crate) use fields::{FieldSet, Values};
pub use options::{RecordOptions, TypeOptions};
pub(crate) use path::{Field, RecordPath};
pub(crate) use payload::{Payload, Payloads};
pub(crate) use possible::check_paths;
pub(crate) use spill::{Spill, SpillReader};
pub(crate) use survey::{Request, Surveyed, survey};
#[cfg(feature = "script")]
pub(crate) use {path::FieldPath, select::Selectable};
