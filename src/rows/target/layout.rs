//! Which columns a row has in a table: its own, then the error columns, then its document.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::TargetOptions;
use crate::message::shown;
use crate::rows::reject::{DETAILS, DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME, ENVELOPE, EXTRACTED};
use crate::rows::table::Cell;
use crate::rows::{Column, Columns, Content, Failure, Format, Rejection, Row, Value};

/// How many columns a row may get.
const MOST_ADDED: usize = 10;

/// How a document that is in none of the row's cells was saved.
pub(super) enum Saved {
    Text(String),
    /// From the table's folder.
    File(PathBuf),
}

pub(super) struct Layout {
    /// The input's columns to keep, or none for all.
    picked: Vec<String>,
    errors: Option<[Column; 4]>,
    details: Option<Column>,
    /// Whether this is the table in a folder of rejects.
    is_index: bool,
    document: [Column; 3],
    envelope: Column,
    extracted: Option<(Column, Value)>,
    checked: Option<Columns>,
    /// The columns of the input's first row, and whether its document is apart from them.
    expected: Option<(Columns, bool)>,
}

impl Layout {
    pub fn new(format: Format, TargetOptions { rejects, fields, .. }: TargetOptions) -> Layout {
        let fields: Vec<_> = fields.iter().map(ToString::to_string).collect();
        Layout {
            picked: rejects.map(|it| it.reject_columns.clone()).unwrap_or_default(),
            errors: rejects.map(|it| it.names().map(Column::new)),
            details: (rejects.is_some() && matches!(format, Format::Jsonl | Format::Xml))
                .then(|| Column::new(DETAILS)),
            is_index: false,
            document: [DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME].map(Column::new),
            envelope: Column::new(ENVELOPE),
            extracted: (!fields.is_empty()).then(|| (Column::new(EXTRACTED), Value::Text(fields.join("\n")))),
            checked: None,
            expected: None,
        }
    }

    pub fn of_index(options: TargetOptions) -> Layout {
        Layout { is_index: true, ..Layout::new(Format::Jsonl, options) }
    }

    pub fn expect(&mut self, row: &Row) -> Result<(), Failure> {
        self.expected = Some((row.columns.clone(), self.adds_document(row)));
        let exists = |name: &str| row.get(name).is_some() || (name == DOCUMENT && self.adds_document(row));
        match self.picked.iter().find(|name| !exists(name)).filter(|_| row.fault.is_none()) {
            Some(name) => {
                let names: Vec<_> = row.columns.iter().map(|column| shown(&column.name)).collect();
                let text = format!(
                    "--reject-columns: the input has no column `{name}` (case counts), only {}",
                    names.join(", ")
                );
                Err(Failure::setup("run.columns", text))
            }
            None => self.check(row),
        }
    }

    /// Refuses a row that has a column with the name of one that is added.
    pub fn check(&mut self, row: &Row) -> Result<(), Failure> {
        if self.checked.as_ref().is_some_and(|checked| Arc::ptr_eq(checked, &row.columns)) {
            return Ok(());
        }
        const FLAGS: [&str; 4] = ["count", "message", "fields", "codes"];
        let mut taken: Vec<_> =
            row.columns.iter().map(|it| &it.name).filter(|name| self.is_picked(name)).collect();
        let document = self.document.iter().filter(|_| self.adds_document(row));
        let envelope = self.errors.as_ref().and(row.envelope.as_ref()).map(|_| &self.envelope);
        let notes =
            self.details.iter().chain(envelope).chain(self.extracted.iter().map(|(column, _)| column));
        let added = self.errors.iter().flatten().chain(notes).chain(document);
        for (index, Column { name, .. }) in added.enumerate() {
            if taken.contains(&name) {
                let advice = match FLAGS.get(index).filter(|_| self.errors.is_some()) {
                    Some(flag) => format!("give the new one another name with --{flag}-column"),
                    None => "rename the input's".into(),
                };
                return Err(Failure::setup(
                    "run.columns",
                    format!("a column `{name}` has to be added, but there is one already; {advice}"),
                ));
            }
            taken.push(name);
        }
        self.checked = Some(row.columns.clone());
        Ok(())
    }

