//! Which columns a row has in a table: its own, then the error columns, then its document.

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::TargetOptions;
use crate::message::shown;
use crate::rows::reject::{CHECKED, DETAILS, DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME, portable};
use crate::rows::table::Cell;
use crate::rows::{
    Column, Columns, Details, Failure, Format, Readiness, RejectColumns, Rejection, Row, Value,
};

/// How many columns a row may get.
const MOST_ADDED: usize = 9;
/// A spreadsheet cuts a longer cell short.
pub(super) const SPREADSHEET_CELL: usize = 32_000;

/// How a document that is in none of the row's cells was saved.
pub(super) enum Saved {
    Text(String),
    /// From the table's folder.
    File(PathBuf),
}

pub(super) struct Layout {
    /// For an output too, they say which columns it gets.
    options: RejectColumns,
    omits_document: bool,
    /// In a reject target: the four error columns, and the details.
    errors: Option<[Column; 5]>,
    longest_details: usize,
    /// Whether this is the table in a folder of rejects.
    is_index: bool,
    document: [Column; 3],
    confirmation: Column,
    checked: Option<Columns>,
    /// The columns of the input's first row, and whether its document is apart from them.
    expected: Option<(Columns, bool)>,
}

impl Layout {
    pub fn new(
        format: Format,
        TargetOptions { rejects, picked, omits_document, .. }: TargetOptions,
    ) -> Layout {
        let with_details = |[a, b, c, d]: [&str; 4]| [a, b, c, d, DETAILS].map(Column::new);
        Layout {
            options: rejects
                .cloned()
                .unwrap_or_else(|| RejectColumns { reject_columns: picked.into(), ..Default::default() }),
            omits_document: omits_document && rejects.is_none() && picked.is_empty(),
            errors: rejects.map(|columns| with_details(columns.names())),
            longest_details: if let Format::Csv | Format::Tsv = format {
                SPREADSHEET_CELL
            } else {
                usize::MAX
            },
            is_index: false,
            document: [DOCUMENT, DOCUMENT_FILE, DOCUMENT_NAME].map(Column::new),
            confirmation: Column::new(CHECKED),
            checked: None,
            expected: None,
        }
    }

    pub fn of_index(options: TargetOptions) -> Layout {
        Layout { is_index: true, ..Layout::new(Format::Jsonl, options) }
    }

    pub fn expect(&mut self, row: &Row, added: &[Column]) -> Result<(), Failure> {
        let mut columns: Vec<_> = self.own(row).map(|(column, _)| column.clone()).collect();
        let added = if self.errors.is_some() { &[] } else { added };
        if self.errors.is_some() {
            columns = columns.iter().filter_map(Column::in_reject).collect();
        }
        for new in added.iter().filter(|it| it.has_type() && self.is_picked(&it.name)) {
            columns.retain(|column| column.name != new.name);
            columns.push(new.clone());
        }
        self.expected = Some((columns.into(), self.adds_document(row)));
        let names = || {
            row.cells
                .columns
                .iter()
                .chain(added.iter().filter(|it| row.cells.get(&it.name).is_none()))
                .map(|it| &it.name)
        };
        let exists =
            |name: &str| names().any(|it| it == name) || (name == DOCUMENT && self.adds_document(row));
        match self.options.reject_columns.iter().find(|name| !exists(name)).filter(|_| row.fault.is_none()) {
            Some(name) => {
                let flag = if self.errors.is_some() { "reject" } else { "output" };
                let text = format!(
                    "--{flag}-columns: the input has no column `{name}` (case counts), only {}",
                    names().map(|it| shown(it)).collect::<Vec<_>>().join(", ")
                );
                Err(Failure::setup("run.columns", text))
            }
            None => self.check(row),
        }
    }

    /// Refuses a row that has a column with the name of one that is added.
    pub fn check(&mut self, row: &Row) -> Result<(), Failure> {
        if self.checked.as_ref().is_some_and(|checked| Arc::ptr_eq(checked, &row.cells.columns)) {
            return Ok(());
        }
        const FLAGS: [&str; 4] = ["count", "message", "fields", "codes"];
        let mut taken: Vec<_> =
            row.cells.columns.iter().map(|it| &it.name).filter(|name| self.is_picked(name)).collect();
        let document = self.document.iter().filter(|_| self.adds_document(row));
        let added = self.errors.iter().flatten().chain(document);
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
        self.checked = Some(row.cells.columns.clone());
        Ok(())
    }

