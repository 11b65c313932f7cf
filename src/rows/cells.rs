//! A row's cells, and the columns that name them.

use std::sync::Arc;

use super::{Failure, Row, Value};
use crate::columns;
use crate::message::shown;

/// A column's name, and its type if its source has types.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    /// Whether its source writes null and the empty text alike, as CSV does.
    pub is_empty_null: bool,
    /// Present if it is that of a typed field.
    pub typed: Option<Arc<columns::Column>>,
    #[cfg(feature = "parquet")]
    pub field: Option<arrow_schema::FieldRef>,
}

impl Column {
    pub fn new(name: impl Into<String>) -> Column {
        Column {
            name: name.into(),
            is_empty_null: false,
            typed: None,
            #[cfg(feature = "parquet")]
            field: None,
        }
    }

    pub fn typed(column: &Arc<columns::Column>) -> Column {
        Column {
            typed: Some(column.clone()),
            #[cfg(feature = "parquet")]
            field: Some(arrow_schema::Field::new(&column.name, column.ty.data_type(), true).into()),
            ..Column::new(&column.name)
        }
    }

    /// Whether a table can know its type without a value.
    pub(super) fn has_type(&self) -> bool {
        #[cfg(feature = "parquet")]
        return self.field.is_some();
        #[cfg(not(feature = "parquet"))]
        self.typed.is_some()
    }

    /// The column as a reject has it, if that has it at all. See [`Cells::make_text`].
    pub(super) fn in_reject(&self) -> Option<Column> {
        match &self.typed {
            Some(typed) => (!typed.is_automatic).then(|| Column::new(&self.name)),
            None => Some(self.clone()),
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
    /// Gives each typed field the text that its document has, which may be what a row is rejected for. The columns
    /// of `--all-fields` go, since they only repeat the document.
    pub(crate) fn make_text(&mut self) {
        if self.columns.iter().all(|column| column.typed.is_none()) {
            return;
        }
        let written = |value| match value {
            Value::Typed(column, value) => {
                column.ty.spell(&value, true).map(|(text, _)| text.into_owned()).into()
            }
            other => other,
        };
        let cells = self.columns.iter().zip(std::mem::take(&mut self.values));
        let (columns, values): (Vec<_>, _) =
            cells.filter_map(|(column, value)| Some((column.in_reject()?, written(value)))).unzip();
        *self = Cells { columns: columns.into(), values };
    }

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