    /// Whether the row has a document that must be saved apart from its cells.
    pub fn saves(&self, row: &Row) -> bool {
        self.adds_document(row) && !matches!(row.content, Content::Missing)
    }

    pub fn cells<'a>(
        &'a self,
        row: &'a Row,
        rejection: Option<&Rejection>,
        saved: Option<Saved>,
    ) -> io::Result<Vec<Cell<'a>>> {
        let own = row.columns.iter().zip(&row.values).filter(|(column, _)| self.is_picked(&column.name));
        let mut cells = Vec::with_capacity(row.values.len() + MOST_ADDED);
        cells.extend(own.map(|(column, value)| Cell { column, value: Cow::Borrowed(value) }));
        if let Some((columns, rejection)) = self.errors.as_ref().zip(rejection) {
            cells.extend(owned(columns, rejection.values()));
        }
        if let Some((column, rejection)) = self.details.as_ref().zip(rejection) {
            cells.push(Cell { column, value: Cow::Owned(rejection.details(row, self.is_index)?) });
        }
        if self.adds_document(row) {
            let (text, file) = match saved {
                Some(Saved::Text(text)) => (Value::Text(text), Value::Null),
                Some(Saved::File(file)) => (Value::Null, portable(&file)),
                None => (Value::Null, Value::Null),
            };
            // A replay has to know where the path of a missing file starts from.
            let table = row.origin.named_in.clone().filter(|_| matches!(row.content, Content::Missing));
            let name = table.unwrap_or_else(|| row.file_name());
            cells.extend(owned(&self.document, [text, file, portable(&name)]));
        }
        if let Some(tags) = row.envelope.as_deref().filter(|_| self.errors.is_some()) {
            cells.push(Cell { column: &self.envelope, value: Cow::Owned(tags.into()) });
        }
        let extracted = self.extracted.iter().filter(|_| self.keeps_document(row));
        cells.extend(extracted.map(|(column, value)| Cell { column, value: Cow::Borrowed(value) }));
        Ok(cells)
    }

    /// The columns for a table that got no rows.
    pub fn blank(&self) -> Option<Vec<Cell<'_>>> {
        let (own, adds_document) = self.expected.as_ref()?;
        let own = own.iter().filter(|column| self.is_picked(&column.name));
        let mut cells: Vec<_> = own.map(|column| Cell { column, value: Cow::Owned(Value::Null) }).collect();
        cells.extend(
            self.errors
                .iter()
                .flat_map(|columns| owned(columns, [0.into(), "".into(), "".into(), "".into()])),
        );
        cells.extend(owned(&self.document, Default::default()).filter(|_| *adds_document));
        Some(cells)
    }

    fn is_picked(&self, name: &str) -> bool {
        self.picked.is_empty() || self.picked.iter().any(|picked| picked == name)
    }

    fn keeps_document(&self, row: &Row) -> bool {
        self.is_picked(if let Content::Cell(at) = row.content { &row.columns[at].name } else { DOCUMENT })
    }

    /// A passed row that names its document's file needs no copy of it. A reject does, to be mended.
    fn adds_document(&self, row: &Row) -> bool {
        let is_apart = !matches!(row.content, Content::None | Content::Cell(_));
        is_apart
            && self.is_picked(DOCUMENT)
            && (self.errors.is_some() || row.origin.named_in.is_none() || row.record.is_some())
    }
}

fn owned<const N: usize>(columns: &[Column; N], values: [Value; N]) -> impl Iterator<Item = Cell<'_>> {
    columns.iter().zip(values).map(|(column, value)| Cell { column, value: Cow::Owned(value) })
}

fn portable(path: &Path) -> Value {
    Value::Text(path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}
