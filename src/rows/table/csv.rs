//! CSV and TSV.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::csv_records::{Ending, Records};
use super::{BUFFER, Cell, Header, Line, ReadOptions, Spellings, TableReader, TableWriter, Text};
use super::{csv_header, decoded, formula, is_alike, not_appendable, not_utf8, too_large};
use crate::message::{Id, Message};
use crate::rows::{Column, Columns, Value};

/// How much of the table is searched for the header.
const HEAD: u64 = 256 << 10;

pub(super) fn reader(mut text: Text, usual: u8, options: &ReadOptions) -> io::Result<Box<dyn TableReader>> {
    let mut head = Vec::new();
    text.by_ref().take(HEAD).read_to_end(&mut head)?;
    let csv_header::Found { delimiter, start } = csv_header::find(&head, usual, options);
    head.drain(..start);
    let mut records = Records::new(head, text, delimiter, options.max_row_size);
    let mut names = match records.next()? {
        None => Vec::new(),
        Some(Ending::Whole | Ending::StrayQuote(_)) => header_names(&records)?,
        Some(_) => return Err(io::Error::other("its header never ends; is a quote left open?")),
    };
    records.usual_width = names.len();
    records.may_start_with_markup = names.first().zip(options.column).is_some_and(|(a, b)| is_alike(a, b));
    options.spellings.inspect(|earlier| earlier.respell(&mut names));
    let has = |column: &str| names.iter().any(|name| name == column);
    let is_escaped = options.holds_rejects || options.error_columns.into_iter().all(has);
    records.escape = options.escape.filter(|_| !is_escaped);
    names.iter_mut().filter(|_| is_escaped).for_each(formula::unescape);
    Ok(Box::new(Reader {
        records,
        columns: names.into_iter().map(|name| Column { is_empty_null: true, ..Column::new(name) }).collect(),
        is_escaped,
    }))
}

/// Spreadsheets pad a header with empty cells, and let a name come twice.
fn header_names(records: &Records) -> io::Result<Vec<String>> {
    let (mut names, mut seen) = (Vec::new(), foldhash::HashMap::<String, usize>::default());
    for cell in records.cells().take(records.filled_width()) {
        let name = str::from_utf8(cell).ok().filter(|name| !name.contains('\0'));
        let name = name
            .ok_or_else(|| io::Error::other("its header is not UTF-8; name the encoding with --encoding"))?;
        let mut name = name.trim().to_owned();
        while let Some(times) = seen.get_mut(&name) {
            *times += 1;
            name = format!("{name}_{times}");
        }
        seen.insert(name.clone(), 1);
        names.push(name);
    }
    Ok(names)
}

struct Reader {
    records: Records,
    columns: Columns,
    /// Whether this is a reject table, whose cells were kept from running as formulas.
    is_escaped: bool,
}

impl TableReader for Reader {
    fn columns(&self) -> Option<Columns> {
        (!self.columns.is_empty()).then(|| self.columns.clone())
    }

    fn next(&mut self) -> io::Result<Option<Line>> {
        while let Some(ending) = self.records.next()? {
            let filled = self.records.filled_width();
            // A table of one column has to write an empty cell as `""`, so that is no blank row.
            let is_empty_cell = self.columns.len() == 1 && self.records.cells().eq([b""]);
            if filled > 0 || is_empty_cell || ending != Ending::Whole {
                return Ok(Some(self.line(ending, filled)));
            }
        }
        Ok(None)
    }
}

impl Reader {
    fn has_escaped_quote(&self) -> bool {
        self.records.escape.is_none()
            && self.records.cells().any(|cell| memchr::memmem::find(cell, b"\\\"").is_some())
    }

    fn line(&self, ending: Ending, filled: usize) -> Line {
        let (width, wanted) = (self.records.width(), self.columns.len());
        let mut values: Vec<_> = self.records.cells().take(wanted).map(Value::from_bytes).collect();
        if let Some(last) = values.last_mut().filter(|_| filled > wanted) {
            let rest: Vec<_> = self.records.cells().take(filled).skip(wanted - 1).collect();
            *last = Value::from_bytes(&rest.join(&self.records.delimiter));
        }
        let malformed = |text: String| Some(Message::fatal(Id::RowMalformed.as_str(), text).into());
        let fault = match ending {
            Ending::TooLarge => {
                let mut fault = too_large(self.records.limit);
                fault.text.push_str(". If a quote is left open, the rows up to the next one are in it");
                Some(fault)
            }
            _ if (ending != Ending::Whole || filled > wanted) && self.has_escaped_quote() => malformed(
                "it has a backslash before a quote, as Spark writes CSV; read the table with --escape '\\'"
                    .into(),
            ),
            Ending::OpenQuote => {
                malformed("a quote is never closed, so the rest of the table is in this row".into())
            }
            Ending::StrayQuote(cell) => malformed(format!(
                "cell {} starts with a quote but does not end with it; put all of the value in quotes, and double those within it",
                cell + 1
            )),
            Ending::Whole if width < wanted || filled > wanted => malformed(format!(
                "it has {} cell(s) where the header has {wanted}; is a value with `{}` or a line end in it not in quotes?",
                if width < wanted { width } else { filled },
                self.records.delimiter.escape_ascii()
            )),
            Ending::Whole => values.iter().any(|value| matches!(value, Value::Bytes(_))).then(not_utf8),
        };
        for value in values.iter_mut().filter(|_| self.is_escaped) {
            if let Value::Text(text) = value {
                formula::unescape(text);
            }
        }
        values.resize(wanted, Value::Null);
        Line { columns: self.columns.clone(), values, fault }
    }
}