    /// Whether the row has a document that must be saved apart from its cells.
    pub fn saves(&self, row: &Row) -> bool {
        self.adds_document(row) && row.document.exists()
    }

    /// In a reject target, a row without a `rejection` keeps the one that it was read with.
    pub fn cells<'a>(
        &'a self,
        row: &'a Row,
        rejection: Option<&Rejection>,
        saved: Option<Saved>,
    ) -> io::Result<Vec<Cell<'a>>> {
        let mut cells = Vec::with_capacity(row.cells.values.len() + MOST_ADDED);
        cells.extend(self.own(row).map(|(column, value)| Cell { column, value: Cow::Borrowed(value) }));
        let prior = row.origin.prior.as_deref();
        let mut needs_check = false;
        if let Some(columns) = &self.errors
            && let Some(([a, b, c, d], details)) = match rejection {
                Some(why) => Some((why.values(), Details::new(row, why, &self.options))),
                None => prior.map(|prior| (prior.errors.clone(), prior.details.clone())),
            }
        {
            needs_check = details.replay == Readiness::NeedsCheck;
            let error_columns = self.options.are_renamed().then(|| self.options.names().map(String::from));
            let details = Details { in_folder: self.is_index, error_columns, ..details };
            cells.extend(owned(columns, [a, b, c, d, Value::Json(details.into_json(self.longest_details)?)]));
        }
        if self.adds_document(row) {
            let name = if let Some(Saved::File(_)) = saved { row.saved_name() } else { row.file_name() };
            let (text, file) = match saved {
                Some(Saved::Text(text)) => (Value::Text(text), Value::Null),
                Some(Saved::File(file)) => (Value::Null, Value::Text(portable(&file))),
                None => (Value::Null, Value::Null),
            };
            cells.extend(owned(&self.document, [text, file, Value::Text(portable(&name))]));
        }
        if needs_check {
            let value = prior.map(|prior| prior.checked.clone()).unwrap_or_default();
            cells.push(Cell { column: &self.confirmation, value: Cow::Owned(value) });
        }
        Ok(self.in_order(cells))
    }

    /// The columns for a table that got no rows.
    pub fn blank(&self) -> Option<Vec<Cell<'_>>> {
        let (own, adds_document) = self.expected.as_ref()?;
        let mut cells: Vec<_> =
            own.iter().map(|column| Cell { column, value: Cow::Owned(Value::Null) }).collect();
        cells.extend(
            self.errors
                .iter()
                .flat_map(|columns| owned(columns, [0.into(), "".into(), "".into(), "".into(), "".into()])),
        );
        cells.extend(owned(&self.document, Default::default()).filter(|_| *adds_document));
        Some(self.in_order(cells))
    }

    /// The row's cells that the table gets.
    fn own<'a>(&self, row: &'a Row) -> impl Iterator<Item = (&'a Column, &'a Value)> {
        let omitted = row.document.column().filter(|_| self.omits_document);
        let cells = row.cells.iter().enumerate();
        cells
            .filter(move |(at, (column, _))| Some(*at) != omitted && self.is_picked(&column.name))
            .map(|it| it.1)
    }

    /// An output has its columns in the order in which they are named.
    fn in_order<'a>(&self, mut cells: Vec<Cell<'a>>) -> Vec<Cell<'a>> {
        let picked = &self.options.reject_columns;
        if self.errors.is_none() && !picked.is_empty() {
            cells.sort_by_key(|cell| {
                picked.iter().position(|it| *it == cell.column.name).unwrap_or(usize::MAX)
            });
        }
        cells
    }

    fn is_picked(&self, name: &str) -> bool {
        self.options.keeps(name)
    }

    /// A passed row that names its document's file needs no copy of it. A reject does, to be mended.
    fn adds_document(&self, row: &Row) -> bool {
        let is_apart = row.document.is_expected() && row.document.column().is_none();
        is_apart
            && !self.omits_document
            && self.is_picked(DOCUMENT)
            && (self.errors.is_some() || row.origin.file.named_in.is_none() || row.origin.record.is_some())
    }
}

fn owned<const N: usize>(columns: &[Column; N], values: [Value; N]) -> impl Iterator<Item = Cell<'_>> {
    columns.iter().zip(values).map(|(column, value)| Cell { column, value: Cow::Owned(value) })
}
