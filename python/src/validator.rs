//! A validator with its stage's options.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_pyarrow::PyArrowType;
use pyo3::create_exception;
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use serde::Deserialize;
use xmlgate::engine::{self, Bundle, SchemaError, ValidatorOptions};
use xmlgate::log::{JobLog, LogOptions, RunName};
use xmlgate::records::RecordOptions;
use xmlgate::rows::{ArrowColumn, RejectColumns};
use xmlgate::stage::{FieldArrays, Flow, Mapping, Route, RunOptions, Stage, StageOptions, Step, Thresholds};

use crate::arrow::{Marker, Marks};
use crate::document;
use crate::keywords::{Given, Keywords, exception};
use crate::results::{Shown, json};
use crate::running::{attend, ending};

create_exception!(_native, BadSchema, PyException, "Its argument is the messages, as JSON.");

pub const NAME: &str = "validate";
const OF_SPLIT: &str = "is an option of split(), not of the validator";
const OF_JOB: &str = "is an option of jobs; put it in a job file for xmlgate.run()";

/// A [`Bundle`] as values that pickle: its options as JSON, and its files.
type Packed = (String, Vec<(OsString, Vec<u8>)>);

#[pyclass(frozen)]
pub struct Validator {
    engine: engine::Validator,
    mapping: Mapping,
    columns: RejectColumns,
}

#[pymethods]
impl Validator {
    #[new]
    fn new(py: Python, options: Given) -> PyResult<Validator> {
        let mut keywords = Keywords::new(options);
        let (options, mapping, columns) = (keywords.take()?, keywords.take()?, keywords.take()?);
        keywords.redirect::<Thresholds>(OF_SPLIT)?;
        keywords.redirect::<LogOptions>(OF_SPLIT)?;
        keywords.redirect::<Threads>(OF_SPLIT)?;
        keywords.redirect::<RecordOptions>("is an option of split(), xmlgate.read() and xmlgate.spark")?;
        refuse_the_rest(keywords, "Validator")?;
        let engine = py.detach(|| engine::Validator::new(options)).or_else(bad_schema)?;
        Ok(Validator { engine, mapping, columns })
    }

    /// The copy of a validator that was packed. Its files go into `folder`.
    #[staticmethod]
    fn unpack(py: Python, packed: Packed, folder: PathBuf) -> PyResult<Validator> {
        let (options, mapping, columns) =
            serde_json::from_str(&packed.0).map_err(|e| PyValueError::new_err(e.to_string()))?;
        let files: BTreeMap<_, _> = packed.1.into_iter().map(|(name, bytes)| (name.into(), bytes)).collect();
        let bundle = Bundle { files, options };
        let engine = py.detach(|| engine::Validator::from_bundle(&bundle, &folder)).or_else(bad_schema)?;
        Ok(Validator { engine, mapping, columns })
    }

    fn pack(&self, py: Python) -> PyResult<Packed> {
        let Bundle { files, options } = py.detach(|| self.engine.bundle())?;
        let files = files.into_iter().map(|(name, bytes)| (name.into(), bytes)).collect();
        Ok((json(&(options, self.mapping, &self.columns))?, files))
    }

    fn is_self_contained(&self) -> bool {
        self.engine.is_self_contained()
    }

    /// The names of the four reject columns, and the input's columns that rejects keep, or none for all.
    fn reject_columns(&self) -> ([&str; 4], Vec<String>) {
        (self.columns.names(), self.columns.reject_columns.clone())
    }

    fn is_valid(&self, document: &Bound<PyAny>) -> PyResult<bool> {
        Ok(document::validate(&self.engine, document)?.is_ok())
    }

    /// The verdict, whether the document is rejected, its messages if it has any, and how many were omitted.
    fn validate(&self, document: &Bound<PyAny>) -> PyResult<(&'static str, bool, Option<String>, u64)> {
        let outcome = document::validate(&self.engine, document)?;
        let verdict = outcome.verdict.as_str();
        let step = Step::new(0, &self.mapping, outcome.into());
        let messages: Vec<_> = step.findings().map(|(level, it)| Shown::new(Some(level), it)).collect();
        let messages = (!messages.is_empty()).then(|| json(&messages)).transpose()?;
        Ok((verdict, step.route == Route::Rejected, messages, step.omitted))
    }

    /// Runs the stage over the first column of `documents`. Returns the run's ending, and a mark for each row.
    ///
    /// `piece` is the name of a part of a larger table.
    fn mark(
        &self,
        documents: PyArrowType<RecordBatchStreamReader>,
        piece: Option<&str>,
        options: Given,
        log: &Bound<PyAny>,
    ) -> PyResult<(String, Marks)> {
        let mut keywords = Keywords::new(options);
        let (thresholds, logging, Threads { threads }): (Thresholds, _, _) =
            (keywords.take()?, keywords.take()?, keywords.take()?);
        let records: RecordOptions = keywords.take()?;
        thresholds.check_options().map_err(exception)?;
        const OF_VALIDATOR: &str = "is an option of the validator, not of split()";
        keywords.redirect::<ValidatorOptions>(OF_VALIDATOR)?;
        keywords.redirect::<Mapping>(OF_VALIDATOR)?;
        keywords.redirect::<RejectColumns>(OF_VALIDATOR)?;
        refuse_the_rest(keywords, "split")?;

        let limits = self.engine.options().limits;
        let source = ArrowColumn::new(piece.unwrap_or("table"), documents.0, &limits);
        let source = source.ok_or_else(|| PyValueError::new_err("the table has no columns"))?;
        let mut source =
            if piece.is_some() && records.record.is_none() { source.unnumbered() } else { source };
        let stage = Stage::with_records(NAME, self.engine.clone(), records, self.mapping);
        let stages =
            [Stage { thresholds, ..stage.map_err(|it| PyValueError::new_err(it.messages[0].text.clone()))? }];
        attend(log, move |relay, stop| {
            let mut marker = Marker::new(relay, FieldArrays::new(&stages[0]));
            let ending = match JobLog::open(&logging, RunName::new(NAME), Path::new(".")) {
                Ok(log) => {
                    let flow = Flow { threads, limits, ..Flow::new(&stages) };
                    let summary = flow.run(&mut source, &log, &mut marker, stop);
                    ending(Some(log.record()), summary.failure)
                }
                Err(error) => ending(None, Some(error.into())),
            };
            Ok((ending?, marker.finish()))
        })?
    }
}

#[derive(Deserialize)]
struct Threads {
    threads: Option<NonZeroUsize>,
}

fn refuse_the_rest(keywords: Keywords, function: &str) -> PyResult<()> {
    keywords.redirect::<RunOptions>(OF_JOB)?;
    keywords.redirect::<StageOptions>(OF_JOB)?;
    keywords.finish(function)
}

fn bad_schema<T>(error: SchemaError) -> PyResult<T> {
    Err(BadSchema::new_err(json(&Shown::unmapped(&error.messages))?))
}
