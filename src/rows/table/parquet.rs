//! Parquet.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader, new_null_array};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::{Cell, Header, Line, ReadOptions, TableReader, TableWriter, arrow, too_large};
use crate::rows::{Columns, Value};

const BATCH_ROWS: usize = 1024;
const BATCH_BYTES: usize = 1 << 20;
const ROW_GROUP_BYTES: usize = 32 << 20;
/// A waiting value keeps the whole batch alive that it was read in.
const SOURCE_BATCHES: usize = 8;

pub(super) fn reader(file: File, options: &ReadOptions) -> io::Result<Box<dyn TableReader>> {
    let batches = batches(file)?;
    let schema = batches.schema();
    let (columns, batch) = (arrow::columns(&schema), RecordBatch::new_empty(schema));
    Ok(Box::new(Reader { batches, columns, batch, taken: 0, limit: options.max_row_size }))
}

/// Reads in batches of about [`BATCH_BYTES`], however large the cells are.
fn batches(file: File) -> io::Result<ParquetRecordBatchReader> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
    let row_sizes = builder.metadata().row_groups().iter().map(|group| {
        let unencoded = group.columns().iter().filter_map(|column| column.unencoded_byte_array_data_bytes());
        unencoded.fold(0, i64::saturating_add).max(group.total_byte_size()) / group.num_rows().max(1)
    });
    let rows = BATCH_BYTES / row_sizes.max().unwrap_or(1).max(1) as usize;
    Ok(builder.with_batch_size(rows.clamp(1, BATCH_ROWS)).build()?)
}

struct Reader {
    batches: ParquetRecordBatchReader,
    columns: Columns,
    batch: RecordBatch,
    taken: usize,
    limit: usize,
}

impl TableReader for Reader {
    fn columns(&self) -> Option<Columns> {
        Some(self.columns.clone())
    }

    fn next(&mut self) -> io::Result<Option<Line>> {
        while self.taken == self.batch.num_rows() {
            let Some(batch) = self.batches.next() else { return Ok(None) };
            (self.batch, self.taken) = (batch.map_err(io::Error::other)?, 0);
        }
        let values = arrow::values(&self.batch, self.taken);
        self.taken += 1;
        let fault =
            (values.iter().map(Value::weight).sum::<usize>() > self.limit).then(|| too_large(self.limit));
        Ok(Some(Line { columns: self.columns.clone(), values, fault }))
    }
}

pub(super) fn writer(scratch: &Path) -> Box<dyn TableWriter> {
    Box::new(Writer { scratch: scratch.into(), ..Writer::default() })
}

/// A file has one schema. When a row needs another, a new part begins, and the parts are joined at the end.
#[derive(Default)]
struct Writer {
    scratch: PathBuf,
    header: Header,
    /// A column that has had only nulls has the type `Null`.
    fields: Vec<Field>,
    /// The rows that are not written yet, by column.
    waiting: Vec<Vec<Value>>,
    rows: usize,
    weight: usize,
    source_batches: usize,
    parts: Vec<PathBuf>,
    part: Option<Part>,
}

struct Part {
    out: ArrowWriter<File>,
    schema: SchemaRef,
}

impl Part {
    fn create(path: &Path, schema: SchemaRef) -> io::Result<Part> {
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        Ok(Part { out: ArrowWriter::try_new(File::create(path)?, schema.clone(), Some(properties))?, schema })
    }

    fn write(&mut self, arrays: Result<Vec<ArrayRef>, arrow_schema::ArrowError>) -> io::Result<()> {
        let batch = arrays.and_then(|arrays| RecordBatch::try_new(self.schema.clone(), arrays));
        self.out.write(&batch.map_err(io::Error::other)?)?;
        if self.out.memory_size() > ROW_GROUP_BYTES {
            self.out.flush()?;
        }
        Ok(())
    }
}

impl Writer {
    /// The place of a column, which is added if it is new.
    fn place(&mut self, name: &str, likely: usize, field: Option<&Field>, has_rows: bool) -> usize {
        let place = self.header.place(name, likely);
        if place == self.fields.len() {
            let field = field.cloned().unwrap_or_else(|| Field::new(name, DataType::Null, true));
            self.fields.push(if has_rows { field.with_nullable(true) } else { field });
            self.waiting.push(vec![Value::Null; self.rows]);
        }
        place
    }

    fn place_cell(&mut self, index: usize, cell: &Cell) -> usize {
        let has_rows = self.rows > 0 || !self.parts.is_empty();
        self.place(&cell.column.name, index, cell.column.field.as_deref(), has_rows)
    }

    fn schema(&self) -> SchemaRef {
        let typed = |field: &Field| match field.data_type() {
            DataType::Null => field.clone().with_data_type(DataType::Utf8),
            _ => field.clone(),
        };
        Arc::new(Schema::new(self.fields.iter().map(typed).collect::<Vec<_>>()))
    }

