//! The stage that validates.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Check, Judgement, Parts, Worker};
use crate::engine::{CacheStats, Outcome, Validator, ValidatorOptions};
use crate::rows::{Failure, Reading, Row};

/// Every option of a validate stage but those that all stages have.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
pub struct ValidateOptions {
    #[command(flatten)]
    #[serde(flatten)]
    pub validator: ValidatorOptions,
}

/// Judges each row's document with a [`Validator`].
pub struct Validate {
    validator: Validator,
}

impl Validate {
    /// Hints may reach `folders`. Those of a document without a path start from the first.
    pub fn new(options: &ValidateOptions, folders: &[PathBuf]) -> Result<Validate, Failure> {
        Ok(Validator::with_reach(options.validator.clone(), folders)?.into())
    }
}

impl From<Validator> for Validate {
    fn from(validator: Validator) -> Validate {
        Validate { validator }
    }
}

impl Check for Validate {
    fn worker<'a>(&'a self, reading: &'a Reading) -> Result<Box<dyn Worker + 'a>, Failure> {
        Ok(Box::new(Validating { validator: &self.validator, reading }))
    }

    fn cache_stats(&self) -> CacheStats {
        self.validator.cache_stats()
    }
}

struct Validating<'a> {
    validator: &'a Validator,
    reading: &'a Reading,
}

impl Worker for Validating<'_> {
    fn judge(&mut self, row: &mut Row, _: &mut Parts) -> Result<Judgement, Failure> {
        let outcome = row.open(self.reading, |opened| {
            self.validator.validate(opened.into_document(row.origin.base.as_deref()))
        });
        Ok(outcome.unwrap_or_else(|fault| Outcome::refused(*fault)).into())
    }
}
