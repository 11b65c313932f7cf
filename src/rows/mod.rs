//! Rows, and the sources and targets that they come from and go to.

// `source` finds the inputs and yields rows whose documents are not read yet. `table` reads and writes one
// file format each. `target` writes rows under temporary names, and publishes them.

mod buffer;
mod cells;
mod checksummed;
mod content;
#[cfg(feature = "parquet")]
#[doc(hidden)]
pub mod dataset;
mod failure;
mod format;
mod guarded;
mod options;
mod pipe;
mod reject;
mod row;
mod source;
mod stop;
mod table;
mod target;
mod unpacking;
mod value;

pub use failure::{Failure, FailureKind};
pub(crate) use guarded::open_regular;
pub(crate) use pipe::Pipe;
pub use row::Row;
pub(crate) use source::Intake;
pub use stop::Stop;
pub use target::IfExists;
#[doc(hidden)]
pub use {
    buffer::Reading,
    options::RejectColumns,
    source::{InputOptions, Source},
    unpacking::{Decompressed, Unpacker},
};
pub(crate) use {
    cells::{AddedColumns, Cells, Column, Columns},
    content::{Content, Opened},
    format::Format,
    reject::{Details, Finding, INDEX, PriorRejection, Readiness, Recipe, Rejection, StageNote},
    row::{Envelope, InputFile, RECORD},
    source::{Inputs, Selection},
    table::is_utf8,
    target::{
        Action, Commit, DatasetOptions, Lock, Staging, Stamp, Target, TargetOptions, create_target,
        is_folder_target, is_saved_as, is_special, is_temporary, lock_targets, own_file, recover, resolved,
        sidecar_path,
    },
    value::Value,
};
#[cfg(feature = "parquet")]
#[doc(hidden)]
pub use {source::ArrowColumn, table::parquet::FileReader as ParquetReader};
