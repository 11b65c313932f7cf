//! What the formats for CI have in common.

use std::io::{self, Write};
use std::path::Path;

use crate::log::Level;
use crate::message::{Message, Position, visible};
use crate::resolve::display_path;
use crate::rows::Row;

/// A message, at a place that a CI system can point to.
pub struct Annotation {
    pub level: Level,
    pub id: String,
    /// Relative to the working folder if it lies there, as that is the repository's root in CI.
    pub file: Option<String>,
    pub position: Option<Position>,
    /// With the row, the record and the path in front, as far as they apply.
    pub text: String,
}

impl Annotation {
    pub fn new(row: Option<&Row>, level: Level, message: &Message) -> Annotation {
        let (mut places, mut position) = (Vec::new(), message.position);
        if let Some(row) = row {
            let place = row.place();
            places.extend(message.file.as_ref().map(|_| place.source.to_owned()));
            places.extend(place.row.map(|number| format!("row {number}")));
            places.extend(place.record.map(|number| format!("record {number}")));
            // A line in a cell is no line of the table's file.
            let in_cell = position.take_if(|_| message.file.is_none() && row.document.column().is_some());
            places.extend(in_cell.map(|Position { line, column }| format!("line {line}, column {column}")));
        }
        places.extend(message.path.clone());
        let separator = if places.is_empty() { "" } else { ": " };
        let file = message.file.as_deref().or(row.map(Row::source)).map(Path::new);
        Annotation {
            level,
            id: visible(&message.id).into(),
            file: file.map(|file| display_path(file.strip_prefix(".").unwrap_or(file))),
            position,
            text: visible(&format!("{}{separator}{}", places.join(", "), message.sentence())).into(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.level >= Level::Reject
    }
}

/// What an annotation is about.
pub enum Case<'a> {
    /// A row or a schema, by its name, and whether it was rejected.
    Judged(&'a str, bool),
    /// The run as a whole.
    Run,
}

/// One format. Memory does not grow with the number of cases.
pub trait CiWriter {
    fn case(&mut self, out: &mut dyn Write, case: Case, annotations: &[Annotation]) -> io::Result<()>;

    /// Completes the output. `is_complete` is false if a failure kept some inputs from being judged.
    fn finish(&mut self, _out: &mut dyn Write, _is_complete: bool) -> io::Result<()> {
        Ok(())
    }
}
