//! From the paths that the user gave to rows.

mod archive;
#[cfg(feature = "parquet")]
mod arrow_column;
mod documents;
mod folder;
mod inputs;
mod named;
mod options;
mod shape;
mod table_rows;

#[cfg(feature = "parquet")]
pub use arrow_column::ArrowColumn;
pub use inputs::Inputs;
pub use options::InputOptions;

use super::{Failure, Reading, Row};

/// Yields rows in order. One thread at a time asks it.
pub trait Source: Send {
    /// The next row. A row that cannot be made out is a row with a fault; an error ends the run.
    fn next(&mut self, reading: &Reading) -> Result<Option<Row>, Failure>;

    /// Whether [`Self::next`] would answer without waiting for someone else.
    fn is_ready(&self) -> bool {
        true
    }

    /// How many rows there are, if that is known from the start.
    fn total(&self) -> Option<u64> {
        None
    }

    /// A row of nulls, which gives targets their columns if there are no rows.
    fn blank(&self) -> Option<Row> {
        None
    }

    /// How many files in folders and archives did not match the pattern, so far.
    fn left_alone(&self) -> u64 {
        0
    }
}
