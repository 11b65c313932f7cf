//! What a run makes of each row, as Arrow columns.

use arrow_array::builder::{ArrayBuilder, BooleanBuilder, Int64Builder, StringBuilder};
use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchIterator, make_array};
use arrow_data::ArrayData;
use arrow_pyarrow::PyArrowType;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use xmlgate::engine::Verdict;
use xmlgate::log::Level;
use xmlgate::message::Message;
use xmlgate::rows::{Failure, Row};
use xmlgate::stage::{Route, ProcessedRow, Watcher};

use crate::running::Relay;

/// Far below the 2 GB that a string array can hold.
const BATCH_BYTES: usize = 64 << 20;

/// Notes a mark for each row: whether it was rejected, its verdict, and the four reject columns.
pub struct Marker {
    relay: Relay,
    rejected: BooleanBuilder,
    verdict: StringBuilder,
    count: Int64Builder,
    /// The message, the fields and the codes.
    texts: [StringBuilder; 3],
    batches: Vec<RecordBatch>,
}

impl Marker {
    pub fn new(relay: Relay) -> Marker {
        let (rejected, verdict, count, texts, batches) = Default::default();
        Marker { relay, rejected, verdict, count, texts, batches }
    }

    pub fn finish(mut self) -> Marks {
        self.end_batch();
        Marks(self.batches)
    }

    fn end_batch(&mut self) {
        let [message, fields, codes] = &mut self.texts;
        let columns: [(_, &mut dyn ArrayBuilder); _] = [
            ("rejected", &mut self.rejected),
            ("verdict", &mut self.verdict),
            ("count", &mut self.count),
            ("message", message),
            ("fields", fields),
            ("codes", codes),
        ];
        let columns = columns.map(|(name, builder)| -> (_, ArrayRef, _) { (name, builder.finish(), true) });
        let batch = RecordBatch::try_from_iter_with_nullable(columns);
        self.batches.push(batch.expect("each row adds to every column"));
    }
}

impl Watcher for Marker {
    fn message(&mut self, row: Option<&Row>, level: Level, message: &Message) {
        self.relay.message(row, level, message);
    }

    fn row(&mut self, processed: ProcessedRow) -> Result<(), Failure> {
        let step = processed.steps.last().filter(|step| step.route == Route::Rejected);
        let why = step.map(|step| {
            step.with_rejection("", |why| (why.count() as i64, [why.message(), why.fields(), why.codes()]))
        });
        self.rejected.append_value(why.is_some());
        self.verdict.append_option(processed.verdict().map(Verdict::as_str));
        self.count.append_option(why.as_ref().map(|(count, _)| *count));
        for (index, column) in self.texts.iter_mut().enumerate() {
            column.append_option(why.as_ref().map(|(_, texts)| &texts[index]));
        }
        if self.texts.iter().chain([&self.verdict]).any(|column| column.values_slice().len() > BATCH_BYTES) {
            self.end_batch();
        }
        Ok(())
    }
}

/// One or more batches of marks, for any library that takes an Arrow stream.
#[pyclass(frozen)]
pub struct Marks(Vec<RecordBatch>);

#[pymethods]
impl Marks {
    /// The protocol lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let batches = RecordBatchIterator::new(self.0.clone().into_iter().map(Ok), self.0[0].schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), c"arrow_array_stream")
    }
}

/// The elements of `array` where `mask` is true. pyarrow cannot do this for string views, which Polars gives.
#[pyfunction]
pub fn filter(
    array: PyArrowType<ArrayData>,
    mask: PyArrowType<ArrayData>,
) -> PyResult<PyArrowType<ArrayData>> {
    let (array, mask) = (make_array(array.0), make_array(mask.0));
    let mask = mask.as_boolean_opt().ok_or_else(|| PyTypeError::new_err("the mask must be boolean"))?;
    let kept =
        arrow_select::filter::filter(&array, mask).map_err(|e| PyValueError::new_err(e.to_string()))?;
    Ok(PyArrowType(kept.into_data()))
}
