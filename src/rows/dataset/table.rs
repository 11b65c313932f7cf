//! A data set as one more table that rows are read from and written to.

use std::io;
use std::path::{Path, PathBuf};

use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::{Dataset, DatasetOptions, Descriptor, Result, Writer, fault};
use crate::message::Message;
use crate::rows::table::batcher::{Batcher, fitted};
use crate::rows::table::{Cell, ReadOptions, TableReader, TableWriter, arrow, parquet};
use crate::rows::{Content, IfExists, TargetOptions};

pub fn reader(content: &Content, options: &ReadOptions) -> Result<Box<dyn TableReader>> {
    let Content::File(path) = content else {
        return Err(fault(
            "dataset.descriptor",
            "a data set cannot be read from a pipe or an archive".to_owned(),
        ));
    };
    let batches = Dataset::open(path)?.batches(None)?;
    Ok(parquet::rows_of(batches.schema(), Box::new(batches.map(|batch| batch.map_err(as_io))), options))
}

/// Unlike the other writers it writes in place, so its `finish` is what publishes the rows.
pub fn writer(TargetOptions { path, if_exists, dataset, .. }: TargetOptions) -> Box<dyn TableWriter> {
    let earlier = Descriptor::read(path)
        .and_then(|found| found.schema())
        .ok()
        .filter(|_| if_exists == IfExists::Append);
    let (path, options) = (path.to_owned(), dataset.clone());
    Box::new(RowWriter { path, options, if_exists, earlier, batcher: Batcher::default(), writer: None })
}

fn as_io(fault: Box<Message>) -> io::Error {
    io::Error::other(*fault)
}

struct RowWriter {
    path: PathBuf,
    options: DatasetOptions,
    if_exists: IfExists,
    /// The columns of the data set that is appended to.
    earlier: Option<SchemaRef>,
    batcher: Batcher,
    writer: Option<(Writer, SchemaRef)>,
}

impl RowWriter {
    /// The rows' columns. One that has had only nulls, or only narrower numbers, takes the type that it has already.
    fn schema(&self) -> SchemaRef {
        let settled = |(seen, field): (&Field, &std::sync::Arc<Field>)| {
            let (seen, earlier) = (
                seen.data_type(),
                self.earlier.as_ref().and_then(|it| it.field_with_name(field.name()).ok()),
            );
            let holds = |old: &&DataType| {
                *seen == DataType::Null || (old.is_numeric() && arrow::common(old, seen) == **old)
            };
            let kind = earlier.map(Field::data_type).filter(holds).unwrap_or(field.data_type());
            Field::clone(field).with_data_type(kind.clone()).with_nullable(true)
        };
        let own = self.batcher.schema();
        Schema::new(self.batcher.fields.iter().zip(own.fields()).map(settled).collect::<Vec<_>>()).into()
    }

    /// Writes the waiting rows. If they need wider columns, the rows before them are written again.
    fn flush(&mut self) -> io::Result<()> {
        let schema = self.schema();
        let writer = match self.writer.take() {
            Some((writer, had)) if had == schema => writer,
            outgrown => {
                let mut writer =
                    Writer::create(&self.path, &schema, &self.options, self.if_exists).map_err(as_io)?;
                if let Some((mut outgrown, _)) = outgrown {
                    for batch in outgrown.written().map_err(as_io)? {
                        writer.write(&fitted(&batch.map_err(as_io)?, &schema)?).map_err(as_io)?;
                    }
                }
                writer
            }
        };
        let batch = self.batcher.take(&schema)?;
        let (writer, _) = self.writer.insert((writer, schema));
        writer.write(&batch).map_err(as_io)
    }
}

impl TableWriter for RowWriter {
    fn declare(&mut self, cells: &[Cell]) -> io::Result<()> {
        self.batcher.declare(cells);
        Ok(())
    }

    fn write(&mut self, cells: &[Cell]) -> io::Result<()> {
        if self.batcher.push(cells) { self.flush() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>, _: Option<&Path>) -> io::Result<PathBuf> {
        if self.batcher.fields.is_empty() {
            self.batcher.place(crate::rows::row::SOURCE, 0, None, false);
        }
        if self.batcher.has_rows || self.earlier.is_none() {
            self.flush()?;
            self.writer.take().map(|(writer, _)| writer.publish()).transpose().map_err(as_io)?;
        }
        Ok(self.path)
    }
}
