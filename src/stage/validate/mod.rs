//! The stage that validates.

mod extract;
mod foresight;
mod lone_record;
mod options;
mod rewrite;
mod split;

use std::path::PathBuf;

use extract::Extractor;
pub use options::ValidateOptions;

use super::{Check, Mapping, Worker};
use crate::engine::{CacheStats, Engine, Validator};
use crate::records::RecordOptions;
use crate::rows::{Failure, Reading};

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
    /// Its place among the run's stages.
    place: usize,
    /// The validate stages that get the records which this one cuts, by their places.
    later: Vec<(usize, Validator)>,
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
            records,
            mapping,
            passed,
            ..Validate::from(Validator::for_run(options.validator.clone(), folders)?)
        })
    }

    /// Whether a stream is as cheap as a file. Where a hint may ask for a second reading, it has to be copied.
    fn takes_streams(&self) -> bool {
        let options = self.validator.options();
        !options.schema.is_empty() && !options.follow_hints
    }

    /// Tells the validate stages of a run, each at its place, of those that follow.
    pub fn link(stages: &mut [Option<Validate>]) -> Result<(), Failure> {
        let mut stages: Vec<_> = stages
            .iter_mut()
            .enumerate()
            .filter_map(|(place, stage)| Some((place, stage.as_mut()?)))
            .collect();
        stages.iter_mut().for_each(|(place, stage)| stage.place = *place);
        let cutting = stages.iter().position(|(_, stage)| stage.records.record.is_some());
        let Some([(_, cutting), later @ ..]) = cutting.map(|at| &mut stages[at..]) else { return Ok(()) };
        for (place, stage) in later {
            let problem = if stage.validator.options().engine == Engine::Libxml {
                "the engine libxml cannot judge the records that an earlier stage has cut"
            } else if stage.records.record.is_some() && stage.records.record != cutting.records.record {
                "two stages name different records, but a record is not cut again; do that in a second job"
            } else {
                cutting.later.push((*place, stage.validator.clone()));
                continue;
            };
            return Err(Failure::setup("run.options", problem));
        }
        Ok(())
    }
}

impl From<Validator> for Validate {
    fn from(validator: Validator) -> Validate {
        Validate {
            validator,
            records: RecordOptions::default(),
            mapping: Mapping::default(),
            passed: PassedRecords::default(),
            place: 0,
            later: Vec::new(),
        }
    }
}

impl Check for Validate {
    fn worker<'a>(&'a self, reading: &'a Reading) -> Result<Box<dyn Worker + 'a>, Failure> {
        Ok(Box::new(Extractor::new(self, reading)))
    }

    fn rereads(&self) -> bool {
        self.records.record.is_some() || self.records.fill_defaults
    }

    fn defaults(&self) -> Option<&Validator> {
        let options = self.validator.options();
        (options.engine == Engine::Native && !options.well_formed_only).then_some(&self.validator)
    }

    fn cache_stats(&self) -> CacheStats {
        self.validator.cache_stats()
    }
}
