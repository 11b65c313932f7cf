//! The descriptor: what a data set holds, and in which files. It is JSON, and holds no rows.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_schema::{Field, Schema, SchemaRef};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Configuration, Result, fault, not_written};
use crate::message::shown;

const FORMAT: &str = "xmlgate-dataset";
const VERSION: u64 = 1;
const MOST_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Descriptor {
    format: String,
    pub version: u64,
    pub created: Timestamp,
    pub columns: Vec<Column>,
    /// That of the latest segment.
    pub configuration: Option<Configuration>,
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    /// As Arrow spells it.
    #[serde(rename = "type")]
    pub ty: String,
}

/// What one run wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub number: usize,
    /// Also stands in each of its files, and shows that they belong to it.
    pub id: String,
    pub created: Timestamp,
    pub partitions: usize,
    /// `None` if the rows were dealt out in turn.
    pub partition_by: Option<String>,
    /// Those of one partition are in the order of their rows.
    pub files: Vec<SegmentFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SegmentFile {
    pub partition: usize,
    /// If relative, to the descriptor's folder.
    pub path: PathBuf,
    pub rows: u64,
    pub bytes: u64,
    pub crc32: String,
}

impl Column {
    pub fn all_of(schema: &Schema) -> Vec<Column> {
        let column =
            |field: &Arc<Field>| Column { name: field.name().clone(), ty: field.data_type().to_string() };
        schema.fields().iter().map(column).collect()
    }

    pub(super) fn describes(&self, field: &Field) -> bool {
        let is_parsed_so = || self.field().is_ok_and(|own| own.data_type() == field.data_type());
        self.name == *field.name() && (self.ty == field.data_type().to_string() || is_parsed_so())
    }

    pub(super) fn field(&self) -> Result<Field> {
        let unknown = |_| {
            let text = format!("the column {} has an unknown type, {}", shown(&self.name), shown(&self.ty));
            fault("dataset.descriptor", text)
        };
        Ok(Field::new(&self.name, self.ty.parse().map_err(unknown)?, true))
    }
}

impl Segment {
    fn flaw(&self) -> Option<&'static str> {
        let listed: BTreeSet<_> = self.files.iter().map(|file| file.partition).collect();
        if self.partitions == 0 || !listed.into_iter().eq(0..self.partitions) {
            return Some("does not list each partition");
        }
        // It names a folder.
        let is_hex = !self.id.is_empty() && self.id.bytes().all(|byte| byte.is_ascii_hexdigit());
        (!is_hex).then_some("has an id that is not hexadecimal")
    }
}

impl Descriptor {
    pub(super) fn new(columns: Vec<Column>) -> Self {
        let format = FORMAT.to_owned();
        Descriptor {
            format,
            version: VERSION,
            created: Timestamp::now(),
            columns,
            configuration: None,
            segments: Vec::new(),
        }
    }

    pub fn read(path: &Path) -> Result<Descriptor> {
        let wrong =
            |why: String| fault("dataset.descriptor", format!("the data set {} {why}", path.display()));
        let mut bytes = Vec::new();
        let read = if path.is_file() || !path.exists() {
            File::open(path)
        } else {
            Err(std::io::Error::other("it is no file"))
        };
        read.and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes))
            .map_err(|e| wrong(format!("cannot be read: {e}")))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        if text.is_empty() {
            return Err(wrong("is an empty file".into()));
        }
        if !text.contains(FORMAT) {
            let text = format!(
                "{} is no data set of xmlgate's. If it is one of IBM DataStage's: that binary format is not public, so \
                 have DataStage export the rows, to CSV for one",
                path.display()
            );
            return Err(fault("dataset.foreign", text));
        }
        Descriptor::parse(&text).map_err(wrong)
    }

    /// The fault completes "the data set …".
    fn parse(text: &str) -> std::result::Result<Descriptor, String> {
        #[derive(Deserialize)]
        struct Head {
            format: String,
            version: u64,
        }
        let damaged = |e| format!("has a damaged descriptor: {e}");
        let head: Head = serde_json::from_str(text).map_err(damaged)?;
        if head.format != FORMAT || head.version != VERSION {
            return Err(format!(
                "has format version {}, but this xmlgate reads only {VERSION}: upgrade xmlgate",
                head.version
            ));
        }
        let descriptor: Descriptor = serde_json::from_str(text).map_err(damaged)?;
        match descriptor.segments.iter().find_map(|segment| Some((segment.number, segment.flaw()?))) {
            Some((number, flaw)) => Err(format!("has a damaged descriptor: segment {number} {flaw}")),
            None if descriptor.columns.is_empty() => {
                Err("has a damaged descriptor: it has no columns".into())
            }
            None => Ok(descriptor),
        }
    }

    /// Replaces the file at `path` in one step, and makes that last.
    pub(super) fn write(&self, path: &Path) -> Result<()> {
        let write = || -> std::io::Result<()> {
            let folder = path.parent().unwrap_or(Path::new("."));
            // Writers hold the lock, so one name will do, and the next one clears what a kill has left.
            let temporary =
                folder.join(format!(".{}.xmlgate-new", path.file_name().unwrap_or_default().display()));
            _ = std::fs::remove_file(&temporary);
            let mut file = File::create_new(&temporary)?;
            let written =
                (file.write_all(&serde_json::to_vec_pretty(self)?).and_then(|()| file.write_all(b"\n")))
                    .and_then(|()| file.sync_all())
                    .and_then(|()| std::fs::rename(&temporary, path));
            written.inspect_err(|_| _ = std::fs::remove_file(&temporary))?;
            File::open(folder)?.sync_all()
        };
        write().map_err(|e| not_written(path, e))
    }

    pub fn files(&self) -> impl Iterator<Item = (&Segment, &SegmentFile)> {
        self.segments.iter().flat_map(|segment| segment.files.iter().map(move |file| (segment, file)))
    }

    pub fn rows(&self) -> u64 {
        self.files().fold(0, |rows, (_, file)| rows.saturating_add(file.rows))
    }

    pub(super) fn next_number(&self) -> usize {
        self.segments.iter().map(|segment| segment.number.saturating_add(1)).max().unwrap_or(0)
    }

    pub(super) fn schema(&self) -> Result<SchemaRef> {
        Ok(Arc::new(Schema::new(self.columns.iter().map(Column::field).collect::<Result<Vec<_>>>()?)))
    }
}
