//! A row: named columns, and the document that goes with them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::{Content, Earlier, Failure, Value};
use crate::log::Place;
use crate::message::{Message, shown};

/// The one column of a row that is a file.
pub(super) const SOURCE: &str = "source";

/// A column's name, and its type if its source has types.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    /// Whether its source writes null and the empty text alike, as CSV does.
    pub is_empty_null: bool,
    #[cfg(feature = "parquet")]
    pub field: Option<arrow_schema::FieldRef>,
}

impl Column {
    pub fn new(name: impl Into<String>) -> Column {
        Column {
            name: name.into(),
            is_empty_null: false,
            #[cfg(feature = "parquet")]
            field: None,
        }
    }
}

/// Rows of one shape share one allocation, so a change of shape shows in the pointer.
pub type Columns = Arc<[Column]>;

/// The file that a row comes from. The rows of a table share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The path as the user gave it.
    pub source: String,
    /// The file that relative schema hints start from.
    pub base: Option<PathBuf>,
    /// Its name in a folder target, relative to that.
    pub name: PathBuf,
    /// If the document is a file that one of the row's cells names, the table that the path starts from.
    pub named_in: Option<PathBuf>,
    /// The file in which a reject target has kept the document.
    pub saved_as: Option<PathBuf>,
}

impl Origin {
    pub fn new(source: impl Into<String>, base: Option<PathBuf>, name: impl Into<PathBuf>) -> Origin {
        Origin { source: source.into(), base, name: name.into(), named_in: None, saved_as: None }
    }
}

/// One row on its way from a source to a target.
#[derive(Debug)]
pub struct Row {
    pub(crate) origin: Arc<Origin>,
    /// Its number in a table, from 1. The header and blank rows do not count.
    pub number: Option<u64>,
    /// Its number among the records of a document, from 1.
    pub record: Option<u64>,
    /// How many of the records that follow it stands for too. They have passed, and are only counted.
    pub(crate) followers: u32,
    /// For a record, the start tags that it stood in. Empty for a file that was to be cut into records.
    pub(crate) envelope: Option<Arc<str>>,
    /// For a record, the faults that it has within its file, each with the later stage that is to find it.
    pub(crate) foreseen: Vec<(usize, Message)>,
    pub(crate) columns: Columns,
    /// One for each column.
    pub(crate) values: Vec<Value>,
    pub(crate) content: Content,
    /// Why the source could not make a proper row of it. The first stage refuses it for that.
    pub(crate) fault: Option<Box<Message>>,
    /// Why it was rejected before, if it comes from a reject target.
    pub(crate) earlier: Option<Box<Earlier>>,
}

impl Row {
    /// A document in memory, as a row with the one column `source`.
    pub fn bytes(source: impl Into<String>, document: impl Into<Vec<u8>>) -> Row {
        let source = source.into();
        let origin = Origin::new(&source, None, Path::new(&source).file_name().unwrap_or_default());
        Row::file(Arc::new(origin), Content::Bytes(document.into()))
    }

    /// A document of its own, as a row with the one column `source`.
    pub(crate) fn file(origin: Arc<Origin>, content: Content) -> Row {
        static COLUMNS: LazyLock<Columns> = LazyLock::new(|| Arc::new([Column::new(SOURCE)]));
        let values = vec![origin.source.as_str().into()];
        Row::new(origin, COLUMNS.clone(), values, content)
    }

    pub(crate) fn new(origin: Arc<Origin>, columns: Columns, values: Vec<Value>, content: Content) -> Row {
        Row {
            origin,
            number: None,
            record: None,
            followers: 0,
            envelope: None,
            foreseen: Vec::new(),
            columns,
            values,
            content,
            fault: None,
            earlier: None,
        }
    }

    /// The path of its file as the user gave it, or the name given to [`Self::bytes`].
    pub fn source(&self) -> &str {
        &self.origin.source
    }

