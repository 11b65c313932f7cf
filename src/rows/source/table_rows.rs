//! From the lines of a table, in any format, to rows that know their document.

use std::mem::take;
use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::InputOptions;
use super::documents::{check_filled, filled, use_cell, use_path, use_saved};
use super::shape::{Shape, find_exact};
use crate::message::{Message, shown};
use crate::resolve::Roots;
use crate::rows::format::is_archive;
use crate::rows::table::{self, Line, ReadOptions, Spellings, TableReader};
use crate::rows::{Content, Earlier, Failure, Format, Origin, Reading, RejectColumns, Row, Value};

const COLUMNS_SHOWN: usize = 20;

/// How tables are read.
pub(super) struct Settings {
    pub column: Option<String>,
    holds_paths: bool,
    pub needs_document: bool,
    /// The table is going to be written anew from its rows.
    pub is_rewritten: bool,
    delimiter: Option<u8>,
    encoding: Option<&'static Encoding>,
    pub roots: Roots,
    pub rejects: RejectColumns,
    /// The names of the columns that the tables so far have had.
    spellings: Spellings,
}

impl Settings {
    pub fn new(options: &InputOptions, roots: Roots, rejects: &RejectColumns) -> Result<Settings, Failure> {
        Ok(Settings {
            column: options.named_column().map(String::from),
            holds_paths: options.path_column.is_some(),
            needs_document: false,
            is_rewritten: false,
            delimiter: options.parsed_delimiter()?,
            encoding: options.parsed_encoding()?,
            roots,
            rejects: rejects.clone(),
            spellings: Spellings::default(),
        })
    }
}

pub(super) struct TableRows {
    reader: Box<dyn TableReader>,
    origin: Arc<Origin>,
    shape: Option<Shape>,
    number: u64,
}

impl TableRows {
    pub fn open(
        format: Format,
        origin: Origin,
        content: Content,
        settings: &mut Settings,
        reading: &Reading,
    ) -> Result<TableRows, Failure> {
        let options = ReadOptions {
            column: settings.column.as_deref(),
            error_columns: settings.rejects.names(),
            spellings: Some(&settings.spellings),
            delimiter: settings.delimiter,
            encoding: settings.encoding,
            max_row_size: reading.limits.max_record_size,
        };
        let reader = table::open(format, content, &options, reading)?
            .map_err(|e| Failure::broke_off(&origin.source, e))?;
        let shape = reader.columns().map(|columns| Shape::new(&columns, settings));
        if let Some(shape) = shape.as_ref().filter(|shape| shape.named.is_none() && shape.saved.is_none())
            && (settings.column.is_some() || settings.needs_document)
        {
            return Err(Failure::setup(
                "run.columns",
                format!("{}: {}", origin.source, no_column(shape, settings)),
            ));
        }
        settings.spellings.learn(shape.iter().flat_map(|shape| shape.read.iter()).map(|column| &column.name));
        Ok(TableRows { reader, origin: Arc::new(origin), shape, number: 0 })
    }

    pub fn next(&mut self, settings: &Settings) -> Result<Option<Row>, Failure> {
        let broke_off =
            |e| Failure::broke_off(&self.origin.source, format!("after row {}: {e}", self.number));
        let Some(line) = self.reader.next().map_err(broke_off)? else { return Ok(None) };
        self.number += 1;
        if let Some(fault) = line.fault.as_ref().filter(|_| settings.is_rewritten) {
            let (source, number, cause) = (&self.origin.source, self.number, &fault.text);
            let text = format!("{source} is left as it is, since row {number} cannot be read: {cause}");
            return Err(Failure::setup("run.not-rejects", text));
        }
        self.shape.take_if(|shape| !Arc::ptr_eq(&shape.read, &line.columns));
        let shape = self.shape.get_or_insert_with(|| Shape::new(&line.columns, settings));
        let mut row = make_row(line, shape, &self.origin, settings);
        if self.number == 1 && settings.column.is_none() && settings.needs_document && is_bare(&row) {
            return Err(Failure::setup(
                "run.columns",
                format!("{}: {}", self.origin.source, no_column(shape, settings)),
            ));
        }
        number_row(&mut row, self.number);
        Ok(Some(row))
    }

    pub fn has_header(&self) -> bool {
        self.shape.is_some()
    }

    pub fn blank(&self, settings: &Settings) -> Option<Row> {
        let shape = self.shape.as_ref()?;
        let line =
            Line { columns: shape.read.clone(), values: vec![Value::Null; shape.read.len()], fault: None };
        Some(make_row(line, shape, &self.origin, settings))
    }
}

pub(super) fn number_row(row: &mut Row, number: u64) {
    row.number = Some(number);
    if let Some(fault) = &mut row.fault {
        fault.text = format!("row {number}: {}", fault.text);
    }
}

fn is_bare(row: &Row) -> bool {
    matches!(row.content, Content::None) && row.fault.is_none()
}

