//! The stage that validates.

mod extract;
mod lone_record;

use std::path::PathBuf;

use extract::Extractor;

use super::{Check, Mapping, Worker};
use crate::engine::{CacheStats, Engine, Validator, ValidatorOptions};
use crate::records::RecordOptions;
use crate::rows::{Failure, Reading};

/// Every option of a validate stage but those that all stages have.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
#[command(about = None, long_about = None)]
pub struct ValidateOptions {
    #[command(flatten)]
    pub validator: ValidatorOptions,
    #[command(flatten)]
    pub records: RecordOptions,
}

/// In what form the rest of the run wants the records that pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PassedRecords {
    /// Each as a document of its own.
    #[default]
    Apart,
    /// Together in their file, for a folder.
    InTheirFile,
    Counted,
}

/// Judges each row's document with a [`Validator`].
pub struct Validate {
    validator: Validator,
    records: RecordOptions,
    mapping: Mapping,
    passed: PassedRecords,
}

impl Validate {
    /// Hints may reach `folders`. Those of a document without a path start from the first.
    ///
    /// `mapping` must be the stage's: it tells which records are to be left out of their file.
    pub fn new(
        options: &ValidateOptions,
        folders: &[PathBuf],
        mapping: Mapping,
        passed: PassedRecords,
    ) -> Result<Validate, Failure> {
        let records = options.records.clone();
        if options.validator.engine == Engine::Libxml && !records.is_plain() {
            let text = "--engine libxml cannot go with --record, --field or --fill-defaults, which need the native engine";
            return Err(Failure::setup("run.options", text));
        }
        let names = || records.field.iter().map(|field| &*field.name);
        if let Some((_, name)) =
            names().enumerate().find(|&(index, name)| names().take(index).any(|earlier| earlier == name))
        {
            return Err(Failure::setup("run.columns", format!("--field names the column `{name}` twice")));
        }
        Ok(Validate {
            validator: Validator::for_run(options.validator.clone(), folders)?,
            records,
            mapping,
            passed,
        })
    }
}

impl From<Validator> for Validate {
    fn from(validator: Validator) -> Validate {
        Validate {
            validator,
            records: RecordOptions::default(),
            mapping: Mapping::default(),
            passed: PassedRecords::default(),
        }
    }
}

impl Check for Validate {
    fn worker<'a>(&'a self, reading: &'a Reading) -> Result<Box<dyn Worker + 'a>, Failure> {
        Ok(Box::new(Extractor::new(&self.validator, &self.records, self.mapping, self.passed, reading)))
    }

    fn rereads(&self) -> bool {
        self.records.record.is_some() || self.records.fill_defaults
    }

    fn cache_stats(&self) -> CacheStats {
        self.validator.cache_stats()
    }
}
