//! Reading a data set's rows, in the order in which they were written if they were dealt out in turn.

use std::fs::File;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::manage::Dataset;
use super::{Column, Result, SegmentFile, fault};
use crate::rows::table::batcher::fitted;
use crate::rows::table::parquet::FileReader;
use crate::rows::table::widening::{common, is_same_kind};

/// The batches of some files, one file after another.
struct Lane {
    files: std::vec::IntoIter<(PathBuf, SegmentFile)>,
    reader: Option<(PathBuf, FileReader)>,
    /// Read, and not yet given out.
    rest: Option<RecordBatch>,
}

/// A data set's rows.
pub struct Batches {
    schema: SchemaRef,
    /// Last first. Each is read from its lanes in turn, a row from each.
    groups: Vec<Vec<Lane>>,
}

impl Dataset {
    /// The rows of one partition, or of all. Every file is checked before a row is given out.
    pub fn batches(&self, only: Option<usize>) -> Result<Batches> {
        let is_wanted = |partition: &usize| only.is_none_or(|only| only == *partition);
        let wanted: Vec<_> =
            self.descriptor.files().map(|(_, file)| file).filter(|file| is_wanted(&file.partition)).collect();
        wanted.iter().try_for_each(|file| self.verify(file))?;
        let schema = self.schema(wanted.last().copied())?;
        let mut groups = Vec::new();
        for segment in self.descriptor.segments.iter().rev() {
            let lanes = (0..segment.partitions).filter(is_wanted).map(|partition| {
                let files = segment.files.iter().filter(|file| file.partition == partition);
                let files: Vec<_> = files.map(|file| (self.locate(file), file.clone())).collect();
                Lane { files: files.into_iter(), reader: None, rest: None }
            });
            match segment.partition_by {
                None => groups.push(lanes.collect()),
                Some(_) => groups.extend(lanes.rev().map(|lane| vec![lane])),
            }
        }
        Ok(Batches { schema, groups })
    }

    /// The descriptor's columns. A file knows more of them than their types, such as that a text is JSON.
    fn schema(&self, file: Option<&SegmentFile>) -> Result<SchemaRef> {
        let found =
            file.map(|file| open(&self.locate(file), file)).transpose()?.map(|reader| reader.schema());
        let field = |column: &Column| {
            let own = found.iter().flat_map(|found| found.fields()).find(|field| column.describes(field));
            own.map_or_else(|| column.field(), |field| Ok(Field::clone(field)))
        };
        Ok(Schema::new(self.descriptor.columns.iter().map(field).collect::<Result<Vec<_>>>()?).into())
    }
}

pub(super) fn damaged(path: &Path, why: impl std::fmt::Display) -> Box<crate::message::Message> {
    fault("dataset.segment", format!("the segment file {} {why}", path.display()))
}

fn open(path: &Path, entry: &SegmentFile) -> Result<FileReader> {
    let file = File::open(path).map_err(|e| damaged(path, format!("cannot be read: {e}")))?;
    let reader = FileReader::open(file).map_err(|e| damaged(path, format!("is damaged: {e}")))?;
    let rows = reader.rows();
    if rows != entry.rows {
        return Err(damaged(path, format!("has {rows} row(s), but the descriptor lists {}", entry.rows)));
    }
    Ok(reader)
}

/// A segment of rejects may have fewer or narrower columns than the data set has come to have.
fn widened(path: &Path, batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let fits = |own: &arrow_schema::FieldRef| {
        let holds_it = |field: &Field| {
            // The keys of a dictionary are read wider than version 0.1 listed them.
            let (own, listed) = (own.data_type(), field.data_type());
            common(own, listed) == *listed
                || (matches!(own, DataType::Dictionary(..)) && is_same_kind(own, listed))
        };
        schema.field_with_name(own.name()).is_ok_and(holds_it)
    };
    if batch.schema_ref() == schema {
        return Ok(batch.clone());
    }
    let fitting = batch.schema_ref().fields().iter().all(fits).then(|| fitted(batch, schema).ok());
    fitting.flatten().ok_or_else(|| damaged(path, "does not have the columns that the descriptor lists"))
}

impl Lane {
    /// How many rows are at hand; 0 at the end.
    fn fill(&mut self, schema: &SchemaRef) -> Result<usize> {
        loop {
            if let Some(rows @ 1..) = self.rest.as_ref().map(RecordBatch::num_rows) {
                return Ok(rows);
            }
            if let Some((path, reader)) = &mut self.reader
                && let Some(batch) = reader.next()
            {
                let batch = batch.map_err(|e| damaged(path, format!("is damaged: {e}")))?;
                self.rest = Some(widened(path, &batch, schema)?);
            } else if let Some((path, entry)) = self.files.next() {
                self.reader = Some((path.clone(), open(&path, &entry)?));
            } else {
                self.reader = None;
                return Ok(0);
            }
        }
    }

    fn take(&mut self, rows: usize) -> Option<RecordBatch> {
        let rest = self.rest.take()?;
        self.rest = Some(rest.slice(rows, rest.num_rows() - rows));
        Some(rest.slice(0, rows))
    }
}

impl Batches {
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        while let Some(lanes) = self.groups.last_mut() {
            let at_hand = lanes.iter_mut().map(|lane| lane.fill(&self.schema)).collect::<Result<Vec<_>>>()?;
            let Some(&rows) = at_hand.iter().filter(|&&rows| rows > 0).min() else {
                self.groups.pop();
                continue;
            };
            let open = lanes.iter_mut().zip(at_hand).filter(|&(_, at_hand)| at_hand > 0);
            let mut parts: Vec<_> = open.filter_map(|(lane, _)| lane.take(rows)).collect();
            if parts.len() == 1 {
                return Ok(parts.pop());
            }
            let order: Vec<_> =
                (0..rows).flat_map(|row| (0..parts.len()).map(move |part| (part, row))).collect();
            let batch =
                arrow_select::interleave::interleave_record_batch(&parts.iter().collect::<Vec<_>>(), &order);
            return batch
                .map(Some)
                .map_err(|e| fault("dataset.segment", format!("the files of a segment do not agree: {e}")));
        }
        Ok(None)
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().inspect_err(|_| self.groups.clear()).transpose()
    }
}
