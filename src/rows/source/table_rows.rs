//! From the lines of a table, in any format, to rows that know their document.

use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::documents::{filled, use_cell, use_path, use_saved};
use super::rejects::rejected_row;
use super::settings::{Selection, Settings};
use super::shape::Shape;
use crate::message::{Id, Message, shown};

use crate::rows::reject::{Details, FORMAT};
use crate::rows::row::SOURCE;
use crate::rows::table::{self, Line, TableReader};
use crate::rows::{Cells, Columns, Content, Failure, Format, InputFile, Reading, Row, Value};

const COLUMNS_SHOWN: usize = 20;

pub(super) struct TableRows {
    reader: Box<dyn TableReader>,
    origin: Arc<InputFile>,
    shape: Option<Shape>,
    /// Those of the last row, if it was a reject.
    restored_columns: Columns,
    number: u64,
}

impl TableRows {
    pub fn open(
        format: Format,
        origin: InputFile,
        content: Content,
        settings: &mut Settings,
        reading: &Reading,
    ) -> Result<TableRows, Failure> {
        let reader = table::open(format, content, &settings.for_reader(reading), reading)?
            .map_err(|e| Failure::broke_off(&origin.source, e))?;
        let reader = table::hive::with_partitions(reader, &origin.name);
        let shape = reader.columns().map(|columns| Shape::new(&columns, settings));
        if let Some(shape) = shape.as_ref().filter(|shape| shape.named.is_none() && shape.saved.is_none()) {
            let may_know_better = shape.has_errors || shape.details.is_some();
            if (settings.column.is_some() && settings.replayed.is_none())
                || (settings.needs_document && !may_know_better)
            {
                return Err(no_column(&origin, shape, settings));
            }
        }
        settings.spellings.learn(shape.iter().flat_map(|shape| shape.read.iter()).map(|column| &column.name));
        Ok(TableRows {
            reader,
            origin: Arc::new(origin),
            shape,
            restored_columns: Columns::default(),
            number: 0,
        })
    }

    pub fn next(&mut self, settings: &Settings) -> Result<Option<Row>, Failure> {
        let mut row = loop {
            let broke_off =
                |e| Failure::broke_off(&self.origin.source, format!("after row {}: {e}", self.number));
            let Some(line) = self.reader.next().map_err(broke_off)? else { return Ok(None) };
            self.number += 1;
            let row = self.make_row(line, settings)?;
            let reader = |it: &Selection| it.judges.get(&row.origin.prior.as_ref()?.details.recipe).copied();
            if settings.replayed.as_ref().is_none_or(|it| it.part == reader(it).unwrap_or(0)) {
                break row;
            }
        };
        if let Some(shape) = self.shape.as_ref().filter(|_| self.number == 1 && settings.needs_document)
            && !row.document.is_expected()
            && row.fault.is_none()
        {
            return Err(no_column(&self.origin, shape, settings));
        }
        number_row(&mut row, self.number);
        Ok(Some(row))
    }

    fn make_row(&mut self, mut line: Line, settings: &Settings) -> Result<Row, Failure> {
        self.shape.take_if(|shape| !Arc::ptr_eq(&shape.read, &line.columns));
        let shape = self.shape.get_or_insert_with(|| Shape::new(&line.columns, settings));
        let is_reject_table = shape.has_errors || settings.replayed.is_some();
        let details = match (shape.details, shape.has_errors) {
            (None, false) => None,
            (at, has_errors) => match Details::parse(at.map(|at| &line.values[at])) {
                Ok(details) => Some(details).filter(|details| has_errors || details.format == FORMAT),
                Err(cause) => {
                    let fault =
                        is_reject_table.then(|| Message::fatal(Id::RowMalformed.as_str(), cause).into());
                    line.fault = line.fault.or(fault);
                    has_errors.then(Details::default)
                }
            },
        };
        // A table that is written anew would lose part of such a row.
        if let Some(fault) = line.fault.as_ref().filter(|_| settings.replayed.is_some()) {
            let (source, number, cause) = (&self.origin.source, self.number, &fault.text);
            let text = format!("{source} is left as it is, since row {number} cannot be read: {cause}");
            return Err(Failure::setup("run.not-rejects", text));
        }
        Ok(match details {
            Some(details) => rejected_row(line, details, &self.origin, &mut self.restored_columns, settings),
            None => plain_row(line, shape, &self.origin, settings),
        })
    }

    pub fn has_header(&self) -> bool {
        self.shape.is_some()
    }

    /// A row of nulls with the table's columns.
    pub fn blank(&mut self, settings: &Settings) -> Option<Row> {
        let columns = self.shape.as_ref()?.read.clone();
        self.make_row(Line { values: vec![Value::Null; columns.len()], columns, fault: None }, settings).ok()
    }
}

pub(super) fn number_row(row: &mut Row, number: u64) {
    row.origin.row = Some(number);
    if let Some(fault) = row.fault.as_mut().filter(|_| row.origin.prior.is_none()) {
        fault.text = format!("row {number}: {}", fault.text);
    }
}

fn plain_row(
    Line { mut values, fault, .. }: Line,
    shape: &Shape,
    table: &Arc<InputFile>,
    settings: &Settings,
) -> Row {
    let saved = shape.saved.map(|places| {
        let saved = places.map(|at| take(&mut values[at]));
        values =
            (0..values.len()).filter(|at| !places.contains(at)).map(|at| take(&mut values[at])).collect();
        saved
    });
    let mut row = Row::new(table.clone(), Cells { columns: shape.own.clone(), values }, Content::default());
    // A copy that was saved with a path has been mended, or is a record.
    let saved =
        saved.filter(|[text, file, _]| shape.named.is_none() || filled(text).or(filled(file)).is_some());
    let found = match (saved, shape.named) {
        (Some(saved), _) => {
            // Its hints mean what they meant where it came from.
            let source = row.cells.get(SOURCE).and_then(filled).map(PathBuf::from);
            if let Some(source) = source.filter(|source| source.with_file_name(".").is_dir()) {
                Arc::make_mut(&mut row.origin.file).base = Some(source);
            }
            use_saved(&mut row, saved, table, &settings.roots)
        }
        (None, Some(at)) if settings.holds_paths => {
            use_path(&mut row, at, table.base.as_deref().unwrap_or(Path::new("")), table, &settings.roots)
        }
        (None, Some(at)) => use_cell(&mut row, at),
        (None, None) if settings.column.is_none() => Ok(()),
        (None, None) => Err(Message::fatal(Id::NoDocument.as_str(), column_advice(shape, settings)).into()),
    };
    Row { fault: fault.or(found.err()), ..row }
}

fn no_column(table: &InputFile, shape: &Shape, settings: &Settings) -> Failure {
    Failure::setup("run.columns", format!("{}: {}", table.source, column_advice(shape, settings)))
}

fn column_advice(shape: &Shape, settings: &Settings) -> String {
    let names: Vec<_> =
        shape.own.iter().take(COLUMNS_SHOWN).map(|it| format!("`{}`", shown(&it.name))).collect();
    let names = format!("{}{}", names.join(", "), if shape.own.len() > names.len() { ", …" } else { "" });
    match &settings.column {
        Some(column) => format!("there is no column `{}`, only {names}", shown(column)),
        None if shape.has_errors => format!(
            "these rejects were saved without their document, unless it is in one of {names}: name that with --column"
        ),
        None => {
            format!("name the column that holds the XML with --column or --path-column; there are {names}")
        }
    }
}