fn make_row(
    Line { mut values, fault, .. }: Line,
    shape: &Shape,
    origin: &Arc<Origin>,
    settings: &Settings,
) -> Row {
    let earlier = shape.errors.map(|errors| Box::new(earlier(&values, errors, shape)));
    let envelope = shape.envelope.and_then(|at| values[at].as_str()).map(Arc::from);
    let saved = shape.saved.map(|places| places.map(|at| take(&mut values[at])));
    if let Some(kept) = &shape.kept {
        values = kept.iter().map(|&at| take(&mut values[at])).collect();
    }
    let mut row = Row {
        fault,
        earlier,
        envelope,
        ..Row::new(origin.clone(), shape.own.clone(), values, Content::None)
    };
    let noted = || find_exact(&row.columns, row.earlier.as_ref()?.details.as_ref()?.column.as_ref()?);
    let named = shape.named.map(|at| filled_alike(&row, at)).or_else(noted);
    let first_table = saved.as_ref().and_then(|[.., name]| filled(name)).map(PathBuf::from);
    // A path whose file could not be read may lead to one now. And rejects of cells may share a table with files.
    let saved = saved.filter(|[text, file, _]| named.is_none() || filled(text).or(filled(file)).is_some());
    let found = match (saved, named) {
        (Some(saved), _) => use_saved(&mut row, saved, &settings.roots),
        (None, Some(at)) if settings.holds_paths => use_path(&mut row, at, first_table, &settings.roots),
        (None, Some(at)) => use_cell(&mut row, at),
        (None, None)
            if let Some(earlier) = row.earlier.as_ref().filter(|it| it.codes == "row.no-document") =>
        {
            let why = "the row still has no document: add it, and name its column with --column";
            Err(Message::fatal("row.no-document", earlier.still(why)).into())
        }
        (None, None) if settings.column.is_none() => Ok(()),
        (None, None) => Err(Message::fatal("row.no-document", no_column(shape, settings)).into()),
    };
    if row.fault.is_none() {
        row.fault = still_garbled(&row).or(found.err());
    }
    row
}

/// Rejects of several tables may have their documents in columns that differ in case.
fn filled_alike(row: &Row, named: usize) -> usize {
    let is_filled = |at: usize| check_filled(&row.values[at], &row.columns[at]).is_ok();
    if row.earlier.as_ref().is_none_or(|earlier| earlier.codes == "row.empty") || is_filled(named) {
        return named;
    }
    let is_alike = |at: usize| table::is_alike(&row.columns[at].name, &row.columns[named].name);
    (0..row.values.len()).find(|&at| is_alike(at) && is_filled(at)).unwrap_or(named)
}

fn earlier(values: &[Value], errors: [usize; 4], shape: &Shape) -> Earlier {
    let text = |at: usize| values[at].to_text().unwrap_or_default().into_owned();
    let [count, message, fields, codes] = errors.map(text);
    let details = shape.details.and_then(|at| serde_json::from_str(&text(at)).ok());
    let extracted = shape.extracted.map(text).unwrap_or_default();
    Earlier { count: count.parse().unwrap_or(0), message, fields, codes, details, extracted }
}

/// A row that could not be parsed lies in a reject table as if it could. A valid document must not let it pass.
fn still_garbled(row: &Row) -> Option<Box<Message>> {
    let earlier = row.earlier.as_ref()?;
    // A line of JSON that could not be read lies whole in the document's cell.
    let is_json = |at: usize| row.values[at].as_bytes().is_some_and(|bytes| bytes.starts_with(b"{"));
    let is_document = |at| matches!(row.content, Content::Cell(cell) if cell == at) && !is_json(at);
    let is_undecoded = |&at: &usize| !is_document(at) && row.values[at].is_undecoded();
    let (id, why) = match earlier.codes.trim() {
        "row.encoding" => {
            let name = shown(&row.columns[(0..row.values.len()).find(is_undecoded)?].name);
            let advice = "type it anew, or run its first table again with --encoding";
            ("row.encoding", format!("the column `{name}` is still not UTF-8: {advice}"))
        }
        // A row that was too large has lost cells. A document that was too large has no row number.
        code @ ("row.malformed" | "limit.record-size") if earlier.message.starts_with("row ") => {
            let why = format!("its cells may be shifted or missing: check them, then delete its code {code}");
            (if code == "row.malformed" { "row.malformed" } else { "limit.record-size" }, why)
        }
        _ if is_archive(&row.origin.name) && !matches!(row.content, Content::Missing) => (
            "row.unreadable",
            "it is an archive that was not unpacked: give it, or a new copy, to `validate`".into(),
        ),
        _ => return None,
    };
    Some(Message::fatal(id, earlier.still(&why)).into())
}

fn no_column(shape: &Shape, settings: &Settings) -> String {
    let names: Vec<_> =
        shape.own.iter().take(COLUMNS_SHOWN).map(|it| format!("`{}`", shown(&it.name))).collect();
    let names = format!("{}{}", names.join(", "), if shape.own.len() > names.len() { ", …" } else { "" });
    match (&settings.column, shape.errors) {
        (Some(column), None) => format!("there is no column `{}`, only {names}", shown(column)),
        (Some(column), Some(_)) => {
            format!("these rejects were saved without their document: there is no column `{}`", shown(column))
        }
        (None, None) => {
            format!("name the column that holds the XML with --column or --path-column; there are {names}")
        }
        (None, Some(_)) => format!(
            "these rejects were saved without their document, unless it is in one of {names}: name that with --column"
        ),
    }
}
