//! The fields of a stage's rows as Arrow arrays, for a caller that has its table in memory.

use std::sync::Arc;

use arrow_array::builder::LargeBinaryBuilder;
use arrow_array::{ArrayRef, UInt64Array};
use arrow_schema::ArrowError;

use super::{ProcessedRow, Route, Stage};
use crate::columns::encoding::{put_null, put_text, split};
use crate::columns::{Column, arrow};
use crate::rows::Value;

/// Takes one row after another. In a row that does not pass, every field is null.
pub struct FieldArrays {
    /// Each with its encoded values.
    columns: Vec<(Arc<Column>, Vec<u8>)>,
    /// If the stage cuts records: the number of each one's row in the input, and its text.
    records: Option<(Vec<Option<u64>>, LargeBinaryBuilder)>,
}

impl FieldArrays {
    pub fn new(stage: &Stage) -> FieldArrays {
        let columns = stage.check.added_columns().into_iter().filter_map(|it| Some((it.typed?, Vec::new())));
        let cuts = stage.check.as_validate().is_some_and(|it| it.cuts());
        FieldArrays { columns: columns.collect(), records: cuts.then(Default::default) }
    }

    pub fn push(&mut self, processed: &ProcessedRow) {
        let (row, passes) = (&processed.row, processed.route() == Route::Passed);
        // The record's number comes first, and a reject keeps that.
        let kept = if passes { usize::MAX } else { self.records.is_some().into() };
        for (at, (column, values)) in self.columns.iter_mut().enumerate() {
            let own = row.cells.columns.iter().rposition(|it| it.name == column.name).filter(|_| at < kept);
            match own.map(|at| &row.cells.values[at]) {
                Some(Value::Typed(_, value)) => values.extend_from_slice(value),
                Some(Value::Text(text) | Value::Json(text)) => put_text(values, text),
                _ => put_null(values),
            }
        }
        if let Some((rows, documents)) = &mut self.records {
            rows.push(row.origin.row);
            documents.append_option(row.document());
        }
    }

    /// How many bytes it holds.
    pub fn size(&self) -> usize {
        let documents = self.records.as_ref().map_or(0, |(_, documents)| documents.values_slice().len());
        self.columns.iter().map(|(_, values)| values.len()).sum::<usize>() + documents
    }

    /// The arrays of the rows so far, by name. For records, two without a name come first: the rows and the texts.
    pub fn take(&mut self) -> Result<Vec<(String, ArrayRef)>, ArrowError> {
        let mut arrays = Vec::<(_, ArrayRef)>::new();
        if let Some((rows, documents)) = &mut self.records {
            arrays.push((String::new(), Arc::new(UInt64Array::from(std::mem::take(rows)))));
            arrays.push((String::new(), Arc::new(documents.finish())));
        }
        for (column, values) in &mut self.columns {
            arrays.push((
                column.name.clone(),
                arrow::array(&column.ty, &column.ty.data_type(), split(values))?,
            ));
            values.clear();
        }
        Ok(arrays)
    }
}
