//! What a reject target says about each row. Users keep these files: a column or a key may be added,
//! but never changed.

use std::borrow::Cow;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::{Content, Row, Value};
use crate::engine::Verdict;
use crate::log::Level;
use crate::message::{Message, Position};

/// The text of a document that is in none of the row's own columns.
pub(super) const DOCUMENT: &str = "document";
/// In place of that, the file that holds it, from the table's folder.
pub(super) const DOCUMENT_FILE: &str = "document_file";
/// The name that it would get in a folder target.
pub(super) const DOCUMENT_NAME: &str = "document_name";
/// For a record, the start tags that it stood in.
pub(super) const ENVELOPE: &str = "document_envelope";
/// The `--field` options that made some of the row's columns, one a line, so that a replay can take them anew.
pub(super) const EXTRACTED: &str = "document_fields";
/// In JSON Lines, the [`Details`].
pub(super) const DETAILS: &str = "error_details";
/// The table in a folder of rejects.
pub(crate) const INDEX: &str = "rejects.jsonl";

/// The key of [`Details`] that only the rows of such a table have.
pub(super) const INDEX_MARK: &str = "in_folder";

/// A message, with the level that its stage gave it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    #[serde(flatten)]
    pub message: Message,
    pub level: Level,
}

/// Why a stage rejected a row.
#[derive(Clone, Copy, Debug)]
pub struct Rejection<'a> {
    pub stage: &'a str,
    pub verdict: Option<Verdict>,
    /// All of the row's findings in that stage, the milder ones too.
    pub findings: &'a [Finding],
    /// How many more there were than are kept.
    pub omitted: u64,
    /// The number of errors, where the stage has its own.
    pub error_count: Option<u64>,
}

impl Rejection<'_> {
    /// The findings that the row was rejected for.
    pub fn causes(&self) -> impl Iterator<Item = &Message> {
        self.findings.iter().filter(|it| it.level >= Level::Reject).map(|it| &it.message)
    }

    pub fn count(&self) -> u64 {
        self.error_count.unwrap_or_else(|| self.causes().count() as u64 + self.omitted)
    }

    /// One line for each cause.
    pub fn message(&self) -> String {
        let mut out = String::new();
        for message in self.causes() {
            if !out.is_empty() {
                out.push('\n');
            }
            out.extend(message.file.iter().flat_map(|file| [file, ": "]));
            if let Some(Position { line, column }) = message.position {
                _ = write!(out, "line {line}, column {column}: ");
            }
            out.push_str(&message.text);
        }
        out
    }

    /// The paths at fault, each once, between commas.
    pub fn fields(&self) -> String {
        distinct(self.causes().filter_map(|message| message.path.as_deref()))
    }

    /// The message IDs, each once, between commas.
    pub fn codes(&self) -> String {
        distinct(self.causes().map(|message| &*message.id))
    }

    pub fn values(&self) -> [Value; 4] {
        [
            self.count().into(),
            Value::Text(self.message()),
            Value::Text(self.fields()),
            Value::Text(self.codes()),
        ]
    }

    pub(super) fn details(&self, row: &Row, in_folder: bool) -> serde_json::Result<Value> {
        let details = Details {
            stage: self.stage.into(),
            verdict: self.verdict,
            source: row.origin.source.as_str().into(),
            row: row.number,
            record: row.record,
            column: if let Content::Cell(index) = row.content {
                Some(&row.columns[index].name)
            } else {
                None
            }
            .map(Cow::from),
            in_folder,
            messages: self.findings.into(),
        };
        serde_json::to_string(&details).map(Value::Json)
    }
}

fn distinct<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let mut seen = foldhash::HashSet::default();
    texts.filter(|text| seen.insert(*text)).collect::<Vec<_>>().join(",")
}

/// All that is known about a reject. Only JSON Lines has room for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Details<'a> {
    pub stage: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    pub source: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<u64>,
    /// The column that holds the document, if one of the input's does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<Cow<'a, str>>,
    /// Whether the reject target is the folder around the table, and not the table alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_folder: bool,
    pub messages: Cow<'a, [Finding]>,
}

/// The error columns of a row that was read back from a reject target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Earlier {
    pub count: u64,
    pub message: String,
    pub fields: String,
    pub codes: String,
    pub details: Option<Details<'static>>,
    /// The `--field` options of its run, one a line.
    pub extracted: String,
}

impl Earlier {
    pub fn each_code(&self) -> impl Iterator<Item = &str> {
        self.codes.split(',').map(str::trim).filter(|code| !code.is_empty())
    }

    /// Says `why` the row stays rejected, and keeps the first reason, however often it is replayed.
    pub fn still(&self, why: &str) -> String {
        const LINK: &str = ". It was rejected for: ";
        match self.message.split_once(LINK) {
            Some((_, first)) => format!("{why}{LINK}{first}"),
            None => format!("{why}{LINK}{} [{}]", self.message.replace('\n', "; "), self.codes),
        }
    }
}
