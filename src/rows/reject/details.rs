//! The column `error_details`, which holds all that replay and the report need to know about a reject.
//!
//! Users keep these files. A key may be added to format 2, but none may change its meaning.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::{DOCUMENT, Finding, Rejection, types};
use crate::engine::Verdict;
use crate::message::Id;
use crate::records::{Field, TypeOptions, root_name};
use crate::rows::row::RECORD;
use crate::rows::{Reading, RejectColumns, Row, Value};

pub const FORMAT: u32 = 2;

/// A longer field of the record itself is not recorded. A replay takes it anew in any case.
const LONGEST_VALUE: usize = 1000;

/// What judged a row, as far as a replay has to know it. The rejects of one run share it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    pub job: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_file: Option<String>,
    /// Never a secret.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, String>,
    /// All of the run's stages, in order. A reject has yet to pass its own and those that follow.
    pub stages: Vec<StageNote>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record_path: Option<String>,
    /// Each as `NAME=PATH` or `NAME:TYPE=PATH`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    #[serde(skip_serializing_if = "TypeOptions::is_default")]
    pub types: TypeOptions,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub output_columns: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct StageNote {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    /// The name of a script's file, without its folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The same for each Schematron file of a validate stage.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub schematron: Vec<String>,
    /// Whether such a stage applied its Schematron files without an XSD.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub without_xsd: bool,
}

/// Whether a reject can be replayed alone, or else what it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Readiness {
    #[default]
    Ready,
    /// It is a record with a fault that only its whole file can settle.
    NeedsFile,
    /// It could not be parsed in its first table, so its cells may be shifted.
    NeedsCheck,
    /// Some of its cells were not UTF-8.
    NeedsText,
    /// `--reject-columns` left its document out.
    NeedsDocument,
    /// It is a file that was to be cut into records, and format 1 did not say into which.
    NeedsRecordPath,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub format: u32,
    /// The ID of the run that rejected the row last, and when it did.
    pub run: String,
    pub time: String,
    pub stage: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// These three name the first input, however often the row was replayed.
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<u64>,
    /// Whether the reject target is the folder around the table, and not the table alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_folder: bool,
    pub replay: Readiness,
    #[serde(flatten)]
    pub recipe: Recipe,
    /// The document's name in a folder target, if the row has a document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The file that its hints start from, or the table that its path cell starts from, unless that is `source`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The column that holds the document, if one of the input's does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The column that holds the document's path, if that file could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path_column: Option<String>,
    /// The options `--payload`, `--base64` and `--joined`, as far as the document has yet to be unwrapped by them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub base64: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub joined: bool,
    /// For a record, the start tags that it stood in, and the name that its element must keep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub envelope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<String>,
    /// The row's own columns in order, each with its [type](types). Format 1 does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<Map<String, serde_json::Value>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nulls: Vec<String>,
    /// The values of the columns that the run made from the document: the record's number and the fields.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub values: Map<String, serde_json::Value>,
    /// The names of the four error columns, if they were renamed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_columns: Option<[String; 4]>,
    /// The number of errors. `messages` may hold fewer.
    pub count: u64,
    pub messages: Vec<Finding>,
}

