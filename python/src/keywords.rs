//! Keyword arguments, read into the structs that also declare the command line's flags.

use std::collections::BTreeMap;
use std::ffi::OsString;

use clap::{ArgAction, Args};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use xmlgate::keys::{self, keyed};
use xmlgate::message::{near_miss, shown};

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

    /// Takes the keywords that `T` declares. One that is absent has its flag's default.
    pub fn take<T: Args>(&mut self) -> PyResult<T> {
        let (command, mut flags) = (keyed::<T>(), Vec::new());
        for arg in command.get_arguments() {
            let name = spell(arg.get_long().unwrap_or_default());
            let values = self.given.remove(&name).unwrap_or_default();
            if values.len() > 1 && !matches!(arg.get_action(), ArgAction::Append) {
                return Err(PyTypeError::new_err(format!("`{name}` takes one value")));
            }
            for value in values {
                let refused = |fault| PyValueError::new_err(format!("`{name}`: {fault}"));
                flags.extend(keys::flag(arg, &value).map_err(refused)?);
            }
            self.known.push(name);
        }
        keys::parse(command, flags, spell).map_err(|refusal| PyValueError::new_err(refusal.text))
    }

    /// Refuses a keyword that is left and that `T` declares, with `advice` on where it belongs.
    pub fn redirect<T: Args>(&self, advice: &str) -> PyResult<()> {
        if self.given.is_empty() {
            return Ok(());
        }
        let command = keyed::<T>();
        let mut names = command.get_arguments().filter_map(|arg| arg.get_long()).map(spell);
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

fn spell(flag: &str) -> String {
    flag.replace('-', "_")
}
