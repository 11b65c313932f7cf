//! The options for the columns of a reject row.

use serde::{Deserialize, Serialize};

use crate::options;

const COUNT: &str = "error_count";
const MESSAGE: &str = "error_message";
const FIELDS: &str = "error_fields";
const CODES: &str = "error_codes";

/// Which columns a reject row has, and what they are called.
#[derive(Clone, Debug, PartialEq, Eq, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
pub struct RejectColumns {
    /// Keep only these of the input's columns in the rejects; `document` stands for a file's content
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    #[serde(deserialize_with = "options::comma_separated")]
    pub reject_columns: Vec<String>,
    /// The name of the reject column that counts the errors
    #[arg(long, value_name = "NAME", default_value = COUNT)]
    pub count_column: String,
    /// The name of the reject column that describes them
    #[arg(long, value_name = "NAME", default_value = MESSAGE)]
    pub message_column: String,
    /// The name of the reject column that lists the elements or fields at fault
    #[arg(long, value_name = "NAME", default_value = FIELDS)]
    pub fields_column: String,
    /// The name of the reject column that lists the message IDs
    #[arg(long, value_name = "NAME", default_value = CODES)]
    pub codes_column: String,
}

impl Default for RejectColumns {
    fn default() -> Self {
        RejectColumns {
            reject_columns: Vec::new(),
            count_column: COUNT.into(),
            message_column: MESSAGE.into(),
            fields_column: FIELDS.into(),
            codes_column: CODES.into(),
        }
    }
}

impl RejectColumns {
    /// The names of the four error columns, in this order: count, message, fields, codes.
    pub fn names(&self) -> [&str; 4] {
        [&self.count_column, &self.message_column, &self.fields_column, &self.codes_column]
    }

    pub(crate) fn are_renamed(&self) -> bool {
        self.names() != [COUNT, MESSAGE, FIELDS, CODES]
    }

    /// Whether a reject keeps the input's column of this name.
    pub(crate) fn keeps(&self, name: &str) -> bool {
        self.reject_columns.is_empty() || self.reject_columns.iter().any(|kept| kept == name)
    }

    /// The same columns under these four names.
    pub(crate) fn named([count_column, message_column, fields_column, codes_column]: [String; 4]) -> Self {
        RejectColumns {
            reject_columns: Vec::new(),
            count_column,
            message_column,
            fields_column,
            codes_column,
        }
    }
}
