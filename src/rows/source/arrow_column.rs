//! Documents that a caller has in memory, as a column of Arrow batches.

use std::io;
use std::sync::Arc;

use arrow_array::RecordBatchReader;

use super::Source;
use super::documents::use_cell;
use super::table_rows::number_row;
use crate::limits::Limits;
use crate::rows::table::{Line, TableReader, parquet};
use crate::rows::{Cells, Content, Failure, InputFile, Reading, Row};

/// Yields a row for each document in the first column of some batches. No data is copied.
pub struct ArrowColumn {
    reader: Box<dyn TableReader>,
    origin: Arc<InputFile>,
    /// The last row's number.
    number: Option<u64>,
}

impl ArrowColumn {
    /// Messages call the batches `name`. `None` if they have no column.
    pub fn new(
        name: &str,
        batches: impl RecordBatchReader + Send + 'static,
        limits: &Limits,
    ) -> Option<Self> {
        let schema = Some(batches.schema()).filter(|schema| !schema.fields().is_empty())?;
        let batches = Box::new(batches.map(|batch| batch.map_err(io::Error::other)));
        Some(ArrowColumn {
            reader: parquet::rows_of(schema, batches, limits.max_record_size),
            origin: Arc::new(InputFile::new(name, None, name)),
            number: Some(0),
        })
    }

    /// For a piece of a larger table, where a row's number would mislead.
    pub fn unnumbered(self) -> Self {
        ArrowColumn { number: None, ..self }
    }
}

impl Source for ArrowColumn {
    fn next(&mut self, _: &Reading) -> Result<Option<Row>, Failure> {
        let line = self.reader.next().map_err(|e| Failure::broke_off(&self.origin.source, e))?;
        let Some(Line { columns, values, fault }) = line else { return Ok(None) };
        let mut row = Row::new(self.origin.clone(), Cells { columns, values }, Content::default());
        row.fault = fault.or(use_cell(&mut row, 0).err());
        if let Some(number) = &mut self.number {
            *number += 1;
            number_row(&mut row, *number);
        }
        Ok(Some(row))
    }
}
