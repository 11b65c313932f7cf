//! JSON Lines: one object a line.

use std::borrow::Cow;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufRead, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use smallvec::SmallVec;

use super::{
    BUFFER, Cell, Line, ReadOptions, TableReader, TableWriter, Text, is_utf8, not_appendable, not_utf8,
    too_large,
};
use crate::message::{Id, Message, shown};
use crate::rows::reject::DOCUMENT;
use crate::rows::{Column, Columns, Value};

pub(super) fn reader(text: Text, options: &ReadOptions) -> Box<dyn TableReader> {
    let raw_column = Column::new(options.column.unwrap_or(DOCUMENT));
    Box::new(Reader {
        text,
        line: Vec::new(),
        columns: [].into(),
        raw_columns: [raw_column].into(),
        limit: options.max_row_size,
    })
}

struct Reader {
    text: Text,
    line: Vec<u8>,
    /// Those of the last row, which the next most likely has too.
    columns: Columns,
    /// Where a line that cannot be parsed is kept.
    raw_columns: Columns,
    limit: usize,
}

impl TableReader for Reader {
    fn columns(&self) -> Option<Columns> {
        None
    }

    fn next(&mut self) -> io::Result<Option<Line>> {
        loop {
            self.line.clear();
            let most = (self.limit as u64).saturating_add(1);
            if self.text.by_ref().take(most).read_until(b'\n', &mut self.line)? == 0 {
                return Ok(None);
            }
            let faulty = |value, fault| Line {
                columns: self.raw_columns.clone(),
                values: vec![value],
                fault: Some(fault),
            };
            if self.line.len() > self.limit && !self.line.ends_with(b"\n") {
                self.text.skip_until(b'\n')?;
                return Ok(Some(faulty(Value::Null, too_large(self.limit))));
            }
            let line = self.line.trim_ascii();
            if !line.is_empty() {
                return Ok(Some(
                    parse(line, &mut self.columns)
                        .unwrap_or_else(|fault| faulty(Value::from_bytes(line), fault)),
                ));
            }
        }
    }
}

fn parse(line: &[u8], columns: &mut Columns) -> Result<Line, Box<Message>> {
    let malformed = |text: String| Box::new(Message::fatal(Id::RowMalformed.as_str(), text));
    let not_json = |e: serde_json::Error| {
        let cause = match line {
            [b'[', ..] => "it starts an array; write each object on a line of its own".into(),
            _ if line.contains(&b'\r') => "it has carriage returns; end each line with a line feed".into(),
            _ => shown(&e.to_string().replace(" at line 1 column ", " at column ")),
        };
        malformed(format!("it is not one JSON object on one line: {cause}"))
    };
    let line = simdutf8::basic::from_utf8(line).map_err(|_| not_utf8())?;
    // Files that were joined keep the byte order marks they had.
    let Members(members) = serde_json::from_str(line.trim_start_matches('\u{feff}')).map_err(not_json)?;
    if !members.iter().map(|(Key(name), _)| name).eq(columns.iter().map(|column| &column.name)) {
        let mut seen = foldhash::HashSet::default();
        // Readers differ in which of the two they take, so the one that passed may not be the one that is used.
        if let Some((Key(name), _)) = members.iter().find(|(Key(name), _)| !seen.insert(name)) {
            return Err(malformed(format!("it has the key `{}` twice", shown(name))));
        }
        *columns = members.iter().map(|(Key(name), _)| Column::new(&**name)).collect();
    }
    let mut values = Vec::with_capacity(members.len());
    for (_, raw) in members {
        values.push(match raw.get() {
            "null" => Value::Null,
            raw if raw.starts_with('"') => Value::Text(serde_json::from_str(raw).map_err(not_json)?),
            raw => Value::Json(raw.into()),
        });
    }
    Ok(Line { columns: columns.clone(), values, fault: None })
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's members in order, with numbers as they were written.
struct Members<'a>(SmallVec<[(Key<'a>, &'a RawValue); 8]>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(SmallVec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

pub(super) fn writer(scratch: &Path) -> io::Result<Box<dyn TableWriter>> {
    let path = scratch.join("rows.jsonl");
    Ok(Box::new(Writer { out: BufWriter::with_capacity(BUFFER, File::create(&path)?), path }))
}

struct Writer {
    out: BufWriter<File>,
    path: PathBuf,
}

impl TableWriter for Writer {
    fn declare(&mut self, _: &[Cell]) -> io::Result<()> {
        Ok(())
    }

    fn write(&mut self, cells: &[Cell]) -> io::Result<()> {
        write_object(&mut self.out, cells.iter().map(|cell| (&*cell.column.name, cell.value.plain())))?;
        self.out.write_all(b"\n")
    }

    fn finish(mut self: Box<Self>, earlier: Option<&Path>) -> io::Result<PathBuf> {
        self.out.flush()?;
        let Some(earlier) = earlier else { return Ok(self.path) };
        if !is_utf8(earlier) {
            return Err(not_appendable());
        }
        let merged = self.path.with_file_name("merged.jsonl");
        let size = fs::copy(earlier, &merged)?;
        let mut out = File::options().read(true).write(true).open(&merged)?;
        let mut last = *b"\n";
        out.seek(SeekFrom::Start(size.saturating_sub(1)))?;
        if out.read(&mut last)? == 1 && last != *b"\n" {
            out.write_all(b"\n")?;
        }
        io::copy(&mut File::open(&self.path)?, &mut out).map(|_| merged)
    }
}

/// The values must be plain.
pub fn write_object<'a>(
    out: &mut impl Write,
    members: impl Iterator<Item = (&'a str, Cow<'a, Value>)>,
) -> io::Result<()> {
    out.write_all(b"{")?;
    for (index, (name, value)) in members.enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        crate::json::write(out, name)?;
        out.write_all(b":")?;
        write_value(out, &value)?;
    }
    out.write_all(b"}")
}

pub(super) fn write_value(out: &mut impl Write, value: &Value) -> io::Result<()> {
    match value {
        Value::Json(raw) => out.write_all(raw.as_bytes()),
        _ => crate::json::write(out, &value.to_text()),
    }
}
