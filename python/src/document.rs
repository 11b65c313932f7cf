//! The validation of one Python object, without the GIL.

use std::cell::{Cell, OnceCell};
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Instant;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyMemoryView, PyString};
use xmlgate::engine::{Document, Outcome, Validator};
use xmlgate::rows::Stop;

/// What a Python object holds or names.
enum Given<'a> {
    Bytes(&'a [u8]),
    Text(&'a str),
    Path(PathBuf),
    /// With its name, if it has one.
    File(&'a Py<PyAny>, Option<PathBuf>),
}

pub fn validate(validator: &Validator, document: &Bound<PyAny>) -> PyResult<Outcome> {
    let py = document.py();
    let given = if let Ok(bytes) = document.cast::<PyBytes>() {
        Given::Bytes(bytes.as_bytes())
    } else if let Ok(text) = document.cast::<PyString>() {
        Given::Text(text.to_str()?)
    } else if document.hasattr(intern!(py, "__fspath__"))? {
        Given::Path(document.extract()?)
    } else if document.hasattr(intern!(py, "read"))? {
        let name = document.getattr(intern!(py, "name")).and_then(|name| name.extract());
        Given::File(document.as_unbound(), name.ok())
    } else if let Ok(view) = PyMemoryView::from(document) {
        // A copy, since another thread could change a buffer while it is read.
        return validate(validator, &view.call_method0("tobytes")?);
    } else {
        let kind = document.get_type().name()?;
        let text = format!("expected bytes, a str of XML, a Path or a binary file, not {kind}");
        return Err(PyTypeError::new_err(text));
    };
    py.detach(|| judge(validator, &given))
}

fn judge(validator: &Validator, given: &Given) -> PyResult<Outcome> {
    let caller = Caller::default();
    let has_raised = || caller.has_raised();
    let mut stream;
    let document = match given {
        Given::Bytes(bytes) => Document::bytes(bytes),
        Given::Text(text) => Document::text(text),
        Given::Path(path) => Document::path(path),
        Given::File(file, name) => {
            stream = File { file, caller: &caller };
            name.iter().fold(Document::stream(&mut stream), Document::base)
        }
    };
    let outcome = validator.validate(document.until(&has_raised));
    caller.raised.into_inner().map_or(Ok(outcome), Err)
}

/// The Python code that waits for a verdict.
#[derive(Default)]
struct Caller {
    /// What a signal handler or the document's `read` raised. It takes the place of the verdict.
    raised: OnceCell<PyErr>,
    last_look: Cell<Option<Instant>>,
}

impl Caller {
    /// Lets Python handle its signals now and then. That takes the GIL, so a short call never does it.
    fn has_raised(&self) -> bool {
        match self.last_look.get() {
            Some(last) if last.elapsed() < Stop::PATIENCE => return self.raised.get().is_some(),
            Some(_) => _ = Python::attach(|py| py.check_signals()).map_err(|error| self.raised.set(error)),
            None => {}
        }
        self.last_look.set(Some(Instant::now()));
        self.raised.get().is_some()
    }
}

/// Anything with a `read` that gives bytes.
struct File<'a> {
    file: &'a Py<PyAny>,
    caller: &'a Caller,
}

impl File<'_> {
    fn fill(&self, py: Python, buffer: &mut [u8]) -> PyResult<usize> {
        let piece = self.file.call_method1(py, intern!(py, "read"), (buffer.len(),))?;
        let piece: PyBackedBytes = piece.extract(py).map_err(|_| {
            PyTypeError::new_err("the file's read() must give bytes; open it in binary mode, with 'rb'")
        })?;
        let room = buffer.get_mut(..piece.len());
        room.ok_or_else(|| PyValueError::new_err("the file's read() gave more bytes than were asked for"))?
            .copy_from_slice(&piece);
        Ok(piece.len())
    }
}

impl Read for File<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Python::attach(|py| self.fill(py, buffer)).map_err(|error| {
            _ = self.caller.raised.set(error);
            io::ErrorKind::Other.into()
        })
    }
}
