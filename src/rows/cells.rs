//! A row's cells, and the columns that name them.

use std::sync::Arc;

use super::{Failure, Row, Value};
use crate::message::shown;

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

/// Rows with the same columns share one allocation, so a change of columns shows in the pointer.
pub type Columns = Arc<[Column]>;

#[derive(Clone, Debug, Default)]
pub struct Cells {
    pub columns: Columns,
    /// One for each column.
    pub values: Vec<Value>,
}

impl Cells {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(self.position(name)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Column, &Value)> {
        self.columns.iter().zip(&self.values)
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
    pub fn new(columns: impl IntoIterator<Item = Column>) -> AddedColumns {
        AddedColumns { columns: columns.into_iter().collect(), last: None }
    }

    /// Gives `row` a value for each column. One that it has already is an error, unless the row comes from
    /// a reject target: that holds what an earlier run added, which is replaced.
    pub fn add(&mut self, row: &mut Row, values: impl IntoIterator<Item = Value>) -> Result<(), Failure> {
        let after = match &self.last {
            Some((before, after)) if Arc::ptr_eq(before, &row.cells.columns) => after.clone(),
            _ => self.last.insert((row.cells.columns.clone(), self.widened(row)?)).1.clone(),
        };
        row.cells.values.resize(after.len(), Value::Null);
        row.cells.columns = after;
        self.set(row, values);
        Ok(())
    }

    /// Gives new values to a row that has the columns already.
    pub fn set(&self, row: &mut Row, values: impl IntoIterator<Item = Value>) {
        for (Column { name, .. }, value) in self.columns.iter().zip(values) {
            if let Some(index) = row.cells.columns.iter().rposition(|column| column.name == *name) {
                row.cells.values[index] = value;
            }
        }
    }

    fn widened(&self, row: &Row) -> Result<Columns, Failure> {
        let mut columns = row.cells.columns.to_vec();
        for added @ Column { name, .. } in &self.columns {
            match columns.iter_mut().find(|column| column.name == *name) {
                None => columns.push(added.clone()),
                Some(column) if row.origin.prior.is_some() => *column = added.clone(),
                Some(_) => {
                    let text = format!("cannot add the column `{}`: the input has one already", shown(name));
                    return Err(Failure::setup("run.columns", text));
                }
            }
        }
        Ok(columns.into())
    }
}