    /// Its document, if that is in memory, as it always is for a row from [`Self::bytes`].
    pub fn document(&self) -> Option<&[u8]> {
        match &self.content {
            Content::Bytes(bytes) => Some(bytes),
            Content::Cell(at) => self.values[*at].raw(),
            _ => None,
        }
    }

    /// How many rows it counts as.
    pub(crate) fn count(&self) -> u64 {
        1 + u64::from(self.followers)
    }

    #[doc(hidden)]
    pub fn place(&self) -> Place<'_> {
        Place { source: &self.origin.source, row: self.number, record: self.record }
    }

    pub(crate) fn get(&self, column: &str) -> Option<&Value> {
        self.values.get(self.columns.iter().position(|it| it.name == column)?)
    }

    /// Puts `content` in the place of the row's document: in its cell, if it is in one.
    pub(crate) fn replace_content(&mut self, content: Content) {
        match (&self.content, content) {
            (&Content::Cell(index), Content::Bytes(bytes)) if self.values[index].as_bytes().is_some() => {
                self.values[index] = Value::Bytes(bytes);
            }
            (&Content::Cell(index), Content::Bytes(bytes)) => {
                self.values[index] =
                    String::from_utf8(bytes).map_or_else(|e| Value::Bytes(e.into_bytes()), Value::Text);
            }
            (_, content) => self.content = content,
        }
    }

    /// Its name in a folder target. A cell and a record are named after their file, with their numbers.
    pub(super) fn file_name(&self) -> PathBuf {
        let cell = self.number.filter(|_| matches!(self.content, Content::Cell(_)));
        if cell.is_none() && self.record.is_none() {
            return self.origin.name.clone();
        }
        let mut name = self.origin.name.file_stem().unwrap_or_default().to_owned();
        cell.iter().chain(&self.record).for_each(|number| name.push(format!("-{number}")));
        name.push(".xml");
        self.origin.name.with_file_name(name)
    }

    /// Roughly how much memory it takes, or will take once its document is loaded.
    pub(crate) fn weight(&self) -> usize {
        size_of::<Row>() + self.content.weight() + self.values.iter().map(Value::weight).sum::<usize>()
    }
}

/// Adds the same columns to one row after another.
#[derive(Clone, Debug, Default)]
pub struct AddedColumns {
    columns: Vec<Column>,
    /// The last row's columns, before and after.
    last: Option<(Columns, Columns)>,
}

impl AddedColumns {
    pub fn new(names: Vec<String>) -> AddedColumns {
        AddedColumns::typed(names.into_iter().map(Column::new).collect())
    }

    pub fn typed(columns: Vec<Column>) -> AddedColumns {
        AddedColumns { columns, last: None }
    }

    /// Gives `row` a value for each name. A column that it has already is an error, unless the row
    /// comes from a reject target, which holds what an earlier run added: then that is replaced.
    pub fn add(&mut self, row: &mut Row, values: impl IntoIterator<Item = Value>) -> Result<(), Failure> {
        let after = match &self.last {
            Some((before, after)) if Arc::ptr_eq(before, &row.columns) => after.clone(),
            _ => self.last.insert((row.columns.clone(), self.widened(row)?)).1.clone(),
        };
        row.values.resize(after.len(), Value::Null);
        for (Column { name, .. }, value) in self.columns.iter().zip(values) {
            if let Some(index) = after.iter().rposition(|column| column.name == *name) {
                row.values[index] = value;
            }
        }
        row.columns = after;
        Ok(())
    }

    fn widened(&self, row: &Row) -> Result<Columns, Failure> {
        let mut columns = row.columns.to_vec();
        for added @ Column { name, .. } in &self.columns {
            match columns.iter_mut().find(|column| column.name == *name) {
                None => columns.push(added.clone()),
                Some(column) if row.earlier.is_some() => *column = added.clone(),
                Some(_) => {
                    let text = format!("cannot add the column `{}`: the input has one already", shown(name));
                    return Err(Failure::setup("run.columns", text));
                }
            }
        }
        Ok(columns.into())
    }
}
