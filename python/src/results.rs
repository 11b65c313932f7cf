//! Results as JSON, of which the package makes its classes.

use pyo3::prelude::*;
use serde::Serialize;
use xmlgate::log::Level;
use xmlgate::message::Message;

/// A message as the package's class has it.
#[derive(Serialize)]
pub struct Shown<'a> {
    #[serde(flatten)]
    message: &'a Message,
    level: Option<Level>,
    _shown: String,
}

impl<'a> Shown<'a> {
    pub fn new(level: Option<Level>, message: &'a Message) -> Self {
        Shown { message, level, _shown: message.to_string() }
    }

    pub fn unmapped(messages: &'a [Message]) -> Vec<Self> {
        messages.iter().map(|message| Shown::new(None, message)).collect()
    }
}

pub fn json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(|e| pyo3::exceptions::PyValueError::new_err(e.to_string()))
}
