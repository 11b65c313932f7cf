//! Rows into Arrow batches, with column types that widen as the values call for it.

use std::io;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, UInt32Array, new_null_array};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::parquet::{BATCH_BYTES, BATCH_ROWS};
use super::{Cell, Header, arrow, widening};
use crate::rows::Value;

/// A waiting value keeps the whole batch alive that it was read in.
const SOURCE_BATCHES: usize = 8;

/// Fewer records than this are not worth a batch of their own.
pub const FEWEST_AT_ONCE: usize = 256;

#[derive(Default)]
pub struct Batcher {
    header: Header,
    /// A column that has had only nulls has the type `Null`.
    pub fields: Vec<Field>,
    /// The columns whose source gave them a type, which may be `Null` itself.
    typed: foldhash::HashSet<String>,
    /// By column: whether it has had an [extreme value](widening::is_extreme).
    has_extremes: Vec<bool>,
    /// The rows that are not taken yet, by column.
    waiting: Vec<Vec<Value>>,
    rows: usize,
    weight: usize,
    source_batches: usize,
    pub has_rows: bool,
}

impl Batcher {
    /// The place of a column, which is added if it is new.
    pub fn place(&mut self, name: &str, likely: usize, field: Option<&Field>, has_rows: bool) -> usize {
        let place = self.header.place(name, likely);
        if place == self.fields.len() {
            self.typed.extend(field.map(|_| name.to_owned()));
            let field = field.cloned().unwrap_or_else(|| Field::new(name, DataType::Null, true));
            self.fields.push(if has_rows { field.with_nullable(true) } else { field });
            self.has_extremes.push(false);
            self.waiting.push(vec![Value::Null; self.rows]);
        }
        place
    }

    fn place_cell(&mut self, index: usize, cell: &Cell) -> usize {
        self.place(&cell.column.name, index, cell.column.field.as_deref(), self.has_rows)
    }

    /// Adds these columns, without a row.
    pub fn declare(&mut self, cells: &[Cell]) {
        for (index, cell) in cells.iter().enumerate() {
            let place = self.place_cell(index, cell);
            if *self.fields[place].data_type() == DataType::Null {
                self.widen(place, arrow::type_for(&cell.value, &DataType::Null), false);
            }
        }
    }

    /// Whether the rows so far must be taken before `count` more come as one.
    pub fn is_due_before(&self, count: usize) -> bool {
        count > 1 && self.rows > 0
    }

    /// Adds a row that stands for `count`, and returns whether it is time to take a batch.
    pub fn push(&mut self, cells: &[Cell], count: usize) -> bool {
        let mut is_from_new_batch = false;
        for (index, cell) in cells.iter().enumerate() {
            let place = self.place_cell(index, cell);
            if let (Value::Arrow(array, _), Some(Value::Arrow(last, _))) =
                (&*cell.value, self.waiting[place].last())
            {
                is_from_new_batch |= array.len() > 1 && !Arc::ptr_eq(array, last);
            }
            self.weight += cell.value.weight();
            self.waiting[place].push(cell.value.clone().into_owned());
        }
        self.rows += 1;
        self.has_rows = true;
        for place in 0..self.fields.len() {
            let (values, field) = (&mut self.waiting[place], &self.fields[place]);
            values.resize(self.rows, Value::Null);
            let value = &values[self.rows - 1];
            if matches!(value, Value::Typed(..)) && *field.data_type() != DataType::Null {
                continue;
            }
            let kind = arrow::type_for(value, field.data_type()).clone();
            self.has_extremes[place] |=
                matches!(kind, DataType::Int64 | DataType::Timestamp(..)) && widening::is_extreme(value);
            let is_first_null = !field.is_nullable() && value.is_null();
            self.widen(place, &kind, is_first_null);
        }
        self.source_batches += usize::from(is_from_new_batch);
        self.rows += count - 1;
        count > 1
            || self.rows == BATCH_ROWS
            || self.weight > BATCH_BYTES
            || self.source_batches == SOURCE_BATCHES
    }

    /// Makes the columns fit those of a file that the rows are appended to.
    pub fn take_in(&mut self, earlier: &Schema) {
        for field in &mut self.fields {
            field.set_nullable(field.is_nullable() || earlier.field_with_name(field.name()).is_err());
        }
        for field in earlier.fields() {
            let place = self.place(field.name(), 0, Some(field), true);
            self.widen(place, field.data_type(), field.is_nullable());
        }
    }

    /// The type that holds the column's values so far, and those of `kind`.
    pub fn type_with(&self, place: usize, kind: &DataType) -> DataType {
        widening::lossless(self.fields[place].data_type(), kind, self.has_extremes[place])
    }

    fn widen(&mut self, place: usize, kind: &DataType, is_nullable: bool) {
        if kind != self.fields[place].data_type() {
            let wider = self.type_with(place, kind);
            self.fields[place].set_data_type(wider);
        }
        if is_nullable {
            self.fields[place].set_nullable(true);
        }
    }

    /// Whether the column's type is only a guess from its values, as one from CSV or JSON Lines is.
    pub fn is_guessed(&self, name: &str) -> bool {
        !self.typed.contains(name)
    }

    pub fn schema(&self) -> SchemaRef {
        let typed = |field: &Field| match field.data_type() {
            DataType::Null if !self.typed.contains(field.name()) => {
                field.clone().with_data_type(DataType::Utf8)
            }
            _ => field.clone(),
        };
        Arc::new(Schema::new(self.fields.iter().map(typed).collect::<Vec<_>>()))
    }

    /// The waiting rows, with the types of `schema`, which must hold them.
    pub fn take(&mut self, schema: &SchemaRef) -> io::Result<RecordBatch> {
        let columns = self.waiting.iter().zip(schema.fields());
        let arrays = columns.map(|(values, field)| arrow::array(values, field.data_type()));
        // In a row that stands for several, a single value is that of them all.
        let repeated = |array: ArrayRef| match array.len() < self.rows {
            true => arrow_select::take::take(&array, &UInt32Array::from_value(0, self.rows), None),
            false => Ok(array),
        };
        let batch = batch(schema, arrays.map(|array| array.and_then(repeated).map_err(io::Error::other)));
        self.waiting.iter_mut().for_each(Vec::clear);
        (self.rows, self.weight, self.source_batches) = (0, 0, 0);
        batch
    }
}

/// An earlier batch with the columns and the types that `schema` has grown to.
pub fn fitted(earlier: &RecordBatch, schema: &SchemaRef) -> io::Result<RecordBatch> {
    let fitted = |field: &Arc<Field>| match earlier.column_by_name(field.name()) {
        None => Ok(new_null_array(field.data_type(), earlier.num_rows())),
        Some(array) if array.data_type() == field.data_type() => Ok(array.clone()),
        Some(array) if let Some(cast) = widening::narrowed(array, field.data_type()) => Ok(cast),
        Some(array) => {
            let values: Vec<_> = (0..array.len()).map(|at| Value::Arrow(array.clone(), at)).collect();
            let kind = field.data_type();
            if widening::lossless(array.data_type(), kind, values.iter().any(widening::is_extreme)) == *kind {
                arrow::array(&values, kind).map_err(io::Error::other)
            } else {
                arrow::narrowed(&values, field)
            }
        }
    };
    batch(schema, schema.fields().iter().map(fitted))
}

fn batch(schema: &SchemaRef, arrays: impl Iterator<Item = io::Result<ArrayRef>>) -> io::Result<RecordBatch> {
    RecordBatch::try_new(schema.clone(), arrays.collect::<io::Result<_>>()?).map_err(io::Error::other)
}
