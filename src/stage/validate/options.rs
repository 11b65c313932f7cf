//! The options of a validate stage.

use serde::Deserialize;

use crate::engine::ValidatorOptions;
use crate::records::RecordOptions;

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
