//! Keyword arguments, read into structs of options.

use std::collections::BTreeMap;
use std::ffi::OsString;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use xmlgate::message::{near_miss, shown};
use xmlgate::options::{self, OptionError, Problem, Values};

/// Each keyword with its values as texts.
pub type Given = BTreeMap<String, Vec<OsString>>;

/// The keywords of a call that have not been taken yet.
pub struct Keywords {
    given: Given,
    known: Vec<String>,
}

impl Keywords {
    pub fn new(given: Given) -> Keywords {
        Keywords { given, known: Vec::new() }
    }

    /// Takes the keywords that `T` declares. One that is absent has its default.
    pub fn take<T: DeserializeOwned>(&mut self) -> PyResult<T> {
        let mut values = Values::new();
        for key in options::keys::<T>() {
            let name = spell(key.name);
            values.extend(self.given.remove(&name).map(|given| (key.name, given)));
            self.known.push(name);
        }
        options::read(&values).map_err(exception)
    }

    /// Refuses a keyword that is left and that `T` declares, with `advice` on where it belongs.
    pub fn redirect<T: DeserializeOwned>(&self, advice: &str) -> PyResult<()> {
        if self.given.is_empty() {
            return Ok(());
        }
        let mut names = options::keys::<T>().into_iter().map(|key| spell(key.name));
        let stray = names.find(|name| self.given.contains_key(name));
        stray.map_or(Ok(()), |name| Err(PyTypeError::new_err(format!("`{name}` {advice}"))))
    }

    /// Refuses a keyword that nothing took.
    pub fn finish(self, function: &str) -> PyResult<()> {
        let Some(name) = self.given.keys().next() else { return Ok(()) };
        let near = near_miss(name, self.known.iter().map(String::as_str));
        let advice = near.map(|near| format!("; did you mean '{near}'?")).unwrap_or_default();
        let text = format!("{function}() got an unexpected keyword argument '{}'{advice}", shown(name));
        Err(PyTypeError::new_err(text))
    }
}

pub fn exception(error: OptionError) -> PyErr {
    match error.problem {
        Problem::SeveralValues => PyTypeError::new_err(error.spelled(spell)),
        _ => PyValueError::new_err(error.spelled(spell)),
    }
}

fn spell(key: &str) -> String {
    key.replace('-', "_")
}
