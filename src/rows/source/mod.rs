//! From the paths that the user gave to rows.

#[cfg(feature = "parquet")]
mod arrow_column;
mod documents;
mod folder;
mod inputs;
mod intake;
mod named;
mod options;
mod rejects;
mod settings;
mod shape;
mod table_rows;

use std::path::PathBuf;
use std::sync::Arc;

#[cfg(feature = "parquet")]
pub use arrow_column::ArrowColumn;
pub use inputs::Inputs;
pub use intake::Intake;
pub use options::InputOptions;
pub use settings::Selection;

use super::{Failure, Reading, Row, Unpacker};
use crate::log::LeftAlone;

/// Yields rows in order. One thread at a time asks it.
pub trait Source: Send {
    /// The next row. A row that cannot be made out is a row with a fault; an error ends the run.
    fn next(&mut self, reading: &Reading) -> Result<Option<Row>, Failure>;

    /// Whether [`Self::next`] would answer without waiting for someone else.
    fn is_ready(&self) -> bool {
        true
    }

    /// What takes its documents out of their packing. Without one, they are judged as they are.
    fn unpacker(&self) -> Option<Arc<Unpacker>> {
        None
    }

    /// How many compressed bytes there are to read, if all the inputs are compressed files. `passes` says how
    /// often the stages read a document.
    fn packed_bytes(&self, _passes: u64) -> Option<u64> {
        None
    }

    /// How many rows there are, if that is known from the start.
    fn total(&self) -> Option<u64> {
        None
    }

    /// A row of nulls, which gives targets their columns if there are no rows.
    fn blank(&mut self) -> Option<Row> {
        None
    }

    /// The files in folders and archives that did not match the pattern, so far.
    fn left_alone(&self) -> LeftAlone {
        LeftAlone::default()
    }

    /// The inputs that the user named, and that have been read to their end without yielding a row.
    fn empty_inputs(&self) -> &[PathBuf] {
        &[]
    }
}