    fn flush(&mut self) -> io::Result<()> {
        let schema = self.schema();
        if let Some(outgrown) = self.part.take_if(|part| part.schema != schema) {
            outgrown.out.close()?;
        }
        let part = match &mut self.part {
            Some(part) => part,
            None => {
                let path = self.scratch.join(format!("part-{}.parquet", self.parts.len()));
                self.parts.push(path.clone());
                self.part.insert(Part::create(&path, schema.clone())?)
            }
        };
        if self.rows > 0 {
            let columns = self.waiting.iter().zip(schema.fields());
            part.write(columns.map(|(values, field)| arrow::array(values, field.data_type())).collect())?;
        }
        self.waiting.iter_mut().for_each(Vec::clear);
        (self.rows, self.weight, self.source_batches) = (0, 0, 0);
        Ok(())
    }

    /// Makes the columns fit those of a file that the rows are appended to.
    fn take_in(&mut self, earlier: &Schema) {
        for field in &mut self.fields {
            field.set_nullable(field.is_nullable() || earlier.field_with_name(field.name()).is_err());
        }
        for field in earlier.fields() {
            let place = self.place(field.name(), 0, Some(field), true);
            widen(&mut self.fields[place], field.data_type(), field.is_nullable());
        }
    }

    fn join(&self) -> io::Result<PathBuf> {
        let (path, schema) = (self.scratch.join("joined.parquet"), self.schema());
        let mut joined = Part::create(&path, schema.clone())?;
        for part in &self.parts {
            for batch in batches(File::open(part)?)? {
                let batch = batch.map_err(io::Error::other)?;
                let fitted = |field: &Arc<Field>| match batch.column_by_name(field.name()) {
                    None => Ok(new_null_array(field.data_type(), batch.num_rows())),
                    Some(array) if array.data_type() == field.data_type() => Ok(array.clone()),
                    Some(array) => {
                        let values: Vec<_> =
                            (0..array.len()).map(|at| Value::Arrow(array.clone(), at)).collect();
                        arrow::array(&values, field.data_type())
                    }
                };
                joined.write(schema.fields().iter().map(fitted).collect())?;
            }
        }
        joined.out.close()?;
        Ok(path)
    }
}

fn widen(field: &mut Field, kind: &DataType, is_nullable: bool) {
    if kind != field.data_type() {
        field.set_data_type(arrow::common(field.data_type(), kind));
    }
    field.set_nullable(field.is_nullable() || is_nullable);
}

impl TableWriter for Writer {
    fn declare(&mut self, cells: &[Cell]) -> io::Result<()> {
        for (index, cell) in cells.iter().enumerate() {
            let place = self.place_cell(index, cell);
            if *self.fields[place].data_type() == DataType::Null {
                widen(&mut self.fields[place], arrow::type_for(&cell.value, &DataType::Null), false);
            }
        }
        Ok(())
    }

    fn write(&mut self, cells: &[Cell]) -> io::Result<()> {
        let mut is_from_new_batch = false;
        for (index, cell) in cells.iter().enumerate() {
            let place = self.place_cell(index, cell);
            if let (Value::Arrow(array, _), Some(Value::Arrow(last, _))) =
                (&*cell.value, self.waiting[place].last())
            {
                is_from_new_batch |= !Arc::ptr_eq(array, last);
            }
            self.weight += cell.value.weight();
            self.waiting[place].push(cell.value.clone().into_owned());
        }
        self.rows += 1;
        for (values, field) in self.waiting.iter_mut().zip(&mut self.fields) {
            values.resize(self.rows, Value::Null);
            let value = &values[self.rows - 1];
            let kind = arrow::type_for(value, field.data_type()).clone();
            widen(field, &kind, !field.is_nullable() && arrow::is_null(value));
        }
        self.source_batches += usize::from(is_from_new_batch);
        let is_full =
            self.rows == BATCH_ROWS || self.weight > BATCH_BYTES || self.source_batches == SOURCE_BATCHES;
        if is_full { self.flush() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>, earlier: Option<&Path>) -> io::Result<PathBuf> {
        // Other readers refuse a file without columns.
        if self.fields.is_empty() && earlier.is_none() {
            self.place(crate::rows::row::SOURCE, 0, None, false);
        }
        if !self.fields.is_empty() {
            self.flush()?;
        }
        self.part.take().map(|part| part.out.close()).transpose()?;
        match (earlier, &self.parts[..]) {
            (None, [only]) => return Ok(only.clone()),
            (None, _) => {}
            (Some(earlier), _) => {
                self.take_in(&batches(File::open(earlier)?)?.schema());
                self.parts.insert(0, earlier.into());
            }
        }
        self.join()
    }
}
