//! The descriptor: what a data set holds, and in which files. It is JSON, and holds no rows.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_schema::{Field, Schema, SchemaRef};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Configuration, Result, fault, not_written};
use crate::message::shown;
use crate::rows::{Action, Staging};

const FORMAT: &str = "xmlgate-dataset";
const VERSION: u64 = 1;
const MOST_BYTES: u64 = 256 << 20;
/// How much an append reads at each end of a long descriptor.
const END_BYTES: u64 = 32 << 10;
/// As the descriptor is written. No JSON string can hold these, since they have line ends.
const SEGMENTS: &[u8] = b"\n  \"segments\": [\n";
const BETWEEN_SEGMENTS: &[u8] = b"\n    },\n    {\n";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Descriptor {
    format: String,
    pub version: u64,
    pub created: Timestamp,
    pub columns: Vec<Column>,
    /// That of the latest segment.
    pub configuration: Option<Configuration>,
    pub segments: Vec<Segment>,
    /// The bytes of the file that were not read: the segments between the first and the last.
    #[serde(skip)]
    unread: Range<u64>,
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
            unread: 0..0,
        }
    }

    pub fn read(path: &Path) -> Result<Descriptor> {
        let wrong =
            |why: String| fault("dataset.descriptor", format!("the data set {} {why}", path.display()));
        let mut bytes = Vec::new();
        let read = if path.is_file() || !path.exists() {
            File::open(path)
        } else {
            Err(io::Error::other("it is no file"))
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

    /// Reads a long descriptor with only its first and its last segment, so that an append does not grow slower
    /// with each earlier one. `None` if it is short, or not laid out as it was written.
    pub(super) fn read_ends(path: &Path) -> Option<Descriptor> {
        let tail_start = path.metadata().ok()?.len().checked_sub(END_BYTES).filter(|&at| at > END_BYTES)?;
        let (mut file, mut head, mut tail) =
            (File::open(path).ok()?, vec![0; END_BYTES as usize], Vec::new());
        file.read_exact(&mut head).and_then(|()| file.seek(SeekFrom::Start(tail_start))).ok()?;
        file.read_to_end(&mut tail).ok()?;
        let (first_end, last_start) =
            (end_of_first_segment(&head)?, memchr::memmem::rfind(&tail, BETWEEN_SEGMENTS)?);
        let text = String::from_utf8([&head[..first_end], &tail[last_start..]].concat()).ok()?;
        let unread = first_end as u64..tail_start + last_start as u64;
        Some(Descriptor { unread, ..Descriptor::parse(&text).ok()? })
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

    /// Adds the step that puts this descriptor at `path`. What was not read is copied from the one that stands there.
    pub(super) fn stage(&self, action: Action, path: &Path, staging: &mut Staging) -> Result<()> {
        let staged = staging.path.join("descriptor");
        let mut write = || -> io::Result<()> {
            let (mut text, mut file) = (serde_json::to_vec_pretty(self)?, File::create(&staged)?);
            text.push(b'\n');
            let (head, tail) = text.split_at(end_of_first_segment(&text).unwrap_or(0));
            file.write_all(head)?;
            if !self.unread.is_empty() {
                let mut old = File::open(path)?;
                old.seek(SeekFrom::Start(self.unread.start))?;
                io::copy(&mut old.take(self.unread.end - self.unread.start), &mut file)?;
            }
            file.write_all(tail)?;
            staging.add_step(action, Some(&staged), path)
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

fn end_of_first_segment(text: &[u8]) -> Option<usize> {
    let start = memchr::memmem::find(text, SEGMENTS)?;
    Some(start + memchr::memmem::find(&text[start..], BETWEEN_SEGMENTS)?)
}
