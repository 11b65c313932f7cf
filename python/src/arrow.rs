//! What a run makes of each row, as Arrow columns.

use arrow_array::builder::{ArrayBuilder, BooleanBuilder, Int64Builder, StringBuilder};
use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchReader, make_array};
use arrow_data::ArrayData;
use arrow_pyarrow::PyArrowType;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use xmlgate::engine::Verdict;
use xmlgate::log::Level;
use xmlgate::message::Message;
use xmlgate::rows::{Failure, Row};
use xmlgate::stage::{FieldArrays, ProcessedRow, Route, Watcher};

use crate::running::Relay;

/// Far below the 2 GB that a string array can hold.
const BATCH_BYTES: usize = 64 << 20;

/// Notes a mark for each row: whether it was rejected, its verdict, the four reject columns, and its fields.
pub struct Marker {
    relay: Relay,
    rejected: BooleanBuilder,
    verdict: StringBuilder,
    count: Int64Builder,
    /// The message, the fields and the codes.
    texts: [StringBuilder; 3],
    fields: FieldArrays,
    batches: Vec<RecordBatch>,
}

impl Marker {
    pub fn new(relay: Relay, fields: FieldArrays) -> Marker {
        let (rejected, verdict, count, texts, batches) = Default::default();
        Marker { relay, rejected, verdict, count, texts, fields, batches }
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
        let columns =
            columns.map(|(name, builder)| -> (_, ArrayRef, _) { (name.to_owned(), builder.finish(), true) });
        let fields = self.fields.take().expect("the values have been checked against their types");
        let columns = columns
            .into_iter()
            .chain(fields.into_iter().map(|(name, array)| (format!("+{name}"), array, true)));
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
        self.fields.push(&processed);
        let sizes = self.texts.iter().chain([&self.verdict]).map(|column| column.values_slice().len());
        if sizes.chain([self.fields.size()]).any(|size| size > BATCH_BYTES) {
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
        capsule(py, RecordBatchIterator::new(self.0.clone().into_iter().map(Ok), self.0[0].schema()))
    }

    /// The names of the columns of fields, each of which has `+` in front in the stream.
    fn fields(&self) -> Vec<String> {
        let schema = self.0[0].schema();
        let names = schema.fields().iter().filter_map(|field| field.name().strip_prefix('+'));
        names.filter(|name| !name.is_empty()).map(String::from).collect()
    }
}

pub fn capsule(
    py: Python<'_>,
    batches: impl RecordBatchReader + Send + 'static,
) -> PyResult<Bound<'_, PyCapsule>> {
    PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), c"arrow_array_stream")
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
