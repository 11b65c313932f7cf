//! The native part of the Python package: Python's values in, calls of the crate, plain results out.
//!
//! Results cross as JSON, of which the package makes its classes. `_native.pyi` has the signatures.

mod arrow;
mod document;
mod keywords;
mod reading;
mod results;
mod running;
mod validator;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        arrow::filter,
        reading::{stream, validate},
        running::run,
        validator::{BadSchema, Validator},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| xmlgate::cli::main(arguments))
    }
}