pub(super) fn writer(scratch: &Path, delimiter: u8, escapes: bool) -> io::Result<Box<dyn TableWriter>> {
    let path = scratch.join("rows.csv");
    let out = create(&path, delimiter, escapes)?;
    Ok(Box::new(Writer { out, path, delimiter, escapes, header: Header::default(), written_width: None }))
}

/// Rejects are opened in Excel, which reads UTF-8 only after a byte order mark.
fn create(path: &Path, delimiter: u8, holds_rejects: bool) -> io::Result<csv::Writer<File>> {
    let mut file = File::create(path)?;
    if holds_rejects {
        file.write_all("\u{feff}".as_bytes())?;
    }
    let mut builder = csv::WriterBuilder::new();
    Ok(builder.delimiter(delimiter).flexible(true).buffer_capacity(BUFFER).from_writer(file))
}

fn open(path: &Path) -> io::Result<Text> {
    Ok(decoded(Box::new(File::open(path)?), &ReadOptions::default()))
}

fn read(path: &Path, delimiter: u8) -> io::Result<csv::Reader<Text>> {
    Ok(csv::ReaderBuilder::new().delimiter(delimiter).flexible(true).from_reader(open(path)?))
}

struct Writer {
    out: csv::Writer<File>,
    path: PathBuf,
    delimiter: u8,
    escapes: bool,
    header: Header,
    /// How many columns the header in the file has. More may have come since.
    written_width: Option<usize>,
}

impl Writer {
    fn safe<'a>(&self, text: std::borrow::Cow<'a, str>) -> std::borrow::Cow<'a, str> {
        if self.escapes { formula::escaped(text) } else { text }
    }

    fn safe_names(&self) -> Vec<String> {
        self.header.names.iter().map(|name| self.safe(name.into()).into_owned()).collect()
    }

    /// A spreadsheet may have saved the earlier table with another delimiter, or in UTF-16.
    fn read_earlier(&self, path: &Path) -> io::Result<csv::Reader<Text>> {
        let mut head = Vec::new();
        open(path)?.take(HEAD).read_to_end(&mut head)?;
        let options = ReadOptions { column: self.header.names.first().map(|it| &**it), ..Default::default() };
        read(path, csv_header::find(&head, self.delimiter, &options).delimiter)
    }

    /// Writes the tables in `parts`, each with its names, under one header that has all of those.
    fn merge(&self, mut parts: Vec<(csv::Reader<Text>, Vec<String>)>) -> io::Result<PathBuf> {
        let (mut header, path) = (Header::default(), self.path.with_file_name("merged.csv"));
        let mut place = |names: &[String]| names.iter().map(|name| header.place(name, 0)).collect::<Vec<_>>();
        let places: Vec<_> = parts.iter().map(|(_, names)| place(names)).collect();
        let mut out = create(&path, self.delimiter, self.escapes)?;
        out.write_record(&header.names)?;
        for ((reader, _), places) in parts.iter_mut().zip(places) {
            for record in reader.byte_records() {
                let (record, mut cells) = (record?, vec![&b""[..]; header.names.len()]);
                simdutf8::basic::from_utf8(record.as_slice()).map_err(|_| not_appendable())?;
                if record.len() > places.len() {
                    return Err(io::Error::other(
                        "it has a row with more cells than its header, so nothing can be appended",
                    ));
                }
                places.iter().zip(&record).for_each(|(&place, cell)| cells[place] = cell);
                out.write_record(cells)?;
            }
        }
        out.flush().map(|()| path)
    }
}

impl TableWriter for Writer {
    fn declare(&mut self, cells: &[Cell]) -> io::Result<()> {
        cells.iter().enumerate().for_each(|(index, cell)| _ = self.header.place(&cell.column.name, index));
        if self.written_width.is_none() {
            self.written_width = Some(self.header.names.len());
            self.out.write_record(self.safe_names())?;
        }
        Ok(())
    }

    fn write(&mut self, cells: &[Cell]) -> io::Result<()> {
        let is_in_order = cells.iter().map(|cell| &cell.column.name).eq(&self.header.names);
        if is_in_order && self.written_width.is_some() {
            for cell in cells {
                let text = self.safe(cell.value.to_text().unwrap_or_default());
                self.out.write_field(text.as_bytes())?;
            }
            return Ok(self.out.write_record(None::<&[u8]>)?);
        }
        self.declare(cells)?;
        let mut texts = vec![Default::default(); self.header.names.len()];
        for (index, cell) in cells.iter().enumerate() {
            texts[self.header.place(&cell.column.name, index)] =
                self.safe(cell.value.to_text().unwrap_or_default());
        }
        Ok(self.out.write_record(texts.iter().map(|text| text.as_bytes()))?)
    }

    fn finish(mut self: Box<Self>, earlier: Option<&Path>) -> io::Result<PathBuf> {
        self.out.flush()?;
        let (mut parts, mut own_names) = (Vec::new(), self.safe_names());
        if let Some(earlier) = earlier {
            let mut reader = self.read_earlier(earlier)?;
            let names: Vec<_> =
                reader.headers().map_err(|_| not_appendable())?.iter().map(String::from).collect();
            let mut spellings = Spellings::default();
            spellings.learn(&names);
            spellings.respell(&mut own_names);
            if self.written_width.is_some() && !own_names.iter().any(|name| names.contains(name)) {
                return Err(io::Error::other("it has none of the columns of the rows to append"));
            }
            parts.push((reader, names));
        } else if self.written_width.is_none_or(|width| width == self.header.names.len()) {
            return Ok(self.path);
        }
        parts.push((read(&self.path, self.delimiter)?, own_names));
        self.merge(parts)
    }
}
