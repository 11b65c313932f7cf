//! What a reject target says about each row, and how that is read back.
//!
//! The four error columns are for people. All that the program needs is in the [`Details`].

mod details;
mod format_1;
mod prior;
mod types;

use std::fmt::Write;

pub use details::{Details, Readiness, Recipe, StageNote};
pub(super) use details::{FORMAT, portable};
pub use prior::PriorRejection;
pub(super) use prior::{Restored, Unread};
use serde::{Deserialize, Serialize};

use super::Value;
use crate::engine::Verdict;
use crate::log::Level;
use crate::message::{Message, Position};

/// The text of a document that is in none of the row's own columns.
pub(super) const DOCUMENT: &str = "document";
/// In place of that, the file that holds it, from the table's folder.
pub(super) const DOCUMENT_FILE: &str = "document_file";
/// The name that it would get in a folder target.
pub(super) const DOCUMENT_NAME: &str = "document_name";
pub(super) const DETAILS: &str = "error_details";
/// Empty in a row whose cells may be shifted, until somebody has checked them.
pub(super) const CHECKED: &str = "cells_checked";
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
    /// The run's ID and its recipe, if the row is to be written.
    pub run: Option<(&'a str, &'a Recipe)>,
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
            out.push_str(&message.sentence());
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
}

fn distinct<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let mut seen = foldhash::HashSet::default();
    texts.filter(|text| seen.insert(*text)).collect::<Vec<_>>().join(",")
}