impl Details {
    /// The details of `row` in a target with these `columns`, which may leave some of the row's out.
    pub fn new(row: &Row, why: &Rejection, columns: &RejectColumns) -> Details {
        let (file, prior) = (&row.origin.file, row.origin.prior.as_deref().map(|prior| &prior.details));
        let (run, recipe) = why.run.unzip();
        let first = prior.map_or((row.source(), row.origin.row, None), |it| (&it.source, it.row, it.record));
        let column = row.document.column().map(|at| row.cells.columns[at].name.clone());
        let unread = file.named_in.as_ref().filter(|_| !row.document.exists());
        let base = unread.map(|(table, _)| table).or(file.base.as_ref()).map(|path| portable(path));
        let kept = || row.cells.iter().filter(|(column, _)| columns.keeps(&column.name));
        let mut details = Details {
            format: FORMAT,
            run: run.unwrap_or_default().into(),
            time: format!("{:.3}", jiff::Timestamp::now()),
            stage: why.stage.into(),
            verdict: why.verdict,
            source: first.0.into(),
            row: first.1,
            record: row.origin.record.or(first.2),
            replay: readiness(row),
            recipe: recipe.cloned().unwrap_or_default(),
            name: row.document.is_expected().then(|| portable(&row.file_name())),
            base: base.filter(|base| base != first.0),
            column,
            path_column: unread.map(|(_, column)| column.clone()),
            columns: Some(
                kept().map(|(it, value)| (it.name.clone(), types::name(it, value).into())).collect(),
            ),
            nulls: kept().filter(|(_, value)| value.is_null()).map(|(it, _)| it.name.clone()).collect(),
            count: why.count(),
            messages: why.findings.to_vec(),
            ..Details::default()
        };
        if let Some(wrapping) = file.wrapping.as_ref().filter(|_| row.origin.envelope.is_none()) {
            details.payload = wrapping.payload.as_ref().map(|path| path.to_string());
            (details.base64, details.joined) = (wrapping.base64, wrapping.joined);
        }
        // A row stays its job's, whatever a replay was given in place of that job's parameters.
        if let Some(Details { recipe: first, .. }) = prior.filter(|it| it.recipe.job_file.is_some()) {
            let Recipe { job, job_file, params, .. } = first.clone();
            details.recipe = Recipe { job, job_file, params, ..details.recipe };
        }
        // A record path that found nothing may be a slip, which the next replay must not repeat.
        if let Some(prior) = prior.filter(|_| why.causes().any(|cause| cause.is(Id::NoRecord))) {
            details.recipe.record_path.clone_from(&prior.recipe.record_path);
        }
        if row.document.is_expected() && !columns.keeps(details.column.as_deref().unwrap_or(DOCUMENT)) {
            details.replay = Readiness::NeedsDocument;
        } else {
            details.envelope = row.origin.envelope.as_ref().map(|envelope| envelope.tags.to_string());
            details.element = details.envelope.as_ref().and_then(|_| element(row, why));
            details.values = values(row, &details.recipe);
        }
        details
    }

    /// The JSON text, with as many messages as leave it within `most` bytes, and at least one.
    pub fn into_json(mut self, most: usize) -> serde_json::Result<String> {
        loop {
            let json = serde_json::to_string(&self)?;
            if json.len() <= most || self.messages.len() < 2 {
                return Ok(json);
            }
            self.messages.truncate(self.messages.len() * 2 / 3);
        }
    }

    /// Where the document's hints, or its path cell, start from.
    pub fn base(&self) -> PathBuf {
        self.base.as_ref().unwrap_or(&self.source).into()
    }
}

fn readiness(row: &Row) -> Readiness {
    match (&row.origin.prior, &row.fault) {
        (Some(prior), _) if prior.is_held_up => prior.details.replay,
        (_, Some(fault)) if fault.is(Id::RowMalformed) || fault.is(Id::RecordSize) => Readiness::NeedsCheck,
        (_, Some(fault)) if fault.is(Id::RowEncoding) => Readiness::NeedsText,
        _ if row.origin.envelope.as_ref().is_some_and(|envelope| envelope.needs_file) => Readiness::NeedsFile,
        _ => Readiness::Ready,
    }
}

/// As much of a record's name as was not itself at fault.
fn element(row: &Row, why: &Rejection) -> Option<String> {
    if let Some(prior) = row.origin.prior.as_ref().filter(|prior| prior.details.envelope.is_some()) {
        return prior.details.element.clone();
    }
    let (namespace, local) = row.open(&Reading::default(), |opened| opened.with_input(root_name)).ok()??;
    let is_cause = |id| why.causes().any(|cause| cause.is(id));
    match [Id::UndeclaredElement, Id::WrongRoot, Id::Namespace, Id::NoSchema].map(is_cause) {
        [false, false, false, false] => Some(format!("{{{namespace}}}{local}")),
        [false, false, ..] => Some(local),
        _ => None,
    }
}

fn values(row: &Row, recipe: &Recipe) -> Map<String, serde_json::Value> {
    let number = recipe.record_path.as_ref().map(|_| (RECORD, ""));
    let fields =
        recipe.fields.iter().filter_map(|field| Field::split(field)).map(|(name, _, path)| (name, path));
    let made = number.into_iter().chain(fields);
    let recorded = |(name, path): (&str, &str)| match row.cells.get(name)? {
        Value::Text(text) if text.len() > LONGEST_VALUE && !path.starts_with('/') => None,
        Value::Json(number) => Some((name.to_owned(), number.parse().ok()?)),
        value => Some((name.to_owned(), value.to_text().into())),
    };
    made.filter_map(recorded).collect()
}

pub(in crate::rows) fn portable(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}
