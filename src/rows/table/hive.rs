//! A table that Spark, Hive or pyarrow has written as a folder: `day=2024-03-04/part-0.parquet`.

use std::io;
use std::path::Path;
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::{Line, TableReader};
use crate::rows::{Column, Columns, Value};

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

fn folders(path: &Path) -> impl Iterator<Item = &str> {
    path.parent().into_iter().flatten().filter_map(|name| name.to_str())
}

/// Whether the file at this relative path lies in a folder such as `_temporary`, which holds no rows of the table.
pub fn is_bookkeeping(path: &Path) -> bool {
    folders(path).any(|name| name.starts_with('.') || (name.starts_with('_') && !name.contains('=')))
}

/// Gives the rows of the file at this relative path a column for each folder that is named `key=value`.
pub fn with_partitions(reader: Box<dyn TableReader>, path: &Path) -> Box<dyn TableReader> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs = folders(path).filter_map(|name| name.split_once('=')).filter(|(key, _)| !key.is_empty());
    let partitions: Vec<_> =
        pairs.map(|(key, value)| (decoded(key), (value != NULL).then(|| decoded(value)).into())).collect();
    if partitions.is_empty() {
        return reader;
    }
    let own = reader.columns().unwrap_or_default();
    Box::new(Partitioned { widened: widened(&own, &partitions), reader, partitions, own })
}

struct Partitioned {
    reader: Box<dyn TableReader>,
    partitions: Vec<(String, Value)>,
    /// The file's columns in the last row, and the same with the partitions' columns and values.
    own: Columns,
    widened: (Columns, Vec<Value>),
}

/// A column that the file has itself stays as it is.
fn widened(own: &Columns, partitions: &[(String, Value)]) -> (Columns, Vec<Value>) {
    let (mut columns, mut values) = (own.to_vec(), Vec::new());
    for (key, value) in partitions {
        if !columns.iter().any(|column| column.name == *key) {
            columns.push(Column::new(key));
            values.push(value.clone());
        }
    }
    (columns.into(), values)
}

impl TableReader for Partitioned {
    fn columns(&self) -> Option<Columns> {
        self.reader.columns().map(|_| self.widened.0.clone())
    }

    fn next(&mut self) -> io::Result<Option<Line>> {
        let Some(mut line) = self.reader.next()? else { return Ok(None) };
        if !Arc::ptr_eq(&line.columns, &self.own) {
            (self.widened, self.own) = (widened(&line.columns, &self.partitions), line.columns);
        }
        line.values.extend_from_slice(&self.widened.1);
        Ok(Some(Line { columns: self.widened.0.clone(), ..line }))
    }
}
