//! What pandas notes in a Parquet file: each column's dtype, and which columns are the index.
//!
//! Without it, pandas reads integers with a null among them as rounded floats. Each column carries its own part of
//! the note, since a target has other columns than its source.

use arrow_schema::{Field, FieldRef, Fields};
use serde_json::{Value, json};

pub const KEY: &str = "pandas";
/// In a field's metadata: its Arrow type, its entry in the note, and the note's indexes that go with it.
const NOTE: &str = "xmlgate:pandas";

pub fn noted(fields: &Fields, note: Option<&str>) -> Fields {
    let note: Value = note.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let list = |key: &str| note[key].as_array().into_iter().flatten();
    let noted = |(at, field): (usize, &FieldRef)| {
        let mut field = Field::clone(field);
        if let Some(entry) = list("columns").find(|entry| entry["field_name"] == **field.name()) {
            // A range has no column. pandas ignores it once the number of rows is another.
            let is_own = |index: &&Value| **index == **field.name() || (index.is_object() && at == 0);
            let own = json!([
                field.data_type().to_string(),
                entry,
                list("index_columns").filter(is_own).collect::<Vec<_>>()
            ]);
            field.metadata_mut().insert(NOTE.to_owned(), own.to_string());
        }
        field
    };
    fields.iter().enumerate().map(noted).collect()
}

/// The note for those of the fields that have theirs, and still have the type that it describes.
pub fn assembled(fields: &Fields) -> Option<String> {
    let own = |field: &FieldRef| {
        let (kind, entry, indexes): (String, Value, Vec<Value>) =
            serde_json::from_str(field.metadata().get(NOTE)?).ok()?;
        (kind == field.data_type().to_string() && entry["field_name"] == **field.name())
            .then_some((entry, indexes))
    };
    let (columns, indexes): (Vec<_>, Vec<_>) = fields.iter().filter_map(own).unzip();
    let note = json!({"index_columns": indexes.concat(), "column_indexes": [], "columns": columns});
    (!columns.is_empty()).then(|| note.to_string())
}
