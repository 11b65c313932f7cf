//! `xmlgate.read`: a run of one stage, and its tables as Arrow streams.

use std::fs::File;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatchIterator;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use xmlgate::log::{JobLog, LogOptions, RunName};
use xmlgate::rows::ParquetReader;
use xmlgate::stage::{Kind, Plan, StagePlan};

use crate::arrow::capsule;
use crate::keywords::{Given, Keywords};
use crate::running::{attend, ending};
use crate::validator::NAME;

/// Does what `xmlgate validate` does with these options, and returns the run's ending.
#[pyfunction]
pub fn validate(options: Given, log: &Bound<PyAny>) -> PyResult<String> {
    let mut keywords = Keywords::new(options);
    let stage = StagePlan {
        name: NAME.into(),
        options: keywords.take()?,
        kind: Kind::Validate(Box::new(keywords.take()?)),
    };
    let plan = Plan { options: keywords.take()?, stages: vec![stage], ..Plan::default() };
    let logging: LogOptions = keywords.take()?;
    keywords.finish("read")?;
    attend(log, move |mut relay, stop| {
        let apart = logging.log.as_deref().map_or(Ok(()), |log| plan.check_log(log));
        match apart.and_then(|()| Ok(JobLog::open(&logging, RunName::new(NAME), Path::new("."))?)) {
            Ok(log) => {
                let failure = plan.run(&log, &mut relay, stop).failure;
                ending(Some(log.record()), failure)
            }
            Err(failure) => ending(None, Some(failure)),
        }
    })?
}

/// The batches of a Parquet file, which are read as the consumer asks for them.
#[pyfunction]
pub fn stream(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyCapsule>> {
    let batches = ParquetReader::open(File::open(path)?)?;
    let schema = batches.schema();
    capsule(py, RecordBatchIterator::new(batches.map(|batch| Ok(batch?)), schema))
}
