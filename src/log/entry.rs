//! One line of the job log. Users keep their logs, so a field may be added but never changed.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Action, Level};
use crate::message::Message;

/// The version of the format, given at the start of each run.
pub(super) const FORMAT: u32 = 1;

/// The row that a message is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place<'a> {
    pub source: &'a str,
    /// Its number in a table.
    pub row: Option<u64>,
    /// Its number among a document's records.
    pub record: Option<u64>,
}

/// One line of the log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry<'a> {
    /// RFC 3339, in UTC.
    pub time: Cow<'a, str>,
    pub run: Cow<'a, str>,
    pub job: Cow<'a, str>,
    pub stage: Option<Cow<'a, str>>,
    /// After the handlers, and never `reject`: a reject is logged as a warning.
    pub level: Level,
    pub id: Cow<'a, str>,
    pub text: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<u64>,
    /// The file that `line` is in, when that is not the row's document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<Cow<'a, str>>,
    /// The level that the message had before a handler changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was: Option<Level>,
    /// Present on the run's own bookkeeping. The ID cannot mark that, since a script may choose any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<Event>,
}

impl<'a> Entry<'a> {
    pub fn new(run: &'a super::RunName, level: Level, message: &'a Message) -> Entry<'a> {
        Entry {
            time: format!("{:.3}", jiff::Timestamp::now()).into(),
            run: Cow::Borrowed(&run.id),
            job: Cow::Borrowed(&run.job),
            stage: None,
            level,
            id: Cow::Borrowed(&message.id),
            text: message.sentence(),
            source: None,
            row: None,
            record: None,
            file: message.file.as_deref().map(Cow::Borrowed),
            line: message.position.map(|position| position.line),
            column: message.position.map(|position| position.column),
            path: message.path.as_deref().map(Cow::Borrowed),
            was: None,
            event: None,
        }
    }

    /// This entry, about the row at `place`.
    pub fn at(self, place: Option<Place<'a>>) -> Entry<'a> {
        let Some(Place { source, row, record }) = place else { return self };
        Entry { source: Some(source.into()), row, record, ..self }
    }
}

/// The place, the text and the ID. The texts are as they came: escape them for where they go.
impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut places: Vec<String> = self.source.iter().map(Cow::to_string).collect();
        places.extend(self.row.map(|row| format!("row {row}")));
        places.extend(self.record.map(|record| format!("record {record}")));
        places.extend(self.file.as_deref().map(String::from));
        if let Some((line, column)) = self.line.zip(self.column) {
            places.push(format!("line {line}:{column}"));
        }
        places.extend(self.path.as_deref().map(String::from));
        if !places.is_empty() {
            write!(f, "{}: ", places.join(", "))?;
        }
        write!(f, "{} [{}]", self.text, self.id)
    }
}

/// The facts behind an entry that the run writes about itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Event {
    Start {
        format: u32,
        /// Of xmlgate.
        version: String,
        host: String,
        /// The handlers in force, in the order they are asked.
        handlers: Vec<String>,
    },
    Schema {
        files: Vec<SchemaFile>,
    },
    Target {
        role: Role,
        /// Absolute.
        path: String,
        /// From the log's folder, which still holds when both were moved.
        relative: Option<String>,
        /// The names of the four error columns of a reject target.
        #[serde(skip_serializing_if = "Option::is_none")]
        columns: Option<[String; 4]>,
    },
    Stage {
        #[serde(flatten)]
        counts: Counts,
        causes: Vec<Cause>,
    },
    /// What the run made no row of.
    #[serde(rename = "left-out")]
    LeftOut {
        left_alone: LeftAlone,
        /// How many files were to be cut into records, and had none.
        without_records: u64,
    },
    End {
        status: Status,
        #[serde(flatten)]
        counts: Counts,
        warnings: u64,
        seconds: f64,
        handled: Vec<Handled>,
        /// For a sequence, the IDs of its jobs' runs, at any depth.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        jobs: Vec<String>,
    },
    /// A kind that a later version added.
    #[serde(other)]
    Unknown,
}

impl Event {
    /// The IDs of the entries that carry an event. No handler touches these.
    pub(super) const IDS: [&str; 6] =
        ["run.start", "run.schema", "run.target", "run.left-out", "run.stage", "run.end"];
}

/// The files in folders and archives that did not match the pattern.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftAlone {
    pub count: u64,
    /// The first 100.
    pub files: Vec<String>,
}

impl LeftAlone {
    pub(crate) fn add(&mut self, file: impl FnOnce() -> String) {
        self.count += 1;
        self.files.extend((self.count <= 100).then(file));
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SchemaFile {
    pub path: String,
    /// Absent if the file could no longer be read.
    pub sha256: Option<String>,
}

/// What a target receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Output,
    Rejects,
}

/// Where the rows of a stage or a run went: `read` is the sum of the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub read: u64,
    pub passed: u64,
    pub rejected: u64,
    pub skipped: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.read += other.read;
        self.passed += other.passed;
        self.rejected += other.rejected;
        self.skipped += other.skipped;
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} read, {} passed, {} rejected", self.read, self.passed, self.rejected)?;
        if self.skipped > 0 {
            write!(f, ", {} skipped", self.skipped)?;
        }
        Ok(())
    }
}

/// A message ID for which rows were rejected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    pub id: String,
    pub rows: u64,
    /// The text of one such message.
    pub example: String,
}

/// How many messages one rule of a handler took.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handled {
    pub handler: String,
    pub id: String,
    pub action: Action,
    pub messages: u64,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Finished,
    FinishedWithWarnings,
    Failed,
    /// The log has no end for it: it is still running, or was killed.
    #[default]
    Unfinished,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Status::Finished => "finished",
            Status::FinishedWithWarnings => "finished with warnings",
            Status::Failed => "failed",
            Status::Unfinished => "unfinished",
        })
    }
}
