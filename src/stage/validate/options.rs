//! The options of a validate stage.

use std::path::PathBuf;

use serde::Deserialize;

use super::Validate;
use crate::columns::Column;
use crate::engine::ValidatorOptions;
use crate::records::RecordOptions;
use crate::rows::Failure;
use crate::stage::kind::Setting;

/// Every option of a validate stage but those that all stages have.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
pub struct ValidateOptions {
    #[command(flatten)]
    pub validator: ValidatorOptions,
    #[command(flatten)]
    pub records: RecordOptions,
    /// Only a job file has cases. If there are any, each document is judged by the options of one of them.
    #[arg(skip)]
    #[serde(skip)]
    pub cases: Vec<CaseOptions>,
    #[arg(skip)]
    #[serde(skip)]
    pub case_column: Option<String>,
}

/// One kind of document that a stage expects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CaseOptions {
    pub name: String,
    /// An XPath test on the document.
    pub when: Option<String>,
    /// The stage's options, with the case's own in their place.
    pub options: ValidateOptions,
}

impl ValidateOptions {
    /// The columns of the fields that a stage with these options has.
    pub(crate) fn columns(&self) -> Result<Vec<Column>, Failure> {
        let folders = [PathBuf::from(".")];
        let setting = Setting { folders: &folders, ..Setting::default() };
        Ok(Validate::new(self, &setting)?.fields.columns.iter().map(|column| Column::clone(column)).collect())
    }

    /// Whether its columns take their types from a schema.
    pub(in crate::stage) fn is_typed(&self) -> bool {
        self.records.types.is_typed() || self.cases.iter().any(|case| case.options.is_typed())
    }

    /// The column that names each row's case.
    pub(in crate::stage) fn case_column(&self) -> &str {
        self.case_column.as_deref().unwrap_or("case")
    }

    /// The columns that the stage makes from a document, each as `NAME=PATH`.
    pub(in crate::stage) fn made_columns(&self) -> Vec<String> {
        let of_cases = self.cases.iter().flat_map(|case| &case.options.records.field);
        let mut fields: Vec<_> = self.records.field.iter().chain(of_cases).collect();
        let mut names = foldhash::HashSet::default();
        fields.retain(|field| names.insert(&field.name));
        let case = self.cases.first().map(|_| format!("{}=", self.case_column()));
        case.into_iter().chain(fields.iter().map(ToString::to_string)).collect()
    }
}
