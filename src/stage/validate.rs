//! The stage that validates.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::extract::Extractor;
use super::{Check, Judgement, Mapping, Parts, PassedRecords, Worker};
use crate::engine::{CacheStats, Engine, Outcome, Validator, ValidatorOptions};
use crate::records::RecordOptions;
use crate::rows::{Failure, Reading, Row};

/// Every option of a validate stage but those that all stages have.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
pub struct ValidateOptions {
    #[command(flatten)]
    #[serde(flatten)]
    pub validator: ValidatorOptions,
    #[command(flatten)]
    #[serde(flatten)]
    pub records: RecordOptions,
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

impl Worker for Extractor<'_> {
    fn judge(&mut self, row: &mut Row, parts: &mut Parts) -> Result<Judgement, Failure> {
        if let Some(envelope) = row.envelope.clone().filter(|tags| !tags.is_empty()) {
            return self.judge_lone(row, &envelope);
        }
        if !self.options.is_plain() {
            return self.extract(row, parts);
        }
        let should_stop = || self.reading.stop.is_requested();
        let outcome = row.open(self.reading, |opened| {
            self.validator.validate(opened.into_document(row.origin.base.as_deref()).until(&should_stop))
        });
        Ok(outcome.unwrap_or_else(|fault| Outcome::refused(*fault)).into())
    }
}
