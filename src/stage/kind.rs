//! The kinds of stage. A new kind implements [`Check`], and is added here and nowhere else.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::script::{ScriptOptions, script};
use super::validate::{Validate, ValidateOptions};
use super::{Check, Mapping};
use crate::engine::Validator;
use crate::options::{Key, keys};
use crate::records::RecordPath;
use crate::rows::{Failure, StageNote};

/// What a stage does, with the options for that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Validate(Box<ValidateOptions>),
    /// With the parameters that its `getVariable` gives.
    Script(ScriptOptions, BTreeMap<String, String>),
}

/// A stage's `type` in a job file.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Type {
    #[default]
    Validate,
    Script,
}

/// A stage's table in a job file. An error is a text that names the line.
pub(crate) trait StageTable {
    fn take<T: DeserializeOwned>(&mut self) -> Result<T, String>;
    /// The keys of a validate stage, with its `[[stage.case]]` tables.
    fn take_with_cases(&mut self) -> Result<ValidateOptions, String>;
    fn params(&self) -> BTreeMap<String, String>;
    fn fault(&self, problem: &str) -> String;
}

impl Type {
    /// Takes the keys of this kind from `table`.
    pub fn read(self, table: &mut impl StageTable) -> Result<Kind, String> {
        match self {
            Type::Validate => Ok(Kind::Validate(Box::new(table.take_with_cases()?))),
            Type::Script => match table.take()? {
                ScriptOptions { script: None, .. } => {
                    Err(table.fault("the key `script` is missing: name a JavaScript file"))
                }
                options => Ok(Kind::Script(options, table.params())),
            },
        }
    }

    pub fn keys(self) -> Vec<Key> {
        match self {
            Type::Validate => keys::<ValidateOptions>(),
            Type::Script => keys::<ScriptOptions>(),
        }
    }
}

/// What a stage needs to know about its place in the run.
#[derive(Default)]
pub(super) struct Setting<'a> {
    pub name: &'a str,
    pub mapping: Mapping,
    /// The folders that hints may reach. Those of a document without a path start from the first.
    pub folders: &'a [PathBuf],
    /// Whether a later stage cuts the documents into records.
    pub is_before_cut: bool,
    /// The records that an earlier stage has named.
    pub record: Option<&'a RecordPath>,
    /// Whether its rows may be records of an unknown path, which its fields start from.
    pub has_unknown_records: bool,
    /// The last validator before it, whose schemas give the documents their default values.
    pub defaults: Option<&'a Validator>,
}

impl Kind {
    pub(super) fn build(&self, setting: &Setting) -> Result<Box<dyn Check>, Failure> {
        match self {
            Kind::Validate(options) => Ok(Box::new(Validate::new(options, setting)?)),
            Kind::Script(options, variables) => {
                script(setting.name, options, variables, setting.defaults.cloned())
            }
        }
    }

    /// What a reject says about the stage, so that a replay can tell whether it is given the same.
    pub(super) fn note(&self, name: &str) -> StageNote {
        let file_name = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let note = |kind: &str| StageNote { name: name.into(), kind: kind.into(), ..StageNote::default() };
        match self {
            Kind::Validate(options) if !options.cases.is_empty() => note("cases"),
            Kind::Validate(options) => {
                let schematron: Vec<_> = options.validator.schematron.iter().map(file_name).collect();
                let without_xsd = !schematron.is_empty() && !options.validator.applies_xsd();
                StageNote { schematron, without_xsd, ..note("validate") }
            }
            Kind::Script(options, _) => {
                StageNote { file: options.script.as_ref().map(file_name), ..note("script") }
            }
        }
    }

    /// The options of a stage that checks documents. Any other checks rows.
    pub(crate) fn as_validate(&self) -> Option<&ValidateOptions> {
        if let Kind::Validate(options) = self { Some(options) } else { None }
    }

    pub(super) fn record(&self) -> Option<&RecordPath> {
        self.as_validate()?.records.record.as_ref()
    }
}
