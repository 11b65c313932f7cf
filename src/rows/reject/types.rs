//! The types of a reject's columns, so that each cell comes back as it went in, from a table of any format.
//!
//! | type | the cell was |
//! |---|---|
//! | `text` | text, or null |
//! | `csv` | text from a table that cannot tell null from the empty text |
//! | `json` | a number, a boolean, an array or an object of JSON |
//! | `binary` | bytes |
//! | any other | of this Arrow type |

use serde_json::value::RawValue;

use crate::rows::{Column, Value};

pub(super) fn name(column: &Column, value: &Value) -> String {
    #[cfg(feature = "parquet")]
    match (&column.field, value) {
        (Some(field), _) => return crate::rows::table::parquet::own_type(field).to_string(),
        (None, Value::Arrow(array, _)) => return array.data_type().to_string(),
        _ => {}
    }
    match value {
        _ if column.is_empty_null => "csv".into(),
        Value::Json(_) => "json".into(),
        Value::Bytes(_) => "binary".into(),
        _ => "text".into(),
    }
}

/// The column `name` and the value in `cell` as the type `kind` has them. The value is an error, with the cell
/// as it is, if it does not fit that type.
pub(super) fn restored(
    name: &str,
    kind: &str,
    cell: Value,
    was_null: bool,
) -> (Column, Result<Value, Value>) {
    let column = Column { is_empty_null: kind == "csv", ..Column::new(name) };
    let is_empty = cell.raw().is_some_and(<[u8]>::is_empty);
    let cell = if is_empty && (was_null || kind == "json") { Value::Null } else { cell };
    #[cfg(feature = "parquet")]
    if let Ok(kind) = kind.parse::<arrow_schema::DataType>() {
        let field = std::sync::Arc::new(crate::rows::table::parquet::with_wide_keys(
            arrow_schema::Field::new(name, kind, true),
        ));
        let value = crate::rows::table::arrow::converted(&cell, &field).ok_or(cell);
        return (Column { field: Some(field), ..column }, value);
    }
    let text = match cell {
        Value::Text(text) => text,
        // Only JSON Lines holds these, and there they are as they went in, or as somebody has typed them.
        Value::Json(_) => return (column, Ok(cell)),
        _ => match cell.to_text() {
            Some(text) => text.into_owned(),
            None => return (column, Ok(Value::Null)),
        },
    };
    let is_json = || !text.contains(['\n', '\r']) && serde_json::from_str::<&RawValue>(&text).is_ok();
    let mut value = match kind {
        "json" if is_json() => Value::Json(text),
        _ => Value::Text(text),
    };
    if kind == "binary" {
        value.restore_bytes();
    }
    (column, Ok(value))
}
