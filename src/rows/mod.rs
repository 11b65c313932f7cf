//! Rows, and the sources and targets that they come from and go to.
//!
//! `source` finds the inputs and yields [`Row`]s whose documents are not read yet. `table` reads and
//! writes one file format each. `target` writes rows under temporary names, and publishes them.

mod content;
#[cfg(feature = "parquet")]
pub mod dataset;
mod failure;
mod format;
mod guarded;
mod pipe;
mod reject;
mod row;
mod source;
mod stop;
mod table;
mod target;
mod value;

pub use content::{Content, Opened, Reading, Spool};
pub use failure::{Failure, FailureKind};
pub use format::Format;
pub use reject::{Details, Earlier, Finding, RejectColumns, Rejection};
pub use row::{AddedColumns, Column, Columns, Origin, Row};
#[cfg(feature = "parquet")]
pub use source::ArrowColumn;
pub use source::{InputOptions, Inputs, Source};
pub use stop::Stop;
pub use target::{DatasetOptions, IfExists, Target, TargetOptions, create_target, resolved};
pub use value::Value;
pub(crate) use {reject::INDEX, target::beside};
