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
}
