//! Parquet.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::batcher::{Batcher, fitted};
use super::{Cell, Line, ReadOptions, TableReader, TableWriter, arrow, too_large};
use crate::rows::{Columns, Value};

pub(super) const BATCH_ROWS: usize = 1024;
pub(super) const BATCH_BYTES: usize = 1 << 20;
const ROW_GROUP_BYTES: usize = 32 << 20;

pub type Batches = Box<dyn Iterator<Item = io::Result<RecordBatch>> + Send>;

pub(super) fn reader(file: File, options: &ReadOptions) -> io::Result<Box<dyn TableReader>> {
    let (batches, _) = batches(file)?;
    Ok(rows_of(
        batches.schema(),
        Box::new(batches.map(|batch| batch.map_err(io::Error::other))),
        options.max_row_size,
    ))
}

pub fn rows_of(schema: SchemaRef, batches: Batches, max_row_size: usize) -> Box<dyn TableReader> {
    let (columns, batch) = (arrow::columns(&schema), RecordBatch::new_empty(schema));
    Box::new(Reader { batches, columns, batch, taken: 0, limit: max_row_size })
}

/// Reads in batches of about [`BATCH_BYTES`], however large the cells are. Also gives the number of rows.
pub fn batches(file: File) -> io::Result<(ParquetRecordBatchReader, u64)> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
    let row_sizes = builder.metadata().row_groups().iter().map(|group| {
        let unencoded = group.columns().iter().filter_map(|column| column.unencoded_byte_array_data_bytes());
        unencoded.fold(0, i64::saturating_add).max(group.total_byte_size()) / group.num_rows().max(1)
    });
    let rows = BATCH_BYTES / row_sizes.max().unwrap_or(1).max(1) as usize;
    let total = builder.metadata().file_metadata().num_rows().unsigned_abs();
    Ok((builder.with_batch_size(rows.clamp(1, BATCH_ROWS)).build()?, total))
}

struct Reader {
    batches: Batches,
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
            (self.batch, self.taken) = (batch?, 0);
        }
        let values = arrow::values(&self.batch, self.taken);
        self.taken += 1;
        let fault =
            (values.iter().map(Value::weight).sum::<usize>() > self.limit).then(|| too_large(self.limit));
        Ok(Some(Line { columns: self.columns.clone(), values, fault }))
    }
}

/// Every Parquet file is written this way, so that memory stays small and all readers can open it.
pub fn file_writer<W: io::Write + Send>(out: W, schema: SchemaRef) -> io::Result<ArrowWriter<W>> {
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    Ok(ArrowWriter::try_new(out, schema, Some(properties))?)
}

pub fn write_batch<W: io::Write + Send>(out: &mut ArrowWriter<W>, batch: &RecordBatch) -> io::Result<()> {
    out.write(batch)?;
    if out.memory_size() > ROW_GROUP_BYTES {
        out.flush()?;
    }
    Ok(())
}

/// Batches in scratch files. A file has one schema, so when a batch has another, a new part begins.
pub struct Parts {
    scratch: PathBuf,
    paths: Vec<PathBuf>,
    open: Option<(ArrowWriter<File>, SchemaRef)>,
}

impl Parts {
    pub fn new(scratch: &Path) -> Parts {
        Parts { scratch: scratch.into(), paths: Vec::new(), open: None }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    pub fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        if self.open.as_ref().is_some_and(|(_, had)| had != batch.schema_ref()) {
            self.close()?;
        }
        let (out, _) = match &mut self.open {
            Some(part) => part,
            None => {
                let path = self.scratch.join(format!("part-{}.parquet", self.paths.len()));
                self.paths.push(path.clone());
                self.open.insert((file_writer(File::create(path)?, batch.schema())?, batch.schema()))
            }
        };
        write_batch(out, batch)
    }

    fn close(&mut self) -> io::Result<()> {
        Ok(self.open.take().map(|(out, _)| out.close()).transpose().map(drop)?)
    }

    /// Gives all the batches to `take`, in order.
    pub fn read(&mut self, mut take: impl FnMut(RecordBatch) -> io::Result<()>) -> io::Result<()> {
        self.close()?;
        self.paths.iter().try_for_each(|part| read(part, &mut take))
    }
}

fn read(path: &Path, mut take: impl FnMut(RecordBatch) -> io::Result<()>) -> io::Result<()> {
    batches(File::open(path)?)?.0.try_for_each(|batch| take(batch.map_err(io::Error::other)?))
}

pub(super) fn writer(scratch: &Path, takes_rejects: bool) -> Box<dyn TableWriter> {
    Box::new(Writer { batcher: Batcher::default(), parts: Parts::new(scratch), takes_rejects })
}

/// If there is more than one part at the end, they are joined.
struct Writer {
    batcher: Batcher,
    parts: Parts,
    takes_rejects: bool,
}

impl Writer {
    /// Readers of a table count on its types. A column becomes text only where a reject would else be lost.
    fn keep_types(&mut self, path: &Path) -> io::Result<()> {
        let earlier = batches(File::open(path)?)?.0.schema();
        self.batcher.take_in(&earlier);
        for old in earlier.fields().iter().filter(|old| *old.data_type() != DataType::Null) {
            let place = self.batcher.place(old.name(), 0, None, true);
            let widened = &mut self.batcher.fields[place];
            if widened.data_type() == old.data_type() {
                continue;
            }
            let fits = |batch: RecordBatch, field: &Field| {
                fitted(&batch, &Schema::new([field.clone().with_nullable(true).into()]).into()).map(drop)
            };
            match self.parts.read(|batch| fits(batch, old)) {
                Ok(()) => *widened = Field::clone(old).with_nullable(true),
                Err(_)
                    if widened.data_type().is_numeric()
                        && read(path, |batch| fits(batch, widened)).is_ok() => {}
                Err(_) if self.takes_rejects => widened.set_data_type(DataType::Utf8),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.parts.write(&self.batcher.take(&self.batcher.schema())?)
    }

    fn join(&mut self) -> io::Result<PathBuf> {
        let (path, schema) = (self.parts.scratch.join("joined.parquet"), self.batcher.schema());
        let mut joined = file_writer(File::create(&path)?, schema.clone())?;
        self.parts.read(|batch| write_batch(&mut joined, &fitted(&batch, &schema)?))?;
        joined.close()?;
        Ok(path)
    }
}

impl TableWriter for Writer {
    fn declare(&mut self, cells: &[Cell]) -> io::Result<()> {
        self.batcher.declare(cells);
        Ok(())
    }

    fn write(&mut self, cells: &[Cell]) -> io::Result<()> {
        if self.batcher.push(cells) { self.flush() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>, earlier: Option<&Path>) -> io::Result<PathBuf> {
        // Other readers refuse a file without columns.
        if self.batcher.fields.is_empty() && earlier.is_none() {
            self.batcher.place(crate::rows::row::SOURCE, 0, None, false);
        }
        if !self.batcher.fields.is_empty() {
            self.flush()?;
        }
        self.parts.close()?;
        match (earlier, &self.parts.paths[..]) {
            (None, [only]) => return Ok(only.clone()),
            (None, _) => {}
            (Some(earlier), _) => {
                self.keep_types(earlier)?;
                self.parts.paths.insert(0, earlier.into());
            }
        }
        self.join()
    }
}
